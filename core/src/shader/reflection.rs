//! What is known about a shader.

/// The uniforms that the library sets to the matrix from local units to clip space.
pub(crate) const PROJECTIONS: [&str; 5] =
    ["CC_MVPMatrix", "CC_PMatrix", "u_MVPMatrix", "u_PMatrix", "pp_projection"];
/// Those that it sets to the identity.
pub(crate) const MODEL_VIEWS: [&str; 3] = ["CC_MVMatrix", "u_MVMatrix", "pp_model_view"];
/// The uniform that tells a Shadertoy shader to do as the site's canvas does, and show its colour whatever its alpha.
pub(crate) const OPAQUE: &str = "pp_opaque";

/// The type of one component of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scalar {
    /// A float.
    Float,
    /// A signed or unsigned integer.
    Int,
    /// A boolean: 0 or 1.
    Bool,
}

/// The corner of an image that coordinates start at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// They grow downward, as on a sprite.
    TopLeft,
    /// They grow upward, as on a texture that OpenGL has drawn to.
    BottomLeft,
}

/// A site whose shaders have no `main`, but a function that the site calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Shadertoy,
    GlTransitions,
}

/// What a shader's source says about which way is up, and about what it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Conventions {
    /// It is in a dialect of OpenGL's.
    pub opengl: bool,
    /// It declares `gl_FragCoord` with `origin_upper_left`.
    pub origin_upper_left: bool,
    pub site: Option<Site>,
}

impl Conventions {
    /// Where `gl_FragCoord` starts.
    pub fn frag_coord(self) -> Origin {
        if self.opengl && !self.origin_upper_left { Origin::BottomLeft } else { Origin::TopLeft }
    }

    /// Where the positions that a vertex shader projects start.
    pub fn position(self) -> Origin {
        if self.opengl { Origin::BottomLeft } else { Origin::TopLeft }
    }
}

/// A uniform of the fragment or the vertex shader; one that both declare is listed once.
/// Blocks and structs are flattened: a member of a block is `member`, one of a struct `light.color`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Uniform {
    pub name: String,
    pub scalar: Scalar,
    /// Components, tightly packed: matrices by columns, arrays element after element.
    pub len: u32,
    /// `len` values from the declaration's initialiser, if it has one.
    pub initial: Option<Vec<f32>>,
    /// Whether any code that runs reads it.
    pub used: bool,
}

/// Where a shader is proven to read one of its samplers. Ordered from the narrowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reads {
    Never,
    /// Only at the pixel that it writes, so the read can become the value of an earlier step.
    OwnPixel,
    Anywhere,
}

/// A `sampler2D` of the fragment shader.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sampler {
    pub name: String,
    pub reads: Reads,
}

#[derive(Debug)]
pub(crate) struct Reflection {
    /// The fragment shader's name.
    pub name: String,
    pub uniforms: Vec<Uniform>,
    /// At most [`super::MAX_TEXTURES`]. Those that the library declares for legacy shaders are listed only if used.
    pub samplers: Vec<Sampler>,
    pub conventions: Conventions,
    /// Its vertex shader takes positions in local units. Any other takes clip space, which runs the way that
    /// texture coordinates do, since it may well derive them from it.
    pub projects: bool,
    /// It has a vertex shader that does more than pass the quad through. Its step must be a recipe's only one.
    pub custom_vertex: bool,
    /// An upper bound on the floats that a step of it adds to [`super::Program::fragment_values`], given
    /// that every sampler reads a texture of its own.
    pub max_floats: u32,
}
