//! What a frame cost

use std::ffi::c_char;

use ppgraph::Result;

use crate::raw::{self, tagged};
use crate::state::{pp_context, recording};
use crate::status::pp_result;
use crate::vulkan_hooks::pp_queue;

/// Counts of the latest frame.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_stats {
    struct_size: u32,
    /// The render passes that the library began.
    render_passes: u32,
    /// The library's own draw calls, each of one quad or of many instances.
    draws: u32,
    barrier_calls: u32,
    /// The graphs that were new, and had to be compiled.
    compiled_graphs: u32,
    /// The memory that transient images were placed in.
    transient_bytes: u64,
    /// What they would have taken, each with memory of its own.
    unaliased_bytes: u64,
    /// The most that were alive at once.
    peak_live_bytes: u64,
    /// All device memory that the context holds now.
    allocated_bytes: u64,
    /// What the library's passes load from their attachments and store to them, with what its copies read and write.
    /// Sampling is left out. On a phone these are the main cost.
    loaded_bytes: u64,
    stored_bytes: u64,
    /// The memory that kept results take now.
    kept_bytes: u64,
    /// The chains that were drawn from kept results.
    kept_chains: u32,
}

tagged!(pp_stats);

/// How long the GPU took over one pass.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_pass_timing {
    nanoseconds: u64,
    name: [c_char; 56],
}

/// The same, with when and where it ran.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_pass_span {
    /// In nanoseconds after the first pass of its frame began.
    start: u64,
    nanoseconds: u64,
    queue: pp_queue,
    name: [c_char; 52],
}

/// Two stages of which the second reads the first, and whether they became one shader. Names are cut to fit.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_fusion {
    /// The chain's number, from 1, in the order that chains were begun.
    chain: u32,
    chain_name: [c_char; 56],
    /// Their effects. The second may be "composite".
    first: [c_char; 56],
    second: [c_char; 56],
    /// Why they are not fused, or "" if they are.
    unfused: [c_char; 128],
}

/// What the latest frame cost. Set `stats`' size first. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_stats(ctx: *mut pp_context, stats: *mut pp_stats) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_stats", |_, recorder| {
            let latest = recorder.context.stats();
            let value = pp_stats {
                struct_size: 0,
                render_passes: latest.render_passes,
                draws: latest.draws,
                barrier_calls: latest.barrier_calls,
                compiled_graphs: latest.compiled_graphs,
                transient_bytes: latest.transient_bytes,
                unaliased_bytes: latest.unaliased_bytes,
                peak_live_bytes: latest.peak_live_bytes,
                allocated_bytes: latest.allocated_bytes,
                loaded_bytes: latest.loaded_bytes,
                stored_bytes: latest.stored_bytes,
                kept_bytes: latest.kept_bytes,
                kept_chains: latest.kept_chains,
            };
            raw::write(stats, value)
        })
    }
}

/// The passes of the latest retired frame, under PP_CONTEXT_TIMINGS. `count` gets how many there are, and at most
/// `capacity` are written. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_timings(
    ctx: *mut pp_context,
    timings: *mut pp_pass_timing,
    capacity: u32,
    count: *mut u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_timings", |_, recorder| {
            let all = recorder.context.timings().iter();
            let all = all.map(|pass| pp_pass_timing {
                nanoseconds: pass.duration.as_nanos() as u64,
                name: fit(pass.name()),
            });
            fill(timings, capacity, count, all)
        })
    }
}

/// The same with their start times. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_spans(
    ctx: *mut pp_context,
    spans: *mut pp_pass_span,
    capacity: u32,
    count: *mut u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_spans", |_, recorder| {
            let all = recorder.context.timings().iter().map(|pass| pp_pass_span {
                start: pass.start.as_nanos() as u64,
                nanoseconds: pass.duration.as_nanos() as u64,
                queue: pass.queue as pp_queue,
                name: fit(pass.name()),
            });
            fill(spans, capacity, count, all)
        })
    }
}

/// Which stages of the latest frame were fused, and why the others were not. `count` gets how many pairs there are,
/// and at most `capacity` are written. Not during a frame. Recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_context_fusions(
    ctx: *mut pp_context,
    fusions: *mut pp_fusion,
    capacity: u32,
    count: *mut u32,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe {
        recording(ctx, "pp_context_fusions", |_, recorder| {
            recorder.require_idle()?;
            let all = recorder.context.fusions().map(|fusion| pp_fusion {
                chain: fusion.chain,
                chain_name: fit(fusion.chain_name),
                first: fit(fusion.first),
                second: fit(fusion.second),
                unfused: fit(&fusion.unfused.map(|reason| reason.to_string()).unwrap_or_default()),
            });
            fill(fusions, capacity, count, all)
        })
    }
}

/// As many whole characters as fit before a NUL.
fn fit<const N: usize>(text: &str) -> [c_char; N] {
    let end = (0..N).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    std::array::from_fn(|index| if index < end { text.as_bytes()[index] as c_char } else { 0 })
}

/// Counts the items, and writes those that there is room for.
unsafe fn fill<T>(
    array: *mut T,
    capacity: u32,
    count: *mut u32,
    items: impl Iterator<Item = T>,
) -> Result<()> {
    // SAFETY: the caller's array has that capacity.
    unsafe {
        let count = raw::output("count", count, 0)?;
        raw::require!(
            capacity == 0 || !array.is_null(),
            InvalidArgument,
            "the array is null, and its capacity {capacity}"
        );
        for item in items {
            if *count < capacity {
                array.add(*count as usize).write(item);
            }
            *count += 1;
        }
    }
    Ok(())
}
