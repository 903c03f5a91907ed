//! Gives the nodes of a batch their pages, and each page its pass.

use std::ops::Range;

use super::atlas::{padded, quantize, shares_pages};
use super::node::{Node, NodeId, Op, Slot};
use super::{Optimizations, Scheduler, Start, Surface, Tree, name};
use crate::draw::Name;
use crate::error::Result;
use crate::format::LayerFormat;
use crate::graph::{ImageDesc, Load, State};
use crate::space::Area;

/// A node as a number that sorts it into its place in the batch. From the top: the level, deepest first; the
/// format; whether it is a copy; whether it has a page to itself; the height, tallest first; the node.
#[derive(Clone, Copy)]
struct Key(u64);

impl Key {
    const NODE_BITS: u32 = super::MAX_NODES.ilog2();
    const HEIGHT_BITS: u32 = 9;
    const ALONE: u64 = 1 << (Self::NODE_BITS + Self::HEIGHT_BITS);

    fn new(id: NodeId, node: &Node, format: LayerFormat, alone: bool) -> Self {
        let down = |value: u32, bits: u32| u64::from(((1u32 << bits) - 1).saturating_sub(value));
        let mut key = down(node.level, Self::NODE_BITS);
        key = key << 5 | format.color as u64;
        key = key << 5 | format.depth.map_or(31, |depth| depth as u64);
        key = key << 3 | u64::from(format.samples.trailing_zeros());
        key = key << 1 | u64::from(node.op == Op::Backdrop);
        key = key << 1 | u64::from(alone);
        key = key << Self::HEIGHT_BITS | down(node.need.size()[1] / 4, Self::HEIGHT_BITS);
        Self(key << Self::NODE_BITS | u64::from(id))
    }

    fn node(self) -> NodeId {
        (self.0 % (1 << Self::NODE_BITS)) as NodeId
    }

    fn shares_with(self, other: Self) -> bool {
        self.0 & Self::ALONE == 0 && (self.0 ^ other.0) < Self::ALONE
    }
}

impl Tree {
    fn format_of(&self, node: &Node) -> LayerFormat {
        if node.op == Op::Capture { self.chain(node.chain).format } else { node.format.into() }
    }

    /// What debuggers call a node's image and pass.
    pub(super) fn label(&self, node: &Node) -> Name {
        let what = match node.op {
            Op::Shade(shade) => self.uses[shade.effect as usize].effect.name(),
            Op::Backdrop => "backdrop",
            _ if node.chain == Self::ROOT => "",
            _ => "layer",
        };
        let chain = &self.chain(node.chain).name;
        name(&[chain, if chain.is_empty() || what.is_empty() { "" } else { ": " }, what])
    }
}

