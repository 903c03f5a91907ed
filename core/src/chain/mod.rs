//! From a tree of chains to a graph and its draws. Pure: images and pipelines are asked for through traits.
//!
//! | Step | File | What it adds |
//! |---|---|---|
//! | describe | `tree`, `check`, `light` | chains, in target pixels, with copies of their effects' values |
//! | lower | `lower`, `blur`, `edge`, `pictures`, `region` | a node for every image that a chain could need, with its extent |
//! | demand | `demand` | the part of each node that can matter, and which nodes fuse |
//! | schedule | `schedule`, `pages`, `atlas` | batches under the budget, pages and passes |
//! | emit | `recipe`, `quad`, `uniforms` | programs, and the values that they read |
//!
//! `twins` and `print` spare a chain that is an earlier one over again most of those steps. `open` has
//! what inline mode needs to take them before a chain's contents are known.

mod atlas;
mod blur;
mod check;
mod demand;
mod desc;
mod edge;
mod light;
mod lower;
mod node;
mod open;
mod output;
mod pages;
mod pictures;
mod print;
mod programs;
mod quad;
mod recipe;
mod region;
mod schedule;
mod screen;
#[cfg(test)]
mod tests;
mod tools;
mod tree;
mod twins;
mod uniforms;

pub(crate) use atlas::{PageSizes, quantize};
pub(crate) use demand::Planning;
pub use desc::{Blend, ChainDesc, DepthTest, Edge, Optimizations, ParentState, Rotation, StencilTest, View};
pub use node::{Fusion, Unfused};
pub(crate) use output::{Output, Start, Surface, name};
pub(crate) use programs::Programs;
pub(crate) use schedule::{Compiling, Scheduler};
pub(crate) use screen::Screen;
pub(crate) use tree::{ChainId, Images, Kept, Tree};

/// The most chains that can be open at once.
pub(crate) const MAX_DEPTH: usize = 256;
/// The most chains in a frame.
pub(crate) const MAX_CHAINS: usize = 100_000;
/// The most effects in one of a chain's lists.
pub const MAX_EFFECTS: usize = 64;
/// The most images that a frame's chains could need, before culling and fusion.
const MAX_NODES: usize = 1 << 20;
/// The most draws of the host's in a frame.
const MAX_DRAWS: usize = 1 << 24;
