//! The layouts that all programs share, and the descriptor sets of their textures.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;
use foldhash::HashMap;
use slotmap::Key;

use super::convert::failed;
use super::device::Device;
use super::lifetime::Owned;
use super::resources::Resources;
use super::views::{ViewKey, Viewer};
use crate::cache::LONGEST_TICK;
use crate::draw::{Filter, ImageKey};
use crate::error::{Result, ensure, error};
use crate::graph::{Subresources, Usage};
use crate::shader::MAX_TEXTURES;

const POOL_SETS: u32 = 128;
const POOL_TEXTURES: u32 = 256;
/// Sets are never freed one by one. At this many pools, and each time that their number has doubled, all start afresh
/// if most are idle.
const MAX_POOLS: usize = 128;

/// Set 0 is the same in every pipeline layout, so it stays bound from one to the next.
pub(super) struct Layouts {
    pub uniforms: Owned<vk::DescriptorSetLayout>,
    /// Set 1, by the number of textures.
    textures: Vec<Owned<vk::DescriptorSetLayout>>,
    /// By the number of textures.
    pub pipelines: Vec<Owned<vk::PipelineLayout>>,
}

impl Layouts {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let set_layout = |kind, stages: &[vk::ShaderStageFlags]| {
            let bindings = Vec::from_iter((0..).zip(stages).map(|(number, &stage)| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(number);
                binding.descriptor_type(kind).descriptor_count(1).stage_flags(stage)
            }));
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            // SAFETY: every device has this many descriptors.
            let made = unsafe { device.raw.create_descriptor_set_layout(&info, device.callbacks()) };
            Owned::new(device, "vkCreateDescriptorSetLayout", made)
        };
        let (vertex, fragment) = (vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT);
        let uniforms = set_layout(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, &[vertex, fragment])?;
        let (mut textures, mut pipelines) = (Vec::new(), Vec::new());
        for count in 0..=MAX_TEXTURES {
            let set =
                set_layout(vk::DescriptorType::COMBINED_IMAGE_SAMPLER, &[fragment; MAX_TEXTURES][..count])?;
            let sets = [uniforms.raw(), set.raw()];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets[..1 + count.min(1)]);
            // SAFETY: the set layouts are alive.
            let made = unsafe { device.raw.create_pipeline_layout(&info, device.callbacks()) };
            pipelines.push(Owned::new(device, "vkCreatePipelineLayout", made)?);
            textures.push(set);
        }
        Ok(Self { uniforms, textures, pipelines })
    }
}

pub(super) fn new_pool(
    device: &Arc<Device>,
    sets: u32,
    kind: vk::DescriptorType,
    descriptors: u32,
) -> Result<Owned<vk::DescriptorPool>> {
    let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: descriptors }];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
    // SAFETY: the counts are not zero.
    Owned::new(device, "vkCreateDescriptorPool", unsafe {
        device.raw.create_descriptor_pool(&info, device.callbacks())
    })
}

/// The set lives as long as `pool` does.
pub(super) fn new_set(
    device: &Device,
    pool: &Owned<vk::DescriptorPool>,
    layout: &Owned<vk::DescriptorSetLayout>,
) -> Result<vk::DescriptorSet> {
    let layouts = [layout.raw()];
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw()).set_layouts(&layouts);
    // SAFETY: both are alive, and only the recording thread uses pools.
    Ok(unsafe { device.raw.allocate_descriptor_sets(&info) }.map_err(failed("vkAllocateDescriptorSets"))?[0])
}

/// An image, and how it is sampled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sampled {
    pub image: ImageKey,
    pub filter: Filter,
    pub repeat: bool,
    pub mipmapped: bool,
}

impl Hash for Sampled {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(
            self.image.data().as_ffi()
                ^ (self.filter as u64) << 30
                ^ u64::from(self.repeat) << 31
                ^ u64::from(self.mipmapped) << 29,
        );
    }
}

pub(super) struct TextureSets {
    device: Arc<Device>,
    layouts: Arc<Layouts>,
    samplers: HashMap<(Filter, bool, bool), Owned<vk::Sampler>>,
    /// Each with the frame that used it last.
    sets: HashMap<Box<[Sampled]>, (vk::DescriptorSet, u64)>,
    pools: Vec<Owned<vk::DescriptorPool>>,
    /// The sets and textures that the last pool has left.
    room: (u32, u32),
    /// The sets that were taken from the pools, live or not.
    taken: usize,
}

impl TextureSets {
    pub fn new(device: &Arc<Device>, layouts: &Arc<Layouts>) -> Self {
        let (device, layouts) = (Arc::clone(device), Arc::clone(layouts));
        let (samplers, sets, pools, room, taken) = Default::default();
        Self { device, layouts, samplers, sets, pools, room, taken }
    }

    #[inline]
    pub fn get(
        &mut self,
        resources: &mut Resources,
        textures: &[Sampled],
        frame: u64,
    ) -> Result<vk::DescriptorSet> {
        // A set outlives its images until the next sweep.
        let alive = !resources.image_died || all_alive(resources, textures);
        match self.sets.get_mut(textures) {
            Some((set, used)) if alive => {
                *used = frame;
                Ok(*set)
            }
            _ => self.create(resources, textures, frame),
        }
    }

