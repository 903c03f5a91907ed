//! Inline mode: a chain is lowered when it opens, before the chains inside are known.
//!
//! Its layer is made for its bounds, and never moves: the host may have noted where it is, and not every API can copy
//! depth or samples. What the chains inside draw beyond it goes into its *overflow*, a second image with colour alone.
//! The host cannot draw there, so depth and stencil would be as they were cleared. A chain whose region has grown is
//! lowered again when it closes, and then has the nodes that it would have had in a planned frame.

use std::ops::Range;

use super::node::{NodeId, Op};
use super::{ChainId, Edge, Optimizations, Planning, Scheduler, Start, Tree};
use crate::effect::resolved::ReadDistance;
use crate::error::Result;
use crate::geometry::Sides;
use crate::space::{Area, Bounds, ceil};

/// What is known of an open chain beyond its nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opened {
    id: ChainId,
    /// A bound on the pixels of its layer that can matter, however far its region grows.
    pub wanted: Area,
    /// The pixels that its layer holds; empty if it has none.
    pub stored: Area,
    has_children: bool,
    /// Its parent's region, in pixels and in local units, before its own was added.
    parent_region: (Area, Bounds),
}

impl Tree {
    /// The record of a chain that is open in inline mode, or has only just been closed.
    pub(super) fn opened(&self, id: ChainId) -> Option<&Opened> {
        self.opened.iter().rev().find(|opened| opened.id == id)
    }

    /// Whether a chain's nodes are still in use.
    pub fn is_open(&self, id: ChainId) -> bool {
        id == Self::ROOT || (self.opened(id).is_some() && !self.chain(id).dead)
    }

    /// Drops the record of a chain whose composite is drawn.
    pub fn forget_opened(&mut self, id: ChainId) {
        self.opened.pop_if(|opened| opened.id == id);
    }

    /// Whether a chain's result sticks out of the layer of its parent, which is open.
    pub fn overflows(&self, id: ChainId) -> bool {
        let (parent, covered) = (self.chain(id).parent, self.covered(id));
        self.opened(parent).is_some() && !covered.is_empty() && !self.stored(parent).contains(covered)
    }

    /// The pixels that a chain's result is drawn to.
    pub fn covered(&self, id: ChainId) -> Area {
        self.chain(id).nodes.clone().next_back().map_or(Area::EMPTY, |composite| self.node(composite).need)
    }

    /// The pixels of its parent's layer that a chain copies for its backdrop.
    pub fn backdrop_read(&self, id: ChainId) -> Area {
        self.chain(id).seed.map_or(Area::EMPTY, |_| self.node(self.chain(id).nodes.start).need)
    }

    /// Whether its result is blended by a shader, with a copy of what it covers.
    pub fn blend_reads_parent(&self, id: ChainId) -> bool {
        self.chain(id).blend.reads_parent()
    }

    /// Says that the image which a closed chain's layer is read from holds only these pixels.
    pub fn limit_layer(&mut self, id: ChainId, held: Area) {
        if let Some(capture) = self.chain(id).capture {
            let node = &mut self.nodes[capture as usize];
            (node.capped, node.need) = (node.capped || !held.contains(node.need), node.need.clamp_to(held));
        }
    }

    /// Whether a chain is one draw that needs no pass or barrier before it.
    pub fn is_one_draw(&self, id: ChainId) -> bool {
        self.chain(id).nodes.clone().all(|index| match self.node(index).op {
            Op::Picture(picture) => self.pictures[picture as usize].state.is_none(),
            _ => !self.node(index).is_stored(index),
        })
    }

    /// Whether any of its effects reads its layer's depth.
    pub fn reads_depth(&self, id: ChainId) -> bool {
        self.chain(id).effects.clone().any(|effect| self.uses[effect as usize].effect.resolved().reads_depth)
    }

    /// Bounds the pixels of a chain's layer that can matter, as if its region had no end.
    fn find_wanted(&self, id: ChainId, planning: &Planning) -> Area {
        let chain = self.chain(id);
        let mut wanted = self.opened(chain.parent).map_or(self.screen.area, |parent| parent.wanted);
        let is_visible = self.is_visible(id);
        if !is_visible {
            let clip = chain.clip.map(|clip| chain.to_pixels.bounds(clip).round_out());
            let cuts = [clip, chain.parent_state.scissor.map(Area::from), chain.mask.map(|_| chain.area)];
            let culled = chain.opacity == 0.0 && planning.optimizations.contains(Optimizations::CULL);
            if chain.dead || culled || cuts.into_iter().flatten().fold(wanted, Area::intersect).is_empty() {
                return Area::EMPTY;
            }
        }
        for index in chain.effects.clone() {
            // What reads anywhere wants everything, but a chain that is out of sight would then draw all inside it.
            let distance = self.read_distance(index).or((!is_visible).then(ReadDistance::default));
            let reach = || self.uses[index as usize].effect.resolved().reach(self.values_of(index));
            wanted = match distance {
                None => Area::EVERYWHERE,
                Some(distance) if chain.edge == Edge::Transparent && is_visible => {
                    wanted.grow(chain.read_pixels(Sides::default(), distance).map(ceil))
                }
                // A read beyond the region comes back into it by up to twice as far.
                Some(distance) => {
                    wanted.grow(chain.read_pixels(reach(), distance).map(|pixels| ceil(3.0 * pixels)))
                }
            };
        }
        match (chain.is_fixed(), chain.own_image) {
            (true, _) => wanted.intersect(chain.area),
            (false, true) => wanted.intersect(Area::of_size(self.screen.size)),
            (false, false) => wanted,
        }
    }

