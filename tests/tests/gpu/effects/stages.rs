//! Effects of several stages in scenes: each kind of input, in both modes.

use ppgraph::Rotation;
use ppgraph_player::{Bitmap, Mode, Player, Scene};
use ppgraph_tests::{MODES, assert_close};
use serde_json::{Value, json};

use super::{Color, ROUNDING, Studio, effect, on_subject, paint, rectangle, scene_of, with};

const WAYS: [(Mode, Rotation); 3] =
    [(MODES[0], Rotation::None), (MODES[1], Rotation::None), (MODES[0], Rotation::Cw90)];

#[test]
fn stages_read_each_input() {
    check_all(Studio::vulkan());
}

pub fn check_all(mut studio: Studio) {
    let other = "uniform sampler2D other;";
    studio.shader("copy.frag", "", "texture(source, uv)");
    studio.shader("gain.frag", "uniform float gain = 4.0;", "texture(source, uv) * gain");
    studio.shader("other.frag", other, "texture(other, uv)");
    studio.shader("mean.frag", other, "0.5 * (texture(source, uv) + texture(other, uv))");
    for check in [earlier_images, scale_and_format, textures, depth, history] {
        check(&mut studio);
    }
    studio.rig.close();
}

fn expect(studio: &mut Studio, name: &str, scene: &Value, want: &Bitmap) {
    for (mode, rotation) in WAYS {
        let got = studio.play(scene, mode, rotation);
        assert_close(&format!("{name} {mode:?} {rotation:?}"), &got, want, ROUNDING);
    }
}

fn reading(shader: &str, input: Value) -> Value {
    json!({"shader": shader, "inputs": {"other": input}})
}

fn mean(a: &Bitmap, b: &Bitmap) -> Bitmap {
    let mut mean = a.clone();
    mean.0.iter_mut().zip(b.0.iter()).for_each(|(a, b)| *a = a.midpoint(*b));
    mean
}

fn earlier_images(studio: &mut Studio) {
    let invert = effect("invert", json!({}));
    let [plain, inverted, blurred] =
        [json!([]), json!([invert]), json!([invert, effect("blur", json!({"sigma": 2}))])]
            .map(|effects| studio.render(&on_subject(effects)));
    for (input, other) in
        [(json!("original"), &plain), (json!("source"), &inverted), (json!({"stage": 0}), &inverted)]
    {
        let stages =
            json!([{"shader": "copy.frag"}, {"blur": {"soft": 0.5}}, reading("mean.frag", input.clone())]);
        let own = json!({"stages": stages, "reach": [2, {"soft": 1}], "params": {"soft": 4}});
        expect(
            studio,
            &format!("reading {input}"),
            &on_subject(json!([invert, own])),
            &mean(&blurred, other),
        );
    }
    let stages = json!([{"shader": "gain.frag"}, {"blur": 2, "input": "source"}]);
    expect(
        studio,
        "blur of the source",
        &on_subject(json!([invert, {"stages": stages, "reach": 6}])),
        &blurred,
    );
}

fn scale_and_format(studio: &mut Studio) {
    let plain = studio.render(&on_subject(json!([])));
    let block = |x: f32, y: f32| {
        let texels =
            [0, 1, 2, 3].map(|n| super::color_at(&plain, x as u32 & !1 | n & 1, y as u32 & !1 | n >> 1));
        std::array::from_fn(|channel| texels.iter().map(|texel| texel[channel] / 4.0).sum())
    };
    let stages =
        json!([{"shader": "copy.frag", "downscale": 1}, {"shader": "copy.frag", "filter": "nearest"}]);
    expect(
        studio,
        "half size",
        &on_subject(json!([{"stages": stages}])),
        &Bitmap(paint(plain.size(), block)),
    );

    // The tap keeps the two stages from fusing, so that the first one's image really is made.
    studio.shader("quarter.frag", "", "0.25 * pp_tap(source, vec2(0.0))");
    let round_trip = |format: &str| {
        on_subject(
            json!([{"stages": [{"shader": "gain.frag", "format": format}, {"shader": "quarter.frag"}]}]),
        )
    };
    expect(studio, "a float stage", &round_trip("rgba16_float"), &plain);
    let mut clamped = plain.clone();
    clamped.0.iter_mut().for_each(|level| *level = (*level).min(64));
    expect(studio, "an 8-bit stage", &round_trip("rgba8"), &clamped);
}

fn textures(studio: &mut Studio) {
    let stages = json!([{"shader": "gain.frag"}, reading("other.frag", json!("texture"))]);
    let own = json!([{"stages": stages, "textures": {"other": "subject.png"}}]);
    let plain = studio.render(&on_subject(json!([])));
    expect(studio, "a texture", &on_subject(own), &plain);
}

