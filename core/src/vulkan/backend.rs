//! The [`Backend`] on a host's Vulkan device: frames, and when things are let go.

use std::sync::{Arc, Mutex};

use ash::vk::{self, Handle};

use super::barriers::HeapOrder;
use super::bound::BoundPlan;
use super::device::Device;
use super::encoder::{Recording, Shared, command_buffer};
use super::lock::lock;
use super::pipelines::VECTOR_BYTES;
use super::prepare::{Objects, Prepared};
use super::ranges::Ranges;
use super::read_backs::ReadBacks;
use super::record::Recorder;
use super::resources::Backing;
use super::timer::Timer;
use super::transitions::HeapWait;
use super::uniforms::WINDOW;
use super::views::{ViewKey, Viewer};
use super::{BufferInfo, DeviceInfo, ImageInfo};
use crate::backend::{self, Commands, Compiler, Counts, Diagnostics, Job, Limits, PassTiming, Workarounds};
use crate::draw::{Binding, BufferKey, ImageKey, Subject};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::graph::{
    ImageDesc, Memory, PlanId, RenderPass, Requirements, ResourceDesc, ResourceId, ResourceOptions,
    Subresources, Usage, ViewDesc,
};
use crate::shader::MAX_TEXTURES;

const MAX_UNRETIRED_FRAMES: u64 = 4096;
/// Memory is reviewed after this many calls of `retire`. Those follow the display; frames follow the cameras.
const REVIEW_PERIOD: u32 = 128;
/// The number of transient resources is checked after this many.
const TENANT_PERIOD: u32 = 8;

pub(crate) struct VulkanBackend {
    objects: Objects,
    recorder: Recorder,
    /// Those of the threads that have recorded ranges, idle.
    more_recorders: Mutex<Vec<Recorder>>,
    diagnostics: Diagnostics,
    prepared: Prepared,
    heap_wait: Option<HeapWait>,
    read_backs: ReadBacks,
    timer: Option<Arc<Mutex<Timer>>>,
    timings: Vec<PassTiming>,
    heap_order: HeapOrder,
    /// The latest frame that was begun.
    frame: u64,
    recording: bool,
    retired: u64,
    /// The frame of the last review, and how often `retire` has moved on since.
    review: (u64, u32),
    /// How often `retire` has moved on since the transient resources were counted.
    uncounted: u32,
}

impl VulkanBackend {
    /// # Safety
    ///
    /// `info` is true, and its objects outlive the backend. All command buffers that it is given are recording,
    /// and run in order on one queue. When it is dropped, the GPU has finished them.
    pub unsafe fn new(info: &DeviceInfo<'_>, diagnostics: Diagnostics) -> Result<Self> {
        ensure!(
            info.root_pass.is_none_or(|root| !root.render_pass.is_null()),
            InvalidHandle,
            "the root render pass is null"
        );
        // SAFETY: the caller's promise.
        let device = unsafe { Device::adopt(info, diagnostics)? };
        let timer = diagnostics
            .timings
            .then(|| Timer::new(&device))
            .flatten()
            .map(|timer| Arc::new(Mutex::new(timer)));
        Ok(Self {
            objects: Objects::new(&device, info, diagnostics)?,
            recorder: Recorder::new(&device, diagnostics, timer.clone()),
            more_recorders: Mutex::default(),
            diagnostics,
            prepared: Prepared::default(),
            heap_wait: None,
            read_backs: ReadBacks::default(),
            timer,
            timings: Vec::new(),
            heap_order: HeapOrder::default(),
            frame: 0,
            recording: false,
            retired: 0,
            review: (0, 0),
            uncounted: 0,
        })
    }

    /// # Safety
    ///
    /// `info` is true, and its objects live until the key is released and the frames up to then are retired.
    pub unsafe fn import_image(&mut self, info: &ImageInfo) -> Result<ImageKey> {
        self.objects.resources.import_image(info)
    }

    /// # Safety
    ///
    /// As for [`Self::import_image`].
    pub unsafe fn import_buffer(&mut self, info: &BufferInfo) -> Result<BufferKey> {
        self.objects.resources.import_buffer(info)
    }

    /// The size and usage of a buffer that was imported.
    pub fn buffer(&self, key: BufferKey) -> Option<(u64, Usage)> {
        self.objects.resources.buffers.get(key).map(|buffer| (buffer.size, buffer.usage))
    }

    pub fn release_buffer(&mut self, key: BufferKey) {
        self.objects.resources.remove(Binding::Buffer(key));
    }

