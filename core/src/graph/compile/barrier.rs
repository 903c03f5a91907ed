//! Finds the transitions that a schedule needs.
//!
//! A cell's whole history is one [`State`]. With a write in its scope, that write is pending. With none, the
//! contents are visible to that scope, and its stages have waited for all before them.

use bumpalo::Bump;

use super::batch::{self, Pending};
use super::cells::{Cells, Effect};
use super::place;
use super::tables::{List, WRITES};
use super::work::attachment_scope;
use crate::graph::{
    Accesses, Graph, PassId, PassKind, Plan, PlannedResource, Queue, ResourceId, Scope, Stages, State, Step,
    Subresources, Transition, Work,
};

/// What one step does with one cell.
struct Touch {
    step: u32,
    queue: Queue,
    cell: usize,
    resource: ResourceId,
    range: Subresources,
    enter: State,
    leave: State,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    state: State,
    /// One more than the latest step that touched it.
    ready: u32,
    /// That step's.
    queue: Queue,
}

fn writes(state: State) -> bool {
    state.scope.accesses.intersects(WRITES)
}

fn has_stages(outer: Stages, inner: Stages) -> bool {
    outer.contains(inner) || (outer.contains(Stages::ALL_COMMANDS) && outer.contains(inner & Stages::HOST))
}

/// Whether a cell in `state` can be read as `read` with no barrier.
fn serves(state: State, read: State) -> bool {
    let visible = has_stages(state.scope.stages, read.scope.stages)
        && (state.scope.accesses.contains(read.scope.accesses)
            || state.scope.accesses.contains(Accesses::MEMORY_READ));
    state.layout == read.layout && !writes(state) && !writes(read) && visible
}

/// Follows every cell through the steps, and notes the transitions that they need.
struct Tracker<'a, 'b> {
    graph: &'a Graph,
    tracked: &'a mut [Cell],
    pending: List<'a, Pending>,
    resources: &'b mut [PlannedResource],
    heap_scope: Scope,
}

impl Tracker<'_, '_> {
    /// `reads` are as [`widened_reads`] gives them.
    #[inline(always)]
    fn follow_step(
        &mut self,
        cells: &Cells<'_>,
        reads: &[Scope],
        step: u32,
        &Step { ref work, queue, .. }: &Step,
    ) {
        let graph = self.graph;
        if let Work::Render(render_pass) = work {
            for attachment in &render_pass.attachments {
                let (mut first, mut all) = (Scope::default(), Scope::default());
                for subpass in &render_pass.subpasses {
                    all = all | attachment_scope(graph, cells, subpass, attachment);
                    if first.stages.is_empty() {
                        first = all;
                    }
                }
                let (resource, enter) =
                    (attachment.resource, State { layout: attachment.first_layout, scope: first });
                let leave = State { layout: attachment.last_layout, scope: all };
                for (cell, number) in cells.of_level(resource, attachment.range).zip(0..) {
                    let range = Subresources {
                        layer: attachment.range.layer + number,
                        layers: 1,
                        ..attachment.range
                    };
                    self.touch(Touch { step, queue, cell, resource, range, enter, leave });
                }
            }
        }
        for pass in work.passes() {
            for (touch, &read) in cells.of_pass(pass).iter().zip(&reads[cells.run_of(pass)]) {
                let resource = graph.uses[touch.used as usize].resource;
                if touch.effect.contains(Effect::ATTACHES) || is_exit(graph, pass, resource) {
                    continue;
                }
                let own = cells.states[touch.used as usize];
                let state = State { scope: own.scope | read, ..own };
                let (cell, range) = (touch.cell as usize, touch.range());
                self.touch(Touch { step, queue, cell, resource, range, enter: state, leave: state });
            }
        }
    }

