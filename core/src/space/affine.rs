//! Maps and rectangles of real numbers, and how those are rounded.

use super::area::{Area, FAR};
use crate::geometry::{Rect, Sides, Transform};

/// How far from a whole number a coordinate may be and still count as one: `f32` inputs are no finer.
pub(crate) const SNAP: f64 = 1e-3;

/// Without SSE 4.1 `f64::round` is a call. A sum with this has no bits left for a fraction, so the addition rounds to the
/// nearest whole number, and leaves it in the low bits.
const NO_FRACTION: f64 = (3u64 << 51) as f64;

#[inline(always)]
fn at_least(value: f64, least: i32) -> f64 {
    if value > least.into() { value } else { least.into() }
}

#[inline(always)]
fn at_most(value: f64, most: i32) -> f64 {
    if value < most.into() { value } else { most.into() }
}

/// Rounds down, with [`SNAP`]'s tolerance.
#[inline(always)]
pub(crate) fn floor(value: f64) -> i32 {
    (at_most(at_least(value, -FAR), FAR) + (SNAP - 0.5) + NO_FRACTION).to_bits() as i32
}

/// Rounds up, with [`SNAP`]'s tolerance.
#[inline(always)]
pub(crate) fn ceil(value: f64) -> i32 {
    (at_least(at_most(value, FAR), -FAR) - (SNAP - 0.5) + NO_FRACTION).to_bits() as i32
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

/// An [`Affine`] that keeps each axis to itself, and so takes a third of the arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub scale: [f64; 2],
    pub offset: [f64; 2],
}

impl Scaling {
    /// Takes the unit square to `bounds`.
    pub fn onto(bounds: Bounds) -> Self {
        Self { scale: bounds.size(), offset: bounds.min }
    }

    /// This map, and after it `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            scale: [0, 1].map(|axis| self.scale[axis] * next.scale[axis]),
            offset: [0, 1].map(|axis| self.offset[axis] * next.scale[axis] + next.offset[axis]),
        }
    }

    /// No scale may be 0.
    pub fn inverse(self) -> Self {
        let scale = self.scale.map(f64::recip);
        Self { scale, offset: [0, 1].map(|axis| -self.offset[axis] * scale[axis]) }
    }
}

impl From<Scaling> for Affine {
    fn from(Scaling { scale, offset }: Scaling) -> Self {
        Self::scale_offset(scale, offset)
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
    #[inline(always)]
    pub fn round_out(self) -> Area {
        Area::new([floor(self.min[0]), floor(self.min[1])], [ceil(self.max[0]), ceil(self.max[1])])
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
    #[inline(always)]
    fn from(Area { min, max, .. }: Area<S>) -> Self {
        Self { min: [min[0].into(), min[1].into()], max: [max[0].into(), max[1].into()] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_forgives_float_error_only() {
        assert_eq!([floor(9.9999), floor(9.99), floor(-0.5), floor(-1e30)], [10, 9, -1, -FAR]);
        assert_eq!([ceil(10.0001), ceil(10.01), ceil(-0.5), ceil(1e30)], [10, 11, 0, FAR]);
    }

    #[test]
    fn inverse_undoes() {
        let affine = Affine::from([0.0, 2.0, -4.0, 0.0, 5.0, 7.0]);
        assert_eq!(affine.inverse().point(affine.point([3.0, 8.0])), [3.0, 8.0]);
    }
}
