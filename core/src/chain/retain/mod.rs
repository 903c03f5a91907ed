//! Kept results: which chains need not be drawn, because an earlier frame's image of them is still right.
//!
//! What is kept of a chain is a *checkpoint*: its layer after so many of its effects, before mask, clip, opacity and
//! blend. Each checkpoint has a [`fingerprint`], of all that its pixels depend on. The latest checkpoint whose
//! fingerprint has stood still for a few frames is copied to a [`pages`] image as it is drawn, and from then on stands in
//! for all before it. [`results`] has that state, by the host's ids. To [`check`] the host's versions, such a checkpoint is
//! read back in every frame instead. A [`still`] chain, which is described just as before, skips even its fingerprint.

mod check;
mod fingerprint;
mod pages;
mod results;
mod retained;
mod still;

pub(super) use check::checked_for;
pub(super) use pages::KeptPage;
pub(crate) use results::FRAMES_UNTIL_KEPT;
pub(super) use results::KeptResults;
pub(super) use retained::{Retained, Retention, Storing};
pub(super) use still::{Still, StillQuad};
