//! The last phase: writes a schedule out as a graph and its draws. It decides nothing.

mod emitter;
mod feeds;
mod textures;
mod uniforms;

pub(super) use emitter::{Emitter, host_layer};
