//! The player's OpenGL host.

mod egl;
mod sprites;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Error, Result, ensure};
use glow::HasContext;
use ppgraph::gl::{FramebufferInfo, TextureInfo};
use ppgraph::{Commands, Context, Image, Target};

pub use egl::Egl;

use super::{Host, HostOptions, Recording};
use crate::bitmap::Bitmap;
use sprites::Sprites;

/// The most frames whose GPU times wait to be taken.
const MAX_TIMED_FRAMES: usize = 16;

/// A host with an EGL context of its own, which it makes current for each call.
pub struct GlHost {
    /// It needs its GL context in order to go, so it comes first.
    context: Context,
    egl: Egl,
    sprites: Sprites,
    white: glow::Texture,
    /// The scene's, and then the target's.
    textures: Vec<glow::Texture>,
    images: Vec<Image>,
    target: Option<(Target, [u32; 2])>,
    /// None if there are no timer queries.
    queries: Option<VecDeque<glow::Query>>,
    validate: bool,
}

impl GlHost {
    /// Makes a context of the version that `options` name.
    pub fn new(options: &HostOptions) -> Result<Self> {
        let egl = Egl::new(options.gl, [1, 1], &[])?;
        let gl = &egl.gl;
        let timed = ["GL_ARB_timer_query", "GL_EXT_disjoint_timer_query"];
        let timed = timed.iter().any(|name| gl.supported_extensions().contains(*name));
        // SAFETY: the GL context is current, and each method that uses these makes it so again.
        unsafe {
            gl.disable(glow::DITHER);
            // Scenes are drawn into an object, so that nothing can assume framebuffer 0.
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer().map_err(Error::msg)?));
            Ok(Self {
                context: Context::gl(|name| egl.find(name), &options.for_context())?,
                sprites: Sprites::new(gl)?,
                white: texture(gl, [1, 1], Some(&[255; 4]))?,
                textures: Vec::new(),
                images: Vec::new(),
                target: None,
                queries: timed.then(VecDeque::new),
                validate: options.validate,
                egl,
            })
        }
    }

    fn check_errors(&self) -> Result<()> {
        if self.validate { self.egl.check_errors() } else { Ok(()) }
    }

    fn unload(&mut self) -> Result<()> {
        self.egl.make_current();
        if let Some((target, _)) = self.target.take() {
            self.context.release_gl_framebuffer(&target)?;
        }
        self.images.drain(..).try_for_each(|image| self.context.release_image(image))?;
        // SAFETY: the context is current, and the library has let go of them.
        self.textures.drain(..).for_each(|texture| unsafe { self.egl.gl.delete_texture(texture) });
        Ok(())
    }
}

impl Drop for GlHost {
    fn drop(&mut self) {
        self.egl.make_current();
    }
}

// SAFETY: each recording is made with the GL context current, and `paint` only draws.
unsafe impl Host for GlHost {
    fn context(&mut self) -> &mut Context {
        self.egl.make_current();
        &mut self.context
    }

    fn device_name(&self) -> String {
        self.egl.make_current();
        // SAFETY: the context is current.
        unsafe { self.egl.gl.get_parameter_string(glow::RENDERER) }
    }

    fn load(&mut self, size: [u32; 2], bitmaps: &[Arc<Bitmap>]) -> Result<Vec<Image>> {
        self.unload()?;
        let gl = &self.egl.gl;
        // SAFETY: the context is current, and `unload` releases each object before it is deleted.
        unsafe {
            for bitmap in bitmaps {
                let texture = texture(gl, bitmap.size(), Some(&bitmap.0))?;
                self.textures.push(texture);
                let info = TextureInfo::new(texture.0.get(), bitmap.size());
                self.images.push(self.context.import_gl_texture(&info)?);
            }
            let color = texture(gl, size, None)?;
            self.textures.push(color);
            gl.framebuffer_texture_2d(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                Some(color),
                0,
            );
            let target = self.context.import_gl_framebuffer(&FramebufferInfo::new(size))?;
            self.target = Some((target, size));
        }
        Ok(self.images.clone())
    }

