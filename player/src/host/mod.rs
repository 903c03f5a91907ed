//! What the player needs of a graphics API: a target, textures, frames, and one kind of draw.

#![allow(unsafe_code)]

#[cfg(feature = "gl")]
mod gl;
mod gl_version;
pub mod vulkan;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use ppgraph::{Commands, Context, Image, Layer, Options, Target, Viewport};

#[cfg(feature = "gl")]
pub use gl::{Egl, GlHost};
pub use gl_version::GlVersion;
pub use vulkan::VulkanHost;

use crate::bitmap::Bitmap;

/// A graphics API.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    /// Vulkan 1.1.
    #[default]
    Vulkan,
    /// OpenGL or OpenGL ES.
    #[cfg(feature = "gl")]
    Gl,
}

impl Backend {
    /// Makes a host on a device of its own.
    pub fn open(self, options: &HostOptions) -> Result<Box<dyn Host>> {
        match self {
            Self::Vulkan => Ok(Box::new(VulkanHost::new(options)?)),
            #[cfg(feature = "gl")]
            Self::Gl => Ok(Box::new(GlHost::new(options)?)),
        }
    }
}

/// How a host sets up its device and its context.
#[derive(Clone, Debug, Default)]
pub struct HostOptions {
    /// The library's own options.
    pub context: Options,
    /// Turns on the API's validation, the plan verifier and garbage. Any finding fails [`Host::read`].
    pub validate: bool,
    /// Vulkan: draws with a viewport of negative height, as engines ported from OpenGL do.
    pub flip_viewport: bool,
    /// Vulkan: uses dynamic rendering in place of render pass objects.
    pub dynamic_rendering: bool,
    /// OpenGL: which one.
    pub gl: GlVersion,
}

impl HostOptions {
    /// The options to make the context with.
    fn for_context(&self) -> Options {
        let mut options = self.context;
        options.verify |= self.validate;
        options.garbage |= self.validate;
        options
    }
}

/// A sprite, ready to draw with premultiplied source-over blending.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Quad {
    /// A triangle strip. Each corner is a clip-space position for the layer's wide viewport, then a
    /// texture coordinate with v = 0 at the bitmap's top row.
    pub corners: [[f32; 4]; 4],
    /// Multiplies the texture.
    pub color: [f32; 4],
    /// From 0 to 1. In a layer with depth it is written, and hides the quad behind what is less.
    pub depth: f32,
}

/// A frame that is being recorded.
pub struct Recording<'a> {
    /// The host's context.
    pub context: &'a mut Context,
    /// Where the frame goes.
    pub target: Target,
    /// The host's viewport, unless it is the whole target in the API's usual way.
    pub viewport: Option<Viewport>,
    /// Whether clip-space y = 1 is the top of what [`Host::read`] returns.
    pub y_up: bool,
    /// Where the commands go.
    pub commands: Commands,
    /// Draws a quad into a layer, with the loaded image of that index or with none. Sampling is linear
    /// and clamped. It sets all the state that it needs.
    pub paint: &'a mut dyn FnMut(&Quad, Option<usize>, &Layer),
}

/// A small engine on one graphics API.
///
/// # Safety
///
/// A [`Recording`] must meet the terms of the library's recording calls: its commands are recording, outside
/// any render pass, on the context's device; its target is in the state that it says; `paint` only draws.
pub unsafe trait Host {
    /// Its context.
    fn context(&mut self) -> &mut Context;
    /// What the driver calls its device.
    fn device_name(&self) -> String;
    /// Replaces the target by an RGBA8 one of `size`, and the textures by `bitmaps`. Returns those as the
    /// context knows them, ready for `Picture::new`.
    fn load(&mut self, size: [u32; 2], bitmaps: &[Arc<Bitmap>]) -> Result<Vec<Image>>;
    /// Has `record` record a frame, and submits it. Several frames may be in flight.
    fn frame(&mut self, record: &mut dyn FnMut(Recording<'_>) -> Result<()>) -> Result<()>;
    /// How long the GPU took over a frame that has finished since the latest call, if it can tell.
    fn take_gpu_time(&mut self) -> Option<Duration>;
    /// Returns when all frames have run.
    fn wait(&mut self) -> Result<()>;
    /// Waits for all frames and returns the target.
    fn read(&mut self) -> Result<Bitmap>;
    /// Drops it. With validation, fails on what that finds, such as a leak.
    fn close(self: Box<Self>) -> Result<()>;
}
