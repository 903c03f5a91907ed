//! What effects read beyond the sides of a turned chain, and of the screen.

use ppgraph::Rotation;
use ppgraph_tests::{MODES, Tolerance, assert_close};
use serde_json::{Value, json};

use super::walk::active;
use super::{Studio, color_at, difference, effect, on_plain, rectangle, scene_of, with};

/// A square of 32 units about the middle of the frame, whose red grows from 0 to 1 along its own x.
fn turned_ramp(degrees: f32, edge: &str, effects: &Value) -> Value {
    let (sin, cos) = degrees.to_radians().sin_cos();
    let sprite = json!({"type": "sprite", "rect": [-16, -16, 32, 32], "image": "slope.png"});
    let transform = [cos, sin, -sin, cos, 40.0, 40.0];
    scene_of(
        [80, 80],
        json!({"type": "chain", "transform": transform, "edge": edge, "effects": effects, "nodes": [sprite]}),
    )
}

fn studio() -> Studio {
    let studio = Studio::vulkan();
    super::paint([32, 1], |x, _| [x / 32.0, 0.5, 0.0, 1.0])
        .save(studio.folder.path().join("slope.png"))
        .unwrap();
    studio
}

#[test]
fn clamp_and_mirror_act_at_the_turned_sides() {
    let mut studio = studio();
    studio.shader("near.frag", "", "pp_tap(source, vec2(0.0))");
    let declared = json!([{"shader": "near.frag", "reach": 10, "read_radius": 1}]);
    for (effects, mode) in [declared, json!([{"shader": "near.frag", "reach": 10}])].iter().zip(MODES) {
        for (edge, degrees) in [("clamp", 25.0f32), ("mirror", 25.0), ("clamp", 200.0), ("mirror", -45.0)] {
            let picture = studio.play(&turned_ramp(degrees, edge, effects), mode, Rotation::None);
            let (sin, cos) = degrees.to_radians().sin_cos();
            for (x, y, _) in picture.0.enumerate_pixels() {
                let [dx, dy] = [x, y].map(|at| at as f32 - 39.5);
                let (u, v, got) = (cos * dx + sin * dy, cos * dy - sin * dx, color_at(&picture, x, y));
                let inside = u.clamp(-16.0, 16.0);
                let red = (if edge == "clamp" { inside } else { 2.0 * inside - u } + 16.0) / 32.0;
                let right = match u.abs().max(v.abs()) {
                    ..25.9 => (got[0] - red).abs() < 0.05 && got[3] > 0.99,
                    26.1.. => got[3] == 0.0,
                    _ => true,
                };
                assert!(right, "{edge} at {degrees} degrees: {got:?} at {x}, {y}");
            }
        }
    }
}

#[test]
fn nothing_pops_as_a_chain_with_a_repeated_edge_begins_to_turn() {
    let mut studio = studio();
    for name in ["blur", "glow", "wave", "sharpen", "directional_blur", "bloom"] {
        for edge in ["clamp", "mirror"] {
            let [upright, turned] = [0.0, 0.05].map(|degrees| {
                studio.render(&with(
                    turned_ramp(degrees, edge, &json!([active(name)])),
                    "clip",
                    [-19, -19, 38, 38],
                ))
            });
            assert_close(
                &format!("{name} {edge} turning"),
                &turned,
                &upright,
                Tolerance { max: 4, mean: 0.3 },
            );
        }
    }
}

#[test]
fn a_camera_chain_mirrors_under_blurs_and_clamps_under_shaders() {
    let mut studio = Studio::vulkan();
    let line = [rectangle([0.0, 0.0, 2.0, 32.0], [1.0; 4])];
    for (name, edge, other) in
        [("blur", "mirror", "clamp"), ("directional_blur", "mirror", "clamp"), ("wave", "clamp", "mirror")]
    {
        let scene = on_plain([32, 32], [0.0; 3], &line, json!([active(name)]));
        let default = studio.render(&scene);
        assert_eq!(default, studio.render(&with(scene.clone(), "edge", edge)), "{name}");
        assert!(difference(&default, &studio.render(&with(scene, "edge", other))) > 30, "{name}");
    }
}

#[test]
fn lengths_have_no_range_that_a_transform_could_need() {
    let mut studio = Studio::vulkan();
    let lengths = [
        ("blur", "sigma"),
        ("glow", "sigma"),
        ("outline", "width"),
        ("bloom", "radius"),
        ("pixelate", "size"),
        ("directional_blur", "distance"),
        ("chromatic_aberration", "amount"),
    ];
    for (name, length) in lengths {
        let [unit, small, large] = [1.0f32, 1.0 / 8192.0, 1024.0].map(|scale| {
            let sprite = rectangle([16.0, 16.0, 16.0, 16.0].map(|pixels| pixels / scale), [1.0; 4]);
            let effects = [effect(name, json!({length: 8.0 / scale}))];
            let transform = [scale, 0.0, 0.0, scale, 0.0, 0.0];
            studio.render(&scene_of(
                [48, 48],
                json!({"type": "chain", "transform": transform, "effects": effects, "nodes": [sprite]}),
            ))
        });
        for other in [small, large] {
            assert_close(&format!("{name} in other units"), &other, &unit, Tolerance { max: 2, mean: 0.1 });
        }
    }
}
