//! Recording a graph on several threads, and for two queues

#![cfg_attr(not(feature = "vulkan"), allow(unused, reason = "the calls are there in every build"))]

use std::ffi::c_void;

#[cfg(feature = "vulkan")]
use ppgraph::vulkan::ash::vk::{CommandBuffer, Handle};

use crate::layer::{Draw, pp_vulkan_commands};
use crate::pass_descs::pp_pass;
use crate::raw::{self, error, require, tagged};
use crate::state::{Recorder, has_graph, pp_context, recording};
use crate::status::{Log, pp_result};
use crate::vulkan_hooks::pp_queue;

/// A run of steps that the host submits to one queue.
///
/// Give each queue a timeline semaphore that starts at 0, and submit in order. The first and the last submission are on the
/// first queue, and take the host's own semaphores and its fence. Each value is waited for at most once, and only after it
/// is submitted, so binary semaphores serve as well.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_submission {
    struct_size: u32,
    queue: pp_queue,
    /// Its steps, in one command buffer or in several.
    first_step: u32,
    step_count: u32,
    /// The value of the other queue's semaphore that it waits for, in all its stages; 0 is no wait.
    wait: u64,
    /// The value that it gives its own queue's semaphore. A context's values only grow.
    signal: u64,
}

/// A graph that is ready to be recorded. It lasts as long as the callback that is given it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_steps {
    struct_size: u32,
    /// 1 unless a pass is on the second queue.
    submission_count: u32,
    /// The library's own.
    graph: *const c_void,
}

tagged!(pp_submission, pp_steps);

/// Records each step once, with pp_steps_record(), and returns when all are recorded.
pub type pp_steps_fn = Option<unsafe extern "C" fn(steps: *const pp_steps, user: *mut c_void)>;

/// What [`pp_steps::graph`] points to. Threads only read it.
struct Ready<'a> {
    #[cfg(feature = "vulkan")]
    steps: &'a ppgraph::Steps<'a>,
    draws: &'a [Draw],
}

/// In place of pp_graph_end(), on Vulkan: makes the graph ready, and calls `record`. Only so do passes run on the second
/// queue.
///
/// If a step is left out, that is an error, and none of the command buffers may be submitted. The frame then still has a
/// number, to be retired like any other. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_graph_end_in_ranges(
    ctx: *mut pp_context,
    record: pp_steps_fn,
    user: *mut c_void,
) -> pp_result {
    // SAFETY: the header's rules; `ready` outlives the callback.
    unsafe {
        recording(ctx, "pp_graph_end_in_ranges", |_, Recorder { context, draws, .. }| {
            require!(has_graph(context), InvalidState, "no graph is open");
            let recorded = context.graph().and_then(|graph| {
                let record = record.ok_or_else(|| error!(InvalidArgument, "the callback is null"))?;
                raw::with_feature!("vulkan", {
                    graph.record_in_ranges(|steps| {
                        let ready = Ready { steps, draws };
                        let (struct_size, submission_count) =
                            (size_of::<pp_steps>() as u32, steps.submissions().len() as u32);
                        record(
                            &pp_steps {
                                struct_size,
                                submission_count,
                                graph: std::ptr::from_ref(&ready).cast(),
                            },
                            user,
                        )
                    })
                })
            });
            context.discard_frame().and(recorded)
        })
    }
}

/// One of the submissions. Set its size first. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_steps_submission(
    steps: *const pp_steps,
    index: u32,
    submission: *mut pp_submission,
) -> pp_result {
    // SAFETY: the header's rules.
    Log::NONE.guard("pp_steps_submission", || unsafe {
        raw::write(submission, raw::Tagged::zeroed())?;
        let ready = ready(steps)?;
        raw::with_feature!("vulkan", {
            let found = ready.steps.submissions().get(index as usize);
            let found = found.ok_or_else(|| error!(InvalidArgument, "there is no submission {index}"))?;
            let (first_step, step_count) = (found.steps.start, found.steps.len() as u32);
            let (queue, wait, signal) = (found.queue as pp_queue, found.wait, found.signal);
            raw::write(
                submission,
                pp_submission { struct_size: 0, queue, first_step, step_count, wait, signal },
            )
        })
    })
}

/// The step that a pass is in, for a host that knows which are dear to record. One that is culled gives PP_ERROR_GRAPH.
/// Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_steps_find_pass(
    steps: *const pp_steps,
    pass: pp_pass,
    step: *mut u32,
) -> pp_result {
    // SAFETY: the header's rules.
    Log::NONE.guard("pp_steps_find_pass", || unsafe {
        let (step, ready) = (raw::output("step", step, 0)?, ready(steps)?);
        raw::with_feature!("vulkan", {
            *step = ready.steps.step_of(ppgraph::Pass::from_bits(pass.id))?;
            Ok(())
        })
    })
}

/// Records `count` steps of one submission into a command buffer for its queue, which is outside any render pass, and calls
/// their passes and draws on this thread. Ranges may be recorded in any order, and at once. Their command buffers are
/// submitted in the order of their steps. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_steps_record(
    steps: *const pp_steps,
    first: u32,
    count: u32,
    vulkan: pp_vulkan_commands,
) -> pp_result {
    // SAFETY: the header's rules, and this call's.
    Log::NONE.guard("pp_steps_record", || unsafe {
        let ready = ready(steps)?;
        raw::with_feature!("vulkan", {
            let commands = CommandBuffer::from_raw(vulkan.command_buffer.expose_provenance() as u64);
            ready.steps.record(first..first.saturating_add(count), commands, |tag, layer, handles| {
                ready.draws[tag as usize].call_in_graph(layer, vulkan, handles)
            })
        })
    })
}

/// # Safety
///
/// `steps` is null, or that of a callback which is running.
unsafe fn ready<'a>(steps: *const pp_steps) -> ppgraph::Result<&'a Ready<'a>> {
    // SAFETY: the caller's promise.
    let ready = unsafe { raw::read(steps)?.graph.cast::<Ready<'a>>().as_ref() };
    ready.ok_or_else(|| error!(InvalidHandle, "the pp_steps is not the library's"))
}
