//! A stage is an image that a chain could need. Most never get memory: they are culled, or fused.
//!
//! The enums nest, and every frame matches on them. `repr(u8)` gives each a tag of its own, which is one load to read.

use crate::chain::desc::Blend;
use crate::chain::description::{Chain, Description};
use crate::chain::settings::MAX_EFFECTS;
use crate::draw::Filter;
use crate::format::Format;
use crate::shader::{Boundary, Storage};
use crate::space::{Affine, Scaling};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(in crate::chain) enum Role {
    /// The layer: the host draws it.
    Capture,
    /// A copy of the parent's layer, as it is when the chain begins.
    ParentCopy,
    /// A checkpoint that an earlier frame has kept, in place of the layer and of the effects before it.
    Kept,
    /// An image from outside the frame.
    Picture(PictureSource),
    /// The result of the chain's side layer with this number. That has the image.
    SideLayer(u8),
    /// A shader draws it.
    Shader(Task),
    /// Draws what it reads into the chain's own layer, before anything else: the filtered backdrop.
    Seed,
    /// Draws what it reads into the parent's layer. It is a chain's last stage.
    Composite,
}

/// Here and below, `use_index` counts through the chain's effects and then its backdrop's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub(in crate::chain) enum PictureSource {
    Source,
    Mask,
    /// The texture in a slot, as the effect's stage with this number sees it.
    Texture {
        use_index: u8,
        stage: u8,
        slot: u8,
    },
    History {
        use_index: u8,
        stage: u8,
    },
}

/// What a shader stage does. All but the first are the library's own, and read their source through sampler 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(in crate::chain) enum Task {
    /// A stage of a use of an effect.
    Effect {
        use_index: u8,
        stage: u8,
    },
    Copy,
    Premultiply,
    /// Halves the resolution with a tent filter; or brings a backdrop to a stretched chain's resolution, with a box.
    Downsample,
    /// The first or the second line of the blur with this index in the key, and the library's stage that has its taps.
    BlurLine {
        blur: u16,
        line: u8,
        stage: u8,
    },
    /// Brings a blur's lines to the grid of its result, and moves them by its offset.
    Resample {
        blur: u16,
    },
    Clip(ClipTo),
    /// Continues a layer past the screen's edge.
    Extend,
    /// Clamps or mirrors at the sides of a turned region, or repeats any region, for a use of an effect.
    Fold {
        use_index: u8,
    },
    /// The same for a side layer, which otherwise clamps.
    FoldSideLayer {
        repeats: bool,
    },
    /// Its second sampler is the mask.
    Mask,
    /// Its second sampler is the copy of the parent.
    Blend(Blend),
    /// Cuts to a round clip. It is no stage, but the last step of a composite.
    Round,
}

/// A rectangle in the chain's local units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(in crate::chain) enum ClipTo {
    Bounds,
    Clip,
    /// The region after a use of an effect.
    Region {
        use_index: u8,
    },
}

/// A rectangle of the target's pixels that the meaning of a chain gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(in crate::chain) enum Region {
    /// The bounds, as far as they are on screen.
    Backdrop,
    /// `Backdrop` in the parent's pixels. `Masked` and `Result` are in those too.
    BackdropInParent,
    /// The bounds alone, which a side layer has.
    Bounds,
    /// The same, and what a fold adds around them.
    FoldedBounds { repeats: bool },
    /// The bounds, and the regions of the chains inside.
    Layer,
    /// The same, as far as the target goes.
    LayerInTarget,
    /// The region before a use, grown by its reach.
    Grown { use_index: u8 },
    /// The same, and all that the use reads around it.
    Folded { use_index: u8 },
    /// The last effect's, cut to the bounds unless the mask is inverted.
    Masked,
    /// What the composite covers: that, cut by any clip.
    Result,
}

impl Region {
    /// Its place in a table of one chain's regions. Only a chain's effects grow or fold, and not its backdrop's.
    #[inline(always)]
    pub fn index(self) -> u8 {
        const _: () = assert!(9 + 2 * MAX_EFFECTS <= 256);
        match self {
            Self::Backdrop => 0,
            Self::BackdropInParent => 1,
            Self::Bounds => 2,
            Self::FoldedBounds { repeats } => 3 + u8::from(repeats),
            Self::Layer => 5,
            Self::LayerInTarget => 6,
            Self::Masked => 7,
            Self::Result => 8,
            Self::Grown { use_index } => 9 + 2 * use_index,
            Self::Folded { use_index } => 10 + 2 * use_index,
        }
    }
}

