//! From C's descriptions to those of the Vulkan backend.

use std::ffi::c_void;

use ppgraph::vulkan::ash::vk::{self, Handle};
use ppgraph::vulkan::{DeviceInfo, ImageInfo, Rendering, RootPass};
use ppgraph::{Context, ImageDesc, Options, ResourceOptions, Result};

use super::{
    PP_VULKAN_BUFFER_DEVICE_ADDRESS, PP_VULKAN_DEBUG_UTILS, PP_VULKAN_DYNAMIC_RENDERING,
    PP_VULKAN_SECOND_QUEUE, hooks, pp_vulkan_desc, pp_vulkan_image_desc,
};
use crate::formats::{count, format};
use crate::raw::{self, error, flags, require};
use crate::state::Api;

fn dispatchable<T: Handle>(handle: *mut c_void) -> T {
    T::from_raw(handle.expose_provenance() as u64)
}

/// # Safety
///
/// `desc` is true, and its host keeps the rules of `pp_context_create_vulkan`.
pub(super) unsafe fn create(desc: &pp_vulkan_desc, options: &Options) -> Result<(Context, Api)> {
    let known = [PP_VULKAN_DYNAMIC_RENDERING, PP_VULKAN_DEBUG_UTILS];
    let [dynamic, debug_utils] = flags("pp_vulkan_flags", desc.flags, known)?;
    let loader = desc.get_instance_proc_addr;
    let loader = loader.ok_or_else(|| error!(InvalidArgument, "get_instance_proc_addr is null"))?;
    // SAFETY: the caller's promise. The loader's type differs only in ash's transparent wrapper of the instance.
    let (dependencies, get_instance_proc_addr) = unsafe {
        (
            raw::slice("dependencies", desc.dependencies.cast(), desc.dependency_count)?,
            std::mem::transmute::<unsafe extern "system" fn(_, _) -> _, vk::PFN_vkGetInstanceProcAddr>(
                loader,
            ),
        )
    };
    require!(
        !dynamic || dependencies.is_empty(),
        InvalidArgument,
        "dynamic rendering has no subpass dependencies"
    );
    let root_pass = || {
        let render_pass = vk::RenderPass::from_raw(desc.root_pass);
        desc.root_format.read().map(|format| RootPass { render_pass, subpass: desc.root_subpass, format })
    };
    let unknown = desc.features & !(PP_VULKAN_SECOND_QUEUE | PP_VULKAN_BUFFER_DEVICE_ADDRESS);
    require!(unknown == 0, InvalidArgument, "{unknown:#x} is not among the pp_vulkan_features");
    // SAFETY: the caller's promise.
    let ((allocator, pass_hook), allocation_callbacks) = unsafe {
        let hooks = raw::read_optional(desc.hooks)?.unwrap_or_else(raw::Tagged::zeroed);
        (hooks::adopt(hooks)?, desc.allocation_callbacks.cast::<vk::AllocationCallbacks<'_>>().as_ref())
    };
    let info = DeviceInfo {
        second_queue_family: (desc.features & PP_VULKAN_SECOND_QUEUE != 0)
            .then_some(desc.second_queue_family),
        buffer_device_address: desc.features & PP_VULKAN_BUFFER_DEVICE_ADDRESS != 0,
        allocator: allocator.as_ref(),
        pass_hook: pass_hook.as_ref(),
        allocation_callbacks,
        pipeline_cache: vk::PipelineCache::from_raw(desc.pipeline_cache),
        debug_utils,
        rendering: if dynamic { Rendering::Dynamic } else { Rendering::RenderPass { dependencies } },
        root_pass: (desc.root_pass != 0).then(root_pass).transpose()?,
        ..DeviceInfo::new(
            get_instance_proc_addr,
            dispatchable(desc.instance),
            dispatchable(desc.physical_device),
            dispatchable(desc.device),
            desc.queue_family,
        )
    };
    // SAFETY: the caller's promise.
    Ok((unsafe { Context::vulkan(&info, options) }?, Api::Vulkan))
}

pub(super) fn image(desc: &pp_vulkan_image_desc) -> Result<ImageInfo> {
    let shape = ImageDesc {
        samples: count("samples", desc.samples)?,
        mips: count("mip levels", desc.mips)?,
        layers: count("array layers", desc.layers)?,
        ..ImageDesc::new(desc.width, desc.height, format(desc.format)?)
    };
    let (image, usage) = (vk::Image::from_raw(desc.image), vk::ImageUsageFlags::from_raw(desc.usage).into());
    let options = ResourceOptions { depth: desc.depth, vulkan_flags: desc.flags, ..Default::default() };
    Ok(ImageInfo { view: vk::ImageView::from_raw(desc.view), options, ..ImageInfo::new(image, shape, usage) })
}
