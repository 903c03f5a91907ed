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
mod encoder;
mod garbage;
mod graveyard;
mod headless;
mod heaps;
mod hooks;
mod host;
mod lifetime;
mod lock;
mod passes;
mod pipelines;
mod prepare;
mod quads;
mod ranges;
mod read_backs;
mod record;
mod render_pass_2;
mod resources;
mod timer;
mod transitions;
mod uniforms;
mod views;

pub use ash;
pub(crate) use backend::VulkanBackend;
pub use headless::{Headless, HeadlessOptions};
pub use hooks::{HostMemory, MemoryAllocator, MemoryRequest, PassHook};
pub use host::{BufferInfo, DeviceInfo, ImageInfo, Rendering, RootPass};
