//! The shaders of ppgraph's built-in effects. It is a part of the crate `ppgraph`, which needs exactly its own
//! version of it, and promises nothing to any other.
//!
//! The sources are in `glsl/`. Their SPIR-V is checked in, so that building ppgraph needs no shader
//! compiler; `cargo run -p ppgraph-tools -- shaders` writes it again.

mod list;

/// The text of `ppgraph.glsl`, the one file that a shader may include.
pub const INCLUDE: &str = include_str!("../glsl/ppgraph.glsl");

/// The SPIR-V of a built-in fragment shader, such as `"blur_4"`. The bytes have no particular alignment.
pub fn spirv(name: &str) -> Option<&'static [u8]> {
    list::SHADERS.iter().find(|(known, _)| *known == name).map(|(_, bytes)| *bytes)
}
