//! Walks back from what can be seen: how much of each node can matter, which nodes fuse, and what they cost.

use super::atlas::estimate_bytes;
use super::node::{Fusion, Load, Node, NodeId, Op, Radius, Read, Unfused};
use super::{ChainId, Optimizations, Tree};
use crate::draw::Limits;
use crate::shader::{Boundary, MAX_STEPS, MAX_TEXTURES, Storage};
use crate::space::{Area, ceil, floor};

/// A node may have this many texels, or twice the target's. A larger one is cut down to the target and
/// [`MARGIN`] pixels around it.
const MAX_TEXELS: u64 = 4096 * 4096;
const MARGIN: u32 = 1024;

/// What a context plans within.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Planning {
    pub optimizations: Optimizations,
    pub limits: Limits,
    /// Soft: a single chain may take more.
    pub budget: u64,
}

/// The part of a chain's composite that can be seen.
#[derive(Clone, Copy)]
pub(super) struct Sight {
    area: Area,
    /// That of the layer that it is drawn into.
    pub level: u32,
    pub is_whole: bool,
}

impl Tree {
    /// The part of the target's pixels that a chain's layer holds; empty if it has none.
    pub fn stored(&self, id: ChainId) -> Area {
        self.opened(id).map_or_else(|| self.layer_need(id), |opened| opened.stored)
    }

    /// The part of a chain's layer that can matter.
    pub fn layer_need(&self, id: ChainId) -> Area {
        self.chain(id).capture.map_or(Area::EMPTY, |capture| self.node(capture).need)
    }

    /// Whether anything of a chain is drawn. Its demand must have been worked out.
    pub fn is_visible(&self, id: ChainId) -> bool {
        self.chain(id)
            .nodes
            .clone()
            .next_back()
            .is_some_and(|composite| !self.node(composite).need.is_empty())
    }

    /// What can be seen of a lowered chain, after its parent's demand; none if nothing.
    pub(super) fn sight(&self, id: ChainId, planning: &Planning) -> Option<Sight> {
        let chain = self.chain(id);
        let extent = match chain.model {
            Self::ROOT => self.node(chain.nodes.clone().next_back()?).extent,
            _ => self.twin_extent(id),
        };
        let parent = self.node(self.chain(chain.parent).capture?);
        let mut area = match self.opened(chain.parent) {
            Some(opened) => self.cap(extent.intersect(opened.wanted), planning),
            None => extent.intersect(parent.need),
        };
        if let Some(scissor) = chain.parent_state.scissor {
            area = area.intersect(scissor.into());
        }
        let culled = chain.opacity == 0.0 && planning.optimizations.contains(Optimizations::CULL);
        (!area.is_empty() && !culled).then_some(Sight { area, level: parent.level, is_whole: area == extent })
    }

    /// Works out the demand of a chain that has its nodes. With `plain`, nothing is fused. Says whether it would
    /// be the same wherever all of the chain is seen.
    pub(super) fn demand(&mut self, id: ChainId, sight: Sight, planning: &Planning, plain: bool) -> bool {
        self.chains[id as usize].plain = plain;
        let chain = self.chain(id);
        let (nodes, capture, seed) = (chain.nodes.clone(), chain.capture, chain.seed);
        let (composite, mut is_whole) = (nodes.end - 1, sight.is_whole);
        let cull = planning.optimizations.contains(Optimizations::CULL);
        // A backdrop inside may read any of the layer that is on screen, however little of it is seen.
        let backdrops = if chain.read_by_child { self.screen.area } else { Area::EMPTY };
        let node = &mut self.nodes[composite as usize];
        (node.need, node.level) = (sight.area, sight.level);

        let mut bytes = 0;
        for index in nodes.rev() {
            let node = &self.nodes[index as usize];
            let (mut need, mut level, mut capped) = (node.need, node.level, false);
            match node.op {
                Op::Picture(_) => continue,
                Op::Capture if !need.is_empty() => need = need.union(node.extent.intersect(backdrops)),
                Op::Shade(shade) if shade.history.is_some() => {
                    need = need.union(
                        self.screen.coarsen(self.screen.area, [0; 2], node.shrink).clamp_to(node.extent),
                    );
                    level = level.max(self.node(composite).level + 1);
                }
                Op::Composite if Some(index) == seed => {
                    let layer = self.node(capture.expect("only a captured layer has a backdrop"));
                    (need, level) = (node.extent.intersect(layer.need), layer.level);
                }
                _ => {}
            }
            if need.is_empty() {
                continue;
            }
            if node.group == index && node.op != Op::Composite {
                let whole = !cull && node.extent.is_bounded() && !self.reads_backdrop(node);
                let wanted = if whole { node.extent } else { need };
                need = self.cap(wanted, planning);
                capped = need != wanted;
                is_whole &= !capped;
                let format = if node.op == Op::Capture { self.chain(id).format } else { node.format.into() };
                let own_image = node.op == Op::Capture && self.chain(id).own_image;
                bytes += estimate_bytes(if own_image { self.screen.size } else { need.size() }, format);
            }
            let load = self.load_of(node);
            let node = &mut self.nodes[index as usize];
            (node.need, node.level, node.load, node.capped) = (need, level, load, capped);
            for read in node.reads.clone() {
                self.propagate(index, self.reads[read as usize], planning, plain);
            }
        }
        self.chains[id as usize].own_bytes = bytes;
        is_whole && capture.is_some_and(|capture| self.node(capture).need == self.node(capture).extent)
    }

