//! How an effect is described. The built-in effects use nothing else.

use crate::draw::Filter;
use crate::format::Format;
use crate::shader::{Origin, Scalar, Shader};

/// A value that each use of an effect can set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// The name of its uniform.
    pub name: String,
    /// The type of its components.
    pub scalar: Scalar,
    /// One value for each component: matrices by columns, arrays element after element.
    pub default: Vec<f32>,
    /// The least and the greatest value of a component.
    pub range: [f32; 2],
}

impl Parameter {
    /// No parameter may be larger than this, or less than its negative.
    pub const LIMIT: f32 = 1e18;

    /// A parameter of floats with no range of its own.
    pub fn new(name: &str, default: &[f32]) -> Self {
        let range = [-Self::LIMIT, Self::LIMIT];
        Self { name: name.into(), scalar: Scalar::Float, default: default.into(), range }
    }

    /// The same, from `min` to `max`.
    pub fn within(self, min: f32, max: f32) -> Self {
        Self { range: [min, max], ..self }
    }
}

/// A length in local units that follows an effect's parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Length {
    /// The part that is always there.
    pub constant: f32,
    /// Each adds a factor times the magnitude of the parameter with this name.
    pub terms: Vec<(f32, String)>,
}

impl Length {
    /// `factor` times the magnitude of a parameter.
    pub fn of(factor: f32, parameter: &str) -> Self {
        Self { constant: 0.0, terms: vec![(factor, parameter.into())] }
    }
}

impl From<f32> for Length {
    fn from(constant: f32) -> Self {
        Self { constant, terms: Vec::new() }
    }
}

impl std::ops::Add for Length {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.constant += other.constant;
        self.terms.extend(other.terms);
        self
    }
}

/// What a stage reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// The result of the stage before; for the first stage, the effect's input.
    Previous,
    /// The effect's input.
    Source,
    /// The result of an earlier stage, by its index.
    Stage(usize),
    /// The chain's layer, before any effect.
    Original,
    /// The depth of the chain's layer, in red.
    Depth,
    /// What a stage wrote the last time that this use of the effect was drawn, where it was on screen then.
    /// It is transparent at first.
    History(usize),
    /// A texture that each use of the effect must be given, under the sampler's name.
    Texture,
}

/// A shader, and how a stage runs it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ShaderOperation {
    pub shader: Shader,
    /// What samplers read, by name. Any other reads [`Input::Previous`], unless it is given a texture.
    pub inputs: Vec<(String, Input)>,
    /// How far from its own pixel it reads. With none, a shader that is not proven to read only its own
    /// pixel is given its whole input, seen or not.
    pub read_radius: Option<Length>,
    /// How many of its own texels further than that it reads.
    pub read_texels: u16,
    /// It is a blur, and reads the edge that blurs do.
    pub blurs: bool,
    /// It reads and writes straight colour, not premultiplied.
    pub straight_alpha: bool,
    /// It keeps alpha, and each colour channel is a mean of those that it reads. Only built-in effects promise this.
    pub mixes_channels: bool,
    /// How it samples all but textures.
    pub filter: Filter,
    /// Where its texture coordinates start, if not by the rule of its dialect.
    pub origin: Option<Origin>,
}

/// What a stage does.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Operation {
    /// Runs a shader at every pixel of the effect's region.
    Shader(ShaderOperation),
    /// A Gaussian blur, in as many passes and at as low a resolution as its size calls for.
    Blur {
        /// What is blurred.
        input: Input,
        /// The standard deviation.
        sigma: Length,
        /// A parameter of two components by which the result is moved.
        offset: Option<String>,
        /// Nothing reads the result's colour.
        alpha_only: bool,
    },
}

/// One image that an effect makes: by default at the layer's resolution, and in a format that holds all that the
/// layer or the chain's source does. In an effect that has a history the default has at least half floats' precision.
///
/// [`Effect::new`](super::Effect::new) refuses a blur that was given a shader's settings, and the other way round.
#[derive(Clone, Debug, PartialEq)]
pub struct StageDesc {
    pub(crate) operation: Operation,
    pub(crate) downscale: u8,
    pub(crate) format: Option<Format>,
    /// A method that was called on it, and is for the other kind of stage.
    pub(crate) misused: Option<&'static str>,
}

impl StageDesc {
    /// Runs a shader at every pixel of the effect's region. Its samplers read [`Input::Previous`], unless they are
    /// given a texture.
    pub fn shader(shader: Shader) -> Self {
        let (inputs, read_radius, read_texels, blurs, straight_alpha, filter, origin) = Default::default();
        Operation::Shader(ShaderOperation {
            shader,
            inputs,
            read_radius,
            read_texels,
            blurs,
            straight_alpha,
            mixes_channels: false,
            filter,
            origin,
        })
        .into()
    }

    /// A Gaussian blur, in as many passes and at as low a resolution as its standard deviation calls for.
    pub fn blur(input: Input, sigma: Length) -> Self {
        Operation::Blur { input, sigma, offset: None, alpha_only: false }.into()
    }

