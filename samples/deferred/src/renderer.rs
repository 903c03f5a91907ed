//! The frame: lights move in a compute pass; a G-buffer is drawn and lit in one render pass; frames are averaged
//! in a history image; and a tree of chains turns that into the picture.

use anyhow::Result;
use arrayvec::ArrayVec;
use ash::vk;
use ppgraph::Access::{Color, Depth, Input, Sampled, StorageWrite, TransferRead, TransferWrite, Uniform};
use ppgraph::PassKind::{Compute, Graphics, Transfer};
use ppgraph::{
    Blend, Buffer, ChainDesc, Commands, Context, Effect, Format, GraphDesc, GraphFrame, Instance, Load,
    Options, Pass, PassDesc, Picture, Rect, Resource, Shader, ShaderSource, Stages, Target, Usage, Use, View,
};

use crate::{Gpu, Pipeline, Program};

/// A file of `shaders/`. `+ camera` puts the camera's functions before it.
macro_rules! shader {
    ($name:literal) => {
        ShaderSource { name: $name, code: include_bytes!(concat!("../shaders/", $name)) }
    };
    ($name:literal + camera) => {{
        let code = concat!(
            "#version 450\n",
            include_str!("../shaders/camera.glsl"),
            "#line 1\n",
            include_str!(concat!("../shaders/", $name))
        );
        ShaderSource { name: $name, code: code.as_bytes() }
    }};
}

/// The passes' tags, which are also their places in [`Declared::passes`] and among the pipelines.
const LIGHTS: u64 = 0;
const GEOMETRY: u64 = 1;
const LIGHTING: u64 = 2;
const ACCUMULATE: u64 = 3;
const READ_BACK: u64 = 4;

const LIGHT_BYTES: u64 = 12 * 32;
const BOXES: u32 = 12;
const HDR: Format = Format::Rgba16Float;

/// Draws the scene into a [`Gpu`]'s readback buffer, as RGBA8.
pub struct Renderer<'a> {
    gpu: &'a Gpu,
    context: Context,
    scene: Scene,
    pipelines: Vec<Pipeline<'a>>,
    frame: u32,
}

/// What each frame's graph is declared from.
struct Scene {
    size: [u32; 2],
    readback: Buffer,
    display: Instance,
    saturate: Instance,
    glow: [Instance; 3],
    frost: [Instance; 2],
}

/// The engine's own passes in one frame's graph.
#[derive(Default)]
struct Declared {
    passes: ArrayVec<(Pass, ArrayVec<Use, 5>), 5>,
}

impl Declared {
    fn add(&mut self, graph: &mut GraphFrame<'_>, desc: &PassDesc<'_>) -> Result<()> {
        self.passes.push((graph.add_pass(desc)?, desc.uses.iter().copied().collect()));
        Ok(())
    }
}

fn builtin(name: &str, parameter: &str, value: f32) -> Result<Instance> {
    let mut instance = Effect::builtin(name)?.instance();
    instance.set(parameter, &[value])?;
    Ok(instance)
}

