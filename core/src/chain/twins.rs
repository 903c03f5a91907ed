//! A crowd's chains are mostly one chain over again, moved by whole pixels. Such a *twin* is not lowered: it takes
//! the nodes of its *model*, and their demand too if nothing cuts either of them. Nothing is kept between frames.

use arrayvec::ArrayVec;

use super::atlas::shares_pages;
use super::node::{NodeId, Op};
use super::tree::Chain;
use super::{ChainId, Tree};
use crate::space::Area;

/// A twin and its model lie within this, so that moving a node never takes it out of range.
const NEAR: Area = Area { min: [-(1 << 24); 2], max: [1 << 24; 2] };
const MAX_MODELS: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Model {
    chain: ChainId,
    size: [u32; 2],
    /// The bits of a position that tell where it is within a texel of the coarsest node, and their value.
    phase_bits: [i32; 2],
    phase: [i32; 2],
}

/// The latest chains that others could be twins of.
#[derive(Debug, Default)]
pub(super) struct Models {
    recent: ArrayVec<Model, MAX_MODELS>,
    oldest: usize,
    /// The nodes that twins are still to take.
    pub owed_nodes: usize,
}

impl Models {
    pub fn clear(&mut self) {
        self.recent.clear();
        (self.oldest, self.owed_nodes) = (0, 0);
    }

    fn add(&mut self, model: Model) {
        if self.recent.try_push(model).is_err() {
            self.recent[self.oldest] = model;
            self.oldest = (self.oldest + 1) % MAX_MODELS;
        }
    }
}

fn within_texel(position: [i32; 2], bits: [i32; 2]) -> [i32; 2] {
    [position[0] & bits[0], position[1] & bits[1]]
}

impl Tree {
    /// Whether a chain's nodes follow from its region and from what [`Tree::are_alike`] compares.
    pub(super) fn can_be_twin(&self, id: ChainId) -> bool {
        let chain = self.chain(id);
        let stands_alone = !chain.turned && !self.chain(chain.parent).turned && !chain.reads_parent();
        let is_captured =
            !chain.camera && !chain.own_image && !chain.reads_images && !chain.is_cut_off(&self.screen);
        self.finds_twins && stands_alone && is_captured && chain.clip.is_none() && NEAR.contains(chain.region)
    }

    /// Makes a chain a twin, if it has a model, and says what its composite will cover.
    pub(super) fn adopt_model(&mut self, id: ChainId) -> Option<Area> {
        let chain = self.chain(id);
        let (size, position) = (chain.region.size(), chain.region.min);
        let fits =
            |model: &&Model| model.size == size && within_texel(position, model.phase_bits) == model.phase;
        let mut candidates = self.models.recent.iter().filter(fits).map(|model| model.chain);
        let model_id = candidates.find(|&model| self.are_alike(chain, self.chain(model)))?;
        let model = self.chains.get(model_id as usize).filter(|model| !model.dead)?;
        let covered = self.node(model.nodes.end - 1).extent.moved(distance(model, chain));
        self.models.owed_nodes += model.nodes.len();
        self.chains[id as usize].model = model_id;
        Some(covered)
    }

    /// Lets later chains be twins of one that has just been lowered. Large chains are too few to be worth it.
    pub(super) fn offer_as_model(&mut self, id: ChainId) {
        let chain = self.chain(id);
        let nodes = &self.nodes[chain.nodes.start as usize..chain.nodes.end as usize];
        if nodes.last().is_some_and(|composite| shares_pages(composite.extent.size(), u32::MAX)) {
            let coarsest = |axis: usize| nodes.iter().map(|node| node.shrink[axis]).max().unwrap_or(0);
            let phase_bits = [0, 1].map(|axis| (1 << coarsest(axis)) - 1);
            let phase = within_texel(chain.region.min, phase_bits);
            self.models.add(Model { chain: id, size: chain.region.size(), phase_bits, phase });
        }
    }

