//! Every image and buffer that the backend knows, by key: the host's, the kept and the transient.

use std::sync::Arc;

use ash::vk::{self, Handle};
use slotmap::SlotMap;

use super::convert::failed;
use super::device::{Device, sample_count};
use super::lifetime::{Block, Owned, Purpose};
use super::{BufferInfo, ImageInfo};
use crate::backend::Workarounds;
use crate::draw::{Binding, BufferKey, ImageKey};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::graph::{ImageDesc, ResourceDesc, Subresources, Usage};

/// One of a plan's resources. The handle of the other kind is null; both are, if it is unused.
#[derive(Clone, Copy, Default)]
pub(super) struct Bound {
    pub image: vk::Image,
    pub buffer: vk::Buffer,
    pub key: ImageKey,
    /// No other object of the backend's ever has it; 0 if it is unused.
    pub serial: u64,
    pub format: Format,
    pub usage: Usage,
}

/// What a view is made for. A shader can see only one aspect of an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Viewer {
    Attachment,
    Shader,
}

/// The memory of an image that the library makes.
#[derive(Clone, Copy)]
pub(super) enum Backing<'a> {
    /// It outlives frames, and no other image shares its bytes.
    Own,
    /// It is transient, and lies in this heap at this offset.
    Heap(&'a Block, u64),
    /// It is transient, but has a dedicated allocation of this memory type.
    Dedicated(u32),
}

pub(super) struct Image {
    pub raw: vk::Image,
    pub desc: ImageDesc,
    pub usage: Usage,
    pub transient: bool,
    host_view: vk::ImageView,
    views: Vec<(Subresources, vk::ImageAspectFlags, Owned<vk::ImageView>)>,
    _owned: Option<Owned<vk::Image>>,
    _memory: Option<Block>,
}

impl Image {
    pub fn whole(&self) -> Subresources {
        Subresources { mip: 0, mips: self.desc.mips, layer: 0, layers: self.desc.layers }
    }

    #[inline]
    pub fn view(
        &mut self,
        device: &Arc<Device>,
        range: Subresources,
        viewer: Viewer,
    ) -> Result<vk::ImageView> {
        let format = self.desc.format;
        let all = vk::ImageAspectFlags::from(format);
        let aspects =
            if viewer == Viewer::Shader && format.has_depth() { vk::ImageAspectFlags::DEPTH } else { all };
        if !self.host_view.is_null() && aspects == all && range == self.whole() {
            return Ok(self.host_view);
        }
        if let Some((.., view)) = self.views.iter().find(|view| (view.0, view.1) == (range, aspects)) {
            return Ok(view.raw());
        }
        self.create_view(device, range, aspects)
    }

    #[cold]
    fn create_view(
        &mut self,
        device: &Arc<Device>,
        range: Subresources,
        aspects: vk::ImageAspectFlags,
    ) -> Result<vk::ImageView> {
        let format = self.desc.format;
        let info = vk::ImageViewCreateInfo::default()
            .image(self.raw)
            .view_type(if range.layers > 1 {
                vk::ImageViewType::TYPE_2D_ARRAY
            } else {
                vk::ImageViewType::TYPE_2D
            })
            .format(format.into())
            .subresource_range(subresource_range(format, range).aspect_mask(aspects));
        // SAFETY: the image is alive and bound, and the range lies within it.
        let view =
            Owned::new(device, "vkCreateImageView", unsafe { device.raw.create_image_view(&info, None) })?;
        let raw = view.raw();
        self.views.push((range, aspects, view));
        Ok(raw)
    }
}

pub(super) struct Buffer {
    pub raw: vk::Buffer,
    pub size: u64,
    pub usage: Usage,
    _owned: Option<Owned<vk::Buffer>>,
}

pub(super) struct Resources {
    device: Arc<Device>,
    pub images: SlotMap<ImageKey, Image>,
    pub buffers: SlotMap<BufferKey, Buffer>,
    /// Whether an image was removed since this was last taken: what refers to it is then to be dropped.
    pub image_died: bool,
    garbage: bool,
}

impl Resources {
    pub fn new(device: &Arc<Device>, garbage: bool) -> Self {
        let (images, buffers) = Default::default();
        Self { device: Arc::clone(device), images, buffers, image_died: false, garbage }
    }

    pub fn import_image(&mut self, info: &ImageInfo) -> Result<ImageKey> {
        ensure!(!info.image.is_null(), InvalidHandle, "the image to import is null");
        self.device.check_image(&info.desc, info.usage)?;
        Ok(self.images.insert(Image {
            raw: info.image,
            desc: info.desc,
            usage: info.usage,
            transient: false,
            host_view: info.view,
            views: Vec::new(),
            _owned: None,
            _memory: None,
        }))
    }

    pub fn import_buffer(&mut self, info: &BufferInfo) -> Result<BufferKey> {
        ensure!(!info.buffer.is_null(), InvalidHandle, "the buffer to import is null");
        ensure!(info.size > 0, InvalidArgument, "the buffer to import has no bytes");
        Ok(self.buffers.insert(Buffer { raw: info.buffer, size: info.size, usage: info.usage, _owned: None }))
    }

