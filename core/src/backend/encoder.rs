//! The parts of a backend that record.

use std::ops::Range;

use super::device::{Commands, Job};
use crate::chain::ParentState;
use crate::draw::Copy;
use crate::geometry::PixelRect;
use crate::graph::{PassId, RenderPass, Transition};
use crate::layer::Layer;

/// Records the job that the device has prepared.
pub(crate) trait Encoder {
    /// The recording goes on in the host's own render pass, for the external pass of the prepared job.
    fn enter_external(&mut self, job: Job<'_>, pass: PassId, commands: Commands);
    /// Comes before each step and after the last, even if `transitions` is empty.
    fn barrier(&mut self, job: Job<'_>, transitions: &[Transition]);
    /// Starts the plan's step with this index, which is `render_pass`.
    fn begin_render_pass(&mut self, job: Job<'_>, step: usize, render_pass: &RenderPass);
    fn next_subpass(&mut self, job: Job<'_>, pass: PassId);
    /// Needs nothing of the job, which in inline mode may since have been replaced.
    fn end_render_pass(&mut self);
    /// Starts a compute or transfer pass.
    fn begin_commands(&mut self, job: Job<'_>, pass: PassId);
    fn end_commands(&mut self);
    /// Draws these of the job's runs.
    fn draw_quads(&mut self, job: Job<'_>, runs: Range<usize>);
    fn copy(&mut self, job: Job<'_>, copy: &Copy);
    /// Starts the job's read-back with this index.
    fn read_back(&mut self, job: Job<'_>, index: usize);
}

/// What the host finds when it has control. Only OpenGL, where the two share one state, has more to do than yield.
pub(crate) trait HostState {
    /// The host draws next, into `layer`, and may change any state.
    fn yield_to_host(&mut self, layer: &Layer);
    /// An inline chain begins. Where the API keeps the host's scissor and stencil test, this tells them, with
    /// the scissor in the open pass's pixels, and remembers them for [`HostState::resume_host`].
    fn suspend_host(&mut self) -> ParentState {
        ParentState::default()
    }
    /// Yields to the host with the tests that it had at the matching [`HostState::suspend_host`], or with none
    /// open, when the frame began.
    fn resume_host(&mut self, layer: &Layer) {
        self.yield_to_host(layer);
    }
    /// Where the API keeps the host's scissor and stencil test, quads obey them as they are now, until the pass ends or
    /// this is called again. It tells the scissor.
    fn inherit_tests(&mut self) -> Option<PixelRect> {
        None
    }
    /// The host has control, outside any pass, until the external pass.
    fn await_external(&mut self) {}
}
