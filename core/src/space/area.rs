//! Rectangles of whole pixels or texels, each tagged with its space.

use std::marker::PhantomData;

use crate::geometry::PixelRect;

/// No [`Area`] reaches further, so sums of two coordinates cannot overflow.
pub(super) const FAR: i32 = 1 << 29;

/// The space of the target's pixels. It goes on beyond the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pixels;

/// The space of one stage's texels. They lie over the target's pixels, and are a power of two of them wide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Texels;

/// The space of a real image's texels, such as an atlas page's, from its first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Page;

/// A rectangle of whole cells of the space `S`, from `min` up to but not including `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Area<S = Pixels> {
    pub min: [i32; 2],
    pub max: [i32; 2],
    space: PhantomData<S>,
}

impl Area<Pixels> {
    /// The same, in a stage at full resolution.
    #[inline(always)]
    pub fn to_texels(self) -> Area<Texels> {
        Area::new(self.min, self.max)
    }
}

impl Area<Texels> {
    /// The same, if the stage is at full resolution.
    #[inline(always)]
    pub fn to_pixels(self) -> Area<Pixels> {
        Area::new(self.min, self.max)
    }

    /// Where these texels are in an image that holds a stage's texel 0 at `zero`.
    #[inline(always)]
    pub fn in_page(self, zero: [i32; 2]) -> Area<Page> {
        let ([x, y], Self { min, max, .. }) = (zero, self);
        Area::new([min[0] + x, min[1] + y], [max[0] + x, max[1] + y])
    }
}

impl<S: Copy> Area<S> {
    pub const EMPTY: Self = Self::new([0; 2], [0; 2]);
    pub const EVERYWHERE: Self = Self::new([-FAR; 2], [FAR; 2]);

    #[inline(always)]
    pub const fn new(min: [i32; 2], max: [i32; 2]) -> Self {
        Self { min, max, space: PhantomData }
    }

    #[inline(always)]
    pub fn of_size(size: [u32; 2]) -> Self {
        Self::new([0; 2], [size[0].min(FAR as u32) as i32, size[1].min(FAR as u32) as i32])
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.max[0] <= self.min[0] || self.max[1] <= self.min[1]
    }

    pub fn is_bounded(self) -> bool {
        self.min[0] > -FAR && self.min[1] > -FAR && self.max[0] < FAR && self.max[1] < FAR
    }

    /// Whether it is so far from having no end that a margin of any real size leaves it bounded.
    #[inline(always)]
    pub fn is_near(self) -> bool {
        let ([left, top], [right, bottom]) = (self.min, self.max);
        [left, top, right, bottom].iter().fold(0, |bits, side| bits | (side + FAR / 2) as u32) < FAR as u32
    }

    /// How far each side is from the same side of `other`.
    #[inline(always)]
    pub fn offsets_from(self, other: Self) -> [i32; 4] {
        [
            self.min[0] - other.min[0],
            self.min[1] - other.min[1],
            self.max[0] - other.max[0],
            self.max[1] - other.max[1],
        ]
    }

    /// Moves each side by such an offset. The result is of use only if it [is near](Self::is_near).
    #[inline(always)]
    pub fn offset(self, [left, top, right, bottom]: [i32; 4]) -> Self {
        Self::new([self.min[0] + left, self.min[1] + top], [self.max[0] + right, self.max[1] + bottom])
    }

    #[inline(always)]
    pub fn size(self) -> [u32; 2] {
        [(self.max[0] - self.min[0]).max(0) as u32, (self.max[1] - self.min[1]).max(0) as u32]
    }

    /// The size of one that is not empty.
    #[inline(always)]
    pub fn sides(self) -> [u32; 2] {
        [(self.max[0] - self.min[0]) as u32, (self.max[1] - self.min[1]) as u32]
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        let [width, height] = self.size();
        u64::from(width) * u64::from(height)
    }