impl Scene {
    fn declare(&self, graph: &mut GraphFrame<'_>) -> Result<Declared> {
        let lights = graph.add_buffer("lights", LIGHT_BYTES)?;
        let albedo = graph.add_image("albedo", graph.relative(1.0, Format::Rgba8Unorm))?;
        let normal = graph.add_image("normal", graph.relative(1.0, Format::Rgb10A2Unorm))?;
        let depth = graph.add_image("depth", graph.relative(1.0, Format::Depth32Float))?;
        let radiance = graph.add_image("radiance", graph.relative(1.0, HDR))?;
        let average =
            graph.add_history("average", graph.relative(1.0, HDR), Usage::COLOR | Usage::SAMPLED)?;
        let picture = graph.add_image("picture", graph.relative(1.0, Format::Rgba8Unorm))?;
        let readback = graph.import_buffer("readback", self.readback, Gpu::READBACK, Gpu::READBACK)?;

        let (mut declared, fragment) = (Declared::default(), Stages::FRAGMENT_SHADER);
        let uses = [lights.used(StorageWrite(Stages::COMPUTE_SHADER))];
        declared.add(graph, &PassDesc::new("move lights", Compute, LIGHTS, &uses))?;

        let uses = [
            albedo.used(Color(Load::Clear)),
            normal.used(Color(Load::Clear)),
            depth.used(Depth(Load::Clear)),
        ];
        declared.add(graph, &PassDesc::new("geometry", Graphics, GEOMETRY, &uses))?;

        // Its input attachments make it a subpass of the geometry's render pass.
        let [albedo, normal, depth] = [albedo, normal, depth].map(|image| image.used(Input));
        let uses =
            [albedo, normal, depth, lights.used(Uniform(fragment)), radiance.used(Color(Load::Discard))];
        declared.add(graph, &PassDesc::new("lighting", Graphics, LIGHTING, &uses))?;

        let previous = average.previous.unwrap_or(radiance);
        let uses = [
            radiance.used(Sampled(fragment)),
            previous.used(Sampled(fragment)),
            average.current.used(Color(Load::Discard)),
        ];
        declared.add(graph, &PassDesc::new("accumulate", Graphics, ACCUMULATE, &uses))?;

        self.chains(graph, average.current, picture)?;

        let uses = [picture.used(TransferRead), readback.used(TransferWrite)];
        declared.add(graph, &PassDesc::new("read back", Transfer, READ_BACK, &uses))?;
        Ok(declared)
    }

    /// The scene with a glow added, mapped to the screen, under a frosted panel.
    fn chains(&self, graph: &mut GraphFrame<'_>, scene: Resource, picture: Resource) -> Result<()> {
        let target = Target { clear_color: Some([0.0, 0.0, 0.0, 1.0]), ..Target::new(picture) };
        let mut tree = graph.begin_tree(&target, &View::default(), &[])?;
        let hdr = ChainDesc { format: Some(HDR.into()), ..ChainDesc::default() };
        let from_scene = ChainDesc { source: Some(Picture::new(scene.into())), ..hdr };

        tree.begin_chain(
            &ChainDesc { name: "camera", effects: &[&self.display, &self.saturate], ..hdr },
            1.0,
        )?;
        tree.begin_chain(&ChainDesc { name: "scene", ..from_scene }, 1.0)?;
        tree.end_chain()?;
        tree.begin_chain(
            &ChainDesc { name: "glow", effects: &self.glow.each_ref(), blend: Blend::Add, ..from_scene },
            0.5,
        )?;
        tree.end_chain()?;
        tree.end_chain()?;

        let [width, height] = self.size.map(|side| side as f32);
        let bounds =
            Some(Rect { x: 0.04 * width, y: 0.7 * height, width: 0.36 * width, height: 0.23 * height });
        tree.begin_chain(
            &ChainDesc { name: "panel", backdrop: &self.frost.each_ref(), bounds, ..ChainDesc::default() },
            1.0,
        )?;
        tree.end_chain()?;
        Ok(graph.end_tree()?)
    }
}