    /// The pixels that an open chain's layer is made for.
    fn find_stored(&self, id: ChainId, wanted: Area, spill: Sides, planning: &Planning) -> Area {
        let (chain, need) = (self.chain(id), self.layer_need(id));
        let expected = if self.reads_depth(id) {
            // An overflow has no depth, so this layer must do without one.
            Area::EVERYWHERE
        } else if spill != Sides::default() {
            let to_pixels = if chain.camera { &self.screen.to_pixels } else { &chain.to_pixels };
            to_pixels.bounds(chain.bounds.grow(spill)).round_out()
        } else if need.is_empty() {
            Area::EMPTY
        } else {
            chain.area
        };
        let stored = need.union(expected.intersect(wanted));
        if stored.is_empty() { Area::EMPTY } else { self.cap(stored, planning) }
    }
}

impl Scheduler<'_> {
    /// Lowers a chain that has just been opened, and settles what its layer holds. `spill` is the host's hint.
    pub fn open(&mut self, id: ChainId, spill: Sides) -> Result<()> {
        let tree = &mut *self.tree;
        let parent = tree.chain(id).parent;
        let outer = tree.opened.last_mut().filter(|outer| outer.id == parent);
        if outer.is_some_and(|outer| !std::mem::replace(&mut outer.has_children, true)) {
            tree.leave_family(parent);
        }
        let parent_region = (tree.chain(parent).region, tree.chain(parent).local_region);
        // A backdrop inside may come to read all of the layer that is on screen.
        tree.chains[id as usize].read_by_child = true;
        tree.lower(id, self.images)?;
        self.demand(id);

        let tree = &mut *self.tree;
        if tree.chain(id).source.is_none() && !tree.chain(id).dead {
            let wanted = tree.find_wanted(id, self.planning);
            let stored = tree.find_stored(id, wanted, spill, self.planning);
            if !stored.is_empty() && tree.chain(id).capture.is_none() {
                tree.leave_family(id);
            }
            let stored = tree.chain(id).capture.map_or(Area::EMPTY, |_| stored);
            tree.opened.push(Opened { id, wanted, stored, has_children: false, parent_region });
        }
        Ok(())
    }

    /// Lowers a chain that has just been closed again, if the chains inside have changed what its nodes would be.
    pub fn close(&mut self, id: ChainId) -> Result<()> {
        let tree = &mut *self.tree;
        let Some(&Opened { has_children: true, parent_region, .. }) = tree.opened(id) else { return Ok(()) };
        let chain = tree.chain(id);
        let has_grown = !chain.is_fixed() && (chain.region, chain.local_region) != (chain.area, chain.bounds);
        if chain.dead || !(has_grown || chain.is_cut_off(&tree.screen)) {
            return Ok(());
        }
        let parent = chain.parent as usize;
        (tree.chains[parent].region, tree.chains[parent].local_region) = parent_region;
        tree.forget_demand(id);
        let chain = &mut tree.chains[id as usize];
        (chain.model, chain.read_by_child) = (Tree::ROOT, false);
        tree.make_nodes(id, self.images).map_err(|error| tree.fail(id, &error))?;
        self.demand(id);
        Ok(())
    }

    /// Draws a chain's result into the overflow of its parent, which is placed there.
    pub fn composite_overflow(&mut self, id: ChainId) -> Result<()> {
        let chain = self.tree.chain(id);
        let (composite, parent) = (chain.nodes.end - 1, self.tree.chain(chain.parent).capture);
        let Some(parent) =
            parent.filter(|_| chain.parent_state.passes_when_clear(self.tree.screen.far_depth))
        else {
            return Ok(());
        };
        let (spot, layer) = (self.spot(composite, parent), self.tree.node(parent));
        let surface = self.output.surfaces[layer.slot.surface as usize];
        if spot.place.intersect(Area::of_size(surface.size)).is_empty() {
            return Ok(());
        }
        self.output.begin_pass(&surface, spot.place, Start::RESUMED, self.tree.label(layer));
        self.draw_afresh(composite, spot, true)
    }

    fn stages(&mut self, nodes: Range<NodeId>) -> Result<()> {
        self.order.clear();
        self.list(nodes);
        self.levels(0, self.planning.budget)
    }

    /// All of a placed chain that comes before the host's draws, up to the start of their pass.
    pub fn before_contents(&mut self, id: ChainId) -> Result<()> {
        let chain = self.tree.chain(id);
        self.stages(chain.nodes.start..chain.capture.unwrap_or(chain.nodes.start))?;
        self.begin_layer_pass(id, Start::of_layers(&self.tree.screen));
        self.seed(id)
    }

    /// All of a chain's stages that come between the host's draws and its composite.
    pub fn after_contents(&mut self, id: ChainId) -> Result<()> {
        let chain = self.tree.chain(id);
        self.stages(chain.capture.map_or(chain.nodes.start, |capture| capture + 1)..chain.nodes.end)
    }
}
