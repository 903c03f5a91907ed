//! The built-in effects, described as any other.

mod css;
mod light;
mod lut;
mod sprite;
mod style;
mod transition;

use super::resolved::TextureCheck;
use super::{EffectDesc, Input, Length, Operation, Parameter, ShaderOperation, StageDesc};
use crate::error::{Result, error};
use crate::shader::{Shader, ShaderSource};

/// An effect's name, its summary, and what describes it when given that name.
type Entry = (&'static str, &'static str, fn(&str) -> Result<EffectDesc>);

const FAMILIES: &[&[Entry]] =
    &[css::EFFECTS, light::EFFECTS, sprite::EFFECTS, style::EFFECTS, transition::EFFECTS];

/// The greatest colour or factor that a parameter takes, where no less follows from its meaning.
const LARGE: f32 = 10_000.0;
/// The greatest length. A local unit may be any size on screen, so this is only the limit of all coordinates.
const LONG: f32 = 1e12;

fn all() -> impl Iterator<Item = &'static Entry> {
    FAMILIES.iter().copied().flatten()
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, ..)| *name)
}

pub(super) fn describe(name: &str) -> Result<EffectDesc> {
    let &(_, summary, describe) = all().find(|(known, ..)| *known == name).ok_or_else(|| {
        let known = names().collect::<Vec<_>>().join(", ");
        error!(InvalidArgument, "there is no built-in effect `{name}`; there are: {known}")
    })?;
    let mut desc = EffectDesc { name: name.into(), summary: summary.into(), ..describe(name)? };
    desc.stages.iter_mut().for_each(list_inputs);
    Ok(desc)
}

pub(super) fn texture_check(name: &str) -> Option<TextureCheck> {
    (name == "lut").then_some(lut::check_table)
}

/// A sampler that a stage does not list would be offered to users as a texture.
fn list_inputs(stage: &mut StageDesc) {
    let Operation::Shader(ShaderOperation { shader, inputs, .. }) = &mut stage.operation else { return };
    for sampler in &shader.reflection().samplers {
        if inputs.iter().all(|(name, _)| *name != sampler.name) {
            inputs.push((sampler.name.clone(), Input::Previous));
        }
    }
}

/// A shader of the shaders crate.
pub(crate) fn builtin_shader(name: &str) -> Result<Shader> {
    let code =
        ppgraph_shaders::spirv(name).ok_or_else(|| error!(Shader, "there is no built-in shader `{name}`"))?;
    Shader::new(ShaderSource { name, code }, None)
}

fn stage(shader: &str) -> Result<StageDesc> {
    builtin_shader(shader).map(StageDesc::shader)
}

/// An effect that draws nothing further than `reach` from what is there.
fn spreading(stages: Vec<StageDesc>, reach: Length, parameters: &[Parameter]) -> Result<EffectDesc> {
    let parameters = parameters.into();
    Ok(EffectDesc { stages, parameters, reach, keeps_transparency: true, ..EffectDesc::default() })
}

/// One shader that changes each pixel's straight colour and its alpha.
fn fading(shader: &str, parameters: &[Parameter]) -> Result<EffectDesc> {
    spreading(vec![stage(shader)?.straight()], Length::default(), parameters)
}

/// One that changes the colour alone.
fn recoloring(shader: &str, parameters: &[Parameter]) -> Result<EffectDesc> {
    Ok(EffectDesc { keeps_alpha: true, ..fading(shader, parameters)? })
}

/// One shader that moves what is there by no more than `distance`.
fn moving(shader: &str, distance: Length, parameters: &[Parameter]) -> Result<EffectDesc> {
    spreading(vec![stage(shader)?.reading_within(distance.clone())], distance, parameters)
}

/// One shader that moves things about within its region, by any distance.
fn bending(shader: &str, parameters: &[Parameter]) -> Result<EffectDesc> {
    Ok(EffectDesc { stages: vec![stage(shader)?], parameters: parameters.into(), ..EffectDesc::default() })
}

fn number(name: &str, default: f32, min: f32, max: f32) -> Parameter {
    Parameter::new(name, &[default]).within(min, max)
}

fn fraction(name: &str, default: f32) -> Parameter {
    number(name, default, 0.0, 1.0)
}

/// A factor or a colour. Colours may be brighter than white, for float layers.
fn positive(name: &str, default: &[f32]) -> Parameter {
    Parameter::new(name, default).within(0.0, LARGE)
}

fn length(name: &str, default: f32) -> Parameter {
    number(name, default, 0.0, LONG)
}

/// A length that is divided by.
fn period(name: &str, default: f32) -> Parameter {
    number(name, default, 1e-6, LONG)
}

/// Lengths that may point either way.
fn offset(name: &str, default: &[f32]) -> Parameter {
    Parameter::new(name, default).within(-LONG, LONG)
}

fn signed(name: &str, default: &[f32]) -> Parameter {
    Parameter::new(name, default).within(-LARGE, LARGE)
}

/// A point, in fractions of the bounds.
fn center() -> Parameter {
    signed("center", &[0.5, 0.5])
}

fn degrees(default: f32) -> Parameter {
    Parameter::new("degrees", &[default])
}
