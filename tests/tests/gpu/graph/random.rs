//! Random graphs give the same bytes however they are compiled.

use std::collections::{HashMap, HashSet};

use ppgraph::{Commands, GraphDesc, Optimizations, Options, Order, Usage};

use super::generator::{BYTES, RESULTS, SIDE, declare};
use super::jobs::{Engine, pipeline_key, results};
use super::{checked_options, validated_gpu};

#[test]
fn aliasing_merging_and_order_change_no_byte() {
    const GRAPHS: u64 = 200;
    let gpu = validated_gpu(RESULTS as u64 * BYTES);
    let mut engine = Engine { gpu: &gpu, pipelines: HashMap::new() };
    let unaliased = Optimizations::all() - Optimizations::ALIAS;
    // Garbage is the same in every plan, so the first has none: a result that depended on it would differ.
    type OrderOfSeed = fn(u64) -> Order;
    let variants: [(_, OrderOfSeed); 4] = [
        (Options { optimizations: Optimizations::empty(), ..Options::default() }, |_| Order::Declared),
        (Options { optimizations: unaliased, ..checked_options() }, |seed| Order::Random(!seed)),
        (checked_options(), |_| Order::Best),
        (Options { garbage: false, ..checked_options() }, Order::Random),
    ];
    // SAFETY: they are dropped before the device, and record within `run`.
    let mut contexts = variants.map(|(options, order)| (unsafe { gpu.context(&options) }.unwrap(), order));
    let (mut outcomes, mut usages, mut merged, mut aliased) = (HashSet::new(), Usage::empty(), 0, 0);

    for seed in 0..GRAPHS {
        let bytes = contexts.each_mut().map(|((context, readback), order)| {
            let mut jobs = Vec::new();
            // Both frames are in one command buffer, where validation sees the hazards between them.
            let two_frames = |commands| {
                for _ in 0..2 {
                    let mut graph = context
                        .begin_graph(&GraphDesc { order: order(seed), ..GraphDesc::new([SIDE; 2]) })?;
                    jobs = declare(&mut graph, seed, &format!("history {seed}"), *readback);
                    let plan = graph.compile()?;
                    let keys: Vec<_> = jobs.iter().map(|job| pipeline_key(job, &plan)).collect();
                    plan.resources.iter().for_each(|resource| usages |= resource.usage);
                    merged += plan.steps.iter().filter(|step| step.work.passes().count() > 1).count();
                    aliased += u64::from(plan.transient_bytes() < plan.unaliased_bytes);
                    // SAFETY: `commands` is recording, and a tag is its job's index.
                    unsafe {
                        graph.record(Commands::Vulkan(commands), |tag, _, handles| {
                            engine.record(commands, &jobs[tag as usize], &keys[tag as usize], tag, handles)
                        })
                    }?;
                }
                Ok(())
            };
            // SAFETY: it records valid frames.
            unsafe { gpu.run(two_frames) }
                .unwrap_or_else(|error| panic!("seed {seed}, {:?}: {error}", order(seed)));
            context.retire(context.frame_number());
            results(&gpu, &jobs)
        });
        for (variant, other) in bytes.iter().enumerate() {
            assert!(*other == bytes[0], "seed {seed}: variant {variant} differs");
        }
        outcomes.insert(bytes[0].clone());
    }
    assert_eq!(usages, Usage::all());
    assert!(outcomes.len() as u64 > GRAPHS * 9 / 10, "only {} results differ", outcomes.len());
    assert!(
        merged > 100 && aliased > GRAPHS,
        "{merged} merged render passes, {aliased} plans that share memory"
    );
}
