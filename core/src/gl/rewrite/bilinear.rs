//! Has a fragment shader filter a texture itself, from four reads of the nearest texel.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op as Glsl, Op, StorageClass, Word};

use super::{Editor, as_operands, id_at};

/// Lets each of the `textures` be filtered. The uniform array, which had `vectors` vectors, gains one for each in turn:
/// the texture's width and height, and then 1. With a 0 in place of that, all four reads are the one that was asked for.
pub(in crate::gl) fn filter(editor: &mut Editor, textures: u32, vectors: u32) {
    let block = declare_block(editor, vectors + textures);
    // The index of the vector that goes with each texture, and with each load of one.
    let mut sizes: Vec<(Word, u32)> = Vec::new();
    for inst in &editor.module.annotations {
        if let [
            Operand::IdRef(variable),
            Operand::Decoration(Decoration::Binding),
            Operand::LiteralBit32(unit),
        ] = inst.operands[..]
            && variable != block
        {
            sizes.push((variable, vectors + unit));
        }
    }
    editor.rewrite(|editor, inst| {
        let first = inst.operands.first().and_then(Operand::id_ref_any);
        match sizes.iter().find(|&&(id, _)| Some(id) == first).copied().zip(inst.result_id) {
            Some(((_, vector), id)) if inst.class.opcode == Op::Load => sizes.push((id, vector)),
            Some(((_, vector), id)) => {
                let size = editor.chain(block, &[0, vector], editor.type_of(id));
                let color = sample(editor, &inst, size);
                editor.define(id, Op::CopyObject, as_operands(&[color]));
                return;
            }
            None => {}
        }
        editor.code.push(inst);
    });
}

/// Declares the uniform block anew with `vectors` vectors, under the id that it had if there was one.
fn declare_block(editor: &mut Editor, vectors: u32) -> Word {
    let (vec4, length) = (vector_type(editor, 4), editor.int(vectors));
    let array = editor.add_global(Op::TypeArray, None, as_operands(&[vec4, length]));
    let block = editor.add_global(Op::TypeStruct, None, as_operands(&[array]));
    let [zero, stride] = [0, 16].map(Operand::LiteralBit32);
    let decorations = [
        (Op::Decorate, array, vec![Decoration::ArrayStride.into(), stride]),
        (Op::Decorate, block, vec![Decoration::Block.into()]),
        (Op::MemberDecorate, block, vec![zero.clone(), Decoration::Offset.into(), zero]),
    ];
    for (op, target, operands) in decorations {
        let operands = [as_operands(&[target]), operands].concat();
        editor.module.annotations.push(Instruction::new(op, None, None, operands));
    }

    let class = Operand::StorageClass(StorageClass::Uniform);
    let is_block = |inst: &&Instruction| inst.class.opcode == Op::Variable && inst.operands[0] == class;
    let old = editor.module.types_global_values.iter().find(is_block).and_then(|inst| inst.result_id);
    let pointer = editor.pointer_type(StorageClass::Uniform, block);
    let id = old.unwrap_or_else(|| editor.fresh(None));
    editor.retain_globals(|inst| inst.result_id != old);
    editor.push_global(Instruction::new(Op::Variable, Some(pointer), Some(id), vec![class]));
    id
}

fn vector_type(editor: &mut Editor, width: u32) -> Word {
    let float = editor.float_type();
    editor.declare(Op::TypeVector, None, vec![Operand::IdRef(float), Operand::LiteralBit32(width)])
}

/// Emits `read` at the centres of the four nearest texels, and mixes them. The sampler clamps or repeats those as
/// it would in filtering. `vector` points to the texture's.
fn sample(editor: &mut Editor, read: &Instruction, vector: Word) -> Word {
    let [vec2, vec4] = [2, 4].map(|width| vector_type(editor, width));
    let swizzle = |editor: &mut Editor, ty, vector, lanes: &[u32]| {
        let lanes = lanes.iter().copied().map(Operand::LiteralBit32).collect();
        let id = editor.fresh(Some(ty));
        editor.define(id, Op::VectorShuffle, [as_operands(&[vector, vector]), lanes].concat())
    };
    let pair = |editor: &mut Editor, values: [f32; 2]| {
        let parts = values.map(|value| editor.float(value));
        editor.declare(Op::ConstantComposite, Some(vec2), as_operands(&parts))
    };
    let vector = editor.emit(Op::Load, vec4, &[vector]);
    let [size, is_on] = [[0, 1], [2, 2]].map(|lanes| swizzle(editor, vec2, vector, &lanes));
    let half = pair(editor, [0.5; 2]);
    let texels = editor.emit(Op::FMul, vec2, &[id_at(read, 1), size]);
    let texels = editor.emit(Op::FSub, vec2, &[texels, half]);
    let corner = editor.call(Glsl::Floor, vec2, &[texels]);
    let weights = editor.emit(Op::FSub, vec2, &[texels, corner]);
    let [across, down] = [0, 1].map(|axis| swizzle(editor, vec4, weights, &[axis; 4]));
    let [top, bottom] = [0.5, 1.5].map(|y| {
        let [left, right] = [0.5, 1.5].map(|x| {
            let centre = pair(editor, [x, y]);
            let centre = editor.emit(Op::FAdd, vec2, &[corner, centre]);
            let centre = editor.emit(Op::FDiv, vec2, &[centre, size]);
            let mut operands = read.operands.clone();
            operands[1] = Operand::IdRef(editor.call(Glsl::FMix, vec2, &[id_at(read, 1), centre, is_on]));
            let id = editor.fresh(Some(vec4));
            editor.define(id, read.class.opcode, operands)
        });
        editor.call(Glsl::FMix, vec4, &[left, right, across])
    });
    editor.call(Glsl::FMix, vec4, &[top, bottom, down])
}
