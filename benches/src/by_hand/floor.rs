//! The floor: a run of full-screen passes with no graph, and with all made ahead that can be.

use std::rc::Rc;

use anyhow::Result;
use ppgraph_harness::Contender;
use ppgraph_host::{Frames, Gpu, Texture};
use ppgraph_player::HostOptions;
use ppgraph_player::bench::card;
use ppgraph_player::host::vulkan::{Bindings, SpritePipeline, upload};

use super::canvas::{Canvas, Start};
use super::{WHOLE_QUAD, open_gpu, read};

pub const PASS_SHADER: &[u8] = include_bytes!("../../spirv/pass.frag.spv");

/// The surface after the two that passes alternate between. The card's set has the same index.
const TARGET: usize = 2;

pub struct Floor {
    frames: Frames,
    canvas: Canvas,
    bindings: Bindings,
    pipeline: SpritePipeline,
    _card: Texture,
    passes: usize,
    gpu: Rc<Gpu>,
}

impl Floor {
    pub fn new(passes: usize, options: &HostOptions) -> Result<Self> {
        let gpu = open_gpu(options)?;
        let mut frames = Frames::new(&gpu)?;
        let card = upload(&gpu, &mut frames, &card())?;
        let canvas = Canvas::new(&gpu, card.size(), 3)?;
        let pipeline = SpritePipeline::with_fragment(&gpu, PASS_SHADER, false)?;
        let bindings =
            pipeline.bind(&[canvas.texture(0), canvas.texture(1), &card].map(|it| it.info.view))?;
        Ok(Self { frames, canvas, bindings, pipeline, _card: card, passes, gpu })
    }
}

impl Contender for Floor {
    fn frame(&mut self) -> Result<()> {
        let commands = self.frames.begin()?;
        let mut source = None;
        // SAFETY: the commands are recording, and each pass samples the card or what the one before has drawn.
        unsafe {
            for pass in 1..=self.passes {
                let target = if pass == self.passes { TARGET } else { pass % 2 };
                let set = self.bindings.sets[source.unwrap_or(TARGET)];
                let draw = || self.pipeline.draw_in_viewport(commands, &WHOLE_QUAD, set);
                self.canvas.pass(commands, (target, Start::Discarded), source.replace(target), draw);
            }
            self.canvas.finish(commands, TARGET);
        }
        self.frames.submit(None)
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        read(&self.gpu, &mut self.frames, self.canvas.texture(TARGET))
    }
}
