//! Spares a graph the work of declaring what the one before it declared.
//!
//! A graph's *opening* is all that the host declares before its first tree, or before it is compiled. The next graph
//! finds that still in the output, and writes over it. A declaration that says the same as the one in its place is not
//! checked or converted again: it is *repeated*, by stepping past it. A graph that is all repeats has the last one's plan.
//!
//! So while the opening lasts, the output's lists may go on past what has been declared. [`Opening::close`] cuts them.

use std::mem::{swap, take};

use super::desc::{GraphDesc, PassDesc, Resource, Use};
use crate::chain::Output;
use crate::context::engine::Engine;
use crate::context::mode::callers::Callers;
use crate::context::mode::lists::put;
use crate::draw::{Binding, Item, Name, PassDraws};
use crate::error::Result;
use crate::graph::{Graph, PassKind, PlanId, Queue, ResourceDesc, ResourceId, Usage};
use crate::layer::Layer;

/// Where the next declaration goes in each of the output's lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Place {
    pub resource: usize,
    pub pass: usize,
    pub first_use: usize,
}

impl Place {
    fn after(Output { graph, .. }: &Output) -> Self {
        Self { resource: graph.resources.len(), pass: graph.passes.len(), first_use: graph.uses.len() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct KnownResource {
    /// With `usage`, all that a pass's declaration learns of it.
    pub desc: ResourceDesc,
    pub usage: Usage,
    /// It is transient, and has no options.
    pub is_repeatable: bool,
}

#[derive(Clone, Debug)]
pub(super) struct KnownPass {
    /// As it was declared. The output's may have been given a number.
    name: Name,
    /// None if it cannot be repeated.
    wishes: Option<Wishes>,
    first_use: usize,
    use_count: usize,
    /// One more than the highest resource that it uses.
    resources: usize,
    /// The [`bit`] of each of those.
    used: u64,
}

/// All that a repeatable pass says, but for its name, its tag and its uses.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Wishes {
    kind: PassKind,
    switches: [bool; 3],
    area: Option<[u32; 2]>,
    /// As bits, so that 0 and -0 differ.
    clear_color: [u32; 4],
    clear_depth: (u32, u8),
}

impl Wishes {
    #[inline(always)]
    fn of(desc: &PassDesc<'_>) -> Option<Self> {
        (desc.clear_integers.is_empty() && desc.queue == Queue::First).then(|| Self {
            kind: desc.kind,
            switches: [desc.keep, desc.multiview, desc.secondaries],
            area: desc.area,
            clear_color: desc.clear_colors.first().copied().map_or([0; 4], bytemuck::cast),
            clear_depth: (desc.clear_depth.0.to_bits(), desc.clear_depth.1),
        })
    }
}

/// A resource's bit in a set of them. Several share each, which at worst costs a repeat.
fn bit(resource: usize) -> u64 {
    1 << (resource % 64)
}

#[derive(Debug, Default)]
pub(super) struct Opening {
    /// Before `next` these are of the open graph, and from there on of the last. Like the uses, they are in step with
    /// the output's lists. So are its items and layers and the callers, of which each pass of the host's has one.
    resources: Vec<KnownResource>,
    passes: Vec<KnownPass>,
    uses: Vec<Use>,
    /// All of the graph's. They are lent out while it is recorded.
    pub callers: Callers,
    next: Place,
    is_open: bool,
    /// The graph's size, which images may be relative to.
    size: [u32; 2],
    /// The [`bit`] of each resource that a pass would find other than it was in the last graph.
    changed: u64,
    /// The last graph's plan, while this one may yet turn out equal to it.
    plan: Option<PlanId>,
    aside: Lists,
}

/// Those of the output's lists that an opening is in, set aside while a new frame empties the output.
#[derive(Debug, Default)]
struct Lists {
    graph: Graph,
    resources: Vec<(Binding, Name)>,
    passes: Vec<PassDraws>,
    items: Vec<Item>,
    layers: Vec<Layer>,
}

impl Lists {
    #[inline(always)]
    fn swap_with(&mut self, Output { graph, draws, .. }: &mut Output) {
        swap(&mut self.graph, graph);
        swap(&mut self.resources, &mut draws.resources);
        swap(&mut self.passes, &mut draws.passes);
        swap(&mut self.items, &mut draws.items);
        swap(&mut self.layers, &mut draws.layers);
    }
}

impl Opening {
    /// Starts the engine's frame, with the last graph's opening left in the output.
    pub fn begin(&mut self, engine: &mut Engine, desc: &GraphDesc) -> Result<()> {
        let Output { graph, is_hosts_graph, .. } = &engine.output;
        let is_kept = *is_hosts_graph && self.size == desc.size;
        let may_be_equal = is_kept && graph.order == desc.order && graph.options.is_empty();
        let plan = engine.plan.as_ref().map(|plan| plan.id).filter(|_| may_be_equal);
        self.aside.swap_with(&mut engine.output);
        let started = engine.start_frame(desc.size, 0.0, desc.forbid_compiling, false);
        self.aside.swap_with(&mut engine.output);
        started?;

        let output = &mut engine.output;
        self.plan = plan;
        self.cut(output, if is_kept { self.next } else { Place::default() });
        output.graph.options.clear();
        output.graph.bare_sizes.clear();
        (output.graph.order, output.is_hosts_graph) = (desc.order, true);
        if engine.names.is_some() {
            output.draws.passes.iter_mut().zip(&self.passes).for_each(|(pass, known)| pass.name = known.name);
        }
        (self.next, self.is_open, self.size, self.changed) = (Place::default(), true, desc.size, 0);
        Ok(())
    }

    /// Drops what the last graph had beyond this one's opening. Gives the graph's plan, if it is known.
    pub fn close(&mut self, output: &mut Output) -> Option<PlanId> {
        if take(&mut self.is_open) {
            self.cut(output, self.next);
        }
        self.plan.filter(|_| Place::after(output) == self.next)
    }

    fn cut(&mut self, output: &mut Output, end: Place) {
        if Place::after(output) != end {
            self.plan = None;
        }
        let Output { graph, draws, .. } = output;
        self.resources.truncate(end.resource);
        graph.resources.truncate(end.resource);
        draws.resources.truncate(end.resource);
        self.passes.truncate(end.pass);
        self.callers.truncate(end.pass);
        graph.passes.truncate(end.pass);
        draws.passes.truncate(end.pass);
        draws.items.truncate(end.pass);
        draws.layers.truncate(end.pass);
        self.uses.truncate(end.first_use);
        graph.uses.truncate(end.first_use);
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    #[inline]
    pub fn next(&self, output: &Output) -> Place {
        if self.is_open { self.next } else { Place::after(output) }
    }

    /// Notes the resource that has been written at the next place. `is_equal` says that the graph had the same there.
    #[inline]
    pub fn add_resource(&mut self, new: KnownResource, is_equal: bool) {
        self.plan = self.plan.filter(|_| is_equal);
        if self.is_open {
            let index = self.next.resource;
            if self.resources.get(index).is_none_or(|old| (old.desc, old.usage) != (new.desc, new.usage)) {
                self.changed |= bit(index);
            }
            put(&mut self.resources, index, new);
            self.next.resource += 1;
        }
    }

    /// Notes the pass that has been written at the next place. It `is_whole` there unless it has added to the lists that
    /// few passes do, which each graph starts empty.
    pub fn add_pass(&mut self, desc: &PassDesc<'_>, name: &Name, is_whole: bool) {
        self.plan = None;
        if !self.is_open {
            return;
        }
        let (first_use, use_count, mut resources, mut used) = (self.next.first_use, desc.uses.len(), 0, 0);
        for (index, declared) in (first_use..).zip(desc.uses) {
            put(&mut self.uses, index, *declared);
            let resource = declared.resource.id.index();
            (resources, used) = (resources.max(resource + 1), used | bit(resource));
        }
        let wishes = Wishes::of(desc).filter(|_| is_whole);
        let known = KnownPass { name: *name, wishes, first_use, use_count, resources, used };
        put(&mut self.passes, self.next.pass, known);
        self.step_past_pass(use_count);
    }

    /// The resource at the next place, if it can be repeated.
    #[inline(always)]
    pub fn repeatable_resource(&self) -> Option<(ResourceId, &KnownResource)> {
        // Once the opening is closed, there is none.
        let known = self.resources.get(self.next.resource).filter(|known| known.is_repeatable)?;
        Some((ResourceId(self.next.resource as u32), known))
    }

    #[inline(always)]
    pub fn step_past_resource(&mut self) {
        self.next.resource += 1;
    }

    /// The next place and the number of uses of the pass there, if it can be repeated: its uses have not been written
    /// over, and each of its resources has been declared as it was.
    #[inline(always)]
    pub fn repeatable_pass(&self) -> Option<(Place, usize)> {
        let (known, next) = (self.passes.get(self.next.pass)?, self.next);
        let holds = known.wishes.is_some()
            && known.first_use == next.first_use
            && known.resources <= next.resource
            && known.used & self.changed == 0;
        holds.then_some((next, known.use_count))
    }

    /// Whether `desc` says what the repeatable pass did, with the handles of `graph`.
    #[inline(always)]
    pub fn is_next_pass(&self, desc: &PassDesc<'_>, graph: u32) -> bool {
        let known = &self.passes[self.next.pass];
        let is_same =
            |(old, new): (&Use, &Use)| Use { resource: Resource { graph, ..old.resource }, ..*old } == *new;
        desc.uses.len() == known.use_count
            && self.uses[known.first_use..].iter().zip(desc.uses).all(is_same)
            && Wishes::of(desc) == known.wishes
            && *desc.name == *known.name
    }

    #[inline(always)]
    pub fn repeat_pass(&mut self, tag: u64, use_count: usize) {
        self.callers.set_tag(self.next.pass, tag);
        self.step_past_pass(use_count);
    }

    #[inline(always)]
    fn step_past_pass(&mut self, use_count: usize) {
        self.next.pass += 1;
        self.next.first_use += use_count;
    }
}
