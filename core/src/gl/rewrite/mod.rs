//! Rewrites a linked SPIR-V module so that it needs nothing that a context lacks.
//!
//! The modules are the linker's own, so they are valid, and have only the instructions that it writes.

pub(super) mod arrays;
pub(super) mod bilinear;
pub(super) mod mediump;

use foldhash::HashMap;
use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass, Word};

use crate::error::{Result, error};

/// A module that is being changed. New instructions of a function gather in [`Self::code`].
pub(super) struct Editor {
    module: dr::Module,
    bound: Word,
    /// Where each type, constant and global variable is declared.
    globals: HashMap<Word, usize>,
    /// Types and constants, by their opcode, type and operands.
    declared: HashMap<(Op, Option<Word>, Vec<Operand>), Word>,
    /// The type of every value.
    types: HashMap<Word, Word>,
    code: Vec<Instruction>,
}

/// The id that is an instruction's operand at `index`.
fn id_at(inst: &Instruction, index: usize) -> Word {
    inst.operands[index].unwrap_id_ref()
}

fn as_operands(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl Editor {
    pub fn new(words: &[u32]) -> Result<Self> {
        let module = dr::load_words(words).map_err(|cause| error!(Backend, "{cause}"))?;
        let types = module.all_inst_iter().filter_map(|inst| inst.result_id.zip(inst.result_type)).collect();
        let bound = module.header.as_ref().map_or(0, |header| header.bound);
        let (globals, declared, code) = Default::default();
        let mut editor = Self { module, bound, globals, declared, types, code };
        editor.retain_globals(|_| true);
        Ok(editor)
    }

    pub fn finish(mut self) -> Vec<u32> {
        self.module.header.iter_mut().for_each(|header| header.bound = self.bound);
        self.module.assemble()
    }

    /// Replaces each instruction of each block by what `write` emits for it.
    fn rewrite(&mut self, mut write: impl FnMut(&mut Self, Instruction)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            block.instructions.drain(..).for_each(|inst| write(self, inst));
            block.instructions.append(&mut self.code);
        }
        self.module.functions = functions;
    }

    /// The declaration of a type, a constant or a global variable.
    fn global(&self, id: Word) -> Option<&Instruction> {
        self.globals.get(&id).map(|&index| &self.module.types_global_values[index])
    }

    /// The declaration of `id`, if it has the opcode `op`.
    fn global_of(&self, op: Op, id: Word) -> Option<&Instruction> {
        self.global(id).filter(|inst| inst.class.opcode == op)
    }

    /// 0 for what is not a value.
    fn type_of(&self, value: Word) -> Word {
        self.types.get(&value).copied().unwrap_or(0)
    }

    /// The storage class that a pointer points into, and the type that it points to.
    fn pointee(&self, pointer: Word) -> Option<(StorageClass, Word)> {
        let ty = self.global_of(Op::TypePointer, self.type_of(pointer))?;
        Some((ty.operands[0].unwrap_storage_class(), id_at(ty, 1)))
    }

    /// The bits of a scalar constant.
    fn bits(&self, constant: Word) -> Option<u32> {
        Some(self.global_of(Op::Constant, constant)?.operands[0].unwrap_literal_bit32())
    }

    fn fresh(&mut self, ty: Option<Word>) -> Word {
        let id = self.bound;
        self.bound += 1;
        self.types.extend(ty.map(|ty| (id, ty)));
        id
    }

    /// Declares something that is distinct from all that looks like it.
    fn add_global(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.fresh(ty);
        self.push_global(Instruction::new(op, ty, Some(id), operands));
        id
    }

    fn push_global(&mut self, inst: Instruction) {
        let id = inst.result_id.unwrap_or(0);
        self.globals.insert(id, self.module.types_global_values.len());
        self.types.extend(inst.result_type.map(|ty| (id, ty)));
        self.declared.entry((inst.class.opcode, inst.result_type, inst.operands.clone())).or_insert(id);
        self.module.types_global_values.push(inst);
    }

    /// Removes the declarations that `keep` refuses.
    fn retain_globals(&mut self, keep: impl Fn(&Instruction) -> bool) {
        self.globals.clear();
        self.declared.clear();
        let all = std::mem::take(&mut self.module.types_global_values);
        all.into_iter().filter(keep).for_each(|inst| self.push_global(inst));
    }

    /// Finds or declares a type or a constant.
    fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands);
        self.declared.get(&key).copied().unwrap_or_else(|| self.add_global(op, ty, key.2))
    }

    fn pointer_type(&mut self, class: StorageClass, to: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(to)])
    }

    fn variable(&mut self, class: StorageClass, ty: Word, initial: Option<Word>) -> Word {
        let pointer = self.pointer_type(class, ty);
        let operands = [Some(Operand::StorageClass(class)), initial.map(Operand::IdRef)];
        self.add_global(Op::Variable, Some(pointer), operands.into_iter().flatten().collect())
    }

    fn float_type(&mut self) -> Word {
        self.declare(Op::TypeFloat, None, vec![Operand::LiteralBit32(32)])
    }

    fn float(&mut self, value: f32) -> Word {
        let ty = self.float_type();
        self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(value.to_bits())])
    }

    fn int(&mut self, value: u32) -> Word {
        let ty = self.declare(Op::TypeInt, None, [32, 1].map(Operand::LiteralBit32).into());
        self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(value)])
    }

    /// Emits the instruction that gives the value `id`, whose type is known.
    fn define(&mut self, id: Word, op: Op, operands: Vec<Operand>) -> Word {
        self.code.push(Instruction::new(op, Some(self.type_of(id)), Some(id), operands));
        id
    }

    fn emit(&mut self, op: Op, ty: Word, ids: &[Word]) -> Word {
        let id = self.fresh(Some(ty));
        self.define(id, op, as_operands(ids))
    }

    fn call(&mut self, function: GlslStd450Op, ty: Word, arguments: &[Word]) -> Word {
        let set = self.module.ext_inst_imports[0].result_id.unwrap_or(0);
        let head = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(function as u32)];
        let id = self.fresh(Some(ty));
        self.define(id, Op::ExtInst, [head, as_operands(arguments)].concat())
    }

    /// A pointer to the part of type `ty` that `path` leads to.
    fn chain(&mut self, pointer: Word, path: &[u32], ty: Word) -> Word {
        let class = self.pointee(pointer).map_or(StorageClass::Private, |(class, _)| class);
        let ids: Vec<_> = std::iter::once(pointer).chain(path.iter().map(|&index| self.int(index))).collect();
        let ty = self.pointer_type(class, ty);
        self.emit(Op::AccessChain, ty, &ids)
    }
}
