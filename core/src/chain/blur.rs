//! A Gaussian blur as nodes: halve the resolution while that leaves enough of a blur to hide it, blur along
//! one axis and then across it, and resample.

use super::lower::{Lowering, Shape};
use super::node::{NodeId, Op, Radius, Read, Shade};
use super::tools::{BLUR_PAIRS, MAX_BLUR_PAIRS, Tool};
use crate::error::Result;
use crate::shader::Boundary;
use crate::space::{Area, SNAP, ceil, is_whole};

/// The resolution is halved only while this many texels of sigma remain.
const MIN_REDUCED_SIGMA: f64 = 2.0;
/// Below this many texels of sigma, a neighbour's weight is lost in any format.
const MIN_SIGMA: f64 = 0.2;
/// A kernel covers at least this many sigmas. The rest would move an edge by less than a level in 255.
const MIN_COVER: f64 = 2.75;
/// In target pixels. It bounds the number of halvings.
const MAX_SIGMA: f64 = 16_384.0;
const MAX_SHRINK: u8 = 16;
/// The variances, in the finer grid's texels, of the weights 1 1 and 1 3 3 1.
const BOX_VARIANCE: f64 = 0.25;
const TENT_VARIANCE: f64 = 0.75;

/// The weights of one direction.
#[derive(Clone, Copy, Debug, Default)]
struct Kernel {
    variance: f64,
    radius: i32,
    /// The stage of [`Tool::Blur`] with the fewest taps that will do.
    stage: u8,
    values: [f32; 2 * MAX_BLUR_PAIRS],
    /// The use of [`Tool::Blur`] that holds them in this frame.
    effect: Option<u32>,
}

impl Kernel {
    fn new(variance: f64) -> Self {
        let sigma = variance.sqrt();
        let too_few = |&&pairs: &&usize| (2 * pairs) as f64 - 0.5 + SNAP < MIN_COVER * sigma;
        let stage = BLUR_PAIRS.iter().filter(too_few).count().min(BLUR_PAIRS.len() - 1);
        let radius = ceil(3.0 * sigma).min(2 * BLUR_PAIRS[stage] as i32 - 1);
        let weight = |at: i32| match at {
            0 => 0.5,
            _ if at > radius => 0.0,
            _ => (-f64::from(at * at) / (2.0 * variance)).exp(),
        };
        let total = 2.0 * (0..=radius).map(weight).sum::<f64>();
        let mut values = [0.0; 2 * MAX_BLUR_PAIRS];
        for (tap, near) in values.chunks_exact_mut(2).zip((0..=radius).step_by(2)) {
            let (inner, outer) = (weight(near), weight(near + 1));
            tap[0] = (f64::from(near) + outer / (inner + outer)) as f32;
            tap[1] = ((inner + outer) / total) as f32;
        }
        Self { variance, radius, stage: stage as u8, values, effect: None }
    }
}

/// The latest few kernels: a frame's sprites mostly share theirs.
#[derive(Debug, Default)]
pub(super) struct Kernels {
    recent: [Kernel; 4],
    oldest: usize,
}

impl Kernels {
    pub fn forget_uses(&mut self) {
        self.recent.iter_mut().for_each(|kernel| kernel.effect = None);
    }

    fn index_of(&mut self, variance: f64) -> usize {
        self.recent.iter().position(|kernel| kernel.variance == variance).unwrap_or_else(|| {
            self.oldest = (self.oldest + 1) % self.recent.len();
            self.recent[self.oldest] = Kernel::new(variance);
            self.oldest
        })
    }
}

/// The area of a texel, in target pixels, along one axis.
fn squared(shrink: u8) -> f64 {
    (1u64 << (2 * shrink)) as f64
}

