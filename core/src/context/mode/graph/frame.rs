//! A graph from its beginning to its recording, and the trees in it.

use std::sync::Arc;

use super::desc::{GraphDesc, Resource, Use};
use super::handles::Handles;
use super::opening::Opening;
use super::uses::{about, resolve};
use crate::backend::{Commands, Stop};
use crate::chain::{Surface, Tree, View};
use crate::context::engine::{Engine, Phase};
use crate::context::mode::planned::Frame;
use crate::context::plan_view::PlanView;
use crate::context::target::{Attachment, Imported, Target};
use crate::draw::TextureImage;
use crate::error::{Error, Result, ensure, error};
use crate::graph::{self, Access, Load, PassFlags, Plan, State, Subresources};
use crate::layer::Layer;

/// What a context holds for the graphs of its host.
#[derive(Debug, Default)]
pub(in crate::context) struct GraphState {
    pub(super) size: [u32; 2],
    pub(super) opening: Opening,
    pub(super) handles: Handles,
    /// Whether any pass of the open graph is meant for the second queue.
    pub(super) has_second_queue: bool,
    /// The latest graph that each of the host's buffers was in.
    #[cfg(feature = "vulkan")]
    pub(super) importers: slotmap::SecondaryMap<crate::draw::BufferKey, u32>,
    #[cfg(feature = "vulkan")]
    pub(super) submissions: super::submissions::Submissions,
    /// Scratch.
    pub(super) uses: Vec<graph::Use>,
}

impl GraphState {
    /// The tree that the engine is describing.
    pub fn tree<'a>(&'a mut self, engine: &'a mut Engine) -> Frame<'a> {
        Frame::resume(engine, Some(&mut self.opening.callers))
    }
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
    pub(super) engine: &'a mut Engine,
    pub(super) state: &'a mut GraphState,
}

impl<'a> GraphFrame<'a> {
    pub(in crate::context) fn begin(
        engine: &'a mut Engine,
        state: &'a mut GraphState,
        desc: &GraphDesc,
    ) -> Result<Self> {
        engine.abandon_frame()?;
        state.opening.begin(engine, desc)?;
        engine.tree.forget_fusions();
        engine.store.declared.begin_graph();
        state.has_second_queue = false;
        (engine.phase, state.size) = (Phase::Graph(None), desc.size);
        Ok(Self::resume(engine, state))
    }

    /// The engine has a graph open.
    pub(in crate::context) fn resume(engine: &'a mut Engine, state: &'a mut GraphState) -> Self {
        Self { engine, state }
    }

    #[inline]
    pub(super) fn check_no_tree(&self) -> Result<()> {
        if matches!(self.engine.phase, Phase::Graph(None)) { Ok(()) } else { Err(self.why_closed()) }
    }

    #[cold]
    fn why_closed(&self) -> Error {
        match self.engine.phase {
            Phase::Graph(_) => error!(InvalidState, "a tree is still open; end it first"),
            _ => error!(InvalidState, "the graph has ended, with an error"),
        }
    }

    /// Begins a tree of chains and draws over images of the graph. Describe it through the frame that this
    /// returns, then call [`GraphFrame::end_tree`].
    ///
    /// Its chains can read the graph's images as pictures. `reads` are what the host's own draws in it read.
    pub fn begin_tree(&mut self, target: &Target<Resource>, view: &View, reads: &[Use]) -> Result<Frame<'_>> {
        self.check_no_tree()?;
        let (engine, GraphState { opening, uses, .. }) = (&mut *self.engine, &mut *self.state);
        opening.close(&mut engine.output);
        uses.clear();
        for (number, used) in reads.iter().enumerate() {
            let resolved = resolve(&engine.store.declared, &engine.output.draws, number, used);
            uses.push(resolved.map_err(about("tree", "reads"))?.0);
        }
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