    #[inline(always)]
    fn touch(&mut self, Touch { step, queue, cell, resource, range, enter, leave }: Touch) {
        let (tracked, declared) = (&mut self.tracked[cell], &self.graph.resources[resource.index()]);
        let Cell { state, ready, queue: owner } = *tracked;
        // The first touch within a step stands for the others.
        if ready == step + 1 {
            return;
        }
        let transient = declared.import.is_none();
        let mut next = state;
        let opens = transient && ready == 0;
        let crosses = owner != queue && !opens;
        if crosses || !serves(state, enter) {
            if crosses || opens || state.layout != enter.layout || !state.scope.stages.is_empty() {
                let acquires = crosses && declared.desc.is_defined_in(state);
                let from =
                    if crosses && !acquires { State { scope: after_wait(enter), ..state } } else { state };
                let transition = Transition { resource, range, from, to: enter, acquires };
                let release = ready.saturating_sub(1);
                batch::push(&mut self.pending, Pending { transition, ready, due: step, opens, release });
            }
            next = leave;
        }
        *tracked = Cell { state: next, ready: step + 1, queue };
        if transient {
            self.heap_scope = self.heap_scope | next.scope;
        } else {
            self.resources[resource.index()].exit = next;
        }
    }
}

/// The external pass reads an import as the graph leaves it: see [`wanted_exits`].
#[inline(always)]
fn is_exit(graph: &Graph, pass: PassId, resource: ResourceId) -> bool {
    graph.passes[pass.index()].kind == PassKind::External
        && graph.resources[resource.index()].import.is_some()
}

/// Gives the plan its transitions, exit states and heap scope. `placed` is as [`place::place`] returns it.
pub fn synchronize(graph: &Graph, cells: &Cells<'_>, placed: &[u32], plan: &mut Plan, scratch: &Bump) {
    let exits = wanted_exits(graph, plan, scratch);
    let reads = widened_reads(graph, cells, (plan, exits), scratch);

    let tracked = scratch.alloc_slice_fill_copy(cells.count, Cell::default());
    for (id, resource) in (0..).map(ResourceId).zip(&graph.resources) {
        if let Some(import) = resource.import {
            let state = resource.desc.fit(import.before);
            cells.each(id, resource.desc.whole(), |cell, _| tracked[cell].state = state);
            plan.resources[id.index()].exit = state;
        }
    }

    let pending = List::with_capacity_in(graph.uses.len() + 1, scratch);
    let mut tracker =
        Tracker { graph, tracked, pending, resources: &mut plan.resources, heap_scope: Scope::default() };
    for (index, step) in (0..).zip(&plan.steps) {
        tracker.follow_step(cells, reads, index, step);
    }
    let Tracker { tracked, mut pending, heap_scope, .. } = tracker;
    plan.heap_scope = heap_scope;

    let ends_outside = matches!(plan.steps.last().map(|step| &step.work), Some(Work::External(_)));
    let due = plan.steps.len() as u32 - u32::from(ends_outside);
    let leaving = scratch.alloc_slice_fill_copy(graph.resources.len(), Scope::default());
    for (resource, planned) in (0..).map(ResourceId).zip(&mut plan.resources) {
        let whole = planned.desc.whole();
        if graph.resources[resource.index()].import.is_none() {
            let scope = &mut leaving[resource.index()];
            // Under a cell that is never used, an earlier tenant's writes are still the latest. A chain of
            // barriers orders them, but validation layers want to see them named.
            let latest = |cell: Cell| if cell.ready == 0 { plan.heap_scope } else { cell.state.scope };
            cells.each(resource, whole, |cell, _| *scope = *scope | latest(tracked[cell]));
            continue;
        }
        // With no wish of the host's, all cells follow the one used last, since one state must tell of them all.
        let wanted = exits[resource.index()];
        let to = wanted.unwrap_or(planned.exit);
        planned.exit = to;
        cells.each(resource, whole, |cell, range| {
            let Cell { state, ready, queue } = tracked[cell];
            let settled = (wanted.is_none() && state == to)
                || (serves(state, to) && has_stages(to.scope.stages, state.scope.stages))
                || (state.layout == to.layout && state.scope.stages.is_empty());
            let acquires = queue == Queue::Second;
            if acquires || !settled {
                let transition = Transition { resource, range, from: state, to, acquires };
                let release = ready.saturating_sub(1);
                batch::push(&mut pending, Pending { transition, ready, due, opens: false, release });
            }
        });
    }

    let handovers = place::handovers(&plan.resources, placed, leaving, scratch);
    for Pending { transition, ready, opens, due, .. } in &mut pending {
        if *opens {
            let handover = handovers[transition.resource.index()];
            (transition.from.scope, *ready) = (handover.scope, handover.ready);
            if plan.steps[*due as usize].queue == Queue::Second {
                transition.from.scope = on_second_queue(handover.scope) | after_wait(transition.to);
            }
        }
        transition.from.scope.accesses &= WRITES;
    }
    batch::distribute(graph, &pending, plan);
}

