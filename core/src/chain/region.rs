//! Adds a lowered chain's region to its parent's.

use super::lower::Lowering;
use super::{ChainId, Tree};
use crate::space::{Affine, Area, Bounds};

impl Tree {
    /// A chain inside `parent` covers these pixels.
    pub(super) fn add_child_region(&mut self, parent: ChainId, region: Area) {
        let parent = &mut self.chains[parent as usize];
        (parent.region, parent.children) = (parent.region.union(region), parent.children.union(region));
    }
}

impl Lowering<'_> {
    /// `region` is what the chain's composite covers.
    pub(super) fn spill_into_parent(&mut self, mut region: Area) {
        let chain = self.tree.chain(self.id);
        let (reads_parent, parent_id) = (chain.reads_parent(), chain.parent);
        if chain.seed.is_some() {
            region = region.union(chain.area);
        }
        let parent = self.tree.chain(parent_id);
        if parent.turned && !region.is_empty() {
            let local_region = parent.local_region.union(self.region_in(&parent.to_pixels, region));
            // The corners of the parent's rectangle need not be near any of its children.
            let around = parent.to_pixels.bounds(local_region).round_out();
            let parent = &mut self.tree.chains[parent_id as usize];
            (parent.region, parent.local_region) = (parent.region.union(around), local_region);
        }
        self.tree.chains[parent_id as usize].read_by_child |= reads_parent;
        self.tree.add_child_region(parent_id, region);
    }

    /// The chain's region, whose pixels are `region`, in the units of a turned parent.
    fn region_in(&self, parent_to_pixels: &Affine, region: Area) -> Bounds {
        let (chain, to_parent) = (self.tree.chain(self.id), parent_to_pixels.inverse());
        // An upright chain counts the chains inside it in pixels only.
        if chain.camera || (!self.turned && chain.region != chain.area) {
            return to_parent.bounds(region.into());
        }
        let mut local = chain.clip.map_or(self.local_region, |clip| clip.intersect(self.local_region));
        if chain.seed.is_some() {
            local = if local.is_empty() { chain.bounds } else { local.union(chain.bounds) };
        }
        if local.is_empty() {
            self.tree.chain(chain.parent).bounds
        } else {
            self.to_pixels.then(&to_parent).bounds(local)
        }
    }
}
