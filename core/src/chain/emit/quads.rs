//! Adds the library's quads to a pass.
//!
//! The schedule has made neighbours of the quads that can be instances of one draw. So most have the pipeline and the
//! textures of the one before, and nothing is added for them but their uniforms.

use std::ops::Range;

use super::textures::{Slots, Textures};
use super::uniforms::QuadUniforms;
use crate::chain::layout::Placed;
use crate::chain::output::{Output, Outside, Surface};
use crate::chain::retain::{Still, StillQuad};
use crate::chain::schedule::{Item, Schedule};
use crate::chain::template::{Input, Linked, QuadProgram};
use crate::chain::tree::{Tree, Visible};
use crate::draw::{FLOATS_AHEAD, Filter, LinkedPipeline, Pipeline, Run, Texture, TextureImage, name};
use crate::geometry::PixelRect;
use crate::graph::{Access, Stages};

const SAMPLED: Access = Access::Sampled(Stages::FRAGMENT_SHADER);

/// Quads with the same key can be one run. A quad that reads a picture, or more than two textures, has no key, and
/// [`Output::add_run`] compares it in full.
#[derive(Clone, Copy, PartialEq, Eq)]
struct RunKey {
    /// Its [identity](Pipeline::identity).
    pipeline: (usize, u32),
    /// A [word](texture_word) for each of its one or two textures.
    textures: u64,
}

/// Which of the schedule's surfaces is read, and how.
#[inline(always)]
fn texture_word(surface: u32, filter: Filter, depth: bool) -> u64 {
    u64::from(surface << 2 | (filter as u32) << 1 | u32::from(depth))
}

/// The quads of one pass.
pub(super) struct Quads<'a> {
    tree: &'a Tree,
    slots: Slots<'a>,
    /// What one of the surface's texels is in clip space.
    texel: [f64; 2],
    /// The render area.
    scissor: PixelRect,
    /// Where the pass's floats start in the draws, and where the next quad's do. Zeroes follow until [`Self::finish`].
    floats: Range<usize>,
    /// The key of the last run, if later quads may join it.
    open_run: Option<RunKey>,
}

impl<'a> Quads<'a> {
    /// For the pass that has just been begun, on a surface of this size.
    #[inline(always)]
    pub fn new(tree: &'a Tree, slots: Slots<'a>, size: [u32; 2], output: &mut Output) -> Self {
        let (texel, first) =
            ([0, 1].map(|axis| 2.0 / f64::from(size[axis] as i32)), output.draws.uniforms.len());
        Self { tree, slots, texel, scissor: output.pass().area, floats: first..first, open_run: None }
    }

    /// Something else is added to the pass.
    pub fn end_run(&mut self) {
        self.open_run = None;
    }

    pub fn finish(&self, output: &mut Output) {
        output.draws.uniforms.truncate(self.floats.end);
    }