    #[cold]
    fn create(
        &mut self,
        resources: &mut Resources,
        textures: &[Sampled],
        frame: u64,
    ) -> Result<vk::DescriptorSet> {
        let infos = textures.iter().map(|texture| self.describe(resources, texture));
        let infos: ArrayVec<_, MAX_TEXTURES> = infos.collect::<Result<_>>()?;

        let (kind, count) = (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, textures.len() as u32);
        if self.room.0 == 0 || self.room.1 < count {
            let in_use = || self.sets.values().filter(|(_, used)| used + LONGEST_TICK >= frame).count();
            let pools = self.pools.len();
            if pools >= MAX_POOLS && pools.is_power_of_two() && in_use() < self.taken / 2 {
                self.drop_sets();
            }
            self.pools.push(new_pool(&self.device, POOL_SETS, kind, POOL_TEXTURES)?);
            self.room = (POOL_SETS, POOL_TEXTURES);
        }
        let pool = self.pools.last().expect("there is room in a pool");
        let set = new_set(&self.device, pool, &self.layouts.textures[textures.len()])?;
        self.room = (self.room.0 - 1, self.room.1 - count);
        self.taken += 1;

        let writes = (0..).zip(infos.chunks(1)).map(|(binding, info)| {
            vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(binding)
                .descriptor_type(kind)
                .image_info(info)
        });
        let writes: ArrayVec<_, MAX_TEXTURES> = writes.collect();
        // SAFETY: the set is new, and the views and samplers are alive.
        unsafe { self.device.raw.update_descriptor_sets(&writes, &[]) };
        self.sets.insert(textures.into(), (set, frame));
        Ok(set)
    }

    fn describe(&mut self, resources: &mut Resources, texture: &Sampled) -> Result<vk::DescriptorImageInfo> {
        let image = resources
            .images
            .get_mut(texture.image)
            .ok_or_else(|| error!(InvalidHandle, "an image to be sampled was released"))?;
        let format = image.desc.format;
        ensure!(
            image.usage.contains(Usage::SAMPLED),
            InvalidArgument,
            "an image to be sampled was imported without that usage"
        );
        ensure!(
            image.desc.samples == 1 && format != crate::Format::Stencil8,
            InvalidArgument,
            "an image in {format:?} with {} samples cannot be sampled by an effect",
            image.desc.samples
        );
        ensure!(image.options.depth == 0, InvalidArgument, "a 3D image cannot be sampled by an effect");
        let filter = if format.is_color() { texture.filter } else { Filter::Nearest };
        ensure!(
            filter == Filter::Nearest
                || self.device.format_can(format, vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR),
            Unsupported,
            "the device cannot filter {format:?} linearly"
        );
        Ok(vk::DescriptorImageInfo {
            sampler: self.sampler(filter, texture.repeat, texture.mipmapped)?,
            image_view: image.view(
                &self.device,
                ViewKey {
                    range: Subresources { layers: 1, ..image.whole() },
                    desc: Default::default(),
                    viewer: Viewer::Shader,
                },
                Usage::SAMPLED,
            )?,
            image_layout: vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL,
        })
    }

    fn sampler(&mut self, filter: Filter, repeat: bool, mipmapped: bool) -> Result<vk::Sampler> {
        if let Some(sampler) = self.samplers.get(&(filter, repeat, mipmapped)) {
            return Ok(sampler.raw());
        }
        let (texels, mips) = match filter {
            Filter::Linear => (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR),
            Filter::Nearest => (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST),
        };
        // This is the specification's way to read level 0 alone. A `max_lod` of 0 gives the same texels, but lavapipe
        // then chooses and mixes levels at every read, even of an image that has one.
        let (mips, max_lod) =
            if mipmapped { (mips, vk::LOD_CLAMP_NONE) } else { (vk::SamplerMipmapMode::NEAREST, 0.25) };
        let wrap =
            if repeat { vk::SamplerAddressMode::REPEAT } else { vk::SamplerAddressMode::CLAMP_TO_EDGE };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(texels)
            .min_filter(texels)
            .mipmap_mode(mips)
            .address_mode_u(wrap)
            .address_mode_v(wrap)
            .address_mode_w(wrap)
            .max_lod(max_lod);
        // SAFETY: it asks for no optional feature.
        let made = unsafe { self.device.raw.create_sampler(&info, self.device.callbacks()) };
        let sampler = Owned::new(&self.device, "vkCreateSampler", made)?;
        Ok(self.samplers.entry((filter, repeat, mipmapped)).or_insert(sampler).raw())
    }

    /// Forgets the sets that have lost an image, and starts afresh once they are most of the pools.
    pub fn sweep(&mut self, resources: &Resources) {
        self.sets.retain(|textures, _| all_alive(resources, textures));
        if self.pools.len() > 1 && self.sets.len() < self.taken / 2 {
            self.drop_sets();
        }
    }

    pub fn trim(&mut self) {
        *self = Self::new(&self.device, &self.layouts);
    }

    fn drop_sets(&mut self) {
        self.sets.clear();
        self.pools.clear();
        (self.room, self.taken) = Default::default();
    }
}

fn all_alive(resources: &Resources, textures: &[Sampled]) -> bool {
    textures.iter().all(|texture| resources.images.contains_key(texture.image))
}
