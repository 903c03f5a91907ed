//! The calls into glslang.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};

use glslang_sys::*;

use super::ShaderStage;
use super::include::{Files, Inclusions};
use super::log::failure;
use crate::error::{Error, Result, ensure, error};

const INCLUDING: &str = "#extension GL_GOOGLE_include_directive : enable";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    /// Loose uniforms stay what they are, and keep their initialisers.
    OpenGl,
    /// Loose uniforms become a block.
    Vulkan,
    /// As `Vulkan`, but inputs and outputs need no locations.
    VulkanEffect,
}

pub(super) struct Job {
    pub stage: ShaderStage,
    pub rules: Rules,
}

/// Owns a glslang object.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the pointer came from the `create` that belongs to this `delete`, and is not used again.
        unsafe { self.1(self.0) }
    }
}

/// Without a callback glslang looks for includes on disk.
unsafe extern "C" fn no_include(
    _: *mut c_void,
    _: *const c_char,
    _: *const c_char,
    _: usize,
) -> *mut glsl_include_result_t {
    std::ptr::null_mut()
}

/// What [`include`] works with.
struct Includer<'a, 'b> {
    inclusions: Inclusions<'a, 'b>,
    /// Each file's number and text, which glslang points to for as long as it preprocesses.
    served: Vec<(CString, String)>,
    /// The latest of them. glslang copies its fields at once.
    result: Option<glsl_include_result_t>,
    /// Why the first file that could not be included could not.
    error: Option<Error>,
}

/// Gives glslang a file, under its number for a name.
///
/// # Safety
/// `context` is an [`Includer`] that nothing else uses meanwhile, and `written` a C string.
unsafe extern "C" fn include(
    context: *mut c_void,
    written: *const c_char,
    _: *const c_char,
    depth: usize,
) -> *mut glsl_include_result_t {
    // SAFETY: the caller's promise.
    let (this, written) = unsafe { (&mut *context.cast::<Includer<'_, '_>>(), string(written)) };
    if this.error.is_some() {
        return std::ptr::null_mut();
    }
    let file = this.inclusions.include(&written, depth);
    match file.and_then(|(number, text)| Ok((c_string(&number.to_string())?, text))) {
        Ok(file) => this.served.push(file),
        Err(error) => this.error = Some(error),
    }
    let Some((name, text)) = this.served.last().filter(|_| this.error.is_none()) else {
        return std::ptr::null_mut();
    };
    let (header_name, header_data, header_length) = (name.as_ptr(), text.as_ptr().cast(), text.len());
    this.result.insert(glsl_include_result_t { header_name, header_data, header_length })
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!(Shader, "the text has a null character"))
}

/// # Safety
/// `text` is a C string.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

impl Job {
    /// Includes files and expands macros, with those of `preamble` defined. The result starts with its `#version`, and
    /// its `#line`s give the numbers of the files.
    pub fn preprocess(
        &self,
        version: &str,
        preamble: &str,
        body: &str,
        inclusions: Inclusions<'_, '_>,
    ) -> Result<String> {
        let code = c_string(&format!("#version {version}\n{INCLUDING}\n#line 1\n{body}"))?;
        let (preamble, resources) = (c_string(preamble)?, resources());
        let mut includer = Includer { inclusions, served: Vec::new(), result: None, error: None };
        let mut input = self.input(&code, &resources);
        // glslang asks this one when the other finds nothing, so it sees both forms of `#include`, and each once.
        input.callbacks.include_system = Some(include);
        input.callbacks_ctx = (&raw mut includer).cast();
        // SAFETY: the input and all that it points to outlive the shader, and strings are copied out of it. Only the
        // callback uses the includer until the shader is gone.
        let output = unsafe {
            let shader = self.create(&input);
            glslang_shader_set_preamble(shader.0, preamble.as_ptr());
            match glslang_shader_preprocess(shader.0, &input) {
                0 => Err(string(glslang_shader_get_info_log(shader.0))),
                _ => Ok(string(glslang_shader_get_preprocessed_code(shader.0))),
            }
        };
        let output = output.map_err(|log| failure(&log, includer.inclusions.files, includer.error))?;
        // Without quotes the files' names are numbers, which need no extension.
        let plain = |line: &str| match line.trim_start() {
            INCLUDING => "\n".to_owned(),
            directive if directive.starts_with("#line") => line.replace('"', "") + "\n",
            _ => format!("{line}\n"),
        };
        Ok(output.lines().map(plain).collect())
    }

