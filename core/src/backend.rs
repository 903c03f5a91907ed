//! What a graphics API has to provide, and the only loop that walks a [`Plan`].

use std::any::Any;
use std::sync::Arc;

use crate::chain::ParentState;
pub use crate::draw::Limits;
use crate::draw::{Copy, Draws, ImageKey, Item, Pipeline, Quad};
use crate::error::Result;
use crate::graph::{ImageDesc, Memory, PassId, Plan, PlanId, RenderPass, Transition, Usage, Work};
use crate::layer::Layer;

/// Where a frame's commands go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Commands {
    /// A primary command buffer that is recording.
    #[cfg(feature = "vulkan")]
    Vulkan(ash::vk::CommandBuffer),
    /// The current OpenGL context.
    #[cfg(feature = "gl")]
    Gl,
}

impl Commands {
    /// Whether a backend that took `other` can take these.
    pub(crate) fn is_like(self, other: Self) -> bool {
        #[cfg(feature = "vulkan")]
        if self == Self::Vulkan(ash::vk::CommandBuffer::null()) {
            return false;
        }
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

/// What a backend does to help find faults, and what it may be told to leave out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Diagnostics {
    /// Fill with garbage whatever the plan leaves undefined, so that a wrong load or store shows.
    pub garbage: bool,
    /// Name images and label passes, for frame debuggers.
    pub labels: bool,
    /// Time each step on the GPU.
    pub timings: bool,
    /// Draw quads that are alike in one call, where the device can.
    pub instancing: bool,
}

/// What a backend recorded in the latest frame, counted at its calls. Garbage fills are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub render_passes: u32,
    /// The library's own calls, each of one quad or of many instances.
    pub draws: u32,
    pub barrier_calls: u32,
}

/// How long the GPU took over one step of a frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PassTiming {
    pub(crate) name: crate::draw::Name,
    /// From the end of the step before to the end of this one.
    pub duration: std::time::Duration,
}

impl PassTiming {
    /// The name of the step's first pass.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// Makes a backend's pipelines ahead of their use, from any thread.
///
/// A pipeline has a plain form, for one quad, and an instanced form. Either can draw any of its quads. A frame makes
/// the instanced form once it has quads to put together, and the plain form only if there is neither.
pub(crate) trait Compiler: Send + Sync {
    /// Does as much for both forms as can be done off the recording thread, and keeps the result for `prepare`.
    fn warm(&self, pipeline: &Pipeline) -> Result<()>;
    /// Whether `warm`, or an earlier frame, has made it. A yes is a promise that no frame will compile anything for it:
    /// if it has only its plain form, that draws all its quads until `warm` is called.
    fn is_warm(&self, pipeline: &Pipeline) -> bool;
}

/// A plan with the draws that go with it in this frame.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub plan: &'a Plan,
    pub draws: &'a Draws,
}

/// Owns a graphics API's objects and their caches, and schedules nothing.
///
/// A frame is `begin_frame`, then for each of its graphs `prepare` and a walk, then `end_frame`. All plans
/// share one set of heaps, and the backend orders a plan after the one that used them last. All that can
/// fail happens before the walk. Once its caches are warm, nothing allocates.
pub(crate) trait Backend: Any + Memory + Send {
    fn limits(&self) -> Limits;
    /// Whether the first row of an attachment is shown at the bottom.
    fn bottom_up(&self) -> bool;
    /// Whether the host's draws work in a layer of any format.
    fn has_free_formats(&self) -> bool {
        false
    }
    /// Whether `Rgba16Float` can be drawn to and filtered linearly. Vulkan requires both.
    fn has_half_float_layers(&self) -> bool {
        true
    }
    fn compiler(&self) -> Arc<dyn Compiler>;

    /// Makes an image that outlives plans. It starts `Undefined`.
    fn create_image(&mut self, desc: &ImageDesc, usage: Usage, name: &str) -> Result<ImageKey>;
    /// The shape of an image that was made or imported, and what it may be used for.
    fn image(&self, key: ImageKey) -> Option<(ImageDesc, Usage)>;
    /// The key dies at once; the objects behind it, once the frames so far are retired.
    fn release_image(&mut self, key: ImageKey);

