//! All that a template depends on, besides the context's settings.

use std::hash::{Hash, Hasher};

use crate::chain::desc::{Blend, Edge};
use crate::chain::retain::Retention;
use crate::draw::{Compare, Filter};
use crate::format::{Format, LayerFormat};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(in crate::chain) struct ChainFlags: u16 {
        /// Its layer starts as its backdrop.
        const BACKDROP = 1;
        /// It is turned, so its backdrop is cut to its bounds.
        const CUTS_BACKDROP = 1 << 1;
        /// Its layer is an image of its own, and holds less than the region.
        const CUT_TO_TARGET = 1 << 2;
        /// The screen's edge cuts its layer off, and something may read across the cut.
        const EXTENDS = 1 << 3;
        /// A picture stands for its layer.
        const SOURCE = 1 << 4;
        /// That picture is not premultiplied.
        const STRAIGHT_SOURCE = 1 << 5;
        /// Its texels are the target's pixels.
        const SOURCE_ON_GRID = 1 << 6;
        /// It is read through its mip levels.
        const MIPMAPPED_SOURCE = 1 << 7;
        /// And an effect reads neighbours, which it could not choose a level for.
        const COPIES_SOURCE = 1 << 8;
        /// It has a mask, which is the last of [`Key::textures`].
        const MASK = 1 << 9;
        const MIPMAPPED_MASK = 1 << 10;
        /// It has a square clip that is not upright, which takes a shader.
        const TURNED_CLIP = 1 << 11;
        /// It has a lower resolution than its parent.
        const STRETCHED = 1 << 12;
        const INVERTED_MASK = 1 << 13;
        /// Its parent reads its result, and its composite is not drawn.
        const SIDE_LAYER = 1 << 14;
        /// It is turned, so its source does not fill its region; and its edge would.
        const TURNED_SOURCE = 1 << 15;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(in crate::chain) struct UseFlags: u8 {
        /// Its region has more pixels than its input's.
        const GROWS = 1;
        /// Its input is first continued beyond the sides of the region, which is turned or repeats.
        const FOLDS = 1 << 1;
        /// And it may read that anywhere.
        const READS_ANYWHERE = 1 << 2;
        /// Its result is cut to the turned region.
        const CUTS = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) struct ChainKey {
    pub flags: ChainFlags,
    /// How many of [`Key::uses`] are its effects. The rest are its backdrop's.
    pub effects: u8,
    pub edge: Edge,
    pub blur_edge: Edge,
    pub blend: Blend,
    pub format: LayerFormat,
    pub input_format: Format,
    pub parent_format: LayerFormat,
    /// The tests of its composite.
    pub stencil: Option<Compare>,
    pub depth: Option<Compare>,
    pub retention: Retention,
}

impl ChainKey {
    /// All that the host says of it, and nothing that is measured or kept, as words.
    #[inline(always)]
    pub fn words(&self) -> [u64; 2] {
        let Self {
            flags: _,
            effects,
            edge,
            blur_edge,
            blend,
            format,
            input_format,
            parent_format,
            stencil,
            depth,
            retention: _,
        } = *self;
        let bytes = |LayerFormat { color, depth, samples }| {
            [color as u8, depth.map_or(Format::COUNT, |depth| depth as u8), samples]
        };
        let ([color, own_depth, samples], [behind, depth_behind, samples_behind]) =
            (bytes(format), bytes(parent_format));
        let [stencil, depth] = [stencil, depth].map(|test| test.map_or(8, |compare| compare as u8));
        [
            u64::from_le_bytes([
                edge as u8,
                blur_edge as u8,
                blend as u8,
                color,
                own_depth,
                samples,
                input_format as u8,
                effects,
            ]),
            u64::from_le_bytes([behind, depth_behind, samples_behind, stencil, depth, 0, 0, 0]),
        ]
    }
}

/// One use of an effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::chain) struct UseKey {
    /// The effect's serial number.
    pub effect: u64,
    pub flags: UseFlags,
    /// Bit `n`: an earlier frame has left a history of stage `n`.
    pub histories: u32,
    /// Where its part of [`Key::blurs`] starts, and of [`Key::textures`], if it has any.
    pub first_blur: u16,
    pub first_texture: u16,
}

/// The stages that one Gaussian takes: halvings, a line of taps along each axis, and a resample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::chain) struct BlurKey {
    /// The halvings, along each axis, of the grid that the lines are drawn on.
    pub shrink: [u8; 2],
    /// The halving from full resolution is a box, of one tap. All others are tents, of four.
    pub starts_with_box: bool,
    /// So many of the first halvings divide a mirrored region into whole texels, and so need nothing beyond it.
    pub exact_halvings: u8,
    /// The axis of the first line.
    pub first_axis: u8,
    /// For the first line and the second: an index into [`super::BLUR_PAIRS`]; none if it would blur nothing.
    pub kernels: [Option<u8>; 2],
    /// Both lines read from the corners of texels, the second as far back as the first has gone on. Filtering then averages two
    /// texels across each line for nothing, which spares the other line a tap.
    pub staggered: bool,
    /// The last line can draw the result itself, with no resample.
    pub ends_on_grid: bool,
    /// The result is moved.
    pub shifted: bool,
}

/// What an effect's texture slot holds, or a mask is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::chain) enum TextureKey {
    Empty,
    WholeImage,
    PartOfImage,
    /// Its chain may be `turned`.
    SideLayer {
        number: u8,
        filter: Filter,
        repeats: bool,
        turned: bool,
    },
    /// A side layer that has no image, and is transparent.
    BlankSideLayer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::chain) struct Key {
    pub chain: ChainKey,
    pub uses: Vec<UseKey>,
    /// One for each stage of a use that is a blur.
    pub blurs: Vec<BlurKey>,
    /// One for each texture slot of a use.
    pub textures: Vec<TextureKey>,
}

impl Default for Key {
    fn default() -> Self {
        let (flags, blend, format, input_format) = Default::default();
        let chain = ChainKey {
            flags,
            effects: 0,
            edge: Edge::Transparent,
            blur_edge: Edge::Transparent,
            blend,
            format,
            input_format,
            parent_format: format,
            stencil: None,
            depth: None,
            retention: Retention::default(),
        };
        Self { chain, uses: Vec::new(), blurs: Vec::new(), textures: Vec::new() }
    }
}

// Every chain that is measured is looked up. So this takes in what tends to tell keys apart, and leaves the rest to `eq`.
impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let mut sum = u64::from(self.chain.flags.bits()) << 8 | self.chain.blend as u64;
        let mut add = |word: u64| sum = sum.rotate_left(23) ^ word;
        self.uses.iter().for_each(|used| add(used.effect));
        for &BlurKey { shrink: [x, y], kernels: [kernel, _], ends_on_grid, .. } in &self.blurs {
            add(u32::from_le_bytes([x, y, kernel.unwrap_or(u8::MAX), ends_on_grid.into()]).into());
        }
        hasher.write_u64(sum);
    }
}
