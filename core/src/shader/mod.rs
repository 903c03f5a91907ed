//! SPIR-V in, SPIR-V out: reflect a shader, then link a [`Recipe`] of shaders into one [`Program`].
//!
//! A shader is written as if its input had an image to itself. Linking replaces its uniforms, samplers,
//! inputs and output, so that it reads a part of an atlas page, or the step before it.
//!
//! `glsl` compiles text, `spirv` reads and checks a module, `analysis` proves what it reads, and `link`
//! writes programs.

mod analysis;
mod claim;
mod file;
#[cfg(any(fuzzing, clippy))]
mod fuzz;
#[cfg(feature = "glsl")]
mod glsl;
mod link;
mod program;
mod recipe;
mod reflection;
mod spirv;
#[cfg(all(test, feature = "glsl"))]
mod tests;

use std::hash::{BuildHasher, Hash, Hasher};
use std::io;
use std::sync::Arc;

pub(crate) use claim::Claim;
#[cfg(feature = "glsl")]
pub use glsl::{ShaderStage, compile_glsl};
pub(crate) use link::{InstanceLayout, InstanceLimits, instanced, link};
pub(crate) use program::*;
pub(crate) use recipe::*;
pub use reflection::*;
use rspirv::spirv::ExecutionModel;

use self::analysis::Analysed;
use self::file::Compiled;
use crate::error::{Error, Result, ensure};

/// A fragment shader, with its own vertex shader if it has one.
///
/// Cheap to clone. Shaders made from the same sources and names are equal, and share their programs.
#[derive(Clone)]
pub struct Shader(Arc<Inner>);

struct Inner {
    hash: u64,
    compiled: Compiled,
    analysed: Analysed,
}

/// A shader file, with the name that errors give it.
#[derive(Clone, Copy, Debug)]
pub struct ShaderSource<'a> {
    /// The file's name or path.
    pub name: &'a str,
    /// The file's bytes: SPIR-V or what [`Shader::to_bytes`] gave, by their magic numbers, or else GLSL.
    pub code: &'a [u8],
}

/// Gives the bytes of a file that a shader includes.
type ReadFile<'a> = dyn FnMut(&str) -> io::Result<Vec<u8>> + 'a;

impl ShaderSource<'_> {
    fn blame(self, error: Error) -> Error {
        Error::new(error.kind(), format!("{}: {error}", self.name))
    }

    /// The SPIR-V of one stage, and the conventions that it was written for.
    #[cfg_attr(not(feature = "glsl"), expect(unused_variables))]
    fn compile(
        self,
        model: ExecutionModel,
        read: Option<&mut ReadFile<'_>>,
    ) -> Result<(Vec<u32>, Conventions)> {
        if let Some(words) = spirv::words_of(self.code).map_err(|error| self.blame(error))? {
            return Ok((words, Conventions::default()));
        }
        #[cfg(feature = "glsl")]
        return glsl::compile_effect(self, model, read);
        #[cfg(not(feature = "glsl"))]
        Err(self.blame(crate::error::error!(
            Unsupported,
            "this {model:?} shader is not SPIR-V, and GLSL needs a build with the `glsl` feature; \
             `ppgraph compile` makes a file that any build loads"
        )))
    }
}

impl Shader {
    /// Compiles and reflects a shader. It may be called on any thread.
    ///
    /// ```
    /// # #[cfg(feature = "glsl")] {
    /// use ppgraph::{Shader, ShaderSource};
    ///
    /// let code = b"varying vec2 v_texCoord;
    ///     void main() { gl_FragColor = texture2D(CC_Texture0, v_texCoord).bgra; }";
    /// let shader = Shader::new(ShaderSource { name: "swap.frag", code }, None).unwrap();
    ///
    /// let file = shader.to_bytes();
    /// assert_eq!(Shader::new(ShaderSource { name: "swap.pps", code: &file }, None).unwrap(), shader);
    /// # }
    /// ```
    pub fn new(fragment: ShaderSource<'_>, vertex: Option<ShaderSource<'_>>) -> Result<Self> {
        Self::load(fragment, vertex, None)
    }

    /// The same for GLSL that has `#include`s of your own files.
    ///
    /// `read` gives the bytes at a path, which is the name in the `#include` after the folder of the file that has it.
    /// If that is [`NotFound`](io::ErrorKind::NotFound), the folder of the shader is tried. It is called on this thread.
    ///
    /// ```no_run
    /// use ppgraph::{Shader, ShaderSource};
    ///
    /// let name = "shaders/water.frag";
    /// let source = ShaderSource { name, code: &std::fs::read(name)? };
    /// let shader = Shader::with_includes(source, None, |path| std::fs::read(path))?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_includes(
        fragment: ShaderSource<'_>,
        vertex: Option<ShaderSource<'_>>,
        mut read: impl FnMut(&str) -> io::Result<Vec<u8>>,
    ) -> Result<Self> {
        Self::load(fragment, vertex, Some(&mut read))
    }

    fn load(
        fragment: ShaderSource<'_>,
        vertex: Option<ShaderSource<'_>>,
        mut read: Option<&mut ReadFile<'_>>,
    ) -> Result<Self> {
        let blame = |error| fragment.blame(error);
        let compiled = if let Some(compiled) = Compiled::from_bytes(fragment.code).map_err(blame)? {
            let name = fragment.name;
            ensure!(
                vertex.is_none(),
                InvalidArgument,
                "{name}: a compiled shader has its vertex shader inside"
            );
            compiled
        } else {
            let (words, mut conventions) = fragment.compile(ExecutionModel::Fragment, read.as_deref_mut())?;
            let vertex = vertex.map(|source| source.compile(ExecutionModel::Vertex, read)).transpose()?;
            conventions.opengl |= vertex.as_ref().is_some_and(|(_, conventions)| conventions.opengl);
            Compiled {
                name: fragment.name.to_owned(),
                conventions,
                fragment: words,
                vertex: vertex.map(|(words, _)| words),
            }
        };
        let module = spirv::decode(&compiled.fragment, ExecutionModel::Fragment).map_err(blame)?;
        let vertex_module =
            compiled.vertex.as_ref().map(|words| spirv::decode(words, ExecutionModel::Vertex));
        let vertex_module =
            vertex_module.transpose().map_err(|error| vertex.unwrap_or(fragment).blame(error))?;
        let analysed =
            analysis::analyse(&compiled.name, compiled.conventions, module, vertex_module).map_err(blame)?;
        let hash = foldhash::fast::FixedState::default().hash_one(&compiled);
        Ok(Self(Arc::new(Inner { hash, compiled, analysed })))
    }

    /// The whole shader as a file, which [`Self::new`] loads even in a build without the GLSL compiler.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.compiled.to_bytes()
    }

    /// Where its texture coordinates start, if its dialect has that the same on every chain: at the bottom left, for
    /// Shadertoy and GL Transitions. An effect's own [origin](crate::ShaderOptions::origin) comes first.
    pub fn origin(&self) -> Option<Origin> {
        self.reflection().conventions.site.map(|_| Origin::BottomLeft)
    }

    pub(crate) fn reflection(&self) -> &Reflection {
        &self.analysed().reflection
    }

    fn analysed(&self) -> &Analysed {
        &self.0.analysed
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || (self.0.hash == other.0.hash && self.0.compiled == other.0.compiled)
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::fmt::Debug for Shader {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Shader").field(&self.reflection().name).finish()
    }
}
