//! Where a layer ends, when that is not where its image does: at the screen's edge, at turned sides, or nowhere. This has the
//! uniforms of the library's shaders for that, each in its shader's order.

use crate::chain::desc::Edge;
use crate::chain::description::Chain;
use crate::chain::screen::Screen;
use crate::effect::resolved::ReadDistance;
use crate::geometry::Sides;
use crate::space::{Affine, Area, Bounds, SNAP, ceil};

/// How far from the nearest pixel on screen extend.frag reads.
pub(super) const EXTEND_READS: f32 = 17.0;
/// How far from a slanted edge, in pixels, a rasteriser may give a pixel to the other side, or cover only some of its
/// samples.
const RASTER_MARGIN: f64 = 0.125;
const SAMPLES_MARGIN: f64 = 0.75;

/// The pixels of a chain's layer that the host is sure to reach.
#[cold]
fn reached(chain: &Chain, screen: &Screen) -> Area {
    if chain.own_image { screen.reached.intersect(Area::of_size(screen.size)) } else { screen.reached }
}

/// Whether the host may have content for a chain that does not get into its layer.
#[inline(always)]
pub(in crate::chain) fn is_cut_off(chain: &Chain, screen: &Screen) -> bool {
    let is_within = !chain.own_image && screen.reached.contains(chain.scissor);
    !is_within && crosses(chain, reached(chain, screen))
}

#[inline(never)]
fn crosses(chain: &Chain, reached: Area) -> bool {
    let is_cut = !reached.contains(chain.scissor) && !reached.intersect(chain.scissor).is_empty();
    is_cut && !chain.camera && chain.source.is_none()
}

fn edge_margin(chain: &Chain) -> f64 {
    match chain.source {
        Some(_) => 0.0,
        None if chain.format.samples > 1 => SAMPLES_MARGIN,
        None => RASTER_MARGIN,
    }
}

/// A local rectangle on the target, as shaders take it: the unit normals of its sides, and the least and the greatest
/// product of its points with each. Those are distances in pixels, which stay exact however far the other side is.
fn sides_in_pixels(bounds: Bounds, to_pixels: &Affine) -> [f32; 8] {
    let Affine { x, y, origin } = to_pixels.inverse();
    let lengths = [0, 1].map(|axis| x[axis].hypot(y[axis]));
    let [first, second] = [0, 1].map(|axis| [x[axis], y[axis]].map(|part| part / lengths[axis]));
    let [least, greatest] = [bounds.min, bounds.max]
        .map(|corner| [0, 1].map(|axis| (corner[axis] - origin[axis]) / lengths[axis]));
    std::array::from_fn(|index| [first, second, least, greatest].as_flattened()[index] as f32)
}

/// The centres of the first and the last pixel.
fn centres(area: Area) -> [f32; 4] {
    let Bounds { min, max } = area.into();
    [min[0] + 0.5, min[1] + 0.5, max[0] - 0.5, max[1] - 0.5].map(|centre| centre as f32)
}

/// For extend.frag, which continues a layer that is cut off, so that effects do not take the cut for its end.
/// `children` is what the chains inside cover.
pub(super) fn extend_values(chain: &Chain, screen: &Screen, children: Area) -> [f32; 17] {
    let (reached, mut values) = (reached(chain, screen), [0.0; 17]);
    values[..4].copy_from_slice(&centres(reached));
    values[4..8].copy_from_slice(&centres(chain.scissor));
    values[8..16].copy_from_slice(&sides_in_pixels(chain.bounds, &chain.to_pixels));
    values[16] = f32::from(children.is_empty() || reached.contains(children));
    values
}

/// For fold.frag, which continues a region beyond its sides, as `edge` says. If the chain is turned, reads could only do
/// that at the upright box around the region. If it repeats, they could not filter from one side to the other.
pub(super) fn fold_values(chain: &Chain, (pixels, local): (Area, Bounds), edge: Edge) -> [f32; 10] {
    let (sides, margin) = match chain.turned {
        true => (sides_in_pixels(local, &chain.to_pixels), edge_margin(chain)),
        false => (sides_in_pixels(pixels.into(), &Affine::IDENTITY), 0.0),
    };
    let mut values = [0.0; 10];
    values[..8].copy_from_slice(&sides);
    values[8] = margin as f32;
    values[9] = match edge {
        Edge::Transparent | Edge::Clamp => 0.0,
        Edge::Mirror => 1.0,
        Edge::Repeat => 2.0,
    };
    values
}

/// The pixels that a fold of `region` has to fill if its reader may read anywhere. What `repeats` is read as tiles, and
/// needs only a rim to filter with.
pub(super) fn folded_for_any_read(region: Area, repeats: bool) -> Area {
    const RIM: i32 = 2;
    region.grow(region.size().map(|side| if repeats { RIM } else { (side / 2) as i32 }))
}

/// The pixels that a fold of `region` has to fill, for an effect with this reach that reads so far, and how far the
/// fold itself then reads.
pub(super) fn fold_extent(
    chain: &Chain,
    region: Area,
    reach: Sides,
    distance: Option<ReadDistance>,
) -> (Area, [f32; 2]) {
    let pixels = chain.read_pixels(reach, distance.unwrap_or_default());
    let around = region.grow(pixels.map(ceil));
    match distance {
        // What is that far beyond a side is the mirror image of what is as far within it.
        Some(_) => (around, pixels.map(|pixels| 2.0 * pixels as f32 + 4.0)),
        None => (folded_for_any_read(region, false).grow(pixels.map(ceil)), [0.0; 2]),
    }
}

/// For clip.frag: the corners of a local rectangle, from the bounds' first.
pub(super) fn clip_values(chain: &Chain, clip: Bounds) -> [f32; 4] {
    let [x, y] = chain.bounds.min;
    [clip.min[0] - x, clip.min[1] - y, clip.max[0] - x, clip.max[1] - y].map(|value| value as f32)
}

/// What to clip an effect of a turned chain to, to take back what it painted into the corners of its region's pixels.
/// If its input was `folded`, its result has no edge of its own to spare.
pub(super) fn region_clip(chain: &Chain, local_region: Bounds, folded: bool) -> Bounds {
    let (sizes, lengths) = ([local_region, chain.bounds].map(Bounds::size), chain.to_pixels.lengths());
    let has_grown = (0..2).any(|axis| (sizes[0][axis] - sizes[1][axis]) * lengths[axis] > SNAP);
    // The margin, in pixels, keeps what filtering, multisampling and a coarse rasteriser put just outside.
    let margin = match (folded, has_grown) {
        (true, _) => 0.0,
        (false, true) => 1.0,
        (false, false) => edge_margin(chain),
    };
    grown_by_pixels(chain, local_region, margin)
}

/// What to clip the backdrop of a turned chain to. A round clip within the bounds makes a smooth edge of what is there, so
/// this sharp one stays clear of it.
pub(super) fn backdrop_clip(chain: &Chain) -> Bounds {
    let is_smoothed = chain.is_round && chain.clip.is_some_and(|clip| chain.bounds.contains(clip));
    grown_by_pixels(chain, chain.bounds, f64::from(is_smoothed))
}

fn grown_by_pixels(chain: &Chain, local: Bounds, margin: f64) -> Bounds {
    let to_local = chain.to_pixels.inverse();
    let [x, y] = [0, 1].map(|axis| (margin * to_local.x[axis].hypot(to_local.y[axis])) as f32);
    local.grow(Sides { left: x, top: y, right: x, bottom: y })
}
