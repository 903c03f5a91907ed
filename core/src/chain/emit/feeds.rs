//! The uniforms that an effect's own shaders declare.

use std::hash::BuildHasher;

use crate::chain::description::{Chain, Description};
use crate::chain::template::Stage;
use crate::effect::resolved::{COUNT_PERIOD, Feed};
use crate::space::Affine;

#[inline(always)]
pub(super) fn put<const N: usize>(out: &mut [f32], values: [f64; N]) {
    out[..N].copy_from_slice(&values.map(|value| value as f32));
}

#[inline(always)]
pub(super) fn put_linear(out: &mut [f32], Affine { x, y, .. }: Affine) {
    put(out, [x[0], x[1], y[0], y[1]]);
}

fn put_each(out: &mut [f32], values: impl Iterator<Item = f32>) {
    values.zip(out).for_each(|(value, out)| *out = value);
}

#[inline(always)]
pub(super) fn cos_sin(degrees: f32) -> [f32; 2] {
    // Whole turns are taken off exactly, so `f32` is as fine as the uniform.
    let (sin, cos) = (if degrees.abs() <= 360.0 { degrees } else { degrees % 360.0 }).to_radians().sin_cos();
    [cos, sin]
}

/// Writes, at the start of `out`, a uniform of an effect that has these values, in a stage of `chain`.
#[inline(never)]
pub(super) fn feed(
    feed: &Feed,
    values: &[f32],
    (description, chain): (&Description, &Chain),
    stage: &Stage,
    out: &mut [f32],
) {
    let screen = description.screen_of(chain);
    let time = screen.time;
    match *feed {
        Feed::Parameter(span) => out[..span.len as usize].copy_from_slice(span.of(values)),
        Feed::Phase(rate) => {
            put_each(
                out,
                rate.of(values).iter().map(|&rate| (time * f64::from(rate)).rem_euclid(1.0) as f32),
            );
        }
        Feed::Count(rate) => {
            let count = |&rate: &f32| (time * f64::from(rate)).floor().rem_euclid(COUNT_PERIOD) as f32;
            put_each(out, rate.of(values).iter().map(count));
        }
        Feed::CosSin(degrees) => out[..2].copy_from_slice(&cos_sin(degrees.of(values)[0])),
        Feed::Time => put(out, [time]),
        Feed::TimeStep => out[0] = screen.pace.step,
        Feed::Frame => out[0] = screen.pace.frame as f32,
        Feed::Flag(is_set) => out[0] = f32::from(is_set),
        Feed::Size => put(out, chain.bounds.size()),
        Feed::Scale => put(out, chain.to_pixels.lengths()),
        Feed::Texel => {
            // Along the upright picture's axes, so that no rotation or flip changes what a shader does.
            let to_pixels = screen.upright().then(&Affine::scale(stage.texel()));
            put_linear(out, to_pixels.then(&chain.to_pixels.inverse()));
        }
        Feed::CocosTime => put(out, [time / 10.0, time, time * 2.0, time * 4.0]),
        Feed::CocosSinTime => put(out, [time / 8.0, time / 4.0, time / 2.0, time.sin()]),
        Feed::CocosCosTime => put(out, [time / 8.0, time / 4.0, time / 2.0, time.cos()]),
        Feed::CocosRandom => {
            // Of the time alone, so that a frame can be drawn again.
            let bits = foldhash::quality::FixedState::default().hash_one(time.to_bits());
            put(out, [0, 16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / 65536.0));
        }
        Feed::Projection => {
            let [x, y] = chain.bounds.size().map(|side| 2.0 / side);
            put(
                out,
                [x, 0.0, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, 0.0, -1.0 / 1024.0, 0.0, -1.0, -1.0, 0.0, 1.0],
            );
        }
        Feed::Identity(side) => {
            let side = usize::from(side);
            put_each(out, (0..side * side).map(|index| f32::from(index % (side + 1) == 0)));
        }
    }
}
