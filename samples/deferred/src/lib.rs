//! A small deferred renderer whose whole frame is one graph. `renderer.rs` is the sample; the rest is the Vulkan
//! that an engine already has.

#![allow(unsafe_code)]

mod gpu;
mod pipeline;
mod renderer;

pub use gpu::Gpu;
pub use pipeline::{Pipeline, Program};
pub use renderer::Renderer;
