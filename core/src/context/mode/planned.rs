//! Planned and hosted mode: calls only describe, and the whole frame is one graph.

use super::callers::Callers;
use crate::backend::{Commands, Host, Stop};
use crate::chain::{ChainDesc, SideLayerDesc, Start, Surface, View};
use crate::context::engine::{Engine, Phase};
use crate::context::target::{Imported, Target};
use crate::draw::name;
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::geometry::Rect;
use crate::layer::Layer;

/// A frame that is being described. Nothing is recorded until [`Frame::record`]; without that, the next frame
/// replaces it.
#[derive(Debug)]
pub struct Frame<'a> {
    engine: &'a mut Engine,
    /// Those of the graph that it is a tree of, if it is one.
    callers: Option<&'a mut Callers>,
}

impl<'a> Frame<'a> {
    pub(in crate::context) fn begin(engine: &'a mut Engine, target: &Target, view: &View) -> Result<Self> {
        engine.abandon_frame()?;
        let (target, start) = Imported::of_target(target, &engine.store)?;
        engine.start_tree(target.size, target.format, view, false)?;
        engine.store.targets = target.keys();
        engine.phase = Phase::Planned(target.surface(&mut engine.output, &name(&["target"])), start);
        Ok(Self::resume(engine, None))
    }

    pub(in crate::context) fn begin_hosted(
        engine: &'a mut Engine,
        size: [u32; 2],
        format: LayerFormat,
        view: &View,
    ) -> Result<Self> {
        engine.abandon_frame()?;
        engine.start_tree(size, format, view, false)?;
        engine.phase = Phase::Planned(Surface::bare(size, format), Start::RESUMED);
        Ok(Self::resume(engine, None))
    }

    /// The engine is describing a tree.
    pub(in crate::context) fn resume(engine: &'a mut Engine, callers: Option<&'a mut Callers>) -> Self {
        Self { engine, callers }
    }

    /// Adds a draw of the host's to the innermost open chain, or to the target. [`Frame::record`] hands the tag
    /// back, unless nothing that it draws can be seen.
    pub fn draw(&mut self, tag: u64) -> Result<()> {
        self.add_draw(tag, None)
    }

    /// The same for a draw that touches nothing outside `bounds`, which are in that chain's local units, or the frame's.
    ///
    /// The library may then move it past whatever it does not overlap. So the backdrops and blends on either side of
    /// it can share one split of the pass, and the chains on either side one draw. The bounds are a promise, and do not
    /// clip.
    pub fn draw_within(&mut self, tag: u64, bounds: Rect) -> Result<()> {
        self.add_draw(tag, Some(bounds))
    }

    fn add_draw(&mut self, tag: u64, bounds: Option<Rect>) -> Result<()> {
        let tree = &mut self.engine.tree;
        match &mut self.callers {
            Some(callers) => callers.add_draw(tag, |index| tree.draw(index, bounds)),
            None => tree.draw(tag, bounds),
        }
    }

    /// Opens a chain. Its opacity applies once, after its last effect.
    ///
    /// A chain that fails is open all the same, and draws nothing: end it as any other.
    pub fn begin_chain(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        let Engine { planner, tree, store, .. } = self.engine;
        planner.open_chain(tree, desc, opacity, store)
    }

    /// Opens a side layer of the innermost chain. It is ended as a chain is, even if it fails.
    pub fn begin_side_layer(&mut self, desc: &SideLayerDesc<'_>) -> Result<()> {
        let Engine { planner, tree, store, .. } = self.engine;
        planner.open_side_layer(tree, desc, store)
    }

    /// Opens a chain that draws nothing, in place of one that the host has failed to describe.
    pub fn skip_chain(&mut self) {
        self.engine.tree.refuse();
    }

    /// Closes the innermost chain or side layer.
    pub fn end_chain(&mut self) -> Result<()> {
        self.engine.with_planner(|planner, tree, services| planner.close_chain(tree, services))
    }

    /// Ends a *part* of a hosted frame's root: the outermost chains and draws since the last call, which the host wants at
    /// one place in its own pass. Nothing moves from one part into another, but their layers and effects are planned
    /// together. What follows the last call is a part too. See [`Context::record_part`](crate::Context::record_part).
    pub fn end_part(&mut self) -> Result<()> {
        let is_hosted = matches!(self.engine.phase, Phase::Planned(Surface { color: None, .. }, _));
        ensure!(is_hosted, InvalidState, "only a hosted frame has parts");
        self.engine.tree.end_part()
    }

    /// Records the frame, and calls `draw` for each of the host's draws, inside the pass that it belongs in.
    ///
    /// Layers come before their parents. The draws of one layer come in their order, unless their
    /// [bounds](Frame::draw_within) say that they do not overlap. Each call finds the layer's viewport and scissor set,
    /// and must bind all else that it needs. On an error nothing is recorded.
    ///
    /// # Safety
    ///
    /// `commands` belongs to the context's device and is recording, outside any render pass; with OpenGL, the
    /// context is current. The frame's images are in the states that were given for them. `draw` records nothing
    /// that is invalid inside a render pass, and does not end the pass.
    #[allow(unsafe_code)]
    pub unsafe fn record(self, commands: Commands, mut draw: impl FnMut(u64, &Layer)) -> Result<()> {
        record(self.engine, commands, &mut draw).inspect_err(|_| self.engine.end_frame(false))
    }
}

fn record(engine: &mut Engine, commands: Commands, draw: Host<'_>) -> Result<()> {
    let Phase::Planned(target, start) = engine.phase else {
        return Err(error!(InvalidState, "a tree is recorded with its graph, not by itself"));
    };
    let open = engine.tree.open_chains();
    ensure!(open == 0, InvalidState, "the frame is ended with {open} of its chains still open");
    engine.with_planner(|planner, tree, services| planner.plan(tree, target, start, services))?;
    engine.start_recording(commands)?;
    let plan = engine.prepare(None)?;
    engine.plan = Some(plan.clone());
    engine.walk(&plan, Stop::AtEnd, draw);
    match target.color {
        Some(_) => engine.end_frame(true),
        None => {
            engine.store.backend.await_external();
            engine.phase = Phase::AwaitingRoot(commands, 0);
        }
    }
    Ok(())
}
