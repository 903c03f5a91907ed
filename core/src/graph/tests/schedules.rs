//! What the compiler makes of typical graphs.

use super::*;

fn schedule(sketch: &Sketch, plan: &Plan) -> Vec<String> {
    let step =
        |step: &Step| Vec::from_iter(step.work.passes().map(|pass| &*sketch.passes[pass.index()])).join("+");
    plan.steps.iter().map(step).collect()
}

/// Each pass samples the one before.
fn ping_pong(passes: usize) -> Sketch {
    let mut sketch = Sketch::default();
    let mut latest = sketch.image("capture", RGBA);
    sketch.draw("capture", &[(latest, CLEAR)]);
    for left in (1..passes).rev() {
        let next = if left == 1 { sketch.swapchain() } else { sketch.image("stage", RGBA) };
        sketch.draw("effect", &[(latest, SAMPLED), (next, CLEAR)]);
        latest = next;
    }
    sketch
}

#[test]
fn unread_results_are_culled() {
    let mut sketch = Sketch::default();
    let (a, b, target) = (sketch.image("a", RGBA), sketch.image("b", RGBA), sketch.swapchain());
    sketch.draw("overwritten", &[(a, CLEAR)]);
    sketch.draw("feeds the unread", &[(a, KEEP)]);
    sketch.draw("unread", &[(a, SAMPLED), (b, CLEAR)]);
    sketch.draw("needed", &[(a, CLEAR)]);
    sketch.draw("final", &[(a, SAMPLED), (target, CLEAR)]);
    let plan = sketch.plan(ALL, Device::Software);
    assert_eq!(schedule(&sketch, &plan), ["needed", "final"]);
    assert_eq!(plan.resources[b.index()].placement, None);
    assert_eq!(sketch.plan(CompileOptions { cull: false, ..ALL }, Device::Software).steps.len(), 5);
}

#[test]
fn a_deferred_frame_stays_on_the_tile() {
    let mut sketch = Sketch::default();
    let (albedo, target) = (sketch.image("albedo", RGBA), sketch.swapchain());
    let depth = sketch.image("depth", ImageDesc { format: Format::Depth16, ..RGBA });
    let lights = sketch.add_resource("lights", ResourceDesc::Buffer { size: 256 }, None);
    sketch.draw("geometry", &[(albedo, CLEAR), (depth, Access::Depth(Load::Clear))]);
    sketch.add_pass("lights", PassKind::Compute, &[(lights, Access::StorageWrite(Stages::COMPUTE_SHADER))]);
    let lights = (lights, Access::Uniform(Stages::FRAGMENT_SHADER));
    sketch.draw("lighting", &[(albedo, Access::Input), (depth, Access::Input), lights, (target, CLEAR)]);
    let mut plan = sketch.plan(ALL, Device::Tiler);
    assert_eq!(schedule(&sketch, &plan), ["lights", "geometry+lighting"]);
    assert_eq!(plan.transient_bytes(), 4096, "only the buffer costs memory");
    let attachments = &render_passes(&mut plan).next().unwrap().attachments;
    let stored: Vec<_> =
        attachments.iter().filter(|attachment| attachment.store).map(|a| a.resource).collect();
    assert_eq!(stored, [target]);
    assert_eq!(sketch.plan(CompileOptions { merge: false, ..ALL }, Device::Tiler).steps.len(), 3);
}

#[test]
fn siblings_share_one_barrier() {
    let mut sketch = Sketch::default();
    let mut uses = vec![(sketch.swapchain(), CLEAR)];
    for _ in 0..5 {
        let layer = sketch.image("layer", RGBA);
        sketch.draw("capture", &[(layer, CLEAR)]);
        uses.push((layer, SAMPLED));
    }
    sketch.draw("parent", &uses);
    let mut plan = sketch.plan(ALL, Device::Software);
    assert_eq!(calls(&mut plan).map(|call| call.len()).collect::<Vec<_>>(), [5, 6, 1]);
    let read = plan.steps[5].transitions[1];
    assert_eq!(read.from, State::new(Layout::Color, Stages::COLOR_OUTPUT, Accesses::COLOR_WRITE));
    assert_eq!(read.to, State::SAMPLED);
}

