//! The operations that an effect may use, and the types that each takes.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{GlslStd450Op, Op};

use super::*;
use crate::error::Result;

/// The largest composite that `OpSelect` may choose, in scalars: linking takes it apart.
const MAX_SELECTED: u32 = 256;

/// A kind of number, where signedness does not matter.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Float,
    Integer,
    Bool,
}

/// The kind and the width of a scalar or a vector.
type Shape = Option<(Kind, u32)>;
const BOOL: Shape = Some((Kind::Bool, 1));
const FLOAT: Shape = Some((Kind::Float, 1));
const INTEGER: Shape = Some((Kind::Integer, 1));

struct Checker<'a> {
    module: &'a Module,
    signatures: HashMap<Id, Id>,
    chains: HashSet<Id>,
}

pub(super) fn check(module: &Module) -> Result<()> {
    let signatures = module.functions.iter().map(|function| (function.id, function.ty)).collect();
    let chains = module.code().filter(|inst| inst.op == Op::AccessChain).map(|inst| inst.id).collect();
    let checker = Checker { module, signatures, chains };
    for function in &module.functions {
        let parameters = function.parameters.iter().map(|&id| module.type_of(id));
        let signature = Type::Function([function.result].into_iter().chain(parameters).collect());
        require!(*module.ty(function.ty) == signature, "function {} does not match its type", function.id);
        for inst in function.code() {
            let types: Vec<_> = inst.ids.iter().map(|&id| module.type_of(id)).collect();
            let fits = match inst.op {
                Op::ExtInst => checker.extended(inst, &types)?,
                _ => (checker.arithmetic(inst, &types))
                    .or_else(|| checker.data(inst, &types))
                    .or_else(|| checker.control(inst, &types, function.result))
                    .ok_or_else(|| unsupported(format_args!("Op{:?}", inst.op)))?,
            };
            require!(fits, "the operands of an Op{:?} have wrong types", inst.op);
        }
    }
    Ok(())
}

