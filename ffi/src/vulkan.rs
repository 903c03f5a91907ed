//! Vulkan

#![cfg_attr(not(feature = "vulkan"), allow(unused, reason = "the calls are there in every build"))]

use crate::context::{create, pp_context_desc};
use crate::formats::{pp_format, pp_layer_format};
use crate::image::pp_image;
use crate::raw::{self, tagged};
use crate::state::{pp_context, recording};
use crate::status::pp_result;
use crate::vk::*;
use crate::vulkan_hooks::pp_vulkan_hooks;

#[cfg(feature = "vulkan")]
mod hooks;
#[cfg(feature = "vulkan")]
mod native;

/// What the host has enabled.
pub type pp_vulkan_flags = u32;
/// The host's pipelines are made for dynamic rendering, from Vulkan 1.3 or VK_KHR_dynamic_rendering, so layers are
/// drawn that way. A format with both depth and stencil is attached as both.
pub const PP_VULKAN_DYNAMIC_RENDERING: pp_vulkan_flags = 0x1;
/// The instance has VK_EXT_debug_utils, which PP_CONTEXT_LABELS needs.
pub const PP_VULKAN_DEBUG_UTILS: pp_vulkan_flags = 0x2;

/// What the host's device has for graphs.
pub type pp_vulkan_features = u64;
/// A second queue, of `second_queue_family`, for PP_PASS_SECOND_QUEUE. The host's resources are then exclusive, and the
/// first queue's between graphs.
pub const PP_VULKAN_SECOND_QUEUE: pp_vulkan_features = 0x1;
/// The feature `bufferDeviceAddress`, which transient buffers with that usage need.
pub const PP_VULKAN_BUFFER_DEVICE_ADDRESS: pp_vulkan_features = 0x2;

/// A device of the host's, with Vulkan 1.1 or later. No extension or feature is needed. Its objects outlive the
/// context.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_desc {
    struct_size: u32,
    flags: pp_vulkan_flags,
    /// Optional. Pipelines are made through it, on any thread. The host loads, saves and destroys it.
    pipeline_cache: pp_vk_pipeline_cache,
    /// Optional: the pass that PP_MODE_HOSTED frames end in, if it is not like the one that `dependencies` describes.
    root_pass: pp_vk_render_pass,
    /// The subpass of `root_pass` that the library composites in, which has one colour attachment.
    root_subpass: u32,
    /// That subpass's attachments.
    root_format: pp_layer_format,
    /// The family of the graphics queue that frames are submitted to.
    queue_family: u32,
    dependency_count: u32,
    /// Those of the render pass that the host's pipelines were made for, in its order. It has one subpass and one
    /// colour attachment. Compatibility includes dependencies, so the library's passes carry them too.
    dependencies: *const pp_vk_subpass_dependency,
    /// vkGetInstanceProcAddr. Every Vulkan function is loaded through it.
    get_instance_proc_addr: pp_vk_get_instance_proc_addr,
    instance: pp_vk_instance,
    physical_device: pp_vk_physical_device,
    device: pp_vk_device,
    features: pp_vulkan_features,
    /// Optional, like the next; both are copied.
    hooks: *const pp_vulkan_hooks,
    /// For every Vulkan object that the library makes. Device memory is allocated without them, unless `hooks` see to that.
    allocation_callbacks: *const pp_vk_allocation_callbacks,
    /// One that can compute. It may be `queue_family`.
    second_queue_family: u32,
}

/// An image of the host's, with optimal tiling.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_image_desc {
    struct_size: u32,
    /// PP_FORMAT_RGBA8_UNORM will do for any colour image that can be filtered, such as one of several planes, if it has
    /// a `view` and `usage` is only sampled.
    format: pp_format,
    image: pp_vk_image,
    /// A view of all of it. By default the library makes its own.
    view: pp_vk_image_view,
    width: u32,
    height: u32,
    /// The VkImageUsageFlags that it was created with, or those of them that the library may use.
    usage: u32,
    /// Each is 1 by default.
    samples: u32,
    mips: u32,
    layers: u32,
    /// The slices of a 3D image. By default it is 2D.
    depth: u32,
    /// The VkImageCreateFlags that it was created with. Views as a cube or in another format need them.
    flags: u32,
}

tagged!(pp_vulkan_desc, pp_vulkan_image_desc);

/// Makes a context on the host's device. `desc` may be null.
///
/// The library never submits, waits or presents. The host submits its frames to one queue, in the order that they
/// were recorded, and calls pp_frame_retire() as the GPU finishes them. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_create_vulkan(
    vulkan: *const pp_vulkan_desc,
    desc: *const pp_context_desc,
    ctx: *mut *mut pp_context,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        create("pp_context_create_vulkan", desc, ctx, |options| {
            raw::with_feature!("vulkan", native::create(&raw::read(vulkan)?, options))
        })
    }
}

/// Imports an image: once, and not every frame. It and its view live until the context is destroyed, or as
/// pp_image_release() says. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_image_import_vulkan(
    ctx: *mut pp_context,
    desc: *const pp_vulkan_image_desc,
    image: *mut pp_image,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    unsafe {
        let image = raw::output("image", image, pp_image::default());
        recording(ctx, "pp_image_import_vulkan", |ctx, recorder| {
            raw::with_feature!("vulkan", {
                let image = image?;
                let imported = recorder.context.import_vulkan_image(&native::image(&raw::read(desc)?)?)?;
                image.id = ctx.objects().images.insert(imported);
                Ok(())
            })
        })
    }
}

/// A render pass that all layers of a format are compatible with, and the target's pass too, for making pipelines.
/// It is the context's, and lives as long. Under dynamic rendering, make pipelines from the format alone. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_vulkan_render_pass(
    ctx: *mut pp_context,
    format: *const pp_layer_format,
    render_pass: *mut pp_vk_render_pass,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        let render_pass = raw::output("render pass", render_pass, 0);
        recording(ctx, "pp_context_vulkan_render_pass", |_, recorder| {
            raw::with_feature!("vulkan", {
                use ppgraph::vulkan::ash::vk::Handle;
                let format = raw::value("pp_layer_format", format)?.read()?;
                *render_pass? = recorder.context.vulkan_render_pass(format)?.as_raw();
                Ok(())
            })
        })
    }
}
