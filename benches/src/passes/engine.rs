//! What a host of the run of passes has of its own.

use std::rc::Rc;

use anyhow::Result;
use ash::vk;
use ppgraph_host::{FRAMES_IN_FLIGHT, Frames, Gpu, Texture};
use ppgraph_player::HostOptions;
use ppgraph_player::bench::card;
use ppgraph_player::host::vulkan::{Bindings, SpritePipeline, upload};

use crate::by_hand::{PASS_SHADER, WHOLE_QUAD, open_gpu, read};

pub struct Engine {
    pub frames: Frames,
    /// A set for each pass of each frame in flight.
    bindings: Bindings,
    /// That of the image which each set points to.
    serials: Vec<u64>,
    pipeline: SpritePipeline,
    /// What the first pass samples.
    _card: Texture,
    pub target: Texture,
    pub gpu: Rc<Gpu>,
}

/// Draws the passes of one frame.
pub struct Painter<'a> {
    commands: vk::CommandBuffer,
    pipeline: &'a SpritePipeline,
    sets: &'a [vk::DescriptorSet],
    serials: &'a mut [u64],
}

impl Engine {
    pub fn new(passes: usize, options: &HostOptions) -> Result<Self> {
        let gpu = open_gpu(options)?;
        let mut frames = Frames::new(&gpu)?;
        let card = upload(&gpu, &mut frames, &card())?;
        let pipeline = SpritePipeline::with_fragment(&gpu, PASS_SHADER, false)?;
        let bindings = pipeline.bind(&vec![card.info.view; passes * FRAMES_IN_FLIGHT])?;
        let (target, serials) = (Texture::target(&gpu, card.size())?, vec![0; passes * FRAMES_IN_FLIGHT]);
        Ok(Self { frames, bindings, serials, pipeline, _card: card, target, gpu })
    }

    pub fn painter(&mut self, frame: u64, commands: vk::CommandBuffer) -> Painter<'_> {
        let first = frame as usize % FRAMES_IN_FLIGHT * (self.serials.len() / FRAMES_IN_FLIGHT);
        let (sets, serials) = (&self.bindings.sets[first..], &mut self.serials[first..]);
        Painter { commands, pipeline: &self.pipeline, sets, serials }
    }

    pub fn picture(&mut self) -> Result<Vec<u8>> {
        read(&self.gpu, &mut self.frames, &self.target)
    }
}

impl Painter<'_> {
    /// Unlike the floor, a host cannot know the views ahead. The first pass has the serial 0, and keeps the card.
    ///
    /// # Safety
    ///
    /// The commands are recording that pass, which has declared the view, and the last frame with these sets is finished.
    #[inline]
    pub unsafe fn draw(&mut self, pass: usize, serial: u64, view: impl FnOnce() -> vk::ImageView) {
        let set = self.sets[pass];
        // SAFETY: the caller's promise.
        unsafe {
            if std::mem::replace(&mut self.serials[pass], serial) != serial {
                self.repoint(set, view);
            }
            self.pipeline.draw_in_viewport(self.commands, &WHOLE_QUAD, set);
        }
    }

    /// # Safety
    ///
    /// As for [`Self::draw`].
    #[cold]
    unsafe fn repoint(&self, set: vk::DescriptorSet, view: impl FnOnce() -> vk::ImageView) {
        // SAFETY: the caller's promise.
        unsafe { self.pipeline.point(set, view()) }
    }
}
