//! The filter functions of CSS, and SVG's colour matrix.

use super::{Describe, builtin_shader};
use crate::effect::{EffectDesc, Input, Length, Operation, Parameter, Stage};
use crate::error::Result;

pub(super) const EFFECTS: &[(&str, Describe)] = &[
    ("grayscale", by_amount),
    ("sepia", by_amount),
    ("saturate", by_amount),
    ("invert", by_amount),
    ("brightness", by_amount),
    ("contrast", by_amount),
    ("opacity", by_amount),
    ("hue_rotate", |name| color(name, Parameter::new("degrees", &[0.0]))),
    ("color_matrix", color_matrix),
    ("blur", blur),
    ("drop_shadow", drop_shadow),
];

/// A Gaussian has lost all but a third of a level in 255 this many sigmas out.
pub(super) const SIGMAS: f32 = 3.0;

pub(super) fn sigma(default: f32) -> Parameter {
    Parameter::new("sigma", &[default]).within(0.0, 10_000.0)
}

fn color(name: &str, parameter: Parameter) -> Result<EffectDesc> {
    let stages = vec![Stage::shader(builtin_shader(name)?).straight()];
    Ok(EffectDesc { stages, parameters: vec![parameter], keeps_transparency: true, ..EffectDesc::default() })
}

fn by_amount(name: &str) -> Result<EffectDesc> {
    color(name, Parameter::new("amount", &[1.0]).within(0.0, 10_000.0))
}

fn color_matrix(name: &str) -> Result<EffectDesc> {
    let identity: [f32; 20] = std::array::from_fn(|index| f32::from(index % 6 == 0));
    Ok(EffectDesc { keeps_transparency: false, ..color(name, Parameter::new("matrix", &identity))? })
}

fn blur(_: &str) -> Result<EffectDesc> {
    Ok(EffectDesc {
        stages: vec![Stage::blur(Length::of(1.0, "sigma"))],
        parameters: vec![sigma(0.0)],
        reach: Length::of(SIGMAS, "sigma"),
        keeps_transparency: true,
        ..EffectDesc::default()
    })
}

fn drop_shadow(name: &str) -> Result<EffectDesc> {
    let offset = Some("offset".to_owned());
    let shadow =
        Operation::Blur { input: Input::Source, sigma: Length::of(1.0, "sigma"), offset: offset.clone() };
    Ok(EffectDesc {
        stages: vec![shadow.into(), Stage::shader(builtin_shader(name)?).reading("source", Input::Source)],
        parameters: vec![
            Parameter::new("offset", &[0.0, 0.0]).within(-1e6, 1e6),
            sigma(0.0),
            Parameter::new("color", &[0.0, 0.0, 0.0, 1.0]).within(0.0, 10_000.0),
        ],
        reach_offset: offset,
        ..blur(name)?
    })
}
