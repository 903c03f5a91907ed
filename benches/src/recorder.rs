//! A host whose frames are recorded and then thrown away, so that all the time is the CPU's.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use ppgraph::vulkan::DeviceInfo;
use ppgraph::{Attachment, Commands, Context, Image, State, Target};
use ppgraph_host::{Frames, Gpu, Texture};
use ppgraph_player::host::Recording;
use ppgraph_player::host::vulkan::upload;
use ppgraph_player::{Bitmap, Host, HostOptions};

use crate::by_hand::open_gpu;

pub struct Recorder {
    frames: Frames,
    context: Context,
    target: Option<Image>,
    textures: Vec<Texture>,
    gpu: Rc<Gpu>,
}

impl Recorder {
    pub fn new(options: &HostOptions) -> Result<Self> {
        Self::with_device_info(options, |_| {})
    }

    /// `amend` may replace the functions through which the library reaches the device.
    pub fn with_device_info(options: &HostOptions, amend: fn(&mut DeviceInfo<'_>)) -> Result<Self> {
        let gpu = open_gpu(options)?;
        let mut info = gpu.info();
        amend(&mut info);
        // SAFETY: the device outlives the context, none of whose frames is ever run.
        let context = unsafe { Context::vulkan(&info, &options.context)? };
        Ok(Self { frames: Frames::new(&gpu)?, context, target: None, textures: Vec::new(), gpu })
    }

    fn import(&mut self, texture: Texture) -> Result<Image> {
        // SAFETY: the image is as described, and outlives the context.
        let image = unsafe { self.context.import_vulkan_image(&texture.info)? };
        self.textures.push(texture);
        Ok(image)
    }
}

// SAFETY: `frame` begins the commands on the context's device, and takes the target for undefined.
unsafe impl Host for Recorder {
    fn context(&mut self) -> &mut Context {
        &mut self.context
    }

    fn device_name(&self) -> String {
        self.gpu.name()
    }

    fn load(&mut self, size: [u32; 2], bitmaps: &[Arc<Bitmap>]) -> Result<Vec<Image>> {
        self.target = Some(self.import(Texture::target(&self.gpu, size)?)?);
        let load = |bitmap: &Arc<Bitmap>| {
            let texture = upload(&self.gpu, &mut self.frames, bitmap)?;
            self.import(texture)
        };
        bitmaps.iter().map(load).collect()
    }

    fn frame(&mut self, record: &mut dyn FnMut(Recording<'_>) -> Result<()>) -> Result<()> {
        let image = self.target.context("no scene is loaded")?;
        // Beginning again, with no submission between, throws the last frame away.
        let commands = Commands::Vulkan(self.frames.begin()?);
        self.context.retire(self.context.frame_number());
        record(Recording {
            context: &mut self.context,
            target: Target::new(Attachment { image, before: State::UNDEFINED, after: State::SAMPLED }),
            viewport: None,
            y_up: false,
            commands,
            paint: &mut |_, _, _| {},
        })
    }

    fn take_gpu_time(&mut self) -> Option<Duration> {
        None
    }

    fn wait(&mut self) -> Result<()> {
        Ok(())
    }

    fn read(&mut self) -> Result<Bitmap> {
        bail!("frames that are only recorded have no picture")
    }

    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
