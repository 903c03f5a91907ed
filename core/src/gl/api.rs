//! The entry points of the host's context, and what that context can do.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Deref;

use glow::HasContext;

use super::window_system::NativeContext;
use crate::backend::{GraphicsApi, Limits, Overrides, Workarounds};
use crate::error::{Result, ensure, error};
use crate::shader::{InstanceLimits, MAX_TEXTURES};

/// With no more than these, an instance's record is within the 255 bytes that WebGL allows a stride.
pub(super) const MAX_ATTRIBUTES: u32 = 16;

/// Finds an entry point by name, or gives null.
pub(crate) type Loader<'a> = &'a mut dyn FnMut(&CStr) -> *const c_void;

type GetString = unsafe extern "system" fn(u32) -> *const c_char;

/// Which OpenGL a context speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Version {
    pub es: bool,
    /// Major times ten, plus minor.
    pub number: u32,
}

impl Version {
    /// Reads a `GL_VERSION` string.
    fn parse(text: &str) -> Option<Self> {
        let (es, text) = text.strip_prefix("OpenGL ES ").map_or((false, text), |rest| (true, rest));
        let (major, rest) = text.split_once('.')?;
        Some(Self { es, number: major.parse::<u32>().ok()? * 10 + rest.chars().next()?.to_digit(10)? })
    }

    pub fn at_least(self, desktop: u32, es: u32) -> bool {
        self.number >= if self.es { es } else { desktop }
    }

    pub fn is_es2(self) -> bool {
        self.es && self.number < 30
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "OpenGL {}{}.{}", if self.es { "ES " } else { "" }, self.number / 10, self.number % 10)
    }
}

/// Stands for a version of an API that never gained a feature.
const NEVER: u32 = u32::MAX;

/// What is optional among the supported versions. Loaders may return a pointer for anything, so this, and
/// never a pointer, says what may be called.
#[derive(Clone, Copy, Debug)]
pub(super) struct Features {
    pub vertex_arrays: bool,
    pub divisors: bool,
    /// None if the library cannot draw instances.
    pub instancing: Option<InstanceLimits>,
    pub samplers: bool,
    /// Blits, and a binding each for drawing and reading.
    pub blit: bool,
    /// A blit can resolve less than a whole framebuffer.
    pub partial_resolves: bool,
    /// There are multisampled attachments that are resolved whenever they are read.
    pub implicit_resolves: bool,
    pub invalidate: bool,
    pub pixel_buffers: bool,
    /// `GL_PACK_ROW_LENGTH` and its kin.
    pub pack_subimages: bool,
    pub rasterizer_discard: bool,
    pub sample_mask: bool,
    /// `GL_FRAMEBUFFER_SRGB`.
    pub srgb_switch: bool,
    /// The fixed-function state of a compatibility profile.
    pub fixed_function: bool,
    pub repeat_any_size: bool,
    /// The bits of the largest floats that a texture can have, and that it can be filtered with: 0, 16 or 32.
    pub texture_float_bits: u8,
    pub filtered_float_bits: u8,
    /// Blending into 32-bit floats.
    pub float_blend: bool,
    pub labels: bool,
    pub timestamps: bool,
    pub fragment_highp: bool,
    pub clip_distances: u32,
    pub max_samples: u32,
}

/// Entry points that glow hides, or whose pointers it cuts to 32 bits.
pub(super) struct Attributes {
    pub get: unsafe extern "system" fn(u32, u32, *mut i32),
    pub get_pointer: unsafe extern "system" fn(u32, u32, *mut usize),
    pub set_pointer: unsafe extern "system" fn(u32, i32, u32, u8, i32, usize),
}

/// The host's context. Whoever loads one promises that it is current whenever this is used.
pub(super) struct Api {
    gl: glow::Context,
    get_string: GetString,
    native: Option<NativeContext>,
    pub attributes: Attributes,
    pub version: Version,
    pub has: Features,
    pub limits: Limits,
    pub workarounds: Workarounds,
}

impl Deref for Api {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.gl
    }
}

