//! Bloom and tone mapping, on light that is brighter than white.

use std::rc::Rc;

use ppgraph::{ChainDesc, Effect, Format, Picture, Rotation, State, View};
use ppgraph_player::Bitmap;
use ppgraph_tests::engine::scenes::{chain, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup};
use ppgraph_tests::{MODES, assert_close};
use serde_json::{Value, json};

use super::walk::active;
use super::{ROUNDING, Studio, color_at, difference, effect, on_plain, rectangle, scene_of, with};

fn in_floats(scene: Value) -> Value {
    with(scene, "format", "rgba16_float")
}

fn gain(amount: f32) -> Value {
    effect("brightness", json!({"amount": amount}))
}

#[test]
fn bloom_spreads_what_passes_the_threshold_evenly_and_as_far_as_its_radius() {
    let mut studio = Studio::vulkan();
    let mut halo = |light: f32, radius: f32, x: f32| {
        let bloom = effect("bloom", json!({"threshold": 1, "softness": 0, "intensity": 1, "radius": radius}));
        let spot = rectangle([x, 60.0, 8.0, 8.0], [1.0; 4]);
        // The last gain keeps the spot itself below white.
        let effects = json!([gain(light), bloom, gain(0.125)]);
        studio.render(&in_floats(on_plain([128, 128], [0.0; 3], &[spot], effects)))
    };
    let moments = |picture: Bitmap| {
        let sum = |weight: &dyn Fn(f32) -> f32| -> f32 {
            picture
                .0
                .enumerate_pixels()
                .map(|(x, _, pixel)| weight(x as f32 + 0.5) * f32::from(pixel[0]))
                .sum()
        };
        let (total, middle) = (sum(&|_| 1.0), sum(&|x| x) / sum(&|_| 1.0));
        (total * 8.0 / 255.0 / 64.0, middle, (sum(&|x| (x - middle).powi(2)) / total).sqrt())
    };
    let (dim, _, own_width) = moments(halo(1.0, 48.0, 60.0));
    assert!((dim - 1.0).abs() < 0.01, "{dim}");
    let mut narrower = own_width;
    for radius in [12.0, 24.0, 48.0] {
        let (energy, _, width) = moments(halo(4.0, radius, 60.0));
        assert!(
            (energy / (4.0 + 3.0) - 1.0).abs() < 0.03 && width > 1.04 * narrower,
            "{radius}: {energy}, {width}"
        );
        narrower = width;
    }
    for x in [53.0, 55.0, 58.0] {
        let (_, middle, width) = moments(halo(4.0, 48.0, x));
        assert!(
            (middle - x - 4.0).abs() < 0.1 && (width / narrower - 1.0).abs() < 0.05,
            "{x}: {middle}, {width}"
        );
    }
}

#[test]
fn a_nan_or_an_infinite_texel_does_not_poison_bloom() {
    let mut studio = Studio::vulkan();
    let texel =
        "distance(pp_position(), at) < 0.5 ? vec4(vec3(ratio.x / ratio.y), 1.0) : texture(source, uv)";
    studio.shader("texel.frag", "uniform vec2 at, ratio;", texel);
    let bloom = effect("bloom", json!({"radius": 32, "limit": 8, "intensity": 0.5}));
    for (mode, bounds, at) in
        [(MODES[0], json!("frame"), [21.5, 20.5]), (MODES[1], json!([4, 4, 40, 40]), [0.5, 39.5])]
    {
        let mut render = |ratio: [f32; 2], then: &Value| {
            let effects = json!([{"shader": "texel.frag", "params": {"at": at, "ratio": ratio}}, then]);
            let scene = on_plain([48, 48], [0.3; 3], &[rectangle([10.0, 10.0, 8.0, 8.0], [1.0; 4])], effects);
            studio.play(&with(in_floats(scene), "bounds", bounds.clone()), mode, Rotation::None)
        };
        for (name, bad, stand_in) in
            [("NaN", [0.0, 0.0], 0.0), ("infinity", [1.0, 0.0], 100.0), ("-infinity", [-1.0, 0.0], -1.0)]
        {
            assert_close(
                &format!("bloom on {name}"),
                &render(bad, &bloom),
                &render([stand_in, 1.0], &bloom),
                ROUNDING,
            );
        }
        // The NaN is really there: a blur does spread it.
        let blur = effect("blur", json!({"sigma": 3}));
        assert!(difference(&render([0.0, 0.0], &blur), &render([0.0, 1.0], &blur)) > 40);
    }
}

