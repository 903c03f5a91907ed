//! Finds or makes all that a job needs, so that recording it cannot fail and looks nothing up.

use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;

use super::DeviceInfo;
use super::descriptors::{Layouts, Sampled, TextureSets};
use super::device::Device;
use super::heaps::{Heaps, Place};
use super::passes::{Attached, Framebuffers, RenderPasses, SharedPass};
use super::pipelines::{Compiled, Pipelines};
use super::resources::{Resources, Viewer};
use super::uniforms::Uniforms;
use crate::backend::Job;
use crate::draw::{Binding, ImageKey, Item, Texture, TextureImage};
use crate::error::{Result, ensure, error};
use crate::format::Format;
use crate::graph::{PassId, RenderPass, ResourceDesc, Usage, Work};
use crate::shader::MAX_TEXTURES;

/// One of a plan's resources in this frame. The handle of the other kind is null; both are, if it is unused.
#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub image: vk::Image,
    pub buffer: vk::Buffer,
    pub key: ImageKey,
    pub format: Format,
    pub usage: Usage,
}

/// A step's render pass. The handles are null under dynamic rendering, and for a step of another kind.
#[derive(Clone, Copy, Default)]
pub(super) struct PreparedStep {
    pub render_pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub area: vk::Rect2D,
    pub layers: u32,
    /// Where its attachments start in [`Prepared::views`].
    pub views: usize,
}

/// The handles for the latest job. They stay valid through the frame, whatever the caches drop.
#[derive(Default)]
pub(super) struct Prepared {
    pub resources: Vec<Bound>,
    pub steps: Vec<PreparedStep>,
    pub views: Vec<vk::ImageView>,
    /// One for each of the draws' pipelines.
    pub pipelines: Vec<Compiled>,
    /// One for each of the draws' quads: its textures.
    pub sets: Vec<vk::DescriptorSet>,
    /// Where in the ring the next quad's uniforms go.
    pub uniform_offset: u32,
    attached: Vec<Attached>,
}

/// Every object that the backend keeps from frame to frame.
pub(super) struct Objects {
    pub device: Arc<Device>,
    pub resources: Resources,
    pub heaps: Heaps,
    pub render_passes: RenderPasses,
    pub pipelines: Arc<Pipelines>,
    pub uniforms: Uniforms,
    framebuffers: Framebuffers,
    texture_sets: TextureSets,
    /// The plan that was prepared last, while no cache can have dropped what that found for its transient
    /// resources. If it comes again, only what is imported is looked up.
    steady_plan: Option<u64>,
}

impl Objects {
    pub fn new(device: &Arc<Device>, info: &DeviceInfo<'_>, garbage: bool) -> Result<Self> {
        let layouts = Arc::new(Layouts::new(device)?);
        Ok(Self {
            device: Arc::clone(device),
            resources: Resources::new(device, garbage),
            heaps: Heaps::new(device),
            render_passes: RenderPasses::new(device, garbage),
            pipelines: Arc::new(Pipelines::new(device, &layouts, info)),
            uniforms: Uniforms::new(device, &layouts),
            framebuffers: Framebuffers::default(),
            texture_sets: TextureSets::new(device, &layouts),
            steady_plan: None,
        })
    }

    /// Drops what refers to images that are gone.
    pub fn sweep(&mut self) {
        if std::mem::take(&mut self.resources.image_died) {
            self.framebuffers.sweep(&self.resources);
            self.texture_sets.sweep(&self.resources);
        }
    }

    /// Drops what no frame after `since` has needed.
    pub fn review(&mut self, since: u64) {
        // This also has a steady plan ask for its resources once between any two reviews.
        self.steady_plan = None;
        self.heaps.review(&mut self.resources, since);
        self.uniforms.review();
    }

    pub fn trim(&mut self) {
        self.steady_plan = None;
        self.framebuffers = Framebuffers::default();
        self.texture_sets.trim();
        self.render_passes.trim();
        self.pipelines.trim();
        self.heaps.trim(&mut self.resources);
    }

