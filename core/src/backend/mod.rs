//! What a graphics API has to provide, and the only loop that walks a plan.
//!
//! A backend has three roles. As a [`Device`] it owns the API's objects and their caches, and does all that can fail. As
//! an [`Encoder`] it records, and cannot fail. As [`HostState`] it hands control to the host, and takes it back. It
//! schedules nothing.

mod device;
mod encoder;
#[cfg(test)]
mod recording;
mod walk;
mod workarounds;

pub use device::{Commands, PassTiming};
pub(crate) use device::{Compiler, Counts, Device, Diagnostics, Job};
pub(crate) use encoder::{Encoder, HostState};
#[cfg(test)]
pub(crate) use recording::{Call, Recording};
pub(crate) use walk::{Backend, Host, Stop, walk_external, walk_part};
pub use workarounds::Workarounds;
pub(crate) use workarounds::{GraphicsApi, Overrides};

pub use crate::draw::Limits;
#[cfg(feature = "vulkan")]
pub(crate) use walk::walk_step;
