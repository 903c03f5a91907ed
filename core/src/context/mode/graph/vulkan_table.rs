//! The Vulkan objects behind a graph's resources and passes.

use std::any::Any;

use ash::vk;
use foldhash::HashMap;

use crate::context::engine::Engine;
use crate::draw::BufferKey;
use crate::error::Result;
use crate::graph::{self, Graph, Plan, PlanId, ResourceDesc, ResourceId, Subresources, Usage, Work};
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

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct View {
    pub raw: vk::ImageView,
    /// What the passes that run do with it.
    pub usage: Usage,
}

/// Looked up before the walk, which has the backend to itself and cannot fail.
#[derive(Debug, Default)]
pub(super) struct Table {
    pub graph: u32,
    /// The plan that the rest is for, and the backend's generation. While they stay, only imports can change.
    of: Option<(PlanId, u64)>,
    /// The graph's.
    pub uses: Vec<graph::Use>,
    /// Those that a pass uses.
    imports: Vec<ResourceId>,
    /// The parts of imports that shaders see.
    imported_views: Vec<(ResourceId, Subresources)>,
    /// By resource.
    pub objects: Vec<Object>,
    /// Those of parts of images.
    pub views: HashMap<(ResourceId, Subresources), View>,
    /// The latest graph that each of the host's buffers was in.
    pub importers: slotmap::SecondaryMap<BufferKey, u32>,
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
                let (id, range) = self.imported_views[index];
                self.view_mut(id, range).raw = backend.prepared_view(id, range)?;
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
        self.subpasses.resize(graph.passes.len(), Default::default());
        for (index, step) in plan.steps.iter().enumerate() {
            let Work::Render(render_pass) = &step.work else { continue };
            for (number, subpass) in (0..).zip(&render_pass.subpasses) {
                self.subpasses[subpass.pass.index()] = (backend.prepared_render_pass(index), number);
            }
        }
        for &pass in &plan.passes {
            for &graph::Use { resource: id, range, access } in graph.uses_of(pass) {
                let resource = &graph.resources[id.index()];
                if access.usage().intersects(Usage::SAMPLED | Usage::STORAGE | Usage::INPUT)
                    && matches!(resource.desc, ResourceDesc::Image(_))
                {
                    let view = self.view_mut(id, range);
                    *view =
                        View { raw: backend.prepared_view(id, range)?, usage: view.usage | access.usage() };
                    if resource.import.is_some() {
                        self.imported_views.push((id, range));
                    }
                }
            }
        }
        Ok(())
    }

    fn view_mut(&mut self, id: ResourceId, range: Subresources) -> &mut View {
        let object = &mut self.objects[id.index()];
        if range == object.desc.whole() {
            &mut object.view
        } else {
            self.views.entry((id, range)).or_default()
        }
    }
}
