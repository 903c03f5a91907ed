//! Colour grading by a table.

use super::{fraction, signed, spreading, stage};
use crate::effect::{EffectDesc, Input, Length};
use crate::error::Result;

pub(super) fn lut(name: &str) -> Result<EffectDesc> {
    let stages = vec![stage(name)?.straight().reading("table", Input::Texture)];
    let parameters =
        [fraction("amount", 1.0), signed("domain_min", &[0.0; 3]), signed("domain_max", &[1.0; 3])];
    spreading(stages, Length::default(), &parameters)
}
