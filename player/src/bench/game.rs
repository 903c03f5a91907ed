//! Workloads like the frames of games. Sizes, values and order are random, from a fixed seed, so that no two chains
//! need be alike and yet every run plays the same scene.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use super::nodes::*;

const SEED: u64 = 0x7070_6772_6170_6821;

/// The cell that a panel is designed for: 200 of them fill the frame.
const CELL: [u32; 2] = [96, 108];

/// Still panels over a moving world, each with an icon, a bar and a shadow.
pub(super) fn hud(count: u32) -> Value {
    over_a_world(count, |random, cell| {
        let (width, height) = (random.u32(48..68), random.u32(40..76));
        let content = [
            solid(color(random, 0.9), cell.place([14, 14, width, height])),
            picture(ORB, cell.place([20, 20, 24, 24])),
            solid(color(random, 1.0), cell.place([20, height + 2, width - 12, 6])),
        ];
        vec![chain(&[shadow([2, 3], f64::from(random.u32(3..=4)) * cell.scale)], 0.9, &content)]
    })
}

/// Tinted panels that blur what is behind them, each followed by an icon that the host draws over it. The margin
/// of a cell is wider than the blur's reach, so no panel reads another.
pub(super) fn frosted(count: u32) -> Value {
    over_a_world(count, |random, cell| {
        let tint = solid(color(random, 0.25), cell.place([14, 14, random.u32(60..=68), random.u32(68..=80)]));
        let panel = with(chain(&[], 1.0, &[tint]), "backdrop", [blur(4.0 * cell.scale)]);
        vec![panel, picture(ORB, cell.place([20, 20, 24, 24]))]
    })
}

/// Sprites in blend modes that fixed-function blending cannot do, so that each reads its parent.
pub(super) fn blend(count: u32) -> Value {
    const MODES: [&str; 4] = ["overlay", "soft_light", "color_dodge", "difference"];
    over_a_world(count, |random, cell| {
        let side = random.u32(72..=84);
        let sprite = picture(ORB, cell.place([6, 6, side, side]));
        vec![with(chain(&[], 0.8, &[sprite]), "blend", MODES[random.usize(..MODES.len())])]
    })
}

/// Moving sprites that overlap, and differ in size, effects, values and opacity. Half of them are turned.
pub(super) fn crowd(count: u32) -> Value {
    let random = &mut Rng::with_seed(SEED);
    let member = |_| {
        let effects = match random.u32(..4) {
            0 => vec![hue(random.u32(1..360))],
            1 => vec![hue(random.u32(1..360)), shadow([2, 3], between(random, 1.0..3.0))],
            2 => vec![blur(between(random, 0.8..2.5))],
            _ => vec![
                effect("sepia", "amount", between(random, 0.5..1.0)),
                effect("brightness", "amount", between(random, 1.05..1.35)),
            ],
        };
        let width = random.u32(28..68);
        let sprite = picture(ORB, [0, 0, width, width + random.u32(..12)]);
        let sprite = with(sprite, "velocity", [(); 2].map(|()| between(random, 0.1..0.9)));
        let (sin, cos) = if random.bool() { between(random, -0.6..0.6).sin_cos() } else { (0.0, 1.0) };
        let [x, y] = FULL_HD.map(|side| f64::from(random.u32(40..side - 110)));
        with(chain(&effects, between(random, 0.5..1.0), &[sprite]), "transform", [cos, sin, -sin, cos, x, y])
    };
    json!({"size": FULL_HD, "nodes": Vec::from_iter((0..count).map(member))})
}

/// A world that stands still, blurred and greyed, under a menu with a wide shadow and a cursor that moves.
pub(super) fn pause() -> Value {
    let random = &mut Rng::with_seed(SEED);
    let actors = (0..100).map(|_| actor(random, HD));
    let world = Vec::from_iter([background(HD)].into_iter().chain(actors));
    let world = with(chain(&[blur(6.0), effect("grayscale", "amount", 0.7)], 1.0, &world), "bounds", "frame");
    let menu =
        [solid(color(random, 0.9), [470, 190, 340, 300]), solid(color(random, 1.0), [500, 220, 280, 56])];
    let cursor = with(picture(ORB, [510, 310, 24, 24]), "velocity", [1, 2]);
    json!({"size": HD, "nodes": [world, chain(&[shadow([2, 3], 12.0)], 1.0, &menu), cursor]})
}

/// One place of a grid over the frame.
struct Cell {
    corner: [f64; 2],
    /// Its size over [`CELL`]'s. It is below 1 when there are too many for the frame.
    scale: f64,
}

impl Cell {
    /// From a rectangle within [`CELL`] to whole pixels of the frame.
    fn place(&self, rect: [u32; 4]) -> [u32; 4] {
        let [x, y, width, height] = rect.map(|value| f64::from(value) * self.scale);
        [self.corner[0] + x, self.corner[1] + y, width.max(1.0), height.max(1.0)]
            .map(|value| value.round() as u32)
    }
}

/// A background with 20 moving sprites, and over it what `fill` makes for each of `count` cells. The cells come in
/// no order, as a game's panels do, so that neighbours in the list are not neighbours on the screen.
fn over_a_world(count: u32, fill: impl Fn(&mut Rng, &Cell) -> Vec<Value>) -> Value {
    let random = &mut Rng::with_seed(SEED);
    let mut nodes = vec![background(FULL_HD)];
    for _ in 0..20 {
        let velocity = [(); 2].map(|()| [-3, -2, 1, 2, 3, 5][random.usize(..6)]);
        nodes.push(with(actor(random, FULL_HD), "velocity", velocity));
    }

    // The frame has twice as many columns of cells as rows.
    let full_size_rows = FULL_HD[1] / CELL[1];
    let rows = ((f64::from(count) / 2.0).sqrt().ceil() as u32).max(full_size_rows);
    let (columns, scale) = (2 * rows, f64::from(full_size_rows) / f64::from(rows));
    let mut places = Vec::from_iter(0..columns * rows);
    random.shuffle(&mut places);
    for place in &places[..count as usize] {
        let corner = [place % columns * CELL[0], place / columns * CELL[1]].map(|at| f64::from(at) * scale);
        nodes.extend(fill(random, &Cell { corner, scale }));
    }
    json!({"size": FULL_HD, "nodes": nodes})
}

fn actor(random: &mut Rng, frame: [u32; 2]) -> Value {
    let [x, y] = frame.map(|side| random.u32(..side - 64));
    picture(ORB, [x, y, 64, 64])
}

fn color(random: &mut Rng, alpha: f64) -> [f64; 4] {
    [random.f64(), random.f64(), random.f64(), alpha]
}

fn between(random: &mut Rng, range: Range<f64>) -> f64 {
    range.start + random.f64() * (range.end - range.start)
}