    pub fn create_image(
        &mut self,
        desc: &ImageDesc,
        usage: Usage,
        backing: Backing<'_>,
        name: &str,
    ) -> Result<ImageKey> {
        let (device, usage) = (&self.device, self.full_usage(usage));
        let image = new_image(device, desc, usage)?;
        let allocate = |types: u32, purpose| {
            // SAFETY: it only queries.
            let needed = unsafe { device.raw.get_image_memory_requirements(image.raw()) };
            Block::new(device, needed.memory_type_bits(needed.memory_type_bits & types), purpose)
        };
        let dedicated = Purpose::Dedicated(image.raw());
        let mut own_memory = None;
        let (block, offset) = match backing {
            Backing::Heap(block, offset) => (block, offset),
            Backing::Dedicated(memory_type) => {
                (&*own_memory.insert(allocate(1 << memory_type, dedicated)?), 0)
            }
            Backing::Own => {
                let is_dedicated = device.workarounds.contains(Workarounds::DEDICATED_IMAGES);
                (&*own_memory.insert(allocate(!0, if is_dedicated { dedicated } else { Purpose::Image })?), 0)
            }
        };
        let (memory, start) = block.place();
        // SAFETY: the place was chosen by the requirements of this image, or of one just like it.
        unsafe { device.raw.bind_image_memory(image.raw(), memory, start + offset) }
            .map_err(failed("vkBindImageMemory"))?;
        device.name(image.raw(), name);
        Ok(self.images.insert(Image {
            raw: image.raw(),
            desc: *desc,
            usage,
            transient: !matches!(backing, Backing::Own),
            host_view: vk::ImageView::null(),
            views: Vec::new(),
            _owned: Some(image),
            _memory: own_memory,
        }))
    }

    pub fn create_buffer(
        &mut self,
        size: u64,
        usage: Usage,
        heap: (&Block, u64),
        name: &str,
    ) -> Result<BufferKey> {
        let usage = self.full_usage(usage);
        let buffer = new_buffer(&self.device, size, usage)?;
        bind_buffer(&self.device, &buffer, heap.0, heap.1)?;
        self.device.name(buffer.raw(), name);
        Ok(self.buffers.insert(Buffer { raw: buffer.raw(), size, usage, _owned: Some(buffer) }))
    }

    /// Whether it has not been removed.
    pub fn contains(&self, binding: Binding) -> bool {
        match binding {
            Binding::Image(key) => self.images.contains_key(key),
            Binding::Buffer(key) => self.buffers.contains_key(key),
            Binding::Transient => true,
        }
    }

    pub fn remove(&mut self, binding: Binding) {
        match binding {
            Binding::Image(key) => self.image_died |= self.images.remove(key).is_some(),
            Binding::Buffer(key) => drop(self.buffers.remove(key)),
            Binding::Transient => {}
        }
    }

    /// What a resource would take. Vulkan 1.1 tells only of one that exists.
    pub fn measure(&self, desc: &ResourceDesc, usage: Usage) -> Result<vk::MemoryRequirements> {
        let (device, usage) = (&self.device, self.full_usage(usage));
        match desc {
            ResourceDesc::Image(desc) => {
                let image = new_image(device, desc, usage)?;
                // SAFETY: it only queries.
                Ok(unsafe { device.raw.get_image_memory_requirements(image.raw()) })
            }
            ResourceDesc::Buffer { size } => {
                let buffer = new_buffer(device, *size, usage)?;
                // SAFETY: it only queries.
                Ok(unsafe { device.raw.get_buffer_memory_requirements(buffer.raw()) })
            }
        }
    }

    /// Garbage is written by transfers, which an attachment that lives on the tile cannot take.
    fn full_usage(&self, usage: Usage) -> Usage {
        if self.garbage { (usage - Usage::TILE_ONLY) | Usage::TRANSFER_DESTINATION } else { usage }
    }
}

fn new_image(device: &Arc<Device>, desc: &ImageDesc, usage: Usage) -> Result<Owned<vk::Image>> {
    device.check_image(desc, usage)?;
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(desc.format.into())
        .extent(vk::Extent3D { width: desc.width, height: desc.height, depth: 1 })
        .mip_levels(desc.mips.into())
        .array_layers(desc.layers.into())
        .samples(sample_count(desc.samples))
        .usage(usage.into());
    // SAFETY: the device has just said that it can have this image.
    Owned::new(device, "vkCreateImage", unsafe { device.raw.create_image(&info, None) })
}

pub(super) fn new_buffer(device: &Arc<Device>, size: u64, usage: Usage) -> Result<Owned<vk::Buffer>> {
    let info = vk::BufferCreateInfo::default().size(size).usage(usage.into());
    ensure!(size > 0 && !info.usage.is_empty(), InvalidArgument, "a buffer needs a size and a use");
    // SAFETY: any size and usage but none are valid.
    Owned::new(device, "vkCreateBuffer", unsafe { device.raw.create_buffer(&info, None) })
}

pub(super) fn bind_buffer(
    device: &Device,
    buffer: &Owned<vk::Buffer>,
    block: &Block,
    offset: u64,
) -> Result<()> {
    let (memory, start) = block.place();
    // SAFETY: the place was chosen by the requirements of this buffer, or of one just like it.
    unsafe { device.raw.bind_buffer_memory(buffer.raw(), memory, start + offset) }
        .map_err(failed("vkBindBufferMemory"))
}

pub(super) fn subresource_range(format: Format, range: Subresources) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange {
        aspect_mask: format.into(),
        base_mip_level: range.mip.into(),
        level_count: range.mips.into(),
        base_array_layer: range.layer.into(),
        layer_count: range.layers.into(),
    }
}
