//! How to draw one Gaussian: on what grid, along which lines, and with what weights.

use super::rounding::NO_ROUNDING;
use crate::chain::template::{BLUR_PAIRS, BlurKey, LEAST_STAGGERED, MAX_BLUR_PAIRS};
use crate::space::{Affine, SNAP, ceil, is_whole};

/// The least sigma, in pixels, for one halving, for two, and for three; it doubles for each further one. With these a
/// blurred edge is within two levels in 255 of a true Gaussian's. The first ones are tight, as they save the most.
const HALVING_SIGMAS: [f64; 3] = [2.25, 6.0, 16.0];
/// In pixels. A box moves things by up to half a pixel, which is lost in a blur this wide. Others need a tent.
const MIN_BOX_SIGMA: f64 = 4.0;
/// Below this many texels of sigma, a neighbour's weight is lost in any format.
const MIN_SIGMA: f64 = 0.2;
/// A kernel covers at least this many sigmas. The rest would move an edge by less than a level in 255.
pub(super) const MIN_COVER: f64 = 2.75;
/// In target pixels. It bounds the number of halvings.
const MAX_SIGMA: f64 = 16_384.0;
const MAX_SHRINK: u8 = 16;
/// The variance, in the finer grid's texels, of the weights 1 1.
const BOX_VARIANCE: f64 = 0.25;
/// Likewise of the weights 1 3 3 1, less what moving their two taps inward by [`OFF_TIE`] takes from the outer ones.
const TENT_VARIANCE: f64 = 0.75 - 2.0 * OFF_TIE as f64;
/// In texels, how far a tap is moved from a half or a quarter. There many filtered values would be ties, and a sampler that
/// works in 8 bits rounds those up, which lightens the picture. A box is not moved: a thin line would flicker.
pub(super) const OFF_TIE: f32 = 1.0 / 128.0;
/// How far staggered lines read from a texel's centre.
const STAGGER: f32 = 0.5 - OFF_TIE;
/// Two lines whose variances differ by less than this share of either have one kernel. A turn by `f32`s is no finer.
const SAME_VARIANCE: f64 = 1e-6;

/// The weights along one line.
#[derive(Clone, Copy, Debug)]
struct Kernel {
    variance: f64,
    size: u8,
    staggered: bool,
    /// In texels.
    radius: i32,
    /// Where its taps start in the layout's values.
    values: u32,
}

/// An index into [`BLUR_PAIRS`]: the fewest taps that will do for a variance in texels. None if it would blur nothing.
fn kernel_size(variance: f64) -> Option<u8> {
    let too_few = |&&pairs: &&usize| (2 * pairs) as f64 - 0.5 + SNAP < MIN_COVER * variance.sqrt();
    let size = BLUR_PAIRS.iter().filter(too_few).count().min(BLUR_PAIRS.len() - 1);
    (variance >= MIN_SIGMA * MIN_SIGMA).then_some(size as u8)
}

/// A staggered kernel ends half a texel sooner than another, at `radius`. This variance makes up for most of what is cut off
/// there, so that it too moves an edge by less than a level in 255. Making up for all would move it by more.
fn widened(variance: f64, radius: i32) -> f64 {
    let sigmas = f64::from(radius) / variance.sqrt();
    variance * (1.0 + 0.5 * sigmas * (-0.5 * sigmas * sigmas).exp())
}

impl Kernel {
    /// Appends to `values` the distance and the weight of each tap. A tap lands between two texels, and weighs both.
    ///
    /// If it is `staggered`, its middle is between two texels, and the other line's box is part of its variance.
    fn new(variance: f64, size: u8, staggered: bool, values: &mut Vec<f32>) -> Self {
        let radius = ceil(3.0 * variance.sqrt()).min(2 * BLUR_PAIRS[usize::from(size)] as i32 - 1);
        let (own_variance, first) =
            if staggered { (widened(variance - BOX_VARIANCE, radius), -0.5) } else { (variance, 0.0) };

        // A texel at x weighs q^(x²), so each weight is the one before times a power of q that grows by two.
        let q = f64::from((-0.5 / own_variance as f32).exp());
        let (mut taps, mut total) = ([[0.0f32; 2]; MAX_BLUR_PAIRS], 0.0);
        let (mut weight, mut factor) = (1.0, if staggered { 1.0 } else { q });
        for (tap, near) in taps.iter_mut().zip((0..radius + 1).step_by(2)) {
            let next = if near < radius { weight * factor } else { 0.0 };
            // The taps to either side share the one or two texels in the middle.
            let (inner, outer) = match near {
                0 => (0.5, if staggered { 0.5 } else { next }),
                _ => (weight, next),
            };
            *tap = [(first + f64::from(near) + outer / (inner + outer)) as f32, (inner + outer) as f32];
            total += 2.0 * (inner + outer);
            (weight, factor) = (next * factor * q * q, factor * q * q * q * q);
        }
        let (start, scale) = (values.len() as u32, total.recip() as f32);
        values.extend_from_slice(taps.map(|[distance, weight]| [distance, weight * scale]).as_flattened());
        Self { variance, size, staggered, radius, values: start }
    }
}

