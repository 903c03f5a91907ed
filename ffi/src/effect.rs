//! Effects

use std::ffi::{CString, c_char, c_void};
use std::io;
use std::sync::LazyLock;

use ppgraph::{Effect, Filter, Origin, Result, Scalar, Shader, ShaderOptions, ShaderSource};

use crate::geometry::unless_zero;
use crate::raw::{self, c_string, error, flags, require, tagged};
use crate::state::{EffectEntry, any_thread, pp_context};
use crate::status::pp_result;

/// What can be done to a layer. It never changes; its instances hold the values.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_effect {
    pub(crate) id: u64,
}

/// A parameter of one effect, found by name once. It is good for as long as any instance of that effect lives.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_parameter {
    pub(crate) id: u64,
}

/// A shader file's bytes: GLSL, which may be as it was written for Cocos2d-x, Axmol 2, Shadertoy or GL Transitions;
/// SPIR-V; or what `ppgraph compile` wrote.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_shader_source {
    /// What errors call it, and the path that its #includes start from; optional.
    name: *const c_char,
    code: *const c_void,
    /// In bytes. Text needs no NUL at its end.
    size: usize,
}

/// Reads a file that a shader includes, and returns whether there is one. `path` is the name in the #include, after the
/// folder of the file that has it, with `/` between its parts; if that gives false, the shader's folder is tried. It is
/// called on the thread that makes the effect. The bytes last until the next call, or until the effect is made.
pub type pp_include_fn = Option<
    unsafe extern "C" fn(
        path: *const c_char,
        code: *mut *const c_void,
        size: *mut usize,
        user: *mut c_void,
    ) -> bool,
>;

/// How a shader works.
pub type pp_shader_flags = u32;
/// It reads and writes straight colour, not premultiplied. Without this, a Shadertoy shader's result is opaque.
pub const PP_SHADER_STRAIGHT_ALPHA: pp_shader_flags = 0x1;
/// It samples all but textures with no filter.
pub const PP_SHADER_NEAREST: pp_shader_flags = 0x2;
/// Its texture coordinates start at the top left, as on a sprite. That is the default, but for GLSL before 4.50 on a
/// camera chain that captures, and for Shadertoy and GL Transitions.
pub const PP_SHADER_ORIGIN_TOP_LEFT: pp_shader_flags = 0x4;
/// They start at the bottom left, as on a render texture.
pub const PP_SHADER_ORIGIN_BOTTOM_LEFT: pp_shader_flags = 0x8;

/// An effect of one shader. Its uniforms are the parameters, and its samplers read the effect's input unless they
/// are given a texture.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_shader_desc {
    struct_size: u32,
    flags: pp_shader_flags,
    fragment: pp_shader_source,
    /// Optional.
    vertex: pp_shader_source,
    /// How far it draws beyond its input, in local units.
    reach: f32,
    /// How far from its own pixel it reads. By default a shader that is not proven to read only its own pixel is
    /// given its whole input, seen or not.
    read_radius: f32,
    /// Optional. Without it, only the library's own files can be included.
    include: pp_include_fn,
    include_user: *mut c_void,
}

/// What there is to know about an effect. Its pointers last until the effect is destroyed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_effect_info {
    struct_size: u32,
    parameter_count: u32,
    /// The samplers that an instance can give a texture.
    texture_count: u32,
    name: *const c_char,
    /// What it does, in a line. It may be empty.
    summary: *const c_char,
}

/// The type of a parameter's components. All are passed as floats.
pub type pp_scalar = u32;
/// Any number.
pub const PP_SCALAR_FLOAT: pp_scalar = 0;
/// A whole number.
pub const PP_SCALAR_INT: pp_scalar = 1;
/// 0 or 1.
pub const PP_SCALAR_BOOL: pp_scalar = 2;

/// What there is to know about a parameter. Its pointers last until the effect is destroyed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_parameter_info {
    struct_size: u32,
    scalar: pp_scalar,
    parameter: pp_parameter,
    name: *const c_char,
    /// One for each component: matrices by columns, arrays element after element.
    defaults: *const f32,
    count: u32,
    /// The range of each component.
    min: f32,
    max: f32,
}

tagged!(pp_shader_desc, pp_effect_info, pp_parameter_info);

