//! Round clips, side layers and repeating edges, under transforms that the reference cannot draw.

use kurbo::{Affine, Point, Rect, RoundedRect, Shape};
use ppgraph::{Optimizations, Options, Rotation, Stats};
use ppgraph_player::bench::Workload;
use ppgraph_player::{Backend, HostOptions, Mode, Player, Scene};
use ppgraph_tests::{MODES, Rig, Tolerance, compare};
use serde_json::{Value, json};

fn about_the_middle(linear: Affine) -> Affine {
    Affine::translate((32.0, 32.0)) * linear
}

fn stats(rig: &mut Rig, scene: Scene, frames: u32) -> Stats {
    let mut player = Player::new(scene, &mut *rig.host, Rotation::None).unwrap().retaining(frames > 1);
    (0..frames).for_each(|_| _ = player.play(Mode::Planned).unwrap());
    player.host().context().stats()
}

#[test]
fn a_round_clip_keeps_of_each_pixel_what_it_covers_under_any_transform() {
    let mut rig = Rig::vulkan();
    for (linear, unit) in [
        (Affine::rotate(0.5), 1.0),
        (Affine::rotate(2.0) * Affine::scale_non_uniform(1.6, -0.7), 1.0),
        (Affine::skew(0.5, 0.0), 1.0),
        (Affine::translate((0.3, 0.6)), 1.0),
        (Affine::rotate(1.0), 1e-3),
        (Affine::rotate(1.0), 1e4),
    ] {
        let transform = about_the_middle(linear * Affine::scale(1.0 / unit));
        let (clip, radii) =
            (Rect::new(-14.0, -18.0, 14.0, 18.0).scale_from_origin(unit), [12.0, 0.0, 4.0, 9.0]);
        let [a, b, c, d] = radii.map(|radius| radius * unit);
        let all = [-40.0, -40.0, 80.0, 80.0].map(|length| length * unit);
        let chain = json!({
            "type": "chain", "transform": transform.as_coeffs(), "nodes": [{"type": "sprite", "rect": all}],
            "clip": [clip.x0, clip.y0, clip.width(), clip.height()], "clip_radius": [a, b, c, d],
        });
        let (shape, to_local) = (RoundedRect::from_rect(clip, (a, b, c, d)), transform.inverse());
        for mode in MODES {
            let picture = rig.render(&json!({"size": [64, 64], "nodes": [chain]}), mode);
            for (x, y, pixel) in picture.0.enumerate_pixels() {
                let along = |start: u32, step: u32| f64::from(start) + (f64::from(step) + 0.5) / 12.0;
                let inside =
                    |&at: &u32| shape.contains(to_local * Point::new(along(x, at % 12), along(y, at / 12)));
                let covered = (0..144).filter(inside).count() as f64 / 144.0;
                let got = f64::from(pixel[0]) / 255.0;
                assert!(
                    (got - covered).abs() < 0.14,
                    "{got} at {x}, {y}, and not {covered}, under {transform:?}"
                );
            }
        }
    }
}

#[test]
fn round_corners_take_no_pass_draw_or_memory_even_among_square_ones() {
    let context = Options { optimizations: Optimizations::all() - Optimizations::FUSE, ..Options::default() };
    for mut rig in [Rig::vulkan(), Rig::new(Backend::Gl, HostOptions { context, ..HostOptions::default() })] {
        let costs = [usize::MAX, 1, 2].map(|every| {
            let mut workload = Workload::named("frosted-200").unwrap();
            let nodes = workload.document["nodes"].as_array_mut().unwrap().iter_mut();
            let panels = nodes.filter(|node| node["type"] == "chain").enumerate();
            panels.filter(|(index, _)| (index + 1) % every == 0).for_each(|(index, panel)| {
                panel["clip_radius"] = (4 + index % 9).into();
            });
            let Stats { render_passes, draws, transient_bytes, .. } =
                stats(&mut rig, workload.scene().unwrap(), 1);
            (render_passes, draws, transient_bytes)
        });
        assert_eq!(costs, [costs[0]; 3]);
    }
}

#[test]
fn a_turned_frosted_panel_has_a_smooth_edge_on_both_sides_of_its_outline() {
    let chain = json!({
        "type": "chain", "transform": about_the_middle(Affine::rotate(0.4)).as_coeffs(),
        "bounds": [-20, -20, 40, 40], "clip_radius": 2, "backdrop": [{"effect": "invert"}],
    });
    let picture = Rig::vulkan().render(&json!({"size": [64, 64], "nodes": [chain]}), Mode::Planned);
    let area = picture.0.pixels().map(|pixel| f64::from(pixel[0]) / 255.0).sum::<f64>();
    let expected = 1600.0 - 4.0 * (4.0 - std::f64::consts::PI);
    assert!((area - expected).abs() < 2.0, "it covers {area} pixels, and not {expected}");
}

