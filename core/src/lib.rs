//! A low-overhead render graph for nested post-effect chains.

mod error;
mod format;
mod geometry;
mod layer;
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

pub use backend::{Commands, Limits, PassTiming};
pub use chain::{Blend, ChainDesc, DepthTest, Edge, Fusion, MAX_EFFECTS, Optimizations, ParentState, Rotation, StencilTest, Unfused, View};
pub use context::{Attachment, Context, Frame, InlineFrame, Options, Stats, Target, WarmUp, Warmer};
pub use effect::{Effect, EffectDesc, Input, Instance, Length, Operation, Parameter, ParameterId, ShaderOptions, Stage};
pub use picture::{Image, Picture};
pub use draw::{Compare, Filter};
pub use error::{Error, ErrorKind, Result};
pub use format::{Format, LayerFormat};
pub use geometry::{PixelRect, Rect, Sides, Transform, Viewport};
pub use graph::{Accesses, ImageDesc, Layout, Scope, Stages, State, Usage};
pub use layer::Layer;
pub use shader::{Scalar, Shader, ShaderSource};
#[cfg(feature = "glsl")]
pub use shader::{ShaderStage, compile_glsl};
