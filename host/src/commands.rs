//! A command buffer that is recorded, submitted and waited for, again and again.

use std::cell::Cell;
use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;

use crate::gpu::{Gpu, Owned};

/// A command buffer with a pool and a fence of its own. Dropping it waits for it.
pub struct CommandBuffer {
    raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    fence: Owned<vk::Fence>,
    in_flight: Cell<bool>,
    gpu: Rc<Gpu>,
}

impl CommandBuffer {
    /// Makes one for the device's queue.
    pub fn new(gpu: &Rc<Gpu>) -> VkResult<Self> {
        let device = gpu.device();
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.queue_family());
        // SAFETY: the descriptions are complete, and the family is the device's.
        unsafe {
            let pool = gpu.own(device.create_command_pool(&info, None)?, ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let raw = device.allocate_command_buffers(&info)?[0];
            let fence = gpu.own(device.create_fence(&Default::default(), None)?, ash::Device::destroy_fence);
            Ok(Self { raw, pool, fence, in_flight: Cell::new(false), gpu: Rc::clone(gpu) })
        }
    }

    /// Its handle.
    pub fn raw(&self) -> vk::CommandBuffer {
        self.raw
    }

    /// Waits for its last submission, and begins it again. Commands that were never submitted are thrown away.
    pub fn begin(&self) -> VkResult<vk::CommandBuffer> {
        self.wait()?;
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the GPU is done with the pool's one buffer.
        unsafe {
            self.gpu.device().reset_command_pool(*self.pool, Default::default())?;
            self.gpu.device().begin_command_buffer(self.raw, &info)?;
        }
        Ok(self.raw)
    }

    /// Ends the recording.
    ///
    /// # Safety
    ///
    /// It is recording, outside any render pass.
    pub unsafe fn end(&self) -> VkResult<()> {
        // SAFETY: the caller's promise.
        unsafe { self.gpu.device().end_command_buffer(self.raw) }
    }

    /// Hands it to the queue, and does not wait.
    ///
    /// # Safety
    ///
    /// It has been ended and not yet submitted, and all that its commands use lives until they have run.
    pub unsafe fn submit(&self) -> VkResult<()> {
        let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&self.raw));
        // SAFETY: the caller's promise. `begin` has waited for the fence, and a `Gpu` stays on one thread.
        unsafe {
            self.gpu.device().reset_fences(&[*self.fence])?;
            self.gpu.device().queue_submit(self.gpu.queue(), &[submit], *self.fence)?;
        }
        self.in_flight.set(true);
        Ok(())
    }

    /// Returns when what was submitted has run.
    pub fn wait(&self) -> VkResult<()> {
        if self.in_flight.get() {
            // SAFETY: the fence was submitted.
            unsafe { self.gpu.device().wait_for_fences(&[*self.fence], true, u64::MAX)? };
            self.in_flight.set(false);
        }
        Ok(())
    }
}

impl Drop for CommandBuffer {
    fn drop(&mut self) {
        // It fails only on a lost device, which runs nothing any more.
        let _ = self.wait();
    }
}
