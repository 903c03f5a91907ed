//! The calls on a graph that are in Vulkan's terms.

use ash::vk;

use super::desc::{Pass, Resource};
use super::frame::GraphFrame;
use super::resources::NewResource;
use super::uses::about;
use crate::context::engine::Engine;
use crate::draw::{self, Binding, BufferKey};
use crate::error::{Result, ensure, error};
use crate::graph::{Import, Layout, ResourceDesc, State, Usage, Work};
use crate::vulkan::VulkanBackend;

/// A buffer that a context has imported. Once it is released, or in another context, it is an error to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Buffer {
    pub(in crate::context) key: BufferKey,
    pub(in crate::context) owner: u32,
}

impl Buffer {
    /// Its size, and what it may be used for.
    pub(in crate::context) fn describe(self, engine: &mut Engine) -> Result<(u64, Usage)> {
        let is_own = self.owner == engine.store.owner;
        let found = engine.backend::<VulkanBackend>()?.buffer(self.key).filter(|_| is_own);
        found.ok_or_else(|| error!(InvalidHandle, "the buffer was released, or belongs to another context"))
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
        let (size, usage) = buffer.describe(self.engine).map_err(about("buffer", name))?;
        let (desc, binding) = (ResourceDesc::Buffer { size }, Binding::Buffer(buffer.key));
        self.check_resource(name, &desc, Default::default())?;
        let store = &self.engine.store;
        let earlier = self.state.importers.insert(buffer.key, store.declared.graph);
        ensure!(earlier != Some(store.declared.graph), Graph, "buffer `{name}` is already in the graph");
        let [before, after] = [before, after].map(|state| state.or(State::any(Layout::Undefined)));
        let import = Import { before, after: Some(after), preserve: true };
        let new = NewResource { desc, options: Default::default(), usage, import: Some((import, binding)) };
        Ok(self.add_resource(new, draw::name(&[name])))
    }

    /// The render pass and the subpass to make a graphics pass's pipelines for. Declare the whole graph, ask, and
    /// drop the graph: nothing needs recording.
    ///
    /// The render pass lives as long as the context, so pipelines can be made from it on any thread. They suit every graph in which the same
    /// passes merge and have the same formats, whatever their sizes, loads and order. Under dynamic rendering the
    /// render pass is null, unless it has input attachments.
    pub fn vulkan_subpass(&mut self, pass: Pass) -> Result<(vk::RenderPass, u32)> {
        let plan = self.plan()?;
        let name = self.engine.output.draws.passes.get(pass.id.index()).map(|draws| draws.name);
        let name = name.filter(|_| pass.graph == self.engine.store.declared.graph);
        let name =
            name.ok_or_else(|| error!(InvalidHandle, "the handle is stale: the pass is of another graph"))?;
        let found = plan.steps.iter().find_map(|step| {
            let Work::Render(render_pass) = &step.work else { return None };
            Some((render_pass, render_pass.subpasses.iter().position(|subpass| subpass.pass == pass.id)?))
        });
        let (render_pass, subpass) =
            found.ok_or_else(|| error!(Graph, "pass `{name}` is culled, or is no graphics pass"))?;
        Ok((self.engine.backend::<VulkanBackend>()?.render_pass_of(render_pass)?, subpass as u32))
    }
}
