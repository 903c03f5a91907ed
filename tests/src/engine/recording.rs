//! One description of a frame, recorded in any of the library's ways.

use std::rc::Rc;

use ash::vk;
use ppgraph::{
    ChainDesc, Commands, Context, Frame, InlineFrame, Layer, Result, SideLayerDesc, State, Target, View,
    Viewport,
};

use super::painter::{Painter, Projection};
use super::{Paint, Screen};

/// How a frame is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Described first.
    Planned,
    /// Drawn as it goes.
    Inline,
    /// Described first, with the root in a render pass that the engine begins.
    Hosted,
}

impl Mode {
    /// Those in which the library begins the root pass, and so can split it.
    pub const BOTH: [Self; 2] = [Self::Planned, Self::Inline];
    /// All three.
    pub const ALL: [Self; 3] = [Self::Planned, Self::Inline, Self::Hosted];
}

/// Describes a frame.
pub type Scene<'a> = &'a dyn Fn(&mut Canvas<'_>);

enum Open<'a> {
    Planned(Frame<'a>),
    Inline(InlineFrame<'a>),
}

struct Brush<'a> {
    painter: &'a mut Painter,
    commands: vk::CommandBuffer,
    projection: Projection,
    /// The engine's own pass, once it is in that.
    root: Option<(vk::RenderPass, u32)>,
}

impl Brush<'_> {
    fn draw(&mut self, layer: &Layer, paint: &Paint) {
        // SAFETY: the library hands out a layer only while its pass is open.
        unsafe { self.painter.draw(self.commands, self.root, self.projection, layer, paint) };
    }
}

/// A frame that is being described. Like an engine that checks no result, it carries on after an error.
pub struct Canvas<'a> {
    open: Open<'a>,
    brush: Brush<'a>,
    /// What a planned frame's tags stand for.
    paints: &'a mut Vec<Paint>,
    /// The first error.
    result: Result<()>,
}

impl Canvas<'_> {
    /// Draws into the current layer.
    pub fn paint(&mut self, paint: Paint) {
        match &mut self.open {
            Open::Planned(frame) => {
                self.paints.push(paint);
                let result = frame.draw(self.paints.len() as u64 - 1);
                self.note(result);
            }
            Open::Inline(frame) => self.brush.draw(&frame.layer(), &paint),
        }
    }

    /// Draws `content` in a chain.
    pub fn chain(&mut self, desc: &ChainDesc<'_>, opacity: f32, content: impl FnOnce(&mut Self)) {
        let result = match &mut self.open {
            Open::Planned(frame) => frame.begin_chain(desc, opacity),
            Open::Inline(frame) => frame.begin_chain(desc, opacity),
        };
        self.fill(result, content);
    }

    /// Draws `content` in a side layer.
    pub fn side_layer(&mut self, desc: &SideLayerDesc<'_>, content: impl FnOnce(&mut Self)) {
        let result = match &mut self.open {
            Open::Planned(frame) => frame.begin_side_layer(desc),
            Open::Inline(frame) => frame.begin_side_layer(desc),
        };
        self.fill(result, content);
    }

    /// Draws in what has been begun, and ends it.
    fn fill(&mut self, begun: Result<()>, content: impl FnOnce(&mut Self)) {
        self.note(begun);
        content(self);
        let result = match &mut self.open {
            Open::Planned(frame) => frame.end_chain(),
            Open::Inline(frame) => frame.end_chain(),
        };
        self.note(result);
    }

    fn note(&mut self, result: Result<()>) {
        if self.result.is_ok() {
            self.result = result;
        }
    }
}

/// A command buffer that is recording.
pub struct Recording<'a> {
    /// The library.
    pub context: &'a mut Context,
    /// The buffer.
    pub commands: vk::CommandBuffer,
    /// Where frames go.
    pub screen: Rc<Screen>,
    pub(super) painter: &'a mut Painter,
    pub(super) subpasses: u32,
    pub(super) paints: &'a mut Vec<Paint>,
}