impl Checker<'_> {
    fn shape(&self, ty: Id) -> Shape {
        self.module.numbers(ty).map(|(number, width)| match number {
            Number::Float => (Kind::Float, width),
            Number::Int | Number::Uint => (Kind::Integer, width),
            Number::Bool => (Kind::Bool, width),
        })
    }

    /// Whether the result is of one kind, and the operands of the others, all equally wide.
    fn lanewise(&self, result: Id, types: &[Id], gives: Kind, takes: &[Kind]) -> bool {
        self.shape(result).is_some_and(|(kind, width)| {
            kind == gives
                && types.iter().map(|&ty| self.shape(ty)).eq(takes.iter().map(|&k| Some((k, width))))
        })
    }

    /// The rows and columns of a matrix, or of a vector of floats as one column.
    fn grid(&self, ty: Id) -> Option<(u32, u32)> {
        match (self.module.ty(ty), self.shape(ty)) {
            (&Type::Matrix(column, columns), _) => Some((self.module.size(column), columns)),
            (_, Some((Kind::Float, rows @ 2..))) => Some((rows, 1)),
            _ => None,
        }
    }

    fn unsigned(&self, ty: Id) -> bool {
        matches!(self.module.numbers(ty), Some((Number::Uint, _)))
    }

    /// `None` for another family's operation.
    fn arithmetic(&self, inst: &Instruction, types: &[Id]) -> Option<bool> {
        use Kind::{Bool as B, Float as F, Integer as I};
        use Op::*;
        let lanewise = |gives, takes: &[Kind]| self.lanewise(inst.ty, types, gives, takes);
        let same = |n: usize| types.len() >= n && types[..n].iter().all(|&ty| ty == inst.ty);
        let counts =
            |from: usize| types.len() == from + 2 && types[from..].iter().all(|&t| self.shape(t) == INTEGER);
        let integers = matches!(self.shape(inst.ty), Some((I, _)));
        Some(match inst.op {
            FNegate | DPdx | DPdy | Fwidth | QuantizeToF16 => lanewise(F, &[F]),
            FAdd | FSub | FMul | FDiv | FRem | FMod => lanewise(F, &[F, F]),
            SNegate | Not | BitCount => lanewise(I, &[I]),
            BitReverse => lanewise(I, &[I]) && same(1),
            IAdd | ISub | IMul | SDiv | SRem | SMod | BitwiseOr | BitwiseXor | BitwiseAnd => {
                lanewise(I, &[I, I])
            }
            ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical => lanewise(I, &[I, I]),
            UDiv | UMod => lanewise(I, &[I, I]) && same(2) && self.unsigned(inst.ty),
            BitFieldInsert => integers && same(2) && counts(2),
            BitFieldSExtract | BitFieldUExtract => integers && same(1) && counts(1),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                *self.module.ty(inst.ty) == Type::Struct(types.to_vec())
                    && matches!(types, &[a, b] if a == b && matches!(self.shape(a), Some((I, _))))
                    && (inst.op == SMulExtended || self.unsigned(types[0]))
            }
            ConvertFToS => lanewise(I, &[F]),
            ConvertFToU => lanewise(I, &[F]) && self.unsigned(inst.ty),
            ConvertSToF | ConvertUToF => lanewise(F, &[I]),
            Bitcast => [F, I].into_iter().any(|gives| lanewise(gives, &[F]) || lanewise(gives, &[I])),
            IsNan | IsInf => lanewise(B, &[F]),
            LogicalNot => lanewise(B, &[B]),
            LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd => lanewise(B, &[B, B]),
            IEqual | INotEqual | UGreaterThan | SGreaterThan | UGreaterThanEqual | SGreaterThanEqual
            | ULessThan | SLessThan | ULessThanEqual | SLessThanEqual => lanewise(B, &[I, I]),
            FOrdEqual
            | FUnordEqual
            | FOrdNotEqual
            | FUnordNotEqual
            | FOrdLessThan
            | FUnordLessThan
            | FOrdGreaterThan
            | FUnordGreaterThan
            | FOrdLessThanEqual
            | FUnordLessThanEqual
            | FOrdGreaterThanEqual
            | FUnordGreaterThanEqual => lanewise(B, &[F, F]),
            Any | All => {
                self.shape(inst.ty) == BOOL
                    && matches!(types, &[v] if matches!(self.shape(v), Some((B, 2..))))
            }
            VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector
            | MatrixTimesMatrix | OuterProduct | Dot | Transpose => {
                self.product(inst, types).unwrap_or(false)
            }
            _ => return None,
        })
    }

    fn product(&self, inst: &Instruction, types: &[Id]) -> Option<bool> {
        let (result, (rows, inner)) = (self.grid(inst.ty), self.grid(*types.first()?)?);
        let &[_, right] = types else {
            return Some(
                inst.op == Op::Transpose && types.len() == 1 && inner > 1 && result? == (inner, rows),
            );
        };
        let scales = inst.ty == types[0] && self.shape(right) == FLOAT;
        Some(match (inst.op, inner, self.grid(right)) {
            (Op::VectorTimesScalar, 1, _) | (Op::MatrixTimesScalar, 2.., _) => scales,
            (Op::Dot, 1, Some((n, 1))) => n == rows && self.shape(inst.ty) == FLOAT,
            (Op::OuterProduct, 1, Some((n, 1))) => result? == (rows, n),
            (Op::VectorTimesMatrix, 1, Some((n, columns @ 2..))) => n == rows && result? == (columns, 1),
            (Op::MatrixTimesVector, 2.., Some((n, columns @ 1)))
            | (Op::MatrixTimesMatrix, 2.., Some((n, columns @ 2..))) => {
                n == inner && result? == (rows, columns)
            }
            _ => false,
        })
    }

    /// Memory, composites and images.
    fn data(&self, inst: &Instruction, types: &[Id]) -> Option<bool> {
        use Op::*;
        let (module, ty) = (self.module, inst.ty);
        let pointee = |n: usize| inst.ids.get(n).map_or(0, |&id| module.pointee(id));
        let is_data = module.size(ty) > 0;
        let component = |vector: Id| match module.ty(vector) {
            Type::Vector(component, _) => Some(*component),
            _ => None,
        };
        let part = |of: Id| module.descend(of, &inst.literals).filter(|_| !inst.literals.is_empty());
        Some(match (inst.op, types) {
            (Variable, _) => match *module.ty(ty) {
                Type::Pointer { local: true, to } => {
                    types.is_empty() || types == [to] && module.constants.contains_key(&inst.ids[0])
                }
                _ => false,
            },
            (Load, _) => pointee(0) == ty,
            (Store, &[_, value]) => value != 0 && pointee(0) == value,
            (AccessChain, _) => self.chain(inst).unwrap_or(false),
            (CopyObject, _) => is_data && types == [ty],
            (Select, &[condition, a, b]) => {
                let lanewise =
                    self.shape(ty).is_some_and(|(_, n)| self.shape(condition) == Some((Kind::Bool, n)));
                let whole = self.shape(condition) == BOOL && (1..=MAX_SELECTED).contains(&module.size(ty));
                a == ty && b == ty && (lanewise || whole)
            }
            (CompositeExtract, &[whole]) => part(whole).is_some_and(|(part, _)| part == ty),
            (CompositeInsert, &[new, whole]) => {
                whole == ty && part(whole).is_some_and(|(part, _)| part == new)
            }
            (CompositeConstruct, _) if component(ty).is_some() => {
                types.len() > 1
                    && types.iter().all(|&part| component(part).or(Some(part)) == component(ty))
                    && types.iter().map(|&part| module.size(part)).sum::<u32>() == module.size(ty)
            }
            (CompositeConstruct, [_, ..]) => module.parts(ty).map(|(part, _)| part).eq(types.iter().copied()),
            (VectorShuffle, &[a, b]) => {
                let lanes = module.size(a) + module.size(b);
                component(ty).is_some()
                    && [component(a), component(b)] == [component(ty); 2]
                    && inst.literals.len() == module.size(ty) as usize
                    && inst.literals.iter().all(|&lane| lane < lanes || lane == u32::MAX)
            }
            (VectorExtractDynamic, &[vector, at]) => {
                component(vector) == Some(ty) && self.shape(at) == INTEGER
            }
            (VectorInsertDynamic, &[vector, new, at]) => {
                vector == ty && component(ty) == Some(new) && self.shape(at) == INTEGER
            }
            (_, &[texture, at, offset]) if inst.is_image() => {
                let coordinate = match (inst.op, self.shape(at)) {
                    (ImageFetch, Some((Kind::Integer, 2..))) => true,
                    (ImageSampleProjImplicitLod, Some((Kind::Float, 3..))) => true,
                    (ImageSampleImplicitLod | ImageGather, Some((Kind::Float, 2..))) => true,
                    (op, _) => op == ImageQuerySize,
                };
                let result = if inst.op == ImageQuerySize { (Kind::Integer, 2) } else { (Kind::Float, 4) };
                let offset = inst.ids[2] == 0 || self.shape(offset) == Some((Kind::Integer, 2));
                *module.ty(texture) == Type::Texture && coordinate && offset && self.shape(ty) == Some(result)
            }
            (Select | CompositeConstruct | VectorExtractDynamic | VectorInsertDynamic, _) => false,
            _ => return None,
        })
    }

    fn chain(&self, inst: &Instruction) -> Option<bool> {
        let module = self.module;
        let (&base, indices) = inst.ids.split_first()?;
        let &Type::Pointer { local, mut to } = module.ty(module.type_of(base)) else { return None };
        for &index in indices {
            let member = if matches!(module.ty(to), Type::Struct(_)) { module.index(index)? } else { 0 };
            to = module.part(to, member).filter(|_| self.shape(module.type_of(index)) == INTEGER)?.0;
        }
        Some(*module.ty(inst.ty) == Type::Pointer { local, to })
    }

    /// Labels are checked with the flow.
    fn control(&self, inst: &Instruction, types: &[Id], result: Id) -> Option<bool> {
        use Op::*;
        let module = self.module;
        Some(match inst.op {
            SelectionMerge | LoopMerge => true,
            Kill | DemoteToHelperInvocation | Unreachable => types.is_empty(),
            Branch => types.len() == 1,
            BranchConditional => self.shape(types[0]) == BOOL,
            Switch => {
                self.shape(types[0]) == INTEGER
                    && HashSet::from_iter(&inst.literals).len() == inst.literals.len()
            }
            Return => types.is_empty() && *module.ty(result) == Type::Void,
            ReturnValue => types == [result] && module.size(result) > 0,
            Phi => {
                let (pairs, odd) = types.as_chunks::<2>();
                module.size(inst.ty) > 0 && odd.is_empty() && pairs.iter().all(|pair| pair[0] == inst.ty)
            }
            FunctionCall => {
                let signature = Type::Function([&[inst.ty], &types[1..]].concat());
                let passable = |&id: &Id| !self.chains.contains(&id) || self.holds_sampler(id);
                *module.ty(self.signatures[&inst.ids[0]]) == signature && inst.ids.iter().all(passable)
            }
            _ => return None,
        })
    }

    /// Whether a pointer is to a part of a global that is or has a texture or a sampler.
    fn holds_sampler(&self, pointer: Id) -> bool {
        let module = self.module;
        let &Type::Pointer { local: false, to } = module.ty(module.type_of(pointer)) else { return false };
        let opaque = |piece: &Piece| matches!(module.ty(piece.ty), Type::Texture | Type::Sampler);
        module.size(to) <= MAX_SELECTED && module.pieces(to).iter().any(opaque)
    }

    fn extended(&self, inst: &Instruction, types: &[Id]) -> Result<bool> {
        use GlslStd450Op::*;
        use Kind::{Float as F, Integer as I};
        let (module, ty) = (self.module, inst.ty);
        let op =
            GlslStd450Op::from_u32(inst.literals[0]).ok_or_else(|| damaged("an unknown GLSL function"))?;
        let lanewise = |gives, takes: &[Kind]| self.lanewise(ty, types, gives, takes);
        let shapes: Vec<_> = types.iter().map(|&ty| self.shape(ty)).collect();
        let converts = |from, to| shapes == [Some(from)] && self.shape(ty) == Some(to);
        let floats = matches!(shapes[..], [Some((F, _)), ..]);
        let square =
            matches!(types, &[matrix] if self.grid(matrix).is_some_and(|(rows, columns)| rows == columns));
        let second = if matches!(op, Modf | ModfStruct) { F } else { I };
        Ok(match op {
            Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Radians | Degrees | Sin
            | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Exp | Log
            | Exp2 | Log2 | Sqrt | InverseSqrt | Normalize => lanewise(F, &[F]),
            Atan2 | Pow | FMin | FMax | NMin | NMax | Step | Reflect => lanewise(F, &[F, F]),
            FClamp | NClamp | FMix | SmoothStep | Fma | FaceForward => lanewise(F, &[F, F, F]),
            SAbs | SSign | FindILsb | FindSMsb | FindUMsb => lanewise(I, &[I]),
            UMin | SMin | UMax | SMax => lanewise(I, &[I, I]),
            UClamp | SClamp => lanewise(I, &[I, I, I]),
            Ldexp => lanewise(F, &[F, I]),
            Cross => lanewise(F, &[F, F]) && module.size(ty) == 3,
            Length => floats && types.len() == 1 && self.shape(ty) == FLOAT,
            Distance => floats && types == [types[0]; 2] && self.shape(ty) == FLOAT,
            Refract => {
                floats && matches!(types, &[a, b, eta] if [a, b] == [ty; 2] && self.shape(eta) == FLOAT)
            }
            Determinant => square && self.shape(ty) == FLOAT,
            MatrixInverse => square && types == [ty],
            Modf | Frexp => {
                types.len() == 2
                    && self.lanewise(ty, &[types[0], module.pointee(inst.ids[1])], F, &[F, second])
            }
            ModfStruct | FrexpStruct => match (module.ty(ty), types) {
                (Type::Struct(parts), &[of]) => self.lanewise(of, parts, F, &[F, second]),
                _ => false,
            },
            PackSnorm4x8 | PackUnorm4x8 => converts((F, 4), (I, 1)),
            PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16 => converts((F, 2), (I, 1)),
            UnpackSnorm4x8 | UnpackUnorm4x8 => converts((I, 1), (F, 4)),
            UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16 => converts((I, 1), (F, 2)),
            _ => return Err(unsupported(format_args!("the function {op:?}"))),
        })
    }
}
