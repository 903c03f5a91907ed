//! A chain with a resolution is drawn as it would be in a smaller frame, and stretched.

use image::imageops::{FilterType, resize};
use ppgraph_player::{Backend, HostOptions};
use ppgraph_tests::random::{self, Variety};
use ppgraph_tests::{MODES, Rig, Tolerance, assert_close};
use serde_json::{Value, json};

fn rigs() -> [Rig; 2] {
    [Backend::Vulkan, Backend::Gl].map(|backend| Rig::new(backend, HostOptions::default()))
}

fn sprite(rect: [i32; 4], color: [f64; 4]) -> Value {
    json!({"type": "sprite", "rect": rect, "color": color})
}

#[test]
fn a_camera_chain_at_half_size_is_the_smaller_frame_stretched() {
    let mut rigs = rigs();
    for seed in random::seeds(6) {
        let (rig, scene) = (&mut rigs[seed as usize % 2], random::scene(seed, Variety::Upright));
        let ground = sprite([0, 0, 61, 47], [0.3, 0.2, 0.4, 1.0]);
        let nodes = [&[ground], &scene["nodes"].as_array().unwrap()[..]].concat();
        let camera = json!({"type": "chain", "bounds": "frame", "nodes": nodes});
        let small = rig.render(&json!({"size": [61, 47], "nodes": [camera]}), MODES[0]);
        let expected = resize(&small.0, 122, 94, FilterType::Triangle);
        let doubled = json!({"type": "chain", "bounds": "frame", "transform": [2, 0, 0, 2, 0, 0], "resolution": 0.5, "nodes": nodes});
        for mode in MODES {
            let got = rig.render(&json!({"size": [122, 94], "nodes": [doubled]}), mode);
            let mut want = got.clone();
            want.0 = expected.clone();
            assert_close(&format!("half size {seed}"), &got, &want, Tolerance { max: 4, mean: 0.5 });
        }
    }
}

#[test]
fn an_opaque_panel_keeps_its_bounds_and_its_clip_to_the_pixel() {
    let blur = json!([{"effect": "blur", "params": {"sigma": 3}}]);
    for mut rig in rigs() {
        // At odd pixels, and across the screen's edges.
        for rect in [[5, 7, 21, 14], [-9, 3, 30, 50], [-4, -4, 60, 60]] {
            for (effects, clip) in [(&json!([]), [-9, -9, 99, 99]), (&json!([]), [8, 9, 7, 5]), (&blur, rect)]
            {
                let scene = |resolution: f64| {
                    let nodes = [sprite(rect, [1.0, 0.5, 0.0, 1.0])];
                    let panel = json!({"type": "chain", "resolution": resolution, "edge": "clamp", "effects": effects, "clip": clip, "nodes": nodes});
                    json!({"size": [41, 33], "nodes": [panel]})
                };
                let expected = rig.render(&scene(1.0), MODES[0]);
                for (resolution, mode) in
                    [0.5, 0.3, 0.75].into_iter().flat_map(|it| MODES.map(|mode| (it, mode)))
                {
                    let name = format!("panel {rect:?} {clip:?} {resolution}");
                    assert_close(
                        &name,
                        &rig.render(&scene(resolution), mode),
                        &expected,
                        Tolerance { max: 1, mean: 0.5 },
                    );
                }
            }
        }
    }
}

#[test]
fn what_is_soft_anyway_looks_the_same() {
    let blur = json!([{"effect": "blur", "params": {"sigma": 6}}]);
    let scene = |resolution: f64| {
        let card = json!({"type": "sprite", "rect": [0, 0, 128, 96], "image": "assets/card.png"});
        let frosted =
            json!({"type": "chain", "resolution": resolution, "bounds": [12, 8, 64, 48], "backdrop": blur});
        let blot = json!({"type": "chain", "resolution": resolution, "blend": "difference", "effects": blur,
            "nodes": [sprite([72, 48, 32, 24], [1.0, 0.8, 0.2, 1.0])]});
        json!({"size": [128, 96], "nodes": [card, frosted, blot]})
    };
    for mut rig in rigs() {
        let expected = rig.render(&scene(1.0), MODES[0]);
        for (resolution, mode) in [(0.5, MODES[0]), (0.5, MODES[1]), (0.25, MODES[0])] {
            let got = rig.render(&scene(resolution), mode);
            assert_close(&format!("soft {resolution}"), &got, &expected, Tolerance { max: 10, mean: 0.6 });
        }
    }
}

#[test]
fn a_trail_stays_where_it_is_when_the_resolution_changes() {
    let trail = json!({"shader": "reports/assets/trail.frag", "inputs": {"before": {"history": 0}}});
    let scene = |changes: Value| {
        let mut dot = sprite([32, 16, 16, 16], [1.0; 4]);
        dot["changes"] = json!([{"frame": 1, "visible": false}]);
        let effects = json!([{"stages": [trail], "params": {"keep": 0.9}}]);
        json!({"size": [64, 48], "nodes": [{"type": "chain", "bounds": "frame", "effects": effects, "changes": changes, "nodes": [dot]}]})
    };
    let mut rig = Rig::vulkan();
    let [expected, got] =
        [json!([]), json!([{"frame": 1, "resolution": 0.5}, {"frame": 3, "resolution": 1}])].map(|changes| {
            let mut player = ppgraph_player::Player::new(
                rig.scene(&scene(changes)),
                &mut *rig.host,
                ppgraph::Rotation::None,
            )
            .unwrap();
            (0..4).for_each(|_| _ = player.play(MODES[0]).unwrap());
            player.picture().unwrap()
        });
    assert!(expected.0[(40, 24)].0[0] > 150);
    for pixel in [(40, 24), (35, 19), (44, 28), (28, 24), (20, 12), (52, 36)] {
        assert_eq!(got.0[pixel], expected.0[pixel], "{pixel:?}");
    }
}