    /// A render pass that layers of this format are compatible with. It lives as long as the backend.
    pub fn layer_pass(&self, format: LayerFormat) -> Result<vk::RenderPass> {
        self.objects.pipelines.layer_pass(format)
    }

    /// What one of a plan's render passes will run in; null under dynamic rendering. It lives as long as the backend.
    pub fn render_pass_of(&mut self, pass: &RenderPass) -> Result<vk::RenderPass> {
        self.objects.binder.render_passes.lend(pass)
    }

    /// While it stays the same, the next three give what they gave before, but for imported resources.
    pub fn generation(&self) -> u64 {
        self.objects.binder.generation()
    }

    /// The image and the buffer that a resource of the prepared job is, of which at least one is null, and its
    /// serial. This and the next two hold for the frame.
    pub fn prepared_resource(&self, resource: ResourceId) -> (vk::Image, vk::Buffer, u64) {
        let bound = &self.objects.binder.current.resources[resource.index()];
        (bound.image, bound.buffer, bound.serial)
    }

    /// A view of part of an image of the prepared job, for a descriptor: of depth alone, if it has depth.
    /// It is refused unless it can be used for `usage`.
    pub fn prepared_view(
        &mut self,
        resource: ResourceId,
        range: Subresources,
        desc: ViewDesc,
        usage: Usage,
    ) -> Result<vk::ImageView> {
        let key = self.objects.binder.current.resources[resource.index()].key;
        let image = self.objects.resources.images.get_mut(key);
        let image =
            image.ok_or_else(|| error!(InvalidHandle, "the resource is no image that a pass uses"))?;
        image.view(&self.objects.device, ViewKey { range, desc, viewer: Viewer::Shader }, usage)
    }

    /// Lets `record` record the prepared job in ranges, on any threads.
    pub fn record_ranges<T>(&mut self, job: Job<'_>, record: impl FnOnce(&Ranges<'_>) -> T) -> T {
        self.recorder.has_walked = true;
        let Objects { device, binder, uniforms, .. } = &mut self.objects;
        let new_recorder = || Recorder::new(device, self.diagnostics, self.timer.clone());
        let shared = Shared {
            prepared: &mut self.prepared,
            ring: uniforms.ring.as_mut(),
            read_backs: &mut self.read_backs,
        };
        record(&Ranges {
            job,
            bound: &binder.current,
            heap_wait: self.heap_wait,
            shared: Mutex::new(shared),
            counts: Mutex::new(&mut self.recorder.counts),
            recorders: &self.more_recorders,
            new_recorder: &new_recorder,
        })
    }

    /// The render pass of a step of the prepared job; null if it has none, as under dynamic rendering.
    pub fn prepared_render_pass(&self, step: usize) -> vk::RenderPass {
        self.objects.binder.current.steps[step].render_pass
    }
}

impl Memory for VulkanBackend {
    fn requirements(
        &mut self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<Requirements> {
        self.objects.binder.heaps.requirements(&self.objects.resources, desc, usage, options)
    }
}

impl backend::Device for VulkanBackend {
    fn limits(&self) -> Limits {
        Limits {
            image_size: self.objects.device.max_image_size(),
            fragment_vectors: WINDOW / VECTOR_BYTES,
            textures: MAX_TEXTURES as u32,
            _non_exhaustive: (),
        }
    }

    fn bottom_up(&self) -> bool {
        false
    }

    fn has_one_channel_images(&self) -> bool {
        !self.workarounds().contains(Workarounds::LLVMPIPE_TUNING)
    }

    fn has_second_queue(&self) -> bool {
        self.objects.device.has_second_queue
    }

    fn has_pass_hook(&self) -> bool {
        self.objects.device.pass_hook.is_some()
    }

    fn workarounds(&self) -> Workarounds {
        self.objects.device.workarounds
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        self.objects.pipelines.clone()
    }

    fn create_image(
        &mut self,
        desc: &ImageDesc,
        usage: Usage,
        options: ResourceOptions,
        name: &str,
    ) -> Result<ImageKey> {
        self.objects.resources.create_image(desc, usage, options, Backing::Own, name)
    }

    fn image(&self, key: ImageKey) -> Option<(ImageDesc, Usage)> {
        let image = self.objects.resources.images.get(key).filter(|image| !image.transient)?;
        Some((image.desc, image.usage))
    }

    fn image_depth(&self, key: ImageKey) -> u32 {
        self.objects.resources.images.get(key).map_or(0, |image| image.options.depth)
    }

    fn release_image(&mut self, key: ImageKey) {
        if self.image(key).is_some() {
            self.objects.resources.remove(Binding::Image(key));
        }
    }

