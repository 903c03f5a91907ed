//! Puts a tree's stages into pages and passes, and orders what each pass draws.
//!
//! A layer's pass is split into *segments*: before a chain that reads the layer, and where the memory budget is used up.
//! All stages of a segment's chains are drawn before that segment, the deepest level first, with those of one level and
//! format on shared pages. So passes grow with the depth of nesting and of overlap, and not with the number of chains.
//! `order` says which items may change places.

mod atlas;
mod budget;
mod items;
mod order;
mod overlap;
mod pages;
mod passes;
mod requests;
mod scheduler;
mod sort;

pub(super) use atlas::PageSizes;
pub(crate) use atlas::quantize;
pub(super) use items::state_key;
pub(super) use passes::{Backing, Beginning, Item, Label, Pass, Schedule, Slot, Work};
pub(crate) use scheduler::LayerImage;
pub(super) use scheduler::{Scheduler, Scratch};
