//! Seeded random scenes. Their effects have bounded gain and no thresholds, which would amplify rounding.

mod film;
mod shapes;

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

pub use film::{FILM_FRAMES, film};

const SIZE: [i32; 2] = [61, 47];
const MAX_DEPTH: u32 = 3;
const RESOLUTIONS: [f64; 4] = [0.5, 0.5, 0.75, 0.25];
const FIXED_BLENDS: [&str; 3] = ["add", "multiply", "screen"];
/// Dodge, burn, hue and saturation are left out: near their poles a level of input is many of output.
const READING_BLENDS: [&str; 9] = [
    "overlay",
    "darken",
    "lighten",
    "hard_light",
    "soft_light",
    "difference",
    "exclusion",
    "color",
    "luminosity",
];

/// What a scene may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variety {
    /// Only what the [`reference`](crate::reference) can draw, and what does not hang on just how far a blur
    /// is said to reach.
    Upright,
    /// Also any angle, shear, chains from images, resolutions, snapping, and effects that show exactly where a region ends.
    Everything,
}

/// The first `count` seeds, unless `PPGRAPH_SEEDS=FROM..TO` asks for a longer search or for one failure.
pub fn seeds(count: u64) -> Range<u64> {
    let Ok(range) = std::env::var("PPGRAPH_SEEDS") else { return 0..count };
    let (from, to) = range.split_once("..").expect("PPGRAPH_SEEDS=FROM..TO");
    from.parse().expect("a first seed")..to.parse().expect("an end of the seeds")
}

/// The same scene for the same arguments. Its paths are relative to [`scenes_folder`](crate::scenes_folder).
pub fn scene(seed: u64, variety: Variety) -> Value {
    let mut maker = Maker { rng: Rng::with_seed(seed), variety };
    let mut nodes = Vec::new();
    if maker.chance(0.7) {
        nodes.push(json!({"type": "sprite", "rect": [0, 0, SIZE[0], SIZE[1]], "image": "assets/card.png"}));
    }
    for _ in 0..maker.rng.u32(1..=4) {
        nodes.push(maker.chain(Place { depth: 0, slanted: false }));
    }
    let alpha = maker.pick(&[1.0, 1.0, 0.5, 0.0]);
    // Every other scene has none of these, and so more of all else.
    if seed % 2 == 1 {
        nodes.iter_mut().for_each(|node| maker.add_shapes(node, Place { depth: 0, slanted: false }));
    }
    json!({"size": SIZE, "background": [0.25, 0.3, 0.35, alpha], "nodes": nodes})
}

struct Maker {
    rng: Rng,
    variety: Variety,
}

#[derive(Clone, Copy)]
struct Place {
    depth: u32,
    /// Some transform around it turns rectangles off the pixel grid.
    slanted: bool,
}

impl Maker {
    fn chance(&mut self, odds: f64) -> bool {
        self.rng.f64() < odds
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        ((low + self.rng.f64() * (high - low)) * 100.0).round() / 100.0
    }

    fn color(&mut self) -> [f64; 4] {
        [self.between(0.0, 1.0), self.between(0.0, 1.0), self.between(0.0, 1.0), self.pick(&[1.0, 1.0, 0.6])]
    }

    /// Often partly off screen.
    fn rect(&mut self, largest: i32) -> [f64; 4] {
        let [width, height] = [(); 2].map(|()| self.rng.i32(6..=largest));
        let [x, y] = [(width, SIZE[0]), (height, SIZE[1])]
            .map(|(side, frame)| self.rng.i32(-side / 2 - 4..frame - side / 2 + 4));
        let fraction = self.pick(&[0.0, 0.0, 0.0, 0.3, 0.7]);
        [f64::from(x) + fraction, f64::from(y) - fraction, width.into(), height.into()]
    }

    fn nodes(&mut self, place: Place) -> Vec<Value> {
        let node = |this: &mut Self| match this.rng.u32(..10) {
            0..=3 if place.depth < MAX_DEPTH => this.chain(place),
            4 if place.depth < MAX_DEPTH => {
                json!({"type": "group", "opacity": 0.7, "nodes": this.nodes(Place { depth: place.depth + 1, ..place })})
            }
            _ => this.sprite(place),
        };
        (0..self.rng.u32(1..=3)).map(|_| node(self)).collect()
    }

    fn sprite(&mut self, place: Place) -> Value {
        let mut sprite = json!({"type": "sprite", "rect": self.rect(36), "color": self.color()});
        // Which pixels a slanted edge covers can hang on the last bit of a vertex, so it has to be a soft one.
        if place.slanted || self.chance(0.3) {
            sprite["image"] = "assets/orb.png".into();
        } else if self.chance(0.2) {
            sprite["image"] = "assets/card.png".into();
        }
        sprite
    }

