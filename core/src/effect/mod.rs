//! Effects: immutable, device-free descriptions of a few stages, and the instances that give them values.

mod builtin;
mod desc;
mod instance;
mod resolve;
pub(crate) mod resolved;

use std::sync::{Arc, Weak};

pub(crate) use builtin::builtin_shader;
pub use desc::{EffectDesc, Input, Length, Parameter, ShaderOptions, StageDesc};
pub(crate) use desc::{Operation, ShaderOperation};
pub(crate) use instance::Identity;
pub use instance::Instance;

use crate::error::{Error, Result, error};
use crate::shader::Shader;

/// The most stages in one effect. With 8 samplers each, a `u8` can number all of its textures.
pub(crate) const MAX_STAGES: usize = 32;
const MAX_DOWNSCALE: u8 = 12;

/// An effect. It belongs to no device or context, can be made on any thread, and is cheap to clone.
///
/// ```
/// let mut blur = ppgraph::Effect::builtin("blur")?.instance();
/// blur.set("sigma", &[4.0])?;
/// assert_eq!(blur.reach().left, 12.0);
/// # Ok::<(), ppgraph::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Effect(Arc<resolved::Resolved>);

/// A parameter of one effect, found by name once so that setting it costs no search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ParameterId {
    index: usize,
    effect: usize,
}

impl Effect {
    /// An effect of one or more stages.
    pub fn new(desc: &EffectDesc) -> Result<Self> {
        let in_effect = |error: Error| Error::new(error.kind(), format!("effect `{}`: {error}", desc.name));
        Ok(Self(Arc::new(resolve::resolve(desc).map_err(in_effect)?)))
    }

    /// An effect of one shader. Its uniforms are the parameters, and its samplers read the effect's input
    /// unless they are given a texture.
    pub fn from_shader(shader: Shader, options: &ShaderOptions) -> Result<Self> {
        let name = shader.reflection().name.clone();
        let operation = Operation::Shader(ShaderOperation {
            shader,
            inputs: Vec::new(),
            read_radius: options.read_radius.map(Length::from),
            read_texels: 0,
            blurs: false,
            straight_alpha: options.straight_alpha,
            mixes_channels: false,
            filter: options.filter,
            origin: options.origin,
        });
        let stages = vec![operation.into()];
        Self::new(&EffectDesc { name, stages, reach: options.reach.into(), ..EffectDesc::default() })
    }

    /// One of [`Effect::builtin_names`].
    pub fn builtin(name: &str) -> Result<Self> {
        let resolved = resolve::resolve(&builtin::describe(name)?)?;
        let (check_texture, is_blur) = (builtin::texture_check(name), name == "blur");
        Ok(Self(Arc::new(resolved::Resolved { check_texture, is_blur, ..resolved })))
    }

    /// The names of the built-in effects.
    pub fn builtin_names() -> impl Iterator<Item = &'static str> {
        builtin::names()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What it does, in a line. It may be empty.
    pub fn summary(&self) -> &str {
        &self.0.summary
    }

    /// What an instance can set.
    pub fn parameters(&self) -> &[Parameter] {
        &self.0.parameters
    }

    /// The parameter of this name. The error lists those that there are.
    pub fn find_parameter(&self, name: &str) -> Result<ParameterId> {
        let names = self.parameters().iter().map(|parameter| parameter.name.as_str());
        let index = self.0.index_of(name).ok_or_else(|| self.unknown("parameter", name, names))?;
        Ok(ParameterId { index, effect: self.address() })
    }

    /// The samplers that an instance can give a texture.
    pub fn textures(&self) -> impl Iterator<Item = &str> {
        self.0.textures.iter().map(|slot| slot.name.as_str())
    }

    /// Those of its textures that an instance must be given before a chain runs it.
    pub fn required_textures(&self) -> impl Iterator<Item = &str> {
        self.resolved().textures.iter().filter(|slot| slot.required).map(|slot| &*slot.name)
    }

    /// A use of it, enabled, with the parameters at their defaults.
    pub fn instance(&self) -> Instance {
        Instance::new(self.clone())
    }

    pub(crate) fn resolved(&self) -> &resolved::Resolved {
        &self.0
    }

    pub(crate) fn downgrade(&self) -> Weak<resolved::Resolved> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    fn unknown<'a>(&self, kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
        let known = known.collect::<Vec<_>>().join(", ");
        let known = if known.is_empty() { "none" } else { &known };
        error!(InvalidArgument, "effect `{}` has no {kind} `{name}`; it has: {known}", self.name())
    }
}
