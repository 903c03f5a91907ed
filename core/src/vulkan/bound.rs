//! A plan in Vulkan's terms. It is worked out when the plan first runs, and kept for as long as the plan is, so
//! that a later run looks up nothing but what it imports.

use std::sync::{Arc, Weak};

use ash::vk;
use slotmap::{Key, SecondaryMap};

use super::barriers::PlanBarriers;
use super::device::Device;
use super::heaps::{Heaps, Place};
use super::passes::{
    Attached, Framebuffer, Framebuffers, RenderPasses, SharedPass, are_plainly_alike, closing_subpasses,
};
use super::resources::{Bound, Resources};
use super::views::{ViewKey, Viewer};
use crate::backend::Job;
use crate::draw::Binding;
use crate::error::{Result, ensure, error};
use crate::graph::{Load, Plan, PlanId, RenderPass, ResourceDesc, ResourceId, Usage, ViewDesc, Work};

/// A step's render pass. The handles are null under dynamic rendering, and for a step of another kind.
#[derive(Default)]
pub(super) struct BoundStep {
    pub render_pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    /// A bit for each subpass whose contents are secondary command buffers.
    pub secondaries: u8,
    /// It is one pass of the host's, over all of its attachments, and not of secondary command buffers.
    pub is_one_whole_pass: bool,
    /// How many [empty ones](closing_subpasses) follow the plan's.
    pub closing_subpasses: u8,
    /// For a depth resolve under dynamic rendering: the modes of depth and of stencil.
    pub resolve_modes: [vk::ResolveModeFlags; 2],
    /// The index of its first pass.
    pub pass: u32,
    /// Where its attachments start in [`BoundPlan::views`].
    pub views: u32,
    /// Whether it clears an attachment.
    pub clears: bool,
    shared: Option<SharedPass>,
    /// Keeps the framebuffer in its cache.
    claim: Weak<Framebuffer>,
}

/// A resource that has no place in the heaps.
struct Import {
    resource: ResourceId,
    /// What it was in the last run.
    binding: Binding,
}

/// A plan's handles. Those of its latest run stay valid through that frame, whatever the caches drop.
#[derive(Default)]
pub(super) struct BoundPlan {
    /// Null once the plan is forgotten.
    id: PlanId,
    pub resources: Vec<Bound>,
    pub steps: Vec<BoundStep>,
    pub views: Vec<vk::ImageView>,
    pub barriers: PlanBarriers,
    /// That of the caches when the handles were found. None if a failure has left them in doubt.
    generation: Option<u64>,
    imports: Vec<Import>,
    /// The steps that attach an import.
    importing_steps: Vec<u32>,
}

/// The bound plans, and the caches that their handles come from.
pub(super) struct Binder {
    device: Arc<Device>,
    /// The latest job's.
    pub current: Box<BoundPlan>,
    /// The current one's place is empty.
    others: SecondaryMap<PlanId, Option<Box<BoundPlan>>>,
    pub heaps: Heaps,
    pub render_passes: RenderPasses,
    pub framebuffers: Framebuffers,
    /// Scratch.
    attached: Vec<Attached>,
}

impl Binder {
    pub fn new(device: &Arc<Device>, garbage: bool) -> Self {
        Self {
            device: Arc::clone(device),
            current: Box::default(),
            others: SecondaryMap::new(),
            heaps: Heaps::new(device),
            render_passes: RenderPasses::new(device, garbage),
            framebuffers: Framebuffers::default(),
            attached: Vec::new(),
        }
    }

    /// It grows whenever a transient resource may have been dropped from under a plan.
    pub fn generation(&self) -> u64 {
        self.heaps.generation()
    }

    pub fn trim(&mut self, resources: &mut Resources) {
        (self.current, self.others, self.framebuffers) = Default::default();
        self.render_passes.trim();
        self.heaps.trim(resources);
    }

    pub fn forget(&mut self, plan: PlanId) {
        self.others.remove(plan);
        if self.current.id == plan {
            self.current.id = PlanId::null();
        }
    }

