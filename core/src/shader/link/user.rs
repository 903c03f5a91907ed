//! Copies a shader's code into a program, and moves floats in and out of its globals.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{GlslStd450Op, Op, StorageClass};

use super::builder::{Builder, GLSL};
use super::math::Floats;
use crate::shader::Value;
use crate::shader::analysis::{Lane, Stage};
use crate::shader::spirv::{Class, Id, Instruction, Leaf, Module, Number, Piece, Type};

/// The longest array that is copied element by element, which bounds how much longer the code gets.
const MAX_COPIED_ELEMENTS: u32 = 32;

/// What a shader's code needs from the program around it.
pub(super) trait Surroundings {
    /// The value of a lane that is not a constant.
    fn lane(&mut self, b: &mut Builder<'_>, lane: Lane) -> Floats;

    /// The result of a read or a derivative, as floats. `ids` are its operands in the program.
    fn replace(&mut self, b: &mut Builder<'_>, inst: &Instruction, ids: &[Floats]) -> Floats;
}

/// One use of a stage in a program.
pub(super) struct User<'a> {
    stage: &'a Stage,
    module: &'a Module,
    step: u8,
    /// The program's id for each of the module's.
    ids: HashMap<Id, Id>,
}

impl<'a> User<'a> {
    /// Fills the shader's uniforms and inputs, and calls its code.
    pub fn run(b: &mut Builder<'_>, stage: &'a Stage, step: u8, around: &mut impl Surroundings) -> Self {
        let module = &stage.module;
        let mut user = Self { stage, module, step, ids: HashMap::default() };
        for (index, leaf) in module.leaves.iter().enumerate() {
            if stage.used[index] || stage.output == Some(index) {
                user.fill(b, index, leaf, around);
            }
        }
        let chains = module.code().filter(|inst| inst.op == Op::AccessChain).map(|inst| inst.id).collect();
        let mut entry = 0;
        for function in &module.functions {
            entry = user.id(b, function.id);
            let (result, ty) = (user.ty(b, function.result), user.ty(b, function.ty));
            let outer = b.begin_function(entry, result, ty);
            for &parameter in &function.parameters {
                let operands = [user.ty(b, module.type_of(parameter)), user.id(b, parameter)];
                b.statement(Op::FunctionParameter, &operands);
            }
            for block in &function.blocks {
                let label = user.id(b, block.label);
                b.statement(Op::Label, &[label]);
                block.code.iter().for_each(|inst| user.copy(b, inst, &chains, around));
            }
            b.end_function(outer);
        }
        let void = b.void_type();
        b.emit(Op::FunctionCall, void, &[entry]);
        user
    }

    /// The scalar or the vector of an output that holds one of its scalars, and where in it that is.
    pub fn output(&mut self, b: &mut Builder<'_>, leaf: usize, scalar: u32) -> (Floats, u32) {
        let leaf = &self.module.leaves[leaf];
        let pieces = self.module.pieces(leaf.ty);
        let piece = &pieces[pieces.partition_point(|piece| piece.offset <= scalar) - 1];
        let (pointer, ty) = (self.pointer(b, leaf, piece), self.ty(b, piece.ty));
        let value = b.emit(Op::Load, ty, &[pointer]);
        (self.as_floats(b, value, piece.ty), scalar - piece.offset)
    }

    /// Whether the shader discarded, if it can.
    pub fn discarded(&mut self, b: &mut Builder<'_>) -> Option<Id> {
        let (flag, boolean) = (self.id(b, self.stage.discarded?), b.bool_type(1));
        Some(b.emit(Op::Load, boolean, &[flag]))
    }

    fn pointer(&mut self, b: &mut Builder<'_>, leaf: &Leaf, piece: &Piece) -> Id {
        let (variable, ty) = (self.id(b, leaf.variable), self.ty(b, piece.ty));
        b.chain(StorageClass::Private, variable, &[&leaf.path[..], &piece.path].concat(), ty)
    }

    /// Stores piece by piece: GLSL ES 1.00 cannot assign an array.
    fn fill(&mut self, b: &mut Builder<'_>, index: usize, leaf: &Leaf, around: &mut impl Surroundings) {
        if leaf.class == Class::Output && self.module.globals[&leaf.variable] != 0 {
            return;
        }
        for piece in self.module.pieces(leaf.ty) {
            let width = self.module.size(piece.ty);
            let floats = match (leaf.class, self.stage.uniforms.get(&index)) {
                (Class::Output, _) => b.splat(0.0, width),
                (_, Some(&index)) => b.value(Value::Uniform { step: self.step, index }, piece.offset, width),
                (_, None) => {
                    let lanes = &self.stage.given[index][piece.offset as usize..][..width as usize];
                    let scalar = |&lane: &Lane| match (lane, leaf.number) {
                        (Lane::Samplers(bit), _) => b.splat(bit.trailing_zeros() as f32, 1),
                        (Lane::Constant(bits), Some(number)) => b.splat(number.to_float(bits), 1),
                        _ => around.lane(b, lane),
                    };
                    let scalars: Vec<_> = lanes.iter().map(scalar).collect();
                    b.join(&scalars)
                }
            };
            let (value, pointer) = (self.as_type(b, floats, piece.ty), self.pointer(b, leaf, &piece));
            b.statement(Op::Store, &[pointer, value]);
        }
    }

