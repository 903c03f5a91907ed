//! Lays the images that a chain reads and does not draw over the target: the host's, and its effects' histories.

use crate::chain::description::Chain;
use crate::chain::images::{HistoryImage, Images};
use crate::chain::screen::Screen;
use crate::draw::Filter;
use crate::error::Result;
use crate::graph::{ImageDesc, State};
use crate::picture::{Image, Picture};
use crate::shader::Origin;
use crate::space::{Affine, Area, Page, SNAP, is_whole};

/// An image from outside the frame, laid over the target.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct Placed {
    pub image: Image,
    pub desc: ImageDesc,
    pub state: Option<State>,
    pub part: Area<Page>,
    /// The target's pixels that it lies over.
    pub area: Area,
    /// From the target's pixels to the image's texels.
    pub to_texels: Affine,
    pub filter: Filter,
    pub repeat: bool,
    /// It is drawn smaller than it is, and its mip levels are used. Only a read at the reader's own pixel has the
    /// derivatives for that.
    pub mipmapped: bool,
    /// If it is an effect's texture, `texelFetch` counts its own texels: the map from those to the image's.
    pub own_texels: Option<Affine>,
}

impl Placed {
    /// Lays a picture over a chain's bounds. An effect's texture, for which `origin` is its shader's, has its first
    /// row where that shader's `v` is 0; anything else is upright.
    pub fn stretched(
        picture: &Picture,
        origin: Option<Origin>,
        chain: &Chain,
        screen: &Screen,
        images: &dyn Images,
    ) -> Result<Self> {
        let desc = images.desc_of(picture.image)?;
        let whole = Area::of_size([desc.width, desc.height]);
        let part = picture
            .part
            .map_or(whole, |part| Area::of_size([part.width, part.height]).shift([part.x, part.y]));
        let flip = if picture.flip_y { Affine::FLIP } else { Affine::IDENTITY };
        let uv_to_texels = flip.then(&Affine::onto(part.into()));
        let to_uv = chain.unit_to_pixels(origin.unwrap_or(Origin::TopLeft), screen).inverse();
        let to_texels = to_uv.then(&uv_to_texels);
        // A shader may read a texture anyhow, and the coarser levels of a part hold its neighbours' texels.
        let has_levels = desc.mips > 1 && origin.is_none() && part == whole;
        Ok(Self {
            image: picture.image,
            desc,
            state: picture.state,
            part,
            area: chain.area,
            to_texels,
            mipmapped: has_levels && to_texels.lengths().iter().any(|&texels| texels > 1.0 + SNAP),
            filter: picture.filter,
            repeat: picture.repeat && origin.is_some(),
            own_texels: origin
                .map(|_| Affine::scale(part.size().map(|side| f64::from(side).recip())).then(&uv_to_texels)),
        })
    }

    /// Lays a history where it was drawn, at whatever resolution that was.
    pub fn history(history: HistoryImage, screen: &Screen) -> Self {
        let (part, to_pixels) =
            (Area::of_size(history.place.size), history.place.to_target.then(&screen.from_target));
        Self {
            image: Image { key: history.key, owner: 0, format: None, side_layer: None },
            desc: history.desc,
            state: None,
            part,
            area: to_pixels.bounds(part.into()).round_out(),
            to_texels: to_pixels.inverse(),
            filter: Filter::Linear,
            repeat: false,
            mipmapped: false,
            own_texels: None,
        }
    }

    /// Whether its texels are the target's pixels.
    pub fn is_on_grid(&self) -> bool {
        self.to_texels.is_axis_aligned()
            && self.to_texels.lengths().iter().all(|length| (length - 1.0).abs() < 1e-6)
            && self.to_texels.origin.map(is_whole) == [true; 2]
    }
}
