//! The engine's one kind of draw. Its pipelines are made for its own render passes, never for the library's.

use std::collections::HashMap;
use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::Rendering;
use ppgraph::{Format, Layer, LayerFormat, PixelRect, Rect, Viewport};

use super::Gpu;

/// What fills a [`Paint`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pattern {
    /// Its colour.
    #[default]
    Solid,
    /// Black and its colour, in this many cells across and down.
    Checker([f32; 2]),
    /// Its colour, fading from the centre to nothing.
    Dot,
}

/// What a [`Paint`] does with the stencil.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stencil {
    /// Nothing.
    #[default]
    Ignore,
    /// Writes 1.
    Write,
    /// Draws only where it is 1.
    Inside,
}

/// Which of the ways that a [`Layer`] offers a [`Paint`] takes to its place.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Placement {
    /// It keeps its projection and sets nothing: the library has set the viewport and the scissor.
    #[default]
    Usual,
    /// It uses the wide viewport and the clip transform.
    Wide,
    /// It sets a scissor of its own, in the target's pixels, moved as the layer says.
    Scissor(PixelRect),
    /// It sets the viewport and this scissor as if there were no layer.
    Unmoved(PixelRect),
}

/// A rectangle, blended source-over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Paint {
    /// In the frame's units.
    pub rect: Rect,
    /// Premultiplied.
    pub color: [f32; 4],
    /// What fills it.
    pub pattern: Pattern,
    /// If it has a depth, it is drawn where that is less, and writes it.
    pub depth: Option<f32>,
    /// What it does with the stencil.
    pub stencil: Stencil,
    /// How it finds its place.
    pub placement: Placement,
}

impl Paint {
    /// A solid rectangle.
    pub fn new(rect: Rect, color: [f32; 4]) -> Self {
        Self { rect, color, ..Self::default() }
    }
}

/// The host's camera: its viewport, and how many of the frame's units that spans.
#[derive(Clone, Copy)]
pub(super) struct Projection {
    pub viewport: Viewport,
    pub units: [f32; 2],
}

/// What a pipeline is made for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    format: LayerFormat,
    pass: (vk::RenderPass, u32),
    depth: bool,
    stencil: Stencil,
}

pub(super) struct Painter {
    pub gpu: Rc<Gpu>,
    rendering: Rendering<'static>,
    stages: [(vk::ShaderStageFlags, vk::ShaderModule); 2],
    layout: vk::PipelineLayout,
    passes: HashMap<(LayerFormat, u32), vk::RenderPass>,
    pipelines: HashMap<Variant, vk::Pipeline>,
}

const BOTH_STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::from_raw(
    vk::ShaderStageFlags::VERTEX.as_raw() | vk::ShaderStageFlags::FRAGMENT.as_raw(),
);

