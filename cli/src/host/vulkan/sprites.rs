//! The engine's own pipeline. It knows nothing of the library, and is made before the context is.

use std::io::Cursor;
use std::rc::Rc;

use anyhow::{Result, bail};
use ash::vk;
use ppgraph::{Format, Layer, LayerFormat, PixelRect, Viewport};

use super::gpu::{Gpu, Owned};
use super::images::FORMAT;
use crate::host::Quad;

const VERTEX: &[u8] = include_bytes!("../../../spirv/sprite.vert.spv");
const FRAGMENT: &[u8] = include_bytes!("../../../spirv/sprite.frag.spv");
const TYPE: vk::DescriptorType = vk::DescriptorType::COMBINED_IMAGE_SAMPLER;

/// Draws a textured [`Quad`].
pub struct SpritePipeline {
    gpu: Rc<Gpu>,
    pipeline: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    set_layout: Owned<vk::DescriptorSetLayout>,
    sampler: Owned<vk::Sampler>,
}

/// A descriptor set for each of some textures.
pub struct Bindings {
    _pool: Owned<vk::DescriptorPool>,
    /// In the order of the textures.
    pub sets: Vec<vk::DescriptorSet>,
}

impl SpritePipeline {
    /// The pipeline of sprites.
    pub fn new(gpu: &Rc<Gpu>) -> Result<Self> {
        Self::with_fragment(gpu, FRAGMENT, true)
    }

    /// One with another fragment shader, in SPIR-V, that has the same inputs.
    pub fn with_fragment(gpu: &Rc<Gpu>, fragment: &[u8], blends: bool) -> Result<Self> {
        Self::make(gpu, fragment, blends, LayerFormat::default())
    }

    /// The pipeline of sprites in layers that are unlike the target. It takes the others' [`Bindings`] too.
    pub(super) fn for_layers(gpu: &Rc<Gpu>, format: LayerFormat) -> Result<Self> {
        Self::make(gpu, FRAGMENT, true, format)
    }

    fn make(gpu: &Rc<Gpu>, fragment: &[u8], blends: bool, format: LayerFormat) -> Result<Self> {
        let device = gpu.device();
        let sampler = vk::SamplerCreateInfo::default()
            .mag_filter(vk::Filter::LINEAR)
            .min_filter(vk::Filter::LINEAR)
            .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
            .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let bindings = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(vk::DescriptorType::COMBINED_IMAGE_SAMPLER)
            .descriptor_count(1)
            .stage_flags(vk::ShaderStageFlags::FRAGMENT)];
        let constants = [vk::PushConstantRange::default()
            .stage_flags(vk::ShaderStageFlags::VERTEX)
            .size(size_of::<Quad>() as u32)];
        // SAFETY: the descriptions are complete and within what every device has.
        unsafe {
            let sampler = gpu.own(device.create_sampler(&sampler, None)?, ash::Device::destroy_sampler);
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layout = device.create_descriptor_set_layout(&info, None)?;
            let set_layout = gpu.own(set_layout, ash::Device::destroy_descriptor_set_layout);
            let sets = [*set_layout];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&constants);
            let layout =
                gpu.own(device.create_pipeline_layout(&info, None)?, ash::Device::destroy_pipeline_layout);
            Ok(Self {
                gpu: Rc::clone(gpu),
                pipeline: pipeline(gpu, *layout, fragment, blends, format)?,
                layout,
                set_layout,
                sampler,
            })
        }
    }

    /// Makes a set for each of `views`, of which there is at least one.
    pub fn bind(&self, views: &[vk::ImageView]) -> Result<Bindings> {
        let (device, count) = (self.gpu.device(), views.len() as u32);
        let sizes = [vk::DescriptorPoolSize { ty: TYPE, descriptor_count: count }];
        let layouts = vec![*self.set_layout; views.len()];
        // SAFETY: the pool has room for these sets, and nothing uses them yet.
        unsafe {
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(count).pool_sizes(&sizes);
            let pool = self
                .gpu
                .own(device.create_descriptor_pool(&info, None)?, ash::Device::destroy_descriptor_pool);
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            for (&set, &image_view) in sets.iter().zip(views) {
                self.point(set, image_view);
            }
            Ok(Bindings { _pool: pool, sets })
        }
    }

    /// Points a set at another texture.
    ///
    /// # Safety
    ///
    /// `set` is one of a live [`Bindings`], which no unfinished commands use.
    pub unsafe fn point(&self, set: vk::DescriptorSet, image_view: vk::ImageView) {
        let image_layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let image = [vk::DescriptorImageInfo { sampler: *self.sampler, image_view, image_layout }];
        let write = vk::WriteDescriptorSet::default().dst_set(set).descriptor_type(TYPE).image_info(&image);
        // SAFETY: the caller's promise.
        unsafe { self.gpu.device().update_descriptor_sets(&[write], &[]) }
    }

    /// Draws into a layer.
    ///
    /// # Safety
    ///
    /// `commands` are inside the pass that `layer` describes, and `texture` is one of a live [`Bindings`].
    pub unsafe fn draw(
        &self,
        commands: vk::CommandBuffer,
        quad: &Quad,
        texture: vk::DescriptorSet,
        layer: &Layer,
    ) {
        let Viewport { x, y, width, height } = layer.wide_viewport;
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        let PixelRect { x, y, width, height } = layer.scissor;
        let scissor = vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } };
        // SAFETY: the caller's promise; and layers are compatible with the host's pipelines.
        unsafe {
            self.gpu.device().cmd_set_viewport(commands, 0, &[viewport]);
            self.gpu.device().cmd_set_scissor(commands, 0, &[scissor]);
            self.draw_in_viewport(commands, quad, texture);
        }
    }

    /// Draws with the viewport and the scissor that are set.
    ///
    /// # Safety
    ///
    /// `commands` are inside a pass that is compatible with [`render_pass`], and `texture` is one of a live
    /// [`Bindings`].
    pub unsafe fn draw_in_viewport(
        &self,
        commands: vk::CommandBuffer,
        quad: &Quad,
        texture: vk::DescriptorSet,
    ) {
        let (device, graphics) = (self.gpu.device(), vk::PipelineBindPoint::GRAPHICS);
        // SAFETY: the caller's promise.
        unsafe {
            device.cmd_bind_pipeline(commands, graphics, *self.pipeline);
            device.cmd_bind_descriptor_sets(commands, graphics, *self.layout, 0, &[texture], &[]);
            device.cmd_push_constants(
                commands,
                *self.layout,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(quad),
            );
            device.cmd_draw(commands, 4, 1, 0, 0);
        }
    }
}

