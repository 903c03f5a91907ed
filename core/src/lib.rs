//! A low-overhead render graph for nested post-effect chains, on Vulkan and OpenGL.
//!
//! An engine wraps any part of its drawing in a *chain*. That part is captured into a *layer*, passed through a
//! list of effects, and composited into whatever is around it, with an opacity. Chains nest. The library turns the
//! frame into few passes, few barriers and little memory, on the engine's own device and in its own command buffer.
//!
//! ```no_run
//! # #[cfg(feature = "vulkan")] {
//! use ppgraph::vulkan::{DeviceInfo, ImageInfo, ash::vk};
//! use ppgraph::*;
//!
//! # fn draw(_: vk::CommandBuffer, _: u64, _: &Layer) {}
//! # fn run(device: DeviceInfo<'_>, swapchain_image: ImageInfo, cmd: vk::CommandBuffer) -> Result<()> {
//! # const BACKGROUND: u64 = 0; const MONSTER: u64 = 1;
//! // Once.
//! let mut context = unsafe { Context::vulkan(&device, &Options::default()) }?;
//! let image = unsafe { context.import_vulkan_image(&swapchain_image) }?;
//! let mut blur = Effect::builtin("blur")?.instance();
//! blur.set("sigma", &[4.0])?;
//!
//! // Each frame. Describing it is safe, and allocates nothing.
//! let color = Attachment { image, before: State::UNDEFINED, after: State::PRESENT };
//! let target = Target { clear_color: Some([0.0, 0.0, 0.0, 1.0]), ..Target::new(color) };
//! let mut frame = context.begin_frame(&target, &View::default())?;
//! frame.draw(BACKGROUND)?;
//! let bounds = Some(Rect::new(32.0, 32.0, 64.0, 64.0));
//! frame.begin_chain(&ChainDesc { effects: &[&blur], bounds, ..Default::default() }, 0.5)?;
//! frame.draw(MONSTER)?;
//! frame.end_chain()?;
//! // Each tag comes back inside the pass that it belongs in, with the viewport and scissor set.
//! unsafe { frame.record(Commands::Vulkan(cmd), |tag, layer| draw(cmd, tag, layer)) }?;
//! let number = context.frame_number();
//!
//! // Once the GPU has run `cmd`.
//! context.retire(number);
//! # Ok(()) } }
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Plan a whole frame, which is the fastest | [`Context::begin_frame`] |
//! | Keep the target's render pass to yourself | [`Context::begin_hosted_frame`] |
//! | Record between the calls, as you always have | [`Context::begin_inline_frame`] |
//! | Put your own passes in the same plan | [`Context::begin_graph`] |
//! | Make an effect | [`Effect::builtin`], [`Effect::from_shader`], [`Effect::new`] |
//! | Compile ahead, on any thread | [`Context::warmer`] |
//! | See what a frame cost | [`Context::stats`], [`Context::fusions`], [`Context::plan`] |
//!
//! Warnings go to the `log` crate.
//!
//! # Features
//!
//! All are on by default. With only `vulkan` and `json` the crate is pure Rust.
//!
//! | Feature | Adds |
//! |---|---|
//! | `vulkan` | `Context::vulkan`, for Vulkan 1.1 |
//! | `gl` | `Context::gl`, for OpenGL ES 2.0 and desktop 2.1 or later. Builds SPIRV-Cross |
//! | `glsl` | effects from GLSL source. Builds glslang |
//! | `json` | `PlanView::to_json` |
//!
//! # Types that grow
//!
//! A later release may add fields to a description, such as [`ChainDesc`] or [`Target`]. So each has a hidden field,
//! which makes the compiler ask for `..Default::default()`, or `..Type::new(…)`, at the end of a literal. What
//! the library reports, and enums that may gain variants, are `#[non_exhaustive]`. All other types keep their
//! fields and variants. Hidden items are no part of the API.
//!
//! ```
//! let tests = ppgraph::ParentState { scissor: None, stencil: None, depth: None, ..Default::default() };
//! ```
//!
//! ```compile_fail
//! let tests = ppgraph::ParentState { scissor: None, stencil: None, depth: None };
//! ```

mod cache;
mod error;
mod format;
mod geometry;
mod layer;
mod lut;
mod space;

mod shader;

mod graph;

mod draw;
mod picture;

mod effect;

mod chain;

mod backend;

#[cfg(feature = "gl")]
pub mod gl;

#[cfg(feature = "vulkan")]
pub mod vulkan;

mod context;

/// What a graph compiles to, as [`PlanView`] shows it.
pub mod plan {
    pub use crate::graph::{
        Attachment, AttachmentRef, Heap, PassId, Placement, Plan, PlannedResource, PlannedSubmission,
        RenderPass, ResourceDesc, ResourceId, Step, Subpass, Transition, Work,
    };
}

#[cfg(feature = "vulkan")]
pub use context::{Buffer, Inheritance, Steps, Submission, VulkanUse};
pub use context::{GraphDesc, GraphFrame, Handles, History, Pass, PassDesc, PlanView, Resource, Use};

pub use backend::{Commands, Limits, PassTiming, Workarounds};
pub use chain::{
    Blend, ChainDesc, DepthTest, Edge, Fusion, MAX_EFFECTS, MAX_SIDE_LAYERS, MaskMode, Optimizations,
    ParentState, Rotation, SideLayerDesc, StencilTest, Unfused, View,
};
pub use context::{
    Attachment, Context, Frame, FrameState, InlineFrame, Options, Stats, Target, WarmDesc, Warmer,
};
pub use draw::{Compare, Filter};
pub use effect::{
    Effect, EffectDesc, Input, Instance, Length, Parameter, ParameterId, ShaderOptions, StageDesc,
};
pub use error::{Error, ErrorKind, Result};
pub use format::{Format, LayerFormat};
pub use geometry::{PixelRect, Rect, Sides, Transform, Viewport};
pub use graph::{
    Access, Accesses, ImageDesc, Layout, Load, Order, PassKind, Queue, ResolveMode, ResourceOptions, Scope,
    Stages, State, Subresources, Usage, ViewKind,
};
pub use layer::Layer;
pub use lut::{Lut, LutForm};
pub use picture::{Image, Picture};
pub use shader::{Origin, Scalar, Shader, ShaderSource};
#[cfg(feature = "glsl")]
pub use shader::{ShaderStage, compile_glsl};
