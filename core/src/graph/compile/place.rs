//! What transient resources need, where they go, and whose bytes they take over.

use std::collections::BTreeMap;

use bumpalo::Bump;

use super::group::Groups;
use super::pack::{self, Block};
use super::shapes::MAX_BYTES;
use super::tables::{List, NONE, sort_by};
use crate::error::{Error, Result, ensure};
use crate::graph::{
    Graph, Heap, Memory, Names, Placement, Plan, PlannedResource, Requirements, ResourceId, ResourceOptions,
    Scope, State, Usage, Use, ViewDesc, ViewKind,
};

/// Derives each resource's usage, and asks what the transient ones take.
pub fn requirements<'a>(
    graph: &Graph,
    names: &dyn Names,
    groups: &Groups<'_>,
    memory: &mut dyn Memory,
    scratch: &'a Bump,
) -> Result<(Vec<PlannedResource>, &'a [Option<Requirements>])> {
    let mut planned: Vec<_> = ((0..).map(ResourceId).zip(&graph.resources))
        .map(|(id, resource)| PlannedResource {
            desc: resource.desc,
            options: graph.options_of(id),
            usage: Usage::empty(),
            placement: None,
            exit: State::default(),
        })
        .collect();
    let spans = scratch.alloc_slice_fill_copy(planned.len(), (NONE, NONE));
    for group in 0..groups.passes.len() as u32 {
        for used in groups.uses(graph, group) {
            let resource = &mut planned[used.resource.index()];
            resource.usage |= used.access.usage();
            if used.view != ViewDesc::default() || resource.options.depth > 0 {
                resource.options.vulkan_flags |= flags_for(used, resource.options);
            }
            let span = &mut spans[used.resource.index()];
            *span = (span.0.min(group), group);
        }
    }
    let needs = scratch.alloc_slice_fill_copy(planned.len(), None);
    // Neighbours are mostly alike, and the backend would have to look them up.
    let mut last: Option<(_, Requirements)> = None;
    for (index, resource) in planned.iter_mut().enumerate() {
        if resource.usage.is_empty() || graph.resources[index].import.is_some() {
            continue;
        }
        if spans[index].0 == spans[index].1
            && (Usage::COLOR | Usage::DEPTH | Usage::INPUT).contains(resource.usage)
            && resource.options == ResourceOptions::default()
        {
            resource.usage |= Usage::TILE_ONLY;
        }
        let asked = (resource.desc, resource.usage, resource.options);
        needs[index] = Some(match &last {
            Some((known, need)) if *known == asked => *need,
            _ => {
                last.insert((
                    asked,
                    measure(resource, memory, || names.resource(ResourceId(index as u32)).to_string())?,
                ))
                .1
            }
        });
    }
    Ok((planned, needs))
}

fn measure(
    resource: &PlannedResource,
    memory: &mut dyn Memory,
    name: impl Fn() -> String,
) -> Result<Requirements> {
    let need = (memory.requirements(&resource.desc, resource.usage, resource.options))
        .map_err(|error| Error::new(error.kind(), format!("resource `{}`: {error}", name())))?;
    let size = need.size;
    ensure!(
        size <= MAX_BYTES,
        Limit,
        "resource `{}` takes {size} bytes, and the limit is {MAX_BYTES}",
        name()
    );
    debug_assert!(size > 0 && need.alignment.is_power_of_two());
    Ok(need)
}

/// What an image must be created with for a use's view.
#[cold]
fn flags_for(used: &Use, options: ResourceOptions) -> u32 {
    let when = |needed: bool, flag: u32| if needed { flag } else { 0 };
    when(used.view.format.is_some(), ResourceOptions::MUTABLE_FORMAT)
        | when(
            matches!(used.view.kind, ViewKind::Cube | ViewKind::CubeArray),
            ResourceOptions::CUBE_COMPATIBLE,
        )
        | when(options.depth > 0 && used.access.is_attachment(), ResourceOptions::ARRAY_COMPATIBLE)
}