/// What a transition to `to` waits for on its own queue, when a semaphore has waited for all that matters.
fn after_wait(to: State) -> Scope {
    Scope { stages: to.scope.stages, accesses: Accesses::empty() }
}

/// The part of a scope that a queue without graphics can name. The rest was on the first queue, and has been waited for.
fn on_second_queue(Scope { stages, accesses }: Scope) -> Scope {
    let stages =
        stages & (Stages::COMPUTE_SHADER | Stages::DRAW_INDIRECT | Stages::TRANSFER | Stages::ALL_COMMANDS);
    let mut possible = Accesses::TRANSFER_WRITE | Accesses::MEMORY_WRITE;
    possible.set(Accesses::SHADER_WRITE, stages.intersects(Stages::COMPUTE_SHADER | Stages::ALL_COMMANDS));
    Scope { stages, accesses: accesses & possible }
}

/// The state that each import must reach by the last barrier call. What the external pass reads counts here.
fn wanted_exits<'a>(graph: &Graph, plan: &Plan, scratch: &'a Bump) -> &'a [Option<State>] {
    let exits = scratch.alloc_slice_fill_iter(graph.resources.iter().map(|resource| {
        let after = resource.import?.after?;
        resource.desc.is_defined_in(after).then(|| resource.desc.fit(after))
    }));
    if let Some(&Work::External(pass)) = plan.steps.last().map(|step| &step.work) {
        for used in
            graph.uses_of(pass).iter().filter(|used| graph.resources[used.resource.index()].import.is_some())
        {
            let read = graph.state_of(used);
            let exit = exits[used.resource.index()].get_or_insert(read);
            exit.scope = exit.scope | read.scope;
        }
    }
    exits
}

/// Lets the first of a run of reads, in one layout and on one queue, stand for them all, so that one barrier serves the
/// run. For each of [`Cells::uses`] that only reads, and is no attachment, it gives the scope of the run from there on.
fn widened_reads<'a>(
    graph: &Graph,
    cells: &Cells<'_>,
    (plan, exits): (&Plan, &[Option<State>]),
    scratch: &'a Bump,
) -> &'a [Scope] {
    let ahead = scratch.alloc_slice_fill_copy(cells.count, None::<(State, Queue)>);
    for ((resource, declared), exit) in (0..).map(ResourceId).zip(&graph.resources).zip(exits) {
        if exit.is_some_and(|exit| !writes(exit)) {
            cells.each(resource, declared.desc.whole(), |cell, _| {
                ahead[cell] = exit.map(|exit| (exit, Queue::First))
            });
        }
    }
    let reads = scratch.alloc_slice_fill_copy(cells.uses.len(), Scope::default());
    for &pass in plan.passes.iter().rev() {
        for (touch, read) in cells.of_pass(pass).iter().zip(&mut reads[cells.run_of(pass)]).rev() {
            let ahead = &mut ahead[touch.cell as usize];
            if touch.effect.intersects(Effect::WRITES | Effect::ATTACHES) {
                *ahead = None;
            } else if !is_exit(graph, pass, graph.uses[touch.used as usize].resource) {
                let (own, queue) = (cells.states[touch.used as usize], graph.passes[pass.index()].queue());
                let next = ahead.filter(|&(next, other)| (next.layout, other) == (own.layout, queue));
                *read = next.map_or(own.scope, |(next, _)| own.scope | next.scope);
                *ahead = Some((State { scope: *read, ..own }, queue));
            }
        }
    }
    reads
}
