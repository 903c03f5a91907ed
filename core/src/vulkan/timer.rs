//! GPU time for each step, from timestamps.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

use super::device::Device;
use super::lifetime::Owned;
use crate::backend::PassTiming;
use crate::draw::Name;
use crate::error::Result;

const POOL_QUERIES: usize = 128;

/// The timestamps of one frame: one before its first step, and one after each.
#[derive(Default)]
struct Stamps {
    frame: u64,
    pools: Vec<Owned<vk::QueryPool>>,
    /// For each, the step that it ends.
    names: Vec<Name>,
}

pub(super) struct Timer {
    device: Arc<Device>,
    /// The frames that are not retired, oldest first.
    pending: VecDeque<Stamps>,
    spare: Vec<Stamps>,
    ticks: Vec<u64>,
    pub timings: Vec<PassTiming>,
}

impl Timer {
    /// None if the queue has no timestamps.
    pub fn new(device: &Arc<Device>) -> Option<Self> {
        if device.timestamp_bits == 0 {
            log::warn!("the queue has no timestamps, so passes are not timed");
            return None;
        }
        let (pending, spare, ticks, timings) = Default::default();
        Some(Self { device: Arc::clone(device), pending, spare, ticks, timings })
    }

    /// Makes room for this many more steps of `frame`, and for the end of one that is open.
    pub fn reserve(&mut self, frame: u64, steps: usize) -> Result<()> {
        if self.pending.back().is_none_or(|stamps| stamps.frame != frame) {
            self.pending.push_back(Stamps { frame, ..self.spare.pop().unwrap_or_default() });
        }
        let stamps = self.pending.back_mut().expect("the frame has stamps");
        while steps > 0 && stamps.pools.len() * POOL_QUERIES < stamps.names.len() + steps + 1 {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(POOL_QUERIES as u32);
            // SAFETY: the count is not zero.
            let made = unsafe { self.device.raw.create_query_pool(&info, None) };
            stamps.pools.push(Owned::new(&self.device, "vkCreateQueryPool", made)?);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// `commands` is recording, outside a render pass.
    pub unsafe fn begin_step(&mut self, commands: vk::CommandBuffer) {
        if self.pending.back().is_some_and(|stamps| stamps.names.is_empty()) {
            // SAFETY: the caller's promise.
            unsafe { self.end_step(commands, Name::new()) };
        }
    }

    /// # Safety
    ///
    /// `commands` is recording, outside a render pass.
    pub unsafe fn end_step(&mut self, commands: vk::CommandBuffer, name: Name) {
        let stamps = self.pending.back_mut().expect("the step was reserved");
        let index = stamps.names.len();
        let (pool, query) = (stamps.pools[index / POOL_QUERIES].raw(), (index % POOL_QUERIES) as u32);
        // SAFETY: the frame that last used the pool is retired.
        unsafe {
            if query == 0 {
                self.device.raw.cmd_reset_query_pool(commands, pool, 0, POOL_QUERIES as u32);
            }
            self.device.raw.cmd_write_timestamp(
                commands,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                pool,
                query,
            );
        }
        stamps.names.push(name);
    }

    pub fn retire(&mut self, frame: u64) {
        let due = self.pending.partition_point(|stamps| stamps.frame <= frame);
        if let Some(latest) = due.checked_sub(1) {
            self.read(latest);
        }
        for mut stamps in self.pending.drain(..due) {
            stamps.names.clear();
            self.spare.push(stamps);
        }
    }

    pub fn trim(&mut self) {
        self.spare = Vec::new();
    }

    /// A frame that never ran has no results, and so no timings.
    fn read(&mut self, index: usize) {
        let Stamps { pools, names, .. } = &self.pending[index];
        self.timings.clear();
        self.ticks.resize(names.len(), 0);
        for (pool, ticks) in pools.iter().zip(self.ticks.chunks_mut(POOL_QUERIES)) {
            // SAFETY: the queries lie within the pool, and this does not wait for them.
            let read = unsafe {
                self.device.raw.get_query_pool_results(pool.raw(), 0, ticks, vk::QueryResultFlags::TYPE_64)
            };
            if read.is_err() {
                return;
            }
        }
        let valid = u64::MAX >> (u64::BITS - self.device.timestamp_bits);
        let period = f64::from(self.device.limits.timestamp_period);
        self.timings.extend(self.ticks.windows(2).zip(names.iter().skip(1)).map(|(ticks, &name)| {
            let nanoseconds = (ticks[1].wrapping_sub(ticks[0]) & valid) as f64 * period;
            PassTiming { name, duration: Duration::from_nanos(nanoseconds as u64) }
        }));
    }
}
