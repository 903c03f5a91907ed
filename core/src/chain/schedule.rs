//! Orders a tree's nodes into passes.
//!
//! A layer's chains are taken in batches, which end at the memory budget or at a chain that reads the layer.
//! All nodes of a batch are drawn before the layer's pass takes in their results, the deepest level first.

use std::ops::Range;

use super::atlas::estimate_bytes;
use super::node::Slot;
use super::tree::{Entry, Images};
use super::{ChainId, Output, PageSizes, Planning, Programs, Start, Surface, Tree};
use crate::draw::{Item, Pipeline};
use crate::error::{Result, ensure};
use crate::layer::Layer;
use crate::space::Area;

/// Which programs may be used.
#[derive(Clone, Copy)]
pub(crate) enum Compiling<'a> {
    Allowed,
    /// Any, but a chain that was warmed keeps to those that pass this test if it can.
    Avoided(&'a dyn Fn(&Pipeline) -> bool),
    /// Only those that pass this test.
    Forbidden(&'a dyn Fn(&Pipeline) -> bool),
    /// Only those that a chain falls back on when compiling is forbidden.
    Plain,
}

pub(crate) struct Scheduler<'a> {
    pub tree: &'a mut Tree,
    pub output: &'a mut Output,
    pub pages: &'a mut PageSizes,
    /// Scratch: the nodes of every batch that is under way, the innermost last.
    pub order: &'a mut Vec<u64>,
    pub images: &'a mut dyn Images,
    pub programs: &'a Programs,
    pub planning: &'a Planning,
    pub compiling: Compiling<'a>,
}

