//! What the host says about a frame and its chains.

use crate::draw::{BlendFactors, Compare};
use crate::effect::Instance;
use crate::format::LayerFormat;
use crate::geometry::{PixelRect, Rect, Sides, Transform, Viewport};
use crate::picture::Picture;

/// How a chain's result meets its parent: the W3C's blend modes, and `Add`.
///
/// `Normal`, `Add`, `Multiply` and `Screen` need only blend factors. The others copy what is behind the chain,
/// which splits the parent's pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the W3C's names")]
pub enum Blend {
    #[default]
    Normal,
    /// CSS `plus-lighter`: colour and alpha both add.
    Add,
    Multiply,
    Screen,
    Overlay,
    Darken,
    Lighten,
    ColorDodge,
    ColorBurn,
    HardLight,
    SoftLight,
    Difference,
    Exclusion,
    Hue,
    Saturation,
    Color,
    Luminosity,
}

impl Blend {
    /// Every mode with its name, in the order of declaration.
    pub const ALL: &[(Self, &str)] = &[
        (Self::Normal, "normal"),
        (Self::Add, "add"),
        (Self::Multiply, "multiply"),
        (Self::Screen, "screen"),
        (Self::Overlay, "overlay"),
        (Self::Darken, "darken"),
        (Self::Lighten, "lighten"),
        (Self::ColorDodge, "color_dodge"),
        (Self::ColorBurn, "color_burn"),
        (Self::HardLight, "hard_light"),
        (Self::SoftLight, "soft_light"),
        (Self::Difference, "difference"),
        (Self::Exclusion, "exclusion"),
        (Self::Hue, "hue"),
        (Self::Saturation, "saturation"),
        (Self::Color, "color"),
        (Self::Luminosity, "luminosity"),
    ];

    /// The mode with a name such as `color_dodge`.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known)| *known == name).map(|(blend, _)| *blend)
    }

    /// Those of its one or two draws. None if it takes a shader, which reads a copy of the parent.
    pub(crate) fn factors(self) -> Option<&'static [BlendFactors]> {
        match self {
            Self::Normal => Some(&[BlendFactors::Over]),
            Self::Add => Some(&[BlendFactors::Add]),
            Self::Screen => Some(&[BlendFactors::Screen]),
            Self::Multiply => Some(&[BlendFactors::Modulate, BlendFactors::Under]),
            _ => None,
        }
    }

    pub(crate) fn reads_parent(self) -> bool {
        self.factors().is_none()
    }
}

/// What an effect reads outside its input's region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Edge {
    /// Nothing.
    Transparent,
    /// The nearest pixel inside.
    Clamp,
    /// The region's mirror image.
    Mirror,
    /// The region again, as tiles.
    Repeat,
}

/// What of a mask scales a chain's result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MaskMode {
    /// Its alpha.
    #[default]
    Alpha,
    /// The luminance of its colour times its alpha, as in CSS.
    Luminance,
}

/// A test of the parent's stencil. Nothing is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StencilTest {
    /// How `reference & mask` must compare with `stencil & mask`.
    pub compare: Compare,
    /// The reference.
    pub reference: u8,
    /// The bits that count.
    pub mask: u8,
}

/// A test of the parent's depth, with the whole chain at one depth. Nothing is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthTest {
    /// How `depth` must compare with the parent's.
    pub compare: Compare,
    /// The chain's window depth, 0 to 1.
    pub depth: f32,
}

/// The host's state around a chain. Capture ignores it; the composite obeys it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ParentState {
    /// A scissor, in the target's pixels even if the parent is a chain.
    pub scissor: Option<PixelRect>,
    /// A stencil test.
    pub stencil: Option<StencilTest>,
    /// A depth test.
    pub depth: Option<DepthTest>,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl ParentState {
    /// Whether the tests pass where the host has drawn nothing, in a layer whose depth starts at `far_depth`.
    pub(super) fn passes_when_clear(&self, far_depth: f32) -> bool {
        self.depth.is_none_or(|test| test.compare.holds(test.depth, far_depth))
            && self.stencil.is_none_or(|test| test.compare.holds(test.reference & test.mask, 0))
    }
}