    fn as_floats(&mut self, b: &mut Builder<'_>, id: Id, ty: Id) -> Floats {
        let width = self.module.size(ty);
        match self.module.numbers(ty) {
            Some((Number::Int, _)) => b.floats(Op::ConvertSToF, width, &[id]),
            Some((Number::Uint, _)) => b.floats(Op::ConvertUToF, width, &[id]),
            Some((Number::Bool, _)) => {
                let (one, zero) = (b.splat(1.0, width), b.splat(0.0, width));
                b.floats(Op::Select, width, &[id, one.id, zero.id])
            }
            _ => Floats { id, width },
        }
    }

    fn as_type(&mut self, b: &mut Builder<'_>, floats: Floats, ty: Id) -> Id {
        let to = self.ty(b, ty);
        match self.module.numbers(ty) {
            Some((Number::Int, _)) => b.emit(Op::ConvertFToS, to, &[floats.id]),
            Some((Number::Uint, _)) => b.emit(Op::ConvertFToU, to, &[floats.id]),
            Some((Number::Bool, _)) => {
                let zero = b.splat(0.0, floats.width);
                b.emit(Op::FUnordNotEqual, to, &[floats.id, zero.id])
            }
            _ => floats.id,
        }
    }

    fn ty(&mut self, b: &mut Builder<'_>, ty: Id) -> Id {
        if let Some(&known) = self.ids.get(&ty) {
            return known;
        }
        let module = self.module;
        let (op, operands) = match module.ty(ty) {
            Type::Void => (Op::TypeVoid, vec![]),
            Type::Scalar(Number::Float) | Type::Texture | Type::Sampler => (Op::TypeFloat, vec![32]),
            Type::Scalar(Number::Int) => (Op::TypeInt, vec![32, 1]),
            Type::Scalar(Number::Uint) => (Op::TypeInt, vec![32, 0]),
            Type::Scalar(Number::Bool) => (Op::TypeBool, vec![]),
            &Type::Vector(part, n) => (Op::TypeVector, vec![self.ty(b, part), n]),
            &Type::Matrix(part, n) => (Op::TypeMatrix, vec![self.ty(b, part), n]),
            &Type::Array(part, n) => (Op::TypeArray, vec![self.ty(b, part), b.int(n)]),
            Type::Struct(parts) => (Op::TypeStruct, parts.iter().map(|&part| self.ty(b, part)).collect()),
            Type::Function(parts) => (Op::TypeFunction, parts.iter().map(|&part| self.ty(b, part)).collect()),
            &Type::Pointer { local, to } => {
                let class = if local { StorageClass::Function } else { StorageClass::Private };
                (Op::TypePointer, vec![class as u32, self.ty(b, to)])
            }
        };
        *self.ids.entry(ty).or_insert(b.declare(op, 0, &operands))
    }

    fn constant(&mut self, b: &mut Builder<'_>, ty: Id, bits: &[u32]) -> Id {
        let (module, linked) = (self.module, self.ty(b, ty));
        match module.ty(ty) {
            Type::Scalar(Number::Bool) if bits[0] == 0 => b.declare(Op::ConstantFalse, linked, &[]),
            Type::Scalar(Number::Bool) => b.declare(Op::ConstantTrue, linked, &[]),
            Type::Scalar(_) | Type::Texture | Type::Sampler => b.declare(Op::Constant, linked, &bits[..1]),
            _ => {
                let part = |(ty, offset)| self.constant(b, ty, &bits[offset as usize..]);
                let parts: Vec<_> = module.parts(ty).map(part).collect();
                b.declare(Op::ConstantComposite, linked, &parts)
            }
        }
    }

    /// Constants and globals are declared when first needed.
    fn id(&mut self, b: &mut Builder<'_>, id: Id) -> Id {
        if let Some(&known) = self.ids.get(&id) {
            return known;
        }
        let module = self.module;
        let linked = if let Some(bits) = module.constants.get(&id) {
            self.constant(b, module.type_of(id), bits)
        } else if let Some(&initial) = module.globals.get(&id) {
            // A uniform's initialiser is only its default: the value comes with the others.
            let uniform =
                || module.leaves.iter().any(|leaf| leaf.variable == id && leaf.class == Class::Uniform);
            let initial = (initial != 0 && !uniform()).then(|| self.id(b, initial));
            let ty = self.ty(b, module.pointee(id));
            b.global(StorageClass::Private, ty, initial)
        } else {
            b.id()
        };
        *self.ids.entry(id).or_insert(linked)
    }

