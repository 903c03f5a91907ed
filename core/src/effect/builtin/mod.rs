//! The built-in effects, described as any other.

mod css;

use super::EffectDesc;
use crate::error::{Result, error};
use crate::shader::{Shader, ShaderSource};

/// Describes the effect that is given its name.
type Describe = fn(&str) -> Result<EffectDesc>;

const FAMILIES: &[&[(&str, Describe)]] = &[css::EFFECTS];

fn all() -> impl Iterator<Item = &'static (&'static str, Describe)> {
    FAMILIES.iter().copied().flatten()
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| *name)
}

pub(super) fn describe(name: &str) -> Result<EffectDesc> {
    let (_, describe) = all().find(|(known, _)| *known == name).ok_or_else(|| {
        let known = names().collect::<Vec<_>>().join(", ");
        error!(InvalidArgument, "there is no built-in effect `{name}`; there are: {known}")
    })?;
    Ok(EffectDesc { name: name.into(), ..describe(name)? })
}

/// A shader of the shaders crate.
pub(crate) fn builtin_shader(name: &str) -> Result<Shader> {
    let code =
        ppgraph_shaders::spirv(name).ok_or_else(|| error!(Shader, "there is no built-in shader `{name}`"))?;
    Shader::new(ShaderSource { name, code }, None)
}
