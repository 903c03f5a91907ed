//! The render graph, open to the host: its own passes and its trees of chains, as one plan.

mod callers;
mod declare;
mod desc;
mod history;
#[cfg(feature = "vulkan")]
mod vulkan;

use std::sync::Arc;

pub use desc::{GraphDesc, History, Pass, PassDesc, Resource, Use};
#[cfg(feature = "vulkan")]
pub use vulkan::Buffer;

use super::{Attachment, Context, Frame, Phase, PlanView, Target};
use crate::backend::{Commands, Job, Stop, walk};
use crate::chain::{Screen, Surface, Tree, View};
use crate::draw::TextureImage;
use crate::error::{Result, ensure, error};
use crate::graph::{self, Access, Load, Plan, State, Subresources};
use crate::layer::Layer;

/// What a context holds for the graphs of its host.
#[derive(Default)]
pub(super) struct GraphState {
    is_open: bool,
    size: [u32; 2],
    histories: history::Histories,
    /// The first `tree_count` are the latest graph's. Each keeps its memory for its place in the next.
    trees: Vec<Tree>,
    tree_count: usize,
    /// Scratch.
    uses: Vec<graph::Use>,
    handles: Handles,
}

impl GraphState {
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn trees(&self) -> &[Tree] {
        &self.trees[..self.tree_count]
    }

    pub fn forget_trees(&mut self) {
        self.tree_count = 0;
    }

    /// Adds a draw of the host's to the graph's open tree.
    #[inline(never)]
    pub fn add_draw(&mut self, tree: &mut Tree, tag: u64) -> Result<()> {
        self.handles.callers.add_draw(tag, |index| tree.draw(index))
    }
}

/// The graphics API's objects behind a graph's resources and passes, while it is recorded.
#[derive(Debug, Default)]
pub struct Handles {
    callers: callers::Callers,
    #[cfg(feature = "vulkan")]
    vulkan: vulkan::Table,
}

/// A frame that the host declares as a graph. Nothing is recorded until [`GraphFrame::record`]; without that,
/// the next frame replaces it.
///
/// A graph is declared anew in every frame, which allocates nothing. Only a change to its structure or its
/// sizes compiles it again.
///
/// ```no_run
/// use ppgraph::*;
///
/// # fn frame(context: &mut Context, swapchain: Attachment, blur: &Instance, commands: Commands) -> Result<()> {
/// let mut graph = context.begin_graph(&GraphDesc::new([1280, 720]))?;
/// let target = graph.import_image("swapchain", swapchain)?;
/// let scene = graph.add_image("scene", graph.relative(1.0, Format::Rgba16Float))?;
/// graph.add_pass(&PassDesc::new("scene", PassKind::Graphics, 7, &[scene.used(Access::Color(Load::Clear))]))?;
///
/// let cleared = Target { clear_color: Some([0.0; 4]), ..Target::new(target) };
/// let mut tree = graph.begin_tree(&cleared, &View::default(), &[])?;
/// let source = Some(Picture::new(scene.into()));
/// tree.begin_chain(&ChainDesc { effects: &[blur], source, ..ChainDesc::default() }, 1.0)?;
/// tree.end_chain()?;
/// graph.end_tree()?;
///
/// unsafe { graph.record(commands, |tag, layer, handles| { /* record pass 7 */ }) }
/// # }
/// ```
#[derive(Debug)]
pub struct GraphFrame<'a> {
    context: &'a mut Context,
}

impl Context {
    /// Begins a frame that is a graph of the host's own.
    pub fn begin_graph(&mut self, desc: &GraphDesc) -> Result<GraphFrame<'_>> {
        self.abandon_frame()?;
        self.start_frame(desc.size, 0.0, desc.forbid_compiling, false)?;
        self.tree.forget_fusions();
        self.store.declared.begin_graph();
        self.graph.handles.callers.clear();
        self.output.graph.order = desc.order;
        (self.graph.is_open, self.graph.size, self.phase) = (true, desc.size, Phase::Declaring);
        Ok(GraphFrame { context: self })
    }

    /// The graph that is being declared, for hosts that cannot keep a borrow.
    pub fn graph(&mut self) -> Result<GraphFrame<'_>> {
        let declaring = self.graph.is_open && matches!(self.phase, Phase::Declaring | Phase::Describing(..));
        ensure!(declaring, InvalidState, "no graph is being declared");
        Ok(GraphFrame { context: self })
    }

    pub(super) fn end_graph(&mut self, recorded: bool) {
        if std::mem::take(&mut self.graph.is_open) {
            self.store.declared.resources.clear();
            self.graph
                .histories
                .end_graph(self.plan.as_deref().filter(|_| recorded), &mut *self.store.backend);
        }
    }

    pub(super) fn trim_graphs(&mut self) {
        self.plan = None;
        std::mem::take(&mut self.graph).histories.clear(&mut *self.store.backend);
    }
}

