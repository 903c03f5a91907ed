//! The ways to make a frame. Each has the calls that are its own, and any state that only it needs.

mod callers;
mod graph;
mod hosted;
mod inline;
mod lists;
mod planned;

pub(super) use graph::GraphState;
#[cfg(feature = "vulkan")]
pub use graph::{Buffer, Inheritance, Steps, Submission, VulkanUse};
pub use graph::{GraphDesc, GraphFrame, Handles, History, Pass, PassDesc, Resource, Use};
pub(super) use hosted::{Portion, record_root};
pub use inline::InlineFrame;
pub(super) use inline::InlineState;
pub use planned::Frame;
