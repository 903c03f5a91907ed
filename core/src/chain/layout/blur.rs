//! How to draw one Gaussian: on what grid, along which lines, and with what weights.

use super::rounding::NO_ROUNDING;
use crate::chain::template::{BLUR_PAIRS, BlurKey, MAX_BLUR_PAIRS};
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
/// The variances, in the finer grid's texels, of the weights 1 1 and 1 3 3 1.
const BOX_VARIANCE: f64 = 0.25;
const TENT_VARIANCE: f64 = 0.75;
/// Two lines whose variances differ by less than this share of either have one kernel. A turn by `f32`s is no finer.
const SAME_VARIANCE: f64 = 1e-6;

/// The weights along one line.
#[derive(Clone, Copy, Debug)]
struct Kernel {
    variance: f64,
    /// In texels.
    radius: i32,
    /// An index into [`BLUR_PAIRS`]: the fewest taps that will do.
    size: u8,
    /// Where its taps start in the layout's values.
    values: u32,
}

impl Kernel {
    /// Appends to `values` the distance and the weight of each tap. A tap lands between two texels, and weighs both.
    fn new(variance: f64, values: &mut Vec<f32>) -> Self {
        let sigma = variance.sqrt();
        let too_few = |&&pairs: &&usize| (2 * pairs) as f64 - 0.5 + SNAP < MIN_COVER * sigma;
        let size = BLUR_PAIRS.iter().filter(too_few).count().min(BLUR_PAIRS.len() - 1);
        let radius = ceil(3.0 * sigma).min(2 * BLUR_PAIRS[size] as i32 - 1);

        // Texel n weighs q^(n²), so each weight is the one before times the next odd power of q.
        let q = f64::from((-0.5 / variance as f32).exp());
        let (mut taps, mut total) = ([[0.0f32; 2]; MAX_BLUR_PAIRS], 0.0);
        let (mut weight, mut factor) = (1.0, q);
        for (tap, near) in taps.iter_mut().zip((0..radius + 1).step_by(2)) {
            // The taps to either side share the centre.
            let inner = if near == 0 { 0.5 } else { weight };
            let outer = if near < radius { weight * factor } else { 0.0 };
            *tap = [(f64::from(near) + outer / (inner + outer)) as f32, (inner + outer) as f32];
            total += 2.0 * (inner + outer);
            (weight, factor) = (outer * factor * q * q, factor * q * q * q * q);
        }
        let (start, scale) = (values.len() as u32, total.recip() as f32);
        values.extend_from_slice(taps.map(|[distance, weight]| [distance, weight * scale]).as_flattened());
        Self { variance, radius, size: size as u8, values: start }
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

    fn kernel(&mut self, variance: f64) -> &Kernel {
        if !self
            .latest_kernel
            .as_ref()
            .is_some_and(|kernel| (kernel.variance - variance).abs() < SAME_VARIANCE * variance)
        {
            self.latest_kernel = None;
        }
        self.latest_kernel.get_or_insert_with(|| Kernel::new(variance, &mut self.floats))
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    /// From one texel of the line to the next, in target pixels.
    pub step: [f32; 2],
    /// How far it reads, likewise.
    pub radius: [f32; 2],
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
}

fn plan(gaussian: &Gaussian, values: &mut Values) -> (BlurKey, Blur) {
    let Gaussian { sigma, offset, grids: [from, to], axes: [x, y] } = *gaussian;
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
    let mut key = BlurKey {
        shrink,
        starts_with_box,
        exact_halvings: 0,
        first_axis: first as u8,
        kernels: [None; 2],
        ends_on_grid,
        shifted,
    };
    let mut blur = Blur { shift: shift.map(|length| length as f32), ..Blur::default() };
    for (line, axis) in [first, second].into_iter().enumerate() {
        let variance = variance[axis];
        if variance < MIN_SIGMA * MIN_SIGMA {
            continue;
        }
        let kernel = values.kernel(variance);
        let mut step = [0.0; 2];
        step[axis] = (1 << shrink[axis]) as f32;
        if line == 1 {
            step[first] = slope as f32 * step[second];
        }
        let radius = step.map(|length| length.abs() * kernel.radius as f32);
        (key.kernels[line], blur.lines[line]) =
            (Some(kernel.size), Line { step, radius, values: kernel.values });
    }
    (key, blur)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_sum_to_one_and_have_their_variance() {
        for sigma in [0.8, 1.0, 1.94, 2.5, 3.99] {
            let mut values = Vec::new();
            Kernel::new(sigma * sigma, &mut values);
            let (mut total, mut variance) = (0.0, 0.0);
            for tap in values.chunks(2) {
                let (near, outer) = (tap[0].floor(), tap[0].fract());
                total += 2.0 * tap[1];
                variance +=
                    2.0 * tap[1] * ((1.0 - outer) * near * near + outer * (near + 1.0) * (near + 1.0));
            }
            assert!((total - 1.0).abs() < 1e-6, "sigma {sigma} sums to {total}");
            assert!((f64::from(variance).sqrt() / sigma - 1.0).abs() < 0.025, "sigma {sigma} has {variance}");
        }
    }
}
