//! The filter functions of CSS, and SVG's colour matrix.

use super::{Entry, degrees, fading, length, positive, recoloring, spreading, stage};
use crate::effect::{EffectDesc, Input, Length, Parameter, StageDesc};
use crate::error::Result;

pub(super) const EFFECTS: &[Entry] = &[
    ("grayscale", "Takes the colour out", |name| {
        Ok(EffectDesc { stages: vec![stage(name)?.straight().mixing_channels()], ..by_amount(name)? })
    }),
    ("sepia", "The brown tones of an old photograph", by_amount),
    ("saturate", "Scales the saturation", by_amount),
    ("invert", "The negative", by_amount),
    ("brightness", "Scales the colour", by_amount),
    ("contrast", "Scales the colour about mid grey", by_amount),
    ("opacity", "Scales the alpha, at its place among the effects", |name| {
        fading(name, &[positive("amount", &[1.0])])
    }),
    ("hue_rotate", "Turns the hue and keeps the luma", |name| recoloring(name, &[degrees(0.0)])),
    ("color_matrix", "Four rows of five, on straight RGBA and 1", color_matrix),
    ("blur", "A Gaussian blur", blur),
    ("drop_shadow", "A blurred and moved silhouette underneath", drop_shadow),
];

/// A Gaussian has lost all but a third of a level in 255 this many sigmas out.
const SIGMAS: f32 = 3.0;

fn by_amount(name: &str) -> Result<EffectDesc> {
    recoloring(name, &[positive("amount", &[1.0])])
}

fn color_matrix(name: &str) -> Result<EffectDesc> {
    let identity: [f32; 20] = std::array::from_fn(|index| f32::from(index % 6 == 0));
    Ok(EffectDesc { keeps_transparency: false, ..fading(name, &[Parameter::new("matrix", &identity)])? })
}

fn blur(_: &str) -> Result<EffectDesc> {
    let stages = vec![StageDesc::blur(Input::Previous, Length::of(1.0, "sigma"))];
    spreading(stages, Length::of(SIGMAS, "sigma"), &[length("sigma", 0.0)])
}

fn drop_shadow(name: &str) -> Result<EffectDesc> {
    let shadow = StageDesc::alpha_blur(Input::Source, Length::of(1.0, "sigma")).moved_by("offset");
    Ok(EffectDesc {
        stages: vec![shadow, stage(name)?.reading("source", Input::Source)],
        parameters: vec![
            super::offset("offset", &[0.0, 0.0]),
            length("sigma", 0.0),
            positive("color", &[0.0, 0.0, 0.0, 1.0]),
        ],
        reach_offset: Some("offset".to_owned()),
        ..blur(name)?
    })
}