/// Fills in the plan's placements, heaps and byte counts. Returns the placed resources by heap and first step.
///
/// With two queues, `spans` has the steps that each step may run beside. A resource holds its memory through all of those,
/// so that sharing memory never makes one queue wait for the other.
pub fn place<'a>(
    graph: &Graph,
    groups: &Groups<'_>,
    (order, spans): (&[u32], &[[u32; 2]]),
    (needs, alias): (&[Option<Requirements>], bool),
    plan: &mut Plan,
    scratch: &'a Bump,
) -> &'a [u32] {
    let mut placed = List::<(u32, Requirements, Block, [u32; 2])>::with_capacity_in(needs.len(), scratch);
    let slot_of = scratch.alloc_slice_fill_copy(needs.len(), NONE);
    for (step, &group) in (0..).zip(order) {
        let [first, last] = spans.get(step as usize).copied().unwrap_or([step; 2]);
        for resource in groups.uses(graph, group).map(|used| used.resource) {
            let Some(need) = needs[resource.index()] else { continue };
            let slot = &mut slot_of[resource.index()];
            if *slot == NONE {
                *slot = placed.len() as u32;
                let block = Block { size: need.size, alignment: need.alignment, first, last };
                placed.push((resource.0, need, block, [step; 2]));
            }
            let (_, _, block, used) = &mut placed[*slot as usize];
            (block.first, block.last, used[1]) = (block.first.min(first), block.last.max(last), step);
        }
    }
    if !spans.is_empty() {
        sort_by(&mut placed, |entry| entry.2.first.into());
    }

    let changes = scratch.alloc_slice_fill_copy(order.len() + 1, 0i64);
    for (_, _, block, _) in placed.iter().filter(|(_, need, ..)| !need.lazy) {
        changes[block.first as usize] += block.size as i64;
        changes[block.last as usize + 1] -= block.size as i64;
    }
    let mut alive = 0;
    for change in changes {
        alive += *change;
        plan.peak_live_bytes = plan.peak_live_bytes.max(alive as u64);
    }

    sort_by(&mut placed, |(_, need, ..)| need.class.into());
    for class in placed.chunk_by(|a, b| a.1.class == b.1.class) {
        let blocks = scratch.alloc_slice_fill_iter(class.iter().map(|entry| entry.2));
        let mut offsets = pack::side_by_side(blocks, scratch);
        let unaliased = pack::heap_size(blocks, offsets);
        let mut size = unaliased;
        if alias && blocks.len() > 1 {
            // Where all are alive at once, padding may make the packed heap the larger.
            let packed = pack::overlapping(blocks, scratch);
            let packed_size = pack::heap_size(blocks, packed);
            if packed_size < unaliased {
                (offsets, size) = (packed, packed_size);
            }
        }
        let heap = plan.heaps.len() as u32;
        for (&(resource, _, block, [first_step, last_step]), &offset) in class.iter().zip(offsets) {
            plan.resources[resource as usize].placement = Some(Placement {
                heap,
                offset,
                size: block.size,
                alignment: block.alignment,
                first_step,
                last_step,
            });
        }
        let Requirements { class, lazy, .. } = class[0].1;
        let alignment = blocks.iter().map(|block| block.alignment).max().unwrap_or(1);
        plan.heaps.push(Heap { class, size, alignment, lazy });
        plan.unaliased_bytes += if lazy { 0 } else { unaliased };
    }
    scratch.alloc_slice_fill_iter(placed.iter().map(|entry| entry.0))
}

/// What a resource's first use must wait for.
#[derive(Clone, Copy, Default)]
pub struct Handover {
    pub scope: Scope,
    /// The first step before which its bytes are free.
    pub ready: u32,
}

/// Finds the latest tenants of each resource's bytes, in this frame or the last. Those have waited for the ones
/// before them. `placed` is as [`place`] returns it, and `leaving` is the scope of each resource's last uses.
pub fn handovers<'a>(
    resources: &[PlannedResource],
    placed: &[u32],
    leaving: &[Scope],
    scratch: &'a Bump,
) -> &'a [Handover] {
    let handovers = scratch.alloc_slice_fill_copy(resources.len(), Handover::default());
    let placement = |resource: u32| resources[resource as usize].placement.expect("it was placed");
    for heap in placed.chunk_by(|&a, &b| placement(a).heap == placement(b).heap) {
        let mut tenants = Tenants::new();
        // The ranges that nothing has used before them in the frame.
        let mut openers = List::new_in(scratch);
        for &resource in heap {
            let Placement { offset, size, last_step, .. } = placement(resource);
            let (handover, mut opens) = (&mut handovers[resource as usize], false);
            let own = Handover { scope: leaving[resource as usize], ready: last_step + 1 };
            tenants.replace(offset, offset + size, own, |earlier| {
                *handover = Handover {
                    scope: handover.scope | earlier.scope,
                    ready: handover.ready.max(earlier.ready),
                };
                opens |= earlier.ready == 0;
            });
            if opens {
                openers.push((resource, offset, offset + size));
            }
        }
        for (resource, offset, end) in openers {
            let scope = &mut handovers[resource as usize].scope;
            *scope = tenants.within(offset, end).fold(*scope, |scope, last| scope | last.scope);
        }
    }
    handovers
}

/// What the latest tenant of each byte of a heap hands over: runs of bytes by their start, each with its end.
struct Tenants(BTreeMap<u64, (u64, Handover)>);

impl Tenants {
    fn new() -> Self {
        let mut runs = BTreeMap::new();
        runs.insert(0, (u64::MAX, Handover::default()));
        Self(runs)
    }

    /// Gives a range a new tenant, and calls `evicted` with those that it had.
    fn replace(&mut self, start: u64, end: u64, tenant: Handover, mut evicted: impl FnMut(Handover)) {
        // Mostly it takes just the place of one other.
        if let Some((_, earlier)) = self.0.get_mut(&start).filter(|run| run.0 == end) {
            return evicted(std::mem::replace(earlier, tenant));
        }
        self.split(start);
        self.split(end);
        let mut next = start;
        while next < end {
            let (run_end, earlier) = self.0.remove(&next).expect("the runs leave no gap");
            evicted(earlier);
            next = run_end;
        }
        self.0.insert(start, (end, tenant));
    }

    /// Makes a run start at `offset`.
    fn split(&mut self, offset: u64) {
        if let Some((_, below)) = self.0.range_mut(..offset).next_back().filter(|(_, run)| run.0 > offset) {
            let above = *below;
            below.0 = offset;
            self.0.insert(offset, above);
        }
    }

    fn within(&self, start: u64, end: u64) -> impl Iterator<Item = Handover> {
        self.0.range(..end).rev().map(|(_, run)| *run).take_while(move |run| run.0 > start).map(|run| run.1)
    }
}
