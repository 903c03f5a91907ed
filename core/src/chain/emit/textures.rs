//! Where the texels are that a quad reads.

use crate::chain::description::Chain;
use crate::chain::layout::{ChainExtents, Placed, StageExtent, StageId};
use crate::chain::output::Surface;
use crate::chain::schedule::Slot;
use crate::chain::template::{Input, OwnStage, Role, Stage};
use crate::chain::tree::Tree;
use crate::space::{Affine, Area, Bounds, Page, Scaling, Texels};

/// A copy has no clear texel around it, and even a weight of 0 would let a NaN through. Its window keeps
/// filtering this many texels away from what is outside.
const COPY_INSET: f64 = 1.0 / 512.0;

/// One chain's stages, as things to read. They are named by their indices in its template.
#[derive(Clone, Copy)]
pub(super) struct Textures<'a> {
    pub tree: &'a Tree,
    pub chain: &'a Chain,
    pub extents: &'a ChainExtents,
    pub slots: &'a Slots<'a>,
}

/// The slots of all the tree's stages, and the surfaces that they are on.
#[derive(Clone, Copy)]
pub(super) struct Slots<'a> {
    pub of_stages: &'a [Slot],
    pub surfaces: &'a [Surface],
}

/// One texture of a quad.
pub(super) struct Sampled<'a> {
    pub size: [f64; 2],
    /// The texels that hold what is read.
    pub window: Area<Page>,
    /// From the target's pixels to the texels that are read for them. For a picture those are still pixels, and the second
    /// map follows.
    to_texels: (Scaling, Option<&'a Affine>),
    is_copy: bool,
}

#[cold]
fn side_result<'a>(tree: &'a Tree, chain: &Chain, number: u8) -> (StageId, &'a Stage) {
    let (_, side) = tree.side_layer(chain, number).expect("a side layer that is read is seen");
    let result = side.extents.template.result();
    (side.extents.first + result, &side.extents.template.stages[result as usize])
}

impl<'a> Textures<'a> {
    pub fn id(&self, stage: u32) -> StageId {
        self.extents.first + stage
    }

    pub fn stage(&self, stage: u32) -> &'a Stage {
        &self.extents.template.stages[stage as usize]
    }

    pub fn extent(&self, stage: u32) -> &'a StageExtent {
        &self.tree.extents.stages[self.id(stage) as usize]
    }

    /// The picture that a stage is, if it is one.
    pub fn picture(&self, stage: u32) -> Option<&'a Placed> {
        let is_picture = matches!(self.stage(stage).role, Role::Picture(_));
        is_picture.then(|| &self.tree.extents.pictures[self.extent(stage).data as usize])
    }

    /// The stage that has a stage's texels, with its slot and those of its texels that are read. It is that stage itself,
    /// unless that stands for a side layer.
    #[inline(always)]
    pub fn holder(&self, index: u32) -> (&'a Stage, Slot, Area<Texels>) {
        let (stage, id, slots) = (self.stage(index), self.id(index), self.slots.of_stages);
        let Role::SideLayer(number) = stage.role else {
            return (stage, slots[id as usize], self.tree.need(id));
        };
        let (result, stage) = side_result(self.tree, self.chain, number);
        (stage, slots[result as usize], self.tree.need(id).clamp_to(self.tree.need(result)))
    }

    #[inline(always)]
    pub fn sampled(&self, input: &Input) -> Sampled<'a> {
        let (index, shift) = (input.read.stage, self.shift(input));
        if let Some(picture) = self.picture(index) {
            return Sampled {
                size: [picture.desc.width, picture.desc.height].map(f64::from),
                window: picture.part,
                to_texels: (shift, Some(&picture.to_texels)),
                is_copy: false,
            };
        }
        let (stage, slot, texels) = self.holder(index);
        let to_texels = match stage.has_pixels() {
            true => shift,
            false => shift.then(stage.to_pixels(self.tree.description(), self.chain).inverse()),
        };
        self.in_slot(slot, texels, to_texels, stage.is_copy())
    }

    /// The same, with nothing to look up in the template, for an input that reads such a stage.
    #[inline(always)]
    pub fn sampled_own(&self, input: &Input, OwnStage { shrink, is_copy }: OwnStage) -> Sampled<'a> {
        let (id, mut to_texels) = (self.id(input.read.stage), self.shift(input));
        if shrink != [0; 2] {
            to_texels = to_texels
                .then(self.tree.description().screen_of(self.chain).grid_to_pixels(shrink).inverse());
        }
        self.in_slot(self.slots.of_stages[id as usize], self.tree.need(id), to_texels, is_copy)
    }

    /// From a reader's pixels to those that an input reads for them.
    #[inline(always)]
    fn shift(&self, input: &Input) -> Scaling {
        let [x, y] = if input.read.shifted { self.extent(input.reader).shift } else { [0.0; 2] };
        Scaling { scale: [1.0; 2], offset: [-f64::from(x), -f64::from(y)] }
    }

    /// `to_texels` ends in the stage's own.
    #[inline(always)]
    fn in_slot(&self, slot: Slot, texels: Area<Texels>, to_texels: Scaling, is_copy: bool) -> Sampled<'a> {
        let to_page = Scaling { scale: [1.0; 2], offset: [slot.zero[0].into(), slot.zero[1].into()] };
        let [width, height] = self.slots.surfaces[slot.surface as usize].size;
        Sampled {
            size: [(width as i32).into(), (height as i32).into()],
            window: texels.in_page(slot.zero),
            to_texels: (to_texels.then(to_page), None),
            is_copy,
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
        let (Scaling { scale, offset }, then) = self.to_texels;
        let scaled = |vector: [f64; 2]| [0, 1].map(|axis| vector[axis] * scale[axis]);
        let origin = [0, 1].map(|axis| scaled(to_pixels.origin)[axis] + offset[axis]);
        let to_texels = Affine { x: scaled(to_pixels.x), y: scaled(to_pixels.y), origin };
        let Affine { x, y, origin } = then.map_or(to_texels, |next| to_texels.then(next));
        Affine { x: self.normal(x), y: self.normal(y), origin: self.normal(origin) }
    }

    /// The same from a quad.
    #[inline(always)]
    pub fn after_quad(&self, to_pixels: Scaling) -> Affine {
        let (to_texels, None) = self.to_texels else { return self.after(to_pixels.into()) };
        let Scaling { scale, offset } = to_pixels.then(to_texels);
        Affine::scale_offset(self.normal(scale), self.normal(offset))
    }

    /// From texels to texture coordinates.
    #[inline(always)]
    fn normal(&self, texels: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| texels[axis] / self.size[axis])
    }

    /// The texture coordinates of the centres of the first and the last of some texels.
    #[inline(always)]
    pub fn centres(&self, Bounds { min, max }: Bounds) -> [f64; 4] {
        let mut inset = [0.5; 2];
        if self.is_copy {
            inset = [0, 1].map(|axis| if max[axis] - min[axis] > 1.0 { 0.5 + COPY_INSET } else { 0.5 });
        }
        let first = self.normal([0, 1].map(|axis| min[axis] + inset[axis]));
        let last = self.normal([0, 1].map(|axis| max[axis] - inset[axis]));
        [first[0], first[1], last[0], last[1]]
    }
}
