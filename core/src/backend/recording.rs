//! A backend that only notes what it is asked, so that contexts can be tested with no GPU.

use std::sync::Arc;

use slotmap::SlotMap;

use super::device::{Commands, Compiler, Counts, Device, Job, PassTiming};
use super::encoder::{Encoder, HostState};
use crate::draw::{Copy, ImageKey, Limits, Pipeline, Subject};
use crate::error::{Result, ensure};
use crate::geometry::PixelRect;
use crate::graph::{
    ImageDesc, Memory, PassId, PlanId, RenderPass, Requirements, ResourceDesc, ResourceOptions, Transition,
    Usage,
};
use crate::layer::Layer;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Call {
    /// With its name and its render area.
    BeginPass(String, PixelRect),
    EndPass,
    /// One draw of so many instances.
    Draw(usize),
    Copy(PixelRect),
}

#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// Those of the latest frame.
    pub calls: Vec<Call>,
    pub images: SlotMap<ImageKey, (ImageDesc, Usage)>,
    /// So many of the next calls of `prepare` fail.
    pub failures: u32,
}

impl Recording {
    fn count(&self, is_counted: impl Fn(&Call) -> bool) -> u32 {
        self.calls.iter().filter(|call| is_counted(call)).count() as u32
    }
}

fn bytes_of(desc: &ImageDesc) -> u64 {
    u64::from(desc.width) * u64::from(desc.height) * u64::from(desc.format.texel_bytes())
}

/// It has nothing to compile.
struct AlwaysWarm;

impl Compiler for AlwaysWarm {
    fn warm(&self, _: &Pipeline) -> Result<()> {
        Ok(())
    }

    fn is_warm(&self, _: &Pipeline) -> bool {
        true
    }
}

impl Memory for Recording {
    fn requirements(&mut self, desc: &ResourceDesc, _: Usage, _: ResourceOptions) -> Result<Requirements> {
        let size = match desc {
            ResourceDesc::Image(image) => bytes_of(image),
            ResourceDesc::Buffer { size } => *size,
        };
        Ok(Requirements { size, alignment: 256, class: 0, lazy: false })
    }
}

impl Device for Recording {
    fn limits(&self) -> Limits {
        Limits { image_size: 8192, fragment_vectors: 1024, ..Limits::GLES2 }
    }

    fn bottom_up(&self) -> bool {
        false
    }

    fn compiler(&self) -> Arc<dyn Compiler> {
        Arc::new(AlwaysWarm)
    }

    fn create_image(
        &mut self,
        desc: &ImageDesc,
        usage: Usage,
        _: ResourceOptions,
        _: &str,
    ) -> Result<ImageKey> {
        Ok(self.images.insert((*desc, usage)))
    }

    fn image(&self, key: ImageKey) -> Option<(ImageDesc, Usage)> {
        self.images.get(key).copied()
    }

    fn release_image(&mut self, key: ImageKey) {
        assert!(self.images.remove(key).is_some(), "an image is released twice");
    }

    fn begin_frame(&mut self, _: u64, _: Option<Commands>) -> Result<()> {
        self.calls.clear();
        Ok(())
    }

    fn prepare(&mut self, _: Job<'_>) -> Result<()> {
        let fails = self.failures > 0;
        self.failures -= u32::from(fails);
        ensure!(!fails, OutOfMemory, "the test wants this to fail");
        Ok(())
    }

    fn end_frame(&mut self) {}

    fn counts(&self) -> Counts {
        Counts {
            render_passes: self.count(|call| matches!(call, Call::BeginPass(..))),
            draws: self.count(|call| matches!(call, Call::Draw(_))),
            barrier_calls: 0,
        }
    }

    fn timings(&self) -> &[PassTiming] {
        &[]
    }

    /// There are no pixels to arrive.
    fn pop_read_back(&mut self) -> Option<(Subject, Vec<u8>)> {
        None
    }

    fn retire(&mut self, _: u64) {}

    fn forget_plan(&mut self, _: PlanId) {}

    fn trim(&mut self) {}

    fn allocated_bytes(&self) -> u64 {
        self.images.values().map(|(desc, _)| bytes_of(desc)).sum()
    }
}

impl Encoder for Recording {
    fn enter_external(&mut self, _: Job<'_>, _: PassId, _: Commands) {}

    fn barrier(&mut self, _: Job<'_>, _: &[Transition]) {}

    fn begin_render_pass(&mut self, job: Job<'_>, _: usize, render_pass: &RenderPass) {
        let pass = &job.draws.passes[render_pass.subpasses[0].pass.index()];
        self.calls.push(Call::BeginPass(pass.name.to_string(), pass.area));
    }

    fn next_subpass(&mut self, _: Job<'_>, _: PassId) {}

    fn end_render_pass(&mut self) {
        self.calls.push(Call::EndPass);
    }

    fn begin_commands(&mut self, _: Job<'_>, _: PassId) {}

    fn end_commands(&mut self) {}

    fn draw_quads(&mut self, job: Job<'_>, runs: std::ops::Range<usize>) {
        self.calls.extend(job.draws.runs[runs].iter().map(|run| Call::Draw(run.quads as usize)));
    }

    fn copy(&mut self, _: Job<'_>, copy: &Copy) {
        self.calls.push(Call::Copy(copy.area));
    }

    fn read_back(&mut self, job: Job<'_>, index: usize) {
        self.calls.push(Call::Copy(job.draws.read_backs[index].area));
    }
}

impl HostState for Recording {
    fn yield_to_host(&mut self, _: &Layer) {}
}
