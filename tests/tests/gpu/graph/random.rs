//! Random graphs give the same bytes however they are compiled.

use std::collections::HashSet;
use std::sync::LazyLock;

use ash::vk;
use ppgraph::{
    Access, Commands, GraphDesc, GraphFrame, Handles, Layer, Optimizations, Options, Order, PlanView,
};
use ppgraph_deferred::Gpu;
use ppgraph_host::CommandBuffer;

use super::coverage::Coverage;
use super::generator::{BYTES, Job, RESULTS, SIDE, declare};
use super::jobs::{Engine, pipeline_key, results};
use super::older::older_device;
use super::{checked_options, validated_gpu};

/// Between command buffers, that layer reports hazards of aliased images which it does not find in the same commands within
/// one, and which newer layers find in neither. So there each range waits for the one before.
static HAS_DEBIANS_LAYER: LazyLock<bool> = LazyLock::new(|| {
    // SAFETY: the loader is the system's, and this only lists.
    let layers = unsafe { ash::Entry::load().unwrap().enumerate_instance_layer_properties() }.unwrap();
    let validation = layers.iter().find(|it| it.layer_name_as_c_str() == Ok(c"VK_LAYER_KHRONOS_validation"));
    validation.unwrap().spec_version <= vk::make_api_version(0, 1, 3, 239)
});

/// Records a graph in ranges of `length` steps, the last first and each into a command buffer of its own, and runs them.
///
/// # Safety
///
/// `record` records only valid commands.
unsafe fn run_in_ranges(
    gpu: &Gpu,
    graph: GraphFrame<'_>,
    length: u32,
    mut record: impl FnMut(vk::CommandBuffer, (u64, &Layer, &Handles)),
) -> anyhow::Result<()> {
    let buffers = graph.record_in_ranges(|steps| {
        let end = steps.submissions()[0].steps.end;
        Vec::from_iter((0..end).step_by(length as usize).rev().map(|first| {
            let buffer = CommandBuffer::new(gpu.host()).unwrap();
            let (raw, range) = (buffer.begin().unwrap(), first..end.min(first + length));
            // SAFETY: the caller's promise, and they are submitted in order.
            unsafe { steps.record(range, raw, |tag, layer, handles| record(raw, (tag, layer, handles))) }
                .unwrap();
            buffer
        }))
    })?;
    for buffer in buffers.iter().rev() {
        // SAFETY: it is recording, and is waited for as it is dropped.
        unsafe {
            buffer.end()?;
            buffer.submit()?;
            if *HAS_DEBIANS_LAYER {
                gpu.device().queue_wait_idle(gpu.host().queue())?;
            }
        }
    }
    Ok(())
}

/// Whether a job's render pass samples its depth.
fn samples_depth(job: &Job, jobs: &[Job], plan: &PlanView<'_>) -> bool {
    let has = |step: &ppgraph::plan::Step, job: &Job| step.work.passes().any(|pass| pass == job.pass.id());
    let samples = |job: &&Job| job.uses.iter().any(|used| matches!(used.access, Access::DepthSampled(_)));
    plan.steps.iter().any(|step| has(step, job) && jobs.iter().filter(samples).any(|other| has(step, other)))
}

#[test]
fn aliasing_merging_and_order_change_no_byte() {
    const GRAPHS: u64 = 200;
    let gpu = validated_gpu(RESULTS as u64 * BYTES);
    let mut engine = Engine::new(&gpu);
    let unaliased = Optimizations::all() - Optimizations::ALIAS;
    // Garbage is the same in every plan, so the first has none: a result that depended on it would differ.
    type OrderOfSeed = fn(u64) -> Order;
    let variants: [(_, OrderOfSeed); 4] = [
        (Options { optimizations: Optimizations::empty(), ..Options::default() }, |_| Order::Declared),
        (Options { optimizations: unaliased, ..checked_options() }, |seed| Order::Random(!seed)),
        (checked_options(), |_| Order::Best),
        (Options { garbage: false, ..checked_options() }, Order::Random),
    ];
    let (older, ranged) = (1, 3);
    let mut contexts = Vec::from_iter((0..).zip(variants).map(|(variant, (options, order))| {
        let info = if variant == older { older_device(&gpu) } else { gpu.host().info() };
        // SAFETY: they are dropped before the engine, and record within `run`.
        (unsafe { engine.context(&info, &options) }, order)
    }));
    let (mut outcomes, mut coverage) = (HashSet::new(), Coverage::default());

    for seed in 0..GRAPHS {
        let bytes = Vec::from_iter((0..).zip(&mut contexts).map(|(variant, ((context, imports), order))| {
            let mut jobs = Vec::new();
            let in_ranges = variant == ranged && seed % 2 == 1;

            // Otherwise both frames are in one command buffer, where validation sees the hazards between them.
            let two_frames = |commands| {
                for frame in 0..2 {
                    let mut graph = context
                        .begin_graph(&GraphDesc { order: order(seed), ..GraphDesc::new([SIDE; 2]) })?;
                    jobs = declare(&mut graph, seed, &format!("history {seed}"), *imports);
                    let plan = graph.compile()?;
                    let keys = Vec::from_iter(jobs.iter().map(|job| {
                        // On the older device, a render pass that samples its depth has more subpasses.
                        let is_closed = variant == older && samples_depth(job, &jobs, &plan);
                        format!("{} {is_closed}", pipeline_key(job, &plan))
                    }));
                    if (variant, frame) == (ranged, 1) {
                        coverage.add(&plan, &jobs);
                        coverage.note("ranges", in_ranges);
                    }
                    let mut record = |commands, call @ (tag, ..): (u64, &Layer, &Handles)| {
                        // SAFETY: `commands` is recording, and a tag is its job's index.
                        unsafe { engine.record(commands, &jobs[tag as usize], &keys[tag as usize], call) }
                    };
                    // SAFETY: likewise.
                    unsafe {
                        match in_ranges {
                            true => run_in_ranges(&gpu, graph, 1 + seed as u32 % 5, record)?,
                            false => graph.record(Commands::Vulkan(commands), |tag, layer, handles| {
                                record(commands, (tag, layer, handles))
                            })?,
                        }
                    }
                }
                Ok(())
            };
            // SAFETY: it records valid frames.
            unsafe { gpu.run(two_frames) }
                .unwrap_or_else(|error| panic!("seed {seed}, variant {variant}: {error}"));
            context.retire(context.frame_number());
            results(&gpu, &jobs)
        }));
        for (variant, other) in bytes.iter().enumerate() {
            assert!(*other == bytes[0], "seed {seed}: variant {variant} differs");
        }
        outcomes.insert(bytes[0].clone());
    }
    coverage.assert_each_at_least(5);
    assert!(outcomes.len() as u64 > GRAPHS * 9 / 10, "only {} results differ", outcomes.len());
}
