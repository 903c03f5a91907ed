//! A step's transitions as one `vkCmdPipelineBarrier`, and the order between plans that share the heaps.

use ash::vk;

use super::convert::layout_of_all_aspects;
use super::device::Device;
use super::resources::Bound;
use crate::graph::{Accesses, Layout, Plan, PlanId, Queue, Scope, Stages, State, Subresources, Transition};

const WRITES: Accesses = Accesses::SHADER_WRITE
    .union(Accesses::COLOR_WRITE)
    .union(Accesses::DEPTH_WRITE)
    .union(Accesses::TRANSFER_WRITE)
    .union(Accesses::MEMORY_WRITE);

/// See [`Barrier::chain_to_earlier_wait`].
const CHAINING: vk::AccessFlags = vk::AccessFlags::MEMORY_READ;

/// The arguments of one `vkCmdPipelineBarrier`.
struct Call {
    from: vk::PipelineStageFlags,
    to: vk::PipelineStageFlags,
    /// 1, or 0 if the next makes nothing available.
    globals: u32,
    global: vk::MemoryBarrier<'static>,
    /// Runs of its [`Barrier`]'s lists: where each starts, and its length.
    images: [u32; 2],
    buffers: [u32; 2],
}

/// A barrier call that is being gathered, after the lists of those that were closed.
#[derive(Default)]
pub(super) struct Barrier {
    /// The call's stages, and the accesses of its global memory barrier.
    from: Scope,
    to: Scope,
    images: Vec<vk::ImageMemoryBarrier<'static>>,
    buffers: Vec<vk::BufferMemoryBarrier<'static>>,
    /// How many of the images and the buffers belong to closed calls.
    closed: (u32, u32),
}

