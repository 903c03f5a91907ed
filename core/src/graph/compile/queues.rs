//! Cuts a plan for two queues into submissions, and finds what each waits for.
//!
//! A cell belongs to one queue at a time, so any two steps that touch it on different queues are ordered, even if both
//! only read. Each wait is for an earlier step. So the submissions can be made in their order, and none waits for ever.

use super::cells::Cells;
use super::tables::NONE;
use crate::graph::{Graph, Plan, PlannedSubmission, Queue, ResourceId};

/// Gives the plan its submissions. Returns, for each step, the first and the last step that it may run beside.
pub fn submissions(graph: &Graph, cells: &Cells<'_>, plan: &mut Plan) -> Vec<[u32; 2]> {
    let needs = needs(graph, cells, plan);
    let count = plan.steps.len();
    let queue = |step: usize| plan.steps[step].queue;

    // A queue never forgets a wait, so most needs are met already.
    let (mut known, mut waits, mut is_awaited) = ([None; 2], vec![None; count], vec![false; count]);
    let mut spans: Vec<[u32; 2]> = (0..count as u32).map(|step| [step; 2]).collect();
    let mut running = std::collections::VecDeque::new();
    for (step, need) in needs.into_iter().enumerate() {
        let known = &mut known[queue(step) as usize];
        if let Some(need) = need.filter(|_| need > *known) {
            (*known, waits[step], is_awaited[need as usize]) = (Some(need), Some(need), true);
        }
        if queue(step) == Queue::Second {
            spans[step][0] = known.map_or(0, |known| known + 1);
            running.push_back(step as u32);
        } else {
            for ended in running.drain(..running.partition_point(|&other| Some(other) <= *known)) {
                spans[ended as usize][1] = step as u32 - 1;
            }
        }
    }

    let mut submissions: Vec<PlannedSubmission> = Vec::new();
    for step in 0..count {
        let goes_on =
            step > 0 && queue(step) == queue(step - 1) && waits[step].is_none() && !is_awaited[step - 1];
        match submissions.last_mut() {
            Some(last) if goes_on => last.steps.end += 1,
            _ => {
                let holder = |need: u32| submissions.partition_point(|it| it.steps.end <= need) as u32;
                let waits_for = waits[step].map(holder);
                submissions.push(PlannedSubmission { steps: step as u32..step as u32 + 1, waits_for });
            }
        }
    }
    plan.submissions = submissions;
    spans
}

/// For each step, the latest step on the other queue that it must follow.
fn needs(graph: &Graph, cells: &Cells<'_>, plan: &Plan) -> Vec<Option<u32>> {
    // An import comes in on the first queue, at the first step.
    let mut latest = vec![NONE; cells.count];
    for (id, resource) in (0..).map(ResourceId).zip(&graph.resources).filter(|(_, it)| it.import.is_some()) {
        cells.each(id, resource.desc.whole(), |cell, _| latest[cell] = 0);
    }
    let (mut latest_kept, mut latest_on_second) = (NONE, None);
    let mut needs = Vec::with_capacity(plan.steps.len());
    for (index, step) in (0..).zip(&plan.steps) {
        let mut need = (step.queue == Queue::Second).then_some(0);
        latest_on_second = need.map(|_| index).or(latest_on_second);
        let mut follow = |latest: &mut u32| {
            let other = std::mem::replace(latest, index);
            if other != NONE && plan.steps[other as usize].queue != step.queue {
                need = need.max(Some(other));
            }
        };
        for pass in step.work.passes() {
            if graph.passes[pass.index()].keep {
                follow(&mut latest_kept);
            }
            cells.of_pass(pass).iter().for_each(|touch| follow(&mut latest[touch.cell as usize]));
        }
        needs.push(need);
    }
    *needs.last_mut().expect("the plan ends with a junction") = latest_on_second;
    needs
}
