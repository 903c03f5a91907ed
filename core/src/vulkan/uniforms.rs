//! The quads' uniforms and instance records: a mapped ring that `retire` recycles.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;

use super::descriptors::{Layouts, new_pool, new_set};
use super::device::Device;
use super::lifetime::{Block, Owned, Purpose};
use super::resources::{bind_buffer, new_buffer};
use crate::error::{Result, ensure};
use crate::graph::Usage;

/// The bytes that a shader stage sees from its offset: what every device allows.
pub(super) const WINDOW: u32 = 16384;
/// The buffer starts with the quad's corners, and the ring follows at the largest alignment that Vulkan has.
const RING_START: u64 = 256;
const CORNERS: [f32; 8] = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0];
const MIN_CAPACITY: u64 = 32 << 10;
const MAX_CAPACITY: u64 = 256 << 20;

/// One buffer, which serves as the vertex buffer too.
pub(super) struct Ring {
    pub buffer: Owned<vk::Buffer>,
    pub set: vk::DescriptorSet,
    pub memory: Block,
    _pool: Owned<vk::DescriptorPool>,
    space: Space,
}

impl Ring {
    fn new(device: &Arc<Device>, layouts: &Layouts, capacity: u64) -> Result<Self> {
        let size = RING_START + capacity + u64::from(WINDOW);
        let buffer = new_buffer(device, size, Usage::UNIFORM | Usage::VERTEX, Default::default())?;
        // SAFETY: it only queries.
        let requirements = unsafe { device.raw.get_buffer_memory_requirements(buffer.raw()) };
        let mut memory = Block::new(device, requirements, Purpose::Upload)?;
        bind_buffer(device, &buffer, &memory, 0)?;
        device.name(buffer.raw(), "ppgraph uniforms");
        memory.bytes()[..size_of_val(&CORNERS)].copy_from_slice(bytemuck::bytes_of(&CORNERS));

        let kind = vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC;
        let pool = new_pool(device, 1, kind, 2)?;
        let set = new_set(device, &pool, &layouts.uniforms)?;
        let window = [vk::DescriptorBufferInfo { buffer: buffer.raw(), offset: 0, range: WINDOW.into() }];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(kind).buffer_info(&window);
        // SAFETY: the set is new, and the buffer is bound.
        unsafe { device.raw.update_descriptor_sets(&[write, write.dst_binding(1)], &[]) };
        Ok(Self { buffer, set, memory, _pool: pool, space: Space::new(capacity) })
    }
}

pub(super) struct Uniforms {
    device: Arc<Device>,
    layouts: Arc<Layouts>,
    /// None until a quad needs it.
    pub ring: Option<Ring>,
    /// The most bytes in use at once, since the last review.
    peak: u64,
}

impl Uniforms {
    pub fn new(device: &Arc<Device>, layouts: &Arc<Layouts>) -> Self {
        Self { device: Arc::clone(device), layouts: Arc::clone(layouts), ring: None, peak: 0 }
    }

    /// Sets aside a multiple of the device's alignment for `frame`, and returns where in the buffer it starts.
    #[inline]
    pub fn reserve(&mut self, bytes: u64, frame: u64) -> Result<u32> {
        loop {
            if let Some(Ring { space, .. }) = &mut self.ring
                && let Some(offset) = space.take(bytes, frame)
            {
                self.peak = self.peak.max(space.used());
                return Ok((RING_START + offset) as u32);
            }
            self.grow(bytes)?;
        }
    }

    /// Replaces the ring by one with room for so many bytes.
    #[cold]
    fn grow(&mut self, bytes: u64) -> Result<()> {
        let capacity = self.ring.as_ref().map_or(MIN_CAPACITY, |ring| ring.space.capacity * 2);
        let needed = capacity.max(bytes);
        ensure!(
            needed <= MAX_CAPACITY,
            Limit,
            "the uniforms of the frames that are not retired need {needed} bytes; the limit is {MAX_CAPACITY}: \
             retire each frame once the GPU has finished it"
        );
        // Room for three frames in flight and the one being recorded.
        let capacity = capacity.max((bytes * 4).next_power_of_two()).min(MAX_CAPACITY);
        self.ring = Some(Ring::new(&self.device, &self.layouts, capacity)?);
        Ok(())
    }

    pub fn retire(&mut self, frame: u64) {
        if let Some(ring) = &mut self.ring {
            ring.space.retire(frame);
        }
    }

    /// Drops a ring that has been far too large since the last review.
    pub fn review(&mut self) {
        let peak = std::mem::take(&mut self.peak);
        self.ring.take_if(|ring| ring.space.capacity > MIN_CAPACITY.max(peak * 16));
    }
}

/// Which of a ring's bytes are in use. Positions count on for ever; an offset is one modulo the capacity.
struct Space {
    capacity: u64,
    head: u64,
    tail: u64,
    /// Each frame that is not retired, with the head after it.
    frames: VecDeque<(u64, u64)>,
}

impl Space {
    fn new(capacity: u64) -> Self {
        Self { capacity, head: 0, tail: 0, frames: VecDeque::with_capacity(16) }
    }

    fn used(&self) -> u64 {
        self.head - self.tail
    }

    /// The offset of `bytes` in one piece, if there is room.
    fn take(&mut self, bytes: u64, frame: u64) -> Option<u64> {
        let wraps = self.head % self.capacity + bytes > self.capacity;
        let start = if wraps { self.head.next_multiple_of(self.capacity) } else { self.head };
        if start + bytes - self.tail > self.capacity {
            return None;
        }
        self.head = start + bytes;
        match self.frames.back_mut() {
            Some(last) if last.0 == frame => last.1 = self.head,
            _ => self.frames.push_back((frame, self.head)),
        }
        Some(start % self.capacity)
    }

    fn retire(&mut self, frame: u64) {
        while let Some(&(_, head)) = self.frames.front().filter(|first| first.0 <= frame) {
            self.tail = head;
            self.frames.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_are_not_handed_out_again_until_their_frame_is_retired() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut space = Space::new(1000);
        let mut user = [0; 1000];
        let (mut retired, mut granted) = (0, 0);
        for frame in 1..2000 {
            for bytes in [random.u64(1..200), random.u64(1..200)] {
                let Some(offset) = space.take(bytes, frame) else { continue };
                let taken = &mut user[offset as usize..(offset + bytes) as usize];
                assert!(taken.iter().all(|&user| user <= retired));
                taken.fill(frame);
                granted += 1;
            }
            retired = retired.max(frame.saturating_sub(random.u64(0..8)));
            space.retire(retired);
        }
        assert!((3000..3998).contains(&granted), "{granted}: it must both recycle and refuse");
    }
}
