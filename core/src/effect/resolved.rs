//! An effect with its names resolved to indices, so that a frame looks nothing up.

use std::collections::BTreeSet;

use super::{Input, Instance, Parameter};
use crate::draw::Filter;
use crate::error::Result;
use crate::format::Format;
use crate::geometry::Sides;
use crate::picture::Picture;
use crate::shader::{Origin, Reads, Shader};

/// A parameter's place among the values of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn of(self, values: &[f32]) -> &[f32] {
        &values[self.range()]
    }
}

/// A [`super::Length`].
#[derive(Debug, Default)]
pub(crate) struct Formula {
    pub constant: f32,
    pub terms: Vec<(f32, Span)>,
}

impl Formula {
    pub fn evaluate(&self, values: &[f32]) -> f32 {
        let magnitude = |span: Span| match span.of(values) {
            [value] => value.abs(),
            vector => vector.iter().map(|value| value * value).sum::<f32>().sqrt(),
        };
        let length =
            self.terms.iter().fold(self.constant, |sum, &(factor, span)| sum + factor * magnitude(span));
        length.min(Parameter::LIMIT)
    }
}

/// The vector that a parameter of two components holds, or zero.
pub(crate) fn offset_of(span: Option<Span>, values: &[f32]) -> [f32; 2] {
    span.map_or([0.0; 2], |span| [span.of(values)[0], span.of(values)[1]])
}

/// Where `pp_count_NAME` starts again: the period of `pp_hash`.
pub(crate) const COUNT_PERIOD: f64 = 2039.0;

/// Where a uniform gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    Parameter(Span),
    /// `pp_phase_NAME`: the fraction of time times a parameter, exact however long the game has run.
    Phase(Span),
    /// `pp_count_NAME`: the whole part of the same, modulo [`COUNT_PERIOD`].
    Count(Span),
    /// `pp_cossin_NAME`: the cosine and sine of a parameter in degrees.
    CosSin(Span),
    /// `pp_time`: seconds.
    Time,
    /// `pp_time_step`: the seconds that the time last moved by.
    TimeStep,
    /// `pp_frame`: how often the time has changed.
    Frame,
    /// 0 or 1, which the effect's description decides.
    Flag(bool),
    /// `pp_size`: the bounds' size in local units.
    Size,
    /// `pp_scale`: target pixels in a local unit, along each local axis.
    Scale,
    /// `pp_texel`: the local offsets to the next texel along each axis of the image that the stage writes.
    Texel,
    CocosTime,
    CocosSinTime,
    CocosCosTime,
    CocosRandom,
    /// An orthographic projection of the bounds.
    Projection,
    /// An identity matrix with this many columns.
    Identity(u8),
}

