//! One use of an effect.

use std::sync::Arc;

use super::{Effect, Parameter, ParameterId};
use crate::error::{Result, ensure};
use crate::geometry::Sides;
use crate::picture::Picture;
use crate::shader::Scalar;

/// Tells one instance from all others, by its address, for as long as any clone of it lives.
pub(crate) type Identity = Arc<()>;

/// One use of an effect: its parameters and textures, and whether it is on.
///
/// A chain copies all of that when it begins, so an instance may change, or be dropped, at any time.
/// An effect that reads its history has one history for each instance; a clone starts with none.
#[derive(Debug)]
pub struct Instance {
    effect: Effect,
    pub(crate) values: Box<[f32]>,
    /// One for each of the effect's textures.
    pub(crate) textures: Box<[Option<Picture>]>,
    /// Only if the effect has a history.
    pub(crate) identity: Option<Identity>,
    enabled: bool,
}

impl Instance {
    pub(super) fn new(effect: Effect) -> Self {
        let resolved = effect.resolved();
        Self {
            values: resolved
                .parameters
                .iter()
                .flat_map(|parameter| parameter.default.iter().copied())
                .collect(),
            textures: vec![None; resolved.textures.len()].into(),
            identity: resolved.has_history.then(Identity::default),
            enabled: true,
            effect,
        }
    }

    /// The effect that it is a use of.
    pub fn effect(&self) -> &Effect {
        &self.effect
    }

    /// Sets all components of a parameter. On an error it keeps its value.
    pub fn set(&mut self, name: &str, values: &[f32]) -> Result<()> {
        self.set_parameter(self.effect.find_parameter(name)?, values)
    }

    /// The same as [`Instance::set`], with no search for the name.
    pub fn set_parameter(&mut self, id: ParameterId, values: &[f32]) -> Result<()> {
        let resolved = self.effect.resolved();
        let effect = &resolved.name;
        let own = id.effect == self.effect.address() && id.index < resolved.parameters.len();
        ensure!(own, InvalidHandle, "the parameter is not one of effect `{effect}`");
        let Parameter { name, scalar, default, range: [min, max] } = &resolved.parameters[id.index];
        let (given, wanted) = (values.len(), default.len());
        ensure!(
            given == wanted,
            InvalidArgument,
            "`{name}` of effect `{effect}` takes {wanted} numbers, not {given}"
        );
        for value in values {
            let within = (*min..=*max).contains(value);
            ensure!(
                within,
                InvalidArgument,
                "`{name}` of effect `{effect}` is {value:?}; its range is {min:?} to {max:?}"
            );
            let whole = *scalar == Scalar::Float || value.fract() == 0.0;
            ensure!(whole, InvalidArgument, "`{name}` of effect `{effect}` takes whole numbers, not {value}");
        }
        self.values[resolved.spans[id.index].range()].copy_from_slice(values);
        Ok(())
    }

    /// All components of a parameter.
    pub fn get(&self, name: &str) -> Result<&[f32]> {
        let index = self.effect.find_parameter(name)?.index;
        Ok(&self.values[self.effect.resolved().spans[index].range()])
    }

    /// Makes the sampler of this name read a picture, with coordinates that run 0..1 over it from its first texel.
    pub fn set_texture(&mut self, name: &str, picture: Picture) -> Result<()> {
        let index = self.effect.textures().position(|texture| texture == name);
        let index = index.ok_or_else(|| self.effect.unknown("texture", name, self.effect.textures()))?;
        ensure!(!picture.repeat || picture.part.is_none(), InvalidArgument, "only a whole image can repeat");
        self.textures[index] = Some(picture);
        Ok(())
    }

    /// Takes the parameters and textures of another instance of its effect, and whether that is on. It keeps its own
    /// history.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        let same = self.effect.address() == other.effect.address();
        ensure!(same, InvalidArgument, "the instance is not one of effect `{}`", self.effect.name());
        self.values.copy_from_slice(&other.values);
        self.textures.copy_from_slice(&other.textures);
        self.enabled = other.enabled;
        Ok(())
    }

    /// Whether chains run it.
    pub fn is_enabled(&self) -> bool {
        self.enabled
    }

    /// Switches it on or off. When it is off it costs nothing.
    pub fn set_enabled(&mut self, enabled: bool) {
        self.enabled = enabled;
    }

    /// How far it draws beyond its input, with its parameters as they are.
    pub fn reach(&self) -> Sides {
        if self.enabled { self.effect.resolved().reach(&self.values) } else { Sides::default() }
    }
}

impl Clone for Instance {
    fn clone(&self) -> Self {
        Self {
            effect: self.effect.clone(),
            values: self.values.clone(),
            textures: self.textures.clone(),
            identity: self.identity.as_ref().map(|_| Identity::default()),
            enabled: self.enabled,
        }
    }
}
