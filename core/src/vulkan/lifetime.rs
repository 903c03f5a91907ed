//! Vulkan objects and memory that are destroyed once they are dropped and the frames so far are retired.
//!
//! So any cache may drop anything at any time: a handle that a frame has seen stays valid for that frame.

use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};

use super::convert::failed;
use super::device::Device;
use super::graveyard::Remains;
use crate::error::{Error, Result, error};

/// The blocks that small images share: the least that the allocator allows.
const SHARED_BLOCK_BYTES: u64 = 4 << 20;

/// An object that the library made.
pub(super) struct Owned<H: Handle + Copy> {
    handle: H,
    device: Arc<Device>,
}

impl<H: Handle + Copy> Owned<H> {
    /// Takes what the Vulkan function `call` has just made.
    pub fn new(device: &Arc<Device>, call: &'static str, made: VkResult<H>) -> Result<Self> {
        Ok(Self { handle: made.map_err(failed(call))?, device: Arc::clone(device) })
    }

    pub fn raw(&self) -> H {
        self.handle
    }
}

impl<H: Handle + Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        self.device.graveyard.bury(Remains::Object(H::TYPE, self.handle.as_raw()));
    }
}

/// Device memory that the library allocated.
pub(super) struct Block {
    allocation: Allocation,
    device: Arc<Device>,
}

/// What a [`Block`] is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Placing transient resources: exactly that much memory, of the one type that the requirements allow.
    Heap,
    /// One image, which may share an allocation with others.
    Image,
    /// This image alone, in any of the types that the requirements allow.
    Dedicated(vk::Image),
    /// A buffer that the CPU writes: mapped and coherent.
    Upload,
    /// The same for one that it reads.
    Download,
}

impl Block {
    pub fn new(device: &Arc<Device>, requirements: vk::MemoryRequirements, purpose: Purpose) -> Result<Self> {
        // An allocation that is dedicated to no image is an ordinary one to Vulkan, and the only way to get
        // one of an exact size from the allocator.
        let exact = AllocationScheme::DedicatedImage(vk::Image::null());
        let (location, allocation_scheme) = match purpose {
            Purpose::Heap => (MemoryLocation::Unknown, exact),
            Purpose::Image => (MemoryLocation::GpuOnly, AllocationScheme::GpuAllocatorManaged),
            Purpose::Dedicated(image) => (MemoryLocation::GpuOnly, AllocationScheme::DedicatedImage(image)),
            Purpose::Upload => (MemoryLocation::CpuToGpu, exact),
            Purpose::Download => (MemoryLocation::GpuToCpu, exact),
        };
        let linear = matches!(purpose, Purpose::Upload | Purpose::Download);
        let desc =
            AllocationCreateDesc { name: "ppgraph", requirements, location, linear, allocation_scheme };
        let refused = |cause| allocation_error(&cause, requirements.size);

        let allocation = device.graveyard.allocate(&desc, || new_allocator(device)).map_err(refused)?;
        Ok(Self { allocation, device: Arc::clone(device) })
    }

    /// The memory, and where in it the block starts.
    pub fn place(&self) -> (vk::DeviceMemory, u64) {
        // SAFETY: callers only bind resources to it, within the block.
        (unsafe { self.allocation.memory() }, self.allocation.offset())
    }

    pub fn size(&self) -> u64 {
        self.allocation.size()
    }

    /// The bytes of a block for [`Purpose::Upload`] or [`Purpose::Download`].
    pub fn bytes(&mut self) -> &mut [u8] {
        self.allocation.mapped_slice_mut().expect("memory for the CPU is mapped")
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.device.graveyard.bury(Remains::Memory(std::mem::take(&mut self.allocation)));
    }
}

fn new_allocator(device: &Device) -> Result<Allocator, AllocationError> {
    Allocator::new(&AllocatorCreateDesc {
        instance: device.instance.clone(),
        device: device.raw.clone(),
        physical_device: device.physical,
        debug_settings: Default::default(),
        buffer_device_address: false,
        allocation_sizes: AllocationSizes::new(SHARED_BLOCK_BYTES, SHARED_BLOCK_BYTES),
    })
}

fn allocation_error(cause: &AllocationError, size: u64) -> Error {
    const LOST: vk::Result = vk::Result::ERROR_DEVICE_LOST;
    match cause {
        AllocationError::NoCompatibleMemoryTypeFound => error!(Unsupported, "the device has no such memory"),
        // The allocator passes results on only as text.
        AllocationError::FailedToMap(text) if *text == LOST.to_string() => failed("vkMapMemory")(LOST),
        AllocationError::Internal(text) if text.contains(&format!("{LOST:?}")) => {
            failed("vkAllocateMemory")(LOST)
        }
        _ => error!(OutOfMemory, "cannot allocate {size} bytes of device memory: {cause}"),
    }
}
