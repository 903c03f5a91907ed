//! Textures and renderbuffers: the host's, those that the library keeps, and the pool behind placement.

use std::num::NonZeroU32;

use foldhash::HashMap;
use glow::HasContext;
use hashlink::LruCache;
use slotmap::SlotMap;

use super::api::Api;
use super::format::{GlFormat, float_bits, is_sampleable};
use super::state::HostState;
use crate::cache::Peak;
use crate::draw::ImageKey;
use crate::error::{Result, ensure, error};
use crate::graph::{ImageDesc, Requirements, ResourceDesc, Usage};

/// A pooled image is deleted once this many frames have not used it.
const IDLE_FRAMES: u64 = 600;
const MAX_CLASSES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Texture(NonZeroU32),
    Renderbuffer(NonZeroU32),
    /// An attachment of a framebuffer of the host's; with no name, of the one that the frame began on.
    /// If that is multisampled, an image with one sample stands for its colour as it would be resolved.
    Framebuffer {
        name: Option<u32>,
        multisampled: bool,
    },
    /// It went with a lost context.
    Lost,
}

/// A texture's minification and magnification filters, and its two wrap modes.
pub(super) type Sampling = [i32; 4];

pub(super) struct Image {
    pub desc: ImageDesc,
    pub usage: Usage,
    pub storage: Storage,
    /// The library made it.
    pub owned: bool,
    /// What an owned texture is set to, where there are no sampler objects.
    pub sampling: Sampling,
    /// Its [`float_bits`]. A host's image may have more than its description says.
    pub float_bits: u8,
}

impl Image {
    pub fn of_host(desc: ImageDesc, usage: Usage, storage: Storage) -> Self {
        Self { desc, usage, storage, owned: false, sampling: [0; 4], float_bits: float_bits(desc.format) }
    }
}

/// Images that can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Class {
    desc: ImageDesc,
    texture: bool,
    /// Takes the place of the description's format.
    unnamed_format: Option<GlFormat>,
}

impl Class {
    fn of(api: &Api, desc: &ImageDesc, usage: Usage) -> Result<Self> {
        let ImageDesc { width, height, format, samples, mips, layers } = *desc;
        let (version, limit) = (api.version, api.limits.image_size);
        ensure!(!usage.contains(Usage::STORAGE), Unsupported, "the OpenGL backend has no storage images");
        ensure!(!usage.contains(Usage::INPUT), Unsupported, "the OpenGL backend has no input attachments");
        ensure!(
            mips == 1 && layers == 1,
            Unsupported,
            "the OpenGL backend makes no mip levels or array layers"
        );
        ensure!(
            width.max(height) <= limit,
            Limit,
            "an image of {width}x{height} is over the limit of {limit}"
        );
        ensure!(
            u32::from(samples) <= api.has.max_samples,
            Unsupported,
            "this {version} context has at most {} samples a pixel, not {samples}",
            api.has.max_samples
        );
        let sampled = usage.contains(Usage::SAMPLED);
        ensure!(
            !sampled || samples == 1,
            Unsupported,
            "the OpenGL backend cannot sample a multisampled image"
        );
        ensure!(
            !sampled || is_sampleable(api, format),
            Unsupported,
            "this {version} context cannot sample {format:?}"
        );
        // ES 2.0 has no 8-bit colour renderbuffers, and one class for all colour shares more.
        Ok(Self {
            desc: *desc,
            texture: sampled || (format.is_color() && samples == 1),
            unnamed_format: None,
        })
    }
}

fn nominal_bytes(desc: &ImageDesc) -> u64 {
    u64::from(desc.width)
        * u64::from(desc.height)
        * u64::from(desc.format.texel_bytes())
        * u64::from(desc.samples)
}

fn pooled_bytes(desc: &ImageDesc) -> u64 {
    nominal_bytes(desc).max(Peak::SMALLEST_IMAGE)
}

pub(super) struct Images {
    images: SlotMap<ImageKey, Image>,
    /// By class and place in its heap, with the frame that used each last.
    pool: LruCache<(Class, u64), (ImageKey, u64), foldhash::fast::RandomState>,
    pooled_bytes: u64,
    /// What the open frame has used of the pool.
    used_bytes: u64,
    peak: Peak,
    /// A class's number matters only within one plan.
    classes: HashMap<Class, u32>,
    /// Deleting a bound object would unbind it behind the state's back, so this waits for the frame's end.
    released: Vec<(ImageKey, Image)>,
    labels: bool,
}

