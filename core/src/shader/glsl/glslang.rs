//! The calls into glslang.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_void};

use glslang_sys::*;

use super::ShaderStage;
use crate::error::{Error, Result, ensure, error};
use crate::shader::spirv::RENAMED;

const MAX_REPORTED_ERRORS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    /// Loose uniforms stay what they are, and keep their initialisers.
    OpenGl,
    /// Loose uniforms become a block.
    Vulkan,
    /// As `Vulkan`, but inputs and outputs need no locations.
    VulkanEffect,
}

pub(super) struct Job<'a> {
    pub stage: ShaderStage,
    pub rules: Rules,
    pub file: &'a str,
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

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| error!(Shader, "the text has a null character"))
}

/// # Safety
/// `text` is a C string.
unsafe fn string(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

impl Job<'_> {
    /// Expands macros, with those of `preamble` defined. Lines stay where they are.
    pub fn preprocess(&self, code: &str, preamble: &str) -> Result<String> {
        let (code, preamble, resources) = (c_string(code)?, c_string(preamble)?, resources());
        let input = self.input(&code, &resources);
        // SAFETY: the input and all that it points to outlive the shader, and strings are copied out of it.
        unsafe {
            let shader = self.create(&input);
            glslang_shader_set_preamble(shader.0, preamble.as_ptr());
            if glslang_shader_preprocess(shader.0, &input) == 0 {
                return Err(self.failure(&string(glslang_shader_get_info_log(shader.0))));
            }
            Ok(string(glslang_shader_get_preprocessed_code(shader.0)))
        }
    }

    pub fn compile(&self, code: &str) -> Result<Vec<u32>> {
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
                return Err(self.failure(&log));
            }
            let ignored = log.contains("Ignoring initializer for uniform");
            ensure!(!ignored, Shader, "a uniform cannot have an initialiser in Vulkan GLSL");

            let program = Owned(glslang_program_create(), glslang_program_delete);
            glslang_program_add_shader(program.0, shader.0);
            // An effect's varyings keep having no location, which says that they are matched by name.
            if glslang_program_link(program.0, input.messages.0) == 0
                || self.rules == Rules::Vulkan && glslang_program_map_io(program.0) == 0
            {
                return Err(self.failure(&string(glslang_program_get_info_log(program.0))));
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

    /// Turns lines such as `ERROR: 0:12: text` into `file:12: text`.
    fn failure(&self, log: &str) -> Error {
        let locate = |line: &str| {
            let located = line.split_once(':').filter(|(source, _)| source.parse::<i32>().is_ok());
            let text = located.map_or_else(|| format!(" {line}"), |(_, rest)| rest.to_owned());
            format!("{}:{}", self.file, text.trim_end().replace(RENAMED, "").replace("'' : ", ""))
        };
        let errors = log.lines().filter_map(|line| line.strip_prefix("ERROR: "));
        let causes = errors
            .filter(|line| !line.contains("compilation terminated") && !line.contains("compilation errors"));
        let mut lines: Vec<_> = causes.take(MAX_REPORTED_ERRORS).map(locate).collect();
        // Preprocessing stops at an `#error`, and then misses every open `#endif`.
        lines.truncate(
            lines.iter().position(|line| line.contains("'#error'")).map_or(usize::MAX, |at| at + 1),
        );
        if lines.is_empty() {
            error!(Shader, "it does not compile: {log}")
        } else {
            error!(Shader, "{}", lines.join("\n"))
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
