//! The calls of an inline frame, and what the host finds after each.

use super::state::InlineState;
use crate::backend::{Backend, Commands, Stop};
use crate::chain::{ChainDesc, ParentState, SideLayerDesc, View};
use crate::context::engine::{Engine, Phase};
use crate::context::target::{Imported, Target};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::geometry::{PixelRect, Rect, Sides};
use crate::layer::Layer;
use crate::space::Area;

/// A frame that the host records into as it goes. After every call a render pass is open, with the viewport and
/// scissor of [`InlineFrame::layer`] set; in Vulkan the host binds all else again.
///
/// The frame is open until [`InlineFrame::end`], even if this value is dropped.
#[derive(Debug)]
pub struct InlineFrame<'a> {
    engine: &'a mut Engine,
    state: &'a mut InlineState,
    commands: Commands,
}

/// A scissor of a layer's image, in the pixels of that layer's screen.
fn on_screen(scissor: PixelRect, layer: &Layer) -> Area {
    Area::from(scissor).shift([0, 1].map(|axis| layer.origin[axis] - layer.offset[axis]))
}

/// The same with an empty scissor, for a chain that has no layer of its own.
fn shut(layer: &Layer) -> Layer {
    Layer { scissor: PixelRect::default(), ..*layer }
}

impl<'a> InlineFrame<'a> {
    pub(in crate::context) fn begin(
        engine: &'a mut Engine,
        state: &'a mut InlineState,
        target: &Target,
        view: &View,
        commands: Commands,
    ) -> Result<Self> {
        engine.abandon_frame()?;
        let (target, start) = Imported::of_target(target, &engine.store)?;
        engine.start_tree(target.size, target.format, view, true)?;
        engine.start_recording(commands)?;
        engine.store.targets = target.keys();
        state.begin(engine, target, start).inspect_err(|_| engine.end_frame(false))?;
        engine.phase = Phase::Inline(commands);
        let mut frame = Self::resume(engine, state, commands);
        frame.after_call(Ok(()), |backend, layer| backend.resume_host(layer))?;
        Ok(frame)
    }

    /// The engine has an inline frame open.
    pub(in crate::context) fn resume(
        engine: &'a mut Engine,
        state: &'a mut InlineState,
        commands: Commands,
    ) -> Self {
        Self { engine, state, commands }
    }

    /// Where the host's draws go now. The scissor is empty inside a chain that cannot be seen.
    pub fn layer(&self) -> Layer {
        let open = self.state.innermost();
        match self.engine.tree.current() == Some(open.chain) {
            true => open.layer,
            false => shut(&open.layer),
        }
    }

    /// Whether the innermost chain is drawn from a kept result, so that the host may skip its draws. The scissor is then
    /// empty, and a host that draws all the same gets the same picture. Its side layers are still opened, and asked for
    /// themselves.
    ///
    /// Only a chain that had no chain inside is kept, and putting one into it takes a new
    /// [`content_version`](ChainDesc::content_version).
    pub fn is_kept(&self) -> bool {
        self.engine.tree.current().is_some_and(|id| self.engine.tree.is_kept(id))
    }

    /// Calls `draw` as a planned frame would: with the layer's viewport and scissor set, whatever the host has set
    /// since, and not at all if nothing that it draws can be seen.
    pub fn draw(&mut self, draw: impl FnOnce(&Layer)) -> Result<()> {
        self.call(None, draw)
    }

    /// The same for a draw that touches nothing outside `bounds`, as for [`Frame::draw_within`](crate::Frame::draw_within).
    /// Here they can only spare the call.
    pub fn draw_within(&mut self, bounds: Rect, draw: impl FnOnce(&Layer)) -> Result<()> {
        self.call(Some(bounds), draw)
    }

    fn call(&mut self, bounds: Option<Rect>, draw: impl FnOnce(&Layer)) -> Result<()> {
        let (touched, layer) = (self.engine.tree.check_draw(bounds)?, self.layer());
        if !on_screen(layer.scissor, &layer).intersect(touched).is_empty() {
            let backend = &mut *self.engine.store.backend;
            backend.suspend_host();
            backend.yield_to_host(&layer);
            draw(&layer);
            backend.resume_host(&layer);
        }
        Ok(())
    }

