//! Reads one stage of untrusted SPIR-V into a [`Module`] that later passes can rely on.
//!
//! Only what an effect can use is accepted, and everything accepted is checked: a driver may crash on
//! invalid SPIR-V. rspirv gives the names; its parser is not used because it panics on damaged input.

mod calls;
mod constants;
mod decode;
mod dominance;
mod instruction;
mod interface;
mod module;
mod structure;
mod typing;
mod words;

pub(super) use decode::decode;
#[cfg(feature = "glsl")]
pub(super) use interface::RENAMED;
pub(super) use interface::{Class, Leaf};
pub(super) use module::*;
pub(super) use words::*;
