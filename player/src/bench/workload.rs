//! The benchmark scenes, generated so that the program is all that a device needs.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::{Assets, Bitmap, Scene};

const HD: [u32; 2] = [1280, 720];
const FULL_HD: [u32; 2] = [1920, 1080];
const GREY: [f32; 4] = [0.5, 0.5, 0.5, 1.0];
const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const MAX_SPRITES: u32 = 50_000;

/// A benchmark scene.
pub struct Workload {
    /// The scene, as a file would hold it but for its one image.
    pub document: Value,
    /// What its white sprites show.
    image: Bitmap,
}

impl Workload {
    /// The usual ones. `sprites-N` exists for any other count too.
    pub const NAMES: [&str; 10] = [
        "empty-720",
        "color-stack",
        "blur-4",
        "blur-64",
        "deep-8",
        "sprites-50-color",
        "empty-1080",
        "sprites-100",
        "sprites-1000",
        "wide-40",
    ];

    /// The workload of this name.
    pub fn named(name: &str) -> Result<Self> {
        let document = match name {
            "empty-720" => json!({"size": HD, "nodes": [backdrop(HD)]}),
            "empty-1080" => json!({"size": FULL_HD, "nodes": [backdrop(FULL_HD)]}),
            "color-stack" => {
                let stack = [("brightness", 1.2), ("grayscale", 0.6), ("sepia", 0.5), ("contrast", 1.1)];
                let effects = stack.map(|(name, amount)| effect(name, "amount", amount));
                json!({"size": HD, "nodes": [camera(&effects, 0.9, backdrop(HD), [600, 300])]})
            }
            "blur-4" => blur(4.0),
            "blur-64" => blur(64.0),
            "deep-8" => {
                let effects = [effect("blur", "sigma", 2.0), effect("saturate", "amount", 0.95)];
                let nested = (0..8).fold(backdrop(HD), |inner, _| camera(&effects, 0.9, inner, [600, 300]));
                json!({"size": HD, "nodes": [nested]})
            }
            "wide-40" => {
                let layer = |index: u32| camera(&[hue(index * 9)], 0.3, backdrop(FULL_HD), [index * 40, 500]);
                json!({"size": FULL_HD, "nodes": Vec::from_iter((0..40).map(layer))})
            }
            "sprites-50-color" => {
                let tile = |index: u32| {
                    let rect = [40 + index % 10 * 120, 40 + index / 10 * 130, 96, 96];
                    let sprite = json!({"type": "sprite", "rect": rect, "color": RED});
                    chain(&[effect("sepia", "amount", 0.6), hue(index * 7)], 0.8, &[sprite])
                };
                json!({"size": HD, "background": GREY, "nodes": Vec::from_iter((0..50).map(tile))})
            }
            _ => match name.strip_prefix("sprites-").and_then(|count| count.parse().ok()) {
                Some(count) => return sprites(count),
                None => bail!("there is no workload `{name}`; there are: {}", Self::NAMES.join(", ")),
            },
        };
        Ok(Self { document, image: card() })
    }

    /// Its scene, ready to play.
    pub fn scene(&self) -> Result<Scene> {
        let mut scene =
            Scene::parse(self.document.to_string().as_bytes(), Path::new(""), &mut Assets::default())?;
        scene.images = vec![Arc::new(self.image.clone())];
        for sprite in scene.sprites.iter_mut().filter(|sprite| sprite.color == [1.0; 4]) {
            sprite.image = Some(0);
        }
        Ok(scene)
    }
}

/// An opaque 64x64 picture with ramps and edges.
pub fn card() -> Bitmap {
    Bitmap(RgbaImage::from_fn(64, 64, |x, y| {
        let blue = if (x / 8 + y / 8) % 2 == 0 { 40 } else { 215 };
        Rgba([x as u8 * 4, y as u8 * 4, blue, 255])
    }))
}

/// A 32x32 ball with a soft edge.
fn orb() -> Bitmap {
    Bitmap::from_straight(RgbaImage::from_fn(32, 32, |x, y| {
        let radius = (x as f32 - 15.5).hypot(y as f32 - 15.5);
        Rgba([255, (220.0 - radius * 9.0) as u8, 60, ((16.0 - radius) * 85.0) as u8])
    }))
}

/// Small moving sprites, each under a colour effect and a shadow.
fn sprites(count: u32) -> Result<Workload> {
    ensure!(count <= MAX_SPRITES, "a workload of {count} sprites is asked for; the limit is {MAX_SPRITES}");
    let shadow =
        json!({"effect": "drop_shadow", "params": {"offset": [3, 3], "sigma": 2, "color": [0, 0, 0, 0.7]}});
    let sprite = |index: u32| {
        // Steps of irrational length scatter them evenly, whatever their number.
        let scatter = |step: f64, range: u32| ((f64::from(index) * step).fract() * f64::from(range)) as u32;
        let rect = [scatter(0.754_877_666, FULL_HD[0] - 48), scatter(0.569_840_291, FULL_HD[1] - 48), 48, 48];
        let velocity = [[-1.0, -0.3, 0.3, 1.0][index as usize % 4], [-0.7, 0.7][index as usize / 4 % 2]];
        let sprite = json!({"type": "sprite", "rect": rect, "velocity": velocity});
        chain(&[hue(1 + scatter(0.414_213_562, 359)), shadow.clone()], 0.8, &[sprite])
    };
    let document =
        json!({"size": FULL_HD, "background": GREY, "nodes": Vec::from_iter((0..count).map(sprite))});
    Ok(Workload { document, image: orb() })
}

fn blur(sigma: f64) -> Value {
    json!({"size": HD, "nodes": [camera(&[effect("blur", "sigma", sigma)], 1.0, backdrop(HD), [600, 300])]})
}

fn backdrop([width, height]: [u32; 2]) -> Value {
    json!({"type": "sprite", "rect": [0, 0, width, height]})
}

/// A chain over the whole frame, with a square drawn over its content.
fn camera(effects: &[Value], opacity: f64, content: Value, [x, y]: [u32; 2]) -> Value {
    let square = json!({"type": "sprite", "rect": [x, y, 80, 80], "color": RED});
    let mut chain = chain(effects, opacity, &[content, square]);
    chain["bounds"] = "frame".into();
    chain
}

fn chain(effects: &[Value], opacity: f64, nodes: &[Value]) -> Value {
    json!({"type": "chain", "effects": effects, "opacity": opacity, "nodes": nodes})
}

fn hue(degrees: u32) -> Value {
    effect("hue_rotate", "degrees", degrees.into())
}

fn effect(name: &str, parameter: &str, value: f64) -> Value {
    json!({"effect": name, "params": {parameter: value}})
}