    fn copy(
        &mut self,
        b: &mut Builder<'_>,
        inst: &Instruction,
        chains: &HashSet<Id>,
        around: &mut impl Surroundings,
    ) {
        let module = self.module;
        let mut operands: Vec<_> =
            inst.ids.iter().map(|&id| if id == 0 { 0 } else { self.id(b, id) }).collect();
        let mut op = inst.op;
        match op {
            _ if inst.is_image() || inst.is_derivative() => {
                let floats = |(&linked, &id)| self.as_floats(b, linked, module.type_of(id));
                let floats: Vec<_> = operands.iter().zip(&inst.ids).map(floats).collect();
                let result = around.replace(b, inst, &floats);
                (op, operands) = (Op::CopyObject, vec![self.as_type(b, result, inst.ty)]);
            }
            Op::Load if self.stage.lookups.contains_key(&inst.id) => {
                (op, operands) = (Op::CopyObject, vec![self.look_up(b, inst, &operands)]);
            }
            Op::Select if module.size(module.type_of(inst.ids[0])) == 1 && module.part_count(inst.ty) > 0 => {
                let result = self.select(b, inst.ty, operands[0], [operands[1], operands[2]]);
                (op, operands) = (Op::CopyObject, vec![result]);
            }
            // glslang copies an array to pass it, and GLSL ES 1.00 cannot assign one.
            Op::Store if self.is_copied_array(inst) => return self.store_elements(b, inst, &operands),
            // Only a texture may be passed as a part of a variable, and it is a float now.
            Op::FunctionCall => {
                for (operand, id) in operands.iter_mut().zip(&inst.ids).filter(|(_, id)| chains.contains(id))
                {
                    let ty = self.ty(b, module.pointee(*id));
                    let value = b.emit(Op::Load, ty, &[*operand]);
                    *operand = b.global(StorageClass::Private, ty, None);
                    b.statement(Op::Store, &[*operand, value]);
                }
            }
            Op::Variable => operands.insert(0, StorageClass::Function as u32),
            Op::ExtInst => operands = [&[GLSL, inst.literals[0]], &operands[..]].concat(),
            Op::Switch => {
                let labels = operands.split_off(2);
                operands.extend(inst.literals.iter().zip(labels).flat_map(|(&case, label)| [case, label]));
            }
            _ => operands.extend(&inst.literals),
        }
        if inst.id != 0 {
            operands.splice(..0, [self.ty(b, inst.ty), self.id(b, inst.id)]);
        }
        b.statement(op, &operands);
    }

    fn is_copied_array(&self, store: &Instruction) -> bool {
        let ty = self.module.type_of(store.ids[1]);
        matches!(self.module.ty(ty), Type::Array(..))
            && self.module.part_count(ty) <= MAX_COPIED_ELEMENTS
            && !self.module.constants.contains_key(&store.ids[1])
    }

    fn store_elements(&mut self, b: &mut Builder<'_>, store: &Instruction, operands: &[Id]) {
        let module = self.module;
        let class = match module.ty(module.type_of(store.ids[0])) {
            Type::Pointer { local: true, .. } => StorageClass::Function,
            _ => StorageClass::Private,
        };
        for ((ty, _), index) in module.parts(module.type_of(store.ids[1])).zip(0..) {
            let ty = self.ty(b, ty);
            let element = b.emit(Op::CompositeExtract, ty, &[operands[1], index]);
            let pointer = b.chain(class, operands[0], &[index], ty);
            b.statement(Op::Store, &[pointer, element]);
        }
    }

    /// Reads a large array where it lies. Indices are clamped, so it cannot see another step's values.
    fn look_up(&mut self, b: &mut Builder<'_>, load: &Instruction, indices: &[Id]) -> Id {
        let (lookup, zero) = (&self.stage.lookups[&load.id], b.splat(0.0, 1));
        let mut start = zero;
        for ((&index, &id), &(count, stride)) in indices.iter().zip(&load.ids).zip(&lookup.axes) {
            let (index, last) =
                (self.as_floats(b, index, self.module.type_of(id)), b.splat((count - 1) as f32, 1));
            let (index, stride) =
                (b.call(GlslStd450Op::FClamp, &[index, zero, last]), b.splat(stride as f32, 1));
            let offset = b.mul(index, stride);
            start = b.add(start, offset);
        }
        let value = Value::Uniform { step: self.step, index: self.stage.uniforms[&lookup.leaf] };
        let floats = b.value_at(value, start, self.module.size(load.ty));
        self.as_type(b, floats, load.ty)
    }

    /// Chooses between composites by one condition, which SPIR-V allows only from 1.4 on.
    fn select(&mut self, b: &mut Builder<'_>, ty: Id, condition: Id, choices: [Id; 2]) -> Id {
        let (module, linked) = (self.module, self.ty(b, ty));
        if !matches!(module.ty(ty), Type::Matrix(..) | Type::Array(..) | Type::Struct(_)) {
            let condition = b.widen_condition(condition, module.size(ty));
            return b.emit(Op::Select, linked, &[condition, choices[0], choices[1]]);
        }
        let part = |((ty, _), index)| {
            let linked = self.ty(b, ty);
            let choices = choices.map(|whole| b.emit(Op::CompositeExtract, linked, &[whole, index]));
            self.select(b, ty, condition, choices)
        };
        let parts: Vec<_> = module.parts(ty).zip(0..).map(part).collect();
        b.emit(Op::CompositeConstruct, linked, &parts)
    }
}
