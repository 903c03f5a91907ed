//! What a graph's callbacks may ask for while it is recorded.

#[cfg(feature = "vulkan")]
use {
    super::desc::{Pass, Resource, Use},
    super::uses::view_of,
    super::vulkan_table::{Inheritance, Object, Table, VulkanUse},
    crate::error::{Result, error},
    crate::graph::{self, Subresources, ViewKind},
    ash::vk,
    std::mem::discriminant,
};

use std::sync::Arc;

use crate::context::mode::callers::Callers;

/// The graphics API's objects behind a graph's resources and passes, while it is recorded.
#[derive(Debug, Default)]
pub struct Handles {
    /// Shared only while a graph is recorded in ranges.
    tables: Arc<Tables>,
    /// The index of the caller whose callback is running.
    running: usize,
}

#[derive(Debug, Default)]
pub(super) struct Tables {
    /// Lent for as long as the walk.
    callers: Callers,
    #[cfg(feature = "vulkan")]
    pub vulkan: Table,
}

impl Handles {
    pub(super) fn tables_mut(&mut self) -> &mut Tables {
        Arc::get_mut(&mut self.tables).expect("no range is being recorded")
    }

    pub(super) fn swap_callers(&mut self, callers: &mut Callers) {
        std::mem::swap(&mut self.tables_mut().callers, callers);
    }

    /// The same handles, for another thread.
    #[cfg(feature = "vulkan")]
    pub(super) fn share(&self) -> Self {
        Self { tables: Arc::clone(&self.tables), running: 0 }
    }

    /// Notes whose callback runs next, and gives the host's tag for it.
    #[inline]
    pub(super) fn enter(&mut self, index: u64) -> u64 {
        self.running = index as usize;
        self.tables.callers.tag(self.running)
    }
}

/// Each gives null for a stale handle, and for what the graph does not use in that way. What they give is good for
/// this frame's commands. It may differ in the next frame, and an equal value may then be another object:
/// [`Handles::vulkan_serial`] tells.
#[cfg(feature = "vulkan")]
impl Handles {
    fn object(&self, resource: Resource) -> Option<&Object> {
        self.tables
            .vulkan
            .objects
            .get(resource.id.index())
            .filter(|_| resource.graph == self.tables.vulkan.graph)
    }

    /// Fails unless the pass that is being recorded has declared this use, or the tree whose draw is. The stages and
    /// the load need not match. No barrier covers any other use, whatever the handles below are for it.
    pub fn check_vulkan_use(&self, used: &Use) -> Result<()> {
        let object = self.object(used.resource);
        let object = object
            .ok_or_else(|| error!(InvalidHandle, "the handle is stale: the resource is of another graph"))?;
        let (asked, part) = (used.access, used.range.unwrap_or_else(|| object.desc.whole()));
        let wanted = graph::Use {
            resource: used.resource.id,
            range: part,
            access: asked,
            view: view_of(used, &object.desc),
        };
        let declared =
            || self.tables.callers.declared(self.running, &self.tables.vulkan.uses, used.resource.id);
        if declared().any(|it| {
            discriminant(&it.access) == discriminant(&asked) && (it.range, it.view) == (part, wanted.view)
        }) {
            return Ok(());
        }
        let describe = |&graph::Use {
                            access,
                            range: Subresources { mip, mips, layer, layers },
                            view,
                            ..
                        }: &graph::Use| {
            let view = if view == Default::default() { String::new() } else { format!(", {view:?}") };
            format!("{access:?} ({mips} mip levels from {mip}, {layers} layers from {layer}{view})")
        };
        let others = Vec::from_iter(declared().map(describe)).join(" and ");
        Err(error!(
            InvalidArgument,
            "the pass or tree has not declared resource {} as {}; it has declared {}",
            used.resource.id.index(),
            describe(&wanted),
            if others.is_empty() { "no use of it" } else { &others }
        ))
    }

    /// All that stands behind a use. It fails as [`Handles::check_vulkan_use`] does.
    #[inline(always)]
    pub fn vulkan_use(&self, used: &Use) -> Result<VulkanUse> {
        let is_whole = used.range.is_none() && used.format.is_none() && used.kind == ViewKind::Usual;
        let answer = is_whole.then(|| self.vulkan_whole_use(used.resource, used.access)).flatten();
        answer.map_or_else(|| self.find_vulkan_use(used), |found| Ok(*found))
    }

    /// The quick way to that answer, for a pass that has declared such a use of the whole resource as it is.
    #[doc(hidden)]
    #[inline(always)]
    pub fn vulkan_whole_use(&self, resource: Resource, access: crate::Access) -> Option<&VulkanUse> {
        let Tables { callers, vulkan } = &*self.tables;
        let answers = vulkan.answers.get(callers.uses_of_pass(self.running)?)?;
        let answer =
            answers.iter().find(|it| it.resource == resource.id && it.access == discriminant(&access))?;
        // A forged handle could match a use that has no answer, and so no serial.
        (resource.graph == vulkan.graph && answer.found.serial != 0).then_some(&answer.found)
    }

    #[inline(never)]
    fn find_vulkan_use(&self, used: &Use) -> Result<VulkanUse> {
        self.check_vulkan_use(used)?;
        let (resource, (view, layout)) = (used.resource, self.vulkan_view(used));
        let (image, buffer) = (self.vulkan_image(resource), self.vulkan_buffer(resource));
        Ok(VulkanUse { image, buffer, serial: self.vulkan_serial(resource), view, layout })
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
    /// input attachment. It shows depth alone if the image has depth, and has the use's format and kind.
    #[inline]
    pub fn vulkan_view(&self, used: &Use) -> (vk::ImageView, vk::ImageLayout) {
        let found = self.object(used.resource).and_then(|Object { desc, view, .. }| {
            let (range, seen_as) = (used.range.unwrap_or(desc.whole()), view_of(used, desc));
            let view = match (range, seen_as) == (desc.whole(), Default::default()) {
                true => view,
                false => self.tables.vulkan.views.get(&(used.resource.id, range, seen_as))?,
            };
            view.usage
                .contains(used.access.usage())
                .then(|| (view.raw, used.access.state(desc).layout.into()))
        });
        found.unwrap_or_default()
    }

    /// What the secondary command buffers of the pass that is being recorded inherit. None unless it has
    /// [those](crate::PassDesc::secondaries).
    pub fn vulkan_inheritance(&self) -> Option<&Inheritance> {
        let (pass, all) = (self.tables.callers.pass(self.running)?, &self.tables.vulkan.inheritances);
        all.iter().find(|(known, _)| *known == pass).map(|(_, inheritance)| inheritance)
    }

    /// As [`GraphFrame::vulkan_subpass`](crate::GraphFrame::vulkan_subpass), for a host that makes its pipelines when it first needs them.
    pub fn vulkan_subpass(&self, pass: Pass) -> (vk::RenderPass, u32) {
        let found = self
            .tables
            .vulkan
            .subpasses
            .get(pass.id.index())
            .filter(|_| pass.graph == self.tables.vulkan.graph);
        found.copied().unwrap_or_default()
    }
}
