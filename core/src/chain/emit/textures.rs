//! Where the texels are that a quad reads.

use crate::chain::description::Chain;
use crate::chain::layout::{Placed, StageExtent, StageId};
use crate::chain::output::Surface;
use crate::chain::schedule::Slot;
use crate::chain::template::{Input, Role, Stage};
use crate::chain::tree::Tree;
use crate::space::{Affine, Area, Bounds, Page, Texels};

/// A copy has no clear texel around it, and even a weight of 0 would let a NaN through. Its window keeps
/// filtering this many texels away from what is outside.
const COPY_INSET: f64 = 1.0 / 512.0;

/// One chain's stages, as things to read.
#[derive(Clone, Copy)]
pub(super) struct Textures<'a> {
    pub tree: &'a Tree,
    pub chain: &'a Chain,
    /// They are indexed as in the template. `first` is the id of stage 0.
    pub stages: &'a [Stage],
    pub extents: &'a [StageExtent],
    pub first: StageId,
    /// Those of all the tree's stages, and what they are on.
    pub slots: &'a [Slot],
    pub surfaces: &'a [Surface],
}

/// What a texture is.
#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Surface(&'a Surface),
    Picture(&'a Placed),
}

/// One texture of a quad.
pub(super) struct Sampled<'a> {
    pub source: Source<'a>,
    pub size: [f64; 2],
    /// The texels that hold what is read.
    pub window: Area<Page>,
    /// A pixel of the target times `scale`, plus `offset`, is the texel that is read for it. For a picture it is still a
    /// pixel.
    scale: [f64; 2],
    offset: [f64; 2],
    is_copy: bool,
}

#[cold]
fn side_result<'a>(tree: &'a Tree, chain: &Chain, number: u8) -> (StageId, &'a Stage) {
    let (_, side) = tree.side_layer(chain, number).expect("a side layer that is read is seen");
    let result = side.extents.template.result();
    (side.extents.first + result, &side.extents.template.stages[result as usize])
}

impl<'a> Textures<'a> {
    /// The picture that the stage with this index is, if it is one.
    #[inline]
    pub fn picture(&self, stage: u32) -> Option<&'a Placed> {
        let is_picture = matches!(self.stages[stage as usize].role, Role::Picture(_));
        is_picture.then(|| &self.tree.extents.pictures[self.extents[stage as usize].data as usize])
    }

    /// The stage that has the texels of the one with this index, with its slot and those of its texels that are read. It is
    /// that stage itself, unless that stands for a side layer.
    #[inline(always)]
    pub fn holder(&self, index: u32) -> (&'a Stage, Slot, Area<Texels>) {
        let (stage, id) = (&self.stages[index as usize], self.first + index);
        let Role::SideLayer(number) = stage.role else {
            return (stage, self.slots[id as usize], self.tree.need(id));
        };
        let (result, stage) = side_result(self.tree, self.chain, number);
        (stage, self.slots[result as usize], self.tree.need(id).clamp_to(self.tree.need(result)))
    }

    #[inline(always)]
    pub fn sampled(&self, input: &Input) -> Sampled<'a> {
        let (index, mut scale, mut offset) = (input.read.stage, [1.0; 2], [0.0; 2]);
        if input.read.shifted {
            offset = self.extents[input.reader as usize].shift.map(|length| -f64::from(length));
        }
        if let Some(picture) = self.picture(index) {
            let (source, size) =
                (Source::Picture(picture), [picture.desc.width, picture.desc.height].map(f64::from));
            return Sampled { source, size, window: picture.part, scale, offset, is_copy: false };
        }
        let (stage, slot, texels) = self.holder(index);
        if !stage.has_pixels() {
            let Affine { x, y, origin } = stage.to_pixels(self.tree.description(), self.chain);
            scale = [x[0], y[1]].map(f64::recip);
            offset = [0, 1].map(|axis| (offset[axis] - origin[axis]) * scale[axis]);
        }
        let surface = &self.surfaces[slot.surface as usize];
        Sampled {
            source: Source::Surface(surface),
            size: surface.size.map(|side| f64::from(side as i32)),
            window: texels.in_page(slot.zero),
            scale,
            offset: [0, 1].map(|axis| offset[axis] + f64::from(slot.zero[axis])),
            is_copy: matches!(stage.role, Role::ParentCopy | Role::Kept),
        }
    }
}

impl Sampled<'_> {
    /// From the target's pixels to the texture coordinates that are read for them.
    pub fn to_texture(&self) -> Affine {
        self.after(Affine::IDENTITY)
    }

    /// The same from whatever `to_pixels` starts at.
    #[inline(always)]
    pub fn after(&self, to_pixels: Affine) -> Affine {
        let scaled = |vector: [f64; 2]| [0, 1].map(|axis| vector[axis] * self.scale[axis]);
        let origin = [0, 1].map(|axis| scaled(to_pixels.origin)[axis] + self.offset[axis]);
        let mut to_texels = Affine { x: scaled(to_pixels.x), y: scaled(to_pixels.y), origin };
        if let Source::Picture(picture) = self.source {
            to_texels = to_texels.then(&picture.to_texels);
        }
        let normal = |vector: [f64; 2]| [0, 1].map(|axis| vector[axis] / self.size[axis]);
        Affine { x: normal(to_texels.x), y: normal(to_texels.y), origin: normal(to_texels.origin) }
    }

    /// The texture coordinates of the centres of the first and the last of some texels.
    #[inline(always)]
    pub fn centres(&self, Bounds { min, max }: Bounds) -> [f64; 4] {
        let mut inset = [0.5; 2];
        if self.is_copy {
            inset = [0, 1].map(|axis| if max[axis] - min[axis] > 1.0 { 0.5 + COPY_INSET } else { 0.5 });
        }
        let first = [0, 1].map(|axis| (min[axis] + inset[axis]) / self.size[axis]);
        let last = [0, 1].map(|axis| (max[axis] - inset[axis]) / self.size[axis]);
        [first[0], first[1], last[0], last[1]]
    }
}