impl Barrier {
    #[inline(always)]
    pub fn add(&mut self, resource: &Bound, range: Subresources, from: State, to: State) {
        self.from.stages |= from.scope.stages;
        self.to.stages |= to.scope.stages;
        let (source, destination) = ((from.scope.accesses & WRITES).into(), to.scope.accesses.into());
        if resource.buffer == vk::Buffer::null() {
            self.images.push(vk::ImageMemoryBarrier {
                src_access_mask: source,
                dst_access_mask: destination,
                old_layout: layout_of_all_aspects(from.layout, resource.format),
                new_layout: layout_of_all_aspects(to.layout, resource.format),
                src_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                dst_queue_family_index: vk::QUEUE_FAMILY_IGNORED,
                image: resource.image,
                subresource_range: resource.barrier_range(range),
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

    /// Adds the half of a transfer between queues that `queue` does: the acquire if it is the one that gains the resource.
    ///
    /// Within one family a semaphore is all that is needed, so the acquire is a plain barrier and there is no release.
    #[cold]
    pub fn add_transfer(
        &mut self,
        resource: &Bound,
        transition: &Transition,
        families: [u32; 2],
        queue: Queue,
        acquires: bool,
    ) {
        let Transition { range, mut from, mut to, .. } = *transition;
        let (own, other) = (families[queue as usize], families[1 - queue as usize]);
        if acquires {
            // It chains on to the semaphore's wait by its own stages, so it waits for no other work on its queue.
            let stages = to.scope.stages - Stages::HOST;
            from.scope = Scope {
                stages: if stages.is_empty() { Stages::ALL_COMMANDS } else { stages },
                ..Scope::default()
            };
        } else if own == other {
            return;
        } else {
            to.scope = Scope::default();
        }
        self.add(resource, range, from, to);
        if acquires {
            self.chain_to_earlier_wait(resource);
        }
        if own != other {
            let pair = if acquires { (other, own) } else { (own, other) };
            match (self.images.last_mut(), self.buffers.last_mut()) {
                (Some(it), _) if resource.buffer == vk::Buffer::null() => {
                    (it.src_queue_family_index, it.dst_queue_family_index) = pair
                }
                (_, Some(it)) => (it.src_queue_family_index, it.dst_queue_family_index) = pair,
                _ => unreachable!("a barrier was just added"),
            }
        }
    }

    /// Has the transition that was added last chain on to an earlier wait, for other plans or for the other queue. Its stages
    /// do so already, but Debian's validation layer sees a chain only if the two share an access too. A read costs nothing.
    pub fn chain_to_earlier_wait(&mut self, resource: &Bound) {
        let accesses = match resource.buffer == vk::Buffer::null() {
            true => self.images.last_mut().map(|it| &mut it.src_access_mask),
            false => self.buffers.last_mut().map(|it| &mut it.src_access_mask),
        };
        *accesses.expect("a barrier was just added") |= CHAINING;
    }

    /// Adds a dependency on all memory.
    pub fn add_global(&mut self, from: Scope, to: Scope) {
        self.from = self.from | Scope { accesses: from.accesses & WRITES, ..from };
        self.to = self.to | to;
    }

    /// Ends the call that is being gathered. None if nothing was.
    fn close(&mut self) -> Option<Call> {
        let (from, to) = (std::mem::take(&mut self.from), std::mem::take(&mut self.to));
        let end = (self.images.len() as u32, self.buffers.len() as u32);
        let start = std::mem::replace(&mut self.closed, end);
        let stages = |scope: Scope, none| if scope.stages.is_empty() { none } else { scope.stages.into() };
        (!from.stages.is_empty() || start != end).then(|| Call {
            from: stages(from, vk::PipelineStageFlags::TOP_OF_PIPE),
            to: stages(to, vk::PipelineStageFlags::BOTTOM_OF_PIPE),
            globals: u32::from(!from.accesses.is_empty()),
            global: vk::MemoryBarrier::default()
                .src_access_mask(from.accesses.into())
                .dst_access_mask(to.accesses.into()),
            images: [start.0, end.0 - start.0],
            buffers: [start.1, end.1 - start.1],
        })
    }

    /// # Safety
    ///
    /// `commands` is recording, outside a render pass, and the call is one of this barrier's, with handles that were
    /// prepared for this frame.
    #[inline(always)]
    unsafe fn record(&self, call: &Call, device: &Device, commands: vk::CommandBuffer) {
        let Call { from, to, globals, global, images, buffers } = call;
        debug_assert!(
            (images[0] + images[1]) as usize <= self.images.len()
                && (buffers[0] + buffers[1]) as usize <= self.buffers.len()
        );
        // SAFETY: the caller's promise. A call's runs are within the lists, which only `flush` shortens.
        unsafe {
            (device.raw.fp_v1_0().cmd_pipeline_barrier)(
                commands,
                *from,
                *to,
                vk::DependencyFlags::empty(),
                *globals,
                global,
                buffers[1],
                self.buffers.as_ptr().add(buffers[0] as usize),
                images[1],
                self.images.as_ptr().add(images[0] as usize),
            );
        }
    }

    /// Records what was gathered, if anything, and tells whether it did.
    ///
    /// # Safety
    ///
    /// `commands` is recording; outside a render pass, unless nothing was gathered.
    pub unsafe fn flush(&mut self, device: &Device, commands: vk::CommandBuffer) -> bool {
        // SAFETY: the caller's promise; and only what was prepared for this frame is gathered.
        let call = self.close().inspect(|call| unsafe { self.record(call, device, commands) });
        self.images.clear();
        self.buffers.clear();
        self.closed = (0, 0);
        call.is_some()
    }
}

/// A plan's barrier calls, as they are with no garbage, but for the one that waits for other plans.
#[derive(Default)]
pub(super) struct PlanBarriers {
    lists: Barrier,
    /// The one before each step, and the one after the last.
    calls: Vec<Option<Call>>,
    is_chained: bool,
}

impl PlanBarriers {
    /// Works the calls out the first time, and after that only gives them the resources' new handles.
    pub fn update(&mut self, plan: &Plan, resources: &[Bound], families: [u32; 2]) {
        let calls = plan.steps.iter().map(|step| &step.transitions).chain([&plan.exit_transitions]);
        let lists = &mut self.lists;
        if !self.calls.is_empty() {
            let (mut images, mut buffers) = (lists.images.iter_mut(), lists.buffers.iter_mut());
            for resource in calls.flatten().map(|transition| &resources[transition.resource.index()]) {
                if resource.buffer == vk::Buffer::null() {
                    images.next().expect("each transition has a barrier").image = resource.image;
                } else {
                    buffers.next().expect("each transition has a barrier").buffer = resource.buffer;
                }
            }
            return;
        }
        lists.images.reserve_exact(calls.clone().map(|call| call.len()).sum());
        self.calls.reserve_exact(plan.steps.len() + 1);
        for (step, transitions) in calls.enumerate() {
            for transition in transitions {
                let resource = &resources[transition.resource.index()];
                if transition.acquires {
                    lists.add_transfer(resource, transition, families, plan.queue_of(step), true);
                    continue;
                }
                if moves_in(plan, step, transition, resource) {
                    lists.add_global(transition.from.scope, transition.to.scope);
                }
                lists.add(resource, transition.range, transition.from, transition.to);
                if !plan.submissions.is_empty() {
                    lists.chain_to_earlier_wait(resource);
                }
            }
            self.calls.push(lists.close());
        }
    }

    /// Says whether all that may move into a heap is [chained](Barrier::chain_to_earlier_wait) to a wait for other plans.
    #[inline]
    pub fn set_chained(&mut self, is_chained: bool) {
        if std::mem::replace(&mut self.is_chained, is_chained) != is_chained {
            let Barrier { images, buffers, .. } = &mut self.lists;
            let images = images.iter_mut().filter(|image| image.old_layout == vk::ImageLayout::UNDEFINED);
            let masks = images
                .map(|it| &mut it.src_access_mask)
                .chain(buffers.iter_mut().map(|it| &mut it.src_access_mask));
            masks.for_each(|mask| *mask = if is_chained { *mask | CHAINING } else { *mask & !CHAINING });
        }
    }

    /// Records the call before `step`, if there is one, and tells whether it did.
    ///
    /// # Safety
    ///
    /// `commands` is recording; outside a render pass, if there is a call. The plan was prepared in this frame.
    #[inline(always)]
    pub unsafe fn record(&self, step: usize, device: &Device, commands: vk::CommandBuffer) -> bool {
        let Some(call) = &self.calls[step] else { return false };
        // SAFETY: the caller's promise.
        unsafe { self.lists.record(call, device, commands) };
        true
    }
}

/// Whether a transition before `step` is the first of a transient resource, or of part of one. It needs a dependency on
/// all memory too: earlier tenants wrote through other objects, which a barrier on this one does not cover.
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
    plan: PlanId,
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

    /// The plan that entered last may not have run, so whichever comes next waits.
    pub fn cancel(&mut self) {
        self.plan = PlanId::default();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Heap;

    fn plan(id: u64, state: State) -> Plan {
        let heaps = vec![Heap { class: 0, size: 1, alignment: 1, lazy: false }];
        Plan { id: slotmap::KeyData::from_ffi(id).into(), heaps, heap_scope: state.scope, ..Plan::default() }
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
