//! What a graph's callbacks may ask for while it is recorded.

#[cfg(feature = "vulkan")]
use {
    super::desc::{Pass, Resource, Use},
    super::vulkan_table::{Object, Table},
    crate::error::{Result, error},
    crate::graph::{self, Subresources},
    ash::vk,
    std::mem::discriminant,
};

use crate::context::mode::callers::Callers;

/// The graphics API's objects behind a graph's resources and passes, while it is recorded.
#[derive(Debug, Default)]
pub struct Handles {
    pub(super) callers: Callers,
    #[cfg(feature = "vulkan")]
    pub(super) vulkan: Table,
}

/// Each gives null for a stale handle, and for what the graph does not use in that way. What they give is good for
/// this frame's commands. It may differ in the next frame, and an equal value may then be another object:
/// [`Handles::vulkan_serial`] tells.
#[cfg(feature = "vulkan")]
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

    /// As [`GraphFrame::vulkan_subpass`](crate::GraphFrame::vulkan_subpass), for a host that makes its pipelines when it first needs them.
    pub fn vulkan_subpass(&self, pass: Pass) -> (vk::RenderPass, u32) {
        let found = self.vulkan.subpasses.get(pass.id.index()).filter(|_| pass.graph == self.vulkan.graph);
        found.copied().unwrap_or_default()
    }
}
