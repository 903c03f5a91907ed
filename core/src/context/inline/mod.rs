//! Inline mode: the host records between the calls, and each call that switches the target is a small graph
//! whose last pass stays open.

mod overflow;

use super::images::Pooled;
use super::target::{Imported, Outside};
use super::{Context, Phase, Target};
use crate::backend::{Backend, Commands, Job, Stop, walk, walk_external};
use crate::chain::{ChainDesc, ChainId, ParentState, Screen, Start, Surface, Tree, View, name, quantize};
use crate::error::{Result, ensure, error};
use crate::format::Format;
use crate::geometry::PixelRect;
use crate::graph::{Accesses, Layout, Stages, State, Usage};
use crate::layer::Layer;
use crate::space::Area;

/// A kept image when it is taken up again: all that an earlier layer can have done with it.
const RECYCLED: State = State::new(
    Layout::Undefined,
    State::COLOR
        .scope
        .stages
        .union(State::DEPTH.scope.stages)
        .union(Stages::FRAGMENT_SHADER)
        .union(Stages::TRANSFER),
    Accesses::COLOR_WRITE.union(Accesses::DEPTH_WRITE).union(Accesses::TRANSFER_WRITE),
);

/// The images of the target, or of an open chain. A frame's are listed in the order of their chains.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenLayer {
    chain: ChainId,
    surface: Imported,
    kept: [Option<Pooled>; 3],
    layer: Layer,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    /// The host draws into it.
    Layer,
    /// Nothing of it will be seen. It only catches the draws of a host that the parent's layer would not suit.
    Decoy,
    /// It holds these pixels of the target, for what sticks out of the layer. It is `recorded` once the graph that
    /// first writes it is.
    Overflow { area: Area, recorded: bool },
}

impl OpenLayer {
    fn is_hosts(&self) -> bool {
        !matches!(self.role, Role::Overflow { .. })
    }
}

/// A frame that the host records into as it goes. After every call a render pass is open, with the viewport and
/// scissor of [`InlineFrame::layer`] set; in Vulkan the host binds all else again.
///
/// The frame is open until [`InlineFrame::end`], even if this value is dropped.
#[derive(Debug)]
pub struct InlineFrame<'a> {
    context: &'a mut Context,
    commands: Commands,
}

