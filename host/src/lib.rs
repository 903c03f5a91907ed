//! The Vulkan that an engine already has, without a window: a device with its memory, command buffers, images,
//! buffers, render passes and pipelines.
//!
//! The scene player, the pixel tests, the benchmarks and the deferred sample are all built on it. It makes no
//! context and records no chain. It is a library only for this project, and may change in any release.
//!
//! Every object destroys itself when it is dropped, and keeps the device alive until then. Only command buffers
//! wait for the GPU, so an owner drops those first.

#![doc(hidden)]
#![allow(unsafe_code)]

mod buffer;
mod commands;
mod descriptors;
mod frames;
mod gpu;
mod pass;
mod pipeline;
mod texture;

pub use buffer::Buffer;
pub use commands::CommandBuffer;
pub use frames::{FRAMES_IN_FLIGHT, Frames};
pub use gpu::{Gpu, Owned};
pub use pass::RenderPassDesc;
pub use pipeline::{GraphicsDesc, Output, source_over};
pub use texture::Texture;
