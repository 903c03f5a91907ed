//! An engine's own allocator and profiler, on Vulkan

#![cfg_attr(not(feature = "vulkan"), allow(unused, reason = "the types are there in every build"))]

use std::ffi::{c_char, c_void};

use crate::raw::tagged;
use crate::vk::*;

/// One of a context's queues.
pub type pp_queue = u32;
/// The one for graphics.
pub const PP_QUEUE_FIRST: pp_queue = 0;
/// The one for compute and transfers that may run beside it.
pub const PP_QUEUE_SECOND: pp_queue = 1;

/// Device memory that the library asks for. Images may be placed anywhere in it, or else buffers, but never both.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_memory_request {
    pub(crate) struct_size: u32,
    /// With the next two, a VkMemoryRequirements.
    pub(crate) memory_type_bits: u32,
    pub(crate) size: u64,
    pub(crate) alignment: u64,
    /// If it is not null, the allocation has to be dedicated to this image.
    pub(crate) dedicated_to: pp_vk_image,
    /// 1 if it has to stay mapped. All the types are then coherent.
    pub(crate) mapped: u32,
    /// 1 if it has to be allocated with VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT.
    pub(crate) device_address: u32,
}

/// Part of a VkDeviceMemory that the host's allocator has given.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_memory {
    pub(crate) memory: pp_vk_device_memory,
    pub(crate) offset: u64,
    /// The address of its first byte, if it was asked to be mapped.
    pub(crate) mapped: *mut c_void,
    /// The allocator's own, such as a VmaAllocation.
    pub(crate) allocation: *mut c_void,
}

/// Fills in `memory`, and returns a VkResult. An error fails the frame that is being recorded, and nothing more.
pub type pp_allocate_fn = Option<
    unsafe extern "C" fn(request: *const pp_memory_request, memory: *mut pp_memory, user: *mut c_void) -> i32,
>;

/// Called once the frames that used the memory are retired.
pub type pp_free_fn = Option<unsafe extern "C" fn(memory: *const pp_memory, user: *mut c_void)>;

/// A step begins, outside any render pass. No other in the frame has its name, which lasts only as long as the callback.
pub type pp_step_begin_fn = Option<
    unsafe extern "C" fn(
        name: *const c_char,
        commands: pp_vk_command_buffer,
        queue: pp_queue,
        user: *mut c_void,
    ),
>;

/// The step that began last in `commands` ends.
pub type pp_step_end_fn = Option<unsafe extern "C" fn(commands: pp_vk_command_buffer, user: *mut c_void)>;

/// Each pair is optional. They are called on any thread that is in a call on the context, until it is destroyed, and make
/// no call on it themselves.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_hooks {
    struct_size: u32,
    /// The library asks for a few large blocks, and places its images in them itself.
    pub(crate) allocate: pp_allocate_fn,
    pub(crate) free: pp_free_fn,
    /// They may record timestamps and labels. Passes that have become subpasses of one render pass are one step.
    pub(crate) begin_step: pp_step_begin_fn,
    pub(crate) end_step: pp_step_end_fn,
    pub(crate) user: *mut c_void,
}

tagged!(pp_vulkan_hooks);
