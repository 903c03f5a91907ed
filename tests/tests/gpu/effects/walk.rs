//! What holds for every built-in.

use image::imageops::crop_imm;
use ppgraph::{Effect, Optimizations, Options, Rotation};
use ppgraph_player::{Backend, Bitmap, HostOptions, Mode};
use ppgraph_tests::{Rig, Tolerance, assert_no_faults, compare};
use serde_json::{Value, json};

use super::{AT, FRAME, ROUNDING, SIZE, Studio, TRANSITIONS, difference, effect, halved, on_subject, with};

/// Filtering is good to about 8 bits, and its errors depend on where a layer lies in its page.
const RESAMPLED: Tolerance = Tolerance { max: 5, mean: 0.3 };

/// They move what is there anywhere within the bounds.
const BENDING: [&str; 2] = ["crt", "lens_distortion"];

/// Parameters with which an effect changes nothing.
fn neutral(name: &str) -> Value {
    match name {
        "saturate" | "brightness" | "contrast" | "opacity" => json!({"amount": 1}),
        "hue_rotate" | "color_matrix" | "blur" => json!({}),
        "drop_shadow" => json!({"color": [0, 0, 0, 0]}),
        "bloom" => json!({"intensity": 0}),
        "zoom_blur" | "directional_blur" => json!({"distance": 0}),
        "outline" => json!({"width": 0}),
        "glow" => json!({"strength": 0}),
        _ if name == "dissolve" || TRANSITIONS.contains(&name) => json!({"progress": 0}),
        "pixelate" => json!({"size": 1}),
        "crt" => json!({"curvature": 0, "scanlines": 0, "grille": 0, "vignette": 0}),
        "wave" => json!({"amplitude": [0, 0]}),
        "shockwave" => json!({"amplitude": 0}),
        "displacement" => json!({"scale": [0, 0]}),
        "glitch" => json!({"shift": 0, "split": 0}),
        _ => json!({"amount": 0}),
    }
}

/// The effect doing something, with a reach that fits the frame.
pub fn active(name: &str) -> Value {
    let params = match name {
        "saturate" | "brightness" | "contrast" | "opacity" => json!({"amount": 0.6}),
        "hue_rotate" => json!({"degrees": 100}),
        _ if name.starts_with("tone_map") => json!({"srgb_in": true, "srgb_out": true}),
        "color_matrix" => json!({"matrix": [0, 1, 0, 0, 0, 0, 0, 1, 0, 0.1, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0]}),
        "blur" => json!({"sigma": 3}),
        "drop_shadow" => json!({"sigma": 2, "offset": [7, -4]}),
        "bloom" => json!({"radius": 24, "threshold": 0.4, "intensity": 1}),
        "glow" => json!({"sigma": 3}),
        "outline" => json!({"width": 5.5}),
        "zoom_blur" | "directional_blur" => json!({"distance": 12}),
        "shockwave" => json!({"radius": 16, "width": 24, "amplitude": 4}),
        "glitch" => json!({"density": 0.7, "band": 5}),
        _ => json!({}),
    };
    effect(name, params)
}

/// The strongest level beyond the effect's reach from the subject. The bounds are the whole frame, so that
/// the library's own cut hides nothing.
fn beyond_reach(studio: &mut Studio, name: &str, scene: &Value) -> u8 {
    let roomy = with(scene.clone(), "bounds", [0, 0, FRAME[0], FRAME[1]]);
    let scene = if BENDING.contains(&name) || TRANSITIONS.contains(&name) { scene } else { &roomy };
    let reach = studio.scene(scene).chains[0].effects[0].instance.reach();
    let within = |axis: usize, at: u32, before: f32, after: f32| {
        (AT[axis] - before.ceil() as u32..AT[axis] + SIZE[axis] + after.ceil() as u32).contains(&at)
    };
    let picture = studio.render(scene);
    let outside = picture.0.enumerate_pixels().filter(|&(x, y, _)| {
        !within(0, x, reach.left, reach.right) || !within(1, y, reach.top, reach.bottom)
    });
    outside.flat_map(|(.., pixel)| pixel.0).max().unwrap()
}