fn depth(studio: &mut Studio) {
    studio.shader(
        "depth.frag",
        "uniform sampler2D other;",
        "vec4(texture(source, uv).rg, texture(other, uv).r, 1.0)",
    );
    let near = json!({"type": "sprite", "rect": [4, 4, 8, 6], "color": [1, 0, 0, 1], "depth": 0.2});
    let far = json!({"type": "sprite", "rect": [8, 6, 10, 8], "color": [0, 1, 0, 1], "depth": 0.6});
    // A chain inside splits the layer's pass in inline mode, which its depth must outlast.
    let inner = json!({"type": "chain", "depth_buffer": false, "nodes": [rectangle([2.0, 2.0, 1.0, 1.0], [0.0, 0.0, 0.0, 1.0])]});
    let effects = json!([{"stages": [reading("depth.frag", json!("depth"))]}]);
    let chain = json!({"type": "chain", "bounds": [2, 2, 18, 14], "depth_buffer": true, "effects": effects, "nodes": [near, inner, far]});
    let want = paint([24, 20], |x, y| {
        let inside =
            |[left, top, right, bottom]: [f32; 4]| (left..right).contains(&x) && (top..bottom).contains(&y);
        let layers = [
            ([4.0, 4.0, 12.0, 10.0], [1.0, 0.0, 0.2, 1.0]),
            ([8.0, 6.0, 18.0, 14.0], [0.0, 1.0, 0.6, 1.0]),
            ([2.0, 2.0, 20.0, 16.0], [0.0, 0.0, 1.0, 1.0]),
        ];
        layers.into_iter().find(|(rect, _)| inside(*rect)).map_or([0.0; 4], |(_, color)| color)
    });
    expect(studio, "depth", &scene_of([24, 20], chain), &Bitmap(want));
}

/// Plays frames with none waited for, and returns the last.
fn after(studio: &mut Studio, scene: &Scene, frames: u8, (mode, rotation): (Mode, Rotation)) -> Bitmap {
    let mut player = Player::new(scene.clone(), &mut *studio.rig.host, rotation).unwrap();
    for _ in 0..frames {
        player.play(mode).unwrap();
    }
    player.picture().unwrap()
}

fn history(studio: &mut Studio) {
    studio.shader(
        "trail.frag",
        "uniform sampler2D other;",
        "max(texture(source, uv), 0.75 * texture(other, uv))",
    );
    let trail = json!({"stages": [reading("trail.frag", json!({"history": 0}))], "reach": 8});
    // The second shows the first one's last result: the source, a frame late.
    let delay = json!({"stages": [{"shader": "copy.frag"}, reading("other.frag", json!({"history": 0}))], "reach": 8});
    let dots: [(f32, Color); 2] = [(2.0, [1.0, 0.5, 0.0, 1.0]), (20.0, [0.0, 0.4, 0.8, 1.0])];
    let moving = |(top, color): (f32, Color), own: &Value| {
        let sprite =
            json!({"type": "sprite", "rect": [2.0, top, 2.0, 3.0], "color": color, "velocity": [2, 0]});
        json!({"type": "chain", "effects": [own], "nodes": [sprite]})
    };
    type Strength = fn(i32) -> f32;
    let cases: [(&str, &Value, Strength); 2] = [
        ("trail", &trail, |age| 0.75f32.powi(age) * f32::from(age <= 4)),
        ("delay", &delay, |age| f32::from(age == 1)),
    ];
    for (name, own, strength) in cases {
        let mut json = scene_of([32, 26], moving(dots[0], own));
        json["nodes"].as_array_mut().unwrap().push(moving(dots[1], own));
        // The first has room for its whole trail; the second's region moves with it, and cuts the trail off.
        let scene = studio.scene(&with(json, "bounds", [0, 0, 32, 8]));
        for (way, frames) in WAYS.into_iter().flat_map(|way| [1, 2, 8].map(|frames| (way, frames))) {
            let want = paint([32, 26], |x, y| {
                let age = i32::from(frames) - (x / 2.0) as i32;
                let dot = dots.iter().position(|(top, _)| (*top..top + 3.0).contains(&y));
                let dot = dot.filter(|_| (0..i32::from(frames)).contains(&age));
                dot.map_or([0.0; 4], |dot| {
                    let strength =
                        if dot == 0 && name == "trail" { 0.75f32.powi(age) } else { strength(age) };
                    dots[dot].1.map(|value| value * strength)
                })
            });
            let got = after(studio, &scene, frames, way);
            assert_close(&format!("{name} {way:?} after {frames}"), &got, &Bitmap(want), ROUNDING);
        }
    }
}

#[test]
fn a_blur_takes_no_setting_of_a_shader() {
    let stages = vec![ppgraph::StageDesc::blur(ppgraph::Input::Previous, Default::default()).straight()];
    let error = ppgraph::Effect::new(&ppgraph::EffectDesc { stages, ..Default::default() }).unwrap_err();
    assert!(error.to_string().contains("`straight`"), "{error}");
}

#[test]
fn mistakes_in_stages_are_named() {
    let mut studio = Studio::vulkan();
    studio.shader("copy.frag", "", "texture(source, uv)");
    studio.write("short.cube", "LUT_3D_SIZE 2\n0 0 0\n");
    for (entry, message) in [
        (json!({"stages": []}), "it has no stage"),
        (json!({"stages": [{}]}), "stages[0]: a stage has either"),
        (json!({"stages": [{"blur": 1, "alpha": "straight"}]}), "a blur takes only"),
        (json!({"stages": [{"blur": "wide"}]}), "stages[0].blur: expected a length"),
        (json!({"stages": [{"blur": {"soft": 1}}]}), "no parameter `soft`"),
        (json!({"stages": [{"blur": 1, "input": {"stage": 0}}]}), "which is not before it"),
        (json!({"stages": [reading("copy.frag", json!("depth"))]}), "has no sampler `other`"),
        (json!({"effect": "lut", "textures": {"table": "short.cube"}}), "short.cube:2: the file ends"),
    ] {
        let json = on_subject(json!([entry])).to_string();
        let error =
            Scene::parse(json.as_bytes(), studio.folder.path(), &mut studio.rig.assets).err().expect(message);
        assert!(format!("{error:#}").contains(message), "{error:#}");
    }
}