impl GraphFrame<'_> {
    fn check_no_tree(&self) -> Result<()> {
        ensure!(self.context.graph.is_open, InvalidState, "the graph has ended, with an error");
        ensure!(
            matches!(self.context.phase, Phase::Declaring),
            InvalidState,
            "a tree is still open; end it first"
        );
        Ok(())
    }

    /// Begins a tree of chains and draws over images of the graph. Describe it through the frame that this
    /// returns, then call [`GraphFrame::end_tree`].
    ///
    /// Its chains can read the graph's images as pictures. `reads` are what the host's own draws in it read.
    pub fn begin_tree(&mut self, target: &Target<Resource>, view: &View, reads: &[Use]) -> Result<Frame<'_>> {
        self.check_no_tree()?;
        self.resolve_all(reads).map_err(declare::about("tree", "reads"))?;
        let only_reads = reads.iter().all(|used| !used.access.writes() && used.access.load().is_none());
        ensure!(
            only_reads,
            InvalidArgument,
            "a tree's draws can have no attachments but its target, and write nothing else"
        );
        // Whether an image has contents is for the compiler to say, so all are taken to have them.
        let attach =
            |image: Resource| Attachment { image: image.into(), before: State::COLOR, after: State::COLOR };
        let Target { color, depth, resolve, clear_color, clear_depth, .. } = *target;
        let attached = Target {
            depth: depth.map(attach),
            resolve: resolve.map(attach),
            clear_color,
            clear_depth,
            ..Target::new(attach(color))
        };

        let context = &mut *self.context;
        let (checked, start) = context.store.check_target(&attached)?;
        let screen = Screen::new(checked.size, checked.format, view, context.store.backend.bottom_up())?;
        context.store.guard(&checked);
        let GraphState { trees, tree_count, uses, handles, .. } = &mut context.graph;
        trees.resize_with(trees.len().max(*tree_count + 1), Tree::default);
        std::mem::swap(&mut context.tree, &mut trees[*tree_count]);
        context.tree.reset(
            screen.with_alpha_layers(context.store.backend.has_free_formats()),
            context.planning.optimizations,
        );
        context.output.set_host_reads(uses);
        let [color, depth, resolve] = [Some(color), depth, resolve].map(|image| image.map(Resource::id));
        let accesses = [Access::Color(Load::Keep), Access::Depth(Load::Keep), Access::Resolve(0)];
        let attachments =
            [color, depth, resolve].into_iter().zip(accesses).filter_map(|(resource, access)| {
                Some(graph::Use { resource: resource?, range: Subresources::FIRST, access })
            });
        handles.callers.begin_tree(attachments.chain(uses.iter().copied()));
        context.phase = Phase::Describing(
            Surface { color, depth, resolve, ..Surface::bare(checked.size, checked.format) },
            start,
        );
        context.frame()
    }

    /// Adds the passes of the open tree. If that fails, the whole graph is dropped.
    pub fn end_tree(&mut self) -> Result<()> {
        let context = &mut *self.context;
        let Phase::Describing(target, start) = context.phase else {
            return Err(error!(InvalidState, "a tree is ended, and none is open"));
        };
        let open = context.tree.open_chains();
        ensure!(open == 0, InvalidState, "the tree is ended with {open} of its chains still open");
        context
            .schedule(|scheduler| scheduler.tree(target, start))
            .inspect_err(|_| context.end_frame(false))?;
        std::mem::swap(&mut context.tree, &mut context.graph.trees[context.graph.tree_count]);
        context.graph.tree_count += 1;
        (context.store.targets, context.phase) = ([None; 3], Phase::Declaring);
        Ok(())
    }

    /// Compiles the graph as it stands, and records nothing. Recording needs no such call.
    pub fn compile(&mut self) -> Result<PlanView<'_>> {
        let plan = self.plan()?;
        Ok(PlanView::new(self.context, plan))
    }

    fn plan(&mut self) -> Result<Arc<Plan>> {
        self.check_no_tree()?;
        let Context { plans, output, store, .. } = self.context;
        plans.get(&output.graph, &output.draws, &mut *store.backend, &mut 0)
    }

    /// Records the graph, and calls `record` with the tag of each pass and of each draw in its trees.
    ///
    /// A graphics pass finds its render pass begun, and a viewport and scissor set that cover its attachments.
    /// Each image is in the layout of its access. On an error nothing is recorded.
    ///
    /// # Safety
    ///
    /// As for [`Frame::record`]. `record` touches the graph's resources only as its pass has declared.
    #[allow(unsafe_code)]
    pub unsafe fn record(
        mut self,
        commands: Commands,
        mut record: impl FnMut(u64, &Layer, &Handles),
    ) -> Result<()> {
        let result = self.walk(commands, &mut record);
        self.context.end_frame(result.is_ok());
        result
    }

    fn walk(&mut self, commands: Commands, record: &mut dyn FnMut(u64, &Layer, &Handles)) -> Result<()> {
        self.check_no_tree()?;
        let context = &mut *self.context;
        for texture in &context.output.draws.textures {
            if let TextureImage::Resting(key) = texture.image
                && let Some(resource) = context.output.imported(key)
            {
                let name = &context.output.draws.resources[resource.index()].1;
                return Err(error!(Graph, "a chain reads image `{name}` before the graph imports it"));
            }
        }
        context.start_recording(commands)?;
        let plan = context.prepare()?;
        context.plan = Some(plan.clone());
        #[cfg(feature = "vulkan")]
        vulkan::look_up(context, &plan).inspect_err(|_| context.has_walked = false)?;
        let (job, handles) = (Job { plan: &plan, draws: &context.output.draws }, &mut context.graph.handles);
        walk(&mut *context.store.backend, job, Stop::AtEnd, &mut |index, layer| {
            record(handles.callers.enter(index), layer, handles)
        });
        Ok(())
    }
}