    /// `out` is as the last call left it.
    pub fn prepare(&mut self, job: Job<'_>, frame: u64, out: &mut Prepared) -> Result<()> {
        let steady = self.steady_plan.take() == Some(job.plan.id);
        let is_known = |resource: usize| steady && job.plan.resources[resource].placement.is_some();
        self.pipelines.get_all(&job.draws.pipelines, &mut out.pipelines)?;
        for heap in &job.plan.heaps {
            self.heaps.reserve(&mut self.resources, heap)?;
        }
        out.resources.resize(job.plan.resources.len(), Bound::default());
        for index in (0..job.plan.resources.len()).filter(|index| !is_known(*index)) {
            out.resources[index] = self.bind(job, index, frame)?;
        }

        out.steps.resize(job.plan.steps.len(), PreparedStep::default());
        out.sets.resize(job.draws.quads.len(), vk::DescriptorSet::null());
        let (mut uniform_bytes, mut views, has_quads) = (0, 0, !job.draws.quads.is_empty());
        let render_passes = self.render_passes.of_plan(job.plan)?;
        for (index, (step, raw)) in job.plan.steps.iter().zip(&*render_passes).enumerate() {
            if has_quads {
                for pass in step.work.passes() {
                    uniform_bytes += self.prepare_quads(job, pass, out)?;
                }
            }
            let Work::Render(pass) = &step.work else {
                out.steps[index] = PreparedStep::default();
                continue;
            };
            if !steady || !pass.attachments.iter().all(|attachment| is_known(attachment.resource.index())) {
                out.steps[index] = self.prepare_render_pass(pass, raw.as_ref(), views, out)?;
            }
            out.steps[index].area = render_area(job, pass)?;
            views += pass.attachments.len();
        }
        if uniform_bytes > 0 {
            out.uniform_offset = self.uniforms.reserve(uniform_bytes, frame)?;
        }
        self.steady_plan = (!self.heaps.is_crowded() && !self.framebuffers.is_full()).then_some(job.plan.id);
        Ok(())
    }

    fn bind(&mut self, job: Job<'_>, index: usize, frame: u64) -> Result<Bound> {
        let planned = &job.plan.resources[index];
        let (binding, name) = &job.draws.resources[index];
        let binding = match planned.placement {
            Some(placement) => {
                let class = job.plan.heaps[placement.heap as usize].class;
                let place =
                    Place { desc: planned.desc, usage: planned.usage, class, offset: placement.offset };
                self.heaps.tenant(&mut self.resources, place, frame, name)?
            }
            None => *binding,
        };
        let found = match binding {
            Binding::Transient => return Ok(Bound::default()),
            Binding::Image(key) => self.resources.images.get(key).map(|image| {
                let (format, usage) = (image.desc.format, image.usage);
                (
                    ResourceDesc::Image(image.desc),
                    Bound { image: image.raw, key, format, usage, ..Bound::default() },
                )
            }),
            Binding::Buffer(key) => self.resources.buffers.get(key).map(|buffer| {
                let bound = Bound { buffer: buffer.raw, usage: buffer.usage, ..Bound::default() };
                (ResourceDesc::Buffer { size: buffer.size }, bound)
            }),
        };
        let (desc, bound) = found.ok_or_else(|| error!(InvalidHandle, "\"{name}\" was released"))?;
        ensure!(desc == planned.desc, InvalidArgument, "\"{name}\" is {desc:?}, and not {:?}", planned.desc);
        let missing = planned.usage - bound.usage - Usage::TILE_ONLY;
        ensure!(
            missing.is_empty(),
            InvalidArgument,
            "\"{name}\" needs {missing:?}, which it was not imported with"
        );
        Ok(bound)
    }

