//! Records a plan's barrier calls, with what a run adds to them: the wait for other plans, and garbage.

use ash::vk;

use super::barriers::{Barrier, moves_in};
use super::bound::BoundPlan;
use super::device::Device;
use super::garbage::Garbage;
use super::resources::Bound;
use crate::graph::{Layout, Plan, Queue, RenderPass, Scope, Step, Subresources, Transition};

/// What a job waits for before it touches the heaps, and the step whose barrier does that.
#[derive(Clone, Copy)]
pub(super) struct HeapWait {
    others: Scope,
    step: usize,
}

impl HeapWait {
    /// It comes as late as it can, since an inline frame may have a render pass open before then. With two queues it comes
    /// before they fork.
    pub fn new(plan: &Plan, others: Scope) -> Self {
        let first_use =
            plan.resources.iter().flat_map(|it| it.placement).map(|it| it.first_step as usize).min();
        let first_call = plan.steps.iter().position(|step| !step.transitions.is_empty());
        let step = first_use.into_iter().chain(first_call).min().filter(|_| plan.submissions.is_empty());
        Self { others, step: step.unwrap_or(0) }
    }
}

/// Each call that records tells whether it has made a barrier call. It is `unsafe`, with one promise for all: `commands`
/// is recording for `queue`, outside a render pass if there is anything to record, and the plan was prepared in this frame.
pub(super) struct Transitions {
    /// The queue of the step that is being recorded.
    pub queue: Queue,
    /// The step that the next barrier comes before.
    step: usize,
    /// What other plans did to the heaps, if the job has to wait for any.
    heap_wait: Option<HeapWait>,
    /// The next step whose call is not recorded as the plan has it: that of the wait, or with garbage each in turn.
    amended_step: usize,
    barrier: Barrier,
    garbage: Option<Garbage>,
    /// With garbage: the open render pass's attachments that it does not store.
    unstored: Vec<(Bound, Subresources, Layout)>,
    /// And whether it resolves depth.
    resolves_depth: bool,
}

impl Transitions {
    pub fn new(garbage: bool) -> Self {
        Self {
            queue: Queue::First,
            step: 0,
            heap_wait: None,
            amended_step: usize::MAX,
            barrier: Barrier::default(),
            garbage: garbage.then(Garbage::default),
            unstored: Vec::new(),
            resolves_depth: false,
        }
    }

    #[inline(always)]
    pub fn has_garbage(&self) -> bool {
        self.garbage.is_some()
    }

    /// The next barrier is the one before `step`.
    pub fn begin_job(&mut self, step: usize, heap_wait: Option<HeapWait>) {
        self.amended_step =
            if self.has_garbage() { step } else { heap_wait.map_or(usize::MAX, |wait| wait.step) };
        (self.step, self.heap_wait) = (step, heap_wait);
    }

    /// Records the next step's call.
    #[inline(always)]
    pub unsafe fn before_step(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        plan: &Plan,
        bound: &BoundPlan,
    ) -> bool {
        let step = self.step;
        self.step += 1;
        // SAFETY: the caller's promise.
        unsafe {
            match step == self.amended_step {
                true => self.amended(device, commands, plan, bound, step),
                false => bound.barriers.record(step, device, commands),
            }
        }
    }

    #[inline(never)]
    unsafe fn amended(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        plan: &Plan,
        bound: &BoundPlan,
        step: usize,
    ) -> bool {
        let heap_wait = self.heap_wait.filter(|wait| wait.step == step).map(|wait| wait.others);
        if let Some(others) = heap_wait {
            self.barrier.add_global(others, plan.heap_scope);
        }
        self.amended_step += usize::from(self.has_garbage());
        for transition in plan.steps.get(step).map_or(plan.exit_transitions(), Step::transitions) {
            let Transition { range, mut from, to, .. } = *transition;
            let resource = &bound.resources[transition.resource.index()];
            if transition.acquires {
                self.barrier.add_transfer(resource, transition, device.families, self.queue, true);
                continue;
            }
            let is_buffer = resource.buffer != vk::Buffer::null();
            let moves_in = moves_in(plan, step, transition, resource);
            if moves_in {
                from.scope = from.scope | heap_wait.unwrap_or_default();
                self.barrier.add_global(from.scope, to.scope);
            }
            // Only a queue for graphics can clear depth.
            match self.garbage.as_mut().filter(|_| self.queue == Queue::First || resource.format.is_color()) {
                Some(garbage) if moves_in || !is_buffer && from.layout == Layout::Undefined => {
                    garbage.add(&mut self.barrier, resource, range, from, to);
                }
                _ => self.barrier.add(resource, range, from, to),
            }
            if moves_in && self.heap_wait.is_some() || !plan.submissions.is_empty() {
                self.barrier.chain_to_earlier_wait(resource);
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.flush(device, commands) }
    }

    /// Hands resources over to the other queue.
    pub unsafe fn release(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        bound: &BoundPlan,
        transitions: &[Transition],
    ) -> bool {
        for transition in transitions {
            let resource = &bound.resources[transition.resource.index()];
            self.barrier.add_transfer(resource, transition, device.families, self.queue, false);
        }
        // SAFETY: the caller's promise.
        unsafe { self.flush(device, commands) }
    }

    /// With garbage, notes those of a render pass's attachments that get some after it.
    #[cold]
    pub fn note_unstored(&mut self, resources: &[Bound], pass: &RenderPass) {
        self.unstored.clear();
        self.resolves_depth = pass.subpasses.iter().any(|subpass| subpass.depth_resolve.is_some());
        let unstored = pass.attachments.iter().filter(|attachment| !attachment.store);
        self.unstored.extend(unstored.map(|it| (resources[it.resource.index()], it.range, it.last_layout)));
    }

    /// Fills those, once the render pass has ended.
    #[cold]
    pub unsafe fn fill_unstored(&mut self, device: &Device, commands: vk::CommandBuffer) {
        if let Some(garbage) = &mut self.garbage {
            for (resource, range, layout) in self.unstored.drain(..) {
                garbage.add_unstored(&mut self.barrier, &resource, range, (layout, self.resolves_depth));
            }
            // SAFETY: the caller's promise.
            unsafe { self.flush(device, commands) };
        }
    }

    unsafe fn flush(&mut self, device: &Device, commands: vk::CommandBuffer) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            let recorded = self.barrier.flush(device, commands);
            if let Some(garbage) = &mut self.garbage {
                garbage.flush(&mut self.barrier, device, commands);
            }
            recorded
        }
    }
}
