//! The effects that the library adds to a chain by itself. Each is made when it is first needed.

use foldhash::HashMap;

use super::stage::Task;
use crate::chain::desc::Blend;
use crate::effect::{Effect, EffectDesc, Parameter, StageDesc, builtin_shader};
use crate::error::Result;

/// The pairs of texels, to either side, that each kernel of a blur weighs.
pub(in crate::chain) const BLUR_PAIRS: [usize; 4] = [2, 3, 4, 6];
pub(in crate::chain) const MAX_BLUR_PAIRS: usize = BLUR_PAIRS[BLUR_PAIRS.len() - 1];
/// The least of those that can be [staggered](super::BlurKey::staggered). A smaller kernel would lose its shape.
pub(in crate::chain) const LEAST_STAGGERED: u8 = 1;

/// The number of the blur's stage for a kernel.
pub(super) fn blur_stage(kernel: u8, staggered: bool) -> u8 {
    if staggered { BLUR_PAIRS.len() as u8 + kernel - LEAST_STAGGERED } else { kernel }
}

#[derive(Debug, Default)]
pub(super) struct Library(HashMap<String, Effect>);

impl Library {
    /// The effect that does a task, and the number of its stage. `uses` are the chain's own effects.
    pub fn stage_for(&mut self, task: Task, uses: &[&Effect]) -> Result<(Effect, u8)> {
        let name = match task {
            Task::Effect { use_index, stage } => return Ok((uses[usize::from(use_index)].clone(), stage)),
            Task::BlurLine { stage, .. } => return Ok((self.get("blur")?, stage)),
            Task::Copy | Task::Resample { .. } => "copy",
            Task::Premultiply => "premultiply",
            Task::Downsample => "downsample",
            Task::Clip(_) => "clip",
            Task::Extend => "extend",
            Task::Fold { .. } | Task::FoldSideLayer { .. } => "fold",
            Task::Round => "round",
            Task::Mask => "mask",
            Task::Blend(blend) => &format!("blend_{}", Blend::ALL[blend as usize].1),
        };
        Ok((self.get(name)?, 0))
    }

    fn get(&mut self, name: &str) -> Result<Effect> {
        if !self.0.contains_key(name) {
            self.0.insert(name.to_owned(), make(name)?);
        }
        Ok(self.0[name].clone())
    }
}

/// An effect's values are its shader's uniforms, in their order. A blur has a stage for each kernel, and its values
/// are each pair's distance and weight.
fn make(name: &str) -> Result<Effect> {
    let (shaders, parameters) = if name == "blur" {
        let taps = (0..MAX_BLUR_PAIRS).map(|pair| Parameter::new(&format!("tap{pair}"), &[0.0; 2]));
        let staggered = BLUR_PAIRS[LEAST_STAGGERED.into()..].iter().map(|pairs| 2 * pairs - 1);
        let counts = BLUR_PAIRS.iter().map(|pairs| 2 * pairs).chain(staggered);
        (counts.map(|count| format!("blur_{count}")).collect(), taps.collect())
    } else {
        (vec![name.to_owned()], Vec::new())
    };
    let stages =
        shaders.iter().map(|name| builtin_shader(name).map(StageDesc::shader)).collect::<Result<_>>()?;
    Effect::new(&EffectDesc { name: name.to_owned(), stages, parameters, ..EffectDesc::default() })
}
