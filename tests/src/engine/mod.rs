//! A small Vulkan engine with all that real ones have: depth, stencil, MSAA, any format, passes of its own.
//!
//! Its GPU lags as far as it may: a frame is submitted only when its command buffer is needed again.

#![allow(unsafe_code)]

mod gpu;
mod painter;
mod pixels;
mod recording;
pub mod scenes;

use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::LazyLock;

use ash::vk;
use ppgraph::vulkan::{Rendering, RootPass};
use ppgraph::{
    Attachment, Context, Image, ImageDesc, LayerFormat, Options, Result, ShaderSource, ShaderStage, State,
    Target, Usage, View,
};
use ppgraph_host::{CommandBuffer, FRAMES_IN_FLIGHT};

pub use gpu::{Gpu, Surface};
pub use painter::{Paint, Pattern, Placement, Stencil};
pub use pixels::Pixels;
pub use recording::{Canvas, Mode, Recording, Scene};

use painter::Painter;

static SHADERS: LazyLock<[Vec<u32>; 2]> = LazyLock::new(|| {
    let compile =
        |code: &[u8], stage| ppgraph::compile_glsl(ShaderSource { name: "paint", code }, stage).unwrap();
    [
        compile(include_bytes!("paint.vert"), ShaderStage::Vertex),
        compile(include_bytes!("paint.frag"), ShaderStage::Fragment),
    ]
});

/// What kind of engine to be.
#[derive(Clone)]
pub struct Setup {
    /// The screen's size.
    pub size: [u32; 2],
    /// The screen's attachments.
    pub format: LayerFormat,
    /// The dependencies of the engine's render passes, unless the device has dynamic rendering.
    pub dependencies: &'static [vk::SubpassDependency],
    /// Hosted frames end in the second subpass of a render pass that the context is told of.
    pub late_subpass: bool,
    /// For the context's pipelines.
    pub pipeline_cache: vk::PipelineCache,
    /// The context's calls go through [`crate::spy`].
    pub spied: bool,
    /// By default with the verifier and garbage.
    pub options: Options,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            size: [64, 64],
            format: LayerFormat::default(),
            dependencies: &[],
            late_subpass: false,
            pipeline_cache: vk::PipelineCache::null(),
            spied: false,
            options: Options { verify: true, garbage: true, ..Options::default() },
        }
    }
}

/// Images to draw a frame into, which a context has imported.
pub struct Screen {
    /// It is cleared to opaque black, and left ready to be read.
    pub target: Target,
    /// The attachments.
    pub format: LayerFormat,
    /// The width and height.
    pub size: [u32; 2],
    /// Colour, depth and resolve, as far as there are any.
    surfaces: Vec<(Surface, Image)>,
}

impl Screen {
    /// The image that ends up with the picture.
    pub fn picture(&self) -> Image {
        self.shown().1
    }

    /// The same, as the engine has it.
    pub fn surface(&self) -> &Surface {
        &self.shown().0
    }

    fn shown(&self) -> &(Surface, Image) {
        self.surfaces.iter().rfind(|(surface, _)| surface.info.desc.format.is_color()).expect("it has colour")
    }
}

struct Slot {
    commands: CommandBuffer,
    /// The latest of the library's frames in it.
    frame: u64,
    /// What has to outlive it.
    screens: Vec<Rc<Screen>>,
}

/// An engine with a context.
pub struct Engine {
    /// The library.
    pub context: Context,
    /// Where frames go unless a test says otherwise.
    pub screen: Rc<Screen>,
    painter: Painter,
    subpasses: u32,
    idle: Vec<Slot>,
    /// Recorded and not yet submitted, oldest first.
    pending: VecDeque<Slot>,
    paints: Vec<Paint>,
    /// The device. It comes last, since it looks for leaks as it is dropped.
    pub gpu: Rc<Gpu>,
}

impl Engine {
    /// On a validated device of its own.
    pub fn new(setup: &Setup) -> Self {
        Self::on(&Gpu::validated(), setup).unwrap()
    }

    /// Makes the engine's pipeline, and only then the context.
    pub fn on(gpu: &Rc<Gpu>, setup: &Setup) -> Result<Self> {
        let mut info = gpu.info();
        if let Rendering::RenderPass { dependencies } = &mut info.rendering {
            *dependencies = setup.dependencies;
        }
        let mut painter = Painter::new(gpu, info.rendering, setup.format);
        if setup.late_subpass {
            let render_pass = painter.render_pass(setup.format, 2);
            info.root_pass = Some(RootPass { render_pass, subpass: 1, format: setup.format });
        }
        info.pipeline_cache = setup.pipeline_cache;
        if setup.spied {
            crate::spy::watch(&mut info);
        }
        // SAFETY: the engine holds the device, and runs all its frames before the context is dropped.
        let mut context = unsafe { Context::vulkan(&info, &setup.options)? };
        let screen = new_screen(gpu, &mut context, setup.size, setup.format)?;
        let slot = || Slot { commands: CommandBuffer::new(gpu).unwrap(), frame: 0, screens: Vec::new() };
        Ok(Self {
            context,
            screen,
            gpu: Rc::clone(gpu),
            painter,
            subpasses: 1 + u32::from(setup.late_subpass),
            idle: std::iter::repeat_with(slot).take(FRAMES_IN_FLIGHT).collect(),
            pending: VecDeque::with_capacity(FRAMES_IN_FLIGHT),
            paints: Vec::new(),
        })
    }

