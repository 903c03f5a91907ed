//! Where an engine's own tools come in: its allocator and its profiler.

use std::fmt::Debug;

use ash::prelude::VkResult;
use ash::vk;

use crate::graph::Queue;

/// Device memory that the library asks for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MemoryRequest {
    /// Any of these memory types will do. Images may be placed anywhere in the memory, or else buffers, but never both.
    pub requirements: vk::MemoryRequirements,
    /// Whether it has to stay mapped. All the types are then coherent.
    pub mapped: bool,
    /// Whether it has to be allocated with `VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT`.
    pub device_address: bool,
    /// If it is not null, the allocation has to be dedicated to this image.
    pub dedicated_to: vk::Image,
}

/// Part of a `VkDeviceMemory` that the host's allocator has given.
#[derive(Clone, Copy, Debug)]
pub struct HostMemory {
    /// The memory.
    pub memory: vk::DeviceMemory,
    /// Where the part starts.
    pub offset: u64,
    /// The address of its first byte, if it was asked to be mapped.
    pub mapped: *mut u8,
    /// The allocator's own, such as a `VmaAllocation`.
    pub user: u64,
}

// SAFETY: a mapping is good on any thread, and the pointer is followed only through a `&mut` of its one owner.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

/// An engine's allocator of device memory. The library asks for a few large blocks, and places its images in them itself.
///
/// # Safety
///
/// What `allocate` gives meets the request, and nothing else uses it until it is freed.
pub unsafe trait MemoryAllocator: Debug + Send + Sync {
    /// Called while a frame is recorded. An error fails that frame, and nothing more.
    fn allocate(&self, request: &MemoryRequest) -> VkResult<HostMemory>;
    /// Called once the frames that used the memory are retired, on any thread that is in a call on the context.
    fn free(&self, memory: HostMemory);
}

/// Told of each step as it is recorded, outside any render pass, on the thread that records it. It may record timestamps
/// and labels. Passes that have become subpasses of one render pass are one step, under the name of the first.
pub trait PassHook: Debug + Send + Sync {
    /// The step begins. No other in the frame has its name.
    fn begin(&self, name: &str, commands: vk::CommandBuffer, queue: Queue);
    /// The step that began last in `commands` ends.
    fn end(&self, commands: vk::CommandBuffer);
}
