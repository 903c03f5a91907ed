//! Finds or makes all that a job needs, so that recording it cannot fail and looks nothing up.

use std::ops::Range;
use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;

use super::DeviceInfo;
use super::bound::Binder;
use super::descriptors::{Layouts, Sampled, TextureSets};
use super::device::Device;
use super::pipelines::{Compiled, Handles, Pipelines, VECTOR_BYTES};
use super::resources::{Bound, Resources};
use super::uniforms::Uniforms;
use crate::backend::{Diagnostics, Job, Workarounds};
use crate::cache::SWEEP_PERIOD;
use crate::draw::{Draws, Item, Pipeline, Run, Texture, TextureImage};
use crate::error::Result;
use crate::shader::{InstanceLayout, MAX_TEXTURES};

/// How many of a frame's pipelines are found again without the shared cache and its locks.
const RECENT_PIPELINES: usize = 16;

/// The handles for the latest job's quads. They stay valid through the frame, whatever the caches drop.
#[derive(Default)]
pub(super) struct Prepared {
    /// Each pipeline with whether it is repeated, and what it is compiled to. The first few that the frame has used stay,
    /// since the many small jobs of an inline frame ask for the same. The rest are the latest job's.
    compiled: Vec<(Pipeline, bool, Compiled)>,
    /// For each of the draws' pipelines, an index into that.
    pipelines: Vec<u32>,
    /// For each of their runs. It is null if that samples nothing.
    pub textures: Vec<vk::DescriptorSet>,
    /// Where in the ring the next quad's uniforms go.
    pub uniform_offset: u32,
}

impl Prepared {
    #[inline]
    pub fn pipeline(&self, run: &Run) -> &Compiled {
        &self.compiled[self.pipelines[run.pipeline as usize] as usize].2
    }

    pub fn end_frame(&mut self) {
        self.compiled.clear();
    }
}

/// Quads of one run that are drawn in one way.
pub(super) struct Batch<'a> {
    pub quads: u32,
    pub floats: &'a [f32],
    /// The form that they are instances of, in one draw. With none, each is a draw of the plain form.
    pub instanced: Option<&'a (Handles, Arc<InstanceLayout>)>,
    /// What they take of the ring. Instances take the first one's uniforms, if they share any, and then the records.
    pub bytes: u64,
}

/// A run is one batch, unless its quads differ in what instances have to share. Each takes a multiple of `alignment`, which is
/// a power of two.
#[inline(always)]
pub(super) fn batches<'a>(
    draws: &'a Draws,
    run: &Run,
    pipeline: &'a Compiled,
    alignment: u64,
) -> impl Iterator<Item = Batch<'a>> {
    let (mut rest, mut left, stride) = (draws.floats_of(run), run.quads, run.stride as usize);
    std::iter::from_fn(move || {
        if left == 0 {
            return None;
        }
        let instanced = pipeline.instanced.as_ref();
        let quads = instanced.map_or(left, |(_, layout)| layout.count_instances(rest, stride) as u32);
        let instanced = instanced.filter(|_| !pipeline.is_plain(quads));
        let bytes = instanced.map_or(u64::from(pipeline.stride) * u64::from(quads), |(_, layout)| {
            let shared = if layout.shared.is_empty() { 0 } else { pipeline.stride };
            let bytes = u64::from(shared) + u64::from(layout.attributes * VECTOR_BYTES) * u64::from(quads);
            (bytes + alignment - 1) & !(alignment - 1)
        });
        left -= quads;
        Some(Batch { quads, floats: rest.split_off(..quads as usize * stride)?, instanced, bytes })
    })
}

/// Every object that the backend keeps from frame to frame.
pub(super) struct Objects {
    pub device: Arc<Device>,
    pub resources: Resources,
    pub binder: Binder,
    pub pipelines: Arc<Pipelines>,
    pub uniforms: Uniforms,
    texture_sets: TextureSets,
    /// Scratch: for each of a job's pipelines, whether its quads repeat.
    repeated: Vec<bool>,
}

impl Objects {
    pub fn new(device: &Arc<Device>, info: &DeviceInfo<'_>, diagnostics: Diagnostics) -> Result<Self> {
        let Diagnostics { garbage, instancing, .. } = diagnostics;
        let layouts = Arc::new(Layouts::new(device)?);
        Ok(Self {
            device: Arc::clone(device),
            resources: Resources::new(device, garbage),
            binder: Binder::new(device, garbage),
            pipelines: Arc::new(Pipelines::new(device, &layouts, info, instancing)),
            uniforms: Uniforms::new(device, &layouts),
            texture_sets: TextureSets::new(device, &layouts),
            repeated: Vec::new(),
        })
    }

