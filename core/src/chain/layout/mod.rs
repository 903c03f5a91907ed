//! Where each stage of each chain lies, and how much of it can matter.
//!
//! It takes two walks. [`Extents`] go up the tree, since a layer's region holds those of the chains inside: a chain is
//! measured, which gives the key of its template, and the template's rules then give its stages' extents. [`Needs`] go
//! down, from what can be seen. From here on all is in the target's pixels or in a stage's texels.

mod blur;
mod edge;
mod extents;
mod measure;
mod moved;
mod needs;
mod pictures;
mod regions;
mod rounding;
mod span;

pub(super) use extents::{ChainExtents, Extents, StageExtent, StageId};
pub(super) use measure::Measures;
pub(super) use moved::add_or_move;
pub(super) use needs::{ChainNeeds, Demand, Need, Needs};
pub(super) use pictures::Placed;
pub(super) use regions::LayerRegion;
pub(super) use rounding::rounding_uv;
pub(crate) use span::LayerSpan;
