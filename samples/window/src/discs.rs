//! The engine's own pipeline. One serves the window and every layer.

use std::io::Cursor;

use anyhow::Result;
use ash::vk;
use ppgraph::Layer;

use crate::scene::Disc;

const SHADERS: [(vk::ShaderStageFlags, &[u8]); 2] = [
    (vk::ShaderStageFlags::VERTEX, include_bytes!("../spirv/disc.vert.spv")),
    (vk::ShaderStageFlags::FRAGMENT, include_bytes!("../spirv/disc.frag.spv")),
];

/// The push constants of `disc.vert`.
type Constants = [[f32; 4]; 5];

pub struct Discs {
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    device: ash::Device,
}

impl Discs {
    /// # Safety
    ///
    /// `render_pass` is of `device`, which outlives the result. The GPU is done with that when it is dropped.
    pub unsafe fn new(device: &ash::Device, render_pass: vk::RenderPass) -> Result<Self> {
        let premultiplied = [vk::PipelineColorBlendAttachmentState {
            blend_enable: vk::TRUE,
            src_color_blend_factor: vk::BlendFactor::ONE,
            dst_color_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            src_alpha_blend_factor: vk::BlendFactor::ONE,
            dst_alpha_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            color_write_mask: vk::ColorComponentFlags::RGBA,
            ..Default::default()
        }];
        let constants = [vk::PushConstantRange {
            stage_flags: SHADERS[0].0,
            offset: 0,
            size: size_of::<Constants>() as u32,
        }];
        // SAFETY: the caller's promise; and the descriptions are complete.
        unsafe {
            let layout = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
            let layout = device.create_pipeline_layout(&layout, None)?;
            let mut stages = Vec::new();
            for (stage, spirv) in SHADERS {
                let code = ash::util::read_spv(&mut Cursor::new(spirv))?;
                let module =
                    device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&code), None)?;
                stages.push(
                    vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"),
                );
            }
            let made = device.create_graphics_pipelines(
                vk::PipelineCache::null(),
                &[vk::GraphicsPipelineCreateInfo::default()
                    .stages(&stages)
                    .vertex_input_state(&Default::default())
                    .input_assembly_state(
                        &vk::PipelineInputAssemblyStateCreateInfo::default()
                            .topology(vk::PrimitiveTopology::TRIANGLE_STRIP),
                    )
                    .viewport_state(
                        &vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1),
                    )
                    .rasterization_state(&vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0))
                    .multisample_state(
                        &vk::PipelineMultisampleStateCreateInfo::default()
                            .rasterization_samples(vk::SampleCountFlags::TYPE_1),
                    )
                    .color_blend_state(
                        &vk::PipelineColorBlendStateCreateInfo::default().attachments(&premultiplied),
                    )
                    .dynamic_state(
                        &vk::PipelineDynamicStateCreateInfo::default()
                            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]),
                    )
                    .layout(layout)
                    .render_pass(render_pass)],
                None,
            );
            stages.iter().for_each(|stage| device.destroy_shader_module(stage.module, None));
            Ok(Self { pipeline: made.map_err(|(_, cause)| cause)?[0], layout, device: device.clone() })
        }
    }

    /// `projection` has the clip-space vectors of a unit across and a unit down, and then the origin.
    ///
    /// # Safety
    ///
    /// `commands` is inside the pass that `layer` describes.
    pub unsafe fn draw(
        &self,
        commands: vk::CommandBuffer,
        disc: &Disc,
        projection: [[f32; 2]; 3],
        layer: &Layer,
    ) {
        let ([across, down, origin], [x, y]) = (projection, disc.center);
        let constants: Constants = [
            [across[0], across[1], down[0], down[1]],
            [origin[0], origin[1], 0.0, 0.0],
            layer.clip_transform,
            disc.color,
            [x, y, disc.radius, 0.0],
        ];
        // SAFETY: the caller's promise. The library has set the scissor.
        unsafe {
            self.device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, self.pipeline);
            // The wide viewport also captures what is off screen, whose shadow may not be.
            self.device.cmd_set_viewport(commands, 0, &[layer.wide_viewport.into()]);
            self.device.cmd_push_constants(
                commands,
                self.layout,
                SHADERS[0].0,
                0,
                bytemuck::bytes_of(&constants),
            );
            self.device.cmd_draw(commands, 4, 1, 0, 0);
        }
    }
}

impl Drop for Discs {
    fn drop(&mut self) {
        // SAFETY: the promise that `new` was given.
        unsafe {
            self.device.destroy_pipeline(self.pipeline, None);
            self.device.destroy_pipeline_layout(self.layout, None);
        }
    }
}
