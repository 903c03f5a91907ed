//! The Vulkan backend: what a host tells about its device and images, and a device for those who have none.
//!
//! It needs Vulkan 1.1 and no extension. It records into the host's command buffers, and never submits, waits
//! or presents.

#![allow(unsafe_code)]

mod convert;
mod headless;
mod host;

pub use ash;
pub use headless::{Headless, HeadlessOptions};
pub use host::{BufferInfo, DeviceInfo, ImageInfo, Rendering, RootPass};
