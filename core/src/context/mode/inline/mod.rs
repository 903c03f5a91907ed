//! Inline mode: the host records between the calls, and each call that switches the target is a small graph whose last
//! pass stays open.

mod frame;
mod layers;
mod overflow;
mod state;

pub use frame::InlineFrame;
pub(in crate::context) use state::InlineState;
