//! All that moves from frame to frame: for each pass of a graph, the host's tags and the library's quads.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::format::LayerFormat;
use crate::geometry::PixelRect;
use crate::graph::{Names, PassId, ResourceId};
use crate::layer::Layer;
use crate::shader::Program;
use crate::space::{Area, Page};

slotmap::new_key_type! {
    /// An image that a backend holds from frame to frame: the host's, or one that the library keeps.
    pub(crate) struct ImageKey;
    /// A buffer of the host's.
    pub(crate) struct BufferKey;
}

/// What a device can do. A host may ask for less, to see how a weaker one would fare: end such a literal with
/// `..Limits::GLES2`, or with what [`Context::limits`](crate::Context::limits) gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The longest side of an image that can be drawn to and sampled.
    pub image_size: u32,
    /// `vec4` uniforms in a fragment shader.
    pub fragment_vectors: u32,
    /// Textures in a fragment shader.
    pub textures: u32,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Limits {
    /// The least that OpenGL ES 2.0 promises a shader. It promises images of only 64 pixels, which would hold no
    /// frame, so these have 2048.
    pub const GLES2: Self = Self { image_size: 2048, fragment_vectors: 16, textures: 8, _non_exhaustive: () };
}

/// What one of the graph's resources is in this frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    Transient,
    Image(ImageKey),
    #[cfg(feature = "vulkan")]
    Buffer(BufferKey),
}

/// A comparison of a new value, on the left, with the stored one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Compare {
    pub(crate) fn holds<T: PartialOrd>(self, new: T, stored: T) -> bool {
        match self {
            Self::Never => false,
            Self::Less => new < stored,
            Self::Equal => new == stored,
            Self::LessOrEqual => new <= stored,
            Self::Greater => new > stored,
            Self::NotEqual => new != stored,
            Self::GreaterOrEqual => new >= stored,
            Self::Always => true,
        }
    }
}

/// Blend factors for premultiplied colour, as (source, destination). Alpha has the same unless noted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BlendFactors {
    /// No blending.
    Replace,
    /// (1, 1 - source alpha).
    Over,
    /// (1, 1).
    Add,
    /// (1, 1 - source colour).
    Screen,
    /// (destination colour, 1 - source alpha), and alpha stays: the first of multiply's two draws.
    Modulate,
    /// (1 - destination alpha, 1): the second.
    Under,
}

/// Fixed-function state. Quads never write depth or stencil, and are never culled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PipelineState {
    pub format: LayerFormat,
    pub blend: BlendFactors,
    pub stencil: Option<Compare>,
    pub depth: Option<Compare>,
}

impl PipelineState {
    pub fn is_tested(self) -> bool {
        self.stencil.is_some() || self.depth.is_some()
    }

    /// The same blend, into an image that has the colour attachment alone, with one sample.
    pub fn with_color_alone(self) -> Self {
        Self { format: self.format.color.into(), stencil: None, depth: None, ..self }
    }
}

/// A program with its state. Programs are compared by address.
#[derive(Clone, Debug)]
pub(crate) struct Pipeline {
    pub program: Arc<Program>,
    pub state: PipelineState,
}

impl Pipeline {
    /// Two numbers that are equal just if pipelines are, for as long as both live.
    pub fn identity(&self) -> (usize, u32) {
        let PipelineState { format, blend, stencil, depth } = self.state;
        let tests = [stencil, depth].map(|test| test.map_or(0, |compare| 1 + compare as u8));
        let state =
            u32::from(format.number()) << 16 | (blend as u32) << 8 | u32::from(tests[0] << 4 | tests[1]);
        (Arc::as_ptr(&self.program).addr(), state)
    }
}

impl PartialEq for Pipeline {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.program, &other.program) && self.state == other.state
    }
}

impl Eq for Pipeline {}

impl std::hash::Hash for Pipeline {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (Arc::as_ptr(&self.program), self.state).hash(hasher);
    }
}

/// A pipeline, with the numbers that every frame asks of it.
#[derive(Clone, Debug)]
pub(crate) struct LinkedPipeline {
    pub pipeline: Pipeline,
    /// Its [identity](Pipeline::identity).
    pub identity: (usize, u32),
    /// Equal pipelines share it, in every run of a program.
    pub hash: u32,
}

/// How a texture is filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Between the four nearest texels.
    #[default]
    Linear,
    /// The nearest texel.
    Nearest,
}

