//! Takes graphs to the backend: numbers the frames, finds each graph's plan, and counts what it costs.

use std::sync::Arc;

use super::options::{Options, Stats};
use super::plans::Plans;
use crate::backend::{Backend, Commands, Job};
use crate::chain::{Optimizations, Output};
use crate::error::Result;
use crate::graph::{CompileOptions, Plan, PlanId};

pub(super) struct Executor {
    pub plans: Plans,
    /// The number of the latest frame that was recorded, or is being.
    pub frame: u64,
    /// Whether the backend's frame is open.
    pub is_recording: bool,
    /// Whether that frame has got as far as a walk. If it ends sooner, it gives its number back.
    pub has_walked: bool,
    pub stats: Stats,
}

impl Executor {
    pub fn new(options: &Options) -> Self {
        let compile = CompileOptions {
            cull: options.optimizations.contains(Optimizations::CULL),
            alias: options.optimizations.contains(Optimizations::ALIAS),
            merge: options.optimizations.contains(Optimizations::FUSE),
        };
        let plans = Plans::new(compile, options.verify);
        Self { plans, frame: 0, is_recording: false, has_walked: false, stats: Stats::default() }
    }

    pub fn begin_frame(&mut self, backend: &mut dyn Backend, commands: Option<Commands>) -> Result<()> {
        backend.begin_frame(self.frame + 1, commands)?;
        (self.frame, self.stats) = (self.frame + 1, Stats::default());
        (self.is_recording, self.has_walked) = (true, false);
        Ok(())
    }

    /// The plan of a graph, made ready to walk. Nothing after this can fail. `layer_bytes` is what open layers take.
    pub fn prepare(
        &mut self,
        backend: &mut dyn Backend,
        (output, known): (&Output, Option<PlanId>),
        layer_bytes: u64,
    ) -> Result<Arc<Plan>> {
        let (Output { graph, draws, .. }, stats) = (output, &mut self.stats);
        let plan = self.plans.get((graph, known), draws, backend, &mut stats.compiled_graphs)?;
        backend.prepare(Job { plan: &plan, draws })?;
        stats.transient_bytes = stats.transient_bytes.max(plan.transient_bytes() + layer_bytes);
        stats.peak_live_bytes = stats.peak_live_bytes.max(plan.peak_live_bytes + layer_bytes);
        stats.unaliased_bytes += plan.unaliased_bytes;
        stats.add_traffic(Job { plan: &plan, draws });
        self.has_walked = true;
        Ok(plan)
    }

    /// Ends the backend's frame, if one is open.
    pub fn end_recording(&mut self, backend: &mut dyn Backend) {
        if std::mem::take(&mut self.is_recording) {
            backend.end_frame();
            // The host will neither submit nor retire it, and all that is let go from now on would wait for that.
            self.frame -= u64::from(!self.has_walked);
            let (counts, stats) = (backend.counts(), &mut self.stats);
            (stats.render_passes, stats.draws, stats.barrier_calls) =
                (counts.render_passes, counts.draws, counts.barrier_calls);
        }
    }
}
