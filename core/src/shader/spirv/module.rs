//! One shader stage, reduced to what linking needs.
//!
//! Every global is private memory here, whatever it was declared as: the linker fills uniforms and inputs
//! before the code runs, and reads outputs after. Types have no layout, so equal types have equal ids.

use foldhash::HashMap;
use rspirv::spirv::Op;

use super::Leaf;

/// A result id. 0 stands for none.
pub(crate) type Id = u32;

/// The largest type, in scalars.
pub(crate) const MAX_TYPE_SCALARS: u32 = 16384;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    Float,
    Int,
    Uint,
    Bool,
}

impl Number {
    /// The value of a scalar's bits.
    pub fn to_float(self, bits: u32) -> f32 {
        match self {
            Self::Float => f32::from_bits(bits),
            Self::Int => bits as i32 as f32,
            Self::Uint | Self::Bool => bits as f32,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Scalar(Number),
    Vector(Id, u32),
    Matrix(Id, u32),
    Array(Id, u32),
    Struct(Vec<Id>),
    /// To a function's variable if `local`, otherwise to a global.
    Pointer {
        local: bool,
        to: Id,
    },
    /// The result, then the parameters.
    Function(Vec<Id>),
    /// A 2D image, with or without a sampler. Linked as a float: the index of the shader's sampler.
    Texture,
    /// A separate sampler. It means nothing, as the effect chooses the filter.
    Sampler,
}

/// An instruction of a function, with its operands sorted into ids and literals.
///
/// A read of an image has the ids `[texture, coordinate, offset]`, any of which may be 0, and a literal:
/// the component of a gather, or 1 for a `pp_tap`.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub ty: Id,
    pub id: Id,
    pub ids: Vec<Id>,
    pub literals: Vec<u32>,
}

impl Instruction {
    /// An instruction with no result and no literal.
    pub fn new(op: Op, ids: &[Id]) -> Self {
        Self { op, ty: 0, id: 0, ids: ids.to_vec(), literals: Vec::new() }
    }

    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self.op, Branch | BranchConditional | Switch | Return | ReturnValue | Kill | Unreachable)
    }

    pub fn is_derivative(&self) -> bool {
        matches!(self.op, Op::DPdx | Op::DPdy | Op::Fwidth)
    }

    /// Whether it reads an image or asks for its size.
    pub fn is_image(&self) -> bool {
        use Op::*;
        matches!(
            self.op,
            ImageSampleImplicitLod | ImageSampleProjImplicitLod | ImageFetch | ImageGather | ImageQuerySize
        )
    }

    /// The labels that a terminator can go to.
    pub fn targets(&self) -> &[Id] {
        match self.op {
            Op::Branch => &self.ids,
            Op::BranchConditional | Op::Switch => &self.ids[1..],
            _ => &[],
        }
    }
}

#[derive(Debug)]
pub(crate) struct Block {
    pub label: Id,
    /// Ends with its only terminator.
    pub code: Vec<Instruction>,
}

impl Block {
    pub fn terminator(&self) -> &Instruction {
        &self.code[self.code.len() - 1]
    }

    /// The instruction that makes this block the header of a selection or a loop.
    pub fn merge(&self) -> Option<&Instruction> {
        self.code.iter().rev().nth(1).filter(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge))
    }
}

#[derive(Debug)]
pub(crate) struct Function {
    pub id: Id,
    pub ty: Id,
    pub result: Id,
    pub parameters: Vec<Id>,
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.code)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Module {
    /// Each type with its size in scalars.
    types: HashMap<Id, (Type, u32)>,
    type_ids: HashMap<Type, Id>,
    /// The type of every value.
    pub value_types: HashMap<Id, Id>,
    /// The bits of each constant's scalars.
    pub constants: HashMap<Id, Vec<u32>>,
    /// Each global variable's initialiser, or 0.
    pub globals: HashMap<Id, Id>,
    /// Those that can run, each after all that it calls: the entry point is the last.
    pub functions: Vec<Function>,
    /// The uniforms, inputs and outputs.
    pub leaves: Vec<Leaf>,
    pub bound: Id,
}

/// A scalar, a vector or a texture within a larger type.
pub(crate) struct Piece {
    pub path: Vec<u32>,
    pub ty: Id,
    /// In scalars.
    pub offset: u32,
}

