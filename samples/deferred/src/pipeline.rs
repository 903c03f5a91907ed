//! Pipelines whose descriptors follow from a pass's uses: binding `n` is the `n`th that a shader sees.

use anyhow::Result;
use ash::vk::{self, Handle};
use ppgraph::{Access, Handles, Load, ShaderSource, ShaderStage, Use, compile_glsl};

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
        /// The attachments' samples.
        samples: u8,
    },
}

/// A pipeline with one descriptor set and a `vec4` of push constants.
pub struct Pipeline<'a> {
    gpu: &'a Gpu,
    point: vk::PipelineBindPoint,
    set_layout: vk::DescriptorSetLayout,
    layout: vk::PipelineLayout,
    raw: vk::Pipeline,
}

fn descriptor(access: Access, is_buffer: bool) -> Option<vk::DescriptorType> {
    use vk::DescriptorType as Type;
    match access {
        Access::Sampled(_) => Some(Type::COMBINED_IMAGE_SAMPLER),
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
        let bindings = Vec::from_iter((0..).zip(types).map(|(binding, ty)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(binding)
                .descriptor_type(ty)
                .descriptor_count(1)
                .stage_flags(stages)
        }));
        let constants =
            [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 16 }];
        let (set_layout, layout, raw) = Default::default();
        let (mut pipeline, device) = (Self { gpu, point, set_layout, layout, raw }, gpu.device());
        // SAFETY: the descriptions are valid, given the caller's promise.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            pipeline.set_layout = device.create_descriptor_set_layout(&info, None)?;
            let sets = [pipeline.set_layout];
            let info =
                vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&constants);
            pipeline.layout = device.create_pipeline_layout(&info, None)?;
            let made = match program {
                Program::Compute(shader) => {
                    let module = Module::new(device, shader, ShaderStage::Compute)?;
                    let info = vk::ComputePipelineCreateInfo::default()
                        .stage(module.stage(stages))
                        .layout(pipeline.layout);
                    device
                        .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
                        .map_err(|(_, error)| error)?
                }
                Program::Graphics { shaders, subpass, samples } => {
                    pipeline.graphics(shaders, subpass, samples, uses)?
                }
            };
            pipeline.raw = made[0];
        }
        Ok(pipeline)
    }

    unsafe fn graphics(
        &self,
        [vertex, fragment]: [ShaderSource<'_>; 2],
        (render_pass, subpass): (vk::RenderPass, u32),
        samples: u8,
        uses: &[Use],
    ) -> Result<Vec<vk::Pipeline>> {
        let device = self.gpu.device();
        let vertex = Module::new(device, vertex, ShaderStage::Vertex)?;
        let fragment = Module::new(device, fragment, ShaderStage::Fragment)?;
        let stages =
            [vertex.stage(vk::ShaderStageFlags::VERTEX), fragment.stage(vk::ShaderStageFlags::FRAGMENT)];
        let colors = uses.iter().filter(|used| matches!(used.access, Access::Color(_))).map(|used| {
            vk::PipelineColorBlendAttachmentState::default()
                .blend_enable(used.access == Access::Color(Load::Keep))
                .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
                .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .src_alpha_blend_factor(vk::BlendFactor::ONE)
                .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
                .color_write_mask(vk::ColorComponentFlags::RGBA)
        });
        let colors = Vec::from_iter(colors);
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colors);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(true)
            .depth_write_enable(uses.iter().any(|used| matches!(used.access, Access::Depth(_))))
            .depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(samples.into()));
        // The graph sets both before it calls a pass.
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.layout)
            .render_pass(render_pass)
            .subpass(subpass);
        // SAFETY: as in `new`.
        Ok(unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
            .map_err(|(_, error)| error)?)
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
        let (device, layouts) = (self.gpu.device(), [self.set_layout]);
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.gpu.descriptors)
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
                let image = [vk::DescriptorImageInfo { sampler: self.gpu.sampler, image_view, image_layout }];
                let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: vk::WHOLE_SIZE }];
                let write =
                    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty);
                let write =
                    if buffer.is_null() { write.image_info(&image) } else { write.buffer_info(&whole) };
                device.update_descriptor_sets(&[write], &[]);
            }
            device.cmd_bind_pipeline(commands, self.point, self.raw);
            device.cmd_bind_descriptor_sets(commands, self.point, self.layout, 0, &[set], &[]);
            device.cmd_push_constants(
                commands,
                self.layout,
                vk::ShaderStageFlags::ALL,
                0,
                bytemuck::bytes_of(&constants),
            );
        }
        Ok(())
    }
}

impl Drop for Pipeline<'_> {
    fn drop(&mut self) {
        let device = self.gpu.device();
        // SAFETY: the GPU is idle outside `Gpu::run`, and a null handle is ignored.
        unsafe {
            device.destroy_pipeline(self.raw, None);
            device.destroy_pipeline_layout(self.layout, None);
            device.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

struct Module<'a>(&'a ash::Device, vk::ShaderModule);

impl<'a> Module<'a> {
    fn new(device: &'a ash::Device, source: ShaderSource<'_>, stage: ShaderStage) -> Result<Self> {
        let words = compile_glsl(source, stage)?;
        // SAFETY: the compiler gives valid SPIR-V.
        let raw = unsafe {
            device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)
        }?;
        Ok(Self(device, raw))
    }

    fn stage(&self, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'static> {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(self.1).name(c"main")
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: a pipeline does not need its modules once it is made.
        unsafe { self.0.destroy_shader_module(self.1, None) }
    }
}
