//! GLSL to SPIR-V, through glslang.
//!
//! Every dialect that an effect may be written in is preprocessed, rewritten word by word as GLSL 4.60 and
//! compiled as that: it allows all that the others do, implicit conversions and uniform initialisers too.

mod axmol;
mod bindings;
mod constants;
mod defaults;
mod dialect;
mod glslang;
mod include;
mod limits;
mod log;
mod modern;
mod names;
mod provided;
mod sites;
mod text;
mod tokens;
mod uniforms;

use std::io;
use std::sync::mpsc;

use rspirv::spirv::ExecutionModel;

use self::dialect::Dialect;
use self::glslang::{Job, Rules};
use self::include::{Files, Inclusions, Read};
use super::{Conventions, ReadFile, ShaderSource};
use crate::error::{Result, error};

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
    on_compiler_stack(source, None, |files| {
        let dialect = Dialect { version: files.shader().version("450")?, is_effect: false, site: None };
        let job = Job { stage, rules: Rules::Vulkan };
        let code = preprocess(&job, files, &dialect)?;
        let mut words = job.compile(&code, files)?;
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
    read: Option<&mut ReadFile<'_>>,
) -> Result<(Vec<u32>, Conventions)> {
    let stage = if model == ExecutionModel::Vertex { ShaderStage::Vertex } else { ShaderStage::Fragment };
    on_compiler_stack(source, read, |files| {
        let mut dialect = Dialect { version: files.shader().version("100")?, is_effect: true, site: None };
        let mut job = Job { stage, rules: Rules::OpenGl };
        let mut code = preprocess(&job, files, &dialect);
        // Only now is it known what the shader includes, and whether it has a `main`.
        if stage == ShaderStage::Fragment && !code.as_deref().is_ok_and(sites::has_main) {
            dialect.site = sites::recognise(files.texts());
        }
        if dialect.site.is_some() {
            code = preprocess(&job, files, &dialect);
        }
        let (code, Dialect { version, site, .. }) = (code?, dialect);

        let mut modern = modern::modernise(&constants::without_unfolded(&code), &version, stage);
        if let Some(site) = site {
            modern.code = sites::with_inputs(&modern.code, site);
        }
        if modern.separate_samplers {
            job.rules = Rules::VulkanEffect;
        }
        let mut words = job.compile(&modern.code, files)?;
        bindings::number_in_order(&mut words, &modern.code)?;
        let origin_upper_left = tokens::tokens(&code).any(|token| token == "origin_upper_left");
        Ok((words, Conventions { opengl: version.is_opengl() || site.is_some(), origin_upper_left, site }))
    })
}

fn preprocess(job: &Job, files: &mut Files<'_>, dialect: &Dialect) -> Result<String> {
    let (inclusions, text) = Inclusions::start(files, dialect)?;
    let code =
        job.preprocess(dialect.compiled_as(), &dialect.macros(), &(text + &dialect.ending()), inclusions)?;
    limits::check_expanded(&code)?;
    Ok(code)
}

/// glslang recurses as deeply as the source nests, and the caller's stack may be small. So `work` gets a thread of its
/// own, and asks the caller's for files: a host's file system may be tied to that.
fn on_compiler_stack<T: Send>(
    source: ShaderSource<'_>,
    read: Option<&mut ReadFile<'_>>,
    work: impl FnOnce(&mut Files<'_>) -> Result<T> + Send,
) -> Result<T> {
    std::thread::scope(|scope| {
        // If either thread panics, its ends of these are dropped, which wakes the other.
        let ((ask, asked), (answer, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        let can_read = read.is_some();
        let compile = move || {
            let read = |path: &str| {
                ask.send(path.to_owned()).map_err(io::Error::other)?;
                answers.recv().map_err(io::Error::other)?
            };
            let mut files = Files::new(source, can_read.then_some(&read as Read<'_>))?;
            work(&mut files).map_err(|error| files.blame(error))
        };
        let thread =
            std::thread::Builder::new().name("ppgraph-glsl".to_owned()).stack_size(limits::STACK_BYTES);
        let thread = thread.spawn_scoped(scope, compile).map_err(|cause| {
            source.blame(error!(OutOfMemory, "the compiler's thread did not start: {cause}"))
        })?;
        if let Some(read) = read {
            for path in asked {
                // It fails only if the compiler has panicked, which joining tells.
                let _ = answer.send(read(&path));
            }
        }
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
