//! What each chain holds at once, and which layers' passes may be split.

use super::atlas::estimate_bytes;
use crate::chain::description::ChainId;
use crate::chain::tree::Tree;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct MemoryCost {
    /// An estimate of the most bytes that it and the chains inside it hold at once.
    pub peak: u64,
    /// Its layer and the chains inside do not fit in the budget together.
    pub is_over_budget: bool,
    /// A chain directly inside it copies its layer.
    pub is_read: bool,
}

impl MemoryCost {
    /// Whether its layer's pass may be split.
    pub fn splits(&self) -> bool {
        self.is_over_budget || self.is_read
    }
}

/// Fills `costs` with one for each chain, by id.
pub(super) fn estimate_memory(tree: &Tree, budget: u64, costs: &mut Vec<MemoryCost>) {
    costs.clear();
    costs.resize(tree.description().chains.len(), MemoryCost::default());
    // Backwards, so that the chains inside come first. A `peak` holds their sum until its own chain's turn.
    for id in (1..costs.len()).rev() {
        let Some(visible) = tree.visible(id as ChainId) else { continue };
        let (chain, extents) = (visible.chain, visible.extents);
        let own = visible.form.images.iter().map(|image| {
            let is_in_place = chain.own_image && extents.template.capture == Some(image.stage);
            let size =
                if is_in_place { tree.screen().size } else { tree.need(extents.first + image.stage).size() };
            estimate_bytes(size, image.format)
        });
        let with_children = match costs[id].peak {
            0 => 0,
            children => children + estimate_bytes(visible.needs.layer.size(), chain.format),
        };
        let peak = with_children.max(own.sum());
        (costs[id].peak, costs[id].is_over_budget) = (peak, with_children > budget);
        let parent = &mut costs[chain.parent as usize];
        parent.peak += peak;
        parent.is_read |= !tree.parent_read(extents).is_empty();
    }
}
