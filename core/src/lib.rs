//! A low-overhead render graph for nested post-effect chains.

mod error;
mod format;
mod geometry;
mod layer;

mod shader;

mod graph;

mod draw;

mod backend;

#[cfg(feature = "gl")]
pub mod gl;

#[cfg(feature = "vulkan")]
pub mod vulkan;

pub use backend::{Commands, Limits, PassTiming};
pub use draw::{Compare, Filter};
pub use error::{Error, ErrorKind, Result};
pub use format::{Format, LayerFormat};
pub use geometry::{PixelRect, Rect, Transform, Viewport};
pub use graph::{Accesses, ImageDesc, Layout, Scope, Stages, State, Usage};
pub use layer::Layer;
pub use shader::{Scalar, Shader, ShaderSource};
#[cfg(feature = "glsl")]
pub use shader::{ShaderStage, compile_glsl};
