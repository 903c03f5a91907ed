//! The walk's calls, for a whole job and for a range of one alike.

use std::ops::Range;

use ash::vk::{self, Handle};

use super::bound::BoundPlan;
use super::prepare::Prepared;
use super::read_backs::ReadBacks;
use super::record::Recorder;
use super::uniforms::Ring;
use crate::backend::{Commands, Encoder, HostState, Job};
use crate::draw::Copy;
use crate::graph::{PassId, RenderPass, Transition};
use crate::layer::Layer;

/// What all of a job's recorders write to.
pub(super) struct Shared<'a> {
    pub prepared: &'a mut Prepared,
    /// There is one whenever the job has a quad.
    pub ring: Option<&'a mut Ring>,
    pub read_backs: &'a mut ReadBacks,
}

/// Whatever has a recorder, and a prepared job for it.
pub(super) trait Recording {
    fn recorder(&mut self) -> (&mut Recorder, &BoundPlan);
    /// Calls `work`, which has the shared part to itself.
    fn share(&mut self, work: impl FnOnce(&mut Recorder, &BoundPlan, &mut Shared<'_>));
}

/// None if they are null, or of another API.
pub(super) fn command_buffer(commands: Commands) -> Option<vk::CommandBuffer> {
    match commands {
        Commands::Vulkan(commands) => Some(commands).filter(|commands| !commands.is_null()),
        #[cfg(feature = "gl")]
        Commands::Gl => None,
    }
}

impl<R: Recording> Encoder for R {
    fn enter_external(&mut self, job: Job<'_>, pass: PassId, commands: Commands) {
        let commands = command_buffer(commands).expect("the context checks whose commands they are");
        self.recorder().0.enter_external(job.draws.passes[pass.index()].size, commands);
    }

    #[inline(always)]
    fn barrier(&mut self, job: Job<'_>, _: &[Transition]) {
        let (recorder, bound) = self.recorder();
        recorder.barrier(job.plan, bound);
    }

    #[inline(always)]
    fn begin_render_pass(&mut self, job: Job<'_>, step: usize, render_pass: &RenderPass) {
        let (recorder, bound) = self.recorder();
        recorder.begin_render_pass(job, bound, step, render_pass);
    }

    fn next_subpass(&mut self, job: Job<'_>, pass: PassId) {
        self.recorder().0.next_subpass(&job.draws.passes[pass.index()].name);
    }

    #[inline(always)]
    fn end_render_pass(&mut self) {
        self.recorder().0.end_render_pass();
    }

    fn begin_commands(&mut self, job: Job<'_>, pass: PassId) {
        self.recorder().0.begin_step(&job.draws.passes[pass.index()].name);
    }

    fn end_commands(&mut self) {
        self.recorder().0.end_step();
    }

    fn draw_quads(&mut self, job: Job<'_>, runs: Range<usize>) {
        // Each batch takes its own size from what the job has reserved, so their order does not matter.
        self.share(|recorder, _, shared| {
            if let Some(ring) = &mut shared.ring {
                recorder.draw_quads(job, shared.prepared, ring, runs);
            }
        });
    }

    fn copy(&mut self, _: Job<'_>, copy: &Copy) {
        let (recorder, bound) = self.recorder();
        recorder.copy(bound, copy);
    }

    fn read_back(&mut self, job: Job<'_>, index: usize) {
        self.share(|recorder, bound, shared| {
            recorder.read_back(bound, shared.read_backs, &job.draws.read_backs[index])
        });
    }
}

impl<R: Recording> HostState for R {
    #[inline(always)]
    fn yield_to_host(&mut self, layer: &Layer) {
        self.recorder().0.yield_to_host(layer);
    }
}
