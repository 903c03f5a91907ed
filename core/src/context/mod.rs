//! A context joins a backend to the pure layers above it, and holds all that lasts from frame to frame.

mod clock;
#[cfg(feature = "gl")]
mod gl;
mod graph;
mod images;
mod inline;
mod options;
#[cfg(feature = "json")]
mod plan_json;
mod plan_view;
mod planned;
mod plans;
mod target;
mod traffic;
#[cfg(feature = "vulkan")]
mod vulkan;
mod warm;

use std::any::Any;
use std::hash::BuildHasher;
use std::sync::Arc;

#[cfg(feature = "vulkan")]
pub use graph::Buffer;
pub use graph::{GraphDesc, GraphFrame, Handles, History, Pass, PassDesc, Resource, Use};
pub use inline::InlineFrame;
pub use options::{Options, Stats};
pub use plan_view::PlanView;
pub use planned::Frame;
pub use target::{Attachment, Target};
pub use warm::{WarmDesc, Warmer};

use crate::backend::{Backend, Commands, Compiler, Job, PassTiming};
use crate::chain::{
    Compiling, Fusion, Optimizations, Output, PageSizes, Planning, Programs, Scheduler, Screen, Start,
    Surface, Tree,
};
use crate::draw::{ImageKey, Limits, Pipeline};
use crate::error::{Result, ensure, error};
use crate::graph::{CompileOptions, Plan};
use crate::picture::Image;
use images::ImageStore;

/// What a context is in the middle of.
#[derive(Debug)]
enum Phase {
    Idle,
    /// A graph of the host's is being declared, and none of its trees is open.
    Declaring,
    /// A planned frame, or a graph's tree, is being described, for this target.
    Describing(Surface, Start),
    /// The backend's frame is open. If the context is found so, a draw callback has panicked.
    Recording,
    /// All but the host's own pass is recorded.
    AwaitingRoot(Arc<Plan>, Commands),
    Inline(Commands),
}

/// The library's state for one device, or one OpenGL context.
///
/// It is used from one thread at a time. It never submits, waits or presents: the host submits what is
/// recorded, in the order of recording, and calls [`Context::retire`] when the GPU is done with it. The GPU must
/// be done with every frame when the context is dropped.
pub struct Context {
    /// The backend, and the images that it keeps.
    store: ImageStore,
    compiler: Arc<dyn Compiler>,
    programs: Programs,
    plans: plans::Plans,
    planning: Planning,
    pages: PageSizes,

    tree: Tree,
    output: Output,
    order: Vec<u64>,
    /// Inline mode: the target, and then each layer that is open.
    open: Vec<inline::OpenLayer>,
    graph: graph::GraphState,
    /// The plan of what `output` holds, once it is recorded.
    plan: Option<Arc<Plan>>,
    phase: Phase,
    forbid_compiling: bool,
    /// The number of the latest frame that was recorded, or is being.
    frame: u64,
    /// Whether the frame that is being recorded has got as far as a walk. If it ends sooner, it gives its number back.
    has_walked: bool,
    stats: Stats,
}

