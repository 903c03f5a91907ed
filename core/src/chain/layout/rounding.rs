//! The uniforms of round.frag, which cuts a composite to a round clip.

use crate::chain::description::{Chain, Description};
use crate::space::{Affine, Bounds};

/// The shader's own uniforms. The map from its uv to the parent's pixels follows them.
const UNIFORMS: usize = 12;
/// In pixels. The shader divides by radii, and one this small is a sharp corner.
const MIN_RADIUS: f64 = 0.01;

pub(super) type Rounding = [f32; UNIFORMS + 6];

/// Cuts nothing. With it a square composite can be an instance of the same draw as round ones.
pub(super) const NO_ROUNDING: Rounding =
    [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

/// Radii that do not fit along a side all shrink by one factor, as in CSS.
fn fitted(radii: [f32; 4], [width, height]: [f64; 2]) -> [f64; 4] {
    let radii = radii.map(f64::from);
    let room = |side: usize| [width, height][side % 2] / (radii[side] + radii[(side + 1) % 4]);
    let factor = (0..4).map(room).fold(1.0, f64::min);
    radii.map(|radius| radius * factor)
}

/// For a chain whose `clip` is round, and not empty.
pub(super) fn rounding(description: &Description, chain: &Chain, clip: Bounds) -> Rounding {
    let to_pixels = description.to_parent_pixels(chain);
    let (to_local, scale) = (to_pixels.inverse(), to_pixels.determinant().abs().sqrt());
    // uv starts near the screen, so that it stays exact however far off the other sides are.
    let seen =
        to_local.point(Bounds::from(description.screen_of(description.chain(chain.parent)).area).centre());
    let start = [0, 1].map(|axis| seen[axis].clamp(clip.min[axis], clip.max[axis]));
    let [[left, top], [right, bottom]] =
        [clip.min, clip.max].map(|corner| [0, 1].map(|axis| (corner[axis] - start[axis]) * scale));
    let radii = fitted(chain.clip_radius, clip.size()).map(|radius| (radius * scale).max(MIN_RADIUS));
    let dot = |one: usize, other: usize| {
        (to_local.x[one] * to_local.x[other] + to_local.y[one] * to_local.y[other]) * scale * scale
    };
    let uniforms = [[left, top, right, bottom], radii, [dot(0, 0), dot(0, 1), dot(1, 1), 1.0]];
    let Affine { x, y, origin } = Affine::scale_offset([scale.recip(); 2], start).then(&to_pixels);
    let map = [x, y, origin];
    let mut values = uniforms.as_flattened().iter().chain(map.as_flattened());
    std::array::from_fn(|_| values.next().map_or(0.0, |&value| value as f32))
}

/// From the shader's uv to the parent's pixels. `values` start with a [`Rounding`].
pub(in crate::chain) fn rounding_uv(values: &[f32]) -> Affine {
    Affine::from(std::array::from_fn::<f32, 6, _>(|index| values[UNIFORMS + index]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn radii_that_do_not_fit_shrink_together() {
        assert_eq!(fitted([999.0; 4], [52.0, 20.0]), [10.0; 4]);
        assert_eq!(fitted([30.0, 0.0, 5.0, 10.0], [100.0, 20.0]), [15.0, 0.0, 2.5, 5.0]);
        assert_eq!(fitted([16.0, 0.0, 0.0, 0.0], [16.0, 16.0]), [16.0, 0.0, 0.0, 0.0]);
    }
}