impl Context {
    /// Begins an inline frame, and the target's pass. On an error nothing is recorded.
    ///
    /// # Safety
    ///
    /// `commands` belongs to the context's device and is recording, outside any render pass; with OpenGL, the
    /// context is current. Until the frame is finished that stays so, but for the library's own passes, which the
    /// host does not end. The frame's images are in the states that are given for them.
    #[allow(unsafe_code)]
    pub unsafe fn begin_inline_frame(
        &mut self,
        target: &Target,
        view: &View,
        commands: Commands,
    ) -> Result<InlineFrame<'_>> {
        self.abandon_frame()?;
        let (surface, start) = self.store.check_target(target)?;
        let screen = Screen::new(surface.size, surface.format, view, self.store.backend.bottom_up())?;
        self.start_tree(screen, view.forbid_compiling, true)?;
        self.start_recording(commands)?;
        self.store.guard(&surface);
        let mut root = OpenLayer {
            chain: Tree::ROOT,
            surface,
            kept: [None; 3],
            layer: Layer::default(),
            role: Role::Layer,
        };
        self.place(&root);
        root.layer = self.schedule(|scheduler| scheduler.host_layer(Tree::ROOT));
        self.schedule(|scheduler| scheduler.begin_layer_pass(Tree::ROOT, start));
        self.switch().inspect_err(|_| self.end_frame(false))?;
        self.open.push(root);
        self.phase = Phase::Inline(commands);
        let mut frame = InlineFrame { context: self, commands };
        frame.after_call(Ok(()), |backend, layer| backend.resume_host(layer))?;
        Ok(frame)
    }

    /// The inline frame that is open, for hosts that cannot keep a borrow.
    pub fn inline_frame(&mut self) -> Result<InlineFrame<'_>> {
        let Phase::Inline(commands) = self.phase else {
            return Err(error!(InvalidState, "no inline frame is open"));
        };
        Ok(InlineFrame { context: self, commands })
    }

    /// Brings an open layer into the graph.
    fn place(&mut self, open: &OpenLayer) {
        let surface =
            open.surface.surface(&mut self.output, if open.chain == Tree::ROOT { "target" } else { "layer" });
        self.schedule(|scheduler| scheduler.place(open.chain, surface));
    }

    /// Ends the open pass, if there is one, and records the graph, whose last pass takes its place. On an error
    /// nothing is recorded.
    fn switch(&mut self) -> Result<()> {
        let plan = self.prepare()?;
        let backend = &mut *self.store.backend;
        if !self.open.is_empty() {
            backend.end_render_pass();
        }
        walk(backend, Job { plan: &plan, draws: &self.output.draws }, Stop::InLastPass, &mut |_, _| {});
        self.output.next_graph(Some(&plan));
        self.commit_overflows();
        Ok(())
    }

    /// Drops a graph that has failed.
    fn discard_graph(&mut self) {
        self.output.next_graph(None);
        self.roll_overflows_back();
    }

    fn begin_decoy_pass(&mut self, open: &OpenLayer, start: Start) {
        let surface = open.surface.surface(&mut self.output, "unseen layer");
        self.output.begin_pass(&surface, Area::of_size(surface.size), start, name(&["unseen layer"]));
    }

    /// Works out a chain that has just been opened, and switches to its layer if it has one.
    fn enter_chain(&mut self, id: ChainId, desc: &ChainDesc<'_>) -> Result<()> {
        self.schedule(|scheduler| scheduler.open(id, desc.spill))?;
        let (format, screen, outer) = (self.tree.format(id), self.tree.screen, self.innermost().layer);
        let (size, decoy) = match self.tree.layer_size(id) {
            Some(size) => (size, false),
            None if self.tree.wants_own_image(id) => (screen.size, true),
            None if format != outer.format && desc.source.is_none() => ([1; 2], true),
            None => return Ok(()),
        };
        let size = quantize(size, screen.size, self.planning.limits.image_size);
        let surface = Imported { images: [None; 3], size, format };
        let mut open = OpenLayer {
            chain: id,
            surface,
            kept: [None; 3],
            layer: outer,
            role: if decoy { Role::Decoy } else { Role::Layer },
        };
        let entered = self.keep_images(&mut open).and_then(|()| {
            if decoy {
                self.begin_decoy_pass(&open, Start::CLEARED);
                open.layer =
                    Layer { scissor: PixelRect::default(), image_size: open.surface.size, format, ..outer };
            } else {
                self.gather(self.tree.parent(id), self.tree.backdrop_read(id))?;
                self.place(&open);
                open.layer = self.schedule(|scheduler| scheduler.host_layer(id));
                self.schedule(|scheduler| scheduler.before_contents(id))?;
            }
            self.switch()
        });
        match &entered {
            Ok(()) => self.open.push(open),
            Err(_) => self.release(&open),
        }
        entered.map_err(|error| self.tree.fail(id, &error))
    }

    fn keep_images(&mut self, open: &mut OpenLayer) -> Result<()> {
        let readable = Usage::COLOR | Usage::SAMPLED | Usage::TRANSFER_SOURCE;
        let color = match open.role {
            Role::Overflow { .. } => readable | Usage::TRANSFER_DESTINATION,
            _ if open.surface.format.samples > 1 => Usage::COLOR,
            _ => readable,
        };
        let depth =
            if self.tree.reads_depth(open.chain) { Usage::DEPTH | Usage::SAMPLED } else { Usage::DEPTH };
        for (index, usage) in [color, depth, readable].into_iter().enumerate() {
            let Some(desc) = Surface::images(open.surface.size, open.surface.format)[index] else { continue };
            // The colour may come larger than it was asked for, and the others must then match it.
            let image = self.store.acquire_layer(desc, usage, index > 0)?;
            self.stats.unaliased_bytes += image.bytes;
            (open.kept[index], open.surface.size) = (Some(image), [image.desc.width, image.desc.height]);
            let (key, desc) = (image.key, image.desc);
            open.surface.images[index] =
                Some(Outside { key, desc, before: RECYCLED, after: State::UNDEFINED });
        }
        Ok(())
    }

    fn release(&mut self, open: &OpenLayer) {
        for image in open.kept.into_iter().flatten() {
            self.output.forget(image.key);
            self.store.release_layer(image);
        }
    }

    fn innermost(&self) -> &OpenLayer {
        self.open.iter().rfind(|open| open.is_hosts()).expect("the target is open throughout an inline frame")
    }

    /// Runs a chain that has just been closed, and goes back to the layer around it.
    fn leave_chain(&mut self, id: ChainId, commands: Commands) -> Result<()> {
        let closed = self.schedule(|scheduler| scheduler.close(id));
        let visible = self.tree.is_visible(id);
        // Chains after this one have greater ids, so such a layer is its own, or was left by a failure inside it.
        let switched = self.innermost().chain >= id;
        let composited = if switched || (visible && (!self.tree.is_one_draw(id) || self.tree.overflows(id))) {
            self.resume(id, visible).or_else(|error| {
                self.discard_graph();
                // If this fails too the old pass stays open, so that the host's draws are still valid.
                self.resume(id, false).and(Err(error))
            })
        } else {
            self.close_layers_from(id);
            if visible { self.draw_in_place(id, commands) } else { Ok(()) }
        };
        self.tree.forget_opened(id);
        closed.and(composited)
    }

    /// Closes a chain's layers, and resumes the pass of the innermost one that is left. The chain's result is drawn
    /// if it is `visible`.
    fn resume(&mut self, id: ChainId, visible: bool) -> Result<()> {
        let outer = self.open.iter().rfind(|open| open.chain < id && open.is_hosts());
        let (outer, parent) =
            (*outer.expect("the target is open throughout an inline frame"), self.tree.parent(id));
        if visible {
            self.gather_own(id)?;
            if self.tree.blend_reads_parent(id) {
                self.gather(parent, self.tree.covered(id))?;
            }
            self.schedule(|scheduler| scheduler.after_contents(id))?;
            if self.tree.overflows(id) {
                self.draw_overflow(id)?;
            }
        }
        if outer.role == Role::Decoy || !self.tree.is_open(outer.chain) {
            self.begin_decoy_pass(&outer, Start::RESUMED);
        } else {
            self.place(&outer);
            let inside = !self.tree.covered(id).intersect(self.tree.stored(parent)).is_empty();
            self.schedule(|scheduler| {
                scheduler.begin_layer_pass(outer.chain, Start::RESUMED);
                if visible && inside && outer.chain == parent { scheduler.composite(id) } else { Ok(()) }
            })?;
        }
        self.switch()?;
        self.close_layers_from(id);
        Ok(())
    }

    fn close_layers_from(&mut self, id: ChainId) {
        self.close_layers(self.open.partition_point(|open| open.chain < id));
    }

    pub(super) fn close_layers(&mut self, keep: usize) {
        for index in keep..self.open.len() {
            self.release(&self.open[index].clone());
        }
        self.open.truncate(keep);
    }

    /// Draws a chain from an image without leaving the open pass.
    fn draw_in_place(&mut self, id: ChainId, commands: Commands) -> Result<()> {
        let OpenLayer { chain, surface, .. } = *self.innermost();
        self.schedule(|scheduler| {
            scheduler.place(chain, Surface::bare(surface.size, surface.format));
            scheduler.begin_layer_pass(chain, Start::RESUMED);
            scheduler.composite(id)
        })?;
        let plan = self.prepare()?;
        walk_external(
            &mut *self.store.backend,
            Job { plan: &plan, draws: &self.output.draws },
            commands,
            &mut |_, _| {},
        );
        self.output.next_graph(None);
        Ok(())
    }
}

