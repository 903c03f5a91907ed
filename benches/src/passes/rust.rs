//! The run of passes through the Rust API.

use anyhow::{Result, ensure};
use ash::vk;
use ppgraph::{
    Access, Attachment, Commands, Context, GraphDesc, Image, Load, PassDesc, PassKind, Stages, State, Use,
};
use ppgraph_harness::Contender;
use ppgraph_player::HostOptions;

use super::engine::Engine;

pub struct Passes {
    /// Each frame's graph differs from all before it.
    pub fresh: bool,
    /// Otherwise frames are only recorded.
    pub submits: bool,
    context: Context,
    target: Image,
    /// What each pass samples. The first has the card.
    inputs: Vec<Option<Use>>,
    engine: Engine,
}

impl Passes {
    pub fn new(passes: usize, options: &HostOptions) -> Result<Self> {
        let engine = Engine::new(passes, options)?;
        // SAFETY: the device and the target outlive the context, which is dropped after the frames are waited for.
        let (target, context) = unsafe {
            let mut context = Context::vulkan(&engine.gpu.info(), &options.context)?;
            (context.import_vulkan_image(&engine.target.info)?, context)
        };
        Ok(Self { fresh: false, submits: true, context, target, inputs: vec![None; passes], engine })
    }

    fn record(&mut self, commands: vk::CommandBuffer) -> Result<()> {
        let (texture, passes, frame) = (&self.engine.target, self.inputs.len(), self.context.frame_number());
        let mut graph = self.context.begin_graph(&GraphDesc::new(texture.size()))?;
        if self.fresh {
            graph.add_buffer("unused", frame + 1)?;
        }
        let attachment =
            Attachment { image: self.target, before: State::UNDEFINED, after: State::TRANSFER_SOURCE };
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

        let mut painter = self.engine.painter(frame, commands);
        // SAFETY: the commands are recording, these sets were last used by a finished frame, and each pass
        // samples what it has declared.
        unsafe {
            graph.record(Commands::Vulkan(commands), |pass, _, handles| {
                match &self.inputs[pass as usize] {
                    Some(input) => painter.draw(pass as usize, handles.vulkan_serial(input.resource), || {
                        handles.vulkan_view(input).0
                    }),
                    None => painter.draw(pass as usize, 0, vk::ImageView::null),
                }
            })?;
        }
        Ok(())
    }
}

impl Contender for Passes {
    fn frame(&mut self) -> Result<()> {
        let commands = self.engine.frames.begin()?;
        self.context.retire(if self.submits {
            self.engine.frames.finished
        } else {
            self.context.frame_number()
        });
        self.record(commands)?;
        if self.submits { self.engine.frames.submit(Some(self.context.frame_number())) } else { Ok(()) }
    }

    fn picture(&mut self) -> Result<Vec<u8>> {
        ensure!(self.submits, "frames that are only recorded have no picture");
        self.engine.picture()
    }
}

impl Drop for Passes {
    fn drop(&mut self) {
        // The context goes before the engine. If the device is lost, its frames are over too.
        self.engine.frames.wait_for_all().ok();
    }
}
