//! The calls on a context that are the same for every graphics API.

#![allow(unsafe_code)]

use super::engine::{Engine, Phase};
use super::mode::{Frame, GraphDesc, GraphFrame, GraphState, InlineFrame, InlineState, Portion, record_root};
use super::options::{Options, Stats};
use super::plan_view::PlanView;
use super::target::{Imported, Target};
use super::warm::Warmer;
use crate::backend::{Backend, Commands, PassTiming};
use crate::chain::{Fusion, View};
use crate::draw::Limits;
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::geometry::PixelRect;
use crate::layer::Layer;
use crate::picture::Image;

/// The library's state for one device, or one OpenGL context.
///
/// It is used from one thread at a time. It never submits, waits or presents: the host submits what is
/// recorded, in the order of recording, and calls [`Context::retire`] when the GPU is done with it. The GPU must
/// be done with every frame when the context is dropped.
pub struct Context {
    pub(super) engine: Engine,
    pub(super) inline: InlineState,
    graph: GraphState,
}

/// What kind of frame a context has open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameState {
    /// None.
    Idle,
    /// One from [`Context::begin_frame`].
    Planned,
    /// One from [`Context::begin_hosted_frame`].
    Hosted,
    /// A hosted frame that waits for [`Context::record_root`], or for a [`Context::record_part`].
    AwaitingRoot,
    /// One from [`Context::begin_inline_frame`].
    Inline,
    /// One from [`Context::begin_graph`].
    Graph,
    /// A graph that was dropped because one of its trees failed. It holds nothing.
    FailedGraph,
}

impl Context {
    pub(super) fn new(backend: Box<dyn Backend>, options: &Options) -> Self {
        Self {
            engine: Engine::new(backend, options),
            inline: InlineState::default(),
            graph: GraphState::default(),
        }
    }

