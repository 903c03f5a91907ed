//! The engine's own pipeline. It knows nothing of the library, and is made before the context is.

use std::io::Cursor;
use std::rc::Rc;

use anyhow::{Result, ensure};
use ash::vk;
use ppgraph::vulkan::Rendering;
use ppgraph::{Format, Layer, LayerFormat};
use ppgraph_host::{Gpu, GraphicsDesc, Output, Owned, RenderPassDesc, source_over};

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
        let set_layout = gpu.set_layout([TYPE], vk::ShaderStageFlags::FRAGMENT)?;
        let layout =
            gpu.pipeline_layout(Some(&set_layout), vk::ShaderStageFlags::VERTEX, size_of::<Quad>() as u32)?;
        Ok(Self {
            gpu: Rc::clone(gpu),
            pipeline: pipeline(gpu, *layout, fragment, blends, format)?,
            layout,
            set_layout,
            sampler: gpu.sampler(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE)?,
        })
    }

    /// Makes a set for each of `views`, of which there is at least one.
    pub fn bind(&self, views: &[vk::ImageView]) -> Result<Bindings> {
        let pool = self.gpu.descriptor_pool(views.len() as u32, &[TYPE])?;
        let layouts = vec![*self.set_layout; views.len()];
        // SAFETY: the pool has room for these sets, and nothing uses them yet.
        unsafe {
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&layouts);
            let sets = self.gpu.device().allocate_descriptor_sets(&info)?;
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
        // SAFETY: the caller's promise; and layers are compatible with the host's pipelines.
        unsafe {
            self.gpu.device().cmd_set_viewport(commands, 0, &[layer.wide_viewport.into()]);
            self.gpu.device().cmd_set_scissor(commands, 0, &[layer.scissor.into()]);
            self.draw_in_viewport(commands, quad, texture);
        }
    }

    /// Draws with the viewport and the scissor that are set.
    ///
    /// # Safety
    ///
    /// `commands` are inside a pass that is compatible with the pipeline's, and `texture` is one of a live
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

fn pipeline(
    gpu: &Rc<Gpu>,
    layout: vk::PipelineLayout,
    fragment: &[u8],
    blends: bool,
    format: LayerFormat,
) -> Result<Owned<vk::Pipeline>> {
    // Every device draws to and blends in these, which not all of a scene's formats can say.
    let is_drawable = matches!(format.color, Format::Rgba8Unorm | Format::Rgba8Srgb | Format::Rgba16Float);
    ensure!(is_drawable, "the player draws no sprites in a layer of {:?}", format.color);
    let words = |spirv| ash::util::read_spv(&mut Cursor::new(spirv));
    let (vertex, fragment) = (words(VERTEX)?, words(fragment)?);
    let pass = match gpu.info().rendering {
        Rendering::Dynamic => None,
        _ => Some(gpu.render_pass(&RenderPassDesc::new(format, vk::AttachmentLoadOp::CLEAR))?),
    };
    let desc = GraphicsDesc {
        shaders: [&vertex, &fragment],
        layout,
        topology: vk::PrimitiveTopology::TRIANGLE_STRIP,
        depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(format.depth.is_some())
            .depth_write_enable(format.depth.is_some())
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL),
        blends: &[source_over().blend_enable(blends)],
        output: match &pass {
            Some(pass) => Output::Subpass { render_pass: **pass, subpass: 0, samples: format.samples },
            None => Output::Dynamic(format),
        },
    };
    // SAFETY: the shaders are this project's own, and were written for this layout.
    Ok(unsafe { gpu.graphics_pipeline(&desc) }?)
}
