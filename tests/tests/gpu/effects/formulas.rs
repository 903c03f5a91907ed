//! Built-ins against their formulas, on a subject with soft edges.

use std::array::from_fn;
use std::f32::consts::{SQRT_2, TAU};

use ppgraph::Effect;
use ppgraph_player::Bitmap;
use ppgraph_tests::{Tolerance, assert_no_faults, compare};
use serde_json::{Value, json};

use super::{AT, Color, FRAME, SIZE, Studio, color_at, effect, grade, next, on_subject, paint, subject};

/// Those that `light` and `patterns` test by what defines them.
const BY_PROPERTY: &str =
    "bloom tone_map_aces tone_map_agx fxaa film_grain dither outline dissolve crt glitch hologram";

/// A pixel's centre, from the subject's top left corner.
struct Pixel<'a> {
    subject: &'a Bitmap,
    x: f32,
    y: f32,
}

type Case = (&'static str, Value, fn(&Pixel) -> Color);

fn mix<const N: usize>(from: [f32; N], to: [f32; N], share: f32) -> [f32; N] {
    from_fn(|n| from[n] + (to[n] - from[n]) * share)
}

fn luma([red, green, blue]: [f32; 3]) -> f32 {
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

fn times(rows: [[f32; 3]; 3], rgb: [f32; 3]) -> [f32; 3] {
    rows.map(|row| row.iter().zip(rgb).map(|(weight, value)| weight * value).sum())
}

fn smooth(at: f32) -> f32 {
    let at = at.clamp(0.0, 1.0);
    at * at * (3.0 - 2.0 * at)
}

fn weighted_mean(samples: impl Iterator<Item = (f32, Color)>) -> Color {
    let (total, sum) = samples.fold((0.0, [0.0; 4]), |(total, sum), (weight, color)| {
        (total + weight, from_fn(|n| sum[n] + weight * color[n]))
    });
    sum.map(|value| value / total)
}

impl Pixel<'_> {
    fn texel(&self, x: f32, y: f32) -> Color {
        let inside = (0.0..SIZE[0] as f32).contains(&x) && (0.0..SIZE[1] as f32).contains(&y);
        if inside { color_at(self.subject, x as u32, y as u32) } else { [0.0; 4] }
    }

    fn tap(&self, dx: f32, dy: f32) -> Color {
        let (x, y) = (self.x + dx - 0.5, self.y + dy - 0.5);
        let row = |y| mix(self.texel(x.floor(), y), self.texel(x.floor() + 1.0, y), x - x.floor());
        mix(row(y.floor()), row(y.floor() + 1.0), y - y.floor())
    }

    /// Maps the straight colour.
    fn recolor(&self, map: impl Fn([f32; 3]) -> [f32; 3]) -> Color {
        let [red, green, blue, alpha] = self.tap(0.0, 0.0);
        let [red, green, blue] = map([red, green, blue].map(|value| value / alpha.max(1e-6)));
        [red, green, blue, 1.0].map(|value| value.clamp(0.0, 1.0) * alpha)
    }

    /// From the middle of the subject: the offset, its length, and that as a share of half the diagonal.
    fn outward(&self) -> (f32, f32, f32, f32) {
        let (x, y) = (self.x - 20.0, self.y - 16.0);
        (x, y, x.hypot(y), (x.hypot(y) / 20f32.hypot(16.0)).min(1.0))
    }

    /// Within the subject's rectangle, a mix of it and the next picture.
    fn toward_next(&self, share: f32) -> Color {
        if self.is_inside() { mix(self.tap(0.0, 0.0), next(self.x, self.y), share) } else { [0.0; 4] }
    }

    /// Within that rectangle, the subject moved by one offset, and where that has left, the next picture by another.
    fn pushed(&self, leaving: [f32; 2], coming: [f32; 2]) -> Color {
        let from = Pixel { x: self.x - leaving[0], y: self.y - leaving[1], ..*self };
        match (self.is_inside(), from.is_inside()) {
            (false, _) => [0.0; 4],
            (true, true) => from.tap(0.0, 0.0),
            (true, false) => next(self.x - coming[0], self.y - coming[1]),
        }
    }

    fn is_inside(&self) -> bool {
        (0.0..SIZE[0] as f32).contains(&self.x) && (0.0..SIZE[1] as f32).contains(&self.y)
    }

    /// A Gaussian of sigma 1.5.
    fn blurred(&self, dx: f32, dy: f32) -> Color {
        let offsets = (0..121u8).map(|index| [index % 11, index / 11].map(|step| f32::from(step) - 5.0));
        weighted_mean(
            offsets
                .map(|[x, y]| ((-(x * x + y * y) / 4.5).exp(), self.texel(self.x + dx + x, self.y + dy + y))),
        )
    }

    fn streak(&self, from: [f32; 2], to: [f32; 2]) -> Color {
        let points = (0..32u8).map(|step| mix(from, to, (f32::from(step) + 0.5) / 32.0));
        weighted_mean(points.map(|[x, y]| (1.0, self.tap(x, y))))
    }

    fn over(&self, color: Color, coverage: f32) -> Color {
        let own = self.tap(0.0, 0.0);
        from_fn(|n| own[n] + color[n] * coverage * (1.0 - own[3]))
    }
}

fn css() -> Vec<Case> {
    const SEPIA: [[f32; 3]; 3] = [[0.393, 0.769, 0.189], [0.349, 0.686, 0.168], [0.272, 0.534, 0.131]];
    const QUARTER_TURN: [[f32; 3]; 3] = [[0.0, 0.0, 1.0], [0.356, 0.855, -0.211], [-0.574, 1.43, 0.144]];
    let matrix =
        json!({"matrix": [[0, 0, 1, 0, 0], [0.5, 0, 0, 0, 0.25], [0, -1, 0, 0, 1], [0, 0, 0, 0.5, 0]]});
    vec![
        ("grayscale", json!({"amount": 0.7}), |p| p.recolor(|c| mix(c, [luma(c); 3], 0.7))),
        ("sepia", json!({"amount": 0.7}), |p| p.recolor(|c| mix(c, times(SEPIA, c), 0.7))),
        ("saturate", json!({"amount": 2}), |p| p.recolor(|c| mix([luma(c); 3], c, 2.0))),
        ("invert", json!({"amount": 0.8}), |p| p.recolor(|c| c.map(|v| 0.8 - 0.6 * v))),
        ("brightness", json!({"amount": 1.5}), |p| p.recolor(|c| c.map(|v| 1.5 * v))),
        ("contrast", json!({"amount": 2}), |p| p.recolor(|c| c.map(|v| 2.0 * v - 0.5))),
        ("opacity", json!({"amount": 0.3}), |p| p.tap(0.0, 0.0).map(|v| 0.3 * v)),
        ("hue_rotate", json!({"degrees": 90}), |p| p.recolor(|c| times(QUARTER_TURN, c))),
        ("color_matrix", matrix, |p| p.recolor(|[r, g, b]| [b, 0.5 * r + 0.25, 1.0 - g]).map(|v| 0.5 * v)),
        ("blur", json!({"sigma": 1.5}), |p| p.blurred(0.0, 0.0)),
        ("drop_shadow", json!({"sigma": 1.5, "offset": [5, -3], "color": [0, 0, 1, 0.5]}), |p| {
            p.over([0.0, 0.0, 0.5, 0.5], p.blurred(-5.0, 3.0)[3])
        }),
    ]
}

fn light() -> Vec<Case> {
    vec![
        ("tone_map_reinhard", json!({"exposure": 2, "srgb_in": false, "srgb_out": false}), |p| {
            p.recolor(|c| c.map(|v| 4.0 * v / (1.0 + 4.0 * v)))
        }),
        ("tone_map_reinhard", json!({"exposure": 1}), |p| {
            let decode = |v: f32| if v < 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) };
            let encode = |v: f32| if v < 0.0031308 { v * 12.92 } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 };
            p.recolor(|c| c.map(decode).map(|v| encode(2.0 * v / (1.0 + 2.0 * v))))
        }),
        ("lut", json!({}), |p| p.recolor(grade)),
        ("lut", json!({"amount": 0.5, "domain_min": [-1, 0, 0], "domain_max": [1, 2, 0.5]}), |p| {
            p.recolor(|[r, g, b]| mix([r, g, b], grade([0.5 + 0.5 * r, 0.5 * g, (2.0 * b).min(1.0)]), 0.5))
        }),
        ("sharpen", json!({"amount": 1.5}), |p| {
            let around = weighted_mean(
                [(-1.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.0, 1.0)]
                    .into_iter()
                    .map(|(x, y)| (1.0, p.tap(x, y))),
            );
            p.recolor(|c| from_fn(|n| c[n] + 1.5 * (c[n] * around[3] - around[n])))
        }),
        ("vignette", json!({"color": [0, 0, 1], "center": [0.25, 0.5]}), |p| {
            let away = (p.x / 40.0 - 0.25).hypot(p.y / 32.0 - 0.5) * SQRT_2;
            p.recolor(|c| mix(c, [0.0, 0.0, 1.0], 0.7 * smooth((away - 0.35) / 0.7)))
        }),
        ("chromatic_aberration", json!({}), |p| {
            let (x, y, length, share) = p.outward();
            let [red, green, blue] =
                [-4.0, 0.0, 4.0].map(|by| p.tap(by * share * x / length, by * share * y / length));
            [red[0], green[1], blue[2], red[3].max(green[3]).max(blue[3])]
        }),
        ("directional_blur", json!({"distance": 14, "degrees": 90}), |p| p.streak([0.0, -7.0], [0.0, 7.0])),
        ("zoom_blur", json!({"distance": 4}), |p| {
            let (x, y, length, share) = p.outward();
            p.streak([0.0; 2], [x, y].map(|along| -4.0 * share * along / length))
        }),
        ("lens_distortion", json!({"amount": 0.5}), |p| {
            let (x, y, _, share) = p.outward();
            let zoom = (1.0 + 0.5 * share * share) / 1.5;
            if x.abs() < 20.0 && y.abs() < 16.0 { p.tap(x * zoom - x, y * zoom - y) } else { [0.0; 4] }
        }),
    ]
}

