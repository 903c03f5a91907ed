//! An engine's own render passes and framebuffers.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk::{self, ImageLayout as Layout};
use ppgraph::{Format, LayerFormat};

use crate::gpu::{Gpu, Owned};

/// A render pass whose attachments are colour, depth and resolve, as far as its format has them. Each starts and
/// ends in the layout that it is drawn in.
#[derive(Clone, Copy)]
pub struct RenderPassDesc<'a> {
    /// The attachments.
    pub format: LayerFormat,
    /// What each starts with.
    pub load: vk::AttachmentLoadOp,
    /// The subpasses with no attachments that come before the one that draws.
    pub empty_subpasses: u32,
    /// They count for compatibility.
    pub dependencies: &'a [vk::SubpassDependency],
}

impl RenderPassDesc<'_> {
    /// One subpass, and no dependencies.
    pub fn new(format: LayerFormat, load: vk::AttachmentLoadOp) -> Self {
        Self { format, load, empty_subpasses: 0, dependencies: &[] }
    }
}

impl Gpu {
    /// Makes a render pass.
    pub fn render_pass(self: &Rc<Self>, desc: &RenderPassDesc<'_>) -> VkResult<Owned<vk::RenderPass>> {
        let RenderPassDesc { format, load, empty_subpasses, dependencies } = *desc;
        let mut attachments = Vec::new();
        let mut attach = |format: Format, samples: u8, layout| {
            let attachment = vk::AttachmentDescription::default()
                .format(format.into())
                .samples(vk::SampleCountFlags::from_raw(samples.into()))
                .load_op(load)
                .stencil_load_op(load);
            attachments.push(attachment.initial_layout(layout).final_layout(layout));
            [vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout }]
        };
        let color = attach(format.color, format.samples, Layout::COLOR_ATTACHMENT_OPTIMAL);
        let depth =
            format.depth.map(|it| attach(it, format.samples, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));
        let resolve = (format.samples > 1).then(|| attach(format.color, 1, Layout::COLOR_ATTACHMENT_OPTIMAL));
        let mut last = vk::SubpassDescription::default().color_attachments(&color);
        if let Some([depth]) = &depth {
            last = last.depth_stencil_attachment(depth);
        }
        if let Some(resolve) = &resolve {
            last = last.resolve_attachments(resolve);
        }
        let mut subpasses = vec![vk::SubpassDescription::default(); empty_subpasses as usize];
        subpasses.push(last);
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(dependencies);
        // SAFETY: all that `info` points to is alive.
        let pass = unsafe { self.device().create_render_pass(&info, None)? };
        Ok(self.own(pass, ash::Device::destroy_render_pass))
    }

    /// Makes a framebuffer.
    ///
    /// # Safety
    ///
    /// `views` have at least this size, and the formats of the pass's attachments.
    pub unsafe fn framebuffer(
        self: &Rc<Self>,
        render_pass: vk::RenderPass,
        views: &[vk::ImageView],
        [width, height]: [u32; 2],
    ) -> VkResult<Owned<vk::Framebuffer>> {
        let info = vk::FramebufferCreateInfo { render_pass, width, height, layers: 1, ..Default::default() };
        // SAFETY: the caller's promise.
        let framebuffer = unsafe { self.device().create_framebuffer(&info.attachments(views), None)? };
        Ok(self.own(framebuffer, ash::Device::destroy_framebuffer))
    }
}