impl Images {
    pub fn new(labels: bool) -> Self {
        let pool = LruCache::with_hasher(usize::MAX, Default::default());
        let (images, classes, peak) = Default::default();
        Self { images, pool, pooled_bytes: 0, used_bytes: 0, peak, classes, released: Vec::new(), labels }
    }

    pub fn get(&self, key: ImageKey) -> Result<&Image> {
        let image = self.images.get(key).ok_or_else(|| error!(InvalidHandle, "the image was released"))?;
        ensure!(
            image.storage != Storage::Lost,
            InvalidHandle,
            "an imported texture or framebuffer went with the lost OpenGL context, and has not been replaced"
        );
        Ok(image)
    }

    pub fn get_mut(&mut self, key: ImageKey) -> Option<&mut Image> {
        self.images.get_mut(key)
    }

    pub fn describe(&self, key: ImageKey) -> Option<(ImageDesc, Usage)> {
        self.images.get(key).map(|image| (image.desc, image.usage))
    }

    pub fn import(&mut self, image: Image) -> ImageKey {
        self.images.insert(image)
    }

    pub fn create(&mut self, api: &Api, desc: &ImageDesc, usage: Usage, name: &str) -> Result<ImageKey> {
        self.create_of_class(api, Class::of(api, desc, usage)?, usage, name)
    }

    /// `glGetError` would take the host's errors too, so a failure shows later, as an incomplete framebuffer.
    #[cold]
    fn create_of_class(&mut self, api: &Api, class: Class, usage: Usage, name: &str) -> Result<ImageKey> {
        let desc = &class.desc;
        let format = class.unnamed_format.map_or_else(|| GlFormat::of(api, desc.format), Ok)?;
        let (kind, object, storage): (_, _, fn(_) -> _) = match class.texture {
            true => (glow::TEXTURE, texture(api, desc, format)?, Storage::Texture),
            false => (glow::RENDERBUFFER, renderbuffer(api, desc, format)?, Storage::Renderbuffer),
        };
        if self.labels {
            api.label(kind, object.get(), name);
        }
        Ok(self.images.insert(Image { owned: true, ..Image::of_host(*desc, usage, storage(object)) }))
    }

    pub fn release(&mut self, key: ImageKey) {
        self.released.extend(self.images.remove(key).map(|image| (key, image)));
    }

    pub fn requirements(&mut self, api: &Api, desc: &ResourceDesc, usage: Usage) -> Result<Requirements> {
        let desc = image_desc(desc)?;
        let next = self.classes.len() as u32;
        let class = *self.classes.entry(Class::of(api, desc, usage)?).or_insert(next);
        Ok(Requirements { size: nominal_bytes(desc), alignment: 1, class, lazy: false })
    }

    /// The pooled image that stands for the memory at `offset` in its class's heap.
    pub fn place(
        &mut self,
        api: &Api,
        (desc, usage): (&ImageDesc, Usage),
        offset: u64,
        name: &str,
        frame: u64,
    ) -> Result<ImageKey> {
        let place = (Class::of(api, desc, usage)?, offset / nominal_bytes(desc).max(1));
        self.pooled(api, place, usage, name, frame)
    }

    /// The pooled image that a multisampled framebuffer of the host's is resolved into.
    pub fn place_resolved(
        &mut self,
        api: &Api,
        desc: &ImageDesc,
        unnamed_format: Option<GlFormat>,
        frame: u64,
    ) -> Result<ImageKey> {
        // The two formats must be the same, and a texture of ES 2.0 has no sized format.
        let class =
            Class { unnamed_format, texture: !api.version.is_es2(), ..Class::of(api, desc, Usage::COLOR)? };
        // No plan's heap reaches this far.
        self.pooled(api, (class, u64::MAX), Usage::COLOR, "resolved", frame)
    }

    fn pooled(
        &mut self,
        api: &Api,
        place: (Class, u64),
        usage: Usage,
        name: &str,
        frame: u64,
    ) -> Result<ImageKey> {
        if let Some((key, used)) = self.pool.get_mut(&place) {
            if std::mem::replace(used, frame) != frame {
                self.used_bytes += pooled_bytes(&place.0.desc);
            }
            return Ok(*key);
        }
        let key = self.create_of_class(api, place.0, usage, name)?;
        self.pool.insert(place, (key, frame));
        self.pooled_bytes += pooled_bytes(&place.0.desc);
        self.used_bytes += pooled_bytes(&place.0.desc);
        Ok(key)
    }

