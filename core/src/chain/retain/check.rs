//! Finds hosts that change a chain and forget to move its version. What would have been kept is drawn in every frame, and
//! compared with the first picture that had its fingerprint.

use crate::chain::description::{ChainId, Description, EffectUse};
use crate::draw::Subject;

/// In 255ths. A wide blur that has moved is drawn on another grid, and another slot rounds otherwise.
const TOLERANCE: u8 = 4;

/// The checkpoint to compare, for a chain that would keep the one after so many effects: the earliest that has all that the
/// host has put into that. Later effects could make a difference in rounding look like a change.
pub(in crate::chain) fn checked_for(description: &Description, id: ChainId, kept: u8) -> u8 {
    let uses = &description.uses_in(&description.chain(id).effects)[..kept.into()];
    let has_texture = |used: &EffectUse| {
        (0..used.effect.resolved().textures.len())
            .any(|slot| description.texture_of(used, slot as u8).is_some())
    };
    uses.iter().rposition(has_texture).map_or(0, |index| index as u8 + 1)
}

/// What a kept result would have gone on showing.
#[derive(Debug, Default)]
pub(super) struct Baseline {
    fingerprint: u64,
    pixels: Vec<u8>,
    /// A difference has been found, so there is nothing more to say until the fingerprint changes.
    is_spoilt: bool,
}

impl Baseline {
    /// How many of a checkpoint's pixels differ from those that its fingerprint first came with, if it is the first time
    /// that any do.
    pub fn compare(&mut self, subject: &Subject, pixels: Vec<u8>) -> Option<usize> {
        if (self.fingerprint, self.pixels.len()) != (subject.fingerprint, pixels.len()) {
            *self = Self { fingerprint: subject.fingerprint, pixels, is_spoilt: false };
            return None;
        }
        let differs = |(old, new): &(&[u8], &[u8])| {
            old.iter().zip(*new).any(|(old, new)| old.abs_diff(*new) > TOLERANCE)
        };
        let count = self.pixels.chunks(4).zip(pixels.chunks(4)).filter(differs).count();
        (count > 0 && !std::mem::replace(&mut self.is_spoilt, true)).then_some(count)
    }
}