impl Context {
    fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        let (device, wanted) = (backend.limits(), options.limits.unwrap_or(backend.limits()));
        let limits = Limits {
            image_size: device.image_size.min(wanted.image_size),
            fragment_vectors: device.fragment_vectors.min(wanted.fragment_vectors),
            textures: device.textures.min(wanted.textures),
            _non_exhaustive: (),
        };
        let optimizations = options.optimizations;
        let compile = CompileOptions {
            cull: optimizations.contains(Optimizations::CULL),
            alias: optimizations.contains(Optimizations::ALIAS),
            merge: optimizations.contains(Optimizations::FUSE),
        };
        let owner = std::hash::RandomState::new().hash_one(()) as u32;
        Self {
            compiler: backend.compiler(),
            store: ImageStore::new(backend, owner),
            programs: Programs::default(),
            plans: plans::Plans::new(compile, options.verify),
            planning: Planning { optimizations, limits, budget: options.memory_budget },
            pages: PageSizes::default(),
            tree: Tree::default(),
            output: Output::default(),
            order: Vec::new(),
            open: Vec::new(),
            graph: Default::default(),
            plan: None,
            phase: Phase::Idle,
            forbid_compiling: false,
            frame: 0,
            has_walked: false,
            stats: Stats::default(),
        }
    }

    /// The backend, if it is of this kind.
    fn backend<B: Backend>(&mut self) -> Result<&mut B> {
        let backend: &mut dyn Any = &mut *self.store.backend;
        backend.downcast_mut().ok_or_else(|| error!(InvalidState, "the context is for another graphics API"))
    }

    /// The handle of an image that the backend has imported.
    fn handle(&self, key: ImageKey) -> Image {
        Image {
            key,
            owner: self.store.owner,
            format: self.store.backend.image(key).map(|(desc, _)| desc.format),
        }
    }

    /// Ends the life of a handle. A frame that uses the image is unharmed, and the host may destroy the image
    /// once the frames so far are retired.
    pub fn release_image(&mut self, image: Image) -> Result<()> {
        self.store.release(image, !matches!(self.phase, Phase::Idle))
    }

    /// The number of the latest frame that has recorded anything. The first is 1.
    pub fn frame_number(&self) -> u64 {
        self.frame
    }

    /// Says that the GPU has finished this frame and all before it, or will never run them. Only then is
    /// their memory used again, or freed. A frame that is still being recorded is left out. OpenGL needs no such
    /// call.
    pub fn retire(&mut self, frame: u64) {
        let open = matches!(self.phase, Phase::Recording | Phase::AwaitingRoot(..) | Phase::Inline(_));
        self.store.backend.retire(frame.min(self.frame - u64::from(open)));
    }

    /// Lets go of all memory and caches, as soon as the frames so far are retired. Effects lose their history.
    /// What a [`Warmer`] has compiled stays, unless the host has dropped a shader of its own that is in it.
    pub fn trim(&mut self) -> Result<()> {
        self.abandon_frame()?;
        self.store.trim();
        self.trim_graphs();
        self.plans.clear(&mut *self.store.backend);
        // These hold programs and shaders, so they go first.
        (self.tree, self.output, self.pages, self.order) = Default::default();
        self.programs.trim();
        self.store.backend.trim();
        Ok(())
    }

    /// What the latest frame cost.
    pub fn stats(&self) -> Stats {
        Stats { allocated_bytes: self.store.backend.allocated_bytes(), ..self.stats }
    }

    /// The GPU time of each pass of the latest retired frame, if [`Options::timings`] is on.
    pub fn timings(&self) -> &[PassTiming] {
        self.store.backend.timings()
    }

    /// Which stages of the latest frame were fused, and why the others were not.
    pub fn fusions(&self) -> impl Iterator<Item = Fusion<'_>> {
        std::iter::once(&self.tree).chain(self.graph.trees()).flat_map(Tree::fusions)
    }

    /// The limits that frames are planned within.
    pub fn limits(&self) -> Limits {
        self.planning.limits
    }

    /// Drops a planned frame that was left unfinished, as after an error or a panic.
    fn abandon_frame(&mut self) -> Result<()> {
        match self.phase {
            Phase::Inline(_) => {
                return Err(error!(InvalidState, "an inline frame is still open; finish it first"));
            }
            Phase::Idle => {}
            _ => self.end_frame(false),
        }
        Ok(())
    }

    /// Starts a frame that is one tree.
    fn start_tree(&mut self, screen: Screen, forbid_compiling: bool, inline: bool) -> Result<()> {
        self.start_frame(screen.size, screen.time, forbid_compiling, inline)?;
        let screen = screen.with_alpha_layers(self.store.backend.has_free_formats());
        self.tree.reset(screen, self.planning.optimizations);
        Ok(())
    }

    fn start_frame(&mut self, size: [u32; 2], time: f64, forbid_compiling: bool, inline: bool) -> Result<()> {
        let ([width, height], longest) = (size, self.planning.limits.image_size);
        ensure!(
            width.max(height) <= longest,
            Limit,
            "the target is {width}x{height}; the limit is {longest} a side"
        );
        self.store.clock.begin_frame(time);
        self.graph.forget_trees();
        self.plan = None;
        self.output.begin_frame(inline);
        self.pages.begin_frame(size, longest, !inline);
        self.forbid_compiling = forbid_compiling;
        Ok(())
    }

    fn start_recording(&mut self, commands: Commands) -> Result<()> {
        self.store.backend.begin_frame(self.frame + 1, commands)?;
        (self.frame, self.phase, self.stats) = (self.frame + 1, Phase::Recording, Stats::default());
        self.has_walked = false;
        Ok(())
    }

    fn schedule<T>(&mut self, schedule: impl FnOnce(&mut Scheduler<'_>) -> T) -> T {
        let is_warm = |pipeline: &Pipeline| self.compiler.is_warm(pipeline);
        schedule(&mut Scheduler {
            tree: &mut self.tree,
            output: &mut self.output,
            pages: &mut self.pages,
            order: &mut self.order,
            images: &mut self.store,
            programs: &self.programs,
            planning: &self.planning,
            compiling: match self.forbid_compiling {
                true => Compiling::Forbidden(&is_warm),
                false if self.programs.has_warmed_chains() => Compiling::Avoided(&is_warm),
                false => Compiling::Allowed,
            },
        })
    }

    /// The plan of the graph that was scheduled, made ready to walk. Nothing after this can fail.
    fn prepare(&mut self) -> Result<Arc<Plan>> {
        let Output { graph, draws, .. } = &self.output;
        let backend = &mut *self.store.backend;
        let plan = self.plans.get(graph, draws, backend, &mut self.stats.compiled_graphs)?;
        backend.prepare(Job { plan: &plan, draws })?;
        let kept = self.store.layer_bytes();
        self.stats.transient_bytes = self.stats.transient_bytes.max(plan.transient_bytes() + kept);
        self.stats.peak_live_bytes = self.stats.peak_live_bytes.max(plan.peak_live_bytes + kept);
        self.stats.unaliased_bytes += plan.unaliased_bytes;
        self.stats.add_traffic(Job { plan: &plan, draws });
        self.has_walked = true;
        Ok(plan)
    }

    /// `recorded` says that the frame's commands are whole, so that what it keeps for later frames is good.
    fn end_frame(&mut self, recorded: bool) {
        if !matches!(
            std::mem::replace(&mut self.phase, Phase::Idle),
            Phase::Idle | Phase::Declaring | Phase::Describing(..)
        ) {
            self.store.backend.end_frame();
            // The host will neither submit nor retire it, and all that is let go from now on would wait for that.
            self.frame -= u64::from(!self.has_walked);
            let counts = self.store.backend.counts();
            let stats = &mut self.stats;
            (stats.render_passes, stats.draws, stats.barrier_calls) =
                (counts.render_passes, counts.draws, counts.barrier_calls);
        }
        self.end_graph(recorded);
        self.store.end_frame(recorded);
        self.plans.end_frame(&mut *self.store.backend);
        self.programs.end_frame(self.store.clock.possibly_recent_frames());
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Context").field("frame", &self.frame).finish_non_exhaustive()
    }
}
