//! Records the order of declaration in the bindings: glslang writes variables in the order of first use.

use foldhash::HashMap;
use rspirv::spirv::{Decoration, Op};

use super::tokens::tokens;
use crate::error::Result;
use crate::shader::spirv::{HEADER_WORDS, instructions};

pub(super) fn number_in_order(words: &mut [u32], code: &str) -> Result<()> {
    let (mut positions, mut in_uniform) = (HashMap::default(), false);
    for (position, token) in tokens(code).enumerate() {
        in_uniform = token == "uniform" || in_uniform && token != ";";
        if in_uniform {
            positions.entry(token).or_insert(position);
        }
    }
    let (mut declared_at, mut bindings, mut at) = (HashMap::default(), Vec::new(), HEADER_WORDS);
    for raw in instructions(words)? {
        at += 1 + raw.operands.len();
        match (raw.op, raw.operands) {
            (Op::Name, &[id, ..]) => declared_at.extend(positions.get(&*raw.string(1).0).map(|&at| (id, at))),
            (Op::Decorate, &[id, kind, _]) if kind == Decoration::Binding as u32 => {
                bindings.push((id, at - 1))
            }
            _ => {}
        }
    }
    bindings.sort_by_key(|(id, _)| declared_at.get(id).copied().unwrap_or(usize::MAX));
    for ((_, word), binding) in bindings.into_iter().zip(0..) {
        words[word] = binding;
    }
    Ok(())
}
