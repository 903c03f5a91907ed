//! Brings texels to the CPU: each job copies them to a buffer of its own, which is read once its frame is retired.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use super::device::Device;
use super::lifetime::{Block, Owned, Purpose};
use super::resources::{bind_buffer, new_buffer};
use crate::draw::{ReadBack, Subject};
use crate::error::Result;
use crate::graph::Usage;

/// The buffer of one job.
struct Batch {
    frame: u64,
    buffer: Owned<vk::Buffer>,
    memory: Block,
    /// The copies that were recorded, each with its bytes. They lie end to end.
    copies: Vec<(Subject, Range<usize>)>,
}

#[derive(Default)]
pub(super) struct ReadBacks {
    /// Those of the frames that are not retired, oldest first.
    pending: VecDeque<Batch>,
    pub arrived: VecDeque<(Subject, Vec<u8>)>,
}

impl ReadBacks {
    /// Makes room for those of a job of `frame`, of which there is at least one.
    #[cold]
    pub fn reserve(&mut self, device: &Arc<Device>, frame: u64, read_backs: &[ReadBack]) -> Result<()> {
        let size = read_backs.iter().map(|read_back| read_back.bytes() as u64).sum();
        let buffer = new_buffer(device, size, Usage::TRANSFER_DESTINATION, Default::default())?;
        // SAFETY: it only queries.
        let requirements = unsafe { device.raw.get_buffer_memory_requirements(buffer.raw()) };
        let memory = Block::new(device, requirements, Purpose::Download)?;
        bind_buffer(device, &buffer, &memory, 0)?;
        self.pending.push_back(Batch { frame, buffer, memory, copies: Vec::new() });
        Ok(())
    }

    /// Records one of those that were reserved last.
    ///
    /// # Safety
    ///
    /// `commands` is recording, outside a render pass. `image` is the read-back's, in the layout of a transfer's source.
    #[cold]
    pub unsafe fn record(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        image: vk::Image,
        read_back: &ReadBack,
    ) {
        let batch = self.pending.back_mut().expect("the job has reserved a buffer");
        let (start, area) = (batch.copies.last().map_or(0, |(_, bytes)| bytes.end), read_back.area);
        batch.copies.push((read_back.subject, start..start + read_back.bytes()));
        let region = vk::BufferImageCopy::default()
            .buffer_offset(start as u64)
            .image_subresource(
                vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1),
            )
            .image_offset(vk::Offset3D { x: area.x, y: area.y, z: 0 })
            .image_extent(vk::Extent3D { width: area.width, height: area.height, depth: 1 });
        // A fence alone does not make the device's writes visible to the host.
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (layout, raw) = (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, &device.raw);
        let [transfer, host] = [vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST];
        // SAFETY: the caller's promise; and the buffer has room for each of the job's read-backs once.
        unsafe {
            raw.cmd_copy_image_to_buffer(commands, image, layout, batch.buffer.raw(), &[region]);
            raw.cmd_pipeline_barrier(
                commands,
                transfer,
                host,
                vk::DependencyFlags::empty(),
                &[to_host],
                &[],
                &[],
            );
        }
    }

    pub fn retire(&mut self, frame: u64) {
        let due = self.pending.partition_point(|batch| batch.frame <= frame);
        for Batch { mut memory, copies, .. } in self.pending.drain(..due) {
            self.arrived
                .extend(copies.into_iter().map(|(subject, bytes)| (subject, memory.bytes()[bytes].to_vec())));
        }
    }
}
