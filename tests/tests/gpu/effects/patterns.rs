//! Built-ins that have no short formula, by the properties that define them.

use ppgraph_player::Bitmap;
use ppgraph_tests::{Tolerance, assert_close};
use serde_json::{Value, json};

use super::{Studio, at_time, color_at, effect, on_plain, on_subject, paint, rectangle, scene_of, with};

const WHITE: [f32; 4] = [1.0; 4];

fn reds(picture: &Bitmap) -> Vec<f32> {
    picture.0.pixels().map(|pixel| f32::from(pixel[0]) / 255.0).collect()
}

fn mean(values: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = values.len() as f32;
    values.sum::<f32>() / count
}

fn on_grey(name: &str, params: Value, grey: f32) -> Value {
    on_plain([64, 64], [grey; 3], &[], json!([effect(name, params)]))
}

#[test]
fn an_outline_around_one_pixel_is_a_solid_disc() {
    let mut studio = Studio::vulkan();
    let mut check = |width: f32, [a, b, c, d]: [f32; 4], side: u32| {
        let (middle, determinant) = (side as f32 / 2.0, a * d - b * c);
        let outline = effect("outline", json!({"width": width}));
        let dot = rectangle([-0.05, -0.05, 0.1, 0.1], WHITE);
        let dot =
            if [a, b, c, d] == [1.0, 0.0, 0.0, 1.0] { rectangle([-0.5, -0.5, 1.0, 1.0], WHITE) } else { dot };
        let transform = [a, b, c, d, middle, middle];
        let chain = json!({"type": "chain", "transform": transform, "effects": [outline], "nodes": [dot]});
        let picture = studio.render(&scene_of([side; 2], chain));
        for (x, y, pixel) in picture.0.enumerate_pixels() {
            let [x, y] = [x, y].map(|at| at as f32 + 0.5 - middle);
            let away = ((d * x - c * y) / determinant).hypot((a * y - b * x) / determinant) - width;
            let (slack, edge) =
                (if a * c + b * d == 0.0 { 0.0 } else { 0.75 }, determinant.abs().sqrt().recip());
            let least = if away <= -slack {
                0.97
            } else if slack == 0.0 {
                0.9 - away / edge
            } else {
                0.0
            };
            let most = (1.1 - (away - slack) / edge).max(0.0);
            let alpha = f32::from(pixel[3]) / 255.0;
            assert!(
                (least..=most).contains(&alpha),
                "width {width} under {transform:?}: {alpha} at {x}, {y}"
            );
        }
    };
    for width in [1.0, 1.5, 2.0, 3.0, 7.0, 16.0, 32.0, 40.0] {
        check(width, [1.0, 0.0, 0.0, 1.0], 2 * width as u32 + 7);
    }
    check(10.0, [1.6, 1.2, -1.2, 1.6], 51);
    check(10.0, [2.0, 0.5, 0.8, 1.0], 61);
}

#[test]
fn fxaa_brings_a_jagged_edge_near_its_true_coverage() {
    let mut studio = Studio::vulkan();
    for slope in [0.12f32, -0.3, 5.0] {
        let (sin, cos) = slope.atan().sin_cos();
        let nodes = [rectangle([-99.0, 0.0, 198.0, 99.0], WHITE)];
        let half = json!({"type": "chain", "transform": [cos, sin, -sin, cos, 24.0, 24.2], "nodes": nodes});
        let exact = paint([48, 48], |x, y| {
            [(0.5 + ((y - 24.2) * cos - (x - 24.0) * sin) / cos.max(sin)).clamp(0.0, 1.0); 4]
        });
        let [jagged, smooth] = [0, 1].map(|amount| {
            let effects = json!([effect("fxaa", json!({"amount": amount}))]);
            let picture = studio.render(&on_plain([48, 48], [0.0; 3], std::slice::from_ref(&half), effects));
            mean(
                reds(&picture)
                    .iter()
                    .zip(reds(&Bitmap(exact.clone())))
                    .map(|(got, want)| (got - want).powi(2)),
            )
        });
        assert!(smooth < 0.35 * jagged, "slope {slope}: {smooth} from {jagged}");
    }
}

