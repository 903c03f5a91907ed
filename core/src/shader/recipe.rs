//! What to link: the key of the program cache.

use arrayvec::ArrayVec;

use super::Shader;

/// The most textures that a program reads, and the most samplers that a shader has: what ES 2.0 promises.
pub(crate) const MAX_TEXTURES: usize = 8;
/// The most shaders in one program.
pub(crate) const MAX_STEPS: usize = 16;

/// Shaders that run one after another at each pixel of a quad.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Recipe {
    /// The last step's result is the program's. With no step, it is texture 0 at the pixel.
    pub steps: ArrayVec<Step, MAX_STEPS>,
    /// How each texture ends.
    pub textures: ArrayVec<Boundary, MAX_TEXTURES>,
    /// Multiply the result by [`super::Value::Opacity`].
    pub opacity: bool,
    /// Bit `n`: texture `n` has one channel, which is alpha. Its colour is black.
    pub alpha_textures: u8,
    /// The attachment is such an image.
    pub alpha_output: bool,
}

#[cfg(all(test, feature = "glsl"))]
impl Recipe {
    /// One shader, whose sampler `n` reads texture `n`.
    pub(super) fn of(shader: &Shader, boundary: Boundary) -> Self {
        let sources = std::array::from_fn(|n| Source::Texture(n as u8));
        let step = Step {
            shader: shader.clone(),
            sources,
            straight_inputs: 0,
            straight_output: false,
            storage: Storage::Unorm,
        };
        let textures = shader.reflection().samplers.iter().map(|_| boundary).collect();
        Self { steps: [step].into_iter().collect(), textures, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub shader: Shader,
    /// What each of the shader's samplers reads. Anything will do for one that is never read.
    pub sources: [Source; MAX_TEXTURES],
    /// Bit `n`: sampler `n` gets straight colour, divided by alpha after filtering.
    pub straight_inputs: u8,
    /// The shader writes straight colour, which is clamped and then premultiplied.
    pub straight_output: bool,
    pub storage: Storage,
}

/// The kind of image that a step's result stands for, whether or not it is fused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Storage {
    /// All channels are clamped to 0..1.
    Unorm,
    /// The same, but the result is a mean of values within that range, and needs no clamp.
    Mean,
    /// Only straight alpha is clamped.
    Float,
    /// Clamped, and rounded down to 8 bits. Rounded to the nearest, a history that fades would stop short of 0.
    Truncated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// An earlier step's result. Only for a sampler that reads [`super::Reads::OwnPixel`].
    Step(u8),
    /// An index into [`Recipe::textures`].
    Texture(u8),
    /// Transparent black everywhere.
    Nothing,
}

/// What lies outside a texture's [`super::Value::Window`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Boundary {
    /// There is no window: reads stay inside by construction, or the sampler wraps them.
    Open,
    /// Transparent texels, which filtering blends in over the last half texel.
    Transparent,
    /// The nearest texel inside up to the window's edge, and transparent from there on: a sprite's quad.
    Cut,
    /// The nearest texel inside.
    Clamp,
    /// The window's mirror image, repeated.
    Mirror,
    /// The window's image, repeated as [`super::Value::Tile`] says. Filtering does not cross from one copy to the next, so
    /// the window should hold a texel more on each side.
    Repeat,
    /// One of the four before that, as [`super::Value::Edge`] says. It is slower, but one program serves every edge, and the
    /// window may be less than the image: up to its [`super::Value::Region`] the nearest texel stands in.
    Any,
}

impl Boundary {
    /// The floats that [`Self::Any`] reads and no other does.
    pub const FLOATS_OF_ANY: u32 = 5;
    /// The same for [`Self::Repeat`].
    pub const FLOATS_OF_REPEAT: u32 = 10;

    /// Its [`super::Value::Edge`].
    pub fn number(self) -> f32 {
        f32::from(self as u8)
    }
}