fn sprites() -> Vec<Case> {
    fn value(c: [f32; 3]) -> f32 {
        c.into_iter().fold(0.0, f32::max)
    }
    vec![
        ("glow", json!({"sigma": 1.5, "strength": 2, "color": [1, 0.5, 0, 1]}), |p| {
            p.over([1.0, 0.5, 0.0, 1.0], 1.0 - (1.0 - p.blurred(0.0, 0.0)[3]).powi(2))
        }),
        ("flash", json!({"color": [1, 1, 0]}), |p| p.recolor(|c| mix(c, [1.0, 1.0, 0.0], 0.7))),
        ("tint", json!({"color": [1, 0.5, 0], "amount": 0.5}), |p| {
            p.recolor(|[r, g, b]| [r, 0.75 * g, 0.5 * b])
        }),
        ("color_replace", json!({"color": [1, 0.5, 0.2], "keep_saturation": 0}), |p| {
            p.recolor(|c| [1.0, 0.5, 0.2].map(|v| v * value(c)))
        }),
        // A third of a turn, at a quarter of a second.
        ("color_cycle", json!({"speed": 4.0 / 3.0, "spread": [0, 0]}), |p| p.recolor(|[r, g, b]| [b, r, g])),
        (
            "shine",
            json!({"degrees": 0, "width": 16, "position": 0.25, "speed": 1, "color": [1, 1, 0]}),
            |p| {
                let band = 0.7 * (1.0 - smooth(((p.x - 20.0).abs() - 2.0) / 6.0));
                p.recolor(|c| from_fn(|n| c[n] + [band, band, 0.0][n] * (0.3 + luma(c))))
            },
        ),
        ("gradient_map", json!({"dark": [0, 0, 1], "middle": [1, 0, 0], "light": [1, 1, 0]}), |p| {
            p.recolor(|c| [2.0 * luma(c), 2.0 * luma(c) - 1.0, 1.0 - 2.0 * luma(c)])
        }),
        ("gradient_ramp", json!({}), |p| p.recolor(|c| mix([0.0, 0.2, 1.0], [1.0, 0.6, 0.0], luma(c)))),
    ]
}

