//! The compiler: check, cull, group, order, place, and synchronise. Each phase costs about `n log n`.

mod barrier;
mod batch;
mod check;
mod group;
mod order;
mod pack;
mod place;
mod queues;
mod tables;
mod work;

pub(crate) use check::{MAX_ITEMS, check_desc};

use super::{CompileOptions, Graph, Memory, Names, PassId, Plan, Queue};
use crate::error::Result;

/// Compiles a graph. `names` serve only its errors.
pub(crate) fn compile(
    graph: &Graph,
    names: &dyn Names,
    options: CompileOptions,
    memory: &mut dyn Memory,
) -> Result<Plan> {
    let cells = check::check(graph, names)?;
    let live = if options.cull { group::live_passes(graph, &cells) } else { vec![true; graph.passes.len()] };
    let mut groups = group::group(graph, &cells, &live, options.merge);
    let (resources, needs) = place::requirements(graph, names, &groups, memory)?;
    let bytes: Vec<u64> =
        needs.iter().map(|need| need.filter(|need| !need.lazy).map_or(0, |need| need.size)).collect();
    let mut order = order::order(graph, &groups, &bytes, graph.order);
    let has_two_queues = order.iter().any(|&group| groups.queue(graph, group) == Queue::Second);
    if has_two_queues {
        order.insert(0, groups.add_empty());
        order.push(groups.add_empty());
    }

    let steps = work::steps(graph, &cells, &groups, &order);
    let mut passes = Vec::with_capacity(graph.passes.len());
    for &group in &order {
        passes.extend(groups.passes.get(group).iter().map(|&pass| PassId(pass)));
    }
    let mut plan =
        Plan { traffic: work::traffic(graph, &steps), passes, steps, resources, ..Plan::default() };
    let spans = if has_two_queues { queues::submissions(graph, &cells, &mut plan) } else { Vec::new() };
    let placed = place::place(graph, &groups, (&order, &spans), &needs, options.alias, &mut plan);
    barrier::synchronize(graph, &cells, &placed, &mut plan);
    Ok(plan)
}
