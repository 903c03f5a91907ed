//! What each chain holds at once, and which layers' passes may be split.

use super::atlas::estimate_bytes;
use crate::chain::description::ChainId;
use crate::chain::template::Content;
use crate::chain::tree::{Tree, Visible};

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

/// Inline mode has no costs, and no pass of it is split.
pub(super) fn cost_of(costs: &[MemoryCost], id: ChainId) -> MemoryCost {
    costs.get(id as usize).copied().unwrap_or_default()
}

/// Fills `costs` with one for each chain, by id.
#[inline(never)]
pub(super) fn estimate_memory(tree: &Tree, budget: u64, costs: &mut Vec<MemoryCost>) {
    costs.clear();
    costs.resize(tree.description().chains.len(), MemoryCost::default());
    // Backwards, so that the chains inside come first. A `peak` holds their sum until its own chain's turn.
    for (id, Visible { chain, extents, needs, form }) in tree.all_visible().rev() {
        let mut peak = 0;
        for image in &form.images {
            let size = match image.content {
                Content::Layer if chain.own_image => tree.screen().size,
                _ => tree.need(extents.first + image.stage).size(),
            };
            peak += estimate_bytes(size, image.texel_bytes.into());
        }
        let cost = &mut costs[id as usize];
        if cost.peak > 0 {
            let with_children =
                cost.peak + estimate_bytes(needs.layer.size(), chain.format.color.texel_bytes());
            (peak, cost.is_over_budget) = (peak.max(with_children), with_children > budget);
        }
        cost.peak = peak;
        let parent = &mut costs[chain.parent as usize];
        parent.peak += peak;
        if !extents.template.parent_copies.is_empty() {
            parent.is_read |= !tree.parent_read(extents).is_empty();
        }
    }
}