    /// Releases the pooled images that `frame` did not use, if they are old or over `budget`. A picture's frames may
    /// each need images of their own, so there is always room for two of the largest.
    pub fn shrink(&mut self, frame: u64, budget: u64) {
        self.peak.note(frame, std::mem::take(&mut self.used_bytes));
        let budget = budget.max(2 * self.peak.bytes);
        while let Some((_, &(_, used))) = self.pool.iter().next()
            && used < frame
            && (frame - used > IDLE_FRAMES || self.pooled_bytes > budget)
        {
            self.release_oldest();
        }
        if self.classes.len() > MAX_CLASSES {
            self.classes.clear();
        }
    }

    pub fn empty_pool(&mut self) {
        self.peak = Peak::default();
        while !self.pool.is_empty() {
            self.release_oldest();
        }
    }

    pub fn release_all(&mut self) {
        self.empty_pool();
        self.released.extend(self.images.drain());
    }

    /// Deletes what was released. `detach` is told of each image that a framebuffer object may hold.
    pub fn delete_released(&mut self, api: &Api, mut detach: impl FnMut(ImageKey)) {
        for (key, image) in self.released.drain(..) {
            if !matches!(image.storage, Storage::Framebuffer { .. }) {
                detach(key);
            }
            // SAFETY: the context is current, and the object is the library's.
            unsafe {
                match image.storage {
                    Storage::Texture(name) if image.owned => api.delete_texture(glow::NativeTexture(name)),
                    Storage::Renderbuffer(name) => api.delete_renderbuffer(glow::NativeRenderbuffer(name)),
                    _ => {}
                }
            }
        }
    }

    /// Drops every name of a lost context, without deleting it.
    pub fn forget(&mut self) {
        self.empty_pool();
        self.released.clear();
        for image in self.images.values_mut() {
            if !matches!(image.storage, Storage::Framebuffer { name: None | Some(0), .. }) {
                image.storage = Storage::Lost;
            }
        }
    }

    pub fn allocated_bytes(&self) -> u64 {
        self.images.values().filter(|image| image.owned).map(|image| nominal_bytes(&image.desc)).sum()
    }

    fn release_oldest(&mut self) {
        if let Some(((class, _), (key, _))) = self.pool.remove_lru() {
            self.pooled_bytes -= pooled_bytes(&class.desc);
            self.release(key);
        }
    }
}

pub(super) fn image_desc(desc: &ResourceDesc) -> Result<&ImageDesc> {
    match desc {
        ResourceDesc::Image(desc) => Ok(desc),
        ResourceDesc::Buffer { .. } => Err(error!(Unsupported, "the OpenGL backend has no buffers")),
    }
}

/// What it means that GL gives no name for a new object.
pub(super) fn no_name(cause: String) -> crate::Error {
    error!(DeviceLost, "{cause}: is the OpenGL context current, and not lost?")
}

fn texture(api: &Api, desc: &ImageDesc, format: GlFormat) -> Result<NonZeroU32> {
    let internal = if api.version.is_es2() { format.channels } else { format.sized };
    let mut state = HostState::default();
    // SAFETY: the context is current. With no unpack buffer and no pointer, no pixels are read.
    unsafe {
        let texture = api.create_texture().map_err(no_name)?;
        state.edit_texture(api, 0, texture.0.get());
        let unpack = api
            .has
            .pixel_buffers
            .then(|| api.get_parameter_buffer(glow::PIXEL_UNPACK_BUFFER_BINDING))
            .flatten();
        if unpack.is_some() {
            api.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None);
        }
        api.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            internal as i32,
            desc.width as i32,
            desc.height as i32,
            0,
            format.channels,
            format.scalar,
            glow::PixelUnpackData::Slice(None),
        );
        if unpack.is_some() {
            api.bind_buffer(glow::PIXEL_UNPACK_BUFFER, unpack);
        }
        // Drivers that see a mipmap filter make room for the levels, or refuse to attach it.
        api.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        state.give_back(api);
        Ok(texture.0)
    }
}

fn renderbuffer(api: &Api, desc: &ImageDesc, format: GlFormat) -> Result<NonZeroU32> {
    let (width, height) = (desc.width as i32, desc.height as i32);
    // SAFETY: the context is current, and has multisampling if the class allows more than one sample.
    unsafe {
        let renderbuffer = api.create_renderbuffer().map_err(no_name)?;
        let bound = api.get_parameter_renderbuffer(glow::RENDERBUFFER_BINDING);
        api.bind_renderbuffer(glow::RENDERBUFFER, Some(renderbuffer));
        match i32::from(desc.samples) {
            1 => api.renderbuffer_storage(glow::RENDERBUFFER, format.sized, width, height),
            samples => {
                api.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, format.sized, width, height)
            }
        }
        api.bind_renderbuffer(glow::RENDERBUFFER, bound);
        Ok(renderbuffer.0)
    }
}