/// A chain. The default is a plain group over the whole frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChainDesc<'a> {
    /// What is done to the layer, in order. Those that are not enabled are passed over.
    pub effects: &'a [&'a Instance],
    /// If any is enabled, the layer starts as what lies behind its bounds, passed through these.
    pub backdrop: &'a [&'a Instance],
    /// Where the host draws, in local units. None is the whole frame: a camera chain.
    pub bounds: Option<Rect>,
    /// From local units to the enclosing chain's, or the frame's.
    pub transform: Option<Transform>,
    /// How the result meets the parent.
    pub blend: Blend,
    /// By default transparent. For a camera chain it is mirrored under blurs, and clamped under other shaders.
    pub edge: Option<Edge>,
    /// Cuts the result, in local units.
    pub clip: Option<Rect>,
    /// Rounds the corners of `clip`, or of the bounds if there is none, with a smooth edge: from the top left, clockwise.
    /// Radii that do not fit shrink together.
    pub clip_radius: [f32; 4],
    /// Scales the result. An image is stretched over the bounds, and outside those a mask is 0.
    pub mask: Option<Picture>,
    /// What of the mask counts.
    pub mask_mode: MaskMode,
    /// Keep what the mask would take away, and no more.
    pub invert_mask: bool,
    /// Stretched over the bounds, it stands for the layer: nothing is captured, and nothing may be drawn inside.
    pub source: Option<Picture>,
    /// A hint for inline mode: how far the regions of the chains inside stick out of the bounds, in local units.
    /// The layer is made that large at once, which saves drawing what sticks out into a second image.
    pub spill: Sides,
    /// The layer's attachments; by default the parent's.
    pub format: Option<LayerFormat>,
    /// Give the layer an image of its own, in which every pixel is where it is in the target, so that a host's
    /// own viewports and scissors hold unchanged. It holds nothing that is off screen.
    pub own_image: bool,
    /// What the composite obeys.
    pub parent: ParentState,
    /// Any number but 0 lets the library keep the chain's result while it stands still, and not call its draws. No other
    /// chain of the frame may have it.
    pub id: u64,
    /// With an `id`, a promise: while this stays the same, so do the host's own draws in the chain, in its local units,
    /// and what is in the pictures that it reads. The library notices every other change.
    pub content_version: u64,
    /// Move the chain, with all that is drawn in it, by up to half a pixel of its layer, so that its local origin is on
    /// a whole one. A kept result then serves wherever it slides.
    pub snap: bool,
    /// Capture and filter with this many pixels along each axis for one of the parent's, from 1/16 to 1, and stretch
    /// the result. The chains inside follow. Clip, mask and blend have the parent's resolution. None is 1.
    pub resolution: Option<f32>,
    /// For errors and debuggers.
    pub name: &'a str,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

/// A side layer: a second layer of the innermost chain, with its bounds and its local units. What the host draws there,
/// chains and all, is not shown. The chain reads it where it has a [`Picture::side_layer`] with this number, as its mask or
/// as a texture of an effect. One that is named and never opened is transparent.
///
/// One that the chain's backdrop reads comes before the chain's own draws and chains.
#[derive(Clone, Copy, Debug)]
pub struct SideLayerDesc<'a> {
    /// From 1, which is the default, to [`MAX_SIDE_LAYERS`](crate::MAX_SIDE_LAYERS).
    pub number: u8,
    /// Its attachments, which have alpha; by default those of its chain's layer.
    pub format: Option<LayerFormat>,
    /// As [`ChainDesc::own_image`].
    pub own_image: bool,
    /// As [`ChainDesc::id`]: it is kept like any chain.
    pub id: u64,
    /// As [`ChainDesc::content_version`].
    pub content_version: u64,
    /// For errors and debuggers.
    pub name: &'a str,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Default for SideLayerDesc<'_> {
    fn default() -> Self {
        Self {
            number: 1,
            format: None,
            own_image: false,
            id: 0,
            content_version: 0,
            name: "",
            _non_exhaustive: (),
        }
    }
}

