//! The host's device: its functions, and what it can do.

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::{ext, vk};

use super::convert::failed;
use super::graveyard::Graveyard;
use super::hooks::PassHook;
use super::{DeviceInfo, Rendering};
use crate::backend::{Diagnostics, GraphicsApi, Workarounds};
use crate::error::{Result, ensure, error};
use crate::format::Format;
use crate::graph::{ImageDesc, ResolveMode, ResourceOptions, Usage};

/// Its PCI vendor id.
const NVIDIA: u32 = 0x10DE;

/// The two commands of dynamic rendering, from the core or from the extension.
#[derive(Clone, Copy)]
pub(super) struct DynamicRendering {
    pub begin: vk::PFN_vkCmdBeginRendering,
    pub end: vk::PFN_vkCmdEndRendering,
}

pub(super) struct Device {
    pub raw: ash::Device,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub limits: vk::PhysicalDeviceLimits,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    /// By queue, like the next. Without a second queue, both are the first's.
    pub families: [u32; 2],
    pub timestamp_bits: [u32; 2],
    pub has_second_queue: bool,
    pub has_buffer_addresses: bool,
    pub pass_hook: Option<Arc<dyn PassHook>>,
    /// Present from Vulkan 1.2, or with its extension.
    pub create_render_pass_2: Option<vk::PFN_vkCreateRenderPass2>,
    /// It comes with Vulkan 1.3 and with `VK_KHR_dynamic_rendering`, whether that feature is on or not.
    pub has_store_op_none: bool,
    pub workarounds: Workarounds,
    /// Present if layers are drawn that way.
    pub dynamic: Option<DynamicRendering>,
    /// The host's, which every render pass with one subpass carries.
    pub dependencies: Vec<vk::SubpassDependency>,
    pub graveyard: Graveyard,
    /// Present if names and labels are wanted, and possible.
    debug: Option<ext::debug_utils::DeviceFn>,
}

impl Device {
    /// # Safety
    ///
    /// `info` is true, and its objects outlive all that is made from the result.
    pub unsafe fn adopt(info: &DeviceInfo<'_>, diagnostics: Diagnostics) -> Result<Arc<Self>> {
        use vk::Handle;
        ensure!(
            !(info.instance.is_null() || info.physical_device.is_null() || info.device.is_null()),
            InvalidHandle,
            "the Vulkan instance, physical device or device is null"
        );
        // SAFETY: the caller vouches for the function and the instance.
        let load = |name: &CStr| unsafe { (info.get_instance_proc_addr)(info.instance, name.as_ptr()) };
        let address = |name: &CStr| load(name).map_or(std::ptr::null(), |function| function as *const c_void);
        ensure!(
            load(c"vkGetDeviceProcAddr").is_some(),
            InvalidArgument,
            "vkGetInstanceProcAddr finds no functions for this instance"
        );

        // SAFETY: the caller vouches for the handles, and these calls only query.
        let (instance, raw, properties, memory, families) = unsafe {
            let instance = ash::Instance::load_with(address, info.instance);
            let raw = ash::Device::load(instance.fp_v1_0(), info.device);
            let properties = instance.get_physical_device_properties(info.physical_device);
            let memory = instance.get_physical_device_memory_properties(info.physical_device);
            let families = instance.get_physical_device_queue_family_properties(info.physical_device);
            (instance, raw, properties, memory, families)
        };
        ensure!(
            properties.api_version >= vk::API_VERSION_1_1,
            Unsupported,
            "the device has Vulkan 1.0, and 1.1 is needed"
        );
        let family = families
            .get(info.queue_family as usize)
            .filter(|family| family.queue_flags.contains(vk::QueueFlags::GRAPHICS))
            .ok_or_else(|| {
                error!(InvalidArgument, "queue family {} is not for graphics", info.queue_family)
            })?;

        let second_family = info.second_queue_family.unwrap_or(info.queue_family);
        let second = families
            .get(second_family as usize)
            .filter(|family| {
                info.second_queue_family.is_none() || family.queue_flags.contains(vk::QueueFlags::COMPUTE)
            })
            .ok_or_else(|| error!(InvalidArgument, "queue family {second_family} is not for compute"))?;
        // SAFETY: the device is the instance's, and this is the type that Vulkan gives both names.
        let create_render_pass_2 = unsafe {
            [c"vkCreateRenderPass2KHR", c"vkCreateRenderPass2"]
                .into_iter()
                .find_map(|name| instance.get_device_proc_addr(info.device, name.as_ptr()))
                .map(|function| {
                    std::mem::transmute::<unsafe extern "system" fn(), vk::PFN_vkCreateRenderPass2>(function)
                })
        };

        // SAFETY: it only looks functions up.
        let offered = unsafe { DynamicRendering::load(&instance, info.device) };
        let has_store_op_none = offered.is_ok();
        let (dynamic, dependencies) = match info.rendering {
            Rendering::Dynamic => (Some(offered?), Vec::new()),
            Rendering::RenderPass { dependencies } => (None, dependencies.to_vec()),
        };
        for subpass in dependencies.iter().flat_map(|it| [it.src_subpass, it.dst_subpass]) {
            ensure!(
                subpass == 0 || subpass == vk::SUBPASS_EXTERNAL,
                InvalidArgument,
                "a dependency names subpass {subpass}, but layers are drawn in render passes with one subpass"
            );
        }

        // NVIDIA's devices go by many names.
        let name = match properties.vendor_id {
            NVIDIA => "NVIDIA".into(),
            _ => properties.device_name_as_c_str().unwrap_or_default().to_string_lossy(),
        };
        let debug = diagnostics.labels && info.debug_utils && load(c"vkCmdBeginDebugUtilsLabelEXT").is_some();
        Ok(Arc::new(Self {
            graveyard: Graveyard::new(raw.clone(), info),
            raw,
            instance,
            physical: info.physical_device,
            limits: properties.limits,
            memory,
            families: [info.queue_family, second_family],
            timestamp_bits: [family.timestamp_valid_bits, second.timestamp_valid_bits],
            has_second_queue: info.second_queue_family.is_some(),
            has_buffer_addresses: info.buffer_device_address,
            pass_hook: info.pass_hook.cloned(),
            create_render_pass_2,
            has_store_op_none,
            workarounds: diagnostics.workarounds.applied_to(GraphicsApi::Vulkan, &name),
            dynamic,
            dependencies,
            debug: debug.then(|| ext::debug_utils::DeviceFn::load(address)),
        }))
    }