/// The name of a built-in effect, which lasts for ever; null past the last. Any thread.
#[unsafe(no_mangle)]
pub extern "C" fn pp_effect_builtin_name(index: u32) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> = LazyLock::new(|| Effect::builtin_names().map(c_string).collect());
    NAMES.get(index as usize).map_or(std::ptr::null(), |name| name.as_ptr())
}

/// Makes a built-in effect, such as "blur". Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_create_builtin(
    ctx: *mut pp_context,
    name: *const c_char,
    effect: *mut pp_effect,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { create(ctx, "pp_effect_create_builtin", effect, || Effect::builtin(&raw::text("name", name)?)) }
}

/// Makes an effect of one shader. An error in GLSL gives `name:line`. It takes milliseconds, and holds up no frame
/// meanwhile. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_create_shader(
    ctx: *mut pp_context,
    desc: *const pp_shader_desc,
    effect: *mut pp_effect,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        create(ctx, "pp_effect_create_shader", effect, || {
            let desc = raw::read(desc)?;
            let options = ShaderOptions {
                reach: desc.reach,
                read_radius: unless_zero(desc.read_radius),
                ..shader_flags(desc.flags)?
            };
            Effect::from_shader(
                shader(&desc.fragment, &desc.vertex, (desc.include, desc.include_user))?,
                &options,
            )
        })
    }
}

/// Ends the life of a handle. The effect's instances, and frames that use them, are unharmed. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_destroy(ctx: *mut pp_context, effect: pp_effect) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        any_thread(ctx, "pp_effect_destroy", |ctx| {
            // It is freed with the lock let go.
            let entry = ctx.objects().effects.remove(effect.id);
            entry.map(drop)
        })
    }
}

/// Describes an effect. Set `info`'s size first. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_describe(
    ctx: *mut pp_context,
    effect: pp_effect,
    info: *mut pp_effect_info,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        inspect(ctx, "pp_effect_describe", effect, |entry| {
            let (parameter_count, texture_count) =
                (entry.parameters.len() as u32, entry.textures.len() as u32);
            let (name, summary) = (entry.name.as_ptr(), entry.summary.as_ptr());
            raw::write(info, pp_effect_info { struct_size: 0, parameter_count, texture_count, name, summary })
        })
    }
}

/// Describes one of an effect's parameters. Set `info`'s size first. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_describe_parameter(
    ctx: *mut pp_context,
    effect: pp_effect,
    index: u32,
    info: *mut pp_parameter_info,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        inspect(ctx, "pp_effect_describe_parameter", effect, |entry| {
            let parameter = item("parameter", entry.effect.parameters(), index)?;
            let value = pp_parameter_info {
                struct_size: 0,
                scalar: match parameter.scalar {
                    Scalar::Int => PP_SCALAR_INT,
                    Scalar::Bool => PP_SCALAR_BOOL,
                    _ => PP_SCALAR_FLOAT,
                },
                parameter: pp_parameter { id: entry.parameter_handle(index as usize) },
                name: entry.parameters[index as usize].0.as_ptr(),
                defaults: parameter.default.as_ptr(),
                count: parameter.default.len() as u32,
                min: parameter.range[0],
                max: parameter.range[1],
            };
            raw::write(info, value)
        })
    }
}

/// The name of a sampler that an instance can give a texture. It lasts until the effect is destroyed. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_texture_name(
    ctx: *mut pp_context,
    effect: pp_effect,
    index: u32,
    name: *mut *const c_char,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let name = raw::output("name", name, std::ptr::null());
        inspect(ctx, "pp_effect_texture_name", effect, |entry| {
            *name? = item("texture", &entry.textures, index)?.as_ptr();
            Ok(())
        })
    }
}

/// Finds a parameter by its name. The error lists those that there are. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_find_parameter(
    ctx: *mut pp_context,
    effect: pp_effect,
    name: *const c_char,
    parameter: *mut pp_parameter,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let parameter = raw::output("parameter", parameter, pp_parameter::default());
        inspect(ctx, "pp_effect_find_parameter", effect, |entry| {
            let id = entry.effect.find_parameter(&raw::text("name", name)?)?;
            let index = entry.parameters.iter().take_while(|(_, known)| *known != id).count();
            parameter?.id = entry.parameter_handle(index);
            Ok(())
        })
    }
}

