//! OpenGL

#![cfg_attr(not(feature = "gl"), allow(unused, reason = "the calls are there in every build"))]

use std::ffi::{CStr, c_char, c_void};

use ppgraph::Result;

use crate::context::{create, pp_context_desc};
use crate::formats::{pp_format, pp_layer_format};
use crate::image::{pp_image, pp_target};
use crate::raw::{self, error, tagged};
use crate::state::{pp_context, recording};
use crate::status::pp_result;

/// Any OpenGL function.
pub type pp_gl_function = Option<unsafe extern "C" fn()>;

/// Finds a function of the current OpenGL context, or gives null. It has to find core functions too, which
/// wglGetProcAddress, and eglGetProcAddress before EGL 1.5, do not.
pub type pp_gl_get_proc_address =
    Option<unsafe extern "C" fn(name: *const c_char, user: *mut c_void) -> pp_gl_function>;

/// The current OpenGL context: ES 2.0 or later, or desktop 2.1 or later.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_gl_desc {
    struct_size: u32,
    get_proc_address: pp_gl_get_proc_address,
    user: *mut c_void,
}

/// A GL_TEXTURE_2D of the host's. Only level 0 is used.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_gl_texture_desc {
    struct_size: u32,
    name: u32,
    width: u32,
    height: u32,
    /// By default PP_FORMAT_RGBA8_UNORM, which will do for any colour texture that is only sampled.
    format: pp_format,
}

/// A complete framebuffer of the host's, with whatever depth and stencil it has.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_gl_framebuffer_desc {
    struct_size: u32,
    /// Its size, which OpenGL cannot tell.
    width: u32,
    height: u32,
    /// By default OpenGL is asked, which takes up to a dozen glGet calls.
    format: pp_layer_format,
    /// Its name, which may be 0. By default it is whichever is bound for drawing as each frame begins.
    name: *const u32,
}

tagged!(pp_gl_desc, pp_gl_texture_desc, pp_gl_framebuffer_desc);

/// Makes a context that draws in the current OpenGL context. `desc` may be null.
///
/// That GL context is current in every recording call. If none is current in pp_context_destroy(), the library's objects
/// are left to go with their GL context. A frame leaves GL state as it found it. Within one, the host sees its own state
/// but for the framebuffer, viewport, scissor and stencil test, which are its layer's. An inline chain's composite obeys
/// the scissor and stencil test that GL held at pp_chain_begin(), and pp_chain_end() puts them back. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_create_gl(
    gl: *const pp_gl_desc,
    desc: *const pp_context_desc,
    ctx: *mut *mut pp_context,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        create("pp_context_create_gl", desc, ctx, |options| {
            raw::with_feature!("gl", Ok((ppgraph::Context::gl(loader(gl)?, options)?, crate::state::Api::Gl)))
        })
    }
}

/// Carries on in the current OpenGL context, after the old one was lost, and compiles all that was warm.
///
/// Every handle stays valid. An imported texture needs pp_image_replace_gl() before it is used, and a framebuffer that
/// was imported by a name other than 0 has to be imported again. An open frame is dropped, and effects lose their
/// history. Nothing of the old GL context is deleted. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_rebuild_gl(ctx: *mut pp_context, gl: *const pp_gl_desc) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        recording(ctx, "pp_context_rebuild_gl", |_, recorder| {
            raw::with_feature!("gl", { recorder.context.rebuild_gl(loader(gl)?) })
        })
    }
}

/// Imports a texture, to sample or to draw to. It lives until the image is released or replaced. Its parameters are
/// left as they are, and are not used. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_image_import_gl(
    ctx: *mut pp_context,
    desc: *const pp_gl_texture_desc,
    image: *mut pp_image,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        let image = raw::output("image", image, pp_image::default());
        recording(ctx, "pp_image_import_gl", |ctx, recorder| {
            raw::with_feature!("gl", {
                let image = image?;
                let imported = recorder.context.import_gl_texture(&texture(desc)?)?;
                image.id = ctx.objects().images.insert(imported);
                Ok(())
            })
        })
    }
}

/// Makes an imported texture's handle stand for another texture. Not during a frame. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_image_replace_gl(
    ctx: *mut pp_context,
    image: pp_image,
    desc: *const pp_gl_texture_desc,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        recording(ctx, "pp_image_replace_gl", |ctx, recorder| {
            raw::with_feature!("gl", {
                recorder.require_idle()?;
                let image = *ctx.objects().images.get(image.id)?;
                recorder.context.replace_gl_texture(image, &texture(desc)?)
            })
        })
    }
}

/// Imports a framebuffer with all its attachments, as a target that is drawn over as it is. This makes no GL object,
/// so it is cheap enough for every frame. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_target_import_gl(
    ctx: *mut pp_context,
    desc: *const pp_gl_framebuffer_desc,
    target: *mut pp_target,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        let target = raw::output("target", target, pp_target::default());
        recording(ctx, "pp_target_import_gl", |ctx, recorder| {
            raw::with_feature!("gl", {
                let (target, desc) = (target?, raw::read(desc)?);
                let (name, format) = (desc.name.as_ref().copied(), desc.format.read_optional()?);
                let info = ppgraph::gl::FramebufferInfo {
                    name,
                    format,
                    ..ppgraph::gl::FramebufferInfo::new([desc.width, desc.height])
                };
                *target = pp_target::new(&recorder.context.import_gl_framebuffer(&info)?, &mut ctx.objects());
                Ok(())
            })
        })
    }
}

/// pp_image_release() for each image of a target. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_target_release(ctx: *mut pp_context, target: *const pp_target) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_target_release", |ctx, recorder| {
            let (target, mut objects) = (raw::value("pp_target", target)?, ctx.objects());
            // All or none are released.
            target.read([false; 2], &objects)?;
            target
                .images()
                .try_for_each(|image| recorder.context.release_image(objects.images.remove(image.id)?))
        })
    }
}

/// pp_warm_chain() can only translate shaders for OpenGL. This has the driver compile at most `most` of them, and only
/// then are they warm. `left`, which may be null, gets the number that still wait. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_warm_finish_gl(ctx: *mut pp_context, most: u32, left: *mut u32) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_warm_finish_gl", |_, recorder| {
            raw::with_feature!("gl", {
                let waiting = recorder.context.finish_gl_warming(most as usize)?;
                if !left.is_null() {
                    left.write(waiting as u32);
                }
                Ok(())
            })
        })
    }
}

/// # Safety
///
/// `gl` keeps the header's rules.
unsafe fn loader(gl: *const pp_gl_desc) -> Result<impl Fn(&CStr) -> *const c_void> {
    // SAFETY: the caller's promise.
    let gl = unsafe { raw::read(gl) }?;
    let find = gl.get_proc_address.ok_or_else(|| error!(InvalidArgument, "get_proc_address is null"))?;
    Ok(move |name: &CStr| {
        // SAFETY: the name ends in a NUL, and the callback is the host's own.
        let found = unsafe { find(name.as_ptr(), gl.user) };
        found.map_or(std::ptr::null(), |found| found as _)
    })
}

/// # Safety
///
/// `desc` keeps the header's rules.
#[cfg(feature = "gl")]
unsafe fn texture(desc: *const pp_gl_texture_desc) -> Result<ppgraph::gl::TextureInfo> {
    // SAFETY: the caller's promise.
    let desc = unsafe { raw::read(desc) }?;
    let format = crate::formats::optional_format(desc.format)?.unwrap_or_default();
    Ok(ppgraph::gl::TextureInfo {
        format,
        ..ppgraph::gl::TextureInfo::new(desc.name, [desc.width, desc.height])
    })
}
