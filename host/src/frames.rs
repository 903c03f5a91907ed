//! A ring of command buffers, so that the CPU records a frame while the GPU runs earlier ones.

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use ash::vk;

use crate::commands::CommandBuffer;
use crate::gpu::{Gpu, Owned};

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
    // First, because dropping it waits for the GPU.
    commands: CommandBuffer,
    timestamps: Owned<vk::QueryPool>,
    /// The number of the library's frame that it holds, until that is known to have finished.
    frame: Option<u64>,
}

impl Frames {
    /// Makes the ring.
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        let slot = || {
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
            // SAFETY: the description is complete.
            let timestamps = unsafe { gpu.device().create_query_pool(&info, None)? };
            let timestamps = gpu.own(timestamps, ash::Device::destroy_query_pool);
            Ok(Slot { commands: CommandBuffer::new(gpu)?, timestamps, frame: None })
        };
        // SAFETY: it only queries.
        let families =
            unsafe { gpu.instance().get_physical_device_queue_family_properties(gpu.physical_device()) };
        let bits = families[gpu.queue_family() as usize].timestamp_valid_bits;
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
        let slot = &self.slots[self.next];
        let commands = slot.commands.begin()?;
        // SAFETY: the commands are recording, and the GPU is done with the queries.
        unsafe { self.gpu.device().cmd_reset_query_pool(commands, *slot.timestamps, 0, 2) };
        self.stamp(0);
        Ok(commands)
    }

    /// Submits what was begun, which holds the library's `frame`, if any.
    pub fn submit(&mut self, frame: Option<u64>) -> Result<()> {
        self.stamp(1);
        let slot = &mut self.slots[self.next];
        // SAFETY: `begin` has begun the commands, and whoever recorded them has ended every render pass.
        unsafe {
            slot.commands.end()?;
            slot.commands.submit()?;
        }
        slot.frame = frame;
        self.next = (self.next + 1) % FRAMES_IN_FLIGHT;
        Ok(())
    }

    /// Runs some commands to their end, after all frames.
    pub fn run(&mut self, record: impl FnOnce(vk::CommandBuffer)) -> Result<()> {
        record(self.begin()?);
        self.submit(None)?;
        self.wait_for_all()
    }

    /// Returns when all that was submitted has run.
    pub fn wait_for_all(&mut self) -> Result<()> {
        (0..FRAMES_IN_FLIGHT).try_for_each(|age| self.wait((self.next + age) % FRAMES_IN_FLIGHT))
    }

    fn stamp(&self, query: u32) {
        let slot = &self.slots[self.next];
        if self.timestamp_mask != 0 {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: the commands are recording, and have reset the query.
            unsafe {
                self.gpu.device().cmd_write_timestamp(slot.commands.raw(), stage, *slot.timestamps, query)
            };
        }
    }

    fn wait(&mut self, index: usize) -> Result<()> {
        let (slot, device) = (&mut self.slots[index], self.gpu.device());
        slot.commands.wait()?;
        let Some(frame) = slot.frame.take() else { return Ok(()) };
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
