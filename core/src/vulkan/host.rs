//! What a host tells about the Vulkan objects that it owns.

use std::sync::Arc;

use ash::vk;

use super::hooks::{MemoryAllocator, PassHook};
use crate::format::LayerFormat;
use crate::graph::{ImageDesc, ResourceOptions, Usage};

/// A device of the host's, with Vulkan 1.1 or later.
#[derive(Clone, Copy, Debug)]
pub struct DeviceInfo<'a> {
    /// Every Vulkan function is loaded through it.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The instance.
    pub instance: vk::Instance,
    /// The physical device.
    pub physical_device: vk::PhysicalDevice,
    /// The device.
    pub device: vk::Device,
    /// The family of the graphics queue that frames are submitted to.
    pub queue_family: u32,
    /// Pipelines are made through it, unless it is null. The host loads, saves and destroys it.
    pub pipeline_cache: vk::PipelineCache,
    /// Whether the instance has `VK_EXT_debug_utils` enabled, which names and labels need.
    pub debug_utils: bool,
    /// What the host's pipelines were made for.
    pub rendering: Rendering<'a>,
    /// The pass that hosted frames end in, if pipelines made for `rendering` would not be compatible with it.
    pub root_pass: Option<RootPass>,
    /// The family of a second queue that can compute, for [the passes that prefer it](crate::PassDesc::queue). It may be
    /// the first queue's. The host's resources are then exclusive, and the first queue's between graphs.
    pub second_queue_family: Option<u32>,
    /// Whether the feature `bufferDeviceAddress` is enabled, which transient buffers with that usage need.
    pub buffer_device_address: bool,
    /// Where device memory comes from. By default the library allocates it.
    pub allocator: Option<&'a Arc<dyn MemoryAllocator>>,
    /// For every Vulkan object that the library makes. They are copied, and called on any thread. Device memory is
    /// allocated without them, unless `allocator` sees to that.
    pub allocation_callbacks: Option<&'a vk::AllocationCallbacks<'static>>,
    /// Called around each step that is recorded.
    pub pass_hook: Option<&'a Arc<dyn PassHook>>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl DeviceInfo<'_> {
    /// A device with no pipeline cache, whose pipelines were made for a render pass with no dependencies.
    pub fn new(
        get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
        instance: vk::Instance,
        physical_device: vk::PhysicalDevice,
        device: vk::Device,
        queue_family: u32,
    ) -> Self {
        Self {
            get_instance_proc_addr,
            instance,
            physical_device,
            device,
            queue_family,
            pipeline_cache: vk::PipelineCache::null(),
            debug_utils: false,
            rendering: Rendering::default(),
            root_pass: None,
            second_queue_family: None,
            buffer_device_address: false,
            allocator: None,
            allocation_callbacks: None,
            pass_hook: None,
            _non_exhaustive: (),
        }
    }
}

/// What the host's pipelines were made for. Layers are drawn in passes that they are compatible with.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Rendering<'a> {
    /// A `VkRenderPass` with one subpass and one colour attachment.
    RenderPass {
        /// Its dependencies, in its order. Compatibility includes them, so the library's passes carry them too.
        dependencies: &'a [vk::SubpassDependency],
    },
    /// Dynamic rendering, from Vulkan 1.3 or `VK_KHR_dynamic_rendering`, which the host has enabled. A format
    /// with both depth and stencil is attached as both.
    Dynamic,
}

impl Default for Rendering<'_> {
    fn default() -> Self {
        Self::RenderPass { dependencies: &[] }
    }
}

/// A subpass of the host's, with one colour attachment, in which the library composites.
#[derive(Clone, Copy, Debug)]
pub struct RootPass {
    /// It must outlive the context. Frames may use any render pass that is compatible with it.
    pub render_pass: vk::RenderPass,
    /// The subpass's index.
    pub subpass: u32,
    /// The subpass's attachments.
    pub format: LayerFormat,
}

/// An image of the host's, with optimal tiling.
#[derive(Clone, Copy, Debug)]
pub struct ImageInfo {
    /// The image.
    pub image: vk::Image,
    /// A view of all of it. If it is null, the library makes its own.
    pub view: vk::ImageView,
    /// Its shape. `Rgba8Unorm` will do for any colour image that can be filtered, such as one of several planes, if it
    /// has a `view` and `usage` is only sampled.
    pub desc: ImageDesc,
    /// Its depth if it is 3D, and the flags that it was created with. Views as a cube or in another format need those.
    pub options: ResourceOptions,
    /// What it was created for, as far as the library may use it.
    pub usage: Usage,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl ImageInfo {
    /// An image of which the library makes its own view.
    pub fn new(image: vk::Image, desc: ImageDesc, usage: Usage) -> Self {
        Self {
            image,
            view: vk::ImageView::null(),
            desc,
            options: ResourceOptions::default(),
            usage,
            _non_exhaustive: (),
        }
    }
}

/// A buffer of the host's.
#[derive(Clone, Copy, Debug)]
pub struct BufferInfo {
    /// The buffer.
    pub buffer: vk::Buffer,
    /// Its size in bytes.
    pub size: u64,
    /// What it was created for, as far as the library may use it.
    pub usage: Usage,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl BufferInfo {
    /// A buffer of `size` bytes.
    pub fn new(buffer: vk::Buffer, size: u64, usage: Usage) -> Self {
        Self { buffer, size, usage, _non_exhaustive: () }
    }
}