    fn chain(&mut self, mut place: Place) -> Value {
        let mut chain =
            json!({"type": "chain", "opacity": self.pick(&[1.0, 1.0, 1.0, 0.8, 0.8, 0.5, 0.5, 0.0])});
        if self.chance(0.3) {
            chain["transform"] = self.transform(&mut place).into();
        }
        let nodes = if self.chance(0.05) {
            Vec::new()
        } else {
            self.nodes(Place { depth: place.depth + 1, ..place })
        };
        // Where the region of a leaf ends is plain until an effect has grown it.
        let mut may_show_region = nodes.iter().all(|node| node["type"] == "sprite");
        chain["nodes"] = nodes.into();

        match self.rng.u32(..10) {
            0 => chain["bounds"] = "frame".into(),
            1..=2 => chain["bounds"] = self.rect(60).into(),
            _ => {}
        }
        if self.chance(0.2) {
            chain["clip"] = self.rect(70).into();
        }
        if self.chance(0.12) {
            chain["mask"] = "assets/orb.png".into();
        }
        match self.rng.u32(..10) {
            0..=1 => chain["blend"] = self.pick(&FIXED_BLENDS).into(),
            2 => chain["blend"] = self.pick(&READING_BLENDS).into(),
            _ => {}
        }
        if self.chance(0.12) {
            chain["backdrop"] = (0..self.rng.u32(1..=2)).map(|_| self.effect(false)).collect();
        }

        let everything = self.variety == Variety::Everything;
        let mut effects = Vec::new();
        for _ in 0..self.rng.u32(0..=3) {
            effects.push(self.effect(may_show_region || everything));
            may_show_region = false;
        }
        if self.chance(0.15) {
            chain["edge"] = self.pick(&["transparent", "clamp", "mirror"]).into();
            // Such an edge shows just where the region ends. The reference cannot know that to the pixel.
            if !everything && chain["edge"] != "transparent" {
                effects.truncate(1);
                effects.retain(|effect| effect["effect"] != "drop_shadow");
                let bounds = self.rect(50).map(f64::round);
                (chain["bounds"], chain["clip"]) = (bounds.into(), bounds.into());
                chain["nodes"] = json!([self.sprite(place), self.sprite(place)]);
            }
        }
        chain["effects"] = effects.into();
        if everything && chain["backdrop"].is_null() && self.chance(0.12) {
            (chain["image"], chain["bounds"], chain["nodes"]) =
                ("assets/orb.png".into(), self.rect(50).into(), json!([]));
        }
        if everything && self.chance(0.15) {
            chain["resolution"] = self.pick(&RESOLUTIONS).into();
        }
        if everything && self.chance(0.1) {
            chain["snap"] = true.into();
        }
        chain
    }

    /// About the middle of the frame, so that most of the content stays in sight.
    fn transform(&mut self, place: &mut Place) -> [f64; 6] {
        let linear = if self.variety == Variety::Everything && self.chance(0.5) {
            place.slanted = true;
            let (sin, cos) = self.between(0.0, 6.3).sin_cos();
            let (x, y, shear) =
                (self.pick(&[1.0, 1.3, -0.8]), self.pick(&[1.0, 0.7]), self.pick(&[0.0, 0.0, 0.3]));
            [cos * x, sin * x, shear * cos - sin * y, shear * sin + cos * y]
        } else {
            let [x, y] = self.pick(&[
                [1.0, 1.0],
                [1.0, 1.0],
                [-1.0, 1.0],
                [1.0, -1.0],
                [-1.0, -1.0],
                [2.0, 2.0],
                [2.0, 1.0],
                [0.5, 0.5],
                [1.5, 1.5],
            ]);
            if self.chance(0.4) { [0.0, x, -y, 0.0] } else { [x, 0.0, 0.0, y] }
        };
        let ([a, b, c, d], [x, y]) = (linear, SIZE.map(|side| f64::from(side / 2)));
        let [right, down] = [(); 2].map(|()| f64::from(self.rng.i32(-8..=8)));
        [a, b, c, d, x - a * x - c * y + right, y - b * x - d * y + down]
    }

    fn effect(&mut self, may_show_region: bool) -> Value {
        let builtin = |name: &str, params: Value| json!({"effect": name, "params": params});
        let shader =
            |name: &str, params: Value| json!({"shader": format!("assets/{name}.frag"), "params": params});
        let mut effect = match self.rng.u32(..20) {
            0..=3 => builtin("blur", json!({"sigma": self.pick(&[0.0, 0.8, 1.5, 2.0, 3.0, 6.0, 11.0])})),
            4..=6 => {
                let offset = [(); 2].map(|()| f64::from(self.rng.i32(-9..=9)) + self.pick(&[0.0, 0.0, 0.25]));
                let (sigma, color) = (self.pick(&[0.0, 0.0, 1.0, 2.5]), self.color());
                builtin("drop_shadow", json!({"offset": offset, "sigma": sigma, "color": color}))
            }
            7..=8 => builtin(
                self.pick(&["grayscale", "sepia", "invert", "opacity"]),
                json!({"amount": self.between(0.3, 1.0)}),
            ),
            9..=10 => builtin(
                self.pick(&["brightness", "contrast", "saturate"]),
                json!({"amount": self.between(0.5, 1.2)}),
            ),
            11 => builtin("hue_rotate", json!({"degrees": self.rng.i32(-180..=180)})),
            12 if may_show_region => {
                // Colour comes from alpha alone, since that of a nearly transparent pixel is all rounding.
                let rows = [[0.8, 0.0], [-0.5, 0.6], [0.0, 0.6], [0.6, 0.3]];
                let matrix = rows.map(|[slope, offset]| [0.0, 0.0, 0.0, slope, offset]).concat();
                builtin("color_matrix", json!({"matrix": matrix}))
            }
            13 if self.chance(0.5) => shader("ramp", json!({})),
            13 => json!({"shader": "assets/ramp.frag", "origin": self.pick(&["top_left", "bottom_left"])}),
            14 => shader("mirror", json!({})),
            15 => {
                let shift = [self.rng.i32(-4..=4), self.rng.i32(-4..=4)];
                let mut effect = shader("shift", json!({"u_shift": shift, "u_size": [60, 60]}));
                effect["reach"] =
                    if self.variety == Variety::Upright { 20 } else { self.pick(&[0, 3, 8]) }.into();
                effect
            }
            16 => shader("tint_v4", json!({"u_tint": self.color()[..3]})),
            17 => {
                let mut effect = shader("lift", json!({"u_lift": self.between(-0.3, 0.3)}));
                effect["alpha"] = "straight".into();
                effect
            }
            _ => shader("copy", json!({})),
        };
        effect["enabled"] = self.chance(0.9).into();
        effect
    }
}
