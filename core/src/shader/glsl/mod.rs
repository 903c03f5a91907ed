//! GLSL to SPIR-V, through glslang.
//!
//! Every dialect that an effect may be written in is preprocessed, rewritten word by word as GLSL 4.60 and
//! compiled as that: it allows all that the others do, implicit conversions and uniform initialisers too.

mod bindings;
mod dialect;
mod glslang;
mod limits;
mod names;
mod provided;
mod text;
mod tokens;

use rspirv::spirv::ExecutionModel;

use self::glslang::{Job, Rules};
use super::{Conventions, ShaderSource};
use crate::error::{Error, Result, error};

/// The stage that [`compile_glsl`] compiles for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShaderStage {
    /// A vertex shader.
    Vertex,
    /// A fragment shader.
    Fragment,
    /// A compute shader.
    Compute,
}

/// Compiles Vulkan GLSL to SPIR-V 1.0, for a host's own pipelines or for effects that are built ahead.
///
/// Loose uniforms become a block. A source with no `binding` gets them in the order of declaration, with
/// that block last.
pub fn compile_glsl(source: ShaderSource<'_>, stage: ShaderStage) -> Result<Vec<u32>> {
    on_compiler_stack(source, || {
        let (version, body) = text::prepare(source.code, false)?;
        let job = Job { stage, rules: Rules::Vulkan, file: source.name };
        let code = job.preprocess(&format!("#version {}\n#line 1\n{body}", version.line), "")?;
        limits::check_expanded(&code)?;
        let mut words = job.compile(&code)?;
        if !tokens::tokens(&code).any(|token| token == "binding") {
            bindings::number_in_order(&mut words, &code)?;
        }
        Ok(words)
    })
}

/// The SPIR-V of a stage of an effect, and the conventions that it was written for.
pub(super) fn compile_effect(
    source: ShaderSource<'_>,
    model: ExecutionModel,
) -> Result<(Vec<u32>, Conventions)> {
    let stage = if model == ExecutionModel::Vertex { ShaderStage::Vertex } else { ShaderStage::Fragment };
    on_compiler_stack(source, || {
        let (version, body) = text::prepare(source.code, true)?;
        let mut job = Job { stage, rules: Rules::OpenGl, file: source.name };
        let code = job.preprocess(&format!("#version 460\n#line 1\n{body}"), &dialect::macros(&version))?;
        limits::check_expanded(&code)?;
        let modern = dialect::modernise(&code, &version, stage);
        if modern.separate_samplers {
            job.rules = Rules::VulkanEffect;
        }
        let mut words = job.compile(&modern.code)?;
        bindings::number_in_order(&mut words, &modern.code)?;
        let origin_upper_left = tokens::tokens(&code).any(|token| token == "origin_upper_left");
        Ok((words, Conventions { opengl: version.is_opengl(), origin_upper_left, site: None }))
    })
}

/// glslang recurses as deeply as the source nests, and the caller's stack may be small.
fn on_compiler_stack<T: Send>(
    source: ShaderSource<'_>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let result = std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name("ppgraph-glsl".to_owned()).stack_size(limits::STACK_BYTES);
        let thread = thread.spawn_scoped(scope, work);
        let thread =
            thread.map_err(|cause| error!(OutOfMemory, "the compiler's thread did not start: {cause}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    // The compiler's own messages name the file already.
    let named = |error: &Error| error.to_string().starts_with(&format!("{}:", source.name));
    result.map_err(|error| if named(&error) { error } else { source.blame(error) })
}
