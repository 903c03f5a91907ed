//! Lists the stages that need a slot, of a chain and of all that is drawn for it.

use super::atlas::PageSizes;
use super::budget::{MemoryCost, cost_of};
use super::pages::{PageKind, SlotRequest};
use super::passes::{Schedule, Slot};
use crate::chain::desc::Optimizations;
use crate::chain::description::ChainId;
use crate::chain::layout::StageId;
use crate::chain::settings::Settings;
use crate::chain::template::Content;
use crate::chain::tree::{Tree, Visible};

pub(super) struct Requests<'a> {
    pub tree: &'a Tree,
    pub settings: &'a Settings,
    pub pages: &'a PageSizes,
    pub costs: &'a [MemoryCost],
    /// It gets a [`SlotRequest`] for each stage.
    pub stack: &'a mut Vec<u64>,
    /// A kept result has its slot already, and that goes straight in here.
    pub schedule: &'a mut Schedule,
}

impl Requests<'_> {
    /// Requests slots for the stages of a chain whose composite has this level, and for those of its side layers and of the
    /// chains inside. If its layer's pass is split, the latter wait for their segment of that.
    #[inline(always)]
    pub fn add_all(&mut self, id: ChainId, visible: Visible<'_>, level: u32) {
        self.add(visible, |_| true, level, cost_of(self.costs, id));
        if visible.chain.has_children || !visible.form.sides.is_empty() {
            self.add_inner(id, visible, level);
        }
    }

    fn add_inner(&mut self, id: ChainId, visible: Visible<'_>, level: u32) {
        let (tree, cost) = (self.tree, cost_of(self.costs, id));
        for &(number, result_level) in &visible.form.sides {
            if let Some((id, side)) = tree.side_layer(visible.chain, number) {
                self.add_all(id, side, level + result_level - 1);
            }
        }
        if visible.chain.has_children && !cost.splits() {
            for (child, inner) in
                tree.description().children_of(id).filter_map(|id| Some((id, tree.visible(id)?)))
            {
                self.add_all(child, inner, level + visible.form.layer_level);
            }
        }
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        visible: Visible<'_>,
        is_wanted: impl Fn(u32) -> bool,
        level: u32,
        cost: MemoryCost,
    ) {
        let Visible { chain, extents, form, .. } = visible;
        if let Some(kept) = extents.template.kept {
            self.place_kept(extents.first + kept);
        }
        let (needs, stack, pages) = (&self.tree.needs.stages[..], &mut *self.stack, self.pages);
        let has_atlas = self.settings.has(Optimizations::ATLAS);
        for image in form.images.iter().filter(|image| is_wanted(image.stage)) {
            let id = extents.first + image.stage;
            let need = needs[id as usize].texels;
            if need.is_empty() {
                continue;
            }
            let (kind, is_apart) = match image.content {
                Content::Layer if cost.splits() => (PageKind::Split, cost.is_over_budget || chain.own_image),
                Content::Layer => (PageKind::Drawn, chain.own_image),
                Content::ParentCopy => (PageKind::Copied, false),
                Content::Quad => (PageKind::Drawn, false),
                Content::History => (PageKind::Drawn, true),
            };
            let (size, level) = (need.sides(), level + image.level);
            let is_alone = is_apart || !has_atlas || !pages.is_shared(size);
            stack.push(SlotRequest::new(id, level, image.format_number, kind, is_alone, size[1]).0);
        }
    }

    /// Gives a stage that is a kept result the slot that it has been in.
    fn place_kept(&mut self, stage: StageId) {
        let own = &self.tree.extents.stages[stage as usize];
        let place = self.tree.retained.source(own.chain).expect("only what is kept is loaded");
        let zero = [0, 1].map(|axis| place.corner[axis] - own.extent.min[axis]);
        self.schedule.slots[stage as usize] = Slot { surface: self.schedule.kept_surface(place.page), zero };
    }
}
