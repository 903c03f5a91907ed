//! Follows copies of inputs through a shader, one scalar at a time.
//!
//! Order and branches are ignored: a variable is known only if every store to it, anywhere, stores the same
//! thing, and a parameter only if every call passes the same thing. All arithmetic gives [`Lane::Unknown`].

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::pointers::{Place, places};
use crate::shader::spirv::{Function, Id, Instruction, Leaf, Module, Type};

/// Facts settle in two or three passes. A shader that needs more than this has nothing proven of it.
const MAX_PASSES: usize = 24;

/// What one scalar is. Where there is a `u8`, it is the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Nothing is written to it.
    Unset,
    Constant(u32),
    Uv(u8),
    /// `gl_FragCoord`.
    Grid(u8),
    /// `pp_position()`.
    Local(u8),
    /// `a_position`.
    Position(u8),
    /// The corner in clip space: -1..1 over uv 0..1.
    Clip(u8),
    /// A scalar of an output of a custom vertex shader.
    Varying {
        leaf: u16,
        scalar: u16,
        flat: bool,
    },
    /// The whole of a matrix that the library sets: the projection, or else the identity.
    Matrix {
        projects: bool,
    },
    /// One of the samplers whose bit is set.
    Samplers(u8),
    /// The alpha that the read with this id gives.
    AlphaOf(Id),
    Unknown,
}

impl Lane {
    pub const ZERO: Self = Self::Constant(0);
    pub const ONE: Self = Self::Constant(1f32.to_bits());
    pub const UV: [Self; 4] = [Self::Uv(0), Self::Uv(1), Self::ZERO, Self::ONE];
    pub const POSITION: [Self; 4] = [Self::Position(0), Self::Position(1), Self::ZERO, Self::ONE];
    pub const CLIP: [Self; 4] = [Self::Clip(0), Self::Clip(1), Self::ZERO, Self::ONE];

    /// Widens `self` to cover `other`, and says whether that changed it.
    fn join(&mut self, other: Self) -> bool {
        let joined = match (*self, other) {
            (Self::Unset, only) | (only, Self::Unset) => only,
            (Self::Samplers(a), Self::Samplers(b)) => Self::Samplers(a | b),
            (a, b) if a == b => a,
            _ => Self::Unknown,
        };
        std::mem::replace(self, joined) != joined
    }
}

/// Only scalars, vectors and textures are followed. Lanes past a value's width mean nothing.
type Lanes = [Lane; 4];
const UNSET: Lanes = [Lane::Unset; 4];
const UNKNOWN: Lanes = [Lane::Unknown; 4];

pub(super) struct Facts<'a> {
    module: &'a Module,
    places: HashMap<Id, Place>,
    /// By result id. A function's id stands for what it returns.
    values: HashMap<Id, Lanes>,
    /// By root and offset.
    memory: HashMap<(Id, u32), Lane>,
    written: HashSet<Id>,
    /// Roots that were written in a way that is not followed.
    lost: HashSet<Id>,
    changed: bool,
}

impl<'a> Facts<'a> {
    /// `given` has what each leaf holds when the shader starts; it is empty for an output.
    pub fn new(module: &'a Module, given: &[Vec<Lane>]) -> Self {
        let (values, memory, written, lost) = Default::default();
        let mut facts = Self { module, places: places(module), values, memory, written, lost, changed: true };
        for (leaf, lanes) in module.leaves.iter().zip(given) {
            facts.memory.extend(leaf.range.clone().map(|at| (leaf.variable, at)).zip(lanes.iter().copied()));
        }
        for (&global, &initial) in module.globals.iter().filter(|(_, initial)| **initial != 0) {
            facts.store(global, facts.value(initial));
        }
        let functions: HashMap<_, _> = module.functions.iter().map(|f| (f.id, f)).collect();
        for _ in 0..MAX_PASSES {
            if !std::mem::take(&mut facts.changed) {
                break;
            }
            for function in module.functions.iter().rev() {
                function.code().for_each(|inst| facts.step(&functions, function, inst));
            }
        }
        facts
    }

    /// What a value is proven to be.
    pub fn proven(&self, id: Id) -> Lanes {
        if self.changed { UNKNOWN } else { self.value(id) }
    }

    /// What a scalar of an output is proven to be when the shader ends.
    pub fn output(&self, leaf: &Leaf, scalar: u32) -> Lane {
        if self.changed { Lane::Unknown } else { self.cell(leaf.variable, leaf.range.start + scalar) }
    }

    /// The width of a type that is followed.
    fn width(&self, ty: Id) -> Option<usize> {
        let texture = (*self.module.ty(ty) == Type::Texture).then_some(1);
        self.module.numbers(ty).map(|(_, width)| width as usize).or(texture)
    }

    fn value(&self, id: Id) -> Lanes {
        match self.module.constants.get(&id) {
            Some(bits) if self.module.numbers(self.module.type_of(id)).is_some() => {
                std::array::from_fn(|n| bits.get(n).map_or(Lane::Unset, |&bits| Lane::Constant(bits)))
            }
            Some(_) => UNKNOWN,
            None => self.values.get(&id).copied().unwrap_or(UNSET),
        }
    }

    fn assign(&mut self, id: Id, lanes: Lanes) {
        for (old, new) in self.values.entry(id).or_insert(UNSET).iter_mut().zip(lanes) {
            self.changed |= old.join(new);
        }
    }

