//! From the input to the texture `to`, as `progress` goes from 0 to 1.

use super::{Entry, center, degrees, fraction, length, stage};
use crate::effect::{EffectDesc, Input, Parameter};
use crate::error::Result;

pub(super) const EFFECTS: &[Entry] = &[
    ("crossfade", "A transition that fades one picture into another", |name| transition(name, &[])),
    ("wipe", "A transition behind a straight front", |_| {
        transition("reveal_line", &[degrees(0.0), length("softness", 24.0)])
    }),
    ("iris", "A transition within a growing circle", |_| {
        transition("reveal_circle", &[center(), length("softness", 0.0)])
    }),
    ("push", "A transition in which one picture pushes the other out", |name| {
        transition(name, &[degrees(180.0)])
    }),
];

fn transition(shader: &str, more: &[Parameter]) -> Result<EffectDesc> {
    let stages = vec![stage(shader)?.reading("to", Input::Texture)];
    let parameters = [&[fraction("progress", 0.5)], more].concat();
    Ok(EffectDesc { stages, parameters, ..EffectDesc::default() })
}