    /// What to create an object with.
    pub fn callbacks(&self) -> Option<&vk::AllocationCallbacks<'static>> {
        self.graveyard.callbacks.as_ref()
    }

    /// How depth and stencil in `format` are resolved when the host asks for `mode`. Stencil has no mean, so it takes the
    /// first sample where the device lets it differ.
    pub fn resolve_modes(&self, format: Format, mode: ResolveMode) -> Result<[vk::ResolveModeFlags; 2]> {
        ensure!(
            self.create_render_pass_2.is_some() || self.dynamic.is_some(),
            Unsupported,
            "resolving depth needs Vulkan 1.2 or VK_KHR_depth_stencil_resolve enabled"
        );
        let mut offered = vk::PhysicalDeviceDepthStencilResolveProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut offered);
        // SAFETY: it only queries.
        unsafe { self.instance.get_physical_device_properties2(self.physical, &mut properties) };
        let depth = vk::ResolveModeFlags::from(mode);
        let is_free = offered.independent_resolve == vk::TRUE && format.has_depth();
        let stencil =
            if is_free || !format.has_stencil() { vk::ResolveModeFlags::SAMPLE_ZERO } else { depth };
        ensure!(
            (!format.has_depth() || offered.supported_depth_resolve_modes.contains(depth))
                && offered.supported_stencil_resolve_modes.contains(stencil),
            Unsupported,
            "the device cannot resolve {format:?} by {mode:?}"
        );
        Ok([depth, stencil])
    }

    /// The longest side of an image that can be drawn to and sampled.
    pub fn max_image_size(&self) -> u32 {
        let limits = &self.limits;
        let [width, height] = limits.max_viewport_dimensions;
        let framebuffer = limits.max_framebuffer_width.min(limits.max_framebuffer_height);
        limits.max_image_dimension2_d.min(framebuffer).min(width).min(height)
    }

    pub fn format_can(&self, format: Format, features: vk::FormatFeatureFlags) -> bool {
        // SAFETY: it only queries.
        let properties =
            unsafe { self.instance.get_physical_device_format_properties(self.physical, format.into()) };
        properties.optimal_tiling_features.contains(features)
    }

    /// Refuses an image that the device cannot have.
    pub fn check_image(&self, desc: &ImageDesc, usage: Usage, options: ResourceOptions) -> Result<()> {
        let ImageDesc { width, height, format, samples, mips, layers } = *desc;
        ensure!(width > 0 && height > 0, InvalidArgument, "an image of {width}x{height} has no pixels");
        let full_chain = width.max(height).max(options.depth).ilog2() + 1;
        ensure!(
            layers > 0 && (1..=if samples > 1 { 1 } else { full_chain }).contains(&mips.into()),
            InvalidArgument,
            "an image of {width}x{height} with {samples} samples cannot have {mips} mip levels and {layers} layers"
        );
        let flags = vk::ImageUsageFlags::from(usage) | vk::ImageUsageFlags::from_raw(options.vulkan_usage);
        let (kind, create_flags) = image_kind(options);
        let has_faces = width == height && layers >= 6 && samples == 1;
        ensure!(
            (has_faces || !create_flags.contains(vk::ImageCreateFlags::CUBE_COMPATIBLE))
                && (options.depth > 0
                    || !create_flags.contains(vk::ImageCreateFlags::TYPE_2D_ARRAY_COMPATIBLE))
                && (options.depth == 0 || (layers, samples) == (1, 1)),
            InvalidArgument,
            "{desc:?} cannot have {options:?}"
        );
        let wrong_attachment = if format.is_color() { Usage::DEPTH } else { Usage::COLOR };
        ensure!(
            !flags.is_empty() && !usage.contains(wrong_attachment),
            InvalidArgument,
            "an image in {format:?} cannot have the usage {flags:?}"
        );
        // SAFETY: it only queries.
        let most = unsafe {
            self.instance.get_physical_device_image_format_properties(
                self.physical,
                format.into(),
                kind,
                vk::ImageTiling::OPTIMAL,
                flags,
                create_flags,
            )
        }
        .map_err(|result| match result {
            vk::Result::ERROR_FORMAT_NOT_SUPPORTED => {
                error!(Unsupported, "the device has no images in {format:?} with the usage {flags:?}")
            }
            _ => failed("vkGetPhysicalDeviceImageFormatProperties")(result),
        })?;
        ensure!(
            samples.is_power_of_two() && most.sample_counts.contains(sample_count(samples)),
            Unsupported,
            "the device has no images in {format:?} with {samples} samples"
        );
        let most_slices = most.max_extent.depth;
        ensure!(
            options.depth <= most_slices,
            Limit,
            "an image of {} slices is past the device's limit of {most_slices}",
            options.depth
        );
        let mut side = most.max_extent.width.min(most.max_extent.height);
        if usage.intersects(Usage::COLOR | Usage::DEPTH | Usage::INPUT) {
            side = side.min(self.max_image_size());
        }
        ensure!(
            width.max(height) <= side,
            Limit,
            "an image of {width}x{height} is past the device's limit of {side} a side"
        );
        ensure!(
            u32::from(layers) <= most.max_array_layers,
            Limit,
            "an image of {layers} layers is past the device's limit of {}",
            most.max_array_layers
        );
        Ok(())
    }

    /// Names an object for debuggers. A failure only costs the name.
    pub fn name(&self, object: impl vk::Handle, name: &str) {
        if let Some(debug) = &self.debug {
            let name = terminated(name);
            let info = vk::DebugUtilsObjectNameInfoEXT {
                p_object_name: name.as_ptr().cast(),
                ..vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object)
            };
            // SAFETY: the object is alive, and the name ends in a zero.
            let _ = unsafe { (debug.set_debug_utils_object_name_ext)(self.raw.handle(), &info) };
        }
    }

    /// # Safety
    ///
    /// `commands` is recording.
    pub unsafe fn begin_label(&self, commands: vk::CommandBuffer, name: &str) {
        if let Some(debug) = &self.debug {
            let name = terminated(name);
            let label = vk::DebugUtilsLabelEXT { p_label_name: name.as_ptr().cast(), ..Default::default() };
            // SAFETY: the name ends in a zero.
            unsafe { (debug.cmd_begin_debug_utils_label_ext)(commands, &label) };
        }
    }

    /// # Safety
    ///
    /// `commands` is recording, inside a label.
    pub unsafe fn end_label(&self, commands: vk::CommandBuffer) {
        if let Some(debug) = &self.debug {
            // SAFETY: the caller's promise.
            unsafe { (debug.cmd_end_debug_utils_label_ext)(commands) };
        }
    }
}

