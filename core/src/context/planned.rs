//! Planned mode: calls only describe, and the whole frame is one graph.

use super::{Context, Phase, Target};
use crate::backend::{Commands, Job, Stop, walk, walk_external};
use crate::chain::{ChainDesc, Screen, Start, Surface, View};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::layer::Layer;

/// A frame that is being described. Nothing is recorded until [`Frame::record`]; without that, the next frame
/// replaces it.
#[derive(Debug)]
pub struct Frame<'a> {
    context: &'a mut Context,
}

impl Context {
    /// Begins a planned frame. The library begins and ends every pass, the target's too.
    pub fn begin_frame(&mut self, target: &Target, view: &View) -> Result<Frame<'_>> {
        self.abandon_frame()?;
        let (target, start) = self.store.check_target(target)?;
        self.begin_hosted_frame(target.size, target.format, view)?;
        self.store.guard(&target);
        self.phase = Phase::Describing(target.surface(&mut self.output, "target"), start);
        Ok(Frame { context: self })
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
        self.abandon_frame()?;
        self.start_tree(
            Screen::new(size, format, view, self.store.backend.bottom_up())?,
            view.forbid_compiling,
            false,
        )?;
        self.phase = Phase::Describing(Surface::bare(size, format), Start::RESUMED);
        Ok(Frame { context: self })
    }

    /// The planned frame that is being described, for hosts that cannot keep a borrow.
    pub fn frame(&mut self) -> Result<Frame<'_>> {
        ensure!(
            matches!(self.phase, Phase::Describing(..)),
            InvalidState,
            "no planned frame is being described"
        );
        Ok(Frame { context: self })
    }

    /// Records the draws of a hosted frame that go straight into the host's pass.
    ///
    /// # Safety
    ///
    /// As for [`Frame::record`], but `commands` is inside a pass of the size and format that the frame was begun
    /// with, and runs after the commands that the layers were recorded into.
    #[allow(unsafe_code)]
    pub unsafe fn record_root(
        &mut self,
        commands: Commands,
        mut draw: impl FnMut(u64, &Layer),
    ) -> Result<()> {
        let Phase::AwaitingRoot(plan, recorded_into) = &self.phase else {
            return Err(error!(InvalidState, "no hosted frame has had its layers recorded"));
        };
        ensure!(
            commands.is_like(*recorded_into),
            InvalidHandle,
            "{commands:?} is not what this context records into"
        );
        let plan = plan.clone();
        self.phase = Phase::Recording;
        walk_external(
            &mut *self.store.backend,
            Job { plan: &plan, draws: &self.output.draws },
            commands,
            &mut draw,
        );
        self.end_frame(true);
        Ok(())
    }

    fn record(&mut self, commands: Commands, draw: &mut dyn FnMut(u64, &Layer)) -> Result<()> {
        let Phase::Describing(target, start) = self.phase else {
            unreachable!("a `Frame` is being described")
        };
        ensure!(!self.graph.is_open(), InvalidState, "a tree is recorded with its graph, not by itself");
        let open = self.tree.open_chains();
        ensure!(open == 0, InvalidState, "the frame is ended with {open} of its chains still open");
        self.schedule(|scheduler| scheduler.tree(target, start))?;
        self.start_recording(commands)?;
        let plan = self.prepare()?;
        self.plan = Some(plan.clone());
        walk(&mut *self.store.backend, Job { plan: &plan, draws: &self.output.draws }, Stop::AtEnd, draw);
        match target.color {
            Some(_) => self.end_frame(true),
            None => {
                self.store.backend.await_external();
                self.phase = Phase::AwaitingRoot(plan, commands);
            }
        }
        Ok(())
    }
}

impl Frame<'_> {
    /// Adds a draw of the host's to the innermost open chain, or to the target. [`Frame::record`] hands the tag
    /// back, unless nothing that it draws can be seen.
    pub fn draw(&mut self, tag: u64) -> Result<()> {
        let Context { graph, tree, .. } = self.context;
        if graph.is_open() { graph.add_draw(tree, tag) } else { tree.draw(tag) }
    }

    /// Opens a chain. Its opacity applies once, after its last effect.
    ///
    /// A chain that fails is open all the same, and draws nothing: end it as any other.
    pub fn begin_chain(&mut self, desc: &ChainDesc<'_>, opacity: f32) -> Result<()> {
        self.context.tree.open(desc, opacity, &self.context.store)
    }

    /// Opens a chain that draws nothing, in place of one that the host has failed to describe.
    pub fn skip_chain(&mut self) {
        self.context.tree.refuse();
    }

    /// Closes the innermost chain.
    pub fn end_chain(&mut self) -> Result<()> {
        let Context { tree, store, .. } = self.context;
        tree.close()?.map_or(Ok(()), |chain| tree.lower(chain, store))
    }

    /// Records the frame, and calls `draw` for each of the host's draws, inside the pass that it belongs in.
    ///
    /// The draws of one layer come in their order, but layers come before their parents. Each call finds the
    /// layer's viewport and scissor set, and must bind all else that it needs. On an error nothing is recorded.
    ///
    /// # Safety
    ///
    /// `commands` belongs to the context's device and is recording, outside any render pass; with OpenGL, the
    /// context is current. The frame's images are in the states that were given for them. `draw` records nothing
    /// that is invalid inside a render pass, and does not end the pass.
    #[allow(unsafe_code)]
    pub unsafe fn record(self, commands: Commands, mut draw: impl FnMut(u64, &Layer)) -> Result<()> {
        self.context.record(commands, &mut draw).inspect_err(|_| self.context.end_frame(false))
    }
}
