//! The formulas of W3C Compositing and Blending.

use std::array::from_fn;

use super::surface::Color;

type Rgb = [f64; 3];

fn straight([red, green, blue, alpha]: Color) -> Color {
    if alpha > 1e-9 { [red / alpha, green / alpha, blue / alpha, alpha] } else { [0.0; 4] }
}

/// Clamps a straight colour, and multiplies by its alpha.
pub fn premultiplied(color: Color) -> Color {
    let [red, green, blue, alpha] = color.map(|value| value.clamp(0.0, 1.0));
    [red * alpha, green * alpha, blue * alpha, alpha]
}

/// Applies an effect on straight colour to a premultiplied one.
///
/// Colour that passes its alpha is light. The effect sees it with just enough alpha to hold it, and it stays light.
/// Alpha that the effect adds is solid, and what it takes away is taken from light and body alike.
pub fn on_straight(color: Color, effect: impl FnOnce(Color) -> Color) -> Color {
    let cover = color.into_iter().fold(0.0, f64::max);
    let result = effect(straight([color[0], color[1], color[2], cover]));
    let alpha = result[3].clamp(0.0, 1.0);
    let light = if cover > color[3] { (1.0 - color[3] / cover) * alpha.min(cover) } else { 0.0 };
    let body = premultiplied([result[0], result[1], result[2], alpha - light]);
    from_fn(|channel| match channel {
        3 => body[3],
        _ => (body[channel] + result[channel].max(0.0) * light).min(1.0),
    })
}

pub fn over(source: Color, below: Color) -> Color {
    from_fn(|channel| (source[channel] + below[channel] * (1.0 - source[3])).min(1.0))
}

pub fn blend(mode: &str, source: Color, below: Color) -> Color {
    match mode {
        "add" => from_fn(|channel| (source[channel] + below[channel]).min(1.0)),
        _ if mode == "normal" || source[3] == 0.0 || below[3] == 0.0 => over(source, below),
        _ => {
            let rgb = |color| -> Rgb { from_fn(|channel| straight(color)[channel].min(1.0)) };
            let (mixed, both) = (mix(mode, rgb(source), rgb(below)), source[3] * below[3]);
            from_fn(|channel| {
                let alone = source[channel] * (1.0 - below[3]) + below[channel] * (1.0 - source[3]);
                (alone + both * mixed.get(channel).unwrap_or(&1.0)).min(1.0)
            })
        }
    }
}

fn mix(mode: &str, source: Rgb, below: Rgb) -> Rgb {
    match mode {
        "hue" => with_luminosity(with_saturation(source, saturation(below)), luminosity(below)),
        "saturation" => with_luminosity(with_saturation(below, saturation(source)), luminosity(below)),
        "color" => with_luminosity(source, luminosity(below)),
        "luminosity" => with_luminosity(below, luminosity(source)),
        _ => from_fn(|channel| mix_channel(mode, source[channel], below[channel])),
    }
}

fn mix_channel(mode: &str, source: f64, below: f64) -> f64 {
    match mode {
        "multiply" => source * below,
        "screen" => source + below - source * below,
        "darken" => source.min(below),
        "lighten" => source.max(below),
        "difference" => (source - below).abs(),
        "exclusion" => source + below - 2.0 * source * below,
        "overlay" => mix_channel("hard_light", below, source),
        "hard_light" if source <= 0.5 => mix_channel("multiply", 2.0 * source, below),
        "hard_light" => mix_channel("screen", 2.0 * source - 1.0, below),
        "color_dodge" if below == 0.0 => 0.0,
        "color_dodge" => (below / (1.0 - source)).min(1.0),
        "color_burn" => 1.0 - mix_channel("color_dodge", 1.0 - source, 1.0 - below),
        "soft_light" if source <= 0.5 => below - (1.0 - 2.0 * source) * below * (1.0 - below),
        "soft_light" => {
            let lifted =
                if below <= 0.25 { ((16.0 * below - 12.0) * below + 4.0) * below } else { below.sqrt() };
            below + (2.0 * source - 1.0) * (lifted - below)
        }
        _ => panic!("the reference has no blend mode {mode}"),
    }
}

fn extremes([red, green, blue]: Rgb) -> (f64, f64) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

fn luminosity([red, green, blue]: Rgb) -> f64 {
    0.3 * red + 0.59 * green + 0.11 * blue
}

fn saturation(color: Rgb) -> f64 {
    let (min, max) = extremes(color);
    max - min
}

fn with_saturation(color: Rgb, wanted: f64) -> Rgb {
    let (min, max) = extremes(color);
    color.map(|value| if max > min { (value - min) * wanted / (max - min) } else { 0.0 })
}

fn with_luminosity(color: Rgb, wanted: f64) -> Rgb {
    let moved = color.map(|value| value + wanted - luminosity(color));
    let squeeze = match extremes(moved) {
        (min, _) if min < -1e-9 => wanted / (wanted - min),
        (_, max) if max > 1.0 + 1e-9 => (1.0 - wanted) / (max - wanted),
        _ => 1.0,
    };
    moved.map(|value| wanted + (value - wanted) * squeeze)
}