/// Entry points that an extension has under another name, with the same signature: the name that glow asks
/// for, the extension, and its name. They are used before version 3.
const ALIASES: [(&str, &str, &str); 14] = [
    ("glBlitFramebuffer", "GL_NV_framebuffer_blit", "glBlitFramebufferNV"),
    ("glBlitFramebuffer", "GL_ANGLE_framebuffer_blit", "glBlitFramebufferANGLE"),
    ("glGenVertexArrays", "GL_OES_vertex_array_object", "glGenVertexArraysOES"),
    ("glBindVertexArray", "GL_OES_vertex_array_object", "glBindVertexArrayOES"),
    ("glDeleteVertexArrays", "GL_OES_vertex_array_object", "glDeleteVertexArraysOES"),
    ("glInvalidateFramebuffer", "GL_EXT_discard_framebuffer", "glDiscardFramebufferEXT"),
    ("glVertexAttribDivisor", "GL_ARB_instanced_arrays", "glVertexAttribDivisorARB"),
    ("glVertexAttribDivisor", "GL_EXT_instanced_arrays", "glVertexAttribDivisorEXT"),
    ("glVertexAttribDivisor", "GL_ANGLE_instanced_arrays", "glVertexAttribDivisorANGLE"),
    ("glVertexAttribDivisor", "GL_NV_instanced_arrays", "glVertexAttribDivisorNV"),
    ("glDrawArraysInstanced", "GL_ARB_instanced_arrays", "glDrawArraysInstancedARB"),
    ("glDrawArraysInstanced", "GL_EXT_instanced_arrays", "glDrawArraysInstancedEXT"),
    ("glDrawArraysInstanced", "GL_ANGLE_instanced_arrays", "glDrawArraysInstancedANGLE"),
    ("glDrawArraysInstanced", "GL_NV_draw_instanced", "glDrawArraysInstancedNV"),
];

/// The name under which this context has an entry point.
fn entry_point(name: &str, version: Version, extensions: &str) -> String {
    let suffix = match name {
        "glQueryCounter" | "glGetQueryObjectui64v" if version.es => "EXT",
        "glGenQueries" | "glDeleteQueries" | "glGetQueryObjectuiv" if version.is_es2() => "EXT",
        // From version 3 on, extensions cannot be listed before the entry points are loaded.
        "glVertexAttribDivisor" if !version.es && (30..33).contains(&version.number) => "ARB",
        "glDrawArraysInstanced" if !version.es && version.number == 30 => "ARB",
        "glPushDebugGroup" | "glPopDebugGroup" | "glObjectLabel" if !version.at_least(0, 32) => "KHR",
        _ => "",
    };
    let offered = |extension| extensions.split(' ').any(|offered| offered == extension);
    let alias = ALIASES.iter().find(|(core, extension, _)| *core == name && offered(*extension));
    alias.map_or_else(|| format!("{name}{suffix}"), |(.., alias)| (*alias).to_owned())
}

/// # Safety
/// `F` is the type of the entry point called `name`.
unsafe fn required<F: Copy>(loader: Loader<'_>, name: &CStr) -> Result<F> {
    let address = loader(name);
    ensure!(
        !address.is_null(),
        InvalidArgument,
        "get_proc_address does not find {name:?}; it must find core functions as well as extensions"
    );
    // SAFETY: a function pointer is as large as an address, and the caller vouches for its type.
    Ok(unsafe { std::mem::transmute_copy(&address) })
}

