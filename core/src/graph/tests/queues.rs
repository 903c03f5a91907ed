//! Plans for two queues: what runs side by side, and that the verifier catches each way of spoiling one.

use fastrand::Rng;

use super::random::{DEVICES, random_graph_for};
use super::*;

const WRITE: Access = Access::StorageWrite(Stages::COMPUTE_SHADER);
const READ: Access = Access::Sampled(Stages::COMPUTE_SHADER);

/// Occlusion is computed from the G-buffer on the second queue, and shadows need neither.
fn deferred() -> (Sketch, [ResourceId; 2]) {
    let mut sketch = Sketch::default();
    let [cascade, shadows, normals, scratch, occlusion] =
        ["cascade", "shadows", "normals", "scratch", "occlusion"].map(|name| sketch.image(name, RGBA));
    let target = sketch.swapchain();
    sketch.draw("cascade", &[(cascade, CLEAR)]);
    sketch.draw("shadows", &[(cascade, SAMPLED), (shadows, CLEAR)]);
    sketch.draw("g-buffer", &[(normals, CLEAR)]);
    for (name, from, to) in [("occlusion", normals, scratch), ("smooth", scratch, occlusion)] {
        let pass = sketch.add_pass(name, PassKind::Compute, &[(from, READ), (to, WRITE)]);
        sketch.graph.passes[pass.index()].flags = PassFlags::SECOND_QUEUE;
    }
    sketch.draw("light", &[(shadows, SAMPLED), (occlusion, SAMPLED), (target, CLEAR)]);
    (sketch, [cascade, scratch])
}

#[test]
fn work_that_needs_nothing_of_the_second_queue_runs_beside_it() {
    let (sketch, _) = deferred();
    let plan = sketch.plan(ALL, Device::Software);
    let describe = |submission: &PlannedSubmission| {
        let steps = &plan.steps[submission.steps.start as usize..submission.steps.end as usize];
        let names =
            steps.iter().flat_map(|step| step.work.passes()).map(|pass| &*sketch.passes[pass.index()]);
        (steps[0].queue, Vec::from_iter(names).join(" "), submission.waits_for)
    };
    let expected = [
        (Queue::First, "g-buffer", None),
        (Queue::Second, "occlusion smooth", Some(0)),
        (Queue::First, "cascade shadows", None),
        (Queue::First, "light", Some(1)),
    ];
    assert_eq!(
        Vec::from_iter(plan.submissions.iter().map(describe)),
        expected.map(|(queue, names, wait)| (queue, names.into(), wait))
    );
}

#[test]
fn memory_shared_across_the_queues_is_caught() {
    let (sketch, [cascade, scratch]) = deferred();
    let mut plan = sketch.plan(ALL, Device::Software);
    let [first, second] = [cascade, scratch].map(|id| plan.resources[id.index()].placement.unwrap());
    assert!(second.last_step < first.first_step, "on one queue they could share");
    plan.resources[cascade.index()].placement.as_mut().unwrap().offset = second.offset;
    let error = verify(&sketch.graph, &sketch, &plan).unwrap_err().to_string();
    assert!(error.contains("the other queue may still be using its memory"), "{error}");
}

/// Spoils the plans of random graphs. `spoil` returns none if a plan has nothing for it.
fn assert_caught(words: &str, spoil: impl Fn(&mut Plan, &mut Rng) -> Option<()>) {
    let mut spoiled = 0;
    for seed in 0..300 {
        let sketch = random_graph_for(seed, true);
        let mut plan = compile(&sketch.graph, &sketch, ALL, &mut DEVICES[seed as usize % 4].clone()).unwrap();
        if spoil(&mut plan, &mut Rng::with_seed(seed)).is_some() {
            let error = verify(&sketch.graph, &sketch, &plan).expect_err(&format!("seed {seed} passed"));
            assert!(error.to_string().contains(words), "seed {seed}: {error}");
            spoiled += 1;
        }
    }
    assert!(spoiled >= 30, "only {spoiled} plans could be spoiled");
}

#[test]
fn a_missing_wait_is_caught() {
    assert_caught("wait", |plan, rng| {
        let waits = Vec::from_iter(plan.submissions.iter_mut().filter(|it| it.waits_for.is_some()));
        rng.choice(waits)?.waits_for.take().map(drop)
    });
}

#[test]
fn a_missing_release_is_caught() {
    assert_caught("a transfer is missing", |plan, rng| {
        let steps = Vec::from_iter(plan.steps.iter_mut().filter(|step| !step.releases.is_empty()));
        rng.choice(steps)?.releases.pop().map(drop)
    });
}

#[test]
fn a_missing_acquire_is_caught() {
    assert_caught("a transfer is missing", |plan, rng| {
        let call =
            rng.choice(Vec::from_iter(calls(plan).filter(|call| call.iter().any(|it| it.acquires))))?;
        call.retain(|transition| !transition.acquires);
        Some(())
    });
}
