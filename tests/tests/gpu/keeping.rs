//! Chains with ids are drawn from kept results, and no frame's picture shows it.

use fastrand::Rng;
use ppgraph::{Options, Rotation, Stats};
use ppgraph_player::{Backend, Bitmap, HostOptions, Mode, Player, Scene, bench};
use ppgraph_tests::random::{self, FILM_FRAMES};
use ppgraph_tests::{MODES, ROTATIONS, Rig, Tolerance, assert_no_faults, compare, logged};
use serde_json::{Value, json};

/// A kept result is rounded to its format, where a chain that is drawn may be fused with its composite.
const ROUNDING: Tolerance = Tolerance { max: 5, mean: 0.5 };
/// More than a chain has to stand still for, to be kept.
const STILL_FRAMES: u64 = 7;
/// It holds a result or two of a film's.
const SMALL_BUDGET: u64 = 24_000;

#[derive(Clone, Copy, Debug)]
struct Way {
    mode: Mode,
    rotation: Rotation,
    retain: bool,
    /// One frame in this many is read. Those between are still in flight when the next is recorded.
    stride: u64,
}

impl Way {
    const WITHOUT_IDS: Self =
        Self { mode: Mode::Planned, rotation: Rotation::None, retain: false, stride: 1 };
}

/// Each frame's statistics, and its picture if that was read.
fn play(rig: &mut Rig, scene: &Scene, frames: u64, way: Way) -> Vec<(Stats, Option<Bitmap>)> {
    let mut player = Player::new(scene.clone(), &mut *rig.host, way.rotation).unwrap().retaining(way.retain);
    let frame = |frame| {
        player.play(way.mode).unwrap_or_else(|error| panic!("frame {frame}, {way:?}: {error:#}"));
        let stats = player.host().context().stats();
        (stats, ((frame + 1) % way.stride == 0).then(|| player.picture().unwrap()))
    };
    (0..frames).map(frame).collect()
}

/// What is wrong with the first frame that differs.
fn first_fault(
    name: &str,
    got: &[(Stats, Option<Bitmap>)],
    want: &[(Stats, Option<Bitmap>)],
) -> Option<String> {
    got.iter().zip(want).enumerate().find_map(|(frame, ((_, got), (_, want)))| {
        compare(&format!("{name} frame {frame}"), got.as_ref()?, want.as_ref()?, ROUNDING).err()
    })
}

fn random_films(backend: Backend, kept_budget: u64, seeds: impl Iterator<Item = u64>) {
    let context = Options { kept_budget, ..Options::default() };
    let mut rig = Rig::new(backend, HostOptions { context, ..HostOptions::default() });
    let (mut faults, mut frames, mut reusing) = (Vec::new(), 0, [0; 2]);
    for seed in seeds {
        let scene = rig.scene(&random::film(seed));
        let rotation = ROTATIONS[seed as usize / 2 % 4];
        for (mode, reusing) in MODES.into_iter().zip(&mut reusing) {
            let way = Way { mode, rotation, retain: true, stride: [1, 1, 3][seed as usize % 3] };
            let expected = play(&mut rig, &scene, FILM_FRAMES, Way { retain: false, ..way });
            let played = play(&mut rig, &scene, FILM_FRAMES, way);
            faults.extend(first_fault(&format!("film {seed} {backend:?} {mode:?}"), &played, &expected));
            assert!(expected.iter().all(|(stats, _)| stats.kept_chains == 0), "seed {seed}: kept with no id");
            assert!(
                played.iter().all(|(stats, _)| stats.kept_bytes <= kept_budget),
                "seed {seed}: over budget"
            );
            *reusing += played.iter().filter(|(stats, _)| stats.kept_chains > 0).count() as u64;
        }
        frames += FILM_FRAMES;
    }
    assert_no_faults(&faults);
    // Many results do not fit in the small budget.
    let least = frames / if kept_budget == SMALL_BUDGET { 10 } else { 4 };
    assert!(
        reusing.iter().all(|&count| count >= least),
        "only {reusing:?} of {frames} frames reused a result"
    );
    rig.close();
}

