//! A template, and the two ways to draw it.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use arrayvec::ArrayVec;

use super::stage::{Read, Stage, Task};
use crate::chain::retain::Retention;
use crate::draw::{LinkedPipeline, PipelineState};
use crate::effect::resolved::Feed;
use crate::format::LayerFormat;
use crate::shader::{Origin, Recipe, Value};

#[derive(Debug)]
pub(in crate::chain) struct Template {
    /// None if anything that is measured for it depends on where its layer is, or on how large.
    pub movable: Option<Movable>,
    /// A stage reads only those before it, and the last is the composite.
    pub stages: Vec<Stage>,
    /// For each stage, what debuggers call it: its effect's name, or its role's.
    pub names: Vec<Box<str>>,
    /// The index of the capture, unless a picture stands for the layer.
    pub capture: Option<u32>,
    pub seed: Option<u32>,
    /// The stage that is a kept result; and the one that is to be kept, with the number of effects before it.
    pub kept: Option<u32>,
    pub checkpoint: Option<(u32, u8)>,
    pub retention: Retention,
    /// The stages that [are measured](Stage::is_measured).
    pub measured: Vec<u32>,
    /// The stages that stand for side layers, each with its layer's number.
    pub sides: Vec<(u32, u8)>,
    /// The stages that are read as tiles, and have an end.
    pub tiled: Vec<u32>,
    /// The copies of the parent's layer: for the backdrop, and for the blend.
    pub parent_copies: ArrayVec<u32, 2>,
    /// Wherever all of its result is seen, all of every stage that has an end can matter, and none of those is much
    /// larger than that result.
    pub is_needed_whole: bool,
    /// The stages that have no end, the last first, each with the stages that read it and the numbers of those reads.
    pub endless: Vec<(u32, Vec<(u32, usize)>)>,
    /// A hash of its effects' shaders, which chains share if they differ only in values, formats, blend or place.
    pub signature: u64,
    pub(super) forms: [Form; 2],
    /// For square composites and for round ones: the number of the frame in which [`super::Linker`] last chose between its
    /// forms, times two, plus the choice.
    pub(super) choices: [AtomicU64; 2],
    /// The latest frame in which a chain with a round clip had it.
    pub(super) round_in: AtomicU64,
}

/// What it takes to move the extents of a template, all of whose regions are its layer with a margin.
#[derive(Debug)]
pub(in crate::chain) struct Movable {
    /// The stages whose extents go by a coarser grid or have no end, and so do not move with the layer.
    pub regridded: Vec<u32>,
    /// Those that have taps.
    pub blur_lines: Vec<u32>,
}

impl Template {
    pub fn form(&self, kind: FormKind) -> &Form {
        &self.forms[kind as usize]
    }

    /// The latest frame in which a chain that was seen had it, as far as [`Self::choices`] tell.
    pub(super) fn chosen_in(&self) -> u64 {
        self.choices[0].load(Relaxed).max(self.choices[1].load(Relaxed)) / 2
    }

    pub fn composite(&self) -> u32 {
        self.stages.len() as u32 - 1
    }

    /// The stages that make the composite's input from the layer.
    pub fn after_capture(&self) -> Range<u32> {
        self.capture.map_or(0, |capture| capture + 1)..self.composite()
    }

    /// The stage that the composite draws. In a side layer it has an image.
    pub fn result(&self) -> u32 {
        self.stages[self.composite() as usize].reads[0].stage
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::chain) enum FormKind {
    /// Stages are fused, and each read has code for its own edge alone.
    #[default]
    Fast,
    /// Each shader has one program, whatever it reads. A warm-up is sure to have made those, and they are right even
    /// where an image holds less than its readers need.
    General,
}

/// Which of a template's stages get an image, and what draws them.
#[derive(Debug)]
pub(in crate::chain) struct Form {
    /// The stages that take memory.
    pub images: Vec<StoredStage>,
    /// The level of the capture.
    pub layer_level: u32,
    /// For each stage, its quad; none if it is fused, or is not drawn by a shader.
    pub quads: Vec<Option<QuadProgram>>,
    /// The composite's, if it is also to cut to a round clip; none if that would pass the device's limits.
    pub round: Option<QuadProgram>,
    /// Its composite has two states.
    pub draws_twice: bool,
    /// The number of each side layer that is read, with the level of its result.
    pub sides: Vec<(u8, u32)>,
    /// For each stage, why it is not fused.
    pub unfused: Vec<Option<Unfused>>,
}

impl Form {
    /// The format of a stage that takes memory.
    pub fn format_of(&self, stage: u32) -> LayerFormat {
        self.images.iter().find(|image| image.stage == stage).expect("the stage has an image").format
    }

    /// If the chain `rounds`, its composite is the one that can.
    #[inline(always)]
    pub fn quad(&self, stage: u32, rounds: bool) -> &QuadProgram {
        self.quad_if_any(stage as usize, rounds).expect("only a stage that has a quad is drawn")
    }

    pub(super) fn all_quads(&self, rounds: bool) -> impl Iterator<Item = &QuadProgram> {
        (0..self.quads.len()).filter_map(move |stage| self.quad_if_any(stage, rounds))
    }