    fn cell(&self, root: Id, offset: u32) -> Lane {
        match self.lost.contains(&root) {
            true => Lane::Unknown,
            false => self.memory.get(&(root, offset)).copied().unwrap_or(Lane::Unset),
        }
    }

    fn load(&self, pointer: Id) -> Lanes {
        let Place { root, range, exact } = &self.places[&pointer];
        let cell = |n: usize| self.cell(*root, range.start + n as u32);
        let ty = self.module.pointee(pointer);
        let matrix = matches!(self.module.ty(ty), Type::Matrix(..));
        match self.width(ty) {
            Some(width) if *exact => {
                std::array::from_fn(|n| if n < width { scalar(cell(n)) } else { Lane::Unset })
            }
            None if *exact && matrix && (0..range.len()).all(|n| matches!(cell(n), Lane::Matrix { .. })) => {
                [cell(0); 4]
            }
            _ => UNKNOWN,
        }
    }

    fn store(&mut self, pointer: Id, lanes: Lanes) {
        self.changed |= self.written.insert(self.places[&pointer].root);
        self.fill(pointer, lanes);
    }

    fn fill(&mut self, pointer: Id, lanes: Lanes) {
        let Place { root, range, exact } = self.places[&pointer].clone();
        if exact && self.width(self.module.pointee(pointer)).is_some() {
            for (offset, lane) in range.zip(lanes) {
                self.changed |= self.memory.entry((root, offset)).or_insert(Lane::Unset).join(lane);
            }
        } else {
            self.changed |= self.lost.insert(root);
        }
    }

    /// A pointer parameter is a variable of its own, copied in, and copied out if it is written.
    fn pass(&mut self, argument: Id, parameter: Id) {
        if !self.places.contains_key(&parameter) {
            return self.assign(parameter, self.value(argument));
        }
        self.fill(parameter, self.load(argument));
        if self.written.contains(&parameter) {
            self.store(argument, self.load(parameter));
        }
    }

    fn step(&mut self, functions: &HashMap<Id, &Function>, function: &Function, inst: &Instruction) {
        let ids = &inst.ids;
        match inst.op {
            Op::AccessChain => {}
            Op::Variable => ids.iter().for_each(|&initial| self.store(inst.id, self.value(initial))),
            Op::Load => self.assign(inst.id, self.load(ids[0])),
            Op::Store => self.store(ids[0], self.value(ids[1])),
            Op::ReturnValue => self.assign(function.id, self.value(ids[0])),
            Op::FunctionCall => {
                let pairs = ids[1..].iter().zip(&functions[&ids[0]].parameters);
                pairs.for_each(|(&argument, &parameter)| self.pass(argument, parameter));
                self.assign(inst.id, self.value(ids[0]));
            }
            Op::Phi => ids.iter().step_by(2).for_each(|&id| self.assign(inst.id, self.value(id))),
            Op::Select => ids[1..].iter().for_each(|&id| self.assign(inst.id, self.value(id))),
            _ if inst.id != 0 => {
                // `modf` and `frexp` write through a pointer.
                for &id in ids {
                    if self.places.contains_key(&id) {
                        self.store(id, UNKNOWN);
                    }
                }
                self.assign(inst.id, self.compute(inst).unwrap_or(UNKNOWN));
            }
            _ => {}
        }
    }

    fn compute(&self, inst: &Instruction) -> Option<Lanes> {
        let operand = |n: usize| self.value(inst.ids[n]);
        // The lanes of the first `count` operands, end to end.
        let joined = |count: usize| {
            let lanes = |&id: &Id| Some(self.value(id)[..self.width(self.module.type_of(id))?].to_vec());
            Some(inst.ids[..count].iter().map(lanes).collect::<Option<Vec<_>>>()?.concat())
        };
        let pick = |from: Vec<Lane>, indices: &[u32]| {
            let lane = |&index: &u32| from.get(index as usize).copied().unwrap_or(Lane::Unknown);
            std::array::from_fn(|n| indices.get(n).map_or(Lane::Unset, lane))
        };
        match inst.op {
            Op::CopyObject => Some(operand(0)),
            Op::ImageSampleImplicitLod => {
                Some([Lane::Unknown, Lane::Unknown, Lane::Unknown, Lane::AlphaOf(inst.id)])
            }
            Op::CompositeExtract => Some(pick(joined(1)?, &inst.literals)),
            Op::VectorShuffle => Some(pick(joined(2)?, &inst.literals)),
            Op::CompositeConstruct => {
                let width = self.width(inst.ty)?;
                Some(pick(joined(inst.ids.len())?, &[0, 1, 2, 3][..width]))
            }
            Op::CompositeInsert => {
                self.width(inst.ty)?;
                let mut lanes = operand(1);
                lanes[inst.literals[0] as usize] = operand(0)[0];
                Some(lanes)
            }
            Op::MatrixTimesMatrix | Op::MatrixTimesVector => match (operand(0)[0], operand(1)) {
                (Lane::Unset, _) | (_, UNSET) => Some(UNSET),
                (Lane::Matrix { projects: false }, right) => Some(right),
                (left @ Lane::Matrix { .. }, [Lane::Matrix { projects: false }, ..]) => Some([left; 4]),
                (Lane::Matrix { projects: true }, Lane::POSITION) => Some(Lane::CLIP),
                _ => None,
            },
            _ => None,
        }
    }
}

/// A part of a known matrix is not that matrix.
fn scalar(lane: Lane) -> Lane {
    if matches!(lane, Lane::Matrix { .. }) { Lane::Unknown } else { lane }
}
