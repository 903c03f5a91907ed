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
use super::hooks::{HostMemory, MemoryRequest};
use crate::error::{Error, Result, ensure, error};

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
    source: Source,
    size: u64,
    device: Arc<Device>,
}

enum Source {
    Own(Allocation),
    Host(HostMemory),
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
        let request = || request(device, requirements, purpose);
        if let Some(given) = device.graveyard.allocate_from_host(request) {
            let memory = given.map_err(failed("the host's allocator"))?;
            let block =
                Self { source: Source::Host(memory), size: requirements.size, device: Arc::clone(device) };
            ensure!(
                !memory.memory.is_null()
                    && memory.offset % requirements.alignment == 0
                    && !(request().mapped && memory.mapped.is_null()),
                InvalidArgument,
                "the host's allocator gave {memory:?} for {:?}",
                request()
            );
            return Ok(block);
        }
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
        Ok(Self { size: allocation.size(), source: Source::Own(allocation), device: Arc::clone(device) })
    }

    /// The memory, and where in it the block starts.
    pub fn place(&self) -> (vk::DeviceMemory, u64) {
        match &self.source {
            // SAFETY: callers only bind resources to it, within the block.
            Source::Own(allocation) => (unsafe { allocation.memory() }, allocation.offset()),
            Source::Host(given) => (given.memory, given.offset),
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// The bytes of a block for [`Purpose::Upload`] or [`Purpose::Download`].
    pub fn bytes(&mut self) -> &mut [u8] {
        match &mut self.source {
            Source::Own(allocation) => allocation.mapped_slice_mut().expect("memory for the CPU is mapped"),
            Source::Host(given) => {
                assert!(!given.mapped.is_null(), "memory for the CPU is mapped");
                // SAFETY: the host's allocator promises that many bytes, which nothing else uses.
                unsafe { std::slice::from_raw_parts_mut(given.mapped, self.size as usize) }
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.device.graveyard.bury(match &mut self.source {
            Source::Own(allocation) => Remains::Memory(std::mem::take(allocation)),
            Source::Host(given) => Remains::HostMemory(*given, self.size),
        });
    }
}

/// What the host's allocator is asked. It is left only the memory types that suit the purpose.
fn request(device: &Device, mut requirements: vk::MemoryRequirements, purpose: Purpose) -> MemoryRequest {
    use vk::MemoryPropertyFlags as Flags;
    let mapped = matches!(purpose, Purpose::Upload | Purpose::Download);
    let wanted = if mapped { Flags::HOST_VISIBLE | Flags::HOST_COHERENT } else { Flags::DEVICE_LOCAL };
    let types = (0..).zip(device.memory.memory_types_as_slice());
    let suited: u32 = types.map(|(index, it)| u32::from(it.property_flags.contains(wanted)) << index).sum();
    if requirements.memory_type_bits & suited != 0 {
        requirements.memory_type_bits &= suited;
    }
    let dedicated_to = if let Purpose::Dedicated(image) = purpose { image } else { vk::Image::null() };
    MemoryRequest {
        requirements,
        mapped,
        device_address: device.has_buffer_addresses && purpose == Purpose::Heap,
        dedicated_to,
    }
}

fn new_allocator(device: &Device) -> Result<Allocator, AllocationError> {
    Allocator::new(&AllocatorCreateDesc {
        instance: device.instance.clone(),
        device: device.raw.clone(),
        physical_device: device.physical,
        debug_settings: Default::default(),
        buffer_device_address: device.has_buffer_addresses,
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