/// An image to sample. Depth formats give depth in red, and are always sampled `Nearest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Texture {
    pub image: TextureImage,
    pub filter: Filter,
    /// Repeat; otherwise clamp to the image's edge.
    pub repeat: bool,
    /// Choose among its mip levels by the coordinate's derivatives; otherwise read the first.
    pub mipmapped: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureImage {
    /// A resource that the pass declares as sampled.
    Resource(ResourceId),
    /// An image that rests in [`crate::State::SAMPLED`], so the graph need not know of it.
    Resting(ImageKey),
}

/// Quads that differ only in their uniforms, and so may be instances of one draw, in their order. A quad is four vertices,
/// in a viewport that covers the whole attachment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Run {
    /// An index into [`Draws::pipelines`].
    pub pipeline: u32,
    /// There is at least one.
    pub quads: u32,
    /// Where the first one's floats start in [`Draws::uniforms`], and how many each has: its vertex vectors, and then its
    /// fragment vectors.
    pub uniforms: u32,
    pub stride: u32,
    /// Where its textures start in [`Draws::textures`].
    pub textures: u32,
    /// Inside the pass's area. Mostly it is that area, so set it only when it changes.
    pub scissor: PixelRect,
    /// For a stencil test: the reference and the compare mask.
    pub stencil: [u8; 2],
    /// For a depth test: the quad's window depth, which is both ends of the viewport's depth range.
    pub depth: f32,
    /// Its first quad [counts as large](Run::counts_as_large).
    pub is_large: bool,
}

impl Run {
    /// Whether a quad over this area is best drawn as an instance on llvmpipe even when it is alone. There a pixel reads a
    /// uniform with twenty instructions, and a flat varying with one.
    #[inline(always)]
    pub fn counts_as_large(area: Area<Page>) -> bool {
        area.count() >= 32_768
    }
}

/// A copy between single-sampled images of one format, in a transfer pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Copy {
    pub from: ResourceId,
    pub area: PixelRect,
    pub to: ResourceId,
    pub offset: [i32; 2],
}

/// Texels of a single-sampled `Rgba8Unorm` image, to be brought to the CPU in a transfer pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReadBack {
    pub from: ResourceId,
    /// It is not empty.
    pub area: PixelRect,
    pub subject: Subject,
}

impl ReadBack {
    /// What its rows take, with nothing between them.
    pub fn bytes(&self) -> usize {
        4 * self.area.width as usize * self.area.height as usize
    }
}

/// What a [`ReadBack`] shows: the checkpoint with this fingerprint, of the chain with this id. A backend only hands it
/// back.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Subject {
    pub id: u64,
    pub fingerprint: u64,
    /// That of the chain around it; 0 is none.
    pub parent_id: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item {
    /// A draw of the host's into one of [`Draws::layers`]. It may leave any state behind.
    Host {
        tag: u64,
        layer: u32,
    },
    /// Some of [`Draws::runs`].
    Quads(Range<u32>),
    Copy(Copy),
    /// An index into [`Draws::read_backs`].
    ReadBack(u32),
    /// In the host's own pass: the host may take over here, and have the rest recorded later.
    EndOfPart,
}

/// What a frame's host has said of its draws. See the fields of [`View`](crate::View) with these names.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct HostDraws {
    pub batches_draws: bool,
    pub inherits_gl_tests: bool,
}

/// What an attachment is cleared to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Clear {
    /// For the first colour attachment; see [`Draws::more_clears`].
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u8,
}

