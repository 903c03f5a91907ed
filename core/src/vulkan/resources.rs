//! Every image and buffer that the backend knows, by key: the host's, the kept and the transient.

use std::sync::Arc;

use ash::vk::{self, Handle};
use slotmap::SlotMap;

use super::convert::failed;
use super::device::{Device, image_kind, sample_count};
use super::lifetime::{Block, Owned, Purpose};
use super::views::{ViewKey, Viewed, Views};
use super::{BufferInfo, ImageInfo};
use crate::backend::Workarounds;
use crate::draw::{Binding, BufferKey, ImageKey};
use crate::error::{Result, ensure};
use crate::format::Format;
use crate::graph::{ImageDesc, ResourceDesc, ResourceOptions, Subresources, Usage};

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
    pub is_3d: bool,
}

impl Bound {
    /// With `VK_KHR_maintenance9` a 3D image's one layer would mean only its first slice.
    pub fn barrier_range(&self, range: Subresources) -> vk::ImageSubresourceRange {
        let range = super::views::subresource_range(self.format, range);
        if self.is_3d { range.layer_count(vk::REMAINING_ARRAY_LAYERS) } else { range }
    }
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
    pub options: ResourceOptions,
    views: Views,
    _owned: Option<Owned<vk::Image>>,
    _memory: Option<Block>,
}

impl Image {
    pub fn whole(&self) -> Subresources {
        ResourceDesc::Image(self.desc).whole()
    }

    #[inline]
    pub fn view(&mut self, device: &Arc<Device>, key: ViewKey, needed: Usage) -> Result<vk::ImageView> {
        let Self { raw, desc, usage, options, views, .. } = self;
        views.get(device, Viewed { raw: *raw, desc, usage: *usage, options }, key, needed)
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
        self.device.check_image(&info.desc, info.usage, info.options)?;
        Ok(self.images.insert(Image {
            raw: info.image,
            desc: info.desc,
            usage: info.usage,
            transient: false,
            options: info.options,
            views: Views::new(info.view),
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
        options: ResourceOptions,
        backing: Backing<'_>,
        name: &str,
    ) -> Result<ImageKey> {
        let (device, usage) = (&self.device, self.full_usage(usage));
        let image = new_image(device, desc, usage, options)?;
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
            options,
            views: Views::new(vk::ImageView::null()),
            _owned: Some(image),
            _memory: own_memory,
        }))
    }

    pub fn create_buffer(
        &mut self,
        size: u64,
        usage: Usage,
        options: ResourceOptions,
        heap: (&Block, u64),
        name: &str,
    ) -> Result<BufferKey> {
        let usage = self.full_usage(usage);
        let buffer = new_buffer(&self.device, size, usage, options)?;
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
    pub fn measure(
        &self,
        desc: &ResourceDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<vk::MemoryRequirements> {
        let (device, usage) = (&self.device, self.full_usage(usage));
        match desc {
            ResourceDesc::Image(desc) => {
                let image = new_image(device, desc, usage, options)?;
                // SAFETY: it only queries.
                Ok(unsafe { device.raw.get_image_memory_requirements(image.raw()) })
            }
            ResourceDesc::Buffer { size } => {
                let buffer = new_buffer(device, *size, usage, options)?;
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

fn new_image(
    device: &Arc<Device>,
    desc: &ImageDesc,
    usage: Usage,
    options: ResourceOptions,
) -> Result<Owned<vk::Image>> {
    device.check_image(desc, usage, options)?;
    let (kind, flags) = image_kind(options);
    let info = vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(kind)
        .format(desc.format.into())
        .extent(vk::Extent3D { width: desc.width, height: desc.height, depth: options.depth.max(1) })
        .mip_levels(desc.mips.into())
        .array_layers(desc.layers.into())
        .samples(sample_count(desc.samples))
        .usage(vk::ImageUsageFlags::from(usage) | vk::ImageUsageFlags::from_raw(options.vulkan_usage));
    // SAFETY: the device has just said that it can have this image.
    Owned::new(device, "vkCreateImage", unsafe { device.raw.create_image(&info, device.callbacks()) })
}

pub(super) fn new_buffer(
    device: &Arc<Device>,
    size: u64,
    usage: Usage,
    options: ResourceOptions,
) -> Result<Owned<vk::Buffer>> {
    let info = vk::BufferCreateInfo::default()
        .flags(vk::BufferCreateFlags::from_raw(options.vulkan_flags))
        .size(size)
        .usage(vk::BufferUsageFlags::from(usage) | vk::BufferUsageFlags::from_raw(options.vulkan_usage));
    ensure!(
        device.has_buffer_addresses || !info.usage.contains(vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS),
        InvalidArgument,
        "a buffer can have an address only if the context was told that the device has that feature"
    );
    ensure!(size > 0 && !info.usage.is_empty(), InvalidArgument, "a buffer needs a size and a use");
    // SAFETY: any size and usage but none are valid, and the host vouches for its own options.
    Owned::new(device, "vkCreateBuffer", unsafe { device.raw.create_buffer(&info, device.callbacks()) })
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