    /// Makes the job's plan the current one, with handles that are good for this frame.
    pub fn bind(&mut self, resources: &mut Resources, job: Job<'_>, frame: u64) -> Result<()> {
        if self.current.id != job.plan.id {
            let next = self.others.get_mut(job.plan.id).and_then(Option::take);
            let next = next.map_or_else(|| self.outline(job.plan), Ok)?;
            let last = std::mem::replace(&mut self.current, next);
            match self.others.get_mut(last.id) {
                Some(place) => *place = Some(last),
                None if last.id.is_null() => {}
                None => _ = self.others.insert(last.id, Some(last)),
            }
        }
        let holds = |Import { resource, binding }: &Import| {
            job.draws.resources[resource.index()].0 == *binding && resources.contains(*binding)
        };
        if self.current.generation == Some(self.generation()) && self.current.imports.iter().all(holds) {
            return Ok(());
        }
        let mut bound = std::mem::take(&mut *self.current);
        let result = self.rebind(resources, job, frame, &mut bound);
        *self.current = bound;
        result
    }

    /// All that follows from the plan alone.
    #[inline(never)]
    fn outline(&mut self, plan: &Plan) -> Result<Box<BoundPlan>> {
        let is_imported = |resource: ResourceId| plan.resources[resource.index()].placement.is_none();
        let (mut steps, mut importing_steps, mut views) = (Vec::with_capacity(plan.steps.len()), vec![], 0);
        let mut latest: Option<(&RenderPass, usize)> = None;
        for (index, step) in (0..).zip(&plan.steps) {
            let Work::Render(pass) = &step.work else {
                steps.push(BoundStep::default());
                continue;
            };
            // Neighbours are mostly alike.
            let (shared, closing_subpasses) = match latest.replace((pass, steps.len())) {
                Some((other, step)) if are_plainly_alike(other, pass) => {
                    let BoundStep { shared, closing_subpasses, .. } = &steps[step];
                    (shared.clone(), *closing_subpasses)
                }
                _ => (self.render_passes.get(pass)?, closing_subpasses(&self.device, pass)),
            };
            let resolve_modes = pass.subpasses[0].depth_resolve.map(|(used, mode)| {
                self.device.resolve_modes(pass.attachments[used.index as usize].format, mode)
            });
            steps.push(BoundStep {
                render_pass: shared.as_ref().map(|shared| shared.raw()).unwrap_or_default(),
                framebuffer: vk::Framebuffer::null(),
                secondaries: pass
                    .subpasses
                    .iter()
                    .rev()
                    .fold(0, |bits, it| bits << 1 | u8::from(it.has_secondaries)),
                is_one_whole_pass: pass.is_whole
                    && matches!(&pass.subpasses[..], [only] if !only.has_secondaries),
                closing_subpasses,
                resolve_modes: resolve_modes.transpose()?.unwrap_or_default(),
                pass: pass.subpasses[0].pass.0,
                views,
                clears: pass.attachments.iter().any(|it| it.load == Load::Clear),
                shared,
                claim: Weak::new(),
            });
            views += pass.attachments.len() as u32;
            if pass.attachments.iter().any(|it| is_imported(it.resource)) {
                importing_steps.push(index);
            }
        }
        let imports = (0..plan.resources.len() as u32).map(ResourceId).filter(|id| is_imported(*id));
        Ok(Box::new(BoundPlan {
            id: plan.id,
            resources: vec![Bound::default(); plan.resources.len()],
            steps,
            views: vec![vk::ImageView::null(); views as usize],
            barriers: PlanBarriers::default(),
            generation: None,
            imports: imports.map(|resource| Import { resource, binding: Binding::Transient }).collect(),
            importing_steps,
        }))
    }

