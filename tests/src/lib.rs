//! What the pixel tests share: a validated host to play scenes on, comparisons, random scenes, and a
//! renderer on the CPU to compare with.

mod compare;
pub mod conformance;
pub mod effects;
pub mod engine;
pub mod heap;
mod layer;
pub mod logged;
pub mod random;
pub mod reference;
mod rig;
mod shrink;
pub mod spy;

use std::path::{Path, PathBuf};

pub use compare::{Tolerance, assert_close, assert_no_faults, compare};
pub use rig::{MODES, ROTATIONS, Rig};
pub use shrink::smallest_fault;

/// The folder of the checked-in scenes. The paths in a test's own scenes are relative to it too.
pub fn scenes_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes")
}
