//! Records runs of a prepared job's steps into several command buffers, on several threads at once.
//!
//! Each run has a [`Recorder`] to itself. What they share is locked only while the library writes its own uniforms, so the
//! host's callbacks run side by side.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use ash::vk;

use super::bound::BoundPlan;
use super::prepare::Prepared;
use super::read_backs::ReadBacks;
use super::record::{HeapWait, Recorder};
use super::uniforms::Ring;
use crate::backend::{Commands, Counts, Encoder, Host, HostState, Job, walk_step};
use crate::draw::{Copy, Quad};
use crate::graph::{PassId, RenderPass, Transition};
use crate::layer::Layer;

pub(super) struct Shared<'a> {
    pub prepared: &'a mut Prepared,
    /// There is one whenever the job has a quad.
    pub ring: Option<&'a mut Ring>,
    pub read_backs: &'a mut ReadBacks,
    pub counts: &'a mut Counts,
}

pub(crate) struct Ranges<'a> {
    pub(super) job: Job<'a>,
    pub(super) bound: &'a BoundPlan,
    pub(super) heap_wait: Option<HeapWait>,
    pub(super) shared: Mutex<Shared<'a>>,
    /// Those that are idle.
    pub(super) recorders: &'a Mutex<Vec<Recorder>>,
    pub(super) new_recorder: &'a (dyn Fn() -> Recorder + Sync),
}

/// A host's panic leaves both of these whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ranges<'_> {
    /// Records these steps. The index after the last step's stands for the plan's last barrier call.
    ///
    /// # Safety
    ///
    /// `commands` is recording for their queue, outside a render pass, and no step is recorded twice.
    pub unsafe fn record(&self, steps: Range<usize>, commands: vk::CommandBuffer, host: Host<'_>) {
        let (job, idle) = (self.job, lock(self.recorders).pop());
        let mut run = Run { ranges: self, recorder: idle.unwrap_or_else(self.new_recorder) };
        run.recorder.begin_frame(commands);
        run.recorder.begin_job(steps.start, self.heap_wait);
        for index in steps {
            run.recorder.queue = job.plan.queue_of(index);
            match job.plan.steps.get(index) {
                Some(step) => {
                    walk_step(&mut run, job, (index, step), false, host);
                    run.recorder.release(self.bound, &step.releases);
                }
                None => run.barrier(job, &job.plan.exit_transitions),
            }
        }
        let Counts { render_passes, draws, barrier_calls } = run.recorder.counts;
        let total = &mut *lock(&self.shared);
        total.counts.render_passes += render_passes;
        total.counts.draws += draws;
        total.counts.barrier_calls += barrier_calls;
        lock(self.recorders).push(run.recorder);
    }
}

struct Run<'a, 'b> {
    ranges: &'a Ranges<'b>,
    recorder: Recorder,
}

impl Encoder for Run<'_, '_> {
    fn enter_external(&mut self, _: Job<'_>, _: PassId, _: Commands) {
        unreachable!("a graph of the host's has no external pass")
    }

    fn barrier(&mut self, job: Job<'_>, transitions: &[Transition]) {
        self.recorder.barrier(job.plan, self.ranges.bound, transitions);
    }

    fn begin_render_pass(&mut self, job: Job<'_>, step: usize, render_pass: &RenderPass) {
        self.recorder.begin_render_pass(job, self.ranges.bound, step, render_pass);
    }

    fn next_subpass(&mut self, job: Job<'_>, pass: PassId) {
        self.recorder.next_subpass(&job.draws.passes[pass.index()].name);
    }

    fn end_render_pass(&mut self) {
        self.recorder.end_render_pass();
    }

    fn begin_commands(&mut self, job: Job<'_>, pass: PassId) {
        self.recorder.begin_step(&job.draws.passes[pass.index()].name);
    }

    fn end_commands(&mut self) {
        self.recorder.end_step();
    }

    fn draw_quads(&mut self, job: Job<'_>, quads: &[Quad]) {
        // Each batch takes its own size from what the job has reserved, so their order does not matter.
        if let Shared { prepared, ring: Some(ring), .. } = &mut *lock(&self.ranges.shared) {
            self.recorder.draw_quads(job, prepared, ring, quads);
        }
    }

    fn copy(&mut self, _: Job<'_>, copy: &Copy) {
        self.recorder.copy(self.ranges.bound, copy);
    }

    fn read_back(&mut self, job: Job<'_>, index: usize) {
        self.recorder.read_back(
            self.ranges.bound,
            lock(&self.ranges.shared).read_backs,
            &job.draws.read_backs[index],
        );
    }
}

impl HostState for Run<'_, '_> {
    fn yield_to_host(&mut self, layer: &Layer) {
        self.recorder.yield_to_host(layer);
    }
}
