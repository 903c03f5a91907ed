//! Contexts on OpenGL.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};

use super::api::Context;
use super::options::Options;
use super::target::{Attachment, Target};
use crate::chain::{Images, Settings};
use crate::error::Result;
use crate::gl::{FramebufferInfo, Gl, TextureInfo};
use crate::graph::State;
use crate::picture::Image;

impl Context {
    /// Makes a context that draws in the current OpenGL context: ES 2.0 or later, or desktop 2.1 or later.
    ///
    /// # Safety
    ///
    /// `get_proc_address` gives that GL context's entry points, core ones too, or null. The GL context is
    /// current in every later call on the result. If none is current when the result is dropped, its objects are left to
    /// go with their GL context. The host deletes and changes no object that it did not make.
    pub unsafe fn gl(
        mut get_proc_address: impl FnMut(&CStr) -> *const c_void,
        options: &Options,
    ) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let backend =
            unsafe { Gl::new(&mut get_proc_address, options.diagnostics(), options.memory_budget) }?;
        Ok(Self::new(Box::new(backend), options))
    }

    /// Imports a texture that has its storage, to sample or to draw to. Its parameters are left as they are, and are
    /// not used.
    ///
    /// # Safety
    ///
    /// The texture is as described, and lives until the image is released or replaced.
    pub unsafe fn import_gl_texture(&mut self, info: &TextureInfo) -> Result<Image> {
        let key = self.engine.backend::<Gl>()?.import_texture(info)?;
        Ok(self.engine.store.handle(key))
    }

    /// Makes an imported texture's handle stand for another texture, as after [`Context::rebuild_gl`].
    ///
    /// # Safety
    ///
    /// As for [`Context::import_gl_texture`].
    pub unsafe fn replace_gl_texture(&mut self, image: Image, info: &TextureInfo) -> Result<()> {
        self.engine.abandon_frame()?;
        self.engine.store.describe(image)?;
        self.engine.backend::<Gl>()?.replace_texture(image.key, info)
    }

    /// Imports a framebuffer with all its attachments, as a target that is drawn over as it is. This makes no
    /// GL object, so it is cheap enough for every frame.
    ///
    /// # Safety
    ///
    /// Whenever a frame draws to the target, the framebuffer is as described.
    pub unsafe fn import_gl_framebuffer(&mut self, info: &FramebufferInfo) -> Result<Target> {
        let keys = self.engine.backend::<Gl>()?.import_framebuffer(info)?;
        let attachment =
            |key, state| Attachment { image: self.engine.store.handle(key), before: state, after: state };
        Ok(Target {
            depth: keys.depth.map(|key| attachment(key, State::DEPTH)),
            resolve: keys.resolve.map(|key| attachment(key, State::COLOR)),
            ..Target::new(attachment(keys.color, State::COLOR))
        })
    }

    /// Releases each image of a target from [`Context::import_gl_framebuffer`].
    pub fn release_gl_framebuffer(&mut self, target: &Target) -> Result<()> {
        let mut attachments = [Some(target.color), target.depth, target.resolve].into_iter().flatten();
        attachments.try_for_each(|attachment| self.release_image(attachment.image))
    }

    /// Has the driver compile at most `count` of the programs that a [`Warmer`](super::Warmer) has translated,
    /// and returns how many are left. Only then are they warm.
    pub fn finish_gl_warming(&mut self, count: usize) -> Result<usize> {
        self.engine.backend::<Gl>()?.link_warmed(count)
    }

    /// Carries on in a new GL context, after the old one was lost, and compiles all that was warm.
    ///
    /// Effects, instances, warmers and image handles stay valid. An imported texture has to be
    /// [replaced](Context::replace_gl_texture) before it is used, and a framebuffer that was imported by a name
    /// other than 0 has to be imported again. An open frame is dropped, and effects lose their history. Nothing of
    /// the old GL context is deleted.
    ///
    /// # Safety
    ///
    /// As for [`Context::gl`], with the new GL context.
    pub unsafe fn rebuild_gl(
        &mut self,
        mut get_proc_address: impl FnMut(&CStr) -> *const c_void,
    ) -> Result<()> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.engine.backend::<Gl>()?.rebuild(&mut get_proc_address) }?;
        self.inline.release_all(&mut self.engine);
        self.engine.end_frame(false);
        self.engine.store.trim();
        self.engine.plan = None;
        // The new context may be able to do more or less than the old.
        let (backend, settings) = (&self.engine.store.backend, self.engine.planner.settings);
        let (has_half_floats, has_one_channel) =
            (backend.has_half_float_layers(), backend.has_one_channel_images());
        self.engine.restart_planner(Settings { has_half_floats, has_one_channel, ..settings });
        self.finish_gl_warming(usize::MAX).map(drop)
    }
}