/// The uniforms of the library's own stages, for one tree. They start with those of a composite that is not round.
#[derive(Debug, Default)]
pub(in crate::chain) struct Values {
    pub floats: Vec<f32>,
    /// The next line, of the same blur or of the next chain's, mostly has it too.
    latest_kernel: Option<Kernel>,
    /// The next chain often has the same blur, as a screen's panels have one shadow.
    latest_blur: Option<(Gaussian, BlurKey, Blur)>,
}

impl Values {
    pub(super) fn clear(&mut self) {
        self.floats.clear();
        self.floats.extend(NO_ROUNDING);
        (self.latest_kernel, self.latest_blur) = (None, None);
    }

    /// Says where they start.
    #[inline(always)]
    pub(super) fn append(&mut self, more: &[f32]) -> u32 {
        self.floats.extend_from_slice(more);
        (self.floats.len() - more.len()) as u32
    }

    /// Plans a blur, and appends its taps unless they are there.
    #[inline]
    pub(super) fn blur(&mut self, gaussian: Gaussian) -> (BlurKey, Blur) {
        if let Some((latest, key, blur)) = &self.latest_blur
            && *latest == gaussian
        {
            return (*key, *blur);
        }
        let (key, blur) = plan(&gaussian, self);
        self.latest_blur = Some((gaussian, key, blur));
        (key, blur)
    }

    fn kernel(&mut self, variance: f64, size: u8, staggered: bool) -> &Kernel {
        self.latest_kernel.take_if(|kernel| {
            let is_near = (kernel.variance - variance).abs() < SAME_VARIANCE * variance;
            !is_near || (kernel.size, kernel.staggered) != (size, staggered)
        });
        self.latest_kernel.get_or_insert_with(|| Kernel::new(variance, size, staggered, &mut self.floats))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    /// From one texel of the line to the next, in target pixels.
    pub step: [f32; 2],
    /// How far it reads, likewise.
    pub radius: [f32; 2],
    /// How far its result is moved, likewise.
    pub shift: [f32; 2],
    /// Where its taps start in the layout's values.
    pub values: u32,
}

/// What a blur has besides its key.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blur {
    pub lines: [Line; 2],
    /// Its offset, in target pixels.
    pub shift: [f32; 2],
}

/// The area of a texel, in target pixels, along one axis.
fn squared(shrink: u8) -> f64 {
    (1i64 << (2 * shrink)) as f64
}

/// The least variance, in pixels, for which a grid with so many halvings is halved again.
fn variance_to_halve(shrink: u8) -> f64 {
    let listed = shrink.min(HALVING_SIGMAS.len() as u8 - 1);
    HALVING_SIGMAS[usize::from(listed)].powi(2) * squared(shrink - listed)
}

/// All that the drawing of a blur depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Gaussian {
    /// In local units.
    pub sigma: f32,
    pub offset: [f32; 2],
    /// The halvings of the grid that it reads, and of the one that it writes.
    pub grids: [u8; 2],
    /// The local axes, in target pixels.
    pub axes: [[f64; 2]; 2],
    /// What it reads is mirrored at its edges. Once it is halved it then has no end.
    pub is_mirrored: bool,
}