impl Default for Clear {
    fn default() -> Self {
        Self { color: [0.0; 4], depth: 1.0, stencil: 0 }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PassDraws {
    pub name: Name,
    /// The render area: all that is cleared, drawn, resolved and stored.
    pub area: PixelRect,
    /// The attachments' size, which an external pass cannot learn from the plan.
    pub size: [u32; 2],
    pub clear: Clear,
    /// A run of [`Draws::items`].
    pub items: Range<u32>,
}

/// A name that costs no allocation. The host's are cut to fit.
pub(crate) type Name = arrayvec::ArrayString<48>;

/// The parts, one after another, as far as they fit.
#[inline(always)]
pub(crate) fn name(parts: &[&str]) -> Name {
    let mut name = Name::new();
    parts.iter().all(|part| append(&mut name, part));
    name
}

/// Adds as much of a part as fits, and says whether all of it did.
#[inline(always)]
pub(crate) fn append(name: &mut Name, part: &str) -> bool {
    let fits = part.is_empty() || name.try_push_str(part).is_ok();
    if !fits {
        fill_up(name, part);
    }
    fits
}

#[cold]
fn fill_up(name: &mut Name, text: &str) {
    text.chars().try_for_each(|letter| name.try_push(letter)).ok();
}

/// [`Draws::uniforms`] are zeroed up to so many at a time, and not for each quad.
pub(crate) const FLOATS_AHEAD: usize = 384;

/// Goes with a graph, and is refilled every frame.
#[derive(Debug, Default)]
pub(crate) struct Draws {
    /// One for each of the graph's resources.
    pub resources: Vec<(Binding, Name)>,
    /// One for each of the graph's passes.
    pub passes: Vec<PassDraws>,
    /// For the passes with several colour attachments, in order: the clear values of all but the first.
    pub more_clears: Vec<(PassId, [f32; 4])>,
    pub items: Vec<Item>,
    pub layers: Vec<Layer>,
    pub runs: Vec<Run>,
    /// No two are the same.
    pub pipelines: Vec<Pipeline>,
    /// Floats; each array of vectors starts at a multiple of four.
    pub uniforms: Vec<f32>,
    pub textures: Vec<Texture>,
    pub read_backs: Vec<ReadBack>,
    /// It is the same for all of a frame.
    pub host: HostDraws,
}

impl Draws {
    /// Empties the lists and keeps their allocations.
    pub fn clear(&mut self) {
        self.resources.clear();
        self.passes.clear();
        self.more_clears.clear();
        self.items.clear();
        self.layers.clear();
        self.runs.clear();
        self.pipelines.clear();
        self.uniforms.clear();
        self.textures.clear();
        self.read_backs.clear();
    }

    /// Keeps later frames with the same quads from allocating, though what overlaps decides how many runs those make.
    pub fn make_room(&mut self) {
        let quads: usize = self.runs.iter().map(|run| run.quads as usize).sum();
        let textures =
            |run: &Run| (run.quads * self.pipelines[run.pipeline as usize].program.textures) as usize;
        self.textures.reserve(self.runs.iter().map(textures).sum::<usize>() - self.textures.len());
        self.runs.reserve(quads - self.runs.len());
        self.uniforms.reserve(FLOATS_AHEAD);
    }

    /// What a pass clears its colour attachment with this number to.
    pub fn clear_color(&self, pass: PassId, number: usize) -> [f32; 4] {
        let more = number.checked_sub(1).and_then(|number| {
            let first = self.more_clears.partition_point(|(other, _)| other.0 < pass.0);
            self.more_clears.get(first + number).filter(|(other, _)| *other == pass)
        });
        more.map_or(self.passes[pass.index()].clear.color, |(_, color)| *color)
    }

    /// `count` is the number that the run's program samples.
    pub fn textures_of(&self, run: &Run, count: u32) -> &[Texture] {
        &self.textures[run.textures as usize..run.textures as usize + count as usize]
    }

    /// Those of all its quads, one after another.
    pub fn floats_of(&self, run: &Run) -> &[f32] {
        let start = run.uniforms as usize;
        &self.uniforms[start..start + run.quads as usize * run.stride as usize]
    }

    /// Tells for each pipeline whether it is to have an instanced form: if it draws a run of several quads, or if
    /// `large_counts`, a large quad.
    #[inline]
    pub fn find_repeated(&self, large_counts: bool, repeated: &mut Vec<bool>) {
        repeated.clear();
        self.pipelines.iter().for_each(|_| repeated.push(false));
        for run in self.runs.iter().filter(|run| run.quads > 1 || (large_counts && run.is_large)) {
            repeated[run.pipeline as usize] = true;
        }
    }

    /// Narrows the scissors of a run of [`Draws::items`]. The runs stay as they are, so a job stays prepared.
    pub fn clip(&mut self, items: Range<usize>, scissor: PixelRect) {
        let clipped = |own: PixelRect| Area::from(own).intersect(scissor.into()).into();
        for item in &mut self.items[items] {
            match item {
                Item::Quads(runs) => self.runs[runs.start as usize..runs.end as usize]
                    .iter_mut()
                    .for_each(|run| run.scissor = clipped(run.scissor)),
                Item::Host { layer, .. } => {
                    // Draws outside the run share the layer, so this one gets a copy.
                    let shared = self.layers[*layer as usize];
                    *layer = self.layers.len() as u32;
                    self.layers.push(Layer { scissor: clipped(shared.scissor), ..shared });
                }
                Item::Copy(_) | Item::ReadBack(_) | Item::EndOfPart => {}
            }
        }
    }

    pub fn items_of(&self, pass: PassId) -> &[Item] {
        let items = &self.passes[pass.index()].items;
        &self.items[items.start as usize..items.end as usize]
    }
}

impl Names for Draws {
    fn pass(&self, pass: PassId) -> &dyn fmt::Display {
        &self.passes[pass.index()].name
    }

    fn resource(&self, resource: ResourceId) -> &dyn fmt::Display {
        &self.resources[resource.index()].1
    }
}
