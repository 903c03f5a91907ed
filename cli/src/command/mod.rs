//! The subcommands, and the options that they share.

mod apply;
mod bench;
mod compile;
mod effects;
mod message;
mod output;
mod plan;
mod render;
#[cfg(feature = "view")]
mod view;
#[cfg(feature = "view")]
mod watch;

use anyhow::{Result, ensure};
use ppgraph::{Limits, Optimizations, Options};
use ppgraph_player::host::GlVersion;
use ppgraph_player::{Backend, Host, HostOptions, Mode};

pub use message::message;

/// Renders scenes of nested post-effect chains, and previews effects.
#[derive(clap::Parser)]
#[command(name = "ppgraph", version)]
pub enum Command {
    /// Plays a scene and saves its last frame.
    Render(render::Render),
    /// Shows the schedule, the barriers and the memory of a scene, or of a plan that an engine has dumped.
    Plan(plan::Plan),
    /// Passes an image through effects.
    Apply(apply::Apply),
    /// Plays a scene in a window, and reloads it when it or any of its files is saved.
    #[cfg(feature = "view")]
    View(view::View),
    /// Lists effects with their parameters, defaults and ranges.
    Effects(effects::Effects),
    /// Turns a shader into a file that a build without the GLSL compiler loads.
    Compile(compile::Compile),
    /// Times built-in workloads or scenes, with no window.
    Bench(bench::Bench),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Render(command) => command.run(),
            Self::Plan(command) => command.run(),
            Self::Apply(command) => command.run(),
            #[cfg(feature = "view")]
            Self::View(command) => command.run(),
            Self::Effects(command) => command.run(),
            Self::Compile(command) => command.run(),
            Self::Bench(command) => command.run(),
        }
    }
}

/// How a scene is played.
#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Playing")]
struct Playing {
    /// The graphics API.
    #[arg(long, value_enum, default_value_t)]
    backend: Backend,
    /// How frames are recorded.
    #[arg(long, value_enum, default_value_t)]
    mode: Mode,
    /// One image and one pass per stage: no fusion, atlas, aliasing, instancing, skipping or keeping.
    #[arg(long)]
    no_optimize: bool,
    /// Run the validation layer and the plan verifier, fill undefined images with garbage, and fail on any
    /// finding.
    #[arg(long)]
    validate: bool,
    /// Vulkan: draw with a viewport of negative height.
    #[arg(long)]
    flip_viewport: bool,
    /// Vulkan: use dynamic rendering in place of render pass objects.
    #[arg(long)]
    dynamic_rendering: bool,
    /// OpenGL: which one. By default the newest ES.
    #[arg(long, value_enum, value_name = "VERSION")]
    gl_version: Option<GlVersion>,
    /// Keep within the least limits of OpenGL ES 2.0, on any backend.
    #[arg(long)]
    es2_limits: bool,
}

/// The option of the commands that play many frames.
#[derive(clap::Args)]
#[command(next_help_heading = "Playing")]
struct Retaining {
    /// Give each chain an id and a content version, so that what stands still is drawn from a kept result.
    #[arg(long)]
    retain: bool,
}

impl Playing {
    fn open_host(&self) -> Result<Box<dyn Host>> {
        let Self { validate, flip_viewport, dynamic_rendering, gl_version, .. } = *self;
        let on_gl = matches!(self.backend, Backend::Gl);
        ensure!(on_gl || gl_version.is_none(), "--gl-version goes with --backend gl");
        ensure!(
            !on_gl || !(flip_viewport || dynamic_rendering),
            "--flip-viewport and --dynamic-rendering go with --backend vulkan"
        );
        let gl = gl_version.unwrap_or_default();
        let mut context = Options::default();
        if self.no_optimize {
            context.optimizations = Optimizations::empty();
        }
        context.limits = self.es2_limits.then_some(Limits::GLES2);
        if let Some((variable, version)) = gl.mesa_override() {
            // SAFETY: no other thread runs before the first host is open.
            #[allow(unsafe_code)]
            unsafe {
                std::env::set_var(variable, version);
            }
        }
        self.backend.open(&HostOptions { context, validate, flip_viewport, dynamic_rendering, gl })
    }
}

/// Whether an effect or a workload on the command line is a file. No built-in's name has a dot or a slash.
fn is_file_name(word: &str) -> bool {
    word.contains(['.', '/', std::path::MAIN_SEPARATOR])
}