#[test]
fn a_nan_in_the_hosts_own_image_does_not_poison_bloom() {
    let mut engine = Engine::new(&Setup::default());
    let bloom = Effect::builtin("bloom").unwrap().instance();
    let [poisoned, clean] = [f32::NAN, 0.0].map(|texel| {
        let frame = engine.new_screen([24, 24], Format::Rgba16Float.into());
        engine.record(|recording| {
            recording.screen = Rc::clone(&frame);
            let mut target = frame.target;
            target.color.after = State::SAMPLED;
            let draw = |canvas: &mut Canvas<'_>| {
                canvas.paint(Paint::new(rect(0, 0, 24, 24), [0.6, 0.3, 0.1, 1.0]));
                canvas.paint(Paint::new(rect(9, 9, 1, 1), [texel, texel, texel, 1.0]));
            };
            recording.frame_to(target, Mode::Planned, &View::default(), &draw).unwrap();
        });
        let (source, effects) = (Some(Picture::new(frame.picture())), [&bloom]);
        let desc = ChainDesc { source, ..chain(rect(8, 8, 24, 24), &effects) };
        engine.render(Mode::Planned, &|canvas| canvas.chain(&desc, 1.0, |_| {}))
    });
    poisoned.assert_close(&clean, 1.0);
}

#[test]
fn the_filmic_curves_have_their_shape() {
    let mut studio = Studio::vulkan();
    // A stop to a pixel, from 8 below middle grey: grey in the first row, pure blue in the second.
    let ramp =
        "vec4(0.18 * exp2(floor(pp_position().x) - 8.0) * (uv.y < 0.5 ? vec3(1) : vec3(0, 0, 1)), 1.0)";
    studio.shader("stops.frag", "", ramp);
    // What each makes of middle grey.
    for (name, middle) in [("tone_map_aces", 0.106), ("tone_map_agx", 0.215)] {
        let mut render = |exposure: f32| {
            let effects = json!([{"shader": "stops.frag"}, effect(name, json!({"exposure": exposure, "srgb_out": false}))]);
            studio.render(&in_floats(on_plain([20, 2], [0.0; 3], &[], effects)))
        };
        let (picture, brighter) = (render(0.0), render(1.0));
        let greys: Vec<_> = (0..20).map(|x| color_at(&picture, x, 0)).collect();
        assert!(greys.iter().all(|grey| (grey[0] - grey[2]).abs() < 0.005), "{name}: {greys:?}");
        assert!(
            greys.is_sorted_by_key(|grey| grey[1]) && greys[0][1] < 0.005 && greys[19][1] > 0.99,
            "{name}: {greys:?}"
        );
        assert!((greys[8][1] - middle).abs() < 0.005, "{name}: {:?}", greys[8]);
        assert!((0..19).all(|x| brighter.0[(x, 0)][1].abs_diff(picture.0[(x + 1, 0)][1]) <= 1), "{name}");
        let [blue, blinding] = [9, 19].map(|x| color_at(&picture, x, 1));
        assert!(
            blue[2] > 4.0 * blue[1] && blinding[1] > 0.8,
            "{name}: {blue:?} must go white, not {blinding:?}"
        );
    }
}

/// A white square whose halo has no alpha.
fn blooming(after: &[Value]) -> Value {
    let bloom =
        effect("bloom", json!({"radius": 12, "threshold": 0.1, "intensity": 3, "color": [1, 0.5, 0.25]}));
    json!({"type": "chain", "effects": ([&[bloom], after].concat()), "nodes": [rectangle([12.0, 12.0, 8.0, 8.0], [1.0; 4])]})
}

#[test]
fn light_with_no_alpha_passes_every_effect_and_hides_nothing() {
    const BESIDE: (u32, u32) = (10, 16);
    let mut studio = Studio::vulkan();
    let alone = studio.render(&scene_of([32, 32], blooming(&[]))).0[BESIDE].0;
    assert!(alone[0] > 30 && alone[3] == 0, "{alone:?}");
    // These move the square itself there, or put something solid around it.
    let solid = "blur drop_shadow outline glow zoom_blur directional_blur pixelate wave shockwave displacement glitch \
        chromatic_aberration lens_distortion";
    for name in Effect::builtin_names().filter(|name| !solid.split(' ').any(|other| other == *name)) {
        let mut own = active(name);
        if name == "dissolve" || super::TRANSITIONS.contains(&name) {
            own["params"]["progress"] = 0.into();
        }
        for format in ["rgba8", "rgba16_float"] {
            let around =
                json!({"type": "chain", "format": format, "effects": [own], "nodes": [blooming(&[])]});
            let got = studio.render(&scene_of([32, 32], around)).0[BESIDE].0;
            assert!(got[..3].iter().any(|&level| level > 8) && got[3] == 0, "{name} in {format}: {got:?}");
        }
    }
}

