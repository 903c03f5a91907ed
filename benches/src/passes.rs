//! The floor's run of passes, as a graph.

use std::rc::Rc;

use anyhow::{Result, ensure};
use ash::vk;
use ppgraph::{
    Access, Attachment, Commands, Context, GraphDesc, Image, Load, PassDesc, PassKind, Stages, State, Use,
};
use ppgraph_harness::Contender;
use ppgraph_host::{FRAMES_IN_FLIGHT, Frames, Gpu, Texture};
use ppgraph_player::HostOptions;
use ppgraph_player::bench::card;
use ppgraph_player::host::vulkan::{Bindings, SpritePipeline, upload};

use crate::by_hand::{PASS_SHADER, WHOLE_QUAD, open_gpu, read};

pub struct Passes {
    /// Each frame's graph differs from all before it.
    pub fresh: bool,
    /// Otherwise frames are only recorded.
    pub submits: bool,
    frames: Frames,
    context: Context,
    /// A set for each pass of each frame in flight.
    bindings: Bindings,
    /// That of the image which each set points to.
    serials: Vec<u64>,
    pipeline: SpritePipeline,
    _card: Texture,
    target: (Texture, Image),
    /// What each pass samples. The first has the card.
    inputs: Vec<Option<Use>>,
    gpu: Rc<Gpu>,
}

impl Passes {
    pub fn new(passes: usize, options: &HostOptions) -> Result<Self> {
        let gpu = open_gpu(options)?;
        let mut frames = Frames::new(&gpu)?;
        let card = upload(&gpu, &mut frames, &card())?;
        let pipeline = SpritePipeline::with_fragment(&gpu, PASS_SHADER, false)?;
        let bindings = pipeline.bind(&vec![card.info.view; passes * FRAMES_IN_FLIGHT])?;
        let target = Texture::target(&gpu, card.size())?;
        // SAFETY: the device and the target outlive the context, which is dropped after the frames are waited for.
        let (image, context) = unsafe {
            let mut context = Context::vulkan(&gpu.info(), &options.context)?;
            (context.import_vulkan_image(&target.info)?, context)
        };
        let (target, inputs) = ((target, image), vec![None; passes]);
        Ok(Self {
            fresh: false,
            submits: true,
            frames,
            context,
            bindings,
            serials: vec![0; passes * FRAMES_IN_FLIGHT],
            pipeline,
            _card: card,
            target,
            inputs,
            gpu,
        })
    }

    fn record(&mut self, commands: vk::CommandBuffer) -> Result<()> {
        let ((texture, image), passes, frame) =
            (&self.target, self.inputs.len(), self.context.frame_number());
        let mut graph = self.context.begin_graph(&GraphDesc::new(texture.size()))?;
        if self.fresh {
            graph.add_buffer("unused", frame + 1)?;
        }
        let attachment =
            Attachment { image: *image, before: State::UNDEFINED, after: State::TRANSFER_SOURCE };
        let (target, desc) = (graph.import_image("target", attachment)?, texture.info.desc);
        let mut input = None;
        for (pass, kept_input) in self.inputs.iter_mut().enumerate() {
            let output = if pass + 1 == passes { target } else { graph.add_image("image", desc)? };
            let drawn = output.used(Access::Color(Load::Discard));
            let uses = match input {
                Some(input) => &[drawn, input][..],
                None => &[drawn],
            };
            graph.add_pass(&PassDesc::new("pass", PassKind::Graphics, pass as u64, uses))?;
            *kept_input = input.replace(output.used(Access::Sampled(Stages::FRAGMENT_SHADER)));
        }

        let first = frame as usize % FRAMES_IN_FLIGHT * passes;
        let (sets, serials) = (&self.bindings.sets[first..], &mut self.serials[first..]);
        // SAFETY: the commands are recording, these sets were last used by a finished frame, and each pass
        // samples what it has declared.
        unsafe {
            graph.record(Commands::Vulkan(commands), |pass, _, handles| {
                let set = sets[pass as usize];
                // Unlike the floor, a host cannot know the views ahead.
                if let Some(input) = &self.inputs[pass as usize] {
                    let serial = handles.vulkan_serial(input.resource);
                    if std::mem::replace(&mut serials[pass as usize], serial) != serial {
                        self.pipeline.point(set, handles.vulkan_view(input).0);
                    }
                }
                self.pipeline.draw_in_viewport(commands, &WHOLE_QUAD, set);
            })?;
        }
        Ok(())
    }
}

impl Contender for Passes {
    fn frame(&mut self) -> Result<()> {
        let commands = self.frames.begin()?;
        self.context.retire(if self.submits { self.frames.finished } else { self.context.frame_number() });
        self.record(commands)?;
        if self.submits { self.frames.submit(Some(self.context.frame_number())) } else { Ok(()) }
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        ensure!(self.submits, "frames that are only recorded have no picture");
        read(&self.gpu, &mut self.frames, &self.target.0)
    }
}
