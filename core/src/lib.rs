//! A low-overhead render graph for nested post-effect chains.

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
        Attachment, AttachmentRef, Heap, PassId, Placement, Plan, PlannedResource, RenderPass, ResourceDesc,
        ResourceId, Step, Subpass, SubpassDependency, Transition, Work,
    };
}

#[cfg(feature = "vulkan")]
pub use context::Buffer;
pub use context::{GraphDesc, GraphFrame, Handles, History, Pass, PassDesc, PlanView, Resource, Use};

pub use backend::{Commands, Limits, PassTiming};
pub use chain::{
    Blend, ChainDesc, DepthTest, Edge, Fusion, MAX_EFFECTS, Optimizations, ParentState, Rotation,
    StencilTest, Unfused, View,
};
pub use context::{Attachment, Context, Frame, InlineFrame, Options, Stats, Target, WarmUp, Warmer};
pub use draw::{Compare, Filter};
pub use effect::{
    Effect, EffectDesc, Input, Instance, Length, Operation, Parameter, ParameterId, ShaderOptions, Stage,
};
pub use error::{Error, ErrorKind, Result};
pub use format::{Format, LayerFormat};
pub use geometry::{PixelRect, Rect, Sides, Transform, Viewport};
pub use graph::{
    Access, Accesses, ImageDesc, Layout, Load, Order, PassKind, Scope, Stages, State, Subresources, Usage,
};
pub use layer::Layer;
pub use lut::Lut;
pub use picture::{Image, Picture};
pub use shader::{Scalar, Shader, ShaderSource};
#[cfg(feature = "glsl")]
pub use shader::{ShaderStage, compile_glsl};