    /// Finds the handles again: only the imports', unless the caches have moved on.
    #[inline(never)]
    fn rebind(
        &mut self,
        resources: &mut Resources,
        job: Job<'_>,
        frame: u64,
        bound: &mut BoundPlan,
    ) -> Result<()> {
        let plan = job.plan;
        let is_stale = bound.generation.take() != Some(self.generation());
        if is_stale {
            self.place(resources, job, frame, &mut bound.resources)?;
        }
        for Import { resource, binding } in &mut bound.imports {
            let (now, name) = &job.draws.resources[resource.index()];
            let planned = &plan.resources[resource.index()];
            let (desc, found) = match now {
                // No pass that runs uses it.
                Binding::Transient => (planned.desc, Bound::default()),
                _ => find(resources, *now).ok_or_else(|| error!(InvalidHandle, "\"{name}\" was released"))?,
            };
            ensure!(
                desc == planned.desc,
                InvalidArgument,
                "\"{name}\" is {desc:?}, and not {:?}",
                planned.desc
            );
            let missing = planned.usage - found.usage;
            ensure!(
                missing.is_empty(),
                InvalidArgument,
                "\"{name}\" needs {missing:?}, which it was not imported with"
            );
            if let Binding::Image(key) = *now {
                let missing = planned.options.vulkan_flags & !resources.images[key].options.vulkan_flags;
                ensure!(
                    missing == 0,
                    InvalidArgument,
                    "\"{name}\" needs the flags {:?}, which it was not imported with",
                    vk::ImageCreateFlags::from_raw(missing)
                );
            }
            (*binding, bound.resources[resource.index()]) = (*now, found);
        }

        let BoundPlan { resources: found, steps, views, importing_steps, .. } = bound;
        let mut attach = |index: usize| match &plan.steps[index].work {
            Work::Render(pass) => self.attach(resources, found, pass, &mut steps[index], views),
            _ => Ok(()),
        };
        if is_stale {
            (0..plan.steps.len()).try_for_each(attach)?;
        } else {
            importing_steps.iter().try_for_each(|&index| attach(index as usize))?;
        }
        bound.barriers.update(plan, &bound.resources, self.device.families);
        bound.generation = Some(self.generation());
        Ok(())
    }

    /// Finds or makes the transient resources.
    fn place(
        &mut self,
        resources: &mut Resources,
        job: Job<'_>,
        frame: u64,
        out: &mut [Bound],
    ) -> Result<()> {
        for heap in &job.plan.heaps {
            self.heaps.reserve(resources, heap)?;
        }
        for ((planned, (_, name)), bound) in job.plan.resources.iter().zip(&job.draws.resources).zip(out) {
            let Some(placement) = &planned.placement else { continue };
            let class = job.plan.heaps[placement.heap as usize].class;
            let place = Place {
                desc: planned.desc,
                usage: planned.usage,
                options: planned.options,
                class,
                offset: placement.offset,
            };
            let tenant = self.heaps.tenant(resources, place, frame, name)?;
            *bound = find(resources, tenant).expect("a heap's tenants are alive").1;
        }
        Ok(())
    }

    /// Finds or makes a step's views and its framebuffer.
    fn attach(
        &mut self,
        resources: &mut Resources,
        found: &[Bound],
        pass: &RenderPass,
        step: &mut BoundStep,
        views: &mut [vk::ImageView],
    ) -> Result<()> {
        let views = &mut views[step.views as usize..][..pass.attachments.len()];
        self.attached.clear();
        for (attachment, view) in pass.attachments.iter().zip(&mut *views) {
            let (image, range) = (found[attachment.resource.index()].key, attachment.range);
            let (viewed, format) = (&mut resources.images[image], attachment.format);
            let desc = ViewDesc {
                format: Some(format).filter(|&format| format != viewed.desc.format),
                ..ViewDesc::default()
            };
            *view = viewed.view(
                &self.device,
                ViewKey { range, desc, viewer: Viewer::Attachment },
                Usage::COLOR,
            )?;
            // The render pass stands for the format.
            self.attached.push(Attached { pass: step.render_pass, image, range });
        }
        if let Some(shared) = &step.shared {
            let size = [pass.width, pass.height, if pass.multiview { 1 } else { pass.layers }];
            (step.framebuffer, step.claim) =
                self.framebuffers.get(&self.device, shared, &self.attached, views, size)?;
        }
        Ok(())
    }
}

fn find(resources: &Resources, binding: Binding) -> Option<(ResourceDesc, Bound)> {
    match binding {
        Binding::Transient => None,
        Binding::Image(key) => resources.images.get(key).map(|image| {
            let (format, usage) = (image.desc.format, image.usage);
            (
                ResourceDesc::Image(image.desc),
                Bound {
                    image: image.raw,
                    key,
                    serial: key.data().as_ffi(),
                    format,
                    usage,
                    is_3d: image.options.depth > 0,
                    ..Bound::default()
                },
            )
        }),
        Binding::Buffer(key) => resources.buffers.get(key).map(|buffer| {
            // A key is a version above an index, and no index is so large.
            let serial = key.data().as_ffi() | 1 << 31;
            let bound = Bound { buffer: buffer.raw, serial, usage: buffer.usage, ..Bound::default() };
            (ResourceDesc::Buffer { size: buffer.size }, bound)
        }),
    }
}