fn styles() -> Vec<Case> {
    vec![
        ("pixelate", json!({"size": 4}), |p| {
            let [left, top] = [p.x, p.y].map(|at| (at / 4.0).floor() * 4.0);
            weighted_mean((0..16u8).map(|n| (1.0, p.texel(left + f32::from(n % 4), top + f32::from(n / 4)))))
        }),
        ("scanlines", json!({"spacing": 2}), |p| p.recolor(|c| c.map(|v| v * [1.0, 0.6][p.y as usize % 2]))),
        ("wave", json!({"amplitude": [3, 2], "wavelength": 20}), |p| {
            p.tap(-3.0 * (TAU * (p.y / 20.0 - 0.25)).sin(), -2.0 * (TAU * (p.x / 20.0 - 0.25)).sin())
        }),
        ("shockwave", json!({"radius": 14, "width": 16, "amplitude": 3}), |p| {
            let (x, y, length, _) = p.outward();
            let bump = |at: f32| at * (1.0 - at * at).max(0.0).powi(2);
            let push = 3.0 * bump((length - 14.0) / 8.0) / bump(0.2f32.sqrt()) / length.max(8.0);
            p.tap(-push * x, -push * y)
        }),
        ("displacement", json!({"scale": [3, -2]}), |p| {
            p.tap(
                if p.y.rem_euclid(32.0) < 16.0 { 3.0 } else { -3.0 },
                if p.x.rem_euclid(40.0) < 20.0 { 0.0 } else { -2.0 },
            )
        }),
    ]
}