fn vulkan_format(format: Format) -> Result<vk::Format> {
    Ok(match format {
        Format::Rgba8Unorm => FORMAT,
        Format::Rgba8Srgb => vk::Format::R8G8B8A8_SRGB,
        Format::Rgba16Float => vk::Format::R16G16B16A16_SFLOAT,
        Format::Depth16 => vk::Format::D16_UNORM,
        _ => bail!("the player draws no sprites in a layer of {format:?}"),
    })
}

/// The pass that the engine would draw to its target in, without the library.
pub fn render_pass(gpu: &Rc<Gpu>, load: vk::AttachmentLoadOp) -> Result<Owned<vk::RenderPass>> {
    pass_with(gpu, load, FORMAT, None)
}

fn pass_with(
    gpu: &Rc<Gpu>,
    load: vk::AttachmentLoadOp,
    color: vk::Format,
    depth: Option<vk::Format>,
) -> Result<Owned<vk::RenderPass>> {
    let colors =
        [vk::AttachmentReference { attachment: 0, layout: vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL }];
    let depths =
        vk::AttachmentReference { attachment: 1, layout: vk::ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let attachment = |format, layout| {
        vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(load)
            .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
            .initial_layout(layout)
            .final_layout(layout)
    };
    let mut attachments = vec![attachment(color, colors[0].layout)];
    let mut subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    if let Some(depth) = depth {
        attachments.push(attachment(depth, depths.layout));
        subpasses[0] = subpasses[0].depth_stencil_attachment(&depths);
    }
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the description is complete.
    Ok(gpu.own(unsafe { gpu.device().create_render_pass(&info, None)? }, ash::Device::destroy_render_pass))
}

fn module(gpu: &Rc<Gpu>, spirv: &[u8]) -> Result<Owned<vk::ShaderModule>> {
    let words = ash::util::read_spv(&mut Cursor::new(spirv))?;
    // SAFETY: it is this project's own SPIR-V.
    let module = unsafe {
        gpu.device().create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?
    };
    Ok(gpu.own(module, ash::Device::destroy_shader_module))
}

fn pipeline(
    gpu: &Rc<Gpu>,
    layout: vk::PipelineLayout,
    fragment: &[u8],
    blends: bool,
    format: LayerFormat,
) -> Result<Owned<vk::Pipeline>> {
    let (colors, depth) = ([vulkan_format(format.color)?], format.depth.map(vulkan_format).transpose()?);
    let (vertex, fragment) = (module(gpu, VERTEX)?, module(gpu, fragment)?);
    let stages = [(vk::ShaderStageFlags::VERTEX, *vertex), (vk::ShaderStageFlags::FRAGMENT, *fragment)].map(
        |(stage, module)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main")
        },
    );
    let no_vertices = vk::PipelineVertexInputStateCreateInfo::default();
    let strip =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let fill = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples =
        vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let source_over = [vk::PipelineColorBlendAttachmentState::default()
        .blend_enable(blends)
        .src_color_blend_factor(vk::BlendFactor::ONE)
        .src_alpha_blend_factor(vk::BlendFactor::ONE)
        .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
        .color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&source_over);
    let nearest_wins = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(depth.is_some())
        .depth_write_enable(depth.is_some())
        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&no_vertices)
        .input_assembly_state(&strip)
        .viewport_state(&viewport)
        .rasterization_state(&fill)
        .multisample_state(&samples)
        .depth_stencil_state(&nearest_wins)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic)
        .layout(layout);

    let pass = (!gpu.options.dynamic_rendering)
        .then(|| pass_with(gpu, vk::AttachmentLoadOp::CLEAR, colors[0], depth))
        .transpose()?;
    let mut formats = vk::PipelineRenderingCreateInfo::default()
        .color_attachment_formats(&colors)
        .depth_attachment_format(depth.unwrap_or_default());
    let info = match &pass {
        Some(pass) => info.render_pass(**pass),
        None => info.push_next(&mut formats),
    };
    // SAFETY: all that `info` points to is alive, and a pipeline needs none of it once it is made.
    let made = unsafe { gpu.device().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(gpu.own(made.map_err(|(_, cause)| cause)?[0], ash::Device::destroy_pipeline))
}