impl<'a> Renderer<'a> {
    /// Makes the context and the engine's pipelines.
    ///
    /// # Safety
    ///
    /// The readback buffer of `gpu` has four bytes for each pixel.
    pub unsafe fn new(gpu: &'a Gpu, size: [u32; 2], options: &Options) -> Result<Self> {
        // SAFETY: the renderer borrows the device, and records only within `Gpu::run`.
        let (mut context, readback) = unsafe { gpu.context(options) }?;
        let blur = size[1] as f32 / 72.0;
        let scene = Scene {
            size,
            readback,
            display: Effect::from_shader(Shader::new(shader!("display.frag"), None)?, &Default::default())?
                .instance(),
            saturate: builtin("saturate", "amount", 1.2)?,
            glow: [
                builtin("blur", "sigma", blur)?,
                builtin("saturate", "amount", 0.9)?,
                builtin("brightness", "amount", 0.8)?,
            ],
            frost: [builtin("blur", "sigma", blur)?, builtin("contrast", "amount", 0.7)?],
        };

        // A graph that is never recorded gives the render passes, so no frame has to make a pipeline.
        let mut graph = context.begin_graph(&GraphDesc::new(size))?;
        let declared = scene.declare(&mut graph)?;
        let lights = declared.passes[LIGHTS as usize].1[0].resource;
        let mut pipelines = Vec::new();
        for (tag, (pass, uses)) in (0..READ_BACK).zip(&declared.passes) {
            let mut draw = |shaders| {
                graph.vulkan_subpass(*pass).map(|subpass| Program::Graphics {
                    shaders,
                    subpass,
                    format: Default::default(),
                })
            };
            let program = match tag {
                LIGHTS => Program::Compute(shader!("lights.comp")),
                GEOMETRY => draw([shader!("geometry.vert" + camera), shader!("geometry.frag")])?,
                LIGHTING => draw([shader!("screen.vert"), shader!("lighting.frag" + camera)])?,
                _ => draw([shader!("screen.vert"), shader!("accumulate.frag")])?,
            };
            // SAFETY: each pass's shaders were written for its uses.
            pipelines.push(unsafe { Pipeline::new(gpu, program, uses, |used| used.resource == lights) }?);
        }
        Ok(Self { gpu, context, scene, pipelines, frame: 0 })
    }

    /// The context, for the latest frame's plan and statistics.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Renders one more frame of the scene at `time`, and waits for it.
    pub fn render(&mut self, time: f32) -> Result<()> {
        let gpu = self.gpu;
        // SAFETY: `record` records a valid frame.
        unsafe { gpu.run(|commands| self.record(commands, time)) }?;
        self.context.retire(self.context.frame_number());
        self.frame += 1;
        Ok(())
    }

    fn record(&mut self, commands: vk::CommandBuffer, time: f32) -> Result<()> {
        let (device, [width, height], frame) = (self.gpu.device(), self.scene.size, self.frame as f32);
        // Steps of irrational size spread the samples evenly over the pixel.
        let jitter = |step: f32, side: u32| ((0.5 + frame * step).fract() * 2.0 - 1.0) / side as f32;
        let camera = [jitter(0.7549, width), jitter(0.5698, height), time, width as f32 / height as f32];
        let weight = [(frame + 1.0).recip().max(0.1); 4];

        let mut graph = self.context.begin_graph(&GraphDesc::new(self.scene.size))?;
        let declared = self.scene.declare(&mut graph)?;
        let mut outcome = Ok(());
        // SAFETY: `commands` is recording, and each pass touches just what it has declared.
        unsafe {
            graph.record(Commands::Vulkan(commands), |tag, _, handles| {
                let uses = &declared.passes[tag as usize].1;
                if let Some(pipeline) = self.pipelines.get(tag as usize)
                    && let Err(error) = pipeline.bind(
                        commands,
                        uses,
                        handles,
                        if tag == ACCUMULATE { weight } else { camera },
                    )
                {
                    outcome = Err(error);
                    return;
                }
                match tag {
                    LIGHTS => device.cmd_dispatch(commands, 1, 1, 1),
                    GEOMETRY => device.cmd_draw(commands, 36, BOXES, 0, 0),
                    LIGHTING | ACCUMULATE => device.cmd_draw(commands, 3, 1, 0, 0),
                    _ => {
                        let color = vk::ImageSubresourceLayers::default()
                            .aspect_mask(vk::ImageAspectFlags::COLOR)
                            .layer_count(1);
                        let region = vk::BufferImageCopy::default()
                            .image_subresource(color)
                            .image_extent(vk::Extent3D { width, height, depth: 1 });
                        let (image, buffer) =
                            (handles.vulkan_image(uses[0].resource), handles.vulkan_buffer(uses[1].resource));
                        device.cmd_copy_image_to_buffer(
                            commands,
                            image,
                            vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
                            buffer,
                            &[region],
                        );
                    }
                }
            })?;
        }
        outcome
    }
}
