//! Pages: their sizes, which seldom change so that cached plans stay valid, and the shelves that slots are put on.

/// The longest side of a page that is shared.
pub(super) const PAGE_SIDE: u32 = 2048;
/// A stage of this many texels has a page to itself: one more pass is nothing beside filling it.
const LARGE: u64 = 512 * 1024;
/// A page of up to this many texels is not worth shrinking, unless it is larger than the target.
const SMALL: u64 = 256 * 1024;
/// The frames that a page is too large for before it shrinks.
const PATIENCE: u32 = 120;

#[inline(always)]
fn texels([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

/// Rounds a size up by no more than 64 or an eighth, never from within `target` to beyond it, and never past `longest`.
#[inline(always)]
pub(crate) fn quantize(size: [u32; 2], target: [u32; 2], longest: u32) -> [u32; 2] {
    let along = |axis: usize| {
        let side = size[axis].max(1);
        let step = if side < 1024 { 64 } else { 1 << side.ilog2() >> 3 };
        (((side - 1) | (step - 1)) + 1).min(if side <= target[axis] { target[axis] } else { longest })
    };
    [along(0), along(1)]
}

/// The room that a stage takes on a shared page: a clear texel parts it from the next, which filtering may
/// touch with a weight of next to nothing, and sizes that flicker by a texel mostly come out the same.
#[inline(always)]
pub(super) fn padded([width, height]: [u32; 2]) -> [u32; 2] {
    [(width | 3) + 1, (height | 3) + 1]
}

/// What a stage is likely to cost, with what packing and a GPU's tiling waste. Only its colour counts: samples and depth
/// stay on the tile, or at worst share memory with those of other pages.
#[inline(always)]
pub(super) fn estimate_bytes(size: [u32; 2], texel_bytes: u32) -> u64 {
    let texels = match texels(size) {
        0 => 0,
        LARGE.. => texels(size.map(|side| side.next_multiple_of(128))),
        _ => texels(padded(size)) * 5 / 4,
    };
    texels * u64::from(texel_bytes)
}

/// Fills a page row by row. It wastes little if slots come tallest first.
pub(super) struct Shelves {
    width: u32,
    max_height: u32,
    cursor: [u32; 2],
    used: [u32; 2],
}

impl Shelves {
    /// The offset of a new slot; none if the page is full. The first slot always fits.
    #[inline(always)]
    pub fn place(&mut self, [width, height]: [u32; 2]) -> Option<[i32; 2]> {
        let at = if self.cursor[0] + width <= self.width { self.cursor } else { [0, self.used[1]] };
        if at[1] + height > self.max_height {
            return None;
        }
        self.cursor = [at[0] + width, at[1]];
        self.used = [self.used[0].max(at[0] + width), self.used[1].max(at[1] + height)];
        Some([at[0] as i32, at[1] as i32])
    }

    pub fn used(&self) -> [u32; 2] {
        self.used
    }
}

/// The size that a page had in the last frame.
#[derive(Clone, Copy, Debug, Default)]
struct KnownSize {
    size: [u32; 2],
    /// The frames in a row that it has been too large in.
    oversized: u32,
}

impl KnownSize {
    /// Whether it is tolerable to keep for a while, for so many texels.
    fn suits(size: [u32; 2], needed: u64) -> bool {
        texels(size) <= SMALL.max(3 * needed)
    }
}

/// The sizes that a frame's pages had in earlier frames, in the order that they are made.
#[derive(Debug, Default)]
pub(in crate::chain) struct PageSizes {
    pages: Vec<KnownSize>,
    next: usize,
    target: [u32; 2],
    longest: u32,
    /// Small graphs are best off with sizes that depend on nothing but their own need.
    remembers: bool,
    /// While a frame draws to part of its target: that part's size, and the target's.
    partial: Option<([u32; 2], [u32; 2])>,
    /// A stage whose sides are shorter is sure to fit on a shared page.
    small_side: u32,
}

impl PageSizes {
    pub fn begin_frame(&mut self, target: [u32; 2], longest: u32, remembers: bool) {
        (self.next, self.target, self.longest, self.remembers) = (0, target, longest, remembers);
        self.set_render_size(target, target);
    }

    /// Has pages sized as they would be if all of the target were drawn to.
    pub(super) fn set_render_size(&mut self, size: [u32; 2], target: [u32; 2]) {
        self.partial = (size != target).then_some((size, target));
        let small_side = const { LARGE.isqrt() as u32 }.min(self.longest.saturating_sub(3));
        self.small_side = if self.partial.is_some() { 0 } else { small_side };
    }

    /// Whether a stage of this size is put on a shared page.
    #[inline(always)]
    pub(super) fn is_shared(&self, size: [u32; 2]) -> bool {
        size[0].max(size[1]) < self.small_side || {
            let size = self.at_full_size(size);
            texels(size) < LARGE && padded(size).iter().all(|&side| side <= PAGE_SIDE.min(self.longest))
        }
    }

    /// What a size would be if the whole target were drawn to.
    fn at_full_size(&self, size: [u32; 2]) -> [u32; 2] {
        let Some((part, whole)) = self.partial else { return size };
        let scaled =
            |axis: usize| (u64::from(size[axis]) * u64::from(whole[axis])).div_ceil(part[axis].into());
        [0, 1].map(|axis| scaled(axis).min(self.longest.max(size[axis]).into()) as u32)
    }

    /// Shelves for the next page, if it is shared by slots of this area and greatest width.
    pub(super) fn shelves(&self, area: u64, widest: u32) -> Shelves {
        let side = PAGE_SIDE.min(self.longest);
        let area =
            self.partial.map_or(area, |(part, whole)| area.saturating_mul(texels(whole)) / texels(part));
        let widest = self.at_full_size([widest; 2])[0].min(side);
        let square = (area + area / 4).isqrt().min(side.into()) as u32;
        let fresh = quantize([square.max(widest); 2], [side; 2], side)[0];
        let before =
            self.pages.get(self.next).filter(|page| self.remembers && KnownSize::suits(page.size, area));
        let width = before.map(|page| page.size[0]).filter(|&width| width >= widest.max(fresh - fresh / 4));
        Shelves { width: width.unwrap_or(fresh), max_height: side, cursor: [0; 2], used: [0; 2] }
    }

    /// The size of the next page, which those shelves have filled.
    pub(super) fn size_for_shelves(&mut self, shelves: &Shelves) -> [u32; 2] {
        let height = shelves.used[1];
        let full = self.partial.map_or(height, |(part, whole)| {
            (u64::from(height) * texels(whole) / texels(part)).min(PAGE_SIDE.into()) as u32
        });
        let roomy = (full + full / 8).min(shelves.max_height);
        self.remember(
            [shelves.width, height],
            [shelves.width, quantize([roomy; 2], [shelves.max_height; 2], shelves.max_height)[1]],
        )
    }

    /// The size of the next page, which has one stage of this size.
    pub(super) fn size_for_one(&mut self, size: [u32; 2]) -> [u32; 2] {
        self.remember(size, quantize(self.at_full_size(size), self.target, self.longest))
    }

    /// The next page's size: its earlier one if that holds what is `needed` and still suits, or else `fresh`.
    fn remember(&mut self, needed: [u32; 2], fresh: [u32; 2]) -> [u32; 2] {
        if !self.remembers {
            return fresh;
        }
        if self.next == self.pages.len() {
            self.pages.push(KnownSize::default());
        }
        let page = &mut self.pages[self.next];
        self.next += 1;
        let grown =
            [0, 1].map(|axis| if needed[axis] > page.size[axis] { fresh[axis] } else { page.size[axis] });
        let oversized = texels(grown) > SMALL.min(texels(self.target)).max(texels(fresh) * 3 / 2);
        // A smaller render size is no reason to shrink: the host will come back from it.
        let stays =
            self.partial.is_some() && (0..2).all(|axis| grown[axis] <= fresh[axis].max(self.target[axis]));
        page.oversized = if oversized && !stays { page.oversized + 1 } else { 0 };
        let suits = stays || (KnownSize::suits(grown, texels(fresh)) && page.oversized < PATIENCE);
        page.size = if suits { grown } else { fresh };
        page.size
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(pages: &mut PageSizes, size: [u32; 2]) -> [u32; 2] {
        pages.begin_frame([1280, 720], 4096, true);
        pages.size_for_one(size)
    }

    #[test]
    fn a_page_grows_at_once_and_shrinks_late() {
        let mut pages = PageSizes::default();
        assert_eq!(frame(&mut pages, [100, 100]), [128, 128]);
        assert_eq!(frame(&mut pages, [1280, 719]), [1280, 720]);
        for _ in 1..PATIENCE {
            assert_eq!(frame(&mut pages, [700, 600]), [1280, 720]);
        }
        assert_eq!(frame(&mut pages, [700, 600]), [704, 640]);
    }

    #[test]
    fn slots_never_touch_and_stay_on_their_page() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut pages = PageSizes::default();
        pages.begin_frame([1280, 720], 512, true);
        let mut shelves = pages.shelves(1 << 20, 104);
        let sizes = std::iter::repeat_with(|| [random.u32(1..100), random.u32(1..100)]);
        let slots: Vec<_> =
            sizes.map_while(|size| Some((shelves.place(padded(size))?.map(|at| at as u32), size))).collect();
        let page = pages.size_for_shelves(&shelves);
        assert!(slots.len() > 20);
        for (index, (at, size)) in slots.iter().enumerate() {
            assert!((0..2).all(|axis| at[axis] + size[axis] < page[axis] && page[axis] <= 512));
            for (other, extent) in &slots[..index] {
                assert!(
                    (0..2)
                        .any(|axis| at[axis] > other[axis] + extent[axis]
                            || other[axis] > at[axis] + size[axis])
                );
            }
        }
    }
}