impl Scheduler<'_> {
    /// Works out what is drawn of a lowered chain, after its parent.
    pub fn demand(&mut self, id: ChainId) {
        let Some(sight) = self.tree.sight(id, self.planning) else { return };
        let model = self.tree.chain(id).model;
        if model != Tree::ROOT {
            let uncut = self.tree.chain(model).uncut;
            if sight.is_whole && uncut != Tree::ROOT && !self.tree.chain(uncut).dead {
                return self.tree.copy_nodes(id, uncut, sight.level);
            }
            self.tree.copy_nodes(id, model, sight.level);
            self.tree.forget_demand(id);
        }
        let mut is_whole =
            self.tree.demand(id, sight, self.planning, matches!(self.compiling, Compiling::Plain));
        let is_warm = match self.compiling {
            Compiling::Forbidden(is_warm) => Some(is_warm),
            Compiling::Avoided(is_warm) if self.programs.is_warmed_chain(self.tree.signature(id)) => {
                Some(is_warm)
            }
            _ => None,
        };
        if let Some(is_warm) = is_warm.filter(|is_warm| !self.is_warm(id, is_warm)) {
            self.tree.forget_demand(id);
            is_whole = self.tree.demand(id, sight, self.planning, true);
            // It was warmed for another format or blend. What has to be compiled may as well be fast.
            if matches!(self.compiling, Compiling::Avoided(_)) && !self.is_warm(id, is_warm) {
                self.tree.forget_demand(id);
                is_whole = self.tree.demand(id, sight, self.planning, false);
            }
        }
        if is_whole {
            self.tree.chains[if model == Tree::ROOT { id } else { model } as usize].uncut = id;
        }
    }

    /// Adds the passes of a whole tree, whose chains are all closed and lowered.
    pub fn tree(&mut self, target: Surface, start: Start) -> Result<()> {
        self.order.clear();
        self.tree.seal(Tree::ROOT);
        (1..self.tree.chains.len() as ChainId).for_each(|id| self.demand(id));
        self.tree.weigh(self.planning.budget);
        let hosted = target.color.is_none();
        ensure!(
            !(hosted && self.tree.chain(Tree::ROOT).solo),
            Unsupported,
            "a backdrop, or a blend mode that reads one, cannot split a pass that the host keeps; put it in a chain"
        );
        self.place(Tree::ROOT, target);
        self.layer(Tree::ROOT, start, if hosted { u64::MAX } else { self.planning.budget })
    }

    /// Gives a chain's layer a surface to itself.
    pub fn place(&mut self, id: ChainId, surface: Surface) {
        self.place_from(id, surface, self.tree.layer_origin(id));
    }

    /// The same, for a surface whose first pixel is the target's pixel `origin`.
    pub fn place_from(&mut self, id: ChainId, surface: Surface, origin: [i32; 2]) {
        let (chain, surface) = (self.tree.chain(id), self.output.add_surface(surface));
        let capture = chain.capture.expect("only a captured layer is placed");
        let node = &mut self.tree.nodes[capture as usize];
        node.slot = Slot { surface, offset: [0, 1].map(|axis| node.need.min[axis] - origin[axis]) };
    }

    /// Draws a layer that is placed, with all that is inside it.
    pub(super) fn layer(&mut self, id: ChainId, mut start: Start, budget: u64) -> Result<()> {
        let mut rest = self.tree.chain(id).entries.clone();
        let mut first = true;
        while first || !rest.is_empty() {
            let batch = rest.start..self.batch_end(rest.clone(), budget, first);
            let base = self.order.len();
            self.gather(batch.clone());
            self.levels(base, budget)?;
            self.begin_layer_pass(id, start);
            if first {
                self.seed(id)?;
            }
            self.contents(id, batch.clone())?;
            (rest.start, start, first) = (batch.end, Start::RESUMED, false);
        }
        Ok(())
    }

    fn batch_end(&self, entries: Range<u32>, budget: u64, first: bool) -> u32 {
        let (mut at, mut bytes) = (entries.start, 0u64);
        while at < entries.end {
            let Entry::Chain(id) = self.tree.entries[at as usize] else {
                at += 1;
                continue;
            };
            let chain = self.tree.chain(id);
            // A chain that reads the layer needs a pass before it, if only to clear.
            let reads = chain.reads_parent() && self.tree.is_visible(id) && (first || at > entries.start);
            if reads || (bytes > 0 && chain.peak_bytes > 0 && bytes + chain.peak_bytes > budget) {
                break;
            }
            (at, bytes) = (chain.entries.end, bytes + chain.peak_bytes);
        }
        at
    }

    /// Lists the nodes of the chains among `entries`, at any depth but for those inside a solo layer.
    fn gather(&mut self, entries: Range<u32>) {
        let mut at = entries.start;
        while at < entries.end {
            let Entry::Chain(id) = self.tree.entries[at as usize] else {
                at += 1;
                continue;
            };
            let chain = self.tree.chain(id);
            at = if chain.solo { chain.entries.end } else { at + 1 };
            self.list(chain.nodes.clone());
        }
    }

    /// Draws a solo layer, which is a node of its parent's batch.
    pub(super) fn solo(&mut self, id: ChainId, surface: Surface, budget: u64) -> Result<()> {
        self.place(id, surface);
        let left =
            budget.min(self.planning.budget).saturating_sub(estimate_bytes(surface.size, surface.format));
        self.layer(id, Start::of_layers(&self.tree.screen), left.max(self.planning.budget / 4))
    }

    /// Begins a pass on a layer that has a surface to itself.
    pub fn begin_layer_pass(&mut self, id: ChainId, start: Start) {
        let chain = self.tree.chain(id);
        let node = self.tree.node(chain.capture.expect("only a captured layer has a pass"));
        let in_place = id == Tree::ROOT || chain.own_image;
        let size =
            if in_place { self.tree.screen.size } else { self.tree.stored(id).size().map(|side| side + 1) };
        let surface = self.output.surfaces[node.slot.surface as usize];
        self.output.begin_pass(&surface, Area::of_size(size), start, self.tree.label(node));
    }

    /// Draws what a layer starts with.
    pub(super) fn seed(&mut self, id: ChainId) -> Result<()> {
        let chain = self.tree.chain(id);
        match (chain.seed, chain.capture) {
            (Some(seed), Some(capture)) if !self.tree.node(seed).need.is_empty() => {
                self.draw_node(seed, capture)
            }
            _ => Ok(()),
        }
    }

    /// Adds the host's draws among `entries`, and the results of the chains, to a layer's pass.
    pub(super) fn contents(&mut self, id: ChainId, entries: Range<u32>) -> Result<()> {
        let (mut at, mut layer) = (entries.start, None);
        while at < entries.end {
            match self.tree.entries[at as usize] {
                Entry::Draw(tag) => {
                    let layer = *layer.get_or_insert_with(|| {
                        let layer = self.host_layer(id);
                        self.output.draws.layers.push(layer);
                        self.output.declare_host_reads();
                        (layer.scissor.width > 0).then_some(self.output.draws.layers.len() as u32 - 1)
                    });
                    if let Some(layer) = layer {
                        self.output.add_item(Item::Host { tag, layer });
                    }
                    at += 1;
                }
                Entry::Chain(child) => {
                    self.composite(child)?;
                    at = self.tree.chain(child).entries.end;
                }
            }
        }
        Ok(())
    }

    /// Draws a chain's result into the pass of its parent's layer.
    pub fn composite(&mut self, id: ChainId) -> Result<()> {
        let chain = self.tree.chain(id);
        match self.tree.chain(chain.parent).capture {
            Some(parent) if self.tree.is_visible(id) => self.draw_node(chain.nodes.end - 1, parent),
            _ => Ok(()),
        }
    }

    /// What the host is told of a layer that is placed.
    pub fn host_layer(&self, id: ChainId) -> Layer {
        let (chain, screen) = (self.tree.chain(id), &self.tree.screen);
        let Some(node) = chain.capture.filter(|_| id != Tree::ROOT).map(|capture| self.tree.node(capture))
        else {
            return screen.root_layer();
        };
        let size = self.output.surfaces[node.slot.surface as usize].size;
        let stored = self.tree.stored(id);
        // Where a viewport cuts a triangle, its slanted edges move by a rounding, and can gain or lose a pixel. So the
        // wide one does not follow what is culled, unless it would be larger than a viewport may be.
        let wide = stored.union(self.tree.surroundings(self.planning));
        let fits = wide.size().iter().all(|&side| side <= self.planning.limits.image_size);
        screen.layer(
            [stored, if fits { wide } else { stored }],
            chain.scissor,
            node.in_slot(stored).min,
            size,
            chain.format,
        )
    }
}

impl Tree {
    /// The size of the image that a chain's layer needs; none if nothing that is drawn in it can matter.
    pub fn layer_size(&self, id: ChainId) -> Option<[u32; 2]> {
        let stored = self.stored(id);
        (!stored.is_empty()).then(|| if self.chain(id).own_image { self.screen.size } else { stored.size() })
    }

    /// The pixel of the target at which the image of a layer that has one to itself starts.
    pub fn layer_origin(&self, id: ChainId) -> [i32; 2] {
        if id == Self::ROOT || self.chain(id).own_image { [0; 2] } else { self.stored(id).min }
    }
}
