//! Makes a [`Schedule`]: of a whole tree, or in inline mode of one switch of target.

use std::ops::Range;

use super::atlas::{PageSizes, estimate_bytes, padded, quantize, shares_pages};
use super::budget::{MemoryCost, estimate_memory};
use super::items::{add_entries, add_quads, batch_key, composited, still_batch_key};
use super::order::{index_of, into_declared_segments, into_segments, into_waves, rank_of, ticket};
use super::overlap::Overlaps;
use super::pages::{PageKind, SlotRequest};
use super::passes::{Backing, Item, Label, Opening, Pass, Schedule, Slot, Work};
use crate::chain::desc::Optimizations;
use crate::chain::description::{ChainId, ROOT};
use crate::chain::layout::{ChainExtents, StageId};
use crate::chain::output::{Start, Surface};
use crate::chain::retain::Storing;
use crate::chain::settings::Settings;
use crate::chain::template::Role;
use crate::chain::tree::{Tree, Visible};
use crate::error::{Result, ensure};
use crate::format::LayerFormat;
use crate::space::{Area, Page};

/// Inline mode: a surface of the graph that holds one chain's layer.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerImage {
    pub surface: Surface,
    /// Where in it the target's pixel 0 would be.
    pub zero: [i32; 2],
}

/// Memory that scheduling reuses. It holds nothing from one schedule to the next.
#[derive(Debug, Default)]
pub(in crate::chain) struct Scratch {
    /// By chain. Inline mode has none: it schedules one chain at a time.
    costs: Vec<MemoryCost>,
    /// The slot requests and the tickets of all passes that are under way, the innermost last.
    stack: Vec<u64>,
    overlaps: Overlaps,
    /// The chains whose layers are on the page that is being filled, each with its slot's zero.
    layers: Vec<(ChainId, [i32; 2])>,
}

pub(in crate::chain) struct Scheduler<'a> {
    pub tree: &'a Tree,
    pub settings: &'a Settings,
    pub pages: &'a mut PageSizes,
    pub scratch: &'a mut Scratch,
    pub schedule: &'a mut Schedule,
}

/// A surface that passes are being scheduled for.
#[derive(Clone, Copy)]
struct Destination {
    surface: u32,
    format: LayerFormat,
    /// All of it that is in use.
    area: Area<Page>,
    label: Label,
}

impl<'a> Scheduler<'a> {
    /// The passes of a whole tree that is laid out.
    pub fn tree(&mut self, target: Surface, start: Start) -> Result<()> {
        estimate_memory(self.tree, self.settings.budget, &mut self.scratch.costs);
        let is_hosted = target.color.is_none();
        ensure!(
            !(is_hosted && self.cost(ROOT).is_read),
            Unsupported,
            "a backdrop, or a blend mode that reads one, cannot split a pass that the host keeps; put it in a chain"
        );
        let surface = self.add_surface(Backing::Given(target));
        self.schedule.root = Slot { surface, zero: [0; 2] };
        self.tree.retained.stills.iter().for_each(|still| _ = self.schedule.kept_surface(still.page));
        add_entries(self.tree, &mut self.schedule.items, ROOT, [0; 2]);
        let size = self.tree.screen().size;
        self.pages.set_render_size(size, target.size);
        let area = Area::of_size(size);
        let destination = Destination { surface, format: target.format, area, label: Label::Layer(ROOT) };
        let budget = if is_hosted { u64::MAX } else { self.settings.budget };
        self.segments(destination, start, 0, self.cost(ROOT).is_read, budget);
        Ok(())
    }

    /// Inline mode: says where a chain's layer is, for the stages that read or copy it.
    pub fn place_layer(&mut self, id: ChainId, image: LayerImage) {
        let slot = Slot { surface: self.add_surface(Backing::Given(image.surface)), zero: image.zero };
        match self.tree.extents.of(id).and_then(ChainExtents::capture) {
            Some(capture) => self.schedule.slots[capture as usize] = slot,
            None => self.schedule.root = slot,
        }
    }

    /// Inline mode: the passes of those of a chain's stages whose indices are in `stages`, after those that finish the side
    /// layers which they read. The layers of those are placed.
    pub fn stages(&mut self, visible: Visible<'_>, stages: Range<u32>) {
        let tree = self.tree;
        let sides = visible.extents.template.sides.iter().filter(|(stage, _)| stages.contains(stage));
        for (_, side) in sides.filter_map(|&(_, number)| tree.side_layer(visible.chain, number)) {
            self.stages(side, side.extents.template.after_capture());
        }
        self.scratch.costs.clear();
        self.request_slots(visible, stages, 0, MemoryCost::default());
        self.fill_slots(0, self.settings.budget);
    }