    /// Begins a planned frame. The library begins and ends every pass, the target's too.
    pub fn begin_frame(&mut self, target: &Target, view: &View) -> Result<Frame<'_>> {
        Frame::begin(&mut self.engine, target, view)
    }

    /// Begins a planned frame for a pass, of this size and format, that the host begins and ends itself.
    ///
    /// [`Frame::record`] then records only the layers, before that pass, and [`Context::record_root`] the rest,
    /// inside it. That pass cannot be split, so the budget does not bind its chains, and none of them can have a
    /// backdrop or a blend mode that reads one.
    pub fn begin_hosted_frame(
        &mut self,
        size: [u32; 2],
        format: LayerFormat,
        view: &View,
    ) -> Result<Frame<'_>> {
        Frame::begin_hosted(&mut self.engine, size, format, view)
    }

    /// The planned frame, or the graph's tree, that is being described, for hosts that cannot keep a borrow.
    #[inline]
    pub fn frame(&mut self) -> Result<Frame<'_>> {
        match self.engine.phase {
            Phase::Planned(..) => Ok(Frame::resume(&mut self.engine, None)),
            Phase::Graph(Some(_)) => Ok(self.graph.tree(&mut self.engine)),
            _ => Err(error!(InvalidState, "no planned frame is being described")),
        }
    }

    /// Records the draws of a hosted frame that go straight into the host's pass: all of its parts that are left.
    ///
    /// # Safety
    ///
    /// As for [`Frame::record`], but `commands` is inside a pass of the size and format that the frame was begun
    /// with, and runs after the commands that the layers were recorded into.
    pub unsafe fn record_root(
        &mut self,
        commands: Commands,
        mut draw: impl FnMut(u64, &Layer),
    ) -> Result<()> {
        record_root(&mut self.engine, commands, Portion::All, &mut draw)
    }

    /// Records the next [part](Frame::end_part) of a hosted frame's root. The frame is over with its last part. Between
    /// parts the host draws what it likes.
    ///
    /// The part obeys `scissor`, in the target's pixels. On OpenGL it also obeys the scissor and the stencil test that
    /// are on now; on Vulkan a stencil test is part of a pipeline, so a chain [describes](crate::ParentState) it.
    ///
    /// # Safety
    ///
    /// As for [`Context::record_root`].
    pub unsafe fn record_part(
        &mut self,
        commands: Commands,
        scissor: Option<PixelRect>,
        mut draw: impl FnMut(u64, &Layer),
    ) -> Result<()> {
        record_root(&mut self.engine, commands, Portion::Part(scissor), &mut draw)
    }

    /// The attachments of a target, as a hosted frame or a warm-up wants to be told them.
    pub fn format_of(&self, target: &Target) -> Result<LayerFormat> {
        Ok(Imported::of_target(target, &self.engine.store)?.0.format)
    }

    /// Begins an inline frame, and the target's pass. On an error nothing is recorded.
    ///
    /// # Safety
    ///
    /// `commands` belongs to the context's device and is recording, outside any render pass; with OpenGL, the
    /// context is current. Until the frame is finished that stays so, but for the library's own passes, which the
    /// host does not end. The frame's images are in the states that are given for them.
    pub unsafe fn begin_inline_frame(
        &mut self,
        target: &Target,
        view: &View,
        commands: Commands,
    ) -> Result<InlineFrame<'_>> {
        InlineFrame::begin(&mut self.engine, &mut self.inline, target, view, commands)
    }

    /// The inline frame that is open, for hosts that cannot keep a borrow.
    #[inline]
    pub fn inline_frame(&mut self) -> Result<InlineFrame<'_>> {
        let Phase::Inline(commands) = self.engine.phase else {
            return Err(error!(InvalidState, "no inline frame is open"));
        };
        Ok(InlineFrame::resume(&mut self.engine, &mut self.inline, commands))
    }

    /// Begins a frame that is a graph of the host's own.
    pub fn begin_graph(&mut self, desc: &GraphDesc) -> Result<GraphFrame<'_>> {
        GraphFrame::begin(&mut self.engine, &mut self.graph, desc)
    }

    /// The graph that is being declared, for hosts that cannot keep a borrow.
    pub fn graph(&mut self) -> Result<GraphFrame<'_>> {
        ensure!(matches!(self.engine.phase, Phase::Graph(_)), InvalidState, "no graph is being declared");
        Ok(GraphFrame::resume(&mut self.engine, &mut self.graph))
    }

    /// What kind of frame is open.
    #[inline]
    pub fn frame_state(&self) -> FrameState {
        match &self.engine.phase {
            Phase::Idle | Phase::Walking => FrameState::Idle,
            Phase::Planned(target, _) if target.color.is_none() => FrameState::Hosted,
            Phase::Planned(..) => FrameState::Planned,
            Phase::AwaitingRoot(..) => FrameState::AwaitingRoot,
            Phase::Inline(_) => FrameState::Inline,
            Phase::Graph(_) => FrameState::Graph,
            Phase::FailedGraph => FrameState::FailedGraph,
        }
    }

    /// Drops the open frame, if there is one, as beginning another would. An inline frame has to be ended.
    pub fn discard_frame(&mut self) -> Result<()> {
        self.engine.abandon_frame()?;
        self.engine.phase = Phase::Idle;
        Ok(())
    }

    /// Ends the life of a handle. A frame that uses the image is unharmed, and the host may destroy the image
    /// once the frames so far are retired.
    pub fn release_image(&mut self, image: Image) -> Result<()> {
        let is_open = !matches!(self.engine.phase, Phase::Idle | Phase::FailedGraph);
        self.engine.store.release(image, is_open)
    }

    /// The number of the latest frame that has recorded anything. The first is 1.
    pub fn frame_number(&self) -> u64 {
        self.engine.executor.frame
    }

    /// Says that the GPU has finished this frame and all before it, or will never run them. Only then is
    /// their memory used again, or freed. A frame that is still being recorded is left out. OpenGL needs no such
    /// call.
    pub fn retire(&mut self, frame: u64) {
        self.engine.retire(frame);
    }

    /// Lets go of all memory and caches, as soon as the frames so far are retired. Effects lose their history,
    /// and chains their kept results.
    /// What a [`Warmer`] has compiled stays, unless the host has dropped a shader of its own that is in it.
    pub fn trim(&mut self) -> Result<()> {
        self.engine.abandon_frame()?;
        self.engine.trim();
        self.graph = GraphState::default();
        Ok(())
    }

    /// A handle for warming this context up.
    pub fn warmer(&self) -> Warmer {
        Warmer::new(&self.engine)
    }

    /// What the latest frame cost.
    pub fn stats(&self) -> Stats {
        let (allocated_bytes, kept_bytes) =
            (self.engine.store.backend.allocated_bytes(), self.engine.planner.kept_results().1);
        Stats { allocated_bytes, kept_bytes, ..self.engine.executor.stats }
    }

    /// The GPU time of each pass of the latest retired frame, if [`Options::timings`] is on.
    pub fn timings(&self) -> &[PassTiming] {
        self.engine.store.backend.timings()
    }

    /// Which stages of the latest frame were fused, and why the others were not.
    pub fn fusions(&self) -> impl Iterator<Item = Fusion<'_>> {
        self.engine.fusions()
    }

    /// The plan of the latest frame, from when it is recorded until the next begins. An inline frame, which is
    /// many small plans, has none.
    pub fn plan(&self) -> Option<PlanView<'_>> {
        self.engine.plan.clone().map(|plan| PlanView::new(&self.engine, plan))
    }

    /// The limits that frames are planned within.
    pub fn limits(&self) -> Limits {
        self.engine.planner.settings.limits
    }

    /// What it does differently on this driver.
    pub fn workarounds(&self) -> crate::backend::Workarounds {
        self.engine.store.backend.workarounds()
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.engine.fmt(formatter)
    }
}