    /// Makes another screen. It has to be kept until its frames have run.
    pub fn new_screen(&mut self, size: [u32; 2], format: LayerFormat) -> Rc<Screen> {
        new_screen(&self.gpu, &mut self.context, size, format).unwrap()
    }

    /// Replaces the screen, as when a swapchain is made again, with no wait for the frames in flight.
    pub fn resize(&mut self, size: [u32; 2]) {
        let new = self.new_screen(size, self.screen.format);
        let old = std::mem::replace(&mut self.screen, new);
        for (_, image) in &old.surfaces {
            self.context.release_image(*image).unwrap();
        }
        if let Some(latest) = self.pending.back_mut() {
            latest.screens.push(old);
        }
    }

    /// Fills one command buffer.
    pub fn record<T>(&mut self, record: impl FnOnce(&mut Recording<'_>) -> T) -> T {
        if self.idle.is_empty() {
            self.run_oldest();
        }
        let mut slot = self.idle.pop().expect("one has just run");
        let commands = slot.commands.begin().unwrap();
        let Self { context, painter, paints, .. } = self;
        let (screen, subpasses) = (Rc::clone(&self.screen), self.subpasses);
        let result = record(&mut Recording { context, commands, screen, painter, subpasses, paints });
        // SAFETY: it is recording; validation tells if a pass was left open.
        unsafe { slot.commands.end() }.unwrap();
        slot.frame = self.context.frame_number();
        self.pending.push_back(slot);
        result
    }

    /// Records one frame to the screen.
    pub fn frame(&mut self, mode: Mode, view: &View, scene: Scene<'_>) -> Result<()> {
        self.record(|recording| recording.frame(mode, view, scene))
    }

    /// Draws one frame with the default view, and reads it.
    #[track_caller]
    pub fn render(&mut self, mode: Mode, scene: Scene<'_>) -> Pixels {
        self.render_view(mode, &View::default(), scene)
    }

    /// Draws one frame and reads it.
    #[track_caller]
    pub fn render_view(&mut self, mode: Mode, view: &View, scene: Scene<'_>) -> Pixels {
        // The harness shows this only if the test fails.
        println!("{mode:?}, {:?}, {view:?}", self.screen.format);
        self.frame(mode, view, scene).unwrap();
        self.read(&Rc::clone(&self.screen))
    }

    /// Runs all frames and reads a screen. Panics if validation has found anything.
    pub fn read(&mut self, screen: &Screen) -> Pixels {
        let surface = &screen.shown().0;
        let bytes = surface.download(|copy| {
            self.record(|recording| copy(recording.commands));
            self.finish();
            Ok(())
        });
        Pixels::decode(&surface.info.desc, &bytes.unwrap())
    }

    /// Runs and retires all frames. Panics if validation has found anything.
    pub fn finish(&mut self) {
        while !self.pending.is_empty() {
            self.run_oldest();
        }
    }

    /// Runs all frames with no wait between them, so that only their own barriers order them. Returns what
    /// validation finds.
    pub fn run_together(&mut self) -> Vec<String> {
        self.run(self.pending.len())
    }

    fn run_oldest(&mut self) {
        let findings = self.run(1);
        assert!(findings.is_empty(), "validation found:\n{}", findings.join("\n"));
    }

    fn run(&mut self, count: usize) -> Vec<String> {
        // Invalid commands could crash the driver, and take the finding with them.
        self.gpu.assert_clean();
        // SAFETY: each buffer has been ended, and its slot keeps the screens that it draws to.
        let submitted = self.pending.range(..count).try_for_each(|slot| unsafe { slot.commands.submit() });
        for mut slot in self.pending.drain(..count) {
            slot.commands.wait().unwrap();
            self.context.retire(slot.frame);
            slot.screens.clear();
            self.idle.push(slot);
        }
        let findings = self.gpu.take_findings();
        assert!(submitted.is_ok() || !findings.is_empty(), "{submitted:?}");
        findings
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.finish();
        }
    }
}

fn new_screen(
    gpu: &Rc<Gpu>,
    context: &mut Context,
    size: [u32; 2],
    format: LayerFormat,
) -> Result<Rc<Screen>> {
    let mut surfaces = Vec::new();
    let mut attach = |format, samples, usage, after| -> Result<Attachment> {
        // Transfers let garbage in.
        let usage = usage | Usage::SAMPLED | Usage::TRANSFER_SOURCE | Usage::TRANSFER_DESTINATION;
        let surface =
            Surface::new(gpu, ImageDesc { samples, ..ImageDesc::new(size[0], size[1], format) }, usage);
        // SAFETY: the image is as described, and the engine keeps it until its frames have run.
        let image = unsafe { context.import_vulkan_image(&surface.info)? };
        surfaces.push((surface, image));
        Ok(Attachment { image, before: State::UNDEFINED, after })
    };
    let (samples, resolved) = (format.samples, format.samples > 1);
    let after = if resolved { State::COLOR } else { State::TRANSFER_SOURCE };
    let mut target = Target::new(attach(format.color, samples, Usage::COLOR, after)?);
    target.depth =
        format.depth.map(|depth| attach(depth, samples, Usage::DEPTH, State::DEPTH)).transpose()?;
    target.resolve =
        resolved.then(|| attach(format.color, 1, Usage::COLOR, State::TRANSFER_SOURCE)).transpose()?;
    target.clear_color = Some([0.0, 0.0, 0.0, 1.0]);
    target.clear_depth = format.depth.map(|_| (1.0, 0));
    Ok(Rc::new(Screen { target, format, size, surfaces }))
}
