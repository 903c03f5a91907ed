//! All that the modes share, and the steps of a frame that are the same in each.

use std::any::Any;
use std::hash::BuildHasher;
use std::sync::Arc;

use super::executor::Executor;
use super::images::ImageStore;
use super::names::DistinctNames;
use super::options::Options;
use crate::backend::{Backend, Commands, Compiler, Host, Job, Stop};
use crate::chain::{
    Compiling, Fusion, Output, Pacer, Planner, Programs, Screen, Services, Settings, Start, Surface, Tree,
    View,
};
use crate::draw::{HostDraws, Limits, Pipeline};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::graph::{Plan, PlanId};

/// What a context is in the middle of.
#[derive(Clone, Copy, Debug)]
pub(super) enum Phase {
    Idle,
    /// A planned frame is being described, for this target.
    Planned(Surface, Start),
    /// A graph of the host's is being declared. If one of its trees is open, this is that tree's target.
    Graph(Option<(Surface, Start)>),
    /// A graph was dropped over an error, and the host has yet to end it.
    FailedGraph,
    /// The frame is being walked. If the context is found so, a draw callback has panicked.
    Walking,
    /// All of a hosted frame is recorded, into these commands, but for the host's own pass from this item on.
    AwaitingRoot(Commands, usize),
    Inline(Commands),
}

pub(super) struct Engine {
    /// The backend, and the images that it keeps.
    pub store: ImageStore,
    pub compiler: Arc<dyn Compiler>,
    pub programs: Programs,
    pub planner: Planner,
    pub executor: Executor,

    pub phase: Phase,
    /// The tree that is being described, or was last.
    pub tree: Tree,
    /// A graph's trees. The first `ended_trees` are the latest graph's; each keeps its memory for its place in the next.
    pub graph_trees: Vec<Tree>,
    pub ended_trees: usize,
    pub output: Output,
    /// The plan of what `output` holds, once it is recorded.
    pub plan: Option<Arc<Plan>>,
    /// Present if the host sees passes' names as they run.
    pub names: Option<DistinctNames>,
    forbid_compiling: bool,
    pacer: Pacer,
}

