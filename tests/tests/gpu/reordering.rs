//! A crowd that the library reorders gives the picture that its declared order does.

use fastrand::Rng;
use ppgraph::{Optimizations, Options, Rotation};
use ppgraph_player::{Backend, HostOptions, Mode};
use ppgraph_tests::{ROTATIONS, Rig, Tolerance, assert_no_faults, random, smallest_fault};
use serde_json::{Value, json};

const SIZE: [i32; 2] = [160, 120];
/// Reordering moves layers about on their pages, and a sampler's few bits of weight then round another way.
const PLACEMENT: Tolerance = Tolerance { max: 3, mean: 0.05 };

/// Strong colours, so that any two things in the wrong order show.
fn sprite(rng: &mut Rng, [x, y, width, height]: [f64; 4]) -> Value {
    let [red, green, blue] = [(); 3].map(|()| f64::from(rng.u8(..3)) / 2.0);
    let alpha = if rng.bool() { 1.0 } else { 0.7 };
    json!({"type": "sprite", "rect": [x, y, width, height], "color": [red, green, blue, alpha]})
}

/// A sprite, or a chain that reads its parent, reaches out, or holds more of the same. It lies around `centre`.
fn node(rng: &mut Rng, centre: [i32; 2], depth: u32) -> Value {
    let [x, y] = centre.map(|at| f64::from(at + rng.i32(-12..4)) + [0.0, 0.0, 0.4][rng.usize(..3)]);
    let rect = [x, y, rng.i32(4..30).into(), rng.i32(4..30).into()];
    let mut nodes = vec![sprite(rng, rect)];
    if rng.u32(..3) == 0 {
        return nodes.remove(0);
    }
    if depth < 2 && rng.u32(..4) == 0 {
        nodes.extend((0..rng.u32(1..5)).map(|_| node(rng, centre, depth + 1)));
    }
    let mut chain = json!({"type": "chain", "opacity": 0.8, "nodes": nodes});
    let builtin = |name: &str, params: Value| json!([{"effect": name, "params": params}]);
    match rng.u32(..6) {
        0 => chain["backdrop"] = builtin("blur", json!({"sigma": 2})),
        1 => chain["backdrop"] = builtin("invert", json!({})),
        _ => {}
    }
    match rng.u32(..6) {
        0 => chain["effects"] = builtin("drop_shadow", json!({"sigma": 1, "offset": [rng.i32(-6..=6), 3]})),
        1 => chain["effects"] = builtin("sepia", json!({})),
        2 => chain["clip"] = json!([x + 2.0, y + 2.0, 9, 30]),
        _ => {}
    }
    chain["blend"] =
        ["normal", "normal", "normal", "multiply", "add", "difference", "darken"][rng.usize(..7)].into();
    chain
}

fn crowd(seed: u64) -> Value {
    let mut rng = Rng::with_seed(seed);
    let nodes = (0..rng.u32(10..60)).map(|_| {
        let centre = SIZE.map(|side| rng.i32(0..side));
        node(&mut rng, centre, 0)
    });
    json!({"size": SIZE, "background": [0.25, 0.3, 0.35, 1], "nodes": Vec::from_iter(nodes)})
}

fn reordered_is_as_declared(backend: Backend) {
    let rig = |optimizations, memory_budget| {
        let context = Options { optimizations, memory_budget, ..Options::default() };
        Rig::new(backend, HostOptions { context, ..HostOptions::default() })
    };
    let (all, usual) = (Optimizations::all(), Options::default().memory_budget);
    // The small budget cuts segments short.
    let (mut declared, mut reordering) =
        (rig(all - Optimizations::REORDER, usual), [rig(all, usual), rig(all, 30_000)]);
    let (mut faults, mut passes) = (Vec::new(), [0; 2]);
    for seed in random::seeds(16) {
        let (reordered, rotation) =
            (&mut reordering[usize::from(seed % 4 == 3)], ROTATIONS[seed as usize / 4 % 4]);
        faults.extend(smallest_fault(crowd(seed), |json| {
            let scene = declared.scene(json);
            let expected = declared.play(&scene, Mode::Planned, Rotation::None).unwrap();
            reordered.fault(&format!("crowd {seed}"), &scene, (Mode::Planned, rotation), &expected, PLACEMENT)
        }));
        for (sum, rig) in passes.iter_mut().zip([&mut declared, reordered]) {
            *sum += rig.host.context().stats().render_passes;
        }
    }
    assert_no_faults(&faults);
    assert!(3 * passes[1] < 2 * passes[0], "little was reordered: {passes:?}");
}

#[test]
fn on_vulkan() {
    reordered_is_as_declared(Backend::Vulkan);
}

#[test]
fn on_opengl() {
    reordered_is_as_declared(Backend::Gl);
}