#[test]
fn random_films_on_vulkan() {
    random_films(Backend::Vulkan, Options::default().kept_budget, random::seeds(6));
}

#[test]
fn random_films_on_gl() {
    random_films(Backend::Gl, Options::default().kept_budget, random::seeds(4).map(|seed| seed + 1000));
}

#[test]
fn random_films_within_a_small_budget() {
    random_films(Backend::Vulkan, SMALL_BUDGET, random::seeds(3).map(|seed| seed + 2000));
}

#[test]
fn the_check_of_versions_finds_no_fault_with_an_honest_host() {
    logged::listen();
    let context = Options { check_versions: true, ..Options::default() };
    let mut rigs = [Backend::Vulkan, Backend::Gl]
        .map(|backend| Rig::new(backend, HostOptions { context, ..HostOptions::default() }));
    for seed in random::seeds(4).map(|seed| seed + 3000) {
        let rig = &mut rigs[seed as usize % 2];
        let (scene, way) = (
            rig.scene(&random::film(seed)),
            Way { mode: MODES[seed as usize / 2 % 2], stride: 3, ..Way::WITHOUT_IDS },
        );
        let [expected, played] =
            [false, true].map(|retain| play(rig, &scene, FILM_FRAMES, Way { retain, ..way }));
        assert_eq!(first_fault(&format!("checked film {seed}"), &played, &expected), None);
        assert_eq!(logged::take_errors(), [""; 0], "seed {seed}");
    }
}

/// A panel with a badge inside, over a world.
fn panel() -> Value {
    let orb = json!({"type": "sprite", "rect": [12, 10, 20, 20], "image": "assets/orb.png"});
    let bar = json!({"type": "sprite", "rect": [8, 22, 30, 6], "color": [0.9, 0.5, 0.1, 1]});
    let effects = json!([
        {"effect": "drop_shadow", "params": {"offset": [3, 3], "sigma": 1, "color": [0, 1, 0, 1]}},
        {"effect": "invert"},
        {"shader": "assets/pulse.frag", "enabled": false},
    ]);
    let badge = json!({"type": "chain", "effects": effects, "nodes": [orb, bar]});
    let plate = json!({"type": "sprite", "rect": [4, 4, 44, 34], "color": [0.1, 0.2, 0.9, 0.6]});
    let blur = json!({"effect": "blur", "params": {"sigma": 0.8}});
    let panel = json!({"type": "chain", "effects": [blur], "nodes": [plate, badge]});
    let world = json!({"type": "sprite", "rect": [0, 0, 61, 47], "image": "assets/card.png"});
    json!({"size": [61, 47], "nodes": [world, panel]})
}

