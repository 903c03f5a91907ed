//! Nodes for the images that a chain reads and does not draw: the host's, and its effects' histories.

use super::lower::Lowering;
use super::node::{NodeId, Op};
use super::tree::Placed;
use crate::draw::Filter;
use crate::error::Result;
use crate::picture::{Image, Picture};
use crate::shader::Origin;
use crate::space::{Affine, Area, SNAP};

impl Lowering<'_> {
    /// What a stage of a use of an effect wrote when it was last drawn; none at first.
    pub(super) fn history(&mut self, effect: u32, stage: usize) -> Option<NodeId> {
        let effect = &self.tree.uses[effect as usize];
        let kept = self.images.history(effect.identity.as_ref()?, stage as u8)?;
        let to_pixels =
            self.tree.screen.grid_to_pixels([effect.effect.resolved().stages[stage].downscale; 2]);
        let start = kept.area.min.map(|start| -f64::from(start));
        let placed = Placed {
            image: Image { key: kept.key, owner: 0, format: None },
            desc: kept.desc,
            state: None,
            part: Area::of_size(kept.area.size()),
            to_texels: to_pixels.inverse().then(&Affine::scale_offset([1.0; 2], start)),
            filter: Filter::Linear,
            repeat: false,
            mipmapped: false,
            raw: None,
        };
        Some(self.place(placed, to_pixels.bounds(kept.area.into()).round_out()))
    }

    /// Lays a picture over the bounds. An effect's texture, for which `origin` is its shader's, has its
    /// first row where that shader's `v` is 0; anything else is upright.
    pub(super) fn stretch(&mut self, picture: &Picture, origin: Option<Origin>) -> Result<NodeId> {
        let desc = self.images.shape(picture.image)?;
        let chain = self.tree.chain(self.id);
        let part = picture.part.map_or(Area::of_size([desc.width, desc.height]), Area::from);
        let flip = if picture.flip_y { Affine::FLIP } else { Affine::IDENTITY };
        let uv_to_texels = flip.then(&Affine::onto(part.into()));
        let to_uv = chain.unit_to_pixels(origin.unwrap_or(Origin::TopLeft), &self.tree.screen).inverse();
        let to_texels = to_uv.then(&uv_to_texels);
        // A shader may read a texture anyhow, and the coarser levels of a part hold its neighbours' texels.
        let has_levels =
            desc.mips > 1 && origin.is_none() && part == Area::of_size([desc.width, desc.height]);
        let placed = Placed {
            image: picture.image,
            desc,
            state: picture.state,
            part,
            to_texels,
            mipmapped: has_levels && to_texels.lengths().iter().any(|&texels| texels > 1.0 + SNAP),
            filter: picture.filter,
            repeat: picture.repeat && origin.is_some(),
            raw: origin
                .map(|_| Affine::scale(part.size().map(|side| f64::from(side).recip())).then(&uv_to_texels)),
        };
        Ok(self.place(placed, chain.area))
    }

    fn place(&mut self, placed: Placed, extent: Area) -> NodeId {
        self.tree.pictures.push(placed);
        let op = Op::Picture(self.tree.pictures.len() as u32 - 1);
        self.tree.push_node(self.id, op, extent, placed.desc.format, &[])
    }
}