    /// Drops what refers to images that are gone.
    pub fn sweep(&mut self) {
        if std::mem::take(&mut self.resources.image_died) {
            self.binder.framebuffers.sweep(&self.resources);
            self.texture_sets.sweep(&self.resources);
        }
    }

    /// Drops what no frame after `since` has needed.
    pub fn review(&mut self, since: u64) {
        self.binder.heaps.review(&mut self.resources, since);
        self.uniforms.review();
    }

    /// Brings the caches back within their bounds.
    pub fn end_frame(&mut self, frame: u64) {
        self.binder.framebuffers.end_frame();
        if frame.is_multiple_of(SWEEP_PERIOD) {
            self.pipelines.sweep();
        }
    }

    pub fn trim(&mut self) {
        self.binder.trim(&mut self.resources);
        self.texture_sets.trim();
        self.pipelines.sweep();
    }

    pub fn prepare(&mut self, job: Job<'_>, frame: u64, out: &mut Prepared) -> Result<()> {
        if job.draws.runs.is_empty() {
            return self.binder.bind(&mut self.resources, job, frame);
        }
        self.find_pipelines(job.draws, out)?;
        self.binder.bind(&mut self.resources, job, frame)?;
        let bytes = self.find_textures(job, frame, out)?;
        if bytes > 0 {
            out.uniform_offset = self.uniforms.reserve(bytes, frame)?;
        }
        Ok(())
    }

    fn find_pipelines(
        &mut self,
        draws: &Draws,
        Prepared { compiled, pipelines, .. }: &mut Prepared,
    ) -> Result<()> {
        compiled.truncate(RECENT_PIPELINES);
        pipelines.clear();
        draws.find_repeated(
            self.device.workarounds.contains(Workarounds::LLVMPIPE_TUNING),
            &mut self.repeated,
        );
        for (pipeline, &repeated) in draws.pipelines.iter().zip(&self.repeated) {
            let recent = &compiled[..compiled.len().min(RECENT_PIPELINES)];
            let known = recent.iter().position(|known| known.0 == *pipeline && known.1 == repeated);
            pipelines.push(known.unwrap_or(compiled.len()) as u32);
            if known.is_none() {
                compiled.push((pipeline.clone(), repeated, self.pipelines.get(pipeline, repeated)?));
            }
        }
        Ok(())
    }

    /// Finds the descriptor sets for the passes that run, and returns the bytes that their quads take of the ring.
    fn find_textures(&mut self, Job { plan, draws }: Job<'_>, frame: u64, out: &mut Prepared) -> Result<u64> {
        if out.textures.len() < draws.runs.capacity() {
            out.textures.resize(draws.runs.capacity(), vk::DescriptorSet::null());
        }
        let mut bytes = 0;
        let mut prepare = |runs: Range<usize>| -> Result<()> {
            bytes += self.prepare_runs(draws, runs, frame, out)?;
            Ok(())
        };
        if plan.passes.len() == draws.passes.len() {
            prepare(0..draws.runs.len())?;
        } else {
            // What a culled pass would sample may not exist.
            for item in plan.passes.iter().flat_map(|&pass| draws.items_of(pass)) {
                let Item::Quads(runs) = item else { continue };
                prepare(runs.start as usize..runs.end as usize)?;
            }
        }
        Ok(bytes)
    }

    #[inline(never)]
    fn prepare_runs(
        &mut self,
        draws: &Draws,
        runs: Range<usize>,
        frame: u64,
        out: &mut Prepared,
    ) -> Result<u64> {
        let mut bytes = 0;
        for index in runs {
            let run = &draws.runs[index];
            let pipeline = out.pipeline(run);
            bytes += match pipeline.is_plain(run.quads) {
                true => u64::from(pipeline.stride) * u64::from(run.quads),
                false => {
                    batches(draws, run, pipeline, self.device.limits.min_uniform_buffer_offset_alignment)
                        .map(|batch| batch.bytes)
                        .sum()
                }
            };
            out.textures[index] = self.find_set(draws.textures_of(run, pipeline.textures), frame)?;
        }
        Ok(bytes)
    }

    #[inline(always)]
    fn find_set(&mut self, textures: &[Texture], frame: u64) -> Result<vk::DescriptorSet> {
        if textures.is_empty() {
            return Ok(vk::DescriptorSet::null());
        }
        let mut all = ArrayVec::<_, MAX_TEXTURES>::new();
        textures.iter().for_each(|texture| all.push(sampled(texture, &self.binder.current.resources)));
        self.texture_sets.get(&mut self.resources, &all, frame)
    }
}

fn sampled(&Texture { image, filter, repeat, mipmapped }: &Texture, resources: &[Bound]) -> Sampled {
    let image = match image {
        TextureImage::Resource(resource) => resources[resource.index()].key,
        TextureImage::Resting(key) => key,
    };
    Sampled { image, filter, repeat, mipmapped }
}
