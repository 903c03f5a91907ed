//! The compiler: check, cull, group, order, place, and synchronise. Each phase costs about `n log n`.

mod barrier;
mod batch;
mod cells;
mod check;
mod group;
mod order;
mod pack;
mod place;
mod queues;
mod shapes;
mod tables;
mod work;

use bumpalo::Bump;
pub(crate) use check::MAX_ITEMS;
pub(crate) use shapes::check_desc;

use super::{CompileOptions, Graph, Memory, Names, Plan, Queue};
use crate::error::Result;

/// The memory of the compiler's own tables, which one compile leaves for the next.
#[derive(Default)]
pub(crate) struct Scratch(Bump);

/// Compiles a graph. `names` serve only its errors.
pub(crate) fn compile(
    graph: &Graph,
    names: &dyn Names,
    options: CompileOptions,
    memory: &mut dyn Memory,
    Scratch(scratch): &mut Scratch,
) -> Result<Plan> {
    scratch.reset();
    let scratch = &*scratch;
    let cells = check::check(graph, names, scratch)?;
    let live = match options.cull {
        true => group::live_passes(graph, &cells, scratch),
        false => scratch.alloc_slice_fill_copy(graph.passes.len(), true),
    };
    let mut groups = group::group(graph, &cells, live, options.merge, scratch);
    let (resources, needs) = place::requirements(graph, names, &groups, memory, scratch)?;
    let mut order = order::order(graph, &groups, needs, scratch);
    let mut running = graph.passes.iter().zip(live).filter(|(_, live)| **live);
    let has_two_queues = running.any(|(pass, _)| pass.queue() == Queue::Second);
    if has_two_queues {
        order.insert(0, groups.add_empty());
        order.push(groups.add_empty());
    }

    let mut plan = Plan { resources, ..Plan::default() };
    work::steps(graph, &cells, (&groups, &order), &mut plan, scratch);
    let spans = if has_two_queues { queues::submissions(graph, &cells, &mut plan) } else { Vec::new() };
    let placed = place::place(graph, &groups, (&order, &spans), (needs, options.alias), &mut plan, scratch);
    barrier::synchronize(graph, &cells, placed, &mut plan, scratch);
    Ok(plan)
}
