//! The engine's one kind of draw. Its pipelines are made for its own render passes, never for the library's.

use std::collections::HashMap;
use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::Rendering;
use ppgraph::{Layer, LayerFormat, PixelRect, Rect, Viewport};
use ppgraph_host::{GraphicsDesc, Output, RenderPassDesc, source_over};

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
    output: Output,
    depth: bool,
    stencil: Stencil,
}

pub(super) struct Painter {
    pub gpu: Rc<Gpu>,
    rendering: Rendering<'static>,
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
        let layout = gpu.keep_owned(gpu.pipeline_layout(None, BOTH_STAGES, 48).unwrap());
        let (passes, pipelines) = Default::default();
        let mut painter = Self { gpu: Rc::clone(gpu), rendering, layout, passes, pipelines };
        painter.pipeline(format, None, &Paint::default());
        painter
    }

    /// The engine's own pass, which clears. Its attachments are colour, depth and resolve, as far as needed.
    pub fn render_pass(&mut self, format: LayerFormat, subpasses: u32) -> vk::RenderPass {
        *self.passes.entry((format, subpasses)).or_insert_with(|| {
            let mut desc = RenderPassDesc::new(format, vk::AttachmentLoadOp::CLEAR);
            desc.empty_subpasses = subpasses - 1;
            if let Rendering::RenderPass { dependencies } = self.rendering {
                desc.dependencies = dependencies;
            }
            self.gpu.keep_owned(self.gpu.render_pass(&desc).unwrap())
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
        let own = |(render_pass, subpass)| Output::Subpass { render_pass, subpass, samples: format.samples };
        let output = match (root, self.rendering) {
            (Some(root), _) => own(root),
            (None, Rendering::Dynamic) => Output::Dynamic(format),
            (None, _) => own((self.render_pass(format, 1), 0)),
        };
        let variant = Variant { output, depth: paint.depth.is_some(), stencil: paint.stencil };
        if !self.pipelines.contains_key(&variant) {
            self.pipelines.insert(variant, self.compile(variant));
        }
        self.pipelines[&variant]
    }

    fn compile(&self, Variant { output, depth, stencil }: Variant) -> vk::Pipeline {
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
        let desc = GraphicsDesc {
            shaders: super::SHADERS.each_ref().map(Vec::as_slice),
            layout: self.layout,
            topology: vk::PrimitiveTopology::TRIANGLE_STRIP,
            depth_stencil: tests,
            blends: &[source_over()],
            output,
        };
        // SAFETY: the shaders are the compiler's, and were written for this layout.
        self.gpu.keep_owned(unsafe { self.gpu.graphics_pipeline(&desc) }.unwrap())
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