    pub fn compile(&self, code: &str, files: &Files<'_>) -> Result<Vec<u32>> {
        let (code, resources) = (c_string(code)?, resources());
        let input = self.input(&code, &resources);
        // SAFETY: the input and all that it points to outlive the shader, which outlives the program, as
        // glslang asks. Each step runs only if the one before succeeded, and results are copied out.
        unsafe {
            let shader = self.create(&input);
            glslang_shader_set_preprocessed_code(shader.0, code.as_ptr());
            let parsed = glslang_shader_parse(shader.0, &input) != 0;
            let log = string(glslang_shader_get_info_log(shader.0));
            if !parsed {
                return Err(failure(&log, files, None));
            }
            let ignored = log.contains("Ignoring initializer for uniform");
            ensure!(!ignored, Shader, "a uniform cannot have an initialiser in Vulkan GLSL");

            let program = Owned(glslang_program_create(), glslang_program_delete);
            glslang_program_add_shader(program.0, shader.0);
            // An effect's varyings keep having no location, which says that they are matched by name.
            if glslang_program_link(program.0, input.messages.0) == 0
                || self.rules == Rules::Vulkan && glslang_program_map_io(program.0) == 0
            {
                return Err(failure(&string(glslang_program_get_info_log(program.0)), files, None));
            }
            glslang_program_SPIRV_generate(program.0, input.stage);
            let mut words = vec![0; glslang_program_SPIRV_get_size(program.0)];
            glslang_program_SPIRV_get(program.0, words.as_mut_ptr());
            Ok(words)
        }
    }

    /// # Safety
    /// `input`, and what it points to, outlive the result.
    unsafe fn create(&self, input: &glslang_input_t) -> Owned<glslang_shader_t> {
        type Options = glslang_shader_options_t;
        let options = match self.rules {
            Rules::OpenGl => Options::AUTO_MAP_LOCATIONS,
            Rules::Vulkan => Options::VULKAN_RULES_RELAXED,
            Rules::VulkanEffect => Options::AUTO_MAP_LOCATIONS | Options::VULKAN_RULES_RELAXED,
        };
        // SAFETY: initialising takes glslang's lock and may be repeated. It is never undone, so the tables
        // of built-ins are made once, and stay valid for other threads and other users in the process.
        unsafe {
            glslang_initialize_process();
            let shader = Owned(glslang_shader_create(input), glslang_shader_delete);
            glslang_shader_set_options(shader.0, (options | Options::AUTO_MAP_BINDINGS).0);
            shader
        }
    }

    fn input(&self, code: &CStr, resources: &glslang_resource_t) -> glslang_input_t {
        let (client, client_version, rules) = match self.rules {
            Rules::OpenGl => (
                glslang_client_t::OpenGL,
                glslang_target_client_version_t::OpenGL450,
                glslang_messages_t::DEFAULT,
            ),
            _ => (
                glslang_client_t::Vulkan,
                glslang_target_client_version_t::Vulkan1_0,
                glslang_messages_t::VULKAN_RULES,
            ),
        };
        glslang_input_t {
            language: glslang_source_t::GLSL,
            stage: match self.stage {
                ShaderStage::Vertex => glslang_stage_t::Vertex,
                ShaderStage::Fragment => glslang_stage_t::Fragment,
                ShaderStage::Compute => glslang_stage_t::Compute,
            },
            client,
            client_version,
            target_language: glslang_target_language_t::SPIRV,
            target_language_version: glslang_target_language_version_t::SPIRV1_0,
            code: code.as_ptr(),
            default_version: 100,
            default_profile: glslang_profile_t::None,
            force_default_version_and_profile: 0,
            forward_compatible: 0,
            messages: glslang_messages_t::SPV_RULES | rules,
            resource: resources,
            callbacks: glsl_include_callbacks_t {
                include_system: Some(no_include),
                include_local: Some(no_include),
                free_include_result: None,
            },
            callbacks_ctx: std::ptr::null_mut(),
        }
    }
}

/// Limits are the device's to enforce, so all are generous here.
fn resources() -> glslang_resource_t {
    // SAFETY: the struct is integers and booleans, for which zero is a value.
    let zero: glslang_resource_t = unsafe { std::mem::zeroed() };
    glslang_resource_t {
        max_vertex_attribs: 64,
        max_combined_texture_image_units: 80,
        max_texture_image_units: 32,
        max_texture_coords: 8,
        max_draw_buffers: 8,
        max_vertex_uniform_vectors: 256,
        max_fragment_uniform_vectors: 256,
        max_varying_vectors: 16,
        min_program_texel_offset: -64,
        max_program_texel_offset: 63,
        max_clip_distances: 8,
        max_cull_distances: 8,
        max_combined_clip_and_cull_distances: 8,
        max_compute_work_group_size_x: 1024,
        max_compute_work_group_size_y: 1024,
        max_compute_work_group_size_z: 64,
        max_samples: 32,
        limits: glslang_limits_t::default(),
        ..zero
    }
}
