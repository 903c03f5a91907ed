//! Constants, with specialisation constants frozen at their defaults.

use rspirv::spirv::Op;

use super::decode::Decoder;
use super::*;
use crate::error::{Result, ensure};

/// The most scalars in all of a module's constants.
const MAX_CONSTANT_SCALARS: usize = 1 << 18;

impl Decoder {
    pub fn constant(&mut self, raw: Raw<'_>) -> Result<()> {
        if !raw.op.is_constant() && raw.op != Op::Undef {
            return Err(unsupported(format_args!("Op{:?} outside a function", raw.op)));
        }
        let (ty, id) = self.define_value(raw)?;
        let module = &self.module;
        let size = module.size(ty) as usize;
        self.constant_scalars += size;
        let total = self.constant_scalars;
        ensure!(
            total <= MAX_CONSTANT_SCALARS,
            Limit,
            "constants hold {total} scalars; the limit is {MAX_CONSTANT_SCALARS}"
        );
        let boolean = *module.ty(ty) == Type::Scalar(Number::Bool);
        let bits = match raw.op {
            Op::ConstantTrue | Op::SpecConstantTrue => boolean.then(|| vec![1]),
            Op::ConstantFalse | Op::SpecConstantFalse => boolean.then(|| vec![0]),
            Op::Constant | Op::SpecConstant => {
                (matches!(module.ty(ty), Type::Scalar(_)) && !boolean).then(|| raw.from(2).to_vec())
            }
            Op::ConstantNull | Op::Undef => Some(vec![0; size]),
            Op::ConstantComposite | Op::SpecConstantComposite => composite(module, ty, raw.from(2)),
            Op::SpecConstantOp => {
                let op = Op::from_u32(raw.get(2)?).unwrap_or(Op::Nop);
                let folded = fold(module, op, raw.from(3), size);
                Some(folded.ok_or_else(|| unsupported(format_args!("this Op{op:?} in a constant")))?)
            }
            op => return Err(unsupported(format_args!("Op{op:?}"))),
        };
        let bits = bits.filter(|bits| bits.len() == size && size > 0);
        let bits = bits.ok_or_else(|| damaged(format_args!("constant {id} does not fit its type")))?;
        self.module.constants.insert(id, bits);
        Ok(())
    }
}

fn composite(module: &Module, ty: Id, parts: &[Id]) -> Option<Vec<u32>> {
    let mut bits = Vec::new();
    for (part, index) in parts.iter().zip(0..) {
        let fits = module.part(ty, index)?.0 == module.type_of(*part);
        bits.extend(module.constants.get(part).filter(|_| fits)?);
    }
    Some(bits)
}

fn fold(module: &Module, op: Op, operands: &[u32], size: usize) -> Option<Vec<u32>> {
    let bits = |n: usize| module.constants.get(operands.get(n)?);
    let range = |n: usize| {
        let (ty, offset) = module.descend(module.type_of(*operands.get(n)?), &operands[n + 1..])?;
        Some(offset as usize..(offset + module.size(ty)) as usize)
    };
    match op {
        Op::CompositeExtract => Some(bits(0)?[range(0)?].to_vec()),
        Op::CompositeInsert => {
            let mut whole = bits(1)?.clone();
            whole.splice(range(1)?, bits(0)?.iter().copied());
            Some(whole)
        }
        Op::VectorShuffle => {
            let both = bits(0)?.iter().chain(bits(1)?).copied();
            Some(operands[2..].iter().map(|&n| both.clone().nth(n as usize).unwrap_or(0)).collect())
        }
        _ => {
            let at = |n: usize, lane: usize| bits(n).map(|bits| bits[lane.min(bits.len() - 1)]);
            let lane = |lane| match op {
                Op::Select => at(if at(0, lane)? != 0 { 1 } else { 2 }, lane),
                _ => fold_scalar(op, at(0, lane)?, at(1, lane).unwrap_or(0)),
            };
            (0..size).map(lane).collect()
        }
    }
}

fn fold_scalar(op: Op, a: u32, b: u32) -> Option<u32> {
    let (x, y) = (a as i32, b as i32);
    Some(match op {
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::LogicalNot => u32::from(a == 0),
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::SDiv => x.checked_div(y)? as u32,
        Op::UMod => a.checked_rem(b)?,
        Op::SRem => x.checked_rem(y)? as u32,
        Op::SMod => {
            let rem = x.checked_rem(y)?;
            (if rem != 0 && (rem < 0) != (y < 0) { rem + y } else { rem }) as u32
        }
        Op::ShiftLeftLogical => a.checked_shl(b)?,
        Op::ShiftRightLogical => a.checked_shr(b)?,
        Op::ShiftRightArithmetic => x.checked_shr(b)? as u32,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => u32::from(a == b),
        Op::INotEqual | Op::LogicalNotEqual => u32::from(a != b),
        Op::ULessThan => u32::from(a < b),
        Op::ULessThanEqual => u32::from(a <= b),
        Op::UGreaterThan => u32::from(a > b),
        Op::UGreaterThanEqual => u32::from(a >= b),
        Op::SLessThan => u32::from(x < y),
        Op::SLessThanEqual => u32::from(x <= y),
        Op::SGreaterThan => u32::from(x > y),
        Op::SGreaterThanEqual => u32::from(x >= y),
        _ => return None,
    })
}