impl Module {
    pub fn fresh(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// The id of a type whose parts are already known.
    pub fn intern(&mut self, ty: Type) -> Id {
        if let Some(&id) = self.type_ids.get(&ty) {
            return id;
        }
        let size = match &ty {
            Type::Void | Type::Pointer { .. } | Type::Function(_) => 0,
            Type::Scalar(_) | Type::Texture | Type::Sampler => 1,
            Type::Vector(part, n) | Type::Matrix(part, n) | Type::Array(part, n) => {
                self.size(*part).saturating_mul(*n)
            }
            Type::Struct(members) => members.iter().fold(0, |sum, &ty| self.size(ty).saturating_add(sum)),
        };
        let id = self.fresh();
        self.type_ids.insert(ty.clone(), id);
        self.types.insert(id, (ty, size));
        id
    }

    /// A new value of a type.
    pub fn value(&mut self, ty: Id) -> Id {
        let id = self.fresh();
        self.value_types.insert(id, ty);
        id
    }

    /// A new constant, all of whose scalars are `bits`.
    pub fn constant(&mut self, ty: Id, bits: u32) -> Id {
        let id = self.value(ty);
        self.constants.insert(id, vec![bits; self.size(ty) as usize]);
        id
    }

    /// What is not a type reads as `Void`.
    pub fn ty(&self, ty: Id) -> &Type {
        self.types.get(&ty).map_or(&Type::Void, |(ty, _)| ty)
    }

    /// In scalars. 0 for all that is not data.
    pub fn size(&self, ty: Id) -> u32 {
        self.types.get(&ty).map_or(0, |(_, size)| *size)
    }

    /// 0 for what is not a value.
    pub fn type_of(&self, value: Id) -> Id {
        self.value_types.get(&value).copied().unwrap_or(0)
    }

    /// The type that a value points to, or 0.
    pub fn pointee(&self, value: Id) -> Id {
        match self.ty(self.type_of(value)) {
            Type::Pointer { to, .. } => *to,
            _ => 0,
        }
    }

    /// The component and the width of a scalar or a vector.
    pub fn numbers(&self, ty: Id) -> Option<(Number, u32)> {
        match *self.ty(ty) {
            Type::Scalar(number) => Some((number, 1)),
            Type::Vector(part, width) => Some((self.numbers(part)?.0, width)),
            _ => None,
        }
    }

    /// How many parts a composite has.
    pub fn part_count(&self, ty: Id) -> u32 {
        match self.ty(ty) {
            Type::Vector(_, n) | Type::Matrix(_, n) | Type::Array(_, n) => *n,
            Type::Struct(members) => members.len() as u32,
            _ => 0,
        }
    }

    /// The type of a composite's part, and its offset in scalars.
    pub fn part(&self, ty: Id, index: u32) -> Option<(Id, u32)> {
        match self.ty(ty) {
            Type::Vector(part, n) | Type::Matrix(part, n) | Type::Array(part, n) if index < *n => {
                Some((*part, index * self.size(*part)))
            }
            Type::Struct(members) => {
                let member = *members.get(index as usize)?;
                Some((member, members[..index as usize].iter().map(|&ty| self.size(ty)).sum()))
            }
            _ => None,
        }
    }

    /// [`Self::part`], for each part.
    pub fn parts(&self, ty: Id) -> impl Iterator<Item = (Id, u32)> {
        (0..).map_while(move |index| self.part(ty, index))
    }

    /// [`Self::part`], several levels down.
    pub fn descend(&self, ty: Id, path: &[u32]) -> Option<(Id, u32)> {
        path.iter().try_fold((ty, 0), |(ty, at), &index| self.part(ty, index).map(|(ty, by)| (ty, at + by)))
    }

    /// The value of a constant integer.
    pub fn index(&self, value: Id) -> Option<u32> {
        let integer = matches!(self.ty(self.type_of(value)), Type::Scalar(Number::Int | Number::Uint));
        self.constants.get(&value).filter(|_| integer).map(|bits| bits[0])
    }

    pub fn pieces(&self, ty: Id) -> Vec<Piece> {
        if !matches!(self.ty(ty), Type::Matrix(..) | Type::Array(..) | Type::Struct(_)) {
            return vec![Piece { path: Vec::new(), ty, offset: 0 }];
        }
        let within = |((part, offset), index)| {
            self.pieces(part).into_iter().map(move |mut piece| {
                piece.path.insert(0, index);
                piece.offset += offset;
                piece
            })
        };
        self.parts(ty).zip(0..).flat_map(within).collect()
    }

    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.functions.iter().flat_map(Function::code)
    }

    pub fn code_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.functions.iter_mut().flat_map(|function| &mut function.blocks).flat_map(|block| &mut block.code)
    }
}