impl Painter {
    /// Makes the plain pipeline for `format` at once.
    pub fn new(gpu: &Rc<Gpu>, rendering: Rendering<'static>, format: LayerFormat) -> Self {
        let module = |code: &[u32]| {
            // SAFETY: the code is the compiler's.
            let made = unsafe {
                gpu.device().create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)
            };
            gpu.keep(made, ash::Device::destroy_shader_module)
        };
        let [vertex, fragment] = &*super::SHADERS;
        let stages = [
            (vk::ShaderStageFlags::VERTEX, module(vertex)),
            (vk::ShaderStageFlags::FRAGMENT, module(fragment)),
        ];
        let constants = [vk::PushConstantRange { stage_flags: BOTH_STAGES, offset: 0, size: 48 }];
        let info = vk::PipelineLayoutCreateInfo::default().push_constant_ranges(&constants);
        // SAFETY: every device has room for these constants.
        let layout = gpu.keep(
            unsafe { gpu.device().create_pipeline_layout(&info, None) },
            ash::Device::destroy_pipeline_layout,
        );
        let (passes, pipelines) = Default::default();
        let mut painter = Self { gpu: Rc::clone(gpu), rendering, stages, layout, passes, pipelines };
        painter.pipeline(format, None, &Paint::default());
        painter
    }

    /// The engine's own pass, which clears. Its attachments are colour, depth and resolve, as far as needed.
    pub fn render_pass(&mut self, format: LayerFormat, subpasses: u32) -> vk::RenderPass {
        use vk::ImageLayout as Layout;
        *self.passes.entry((format, subpasses)).or_insert_with(|| {
            let mut attachments = Vec::new();
            let mut attach = |format: Format, samples: u8, layout| {
                let attachment = vk::AttachmentDescription::default()
                    .format(format.into())
                    .samples(vk::SampleCountFlags::from_raw(samples.into()))
                    .load_op(vk::AttachmentLoadOp::CLEAR)
                    .stencil_load_op(vk::AttachmentLoadOp::CLEAR);
                attachments.push(attachment.initial_layout(layout).final_layout(layout));
                [vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout }]
            };
            let color = attach(format.color, format.samples, Layout::COLOR_ATTACHMENT_OPTIMAL);
            let depth =
                format.depth.map(|it| attach(it, format.samples, Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL));
            let resolve =
                (format.samples > 1).then(|| attach(format.color, 1, Layout::COLOR_ATTACHMENT_OPTIMAL));
            let mut last = vk::SubpassDescription::default().color_attachments(&color);
            if let Some([depth]) = &depth {
                last = last.depth_stencil_attachment(depth);
            }
            if let Some(resolve) = &resolve {
                last = last.resolve_attachments(resolve);
            }
            let mut all = vec![vk::SubpassDescription::default(); subpasses as usize - 1];
            all.push(last);
            let mut info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&all);
            if let Rendering::RenderPass { dependencies } = self.rendering {
                info = info.dependencies(dependencies);
            }
            // SAFETY: all that `info` points to is alive.
            self.gpu.keep(
                unsafe { self.gpu.device().create_render_pass(&info, None) },
                ash::Device::destroy_render_pass,
            )
        })
    }

    /// # Safety
    ///
    /// `commands` is inside the pass that `layer` describes, which is `root` if that is given.
    pub unsafe fn draw(
        &mut self,
        commands: vk::CommandBuffer,
        root: Option<(vk::RenderPass, u32)>,
        projection: Projection,
        layer: &Layer,
        paint: &Paint,
    ) {
        let Rect { x, y, width, height } = paint.rect;
        let up = projection.viewport.height.signum();
        let [sx, sy, tx, ty] =
            if paint.placement == Placement::Wide { layer.clip_transform } else { [1.0, 1.0, 0.0, 0.0] };
        let [left, right] = [x, x + width].map(|x| (x / projection.units[0] * 2.0 - 1.0) * sx + tx);
        let [top, bottom] = [y, y + height].map(|y| (y / projection.units[1] * 2.0 - 1.0) * up * sy + ty);
        let ([across, down], pattern) = match paint.pattern {
            Pattern::Solid => ([1.0; 2], 0.0),
            Pattern::Checker(cells) => (cells, 1.0),
            Pattern::Dot => ([1.0; 2], 2.0),
        };
        let constants =
            [[left, top, right, bottom], paint.color, [across, down, paint.depth.unwrap_or(0.0), pattern]];
        let own_state = match paint.placement {
            Placement::Usual => None,
            Placement::Wide => Some((layer.wide_viewport, layer.scissor)),
            Placement::Scissor(scissor) => Some((layer.viewport, moved_into(layer, scissor))),
            Placement::Unmoved(scissor) => Some((projection.viewport, scissor)),
        };
        let pipeline = self.pipeline(layer.format, root, paint);
        let device = self.gpu.device();
        // SAFETY: the caller's promise.
        unsafe {
            if let Some((viewport, scissor)) = own_state {
                if scissor.width == 0 || scissor.height == 0 {
                    return;
                }
                device.cmd_set_viewport(commands, 0, &[viewport.into()]);
                device.cmd_set_scissor(commands, 0, &[scissor.into()]);
            }
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_push_constants(commands, self.layout, BOTH_STAGES, 0, bytemuck::bytes_of(&constants));
            device.cmd_draw(commands, 4, 1, 0, 0);
        }
    }

    fn pipeline(
        &mut self,
        format: LayerFormat,
        root: Option<(vk::RenderPass, u32)>,
        paint: &Paint,
    ) -> vk::Pipeline {
        let pass = root.unwrap_or_else(|| match self.rendering {
            Rendering::Dynamic => (vk::RenderPass::null(), 0),
            _ => (self.render_pass(format, 1), 0),
        });
        let variant = Variant { format, pass, depth: paint.depth.is_some(), stencil: paint.stencil };
        if !self.pipelines.contains_key(&variant) {
            self.pipelines.insert(variant, self.compile(variant));
        }
        self.pipelines[&variant]
    }

    fn compile(&self, Variant { format, pass, depth, stencil }: Variant) -> vk::Pipeline {
        let stages = self.stages.map(|(stage, module)| {
            vk::PipelineShaderStageCreateInfo { stage, module, ..Default::default() }.name(c"main")
        });
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let strip = vk::PipelineInputAssemblyStateCreateInfo {
            topology: vk::PrimitiveTopology::TRIANGLE_STRIP,
            ..Default::default()
        };
        let viewports =
            vk::PipelineViewportStateCreateInfo { viewport_count: 1, scissor_count: 1, ..Default::default() };
        let raster = vk::PipelineRasterizationStateCreateInfo { line_width: 1.0, ..Default::default() };
        let samples = vk::SampleCountFlags::from_raw(format.samples.into());
        let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
        let face = vk::StencilOpState {
            pass_op: vk::StencilOp::REPLACE,
            compare_op: if stencil == Stencil::Inside { vk::CompareOp::EQUAL } else { vk::CompareOp::ALWAYS },
            compare_mask: 0xFF,
            write_mask: 0xFF,
            reference: 1,
            ..Default::default()
        };
        let tests = vk::PipelineDepthStencilStateCreateInfo { front: face, back: face, ..Default::default() }
            .depth_test_enable(depth)
            .depth_write_enable(depth)
            .depth_compare_op(vk::CompareOp::LESS)
            .stencil_test_enable(stencil != Stencil::Ignore);
        let over = [vk::PipelineColorBlendAttachmentState {
            blend_enable: vk::TRUE,
            src_color_blend_factor: vk::BlendFactor::ONE,
            src_alpha_blend_factor: vk::BlendFactor::ONE,
            dst_color_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            dst_alpha_blend_factor: vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            color_write_mask: vk::ColorComponentFlags::RGBA,
            ..Default::default()
        }];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&over);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let colors = [format.color.into()];
        let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&colors);
        if let Some(depth) = format.depth {
            formats.depth_attachment_format = depth.into();
            formats.stencil_attachment_format =
                if depth.has_stencil() { depth.into() } else { vk::Format::UNDEFINED };
        }
        let mut info = vk::GraphicsPipelineCreateInfo {
            p_vertex_input_state: &input,
            p_input_assembly_state: &strip,
            p_viewport_state: &viewports,
            p_rasterization_state: &raster,
            p_multisample_state: &samples,
            p_depth_stencil_state: &tests,
            p_color_blend_state: &blend,
            p_dynamic_state: &dynamic,
            layout: self.layout,
            render_pass: pass.0,
            subpass: pass.1,
            ..vk::GraphicsPipelineCreateInfo::default().stages(&stages)
        };
        if pass.0 == vk::RenderPass::null() {
            info = info.push_next(&mut formats);
        }
        // SAFETY: all that `info` points to is alive.
        let made =
            unsafe { self.gpu.device().create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.gpu.keep(made.map(|all| all[0]).map_err(|(_, result)| result), ash::Device::destroy_pipeline)
    }
}

/// A scissor in the target's pixels, moved into a layer and cut by the layer's own.
fn moved_into(layer: &Layer, scissor: PixelRect) -> PixelRect {
    let span = |axis: usize, first: i32, count: u32, low: i32, room: u32| {
        let first = first + layer.offset[axis] - layer.origin[axis];
        let (start, end) = (first.max(low), (first + count as i32).min(low + room as i32));
        (start, (end - start).max(0) as u32)
    };
    let (x, width) = span(0, scissor.x, scissor.width, layer.scissor.x, layer.scissor.width);
    let (y, height) = span(1, scissor.y, scissor.height, layer.scissor.y, layer.scissor.height);
    PixelRect { x, y, width, height }
}
