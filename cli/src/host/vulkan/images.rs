//! The host's RGBA8 images, and copies between them and the CPU.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ash::vk;
use gpu_allocator::MemoryLocation;
use ppgraph::vulkan::ImageInfo;
use ppgraph::{Format, ImageDesc, Usage};

use super::frames::Frames;
use super::gpu::{Gpu, Memory, Owned};
use crate::bitmap::Bitmap;

pub(super) const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

const WHOLE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// An image with its memory.
pub struct Texture {
    /// A view of all of it.
    pub view: Owned<vk::ImageView>,
    image: Owned<vk::Image>,
    _memory: Memory,
    /// Its width and height.
    pub size: [u32; 2],
    usage: Usage,
}

impl Texture {
    /// An image that frames are drawn to, and that a backdrop can read.
    pub fn target(gpu: &Rc<Gpu>, size: [u32; 2]) -> Result<Self> {
        use vk::ImageUsageFlags as Flags;
        let usage = Usage::COLOR | Usage::SAMPLED | Usage::TRANSFER_SOURCE;
        Self::new(gpu, size, usage, Flags::COLOR_ATTACHMENT | Flags::SAMPLED | Flags::TRANSFER_SRC)
    }

    /// An image that holds `bitmap`, ready for fragment shaders.
    pub fn upload(gpu: &Rc<Gpu>, frames: &mut Frames, bitmap: &Bitmap) -> Result<Self> {
        use vk::{AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
        let flags = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let texture = Self::new(gpu, bitmap.size(), Usage::SAMPLED, flags)?;
        let mut staging = Staging::new(gpu, bitmap.0.len(), MemoryLocation::CpuToGpu)?;
        staging.bytes()?.copy_from_slice(&bitmap.0);

        let nothing = (Stage::TOP_OF_PIPE, Access::empty(), Layout::UNDEFINED);
        let written = (Stage::TRANSFER, Access::TRANSFER_WRITE, Layout::TRANSFER_DST_OPTIMAL);
        let sampled = (Stage::FRAGMENT_SHADER, Access::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL);
        let device = gpu.device();
        // SAFETY: the buffer holds the whole image, and both outlive the commands, which are waited for.
        frames.run(|commands| unsafe {
            let transition = |from: (Stage, Access, Layout), to: (Stage, Access, Layout)| {
                let barrier = vk::ImageMemoryBarrier::default()
                    .image(*texture.image)
                    .subresource_range(WHOLE)
                    .src_access_mask(from.1)
                    .dst_access_mask(to.1)
                    .old_layout(from.2)
                    .new_layout(to.2)
                    .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                    .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED);
                device.cmd_pipeline_barrier(commands, from.0, to.0, Default::default(), &[], &[], &[barrier]);
            };
            transition(nothing, written);
            device.cmd_copy_buffer_to_image(
                commands,
                *staging.buffer,
                *texture.image,
                written.2,
                &[texture.copy()],
            );
            transition(written, sampled);
        })?;
        Ok(texture)
    }

    /// Reads a target that a frame has left ready to be copied from.
    pub fn download(&self, gpu: &Rc<Gpu>, frames: &mut Frames) -> Result<Bitmap> {
        use vk::PipelineStageFlags as Stage;
        let [width, height] = self.size;
        let mut staging = Staging::new(gpu, width as usize * height as usize * 4, MemoryLocation::GpuToCpu)?;
        let device = gpu.device();
        // SAFETY: as in `upload`.
        frames.run(|commands| unsafe {
            let layout = vk::ImageLayout::TRANSFER_SRC_OPTIMAL;
            device.cmd_copy_image_to_buffer(commands, *self.image, layout, *staging.buffer, &[self.copy()]);
            let barrier = vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ);
            device.cmd_pipeline_barrier(
                commands,
                Stage::TRANSFER,
                Stage::HOST,
                Default::default(),
                &[barrier],
                &[],
                &[],
            );
        })?;
        image::RgbaImage::from_raw(width, height, staging.bytes()?.to_vec())
            .map(Bitmap)
            .context("a short buffer")
    }

    /// What the library needs to import it.
    pub fn info(&self) -> ImageInfo {
        let desc = ImageDesc::new(self.size[0], self.size[1], Format::Rgba8Unorm);
        ImageInfo { view: *self.view, ..ImageInfo::new(*self.image, desc, self.usage) }
    }

    fn new(gpu: &Rc<Gpu>, size: [u32; 2], usage: Usage, flags: vk::ImageUsageFlags) -> Result<Self> {
        let ([width, height], limit) = (size, gpu.limits.max_image_dimension2_d);
        ensure!(
            width.max(height) <= limit,
            "an image has {width}x{height} pixels; this device's limit is {limit} a side"
        );
        let device = gpu.device();
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(flags);
        // SAFETY: every device has this format for these uses, and the memory meets the image's requirements.
        unsafe {
            let image = gpu.own(device.create_image(&info, None)?, ash::Device::destroy_image);
            let memory =
                gpu.allocate(device.get_image_memory_requirements(*image), MemoryLocation::GpuOnly)?;
            device.bind_image_memory(*image, memory.allocation.memory(), memory.allocation.offset())?;
            let info = vk::ImageViewCreateInfo::default()
                .image(*image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(FORMAT)
                .subresource_range(WHOLE);
            let view = gpu.own(device.create_image_view(&info, None)?, ash::Device::destroy_image_view);
            Ok(Self { view, image, _memory: memory, size, usage })
        }
    }

    fn copy(&self) -> vk::BufferImageCopy {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(WHOLE.aspect_mask).layer_count(1);
        let [width, height] = self.size;
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
            width,
            height,
            depth: 1,
        })
    }
}

/// A buffer that the CPU can see.
struct Staging {
    buffer: Owned<vk::Buffer>,
    memory: Memory,
    length: usize,
}

impl Staging {
    fn new(gpu: &Rc<Gpu>, length: usize, location: MemoryLocation) -> Result<Self> {
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(length as u64).usage(usage);
        let device = gpu.device();
        // SAFETY: no image is empty, and the memory meets the buffer's requirements.
        unsafe {
            let buffer = gpu.own(device.create_buffer(&info, None)?, ash::Device::destroy_buffer);
            let memory = gpu.allocate(device.get_buffer_memory_requirements(*buffer), location)?;
            device.bind_buffer_memory(*buffer, memory.allocation.memory(), memory.allocation.offset())?;
            Ok(Self { buffer, memory, length })
        }
    }

    fn bytes(&mut self) -> Result<&mut [u8]> {
        Ok(&mut self.memory.allocation.mapped_slice_mut().context("the memory is not mapped")?[..self.length])
    }
}
