//! A linked program, and the values that a draw must give it.

use std::ops::Range;

use super::Shader;

/// A vertex and a fragment module, in SPIR-V 1.0, with this interface and no other:
///
/// | Stage | Declaration |
/// |---|---|
/// | vertex | `layout(location = 0) in vec2 pp_corner`: (0,0), (1,0), (0,1), (1,1) as a strip |
/// | vertex | `layout(set = 0, binding = 0) uniform PpVertex { vec4 pp_vertex[N]; }` |
/// | fragment | `layout(set = 0, binding = 1) uniform PpFragment { vec4 pp_fragment[N]; }`, unless N is 0 |
/// | fragment | `layout(set = 1, binding = n) uniform sampler2D pp_texture<n>` |
/// | fragment | `layout(location = 0) out vec4`: premultiplied |
///
/// The arrays hold the listed values one after another, with no padding but at the end. The
/// [instanced](super::instanced) form of a program takes some of them as further attributes.
#[derive(Debug)]
pub(crate) struct Program {
    /// For debuggers and errors: its shaders' names.
    pub name: String,
    pub vertex: Vec<u32>,
    pub fragment: Vec<u32>,
    /// Only what the code reads is listed.
    pub vertex_values: Vec<Value>,
    pub fragment_values: Vec<Value>,
    /// N of each array.
    pub vertex_vectors: u32,
    pub fragment_vectors: u32,
    pub textures: u32,
    /// The locations that its varyings span.
    pub varyings: u32,
    /// Its vertex attributes after the corner. Only an instanced form has any.
    pub attributes: u32,
    /// Where the vertex and the fragment module read each of their values. Empty once a module is rewritten.
    pub reads: [Vec<ValueReads>; 2],
}

impl Program {
    /// A program with the same interface, for rewritten modules to be put in.
    pub fn without_code(&self) -> Self {
        Self {
            name: self.name.clone(),
            vertex: Vec::new(),
            fragment: Vec::new(),
            vertex_values: self.vertex_values.clone(),
            fragment_values: self.fragment_values.clone(),
            reads: Default::default(),
            ..*self
        }
    }
}

/// How a module reads one value from its uniform array.
#[derive(Debug)]
pub(crate) struct ValueReads {
    pub value: Value,
    /// Its place in the array.
    pub floats: Range<u32>,
    /// The id of each pointer that it is loaded through, and the index of the vector that this points to.
    pub loads: Vec<(u32, u32)>,
    /// It is also read at an index that the shader computes.
    pub is_indexed: bool,
}

/// A run of floats that a program reads.
///
/// A *map* is 6 floats in the order of [`crate::Transform`]. The *quad* is the unit square that `pp_corner`
/// spans. *Texture coordinates* are normalised over the whole image. *uv* is what a step's shader sees, and
/// its *grid* the pixels of the image that it believes it has; both already start at their origins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// 4: the quad in clip space, as x, y, width, height.
    Quad,
    /// 1.
    Opacity,
    /// All components of one of a step's [`super::Reflection::uniforms`].
    Uniform { step: u8, index: u16 },
    /// A map from the quad to a step's uv.
    QuadToUv { step: u8 },
    /// A map from the quad to `gl_FragCoord`: a step's grid, from that built-in's origin.
    QuadToGrid { step: u8 },
    /// A map from the quad to local units from the bounds' top left corner: `pp_position()`.
    QuadToLocal,
    /// 4: columns of the matrix that takes a step of `gl_FragCoord` to target pixels: `dFdx`, `dFdy`.
    GridAxes { step: u8 },
    /// 2: `textureSize` of a step's sampler.
    GridSize { step: u8, sampler: u8 },
    /// A map from the quad to texture coordinates: the read at a step's own pixel.
    QuadToTexture { texture: u8 },
    /// A map from a step's uv to texture coordinates.
    UvToTexture { step: u8, texture: u8 },
    /// A map from a sampler's grid to texture coordinates: `texelFetch(n)` reads at `n + 0.5`, and a
    /// constant texel offset goes through its linear part.
    GridToTexture { step: u8, texture: u8 },
    /// The same, with the grid starting where `gl_FragCoord` does.
    FragCoordToTexture { step: u8, texture: u8 },
    /// 4: columns of the matrix that takes an offset of `pp_tap` to one in texture coordinates.
    TapToTexture { step: u8, texture: u8 },
    /// 4: the texture coordinates of the centres of the window's first and last texel.
    Window { texture: u8 },
    /// 4: the same of the image that the window is a part of.
    Region { texture: u8 },
    /// A map from texture coordinates to a plane in which each unit square is one copy of what repeats.
    Tile { texture: u8 },
    /// 4: columns of the matrix that takes a step in that plane back.
    TileSteps { texture: u8 },
    /// 1: the [number](super::Boundary::number) of the texture's boundary.
    Edge { texture: u8 },
    /// 1: whether an effect has added light to what a float step reads, as 0 or 1.
    HoldsLight { step: u8 },
    /// 2: the texture's size in texels.
    TextureSize { texture: u8 },
    /// 4, for a custom vertex shader: the uv of the corners that it is run at, as u, v, width, height.
    VertexUv,
    /// 4, for a custom vertex shader: `a_position.xy` at the same corners, in the same form.
    VertexPosition,
    /// For a custom vertex shader, a map to the quad from its `gl_Position.xy / w`, which is -1..1 over the bounds.
    ClipToQuad,
}

impl Value {
    /// Whether it tells where or how strongly a quad is drawn, and is not a parameter, a size or a choice that a shader
    /// may test. An error in the last bits of such a value does not show.
    pub fn is_placement(self) -> bool {
        !matches!(
            self,
            Self::Uniform { .. } | Self::GridSize { .. } | Self::Edge { .. } | Self::HoldsLight { .. }
        )
    }

    /// How many floats it takes. `shader_of` gives a step's shader.
    pub fn len<'a>(self, shader_of: impl FnOnce(u8) -> &'a Shader) -> u32 {
        match self {
            Self::Uniform { step, index } => shader_of(step).reflection().uniforms[usize::from(index)].len,
            Self::Opacity | Self::Edge { .. } | Self::HoldsLight { .. } => 1,
            Self::GridSize { .. } | Self::TextureSize { .. } => 2,
            Self::Quad
            | Self::GridAxes { .. }
            | Self::TapToTexture { .. }
            | Self::Window { .. }
            | Self::Region { .. }
            | Self::TileSteps { .. }
            | Self::VertexUv
            | Self::VertexPosition => 4,
            Self::QuadToUv { .. }
            | Self::QuadToGrid { .. }
            | Self::QuadToLocal
            | Self::QuadToTexture { .. }
            | Self::UvToTexture { .. }
            | Self::GridToTexture { .. }
            | Self::FragCoordToTexture { .. }
            | Self::Tile { .. }
            | Self::ClipToQuad => 6,
        }
    }
}
