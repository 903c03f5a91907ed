//! The first phase: what the host said, checked and copied. Nothing after it changes a description.

mod builder;
mod check;
mod describe;
mod light;
mod placement;
mod records;
mod sides;

pub(super) use builder::Builder;
pub(super) use records::{Chain, Description, EffectUse, Entry, title};
pub(crate) use records::{ChainId, ROOT};
pub(crate) use sides::SideSet;
