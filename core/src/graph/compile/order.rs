//! Chooses the order of steps. The last group stays last in every order: a frame may end inside it.

use std::hash::BuildHasher;

use bumpalo::Bump;

use super::group::Groups;
use super::tables::{List, Lists, NONE, sort_by};
use crate::graph::{Graph, Order, Queue, Requirements};

/// How far ahead to look for a step that needs no barrier.
const WINDOW: usize = 16;

/// `needs` is what each transient resource takes.
pub fn order<'a>(
    graph: &Graph,
    groups: &Groups<'_>,
    needs: &[Option<Requirements>],
    scratch: &'a Bump,
) -> List<'a, u32> {
    let mut declared = List::from_iter_in(0..groups.passes.len() as u32, scratch);
    // Where each group must follow the one before it, there is nothing to choose.
    let is_line =
        || declared[1..].iter().all(|&group| groups.predecessors.get(group).first() == Some(&(group - 1)));
    if declared.len() <= 2 || is_line() {
        return declared;
    }
    match graph.order {
        Order::Declared => declared,
        Order::Random(seed) => {
            let (hasher, last) = (foldhash::quality::FixedState::with_seed(seed), declared.len() - 1);
            sort_by(&mut declared[..last], |group| hasher.hash_one(group));
            on_demand(groups, &declared, scratch)
        }
        // The second queue's work, and what it needs, come as early as they can, so that the most is left to run beside it.
        Order::Best if declared.iter().any(|&group| groups.queue(graph, group) == Queue::Second) => {
            let last = declared.len() - 1;
            sort_by(&mut declared[..last], |&group| u64::from(groups.queue(graph, group) == Queue::First));
            on_demand(groups, &declared, scratch)
        }
        Order::Best => {
            let footprints = Footprints::new(graph, groups, needs, scratch);
            let followed = scratch.alloc_slice_fill_copy(declared.len(), false);
            for &group in declared.iter().flat_map(|&group| groups.predecessors.get(group)) {
                followed[group as usize] = true;
            }
            let ends = List::from_iter_in(
                declared.iter().copied().filter(|&group| !followed[group as usize]),
                scratch,
            );
            let candidates = [on_demand(groups, &ends, scratch), declared]
                .map(|order| (footprints.profile(&order, scratch), order));
            let [lazy, declared] = candidates;
            let (profile, mut order) =
                if lazy.0.iter().max() < declared.0.iter().max() { lazy } else { declared };
            batch(groups, &footprints, &mut order, profile, scratch);
            order
        }
    }
}

/// Runs each group as late as `goals` allow, so that a result is made just before it is needed.
fn on_demand<'a>(groups: &Groups<'_>, goals: &[u32], scratch: &'a Bump) -> List<'a, u32> {
    let mut order = List::with_capacity_in(groups.passes.len(), scratch);
    let seen = scratch.alloc_slice_fill_copy(groups.passes.len(), false);
    let mut stack = List::new_in(scratch);
    for &goal in goals {
        if !std::mem::replace(&mut seen[goal as usize], true) {
            stack.push((goal, groups.predecessors.get(goal).iter()));
        }
        while let Some((group, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&other| !seen[other as usize]) {
                seen[next as usize] = true;
                stack.push((next, groups.predecessors.get(next).iter()));
            } else {
                order.push(*group);
                stack.pop();
            }
        }
    }
    order
}

/// The resources of each group that cost memory.
struct Footprints<'a> {
    resources: Lists<'a>,
    /// What each resource costs while it is alive.
    bytes: &'a [u64],
}

impl<'a> Footprints<'a> {
    fn new(graph: &Graph, groups: &Groups<'_>, needs: &[Option<Requirements>], scratch: &'a Bump) -> Self {
        let cost = |need: &Option<Requirements>| need.filter(|need| !need.lazy).map_or(0, |need| need.size);
        let bytes = scratch.alloc_slice_fill_iter(needs.iter().map(cost));
        let mut resources = Lists::with_capacity(groups.passes.len(), scratch);
        let listed_for = scratch.alloc_slice_fill_copy(bytes.len(), NONE);
        for group in 0..groups.passes.len() as u32 {
            for resource in groups.uses(graph, group).map(|used| used.resource.index()) {
                if bytes[resource] > 0 && std::mem::replace(&mut listed_for[resource], group) != group {
                    resources.push(resource as u32);
                }
            }
            resources.close();
        }
        Self { resources, bytes }
    }

    /// The bytes alive at each step of `order`.
    #[allow(clippy::mut_from_ref, reason = "it is new memory of the arena's")]
    fn profile(&self, order: &[u32], scratch: &'a Bump) -> &'a mut [u64] {
        let last = scratch.alloc_slice_fill_copy(self.bytes.len(), NONE);
        let profile = scratch.alloc_slice_fill_copy(order.len(), 0);
        for (step, &group) in order.iter().enumerate() {
            for &resource in self.resources.get(group) {
                if std::mem::replace(&mut last[resource as usize], step as u32) == NONE {
                    profile[step] += self.bytes[resource as usize];
                }
            }
        }
        let freed = scratch.alloc_slice_fill_copy(order.len(), 0);
        for (&step, bytes) in last.iter().zip(self.bytes).filter(|(step, _)| **step != NONE) {
            freed[step as usize] += bytes;
        }
        let mut alive = 0;
        for (bytes, freed) in profile.iter_mut().zip(freed) {
            *bytes += alive;
            alive = *bytes - *freed;
        }
        profile
    }
}

/// Pulls independent steps forward into *waves* that share a barrier, where the peak of memory allows.
/// `profile` stays an upper bound on the bytes alive at each step.
fn batch(
    groups: &Groups<'_>,
    footprints: &Footprints<'_>,
    order: &mut [u32],
    profile: &mut [u64],
    scratch: &Bump,
) {
    let budget = profile.iter().copied().max().unwrap_or(0);
    let step_of = scratch.alloc_slice_fill_copy(order.len(), NONE);
    let alive = scratch.alloc_slice_fill_copy(footprints.bytes.len(), false);
    let mut wave = 0;
    for step in 0..order.len() - 1 {
        let is_free =
            |group| groups.predecessors.get(group).iter().rev().all(|&other| step_of[other as usize] < wave);
        if !is_free(order[step]) {
            let mut passed_peak = 0;
            let found = (step + 1..(step + WINDOW).min(order.len() - 1)).find_map(|later| {
                passed_peak = passed_peak.max(profile[later - 1]);
                let resources = is_free(order[later]).then(|| footprints.resources.get(order[later]))?;
                let fresh = resources.iter().filter(|&&resource| !alive[resource as usize]);
                let added: u64 = fresh.map(|&resource| footprints.bytes[resource as usize]).sum();
                (passed_peak + added <= budget).then_some((later, added))
            });
            if let Some((later, added)) = found {
                order[step..=later].rotate_right(1);
                profile.copy_within(step..later, step + 1);
                profile[step..=later].iter_mut().for_each(|bytes| *bytes += added);
            } else {
                wave = step as u32;
            }
        }
        step_of[order[step] as usize] = step as u32;
        footprints.resources.get(order[step]).iter().for_each(|&resource| alive[resource as usize] = true);
    }
}
