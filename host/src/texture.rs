//! An engine's images, and copies between them and the CPU.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use ash::vk;
use gpu_allocator::MemoryLocation;
use ppgraph::vulkan::ImageInfo;
use ppgraph::{Format, ImageDesc, State, Usage};

use crate::buffer::Buffer;
use crate::frames::Frames;
use crate::gpu::{Gpu, Memory, Owned};

/// A 2D image with its memory, and a view of all of it. The GPU must be done with it when it is dropped.
pub struct Texture {
    /// Its handles and its shape: what the library needs to import it.
    pub info: ImageInfo,
    _view: Owned<vk::ImageView>,
    _image: Owned<vk::Image>,
    _memory: Memory,
    gpu: Rc<Gpu>,
}

impl Texture {
    /// Makes an image of one layer.
    ///
    /// # Safety
    ///
    /// The device has this format, with these samples and levels, for these uses.
    pub unsafe fn new(gpu: &Rc<Gpu>, desc: ImageDesc, usage: Usage) -> Result<Self> {
        let (ImageDesc { width, height, .. }, limit) = (desc, gpu.limits.max_image_dimension2_d);
        ensure!(
            width.max(height) <= limit,
            "an image has {width}x{height} pixels; this device's limit is {limit} a side"
        );
        let device = gpu.device();
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format.into())
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(desc.mips.into())
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(desc.samples.into()))
            .usage(usage.into());
        // SAFETY: the caller's promise, and the memory meets the image's requirements.
        unsafe {
            let image = gpu.own(device.create_image(&info, None)?, ash::Device::destroy_image);
            let memory =
                gpu.allocate(device.get_image_memory_requirements(*image), MemoryLocation::GpuOnly)?;
            device.bind_image_memory(*image, memory.allocation.memory(), memory.allocation.offset())?;
            let info = vk::ImageViewCreateInfo::default()
                .image(*image)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(info.format)
                .subresource_range(whole(&desc));
            let view = gpu.own(device.create_image_view(&info, None)?, ash::Device::destroy_image_view);
            let info = ImageInfo { view: *view, ..ImageInfo::new(*image, desc, usage) };
            Ok(Self { info, _view: view, _image: image, _memory: memory, gpu: Rc::clone(gpu) })
        }
    }

    /// An RGBA8 image that frames are drawn to, and that a backdrop can read.
    pub fn target(gpu: &Rc<Gpu>, size: [u32; 2]) -> Result<Self> {
        Self::rgba8(gpu, size, Usage::COLOR | Usage::TRANSFER_SOURCE)
    }

    /// An RGBA8 image that holds `pixels`, ready for fragment shaders.
    pub fn upload(gpu: &Rc<Gpu>, frames: &mut Frames, size: [u32; 2], pixels: &[u8]) -> Result<Self> {
        let mut texture = Self::rgba8(gpu, size, Usage::TRANSFER_DESTINATION)?;
        ensure!(pixels.len() as u64 == texture.bytes()?, "{} bytes do not fill {size:?}", pixels.len());
        // The library is to do nothing with it but sample.
        texture.info.usage = Usage::SAMPLED;
        let (staging, written) = (Buffer::upload(gpu, pixels)?, State::TRANSFER_DESTINATION);
        // SAFETY: the buffer holds the whole image, and both outlive the commands, which are waited for.
        frames.run(|commands| unsafe {
            let (from, to) = (staging.info.buffer, texture.info.image);
            texture.transition(commands, State::UNDEFINED, written);
            gpu.device().cmd_copy_buffer_to_image(
                commands,
                from,
                to,
                written.layout.into(),
                &[texture.copy()],
            );
            texture.transition(commands, written, State::SAMPLED);
        })?;
        Ok(texture)
    }

    /// The texels of the first level of a colour image that is ready to be copied from.
    ///
    /// `run` gets what records the copy. It has that recorded outside any render pass, and runs it to its end.
    pub fn download(&self, run: impl FnOnce(&dyn Fn(vk::CommandBuffer)) -> Result<()>) -> Result<Vec<u8>> {
        use vk::PipelineStageFlags as Stage;
        let (device, staging) = (self.gpu.device(), Buffer::readback(&self.gpu, self.bytes()?)?);
        let to_host = [vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ)];
        // SAFETY: as in `upload`.
        run(&|commands| unsafe {
            let (layout, flags) = (vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::DependencyFlags::empty());
            device.cmd_copy_image_to_buffer(
                commands,
                self.info.image,
                layout,
                staging.info.buffer,
                &[self.copy()],
            );
            device.cmd_pipeline_barrier(commands, Stage::TRANSFER, Stage::HOST, flags, &to_host, &[], &[]);
        })?;
        staging.read()
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        [self.info.desc.width, self.info.desc.height]
    }

    /// Records a barrier on all of it.
    ///
    /// # Safety
    ///
    /// `commands` is recording, outside a render pass.
    pub unsafe fn transition(&self, commands: vk::CommandBuffer, from: State, to: State) {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(self.info.image)
            .subresource_range(whole(&self.info.desc))
            .src_access_mask(from.scope.accesses.into())
            .dst_access_mask(to.scope.accesses.into())
            .old_layout(from.layout.into())
            .new_layout(to.layout.into());
        let ([from, to], flags) = ([from, to].map(|state| state.scope.stages.into()), Default::default());
        // SAFETY: the caller's promise.
        unsafe { self.gpu.device().cmd_pipeline_barrier(commands, from, to, flags, &[], &[], &[barrier]) };
    }

    fn rgba8(gpu: &Rc<Gpu>, [width, height]: [u32; 2], usage: Usage) -> Result<Self> {
        // SAFETY: every device samples, draws to and copies this format.
        unsafe { Self::new(gpu, ImageDesc::new(width, height, Format::Rgba8Unorm), usage | Usage::SAMPLED) }
    }

    /// The size of its first level in a buffer.
    fn bytes(&self) -> Result<u64> {
        use Format::*;
        let ImageDesc { width, height, format, .. } = self.info.desc;
        let texel = match format {
            R8Unorm => 1,
            Rgb565Unorm => 2,
            Rgba8Unorm | Rgba8Srgb | Bgra8Unorm | Bgra8Srgb | Rgb10A2Unorm | Rg11B10Float => 4,
            Rgba16Float => 8,
            _ => bail!("an image of {format:?} cannot be copied to or from the CPU"),
        };
        Ok(u64::from(width) * u64::from(height) * texel)
    }

    fn copy(&self) -> vk::BufferImageCopy {
        let layers =
            vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let [width, height] = self.size();
        let extent = vk::Extent3D { width, height, depth: 1 };
        vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent)
    }
}

fn whole(desc: &ImageDesc) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(desc.format.into())
        .level_count(desc.mips.into())
        .layer_count(1)
}
