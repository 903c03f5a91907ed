//! Scenes that several tests draw, and the pieces that the others are made of.

use ppgraph::{Blend, ChainDesc, Effect, Instance, Rect, Shader, ShaderOptions, ShaderSource};

use super::{Canvas, Paint, Pattern};

/// Opaque red.
pub const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
/// Opaque green.
pub const GREEN: [f32; 4] = [0.0, 1.0, 0.0, 1.0];
/// Opaque blue.
pub const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];
/// Opaque white.
pub const WHITE: [f32; 4] = [1.0; 4];

/// A rectangle of whole units.
pub fn rect(x: i32, y: i32, width: u32, height: u32) -> Rect {
    Rect::new(x as f32, y as f32, width as f32, height as f32)
}

/// A use of a built-in effect, with one parameter set.
pub fn effect(name: &str, parameter: &str, value: f32) -> Instance {
    let mut instance = Effect::builtin(name).unwrap().instance();
    instance.set(parameter, &[value]).unwrap();
    instance
}

/// A use of a fragment shader in GLSL.
pub fn shader(code: &str) -> Instance {
    let shader = Shader::new(ShaderSource { name: "test", code: code.as_bytes() }, None).unwrap();
    Effect::from_shader(shader, &ShaderOptions::default()).unwrap().instance()
}

/// A chain with bounds and effects, and nothing else.
pub fn chain<'a>(bounds: Rect, effects: &'a [&'a Instance]) -> ChainDesc<'a> {
    ChainDesc { bounds: Some(bounds), effects, ..ChainDesc::default() }
}

/// A shadow that falls three units down and to the right.
pub fn shadow() -> Instance {
    let mut shadow = effect("drop_shadow", "sigma", 2.0);
    shadow.set("offset", &[3.0, 3.0]).unwrap();
    shadow.set("color", &[0.0, 0.0, 0.0, 0.7]).unwrap();
    shadow
}

/// Chains within chains, on a screen of 64x64, that nothing mirrored or moved looks like.
pub struct Nested {
    blur: Instance,
    sepia: Instance,
    shadow: Instance,
}

impl Default for Nested {
    fn default() -> Self {
        Self { blur: effect("blur", "sigma", 1.5), sepia: effect("sepia", "amount", 0.6), shadow: shadow() }
    }
}

impl Nested {
    /// What needs no split of the root's pass.
    pub fn draw(&self, canvas: &mut Canvas<'_>) {
        let cells = Pattern::Checker([8.0, 4.0]);
        canvas.paint(Paint { pattern: cells, ..Paint::new(rect(0, 0, 64, 32), [0.2, 0.4, 0.6, 1.0]) });
        canvas.paint(Paint::new(rect(0, 32, 64, 32), [0.7, 0.7, 0.7, 1.0]));
        let effects = [&self.blur, &self.sepia];
        canvas.chain(&chain(rect(10, 12, 36, 30), &effects), 0.8, |canvas| {
            canvas.paint(Paint::new(rect(10, 12, 20, 8), GREEN));
            canvas.chain(&chain(rect(26, 26, 20, 16), &[&self.shadow]), 0.5, |canvas| {
                canvas.paint(Paint::new(rect(26, 26, 20, 16), RED));
            });
            canvas.paint(Paint::new(rect(24, 24, 6, 6), BLUE));
        });
        canvas.chain(
            &ChainDesc { blend: Blend::Multiply, ..chain(rect(4, 50, 20, 10), &[]) },
            1.0,
            |canvas| {
                canvas.paint(Paint::new(rect(4, 50, 20, 10), [1.0, 0.5, 0.0, 1.0]));
            },
        );
    }

    /// The same, and a pane of frosted glass over it.
    pub fn draw_with_backdrop(&self, canvas: &mut Canvas<'_>) {
        self.draw(canvas);
        let pane = rect(30, 4, 28, 36);
        canvas.chain(&ChainDesc { backdrop: &[&self.blur], ..chain(pane, &[]) }, 1.0, |canvas| {
            canvas.paint(Paint::new(pane, [0.2; 4]));
        });
    }
}

/// Frames in which everything changes: the chains, their sizes, their effects and how deep they go.
pub struct Changing([Instance; 6]);

impl Default for Changing {
    fn default() -> Self {
        Self([
            effect("blur", "sigma", 1.0),
            effect("blur", "sigma", 5.0),
            effect("sepia", "amount", 0.6),
            effect("invert", "amount", 0.9),
            effect("hue_rotate", "degrees", 80.0),
            shadow(),
        ])
    }
}

impl Changing {
    /// The same seed gives the same frame, about a screen of 64x64.
    pub fn draw(&self, canvas: &mut Canvas<'_>, seed: u64) {
        self.draw_level(canvas, &mut fastrand::Rng::with_seed(seed), 0);
    }

    fn draw_level(&self, canvas: &mut Canvas<'_>, random: &mut fastrand::Rng, depth: u32) {
        for _ in 0..random.u32(1..4) {
            let bounds = rect(random.i32(-20..60), random.i32(-20..60), random.u32(0..90), random.u32(0..90));
            canvas.paint(Paint::new(bounds, [random.f32(), random.f32(), random.f32(), 1.0]));
            if random.u32(0..3) >= depth {
                let effects = [(); 2].map(|()| &self.0[random.usize(..self.0.len())]);
                let desc = ChainDesc {
                    backdrop: if random.u32(0..8) == 0 { &effects[1..] } else { &[] },
                    blend: [Blend::Normal, Blend::Normal, Blend::Add, Blend::Multiply][random.usize(..4)],
                    ..chain(bounds, &effects[..random.usize(0..=2)])
                };
                canvas.chain(&desc, random.f32(), |canvas| self.draw_level(canvas, random, depth + 1));
            }
        }
    }
}