/// Each kind of change, as a JSON pointer into [`panel`] and the keys that change there. Those under `before` are set
/// from the first frame, where the change would otherwise also move a region, and be noticed for that alone.
fn changes() -> Vec<(String, Value)> {
    let (panel, badge) = ("/nodes/1", "/nodes/1/nodes/1");
    let mut changes = vec![
        (format!("{badge}/nodes/0"), json!({"image": "assets/card.png"})),
        (format!("{badge}/nodes/0"), json!({"visible": false})),
        (format!("{badge}/nodes/1"), json!({"color": [0, 0.5, 1, 1]})),
        (format!("{badge}/nodes/1"), json!({"rect": [8, 12, 30, 6]})),
        (format!("{badge}/nodes/1"), json!({"velocity": [0, -1]})),
        (
            format!("{badge}/effects/0"),
            json!({"params": {"offset": [3, 3], "sigma": 1, "color": [1, 0, 1, 1]}}),
        ),
        (format!("{badge}/effects/1"), json!({"enabled": false})),
        (format!("{badge}/effects/1"), json!({"effect": "sepia"})),
        (format!("{badge}/effects/2"), json!({"enabled": true})),
        (format!("{panel}/effects/0"), json!({"params": {"sigma": 3}})),
    ];
    let effects = self::panel().pointer(badge).unwrap()["effects"].clone();
    changes.push((badge.into(), json!({"effects": [effects[1], effects[0]]})));
    let trail =
        json!({"stages": [{"shader": "reports/assets/trail.frag", "inputs": {"before": {"history": 0}}}]});
    let image = json!({"nodes": [], "image": "assets/orb.png", "bounds": [8, 8, 24, 24]});
    let moved = |x: f64| json!([1, 0, 0, 1, x, 0]);
    let centred = json!({"bounds": [-18, -18, 36, 36], "transform": [1, 0, 0, 1, 30, 23]});
    let shaped = |image: &str| json!([{"shader": "reports/assets/origin-second-texture.fsh", "textures": {"u_shape": image}}]);
    let spot = |x: u32| json!([{"type": "sprite", "rect": [x, 8, 12, 20]}]);
    let drawn =
        |x: u32| json!([{"shader": "assets/overlay.frag", "textures": {"u_other": {"nodes": spot(x)}}}]);
    let lit = |mode: &str, invert: bool| json!({"image": "assets/card.png", "mode": mode, "invert": invert});
    let brightness = |amount: f64| json!({"effect": "brightness", "params": {"amount": amount}});
    let overflows = json!({"effects": [brightness(4.0), brightness(0.25)]});
    changes.extend([
        (badge.into(), json!({"before": overflows, "format": "rgba16_float"})),
        (badge.into(), json!({"before": {"effects": drawn(10)}, "effects": drawn(20)})),
        (badge.into(), json!({"before": {"mask": {"nodes": spot(10)}}, "mask": {"nodes": spot(20)}})),
        (badge.into(), json!({"before": {"mask": lit("alpha", false)}, "mask": lit("luminance", false)})),
        (badge.into(), json!({"before": {"mask": lit("luminance", false), "clip": [8, 10, 30, 20]}, "mask": lit("luminance", true)})),
        (badge.into(), json!({"before": {"clip_radius": 1}, "clip_radius": 10})),
        (
            badge.into(),
            json!({"before": {"effects": shaped("assets/orb.png")}, "effects": shaped("assets/card.png")}),
        ),
        (badge.into(), json!({"before": image, "image": "assets/card.png"})),
        (badge.into(), json!({"before": {"clip": [0, 0, 30, 30]}, "clip": [0, 0, 20, 20]})),
        (badge.into(), json!({"before": {"bounds": [12, 12, 16, 16]}, "transform": moved(3.0)})),
        (panel.into(), json!({"before": {"transform": moved(0.0625)}, "transform": moved(0.4375)})),
        (badge.into(), json!({"before": centred, "transform": [-1, 0, 0, 1, 30, 23]})),
        (panel.into(), json!({"effects": [trail], "opacity": 0.5})),
    ]);
    for keys in [
        json!({"visible": false}),
        json!({"opacity": 0.4}),
        json!({"blend": "multiply"}),
        json!({"blend": "difference"}),
        json!({"clip": [0, 0, 20, 20]}),
        json!({"mask": "assets/orb.png"}),
        json!({"bounds": [10, 10, 16, 16]}),
        json!({"edge": "clamp"}),
        json!({"resolution": 0.25}),
        json!({"backdrop": [{"effect": "invert"}]}),
        json!({"transform": [1, 0, 0, 1, 5, -3]}),
        json!({"transform": [1, 0, 0, 1, 0.625, 0]}),
        json!({"transform": [1, 0, 0, 1, -20, 0]}),
        json!({"transform": [1.25, 0, 0, 1, 0, 0]}),
        json!({"transform": [-1, 0, 0, 1, 50, 0]}),
    ] {
        changes.extend([panel, badge].map(|chain| (chain.into(), keys.clone())));
    }
    changes
}