    /// Inline mode: a pass on the layer of `id`. It draws the quad of the stage with this index of `quad`'s chain,
    /// if there is one.
    pub fn layer_pass(
        &mut self,
        id: ChainId,
        image: LayerImage,
        (area, start): (Area<Page>, Start),
        quad: Option<(ChainId, u32)>,
        overflow: bool,
    ) {
        let surface = self.add_surface(Backing::Given(image.surface));
        let (first_item, first) = (self.schedule.items.len() as u32, self.schedule.order.len() as u32);
        if let Some((chain, stage)) = quad
            && let Some(visible) = self.tree.visible(chain)
        {
            add_quads(self.tree, &mut self.schedule.items, chain, visible, stage, image.zero, overflow);
        }
        self.schedule.order.extend(first_item..self.schedule.items.len() as u32);
        let (opening, items) = (Opening::Draws(start), first..self.schedule.order.len() as u32);
        self.schedule.passes.push(Pass { surface, opening, area, label: Label::Layer(id), items });
    }

    fn cost(&self, id: ChainId) -> MemoryCost {
        self.scratch.costs.get(id as usize).copied().unwrap_or_default()
    }

    fn add_surface(&mut self, backing: Backing) -> u32 {
        self.schedule.surfaces.push(backing);
        self.schedule.surfaces.len() as u32 - 1
    }

    /// The chain that a stage with a slot is of, and the stage's index in its template.
    fn owner(&self, stage: StageId) -> (ChainId, Visible<'a>, u32) {
        let id = self.tree.extents.stages[stage as usize].chain;
        let visible = self.tree.visible(id).expect("only the stages of visible chains get slots");
        (id, visible, stage - visible.extents.first)
    }

    /// Draws the items from `first_item` on, which are those of the layers on one surface, in as many passes as it
    /// takes, each after the stages of its own chains. Only if the surface `is_read` does any of those chains copy it.
    fn segments(
        &mut self,
        destination: Destination,
        start: Start,
        first_item: usize,
        is_read: bool,
        budget: u64,
    ) {
        let base = self.scratch.stack.len();
        self.scratch.stack.extend(first_item as u64..self.schedule.items.len() as u64);
        if is_read {
            self.rank_by_segment(base);
        }
        let (mut at, end, mut start) = (base, self.scratch.stack.len(), Some(start));
        while start.is_some() || at < end {
            // The first pass is made even if it has no item, to clear what the second copies.
            let segment = if start.is_some() { 0 } else { rank_of(self.scratch.stack[at]) };
            let (first, mut bytes) = (at, 0u64);
            while at < end && rank_of(self.scratch.stack[at]) == segment {
                let item = self.schedule.items[index_of(self.scratch.stack[at])];
                if let Some(visible) = composited(self.tree, &item) {
                    let peak = self.cost(item.chain).peak;
                    if bytes > 0 && peak > 0 && bytes + peak > budget {
                        break;
                    }
                    bytes += peak;
                    self.request_all(item.chain, visible, 0);
                }
                at += 1;
            }
            self.fill_slots(end, budget);

            let mut area = destination.area;
            // A resolve is taken to write all of its image, so a multisampled pass keeps all of its area.
            if start.is_none() && destination.format.samples == 1 {
                area = self.covered(first..at);
            }
            let opening = Opening::Draws(start.take().unwrap_or(Start::RESUMED));
            self.order_for_batching(first..at);
            self.add_pass(destination.surface, opening, area, destination.label, first..at);
        }
        self.scratch.stack.truncate(base);
    }

    /// Sorts the tickets on the stack from `base` on into segments.
    fn rank_by_segment(&mut self, base: usize) {
        let (tree, schedule, Scratch { stack, overlaps, .. }) =
            (self.tree, &*self.schedule, &mut *self.scratch);
        let footprint = |index: usize| {
            let item = &schedule.items[index];
            let copied = composited(tree, item).map_or(Area::EMPTY, |visible| {
                let layer = schedule
                    .layer_slot(tree.extents.of(visible.chain.parent).and_then(ChainExtents::capture));
                tree.parent_read(visible.extents).to_texels().in_page(layer.zero)
            });
            (item.area, copied)
        };
        match self.settings.has(Optimizations::REORDER) {
            true => into_segments(&mut stack[base..], overlaps, footprint),
            false => into_declared_segments(&mut stack[base..], |index| !footprint(index).1.is_empty()),
        }
    }