    /// Starts the frame with this number, which is greater than all before it. On failure none is open.
    fn begin_frame(&mut self, frame: u64, commands: Commands) -> Result<()>;
    /// Makes all that the walk needs, and records nothing. An earlier job's render pass may still be open.
    fn prepare(&mut self, job: Job<'_>) -> Result<()>;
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
    fn draw_quads(&mut self, job: Job<'_>, quads: &[Quad]);
    fn copy(&mut self, job: Job<'_>, copy: &Copy);
    /// The host draws next, into `layer`, and may change any state.
    fn yield_to_host(&mut self, layer: &Layer);
    /// An inline chain begins. Where the API keeps the host's scissor and stencil test, this tells them, with
    /// the scissor in the open pass's pixels, and remembers them for [`Backend::resume_host`].
    fn suspend_host(&mut self) -> ParentState {
        ParentState::default()
    }
    /// Yields to the host with the tests that it had at the matching [`Backend::suspend_host`], or with none
    /// open, when the frame began.
    fn resume_host(&mut self, layer: &Layer) {
        self.yield_to_host(layer);
    }
    /// The host has control, outside any pass, until the external pass.
    fn await_external(&mut self) {}
    fn end_frame(&mut self);

    fn counts(&self) -> Counts;
    /// The steps of the latest retired frame, if timings are on.
    fn timings(&self) -> &[PassTiming];
    /// The GPU has finished this frame and all before it, or will never run them.
    fn retire(&mut self, frame: u64);
    /// The plan will not run again.
    fn forget_plan(&mut self, plan: PlanId);
    /// Lets go of every heap and cached object, once the frames so far are retired. Images with keys stay.
    fn trim(&mut self);
    /// The bytes of device memory that it holds.
    fn allocated_bytes(&self) -> u64;

    /// Records a job that is prepared. No backend overrides this. It is here so that each gets a copy of the loop,
    /// with no dynamic call in it.
    fn walk(&mut self, job: Job<'_>, stop: Stop, host: Host<'_>) {
        walk_steps(self, job, stop, host);
    }
}

/// Called for each of the host's draws, with its tag.
pub(crate) type Host<'a> = &'a mut dyn FnMut(u64, &Layer);

/// Where a walk stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At the end of the plan, or just before its external pass.
    AtEnd,
    /// Inside the last render pass, which stays open for the host. The plan has no exit transitions.
    InLastPass,
}

fn walk_steps<B: Backend + ?Sized>(backend: &mut B, job: Job<'_>, stop: Stop, host: Host<'_>) {
    for (index, step) in job.plan.steps.iter().enumerate() {
        backend.barrier(job, &step.transitions);
        match &step.work {
            Work::Render(render_pass) => {
                backend.begin_render_pass(job, index, render_pass);
                for (number, subpass) in render_pass.subpasses.iter().enumerate() {
                    if number > 0 {
                        backend.next_subpass(job, subpass.pass);
                    }
                    walk_pass(backend, job, subpass.pass, host);
                }
                if stop == Stop::InLastPass && index + 1 == job.plan.steps.len() {
                    return;
                }
                backend.end_render_pass();
            }
            Work::Commands(pass) => {
                backend.begin_commands(job, *pass);
                walk_pass(backend, job, *pass, host);
                backend.end_commands();
            }
            Work::External(_) => return,
        }
    }
    backend.barrier(job, &job.plan.exit_transitions);
}

/// Records the external pass of a job whose walk has stopped before it.
pub(crate) fn walk_external(backend: &mut dyn Backend, job: Job<'_>, commands: Commands, host: Host<'_>) {
    if let Some(Work::External(pass)) = job.plan.steps.last().map(|step| &step.work) {
        backend.enter_external(job, *pass, commands);
        walk_pass(backend, job, *pass, host);
    }
}

#[inline(always)]
fn walk_pass<B: Backend + ?Sized>(backend: &mut B, job: Job<'_>, pass: PassId, host: Host<'_>) {
    for item in job.draws.items_of(pass) {
        match item {
            Item::Host { tag, layer } => {
                let layer = &job.draws.layers[*layer as usize];
                backend.yield_to_host(layer);
                host(*tag, layer);
            }
            Item::Quads(run) => {
                backend.draw_quads(job, &job.draws.quads[run.start as usize..run.end as usize])
            }
            Item::Copy(copy) => backend.copy(job, copy),
        }
    }
}