    pub fn contains(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] <= other.min[axis] && other.max[axis] <= self.max[axis])
    }

    /// Whether they share a cell. Neither may be empty.
    pub fn overlaps(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] < other.max[axis] && other.min[axis] < self.max[axis])
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self::new(
            [self.min[0].max(other.min[0]), self.min[1].max(other.min[1])],
            [self.max[0].min(other.max[0]), self.max[1].min(other.max[1])],
        )
    }

    pub fn union(self, other: Self) -> Self {
        if self.is_empty() {
            return other;
        }
        if other.is_empty() {
            return self;
        }
        self.hull(other)
    }

    /// The union of two that are not empty.
    #[inline(always)]
    pub fn hull(self, other: Self) -> Self {
        Self::new(
            [self.min[0].min(other.min[0]), self.min[1].min(other.min[1])],
            [self.max[0].max(other.max[0]), self.max[1].max(other.max[1])],
        )
    }

    /// Moves each side by the same side of `by`.
    pub fn add(self, by: Self) -> Self {
        let add = |a: [i32; 2], b: [i32; 2]| [0, 1].map(|axis| (a[axis] + b[axis]).clamp(-FAR, FAR));
        Self::new(add(self.min, by.min), add(self.max, by.max))
    }

    pub fn grow(self, by: [i32; 2]) -> Self {
        self.add(Self::new(by.map(|length| -length), by))
    }

    pub fn shift(self, by: [i32; 2]) -> Self {
        self.add(Self::new(by, by))
    }

    /// The same, with no end on the sides where `other` has none.
    pub fn keep_endless(self, other: Self) -> Self {
        Self::new(
            [0, 1].map(|axis| if other.min[axis] == -FAR { -FAR } else { self.min[axis] }),
            [0, 1].map(|axis| if other.max[axis] == FAR { FAR } else { self.max[axis] }),
        )
    }

    /// The same, with no end along `axis`.
    pub fn endless(mut self, axis: usize) -> Self {
        (self.min[axis], self.max[axis]) = (-FAR, FAR);
        self
    }

    /// The texels that it touches in a grid whose texels are `2^shrink` pixels wide.
    pub fn shrink(self, shrink: [u8; 2]) -> Self {
        if shrink == [0; 2] {
            return self;
        }
        let scale = |value: i32, axis: usize| if value == -FAR { value } else { value >> shrink[axis] };
        Self::new(
            [0, 1].map(|axis| scale(self.min[axis], axis)),
            [0, 1].map(|axis| -scale(-self.max[axis], axis)),
        )
    }

    /// The pixels of `limit` that are nearest to its own: never none. Neither may be empty.
    pub fn clamp_to(self, limit: Self) -> Self {
        Self::new(
            [0, 1].map(|axis| self.min[axis].max(limit.min[axis]).min(limit.max[axis] - 1)),
            [0, 1].map(|axis| self.max[axis].min(limit.max[axis]).max(limit.min[axis] + 1)),
        )
    }

    /// The pixels of `limit` that its own are mirror images of, with every edge that they are mirrored in.
    pub fn mirror_into(self, limit: Self) -> Self {
        let mut folded = self;
        for axis in 0..2 {
            let (start, end) = (limit.min[axis], limit.max[axis]);
            if self.min[axis] < start {
                folded.max[axis] = folded.max[axis].max(start + (start - self.min[axis]));
            }
            if self.max[axis] > end {
                folded.min[axis] = folded.min[axis].min(end - (self.max[axis] - end));
            }
        }
        folded.clamp_to(limit)
    }
}

impl From<PixelRect> for Area {
    fn from(rect: PixelRect) -> Self {
        Self::of_size([rect.width, rect.height]).shift([rect.x, rect.y].map(|start| start.clamp(-FAR, FAR)))
    }
}

impl<S: Copy> From<Area<S>> for PixelRect {
    #[inline(always)]
    fn from(area: Area<S>) -> Self {
        let [width, height] = area.sides();
        if area.is_empty() { Self::default() } else { Self::new(area.min[0], area.min[1], width, height) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(min: i32, max: i32) -> Area {
        Area::new([min, 0], [max, 1])
    }

    #[test]
    fn mirroring_holds_every_mirrored_pixel() {
        let limit = span(3, 10);
        for (min, max) in (-20..30).flat_map(|min| (min + 1..31).map(move |max| (min, max))) {
            let folded = span(min, max).mirror_into(limit);
            let mirror = |pixel: i32, area: Area| {
                let width = area.max[0] - area.min[0];
                let phase = (pixel - area.min[0]).rem_euclid(2 * width);
                area.min[0] + phase.min(2 * width - 1 - phase)
            };
            assert!((min..max).all(|pixel| mirror(pixel, folded) == mirror(pixel, limit)), "{min}..{max}");
        }
    }

    #[test]
    fn shrinking_rounds_outward_and_keeps_endless_sides() {
        assert_eq!(span(-3, 5).shrink([1, 0]), span(-2, 3));
        assert_eq!(Area::EVERYWHERE.shrink([4, 4]), Area::<Texels>::EVERYWHERE);
    }
}
