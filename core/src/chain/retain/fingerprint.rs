//! Hashes of all that a chain's pixels depend on.
//!
//! Positions are counted from the chain's *anchor*, the pixel that its local origin lies in, so a move by whole pixels
//! changes no hash. A hash has 64 bits and a random seed: two states that differ share one about once in 10¹⁹ changes.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::quality::{FoldHasher, RandomState};

use crate::chain::description::{Chain, ChainId, Description, EffectUse, Entry};
use crate::picture::Picture;
use crate::space::{Area, Bounds, floor};

/// A move by less than one part in this many of a pixel is none. `f32` transforms are no finer, nor are rasterisers.
const SUBPIXELS: f64 = 256.0;
/// Further from the target, an anchor cannot be told to a pixel.
const MAX_ORIGIN: f64 = 1e8;

/// Takes the fingerprints of one chain.
pub(super) struct Fingerprinter<'a, A> {
    /// Gives the [appearance](Self::appearance) of a chain or a side layer inside it, if that is known.
    appearance_of: A,
    description: &'a Description,
    chain: &'a Chain,
    hasher: FoldHasher<'a>,
    anchor: [i32; 2],
}

fn anchor_of(chain: &Chain) -> [i32; 2] {
    chain.to_pixels.origin.map(floor)
}

/// The same in its parent's pixels. A stretched chain's own anchor does not tell which of those it is in.
fn anchor_in_parent(description: &Description, chain: &Chain) -> [i32; 2] {
    match chain.is_stretched {
        true => description.to_parent(chain).point(chain.to_pixels.origin).map(floor),
        false => anchor_of(chain),
    }
}

impl<'a, A: Fn(ChainId) -> Option<u64>> Fingerprinter<'a, A> {
    /// Starts on a chain whose layer has the pixels `region`. None if there is no telling what its layer holds.
    pub fn of_layer(
        seed: &'a RandomState,
        description: &'a Description,
        id: ChainId,
        region: Area,
        appearance_of: A,
    ) -> Option<Self> {
        let (chain, screen) = (description.chain(id), description.screen_of(description.chain(id)));
        if chain.to_pixels.origin.iter().any(|at| at.abs() > MAX_ORIGIN) {
            return None;
        }
        let mut this =
            Self { appearance_of, description, chain, hasher: seed.build_hasher(), anchor: anchor_of(chain) };
        screen.hash_into(&mut this.hasher);
        (chain.version, chain.format.number(), chain.input_format as u8).hash(&mut this.hasher);
        (chain.edge as u8, chain.blur_edge as u8, chain.camera, chain.own_image, chain.is_stretched)
            .hash(&mut this.hasher);
        this.floats([chain.to_pixels.x, chain.to_pixels.y].as_flattened());
        for axis in 0..2 {
            let within_pixel = chain.to_pixels.origin[axis] - f64::from(this.anchor[axis]);
            this.hasher.write_i32(floor(within_pixel * SUBPIXELS + 0.5));
        }
        this.bounds(chain.bounds);
        [chain.area, chain.scissor, region].into_iter().for_each(|area| this.area(area));
        // Where the screen or the target cuts something, that changes with every move.
        let copied = if chain.backdrop.is_empty() { Area::EVERYWHERE } else { screen.area };
        let is_cut =
            chain.own_image || !screen.reached.contains(chain.scissor) || !copied.contains(chain.area);
        is_cut.then_some(this.anchor).hash(&mut this.hasher);
        this.picture(description.picture(chain.source))?;
        this.uses(&chain.backdrop)?;
        // A round clip lets a turned backdrop go a little further.
        if chain.is_round && !chain.backdrop.is_empty() {
            chain.clip.into_iter().for_each(|clip| this.bounds(clip));
        }

        if chain.has_children {
            for entry in description.entries_of(id) {
                let Entry::Chain(child) = *entry else {
                    this.hasher.write_u8(0);
                    continue;
                };
                let inner = description.chain(child);
                if !inner.dead {
                    this.hasher.write_u64((this.appearance_of)(child)?);
                    this.area(Area::of_size([1; 2]).shift(anchor_in_parent(description, inner)));
                }
            }
        }
        Some(this)
    }

    /// That of the layer after the effects that were added so far.
    pub fn checkpoint(&self) -> u64 {
        self.hasher.finish()
    }

    /// Adds the next effect. None if it has a history, and so changes by itself, or there is no telling what it reads.
    pub fn add(&mut self, used: &EffectUse) -> Option<()> {
        let (description, effect) = (self.description, used.effect.resolved());
        let values = &description.values_of(used)[..effect.values_of_use()];
        self.hasher.write_u64(effect.serial);
        self.hasher.write(bytemuck::cast_slice(values));
        if effect.moves(values) {
            self.floats(&[description.screen.time]);
        }
        (0..effect.textures.len())
            .try_for_each(|slot| self.picture(description.texture_of(used, slot as u8)))?;
        (!effect.has_history).then_some(())
    }

    /// After all its effects: the fingerprint of how the chain appears in its parent's layer.
    pub fn appearance(mut self) -> Option<u64> {
        let chain = self.chain;
        (chain.opacity.to_bits(), chain.blend as u8, chain.clip.is_some()).hash(&mut self.hasher);
        chain.clip.into_iter().for_each(|clip| self.bounds(clip));
        (chain.clip_radius.map(f32::to_bits), chain.mask_mode, chain.inverts_mask).hash(&mut self.hasher);
        self.picture(self.description.picture(chain.mask))?;
        let tests = &chain.parent_state;
        self.anchor = anchor_in_parent(self.description, chain);
        self.hasher.write_u8(tests.scissor.is_some().into());
        tests.scissor.into_iter().for_each(|scissor| self.area(scissor.into()));
        tests.stencil.map(|test| (test.compare, test.reference, test.mask)).hash(&mut self.hasher);
        tests.depth.map(|test| (test.compare, test.depth.to_bits())).hash(&mut self.hasher);
        Some(self.hasher.finish())
    }

    fn uses(&mut self, uses: &Range<u32>) -> Option<()> {
        self.hasher.write_u32(uses.len() as u32);
        self.description.uses_in(uses).iter().try_for_each(|used| self.add(used))
    }

    fn floats(&mut self, floats: &[f64]) {
        floats.iter().for_each(|float| self.hasher.write_u64(float.to_bits()));
    }

    fn bounds(&mut self, Bounds { min, max }: Bounds) {
        self.floats([min, max].as_flattened());
    }

    fn area(&mut self, Area { min, max, .. }: Area) {
        let from_anchor = |corner: [i32; 2]| [0, 1].map(|axis| corner[axis] - self.anchor[axis]);
        let corners = [from_anchor(min), from_anchor(max)];
        self.hasher.write_u128(bytemuck::cast(corners));
    }

    fn picture(&mut self, picture: Option<&Picture>) -> Option<()> {
        self.hasher.write_u8(picture.is_some().into());
        if let Some(&Picture { image, part, flip_y, filter, repeat, straight_alpha, .. }) = picture {
            (image, part, flip_y, filter, repeat, straight_alpha).hash(&mut self.hasher);
            if let Some(number) = image.side_layer {
                self.hasher
                    .write_u64((self.appearance_of)(self.description.side_layer(self.chain, number)?)?);
            }
        }
        Some(())
    }
}