impl InlineFrame<'_> {
    /// Where the host's draws go now. The scissor is empty inside a chain that cannot be seen.
    pub fn layer(&self) -> Layer {
        let open = self.context.innermost();
        match self.context.tree.current() == Some(open.chain) {
            true => open.layer,
            false => Layer { scissor: PixelRect::default(), ..open.layer },
        }
    }

    /// Calls `draw` as a planned frame would: with the layer's viewport and scissor set, whatever the host has set
    /// since, and not at all if nothing that it draws can be seen.
    pub fn draw(&mut self, draw: impl FnOnce(&Layer)) -> Result<()> {
        self.context.tree.check_draw()?;
        let layer = self.layer();
        if !Area::from(layer.scissor).is_empty() {
            let backend = &mut *self.context.store.backend;
            backend.suspend_host();
            backend.yield_to_host(&layer);
            draw(&layer);
            backend.resume_host(&layer);
        }
        Ok(())
    }

    fn after_call(&mut self, result: Result<()>, hand_over: fn(&mut dyn Backend, &Layer)) -> Result<()> {
        if result.is_err() {
            self.context.discard_graph();
        }
        let layer = self.layer();
        hand_over(&mut *self.context.store.backend, &layer);
        result
    }

    /// What a chain that begins now has to obey: what the host `described`, and what its API tells.
    fn parent_state(&mut self, described: ParentState) -> ParentState {
        let (layer, found) = (self.layer(), self.context.store.backend.suspend_host());
        // A layer's own scissor is no clip of the host's: the chains inside spill past it.
        let is_hosts =
            |scissor: &PixelRect| self.context.tree.open_chains() == 0 || *scissor != layer.scissor;
        let to_target = [0, 1].map(|axis| layer.origin[axis] - layer.offset[axis]);
        let scissor = found.scissor.filter(is_hosts).map(|scissor| Area::from(scissor).shift(to_target));
        let scissor = scissor.into_iter().chain(described.scissor.map(Area::from)).reduce(Area::intersect);
        let has_stencil = layer.format.depth.is_some_and(Format::has_stencil);
        let stencil = described.stencil.or(found.stencil.filter(|_| has_stencil));
        ParentState { scissor: scissor.map(Area::into), stencil, ..described }
    }

    /// Opens a chain and switches to its layer. Its opacity applies once, after its last effect.
    ///
    /// A chain that fails is open all the same, with an empty scissor: end it as any other.
    pub fn begin_chain(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        let desc = &ChainDesc { parent: self.parent_state(desc.parent), ..*desc };
        let context = &mut *self.context;
        let result = context.tree.open(desc, opacity, &context.store);
        let result =
            result.and_then(|()| context.tree.current().map_or(Ok(()), |id| context.enter_chain(id, desc)));
        self.after_call(result, |backend, layer| backend.yield_to_host(layer))
    }

    /// Opens a chain that draws nothing, in place of one that the host has failed to describe.
    pub fn skip_chain(&mut self) {
        self.context.store.backend.suspend_host();
        self.context.tree.refuse();
        let layer = self.layer();
        self.context.store.backend.yield_to_host(&layer);
    }

    /// Closes the innermost chain: runs its effects, resumes its parent's pass, and composites it.
    pub fn end_chain(&mut self) -> Result<()> {
        let context = &mut *self.context;
        let result = context
            .tree
            .close()
            .and_then(|id| id.map_or(Ok(()), |id| context.leave_chain(id, self.commands)));
        self.after_call(result, |backend, layer| backend.resume_host(layer))
    }

    /// Ends the target's pass, and leaves the frame's images in the states that were asked for. The frame is over
    /// even on an error; chains that are still open are one, and are not drawn.
    pub fn end(self) -> Result<()> {
        let context = self.context;
        context.store.backend.end_render_pass();
        context.close_layers(0);
        context.output.return_imports();
        let plan = context.prepare();
        if let Ok(plan) = &plan {
            walk(
                &mut *context.store.backend,
                Job { plan, draws: &context.output.draws },
                Stop::AtEnd,
                &mut |_, _| {},
            );
        }
        context.end_frame(plan.is_ok());
        plan?;
        let open = context.tree.open_chains();
        ensure!(open == 0, InvalidState, "the frame is ended with {open} of its chains still open");
        Ok(())
    }
}
