//! Shaders for Shadertoy and GL Transitions against their formulas: which way is up, their inputs, and their alpha.

use image::RgbaImage;
use ppgraph::Rotation;
use ppgraph_player::{Backend, Bitmap, HostOptions, Mode, Player, Scene};
use ppgraph_tests::{Rig, Tolerance, assert_no_faults, compare};
use serde_json::{Value, json};

const SIZE: [u32; 2] = [16, 8];
const FRAMES: u32 = 4;

/// Gives the premultiplied levels at a pixel, counted from the top left.
type Formula = fn(u32, u32) -> [u32; 4];

/// What the chain holds.
fn input(x: u32, y: u32) -> [u32; 4] {
    [16 * x, 32 * y, 0, 255]
}

/// What `other.png` holds.
fn other(x: u32, y: u32) -> [u32; 4] {
    [0, 255 - 16 * x, 32 * y, 255]
}

fn picture(formula: Formula) -> RgbaImage {
    RgbaImage::from_fn(SIZE[0], SIZE[1], |x, y| formula(x, y).map(|level| level as u8).into())
}

fn toy(body: &str) -> String {
    format!("void mainImage(out vec4 c, in vec2 p) {{ vec2 uv = p / iResolution.xy; {body}; }}")
}

fn transition(body: &str) -> String {
    format!("uniform float k; // = 0.25\nvec4 transition(vec2 uv) {{ return {body}; }}")
}

/// Each has a shader, the other keys of its effect, and its picture in the last frame.
fn cases() -> Vec<(String, Value, Formula)> {
    let (channel, to) = (json!({"iChannel2": "other.png"}), json!({"to": "other.png"}));
    let drawn =
        json!({"nodes": [{"type": "sprite", "rect": [0, 0, SIZE[0], SIZE[1]], "image": "other.png"}]});
    let count = toy("c = vec4(0, 0, 0, iFrame == 0 ? 0.2 : texelFetch(iChannel1, ivec2(p), 0).a + 0.2)");
    vec![
        (toy("c = vec4(p - 0.5, iResolution.y + iResolution.z, 0) / 255.0"), json!({}), |x, y| {
            [x, 7 - y, 9, 255]
        }),
        (toy("c = vec4(fract(gl_FragCoord.xy) == vec2(0.5))"), json!({}), |_, _| [255; 4]),
        (toy("c = texture(iChannel0, uv)"), json!({}), input),
        (toy("c = texture(iChannel2, uv)"), json!({"textures": channel}), other),
        (toy("c = texelFetch(iChannel2, ivec2(3, 0), 0)"), json!({"textures": channel}), |_, _| other(3, 7)),
        (toy("c = texelFetch(iChannel0, ivec2(p) / 2, 0)"), json!({}), |x, y| input(x / 2, 4 + y / 2)),
        (
            toy("c = uv.y < 0.5 ? texture(iChannel0, uv) : texture(iChannel2, uv)"),
            json!({"textures": channel, "origin": "top_left"}),
            |x, y| if y < 4 { input(x, y) } else { other(x, y) },
        ),
        (
            toy(
                "c = vec4(iChannelResolution[0].x, iChannelResolution[3].xy, 0) / 255.0; c.x += texture(iChannel3, uv).x",
            ),
            json!({"textures": {"iChannel3": "black.png"}}),
            |_, _| [16, 5, 3, 255],
        ),
        (toy("c = vec4(iFrame, 600.0 * iTimeDelta, iFrameRate, 0) / 255.0"), json!({}), |_, _| {
            [3, 10, 60, 255]
        }),
        (
            toy("c = vec4(iTime, iChannelTime[1], iDate.w, 0) * 20.0 / 255.0"),
            json!({"params": {"iDate": [0, 0, 0, 5]}}),
            |_, _| [41, 41, 141, 255],
        ),
        (toy("c = iMouse"), json!({"params": {"iMouse": [1, 0, 1, 0.2]}, "alpha": "straight"}), |_, _| {
            [51, 0, 51, 51]
        }),
        // A buffer keeps its alpha, and only what is shown is opaque.
        (
            count,
            json!({"shader": null, "stages": [
                {"shader": "case.frag", "inputs": {"iChannel1": {"history": 0}}},
                {"shader": "alpha.frag"},
            ]}),
            |_, _| [204, 204, 204, 255],
        ),
        (
            transition("uv.y < progress + k ? getToColor(uv) : getFromColor(uv)"),
            json!({"textures": to, "params": {"progress": 0.125}}),
            |x, y| if y >= 5 { other(x, y) } else { input(x, y) },
        ),
        (transition("getToColor(uv * vec2(1, 0))"), json!({"textures": to}), |x, _| other(x, 7)),
        (transition("getToColor(uv)"), json!({"textures": {"to": drawn}}), other),
        (transition("getToColor(vec2(uv.x, 0.0625))"), json!({"textures": {"to": drawn}}), |x, _| {
            other(x, 7)
        }),
        (transition("vec4(ratio / 10.0, 0, 0, 0.4)"), json!({}), |_, _| [51, 0, 0, 102]),
    ]
}

fn check(backend: Backend) {
    let (mut rig, mut faults) = (Rig::new(backend, HostOptions::default()), Vec::new());
    for (number, (code, keys, formula)) in cases().into_iter().enumerate() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        picture(input).save(at("input.png")).unwrap();
        picture(other).save(at("other.png")).unwrap();
        RgbaImage::from_pixel(5, 3, [0, 0, 0, 255].into()).save(at("black.png")).unwrap();
        std::fs::write(at("case.frag"), &code).unwrap();
        std::fs::write(at("alpha.frag"), toy("c = vec4(texture(iChannel0, uv).aaa, 0)")).unwrap();
        let mut effect = keys.as_object().unwrap().clone();
        effect.entry("shader").or_insert("case.frag".into());
        effect.retain(|_, value| !value.is_null());

        // Frames are counted by the context.
        if code.contains("iFrame") {
            std::mem::replace(&mut rig, Rig::new(backend, HostOptions::default())).close();
        }
        let (bounds, mode, rotation) = match number % 2 {
            0 => (json!("frame"), Mode::Planned, Rotation::Cw90),
            _ => (json!([0, 0, SIZE[0], SIZE[1]]), Mode::Inline, Rotation::None),
        };
        let sprite = json!({"type": "sprite", "rect": [0, 0, SIZE[0], SIZE[1]], "image": "input.png"});
        let chain = json!({"type": "chain", "bounds": bounds, "effects": [effect], "nodes": [sprite]});
        let scene = json!({"size": SIZE, "time": 2, "background": [0, 0, 0, 0], "nodes": [chain]});
        let scene = Scene::parse(scene.to_string().as_bytes(), folder.path(), &mut rig.assets).unwrap();
        let mut player = Player::new(scene, &mut *rig.host, rotation).unwrap();
        for _ in 0..FRAMES {
            player.play(mode).unwrap();
        }
        let (got, want) = (player.picture().unwrap(), Bitmap(picture(formula)));
        let fault =
            compare(&format!("published {number}"), &got, &want, Tolerance { max: 1, mean: 0.5 }).err();
        faults.extend(fault.map(|fault| format!("{fault}\n    {code}")));
    }
    assert_no_faults(&faults);
    rig.close();
}

#[test]
fn on_vulkan() {
    check(Backend::Vulkan);
}

#[test]
fn on_gl() {
    check(Backend::Gl);
}
