//! Records runs of a prepared job's steps into several command buffers, on several threads at once.
//!
//! Each run has a [`Recorder`] to itself. What they share is locked only while the library writes its own uniforms, so the
//! host's callbacks run side by side.

use std::ops::Range;
use std::sync::Mutex;

use ash::vk;

use super::bound::BoundPlan;
use super::encoder::{Recording, Shared};
use super::lock::lock;
use super::record::Recorder;
use super::transitions::HeapWait;
use crate::backend::{Counts, Encoder, Host, Job, walk_step};

pub(crate) struct Ranges<'a> {
    pub(super) job: Job<'a>,
    pub(super) bound: &'a BoundPlan,
    pub(super) heap_wait: Option<HeapWait>,
    pub(super) shared: Mutex<Shared<'a>>,
    /// The frame's.
    pub(super) counts: Mutex<&'a mut Counts>,
    /// Those that are idle.
    pub(super) recorders: &'a Mutex<Vec<Recorder>>,
    pub(super) new_recorder: &'a (dyn Fn() -> Recorder + Sync),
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
        run.recorder.precede_barriers();
        run.recorder.begin_job(steps.start, self.heap_wait);
        for index in steps {
            run.recorder.transitions.queue = job.plan.queue_of(index);
            match job.plan.steps.get(index) {
                Some(step) => {
                    walk_step(&mut run, job, (index, step), false, host);
                    run.recorder.release(self.bound, &step.releases);
                }
                None => run.barrier(job, &job.plan.exit_transitions),
            }
        }
        let Counts { render_passes, draws, barrier_calls } = run.recorder.counts;
        let total = &mut *lock(&self.counts);
        total.render_passes += render_passes;
        total.draws += draws;
        total.barrier_calls += barrier_calls;
        lock(self.recorders).push(run.recorder);
    }
}

struct Run<'a, 'b> {
    ranges: &'a Ranges<'b>,
    recorder: Recorder,
}

impl Recording for Run<'_, '_> {
    fn recorder(&mut self) -> (&mut Recorder, &BoundPlan) {
        (&mut self.recorder, self.ranges.bound)
    }

    fn share(&mut self, work: impl FnOnce(&mut Recorder, &BoundPlan, &mut Shared<'_>)) {
        work(&mut self.recorder, self.ranges.bound, &mut lock(&self.ranges.shared));
    }
}
