//! However a random scene is played, it gives the same picture.

use ppgraph::{Optimizations, Options, Rotation};
use ppgraph_player::{Backend, HostOptions, Mode, Player};
use ppgraph_tests::random::{self, Variety};
use ppgraph_tests::{
    MODES, ROTATIONS, Rig, Tolerance, assert_close, assert_no_faults, compare, smallest_fault,
};
use serde_json::json;

/// What fusion saves in rounding, and what a sampler's few bits of weight lose, through a few stages.
const ROUNDING: Tolerance = Tolerance { max: 5, mean: 0.5 };

fn rig(optimizations: Optimizations, memory_budget: u64) -> Rig {
    let context = Options { optimizations, memory_budget, ..Options::default() };
    Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() })
}

fn plain_rig() -> Rig {
    rig(Optimizations::empty(), Options::default().memory_budget)
}

#[test]
fn with_any_optimization_mode_rotation_and_budget() {
    let (all, usual) = (Optimizations::all(), Options::default().memory_budget);
    let mut others: Vec<_> = all.iter().map(|left_out| (all - left_out, usual)).collect();
    others.extend([(all, 1), (all, 100_000)]);
    let mut others: Vec<_> =
        others.into_iter().map(|(on, budget)| (format!("{on:?} {budget}"), rig(on, budget))).collect();
    let (mut plain, mut optimized, mut faults) = (plain_rig(), Rig::vulkan(), Vec::new());

    for seed in random::seeds(30) {
        // Each context compiles its own pipelines, which is most of the time, so the others take turns.
        let turn = seed as usize % others.len();
        let ((name, other), turned) = (&mut others[turn], ROTATIONS[1 + seed as usize % 3]);
        faults.extend(smallest_fault(random::scene(seed, Variety::Everything), |json| {
            let scene = plain.scene(json);
            let expected = plain.play(&scene, Mode::Planned, Rotation::None).unwrap();
            let in_both_modes = |name: &str, rig: &mut Rig, rotation: Rotation| {
                let name = format!("seed {seed} {name}");
                MODES
                    .into_iter()
                    .find_map(|mode| rig.fault(&name, &scene, (mode, rotation), &expected, ROUNDING))
            };
            in_both_modes("optimized", &mut optimized, Rotation::None)
                .or_else(|| in_both_modes("optimized", &mut optimized, turned))
                .or_else(|| in_both_modes(name, other, Rotation::None))
                .or_else(|| in_both_modes("plain", &mut plain, Rotation::None))
        }));
    }
    assert_no_faults(&faults);
}

#[test]
fn with_edges_on_the_centres_of_pixels() {
    let sprite = json!({"type": "sprite", "rect": [0, 0, 9, 8]});
    let edges = [1.5, 2.5, 4.0, 3.0];
    let whole = json!({"size": [9, 8], "nodes": [{"type": "sprite", "rect": [1, 2, 4, 3]}]});
    let (mut rig, mut faults) = (Rig::vulkan(), Vec::new());
    let expected = rig.render(&whole, Mode::Planned);
    for node in
        [json!({"type": "sprite", "rect": edges}), json!({"type": "chain", "clip": edges, "nodes": [sprite]})]
    {
        let scene = rig.scene(&json!({"size": [9, 8], "nodes": [node]}));
        for rotation in ROTATIONS {
            faults.extend(rig.fault(
                node["type"].as_str().unwrap(),
                &scene,
                (Mode::Planned, rotation),
                &expected,
                Tolerance::EXACT,
            ));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn from_frame_to_frame_as_effects_are_switched_and_reordered() {
    let (mut plain, mut changing, mut faults) = (plain_rig(), Rig::vulkan(), Vec::new());
    for seed in random::seeds(8) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut scene = plain.scene(&random::scene(seed, Variety::Everything));
        for sprite in &mut scene.sprites {
            sprite.velocity = (f64::from(rng.i32(-3..=3)), f64::from(rng.i32(-3..=3))).into();
        }
        let mut player = Player::new(scene, &mut *changing.host, Rotation::None).unwrap();
        for frame in 0..12 {
            for chain in player.scene().chains.iter_mut() {
                match (rng.u32(..6), chain.effects.first_mut()) {
                    (0, Some(first)) => first.instance.set_enabled(!first.instance.is_enabled()),
                    (1, _) => rng.shuffle(&mut chain.effects),
                    (2, _) => chain.opacity = [0.0, 0.5, 1.0][rng.usize(..3)],
                    _ => {}
                }
            }
            player.play(MODES[rng.usize(..2)]).unwrap();
            // The frames between are still in flight when the next is recorded.
            if frame % 3 == 2 {
                let mut fresh =
                    Player::new(player.scene().clone(), &mut *plain.host, Rotation::None).unwrap();
                fresh.seek(frame);
                fresh.play(Mode::Planned).unwrap();
                let name = format!("changing seed {seed} frame {frame}");
                faults.extend(
                    compare(&name, &player.picture().unwrap(), &fresh.picture().unwrap(), ROUNDING).err(),
                );
            }
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn in_both_modes_when_an_effect_paints_the_region_of_a_turned_chain() {
    let mut paint = [0; 20];
    (paint[4], paint[19]) = (1, 1);
    let turned = |inner: [i32; 4], bounds: [i32; 4]| {
        let inner = json!({"type": "chain", "bounds": inner});
        let effects = json!([{"effect": "color_matrix", "params": {"matrix": paint}}]);
        let transform = [0.8, 0.6, -0.6, 0.8, 30.0, 3.0];
        let outer = json!({"type": "chain", "transform": transform, "bounds": bounds, "effects": effects, "nodes": [inner]});
        json!({"size": [64, 64], "nodes": [outer]})
    };
    let mut rig = Rig::vulkan();
    // The inner chain is within the outer one's bounds, or makes a cross with them.
    for (inner, far_corner) in [([3, 15, 7, 4], [0, 0, 0, 255]), ([15, 0, 6, 36], [255, 0, 0, 255])] {
        let [planned, inline] = MODES.map(|mode| rig.render(&turned(inner, [0, 15, 36, 6]), mode));
        assert_eq!(planned.0[(30, 6)].0, far_corner);
        assert_close("turned region", &inline, &planned, Tolerance::EXACT);
    }
}

#[test]
fn when_one_chain_comes_many_times_over() {
    let (mut plain, mut optimized, mut faults) = (plain_rig(), Rig::vulkan(), Vec::new());
    for seed in random::seeds(10) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let nodes = random::scene(seed, Variety::Upright)["nodes"].take();
        let moved = |_| {
            let [x, y] = [(); 2].map(|()| rng.i32(-1..10) * 16 + rng.i32(0..=1));
            json!({"type": "chain", "transform": [1, 0, 0, 1, x, y], "nodes": nodes})
        };
        let scene = plain.scene(&json!({"size": [208, 192], "nodes": (0..8).map(moved).collect::<Vec<_>>()}));
        let expected = plain.play(&scene, Mode::Planned, Rotation::None).unwrap();
        for mode in MODES {
            let name = format!("crowd {seed}");
            faults.extend(optimized.fault(&name, &scene, (mode, Rotation::None), &expected, ROUNDING));
        }
    }
    assert_no_faults(&faults);
}