fn masked_cards(count: u32, moving: &str) -> Value {
    let sprite = |name: &str, x: u32, image: &str| {
        let speed = if name == moving { 0.01 } else { 0.0 };
        json!({"type": "sprite", "rect": [x, 4, 12, 12], "image": image, "velocity": [0, speed]})
    };
    let card = |index: u32| {
        json!({
            "type": "chain", "bounds": [14 * index, 4, 12, 13], "nodes": [sprite("card", 14 * index, "assets/card.png")],
            "mask": {"nodes": [sprite("mask", 14 * index, "assets/orb.png")]},
        })
    };
    json!({"size": [14 * count, 20], "nodes": Vec::from_iter((0..count).map(card))})
}

#[test]
fn side_layers_share_the_page_of_their_chains_and_are_kept_by_themselves() {
    let mut rig = Rig::vulkan();
    for (frames, moving, expected) in
        [(1, "", (2, 0)), (8, "", (1, 40)), (8, "mask", (2, 20)), (8, "card", (2, 20))]
    {
        let scene = rig.scene(&masked_cards(20, moving));
        let stats = stats(&mut rig, scene, frames);
        assert_eq!(
            (stats.render_passes, stats.kept_chains, stats.draws),
            (expected.0, expected.1, 1),
            "{moving}"
        );
    }
}

/// A whole number of copies away, a shader finds what it would at its own pixel.
#[test]
fn what_repeats_does_so_along_the_sides_of_a_turned_chain() {
    let mut rig = Rig::vulkan();
    let orb = json!({"type": "sprite", "rect": [-20, -12, 30, 24], "image": "assets/orb.png"});
    let ground = json!({"type": "sprite", "rect": [-20, -16, 40, 32], "color": [0, 0.5, 0, 1]});
    let scene = |keys: Value| {
        let mut chain = json!({
            "type": "chain", "transform": about_the_middle(Affine::rotate(0.6)).as_coeffs(),
            "bounds": [-20, -16, 40, 32], "clip": [-20, -16, 40, 32], "clip_radius": 1,
        });
        chain.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        json!({"size": [64, 64], "nodes": [chain]})
    };
    let edge = |[x, y]: [f64; 2]| {
        let shift = json!({"shader": "assets/shift.frag", "params": {"u_shift": [x, y], "u_size": [1, 1]}});
        scene(json!({"edge": "repeat", "effects": [shift], "nodes": [ground, orb]}))
    };
    let texture = |shift: [f64; 2]| {
        let textures = json!({"u_other": {"nodes": [ground, orb], "wrap": "repeat"}});
        scene(
            json!({"effects": [{"shader": "assets/overlay.frag", "params": {"u_shift": shift}, "textures": textures}]}),
        )
    };
    for make in [&edge as &dyn Fn([f64; 2]) -> Value, &texture] {
        let near = rig.render(&make([0.5, 0.5]), Mode::Planned);
        // The four copies meet in the middle, with no gap.
        assert!((28..36).all(|at| near.0[(at, 32)][1] > 90 && near.0[(32, at)][1] > 90));
        for mode in MODES {
            let far = rig.render(&make([-6.5, 11.5]), mode);
            compare("far copies", &far, &near, Tolerance { max: 2, mean: 0.1 }).unwrap();
        }
    }
}

#[test]
fn no_edge_fills_the_box_around_a_turned_image() {
    let mut rig = Rig::vulkan();
    for effects in [json!([]), json!([{"effect": "sepia"}])] {
        let [expected, others @ ..] = ["transparent", "clamp", "mirror", "repeat"].map(|edge| {
            let chain = json!({
                "type": "chain", "transform": about_the_middle(Affine::rotate(0.6)).as_coeffs(), "edge": edge,
                "image": "assets/card.png", "bounds": [-20, -16, 40, 32], "effects": effects,
            });
            rig.render(&json!({"size": [64, 64], "nodes": [chain]}), Mode::Planned)
        });
        others.iter().for_each(|got| {
            compare("turned image", got, &expected, Tolerance { max: 0, mean: 0.0 }).unwrap()
        });
    }
}
