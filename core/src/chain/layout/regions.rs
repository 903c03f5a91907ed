//! A layer's region: its bounds, and what the chains inside it cover.

use crate::chain::description::{Chain, SideSet};
use crate::space::{Affine, Area, Bounds};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::chain) struct LayerRegion {
    pub pixels: Area,
    /// The same before rounding, in local units. It has the chains inside only if the chain is turned.
    pub local: Bounds,
    /// What the chains inside cover, without the bounds.
    pub children: Area,
    /// The side layers that the chain names, and that have no image.
    pub blank_sides: SideSet,
}

/// What a measured chain adds to its parent's region.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct Cover {
    /// The parent's pixels under its composite, and under any backdrop.
    pub pixels: Area,
    /// The same in its own local units; none if it is known only in pixels, or its parent is not turned.
    pub local: Option<Bounds>,
}

impl LayerRegion {
    /// That of a chain with none inside.
    pub fn of_bounds(chain: &Chain) -> Self {
        Self {
            pixels: chain.area,
            local: chain.bounds,
            children: Area::EMPTY,
            blank_sides: SideSet::default(),
        }
    }

    /// The region of `chain` with one more chain inside it.
    pub fn with_child(self, chain: &Chain, child: &Chain, cover: &Cover) -> Self {
        let (pixels, children) = (self.pixels.union(cover.pixels), self.children.union(cover.pixels));
        if !chain.turned || cover.pixels.is_empty() {
            return Self { pixels, children, ..self };
        }
        let to_local = chain.to_pixels.inverse();
        let local = match cover.local {
            None => self.local.union(to_local.bounds(cover.pixels.into())),
            Some(local) if local.is_empty() => self.local,
            Some(local) => self.local.union(child.to_pixels.then(&to_local).bounds(local)),
        };
        // The corners of the turned rectangle need not be near any of its children.
        Self { pixels: pixels.union(chain.to_pixels.bounds(local).round_out()), local, children, ..self }
    }

    /// Whether the chains inside have made it larger than the bounds.
    pub fn has_grown(&self, chain: &Chain) -> bool {
        !chain.is_fixed() && (self.pixels, self.local) != (chain.area, chain.bounds)
    }
}

/// The parent's pixels for a region of a stretched chain, whose bounds are `own` in its pixels and `outer` in the
/// parent's. A side that has not grown stays just where it would be at full resolution.
#[cold]
pub(super) fn stretch(region: Area, [own, outer]: [Area; 2], to_parent: &Affine) -> Area {
    let grown = to_parent.area(region).union(outer);
    let side = |axis: usize, of: fn(Area) -> [i32; 2]| {
        of(if of(region)[axis] == of(own)[axis] { outer } else { grown })[axis]
    };
    Area::new([0, 1].map(|axis| side(axis, |area| area.min)), [0, 1].map(|axis| side(axis, |area| area.max)))
}