    fn after_call(&mut self, result: Result<()>, hand_over: fn(&mut dyn Backend, &Layer)) -> Result<()> {
        if result.is_err() {
            self.state.discard_graph(self.engine);
        }
        let open = self.state.innermost();
        match self.engine.tree.current() == Some(open.chain) {
            true => hand_over(&mut *self.engine.store.backend, &open.layer),
            false => hand_over(&mut *self.engine.store.backend, &shut(&open.layer)),
        }
        result
    }

    /// What a chain that begins now has to obey: what the host `described`, and what its API has `found`.
    fn parent_state(&self, described: ParentState, found: ParentState) -> ParentState {
        let layer = self.layer();
        // A layer's own scissor is no clip of the host's: the chains inside spill past it.
        let is_hosts = |scissor: &PixelRect| self.engine.tree.open_chains() == 0 || *scissor != layer.scissor;
        let scissor = found.scissor.filter(is_hosts).map(|scissor| {
            let screen = self.engine.tree.screen_of(self.state.innermost().chain);
            screen.in_target(on_screen(scissor, &layer))
        });
        let scissor = scissor.into_iter().chain(described.scissor.map(Area::from)).reduce(Area::intersect);
        let has_stencil = layer.format.depth.is_some_and(Format::has_stencil);
        let stencil = described.stencil.or(found.stencil.filter(|_| has_stencil));
        ParentState { scissor: scissor.map(Area::into), stencil, ..described }
    }

    /// Opens a chain and switches to its layer. Its opacity applies once, after its last effect.
    ///
    /// A chain that fails is open all the same, with an empty scissor: end it as any other.
    pub fn begin_chain(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        let (found, mut tested) = (self.engine.store.backend.suspend_host(), None);
        let desc = match found.scissor.is_some() || found.stencil.is_some() {
            true => tested.insert(ChainDesc { parent: self.parent_state(desc.parent, found), ..*desc }),
            false => desc,
        };
        let opened = self.engine.tree.open(desc, opacity, &self.engine.store);
        self.enter(opened, desc.spill, desc.source.is_none())
    }

    /// Opens a side layer of the innermost chain, and switches to it. It is ended as a chain is, even if it fails.
    pub fn begin_side_layer(&mut self, desc: &SideLayerDesc<'_>) -> Result<()> {
        self.engine.store.backend.suspend_host();
        let opened = self.engine.tree.open_side_layer(desc);
        self.enter(opened, Sides::default(), true)
    }

    /// Switches to the layer of what has just been opened, with this result. The host draws there if it `captures`.
    fn enter(&mut self, mut result: Result<()>, spill: Sides, captures: bool) -> Result<()> {
        if let Some(id) = self.engine.tree.current() {
            self.state.open(id);
            result = result.and_then(|()| self.state.enter(self.engine, spill, captures));
        }
        self.after_call(result, |backend, layer| backend.yield_to_host(layer))
    }

    /// Opens a chain that draws nothing, in place of one that the host has failed to describe.
    pub fn skip_chain(&mut self) {
        self.engine.store.backend.suspend_host();
        self.engine.tree.refuse();
        let layer = self.layer();
        self.engine.store.backend.yield_to_host(&layer);
    }

    /// Closes the innermost chain: runs its effects, resumes its parent's pass, and composites it. Of a side layer it
    /// only resumes the pass.
    pub fn end_chain(&mut self) -> Result<()> {
        let closed = self.engine.tree.close();
        let result =
            closed.and_then(|id| id.map_or(Ok(()), |_| self.state.leave(self.engine, self.commands)));
        self.after_call(result, |backend, layer| backend.resume_host(layer))
    }

    /// Ends the target's pass, and leaves the frame's images in the states that were asked for. The frame is over
    /// even on an error; chains that are still open are one, and are not drawn.
    pub fn end(self) -> Result<()> {
        let engine = self.engine;
        engine.store.backend.end_render_pass();
        self.state.release_all(engine);
        engine.output.return_imports();
        let recorded = engine.prepare(None).map(|plan| engine.walk(&plan, Stop::AtEnd, &mut |_, _| {}));
        engine.end_frame(recorded.is_ok());
        recorded?;
        let open = engine.tree.open_chains();
        ensure!(open == 0, InvalidState, "the frame is ended with {open} of its chains still open");
        Ok(())
    }
}