#[test]
fn each_is_neutral_keeps_its_reach_fades_and_fuses() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    let mut unfused =
        Studio::on(Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() }));
    let (mut studio, mut faults) = (Studio::vulkan(), Vec::new());
    let plain = studio.render(&on_subject(json!([])));
    for name in Effect::builtin_names() {
        let mut check = |what: &str, got: &Bitmap, want: &Bitmap, tolerance| {
            faults.extend(compare(&format!("{name} {what}"), got, want, tolerance).err());
        };
        let scene = on_subject(json!([active(name)]));
        let full = studio.render(&scene);
        let idle = studio.render(&on_subject(json!([effect(name, neutral(name))])));
        check("neutral", &idle, &plain, Tolerance { max: 1, mean: 0.01 });
        let faded = studio.render(&with(scene.clone(), "opacity", 0.5));
        check("at half opacity", &faded, &halved(&full), Tolerance { max: 1, mean: 0.2 });
        let between = on_subject(json!([effect("invert", json!({})), active(name), active("saturate")]));
        check("fused", &studio.render(&between), &unfused.render(&between), RESAMPLED);

        let (change, beyond) = (difference(&full, &plain), beyond_reach(&mut studio, name, &scene));
        // Only bloom adds light, and that has no alpha.
        let premultiplied = full.0.pixels().zip(plain.0.pixels()).all(|(pixel, before)| match name {
            "bloom" => pixel[3] == before[3],
            _ => pixel.0.iter().all(|level| level.saturating_sub(1) <= pixel[3]),
        });
        if change < 16 || beyond > 1 || !premultiplied {
            faults.push(format!(
                "{name}: changes {change}, draws {beyond} too far, premultiplied: {premultiplied}"
            ));
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn each_is_the_same_inline_turned_in_floats_and_partly_off_screen() {
    let (mut studio, mut faults) = (Studio::vulkan(), Vec::new());
    for name in Effect::builtin_names() {
        let scene = on_subject(json!([active(name)]));
        let full = studio.render(&scene);
        let mut check = |what: &str, got: Bitmap, want: &Bitmap, tolerance| {
            faults.extend(compare(&format!("{name} {what}"), &got, want, tolerance).err());
        };
        check("inline and turned", studio.play(&scene, Mode::Inline, Rotation::Cw90), &full, RESAMPLED);

        // On a float layer colour may pass white; a last stage in 8 bits cuts it as the others were cut.
        studio.shader("clamp.frag", "", "clamp(texture(source, uv), 0.0, 1.0)");
        let clamp = json!({"shader": "clamp.frag", "alpha": "straight"});
        let float = with(on_subject(json!([active(name), clamp])), "format", "rgba16_float");
        // Half floats round otherwise, which tips a threshold here and there: by one of dither's steps.
        let tipped = ["dither", "fxaa"].contains(&name);
        check(
            "in floats",
            studio.render(&float),
            &full,
            if tipped { Tolerance { max: 51, mean: 0.02 } } else { RESAMPLED },
        );

        let mut cropped = scene;
        cropped["size"] = json!([44, 41]);
        let corner = Bitmap(crop_imm(&full.0, 0, 0, 44, 41).to_image());
        check("partly off screen", studio.render(&cropped), &corner, ROUNDING);
    }
    assert_no_faults(&faults);
}

#[test]
fn those_that_read_one_pixel_cost_no_draw() {
    const WIDE: &str = "blur drop_shadow bloom fxaa sharpen chromatic_aberration zoom_blur directional_blur \
        lens_distortion outline glow pixelate crt wave shockwave displacement glitch hologram push";
    let mut studio = Studio::vulkan();
    let mut draws = |effects: Value| {
        studio.render(&on_subject(effects));
        studio.rig.host.context().stats().draws
    };
    let least = draws(json!([]));
    let names: Vec<_> =
        Effect::builtin_names().filter(|name| !WIDE.split(' ').any(|wide| wide == *name)).collect();
    for run in names.chunks(6) {
        // The first of a run may read anywhere, so it proves nothing.
        assert_eq!(draws(["sepia"].iter().chain(run).map(|name| active(name)).collect()), least, "{run:?}");
    }
}

#[test]
fn each_is_in_the_reference_with_its_parameters_and_its_picture() {
    let docs = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("docs");
    let page = std::fs::read_to_string(docs.join("effects.md")).unwrap();
    for name in Effect::builtin_names() {
        let row = page.lines().find(|line| line.contains(&format!("(images/{name}.png)"))).expect(name);
        assert!(docs.join(format!("images/{name}.png")).exists(), "{name}");
        let effect = Effect::builtin(name).unwrap();
        assert!(effect.textures().all(|texture| row.contains(&format!("texture `{texture}`"))), "{name}");
        for parameter in effect.parameters().iter().filter(|p| p.default.len() <= 4) {
            let values: Vec<_> = parameter.default.iter().map(f32::to_string).collect();
            let setting = format!("`{}={}`", parameter.name, values.join(","));
            assert!(row.contains(&setting), "{name} lacks {setting}");
        }
    }
}

pub fn matches_vulkan(mut other: Studio) {
    let mut vulkan = Studio::vulkan();
    let faults = Effect::builtin_names().filter_map(|name| {
        let scene = on_subject(json!([active(name)]));
        compare(&format!("{name} on GL"), &other.render(&scene), &vulkan.render(&scene), RESAMPLED).err()
    });
    assert_no_faults(&faults.collect::<Vec<_>>());
}