/// Those films may hide a change. These have one each, of every kind in turn: it shows, and comes while a result is in use.
/// The seed sets when, and the rotation.
fn random_films_of_one_change(backend: Backend, seed: u64) {
    let (mut rig, mut faults, mut rng) =
        (Rig::new(backend, HostOptions::default()), Vec::new(), Rng::with_seed(seed));
    // By itself the badge is an outermost chain with none inside, and so skips all phases while it is still.
    let of_badge = changes().into_iter().filter(|(pointer, _)| pointer.starts_with("/nodes/1/nodes/1"));
    for ((pointer, mut keys), is_alone) in
        changes().into_iter().map(|it| (it, false)).chain(of_badge.map(|it| (it, true)))
    {
        let (name, mut json, at) =
            (format!("{backend:?} seed {seed} {pointer} {keys}"), panel(), STILL_FRAMES + rng.u64(..2));
        let mut before = keys.as_object_mut().unwrap().remove("before").unwrap_or(json!({}));
        (before["frame"], keys["frame"]) = (0.into(), at.into());
        json.pointer_mut(&pointer).unwrap()["changes"] = json!([before, keys]);
        if is_alone {
            json["nodes"][1] = json["nodes"][1]["nodes"][1].take();
        }
        let (scene, frames, at) = (rig.scene(&json), at + STILL_FRAMES, at as usize);
        let way = Way { rotation: ROTATIONS[rng.usize(..4)], ..Way::WITHOUT_IDS };
        let expected = play(&mut rig, &scene, frames, way);
        let [before, after] = [at - 1, at].map(|frame| &expected[frame].1.as_ref().unwrap().0);
        let shows =
            before.iter().zip(after.iter()).any(|(one, other)| one.abs_diff(*other) > 2 * ROUNDING.max);
        assert!(shows, "{name} does not change the picture");
        for mode in MODES.into_iter().filter(|&mode| !is_alone || mode == Mode::Planned) {
            let played = play(&mut rig, &scene, frames, Way { mode, retain: true, ..way });
            assert!(played[at - 1].0.kept_chains > 0, "{name} {mode:?}: nothing was kept");
            faults.extend(first_fault(&format!("{name} {mode:?}"), &played, &expected));
        }
    }
    assert_no_faults(&faults);
    rig.close();
}

#[test]
fn random_films_of_one_change_on_vulkan() {
    random::seeds(1).for_each(|seed| random_films_of_one_change(Backend::Vulkan, seed));
}

#[test]
fn random_films_of_one_change_on_gl() {
    random::seeds(1).for_each(|seed| random_films_of_one_change(Backend::Gl, seed + 1000));
}

#[test]
fn a_scene_that_is_edited_or_replaced_is_drawn_again() {
    let mut rig = Rig::vulkan();
    let (first, mut edited) = (rig.scene(&panel()), rig.scene(&panel()));
    edited.sprites[3].color = [0.0, 0.0, 1.0, 1.0];
    // Only the pixels of its images differ, as when `view` reloads one.
    let mut repainted = edited.clone();
    repainted.images.swap(0, 1);
    let expected = [&edited, &repainted].map(|scene| rig.play(scene, Mode::Planned, Rotation::None).unwrap());

    let mut player = Player::new(first, &mut *rig.host, Rotation::None).unwrap().retaining(true);
    for (step, expected) in expected.iter().enumerate() {
        (0..STILL_FRAMES).for_each(|_| _ = player.play(Mode::Planned).unwrap());
        assert!(player.host().context().stats().kept_chains > 0);
        match step {
            0 => *player.scene().sprites.last_mut().unwrap() = edited.sprites[3].clone(),
            _ => player.replace(repainted.clone()).unwrap(),
        }
        player.play(Mode::Planned).unwrap();
        compare(&format!("edited {step}"), &player.picture().unwrap(), expected, ROUNDING).unwrap();
    }
}

#[test]
fn a_steady_hud_or_pause_menu_is_one_render_pass() {
    let mut rig = Rig::vulkan();
    for (workload, chains) in [("hud-20", 20), ("pause", 2)] {
        let scene = bench::scene(workload).unwrap();
        for mode in MODES {
            let way = Way { mode, retain: true, stride: STILL_FRAMES, ..Way::WITHOUT_IDS };
            let (stats, _) = play(&mut rig, &scene, STILL_FRAMES, way).pop().unwrap();
            assert_eq!((stats.render_passes, stats.kept_chains), (1, chains), "{workload} {mode:?}");
        }
    }
}
