//! The effects that the library adds to a chain by itself. Each is made when it is first needed.

use super::Blend;
use crate::effect::{Effect, EffectDesc, Parameter, StageDesc, builtin_shader};
use crate::error::Result;

/// The pairs of texels, to either side, that each stage of [`Tool::Blur`] weighs.
pub(super) const BLUR_PAIRS: [usize; 4] = [2, 3, 4, 6];
pub(super) const MAX_BLUR_PAIRS: usize = BLUR_PAIRS[BLUR_PAIRS.len() - 1];

/// Each one's first sampler is its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Copy,
    Premultiply,
    Downsample,
    /// Its values are each pair's distance and weight.
    Blur,
    /// Its values are the corners.
    Clip,
    /// Continues a layer past the screen's edge. Its values are its shader's uniforms.
    Extend,
    /// Clamps or mirrors at the sides of a turned region. Its values are its shader's uniforms.
    Fold,
    /// Its second sampler is the mask.
    Mask,
    /// Its second sampler is the backdrop.
    Blend(Blend),
}

impl Tool {
    fn make(self) -> Result<Effect> {
        let simple = |name: &str| (name.to_owned(), vec![name.to_owned()], Vec::new());
        let (name, shaders, parameters) = match self {
            Self::Copy => simple("copy"),
            Self::Premultiply => simple("premultiply"),
            Self::Downsample => simple("downsample"),
            Self::Clip => simple("clip"),
            Self::Extend => simple("extend"),
            Self::Fold => simple("fold"),
            Self::Mask => simple("mask"),
            Self::Blend(blend) => simple(&format!("blend_{}", Blend::ALL[blend as usize].1)),
            Self::Blur => {
                let taps = (0..MAX_BLUR_PAIRS).map(|pair| Parameter::new(&format!("tap{pair}"), &[0.0; 2]));
                ("blur".to_owned(), BLUR_PAIRS.map(|pairs| format!("blur_{pairs}")).into(), taps.collect())
            }
        };
        let stages =
            shaders.iter().map(|name| builtin_shader(name).map(StageDesc::shader)).collect::<Result<_>>()?;
        Effect::new(&EffectDesc { name, stages, parameters, ..EffectDesc::default() })
    }
}

#[derive(Debug, Default)]
pub(super) struct Tools(Vec<(Tool, Effect)>);

impl Tools {
    pub fn is(&self, tool: Tool, effect: &Effect) -> bool {
        self.0.iter().any(|(made, own)| *made == tool && std::ptr::eq(own.resolved(), effect.resolved()))
    }

    pub fn get(&mut self, tool: Tool) -> Result<Effect> {
        if let Some((_, effect)) = self.0.iter().find(|(made, _)| *made == tool) {
            return Ok(effect.clone());
        }
        let effect = tool.make()?;
        self.0.push((tool, effect.clone()));
        Ok(effect)
    }
}
