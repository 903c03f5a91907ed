//! A context joins a backend to the pure layers above it, and holds all that lasts from frame to frame.
//!
//! `api` is what the host calls. It hands each frame to one of the `mode`s, which keep what is particular to them, and
//! share one `engine`: the planner, the `images` that outlive a graph, and the `executor`, which turns graphs into plans.

mod api;
mod engine;
mod executor;
#[cfg(feature = "gl")]
mod gl;
mod images;
mod mode;
mod names;
mod options;
#[cfg(feature = "json")]
mod plan_json;
mod plan_view;
mod plans;
mod target;
#[cfg(test)]
mod tests;
mod traffic;
#[cfg(feature = "vulkan")]
mod vulkan;
mod warm;

pub use api::{Context, FrameState};
#[cfg(feature = "vulkan")]
pub use mode::{Buffer, Inheritance, Steps, Submission, VulkanUse};
pub use mode::{Frame, GraphDesc, GraphFrame, Handles, History, InlineFrame, Pass, PassDesc, Resource, Use};
pub use options::{Options, Stats};
pub use plan_view::PlanView;
pub use target::{Attachment, Target};
pub use warm::{WarmDesc, Warmer};
