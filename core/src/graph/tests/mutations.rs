//! The verifier catches each way of spoiling a good plan.

use fastrand::Rng;

use super::random::{DEVICES, random_graph};
use super::*;

/// Spoils the plans of random graphs. `spoil` returns none if a plan has nothing for it.
fn assert_caught(spoil: impl Fn(&mut Plan, &mut Rng) -> Option<()>) {
    let mut spoiled = 0;
    for seed in 0..300 {
        let sketch = random_graph(seed);
        let mut plan = compile(&sketch.graph, &sketch, ALL, &mut DEVICES[seed as usize % 4].clone()).unwrap();
        if spoil(&mut plan, &mut Rng::with_seed(seed)).is_some() {
            assert!(verify(&sketch.graph, &sketch, &plan).is_err(), "seed {seed} passed");
            spoiled += 1;
        }
    }
    assert!(spoiled >= 30, "only {spoiled} plans could be spoiled");
}

fn any<T>(rng: &mut Rng, items: impl Iterator<Item = T>) -> Option<T> {
    rng.choice(items.collect::<Vec<_>>())
}

/// Those of transient resources: an import's may be wider than it need be, since the host's states are.
fn any_transition<'a>(
    plan: &'a mut Plan,
    rng: &mut Rng,
    fits: fn(&Transition) -> bool,
) -> Option<&'a mut Transition> {
    let placed: Vec<bool> = plan.resources.iter().map(|resource| resource.placement.is_some()).collect();
    any(
        rng,
        calls(plan).flatten().filter(|transition| placed[transition.resource.index()] && fits(transition)),
    )
}

#[test]
fn a_dropped_transition() {
    assert_caught(|plan, rng| {
        let call = any(rng, calls(plan))?;
        call.remove(rng.usize(..call.len()));
        Some(())
    });
}

#[test]
fn a_source_stage_left_out() {
    assert_caught(|plan, rng| {
        let stages = &mut any_transition(plan, rng, |transition| {
            transition.from.scope.stages.bits().count_ones() == 1
        })?
        .from
        .scope
        .stages;
        *stages = Stages::HOST;
        Some(())
    });
}

#[test]
fn a_destination_stage_left_out() {
    assert_caught(|plan, rng| {
        let stages = &mut any_transition(plan, rng, |transition| transition.to.layout != Layout::DepthRead)?
            .to
            .scope
            .stages;
        *stages -= any(rng, stages.iter())?;
        Some(())
    });
}

#[test]
fn a_write_that_is_not_flushed() {
    assert_caught(|plan, rng| {
        any_transition(plan, rng, |transition| !transition.from.scope.accesses.is_empty())?
            .from
            .scope
            .accesses = Accesses::empty();
        Some(())
    });
}

#[test]
fn a_wrong_layout() {
    assert_caught(|plan, rng| {
        any_transition(plan, rng, |_| true)?.to.layout = Layout::Present;
        Some(())
    });
}

#[test]
fn an_overlap() {
    assert_caught(|plan, rng| {
        let placed = || {
            plan.resources
                .iter()
                .enumerate()
                .filter_map(|(index, resource)| Some((index, resource.placement?)))
        };
        let pairs = placed().flat_map(|a| placed().map(move |b| (a, b))).filter(|((i, a), (j, b))| {
            let together = a.first_step <= b.last_step && b.first_step <= a.last_step;
            i != j && together && a.heap == b.heap && a.size <= b.size && b.offset % a.alignment == 0
        });
        let ((index, _), (_, other)) = any(rng, pairs)?;
        plan.resources[index].placement.as_mut()?.offset = other.offset;
        Some(())
    });
}

#[test]
fn a_misaligned_resource() {
    assert_caught(|plan, rng| {
        let placements = plan.resources.iter_mut().filter_map(|resource| resource.placement.as_mut());
        let placement = any(rng, placements.filter(|placement| placement.alignment > 1))?;
        placement.offset = plan.heaps[placement.heap as usize].size | 1;
        plan.heaps[placement.heap as usize].size = placement.offset + placement.size;
        Some(())
    });
}

#[test]
fn a_dropped_store() {
    assert_caught(|plan, rng| {
        let placed: Vec<bool> = plan.resources.iter().map(|resource| resource.placement.is_some()).collect();
        let attachments = render_passes(plan).flat_map(|render_pass| &mut render_pass.attachments);
        any(rng, attachments.filter(|attachment| attachment.store && placed[attachment.resource.index()]))?
            .store = false;
        Some(())
    });
}

#[test]
fn a_dropped_load() {
    assert_caught(|plan, rng| {
        let attachments = render_passes(plan).flat_map(|render_pass| &mut render_pass.attachments);
        any(rng, attachments.filter(|attachment| attachment.load != Load::Discard))?.load = Load::Discard;
        Some(())
    });
}

#[test]
fn a_dropped_subpass_dependency() {
    assert_caught(|plan, rng| {
        any(rng, render_passes(plan).filter(|pass| pass.subpasses.len() > 1))?.dependencies.pop().map(drop)
    });
}

#[test]
fn a_missing_wait_for_the_last_frame() {
    let mut sketch = Sketch::default();
    let (layer, target) = (sketch.image("layer", RGBA), sketch.swapchain());
    sketch.draw("capture", &[(layer, CLEAR)]);
    sketch.draw("composite", &[(layer, SAMPLED), (target, CLEAR)]);
    let mut plan = sketch.plan(ALL, Device::Software);
    plan.steps[0].transitions[0].from.scope = Scope::default();
    let error = verify(&sketch.graph, &sketch, &plan).unwrap_err().to_string();
    assert!(error.contains("pass `capture` of frame 2, for resource `layer`"), "{error}");
}

#[test]
fn passes_out_of_order_or_culled() {
    let mut sketch = Sketch::default();
    let target = sketch.import("target", State::COLOR, None);
    sketch.draw("under", &[(target, KEEP)]);
    sketch.draw("over", &[(target, KEEP)]);
    let good = sketch.plan(ALL, Device::Software);
    let (mut swapped, mut culled) = (good.clone(), good);
    swapped.steps.swap(0, 1);
    culled.steps.pop();
    for plan in [swapped, culled] {
        let error = verify(&sketch.graph, &sketch, &plan).unwrap_err().to_string();
        assert!(error.contains("other writes"), "{error}");
    }
}

#[test]
fn an_exit_state_that_hides_a_write() {
    let mut sketch = Sketch::default();
    let target = sketch.import("target", State::UNDEFINED, None);
    sketch.draw("draw", &[(target, CLEAR)]);
    let mut plan = sketch.plan(ALL, Device::Software);
    plan.resources[0].exit.scope.accesses = Accesses::COLOR_READ;
    assert!(verify(&sketch.graph, &sketch, &plan).is_err());
}