fn plan(gaussian: &Gaussian, values: &mut Values) -> (BlurKey, Blur) {
    let Gaussian { sigma, offset, grids: [from, to], axes: [x, y], is_mirrored } = *gaussian;
    let (to_pixels, sigma) = (Affine { x, y, origin: [0.0; 2] }, f64::from(sigma));
    let shift = to_pixels.vector(offset.map(f64::from));

    // A transformed Gaussian is one along a pixel axis, after which comes one along a line with a slope.
    let mut variance = [0, 1].map(|axis| sigma * sigma * (x[axis] * x[axis] + y[axis] * y[axis]));
    let covariance = sigma * sigma * (x[0] * x[1] + y[0] * y[1]);
    let skewed =
        covariance.abs() > 1e-4 * (if variance[0] > variance[1] { variance[0] } else { variance[1] });
    let (first, second) = if skewed && variance[0] > variance[1] { (1, 0) } else { (0, 1) };
    let slope = if skewed { covariance / variance[second] } else { 0.0 };
    variance[first] -= slope * covariance;
    variance = variance
        .map(|variance| if variance < MAX_SIGMA * MAX_SIGMA { variance } else { MAX_SIGMA * MAX_SIGMA });

    let mut shrink = [from; 2];
    for axis in 0..2 {
        while variance[axis] + SNAP >= variance_to_halve(shrink[axis]) {
            shrink[axis] += 1;
        }
    }
    // Taps along the slope must not leap over texels, or a thin streak would come out dotted.
    let texel_slope = |shrink: [u8; 2]| slope * (squared(shrink[second]) / squared(shrink[first])).sqrt();
    while skewed && texel_slope(shrink).abs() > 1.5 && shrink[first] < MAX_SHRINK {
        shrink[first] += 1;
    }
    let hides_box = |axis: usize| shrink[axis] == 0 || variance[axis] + SNAP >= MIN_BOX_SIGMA * MIN_BOX_SIGMA;
    let starts_with_box = from == 0 && hides_box(0) && hides_box(1);
    // Halving blurs, and so does the resample. The lines do the rest, counted in their own texels.
    for axis in 0..2 {
        for halved in from..shrink[axis] {
            variance[axis] -=
                squared(halved) * if halved == 0 && starts_with_box { BOX_VARIANCE } else { TENT_VARIANCE };
        }
        if shrink[axis] > to {
            variance[axis] -= (2.0 * squared(shrink[axis]) + squared(to)) / 12.0;
        }
        variance[axis] /= squared(shrink[axis]);
    }

    // Paired taps weigh the right texels only from a texel's centre, so they can do only a whole shift.
    let shifted = shift != [0.0; 2];
    let ends_on_grid = shrink == [to; 2] && (!shifted || (to == 0 && shift.map(is_whole) == [true; 2]));
    let kernels = [first, second].map(|axis| kernel_size(variance[axis]));
    // Only what has no end can be moved by half a texel and back. A coarse grid has no shift of the blur's own.
    let staggered = is_mirrored
        && !skewed
        && shrink.iter().all(|&shrink| shrink > from)
        && kernels.iter().all(|&kernel| kernel >= Some(LEAST_STAGGERED));
    let key = BlurKey {
        shrink,
        starts_with_box,
        exact_halvings: 0,
        first_axis: first as u8,
        kernels,
        staggered,
        ends_on_grid,
        shifted,
    };
    let (texel, shift) = (shrink.map(|shrink| (1 << shrink) as f32), shift.map(|length| length as f32));
    let mut blur = Blur { shift, ..Blur::default() };
    for (line, axis) in [first, second].into_iter().enumerate() {
        let Some(size) = kernels[line] else { continue };
        let kernel = values.kernel(variance[axis], size, staggered);
        let mut step = [0.0; 2];
        step[axis] = texel[axis];
        if line == 1 {
            step[first] = slope as f32 * step[second];
        }
        let texels = kernel.radius as f32 - if staggered { 0.5 } else { 0.0 };
        let shift = if staggered { texel.map(|length| length * [STAGGER, -STAGGER][line]) } else { shift };
        blur.lines[line] =
            Line { step, radius: step.map(|length| length.abs() * texels), shift, values: kernel.values };
    }
    (key, blur)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_sum_to_one_and_have_their_variance() {
        let both =
            [1.3, 1.94, 2.0, 2.5, 2.72, 3.99].into_iter().flat_map(|sigma| [(sigma, false), (sigma, true)]);
        for (sigma, staggered) in [(0.8, false), (1.0, false)].into_iter().chain(both) {
            let mut values = Vec::new();
            Kernel::new(sigma * sigma, kernel_size(sigma * sigma).unwrap(), staggered, &mut values);
            let (first, mut total, mut variance) =
                if staggered { (-0.5, 0.0, 0.25) } else { (0.0, 0.0, 0.0) };
            for tap in values.chunks(2) {
                let (near, outer) = ((tap[0] - first).floor() + first, (tap[0] - first).fract());
                total += 2.0 * tap[1];
                variance +=
                    2.0 * tap[1] * ((1.0 - outer) * near * near + outer * (near + 1.0) * (near + 1.0));
            }
            assert!((total - 1.0).abs() < 1e-6, "sigma {sigma} sums to {total}");
            assert!((f64::from(variance).sqrt() / sigma - 1.0).abs() < 0.025, "sigma {sigma} has {variance}");
            // The shader does not look at where the middle tap is.
            assert!(!staggered || values[0] == 0.0);
        }
    }
}