impl Scheduler<'_> {
    /// Adds those of `nodes` that need a slot to the batch.
    pub(super) fn list(&mut self, nodes: Range<NodeId>) {
        let atlas = self.planning.optimizations.contains(Optimizations::ATLAS);
        for id in nodes {
            let node = self.tree.node(id);
            if node.is_stored(id) {
                let chain = self.tree.chain(node.chain);
                let alone = !atlas
                    || !shares_pages(node.need.size(), self.planning.limits.image_size)
                    || (node.op == Op::Capture && (chain.solo || chain.own_image))
                    || node.shade().is_some_and(|shade| shade.history.is_some());
                self.order.push(Key::new(id, node, self.tree.format_of(node), alone).0);
            }
        }
    }

    fn listed(&self, at: usize) -> NodeId {
        Key(self.order[at]).node()
    }

    /// Draws the batch that starts at `base` in the order, and takes it off.
    pub(super) fn levels(&mut self, base: usize, budget: u64) -> Result<()> {
        self.order[base..].sort_unstable();
        let (mut at, end) = (base, self.order.len());
        while at < end {
            let first = Key(self.order[at]);
            let sharers = self.order[at..end].partition_point(|&key| first.shares_with(Key(key)));
            at += if sharers > 1 {
                self.shared_page(at..at + sharers)?
            } else {
                self.own_page(at, budget).map(|()| 1)?
            };
        }
        self.order.truncate(base);
        Ok(())
    }

    /// Draws as many of the listed nodes as one page holds, and says how many.
    fn shared_page(&mut self, listed: Range<usize>) -> Result<usize> {
        let (mut area, mut widest) = (0, 0);
        for at in listed.clone() {
            let [width, height] = padded(self.tree.node(self.listed(at)).need.size());
            (area, widest) = (area + u64::from(width * height), widest.max(width));
        }
        let mut shelves = self.pages.shelves(area, widest);
        let (surface, mut count) = (self.output.surfaces.len() as u32, 0);
        for at in listed.clone() {
            let node = &mut self.tree.nodes[Key(self.order[at]).node() as usize];
            let Some(offset) = shelves.place(padded(node.need.size())) else { break };
            (node.slot, count) = (Slot { surface, offset }, count + 1);
        }
        let first = self.tree.node(self.listed(listed.start));
        let (format, label) = (self.tree.format_of(first), name(&["atlas: ", &self.tree.label(first)]));
        let page = self.output.transient_surface(self.pages.size_for_shelves(&shelves), format, label);
        self.output.add_surface(page);
        self.page_pass(
            listed.start..listed.start + count,
            Area::of_size(shelves.used()),
            Start::of_layers(&self.tree.screen),
            label,
        )?;
        Ok(count)
    }

    fn own_page(&mut self, at: usize, budget: u64) -> Result<()> {
        let id = self.listed(at);
        let node = self.tree.node(id);
        let (format, label, size) = (self.tree.format_of(node), self.tree.label(node), node.need.size());
        if node.op == Op::Capture {
            let chain = node.chain;
            let size = self.pages.size_for_one(self.tree.layer_size(chain).unwrap_or(size));
            let surface = self.output.transient_surface(size, format, label);
            if self.tree.chain(chain).solo {
                return self.solo(chain, surface, budget);
            }
            self.place(chain, surface);
            self.begin_layer_pass(chain, Start::of_layers(&self.tree.screen));
            return self.fill(id);
        }
        let surface = match node.shade().and_then(|shade| shade.history) {
            None => self.output.transient_surface(self.pages.size_for_one(size), format, label),
            Some((effect, stage)) => {
                let identity = self.tree.uses[effect as usize].identity.as_ref().expect("it has a history");
                let [width, height] = quantize(size, self.tree.screen.size, self.planning.limits.image_size);
                let kept = self.images.keep(
                    identity,
                    stage,
                    ImageDesc::new(width, height, format.color),
                    node.need,
                )?;
                let color = self.output.import(kept.key, kept.desc, State::UNDEFINED, State::SAMPLED, &label);
                Surface { color: Some(color), ..Surface::bare([kept.desc.width, kept.desc.height], format) }
            }
        };
        let strays = self.tree.stage_of(node).is_some_and(|stage| stage.shader.reflection().custom_vertex);
        let color = if surface.size == size && !strays { Load::Discard } else { Load::Clear };
        self.tree.nodes[id as usize].slot =
            Slot { surface: self.output.add_surface(surface), offset: [0; 2] };
        self.page_pass(
            at..at + 1,
            Area::of_size(size.map(|side| side + 1)),
            Start { color, ..Start::CLEARED },
            label,
        )
    }

    /// The pass of the page that the listed nodes have their slots on.
    fn page_pass(&mut self, listed: Range<usize>, area: Area, start: Start, label: Name) -> Result<()> {
        let first = self.tree.node(self.listed(listed.start));
        let page = self.output.surfaces[first.slot.surface as usize];
        if first.op == Op::Backdrop {
            self.output.begin_copies(&page, area, label);
        } else {
            self.output.begin_pass(&page, area, start, label);
        }
        listed.into_iter().try_for_each(|at| self.fill(self.listed(at)))
    }

    /// Fills a node's slot, in its page's pass.
    fn fill(&mut self, id: NodeId) -> Result<()> {
        let node = self.tree.node(id);
        let chain = self.tree.chain(node.chain);
        match node.op {
            Op::Capture => {
                let (id, entries) = (node.chain, chain.entries.clone());
                self.seed(id)?;
                self.contents(id, entries)
            }
            Op::Backdrop => {
                let parent = self
                    .tree
                    .node(self.tree.chain(chain.parent).capture.expect("a visible chain is in a layer"));
                let [from, to] = [parent, node].map(|node| self.output.surfaces[node.slot.surface as usize]);
                self.output.add_copy(&from, parent.in_slot(node.need), &to, node.slot.offset);
                Ok(())
            }
            _ => self.draw_node(id, id),
        }
    }
}
