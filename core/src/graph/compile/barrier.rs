//! Finds the transitions that a schedule needs.
//!
//! A cell's whole history is one [`State`]. With a write in its scope, that write is pending. With none, the
//! contents are visible to that scope, and its stages have waited for all before them.

use super::batch::{self, Pending};
use super::place;
use super::tables::{Cells, WRITES};
use super::work::attachment_scope;
use crate::graph::{
    Accesses, Graph, Plan, Queue, ResourceId, Scope, Stages, State, Subresources, Transition, Work,
};

/// What one step does with one cell.
struct Touch {
    step: u32,
    queue: Queue,
    cell: u32,
    resource: ResourceId,
    range: Subresources,
    enter: State,
    /// None for a read, which leaves the cell as it entered.
    leave: Option<State>,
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

/// Gives the plan its transitions, exit states and heap scope. `placed` is as [`place::place`] returns it.
pub fn synchronize(graph: &Graph, cells: &Cells, placed: &[u32], plan: &mut Plan) {
    let exits = wanted_exits(graph, plan);
    let mut touches = touches(graph, cells, plan);
    widen_reads(graph, cells, &exits, &mut touches);

    let mut tracked = vec![Cell::default(); cells.count];
    for (id, resource) in (0..).map(ResourceId).zip(&graph.resources) {
        if let Some(import) = resource.import {
            let state = resource.desc.fit(import.before);
            cells.each(id, resource.desc.whole(), |cell, _| tracked[cell].state = state);
            plan.resources[id.index()].exit = state;
        }
    }

    let mut pending: Vec<Pending> = Vec::with_capacity(touches.len() + 1);
    for &Touch { step, queue, cell, resource, range, enter, leave } in &touches {
        let Cell { state, ready, queue: owner } = tracked[cell as usize];
        // The first touch within a step stands for the others.
        if ready == step + 1 {
            continue;
        }
        let transient = graph.resources[resource.index()].import.is_none();
        let mut next = state;
        let opens = transient && ready == 0;
        let crosses = owner != queue && !opens;
        if crosses || !serves(state, enter) {
            if crosses || opens || state.layout != enter.layout || !state.scope.stages.is_empty() {
                let acquires = crosses && graph.resources[resource.index()].desc.is_defined_in(state);
                let from =
                    if crosses && !acquires { State { scope: after_wait(enter), ..state } } else { state };
                let transition = Transition { resource, range, from, to: enter, acquires };
                let release = ready.saturating_sub(1);
                batch::push(&mut pending, Pending { transition, ready, due: step, opens, release });
            }
            next = leave.unwrap_or(enter);
        }
        tracked[cell as usize] = Cell { state: next, ready: step + 1, queue };
        if transient {
            plan.heap_scope = plan.heap_scope | next.scope;
        } else {
            plan.resources[resource.index()].exit = next;
        }
    }

    let ends_outside = matches!(plan.steps.last().map(|step| &step.work), Some(Work::External(_)));
    let due = plan.steps.len() as u32 - u32::from(ends_outside);
    let mut leaving = vec![Scope::default(); graph.resources.len()];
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

    let handovers = place::handovers(&plan.resources, placed, &leaving);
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
fn wanted_exits(graph: &Graph, plan: &Plan) -> Vec<Option<State>> {
    let mut exits: Vec<_> = (graph.resources.iter())
        .map(|resource| {
            let after = resource.import?.after?;
            resource.desc.is_defined_in(after).then(|| resource.desc.fit(after))
        })
        .collect();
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

fn touches(graph: &Graph, cells: &Cells, plan: &Plan) -> Vec<Touch> {
    let mut touches = Vec::with_capacity(graph.uses.len());
    for (step, (work, queue)) in (0..).zip(plan.steps.iter().map(|step| (&step.work, step.queue))) {
        let mut add = |resource, range, enter, leave| {
            cells.each(resource, range, |cell, range| {
                touches.push(Touch { step, queue, cell: cell as u32, resource, range, enter, leave });
            });
        };
        if let Work::Render(render_pass) = work {
            for attachment in &render_pass.attachments {
                let (mut first, mut all) = (Scope::default(), Scope::default());
                for subpass in &render_pass.subpasses {
                    all = all | attachment_scope(graph, subpass, attachment);
                    if first.stages.is_empty() {
                        first = all;
                    }
                }
                let enter = State { layout: attachment.first_layout, scope: first };
                let leave = State { layout: attachment.last_layout, scope: all };
                add(attachment.resource, attachment.range, enter, Some(leave));
            }
        }
        for used in work.passes().flat_map(|pass| graph.uses_of(pass)) {
            let is_exit =
                matches!(work, Work::External(_)) && graph.resources[used.resource.index()].import.is_some();
            if !used.access.is_attachment() && !is_exit {
                let state = graph.state_of(used);
                add(used.resource, used.range, state, used.access.writes().then_some(state));
            }
        }
    }
    touches
}

/// Lets the first of a run of reads, in one layout and on one queue, stand for them all, so that one barrier serves the run.
fn widen_reads(graph: &Graph, cells: &Cells, exits: &[Option<State>], touches: &mut [Touch]) {
    let mut ahead: Vec<Option<(State, Queue)>> = vec![None; cells.count];
    for ((resource, declared), exit) in (0..).map(ResourceId).zip(&graph.resources).zip(exits) {
        if exit.is_some_and(|exit| !writes(exit)) {
            cells.each(resource, declared.desc.whole(), |cell, _| {
                ahead[cell] = exit.map(|exit| (exit, Queue::First))
            });
        }
    }
    for touch in touches.iter_mut().rev() {
        let ahead = &mut ahead[touch.cell as usize];
        let next = ahead.take();
        if touch.leave.is_none() {
            if let Some((next, _)) =
                next.filter(|&(next, queue)| (next.layout, queue) == (touch.enter.layout, touch.queue))
            {
                touch.enter.scope = touch.enter.scope | next.scope;
            }
            *ahead = Some((touch.enter, touch.queue));
        }
    }
}