    /// Requests slots for the stages of a chain whose composite has this level, and for those of its side layers and of the
    /// chains inside. If its layer's pass is split, the latter wait for their segment of that.
    fn request_all(&mut self, id: ChainId, visible: Visible<'_>, level: u32) {
        let (tree, cost) = (self.tree, self.cost(id));
        self.request_slots(visible, 0..u32::MAX, level, cost);
        for &(number, result_level) in &visible.form.sides {
            if let Some((id, side)) = tree.side_layer(visible.chain, number) {
                self.request_all(id, side, level + result_level - 1);
            }
        }
        if visible.chain.has_children && !cost.splits() {
            for (child, inner) in
                tree.description().children_of(id).filter_map(|id| Some((id, tree.visible(id)?)))
            {
                self.request_all(child, inner, level + visible.form.layer_level);
            }
        }
    }

    #[inline(always)]
    fn request_slots(&mut self, visible: Visible<'_>, stages: Range<u32>, level: u32, cost: MemoryCost) {
        if let Some(kept) = visible.extents.template.kept {
            self.place_kept(visible.extents.first + kept);
        }
        for image in visible.form.images.iter().filter(|image| stages.contains(&image.stage)) {
            let (id, stage) =
                (visible.extents.first + image.stage, &visible.extents.template.stages[image.stage as usize]);
            let need = self.tree.need(id);
            if need.is_empty() {
                continue;
            }
            let (kind, is_apart) = match stage.role {
                Role::Capture => {
                    let kind = if cost.splits() { PageKind::Split } else { PageKind::Drawn };
                    (kind, cost.is_over_budget || visible.chain.own_image)
                }
                Role::ParentCopy => (PageKind::Copied, false),
                _ => (PageKind::Drawn, stage.history.is_some()),
            };
            let shares = self.settings.has(Optimizations::ATLAS)
                && shares_pages(self.pages.at_full_size(need.sides()), self.settings.limits.image_size);
            let request = SlotRequest::new(
                id,
                level + image.level,
                image.format_number,
                kind,
                is_apart || !shares,
                need.sides()[1],
            );
            self.scratch.stack.push(request.0);
        }
    }

    /// Gives a stage that is a kept result the slot that it has been in.
    fn place_kept(&mut self, stage: StageId) {
        let own = &self.tree.extents.stages[stage as usize];
        let place = self.tree.retained.source(own.chain).expect("only what is kept is loaded");
        let zero = [0, 1].map(|axis| place.corner[axis] - own.extent.min[axis]);
        self.schedule.slots[stage as usize] = Slot { surface: self.schedule.kept_surface(place.page), zero };
    }

    /// Copies the checkpoints among these requests, which are drawn, to the places that were found for them, or to the CPU.
    #[cold]
    fn keep_checkpoints(&mut self, requests: Range<usize>) {
        let base = self.scratch.stack.len();
        for at in requests {
            let id = self.requested(at).stage();
            let (chain, visible, stage) = self.owner(id);
            let is_checkpoint = visible.extents.template.stages[stage as usize].is_checkpoint;
            let (surface, work, area) = match self.tree.retained.storing(chain).filter(|_| is_checkpoint) {
                Some(Storing::Keeps(place)) => {
                    self.schedule.kept_chains.push(chain);
                    let area = Area::of_size(self.tree.need(id).sides()).shift(place.corner);
                    (self.schedule.kept_surface(place.page), Work::Keep { stage }, area)
                }
                Some(Storing::Checks(_)) => {
                    let Slot { surface, zero } = self.schedule.slots[id as usize];
                    (surface, Work::ReadBack, self.tree.need(id).in_page(zero))
                }
                None => continue,
            };
            self.scratch.stack.push(ticket(surface.into(), self.schedule.items.len()));
            self.schedule.items.push(Item { chain, work, area });
        }
        let opening = if self.settings.checks_versions { Opening::ReadBacks } else { Opening::Copies };
        self.scratch.stack[base..].sort_unstable();
        let mut at = base;
        while let Some(&first) = self.scratch.stack.get(at) {
            let tickets =
                at..at + self.scratch.stack[at..].partition_point(|&other| rank_of(other) == rank_of(first));
            let area = self.covered(tickets.clone());
            at = tickets.end;
            self.add_pass(rank_of(first) as u32, opening, area, Label::Kept, tickets);
        }
        self.scratch.stack.truncate(base);
    }

