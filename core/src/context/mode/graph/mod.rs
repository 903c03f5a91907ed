//! The render graph, open to the host: its own passes and its trees of chains, as one plan.

mod desc;
mod frame;
mod handles;
mod opening;
mod passes;
#[cfg(feature = "vulkan")]
mod ranges;
mod repeats;
mod resources;
#[cfg(feature = "vulkan")]
mod submissions;
mod uses;
#[cfg(feature = "vulkan")]
mod vulkan;
#[cfg(feature = "vulkan")]
mod vulkan_table;

pub use desc::{GraphDesc, History, Pass, PassDesc, Resource, Use};
pub use frame::GraphFrame;
pub(in crate::context) use frame::GraphState;
pub use handles::Handles;
#[cfg(feature = "vulkan")]
pub use vulkan::Buffer;
#[cfg(feature = "vulkan")]
pub use {ranges::Steps, submissions::Submission, vulkan_table::Inheritance, vulkan_table::VulkanUse};
