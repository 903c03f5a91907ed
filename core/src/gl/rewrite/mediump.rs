//! Keeps a fragment shader's arithmetic within the range of a half float, which is all that `mediump` has.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{GlslStd450Op as Glsl, Op, Word};

use super::{Editor, as_operands, id_at};

/// The least normal half float. What is smaller may be taken as 0.
const LEAST: f32 = 1.0 / 16384.0;
const GREATEST: f32 = 65504.0;

/// Brings constants into range, and scales vectors before they are squared.
///
/// `pp_has_highp` in `ppgraph.glsl` works by noticing the first.
pub(in crate::gl) fn fit(editor: &mut Editor) {
    editor.rewrite(|editor, mut inst| {
        // A tiny constant is mostly there to keep a divisor from 0, which it no longer does once it is 0 itself.
        // A tiny factor is nearer to 0 than to the least number.
        let is_product = matches!(inst.class.opcode, Op::FMul | Op::VectorTimesScalar | Op::Dot);
        for id in inst.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            *id = in_range(editor, *id, if is_product { 0.0 } else { LEAST });
        }
        match scaled(editor, &inst).zip(inst.result_id) {
            Some((value, id)) => drop(editor.define(id, Op::CopyObject, as_operands(&[value]))),
            None => editor.code.push(inst),
        }
    });
}

/// If `id` is a constant, the nearest one whose floats are 0, not finite, or from `least` to [`GREATEST`] in size.
fn in_range(editor: &mut Editor, id: Word, least: f32) -> Word {
    let ty = editor.type_of(id);
    if let Some(composite) = editor.global_of(Op::ConstantComposite, id) {
        let parts = composite.operands.clone().into_iter();
        let parts = parts.map(|part| Operand::IdRef(in_range(editor, part.unwrap_id_ref(), least))).collect();
        return editor.declare(Op::ConstantComposite, Some(ty), parts);
    }
    match editor.global_of(Op::TypeFloat, ty).and(editor.bits(id)).map(f32::from_bits) {
        Some(value) if value.is_normal() => editor.float(value.abs().clamp(least, GREATEST).copysign(value)),
        _ => id,
    }
}

/// Emits a `length`, `distance` or `normalize` of a vector that is first scaled to about 1. Unscaled, the square
/// of 256 pixels is infinite, and that of a texel's width in texture coordinates is 0.
fn scaled(editor: &mut Editor, inst: &Instruction) -> Option<Word> {
    let Some(&Operand::LiteralExtInstInteger(number)) = inst.operands.get(1) else { return None };
    let function =
        Glsl::from_u32(number).filter(|f| matches!(f, Glsl::Length | Glsl::Distance | Glsl::Normalize))?;
    let mut vector = id_at(inst, 2);
    let (ty, float) = (editor.type_of(vector), editor.float_type());
    let width = editor.global_of(Op::TypeVector, ty)?.operands[1].unwrap_literal_bit32() as usize;
    if function == Glsl::Distance {
        vector = editor.emit(Op::FSub, ty, &[vector, id_at(inst, 3)]);
    }
    let (quarter, least) = (editor.float(0.25), editor.float(LEAST));
    let quarters = editor.emit(Op::CompositeConstruct, ty, &[quarter; 4][..width]);
    let sizes = editor.call(Glsl::FAbs, ty, &[vector]);
    let scale = editor.emit(Op::Dot, float, &[sizes, quarters]);
    let scale = editor.call(Glsl::FMax, float, &[scale, least]);
    let scales = editor.emit(Op::CompositeConstruct, ty, &[scale; 4][..width]);
    let small = editor.emit(Op::FDiv, ty, &[vector, scales]);
    if function == Glsl::Normalize {
        return Some(editor.call(Glsl::Normalize, ty, &[small]));
    }
    let length = editor.call(Glsl::Length, float, &[small]);
    Some(editor.emit(Op::FMul, float, &[length, scale]))
}