    /// The same for a silhouette, whose colour no stage reads: it takes a quarter of the memory.
    pub(crate) fn alpha_blur(input: Input, sigma: Length) -> Self {
        Operation::Blur { input, sigma, offset: None, alpha_only: true }.into()
    }

    /// Changes a shader's settings. `method` is for the error, if this is a blur.
    fn configured(mut self, method: &'static str, change: impl FnOnce(&mut ShaderOperation)) -> Self {
        match &mut self.operation {
            Operation::Shader(shader) => change(shader),
            Operation::Blur { .. } => self.misused = Some(method),
        }
        self
    }

    /// The same, with the shader's sampler of this name reading `from`.
    pub fn reading(self, sampler: &str, from: Input) -> Self {
        self.configured("reading", |shader| shader.inputs.push((sampler.into(), from)))
    }

    /// The same, with a shader that reads no further than `radius` from its own pixel. Without it, one that is not
    /// proven to read only that pixel is given its whole input, seen or not.
    pub fn reading_within(self, radius: Length) -> Self {
        self.configured("reading_within", |shader| shader.read_radius = Some(radius))
    }

    /// The same, with a shader that steps by `pp_texel`, and reads up to `texels` of them beyond any radius.
    pub fn reading_texels(self, texels: u16) -> Self {
        self.configured("reading_texels", |shader| {
            shader.read_radius.get_or_insert_default();
            shader.read_texels = texels;
        })
    }

    /// The same, with a shader that is a blur: on a camera chain that names no edge, it reads the mirror image.
    pub fn blurring(self) -> Self {
        self.configured("blurring", |shader| shader.blurs = true)
    }

    /// The same, with a shader that reads the nearest texel.
    pub fn unfiltered(self) -> Self {
        self.configured("unfiltered", |shader| shader.filter = Filter::Nearest)
    }

    /// The same, with a shader that [mixes channels](ShaderOperation::mixes_channels).
    pub(super) fn mixing_channels(self) -> Self {
        self.configured("mixing_channels", |shader| shader.mixes_channels = true)
    }

    /// The same, with a shader that works on straight colour.
    pub fn straight(self) -> Self {
        self.configured("straight", |shader| shader.straight_alpha = true)
    }

    /// The same, with a shader whose texture coordinates start at `origin` on any chain; see
    /// [`ShaderOptions::origin`].
    pub fn with_origin(self, origin: Origin) -> Self {
        self.configured("with_origin", |shader| shader.origin = Some(origin))
    }

    /// The same, with a blur whose result is moved by a parameter of two components.
    pub fn moved_by(mut self, parameter: &str) -> Self {
        match &mut self.operation {
            Operation::Blur { offset, .. } => *offset = Some(parameter.into()),
            _ => self.misused = Some("moved_by"),
        }
        self
    }

    /// The same, with its resolution halved so many times.
    pub fn downscaled(self, halvings: u8) -> Self {
        Self { downscale: halvings, ..self }
    }

    /// The same, in a format of its own.
    pub fn in_format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }
}

impl From<Operation> for StageDesc {
    fn from(operation: Operation) -> Self {
        Self { operation, downscale: 0, format: None, misused: None }
    }
}

/// An effect: stages, of which the last is the result.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EffectDesc {
    /// For errors and debuggers.
    pub name: String,
    /// What it does, in a line, for lists of effects.
    pub summary: String,
    /// At least one.
    pub stages: Vec<StageDesc>,
    /// Defaults and ranges. The shaders' other uniforms are parameters too, that start as they are initialised.
    pub parameters: Vec<Parameter>,
    /// How far it draws beyond its input.
    pub reach: Length,
    /// A parameter of two components that moves the reach, as a shadow's offset does.
    pub reach_offset: Option<String>,
    /// A promise that it draws nothing further than its reach from what is not transparent. Without it, a
    /// chain that is turned or skewed spends a few instructions a pixel on cutting the result to its region.
    pub keeps_transparency: bool,
    /// A promise that each pixel keeps its alpha. A shadow or a glow after it is then blurred from its input, so that
    /// it need not be drawn in a pass of its own.
    pub keeps_alpha: bool,
    /// It adds light: colour with no alpha, as a bloom does. On a float layer, later effects on straight colour would
    /// otherwise take light over a soft edge for a very bright colour with little alpha.
    pub adds_light: bool,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// What [`super::Effect::from_shader`] cannot learn from the shader.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShaderOptions {
    /// How far it draws beyond its input, in local units.
    pub reach: f32,
    /// How far from its own pixel it reads, if that is known: unseen parts of the layer are then not drawn.
    pub read_radius: Option<f32>,
    /// It reads and writes straight colour, not premultiplied. Without this, a Shadertoy shader's result is opaque.
    pub straight_alpha: bool,
    /// How it samples its input.
    pub filter: Filter,
    /// Where its texture coordinates start, and its textures' first rows lie. By default that is the top left, but for
    /// GLSL before 4.50 on a camera chain that captures: there it is the bottom left, as on a render texture. Some
    /// dialects have [their own](Shader::origin), and always see textures upright.
    pub origin: Option<Origin>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}
