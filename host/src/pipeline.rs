//! Graphics and compute pipelines.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;
use ppgraph::LayerFormat;

use crate::gpu::{Gpu, Owned};

/// What a graphics pipeline draws to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    /// A subpass of a render pass.
    Subpass {
        /// The pass.
        render_pass: vk::RenderPass,
        /// The subpass's index.
        subpass: u32,
        /// Its attachments' samples.
        samples: u8,
    },
    /// These attachments, with dynamic rendering.
    Dynamic(LayerFormat),
}

/// A pipeline with no vertex attributes and no culling, whose viewport and scissor are dynamic.
pub struct GraphicsDesc<'a> {
    /// The SPIR-V of the vertex shader and of the fragment shader.
    pub shaders: [&'a [u32]; 2],
    /// Its sets and push constants.
    pub layout: vk::PipelineLayout,
    /// What its vertices make.
    pub topology: vk::PrimitiveTopology,
    /// Its tests.
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'a>,
    /// One for each colour attachment.
    pub blends: &'a [vk::PipelineColorBlendAttachmentState],
    /// What it draws to.
    pub output: Output,
}

/// Blends a premultiplied colour over what is there.
pub fn source_over() -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(true)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA)
}

impl Gpu {
    /// Makes a graphics pipeline.
    ///
    /// # Safety
    ///
    /// The shaders are valid, and match the layout and the output, which are alive.
    pub unsafe fn graphics_pipeline(
        self: &Rc<Self>,
        desc: &GraphicsDesc<'_>,
    ) -> VkResult<Owned<vk::Pipeline>> {
        // SAFETY: the caller's promise.
        let (vertex, fragment) = unsafe { (self.module(desc.shaders[0])?, self.module(desc.shaders[1])?) };
        let stages =
            [stage(vk::ShaderStageFlags::VERTEX, *vertex), stage(vk::ShaderStageFlags::FRAGMENT, *fragment)];
        let (Output::Subpass { samples, .. } | Output::Dynamic(LayerFormat { samples, .. })) = desc.output;
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(desc.topology);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(samples.into()));
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(desc.blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&desc.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(desc.layout);

        let (colors, mut formats): ([vk::Format; 1], _);
        let info = match desc.output {
            Output::Subpass { render_pass, subpass, .. } => info.render_pass(render_pass).subpass(subpass),
            Output::Dynamic(LayerFormat { color, depth, .. }) => {
                let stencil = depth.filter(|depth| depth.has_stencil());
                colors = [color.into()];
                formats = vk::PipelineRenderingCreateInfo::default()
                    .color_attachment_formats(&colors)
                    .depth_attachment_format(depth.map(Into::into).unwrap_or_default())
                    .stencil_attachment_format(stencil.map(Into::into).unwrap_or_default());
                info.push_next(&mut formats)
            }
        };
        // SAFETY: all that `info` points to is alive, and a pipeline needs none of it once it is made.
        let made =
            unsafe { self.device().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(self.own(made.map_err(|(_, cause)| cause)?[0], ash::Device::destroy_pipeline))
    }

    /// Makes a compute pipeline.
    ///
    /// # Safety
    ///
    /// The shader is valid SPIR-V, and matches the layout, which is alive.
    pub unsafe fn compute_pipeline(
        self: &Rc<Self>,
        shader: &[u32],
        layout: vk::PipelineLayout,
    ) -> VkResult<Owned<vk::Pipeline>> {
        // SAFETY: the caller's promise; and a pipeline does not need its module once it is made.
        let made = unsafe {
            let module = self.module(shader)?;
            let stage = stage(vk::ShaderStageFlags::COMPUTE, *module);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            self.device().create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
        };
        Ok(self.own(made.map_err(|(_, cause)| cause)?[0], ash::Device::destroy_pipeline))
    }

    /// # Safety
    ///
    /// `code` is valid SPIR-V.
    unsafe fn module(self: &Rc<Self>, code: &[u32]) -> VkResult<Owned<vk::ShaderModule>> {
        let info = vk::ShaderModuleCreateInfo::default().code(code);
        // SAFETY: the caller's promise.
        let module = unsafe { self.device().create_shader_module(&info, None)? };
        Ok(self.own(module, ash::Device::destroy_shader_module))
    }
}

fn stage(
    stage: vk::ShaderStageFlags,
    module: vk::ShaderModule,
) -> vk::PipelineShaderStageCreateInfo<'static> {
    vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
}
