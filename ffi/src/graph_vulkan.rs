//! Graphs in Vulkan

#![cfg_attr(not(feature = "vulkan"), allow(unused, reason = "the calls are there in every build"))]

use std::ffi::c_char;

#[cfg(feature = "vulkan")]
use ppgraph::vulkan::ash::vk::{self, Handle};
use ppgraph::{Handles, Pass, Stages};

use crate::formats::{pp_format, pp_layout, pp_state};
use crate::graph_resources::declare;
use crate::layer::pp_layer;
use crate::pass_descs::pp_pass;
use crate::raw::{self, Tagged, error, tagged};
use crate::resource_descs::{pp_graph_image_desc, pp_resource, pp_use};
use crate::state::{graph, pp_context, recording};
use crate::status::{Log, PP_OK, pp_result};
use crate::vk::*;

/// A buffer of the host's that a context has imported.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_buffer {
    id: u64,
}

/// A buffer of the host's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_buffer_desc {
    struct_size: u32,
    /// The VkBufferUsageFlags that it was created with.
    usage: u32,
    buffer: pp_vk_buffer,
    size: u64,
}

/// What stands behind one use of a resource, for this frame's commands. It may differ in the next frame, and an
/// equal handle may then be another object: `serial` tells.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_resource {
    struct_size: u32,
    /// With `view`, for a descriptor: of an image that is sampled, or is storage or an input attachment. The view
    /// shows depth alone if the image has depth, and has the use's format and kind.
    layout: pp_layout,
    view: pp_vk_image_view,
    /// One of the two is null.
    image: pp_vk_image,
    buffer: pp_vk_buffer,
    /// A number that the context gives to no other object, ever. While it stays the same, so do the image and its
    /// views, or the buffer: a descriptor that was written for them needs no writing again.
    serial: u64,
}

/// What to begin a pass's secondary command buffers with.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_inheritance {
    struct_size: u32,
    /// With `render_pass`, for VkCommandBufferInheritanceInfo. If that is null, the pass is dynamic rendering, and the rest
    /// is for VkCommandBufferInheritanceRenderingInfo.
    subpass: u32,
    render_pass: pp_vk_render_pass,
    view_mask: u32,
    samples: u32,
    depth_format: pp_format,
    stencil_format: pp_format,
    color_formats: [pp_format; 8],
    color_count: u32,
}

tagged!(pp_vulkan_buffer_desc, pp_vulkan_resource, pp_vulkan_inheritance);

/// Imports a buffer: once, and not every frame. It lives until the context is destroyed, or until it is released and
/// the frames so far are retired. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_buffer_import_vulkan(
    ctx: *mut pp_context,
    desc: *const pp_vulkan_buffer_desc,
    buffer: *mut pp_buffer,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        let buffer = raw::output("buffer", buffer, pp_buffer::default());
        recording(ctx, "pp_buffer_import_vulkan", |ctx, recorder| {
            raw::with_feature!("vulkan", {
                let (buffer, desc) = (buffer?, raw::read(desc)?);
                let usage = vk::BufferUsageFlags::from_raw(desc.usage).into();
                let info =
                    ppgraph::vulkan::BufferInfo::new(vk::Buffer::from_raw(desc.buffer), desc.size, usage);
                let imported = recorder.context.import_vulkan_buffer(&info)?;
                buffer.id = ctx.objects().buffers.insert(imported);
                Ok(())
            })
        })
    }
}

/// Ends the life of a handle. An open graph that has imported the buffer will fail. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_buffer_release(ctx: *mut pp_context, buffer: pp_buffer) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_buffer_release", |ctx, recorder| {
            raw::with_feature!("vulkan", {
                let buffer = ctx.objects().buffers.remove(buffer.id)?;
                recorder.context.release_buffer(buffer)
            })
        })
    }
}

/// Brings a buffer of the host's into the graph. Passes that write it are never culled. The states' layouts are
/// ignored; by default each is any access in any stage of the GPU. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_import_buffer(
    ctx: *mut pp_context,
    name: *const c_char,
    buffer: pp_buffer,
    before: pp_state,
    after: pp_state,
    resource: *mut pp_resource,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        declare(ctx, "pp_graph_import_buffer", resource, |ctx, graph| {
            raw::with_feature!("vulkan", {
                let buffer = *ctx.objects().buffers.get(buffer.id)?;
                graph.import_buffer(
                    &raw::optional_text(name).unwrap_or_default(),
                    buffer,
                    before.read_or_default()?,
                    after.read_or_default()?,
                )
            })
        })
    }
}

/// Declares a pair of images that the context keeps under `desc`'s name, and makes with `usage`, which is
/// VkImageUsageFlags. `current` starts with no contents. `previous` is what was last written as `current`: it is null
/// at first, and after the description changes.
///
/// They swap after each recorded graph that writes `current`, which must then be submitted. They are let go once 256
/// graphs in a row have not declared them. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_add_history(
    ctx: *mut pp_context,
    desc: *const pp_graph_image_desc,
    usage: u32,
    current: *mut pp_resource,
    previous: *mut pp_resource,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let previous = raw::output("previous resource", previous, pp_resource::default());
        declare(ctx, "pp_graph_add_history", current, |_, graph| {
            raw::with_feature!("vulkan", {
                let (previous, desc) = (previous?, raw::read(desc)?);
                let usage = vk::ImageUsageFlags::from_raw(usage).into();
                let history = graph.add_history_with(
                    &raw::text("history's name", desc.name)?,
                    desc.read(graph)?,
                    usage,
                    desc.options(),
                )?;
                previous.id = history.previous.map_or(0, ppgraph::Resource::to_bits);
                Ok(history.current)
            })
        })
    }
}

