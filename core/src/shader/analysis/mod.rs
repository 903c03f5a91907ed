//! Proves what a shader reads, and readies its code for linking. Done once, when the shader is made.

mod dependence;
mod discard;
mod inputs;
mod lanes;
mod linear;
mod pointers;
mod prune;
mod reads;
mod stage;
mod tables;

pub(super) use lanes::Lane;
pub(super) use reads::Space;
pub(super) use stage::{Analysed, Stage, analyse};