impl Lowering<'_> {
    /// Blurs `input` by `sigma` and moves it by `offset`, both in local units.
    pub(super) fn blur(
        &mut self,
        input: NodeId,
        sigma: f32,
        offset: [f32; 2],
        shape: Shape,
    ) -> Result<NodeId> {
        let (x, y, sigma) = (self.to_pixels.x, self.to_pixels.y, f64::from(sigma));
        let shift = self.to_pixels.vector(offset.map(f64::from));

        // A transformed Gaussian is one along a pixel axis, after which comes one along a line with a slope.
        let mut variance = [0, 1].map(|axis| sigma * sigma * (x[axis] * x[axis] + y[axis] * y[axis]));
        let covariance = sigma * sigma * (x[0] * x[1] + y[0] * y[1]);
        let skewed = covariance.abs() > 1e-4 * variance[0].max(variance[1]);
        let (first, second) = if skewed && variance[0] > variance[1] { (1, 0) } else { (0, 1) };
        let slope = if skewed { covariance / variance[second] } else { 0.0 };
        variance[first] -= slope * covariance;
        variance = variance.map(|variance| variance.min(MAX_SIGMA * MAX_SIGMA));

        let mut node = self.on_grid(input, shape)?;
        let mut shrink = self.tree.node(node).shrink;
        for axis in 0..2 {
            while variance[axis] + SNAP >= MIN_REDUCED_SIGMA * MIN_REDUCED_SIGMA * squared(shrink[axis] + 1) {
                shrink[axis] += 1;
            }
        }
        // Taps along the slope must not leap over texels, or a thin streak would come out dotted.
        let texel_slope = |shrink: [u8; 2]| slope * (squared(shrink[second]) / squared(shrink[first])).sqrt();
        while texel_slope(shrink).abs() > 1.5 && shrink[first] < MAX_SHRINK {
            shrink[first] += 1;
        }
        while self.tree.node(node).shrink != shrink {
            node = self.halve(node, shrink, &mut variance, shape)?;
        }
        for axis in (0..2).filter(|&axis| shrink[axis] > shape.shrink[axis]) {
            variance[axis] -= (2.0 * squared(shrink[axis]) + squared(shape.shrink[axis])) / 12.0;
        }

        let variance = [0, 1].map(|axis| variance[axis] / squared(shrink[axis]));
        let blurs = variance.map(|variance| variance >= MIN_SIGMA * MIN_SIGMA);
        // Paired taps weigh the right texels only from a texel's centre, so they can do only a whole shift.
        let whole_shift = shift.map(is_whole) == [true; 2];
        let ends_on_grid = shrink == shape.shrink && (shift == [0.0; 2] || (shrink == [0; 2] && whole_shift));
        let shift = shift.map(|length| length as f32);
        for axis in [first, second].into_iter().filter(|&axis| blurs[axis]) {
            let mut step = [0.0; 2];
            step[axis] = f64::from(1u32 << shrink[axis]);
            if axis == second {
                step[first] = slope * step[second];
            }
            let (shade, mut read) = self.line(node, variance[axis], step)?;
            let last = axis == second || !blurs[second];
            if last && ends_on_grid {
                read.shift = shift;
                return Ok(self.shade(shade, &[read], shape));
            }
            let extent = match (last, self.boundary, read.radius) {
                (true, ..) => Area::EVERYWHERE,
                (false, Boundary::Transparent, Radius::Within(radius)) => {
                    let texels = [0, 1].map(|axis| ceil(f64::from(radius[axis])) >> shrink[axis]);
                    self.tree.node(node).extent.grow(texels)
                }
                // Across the blur, clamping and mirroring give the same before it as after it.
                _ => self.tree.node(node).extent.endless(axis),
            };
            node = self.shade(shade, &[read], Shape { extent, shrink, ..shape });
        }

        let source = self.tree.node(node);
        if node == input
            && shift == [0.0; 2]
            && (source.extent, source.shrink) == (shape.extent, shape.shrink)
        {
            return Ok(input);
        }
        let boundary = if source.extent == Area::EVERYWHERE { Boundary::Clamp } else { self.boundary };
        self.tool(Tool::Copy, &[], &[Read { shift, ..Read::of(node, boundary) }], shape)
    }

    /// `input` itself, unless it is a picture whose texels are not the target's pixels.
    fn on_grid(&mut self, input: NodeId, shape: Shape) -> Result<NodeId> {
        let node = self.tree.node(input);
        let Op::Picture(index) = node.op else { return Ok(input) };
        if self.tree.pictures[index as usize].is_on_grid() {
            return Ok(input);
        }
        self.tool(
            Tool::Copy,
            &[],
            &[self.read(input)],
            Shape { extent: node.extent, shrink: [0; 2], ..shape },
        )
    }

    /// One step from the grid of `input` toward the coarser `goal`. Takes what it blurs out of `variance`.
    fn halve(
        &mut self,
        input: NodeId,
        goal: [u8; 2],
        variance: &mut [f64; 2],
        shape: Shape,
    ) -> Result<NodeId> {
        let source = self.tree.node(input);
        let (from, texel) = (source.shrink, source.texel());
        let halved = [0, 1].map(|axis| u8::from(from[axis] < goal[axis]));
        let shrink = [from[0] + halved[0], from[1] + halved[1]];
        let extent = match self.boundary {
            Boundary::Mirror => Area::EVERYWHERE,
            // With two more texels, the outermost holds nothing but what lies beyond the edge.
            _ => self
                .tree
                .screen
                .coarsen(source.extent, from, shrink)
                .grow(halved.map(|halved| 2 * i32::from(halved))),
        };
        let shape = Shape { extent, shrink, ..shape };
        // A box moves things by up to half a texel. That is lost in the blur while a texel is one pixel.
        let boxed = from == [0; 2];
        for axis in (0..2).filter(|&axis| halved[axis] == 1) {
            variance[axis] -= squared(from[axis]) * if boxed { BOX_VARIANCE } else { TENT_VARIANCE };
        }
        let read = Read::of(input, self.boundary);
        if boxed {
            return self.tool(Tool::Copy, &[], &[read], shape);
        }
        let [x, y] = [0, 1].map(|axis| (0.75 * texel[axis] * f64::from(halved[axis])) as f32);
        let effect = self.tool_use(Tool::Downsample, &[])?;
        let shade = Shade { taps: Some([x, 0.0, 0.0, y]), ..Shade::new(effect, 0) };
        Ok(self.shade(shade, &[Read { radius: Radius::Within([x, y]), ..read }], shape))
    }

    /// A blur of `input` along a line, with `variance` counted in steps of `step` target pixels.
    fn line(&mut self, input: NodeId, variance: f64, step: [f64; 2]) -> Result<(Shade, Read)> {
        let index = self.tree.kernels.index_of(variance);
        let Kernel { radius, stage, effect, .. } = self.tree.kernels.recent[index];
        let effect = match effect {
            Some(effect) => effect,
            None => self.tool_use(Tool::Blur, &self.tree.kernels.recent[index].values.clone())?,
        };
        self.tree.kernels.recent[index].effect = Some(effect);
        let [x, y] = step.map(|length| length as f32);
        let radius = Radius::Within([x, y].map(|length| length.abs() * radius as f32));
        let shade = Shade { taps: Some([x, y, 0.0, 0.0]), ..Shade::new(effect, stage) };
        Ok((shade, Read { radius, ..Read::of(input, self.boundary) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kernels_sum_to_one_and_have_their_variance() {
        for sigma in [0.8, 1.0, 1.94, 2.5, 3.99] {
            let Kernel { values, .. } = Kernel::new(sigma * sigma);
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
