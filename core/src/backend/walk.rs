//! The only loop that walks a plan.

use std::any::Any;

use super::device::{Commands, Device, Job};
use super::encoder::{Encoder, HostState};
use crate::draw::{HostDraws, Item};
use crate::graph::{PassId, Step, Subpass, Work};
use crate::layer::Layer;

/// Whatever has all three roles.
pub(crate) trait Backend: Device + Encoder + HostState + Any + Send {
    /// Records a job that is prepared. It is a method so that each backend gets a copy of the loop, with no dynamic call
    /// in it.
    fn walk(&mut self, job: Job<'_>, stop: Stop, host: Host<'_>);
}

impl<B: Device + Encoder + HostState + Any + Send> Backend for B {
    fn walk(&mut self, job: Job<'_>, stop: Stop, host: Host<'_>) {
        walk_steps(self, job, stop, host);
    }
}

/// Called for each of the host's draws, with its tag.
pub(crate) type Host<'a> = &'a mut dyn FnMut(u64, &Layer);

/// Where a walk stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At the end of the plan, or just before its external pass.
    AtEnd,
    /// Inside the last render pass, which stays open for the host. The plan has no exit transitions.
    InLastPass,
}

fn walk_steps<B: Encoder + HostState>(backend: &mut B, job: Job<'_>, stop: Stop, host: Host<'_>) {
    let open_step = if stop == Stop::InLastPass { job.plan.steps.len().wrapping_sub(1) } else { usize::MAX };
    for (index, step) in job.plan.steps.iter().enumerate() {
        if !walk_step(backend, job, (index, step), index == open_step, host) {
            return;
        }
    }
    backend.barrier(job, &job.plan.exit_transitions);
}

/// Records a step, and tells whether the walk goes on. It does not if a render pass `stays_open`.
#[inline(always)]
pub(crate) fn walk_step<B: Encoder + HostState>(
    backend: &mut B,
    job: Job<'_>,
    (index, step): (usize, &Step),
    stays_open: bool,
    host: Host<'_>,
) -> bool {
    backend.barrier(job, &step.transitions);
    let Work::Render(render_pass) = &step.work else {
        return walk_other_work(backend, job, &step.work, host);
    };
    backend.begin_render_pass(job, index, render_pass);
    match &render_pass.subpasses[..] {
        [only] => walk_pass(backend, job, only.pass, host),
        several => walk_subpasses(backend, job, several, host),
    }
    if !stays_open {
        backend.end_render_pass();
    }
    !stays_open
}

/// Records a step that is no render pass, and tells whether the walk goes on.
#[inline(never)]
fn walk_other_work<B: Encoder + HostState>(
    backend: &mut B,
    job: Job<'_>,
    work: &Work,
    host: Host<'_>,
) -> bool {
    if let Work::Commands(pass) = work {
        backend.begin_commands(job, *pass);
        walk_pass(backend, job, *pass, host);
        backend.end_commands();
    }
    !matches!(work, Work::External(_))
}

// This, the last and `walk_items` are kept out of the loop over the steps, which then holds its values in registers.
#[inline(never)]
fn walk_subpasses<B: Encoder + HostState>(
    backend: &mut B,
    job: Job<'_>,
    subpasses: &[Subpass],
    host: Host<'_>,
) {
    for (number, subpass) in subpasses.iter().enumerate() {
        if number > 0 {
            backend.next_subpass(job, subpass.pass);
        }
        walk_pass(backend, job, subpass.pass, host);
    }
}

/// Records all of the external pass of a job whose walk has stopped before it.
pub(crate) fn walk_external(backend: &mut dyn Backend, job: Job<'_>, commands: Commands, host: Host<'_>) {
    if let Some(pass) = job.external_pass() {
        backend.enter_external(job, pass, commands);
        walk_part(backend, job, job.draws.items_of(pass), host);
    }
}

/// Records some items of the external pass, which the backend has entered.
pub(crate) fn walk_part(backend: &mut dyn Backend, job: Job<'_>, items: &[Item], host: Host<'_>) {
    // In its own pass the host's tests are those of the part, whatever its draws leave.
    walk_items(backend, job, items, HostDraws { inherits_gl_tests: false, ..job.draws.host }, host);
}

#[inline(always)]
fn walk_pass<B: Encoder + HostState + ?Sized>(backend: &mut B, job: Job<'_>, pass: PassId, host: Host<'_>) {
    match job.draws.items_of(pass) {
        // That is all that a pass of the host's holds.
        &[Item::Host { tag, layer }] => {
            let layer = &job.draws.layers[layer as usize];
            backend.yield_to_host(layer);
            host(tag, layer);
        }
        items => walk_items(backend, job, items, job.draws.host, host),
    }
}

#[inline(never)]
fn walk_items<B: Encoder + HostState + ?Sized>(
    backend: &mut B,
    job: Job<'_>,
    items: &[Item],
    HostDraws { batches_draws, inherits_gl_tests }: HostDraws,
    host: Host<'_>,
) {
    let mut is_in_batch = false;
    for (index, item) in items.iter().enumerate() {
        match item {
            Item::Host { tag, layer } => {
                let (layer, next) = (&job.draws.layers[*layer as usize], items.get(index + 1));
                if !is_in_batch {
                    backend.yield_to_host(layer);
                }
                is_in_batch = batches_draws && matches!(next, Some(Item::Host { .. }));
                match is_in_batch {
                    true => host(*tag, &Layer { more_draws: true, ..*layer }),
                    false => host(*tag, layer),
                }
                if inherits_gl_tests && matches!(next, Some(Item::Quads(_))) {
                    backend.inherit_tests();
                }
            }
            Item::Quads(runs) => backend.draw_quads(job, runs.start as usize..runs.end as usize),
            Item::Copy(copy) => backend.copy(job, copy),
            Item::ReadBack(index) => backend.read_back(job, *index as usize),
            Item::EndOfPart => {}
        }
    }
}