impl Engine {
    pub fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        let (device, wanted) = (backend.limits(), options.limits.unwrap_or(backend.limits()));
        let limits = Limits {
            image_size: device.image_size.min(wanted.image_size),
            fragment_vectors: device.fragment_vectors.min(wanted.fragment_vectors),
            textures: device.textures.min(wanted.textures),
            _non_exhaustive: (),
        };
        let shows_names = options.labels || options.timings || backend.has_pass_hook();
        let settings = Settings {
            optimizations: options.optimizations,
            limits,
            budget: options.memory_budget,
            kept_budget: options.kept_budget,
            checks_versions: options.check_versions,
            has_half_floats: backend.has_half_float_layers(),
            names_inline_passes: shows_names || options.verify,
            has_one_channel: backend.has_one_channel_images(),
        };
        Self {
            compiler: backend.compiler(),
            store: ImageStore::new(backend, std::hash::RandomState::new().hash_one(()) as u32),
            programs: Programs::default(),
            planner: Planner::new(settings),
            executor: Executor::new(options),
            phase: Phase::Idle,
            tree: Tree::default(),
            graph_trees: Vec::new(),
            ended_trees: 0,
            output: Output::default(),
            plan: None,
            names: shows_names.then(DistinctNames::default),
            forbid_compiling: false,
            pacer: Pacer::default(),
        }
    }

    /// The backend, if it is of this kind.
    pub fn backend<B: Backend>(&mut self) -> Result<&mut B> {
        let backend: &mut dyn Any = &mut *self.store.backend;
        backend.downcast_mut().ok_or_else(|| error!(InvalidState, "the context is for another graphics API"))
    }

    pub fn fusions(&self) -> impl Iterator<Item = Fusion<'_>> {
        std::iter::once(&self.tree).chain(&self.graph_trees[..self.ended_trees]).flat_map(Tree::fusions)
    }

    /// Drops a frame that was left unfinished, as after an error or a panic. An inline one has recorded commands, and
    /// must be ended.
    pub fn abandon_frame(&mut self) -> Result<()> {
        match self.phase {
            Phase::Inline(_) => {
                return Err(error!(InvalidState, "an inline frame is still open; finish it first"));
            }
            Phase::Idle | Phase::FailedGraph => {}
            _ => self.end_frame(false),
        }
        Ok(())
    }

    /// How a view lies in a target of this size and format.
    pub fn screen(&mut self, size: [u32; 2], format: LayerFormat, view: &View) -> Result<Screen> {
        let backend = &self.store.backend;
        let mut screen = Screen::new(size, format, view, backend.bottom_up())?;
        screen.pace = self.pacer.advance(view.time);
        Ok(screen.with_alpha_layers(backend.has_free_formats()))
    }

    /// Starts a frame that is one tree.
    pub fn start_tree(
        &mut self,
        size: [u32; 2],
        format: LayerFormat,
        view: &View,
        is_inline: bool,
    ) -> Result<()> {
        let screen = self.screen(size, format, view)?;
        self.start_frame(size, view.time, view.forbid_compiling, is_inline)?;
        self.tree.reset(screen, &self.planner.settings);
        let View { batches_draws, inherits_gl_tests, .. } = *view;
        self.output.draws.host = HostDraws { batches_draws, inherits_gl_tests };
        Ok(())
    }

    pub fn start_frame(
        &mut self,
        size: [u32; 2],
        time: f64,
        forbid_compiling: bool,
        is_inline: bool,
    ) -> Result<()> {
        let ([width, height], longest) = (size, self.planner.settings.limits.image_size);
        ensure!(
            width.max(height) <= longest,
            Limit,
            "the target is {width}x{height}; the limit is {longest} a side"
        );
        self.store.clock.begin_frame(time);
        self.names.iter_mut().for_each(DistinctNames::clear);
        self.output.begin_frame(is_inline);
        self.output.draws.host = HostDraws::default();
        self.planner.begin_frame(size, !is_inline);
        (self.plan, self.ended_trees, self.forbid_compiling) = (None, 0, forbid_compiling);
        Ok(())
    }

    /// Lets the planner work on the tree, and add to the output.
    #[inline]
    pub fn with_planner<T>(
        &mut self,
        work: impl FnOnce(&mut Planner, &mut Tree, &mut Services<'_>) -> T,
    ) -> T {
        let is_warm = |pipeline: &Pipeline| self.compiler.is_warm(pipeline);
        let compiling =
            if self.forbid_compiling { Compiling::Forbidden(&is_warm) } else { Compiling::Avoided(&is_warm) };
        let mut services = Services {
            images: &mut self.store,
            programs: &self.programs,
            compiling,
            output: &mut self.output,
        };
        work(&mut self.planner, &mut self.tree, &mut services)
    }

    /// With no `commands`, the frame is to be recorded in ranges.
    pub fn start_recording(&mut self, commands: impl Into<Option<Commands>>) -> Result<()> {
        self.executor.begin_frame(&mut *self.store.backend, commands.into())?;
        self.phase = Phase::Walking;
        Ok(())
    }

    /// The plan of the output, made ready to walk. Nothing after this can fail. If the graph is `known` to be a plan's, the
    /// two need no comparing.
    pub fn prepare(&mut self, known: Option<PlanId>) -> Result<Arc<Plan>> {
        if let Some(names) = &mut self.names {
            self.output.draws.passes.iter_mut().for_each(|pass| names.make_distinct(&mut pass.name));
        }
        let layer_bytes = self.store.layer_bytes();
        self.executor.prepare(&mut *self.store.backend, (&self.output, known), layer_bytes)
    }

    /// Records the output, whose plan is prepared.
    pub fn walk(&mut self, plan: &Plan, stop: Stop, host: Host<'_>) {
        self.store.backend.walk(Job { plan, draws: &self.output.draws }, stop, host);
    }

    /// `recorded` says that the frame's commands are whole, so that what it keeps for later frames is good.
    pub fn end_frame(&mut self, recorded: bool) {
        self.phase = Phase::Idle;
        if self.executor.is_recording {
            self.executor.stats.kept_chains = self.planner.kept_results().0;
        }
        self.executor.end_recording(&mut *self.store.backend);
        self.store.end_frame(recorded, self.plan.as_deref());
        self.executor.plans.end_frame(&mut *self.store.backend);
        // Templates hold programs, so they go first.
        let recent_frames = self.store.clock.possibly_recent_frames();
        self.planner.end_frame(recorded, self.store.clock.recent_frames(), recent_frames, &mut self.store);
        self.programs.end_frame(recent_frames);
        self.check_versions();
    }

    /// The GPU has finished the frame with this number, and all before it.
    pub fn retire(&mut self, frame: u64) {
        self.store.backend.retire(frame.min(self.executor.frame - u64::from(self.executor.is_recording)));
        self.check_versions();
    }

    fn check_versions(&mut self) {
        if self.planner.settings.checks_versions {
            while let Some((subject, pixels)) = self.store.backend.pop_read_back() {
                self.planner.check_version(&subject, pixels);
            }
        }
    }

    /// Lets go of all memory and caches, but for what was warmed. No frame is open.
    pub fn trim(&mut self) {
        self.store.trim();
        self.executor.plans.clear(&mut *self.store.backend);
        // These hold programs and shaders, so they go first.
        (self.output, self.plan) = Default::default();
        self.restart_planner(self.planner.settings);
        self.programs.trim();
        self.store.backend.trim();
    }

    /// Lets go of all that earlier frames have planned, and goes on with these settings. No frame is open.
    pub fn restart_planner(&mut self, settings: Settings) {
        (self.tree, self.graph_trees, self.ended_trees) = Default::default();
        self.planner.restart(settings, &mut self.store);
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Context").field("frame", &self.executor.frame).finish_non_exhaustive()
    }
}
