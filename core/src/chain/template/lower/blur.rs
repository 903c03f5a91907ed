//! The stages of one Gaussian blur.

use super::list::{Canvas, StageList};
use crate::chain::template::key::BlurKey;
use crate::chain::template::library::blur_stage;
use crate::chain::template::stage::{Extent, Radius, Read, Region, Stage, Task};
use crate::shader::Boundary;

/// A Gaussian: halve the resolution while that leaves enough of a blur to hide it, blur along one axis and then
/// across it, and resample. `layout::blur` has chosen how much of each, in `key`, which has the index `blur` in the
/// chain's. `input` is on the target's grid, and ends as `boundary` says.
pub(super) fn gaussian(
    stages: &mut StageList<'_>,
    (input, boundary): (u32, Boundary),
    blur: u16,
    key: &BlurKey,
    canvas: Canvas,
) -> u32 {
    let BlurKey { shrink, first_axis, kernels, staggered, ends_on_grid, shifted, .. } = *key;
    let mut latest = input;
    while (0..2).any(|axis| stages[latest].shrink[axis] < shrink[axis]) {
        latest = halve(stages, (latest, boundary), key, canvas);
    }
    for (line, kernel) in (0..).zip(kernels).filter_map(|(line, kernel)| Some((line, kernel?))) {
        let task = Task::BlurLine { blur, line, stage: blur_stage(kernel, staggered) };
        let read = Read { radius: Radius::Within, shifted: staggered, ..Read::of(latest, boundary) };
        let is_last = line == 1 || kernels[1].is_none();
        if is_last && ends_on_grid {
            return stages.shade(task, &[Read { shifted: shifted || staggered, ..read }], canvas);
        }
        let extent = match boundary {
            _ if is_last => Extent::Everywhere,
            Boundary::Transparent => Extent::InputSpread,
            Boundary::Repeat => Extent::Everywhere,
            // Across the blur, clamping and mirroring give the same before it as after it.
            _ if stages[latest].extent == Extent::Everywhere => Extent::Everywhere,
            _ => Extent::InputEndless { axis: first_axis },
        };
        latest = stages.shade(task, &[read], Canvas { extent, shrink, ..canvas });
    }

    let stage = &stages[latest];
    if latest == input && !shifted && (stage.extent, stage.shrink) == (canvas.extent, canvas.shrink) {
        return input;
    }
    let boundary = if stage.extent == Extent::Everywhere { Boundary::Clamp } else { boundary };
    stages.shade(Task::Resample { blur }, &[Read { shifted, ..Read::of(latest, boundary) }], canvas)
}

/// One step from the grid of `input` toward that of a blur's lines.
fn halve(
    stages: &mut StageList<'_>,
    (input, boundary): (u32, Boundary),
    blur: &BlurKey,
    canvas: Canvas,
) -> u32 {
    let Stage { shrink: from, extent: whole, .. } = stages[input];
    let shrink = [0, 1].map(|axis| from[axis] + u8::from(from[axis] < blur.shrink[axis]));
    // Halving commutes with a mirror that lies between the coarse texels, and one texel beyond a mirror is the clamped
    // one. So the mirror image, which is as wide as the blur reads, is made only on the coarsest grid that allows.
    let is_exact = shrink[0].max(shrink[1]) <= blur.exact_halvings
        && shrink != blur.shrink
        && matches!(whole, Extent::Region(Region::Layer) | Extent::InputHalvedExactly);
    let (extent, boundary) = match boundary {
        Boundary::Mirror if is_exact => (Extent::InputHalvedExactly, Boundary::Clamp),
        Boundary::Mirror | Boundary::Repeat => (Extent::Everywhere, boundary),
        _ => (Extent::InputHalved, boundary),
    };
    let (read, canvas) = (Read::of(input, boundary), Canvas { extent, shrink, ..canvas });
    match from {
        [0, 0] if blur.starts_with_box => stages.shade(Task::Copy, &[read], canvas),
        _ => stages.shade(Task::Downsample, &[Read { radius: Radius::Within, ..read }], canvas),
    }
}
