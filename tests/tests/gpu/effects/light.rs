//! Bloom and tone mapping, on light that is brighter than white.

use std::rc::Rc;

use ppgraph::{ChainDesc, Effect, Format, Picture, Rotation, State, View};
use ppgraph_cli::Bitmap;
use ppgraph_tests::engine::scenes::{chain, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup};
use ppgraph_tests::{MODES, assert_close};
use serde_json::{Value, json};

use super::{ROUNDING, Studio, color_at, difference, effect, on_plain, rectangle, with};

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
            let effects = json!([{"shader": "stops.frag"}, effect(name, json!({"exposure": exposure}))]);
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
