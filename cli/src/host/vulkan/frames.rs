//! A ring of command buffers, so that the CPU records a frame while the GPU runs earlier ones.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use ash::vk;

use super::gpu::{Gpu, Owned};

/// The length of the ring.
pub const FRAMES_IN_FLIGHT: usize = 3;

/// The ring. Dropping it waits for the GPU.
pub struct Frames {
    gpu: Rc<Gpu>,
    slots: Vec<Slot>,
    /// The slot that was submitted longest ago.
    next: usize,
    /// The valid bits of a timestamp; none if the queue takes no timestamps.
    timestamp_mask: u64,
    /// The latest of the library's frames that the GPU has finished.
    pub finished: u64,
    /// The GPU times of the last few finished frames.
    pub times: Vec<Duration>,
}

struct Slot {
    pool: Owned<vk::CommandPool>,
    commands: vk::CommandBuffer,
    fence: Owned<vk::Fence>,
    timestamps: Owned<vk::QueryPool>,
    in_flight: bool,
    /// The number of the library's frame that it holds, if it holds one.
    frame: Option<u64>,
}

impl Frames {
    /// Makes the ring.
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let (headless, device) = (&gpu.headless, gpu.device());
        // SAFETY: the descriptions are complete, and the family is the device's.
        let slot = || unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(headless.queue_family());
            let pool = gpu.own(device.create_command_pool(&info, None)?, ash::Device::destroy_command_pool);
            let info = vk::CommandBufferAllocateInfo::default().command_pool(*pool).command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            let fence = gpu.own(device.create_fence(&Default::default(), None)?, ash::Device::destroy_fence);
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
            let timestamps = gpu.own(device.create_query_pool(&info, None)?, ash::Device::destroy_query_pool);
            Ok(Slot { pool, commands, fence, timestamps, in_flight: false, frame: None })
        };
        // SAFETY: it only queries.
        let families = unsafe {
            headless.instance().get_physical_device_queue_family_properties(headless.physical_device())
        };
        let bits = families[headless.queue_family() as usize].timestamp_valid_bits;
        Ok(Self {
            gpu: Rc::clone(gpu),
            slots: std::iter::repeat_with(slot).take(FRAMES_IN_FLIGHT).collect::<Result<_>>()?,
            next: 0,
            timestamp_mask: u64::MAX.checked_shr(64 - bits).unwrap_or(0),
            finished: 0,
            times: Vec::with_capacity(FRAMES_IN_FLIGHT),
        })
    }

    /// Waits for the oldest command buffer, and begins it again.
    pub fn begin(&mut self) -> Result<vk::CommandBuffer> {
        self.wait(self.next)?;
        let (slot, device) = (&self.slots[self.next], self.gpu.device());
        let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the GPU is done with the slot.
        unsafe {
            device.reset_command_pool(*slot.pool, Default::default())?;
            device.begin_command_buffer(slot.commands, &info)?;
            device.cmd_reset_query_pool(slot.commands, *slot.timestamps, 0, 2);
        }
        self.stamp(0);
        Ok(slot.commands)
    }

    /// Submits what was begun, which holds the library's `frame`, if any.
    pub fn submit(&mut self, frame: Option<u64>) -> Result<()> {
        self.stamp(1);
        let (slot, device) = (&mut self.slots[self.next], self.gpu.device());
        // SAFETY: the commands are recording, outside any render pass, and the fence is not in use.
        unsafe {
            device.end_command_buffer(slot.commands)?;
            device.reset_fences(&[*slot.fence])?;
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&slot.commands));
            device.queue_submit(self.gpu.headless.queue(), &[submit], *slot.fence)?;
        }
        (slot.in_flight, slot.frame) = (true, frame);
        self.next = (self.next + 1) % FRAMES_IN_FLIGHT;
        Ok(())
    }

    /// Runs some commands to their end, after all frames.
    pub fn run(&mut self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        record(self.begin()?);
        self.submit(None)?;
        self.wait_for_all()
    }

    pub(super) fn wait_for_all(&mut self) -> Result<()> {
        (0..FRAMES_IN_FLIGHT).try_for_each(|age| self.wait((self.next + age) % FRAMES_IN_FLIGHT))
    }

    fn stamp(&self, query: u32) {
        let slot = &self.slots[self.next];
        if self.timestamp_mask != 0 {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: the commands are recording, and have reset the query.
            unsafe { self.gpu.device().cmd_write_timestamp(slot.commands, stage, *slot.timestamps, query) };
        }
    }

    fn wait(&mut self, index: usize) -> Result<()> {
        let (slot, device) = (&mut self.slots[index], self.gpu.device());
        if !slot.in_flight {
            return Ok(());
        }
        // SAFETY: the fence was submitted.
        unsafe { device.wait_for_fences(&[*slot.fence], true, u64::MAX)? };
        slot.in_flight = false;
        let Some(frame) = slot.frame else { return Ok(()) };
        self.finished = frame;
        if self.timestamp_mask != 0 {
            let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
            // SAFETY: the finished commands wrote both queries.
            unsafe { device.get_query_pool_results(*slot.timestamps, 0, &mut ticks, flags)? };
            let ticks = ticks[1].wrapping_sub(ticks[0]) & self.timestamp_mask;
            if self.times.len() == FRAMES_IN_FLIGHT {
                self.times.remove(0);
            }
            self.times.push(Duration::from_nanos(
                (ticks as f64 * f64::from(self.gpu.limits.timestamp_period)) as u64,
            ));
        }
        Ok(())
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // It fails only on a lost device, which runs nothing any more.
        let _ = self.wait_for_all();
    }
}