#[test]
fn colour_effects_and_blends_treat_light_as_colour() {
    let mut studio = Studio::vulkan();
    let plain = studio.render(&scene_of([32, 32], blooming(&[])));
    let mapped = |map: &dyn Fn([f32; 3]) -> [f32; 3]| {
        Bitmap(super::paint([32, 32], |x, y| {
            let [red, green, blue, alpha] = color_at(&plain, x as u32, y as u32);
            let [red, green, blue] = map([red, green, blue]).map(|value| value.min(1.0));
            [red, green, blue, alpha]
        }))
    };
    let grey = |[red, green, blue]: [f32; 3]| [0.2126 * red + 0.7152 * green + 0.0722 * blue; 3];
    for (own, want) in [
        (effect("grayscale", json!({})), mapped(&grey)),
        (gain(1.5), mapped(&|rgb| rgb.map(|value| 1.5 * value))),
    ] {
        let around = json!({"type": "chain", "effects": [own], "nodes": [blooming(&[])]});
        for (place, chain) in [("after", blooming(std::slice::from_ref(&own))), ("around", around)] {
            for mode in MODES {
                let got = studio.play(&scene_of([32, 32], chain.clone()), mode, Rotation::None);
                assert_close(&format!("{} {place} bloom", own["effect"]), &got, &want, ROUNDING);
            }
        }
    }

    let mut over_grey = with(scene_of([32, 32], blooming(&[])), "blend", "darken");
    over_grey["background"] = json!([0.2, 0.2, 0.2, 1]);
    assert!(studio.render(&over_grey).0[(10, 16)][0].abs_diff(51 + plain.0[(10, 16)][0]) <= 1);
}

#[test]
fn a_tone_map_leaves_no_dark_ring_where_a_halo_meets_a_soft_edge() {
    let mut studio = Studio::vulkan();
    let mut chain = blooming(&[effect("tone_map_reinhard", json!({}))]);
    chain["nodes"].as_array_mut().unwrap().push(rectangle([11.0, 12.0, 1.0, 8.0], [1.0, 1.0, 1.0, 0.02]));
    let picture = studio.render(&in_floats(scene_of([32, 32], chain)));
    let reds = [9, 10, 11, 12].map(|x| picture.0[(x, 16)][0]);
    assert!(reds.is_sorted() && reds[0] > 10, "{reds:?}");
}

#[test]
fn tone_maps_decode_what_is_encoded_and_encode_for_what_shows_it() {
    let mut studio = Studio::vulkan();
    let mut level = |formats: &[&str], lists: &[Value]| {
        let mut node = rectangle([0.0, 0.0, 1.0, 1.0], [0.5, 0.5, 0.5, 1.0]);
        for (format, effects) in formats.iter().zip(lists) {
            node = json!({"type": "chain", "format": format, "effects": effects, "nodes": [node]});
        }
        studio.render(&scene_of([1, 1], node)).0[(0, 0)][0]
    };
    let map = |params: Value| json!([effect("tone_map_reinhard", params)]);
    let (auto, float) = (map(json!({})), "rgba16_float");
    // 0.5 is 0.214 decoded. Mapped, they are 0.333 and 0.176, which are 156 and 116 encoded.
    for (got, want) in [
        (level(&["rgba8"], std::slice::from_ref(&auto)), 116),
        (level(&[float], std::slice::from_ref(&auto)), 156),
        (level(&["rgba8_srgb"], std::slice::from_ref(&auto)), 156),
        (level(&[float, float], &[auto.clone(), json!([])]), 156),
        // Only the second encodes: 0.333 becomes 0.25.
        (level(&[float, float], &[auto.clone(), auto.clone()]), 137),
        (level(&[float], &[json!([auto[0], auto[0]])]), 137),
        (level(&[float], &[map(json!({"srgb_out": 0}))]), 85),
        (level(&["rgba8"], &[map(json!({"srgb_in": 0, "srgb_out": 0}))]), 85),
        (level(&[float], &[map(json!({"srgb_in": 1}))]), 116),
    ] {
        assert!(got.abs_diff(want) <= 1, "{got}, and not {want}");
    }
}
