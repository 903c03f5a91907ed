//! The images for what sticks out of an open layer; `chain::open` says why there are such.
//!
//! An overflow spans its layer too, but holds nothing of use there until the layer is copied in. It grows by being
//! replaced. The old one stays in the list until the graph that fills the new one is recorded, since that may fail.

use super::super::Context;
use super::super::target::Imported;
use super::{OpenLayer, Role};
use crate::chain::{ChainId, Start, Surface, name, quantize};
use crate::error::Result;
use crate::layer::Layer;
use crate::space::Area;

const NAME: &str = "overflow";

/// A surface in the graph, and the target's pixels that it holds, from its own pixel `offset` on.
#[derive(Clone, Copy)]
struct Held {
    surface: Surface,
    area: Area,
    offset: [i32; 2],
}

impl Context {
    /// Places a chain's layer on an image that has all that is drawn in `area` so far.
    pub(super) fn gather(&mut self, chain: ChainId, area: Area) -> Result<()> {
        if area.is_empty() {
            return Ok(());
        }
        let layer = self.open.iter().rfind(|open| open.chain == chain && open.role == Role::Layer).copied();
        let stored = self.tree.stored(chain);
        if let Some(layer) = layer.filter(|_| stored.contains(area)) {
            self.place(&layer);
            return Ok(());
        }
        let overflow = self.widened(chain, area)?;
        if let Some(layer) = layer {
            let origin = self.tree.layer_origin(chain);
            let offset = [0, 1].map(|axis| stored.min[axis] - origin[axis]);
            let surface = layer.surface.surface(&mut self.output, "layer");
            self.copy(Held { surface, area: stored, offset }, overflow);
        }
        Ok(())
    }

    /// The same for all that a closed chain's effects read of its layer, or as much of that as an image can hold.
    pub(super) fn gather_own(&mut self, chain: ChainId) -> Result<()> {
        let (need, stored) = (self.tree.layer_need(chain), self.tree.stored(chain));
        if !need.is_empty() && !stored.contains(need) {
            // Depth is only in the layer, which for that reason was made for all that can matter.
            let in_layer = self.tree.reads_depth(chain) && !stored.is_empty();
            let held =
                if in_layer { stored } else { self.tree.cap(need.union(self.held(chain)), &self.planning) };
            self.tree.limit_layer(chain, held);
        }
        self.gather(chain, self.tree.layer_need(chain))
    }

    /// Draws a chain's result into its parent's overflow.
    pub(super) fn draw_overflow(&mut self, id: ChainId) -> Result<()> {
        self.widened(self.tree.parent(id), self.tree.covered(id))?;
        self.schedule(|scheduler| scheduler.composite_overflow(id))
    }

    /// All that a chain's layer and its overflow hold.
    fn held(&self, chain: ChainId) -> Area {
        self.overflow(chain).map_or(self.tree.stored(chain), |(_, area)| area)
    }

    fn overflow(&self, chain: ChainId) -> Option<(OpenLayer, Area)> {
        self.open.iter().rev().find_map(|open| match open.role {
            Role::Overflow { area, .. } if open.chain == chain => Some((*open, area)),
            _ => None,
        })
    }

    /// Gives a chain an overflow that holds `area`, as far as an image can, and places its layer there.
    fn widened(&mut self, chain: ChainId, area: Area) -> Result<Held> {
        let old = self.overflow(chain).map(|(open, area)| Held {
            surface: open.surface.surface(&mut self.output, NAME),
            area,
            offset: [0; 2],
        });
        let area = self.tree.cap(area.union(self.held(chain)), &self.planning);
        let held = match old {
            Some(old) if old.area.contains(area) => old,
            _ => {
                let new = self.new_overflow(chain, area)?;
                old.into_iter().for_each(|old| self.copy(old, new));
                new
            }
        };
        self.schedule(|scheduler| scheduler.place_from(chain, held.surface, held.area.min));
        Ok(held)
    }

    fn new_overflow(&mut self, chain: ChainId, area: Area) -> Result<Held> {
        let size = quantize(area.size(), self.tree.screen.size, self.planning.limits.image_size);
        let surface = Imported { images: [None; 3], size, format: self.tree.format(chain).color.into() };
        let role = Role::Overflow { area, recorded: false };
        let mut open = OpenLayer { chain, surface, kept: [None; 3], layer: Layer::default(), role };
        self.keep_images(&mut open)?;
        self.open.insert(self.open.partition_point(|open| open.chain <= chain), open);
        let surface = open.surface.surface(&mut self.output, NAME);
        // Filtering may touch one more texel, with a weight of next to nothing.
        let cleared = Area::of_size(area.size().map(|side| side + 1));
        self.output.begin_pass(&surface, cleared, Start::CLEARED, name(&[NAME]));
        Ok(Held { surface, area, offset: [0; 2] })
    }

    fn copy(&mut self, from: Held, to: Held) {
        let shared = from.area.intersect(to.area);
        let [source, destination] =
            [from, to].map(|held| shared.shift([0, 1].map(|axis| held.offset[axis] - held.area.min[axis])));
        if !shared.is_empty() {
            self.output.begin_copies(&to.surface, destination, name(&[NAME]));
            self.output.add_copy(&from.surface, source, &to.surface, destination.min);
        }
    }

    /// A graph is recorded: its new overflows take the place of the old.
    pub(super) fn commit_overflows(&mut self) {
        for index in (0..self.open.len()).rev() {
            let open = self.open[index];
            let Role::Overflow { area, .. } = open.role else { continue };
            if self.open.get(index + 1).is_some_and(|next| next.chain == open.chain) {
                self.open.remove(index);
                self.release(&open);
            } else {
                self.open[index].role = Role::Overflow { area, recorded: true };
            }
        }
    }

    /// A graph has failed: its new overflows hold nothing.
    pub(super) fn roll_overflows_back(&mut self) {
        let is_new = |open: &OpenLayer| matches!(open.role, Role::Overflow { recorded: false, .. });
        while let Some(index) = self.open.iter().position(is_new) {
            let open = self.open.remove(index);
            self.release(&open);
        }
    }
}
