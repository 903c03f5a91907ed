//! All that moves from frame to frame: for each pass of a graph, the host's tags and the library's quads.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::format::LayerFormat;
use crate::geometry::PixelRect;
use crate::graph::{Names, PassId, ResourceId};
use crate::layer::Layer;
use crate::shader::{InstanceLayout, Program};
use crate::space::Area;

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

impl PartialEq for Pipeline {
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

/// Four vertices, in a viewport that covers the whole attachment. Consecutive quads that are
/// [alike](Draws::count_alike) may be instances of one draw, in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quad {
    /// An index into [`Draws::pipelines`].
    pub pipeline: u32,
    /// Where its vertex vectors start in [`Draws::uniforms`]. Its fragment vectors follow them.
    pub uniforms: u32,
    /// Where its textures start in [`Draws::textures`].
    pub textures: u32,
    /// Inside the pass's area. Mostly it is that area, so set it only when it changes.
    pub scissor: PixelRect,
    /// For a stencil test: the reference and the compare mask.
    pub stencil: [u8; 2],
    /// For a depth test: the quad's window depth, which is both ends of the viewport's depth range.
    pub depth: f32,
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
    /// A run of [`Draws::quads`].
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
    for part in parts.iter().filter(|part| !part.is_empty()) {
        if name.try_push_str(part).is_err() {
            fill_up(&mut name, part);
            break;
        }
    }
    name
}

#[cold]
fn fill_up(name: &mut Name, text: &str) {
    text.chars().try_for_each(|letter| name.try_push(letter)).ok();
}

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
    pub quads: Vec<Quad>,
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
        self.quads.clear();
        self.pipelines.clear();
        self.uniforms.clear();
        self.textures.clear();
        self.read_backs.clear();
    }

    /// What a pass clears its colour attachment with this number to.
    pub fn clear_color(&self, pass: PassId, number: usize) -> [f32; 4] {
        let more = number.checked_sub(1).and_then(|number| {
            let first = self.more_clears.partition_point(|(other, _)| other.0 < pass.0);
            self.more_clears.get(first + number).filter(|(other, _)| *other == pass)
        });
        more.map_or(self.passes[pass.index()].clear.color, |(_, color)| *color)
    }

    /// `count` is the number that the quad's program samples.
    pub fn textures_of(&self, quad: &Quad, count: u32) -> &[Texture] {
        &self.textures[quad.textures as usize..][..count as usize]
    }

    /// How many of `quads`, from the first on, differ only in their uniforms. `textures` are the first one's.
    pub fn count_alike(&self, quads: &[Quad], textures: &[Texture]) -> usize {
        let Some((first, rest)) = quads.split_first() else { return 0 };
        let state = |quad: &Quad| (quad.pipeline, quad.scissor, quad.stencil, quad.depth.to_bits());
        let differs = |quad: &Quad| {
            state(quad) != state(first)
                || quad.textures != first.textures
                    && self.textures_of(quad, textures.len() as u32) != textures
        };
        1 + rest.iter().position(differs).unwrap_or(rest.len())
    }

    /// How many of `quads`, which are alike, can from the first on be instances of one draw.
    pub fn count_instances(&self, quads: &[Quad], layout: &InstanceLayout) -> usize {
        if layout.shared.is_empty() {
            return quads.len();
        }
        let first = self.floats_of(&quads[0]);
        1 + quads[1..].iter().take_while(|quad| layout.can_share(first, self.floats_of(quad))).count()
    }

    /// Tells for each pipeline whether any two consecutive quads of it are alike.
    pub fn find_repeated(&self, repeated: &mut Vec<bool>) {
        repeated.clear();
        repeated.resize(self.pipelines.len(), false);
        for item in &self.items {
            let Item::Quads(run) = item else { continue };
            for pair in self.quads[run.start as usize..run.end as usize].windows(2) {
                let pipeline = pair[0].pipeline as usize;
                if !repeated[pipeline] && pair[0].pipeline == pair[1].pipeline {
                    let textures = self.textures_of(&pair[0], self.pipelines[pipeline].program.textures);
                    repeated[pipeline] = self.count_alike(pair, textures) == 2;
                }
            }
        }
    }

    /// Adds to `repeated` the pipelines that draw a large quad at the start of a run. That pays on llvmpipe, where a pixel reads a
    /// uniform with twenty instructions and a flat varying with one.
    pub fn add_large(&self, repeated: &mut [bool]) {
        const FEW: u32 = 8;
        const LARGE: f32 = 32_768.0;
        for pass in
            self.passes.iter().filter(|pass| pass.area.width as f32 * pass.area.height as f32 >= LARGE)
        {
            for item in &self.items[pass.items.start as usize..pass.items.end as usize] {
                let Item::Quads(run) = item else { continue };
                for quad in &self.quads[run.start as usize..run.end.min(run.start + FEW) as usize] {
                    // Its floats start with its corner and its size in clip space, which is 2 across.
                    let &[_, _, width, height, ..] = self.floats_of(quad) else { continue };
                    let texels = width * height * pass.size[0] as f32 * pass.size[1] as f32 / 4.0;
                    repeated[quad.pipeline as usize] |= texels >= LARGE;
                }
            }
        }
    }

    /// A quad's floats, and all that follow them.
    pub fn floats_of(&self, quad: &Quad) -> &[f32] {
        &self.uniforms[quad.uniforms as usize..]
    }

    /// Narrows the scissors of a run of [`Draws::items`]. Quads that were alike stay so, so a job stays prepared.
    pub fn clip(&mut self, items: Range<usize>, scissor: PixelRect) {
        let clipped = |own: PixelRect| Area::from(own).intersect(scissor.into()).into();
        for item in &mut self.items[items] {
            match item {
                Item::Quads(run) => self.quads[run.start as usize..run.end as usize]
                    .iter_mut()
                    .for_each(|quad| quad.scissor = clipped(quad.scissor)),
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
