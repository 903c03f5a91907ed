//! Proves that a shader's colour is linear in the colour that it reads, so that scaling one scales the other.
//!
//! Only code in one straight line is followed: a branch could depend on the colour.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::pointers::{Place, places};
use crate::shader::spirv::{Id, Instruction, Leaf, Module};

/// How one scalar depends on the red, green and blue that are read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Degree {
    /// Not at all, nor on anything else that is read.
    Constant,
    Linear,
    Other,
}

use Degree::{Constant, Linear, Other};

impl Degree {
    fn plus(self, other: Self) -> Self {
        if self == other { self } else { Other }
    }

    fn times(self, other: Self) -> Self {
        match (self, other) {
            (Constant, only) | (only, Constant) => only,
            _ => Other,
        }
    }
}

/// Whether the red, green and blue of `colour` are linear in those that the instruction with the id `read` gives.
pub(super) fn is_linear(module: &Module, colour: &Leaf, read: Id) -> bool {
    let [function] = &module.functions[..] else { return false };
    let [block] = &function.blocks[..] else { return false };
    let (values, memory, written) = Default::default();
    let mut walk = Walk { module, places: places(module), read, values, memory, written };
    block.code.iter().all(|inst| walk.step(inst).is_some())
        && (0..3).all(|lane| walk.memory.get(&(colour.variable, colour.range.start + lane)) == Some(&Linear))
}

struct Walk<'a> {
    module: &'a Module,
    places: HashMap<Id, Place>,
    read: Id,
    /// By result id, a degree for each scalar. What is not here is constant.
    values: HashMap<Id, Vec<Degree>>,
    /// Likewise, by root and offset.
    memory: HashMap<(Id, u32), Degree>,
    written: HashSet<Id>,
}

impl Walk<'_> {
    /// None if it is no scalar or vector.
    fn width(&self, ty: Id) -> Option<usize> {
        self.module.numbers(ty).map(|(_, width)| width as usize)
    }

    fn value(&self, id: Id) -> Option<Vec<Degree>> {
        let constant = || Some(vec![Constant; self.width(self.module.type_of(id))?]);
        self.values.get(&id).cloned().or_else(constant)
    }

    /// None if the instruction cannot be followed.
    fn step(&mut self, inst: &Instruction) -> Option<()> {
        let ids = &inst.ids;
        let degrees = match inst.op {
            // An index that comes from the colour would choose between constants.
            Op::AccessChain | Op::Variable => {
                return (!ids.iter().any(|id| self.values.contains_key(id))).then_some(());
            }
            Op::Store => {
                let (Place { root, range, exact }, degrees) = (&self.places[&ids[0]], self.value(ids[1])?);
                self.written.insert(*root);
                self.memory.extend(range.clone().map(|offset| (*root, offset)).zip(degrees));
                return exact.then_some(());
            }
            Op::Load if !self.written.contains(&self.places[&ids[0]].root) => return Some(()),
            Op::Load => {
                let Place { root, range, exact } = &self.places[&ids[0]];
                self.width(inst.ty).filter(|_| *exact)?;
                range.clone().map(|offset| *self.memory.get(&(*root, offset)).unwrap_or(&Constant)).collect()
            }
            _ if inst.id == self.read => vec![Linear, Linear, Linear, Other],
            _ if inst.is_image() || ids.iter().any(|id| self.places.contains_key(id)) => return None,
            _ if !ids.iter().any(|id| self.values.contains_key(id)) => return Some(()),
            _ => self.compute(inst)?,
        };
        if degrees.iter().any(|&degree| degree != Constant) {
            self.values.insert(inst.id, degrees);
        }
        Some(())
    }

    fn compute(&self, inst: &Instruction) -> Option<Vec<Degree>> {
        let width = self.width(inst.ty)?;
        let operand = |n: usize| self.value(inst.ids[n]);
        let joined = || Some((0..inst.ids.len()).map(operand).collect::<Option<Vec<_>>>()?.concat());
        // A scalar goes with every lane of a vector.
        let lanewise = |combine: fn(Degree, Degree) -> Degree| -> Option<Vec<Degree>> {
            let (left, right) = (operand(0)?, operand(1)?);
            Some(left.into_iter().zip(right.into_iter().cycle()).map(|(a, b)| combine(a, b)).collect())
        };
        let summed = |terms: Vec<Degree>| Some(vec![terms.into_iter().reduce(Degree::plus)?; width]);
        match inst.op {
            Op::CompositeConstruct => joined(),
            Op::CompositeExtract | Op::VectorShuffle => {
                let lanes = joined()?;
                inst.literals.iter().map(|&index| lanes.get(index as usize).copied()).collect()
            }
            Op::FAdd | Op::FSub => lanewise(Degree::plus),
            Op::FMul | Op::VectorTimesScalar => lanewise(Degree::times),
            Op::Dot => summed(lanewise(Degree::times)?),
            // No matrix is followed, so it is constant.
            Op::VectorTimesMatrix => summed(operand(0)?),
            Op::MatrixTimesVector => summed(operand(1)?),
            _ => Some(vec![Other; width]),
        }
    }
}