impl Feed {
    pub fn follows_time(&self) -> bool {
        match self {
            Self::Phase(_) | Self::Count(_) | Self::Time | Self::TimeStep | Self::Frame => true,
            Self::CocosTime | Self::CocosSinTime | Self::CocosCosTime | Self::CocosRandom => true,
            Self::Parameter(_) | Self::CosSin(_) | Self::Size | Self::Scale | Self::Texel => false,
            Self::Projection | Self::Identity(_) | Self::Flag(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SamplerInput {
    pub input: Input,
    /// An index into [`Resolved::textures`], if an instance may give it one.
    pub texture: Option<u8>,
}

#[derive(Debug)]
pub(crate) struct ShaderStage {
    pub shader: Shader,
    /// One for each of the shader's uniforms.
    pub feeds: Vec<Feed>,
    /// One for each of its samplers.
    pub samplers: Vec<SamplerInput>,
    pub read_radius: Option<Formula>,
    pub read_texels: u16,
    pub blurs: bool,
    pub straight_alpha: bool,
    pub mixes_channels: bool,
    pub filter: Filter,
    pub origin: Option<Origin>,
}

impl ShaderStage {
    /// Where its texture coordinates start. Shaders for OpenGL were written for a sprite, whose first row is its top,
    /// unless they filter a whole frame: that is a render texture, whose first row is its bottom.
    pub fn uv_origin(&self, on_render_texture: bool) -> Origin {
        let bottom_up = on_render_texture && self.shader.reflection().conventions.opengl;
        let usual = if bottom_up { Origin::BottomLeft } else { Origin::TopLeft };
        self.origin.or(self.shader.origin()).unwrap_or(usual)
    }

    /// One of its textures, with the row first that lies where its coordinates start. The sites turn images over as
    /// they load them, so that they are upright.
    pub fn as_read(&self, texture: &Picture) -> Picture {
        let turns = self.shader.origin().is_some() && self.origin != Some(Origin::TopLeft);
        Picture { flip_y: texture.flip_y != turns, ..*texture }
    }
}

#[derive(Debug)]
pub(crate) enum Work {
    Shader(ShaderStage),
    Blur { input: Input, sigma: Formula, offset: Option<Span>, alpha_only: bool },
}

#[derive(Debug)]
pub(crate) struct ResolvedStage {
    pub work: Work,
    pub downscale: u8,
    pub format: Option<Format>,
    /// A later frame reads it.
    pub writes_history: bool,
}

#[derive(Debug)]
pub(crate) struct TextureSlot {
    pub name: String,
    pub required: bool,
}

/// Refuses a texture of a width and height that an instance would misread.
pub(crate) type TextureCheck = fn(&Instance, [u32; 2]) -> Result<()>;

#[derive(Debug, Default)]
pub(crate) struct Resolved {
    /// No other effect of the process has it, even after this one is dropped.
    pub serial: u64,
    pub name: String,
    pub summary: String,
    pub stages: Vec<ResolvedStage>,
    pub parameters: Vec<Parameter>,
    /// One for each parameter.
    pub spans: Vec<Span>,
    pub textures: Vec<TextureSlot>,
    pub check_texture: Option<TextureCheck>,
    pub reach: Formula,
    pub reach_offset: Option<Span>,
    /// It has no reach, texture or history, keeps transparency, and reads only its own pixel, at full resolution.
    pub only_recolors: bool,
    /// The indices of the values that lengths and offsets are made of. The others only feed uniforms.
    pub shaping: Vec<u32>,
    /// A hash of its stages' shaders, which effects that are made alike share.
    pub signature: u64,
    /// It is the built-in `blur`, whose only value is its sigma.
    pub is_blur: bool,
    pub keeps_transparency: bool,
    /// It only recolours, and promises to keep alpha.
    pub keeps_alpha: bool,
    pub adds_light: bool,
    /// A shader of it asks for `pp_srgb`, and so takes linear light and gives what a display shows.
    pub maps_tones: bool,
    pub reads_depth: bool,
    pub reads_original: bool,
    /// Those of its uniforms that follow the time.
    pub timed: Vec<Feed>,
    pub has_history: bool,
}

/// A bound on how far from a pixel an effect reads, through all its stages: the sum of the two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ReadDistance {
    /// In local units.
    pub units: f32,
    /// In the target's pixels.
    pub pixels: f32,
}

/// A blur reads no further than this many sigmas: three for its kernel, and the rest for coarse texels.
const BLUR_READS_SIGMAS: f32 = 6.0;

impl Resolved {
    /// The sigma and the halvings of each stage that is a blur.
    pub fn blurs(&self) -> impl Iterator<Item = (&Formula, u8)> {
        self.stages.iter().filter_map(|stage| match &stage.work {
            Work::Blur { sigma, .. } => Some((sigma, stage.downscale)),
            Work::Shader(_) => None,
        })
    }

    /// Whether what it draws changes with the time, if it has these values.
    pub fn moves(&self, values: &[f32]) -> bool {
        self.timed.iter().any(|feed| match feed {
            Feed::Phase(rate) | Feed::Count(rate) => rate.of(values).iter().any(|&rate| rate != 0.0),
            _ => true,
        })
    }

    /// How many values a use of it has.
    pub fn values_of_use(&self) -> usize {
        self.value_count() as usize + 2 * usize::from(self.maps_tones)
    }

    /// The components of all its parameters.
    pub(super) fn value_count(&self) -> u32 {
        self.spans.last().map_or(0, |span| span.start + span.len)
    }

    /// Where a chain puts `pp_srgb`: after an instance's own values.
    pub fn srgb_span(&self) -> Span {
        Span { start: self.value_count(), len: 2 }
    }

    /// None if it may read its input anywhere. `has_texture` says whether a slot was given a picture.
    pub fn read_distance(&self, values: &[f32], has_texture: impl Fn(u8) -> bool) -> Option<ReadDistance> {
        let mut sum = ReadDistance::default();
        for stage in if self.only_recolors { &[][..] } else { &self.stages } {
            let (units, texels) = match &stage.work {
                Work::Blur { sigma, offset, .. } => {
                    let [x, y] = offset_of(*offset, values);
                    (BLUR_READS_SIGMAS * sigma.evaluate(values) + x.abs().max(y.abs()), 0)
                }
                Work::Shader(shader) => {
                    let mut samplers = shader.shader.reflection().samplers.iter().zip(&shader.samplers);
                    let own_pixel = samplers.all(|(sampler, bound)| {
                        sampler.reads != Reads::Anywhere || bound.texture.is_some_and(&has_texture)
                    });
                    if own_pixel {
                        (0.0, 0)
                    } else {
                        (shader.read_radius.as_ref()?.evaluate(values), shader.read_texels)
                    }
                }
            };
            // Filtering touches a texel more on the way in, and one on the way out.
            let filtered = units > 0.0 || texels > 0 || stage.downscale > 0;
            sum.units += units;
            sum.pixels +=
                (f32::from(texels) + 2.0 * f32::from(filtered)) * f32::from(1u16 << stage.downscale);
        }
        Some(sum)
    }

    pub fn reach(&self, values: &[f32]) -> Sides {
        let spread = self.reach.evaluate(values);
        let [x, y] = offset_of(self.reach_offset, values);
        let side = |offset: f32| (spread + offset).max(0.0);
        Sides { left: side(-x), top: side(-y), right: side(x), bottom: side(y) }
    }

    pub(super) fn find_shaping(&self) -> Vec<u32> {
        let lengths = self.stages.iter().map(|stage| match &stage.work {
            Work::Shader(stage) => (stage.read_radius.as_ref(), None),
            Work::Blur { sigma, offset, .. } => (Some(sigma), *offset),
        });
        let spans = lengths.chain([(Some(&self.reach), self.reach_offset)]).flat_map(|(length, offset)| {
            length.into_iter().flat_map(|length| &length.terms).map(|(_, span)| *span).chain(offset)
        });
        let indices: BTreeSet<u32> = spans.flat_map(|span| span.start..span.start + span.len).collect();
        indices.into_iter().collect()
    }

    /// The stage with this index, which must be a shader.
    pub fn shader_stage(&self, index: u8) -> &ShaderStage {
        match &self.stages[usize::from(index)].work {
            Work::Shader(stage) => stage,
            Work::Blur { .. } => unreachable!("a blur is drawn by the library's own stages"),
        }
    }
}