    /// Lets a chain's region and nodes change with no effect on others: it takes its nodes if it is a twin that has
    /// none, and its family gets no more members.
    pub(super) fn leave_family(&mut self, id: ChainId) {
        let model = self.chain(id).model;
        if model != Self::ROOT && self.chain(id).nodes.is_empty() {
            self.copy_nodes(id, model, 0);
            self.forget_demand(id);
        }
        self.models.recent.retain(|known| known.chain != id && known.chain != model);
    }

    /// Whether two chains with regions of one size have the same nodes, programs and states.
    fn are_alike(&self, one: &Chain, other: &Chain) -> bool {
        let states = |chain: &Chain| {
            let tests = chain.parent_state;
            let compares = (tests.stencil.map(|test| test.compare), tests.depth.map(|test| test.compare));
            (chain.edge, chain.blend, chain.format, self.chain(chain.parent).format, compares)
        };
        let same_use = |(one, other): (u32, u32)| {
            let effect = self.uses[one as usize].effect.resolved();
            let (ones, others) = (self.values_of(one), self.values_of(other));
            std::ptr::eq(effect, self.uses[other as usize].effect.resolved())
                && effect.shaping.iter().all(|&index| ones[index as usize] == others[index as usize])
        };
        (one.to_pixels.x, one.to_pixels.y) == (other.to_pixels.x, other.to_pixels.y)
            && one.effects.len() == other.effects.len()
            && one.effects.clone().zip(other.effects.clone()).all(same_use)
            && states(one) == states(other)
    }

    /// What a twin's composite will cover.
    pub(super) fn twin_extent(&self, id: ChainId) -> Area {
        let (chain, model) = (self.chain(id), self.chain(self.chain(id).model));
        self.node(model.nodes.end - 1).extent.moved(distance(model, chain))
    }

    /// Gives a twin the nodes of another of its family as they are now, with its composite at `level`.
    pub(super) fn copy_nodes(&mut self, id: ChainId, from: ChainId, level: u32) {
        let (chain, source) = (self.chain(id), self.chain(from));
        let (nodes, by) = (source.nodes.start as usize..source.nodes.end as usize, distance(source, chain));
        let (uses, own_uses) = (source.effects.clone(), chain.effects.start);
        let reads =
            self.nodes[nodes.start].reads.start as usize..self.nodes[nodes.end - 1].reads.end as usize;
        let deeper = level.wrapping_sub(self.nodes[nodes.end - 1].level);
        let (own_bytes, plain) = (source.own_bytes, source.plain);
        let (first, first_read) = (self.nodes.len(), self.reads.len());
        let (later, later_read) = ((first - nodes.start) as NodeId, (first_read - reads.start) as u32);

        self.models.owed_nodes -= nodes.len();
        self.reads.extend_from_within(reads);
        self.reads[first_read..].iter_mut().for_each(|read| read.node += later);
        self.nodes.extend_from_within(nodes);
        for node in &mut self.nodes[first..] {
            let by = [by[0] >> node.shrink[0], by[1] >> node.shrink[1]];
            (node.extent, node.need) = (node.extent.moved(by), node.need.moved(by));
            (node.chain, node.group, node.level) = (id, node.group + later, node.level.wrapping_add(deeper));
            node.reads = node.reads.start + later_read..node.reads.end + later_read;
            // The library's own stages have no values but those that are alike.
            if let Op::Shade(shade) = &mut node.op
                && uses.contains(&shade.effect)
            {
                shade.effect = shade.effect - uses.start + own_uses;
            }
        }
        let chain = &mut self.chains[id as usize];
        (chain.nodes, chain.capture) = (first as NodeId..self.nodes.len() as NodeId, Some(first as NodeId));
        (chain.own_bytes, chain.plain) = (own_bytes, plain);
    }
}

fn distance(from: &Chain, to: &Chain) -> [i32; 2] {
    [to.region.min[0] - from.region.min[0], to.region.min[1] - from.region.min[1]]
}
