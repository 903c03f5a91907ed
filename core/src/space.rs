//! The arithmetic of regions. It is in `f64`, so that bounds of a billion pixels still land on whole ones.

use std::marker::PhantomData;

use crate::geometry::{PixelRect, Rect, Sides, Transform};

/// How far from a whole number a coordinate may be and still count as one: `f32` inputs are no finer.
pub(crate) const SNAP: f64 = 1e-3;

/// No [`Area`] reaches further, so sums of two coordinates cannot overflow.
const FAR: i32 = 1 << 29;

/// Rounds down, with [`SNAP`]'s tolerance.
pub(crate) fn floor(value: f64) -> i32 {
    // Without SSE 4.1 `f64::floor` is a call. This sum has no bits left for a fraction, so the addition rounds to
    // the nearest whole number, and leaves it in the low bits.
    const NO_FRACTION: f64 = (3u64 << 51) as f64;
    let far = f64::from(FAR);
    let value = if value > -far { value } else { -far };
    let value = if value < far { value } else { far };
    (value + (SNAP - 0.5) + NO_FRACTION).to_bits() as i32
}

/// Rounds up, with [`SNAP`]'s tolerance.
pub(crate) fn ceil(value: f64) -> i32 {
    -floor(-value)
}

pub(crate) fn is_whole(value: f64) -> bool {
    floor(value) == ceil(value)
}

/// A point `p` goes to `x * p[0] + y * p[1] + origin`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine {
    pub x: [f64; 2],
    pub y: [f64; 2],
    pub origin: [f64; 2],
}

impl Affine {
    pub const IDENTITY: Self = Self::scale_offset([1.0; 2], [0.0; 2]);
    /// Turns the unit square upside down.
    pub const FLIP: Self = Self::scale_offset([1.0, -1.0], [0.0, 1.0]);

    pub const fn scale_offset(scale: [f64; 2], origin: [f64; 2]) -> Self {
        Self { x: [scale[0], 0.0], y: [0.0, scale[1]], origin }
    }

    pub const fn scale(scale: [f64; 2]) -> Self {
        Self::scale_offset(scale, [0.0; 2])
    }

    /// Takes the unit square to `bounds`.
    pub fn onto(bounds: Bounds) -> Self {
        Self::scale_offset(bounds.size(), bounds.min)
    }

    pub fn vector(&self, [u, v]: [f64; 2]) -> [f64; 2] {
        [self.x[0] * u + self.y[0] * v, self.x[1] * u + self.y[1] * v]
    }

    pub fn point(&self, point: [f64; 2]) -> [f64; 2] {
        let [x, y] = self.vector(point);
        [x + self.origin[0], y + self.origin[1]]
    }

    /// This transform, and after it `next`.
    pub fn then(&self, next: &Self) -> Self {
        Self { x: next.vector(self.x), y: next.vector(self.y), origin: next.point(self.origin) }
    }

    pub fn determinant(&self) -> f64 {
        self.x[0] * self.y[1] - self.x[1] * self.y[0]
    }

    /// The determinant must not be 0.
    pub fn inverse(&self) -> Self {
        let k = self.determinant().recip();
        let (x, y) = ([self.y[1] * k, -self.x[1] * k], [-self.y[0] * k, self.x[0] * k]);
        let [u, v] = Self { x, y, origin: [0.0; 2] }.vector(self.origin);
        Self { x, y, origin: [-u, -v] }
    }

    pub fn linear(&self) -> Self {
        Self { origin: [0.0; 2], ..*self }
    }

    /// The lengths that its two axes come out at.
    pub fn lengths(&self) -> [f64; 2] {
        [self.x, self.y].map(|[x, y]| (x * x + y * y).sqrt())
    }

    /// Whether rectangles stay upright, as under any scale and quarter turn.
    pub fn is_axis_aligned(&self) -> bool {
        let flat = |along: f64, across: f64| across.abs() <= along.abs() * 1e-6;
        (flat(self.x[0], self.x[1]) && flat(self.y[1], self.y[0]))
            || (flat(self.x[1], self.x[0]) && flat(self.y[0], self.y[1]))
    }

    /// The smallest upright rectangle around what becomes of `bounds`.
    pub fn bounds(&self, bounds: Bounds) -> Bounds {
        // Each comparison is written out as the one that a processor has, for both axes at once.
        let least =
            |a: [f64; 2], b: [f64; 2]| [0, 1].map(|axis| if a[axis] < b[axis] { a[axis] } else { b[axis] });
        let greatest =
            |a: [f64; 2], b: [f64; 2]| [0, 1].map(|axis| if a[axis] > b[axis] { a[axis] } else { b[axis] });
        let sum = |a: [f64; 2], b: [f64; 2]| [0, 1].map(|axis| self.origin[axis] + a[axis] + b[axis]);
        let [left, right] = [bounds.min[0], bounds.max[0]].map(|u| self.x.map(|part| part * u));
        let [top, bottom] = [bounds.min[1], bounds.max[1]].map(|v| self.y.map(|part| part * v));
        Bounds {
            min: sum(least(left, right), least(top, bottom)),
            max: sum(greatest(left, right), greatest(top, bottom)),
        }
    }

    /// The pixels that what becomes of `area` touches. An empty one stays so, and an endless side too.
    pub fn area(&self, area: Area) -> Area {
        if area.is_empty() { Area::EMPTY } else { self.bounds(area.into()).round_out().keep_endless(area) }
    }
}

