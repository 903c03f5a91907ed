//! The OpenGL backend: ES 2.0 and 3, desktop 2.1 and 3.3 core, in the host's own context.
//!
//! Every call on a context made by [`Context::gl`](crate::Context::gl) needs that GL context to be current.

// The `unsafe` blocks here rest on that, and on passing GL only its own names and slices as long as it reads.
#![allow(unsafe_code)]

mod api;
mod backend;
mod copies;
mod copy_program;
mod filtering;
mod format;
mod framebuffers;
mod images;
mod import;
mod passes;
mod prepare;
mod prepared;
mod programs;
mod quads;
mod read_backs;
mod rewrite;
mod state;
mod timer;
mod translate;
mod vertices;
mod window_system;

pub(crate) use backend::Gl;

use crate::format::{Format, LayerFormat};

/// A `GL_TEXTURE_2D` of the host's. Only level 0 is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureInfo {
    /// Its name.
    pub name: u32,
    /// Its width and height.
    pub size: [u32; 2],
    /// Its format. One that is only sampled may be given as [`Format::Rgba8Unorm`], whatever it is.
    pub format: Format,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl TextureInfo {
    /// A texture of [`Format::Rgba8Unorm`].
    pub fn new(name: u32, size: [u32; 2]) -> Self {
        Self { name, size, format: Format::Rgba8Unorm, _non_exhaustive: () }
    }
}

/// A complete framebuffer of the host's, with whatever depth and stencil it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FramebufferInfo {
    /// Its name, which may be 0. With none, it is whichever is bound for drawing as each frame begins.
    pub name: Option<u32>,
    /// Its width and height, which OpenGL cannot tell.
    pub size: [u32; 2],
    /// Its attachments. With none, OpenGL is asked, which takes up to a dozen `glGet` calls.
    pub format: Option<LayerFormat>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl FramebufferInfo {
    /// Whichever framebuffer is bound, with the attachments that it has now.
    pub fn new(size: [u32; 2]) -> Self {
        Self { name: None, size, format: None, _non_exhaustive: () }
    }
}