        let (checked, start) = Imported::of_target(&attached, &engine.store)?;
        let screen = engine.screen(checked.size, checked.format, view)?;
        engine.store.targets = checked.keys();
        let Engine { tree, graph_trees, ended_trees, .. } = engine;
        graph_trees.resize_with(graph_trees.len().max(*ended_trees + 1), Tree::default);
        std::mem::swap(tree, &mut graph_trees[*ended_trees]);
        tree.reset(screen, &engine.planner.settings);
        engine.output.set_host_reads(uses);
        let [color, depth, resolve] = [Some(color), depth, resolve].map(|image| image.map(Resource::id));
        let accesses = [Access::Color(Load::Keep), Access::Depth(Load::Keep), Access::Resolve(0)];
        let attachments =
            [color, depth, resolve].into_iter().zip(accesses).filter_map(|(resource, access)| {
                Some(graph::Use {
                    resource: resource?,
                    range: Subresources::FIRST,
                    access,
                    view: Default::default(),
                })
            });
        opening.callers.begin_tree(attachments.chain(uses.iter().copied()));
        let surface = Surface { color, depth, resolve, ..Surface::bare(checked.size, checked.format) };
        engine.phase = Phase::Graph(Some((surface, start)));
        Ok(self.state.tree(self.engine))
    }

    /// Adds the passes of the open tree. If that fails, the whole graph is dropped.
    pub fn end_tree(&mut self) -> Result<()> {
        let engine = &mut *self.engine;
        let Phase::Graph(Some((target, start))) = engine.phase else {
            return Err(error!(InvalidState, "a tree is ended, and none is open"));
        };
        let open = engine.tree.open_chains();
        ensure!(open == 0, InvalidState, "the tree is ended with {open} of its chains still open");
        engine
            .with_planner(|planner, tree, services| planner.plan(tree, target, start, services))
            .inspect_err(|_| {
                engine.end_frame(false);
                engine.phase = Phase::FailedGraph;
            })?;
        std::mem::swap(&mut engine.tree, &mut engine.graph_trees[engine.ended_trees]);
        engine.ended_trees += 1;
        (engine.store.targets, engine.phase) = ([None; 3], Phase::Graph(None));
        Ok(())
    }

    /// Compiles the graph as it stands, and records nothing. Recording needs no such call.
    pub fn compile(&mut self) -> Result<PlanView<'_>> {
        let plan = self.plan()?;
        Ok(PlanView::new(self.engine, plan))
    }

    pub(super) fn plan(&mut self) -> Result<Arc<Plan>> {
        self.check_no_tree()?;
        let Engine { executor, output, store, .. } = self.engine;
        let known_plan = self.state.opening.close(output);
        executor.plans.get((&output.graph, known_plan), &output.draws, &mut *store.backend, &mut 0)
    }

    /// Records the graph, and calls `record` with the tag of each pass and of each draw in its trees.
    ///
    /// A graphics pass finds its render pass begun, and a viewport and scissor set that cover its area.
    /// Each image is in the layout of its access. All of it is for the first queue. On an error nothing is recorded.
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
        self.engine.end_frame(result.is_ok());
        result
    }

    fn walk(&mut self, commands: Commands, record: &mut impl FnMut(u64, &Layer, &Handles)) -> Result<()> {
        if self.state.has_second_queue {
            self.engine.output.graph.passes.iter_mut().for_each(|pass| pass.flags -= PassFlags::SECOND_QUEUE);
        }
        let plan = self.prepare(Some(commands))?;
        self.lending_callers(|engine, GraphState { handles, .. }| {
            engine.walk(&plan, Stop::AtEnd, &mut |index, layer| record(handles.enter(index), layer, handles))
        });
        Ok(())
    }

    /// Runs `walk` while the handles have the callers.
    #[inline(always)]
    pub(super) fn lending_callers<T>(&mut self, walk: impl FnOnce(&mut Engine, &mut GraphState) -> T) -> T {
        // If a callback panics they are never given back, and the next graph must not count on them.
        self.engine.output.is_hosts_graph = false;
        self.state.handles.swap_callers(&mut self.state.opening.callers);
        let result = walk(self.engine, self.state);
        self.state.handles.swap_callers(&mut self.state.opening.callers);
        self.engine.output.is_hosts_graph = true;
        result
    }

    /// Begins the backend's frame, and does all that can fail before the walk.
    #[inline(never)]
    pub(super) fn prepare(&mut self, commands: Option<Commands>) -> Result<Arc<Plan>> {
        self.check_no_tree()?;
        let engine = &mut *self.engine;
        let known_plan = self.state.opening.close(&mut engine.output);
        for texture in &engine.output.draws.textures {
            if let TextureImage::Resting(key) = texture.image
                && let Some(resource) = engine.output.imported(key)
            {
                let name = &engine.output.draws.resources[resource.index()].1;
                return Err(error!(Graph, "a chain reads image `{name}` before the graph imports it"));
            }
        }
        engine.start_recording(commands)?;
        let plan = engine.prepare(known_plan)?;
        engine.plan = Some(plan.clone());
        #[cfg(feature = "vulkan")]
        self.state
            .handles
            .tables_mut()
            .vulkan
            .look_up(engine, &plan)
            .inspect_err(|_| engine.executor.has_walked = false)?;
        Ok(plan)
    }
}