/// The render pass and the subpass to make a graphics pass's pipelines for. Declare the whole graph first; then it may
/// be ended or discarded.
///
/// The render pass lives as long as the context, so pipelines can be made from it on any thread. They suit every graph in which the
/// same passes merge and have the same formats, whatever their sizes, loads and order. Under dynamic rendering the
/// render pass is null, unless it has input attachments. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_vulkan_subpass(
    ctx: *mut pp_context,
    pass: pp_pass,
    render_pass: *mut pp_vk_render_pass,
    subpass: *mut u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let (render_pass, subpass) =
            (raw::output("render pass", render_pass, 0), raw::output("subpass", subpass, 0));
        recording(ctx, "pp_graph_vulkan_subpass", |_, recorder| {
            raw::with_feature!("vulkan", {
                let (render_pass, subpass) = (render_pass?, subpass?);
                let found = graph(&mut recorder.context)?.vulkan_subpass(Pass::from_bits(pass.id))?;
                (*render_pass, *subpass) = (found.0.as_raw(), found.1);
                Ok(())
            })
        })
    }
}

/// From a graph's callback, with the layer that it was given: the objects behind one of its pass's uses, or of its
/// tree's reads and attachments. Any other resource, access or range gives PP_ERROR_INVALID_ARGUMENT, since no barrier
/// covers it. Set `resource`'s size first. Any thread, until the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_layer_vulkan_resource(
    layer: *const pp_layer,
    used: *const pp_use,
    resource: *mut pp_vulkan_resource,
) -> pp_result {
    // SAFETY: the header's rules; a graph's layer points to its handles for as long as the callback.
    unsafe {
        #[cfg(feature = "vulkan")]
        if let Some(found) = find_whole(layer, used).filter(|_| raw::current(resource).is_some()) {
            resource.write(pp_vulkan_resource::new(found));
            return PP_OK;
        }
        find_resource(layer, used, resource)
    }
}

/// The quick way of `pp_layer_vulkan_resource`, with its rules. It cannot panic.
#[cfg(feature = "vulkan")]
#[inline(always)]
unsafe fn find_whole<'a>(layer: *const pp_layer, used: *const pp_use) -> Option<&'a ppgraph::VulkanUse> {
    // SAFETY: the caller's promise.
    let (handles, (resource, access)) =
        unsafe { (raw::current(layer)?.graph.cast::<Handles>().as_ref()?, raw::current(used)?.whole()?) };
    handles.vulkan_whole_use(resource, access)
}

/// The usual way, with the same rules.
#[inline(never)]
unsafe fn find_resource(
    layer: *const pp_layer,
    used: *const pp_use,
    resource: *mut pp_vulkan_resource,
) -> pp_result {
    // SAFETY: the caller's promise.
    Log::NONE.guard("pp_layer_vulkan_resource", || unsafe {
        let emptied = raw::write(resource, pp_vulkan_resource::zeroed());
        let handles = handles_of(layer)?;
        let used = raw::read(used)?.read(Stages::ALL_COMMANDS)?;
        emptied?;
        raw::with_feature!(
            "vulkan",
            raw::write(resource, pp_vulkan_resource::new(&handles.vulkan_use(&used)?))
        )
    })
}

#[cfg(feature = "vulkan")]
impl pp_vulkan_resource {
    #[inline(always)]
    fn new(found: &ppgraph::VulkanUse) -> Self {
        Self {
            struct_size: size_of::<Self>() as u32,
            layout: found.layout.as_raw() as u32,
            view: found.view.as_raw(),
            image: found.image.as_raw(),
            buffer: found.buffer.as_raw(),
            serial: found.serial,
        }
    }
}

/// From the callback of a pass with PP_PASS_SECONDARIES, with the layer that it was given. Set `inheritance`'s size first.
/// Any thread, until the callback returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_layer_vulkan_inheritance(
    layer: *const pp_layer,
    inheritance: *mut pp_vulkan_inheritance,
) -> pp_result {
    // SAFETY: the header's rules, as for a layer's resources.
    Log::NONE.guard("pp_layer_vulkan_inheritance", || unsafe {
        raw::write(inheritance, pp_vulkan_inheritance::zeroed())?;
        let handles = handles_of(layer)?;
        raw::with_feature!("vulkan", {
            let found = handles.vulkan_inheritance();
            let found = found.ok_or_else(|| {
                error!(InvalidState, "the layer is not that of a pass with PP_PASS_SECONDARIES")
            })?;
            let (colors, value) = (found.color_formats(), |format: vk::Format| format.as_raw() as u32);
            let written = pp_vulkan_inheritance {
                struct_size: 0,
                subpass: found.subpass,
                render_pass: found.render_pass.as_raw(),
                view_mask: found.view_mask,
                samples: found.samples.as_raw(),
                depth_format: value(found.depth_format),
                stencil_format: value(found.stencil_format),
                color_formats: std::array::from_fn(|index| colors.get(index).copied().map_or(0, value)),
                color_count: colors.len() as u32,
            };
            raw::write(inheritance, written)
        })
    })
}

/// # Safety
///
/// `layer` is null, or that of a callback which is running.
unsafe fn handles_of<'a>(layer: *const pp_layer) -> ppgraph::Result<&'a Handles> {
    // SAFETY: the caller's promise; a graph's layer points to its handles for as long as the callback.
    let handles = unsafe { raw::read(layer)?.graph.cast::<Handles>().as_ref() };
    handles.ok_or_else(|| error!(InvalidState, "the layer is not a graph's"))
}
