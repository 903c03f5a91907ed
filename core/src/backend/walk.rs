//! The only loop that walks a plan.

use std::any::Any;

use super::device::{Commands, Device, Job};
use super::encoder::{Encoder, HostState};
use crate::draw::Item;
use crate::graph::{PassId, Work};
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

fn walk_steps<B: Backend + ?Sized>(backend: &mut B, job: Job<'_>, stop: Stop, host: Host<'_>) {
    for (index, step) in job.plan.steps.iter().enumerate() {
        backend.barrier(job, &step.transitions);
        match &step.work {
            Work::Render(render_pass) => {
                backend.begin_render_pass(job, index, render_pass);
                for (number, subpass) in render_pass.subpasses.iter().enumerate() {
                    if number > 0 {
                        backend.next_subpass(job, subpass.pass);
                    }
                    walk_pass(backend, job, subpass.pass, host);
                }
                if stop == Stop::InLastPass && index + 1 == job.plan.steps.len() {
                    return;
                }
                backend.end_render_pass();
            }
            Work::Commands(pass) => {
                backend.begin_commands(job, *pass);
                walk_pass(backend, job, *pass, host);
                backend.end_commands();
            }
            Work::External(_) => return,
        }
    }
    backend.barrier(job, &job.plan.exit_transitions);
}

/// Records the external pass of a job whose walk has stopped before it.
pub(crate) fn walk_external(backend: &mut dyn Backend, job: Job<'_>, commands: Commands, host: Host<'_>) {
    if let Some(Work::External(pass)) = job.plan.steps.last().map(|step| &step.work) {
        backend.enter_external(job, *pass, commands);
        walk_pass(backend, job, *pass, host);
    }
}

#[inline(always)]
fn walk_pass<B: Backend + ?Sized>(backend: &mut B, job: Job<'_>, pass: PassId, host: Host<'_>) {
    for item in job.draws.items_of(pass) {
        match item {
            Item::Host { tag, layer } => {
                let layer = &job.draws.layers[*layer as usize];
                backend.yield_to_host(layer);
                host(*tag, layer);
            }
            Item::Quads(run) => {
                backend.draw_quads(job, &job.draws.quads[run.start as usize..run.end as usize])
            }
            Item::Copy(copy) => backend.copy(job, copy),
            Item::ReadBack(index) => backend.read_back(job, *index as usize),
        }
    }
}