/// How far the picture is turned in the target, clockwise: a surface's pre-rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rotation {
    /// It is upright.
    #[default]
    None,
    /// Its top is at the target's right.
    Cw90,
    /// It is upside down.
    Cw180,
    /// Its top is at the target's left.
    Cw270,
}

/// How a frame lies in its target. Chains are described upright, from the viewport's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// The viewport, just as the host gives it to its graphics API. None is the whole target.
    pub viewport: Option<Viewport>,
    /// For dynamic resolution: only this much of the target, from its first pixel, is drawn to, and it stands for the whole
    /// target in all else. Layers are sized for the whole, so a change of it makes no plan or image anew.
    pub render_size: Option<[u32; 2]>,
    /// The pre-rotation.
    pub rotation: Rotation,
    /// Pixels in one of the frame's units, across and down the upright picture.
    pub scale: [f32; 2],
    /// Seconds, for effects that move.
    pub time: f64,
    /// The attachments of the outermost chains' layers; by default the target's.
    pub layer_format: Option<LayerFormat>,
    /// Near is 1 and far is 0, so layers start with depth 0, and not 1.
    pub reversed_depth: bool,
    /// The host draws what is off screen too, through each layer's [wide viewport](crate::Layer::wide_viewport).
    /// Otherwise effects take what the screen's edge cuts to go on as far as its bounds.
    pub draws_off_screen: bool,
    /// Compile nothing in this frame. A chain whose fused programs are not warm is drawn unfused; if that
    /// needs one that is not warm either, the frame fails.
    pub forbid_compiling: bool,
    /// For a planned or hosted frame: the host may hold a draw back while [`Layer::more_draws`](crate::Layer::more_draws)
    /// says that another of its own comes next, and so make one draw call for many layers of a page. Between the two the
    /// library records nothing, not even the next layer's viewport and scissor.
    pub batches_draws: bool,
    /// For a planned or hosted frame on OpenGL: composites obey the scissor and the stencil test that the host's latest
    /// draw in their pass has left on. The layers of a page share a pass, so a chain in which the host clips like this
    /// needs [an image of its own](ChainDesc::own_image), and other draws leave both tests off.
    pub inherits_gl_tests: bool,
    #[doc(hidden)]
    pub _non_exhaustive: (),
}

impl Default for View {
    fn default() -> Self {
        Self {
            viewport: None,
            render_size: None,
            rotation: Rotation::None,
            scale: [1.0; 2],
            time: 0.0,
            layer_format: None,
            reversed_depth: false,
            draws_off_screen: false,
            forbid_compiling: false,
            batches_draws: false,
            inherits_gl_tests: false,
            _non_exhaustive: (),
        }
    }
}

bitflags::bitflags! {
    /// None changes the picture, but for the rounding that fusion saves.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Optimizations: u32 {
        /// Runs of per-pixel stages, and the composite, become one shader.
        const FUSE = 1;
        /// Small layers share pages, and so passes.
        const ATLAS = 1 << 1;
        /// Images that are never alive together share memory.
        const ALIAS = 1 << 2;
        /// Only what can be seen is drawn, and of a shadow or a glow only the alpha is blurred.
        const CULL = 1 << 3;
        /// Chains with the same structure, or *twins*, share one template of stages and programs, which is kept across
        /// frames. A chain that has only moved since the last frame is not measured again.
        const TWINS = 1 << 4;
        /// Consecutive quads that differ only in their values are one draw call.
        const INSTANCE = 1 << 5;
        /// What does not overlap may change places, so that chains share draws, and share the splits of a pass.
        const REORDER = 1 << 6;
        /// The result of a chain that has an id is kept while it stands still.
        const KEEP = 1 << 7;
    }
}

impl Default for Optimizations {
    fn default() -> Self {
        Self::all()
    }
}