    /// Leaves a chain's nodes as lowering made them.
    pub(super) fn forget_demand(&mut self, id: ChainId) {
        for index in self.chain(id).nodes.clone() {
            let node = &mut self.nodes[index as usize];
            (node.need, node.group, node.level, node.unfused) = (Area::EMPTY, index, 0, None);
            (node.original, node.print, node.capped) = (index, None, false);
        }
    }

    /// Whether it is, or reads, a copy of the parent, which holds only what is needed of it.
    fn reads_backdrop(&self, node: &Node) -> bool {
        node.op == Op::Backdrop
            || self.reads_of(node).iter().any(|read| self.node(read.node).op == Op::Backdrop)
    }

    /// As much of `need` as an image can hold.
    pub fn cap(&self, need: Area, planning: &Planning) -> Area {
        let (target, longest) = (Area::of_size(self.screen.size), planning.limits.image_size);
        if need.size().iter().all(|&side| side <= longest)
            && need.pixels() <= MAX_TEXELS.max(2 * target.pixels())
        {
            return need;
        }
        need.clamp_to(self.surroundings(planning))
    }

    /// The target, and as much of a margin around it as an image can hold.
    pub(super) fn surroundings(&self, planning: &Planning) -> Area {
        let room = |side: u32| MARGIN.min(planning.limits.image_size.saturating_sub(side) / 2) as i32;
        Area::of_size(self.screen.size).grow(self.screen.size.map(room))
    }

    /// What a node adds to a program.
    fn load_of(&self, node: &Node) -> Load {
        let textures = node.reads.len() as u16;
        match self.stage_of(node) {
            Some(stage) => {
                let holds_light = u32::from(node.storage == Storage::Float);
                Load { steps: 1, textures, floats: stage.shader.reflection().max_floats + holds_light }
            }
            None => Load { steps: 0, textures, floats: 1 },
        }
    }

    /// Passes a node's need on to one that it reads.
    fn propagate(&mut self, reader_id: NodeId, read: Read, planning: &Planning, plain: bool) {
        let (reader, source) = (self.node(reader_id), self.node(read.node));
        let (group, level) = (reader.group, reader.level);
        let fusion = match source.op {
            Op::Picture(_) => return,
            Op::Shade(_) if !planning.optimizations.contains(Optimizations::FUSE) => {
                Err(Some(Unfused::Disabled))
            }
            Op::Shade(_) if plain => Err(Some(Unfused::NotWarm)),
            Op::Shade(_) => self.fuse(reader, &read, &planning.limits).map_err(Some),
            _ => Err(None),
        };
        let need = if fusion.is_ok() { reader.need } else { self.footprint(reader, &read) };
        let source = &mut self.nodes[read.node as usize];
        (source.need, source.unfused) = (source.need.union(need), fusion.err().flatten());
        match fusion {
            Ok(load) => {
                (source.group, source.level) = (group, level);
                self.nodes[group as usize].load = load;
            }
            Err(_) => source.level = source.level.max(level + 1),
        }
    }

