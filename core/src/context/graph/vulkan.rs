//! What a graph is in Vulkan's terms.

use std::any::Any;
use std::mem::discriminant;

use ash::vk;
use foldhash::HashMap;

use super::declare::about;
use super::{GraphFrame, Handles, Pass, Resource, Use};
use crate::chain;
use crate::context::Context;
use crate::draw::{Binding, BufferKey};
use crate::error::{Result, ensure, error};
use crate::graph::{
    self, Graph, Import, Layout, Plan, PlanId, ResourceDesc, ResourceId, State, Subresources, Usage, Work,
};
use crate::vulkan::{BufferInfo, VulkanBackend};

/// A buffer that a context has imported. Once it is released, or in another context, it is an error to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    key: BufferKey,
    owner: u32,
}

impl Context {
    /// Imports a buffer, for graphs to use.
    ///
    /// # Safety
    ///
    /// `info` is true, and the buffer lives until it is released and the frames up to then are retired.
    #[allow(unsafe_code)]
    pub unsafe fn import_vulkan_buffer(&mut self, info: &BufferInfo) -> Result<Buffer> {
        // SAFETY: the caller's promise is the same.
        let key = unsafe { self.backend::<VulkanBackend>()?.import_buffer(info) }?;
        Ok(Buffer { key, owner: self.store.owner })
    }

    /// Ends the life of a handle. A graph that has imported the buffer, and is not yet recorded, will fail.
    pub fn release_buffer(&mut self, buffer: Buffer) -> Result<()> {
        self.describe_buffer(buffer)?;
        self.backend::<VulkanBackend>()?.release_buffer(buffer.key);
        Ok(())
    }

    fn describe_buffer(&mut self, buffer: Buffer) -> Result<(u64, Usage)> {
        let is_own = buffer.owner == self.store.owner;
        let found = self.backend::<VulkanBackend>()?.buffer(buffer.key).filter(|_| is_own);
        found.ok_or_else(|| error!(InvalidHandle, "the buffer was released, or belongs to another context"))
    }
}

#[derive(Debug)]
struct Object {
    image: vk::Image,
    buffer: vk::Buffer,
    serial: u64,
    desc: ResourceDesc,
    /// That of the whole image, if a pass needs it.
    view: View,
}

#[derive(Clone, Copy, Debug, Default)]
struct View {
    raw: vk::ImageView,
    /// What the passes that run do with it.
    usage: Usage,
}

/// Looked up before the walk, which has the backend to itself and cannot fail.
#[derive(Debug, Default)]
pub(super) struct Table {
    graph: u32,
    /// The plan that the rest is for, and the backend's generation. While they stay, only imports can change.
    of: Option<(PlanId, u64)>,
    /// The graph's.
    uses: Vec<graph::Use>,
    /// Those that a pass uses.
    imports: Vec<ResourceId>,
    /// The parts of imports that shaders see.
    imported_views: Vec<(ResourceId, Subresources)>,
    /// By resource.
    objects: Vec<Object>,
    /// Those of parts of images.
    views: HashMap<(ResourceId, Subresources), View>,
    /// The latest graph that each of the host's buffers was in.
    importers: slotmap::SecondaryMap<BufferKey, u32>,
    /// By pass.
    subpasses: Vec<(vk::RenderPass, u32)>,
}

pub(super) fn look_up(context: &mut Context, plan: &Plan) -> Result<()> {
    let backend: &mut dyn Any = &mut *context.store.backend;
    let Some(backend) = backend.downcast_mut::<VulkanBackend>() else { return Ok(()) };
    let table = &mut context.graph.handles.vulkan;
    let of = Some((plan.id, backend.generation()));
    if table.of.take() == of {
        for &id in &table.imports {
            let object = &mut table.objects[id.index()];
            (object.image, object.buffer, object.serial) = backend.prepared_resource(id);
        }
        for index in 0..table.imported_views.len() {
            let (id, range) = table.imported_views[index];
            table.view_mut(id, range).raw = backend.prepared_view(id, range)?;
        }
    } else {
        table.fill(backend, &context.output.graph, plan)?;
    }
    (table.graph, table.of) = (context.store.declared.graph, of);
    Ok(())
}

impl Table {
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

/// Each gives null for a stale handle, and for what the graph does not use in that way. What they give is good for
/// this frame's commands. It may differ in the next frame, and an equal value may then be another object:
/// [`Handles::vulkan_serial`] tells.
impl Handles {
    fn object(&self, resource: Resource) -> Option<&Object> {
        self.vulkan.objects.get(resource.id.index()).filter(|_| resource.graph == self.vulkan.graph)
    }

