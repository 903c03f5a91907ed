//! The built-in effects, and effects of several stages.

mod edges;
mod formulas;
pub mod instancing;
mod light;
mod motion;
mod options;
mod outline;
mod patterns;
pub mod stages;
pub mod walk;

use image::RgbaImage;
use ppgraph::Rotation;
use ppgraph_player::{Bitmap, Mode, Scene};
use ppgraph_tests::{Rig, Tolerance};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Premultiplied unless it is called straight.
type Color = [f32; 4];

const FRAME: [u32; 2] = [96, 88];
/// Where the subject is drawn.
const AT: [u32; 2] = [28, 28];
const SIZE: [u32; 2] = [40, 32];

const TRANSITIONS: [&str; 4] = ["crossfade", "wipe", "iris", "push"];

/// Rounding to 8 bits, at a few steps.
const ROUNDING: Tolerance = Tolerance { max: 2, mean: 0.3 };

/// A rig, with a folder for the files that a test's scenes name.
pub struct Studio {
    rig: Rig,
    folder: TempDir,
}

fn to_level(value: f32) -> u8 {
    (value * 255.0).round() as u8
}

fn paint([width, height]: [u32; 2], color: impl Fn(f32, f32) -> Color) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| color(x as f32 + 0.5, y as f32 + 0.5).map(to_level).into())
}

fn color_at(picture: &Bitmap, x: u32, y: u32) -> Color {
    picture.0[(x, y)].0.map(|level| f32::from(level) / 255.0)
}

/// Every hue, a sharp stripe, a hole, and a soft edge; it is solid in its top left corner.
fn subject() -> RgbaImage {
    paint(SIZE, |x, y| {
        let stripe = if (18.0..22.0).contains(&x) { 0.4 } else { 1.0 };
        let [red, green, blue] =
            [0.0, 2.1, 4.2].map(|turn| stripe * (0.5 + (0.05 + y / 80.0) * (x / 6.0 + turn).cos()));
        let alpha = ((42.0 - x.hypot(y)) / 10.0).min(((x - 9.0).hypot(y - 12.0) - 3.0) / 3.0);
        [red, green, blue, alpha.clamp(0.0, 1.0)]
    })
}

/// What `next.png` holds, which transitions lead to. It is solid, and has no symmetry.
fn next(x: f32, y: f32) -> Color {
    [x / SIZE[0] as f32, y / SIZE[1] as f32, 0.8, 1.0]
}

/// What `warm.cube` does. Trilinear filtering gives it exactly.
fn grade([red, green, blue]: [f32; 3]) -> [f32; 3] {
    [0.2 + 0.8 * blue, red * green, 1.0 - red * blue]
}

/// A built-in, with the texture that it needs.
fn effect(name: &str, params: Value) -> Value {
    let textures = match name {
        "lut" => json!({"table": "warm.cube"}),
        "gradient_ramp" => json!({"ramp": "ramp.png"}),
        "displacement" => json!({"map": "map.png"}),
        _ if TRANSITIONS.contains(&name) => json!({"to": "next.png"}),
        _ => json!({}),
    };
    json!({"effect": name, "params": params, "textures": textures})
}

fn scene_of(size: [u32; 2], chain: Value) -> Value {
    json!({"size": size, "background": [0, 0, 0, 0], "time": 0.25, "nodes": [chain]})
}

/// The subject in a chain.
fn on_subject(effects: Value) -> Value {
    let sprite = json!({"type": "sprite", "rect": [AT[0], AT[1], SIZE[0], SIZE[1]], "image": "subject.png"});
    scene_of(FRAME, json!({"type": "chain", "effects": effects, "nodes": [sprite]}))
}

fn rectangle(rect: [f32; 4], color: Color) -> Value {
    json!({"type": "sprite", "rect": rect, "color": color})
}

/// A camera chain over an opaque colour, and `more`.
fn on_plain(size: [u32; 2], [red, green, blue]: [f32; 3], more: &[Value], effects: Value) -> Value {
    let nodes =
        [&[rectangle([0.0, 0.0, size[0] as f32, size[1] as f32], [red, green, blue, 1.0])], more].concat();
    scene_of(size, json!({"type": "chain", "bounds": "frame", "effects": effects, "nodes": nodes}))
}

/// The scene, with a key of its chain set.
fn with(mut scene: Value, key: &str, value: impl Into<Value>) -> Value {
    scene["nodes"][0][key] = value.into();
    scene
}

fn at_time(mut scene: Value, time: f64) -> Value {
    scene["time"] = time.into();
    scene
}

fn halved(picture: &Bitmap) -> Bitmap {
    let mut half = picture.clone();
    half.0.iter_mut().for_each(|level| *level = level.div_ceil(2));
    half
}

/// The greatest difference in any channel.
fn difference(a: &Bitmap, b: &Bitmap) -> u8 {
    a.0.iter().zip(b.0.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

impl Studio {
    fn vulkan() -> Self {
        Self::on(Rig::vulkan())
    }

    pub fn on(rig: Rig) -> Self {
        let studio = Self { rig, folder: tempfile::tempdir().unwrap() };
        let save = |name: &str, image: RgbaImage| image.save(studio.folder.path().join(name)).unwrap();
        save("subject.png", subject());
        save("next.png", paint(SIZE, next));
        save(
            "ramp.png",
            paint([2, 1], |x, _| if x < 1.0 { [0.0, 0.2, 1.0, 1.0] } else { [1.0, 0.6, 0.0, 1.0] }),
        );
        save(
            "map.png",
            paint(SIZE, |x, y| [f32::from(y < 16.0), if x < 20.0 { 128.0 / 255.0 } else { 1.0 }, 0.0, 1.0]),
        );
        let entry = |index: u8| {
            let [red, green, blue] =
                grade([index % 5, index / 5 % 5, index / 25].map(|step| f32::from(step) / 4.0));
            format!("{red} {green} {blue}\r\n")
        };
        studio.write(
            "warm.cube",
            &format!("\u{feff}LUT_3D_SIZE 5\r\n{}", (0..125).map(entry).collect::<String>()),
        );
        studio
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Writes a shader with these uniforms besides `source`, that gives `expression`.
    fn shader(&self, name: &str, uniforms: &str, expression: &str) {
        let head =
            "#version 450\n#include \"ppgraph.glsl\"\nin vec2 uv; out vec4 result; uniform sampler2D source;";
        self.write(name, &format!("{head}\n{uniforms}\nvoid main() {{ result = {expression}; }}"));
    }

    fn scene(&mut self, json: &Value) -> Scene {
        Scene::parse(json.to_string().as_bytes(), self.folder.path(), &mut self.rig.assets).unwrap()
    }

    fn play(&mut self, json: &Value, mode: Mode, rotation: Rotation) -> Bitmap {
        let scene = self.scene(json);
        self.rig.play(&scene, mode, rotation).unwrap_or_else(|error| panic!("{json}: {error:#}"))
    }

    fn render(&mut self, json: &Value) -> Bitmap {
        self.play(json, Mode::Planned, Rotation::None)
    }
}
