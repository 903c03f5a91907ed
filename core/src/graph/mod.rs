//! The render graph: a [`Graph`] is scheduled, placed and given barriers, into a [`Plan`].
//! Nothing here knows effects or touches a GPU.

mod access;
mod compile;
mod declare;
mod plan;
#[cfg(test)]
mod tests;
mod verify;

pub use access::*;
pub(crate) use compile::{MAX_ITEMS, Scratch, check_desc, compile};
pub use declare::*;
pub use plan::*;
pub(crate) use verify::verify;

use crate::error::Result;

/// Each optimisation can be switched off, and none changes the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct CompileOptions {
    /// Drop passes whose results nobody reads.
    pub cull: bool,
    /// Let resources that are never alive together share memory.
    pub alias: bool,
    /// Merge passes that read input attachments into subpasses.
    pub merge: bool,
}

/// Where the compiler learns what a resource takes.
pub(crate) trait Memory {
    fn requirements(
        &mut self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements>;
}