fn transitions() -> Vec<Case> {
    let mut cases: Vec<Case> = vec![
        ("crossfade", json!({"progress": 0.25}), |p| p.toward_next(0.25)),
        // A front is a pixel wider than its softness.
        ("wipe", json!({"progress": 0.4, "softness": 9}), |p| p.toward_next(smooth((20.0 - p.x) / 10.0))),
        ("wipe", json!({"degrees": 225, "softness": 3}), |p| {
            p.toward_next(smooth((p.x + p.y - 36.0) / SQRT_2 / 4.0 + 0.5))
        }),
        ("iris", json!({"center": [0.25, 1], "softness": 4}), |p| {
            let radius = 0.5 * (30f32.hypot(32.0) + 5.0);
            p.toward_next(smooth((radius - (p.x - 10.0).hypot(p.y - 32.0)) / 5.0))
        }),
        ("push", json!({"progress": 0.25}), |p| p.pushed([-10.0, 0.0], [30.0, 0.0])),
        ("push", json!({"progress": 0.75, "degrees": 80}), |p| p.pushed([0.0, 24.0], [0.0, -8.0])),
    ];
    for name in super::TRANSITIONS {
        cases.push((name, json!({"progress": 1}), |p| p.toward_next(1.0)));
    }
    cases
}

#[test]
fn each_follows_its_formula() {
    let cases = [css(), light(), sprites(), styles(), transitions()].concat();
    for name in Effect::builtin_names() {
        assert!(
            cases.iter().map(|case| case.0).chain(BY_PROPERTY.split(' ')).any(|tested| tested == name),
            "{name}"
        );
    }
    let (mut studio, subject) = (Studio::vulkan(), Bitmap::from_straight(subject()));
    let faults = cases.into_iter().filter_map(|(name, params, formula)| {
        let want = paint(FRAME, |x, y| {
            let [x, y] = [x - AT[0] as f32, y - AT[1] as f32];
            let near = (-12.0..52.0).contains(&x) && (-12.0..44.0).contains(&y);
            if near { formula(&Pixel { subject: &subject, x, y }) } else { [0.0; 4] }
        });
        // Two filtered passes soften a sharp edge a little more than one would.
        let max = if name.ends_with("_blur") { 12 } else { 3 };
        let got = studio.render(&on_subject(json!([effect(name, params)])));
        compare(&format!("{name} formula"), &got, &Bitmap(want), Tolerance { max, mean: 0.15 }).err()
    });
    assert_no_faults(&faults.collect::<Vec<_>>());
}
