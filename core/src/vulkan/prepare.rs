//! Finds or makes all that a job needs, so that recording it cannot fail and looks nothing up.

use std::sync::Arc;

use arrayvec::ArrayVec;
use ash::vk;

use super::DeviceInfo;
use super::bound::Binder;
use super::descriptors::{Layouts, Sampled, TextureSets};
use super::device::Device;
use super::pipelines::{Compiled, Pipelines, VECTOR_BYTES};
use super::resources::{Bound, Resources};
use super::uniforms::Uniforms;
use crate::backend::{Diagnostics, Job, Workarounds};
use crate::cache::SWEEP_PERIOD;
use crate::draw::{Draws, Item, Pipeline, Quad, Texture, TextureImage};
use crate::error::Result;
use crate::shader::MAX_TEXTURES;

/// How many of a frame's pipelines are found again without the shared cache and its locks.
const RECENT_PIPELINES: usize = 16;

/// Quads that differ only in their uniforms.
#[derive(Clone, Copy, Default)]
pub(super) struct Batch {
    pub quads: u32,
    /// Whether they are instances of one draw. If not, each is a draw of the plain form.
    pub instanced: bool,
    /// What they take of the ring.
    pub bytes: u32,
    /// Null if they sample nothing.
    pub textures: vk::DescriptorSet,
}

/// The handles for the latest job's quads. They stay valid through the frame, whatever the caches drop.
#[derive(Default)]
pub(super) struct Prepared {
    /// One for each of the draws' pipelines.
    pub pipelines: Vec<Compiled>,
    /// Each at the index of its first quad.
    pub batches: Vec<Batch>,
    /// Where in the ring the next quad's uniforms go.
    pub uniform_offset: u32,
}

/// Every object that the backend keeps from frame to frame.
pub(super) struct Objects {
    pub device: Arc<Device>,
    pub resources: Resources,
    pub binder: Binder,
    pub pipelines: Arc<Pipelines>,
    pub uniforms: Uniforms,
    texture_sets: TextureSets,
    /// The first that this frame has used. The many small jobs of an inline frame ask for the same few.
    recent_pipelines: ArrayVec<(Pipeline, bool, Compiled), RECENT_PIPELINES>,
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
            recent_pipelines: ArrayVec::new(),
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

    /// Forgets the handles that were good only for the frame, and brings the caches back within their bounds.
    pub fn end_frame(&mut self, frame: u64) {
        self.recent_pipelines.clear();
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
        let has_quads = !job.draws.quads.is_empty();
        if has_quads {
            self.find_pipelines(job.draws, &mut out.pipelines)?;
        }
        self.binder.bind(&mut self.resources, job, frame)?;
        if has_quads {
            let find_set = |textures: &[Texture]| {
                let mut all = ArrayVec::<_, MAX_TEXTURES>::new();
                for texture in textures {
                    all.push(sampled(texture, &self.binder.current.resources));
                }
                self.texture_sets.get(&mut self.resources, &all, frame)
            };
            let alignment = self.device.limits.min_uniform_buffer_offset_alignment;
            let bytes = batch(job, alignment, out, find_set)?;
            if bytes > 0 {
                out.uniform_offset = self.uniforms.reserve(bytes, frame)?;
            }
        }
        Ok(())
    }

    fn find_pipelines(&mut self, draws: &Draws, out: &mut Vec<Compiled>) -> Result<()> {
        out.clear();
        draws.find_repeated(&mut self.repeated);
        if self.device.workarounds.contains(Workarounds::LLVMPIPE_TUNING) {
            draws.add_large(&mut self.repeated);
        }
        for (pipeline, &repeated) in draws.pipelines.iter().zip(&self.repeated) {
            let mut recent = self.recent_pipelines.iter();
            if let Some((.., compiled)) = recent.find(|known| known.0 == *pipeline && known.1 == repeated) {
                out.push(compiled.clone());
                continue;
            }
            let compiled = self.pipelines.get(pipeline, repeated)?;
            if !self.recent_pipelines.is_full() {
                self.recent_pipelines.push((pipeline.clone(), repeated, compiled.clone()));
            }
            out.push(compiled);
        }
        Ok(())
    }
}

fn sampled(&Texture { image, filter, repeat, mipmapped }: &Texture, resources: &[Bound]) -> Sampled {
    let image = match image {
        TextureImage::Resource(resource) => resources[resource.index()].key,
        TextureImage::Resting(key) => key,
    };
    Sampled { image, filter, repeat, mipmapped }
}

/// Batches the quads of the passes that run, and returns the bytes that they take of the ring, in which each
/// batch starts at a multiple of `alignment`.
fn batch(
    Job { plan, draws }: Job<'_>,
    alignment: u64,
    out: &mut Prepared,
    mut find_set: impl FnMut(&[Texture]) -> Result<vk::DescriptorSet>,
) -> Result<u64> {
    out.batches.resize(draws.quads.len().max(out.batches.len()), Batch::default());
    let mut bytes = 0;
    // Neighbours mostly read the same atlas page.
    let mut last: (&[Texture], _) = (&[], vk::DescriptorSet::null());
    for &pass in &plan.passes {
        for item in draws.items_of(pass) {
            let Item::Quads(run) = item else { continue };
            let (mut first, end) = (run.start as usize, run.end as usize);
            while let Some(quad) = draws.quads[first..end].first() {
                let pipeline = &out.pipelines[quad.pipeline as usize];
                let textures = draws.textures_of(quad, pipeline.textures);
                if textures != last.0 {
                    last = (
                        textures,
                        if textures.is_empty() { Default::default() } else { find_set(textures)? },
                    );
                }
                let alike_end = first + draws.count_alike(&draws.quads[first..end], textures);
                while first < alike_end {
                    let (quads, instanced, size) =
                        first_batch(draws, &draws.quads[first..alike_end], pipeline);
                    let size = size.next_multiple_of(alignment);
                    // A size that does not fit is past the ring's limit, so the job is never recorded.
                    out.batches[first] =
                        Batch { quads: quads as u32, instanced, bytes: size as u32, textures: last.1 };
                    bytes += size;
                    first += quads;
                }
            }
        }
    }
    Ok(bytes)
}

/// How many of `alike` make the first batch, whether that is instanced, and its bytes. An instanced batch holds its
/// first quad's uniforms, if it shares any, and then the records.
fn first_batch(draws: &Draws, alike: &[Quad], pipeline: &Compiled) -> (usize, bool, u64) {
    let stride = u64::from(pipeline.stride);
    let Some((_, layout)) = &pipeline.instanced else {
        return (alike.len(), false, stride * alike.len() as u64);
    };
    let quads = draws.count_instances(alike, layout);
    if quads == 1 && pipeline.plain.is_some() {
        return (1, false, stride);
    }
    let shared = if layout.shared.is_empty() { 0 } else { stride };
    (quads, true, shared + u64::from(layout.attributes * VECTOR_BYTES) * quads as u64)
}
