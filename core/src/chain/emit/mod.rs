//! The last phase: writes a schedule out as a graph and its draws. It moves nothing and drops nothing.

mod emitter;
mod feeds;
mod quads;
mod still;
mod textures;
mod uniforms;

pub(super) use emitter::{Emitter, host_layer, name_of};
pub(super) use still::settled_quads;