    #[inline(always)]
    fn quad_if_any(&self, stage: usize, rounds: bool) -> Option<&QuadProgram> {
        if rounds && stage + 1 == self.quads.len() { &self.round } else { &self.quads[stage] }.as_ref()
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct StoredStage {
    pub stage: u32,
    /// The most passes between it and the parent's layer. Stages of one level never read each other.
    pub level: u32,
    pub format: LayerFormat,
    /// Its [number](LayerFormat::number).
    pub format_number: u16,
    /// What a texel of its colour takes.
    pub texel_bytes: u8,
    pub content: Content,
}

/// What fills a stage's image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) enum Content {
    Layer,
    ParentCopy,
    Quad,
    /// A quad, whose result a later frame reads.
    History,
}

/// How one quad draws a stage, and those that are fused into it.
#[derive(Debug)]
pub(in crate::chain) struct QuadProgram {
    pub(super) recipe: Recipe,
    /// What the recipe's steps and textures stand for.
    pub steps: Vec<Step>,
    pub inputs: Vec<Input>,
    /// It is drawn once with each: twice for `Multiply`, otherwise once.
    pub states: ArrayVec<PipelineState, 2>,
    /// Its shader has vertices of its own, which can go anywhere. The library's end at the slot.
    pub has_own_vertices: bool,
    /// Its stage [has its chain's pixels](Stage::has_pixels).
    pub has_pixels: bool,
    pub(super) linked: OnceLock<Linked>,
}

impl QuadProgram {
    pub fn linked(&self) -> &Linked {
        self.linked.get().expect("a form is linked when it is chosen")
    }
}

/// One shader of a program.
#[derive(Debug)]
pub(in crate::chain) struct Step {
    pub stage: u32,
    pub task: Task,
    /// One for each of its shader's uniforms.
    pub(super) feeds: Vec<Feed>,
    /// Where its texture coordinates start: on a sprite, and on a render texture.
    pub uv_origins: [Origin; 2],
    /// Where `gl_FragCoord` starts.
    pub frag_coord_origin: Origin,
    /// Where the positions of its own vertex shader start, unless that takes clip space.
    pub position_origin: Option<Origin>,
}

/// One texture of a program.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct Input {
    pub read: Read,
    /// The stage whose read it is.
    pub reader: u32,
    /// It leaves the clamping to its sampler. A coordinate that the shader has clamped stands still at a picture's
    /// edge, and so would choose the wrong mip level there.
    pub clamps_in_sampler: bool,
    /// None if it reads a picture, a side layer, or a stage in the parent's pixels. Few do.
    pub own: Option<OwnStage>,
}

/// What a quad has to know of a stage that it reads, if that has a slot and a grid of its own chain's.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct OwnStage {
    pub shrink: [u8; 2],
    pub is_copy: bool,
}

/// What a quad has once its program is linked.
#[derive(Debug)]
pub(in crate::chain) struct Linked {
    /// One for each of its states.
    pub pipelines: ArrayVec<LinkedPipeline, 2>,
    pub uniforms: UniformLayout,
}

/// Who has the values that a step's uniforms are made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) enum Owner {
    /// The description, for the use with this number.
    Use(u8),
    /// The layout, for one of the library's stages.
    Stage(u32),
}

/// Where each value goes in a quad's floats: the program's vertex array, and then its fragment array. What nearly every
/// quad has is listed by kind, so that writing it takes no decision.
#[derive(Debug, Default)]
pub(in crate::chain) struct UniformLayout {
    pub floats: usize,
    /// The places of [`Value::Quad`] and of [`Value::Opacity`].
    pub quad: Place,
    pub opacity: Place,
    /// One for each of the quad's inputs.
    pub textures: Vec<TexturePlaces>,
    /// The uniforms of its shaders. Parameters that lie in a row in both are one.
    pub feeds: Vec<(u32, Owner, Feed)>,
    pub others: Vec<(u32, Value)>,
}

/// The places of one texture's values.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct TexturePlaces {
    pub quad_to_texture: Place,
    pub window: Place,
    pub size: Place,
    /// With the step whose taps they are.
    pub tap_to_texture: (Place, u8),
}

/// Where a value starts among a quad's floats. The default lies past them all, for a value that the program does not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) struct Place(pub(super) u32);

impl Default for Place {
    fn default() -> Self {
        Self(1 << 30)
    }
}

impl Place {
    #[inline(always)]
    pub fn of<const N: usize>(self, floats: &mut [f32]) -> Option<&mut [f32; N]> {
        floats.get_mut(self.0 as usize..self.0 as usize + N)?.first_chunk_mut()
    }
}

/// Why a stage has an image of its own, and is not part of the shader that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unfused {
    /// Fusion is switched off.
    Disabled,
    /// The fused program is not warm, and the frame forbids compiling or the chain was warmed up.
    NotWarm,
    /// The reader is not proven to read only its own pixel.
    ReadsNeighbours,
    /// More than one stage reads it, or a later frame does.
    SeveralReaders,
    /// The two differ in resolution.
    Resolution,
    /// The reader draws beyond it, where it would not be transparent.
    Reach,
    /// Its format drops channels.
    Format,
    /// One of the two has a vertex shader of its own.
    VertexShader,
    /// The device's uniforms or textures would not be enough, or the chain needs more than an image can hold.
    DeviceLimits,
}

impl fmt::Display for Unfused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Disabled => "fusion is switched off",
            Self::NotWarm => "the fused program is not warm",
            Self::ReadsNeighbours => "the second reads more than its own pixel",
            Self::SeveralReaders => "the first has several readers",
            Self::Resolution => "they differ in resolution",
            Self::Reach => "the second draws beyond the first",
            Self::Format => "the first's format drops channels",
            Self::VertexShader => "one has its own vertex shader",
            Self::DeviceLimits => "one shader would pass the device's limits",
        })
    }
}
