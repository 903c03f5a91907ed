//! The pieces that workloads are written in: nodes of a scene file, and the two images that they name.

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::Bitmap;

pub(super) const HD: [u32; 2] = [1280, 720];
pub(super) const FULL_HD: [u32; 2] = [1920, 1080];

/// The path by which a workload names [`card`].
pub(super) const CARD: &str = "card.png";
/// The path by which a workload names [`orb`].
pub(super) const ORB: &str = "orb.png";

/// An opaque 64x64 picture with ramps and edges.
pub fn card() -> Bitmap {
    Bitmap(RgbaImage::from_fn(64, 64, |x, y| {
        let blue = if (x / 8 + y / 8) % 2 == 0 { 40 } else { 215 };
        Rgba([x as u8 * 4, y as u8 * 4, blue, 255])
    }))
}

/// A 32x32 ball with a soft edge.
pub(super) fn orb() -> Bitmap {
    Bitmap::from_straight(RgbaImage::from_fn(32, 32, |x, y| {
        let radius = (x as f32 - 15.5).hypot(y as f32 - 15.5);
        Rgba([255, (220.0 - radius * 9.0) as u8, 60, ((16.0 - radius) * 85.0) as u8])
    }))
}

/// The card, stretched over a frame of this size.
pub(super) fn background([width, height]: [u32; 2]) -> Value {
    picture(CARD, [0, 0, width, height])
}

pub(super) fn picture(image: &str, rect: [u32; 4]) -> Value {
    json!({"type": "sprite", "rect": rect, "image": image})
}

pub(super) fn solid(color: [f64; 4], rect: [u32; 4]) -> Value {
    json!({"type": "sprite", "rect": rect, "color": color})
}

pub(super) fn chain(effects: &[Value], opacity: f64, nodes: &[Value]) -> Value {
    json!({"type": "chain", "effects": effects, "opacity": opacity, "nodes": nodes})
}

/// `node` with one more key.
pub(super) fn with(mut node: Value, key: &str, value: impl Into<Value>) -> Value {
    node[key] = value.into();
    node
}

pub(super) fn effect(name: &str, parameter: &str, value: f64) -> Value {
    json!({"effect": name, "params": {parameter: value}})
}

pub(super) fn blur(sigma: f64) -> Value {
    effect("blur", "sigma", sigma)
}

pub(super) fn hue(degrees: u32) -> Value {
    effect("hue_rotate", "degrees", degrees.into())
}

pub(super) fn shadow(offset: [u32; 2], sigma: f64) -> Value {
    json!({"effect": "drop_shadow", "params": {"offset": offset, "sigma": sigma, "color": [0, 0, 0, 0.7]}})
}
