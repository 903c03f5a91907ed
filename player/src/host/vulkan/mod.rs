//! The player's engine on Vulkan. The benchmarks' hand-written frames draw with its pipeline too.

mod sprites;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{Attachment, Commands, Context, Image, LayerFormat, State, Target, Viewport};
use ppgraph_host::{Frames, Gpu, Texture};

pub use sprites::{Bindings, SpritePipeline};

use super::{Host, HostOptions, Recording};
use crate::bitmap::Bitmap;

/// A [`Host`] on a headless Vulkan device.
pub struct VulkanHost {
    // First, because dropping it waits for the GPU.
    frames: Frames,
    context: Context,
    loaded: Option<Loaded>,
    /// One for each format of layer that has been drawn to; the first is the target's.
    pipelines: Vec<(LayerFormat, SpritePipeline)>,
    white: Texture,
    flip_viewport: bool,
    gpu: Rc<Gpu>,
}

/// What one scene needs.
struct Loaded {
    /// White's set, then each texture's.
    bindings: Bindings,
    target: Texture,
    _textures: Vec<Texture>,
    /// The target, then each texture.
    imported: Vec<Image>,
    /// Whether the latest frame was recorded whole, so that the target can be read.
    drawn: bool,
}

impl VulkanHost {
    /// Makes a host with a device of its own.
    pub fn new(options: &HostOptions) -> Result<Self> {
        let HostOptions { validate, dynamic_rendering, .. } = *options;
        Self::on(&Gpu::new(HeadlessOptions { validate, dynamic_rendering, ..Default::default() })?, options)
    }

    /// Makes a host on `gpu`, which settles whether there is a validation layer and dynamic rendering.
    pub fn on(gpu: &Rc<Gpu>, options: &HostOptions) -> Result<Self> {
        let pipelines = vec![(LayerFormat::default(), SpritePipeline::new(gpu)?)];
        let mut frames = Frames::new(gpu)?;
        let white = upload(gpu, &mut frames, &Bitmap::white())?;
        // SAFETY: the device outlives the context, which is dropped only after the GPU is done.
        let context = unsafe { Context::vulkan(&gpu.info(), &options.for_context())? };
        let flip_viewport = options.flip_viewport;
        Ok(Self { frames, context, loaded: None, pipelines, white, flip_viewport, gpu: Rc::clone(gpu) })
    }

    fn unload(&mut self) -> Result<()> {
        self.frames.wait_for_all()?;
        self.frames.times.clear();
        let loaded = self.loaded.take();
        for image in loaded.iter().flat_map(|loaded| &loaded.imported) {
            self.context.release_image(*image)?;
        }
        self.context.retire(self.context.frame_number());
        Ok(())
    }
}

// SAFETY: `frame` begins the commands on the context's device, and tells the target's true states.
unsafe impl Host for VulkanHost {
    fn context(&mut self) -> &mut Context {
        &mut self.context
    }

    fn device_name(&self) -> String {
        self.gpu.name()
    }

    fn load(&mut self, size: [u32; 2], bitmaps: &[Arc<Bitmap>]) -> Result<Vec<Image>> {
        self.unload()?;
        let target = Texture::target(&self.gpu, size)?;
        let textures = bitmaps.iter().map(|bitmap| upload(&self.gpu, &mut self.frames, bitmap));
        let textures = textures.collect::<Result<Vec<_>>>()?;
        let views: Vec<_> =
            [&self.white].into_iter().chain(&textures).map(|texture| texture.info.view).collect();
        let bindings = self.pipelines[0].1.bind(&views)?;
        let infos: Vec<_> = [&target].into_iter().chain(&textures).map(|texture| texture.info).collect();
        let loaded = Loaded { bindings, target, _textures: textures, imported: Vec::new(), drawn: false };
        let imported = &mut self.loaded.insert(loaded).imported;
        for info in &infos {
            // SAFETY: the image is as described, and `unload` releases it before it is destroyed.
            imported.push(unsafe { self.context.import_vulkan_image(info)? });
        }
        Ok(imported[1..].to_vec())
    }

    fn frame(&mut self, record: &mut dyn FnMut(Recording<'_>) -> Result<()>) -> Result<()> {
        let loaded = self.loaded.as_mut().context("no scene is loaded")?;
        let image = *loaded.imported.first().context("the scene failed to load")?;
        let commands = self.frames.begin()?;
        self.context.retire(self.frames.finished);
        let [width, height] = loaded.target.size().map(|side| side as f32);
        let mut painted = Ok(());
        let recorded = record(Recording {
            context: &mut self.context,
            target: Target::new(Attachment {
                image,
                before: State::UNDEFINED,
                after: State::TRANSFER_SOURCE,
            }),
            viewport: self.flip_viewport.then_some(Viewport { x: 0.0, y: height, width, height: -height }),
            y_up: self.flip_viewport,
            commands: Commands::Vulkan(commands),
            paint: &mut |quad, texture, layer| {
                let set = loaded.bindings.sets[texture.map_or(0, |index| index + 1)];
                let known = self.pipelines.iter().position(|(format, _)| *format == layer.format);
                let index = known.unwrap_or(self.pipelines.len());
                if known.is_none() {
                    match SpritePipeline::for_layers(&self.gpu, layer.format) {
                        Ok(pipeline) => self.pipelines.push((layer.format, pipeline)),
                        Err(error) => {
                            painted = Err(error);
                            return;
                        }
                    }
                }
                // SAFETY: a layer is drawn to only while its pass is open, and the set lives until `unload`.
                unsafe { self.pipelines[index].1.draw(commands, quad, set, layer) }
            },
        })
        .and(painted);
        // A frame that failed has left valid commands, and the context counts on their being run.
        loaded.drawn = recorded.is_ok();
        self.frames.submit(Some(self.context.frame_number()))?;
        recorded
    }

    fn take_gpu_time(&mut self) -> Option<Duration> {
        self.frames.times.pop()
    }

    fn wait(&mut self) -> Result<()> {
        self.frames.wait_for_all()
    }

    fn read(&mut self) -> Result<Bitmap> {
        let loaded = self.loaded.as_ref().context("no scene is loaded")?;
        ensure!(loaded.drawn, "there is no finished frame to read");
        let [width, height] = loaded.target.size();
        let pixels = loaded.target.download(|copy| self.frames.run(copy))?;
        self.context.retire(self.frames.finished);
        self.gpu.check()?;
        image::RgbaImage::from_raw(width, height, pixels).map(Bitmap).context("a short buffer")
    }

    fn close(self: Box<Self>) -> Result<()> {
        let gpu = Rc::clone(&self.gpu);
        drop(self);
        Rc::into_inner(gpu).map_or(Ok(()), Gpu::close)
    }
}

/// A texture that holds `bitmap`, ready for fragment shaders.
pub fn upload(gpu: &Rc<Gpu>, frames: &mut Frames, bitmap: &Bitmap) -> Result<Texture> {
    Texture::upload(gpu, frames, bitmap.size(), &bitmap.0)
}