    /// The box around the items of a run of tickets on the stack.
    fn covered(&self, tickets: Range<usize>) -> Area<Page> {
        let areas =
            self.scratch.stack[tickets].iter().map(|&ticket| self.schedule.items[index_of(ticket)].area);
        areas.fold(Area::EMPTY, Area::union)
    }

    fn requested(&self, at: usize) -> SlotRequest {
        SlotRequest(self.scratch.stack[at])
    }

    /// Gives pages and passes to the requests on the stack from `base` on, and takes them off.
    fn fill_slots(&mut self, base: usize, budget: u64) {
        self.scratch.stack[base..].sort_unstable();
        let (mut at, end) = (base, self.scratch.stack.len());
        while at < end {
            let first = self.requested(at);
            let sharers =
                self.scratch.stack[at..end].partition_point(|&other| first.shares_with(SlotRequest(other)));
            let (_, visible, index) = self.owner(first.stage());
            let format = visible.form.format_of(index);
            let (destination, opening, count) = match sharers {
                0 | 1 => self.own_page(first.stage(), format),
                _ => self.shared_page(at..at + sharers, format),
            };
            self.fill_page(destination, opening, at..at + count, budget);
            at += count;
        }
        self.scratch.stack.truncate(base);
    }

    /// Makes a page for as many of the requests as one holds, and says how many.
    fn shared_page(&mut self, requests: Range<usize>, format: LayerFormat) -> (Destination, Opening, usize) {
        let (tree, label) = (self.tree, Label::Atlas(self.requested(requests.start).stage()));
        let stages = self.scratch.stack[requests].iter().map(|&request| SlotRequest(request).stage());
        let (area, widest) = stages.clone().fold((0, 0), |(area, widest), stage| {
            let [width, height] = padded(tree.need(stage).sides());
            (area + u64::from(width * height), width.max(widest))
        });
        let (mut shelves, surface, mut count) =
            (self.pages.shelves(area, widest), self.schedule.surfaces.len() as u32, 0);
        for stage in stages {
            let need = tree.need(stage);
            let Some([x, y]) = shelves.place(padded(need.sides())) else { break };
            self.schedule.slots[stage as usize] = Slot { surface, zero: [x - need.min[0], y - need.min[1]] };
            count += 1;
        }
        let size = self.pages.size_for_shelves(&shelves);
        self.add_surface(Backing::Transient { size, format, label });
        let opening = Opening::Draws(Start::of_layers(tree.screen().far_depth));
        (Destination { surface, format, area: Area::of_size(shelves.used()), label }, opening, count)
    }

    /// Makes a page for one stage.
    fn own_page(&mut self, id: StageId, format: LayerFormat) -> (Destination, Opening, usize) {
        let ((_, visible, index), need, screen) = (self.owner(id), self.tree.need(id), self.tree.screen());
        let (stage, label) = (&visible.extents.template.stages[index as usize], Label::Stage(id));
        // Filtering may touch one more texel, with a weight of next to nothing.
        let (size, zero, used) = match stage.role == Role::Capture && visible.chain.own_image {
            true => (screen.size, [0; 2], screen.size),
            false => (need.size(), need.min.map(|start| -start), need.size().map(|side| side + 1)),
        };
        let backing = match stage.history {
            Some(_) => Backing::History {
                size: quantize(size, screen.size, self.settings.limits.image_size),
                stage: id,
            },
            None => Backing::Transient { size: self.pages.size_for_one(size), format, label },
        };
        let surface = self.add_surface(backing);
        self.schedule.slots[id as usize] = Slot { surface, zero };
        let opening = match stage.role {
            Role::Shader(_) if !visible.quad(index).has_own_vertices => Opening::OneQuad(size),
            _ => Opening::Draws(Start::of_layers(screen.far_depth)),
        };
        (Destination { surface, format, area: Area::of_size(used), label }, opening, 1)
    }

