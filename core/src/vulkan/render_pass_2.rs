//! A render pass that resolves depth. Only Vulkan 1.2's form of the call can say that.

use std::sync::Arc;

use ash::vk;

use super::device::Device;
use super::lifetime::Owned;
use crate::error::{Result, error};
use crate::format::Format;

/// Where a subpass's depth is resolved to, and the modes of depth and of stencil.
pub(super) type DepthResolve = (vk::AttachmentReference, [vk::ResolveModeFlags; 2]);

/// # Safety
///
/// `info` is valid, and `resolves` has an entry for each of its subpasses.
pub(super) unsafe fn create(
    device: &Arc<Device>,
    info: &vk::RenderPassCreateInfo<'_>,
    resolves: &[Option<DepthResolve>],
    view_mask: u32,
) -> Result<Owned<vk::RenderPass>> {
    let create = device
        .create_render_pass_2
        .ok_or_else(|| error!(Unsupported, "the device has no vkCreateRenderPass2"))?;
    // SAFETY: the caller's promise, here and for each list below.
    let (attachments, subpasses, dependencies) = unsafe {
        (
            list(info.p_attachments, info.attachment_count),
            list(info.p_subpasses, info.subpass_count),
            list(info.p_dependencies, info.dependency_count),
        )
    };
    let reference = |old: &vk::AttachmentReference| {
        let format = attachments.get(old.attachment as usize).and_then(|it| Format::try_from(it.format).ok());
        let aspects = format.map(vk::ImageAspectFlags::from).unwrap_or_default();
        vk::AttachmentReference2::default().attachment(old.attachment).layout(old.layout).aspect_mask(aspects)
    };
    let references = Vec::from_iter(subpasses.iter().zip(resolves).map(|(old, resolve)| {
        let lists = [
            (old.p_color_attachments, old.color_attachment_count),
            (old.p_resolve_attachments, old.color_attachment_count),
            (old.p_input_attachments, old.input_attachment_count),
            (old.p_depth_stencil_attachment, 1),
        ];
        // SAFETY: as above.
        let lists =
            lists.map(|(first, count)| Vec::from_iter(unsafe { list(first, count) }.iter().map(reference)));
        (lists, resolve.map(|(old, _)| reference(&old)))
    }));
    let mut depth_resolves = Vec::from_iter(references.iter().zip(resolves).map(|((_, to), resolve)| {
        let [depth, stencil] = resolve.as_ref()?.1;
        let modes = vk::SubpassDescriptionDepthStencilResolve::default()
            .depth_resolve_mode(depth)
            .stencil_resolve_mode(stencil);
        Some(modes.depth_stencil_resolve_attachment(to.as_ref()?))
    }));
    let first_or_null = |list: &Vec<vk::AttachmentReference2<'static>>| {
        list.first().map_or(std::ptr::null(), |_| list.as_ptr())
    };
    let subpasses = subpasses.iter().zip(&references).zip(&mut depth_resolves);
    let subpasses =
        Vec::from_iter(subpasses.map(|((old, ([colors, resolves, inputs, depth], _)), depth_resolve)| {
            let new = vk::SubpassDescription2 {
                p_resolve_attachments: first_or_null(resolves),
                p_depth_stencil_attachment: first_or_null(depth),
                p_preserve_attachments: old.p_preserve_attachments,
                preserve_attachment_count: old.preserve_attachment_count,
                ..vk::SubpassDescription2::default()
                    .view_mask(view_mask)
                    .color_attachments(colors)
                    .input_attachments(inputs)
            };
            depth_resolve.as_mut().map_or(new, |depth_resolve| new.push_next(depth_resolve))
        }));
    let attachments = Vec::from_iter(attachments.iter().map(|old| {
        vk::AttachmentDescription2::default()
            .format(old.format)
            .samples(old.samples)
            .load_op(old.load_op)
            .store_op(old.store_op)
            .stencil_load_op(old.stencil_load_op)
            .stencil_store_op(old.stencil_store_op)
            .initial_layout(old.initial_layout)
            .final_layout(old.final_layout)
    }));
    let dependencies = Vec::from_iter(dependencies.iter().map(|old| {
        vk::SubpassDependency2::default()
            .src_subpass(old.src_subpass)
            .dst_subpass(old.dst_subpass)
            .src_stage_mask(old.src_stage_mask)
            .dst_stage_mask(old.dst_stage_mask)
            .src_access_mask(old.src_access_mask)
            .dst_access_mask(old.dst_access_mask)
            .dependency_flags(old.dependency_flags)
    }));
    let info = vk::RenderPassCreateInfo2::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    let (callbacks, mut made) =
        (device.callbacks().map_or(std::ptr::null(), std::ptr::from_ref), vk::RenderPass::null());
    // SAFETY: it says what the caller's valid description does, and all that it points to is alive.
    let result = unsafe { create(device.raw.handle(), &info, callbacks, &mut made) };
    Owned::new(device, "vkCreateRenderPass2", result.result_with_success(made))
}

/// # Safety
///
/// `first` is null, or has `count` items that outlive the result.
unsafe fn list<'a, T>(first: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if first.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}
