//! A step's transitions as one `vkCmdPipelineBarrier`, and the order between plans that share the heaps.

use ash::vk;

use super::device::Device;
use super::prepare::Bound;
use super::resources::subresource_range;
use crate::graph::{Accesses, Layout, Plan, Scope, State, Subresources, Transition};

const WRITES: Accesses = Accesses::SHADER_WRITE
    .union(Accesses::COLOR_WRITE)
    .union(Accesses::DEPTH_WRITE)
    .union(Accesses::TRANSFER_WRITE)
    .union(Accesses::MEMORY_WRITE);

/// A barrier call that is being gathered.
#[derive(Default)]
pub(super) struct Barrier {
    /// The call's stages, and the accesses of its global memory barrier.
    from: Scope,
    to: Scope,
    images: Vec<vk::ImageMemoryBarrier<'static>>,
    buffers: Vec<vk::BufferMemoryBarrier<'static>>,
}

impl Barrier {
    pub fn add(&mut self, resource: &Bound, range: Subresources, from: State, to: State) {
        self.from.stages |= from.scope.stages;
        self.to.stages |= to.scope.stages;
        let (source, destination) = ((from.scope.accesses & WRITES).into(), to.scope.accesses.into());
        if resource.buffer == vk::Buffer::null() {
            self.images.push(vk::ImageMemoryBarrier {
                src_access_mask: source,
                dst_access_mask: destination,
                old_layout: from.layout.into(),
                new_layout: to.layout.into(),
                src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                image: resource.image,
                subresource_range: subresource_range(resource.format, range),
                ..Default::default()
            });
        } else {
            self.buffers.push(vk::BufferMemoryBarrier {
                src_access_mask: source,
                dst_access_mask: destination,
                src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                buffer: resource.buffer,
                size: vk::WHOLE_SIZE,
                ..Default::default()
            });
        }
    }

    /// Adds a dependency on all memory.
    pub fn add_global(&mut self, from: Scope, to: Scope) {
        self.from = self.from | Scope { accesses: from.accesses & WRITES, ..from };
        self.to = self.to | to;
    }

    /// Records what was gathered, if anything, and tells whether it did.
    ///
    /// # Safety
    ///
    /// `commands` is recording; outside a render pass, unless nothing was gathered.
    pub unsafe fn flush(&mut self, device: &Device, commands: vk::CommandBuffer) -> bool {
        let (from, to) = (std::mem::take(&mut self.from), std::mem::take(&mut self.to));
        if from.stages.is_empty() && self.images.is_empty() && self.buffers.is_empty() {
            return false;
        }
        let global = [vk::MemoryBarrier::default()
            .src_access_mask(from.accesses.into())
            .dst_access_mask(to.accesses.into())];
        let stages = |scope: Scope, none| if scope.stages.is_empty() { none } else { scope.stages.into() };
        // SAFETY: the handles were prepared for this frame.
        unsafe {
            device.raw.cmd_pipeline_barrier(
                commands,
                stages(from, vk::PipelineStageFlags::TOP_OF_PIPE),
                stages(to, vk::PipelineStageFlags::BOTTOM_OF_PIPE),
                vk::DependencyFlags::empty(),
                if from.accesses.is_empty() { &[] } else { &global },
                &self.buffers,
                &self.images,
            );
        }
        self.images.clear();
        self.buffers.clear();
        true
    }
}

/// Whether a transition before `step` is the first of a transient resource, or of part of one.
pub(super) fn moves_in(plan: &Plan, step: usize, transition: &Transition, resource: &Bound) -> bool {
    let placement = plan.resources[transition.resource.index()].placement;
    placement.is_some_and(|placement| match resource.buffer == vk::Buffer::null() {
        true => transition.from.layout == Layout::Undefined,
        false => step <= placement.first_step as usize,
    })
}

/// Who has used the heaps. A plan's own transitions order it only after its own last run.
#[derive(Default)]
pub(super) struct HeapOrder {
    plan: u64,
    frame: u64,
    /// All that was done to the heaps since they were last idle.
    scope: Scope,
    /// The latest frame in which one plan followed another.
    change: u64,
}

impl HeapOrder {
    /// Notes that `plan` runs next, and returns what it must wait for beyond its own transitions.
    pub fn enter(&mut self, plan: &Plan, frame: u64, retired: u64) -> Option<Scope> {
        if plan.heaps.is_empty() {
            return None;
        }
        if self.frame <= retired {
            *self = Self { plan: plan.id, frame, scope: plan.heap_scope, change: 0 };
            return None;
        }
        // The host may never submit the frame that holds the wait, so it is repeated until that is retired.
        let unconfirmed = self.change > retired && self.frame != frame;
        let changes = self.plan != plan.id;
        let wait = (changes || unconfirmed).then_some(self.scope);
        let change = if changes { frame } else { self.change };
        *self = Self { plan: plan.id, frame, scope: self.scope | plan.heap_scope, change };
        wait
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Heap;

    fn plan(id: u64, state: State) -> Plan {
        let heaps = vec![Heap { class: 0, size: 1, alignment: 1, lazy: false }];
        Plan { id, heaps, heap_scope: state.scope, ..Plan::default() }
    }

    #[test]
    fn a_plan_waits_for_the_others_that_may_still_use_the_heaps() {
        let (draws, copies) = (plan(1, State::COLOR), plan(2, State::TRANSFER_DESTINATION));
        let both = Some(draws.heap_scope | copies.heap_scope);
        let mut order = HeapOrder::default();
        assert_eq!(order.enter(&draws, 1, 0), None);
        assert_eq!(order.enter(&draws, 2, 0), None);
        assert_eq!(order.enter(&Plan::default(), 3, 0), None);
        assert_eq!(order.enter(&copies, 3, 0), Some(draws.heap_scope));
        assert_eq!(order.enter(&copies, 3, 0), None);
        assert_eq!(order.enter(&copies, 4, 2), both, "frame 3 may have been thrown away");
        assert_eq!(order.enter(&copies, 5, 3), None);
        assert_eq!(order.enter(&draws, 6, 5), None, "the GPU is idle");
    }
}
