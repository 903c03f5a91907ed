//! The Vulkan objects behind a graph's resources and passes.

use std::any::Any;
use std::mem::{Discriminant, discriminant};

use arrayvec::ArrayVec;
use ash::vk;
use foldhash::HashMap;

use crate::context::engine::Engine;
use crate::error::Result;
use crate::graph::{
    self, Access, Graph, PassId, Plan, PlanId, RenderPass, ResourceDesc, ResourceId, Subpass, Subresources,
    Usage, ViewDesc, Work,
};
use crate::vulkan::VulkanBackend;

#[derive(Debug)]
pub(super) struct Object {
    pub image: vk::Image,
    pub buffer: vk::Buffer,
    pub serial: u64,
    pub desc: ResourceDesc,
    /// That of the whole image, if a pass needs it.
    pub view: View,
}

impl Object {
    /// For a use of all of it, which has a `layout` only if a shader sees it.
    fn found(&self, layout: vk::ImageLayout) -> VulkanUse {
        let view = if layout == vk::ImageLayout::UNDEFINED { vk::ImageView::null() } else { self.view.raw };
        VulkanUse { image: self.image, buffer: self.buffer, serial: self.serial, view, layout }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct View {
    pub raw: vk::ImageView,
    /// What the passes that run do with it.
    pub usage: Usage,
}

/// What stands behind one use of a resource. [`Handles`](super::Handles) also gives each part alone, and says more of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanUse {
    /// Null for a buffer.
    pub image: vk::Image,
    /// Null for an image.
    pub buffer: vk::Buffer,
    /// It changes whenever the resource is another object.
    pub serial: u64,
    /// Null unless a shader sees the image.
    pub view: vk::ImageView,
    /// The layout for a descriptor of that view.
    pub layout: vk::ImageLayout,
}

/// The answer for one of the graph's uses that takes a whole resource as it is, which most do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Answer {
    pub resource: ResourceId,
    pub access: Discriminant<Access>,
    pub found: VulkanUse,
}

/// What to begin a pass's secondary command buffers with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inheritance {
    /// For `VkCommandBufferInheritanceInfo`, like the next. If it is null, the pass is dynamic rendering, and the rest is for
    /// `VkCommandBufferInheritanceRenderingInfo`.
    pub render_pass: vk::RenderPass,
    /// The subpass's index.
    pub subpass: u32,
    /// A bit for each view; 0 without multiview.
    pub view_mask: u32,
    /// The attachments' samples.
    pub samples: vk::SampleCountFlags,
    /// Undefined if there is no depth.
    pub depth_format: vk::Format,
    /// Undefined if there is no stencil.
    pub stencil_format: vk::Format,
    colors: ArrayVec<vk::Format, 8>,
}

impl Inheritance {
    /// Those of the colour attachments.
    pub fn color_formats(&self) -> &[vk::Format] {
        &self.colors
    }

    fn new(
        plan: &Plan,
        pass: &RenderPass,
        subpass: &Subpass,
        (render_pass, index): (vk::RenderPass, u32),
    ) -> Self {
        let attachment = |used: &graph::AttachmentRef| &pass.attachments[used.index as usize];
        let depth = subpass.depth.as_ref().map(|used| attachment(used).format);
        let first = subpass.colors.iter().chain(&subpass.depth).next();
        let samples = match first.map(|used| plan.resources[attachment(used).resource.index()].desc) {
            Some(ResourceDesc::Image(image)) => image.samples,
            _ => 1,
        };
        Self {
            render_pass,
            subpass: index,
            view_mask: pass.view_mask(),
            samples: vk::SampleCountFlags::from_raw(samples.into()),
            depth_format: depth.filter(|format| format.has_depth()).map(Into::into).unwrap_or_default(),
            stencil_format: depth.filter(|format| format.has_stencil()).map(Into::into).unwrap_or_default(),
            colors: subpass.colors.iter().map(|used| attachment(used).format.into()).collect(),
        }
    }
}

/// Looked up before the walk, which has the backend to itself and cannot fail.
#[derive(Debug, Default)]
pub(super) struct Table {
    pub graph: u32,
    /// The plan that the rest is for, and the backend's generation. While they stay, only imports can change.
    of: Option<(PlanId, u64)>,
    /// The graph's.
    pub uses: Vec<graph::Use>,
    /// In step with those. Any other use has an answer for no resource.
    pub answers: Vec<Answer>,
    /// Those that are for imports.
    imported_answers: Vec<usize>,
    /// Those that a pass uses.
    imports: Vec<ResourceId>,
    /// The parts of imports that shaders see.
    imported_views: Vec<(ResourceId, Subresources, ViewDesc)>,
    /// By resource.
    pub objects: Vec<Object>,
    /// Those of parts of images, and of images seen in another way.
    pub views: HashMap<(ResourceId, Subresources, ViewDesc), View>,
    /// Those of the passes that have secondary command buffers.
    pub inheritances: Vec<(PassId, Inheritance)>,
    /// By pass.
    pub subpasses: Vec<(vk::RenderPass, u32)>,
}

