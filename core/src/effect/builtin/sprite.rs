//! What games do to one sprite.

use super::{
    Entry, degrees, fading, fraction, length, number, period, positive, recoloring, signed, spreading, stage,
};
use crate::effect::{EffectDesc, Input, Length, StageDesc};
use crate::error::Result;
use crate::format::Format;

pub(super) const EFFECTS: &[Entry] = &[
    ("outline", "A solid line with round corners around the silhouette", outline),
    ("glow", "A soft light around the silhouette", glow),
    ("flash", "Fills with one colour, as on a hit", |name| {
        recoloring(name, &[fraction("amount", 0.7), positive("color", &[1.0; 3])])
    }),
    ("tint", "Multiplies by one colour", |name| {
        recoloring(name, &[fraction("amount", 1.0), positive("color", &[1.0, 0.55, 0.45])])
    }),
    ("color_replace", "Replaces a range of hues, or all, and keeps the shading", color_replace),
    ("color_cycle", "Turns the hue with time", |name| {
        recoloring(name, &[fraction("amount", 1.0), signed("speed", &[0.5]), signed("spread", &[0.0, 0.5])])
    }),
    ("dissolve", "Burns away in patches", dissolve),
    ("shine", "A glint that sweeps across", shine),
    ("gradient_map", "Maps brightness to a gradient of three colours", gradient_map),
    ("gradient_ramp", "Maps brightness to the colours of a texture", |name| {
        let stages = vec![stage(name)?.straight().reading("ramp", Input::Texture)];
        spreading(stages, Length::default(), &[fraction("amount", 1.0)])
    }),
];

/// `RAMP` of outline.frag.
const OUTLINE_RAMP: u16 = 12;

fn outline(_: &str) -> Result<EffectDesc> {
    let width = Length::of(1.0, "width");
    // The rows are numbers, not colours: they must not be encoded as sRGB, and need no floats.
    let rows =
        stage("outline_1")?.reading_within(width.clone()).reading_texels(1).in_format(Format::Rgba8Unorm);
    let line = stage("outline_2")?.reading("source", Input::Source);
    let line = line.reading_within(width.clone()).reading_texels(OUTLINE_RAMP + 2);
    let parameters = [length("width", 2.0), positive("color", &[1.0; 4]), fraction("threshold", 0.1)];
    spreading(vec![rows, line], width, &parameters)
}

fn glow(name: &str) -> Result<EffectDesc> {
    let stages = vec![
        StageDesc::alpha_blur(Input::Previous, Length::of(1.0, "sigma")),
        stage(name)?.reading("source", Input::Source),
    ];
    let parameters =
        [length("sigma", 6.0), number("strength", 2.5, 0.0, 16.0), positive("color", &[1.0, 0.8, 0.3, 1.0])];
    // Strength lifts the Gaussian's tail, so it goes further than a blur's.
    spreading(stages, Length::of(3.5, "sigma"), &parameters)
}

fn color_replace(name: &str) -> Result<EffectDesc> {
    let parameters = [
        fraction("amount", 1.0),
        positive("color", &[1.0, 0.12, 0.1]),
        number("hue", 0.0, -360.0, 360.0),
        number("tolerance", 180.0, 0.0, 180.0),
        number("softness", 15.0, 0.0, 180.0),
        fraction("keep_saturation", 0.3),
    ];
    recoloring(name, &parameters)
}

fn dissolve(name: &str) -> Result<EffectDesc> {
    let parameters = [
        fraction("progress", 0.4),
        period("size", 16.0),
        fraction("edge", 0.12),
        positive("color", &[1.0, 0.4, 0.05]),
        positive("seed", &[0.0]),
    ];
    fading(name, &parameters)
}

fn shine(name: &str) -> Result<EffectDesc> {
    let parameters = [
        positive("amount", &[0.7]),
        period("width", 28.0),
        degrees(30.0),
        signed("position", &[0.5]),
        signed("speed", &[0.5]),
        positive("color", &[1.0; 3]),
    ];
    recoloring(name, &parameters)
}

fn gradient_map(name: &str) -> Result<EffectDesc> {
    let parameters = [
        fraction("amount", 1.0),
        positive("dark", &[0.08, 0.02, 0.22]),
        positive("middle", &[0.88, 0.25, 0.32]),
        positive("light", &[1.0, 0.96, 0.68]),
    ];
    recoloring(name, &parameters)
}
