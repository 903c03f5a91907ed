//! Makes a [`Schedule`]: of a whole tree, or in inline mode of one switch of target.

use std::ops::Range;

use super::atlas::{PageSizes, estimate_bytes, quantize};
use super::budget::{MemoryCost, cost_of, estimate_memory};
use super::items::{add_entries, add_quads, batch_key, composited, still_batch_key};
use super::order::{
    index_of, into_declared_segments, into_segments, into_waves, rank_of, sort_tickets, ticket,
};
use super::overlap::Overlaps;
use super::pages::{PageKind, SlotRequest, pack};
use super::passes::{Backing, Beginning, Item, Label, Pass, Schedule, Slot, Work};
use super::requests::Requests;
use super::sort::sort;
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
    /// For sorting.
    spare: Vec<u64>,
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
        self.requests().add(visible, |stage| stages.contains(&stage), 0, MemoryCost::default());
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
        let (beginning, items) = (Beginning::Draws(start), first..self.schedule.order.len() as u32);
        self.schedule.passes.push(Pass { surface, beginning, area, label: Label::Layer(id), items });
    }

    fn cost(&self, id: ChainId) -> MemoryCost {
        cost_of(&self.scratch.costs, id)
    }

    #[inline(always)]
    fn requests(&mut self) -> Requests<'_> {
        let Scratch { costs, stack, .. } = self.scratch;
        Requests {
            tree: self.tree,
            settings: self.settings,
            pages: self.pages,
            costs,
            stack,
            schedule: self.schedule,
        }
    }

    fn add_surface(&mut self, backing: Backing) -> u32 {
        self.schedule.surfaces.push(backing);
        self.schedule.surfaces.len() as u32 - 1
    }

    /// The chain that a stage with a slot is of, and the stage's index in its template.
    #[inline(always)]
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
            let first = at;
            at += self.request_segment(first..end, segment, budget);
            self.fill_slots(end, budget);

            let mut area = destination.area;
            // A resolve is taken to write all of its image, so a multisampled pass keeps all of its area.
            if start.is_none() && destination.format.samples == 1 {
                area = self.covered(first..at);
            }
            let beginning = Beginning::Draws(start.take().unwrap_or(Start::RESUMED));
            self.order_for_batching(first..at);
            self.add_pass(destination.surface, beginning, area, destination.label, first..at);
        }
        self.scratch.stack.truncate(base);
    }

    /// Requests the slots for the composites among a run of tickets on the stack, as long as those are of this segment and fit
    /// in the budget. It says how many tickets that is.
    #[inline(never)]
    fn request_segment(&mut self, tickets: Range<usize>, segment: u64, budget: u64) -> usize {
        let (tree, mut requests, mut bytes) = (self.tree, self.requests(), 0u64);
        for at in tickets.clone() {
            let ticket = requests.stack[at];
            if rank_of(ticket) != segment {
                return at - tickets.start;
            }
            let item = &requests.schedule.items[index_of(ticket)];
            let (id, Some(visible)) = (item.chain, composited(tree, item)) else { continue };
            let peak = cost_of(requests.costs, id).peak;
            if bytes + peak > budget && bytes > 0 && peak > 0 {
                return at - tickets.start;
            }
            bytes += peak;
            requests.add_all(id, visible, 0);
        }
        tickets.len()
    }

    /// Sorts the tickets on the stack from `base` on into segments.
    fn rank_by_segment(&mut self, base: usize) {
        let (tree, schedule, Scratch { stack, overlaps, spare, .. }) =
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
            true => into_segments(&mut stack[base..], (overlaps, spare), footprint),
            false => into_declared_segments(&mut stack[base..], |index| !footprint(index).1.is_empty()),
        }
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
        let beginning = if self.settings.checks_versions { Beginning::ReadBacks } else { Beginning::Copies };
        self.scratch.stack[base..].sort_unstable();
        let mut at = base;
        while let Some(&first) = self.scratch.stack.get(at) {
            let tickets =
                at..at + self.scratch.stack[at..].partition_point(|&other| rank_of(other) == rank_of(first));
            let area = self.covered(tickets.clone());
            at = tickets.end;
            self.add_pass(rank_of(first) as u32, beginning, area, Label::Kept, tickets);
        }
        self.scratch.stack.truncate(base);
    }

    /// The box around the items of a run of tickets on the stack. No item is empty.
    fn covered(&self, tickets: Range<usize>) -> Area<Page> {
        let areas =
            self.scratch.stack[tickets].iter().map(|&ticket| self.schedule.items[index_of(ticket)].area);
        areas.reduce(Area::hull).unwrap_or(Area::EMPTY)
    }

    fn requested(&self, at: usize) -> SlotRequest {
        SlotRequest(self.scratch.stack[at])
    }

    /// Gives pages and passes to the requests on the stack from `base` on, and takes them off.
    fn fill_slots(&mut self, base: usize, budget: u64) {
        sort(&mut self.scratch.stack[base..], SlotRequest::STAGE_BITS, &mut self.scratch.spare);
        let (mut at, end) = (base, self.scratch.stack.len());
        while at < end {
            let first = self.requested(at);
            let shares = |other: &u64| first.shares_with(SlotRequest(*other));
            let others = &self.scratch.stack[at + 1..end];
            let (_, visible, index) = self.owner(first.stage());
            let format = visible.form.format_of(index);
            let (destination, beginning, count) = match others.first().is_some_and(shares) {
                true => self.shared_page(at..at + 1 + others.partition_point(shares), format),
                false => self.own_page((visible, index), format),
            };
            self.fill_page(destination, beginning, at..at + count, budget);
            at += count;
        }
        self.scratch.stack.truncate(base);
    }

    /// Makes a page for as many of the requests as one holds, and says how many.
    #[inline(never)]
    fn shared_page(
        &mut self,
        requests: Range<usize>,
        format: LayerFormat,
    ) -> (Destination, Beginning, usize) {
        let (tree, label) = (self.tree, Label::Atlas(self.requested(requests.start).stage()));
        let surface = self.schedule.surfaces.len() as u32;
        let (shelves, count) = pack(
            &self.scratch.stack[requests],
            &tree.needs.stages,
            self.pages,
            surface,
            &mut self.schedule.slots,
        );
        let size = self.pages.size_for_shelves(&shelves);
        self.add_surface(Backing::Transient { size, format, label });
        let beginning = Beginning::Draws(Start::of_layers(tree.screen().far_depth));
        (Destination { surface, format, area: Area::of_size(shelves.used()), label }, beginning, count)
    }

    /// Makes a page for one stage.
    fn own_page(
        &mut self,
        (visible, index): (Visible<'_>, u32),
        format: LayerFormat,
    ) -> (Destination, Beginning, usize) {
        let id = visible.extents.first + index;
        let (need, screen) = (self.tree.need(id), self.tree.screen());
        let (stage, label) = (&visible.extents.template.stages[index as usize], Label::Stage(id));
        // Filtering may touch one more texel, with a weight of next to nothing.
        let (size, zero, used) = match visible.chain.own_image && stage.role == Role::Capture {
            true => (screen.size, [0; 2], screen.size),
            false => {
                let ([width, height], [left, top]) = (need.sides(), need.min);
                ([width, height], [-left, -top], [width + 1, height + 1])
            }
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
        let beginning = match stage.role {
            Role::Shader(_) if !visible.quad(index).has_own_vertices => Beginning::OneQuad(size),
            _ => Beginning::Draws(Start::of_layers(screen.far_depth)),
        };
        (Destination { surface, format, area: Area::of_size(used), label }, beginning, 1)
    }

    /// The passes of a page, on which these requests have their slots.
    fn fill_page(
        &mut self,
        destination: Destination,
        beginning: Beginning,
        requests: Range<usize>,
        budget: u64,
    ) {
        let (kind, first_item) = (self.requested(requests.start).kind(), self.schedule.items.len());
        let (base, has_checkpoints) =
            (self.scratch.stack.len(), self.add_first_items(kind, requests.clone()));
        let (first_entry, mut is_read, mut has_children) = (self.schedule.items.len(), false, false);
        for &(id, zero) in &self.scratch.layers {
            add_entries(self.tree, &mut self.schedule.items, id, zero);
            if self.tree.description().chain(id).has_children {
                (is_read, has_children) = (is_read || self.cost(id).is_read, true);
            }
        }

        if let (PageKind::Split, Beginning::Draws(start)) = (kind, beginning) {
            self.scratch.stack.truncate(base);
            let own_bytes = estimate_bytes(destination.area.size(), destination.format.color.texel_bytes());
            let left =
                budget.min(self.settings.budget).saturating_sub(own_bytes).max(self.settings.budget / 4);
            return self.segments(destination, start, first_item, is_read, left);
        }
        sort_tickets(&mut self.scratch.stack[base..], &mut self.scratch.spare);
        let entries = self.scratch.stack.len();
        self.scratch.stack.extend(first_entry as u64..self.schedule.items.len() as u64);
        if has_children {
            self.order_for_batching(entries..self.scratch.stack.len());
        }
        let beginning = if kind == PageKind::Copied { Beginning::Copies } else { beginning };
        let Destination { surface, area, label, .. } = destination;
        self.add_pass(surface, beginning, area, label, base..self.scratch.stack.len());
        self.scratch.stack.truncate(base);
        if has_checkpoints {
            self.keep_checkpoints(requests);
        }
    }

    /// Adds what lies over nothing else on a page, with its tickets: a copy, a stage's quad, or a layer's seed. It lists the
    /// page's layers, and says whether any of its chains has a checkpoint.
    #[inline(always)]
    fn add_first_items(&mut self, kind: PageKind, requests: Range<usize>) -> bool {
        let (tree, schedule, Scratch { stack, layers, .. }) =
            (self.tree, &mut *self.schedule, &mut *self.scratch);
        let reorders = self.settings.has(Optimizations::REORDER) && requests.len() > 2;
        let mut has_checkpoints = false;
        layers.clear();
        for at in requests {
            let id = SlotRequest(stack[at]).stage();
            let (chain, zero) = (tree.extents.stages[id as usize].chain, schedule.slots[id as usize].zero);
            let ChainExtents { template, first, .. } = tree.extents.of(chain).expect("a stage has a chain");
            has_checkpoints |= template.checkpoint.is_some();
            let mut stage = id - first;
            if template.capture == Some(stage) {
                layers.push((chain, zero));
                let Some(seed) = template.seed.filter(|seed| !tree.need(first + seed).is_empty()) else {
                    continue;
                };
                stage = seed;
            }
            let (work, key) = match kind {
                PageKind::Copied => (Work::Copy { stage }, None),
                _ => {
                    let key = tree
                        .visible(chain)
                        .filter(|_| reorders)
                        .map(|it| batch_key(tree, schedule, it, stage, 0));
                    (Work::Quad { stage, state: 0, overflow: false }, key)
                }
            };
            stack.push(ticket(key.unwrap_or(0).into(), schedule.items.len()));
            schedule.items.push(Item { chain, work, area: tree.need(first + stage).in_page(zero) });
        }
        has_checkpoints
    }

    /// Sorts a run of tickets on the stack, which are in the declared order, into waves.
    fn order_for_batching(&mut self, tickets: Range<usize>) {
        let (tree, schedule, Scratch { stack, overlaps, spare, .. }) =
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
        into_waves(&mut stack[tickets], (overlaps, spare), |index| schedule.items[index].area);
    }

    /// Adds a pass that draws a run of tickets on the stack, in their order.
    #[inline(always)]
    fn add_pass(
        &mut self,
        surface: u32,
        beginning: Beginning,
        area: Area<Page>,
        label: Label,
        tickets: Range<usize>,
    ) {
        let schedule = &mut *self.schedule;
        let first = schedule.order.len() as u32;
        schedule.order.extend(self.scratch.stack[tickets].iter().map(|&ticket| index_of(ticket) as u32));
        schedule.passes.push(Pass {
            surface,
            beginning,
            area,
            label,
            items: first..schedule.order.len() as u32,
        });
    }
}