impl Table {
    pub fn look_up(&mut self, engine: &mut Engine, plan: &Plan) -> Result<()> {
        let backend: &mut dyn Any = &mut *engine.store.backend;
        let Some(backend) = backend.downcast_mut::<VulkanBackend>() else { return Ok(()) };
        let of = Some((plan.id, backend.generation()));
        if self.of.take() == of {
            for &id in &self.imports {
                let object = &mut self.objects[id.index()];
                (object.image, object.buffer, object.serial) = backend.prepared_resource(id);
            }
            for index in 0..self.imported_views.len() {
                let (id, range, seen_as) = self.imported_views[index];
                self.view_mut(id, range, seen_as).raw =
                    backend.prepared_view(id, range, seen_as, Usage::empty())?;
            }
            for &index in &self.imported_answers {
                let Answer { resource, found, .. } = &mut self.answers[index];
                *found = self.objects[resource.index()].found(found.layout);
            }
        } else {
            self.fill(backend, &engine.output.graph, plan)?;
        }
        (self.graph, self.of) = (engine.store.declared.graph, of);
        Ok(())
    }

    fn fill(&mut self, backend: &mut VulkanBackend, graph: &Graph, plan: &Plan) -> Result<()> {
        let resources = (0..graph.resources.len() as u32).map(ResourceId).zip(&graph.resources);
        let is_used = |id: ResourceId| !plan.resources[id.index()].usage.is_empty();
        self.uses.clone_from(&graph.uses);
        self.imports.clear();
        self.imports.extend(
            resources.clone().filter(|(id, it)| it.import.is_some() && is_used(*id)).map(|(id, _)| id),
        );
        self.objects.clear();
        self.objects.extend(resources.map(|(id, resource)| {
            let (image, buffer, serial) =
                if is_used(id) { backend.prepared_resource(id) } else { Default::default() };
            Object { image, buffer, serial, desc: resource.desc, view: View::default() }
        }));
        self.views.clear();
        self.imported_views.clear();
        self.subpasses.clear();
        self.inheritances.clear();
        self.subpasses.resize(graph.passes.len(), Default::default());
        for (index, step) in plan.steps.iter().enumerate() {
            let Work::Render(render_pass) = &step.work else { continue };
            for (number, subpass) in (0..).zip(&render_pass.subpasses) {
                self.subpasses[subpass.pass.index()] = (backend.prepared_render_pass(index), number);
                if subpass.has_secondaries {
                    let raw = self.subpasses[subpass.pass.index()];
                    self.inheritances.push((subpass.pass, Inheritance::new(plan, render_pass, subpass, raw)));
                }
            }
        }
        let unanswered = Answer {
            resource: ResourceId(u32::MAX),
            access: discriminant(&Access::Input),
            found: VulkanUse::default(),
        };
        self.answers.clear();
        self.answers.resize(graph.uses.len(), unanswered);
        self.imported_answers.clear();
        for &pass in &plan.passes {
            for (index, used) in (graph.passes[pass.index()].uses.start as usize..).zip(graph.uses_of(pass)) {
                let graph::Use { resource: id, range, access, view: seen_as } = *used;
                let (resource, mut layout) = (&graph.resources[id.index()], vk::ImageLayout::UNDEFINED);
                if access.usage().intersects(Usage::SAMPLED | Usage::STORAGE | Usage::INPUT)
                    && matches!(resource.desc, ResourceDesc::Image(_))
                {
                    let view = self.view_mut(id, range, seen_as);
                    *view = View {
                        raw: backend.prepared_view(id, range, seen_as, access.usage())?,
                        usage: view.usage | access.usage(),
                    };
                    layout = access.state(&resource.desc).layout.into();
                    if resource.import.is_some() {
                        self.imported_views.push((id, range, seen_as));
                    }
                }
                if (range, seen_as) == (resource.desc.whole(), ViewDesc::default()) {
                    let found = self.objects[id.index()].found(layout);
                    self.answers[index] = Answer { resource: id, access: discriminant(&access), found };
                    if resource.import.is_some() {
                        self.imported_answers.push(index);
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn view_mut(&mut self, id: ResourceId, range: Subresources, seen_as: ViewDesc) -> &mut View {
        let object = &mut self.objects[id.index()];
        if (range, seen_as) == (object.desc.whole(), ViewDesc::default()) {
            &mut object.view
        } else {
            self.views.entry((id, range, seen_as)).or_default()
        }
    }
}