    /// The next quad's floats, zeroed.
    #[inline(always)]
    fn next_floats<'o>(&mut self, count: usize, uniforms: &'o mut Vec<f32>) -> &'o mut [f32] {
        let (start, end) = (self.floats.end, self.floats.end + count);
        if end > uniforms.len() {
            let ahead = (self.floats.end - self.floats.start).min(FLOATS_AHEAD);
            uniforms.extend(std::iter::repeat_n(0.0, end + ahead - uniforms.len()));
        }
        self.floats.end = end;
        &mut uniforms[start..end]
    }

    /// Adds an item that is the quad of a stage, with the state of its program that has this number.
    #[inline(always)]
    pub fn add(&mut self, item: &Item, stage: u32, (state, overflow): (u8, bool), output: &mut Output) {
        let visible = self.tree.visible(item.chain).expect("only visible chains are scheduled");
        let program = visible.quad(stage);
        let Linked { pipelines, uniforms: layout } = program.linked();
        let floats = self.next_floats(layout.floats, &mut output.draws.uniforms);
        let textures =
            Textures { tree: self.tree, chain: visible.chain, extents: visible.extents, slots: &self.slots };
        QuadUniforms { textures, index: stage, program, place: item.area, texel: self.texel }
            .write(layout, floats);

        let word = |input: &Input| {
            let slot = input.own.map(|_| self.slots.of_stages[textures.id(input.read.stage) as usize])?;
            Some(texture_word(slot.surface, input.read.filter, input.read.depth))
        };
        let words = match &program.inputs[..] {
            [only] => word(only),
            [first, second] => word(first).zip(word(second)).map(|(first, second)| first << 32 | second),
            _ => None,
        };
        let linked = &pipelines[usize::from(state)];
        let key = words.map(|textures| RunKey { pipeline: linked.identity, textures });
        if key.is_some() && key == self.open_run {
            return output.repeat_quad();
        }
        // A scissor or a test is the chain's own, and an overflow's pass has one chain's quads alone.
        self.open_run =
            key.filter(|_| !(program.has_own_vertices || linked.pipeline.state.is_tested() || overflow));
        self.begin_run(visible, item, (program, &linked.pipeline), overflow, output);
    }

    /// Adds all but the uniforms of a quad that did not join the open run by its key.
    #[inline(never)]
    fn begin_run(
        &self,
        Visible { chain, extents, .. }: Visible<'_>,
        item: &Item,
        (program, pipeline): (&QuadProgram, &Pipeline),
        overflow: bool,
        output: &mut Output,
    ) {
        let (state, tests, stride) = (pipeline.state, &chain.parent_state, program.linked().uniforms.floats);
        let run = Run {
            pipeline: match overflow {
                true => {
                    output.add_pipeline(&Pipeline { state: state.with_color_alone(), ..pipeline.clone() })
                }
                false => output.add_pipeline(pipeline),
            },
            quads: 1,
            uniforms: (self.floats.end - stride) as u32,
            stride: stride as u32,
            textures: output.draws.textures.len() as u32,
            scissor: if program.has_own_vertices { item.area.into() } else { self.scissor },
            stencil: state.stencil.and(tests.stencil).map_or([0; 2], |test| [test.reference, test.mask]),
            depth: state.depth.and(tests.depth).map_or(0.0, |test| test.depth),
            is_large: Run::counts_as_large(item.area),
        };
        let textures = Textures { tree: self.tree, chain, extents, slots: &self.slots };
        for Input { read, own, .. } in &program.inputs {
            let slot = match own {
                Some(_) => self.slots.of_stages[textures.id(read.stage) as usize],
                None => match textures.picture(read.stage) {
                    Some(picture) => {
                        sample_picture(output, picture, read.filter);
                        continue;
                    }
                    None => textures.holder(read.stage).1,
                },
            };
            sample_surface(output, &self.slots.surfaces[slot.surface as usize], read.filter, read.depth);
        }
        output.add_run(run);
    }

    /// Adds the quad of a still chain.
    #[inline(never)]
    pub fn add_still(
        &mut self,
        Still { quad: still, page }: &Still,
        schedule: &Schedule,
        output: &mut Output,
    ) {
        let (still, surface) = (&**still, schedule.find_kept_surface(page).expect("its page is scheduled"));
        let StillQuad {
            pipeline: LinkedPipeline { pipeline, identity, .. },
            run,
            filter,
            uniforms,
            area,
            ..
        } = still;
        let key = RunKey { pipeline: *identity, textures: texture_word(surface, *filter, false) };
        let first_float = self.floats.end as u32;
        self.next_floats(uniforms.len(), &mut output.draws.uniforms).copy_from_slice(uniforms);
        if self.open_run == Some(key) {
            return output.repeat_quad();
        }
        self.open_run = (!pipeline.state.is_tested()).then_some(key);
        let (pipeline, textures) = (output.add_pipeline(pipeline), output.draws.textures.len() as u32);
        sample_surface(output, &self.slots.surfaces[surface as usize], *filter, false);
        output.add_run(Run {
            pipeline,
            quads: 1,
            uniforms: first_float,
            textures,
            scissor: self.scissor,
            is_large: Run::counts_as_large(*area),
            ..*run
        });
    }
}

/// Declares a read of a surface, and makes it the quad's next texture.
#[inline(always)]
fn sample_surface(output: &mut Output, surface: &Surface, filter: Filter, depth: bool) {
    let resource = surface.depth.filter(|_| depth).unwrap_or_else(|| surface.readable());
    output.read(resource, SAMPLED);
    let image = TextureImage::Resource(resource);
    output.draws.textures.push(Texture { image, filter, repeat: false, mipmapped: false });
}

/// The same for a picture.
#[inline(never)]
fn sample_picture(output: &mut Output, picture: &Placed, asked: Filter) {
    let key = picture.image.key;
    let resource = picture.image.in_graph().or_else(|| output.imported(key));
    let resource = resource.or_else(|| {
        picture.state.map(|state| {
            output.import(
                &Outside { key, desc: picture.desc, before: state, after: state },
                &name(&["picture"]),
            )
        })
    });
    let image = resource.map_or(TextureImage::Resting(key), |resource| {
        output.read(resource, SAMPLED);
        TextureImage::Resource(resource)
    });
    // Where filtering would change nothing, a stage that asks for none gets none: it would spread a NaN.
    let unfiltered = asked == Filter::Nearest && picture.is_on_grid();
    let filter = if unfiltered { Filter::Nearest } else { picture.filter };
    output.draws.textures.push(Texture {
        image,
        filter,
        repeat: picture.repeat,
        mipmapped: picture.mipmapped,
    });
}
