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
use crate::graph::Queue;

const POOL_QUERIES: usize = 128;

/// The timestamps of one frame: one before each step, and one after. No step's depend on another's, so steps can be
/// recorded in any order, for either queue.
#[derive(Default)]
struct Stamps {
    frame: u64,
    pools: Vec<Owned<vk::QueryPool>>,
    steps: Vec<(Name, Queue)>,
}

/// A step's last timestamp, which is yet to be written.
#[derive(Clone, Copy)]
pub(super) struct OpenStep(vk::QueryPool, u32);

impl OpenStep {
    /// # Safety
    ///
    /// `commands` is where the step began, and is outside a render pass.
    pub unsafe fn end(self, device: &Device, commands: vk::CommandBuffer) {
        // SAFETY: the caller's promise; the query was reset as the step began.
        unsafe {
            device.raw.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.0, self.1)
        };
    }
}

pub(super) struct Timer {
    device: Arc<Device>,
    /// The frames that are not retired, oldest first.
    pending: VecDeque<Stamps>,
    spare: Vec<Stamps>,
    ticks: Vec<u64>,
}

impl Timer {
    /// None if the queue has no timestamps.
    pub fn new(device: &Arc<Device>) -> Option<Self> {
        if device.timestamp_bits[0] == 0 {
            log::warn!("the queue has no timestamps, so passes are not timed");
            return None;
        }
        let (pending, spare, ticks) = Default::default();
        Some(Self { device: Arc::clone(device), pending, spare, ticks })
    }

    /// Makes room for this many more steps of `frame`.
    pub fn reserve(&mut self, frame: u64, steps: usize) -> Result<()> {
        if self.pending.back().is_none_or(|stamps| stamps.frame != frame) {
            self.pending.push_back(Stamps { frame, ..self.spare.pop().unwrap_or_default() });
        }
        let stamps = self.pending.back_mut().expect("the frame has stamps");
        while stamps.pools.len() * POOL_QUERIES < 2 * (stamps.steps.len() + steps) {
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(POOL_QUERIES as u32);
            // SAFETY: the count is not zero.
            let made = unsafe { self.device.raw.create_query_pool(&info, self.device.callbacks()) };
            stamps.pools.push(Owned::new(&self.device, "vkCreateQueryPool", made)?);
        }
        Ok(())
    }

    /// None if the queue has no timestamps.
    ///
    /// # Safety
    ///
    /// `commands` is recording for that queue, outside a render pass.
    pub unsafe fn begin_step(
        &mut self,
        commands: vk::CommandBuffer,
        name: Name,
        queue: Queue,
    ) -> Option<OpenStep> {
        if self.device.timestamp_bits[queue as usize] == 0 {
            return None;
        }
        let stamps = self.pending.back_mut().expect("the step was reserved");
        let index = 2 * stamps.steps.len();
        let (pool, query) = (stamps.pools[index / POOL_QUERIES].raw(), (index % POOL_QUERIES) as u32);
        stamps.steps.push((name, queue));
        // SAFETY: the caller's promise; and the frame that last used the pool is retired.
        unsafe {
            self.device.raw.cmd_reset_query_pool(commands, pool, query, 2);
            OpenStep(pool, query).end(&self.device, commands);
        }
        Some(OpenStep(pool, query + 1))
    }

    /// Puts the latest frame that this retires, if any, into `timings`.
    pub fn retire(&mut self, frame: u64, timings: &mut Vec<PassTiming>) {
        let due = self.pending.partition_point(|stamps| stamps.frame <= frame);
        if let Some(latest) = due.checked_sub(1) {
            self.read(latest, timings);
        }
        for mut stamps in self.pending.drain(..due) {
            stamps.steps.clear();
            self.spare.push(stamps);
        }
    }

    pub fn trim(&mut self) {
        self.spare = Vec::new();
    }

    /// A frame that never ran has no results, and so no timings.
    fn read(&mut self, index: usize, timings: &mut Vec<PassTiming>) {
        let Stamps { pools, steps, .. } = &self.pending[index];
        timings.clear();
        self.ticks.resize(2 * steps.len(), 0);
        for (pool, ticks) in pools.iter().zip(self.ticks.chunks_mut(POOL_QUERIES)) {
            // SAFETY: the queries lie within the pool, and this does not wait for them.
            let read = unsafe {
                self.device.raw.get_query_pool_results(pool.raw(), 0, ticks, vk::QueryResultFlags::TYPE_64)
            };
            if read.is_err() {
                return;
            }
        }
        // The counter wraps, so times are told by their distance from any one of them.
        let bits = self.device.timestamp_bits.into_iter().filter(|&bits| bits > 0).min().unwrap_or(u64::BITS);
        let between = |from: u64, to: u64| {
            (to.wrapping_sub(from) << (u64::BITS - bits)).cast_signed() >> (u64::BITS - bits)
        };
        let period = f64::from(self.device.limits.timestamp_period);
        let duration = |ticks: i64| Duration::from_nanos((ticks as f64 * period) as u64);
        let starts = self.ticks.iter().step_by(2).copied();
        let Some(first) = starts.min_by_key(|&start| between(self.ticks[0], start)) else { return };
        timings.extend(self.ticks.chunks(2).zip(steps).map(|(ticks, &(name, queue))| PassTiming {
            name,
            start: duration(between(first, ticks[0])),
            duration: duration(between(ticks[0], ticks[1])),
            queue,
        }));
        // Ranges may have been recorded in any order.
        if !timings.is_sorted_by_key(|timing| timing.start) {
            timings.sort_unstable_by_key(|timing| timing.start);
        }
    }
}