/// The rule for a stage's extent: the texels that it has a value at. What lies outside is for each reader's
/// [`Boundary`] to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(in crate::chain) enum Extent {
    Region(Region),
    /// Where its picture lies.
    Picture,
    Everywhere,
    /// The others follow from the extent of the one stage that it reads. This is the same.
    Input,
    /// On a coarser grid, and two texels more, so that the outermost holds nothing but what lies beyond the edge.
    InputHalved,
    /// On a coarser grid, of which it is whole texels.
    InputHalvedExactly,
    /// Grown by how far it reads.
    InputSpread,
    /// With no end along an axis.
    InputEndless {
        axis: u8,
    },
}

/// How far from its own pixel a stage reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) enum Radius {
    OwnPixel,
    /// Within a distance that `layout` works out.
    Within,
    /// Within that distance of its own pixel, or of the nearest one on screen.
    TowardScreen,
    Anywhere,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct Read {
    /// The index of the stage that is read, which comes before its reader.
    pub stage: u32,
    /// Bit `n` is set if the shader's sampler `n` reads this.
    pub samplers: u8,
    pub radius: Radius,
    /// What is read is moved: by a blur's offset, or by about half a texel in staggered lines.
    pub shifted: bool,
    pub boundary: Boundary,
    pub filter: Filter,
    /// It reads a capture's depth, not its colour.
    pub depth: bool,
    /// The reader's extent lies within that of what it reads, on the same grid, wherever the chain is.
    pub is_contained: bool,
}

impl Read {
    /// Sampler 0 reads `stage` at its own pixel.
    pub(super) fn of(stage: u32, boundary: Boundary) -> Self {
        let (radius, filter) = (Radius::OwnPixel, Filter::Linear);
        Self {
            stage,
            samplers: 1,
            radius,
            shifted: false,
            boundary,
            filter,
            depth: false,
            is_contained: false,
        }
    }

    /// The same, with this filter. Unfiltered, an image does not fade into what is outside it either.
    pub(super) fn filtered(self, filter: Filter) -> Self {
        let sharp = filter == Filter::Nearest && self.boundary == Boundary::Transparent;
        Self { filter, boundary: if sharp { Boundary::Cut } else { self.boundary }, ..self }
    }

    /// Whether each texel of the reader reads the one texel that is in its place.
    pub fn is_texel_for_texel(&self) -> bool {
        self.radius == Radius::OwnPixel && !self.shifted && self.is_contained
    }
}

#[derive(Debug)]
pub(in crate::chain) struct Stage {
    pub role: Role,
    pub extent: Extent,
    /// Its grid: a texel is `2^shrink` target pixels along each axis, and texel 0 starts where
    /// [`crate::chain::Screen::grid_origin`] says.
    pub shrink: [u8; 2],
    /// Its chain is stretched, and its texels are not that grid but the parent's pixels.
    pub in_parent: bool,
    pub format: Format,
    pub storage: Storage,
    /// Nothing reads its colour.
    pub alpha_only: bool,
    pub reads: Vec<Read>,
    /// A later frame reads it as the history of this use and stage of an effect.
    pub history: Option<(u8, u8)>,
    /// It is a checkpoint, which is copied for later frames, or read back.
    pub is_checkpoint: bool,
    /// `layout` has more to work out for it than a region at full resolution: another extent, a radius, a shift or uniforms.
    pub is_measured: bool,
    /// Otherwise, the [index](Region::index) of that region.
    pub region: u8,
    /// It is, or reads, a copy of the parent, which holds only what is needed of it.
    pub follows_parent: bool,
}

impl Stage {
    /// Target pixels in one of its texels.
    pub fn texel(&self) -> [f64; 2] {
        self.shrink.map(|shrink| f64::from(1u32 << shrink))
    }

    /// Whether its texels are its chain's pixels.
    #[inline(always)]
    pub fn has_pixels(&self) -> bool {
        self.shrink == [0; 2] && !self.in_parent
    }

    /// From its texels to the pixels of `chain`, whose stage it is.
    #[inline]
    pub fn to_pixels(&self, description: &Description, chain: &Chain) -> Scaling {
        match self.in_parent {
            true => {
                let Affine { x: [across, _], y: [_, down], origin } = description.to_parent(chain);
                Scaling { scale: [across, down], offset: origin }.inverse()
            }
            false => description.screen_of(chain).grid_to_pixels(self.shrink),
        }
    }

    /// Whether its slot is filled by a copy, and so has no clear texel around it.
    pub fn is_copy(&self) -> bool {
        matches!(self.role, Role::ParentCopy | Role::Kept)
    }

    pub fn task(&self) -> Option<Task> {
        if let Role::Shader(task) = self.role { Some(task) } else { None }
    }
}
