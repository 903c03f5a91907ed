//! Colour grading by a table.

use super::{fraction, spreading, stage};
use crate::effect::{EffectDesc, Input, Length, Parameter};
use crate::error::Result;
use crate::shader::Scalar;

pub(super) fn lut(name: &str) -> Result<EffectDesc> {
    let stages = vec![stage(name)?.straight().reading("table", Input::Texture)];
    let switch = |name: &str| Parameter { scalar: Scalar::Bool, ..fraction(name, 0.0) };
    let parameters = [
        fraction("amount", 1.0),
        Parameter::new("domain_min", &[0.0; 3]),
        Parameter::new("domain_max", &[1.0; 3]),
        switch("tiles"),
        switch("hald"),
        switch("green_up"),
    ];
    spreading(stages, Length::default(), &parameters)
}