    /// Fails unless the pass that is being recorded has declared this use, or the tree whose draw is. The stages and
    /// the load need not match. No barrier covers any other use, whatever the handles below are for it.
    pub fn check_vulkan_use(&self, used: &Use) -> Result<()> {
        let object = self.object(used.resource);
        let object = object
            .ok_or_else(|| error!(InvalidHandle, "the handle is stale: the resource is of another graph"))?;
        let (asked, part) = (used.access, used.range.unwrap_or_else(|| object.desc.whole()));
        let declared = || self.callers.declared(&self.vulkan.uses, used.resource.id);
        if declared().any(|(access, range)| discriminant(&access) == discriminant(&asked) && range == part) {
            return Ok(());
        }
        let describe = |(access, Subresources { mip, mips, layer, layers }): (graph::Access, _)| {
            format!("{access:?} ({mips} mip levels from {mip}, {layers} layers from {layer})")
        };
        let others = Vec::from_iter(declared().map(describe)).join(" and ");
        Err(error!(
            InvalidArgument,
            "the pass or tree has not declared resource {} as {}; it has declared {}",
            used.resource.id.index(),
            describe((asked, part)),
            if others.is_empty() { "no use of it" } else { &others }
        ))
    }

    /// The image.
    pub fn vulkan_image(&self, resource: Resource) -> vk::Image {
        self.object(resource).map(|object| object.image).unwrap_or_default()
    }

    /// The buffer. The resource starts at its offset 0.
    pub fn vulkan_buffer(&self, resource: Resource) -> vk::Buffer {
        self.object(resource).map(|object| object.buffer).unwrap_or_default()
    }

    /// A number that the context gives to no other object, ever. While it stays the same, so do the image and its
    /// views, or the buffer: a descriptor that was written for them needs no writing again.
    #[inline]
    pub fn vulkan_serial(&self, resource: Resource) -> u64 {
        self.object(resource).map_or(0, |object| object.serial)
    }

    /// The view and the layout for a descriptor, of an image that a pass samples, or uses as storage or as an
    /// input attachment. It shows depth alone if the image has depth, and is an array if the use has several layers.
    #[inline]
    pub fn vulkan_view(&self, used: &Use) -> (vk::ImageView, vk::ImageLayout) {
        let found = self.object(used.resource).and_then(|Object { desc, view, .. }| {
            let view = match used.range.filter(|range| *range != desc.whole()) {
                Some(part) => self.vulkan.views.get(&(used.resource.id, part))?,
                None => view,
            };
            view.usage
                .contains(used.access.usage())
                .then(|| (view.raw, used.access.state(desc).layout.into()))
        });
        found.unwrap_or_default()
    }

    /// As [`GraphFrame::vulkan_subpass`], for a host that makes its pipelines when it first needs them.
    pub fn vulkan_subpass(&self, pass: Pass) -> (vk::RenderPass, u32) {
        let found = self.vulkan.subpasses.get(pass.id.index()).filter(|_| pass.graph == self.vulkan.graph);
        found.copied().unwrap_or_default()
    }
}

impl GraphFrame<'_> {
    /// Brings in a buffer of the host's. Passes that write it are never culled. The states' layouts are ignored,
    /// and `State::default()` is any access in any stage of the GPU.
    pub fn import_buffer(
        &mut self,
        name: &str,
        buffer: Buffer,
        before: State,
        after: State,
    ) -> Result<Resource> {
        let (size, usage) = self.context.describe_buffer(buffer).map_err(about("buffer", name))?;
        let (desc, binding) = (ResourceDesc::Buffer { size }, Binding::Buffer(buffer.key));
        self.check_resource(name, &desc)?;
        let Context { output, graph, store, .. } = self.context;
        let earlier = graph.handles.vulkan.importers.insert(buffer.key, store.declared.graph);
        ensure!(earlier != Some(store.declared.graph), Graph, "buffer `{name}` is already in the graph");
        let [before, after] = [before, after].map(|state| state.or(State::any(Layout::Undefined)));
        let import = Import { before, after: Some(after), preserve: true };
        let id = output.add_resource(desc, Some(import), binding, chain::name(&[name]));
        Ok(self.register(id, usage))
    }

    /// The render pass and the subpass to make a graphics pass's pipelines for. Declare the whole graph, ask, and
    /// drop the graph: nothing needs recording.
    ///
    /// The render pass lives until the next call on the context. The pipelines suit every graph in which the same
    /// passes merge and have the same formats, whatever their sizes, loads and order. Under dynamic rendering the
    /// render pass is null, unless it has input attachments.
    pub fn vulkan_subpass(&mut self, pass: Pass) -> Result<(vk::RenderPass, u32)> {
        let plan = self.plan()?;
        let name = self.context.output.draws.passes.get(pass.id.index()).map(|draws| draws.name);
        let name = name.filter(|_| pass.graph == self.context.store.declared.graph);
        let name =
            name.ok_or_else(|| error!(InvalidHandle, "the handle is stale: the pass is of another graph"))?;
        let found = plan.steps.iter().find_map(|step| {
            let Work::Render(render_pass) = &step.work else { return None };
            Some((render_pass, render_pass.subpasses.iter().position(|subpass| subpass.pass == pass.id)?))
        });
        let (render_pass, subpass) =
            found.ok_or_else(|| error!(Graph, "pass `{name}` is culled, or is no graphics pass"))?;
        Ok((self.context.backend::<VulkanBackend>()?.render_pass_of(&plan, render_pass)?, subpass as u32))
    }
}
