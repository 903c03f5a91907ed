//! Puts transitions into as few barrier calls as cost no parallelism.

use super::tables::List;
use crate::graph::{Graph, PassKind, Plan, Stages, Transition, Work};

/// A transition, and the calls that it may go in. Call `n` comes just before step `n`.
#[derive(Clone, Copy)]
pub struct Pending {
    pub transition: Transition,
    pub ready: u32,
    pub due: u32,
    /// It is a transient cell's first, which waits for the memory's earlier tenants.
    pub opens: bool,
    /// If it acquires: the step after which the other queue releases.
    pub release: u32,
}

/// Adds one cell's transition, joining it to the last where the two make a rectangle of levels and layers.
#[inline(always)]
pub fn push(list: &mut List<'_, Pending>, next: Pending) {
    let (resource, due) = (next.transition.resource, next.due);
    let may_join = list.last().is_some_and(|last| (last.transition.resource, last.due) == (resource, due));
    list.push(next);
    if may_join {
        join_last(list);
    }
}

#[inline(never)]
fn join_last(list: &mut List<'_, Pending>) {
    let Some(mut next) = list.pop() else { return };
    while let Some(last) = list.last() {
        let key = |Pending { transition, due, opens, release, .. }: &Pending| {
            (
                transition.resource,
                *due,
                *opens,
                transition.acquires.then_some(*release),
                transition.from,
                transition.to,
            )
        };
        if key(last) != key(&next) {
            break;
        }
        let (mut joined, added) = (last.transition.range, next.transition.range);
        if (joined.mip, joined.mips, joined.layer + joined.layers) == (added.mip, added.mips, added.layer) {
            joined.layers += added.layers;
        } else if (joined.layer, joined.layers, joined.mip + joined.mips)
            == (added.layer, added.layers, added.mip)
        {
            joined.mips += added.mips;
        } else {
            break;
        }
        (next.transition.range, next.ready) = (joined, next.ready.max(last.ready));
        list.pop();
    }
    list.push(next);
}

const GEOMETRY: Stages = Stages::DRAW_INDIRECT.union(Stages::VERTEX_INPUT).union(Stages::VERTEX_SHADER);
const PIXELS: Stages =
    Stages::EARLY_TESTS.union(Stages::FRAGMENT_SHADER).union(Stages::LATE_TESTS).union(Stages::COLOR_OUTPUT);

/// Widens stages to the parts of a GPU that can work side by side: to wait for one stage of a part is to wait
/// for all of it.
fn units(stages: Stages) -> Stages {
    if stages.contains(Stages::ALL_COMMANDS) {
        return Stages::all();
    }
    [GEOMETRY, PIXELS].into_iter().filter(|unit| stages.intersects(*unit)).fold(stages, Stages::union)
}

/// The latest call that is not empty.
struct Call {
    index: u32,
    from: Stages,
    to: Stages,
    /// What the steps since then keep busy.
    busy: Stages,
}

/// `pending` is sorted by `due`. A call joins the one before it if it can go there whole, and would then hold up
/// nothing that was not already waiting for as much.
pub fn distribute(graph: &Graph, pending: &[Pending], plan: &mut Plan) {
    let mut latest: Option<Call> = None;
    let (mut counted, has_two_queues) = (0, !plan.submissions.is_empty());
    for batch in pending.chunk_by(|a, b| a.due == b.due) {
        let (mut from, mut to, mut ready, due) = (Stages::empty(), Stages::empty(), 0, batch[0].due);
        for pending in batch {
            from |= pending.transition.from.scope.stages;
            to |= pending.transition.to.scope.stages;
            ready = ready.max(pending.ready);
        }
        if has_two_queues {
            // An earlier submission may be on the other queue, or not have waited for it.
            let begun = plan.submissions.partition_point(|submission| submission.steps.start <= due);
            ready =
                ready.max(plan.submissions[..begun].last().map_or(0, |submission| submission.steps.start));
        }
        let (from, to) = (units(from), units(to));
        let mut busy = Stages::empty();
        for step in &plan.steps[counted..due as usize] {
            busy |= match step.work {
                Work::Commands(pass) if graph.passes[pass.index()].kind == PassKind::Transfer => {
                    Stages::TRANSFER
                }
                Work::Commands(_) => Stages::COMPUTE_SHADER | Stages::DRAW_INDIRECT,
                Work::Render(_) | Work::External(_) => GEOMETRY | PIXELS,
                Work::Junction => Stages::empty(),
            };
        }
        counted = due as usize;
        let earlier = latest.take().map(|call| Call { busy: call.busy | busy, ..call });
        let call = match earlier {
            Some(call)
                if ready <= call.index
                    && call.from.contains(from)
                    && !(to - call.to).intersects(call.busy) =>
            {
                Call { to: call.to | to, ..call }
            }
            _ => Call { index: due, from, to, busy: Stages::empty() },
        };
        let transitions = plan
            .steps
            .get_mut(call.index as usize)
            .map_or(&mut plan.exit_transitions, |step| &mut step.transitions);
        batch.iter().for_each(|pending| transitions.push(pending.transition));
        if has_two_queues {
            for pending in batch.iter().filter(|pending| pending.transition.acquires) {
                plan.steps[pending.release as usize].releases.push(pending.transition);
            }
        }
        latest = Some(call);
    }
}
