//! SPIR-V in, SPIR-V out: reflect a shader, then link a [`Recipe`] of shaders into one [`Program`].
//!
//! A shader is written as if its input had an image to itself. Linking replaces its uniforms, samplers,
//! inputs and output, so that it reads a part of an atlas page, or the step before it.

mod program;
mod recipe;
mod reflection;

pub(crate) use program::*;
pub(crate) use recipe::*;
pub use reflection::*;

use crate::error::Result;

/// A fragment shader, with its own vertex shader if it has one. Cheap to clone; equal only to its clones.
#[derive(Clone, Debug)]
pub struct Shader(std::sync::Arc<Reflection>);

/// Shader text or SPIR-V, with the name that errors give it.
#[derive(Clone, Copy, Debug)]
pub struct ShaderSource<'a> {
    /// The file's name or path.
    pub name: &'a str,
    /// The file's bytes: SPIR-V if they start with its magic number, otherwise GLSL.
    pub code: &'a [u8],
}

impl Shader {
    /// Compiles and reflects a shader.
    pub fn new(_fragment: ShaderSource<'_>, _vertex: Option<ShaderSource<'_>>) -> Result<Self> {
        unimplemented!()
    }

    pub(crate) fn reflection(&self) -> &Reflection {
        &self.0
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        std::sync::Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Shader {}

impl std::hash::Hash for Shader {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::sync::Arc::as_ptr(&self.0).hash(state);
    }
}

/// Links a recipe into one program.
pub(crate) fn link(_recipe: &Recipe) -> Result<Program> {
    unimplemented!()
}