    fn frame(&mut self, record: &mut dyn FnMut(Recording<'_>) -> Result<()>) -> Result<()> {
        self.egl.make_current();
        let (target, _) = self.target.context("no scene is loaded")?;
        let gl = &self.egl.gl;
        let queries = self.queries.as_mut().filter(|queries| queries.len() < MAX_TIMED_FRAMES);
        let timed = queries.is_some();
        // SAFETY: the context is current, and has timer queries if there is a list of them.
        unsafe {
            if let Some(queries) = queries {
                let query = gl.create_query().map_err(Error::msg)?;
                gl.begin_query(glow::TIME_ELAPSED, query);
                queries.push_back(query);
            }
            let recorded = record(Recording {
                context: &mut self.context,
                target,
                viewport: None,
                y_up: true,
                commands: Commands::Gl,
                paint: &mut |quad, image, layer| {
                    self.sprites.draw(
                        gl,
                        quad,
                        image.map_or(self.white, |image| self.textures[image]),
                        layer,
                    );
                },
            });
            if timed {
                gl.end_query(glow::TIME_ELAPSED);
            }
            gl.flush();
            recorded
        }
    }

    fn take_gpu_time(&mut self) -> Option<Duration> {
        self.egl.make_current();
        let (gl, queries) = (&self.egl.gl, self.queries.as_mut()?);
        // SAFETY: the context is current, and each listed query has ended.
        unsafe {
            if gl.get_query_parameter_u32(*queries.front()?, glow::QUERY_RESULT_AVAILABLE) == 0 {
                return None;
            }
            let query = queries.pop_front()?;
            let nanoseconds = gl.get_query_parameter_u64(query, glow::QUERY_RESULT);
            gl.delete_query(query);
            Some(Duration::from_nanos(nanoseconds))
        }
    }

    fn wait(&mut self) -> Result<()> {
        self.egl.make_current();
        // SAFETY: the context is current.
        unsafe { self.egl.gl.finish() };
        Ok(())
    }

    fn read(&mut self) -> Result<Bitmap> {
        let (_, size) = self.target.context("no scene is loaded")?;
        self.egl.make_current();
        // SAFETY: the context is current, and nothing changes its pixel packing.
        let picture = unsafe { self.egl.read(size) };
        self.check_errors()?;
        Ok(picture)
    }

    fn close(mut self: Box<Self>) -> Result<()> {
        self.unload()?;
        self.context.trim()?;
        self.check_errors()
    }
}

/// A linear, clamped RGBA8 texture, which is left bound.
///
/// # Safety
/// The context is current, and `pixels` fill `size`.
unsafe fn texture(gl: &glow::Context, size: [u32; 2], pixels: Option<&[u8]>) -> Result<glow::Texture> {
    use glow::{CLAMP_TO_EDGE, LINEAR, RGBA, TEXTURE_2D, UNSIGNED_BYTE};
    let [width, height] = size.map(|side| side as i32);
    // SAFETY: as the caller promises.
    unsafe {
        let limit = gl.get_parameter_i32(glow::MAX_TEXTURE_SIZE);
        ensure!(
            width.max(height) <= limit,
            "an image has {width}x{height} pixels; the device's limit is {limit} a side"
        );
        let texture = gl.create_texture().map_err(Error::msg)?;
        gl.bind_texture(TEXTURE_2D, Some(texture));
        let pixels = glow::PixelUnpackData::Slice(pixels);
        gl.tex_image_2d(TEXTURE_2D, 0, RGBA as i32, width, height, 0, RGBA, UNSIGNED_BYTE, pixels);
        gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_MIN_FILTER, LINEAR as i32);
        gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_WRAP_S, CLAMP_TO_EDGE as i32);
        gl.tex_parameter_i32(TEXTURE_2D, glow::TEXTURE_WRAP_T, CLAMP_TO_EDGE as i32);
        Ok(texture)
    }
}