impl From<Transform> for Affine {
    fn from(transform: Transform) -> Self {
        let [a, b, c, d, x, y] = transform.map(f64::from);
        Self { x: [a, b], y: [c, d], origin: [x, y] }
    }
}

/// A rectangle that has not been rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Bounds {
    pub min: [f64; 2],
    pub max: [f64; 2],
}

impl Bounds {
    pub fn size(self) -> [f64; 2] {
        [self.max[0] - self.min[0], self.max[1] - self.min[1]]
    }

    pub fn centre(self) -> [f64; 2] {
        [0, 1].map(|axis| (self.min[axis] + self.max[axis]) / 2.0)
    }

    pub fn is_empty(self) -> bool {
        self.max[0] <= self.min[0] || self.max[1] <= self.min[1]
    }

    pub fn contains(self, other: Self) -> bool {
        (0..2).fold(true, |holds, axis| {
            holds & (self.min[axis] <= other.min[axis]) & (other.max[axis] <= self.max[axis])
        })
    }

    pub fn grow(self, sides: Sides) -> Self {
        Self {
            min: [self.min[0] - f64::from(sides.left), self.min[1] - f64::from(sides.top)],
            max: [self.max[0] + f64::from(sides.right), self.max[1] + f64::from(sides.bottom)],
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            min: [self.min[0].min(other.min[0]), self.min[1].min(other.min[1])],
            max: [self.max[0].max(other.max[0]), self.max[1].max(other.max[1])],
        }
    }

    pub fn intersect(self, other: Self) -> Self {
        Self {
            min: [self.min[0].max(other.min[0]), self.min[1].max(other.min[1])],
            max: [self.max[0].min(other.max[0]), self.max[1].min(other.max[1])],
        }
    }

    /// Every pixel that it touches.
    pub fn round_out(self) -> Area {
        Area::new(self.min.map(floor), self.max.map(ceil))
    }

    /// The pixels whose centres it holds. Of those on its edges it holds the ones that are at the top and the
    /// left in the picture that `upright` lays over the pixels, so that no rotation or flip changes which.
    pub fn round(self, upright: &Affine) -> Area {
        let forward = upright.vector([1.0; 2]).map(|step| step > 0.0);
        let round = |corner: [f64; 2]| {
            [0, 1]
                .map(|axis| if forward[axis] { ceil(corner[axis] - 0.5) } else { floor(corner[axis] + 0.5) })
        };
        Area::new(round(self.min), round(self.max))
    }
}

impl From<Rect> for Bounds {
    fn from(rect: Rect) -> Self {
        let [x, y, width, height] = [rect.x, rect.y, rect.width, rect.height].map(f64::from);
        Self { min: [x, y], max: [x + width, y + height] }
    }
}

impl<S> From<Area<S>> for Bounds {
    fn from(area: Area<S>) -> Self {
        Self { min: area.min.map(f64::from), max: area.max.map(f64::from) }
    }
}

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
    pub fn to_texels(self) -> Area<Texels> {
        Area::new(self.min, self.max)
    }
}

impl Area<Texels> {
    /// The same, if the stage is at full resolution.
    pub fn to_pixels(self) -> Area<Pixels> {
        Area::new(self.min, self.max)
    }

    /// Where these texels are in an image that holds a stage's texel 0 at `zero`.
    pub fn in_page(self, zero: [i32; 2]) -> Area<Page> {
        let moved = |corner: [i32; 2]| [corner[0] + zero[0], corner[1] + zero[1]];
        Area::new(moved(self.min), moved(self.max))
    }
}

impl<S: Copy> Area<S> {
    pub const EMPTY: Self = Self::new([0; 2], [0; 2]);
    pub const EVERYWHERE: Self = Self::new([-FAR; 2], [FAR; 2]);

    pub const fn new(min: [i32; 2], max: [i32; 2]) -> Self {
        Self { min, max, space: PhantomData }
    }

    pub fn of_size(size: [u32; 2]) -> Self {
        Self::new([0; 2], size.map(|side| side.min(FAR as u32) as i32))
    }

    pub fn is_empty(self) -> bool {
        self.max[0] <= self.min[0] || self.max[1] <= self.min[1]
    }

    pub fn is_bounded(self) -> bool {
        self.min[0] > -FAR && self.min[1] > -FAR && self.max[0] < FAR && self.max[1] < FAR
    }

    pub fn size(self) -> [u32; 2] {
        [0, 1].map(|axis| (self.max[axis] - self.min[axis]).max(0) as u32)
    }

    /// The size of one that is not empty.
    pub fn sides(self) -> [u32; 2] {
        [0, 1].map(|axis| (self.max[axis] - self.min[axis]) as u32)
    }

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
    fn from(area: Area<S>) -> Self {
        let [width, height] = area.size();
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
    fn rounding_forgives_float_error_only() {
        assert_eq!([floor(9.9999), floor(9.99), floor(-0.5), floor(-1e30)], [10, 9, -1, -FAR]);
        assert_eq!([ceil(10.0001), ceil(10.01), ceil(-0.5), ceil(1e30)], [10, 11, 0, FAR]);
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

    #[test]
    fn inverse_undoes() {
        let affine = Affine::from([0.0, 2.0, -4.0, 0.0, 5.0, 7.0]);
        assert_eq!(affine.inverse().point(affine.point([3.0, 8.0])), [3.0, 8.0]);
    }
}