    fn begin_frame(&mut self, frame: u64, commands: Option<Commands>) -> Result<()> {
        let commands = commands
            .map_or(Some(vk::CommandBuffer::null()), command_buffer)
            .ok_or_else(|| error!(InvalidHandle, "a Vulkan context needs a command buffer to record into"))?;
        let unretired = self.frame - self.retired;
        ensure!(
            unretired < MAX_UNRETIRED_FRAMES,
            Limit,
            "{unretired} frames are not retired, which is the limit: retire each once the GPU has finished it"
        );
        // Only between frames, since a prepared job counts on the ring that it has reserved in.
        if self.review.1 >= REVIEW_PERIOD {
            self.objects.review(self.review.0);
            self.review = (self.frame, 0);
        }
        if self.uncounted >= TENANT_PERIOD {
            self.objects.binder.heaps.bound_tenants(&mut self.objects.resources, self.frame);
            self.uncounted = 0;
        }
        self.objects.binder.heaps.bound_dedicated(&mut self.objects.resources, self.frame);
        self.objects.sweep();

        self.objects.device.graveyard.begin_frame(frame);
        self.recorder.begin_frame(commands);
        (self.frame, self.recording) = (frame, true);
        Ok(())
    }

    fn prepare(&mut self, job: Job<'_>) -> Result<()> {
        self.objects.prepare(job, self.frame, &mut self.prepared)?;
        if let Some(timer) = &self.timer {
            lock(timer).reserve(self.frame, job.plan.steps.len())?;
        }
        if !job.draws.read_backs.is_empty() {
            self.read_backs.reserve(&self.objects.device, self.frame, &job.draws.read_backs)?;
        }
        let others = self.heap_order.enter(job.plan, self.frame, self.retired);
        self.heap_wait = others.map(|others| HeapWait::new(job.plan, others));
        // With two queues they always are.
        self.objects
            .binder
            .current
            .barriers
            .set_chained(others.is_some() || !job.plan.submissions.is_empty());
        self.recorder.begin_job(0, self.heap_wait);
        Ok(())
    }

    fn end_frame(&mut self) {
        self.objects.end_frame(self.frame);
        self.prepared.end_frame();
        self.recording = false;
        // One that has ended before a walk is no frame, and the next has its number.
        if !self.recorder.has_walked {
            self.frame -= 1;
            self.heap_order.cancel();
            self.objects.device.graveyard.cancel_frame();
        }
    }

    fn counts(&self) -> Counts {
        self.recorder.counts
    }

    fn timings(&self) -> &[PassTiming] {
        &self.timings
    }

    fn pop_read_back(&mut self) -> Option<(Subject, Vec<u8>)> {
        self.read_backs.arrived.pop_front()
    }

    fn retire(&mut self, frame: u64) {
        let frame = frame.min(self.frame - u64::from(self.recording));
        self.objects.sweep();
        if frame > self.retired {
            self.retired = frame;
            self.review.1 = self.review.1.saturating_add(1);
            self.uncounted = self.uncounted.saturating_add(1);
            if let Some(timer) = &self.timer {
                lock(timer).retire(frame, &mut self.timings);
            }
            self.read_backs.retire(frame);
            self.objects.uniforms.retire(frame);
            self.objects.device.graveyard.retire(frame);
        }
    }

    fn forget_plan(&mut self, plan: PlanId) {
        self.objects.binder.forget(plan);
    }

    fn trim(&mut self) {
        self.objects.trim();
        // A job that was prepared, and waits for the host's pass, has yet to write its uniforms.
        if !self.recording {
            self.objects.uniforms.ring = None;
        }
        if let Some(timer) = &self.timer {
            lock(timer).trim();
        }
    }

    fn allocated_bytes(&self) -> u64 {
        self.objects.device.graveyard.allocated_bytes()
    }
}

impl Recording for VulkanBackend {
    #[inline(always)]
    fn recorder(&mut self) -> (&mut Recorder, &BoundPlan) {
        (&mut self.recorder, &self.objects.binder.current)
    }

    #[inline(always)]
    fn share(&mut self, work: impl FnOnce(&mut Recorder, &BoundPlan, &mut Shared<'_>)) {
        let Self { objects: Objects { binder, uniforms, .. }, recorder, prepared, read_backs, .. } = self;
        work(recorder, &binder.current, &mut Shared { prepared, ring: uniforms.ring.as_mut(), read_backs });
    }
}

impl Drop for VulkanBackend {
    fn drop(&mut self) {
        self.objects.pipelines.close();
        // The fields are dropped next, and from here on nothing waits.
        self.objects.device.graveyard.retire(u64::MAX);
    }
}