    /// The texels of its source that a read can touch. Never none, so that a chain's programs do not change as it
    /// leaves the screen.
    pub(super) fn footprint(&self, reader: &Node, read: &Read) -> Area {
        let source = self.node(read.node);
        let radius = match read.radius {
            Radius::Unknown => return source.extent,
            Radius::TowardScreen(radius) => {
                let nearest = reader.need.clamp_to(self.screen.area);
                return reader.need.union(nearest.grow([ceil(radius.into()); 2])).clamp_to(source.extent);
            }
            Radius::OwnPixel => [0.0; 2],
            Radius::Within(radius) => radius,
        };
        let mut touched = reader.need;
        if radius != [0.0; 2] || read.shift != [0.0; 2] || reader.shrink != source.shrink {
            let (from, to) = (reader.texel(), source.texel());
            let origins = [reader, source].map(|node| self.screen.grid_origin(node.shrink));
            for axis in 0..2 {
                // Of the reader's texel centre, as a number of a source texel.
                let at = |centre: f64, by: f32| {
                    (centre * from[axis]
                        + f64::from(origins[0][axis] - origins[1][axis])
                        + f64::from(by - read.shift[axis]))
                        / to[axis]
                        - 0.5
                };
                touched.min[axis] = floor(at(f64::from(reader.need.min[axis]) + 0.5, -radius[axis]));
                touched.max[axis] = ceil(at(f64::from(reader.need.max[axis]) - 0.5, radius[axis])) + 1;
            }
        }
        match read.boundary {
            Boundary::Mirror => touched.fold_into(source.extent),
            _ => touched.clamp_to(source.extent),
        }
    }

    /// The load of the reader's program with the stage that it reads as one more step, or why that cannot be.
    fn fuse(&self, reader: &Node, read: &Read, limits: &Limits) -> Result<Load, Unfused> {
        let source = self.node(read.node);
        let custom_vertex =
            |node| self.stage_of(node).is_some_and(|stage| stage.shader.reflection().custom_vertex);
        let require = |holds: bool, otherwise: Unfused| if holds { Ok(()) } else { Err(otherwise) };
        require(!custom_vertex(reader) && !custom_vertex(source), Unfused::VertexShader)?;
        require(read.radius == Radius::OwnPixel && read.shift == [0.0; 2], Unfused::ReadsNeighbours)?;
        let kept = source.shade().is_some_and(|shade| shade.history.is_some());
        require(source.readers == 1 && !kept, Unfused::SeveralReaders)?;
        require(source.shrink == reader.shrink, Unfused::Resolution)?;
        require(source.extent.contains(reader.extent), Unfused::Reach)?;
        require(source.format.has_alpha(), Unfused::Format)?;
        let (so_far, more) = (self.node(reader.group).load, self.load_of(source));
        let load = Load {
            steps: so_far.steps + more.steps,
            textures: so_far.textures - 1 + more.textures,
            floats: so_far.floats + more.floats,
        };
        let fits = usize::from(load.steps) <= MAX_STEPS
            && u32::from(load.textures) <= limits.textures.min(MAX_TEXTURES as u32)
            && load.floats + Boundary::FLOATS_OF_ANY * u32::from(load.textures)
                <= limits.fragment_vectors.saturating_mul(4);
        require(fits, Unfused::DeviceLimits).map(|()| load)
    }

    /// Adds up what each chain holds at once, and picks the layers whose passes may be split.
    pub(super) fn weigh(&mut self, budget: u64) {
        // On the way up, `peak_bytes` first gathers the sum over a chain's children.
        for id in (1..self.chains.len()).rev() {
            let (stored, reads_parent) = (self.stored(id as ChainId), self.is_visible(id as ChainId));
            let chain = &mut self.chains[id];
            let (children, parent) = (chain.peak_bytes, chain.parent as usize);
            let reads_parent = reads_parent && chain.reads_parent();
            let with_children =
                if children > 0 { children + estimate_bytes(stored.size(), chain.format) } else { 0 };
            chain.solo |= with_children > budget;
            chain.peak_bytes = chain.own_bytes.max(with_children);
            self.chains[parent].peak_bytes += self.chains[id].peak_bytes;
            self.chains[parent].solo |= reads_parent;
        }
    }

    /// Leaves [`Tree::fusions`] empty, and the tree of no other use until it is reset.
    pub fn forget_fusions(&mut self) {
        self.nodes.clear();
    }

    /// Every pair of stages that were drawn, of which the second reads the first.
    pub fn fusions(&self) -> impl Iterator<Item = Fusion<'_>> {
        let name = |node: &Node| node.shade().map(|shade| self.uses[shade.effect as usize].effect.name());
        self.nodes.iter().filter(|reader| !reader.need.is_empty()).flat_map(move |reader| {
            self.reads_of(reader).iter().filter_map(move |read| {
                Some(Fusion {
                    chain: reader.chain,
                    chain_name: &self.chain(reader.chain).name,
                    first: name(self.node(read.node))?,
                    second: name(reader).unwrap_or("composite"),
                    unfused: self.node(read.node).unfused,
                })
            })
        })
    }
}
