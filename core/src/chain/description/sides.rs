//! Side layers: the chains whose results another chain reads, and does not show.

use crate::chain::settings::MAX_SIDE_LAYERS;
use crate::picture::Picture;

/// Some of a chain's side layers, by their numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SideSet(u8);

const _: () = assert!(MAX_SIDE_LAYERS as u32 <= u8::BITS);

impl SideSet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, number: u8) -> bool {
        self.0 >> (number - 1) & 1 != 0
    }

    pub fn numbers(self) -> impl Iterator<Item = u8> {
        (1..=MAX_SIDE_LAYERS).filter(move |&number| self.contains(number))
    }

    /// All its subsets, itself first.
    pub fn subsets(self) -> impl Iterator<Item = Self> {
        (0..=self.0).rev().filter(move |bits| bits & !self.0 == 0).map(Self)
    }

    /// Those that some pictures, which are checked, stand for.
    pub(super) fn named_by(pictures: &[Option<Picture>]) -> Self {
        pictures.iter().filter_map(|picture| picture.as_ref()?.image.side_layer).collect()
    }
}

impl FromIterator<u8> for SideSet {
    fn from_iter<I: IntoIterator<Item = u8>>(numbers: I) -> Self {
        Self(numbers.into_iter().fold(0, |bits, number| bits | 1 << (number - 1)))
    }
}