#[test]
fn one_barrier_serves_a_run_of_reads() {
    let mut sketch = Sketch::default();
    let (image, target) = (sketch.import("history", State::UNDEFINED, None), sketch.swapchain());
    let sum = sketch.add_resource("sum", ResourceDesc::Buffer { size: 4 }, None);
    let compute = Stages::COMPUTE_SHADER;
    sketch.draw("write", &[(image, CLEAR)]);
    sketch.add_pass(
        "reduce",
        PassKind::Compute,
        &[(image, Access::Sampled(compute)), (sum, Access::StorageWrite(compute))],
    );
    sketch
        .draw("show", &[(image, SAMPLED), (sum, Access::Uniform(Stages::FRAGMENT_SHADER)), (target, CLEAR)]);
    let mut plan = sketch.plan(ALL, Device::Software);
    assert_eq!(calls(&mut plan).flatten().filter(|transition| transition.resource == image).count(), 2);
    let both = State::new(Layout::ShaderRead, compute | Stages::FRAGMENT_SHADER, Accesses::SHADER_READ);
    assert_eq!(plan.resources[image.index()].exit, both);
}

#[test]
fn imports_pass_through_a_graph_with_no_passes() {
    let mut sketch = Sketch::default();
    let moved = sketch.import("moved", State::COLOR, Some(State::PRESENT));
    sketch.import("resting", State::SAMPLED, Some(State::SAMPLED));
    sketch.import("pending", State::COLOR, None);
    let plan = sketch.plan(ALL, Device::Software);
    assert_eq!(
        plan.exit_transitions.iter().map(|transition| transition.resource).collect::<Vec<_>>(),
        [moved]
    );
    let exits: Vec<_> = plan.resources.iter().map(|resource| resource.exit).collect();
    assert_eq!(exits, [State::PRESENT, State::SAMPLED, State::COLOR]);
}

#[test]
fn levels_and_layers_in_one_state_share_a_transition() {
    let mut sketch = Sketch::default();
    let (array, target) =
        (sketch.image("array", ImageDesc { mips: 4, layers: 6, ..RGBA }), sketch.swapchain());
    sketch.add_pass("upload", PassKind::Transfer, &[(array, Access::TransferWrite)]);
    sketch.draw("show", &[(array, SAMPLED), (target, CLEAR)]);
    let plan = sketch.plan(ALL, Device::Software);
    let ranges: Vec<_> = plan.steps[0].transitions.iter().map(|transition| transition.range).collect();
    assert_eq!(ranges, [Subresources { mip: 0, mips: 4, layer: 0, layers: 6 }]);
}

#[test]
fn results_are_made_just_before_they_are_needed() {
    let mut sketch = Sketch::default();
    let target = sketch.import("target", State::COLOR, None);
    let layers: Vec<_> = (0..8).map(|_| sketch.image("layer", RGBA)).collect();
    layers.iter().for_each(|&layer| _ = sketch.draw("capture", &[(layer, CLEAR)]));
    layers.iter().for_each(|&layer| _ = sketch.draw("composite", &[(layer, SAMPLED), (target, KEEP)]));
    let [best, declared] =
        [Order::Best, Order::Declared].map(|order| sketch.plan_in(order, Device::Software).transient_bytes());
    assert_eq!([best, declared], [64 * 64 * 4, 8 * 64 * 64 * 4]);
}

#[test]
fn a_very_deep_graph_needs_two_images() {
    let plan = ping_pong(20_000).plan(ALL, Device::Gl);
    assert_eq!((plan.steps.len(), plan.transient_bytes()), (20_000, 2 * 64 * 64 * 4));
}

#[test]
fn a_very_wide_graph_reuses_its_scratch() {
    for device in [Device::Desktop, Device::Gl] {
        let mut sketch = Sketch::default();
        let mut rng = fastrand::Rng::with_seed(1);
        let mut uses = vec![(sketch.swapchain(), CLEAR)];
        for _ in 0..3000 {
            let desc = ImageDesc { width: 8 * rng.u32(1..24), ..RGBA };
            let (scratch, layer) = (sketch.image("scratch", desc), sketch.image("layer", desc));
            sketch.draw("capture", &[(scratch, CLEAR)]);
            sketch.draw("effect", &[(scratch, SAMPLED), (layer, CLEAR)]);
            uses.push((layer, SAMPLED));
        }
        sketch.draw("parent", &uses);
        let plan = sketch.plan(ALL, device);
        assert!(plan.transient_bytes() < plan.peak_live_bytes * 11 / 10, "{device:?}");
        let mut placements = plan.resources.iter().filter_map(|resource| resource.placement);
        assert!(
            !matches!(device, Device::Gl)
                || placements.all(|placement| placement.offset % placement.size == 0)
        );
    }
}