#[test]
fn grain_is_white_noise_that_changes_at_its_rate() {
    let mut studio = Studio::vulkan();
    let [first, held, next] = [1.01, 1.04, 1.05].map(|time| {
        let scene = at_time(on_grey("film_grain", json!({"amount": 0.3}), 0.5), time);
        reds(&studio.render(&scene)).into_iter().map(|red| red - 128.0 / 255.0).collect::<Vec<_>>()
    });
    assert_eq!(first, held);
    // The difference of two uniform numbers has a variance of 1/6.
    let product = |a: &[f32], b: &[f32]| mean(a.iter().zip(b).map(|(a, b)| a * b)) / (0.3 * 0.3 / 6.0);
    assert!(mean(first.iter().copied()).abs() < 0.006 && (product(&first, &first) - 1.0).abs() < 0.07);
    for other in [&next[..], &first[1..], &first[2..], &first[63..], &first[64..], &first[65..]] {
        assert!(product(&first, other).abs() < 0.06);
    }
}

#[test]
fn dither_keeps_the_mean_with_the_two_nearest_levels() {
    let mut studio = Studio::vulkan();
    for grey in [0.1, 0.3, 0.52, 0.97] {
        let got = reds(&studio.render(&on_grey("dither", json!({"levels": 4}), grey)));
        assert!(
            got.iter().all(|red| (red * 3.0 - (red * 3.0).round()).abs() < 0.01 && (red - grey).abs() < 0.34)
        );
        for (corner, side, slack) in [(0, 8, 0.005), (64 * 3 + 5, 8, 0.005), (2, 2, 0.05)] {
            let block = mean((0..side * side).map(|n| got[corner + n / side * 64 + n % side]));
            assert!((block - grey).abs() < slack, "{grey}: {block}");
        }
    }
}

#[test]
fn dissolve_takes_away_about_its_progress_behind_a_burning_rim() {
    let mut studio = Studio::vulkan();
    let mut before = vec![255; 64 * 64];
    for progress in [0.25, 0.5, 0.75, 1.0] {
        let params = json!({"progress": progress, "size": 8, "color": [1, 0, 0]});
        let picture = studio.render(&on_grey("dissolve", params, 0.0));
        let alphas: Vec<_> = picture.0.pixels().map(|pixel| pixel[3]).collect();
        let gone = 1.0 - mean(alphas.iter().map(|&alpha| f32::from(alpha) / 255.0));
        assert!((gone - progress).abs() <= 0.12 * f32::from(progress < 1.0), "{progress}: {gone}");
        assert!(alphas.iter().zip(&before).all(|(now, before)| now <= before));
        assert!(picture.0.pixels().all(|pixel| pixel[3] == 255 || pixel[0] == pixel[3]), "the edge burns");
        before = alphas;
    }
}

#[test]
fn color_replace_picks_one_hue() {
    let mut studio = Studio::vulkan();
    let params = json!({"hue": 350, "tolerance": 30, "color": [0, 0, 1], "keep_saturation": 1});
    for (own, want) in
        [([0.8, 0.3, 0.2], [0.2, 0.2, 0.8]), ([0.2, 0.8, 0.2], [0.2, 0.8, 0.2]), ([0.6; 3], [0.6; 3])]
    {
        let got =
            studio.render(&on_plain([1, 1], own, &[], json!([effect("color_replace", params.clone())])));
        assert!(
            color_at(&got, 0, 0).iter().zip(want).all(|(got, want)| (got - want).abs() < 0.01),
            "{own:?}"
        );
    }
}