    /// All but the area. Its attachments' views go into `out` from the index `views` on.
    fn prepare_render_pass(
        &mut self,
        pass: &RenderPass,
        raw: Option<&SharedPass>,
        views: usize,
        out: &mut Prepared,
    ) -> Result<PreparedStep> {
        let mut step = PreparedStep {
            render_pass: raw.map(|raw| raw.raw()).unwrap_or_default(),
            framebuffer: vk::Framebuffer::null(),
            area: vk::Rect2D::default(),
            layers: pass.attachments.iter().map(|it| it.range.layers.into()).min().unwrap_or(1),
            views,
        };
        out.attached.clear();
        let views = views..views + pass.attachments.len();
        out.views.resize(views.end.max(out.views.len()), vk::ImageView::null());
        for (attachment, view) in pass.attachments.iter().zip(&mut out.views[views.clone()]) {
            let (image, range) = (out.resources[attachment.resource.index()].key, attachment.range);
            *view = self.resources.images[image].view(&self.device, range, Viewer::Attachment)?;
            out.attached.push(Attached { pass: step.render_pass, image, range });
        }
        if let Some(raw) = raw {
            let (views, size) = (&out.views[views], [pass.width, pass.height, step.layers]);
            step.framebuffer = self.framebuffers.get(&self.device, raw, &out.attached, views, size)?;
        }
        Ok(step)
    }

    /// Finds the textures of a pass's quads, and returns the bytes that their uniforms take.
    fn prepare_quads(&mut self, job: Job<'_>, pass: PassId, out: &mut Prepared) -> Result<u64> {
        let draws = job.draws;
        let mut bytes = 0;
        // Neighbours mostly read the same atlas page.
        let mut last: (&[Texture], _) = (&[], vk::DescriptorSet::null());
        for item in draws.items_of(pass) {
            let Item::Quads(run) = item else { continue };
            let run = run.start as usize..run.end as usize;
            for (quad, set) in draws.quads[run.clone()].iter().zip(&mut out.sets[run]) {
                let pipeline = &out.pipelines[quad.pipeline as usize];
                bytes += u64::from(pipeline.stride);
                let textures = &draws.textures[quad.textures as usize..][..pipeline.textures as usize];
                if textures.is_empty() {
                    *set = vk::DescriptorSet::null();
                    continue;
                }
                if textures != last.0 {
                    let sampled = textures.iter().map(|&Texture { image, filter, repeat }| {
                        let image = match image {
                            TextureImage::Resource(resource) => out.resources[resource.index()].key,
                            TextureImage::Resting(key) => key,
                        };
                        Sampled { image, filter, repeat }
                    });
                    let sampled: ArrayVec<_, MAX_TEXTURES> = sampled.collect();
                    last = (textures, self.texture_sets.get(&mut self.resources, &sampled)?);
                }
                *set = last.1;
            }
        }
        Ok(bytes)
    }
}

/// The smallest rectangle that holds the areas of all subpasses.
fn render_area(job: Job<'_>, pass: &RenderPass) -> Result<vk::Rect2D> {
    let (mut start, mut end) = ([u32::MAX; 2], [0; 2]);
    for subpass in &pass.subpasses {
        let draws = &job.draws.passes[subpass.pass.index()];
        let area = draws.area;
        for (axis, (first, count, size)) in
            [(area.x, area.width, pass.width), (area.y, area.height, pass.height)].into_iter().enumerate()
        {
            ensure!(
                first >= 0 && count.saturating_add(first as u32) <= size,
                InvalidArgument,
                "pass \"{}\" draws to {area:?}, outside its attachments of {}x{}",
                draws.name,
                pass.width,
                pass.height
            );
            start[axis] = start[axis].min(first as u32);
            end[axis] = end[axis].max(first as u32 + count);
        }
    }
    Ok(vk::Rect2D {
        offset: vk::Offset2D { x: start[0] as i32, y: start[1] as i32 },
        extent: vk::Extent2D { width: end[0] - start[0], height: end[1] - start[1] },
    })
}