impl Recording<'_> {
    /// Records a frame that clears the screen.
    pub fn frame(&mut self, mode: Mode, view: &View, scene: Scene<'_>) -> Result<()> {
        self.frame_to(self.screen.target, mode, view, scene)
    }

    /// Records a frame to `target`, which has the screen's images. A hosted frame always clears them.
    pub fn frame_to(&mut self, target: Target, mode: Mode, view: &View, scene: Scene<'_>) -> Result<()> {
        let Self { context, commands, screen, painter, subpasses, paints } = self;
        let (raw, commands) = (*commands, Commands::Vulkan(*commands));
        let [width, height] = screen.size.map(|side| side as f32);
        let viewport = view.viewport.unwrap_or(Viewport { x: 0.0, y: 0.0, width, height });
        let units = [viewport.width / view.scale[0], viewport.height.abs() / view.scale[1]];
        let projection = Projection { viewport, units };
        let brush = Brush { painter, commands: raw, projection, root: None };

        paints.clear();
        let open = match mode {
            Mode::Planned => Open::Planned(context.begin_frame(&target, view)?),
            Mode::Hosted => Open::Planned(context.begin_hosted_frame(screen.size, screen.format, view)?),
            // SAFETY: the commands are recording, outside a render pass, and the target's states are true.
            Mode::Inline => Open::Inline(unsafe { context.begin_inline_frame(&target, view, commands)? }),
        };
        let mut canvas = Canvas { open, brush, paints, result: Ok(()) };
        scene(&mut canvas);
        let Canvas { open, mut brush, paints: described, result } = canvas;
        let frame = match open {
            Open::Inline(frame) => return result.and(frame.end()),
            Open::Planned(frame) => result.map(|()| frame)?,
        };
        // SAFETY: as above.
        unsafe { frame.record(commands, |tag, layer| brush.draw(layer, &described[tag as usize]))? };
        if mode != Mode::Hosted {
            return Ok(());
        }
        let root = (painter.render_pass(screen.format, *subpasses), *subpasses - 1);
        let gpu = Rc::clone(&painter.gpu);
        let mut brush = Brush { painter, commands: raw, projection, root: Some(root) };
        // SAFETY: as above, and the root is recorded in the subpass that the context expects.
        unsafe {
            in_own_pass(&gpu, raw, screen, root, || {
                context.record_root(commands, |tag, layer| brush.draw(layer, &paints[tag as usize]))
            })
        }
    }
}

/// Clears the screen in the engine's own render pass, and runs `inside` in the given subpass, which is the last.
unsafe fn in_own_pass<T>(
    gpu: &super::Gpu,
    commands: vk::CommandBuffer,
    screen: &Screen,
    (render_pass, subpass): (vk::RenderPass, u32),
    inside: impl FnOnce() -> T,
) -> T {
    let (device, [width, height]) = (gpu.device(), screen.size);
    let surfaces =
        || screen.surfaces.iter().map(|(surface, _)| (surface, surface.info.desc.format.is_color()));
    let views = Vec::from_iter(surfaces().map(|(surface, _)| surface.info.view));
    let clears = Vec::from_iter(surfaces().map(|(_, is_color)| match is_color {
        true => vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } },
        false => vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
    }));
    // SAFETY: the commands are recording, outside a render pass, and the pass was made for the screen's format.
    unsafe {
        let framebuffer = gpu.keep_owned(gpu.framebuffer(render_pass, &views, screen.size).unwrap());
        for (surface, is_color) in surfaces() {
            surface.transition(
                commands,
                State::UNDEFINED,
                if is_color { State::COLOR } else { State::DEPTH },
            );
        }
        let render_area = vk::Extent2D { width, height }.into();
        let info = vk::RenderPassBeginInfo { render_pass, framebuffer, render_area, ..Default::default() };
        device.cmd_begin_render_pass(commands, &info.clear_values(&clears), vk::SubpassContents::INLINE);
        (0..subpass).for_each(|_| device.cmd_next_subpass(commands, vk::SubpassContents::INLINE));
        let result = inside();
        device.cmd_end_render_pass(commands);
        screen.shown().0.transition(commands, State::COLOR, State::TRANSFER_SOURCE);
        result
    }
}