#[test]
fn a_crt_bulges_and_has_rows_a_grille_and_dark_corners() {
    let mut studio = Studio::vulkan();
    let mut only = |part: &str, amount: f32| {
        let mut params = json!({"curvature": 0, "scanlines": 0, "grille": 0, "vignette": 0});
        params[part] = amount.into();
        studio.render(&on_grey("crt", params, 0.4))
    };
    let curved = only("curvature", 0.25);
    for (x, y, pixel) in curved.0.enumerate_pixels() {
        let [u, v] = [x, y].map(|at| ((at as f32 + 0.5) / 32.0 - 1.0).abs());
        let beyond = 32.0 * ((u * (1.0 + 0.25 * v * v)).max(v * (1.0 + 0.25 * u * u)) - 1.0);
        assert!(
            (f32::from(pixel[0]) - 102.0 * (1.0 - beyond).clamp(0.0, 1.0)).abs() < 1.0 && pixel[3] == 255
        );
    }
    let (rows, grille, corners) = (only("scanlines", 1.0), only("grille", 1.0), only("vignette", 1.0));
    for at in 0..64 {
        assert!(rows.0[(9, at)][1].abs_diff([127, 32, 32][at as usize % 3]) <= 1);
        assert!(
            (0..3).all(|n| grille.0[(at, 9)][n].abs_diff(if at as usize % 3 == n { 127 } else { 32 }) <= 1)
        );
    }
    assert!(corners.0[(32, 32)][0] == 102 && corners.0[(0, 0)][0] < 3);
}

#[test]
fn a_glitch_moves_some_bands_within_its_shift_and_splits_colours() {
    let mut studio = Studio::vulkan();
    let mut centres = |params: Value, channel: usize| -> Vec<f32> {
        let line = rectangle([12.0, 0.0, 1.0, 400.0], WHITE);
        let picture =
            studio.render(&on_plain([25, 400], [0.0; 3], &[line], json!([effect("glitch", params)])));
        let centre = |y| (0..25).map(|x| (x as f32 - 12.0) * color_at(&picture, x, y)[channel]).sum();
        (0..400).map(centre).collect()
    };
    let torn = centres(json!({"shift": 8, "split": 0, "density": 0.4, "band": 6}), 1);
    let share = mean(torn.iter().map(|moved| f32::from(moved.abs() > 0.05)));
    assert!((0.3..0.6).contains(&share), "{share}");
    let [least, most] = [f32::min, f32::max].map(|pick| torn.iter().copied().fold(0.0, pick));
    assert!((-8.1..-5.0).contains(&least) && (5.0..8.1).contains(&most), "{least} to {most}");
    assert!(torn.chunks(2).all(|rows| rows[0] == rows[1]), "the thinnest band is a third of `band`");
    for (channel, moved) in [(0, 3.0), (2, -3.0)] {
        let split = centres(json!({"shift": 0, "split": 3, "density": 1}), channel);
        assert!(split.iter().all(|centre| (centre - moved).abs() < 0.05));
    }
}

#[test]
fn a_hologram_is_translucent_lined_and_of_one_hue() {
    let mut studio = Studio::vulkan();
    let params = json!({"color": [0, 1, 0], "jitter": 0, "spacing": 4, "speed": 0});
    let plain = studio.render(&on_subject(json!([])));
    let picture = studio.render(&on_subject(json!([effect("hologram", params.clone())])));
    for (got, own) in picture.0.pixels().zip(plain.0.pixels()) {
        assert!(got[0] == got[2] && got[1] == got[3] && got[3] <= own[3] && (got[3] > 0 || own[3] < 16));
    }
    let [dark, light] = [0.1, 0.5].map(|grey| studio.render(&on_grey("hologram", params.clone(), grey)));
    let [on_line, between, dim] =
        [(&light, 32), (&light, 34), (&dark, 32)].map(|(picture, y)| color_at(picture, 9, y)[3]);
    assert!((between / on_line - 0.55).abs() < 0.02 && dim < 0.5 * on_line);
}

#[test]
fn huge_bounds_cost_taps_no_precision() {
    let mut studio = Studio::vulkan();
    for name in ["outline", "sharpen", "fxaa", "directional_blur", "bloom"] {
        let scene = on_subject(json!([effect(name, json!({}))]));
        let [small, huge] = [300.0, 1e8]
            .map(|far| studio.render(&with(scene.clone(), "bounds", [-far, -far, 2.0 * far, 2.0 * far])));
        assert_close(&format!("{name} in huge bounds"), &huge, &small, Tolerance { max: 1, mean: 0.01 });
    }
}
