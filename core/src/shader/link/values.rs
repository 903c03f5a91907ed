//! Reads the values that a draw gives a program.

use rspirv::spirv::{Op, StorageClass};

use super::builder::{BLOCK, Builder};
use super::math::Floats;
use crate::shader::Value;

impl Builder<'_> {
    /// As [`Self::value`], from a start that the shader computes.
    pub fn value_at(&mut self, value: Value, start: Floats, width: u32) -> Floats {
        self.place(value).is_indexed = true;
        let (first, member) = (self.place(value).floats.start, self.int(0));
        let (int, vec4) = (self.declare(Op::TypeInt, 0, &[32, 1]), self.float_type(4));
        let (pointer, four) = (self.pointer_type(StorageClass::Uniform, vec4), self.splat(4.0, 1));
        let scalar = |at: u32| {
            let at = self.splat(at as f32, 1);
            let at = self.add(start, at);
            let [vector, lane] = [Op::FDiv, Op::FMod].map(|op| {
                let index = self.floats(op, 1, &[at.id, four.id]);
                self.emit(Op::ConvertFToS, int, &[index.id])
            });
            let address = self.emit(Op::AccessChain, pointer, &[BLOCK, member, vector]);
            let vector = self.emit(Op::Load, vec4, &[address]);
            self.floats(Op::VectorExtractDynamic, 1, &[vector, lane])
        };
        let scalars: Vec<_> = (first..first + width).map(scalar).collect();
        self.join(&scalars)
    }

    /// `width` floats of a value, from its float `start` on.
    pub fn value(&mut self, value: Value, start: u32, width: u32) -> Floats {
        let first = self.place(value).floats.start + start;
        let load = |b: &mut Self, index: u32| {
            let vec4 = b.float_type(4);
            let pointer = b.chain(StorageClass::Uniform, BLOCK, &[0, index], vec4);
            b.place(value).loads.push((pointer, index));
            b.floats(Op::Load, 4, &[pointer])
        };
        let low = load(self, first / 4);
        let lanes: Vec<u32> = (first % 4..first % 4 + width).collect();
        if first % 4 + width <= 4 {
            return self.swizzle(low, &lanes);
        }
        let high = load(self, first / 4 + 1);
        self.floats(Op::VectorShuffle, width, &[&[low.id, high.id], &lanes[..]].concat())
    }

    /// Multiplies a `vec2` by the two columns that a value starts with.
    pub fn linear(&mut self, value: Value, vector: Floats) -> Floats {
        let [x, y] = [0, 1].map(|axis| {
            let (column, factor) = (self.value(value, 2 * axis, 2), self.swizzle(vector, &[axis]));
            self.mul(column, factor)
        });
        self.add(x, y)
    }

    /// Takes a point through a map.
    pub fn map(&mut self, value: Value, point: Floats) -> Floats {
        let (turned, origin) = (self.linear(value, point), self.value(value, 4, 2));
        self.add(turned, origin)
    }
}
