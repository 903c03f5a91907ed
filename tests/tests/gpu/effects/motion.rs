//! Effects on what moves, turns and scales, and as time goes by.

use std::f32::consts::TAU;

use ppgraph::Rotation;
use ppgraph_player::{Mode, Player};
use ppgraph_tests::{Tolerance, assert_close};
use serde_json::json;

use super::{
    Studio, at_time, color_at, difference, effect, halved, on_plain, on_subject, rectangle, scene_of, with,
};

#[test]
fn a_turning_sprite_fades_as_a_whole_and_keeps_its_dissolve_pattern() {
    let mut studio = Studio::vulkan();
    let mut render = |degrees: f32, scale: f32, opacity: f32| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        let effects = json!([
            effect("dissolve", json!({"size": 14, "edge": 0})),
            effect("outline", json!({"width": 2, "color": [0, 1, 0, 1]})),
            effect("glow", json!({"sigma": 2, "color": [0, 0, 1, 1]})),
        ]);
        let transform = [scale * cos, scale * sin, -scale * sin, scale * cos, 100.0, 100.0];
        let nodes = [rectangle([-20.0, -16.0, 40.0, 32.0], [1.0, 0.0, 0.0, 1.0])];
        let chain = json!({"type": "chain", "transform": transform, "opacity": opacity, "effects": effects, "nodes": nodes});
        studio.render(&scene_of([200, 200], chain))
    };
    let upright = render(0.0, 3.0, 1.0);
    for (degrees, scale) in [(30.0f32, 1.5), (135.0, 2.5), (-90.0, 2.0)] {
        let turned = render(degrees, scale, 1.0);
        assert_close(
            "faded whole",
            &render(degrees, scale, 0.5),
            &halved(&turned),
            Tolerance { max: 1, mean: 0.2 },
        );

        // Sprite, outline and glow each have a channel, which must cover what it covers upright.
        let (sin, cos) = degrees.to_radians().sin_cos();
        let (mut wrong, mut covered) = ([0.0; 3], [0.0; 3]);
        for (x, y, _) in turned.0.enumerate_pixels() {
            let [dx, dy] = [x, y].map(|at| (at as f32 - 99.5) * 3.0 / scale);
            let [u, v] =
                [cos * dx + sin * dy, cos * dy - sin * dx].map(|at| (at + 100.0).clamp(0.0, 199.0) as u32);
            let (got, want) = (color_at(&turned, x, y), color_at(&upright, u, v));
            for n in 0..3 {
                wrong[n] += (got[n] - want[n]).abs();
                covered[n] += want[n];
            }
        }
        let area = 40.0 * 32.0 * scale * scale;
        assert!((0.3..0.85).contains(&(covered[0] / area)), "part of it has dissolved: {covered:?}");
        let shares: [f32; 3] = std::array::from_fn(|n| wrong[n] / covered[n]);
        assert!(shares[0] < 0.06 && shares[1] < 0.2 && shares[2] < 0.2, "{degrees} degrees: {shares:?}");
    }
}

#[test]
fn a_blurred_edge_is_close_to_a_gaussians_on_every_grid() {
    let mut studio = Studio::vulkan();
    // Just below and at each sigma from which the grid is coarser, or is reached in another way.
    for sigma in [2.2f32, 2.25, 3.9, 4.0, 5.9, 6.0, 15.9, 16.0] {
        let weight = |distance: i32| (-(distance as f32 / sigma).powi(2) / 2.0).exp();
        let total: f32 = (-80..=80).map(weight).sum();
        // The edge takes each place within a texel of the two finest grids.
        for edge in 80..84 {
            let white = rectangle([0.0, 0.0, edge as f32, 2.0], [1.0; 4]);
            let effects = json!([effect("blur", json!({"sigma": sigma}))]);
            let picture = studio.render(&on_plain([160, 2], [0.0; 3], &[white], effects));
            for x in 0..160 {
                let want = (-80..=80).filter(|distance| x + distance < edge).map(weight).sum::<f32>() / total;
                let levels = 255.0 * (color_at(&picture, x as u32, 0)[0] - want).abs();
                // The 8-bit images on the way round by up to one more.
                assert!(levels < 3.0, "sigma {sigma}: {levels} levels off at {x}, with the edge at {edge}");
            }
        }
    }
}

#[test]
fn a_moving_line_under_a_wide_blur_keeps_its_energy_and_its_shape() {
    const GAIN: f32 = 64.0;
    let mut studio = Studio::vulkan();
    for (axis, width) in [(0, 2.0), (1, 2.0), (0, 1.0)] {
        let (mut size, mut rect, mut velocity) = ([2; 2], [0.0, 0.0, 2.0, 2.0], [0; 2]);
        (size[axis], rect[axis], rect[axis + 2], velocity[axis]) = (560, 260.0, width, 1);
        let line = json!({"type": "sprite", "rect": rect, "velocity": velocity});
        let effects =
            json!([effect("blur", json!({"sigma": 60})), effect("brightness", json!({"amount": GAIN}))]);
        let scene = studio.scene(&with(on_plain(size, [0.0; 3], &[line], effects), "format", "rgba16_float"));
        let mut player = Player::new(scene, &mut *studio.rig.host, Rotation::None).unwrap();
        for frame in 0..17u8 {
            player.play(Mode::Planned).unwrap();
            let (picture, centre) = (player.picture().unwrap(), 260.0 + width / 2.0 + f32::from(frame));
            let mut energy = 0.0;
            for at in 0..560 {
                let got = color_at(&picture, [at, 0][axis], [0, at][axis])[0];
                let want = GAIN * width * (-((at as f32 + 0.5 - centre) / 60.0).powi(2) / 2.0).exp()
                    / (60.0 * TAU.sqrt());
                assert!((got - want).abs() < 3.0 / 255.0, "frame {frame}: {got} at {at}, not {want}");
                energy += got / GAIN / width;
            }
            assert!((energy - 1.0).abs() < 0.01, "frame {frame}: {energy}");
        }
    }
}

#[test]
fn animation_is_the_same_after_ten_days_and_seamless_where_its_phase_wraps() {
    // Just over ten days, and a whole number of periods of all that moves.
    const LATER: f64 = 424.0 * 2039.0;
    let mut studio = Studio::vulkan();
    for name in
        ["color_cycle", "shine", "scanlines", "wave", "hologram", "film_grain", "glitch", "displacement"]
    {
        let params = match name {
            "film_grain" | "glitch" => json!({"rate": 60}),
            "displacement" => json!({"speed": [0.5, 1]}),
            _ => json!({"speed": 0.5}),
        };
        let scene = on_subject(json!([effect(name, params)]));
        let mut render = |time: f64| studio.render(&at_time(scene.clone(), time));
        // An `f32` cannot tell these two moments apart after ten days.
        let [now, next] = [0.105, 0.122].map(|time| {
            let (early, late) = (render(time), render(time + LATER));
            assert_close(&format!("{name} after ten days"), &late, &early, Tolerance { max: 1, mean: 0.01 });
            late
        });
        assert!(difference(&now, &next) > 1, "{name} stands still");
        if !["film_grain", "glitch", "displacement"].contains(&name) {
            let wrap = if name == "shine" { 1.0 } else { 2.0 };
            assert!(difference(&render(wrap - 1e-5), &render(wrap + 1e-5)) <= 1, "{name} jumps");
        }
    }
}
