//! The part of the `ppgraph` command that is fuzzed: reading a plan's dump, and showing it.
//!
//! It is a library only for this project, and may change in any release.

#![doc(hidden)]

pub mod plan;
