//! The Vulkan backend: what a host tells about its device and images, and a device for those who have none.
//!
//! It needs Vulkan 1.1 and no extension. It records into the host's command buffers, and never submits, waits
//! or presents.

#![allow(unsafe_code)]

mod backend;
mod barriers;
mod bound;
mod convert;
mod descriptors;
mod device;
mod garbage;
mod graveyard;
mod headless;
mod heaps;
mod host;
mod lifetime;
mod passes;
mod pipelines;
mod prepare;
mod quads;
mod read_backs;
mod record;
mod resources;
mod timer;
mod uniforms;

pub use ash;
pub(crate) use backend::VulkanBackend;
pub use headless::{Headless, HeadlessOptions};
pub use host::{BufferInfo, DeviceInfo, ImageInfo, Rendering, RootPass};