    /// The passes of a page, on which these requests have their slots.
    fn fill_page(&mut self, destination: Destination, opening: Opening, requests: Range<usize>, budget: u64) {
        let (kind, first_item) = (self.requested(requests.start).kind(), self.schedule.items.len());
        let (base, reorders) =
            (self.scratch.stack.len(), self.settings.has(Optimizations::REORDER) && requests.len() > 2);
        // First comes what lies over nothing else: a copy, a stage's quad, or a layer's seed.
        self.scratch.layers.clear();
        let mut has_checkpoints = false;
        for at in requests.clone() {
            let id = self.requested(at).stage();
            let ((chain, visible, stage), zero) = (self.owner(id), self.schedule.slots[id as usize].zero);
            has_checkpoints |= visible.extents.template.checkpoint.is_some();
            let mut drawn = Some(stage);
            if visible.extents.template.capture == Some(stage) {
                self.scratch.layers.push((chain, zero));
                drawn = visible.extents.template.seed;
            }
            let Some((stage, need)) =
                drawn.map(|stage| (stage, self.tree.need(visible.extents.first + stage)))
            else {
                continue;
            };
            if need.is_empty() {
                continue;
            }
            let (work, key) = match kind {
                PageKind::Copied => (Work::Copy { stage }, 0),
                _ => {
                    let key =
                        if reorders { batch_key(self.tree, self.schedule, visible, stage, 0) } else { 0 };
                    (Work::Quad { stage, state: 0, overflow: false }, key)
                }
            };
            self.scratch.stack.push(ticket(key.into(), self.schedule.items.len()));
            self.schedule.items.push(Item { chain, work, area: need.in_page(zero) });
        }
        let (first_entry, mut is_read, mut has_children) = (self.schedule.items.len(), false, false);
        for at in 0..self.scratch.layers.len() {
            let (chain, zero) = self.scratch.layers[at];
            add_entries(self.tree, &mut self.schedule.items, chain, zero);
            if self.tree.description().chain(chain).has_children {
                (is_read, has_children) = (is_read || self.cost(chain).is_read, true);
            }
        }

        if let (PageKind::Split, Opening::Draws(start)) = (kind, opening) {
            self.scratch.stack.truncate(base);
            let own_bytes = estimate_bytes(destination.area.size(), destination.format);
            let left =
                budget.min(self.settings.budget).saturating_sub(own_bytes).max(self.settings.budget / 4);
            return self.segments(destination, start, first_item, is_read, left);
        }
        self.scratch.stack[base..].sort_unstable();
        let entries = self.scratch.stack.len();
        self.scratch.stack.extend(first_entry as u64..self.schedule.items.len() as u64);
        if has_children {
            self.order_for_batching(entries..self.scratch.stack.len());
        }
        let opening = if kind == PageKind::Copied { Opening::Copies } else { opening };
        let Destination { surface, area, label, .. } = destination;
        self.add_pass(surface, opening, area, label, base..self.scratch.stack.len());
        self.scratch.stack.truncate(base);
        if has_checkpoints {
            self.keep_checkpoints(requests);
        }
    }

    /// Sorts a run of tickets on the stack, which are in the declared order, into waves.
    fn order_for_batching(&mut self, tickets: Range<usize>) {
        let (tree, schedule, Scratch { stack, overlaps, .. }) =
            (self.tree, &*self.schedule, &mut *self.scratch);
        if !self.settings.has(Optimizations::REORDER) || tickets.len() <= 2 {
            return;
        }
        for entry in &mut stack[tickets.clone()] {
            let item = &schedule.items[index_of(*entry)];
            let key = match item.work {
                Work::Quad { stage, state, .. } => {
                    tree.visible(item.chain).map(|it| batch_key(tree, schedule, it, stage, state))
                }
                Work::Still(index) => Some(still_batch_key(schedule, &tree.retained.stills[index as usize])),
                _ => None,
            };
            *entry = ticket(key.unwrap_or(0).into(), index_of(*entry));
        }
        into_waves(&mut stack[tickets], overlaps, |index| schedule.items[index].area);
    }

    /// Adds a pass that draws a run of tickets on the stack, in their order.
    fn add_pass(
        &mut self,
        surface: u32,
        opening: Opening,
        area: Area<Page>,
        label: Label,
        tickets: Range<usize>,
    ) {
        let schedule = &mut *self.schedule;
        let first = schedule.order.len() as u32;
        schedule.order.extend(self.scratch.stack[tickets].iter().map(|&ticket| index_of(ticket) as u32));
        schedule.passes.push(Pass {
            surface,
            opening,
            area,
            label,
            items: first..schedule.order.len() as u32,
        });
    }
}
