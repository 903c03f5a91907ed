//! Arithmetic on floats and vectors of them.

use rspirv::spirv::{GlslStd450Op, Op};

use super::builder::{Builder, GLSL};
use crate::shader::spirv::Id;

/// A float, or a vector of `width` of them.
#[derive(Clone, Copy)]
pub(super) struct Floats {
    pub id: Id,
    pub width: u32,
}

impl Builder<'_> {
    pub fn floats(&mut self, op: Op, width: u32, operands: &[u32]) -> Floats {
        let ty = self.float_type(width);
        Floats { id: self.emit(op, ty, operands), width }
    }

    pub fn splat(&mut self, value: f32, width: u32) -> Floats {
        self.constant(&[value; 4][..width as usize])
    }

    pub fn constant(&mut self, values: &[f32]) -> Floats {
        let width = values.len() as u32;
        let (float, ty) = (self.float_type(1), self.float_type(width));
        let parts: Vec<_> =
            values.iter().map(|v| self.declare(Op::Constant, float, &[v.to_bits()])).collect();
        Floats {
            id: if width == 1 { parts[0] } else { self.declare(Op::ConstantComposite, ty, &parts) },
            width,
        }
    }

    pub fn add(&mut self, a: Floats, b: Floats) -> Floats {
        self.floats(Op::FAdd, a.width, &[a.id, b.id])
    }

    pub fn sub(&mut self, a: Floats, b: Floats) -> Floats {
        self.floats(Op::FSub, a.width, &[a.id, b.id])
    }

    /// `b` is as wide as `a`, or one float.
    pub fn mul(&mut self, a: Floats, b: Floats) -> Floats {
        self.floats(if a.width == b.width { Op::FMul } else { Op::VectorTimesScalar }, a.width, &[a.id, b.id])
    }

    pub fn div(&mut self, a: Floats, b: Floats) -> Floats {
        self.floats(Op::FDiv, a.width, &[a.id, b.id])
    }

    pub fn call(&mut self, function: GlslStd450Op, arguments: &[Floats]) -> Floats {
        let operands: Vec<_> =
            [GLSL, function as u32].into_iter().chain(arguments.iter().map(|a| a.id)).collect();
        self.floats(Op::ExtInst, arguments[0].width, &operands)
    }

    /// Compilers make this their `saturate`, which also turns NaN into 0.
    pub fn saturate(&mut self, a: Floats) -> Floats {
        let (zero, one) = (self.splat(0.0, a.width), self.splat(1.0, a.width));
        self.call(GlslStd450Op::FClamp, &[a, zero, one])
    }

    pub fn swizzle(&mut self, a: Floats, lanes: &[u32]) -> Floats {
        match lanes {
            _ if lanes.iter().copied().eq(0..a.width) => a,
            &[lane] => self.floats(Op::CompositeExtract, 1, &[a.id, lane]),
            _ => self.floats(Op::VectorShuffle, lanes.len() as u32, &[&[a.id, a.id], lanes].concat()),
        }
    }

    pub fn join(&mut self, parts: &[Floats]) -> Floats {
        if let &[only] = parts {
            return only;
        }
        let ids: Vec<_> = parts.iter().map(|part| part.id).collect();
        self.floats(Op::CompositeConstruct, parts.iter().map(|part| part.width).sum(), &ids)
    }

    /// Compares a float with a constant.
    pub fn compare(&mut self, op: Op, a: Floats, with: f32) -> Id {
        let (boolean, with) = (self.bool_type(1), self.splat(with, 1));
        self.emit(op, boolean, &[a.id, with.id])
    }

    /// SPIR-V 1.0 wants a condition as wide as what it chooses between.
    pub fn widen_condition(&mut self, condition: Id, width: u32) -> Id {
        if width == 1 {
            return condition;
        }
        let ty = self.bool_type(width);
        self.emit(Op::CompositeConstruct, ty, &[condition; 4][..width as usize])
    }

    pub fn select(&mut self, condition: Id, yes: Floats, no: Floats) -> Floats {
        let condition = self.widen_condition(condition, yes.width);
        self.floats(Op::Select, yes.width, &[condition, yes.id, no.id])
    }

    /// Writes a function of one block, which takes `vec2`s and returns what `write` does.
    pub fn function(&mut self, parameters: usize, write: impl FnOnce(&mut Self, &[Floats]) -> Floats) -> Id {
        let (id, label, result, vec2) = (self.id(), self.id(), self.float_type(4), self.float_type(2));
        let ty = self.declare(Op::TypeFunction, 0, &[result, vec2, vec2][..=parameters]);
        let outer = self.begin_function(id, result, ty);
        let parameters: Vec<_> =
            (0..parameters).map(|_| self.floats(Op::FunctionParameter, 2, &[])).collect();
        self.statement(Op::Label, &[label]);
        let value = write(self, &parameters);
        self.statement(Op::ReturnValue, &[value.id]);
        self.end_function(outer);
        id
    }
}