impl Api {
    /// # Safety
    /// `loader` gives the entry points of the current context, which is current whenever the result is used.
    pub unsafe fn load(loader: Loader<'_>, overrides: Overrides) -> Result<Self> {
        // SAFETY: these are the specification's signatures, and GL's strings end with a zero.
        unsafe {
            let get_string: GetString = required(loader, c"glGetString")?;
            let string = |name| {
                let text = get_string(name);
                (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
            };
            let text =
                string(glow::VERSION).ok_or_else(|| error!(InvalidState, "no OpenGL context is current"))?;
            let version =
                Version::parse(&text).filter(|version| version.at_least(21, 20)).ok_or_else(|| {
                    error!(Unsupported, "OpenGL 2.1 or ES 2.0 is needed, and this is \"{text}\"")
                })?;
            let extensions = if version.number < 30 { string(glow::EXTENSIONS) } else { None };
            let extensions = extensions.unwrap_or_default();
            ensure!(
                version.at_least(30, 20) || extensions.contains("GL_ARB_framebuffer_object"),
                Unsupported,
                "{version} needs GL_ARB_framebuffer_object"
            );
            // Some loaders know only the functions of OpenGL 1.1, and some only the later ones.
            required::<*const c_void>(loader, c"glGetIntegerv")?;
            required::<*const c_void>(loader, c"glBindFramebuffer")?;
            let attributes = Attributes {
                get: required(loader, c"glGetVertexAttribiv")?,
                get_pointer: required(loader, c"glGetVertexAttribPointerv")?,
                set_pointer: required(loader, c"glVertexAttribPointer")?,
            };
            let gl = glow::Context::from_loader_function(|name| {
                CString::new(entry_point(name, version, &extensions))
                    .map_or(std::ptr::null(), |name| loader(&name))
            });
            let (has, limits) = (features(&gl, version), limits(&gl, version));
            // Vivante's cores go by the names of those who license them.
            let name = match gl.supported_extensions().contains("GL_VIV_shader_binary") {
                true => "Vivante".into(),
                false => string(glow::RENDERER).unwrap_or_default(),
            };
            let workarounds = overrides.applied_to(GraphicsApi::Gl, &name);
            let native = NativeContext::current();
            Ok(Self { gl, get_string, native, attributes, version, has, limits, workarounds })
        }
    }

    /// Whether its context is current. This alone may be asked when it is not.
    pub fn is_current(&self) -> bool {
        match &self.native {
            Some(native) => native.is_current(),
            // SAFETY: this leaves iOS, and an EGL that is linked into the program. With no context their entry points do
            // nothing, and return null.
            None => !unsafe { (self.get_string)(glow::VERSION) }.is_null(),
        }
    }

    pub fn needs(&self, workaround: Workarounds) -> bool {
        self.workarounds.contains(workaround)
    }

    pub fn offers(&self, extension: &str) -> bool {
        self.supported_extensions().contains(extension)
    }

    pub fn integer(&self, name: u32) -> i32 {
        // SAFETY: the context is current, and callers name only state that is one integer.
        unsafe { self.get_parameter_i32(name) }
    }

    /// Names an object for frame debuggers.
    pub fn label(&self, kind: u32, object: u32, name: &str) {
        // Every implementation takes 255 bytes.
        let end = (0..=name.len().min(255)).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
        if self.has.labels && end > 0 {
            // SAFETY: the context is current and has the call.
            unsafe { self.object_label(kind, object, Some(&name[..end])) };
        }
    }
}

/// # Safety
/// The context is current.
unsafe fn features(gl: &glow::Context, version: Version) -> Features {
    let has = |desktop, es, extensions: &[&str]| {
        version.at_least(desktop, es)
            || extensions.iter().any(|name| gl.supported_extensions().contains(*name))
    };
    // SAFETY: the context is current, and each name is asked only of versions that have it.
    let integer = |name| unsafe { gl.get_parameter_i32(name) }.max(0) as u32;
    let fixed_function = match version.number {
        _ if version.es => false,
        ..30 => true,
        _ if integer(glow::CONTEXT_FLAGS) & glow::CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT != 0 => false,
        30 => true,
        31 => has(NEVER, NEVER, &["GL_ARB_compatibility"]),
        _ => integer(glow::CONTEXT_PROFILE_MASK) & glow::CONTEXT_COMPATIBILITY_PROFILE_BIT != 0,
    };
    let float_bits = |half, full| if full { 32 } else { 16 * u8::from(half) };
    let divisors = ["ARB", "EXT", "ANGLE", "NV"].map(|vendor| format!("GL_{vendor}_instanced_arrays"));
    let divisors = divisors.each_ref().map(String::as_str);
    // SAFETY: the context is current, and ES 2.0 has the call.
    let fragment_highp = !version.is_es2()
        || unsafe { gl.get_shader_precision_format(glow::FRAGMENT_SHADER, glow::HIGH_FLOAT) }.is_some();
    // NVIDIA's extension alone comes without a call to draw with.
    let [.., nvidia] = divisors;
    let draws_instances = has(33, 30, &divisors[..3])
        || (has(NEVER, NEVER, &[nvidia]) && has(NEVER, NEVER, &["GL_NV_draw_instanced"]));
    // Interpolated in half floats, a window would be off by texels.
    let instancing = (draws_instances && fragment_highp).then(|| InstanceLimits {
        attributes: integer(glow::MAX_VERTEX_ATTRIBS).min(MAX_ATTRIBUTES),
        varyings: match version.number {
            _ if version.es => integer(glow::MAX_VARYING_VECTORS),
            ..32 => integer(glow::MAX_VARYING_COMPONENTS) / 4,
            // The position counts as one.
            _ => (integer(glow::MAX_VERTEX_OUTPUT_COMPONENTS) / 4).saturating_sub(1),
        },
        flat: version.number >= 30,
    });
    Features {
        instancing,
        vertex_arrays: has(30, 30, &["GL_ARB_vertex_array_object", "GL_OES_vertex_array_object"]),
        divisors: has(33, 30, &divisors),
        samplers: has(33, 30, &["GL_ARB_sampler_objects"]),
        blit: has(21, 30, &["GL_NV_framebuffer_blit", "GL_ANGLE_framebuffer_blit"]),
        partial_resolves: has(21, 30, &["GL_NV_framebuffer_blit"]),
        implicit_resolves: has(
            NEVER,
            NEVER,
            &["GL_EXT_multisampled_render_to_texture", "GL_IMG_multisampled_render_to_texture"],
        ),
        invalidate: has(43, 30, &["GL_ARB_invalidate_subdata", "GL_EXT_discard_framebuffer"]),
        pixel_buffers: has(21, 30, &["GL_NV_pixel_buffer_object"]),
        pack_subimages: has(21, 30, &["GL_NV_pack_subimage"]),
        rasterizer_discard: has(30, 30, &["GL_EXT_transform_feedback"]),
        sample_mask: has(32, 31, &["GL_ARB_texture_multisample"]),
        srgb_switch: has(
            30,
            NEVER,
            &["GL_ARB_framebuffer_sRGB", "GL_EXT_framebuffer_sRGB", "GL_EXT_sRGB_write_control"],
        ),
        fixed_function,
        repeat_any_size: has(20, 30, &["GL_OES_texture_npot"]),
        texture_float_bits: float_bits(
            has(0, 30, &["GL_OES_texture_half_float"]),
            has(0, 30, &["GL_OES_texture_float"]),
        ),
        filtered_float_bits: match has(0, 30, &["GL_OES_texture_half_float_linear"]) {
            true => float_bits(true, has(0, NEVER, &["GL_OES_texture_float_linear"])),
            false => 0,
        },
        float_blend: has(0, NEVER, &["GL_EXT_float_blend"]),
        labels: has(43, 32, &["GL_KHR_debug"]),
        timestamps: has(33, NEVER, &["GL_ARB_timer_query", "GL_EXT_disjoint_timer_query"]),
        fragment_highp,
        clip_distances: if version.es { 0 } else { integer(glow::MAX_CLIP_DISTANCES).min(8) },
        max_samples: if version.is_es2() { 1 } else { integer(glow::MAX_SAMPLES).max(1) },
    }
}

/// # Safety
/// The context is current.
unsafe fn limits(gl: &glow::Context, version: Version) -> Limits {
    // SAFETY: the context is current, and each name is asked only of versions that have it.
    let integer = |name| unsafe { gl.get_parameter_i32(name) }.max(0) as u32;
    let mut viewport = [0; 2];
    // SAFETY: the context is current, and this state is two integers.
    unsafe { gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport) };
    Limits {
        image_size: integer(glow::MAX_TEXTURE_SIZE)
            .min(integer(glow::MAX_RENDERBUFFER_SIZE))
            .min(viewport[0].min(viewport[1]) as u32),
        fragment_vectors: if version.es {
            integer(glow::MAX_FRAGMENT_UNIFORM_VECTORS)
        } else {
            integer(glow::MAX_FRAGMENT_UNIFORM_COMPONENTS) / 4
        },
        textures: integer(glow::MAX_TEXTURE_IMAGE_UNITS).min(MAX_TEXTURES as u32),
        _non_exhaustive: (),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ES2: Version = Version { es: true, number: 20 };

    #[test]
    fn version_strings_are_read() {
        assert_eq!(Version::parse("OpenGL ES 2.0 build 1.9@2291151"), Some(ES2));
        assert_eq!(Version::parse("4.6.0 NVIDIA 535.54"), Some(Version { es: false, number: 46 }));
        assert_eq!(Version::parse("OpenGL ES-CM 1.1"), None);
    }

    #[test]
    fn an_extension_lends_its_entry_point_only_where_it_is_offered() {
        let name = |extensions| entry_point("glInvalidateFramebuffer", ES2, extensions);
        assert_eq!(name("GL_OES_depth24 GL_EXT_discard_framebuffer"), "glDiscardFramebufferEXT");
        assert_eq!(name("GL_OES_depth24"), "glInvalidateFramebuffer");
    }
}
