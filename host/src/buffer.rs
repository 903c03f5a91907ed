//! Buffers that the CPU can see.

use std::rc::Rc;

use anyhow::{Context, Result};
use ash::vk;
use gpu_allocator::MemoryLocation;
use ppgraph::Usage;
use ppgraph::vulkan::BufferInfo;

use crate::gpu::{Gpu, Memory, Owned};

/// A buffer in mapped, coherent memory.
pub struct Buffer {
    /// What the library needs to import it.
    pub info: BufferInfo,
    _buffer: Owned<vk::Buffer>,
    memory: Memory,
}

impl Buffer {
    /// One that holds `bytes`, for the GPU to copy from.
    pub fn upload(gpu: &Rc<Gpu>, bytes: &[u8]) -> Result<Self> {
        let mut buffer =
            Self::new(gpu, bytes.len() as u64, Usage::TRANSFER_SOURCE, MemoryLocation::CpuToGpu)?;
        let mapped = buffer.memory.allocation.mapped_slice_mut().context("the memory is not mapped")?;
        mapped[..bytes.len()].copy_from_slice(bytes);
        Ok(buffer)
    }

    /// One of `size` bytes, for the GPU to copy to.
    pub fn readback(gpu: &Rc<Gpu>, size: u64) -> Result<Self> {
        Self::new(gpu, size, Usage::TRANSFER_DESTINATION | Usage::STORAGE, MemoryLocation::GpuToCpu)
    }

    /// What it holds. The commands that write it must have run, and have made their writes visible to the host.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mapped = self.memory.allocation.mapped_slice().context("the memory is not mapped")?;
        Ok(mapped[..self.info.size as usize].to_vec())
    }

    fn new(gpu: &Rc<Gpu>, size: u64, usage: Usage, location: MemoryLocation) -> Result<Self> {
        anyhow::ensure!(size > 0, "a buffer cannot be empty");
        let (device, info) = (gpu.device(), vk::BufferCreateInfo::default().size(size).usage(usage.into()));
        // SAFETY: the buffer is not empty, and the memory meets its requirements.
        unsafe {
            let buffer = gpu.own(device.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = gpu.allocate(device.get_buffer_memory_requirements(*buffer), location)?;
            device.bind_buffer_memory(*buffer, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { info: BufferInfo::new(*buffer, size, usage), _buffer: buffer, memory })
        }
    }
}
