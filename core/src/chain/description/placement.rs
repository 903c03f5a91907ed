//! Where a chain lies: its transform down to pixels, with its resolution and its snapping.

use super::records::{ChainId, Description};
use crate::chain::desc::{ChainDesc, ParentState};
use crate::error::{Result, ensure};
use crate::space::{Affine, Area, Bounds};

/// Nested transforms may scale by no more, so that nothing overflows.
const MAX_SCALE: f64 = 1e15;
/// A pixel whose centre is nearer than this to an edge may be given to either side by a rasteriser.
const TIE: f64 = 1.0 / 16.0;

/// The fields of a [`Chain`](super::Chain) with these names.
pub(super) struct Placement {
    pub screen: Option<u32>,
    pub is_stretched: bool,
    pub to_pixels: Affine,
    pub snapped: [f32; 2],
    pub bounds: Bounds,
    pub area: Area,
    pub scissor: Area,
    pub parent_state: ParentState,
}

/// Places a chain that is checked. If it has a resolution, its screen is added to the description.
#[inline(always)]
pub(super) fn place(
    description: &mut Description,
    parent: ChainId,
    desc: &ChainDesc<'_>,
) -> Result<Placement> {
    let resolution = desc.resolution.filter(|&resolution| resolution < 1.0);
    let own_screen = resolution.map(|resolution| add_screen(description, parent, resolution));
    let parent = description.chain(parent);
    let (outer, index) = (description.screen_of(parent), own_screen.or(parent.screen));
    let screen = own_screen.map_or(outer, |index| &description.reduced[index as usize]);
    ensure!(
        index.is_none() || !desc.own_image || desc.source.is_some(),
        InvalidArgument,
        "it asks for an image of its own, whose pixels are the target's, and it or a chain around it has a resolution"
    );

    let mut to_pixels =
        desc.transform.map_or(parent.to_pixels, |to_parent| Affine::from(to_parent).then(&parent.to_pixels));
    let scale = [to_pixels.x, to_pixels.y].as_flattened().iter().map(|entry| entry.abs()).sum::<f64>();
    ensure!(scale <= MAX_SCALE, Limit, "its transforms scale by {scale:e}; the limit is {MAX_SCALE:e}");
    let (mut snapped, mut scissor, is_stretched) = (parent.snapped, parent.scissor, own_screen.is_some());
    if is_stretched {
        let reduce = outer.to(screen);
        (to_pixels, scissor) = (to_pixels.then(&reduce), reduce.area(scissor));
        snapped = reduce.vector(snapped.map(f64::from)).map(|length| length as f32);
    }
    if desc.snap {
        let whole = screen.nearest_corner(to_pixels.origin);
        snapped = [0, 1].map(|axis| snapped[axis] + (whole[axis] - to_pixels.origin[axis]) as f32);
        to_pixels.origin = whole;
    }

    let bounds = desc.bounds.map_or(Bounds { min: [0.0; 2], max: screen.units }, Bounds::from);
    let area = match desc.bounds {
        None => screen.area,
        Some(_) if bounds.is_empty() => Area::EMPTY,
        Some(_) if is_stretched && to_pixels.is_axis_aligned() => filled(to_pixels.bounds(bounds)),
        Some(_) => to_pixels.bounds(bounds).round_out(),
    };
    let mut parent_state = desc.parent;
    if let Some(rect) = parent_state.scissor.as_mut().filter(|_| parent.screen.is_some()) {
        *rect = outer.from_target.bounds(Area::from(*rect).into()).round(&outer.to_pixels).into();
    }
    let scissor = area.intersect(scissor);
    Ok(Placement { screen: index, is_stretched, to_pixels, snapped, bounds, area, scissor, parent_state })
}

/// Adds the screen of a chain that has this resolution within `parent`, and gives its index.
#[cold]
fn add_screen(description: &mut Description, parent: ChainId, resolution: f32) -> u32 {
    let resolution = resolution * description.screen_of(description.chain(parent)).resolution;
    if description.reduced.last().is_none_or(|latest| latest.resolution != resolution) {
        description.reduced.push(description.screen.reduced(resolution));
    }
    description.reduced.len() as u32 - 1
}

/// The pixels that a quad over `bounds` is sure to fill, or if there is none along an axis, those that it touches.
///
/// Bounds that are whole pixels of the parent's need not be whole ones of a stretched chain's. Rounded outward, they would
/// give an opaque panel a clear rim, which stretching and a clamped edge would then spread.
#[cold]
fn filled(bounds: Bounds) -> Area {
    const INSET: f64 = 0.5 + TIE;
    let (touched, mut area) = (bounds.round_out(), Area::EMPTY);
    let inner = Bounds { min: bounds.min.map(|at| at + INSET), max: bounds.max.map(|at| at - INSET) };
    let inner = inner.round_out();
    for axis in 0..2 {
        let chosen = if inner.min[axis] < inner.max[axis] { inner } else { touched };
        (area.min[axis], area.max[axis]) = (chosen.min[axis], chosen.max[axis]);
    }
    area
}