fn item<'a, T>(noun: &str, items: &'a [T], index: u32) -> Result<&'a T> {
    let past = || error!(InvalidArgument, "the effect has no {noun} {index}; their count is {}", items.len());
    items.get(index as usize).ok_or_else(past)
}

/// Runs the C call `name`, which reads an effect.
unsafe fn inspect(
    ctx: *mut pp_context,
    name: &str,
    effect: pp_effect,
    body: impl FnOnce(&EffectEntry) -> Result<()>,
) -> pp_result {
    // SAFETY: the caller's context keeps the header's rules.
    unsafe { any_thread(ctx, name, |ctx| body(ctx.objects().effects.get(effect.id)?)) }
}

/// Runs the C call `name`, which makes an effect. No lock is held while it does.
pub(crate) unsafe fn create(
    ctx: *mut pp_context,
    name: &str,
    effect: *mut pp_effect,
    make: impl FnOnce() -> Result<Effect>,
) -> pp_result {
    // SAFETY: the caller's pointers keep the header's rules.
    unsafe {
        let effect = raw::output("effect", effect, pp_effect::default());
        any_thread(ctx, name, |ctx| {
            let (effect, entry) = (effect?, EffectEntry::new(make()?)?);
            effect.id = ctx.objects().effects.insert(entry);
            Ok(())
        })
    }
}

/// The options that the flags stand for.
pub(crate) fn shader_flags(value: pp_shader_flags) -> Result<ShaderOptions> {
    let known = [
        PP_SHADER_STRAIGHT_ALPHA,
        PP_SHADER_NEAREST,
        PP_SHADER_ORIGIN_TOP_LEFT,
        PP_SHADER_ORIGIN_BOTTOM_LEFT,
    ];
    let [straight_alpha, nearest, top_left, bottom_left] = flags("pp_shader_flags", value, known)?;
    require!(!(top_left && bottom_left), InvalidArgument, "the shader's flags give it two origins");
    Ok(ShaderOptions {
        straight_alpha,
        filter: if nearest { Filter::Nearest } else { Filter::Linear },
        origin: top_left.then_some(Origin::TopLeft).or(bottom_left.then_some(Origin::BottomLeft)),
        ..ShaderOptions::default()
    })
}

impl pp_shader_source {
    pub(crate) fn is_given(&self) -> bool {
        !self.code.is_null() || self.size != 0
    }

    /// Its name, or else its stage's, and its bytes.
    unsafe fn read<'a>(&self, stage: &str) -> Result<(String, &'a [u8])> {
        // SAFETY: the caller's name is a string, and its code has that size.
        let (name, code) = unsafe {
            (raw::optional_text(self.name), raw::bytes(&format!("{stage}'s code"), self.code, self.size)?)
        };
        Ok((name.as_deref().unwrap_or(stage).to_owned(), code))
    }
}

/// A callback for included files, and what it is handed.
pub(crate) type Includer = (pp_include_fn, *mut c_void);

/// # Safety
///
/// All keep the header's rules.
pub(crate) unsafe fn shader(
    fragment: &pp_shader_source,
    vertex: &pp_shader_source,
    (include, user): Includer,
) -> Result<Shader> {
    // SAFETY: the caller's promise.
    let ((name, code), vertex) = unsafe {
        (
            fragment.read("fragment shader")?,
            vertex.is_given().then(|| vertex.read("vertex shader")).transpose()?,
        )
    };
    let (fragment, vertex) =
        (ShaderSource { name: &name, code }, vertex.as_ref().map(|(name, code)| ShaderSource { name, code }));
    let Some(include) = include else { return Shader::new(fragment, vertex) };
    Shader::with_includes(fragment, vertex, |path| {
        let (path, mut code, mut size) = (c_string(path), std::ptr::null(), 0);
        // SAFETY: the callback gives that many bytes, which are copied before it is called again.
        unsafe {
            if !include(path.as_ptr(), &mut code, &mut size, user) {
                return Err(io::ErrorKind::NotFound.into());
            }
            let bytes = if size == 0 { Ok(&[][..]) } else { raw::bytes("included code", code, size) };
            bytes.map(<[u8]>::to_vec).map_err(io::Error::other)
        }
    })
}
