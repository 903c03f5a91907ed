//! Samplers, descriptor pools and layouts.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;

use crate::gpu::{Gpu, Owned};

impl Gpu {
    /// A sampler that takes the nearest of all mip levels.
    pub fn sampler(
        self: &Rc<Self>,
        filter: vk::Filter,
        address: vk::SamplerAddressMode,
    ) -> VkResult<Owned<vk::Sampler>> {
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(address)
            .address_mode_v(address)
            .max_lod(vk::LOD_CLAMP_NONE);
        // SAFETY: the description is complete.
        Ok(self.own(unsafe { self.device().create_sampler(&info, None)? }, ash::Device::destroy_sampler))
    }

    /// A pool of `count` sets, and of as many descriptors of each of `types`. Neither may be none.
    pub fn descriptor_pool(
        self: &Rc<Self>,
        count: u32,
        types: &[vk::DescriptorType],
    ) -> VkResult<Owned<vk::DescriptorPool>> {
        let sizes =
            Vec::from_iter(types.iter().map(|&ty| vk::DescriptorPoolSize { ty, descriptor_count: count }));
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
        // SAFETY: the description is complete.
        let pool = unsafe { self.device().create_descriptor_pool(&info, None)? };
        Ok(self.own(pool, ash::Device::destroy_descriptor_pool))
    }

    /// The layout of a set whose binding `n` is one descriptor of the `n`th of `types`.
    pub fn set_layout(
        self: &Rc<Self>,
        types: impl IntoIterator<Item = vk::DescriptorType>,
        stages: vk::ShaderStageFlags,
    ) -> VkResult<Owned<vk::DescriptorSetLayout>> {
        let bindings = Vec::from_iter((0..).zip(types).map(|(binding, ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(stages)
        }));
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: the bindings' numbers differ.
        let layout = unsafe { self.device().create_descriptor_set_layout(&info, None)? };
        Ok(self.own(layout, ash::Device::destroy_descriptor_set_layout))
    }

    /// The layout of a pipeline with one set or none, and `constant_bytes` of push constants for `stages`.
    pub fn pipeline_layout(
        self: &Rc<Self>,
        set: Option<&Owned<vk::DescriptorSetLayout>>,
        stages: vk::ShaderStageFlags,
        constant_bytes: u32,
    ) -> VkResult<Owned<vk::PipelineLayout>> {
        let set = set.map(|set| **set);
        let constants = [vk::PushConstantRange { stage_flags: stages, offset: 0, size: constant_bytes }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(set.as_slice())
            .push_constant_ranges(&constants);
        // SAFETY: the set's layout is alive.
        let layout = unsafe { self.device().create_pipeline_layout(&info, None)? };
        Ok(self.own(layout, ash::Device::destroy_pipeline_layout))
    }
}
