//! The part of a backend that owns objects.

use std::sync::Arc;

use super::workarounds::{Overrides, Workarounds};
use crate::draw::{Draws, ImageKey, Limits, Pipeline, Subject};
use crate::error::Result;
use crate::graph::{ImageDesc, Memory, PassId, Plan, PlanId, Queue, ResourceOptions, Usage, Work};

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
    pub workarounds: Overrides,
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
    /// When it began, after the first step of its frame did.
    pub start: std::time::Duration,
    /// From when all before it on its queue had ended, to its own end.
    pub duration: std::time::Duration,
    /// Where it ran.
    pub queue: Queue,
}

impl PassTiming {
    /// The name of the step's first pass. One that the frame has had already is numbered, as in "bloom (2)".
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

impl Job<'_> {
    /// The pass that the host begins and ends itself, if there is one. It is always the last.
    pub fn external_pass(&self) -> Option<PassId> {
        match self.plan.steps.last()?.work {
            Work::External(pass) => Some(pass),
            _ => None,
        }
    }
}

/// Owns a graphics API's objects and their caches.
///
/// A frame is `begin_frame`, then for each of its graphs `prepare` and a walk, then `end_frame`. All plans
/// share one set of heaps, and the backend orders a plan after the one that used them last. All that can
/// fail happens before the walk. Once its caches are warm, nothing allocates.
pub(crate) trait Device: Memory {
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
    /// Whether `R8Unorm` can be drawn to, and pays. It saves a GPU bandwidth, but llvmpipe takes half as long again to
    /// filter it as `Rgba8Unorm`.
    fn has_one_channel_images(&self) -> bool {
        true
    }
    fn has_second_queue(&self) -> bool {
        false
    }
    /// Whether the host is told of each step's name as it is recorded.
    fn has_pass_hook(&self) -> bool {
        false
    }
    fn workarounds(&self) -> Workarounds {
        Workarounds::empty()
    }
    fn compiler(&self) -> Arc<dyn Compiler>;

    /// Makes an image that outlives plans. It starts `Undefined`.
    fn create_image(
        &mut self,
        desc: &ImageDesc,
        usage: Usage,
        options: ResourceOptions,
        name: &str,
    ) -> Result<ImageKey>;
    /// The shape of an image that was made or imported, and what it may be used for.
    fn image(&self, key: ImageKey) -> Option<(ImageDesc, Usage)>;
    /// The slices of such an image, if it is 3D; otherwise 0.
    fn image_depth(&self, _key: ImageKey) -> u32 {
        0
    }
    /// The key dies at once; the objects behind it, once the frames so far are retired.
    fn release_image(&mut self, key: ImageKey);

    /// Starts the frame with this number, which is greater than all before it. On failure none is open. With no
    /// `commands`, it is to be recorded in ranges.
    fn begin_frame(&mut self, frame: u64, commands: Option<Commands>) -> Result<()>;
    /// Makes all that the walk needs, and records nothing. An earlier job's render pass may still be open.
    fn prepare(&mut self, job: Job<'_>) -> Result<()>;
    fn end_frame(&mut self);

    fn counts(&self) -> Counts;
    /// The steps of the latest retired frame, if timings are on.
    fn timings(&self) -> &[PassTiming];
    /// The oldest read-back that has arrived, and its bytes.
    fn pop_read_back(&mut self) -> Option<(Subject, Vec<u8>)>;
    /// The GPU has finished this frame and all before it, or will never run them.
    fn retire(&mut self, frame: u64);
    /// The plan will not run again.
    fn forget_plan(&mut self, plan: PlanId);
    /// Lets go of every heap and cached object, once the frames so far are retired. Images with keys stay.
    fn trim(&mut self);
    /// The bytes of device memory that it holds.
    fn allocated_bytes(&self) -> u64;
}