impl DynamicRendering {
    unsafe fn load(instance: &ash::Instance, device: vk::Device) -> Result<Self> {
        // The extension's names come first: they are found only if it is enabled, which the core's need not be.
        let names = [
            [c"vkCmdBeginRenderingKHR", c"vkCmdEndRenderingKHR"],
            [c"vkCmdBeginRendering", c"vkCmdEndRendering"],
        ];
        for pair in names {
            // SAFETY: the device is the instance's, and these are the types that Vulkan gives these names.
            unsafe {
                if let [Some(begin), Some(end)] =
                    pair.map(|it| instance.get_device_proc_addr(device, it.as_ptr()))
                {
                    type Any = unsafe extern "system" fn();
                    return Ok(Self {
                        begin: std::mem::transmute::<Any, vk::PFN_vkCmdBeginRendering>(begin),
                        end: std::mem::transmute::<Any, vk::PFN_vkCmdEndRendering>(end),
                    });
                }
            }
        }
        Err(error!(Unsupported, "dynamic rendering needs Vulkan 1.3 or VK_KHR_dynamic_rendering enabled"))
    }
}

/// An image's type and flags. One whose views may have other formats may also have usages that only those formats allow.
pub(super) fn image_kind(options: ResourceOptions) -> (vk::ImageType, vk::ImageCreateFlags) {
    let mut flags = vk::ImageCreateFlags::from_raw(options.vulkan_flags);
    if flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT) {
        flags |= vk::ImageCreateFlags::EXTENDED_USAGE;
    }
    (if options.depth == 0 { vk::ImageType::TYPE_2D } else { vk::ImageType::TYPE_3D }, flags)
}

pub(super) fn sample_count(samples: u8) -> vk::SampleCountFlags {
    vk::SampleCountFlags::from_raw(samples.into())
}

/// As much of `name` as fits, and a zero.
fn terminated(name: &str) -> ArrayVec<u8, 128> {
    let end = (0..=name.len().min(127)).rfind(|&end| name.is_char_boundary(end)).unwrap_or(0);
    name[..end].bytes().chain([0]).collect()
}
