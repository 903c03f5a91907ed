//! Workloads that each load one part of the library: fusion, a blur, depth, width, or the number of chains.

use serde_json::{Value, json};

use super::nodes::*;

const GREY: [f64; 4] = [0.5, 0.5, 0.5, 1.0];
const RED: [f64; 4] = [1.0, 0.0, 0.0, 1.0];

pub(super) fn empty(size: [u32; 2]) -> Value {
    json!({"size": size, "nodes": [background(size)]})
}

pub(super) fn color_stack() -> Value {
    let stack = [("brightness", 1.2), ("grayscale", 0.6), ("sepia", 0.5), ("contrast", 1.1)];
    let effects = stack.map(|(name, amount)| effect(name, "amount", amount));
    json!({"size": HD, "nodes": [camera(&effects, 0.9, background(HD), [600, 300])]})
}

pub(super) fn blurred_frame(sigma: f64) -> Value {
    json!({"size": HD, "nodes": [camera(&[blur(sigma)], 1.0, background(HD), [600, 300])]})
}

/// One sprite under `count` blurs, in the middle of a frame that cuts off little of what they spread.
pub(super) fn row_of_blurs(count: u32) -> Value {
    let blurs = vec![blur(4.0); count as usize];
    json!({"size": [1024, 1024], "nodes": [chain(&blurs, 1.0, &[picture(CARD, [384, 384, 256, 256])])]})
}

pub(super) fn deep() -> Value {
    let effects = [blur(2.0), effect("saturate", "amount", 0.95)];
    let nested = (0..8).fold(background(HD), |inner, _| camera(&effects, 0.9, inner, [600, 300]));
    json!({"size": HD, "nodes": [nested]})
}

pub(super) fn wide() -> Value {
    let layer = |index: u32| camera(&[hue(index * 9)], 0.3, background(FULL_HD), [index * 40, 500]);
    json!({"size": FULL_HD, "nodes": Vec::from_iter((0..40).map(layer))})
}

pub(super) fn colored_squares() -> Value {
    let tile = |index: u32| {
        let square = solid(RED, [40 + index % 10 * 120, 40 + index / 10 * 130, 96, 96]);
        chain(&[effect("sepia", "amount", 0.6), hue(index * 7)], 0.8, &[square])
    };
    json!({"size": HD, "background": GREY, "nodes": Vec::from_iter((0..50).map(tile))})
}

/// Small moving sprites of one size, each under a colour effect and the same shadow.
pub(super) fn sprites(count: u32) -> Value {
    let sprite = |index: u32| {
        // Steps of irrational length scatter them evenly, whatever their number.
        let scatter = |step: f64, range: u32| ((f64::from(index) * step).fract() * f64::from(range)) as u32;
        let rect = [scatter(0.754_877_666, FULL_HD[0] - 48), scatter(0.569_840_291, FULL_HD[1] - 48), 48, 48];
        let velocity = [[-1.0, -0.3, 0.3, 1.0][index as usize % 4], [-0.7, 0.7][index as usize / 4 % 2]];
        let effects = [hue(1 + scatter(0.414_213_562, 359)), shadow([3, 3], 2.0)];
        chain(&effects, 0.8, &[with(picture(ORB, rect), "velocity", velocity)])
    };
    json!({"size": FULL_HD, "background": GREY, "nodes": Vec::from_iter((0..count).map(sprite))})
}

/// A chain over the whole frame, with a square drawn over its content.
fn camera(effects: &[Value], opacity: f64, content: Value, [x, y]: [u32; 2]) -> Value {
    with(chain(effects, opacity, &[content, solid(RED, [x, y, 80, 80])]), "bounds", "frame")
}
