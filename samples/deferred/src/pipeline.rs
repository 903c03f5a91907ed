//! Pipelines whose descriptors follow from a pass's uses: binding `n` is the `n`th that a shader sees.

use anyhow::Result;
use ash::vk::{self, Handle};
use ppgraph::{Access, Handles, LayerFormat, Load, ShaderSource, ShaderStage, Use, compile_glsl};
use ppgraph_host::{GraphicsDesc, Output, Owned, source_over};

use crate::Gpu;

/// The shaders of a pipeline, and what it draws to.
#[derive(Clone, Copy)]
pub enum Program<'a> {
    /// A compute shader.
    Compute(ShaderSource<'a>),
    /// Triangles with no vertex attributes. They blend over colour that is kept, and test depth if there is any.
    Graphics {
        /// The vertex shader and the fragment shader.
        shaders: [ShaderSource<'a>; 2],
        /// What the graph gives for the pass.
        subpass: (vk::RenderPass, u32),
        /// The attachments' samples; under dynamic rendering, their formats too.
        format: LayerFormat,
    },
}

/// A pipeline with one descriptor set and a `vec4` of push constants.
pub struct Pipeline<'a> {
    gpu: &'a Gpu,
    point: vk::PipelineBindPoint,
    raw: Owned<vk::Pipeline>,
    layout: Owned<vk::PipelineLayout>,
    set_layout: Owned<vk::DescriptorSetLayout>,
}

fn descriptor(access: Access, is_buffer: bool) -> Option<vk::DescriptorType> {
    use vk::DescriptorType as Type;
    match access {
        Access::Sampled(_) | Access::DepthSampled(_) => Some(Type::COMBINED_IMAGE_SAMPLER),
        Access::Input => Some(Type::INPUT_ATTACHMENT),
        Access::Uniform(_) => Some(Type::UNIFORM_BUFFER),
        Access::StorageRead(_) | Access::StorageWrite(_) | Access::StorageReadWrite(_) => {
            Some(if is_buffer { Type::STORAGE_BUFFER } else { Type::STORAGE_IMAGE })
        }
        _ => None,
    }
}

impl<'a> Pipeline<'a> {
    /// Compiles a pipeline for a pass with these uses. `is_buffer` tells its buffers from its images.
    ///
    /// # Safety
    ///
    /// The shaders and the subpass match the uses.
    pub unsafe fn new(
        gpu: &'a Gpu,
        program: Program<'_>,
        uses: &[Use],
        is_buffer: impl Fn(&Use) -> bool,
    ) -> Result<Self> {
        let (point, stages) = match program {
            Program::Compute(_) => (vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE),
            Program::Graphics { .. } => (vk::PipelineBindPoint::GRAPHICS, vk::ShaderStageFlags::FRAGMENT),
        };
        let types = uses.iter().filter_map(|used| descriptor(used.access, is_buffer(used)));
        let set_layout = gpu.host.set_layout(types, stages)?;
        let layout = gpu.host.pipeline_layout(Some(&set_layout), vk::ShaderStageFlags::ALL, 16)?;
        let raw = match program {
            Program::Compute(shader) => {
                let shader = compile_glsl(shader, ShaderStage::Compute)?;
                // SAFETY: the compiler gives valid SPIR-V, which the caller promises to match the layout.
                unsafe { gpu.host.compute_pipeline(&shader, *layout) }?
            }
            Program::Graphics { shaders: [vertex, fragment], subpass: (render_pass, subpass), format } => {
                let vertex = compile_glsl(vertex, ShaderStage::Vertex)?;
                let fragment = compile_glsl(fragment, ShaderStage::Fragment)?;
                let straight_over = source_over().src_color_blend_factor(vk::BlendFactor::SRC_ALPHA);
                let blends = Vec::from_iter(uses.iter().filter_map(|used| match used.access {
                    Access::Color(load) => Some(straight_over.blend_enable(load == Load::Keep)),
                    _ => None,
                }));
                let desc = GraphicsDesc {
                    shaders: [&vertex, &fragment],
                    layout: *layout,
                    topology: vk::PrimitiveTopology::TRIANGLE_LIST,
                    depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default()
                        .depth_test_enable(true)
                        .depth_write_enable(uses.iter().any(|used| matches!(used.access, Access::Depth(_))))
                        .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL),
                    blends: &blends,
                    output: match render_pass.is_null() {
                        true => Output::Dynamic(format),
                        false => Output::Subpass { render_pass, subpass, samples: format.samples },
                    },
                };
                // SAFETY: as above. The graph sets the viewport and the scissor before it calls a pass.
                unsafe { gpu.host.graphics_pipeline(&desc) }?
            }
        };
        Ok(Self { gpu, point, raw, layout, set_layout })
    }

    /// Binds the pipeline, the resources of `uses`, and `constants`.
    ///
    /// # Safety
    ///
    /// It is called from a pass with these uses, which are like those that the pipeline was made for.
    pub unsafe fn bind(
        &self,
        commands: vk::CommandBuffer,
        uses: &[Use],
        handles: &Handles,
        constants: [f32; 4],
    ) -> Result<()> {
        let (device, layouts) = (self.gpu.device(), [*self.set_layout]);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(*self.gpu.descriptors)
            .set_layouts(&layouts);
        let mut set = vk::DescriptorSet::null();
        // SAFETY: the caller's promise, and there is room for the one set. ash's own call would allocate a list.
        unsafe {
            (device.fp_v1_0().allocate_descriptor_sets)(device.handle(), &info, &mut set).result()?;
            let seen = uses.iter().filter_map(|used| {
                let buffer = handles.vulkan_buffer(used.resource);
                Some((used, buffer, descriptor(used.access, !buffer.is_null())?))
            });
            for (binding, (used, buffer, ty)) in (0..).zip(seen) {
                let (image_view, image_layout) = handles.vulkan_view(used);
                let image =
                    [vk::DescriptorImageInfo { sampler: *self.gpu.sampler, image_view, image_layout }];
                let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
                let write =
                    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty);
                let write =
                    if buffer.is_null() { write.image_info(&image) } else { write.buffer_info(&whole) };
                device.update_descriptor_sets(&[write], &[]);
            }
            device.cmd_bind_pipeline(commands, self.point, *self.raw);
            device.cmd_bind_descriptor_sets(commands, self.point, *self.layout, 0, &[set], &[]);
            device.cmd_push_constants(
                commands,
                *self.layout,
                vk::ShaderStageFlags::ALL,
                0,
                bytemuck::bytes_of(&constants),
            );
        }
        Ok(())
    }
}
