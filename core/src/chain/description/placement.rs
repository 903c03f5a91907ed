//! Where a chain lies: its transform down to pixels, with its resolution and its snapping.

use super::records::Chain;
use crate::chain::desc::ChainDesc;
use crate::chain::screen::Screen;
use crate::error::{Result, ensure};
use crate::space::{Affine, Area, Bounds};

/// Nested transforms may scale by no more, so that nothing overflows.
const MAX_SCALE: f64 = 1e15;
/// A pixel whose centre is nearer than this to an edge may be given to either side by a rasteriser.
const TIE: f64 = 1.0 / 16.0;

/// A description's screens.
pub(super) struct Screens<'a> {
    pub target: &'a Screen,
    pub reduced: &'a mut Vec<Screen>,
}

impl Screens<'_> {
    fn of(&self, chain: &Chain) -> &Screen {
        chain.screen.map_or(self.target, |index| &self.reduced[index as usize])
    }
}

/// Places a chain that is checked. If it fails, the record is as it was.
#[inline(always)]
pub(super) fn place(
    chain: &mut Chain,
    parent: &Chain,
    mut screens: Screens<'_>,
    desc: &ChainDesc<'_>,
) -> Result<()> {
    let resolution = desc.resolution.filter(|&resolution| resolution < 1.0);
    let is_reduced = resolution.is_some() || parent.screen.is_some();
    ensure!(
        !is_reduced || !desc.own_image || desc.source.is_some(),
        InvalidArgument,
        "it asks for an image of its own, whose pixels are the target's, and it or a chain around it has a resolution"
    );
    let to_pixels =
        desc.transform.map_or(parent.to_pixels, |to_parent| Affine::from(to_parent).then(&parent.to_pixels));
    let scale: f64 = [0, 1].map(|axis| to_pixels.x[axis].abs() + to_pixels.y[axis].abs()).iter().sum();
    ensure!(scale <= MAX_SCALE, Limit, "its transforms scale by {scale:e}; the limit is {MAX_SCALE:e}");

    (chain.to_pixels, chain.snapped, chain.scissor) = (to_pixels, parent.snapped, parent.scissor);
    chain.parent_state = desc.parent;
    if is_reduced {
        reduce(chain, parent, &mut screens, resolution);
    }
    if desc.snap {
        snap(chain, screens.of(chain));
    }
    match desc.bounds {
        Some(bounds) => {
            (chain.bounds, chain.turned) = (bounds.into(), !chain.to_pixels.is_axis_aligned());
            if !chain.bounds.is_empty() {
                let pixels = chain.to_pixels.bounds(chain.bounds);
                chain.area =
                    if chain.is_stretched && !chain.turned { filled(pixels) } else { pixels.round_out() };
            }
        }
        None => {
            let screen = screens.of(chain);
            (chain.camera, chain.bounds, chain.area) =
                (true, Bounds { min: [0.0; 2], max: screen.units }, screen.area);
        }
    }
    chain.scissor = chain.area.intersect(chain.scissor);
    Ok(())
}

/// Brings to its own screen's pixels a chain that has a resolution, or is inside one that has.
#[cold]
fn reduce(chain: &mut Chain, parent: &Chain, screens: &mut Screens<'_>, resolution: Option<f32>) {
    let outer = *screens.of(parent);
    chain.screen = parent.screen;
    if let Some(rect) = chain.parent_state.scissor.as_mut().filter(|_| parent.screen.is_some()) {
        *rect = outer.from_target.bounds(Area::from(*rect).into()).round(&outer.to_pixels).into();
    }
    let Some(resolution) = resolution.map(|own| own * outer.resolution) else { return };
    if screens.reduced.last().is_none_or(|latest| latest.resolution != resolution) {
        screens.reduced.push(screens.target.reduced(resolution));
    }
    (chain.screen, chain.is_stretched) = (Some(screens.reduced.len() as u32 - 1), true);
    let reduce = outer.to(screens.of(chain));
    (chain.to_pixels, chain.scissor) = (chain.to_pixels.then(&reduce), reduce.area(chain.scissor));
    chain.snapped = reduce.vector(chain.snapped.map(f64::from)).map(|length| length as f32);
}

#[inline(never)]
fn snap(chain: &mut Chain, screen: &Screen) {
    let (origin, whole) = (chain.to_pixels.origin, screen.nearest_corner(chain.to_pixels.origin));
    chain.snapped = [0, 1].map(|axis| chain.snapped[axis] + (whole[axis] - origin[axis]) as f32);
    chain.to_pixels.origin = whole;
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
