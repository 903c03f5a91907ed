//! The instanced form of a program, which draws many quads in one call.
//!
//! A quad's values become vertex attributes that advance once an instance, and the vertex module hands those of the
//! fragment module on as varyings. So no pixel indexes anything. Values that find no room there, and arrays that a
//! shader indexes, stay in the uniform arrays: only quads that agree in these *shared* values can be in one call.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;
use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::error::Result;
use crate::shader::spirv::{HEADER_WORDS, Id, instructions, push_instruction};
use crate::shader::{Program, ValueReads};

/// What a device has for carrying values to an instance's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InstanceLimits {
    /// `vec4` vertex attributes, that of the corner included.
    pub attributes: u32,
    /// `vec4` varyings.
    pub varyings: u32,
    /// Whether a varying can be `flat`. If not, interpolation may change its last bits.
    pub flat: bool,
}

/// Where the instanced form takes each of a quad's floats from. Ranges count from the quad's first float.
#[derive(Debug, Default)]
pub(crate) struct InstanceLayout {
    /// Runs of whole vectors. One after another they are an instance's *record*, whose vector `n` is the attribute
    /// at location `1 + n`. Mostly there is one run.
    pub carried: Vec<Range<usize>>,
    /// The vectors in a record.
    pub attributes: u32,
    /// What it reads from the uniform arrays, which are laid out as the plain form's. Mostly there is nothing.
    pub shared: Vec<Range<usize>>,
}

impl InstanceLayout {
    /// Whether two quads, given by their floats, can be instances of one draw.
    pub fn can_share(&self, one: &[f32], other: &[f32]) -> bool {
        self.shared.iter().all(|range| {
            let [one, other]: [&[u32]; 2] = [one, other].map(|all| bytemuck::cast_slice(&all[range.clone()]));
            one == other
        })
    }

    /// How many quads, from the first on, can be instances of one draw. Each has `stride` of `floats`.
    #[inline]
    pub fn count_instances(&self, floats: &[f32], stride: usize) -> usize {
        match self.shared.is_empty() {
            true => floats.len() / stride,
            false => {
                1 + floats.chunks(stride).skip(1).take_while(|quad| self.can_share(floats, quad)).count()
            }
        }
    }

    /// Writes the records of such quads, one after another.
    pub fn write_records(&self, floats: &[f32], stride: usize, out: &mut [u8]) {
        let (record_bytes, mut start) = (16 * self.attributes as usize, 0);
        for range in &self.carried {
            let piece = start..start + 4 * range.len();
            for (quad, record) in floats.chunks_exact(stride).zip(out.chunks_exact_mut(record_bytes)) {
                record[piece.clone()].copy_from_slice(bytemuck::cast_slice(&quad[range.clone()]));
            }
            start = piece.end;
        }
    }
}

/// Rewrites a linked program to take its values per instance, as far as `limits` allow.
pub(crate) fn instanced(program: &Program, limits: InstanceLimits) -> Result<(Program, InstanceLayout)> {
    let Choice { vectors, loads, shared } = Choice::new(program, limits);
    let mut vertex = Ports::new(&program.vertex)?;
    let mut fragment = Ports::new(&program.fragment)?;
    let (mut vertex_inputs, mut fragment_inputs) = (HashMap::default(), HashMap::default());
    for (&vector, attribute) in vectors.iter().zip(1..) {
        let input = vertex.declare(StorageClass::Input, attribute, false);
        let Some(index) = vector.checked_sub(program.vertex_vectors) else {
            vertex_inputs.insert(vector, input);
            continue;
        };
        let location = program.varyings + fragment_inputs.len() as u32;
        let output = vertex.declare(StorageClass::Output, location, limits.flat);
        vertex.hand_on(input, output);
        fragment_inputs.insert(index, fragment.declare(StorageClass::Input, location, limits.flat));
    }
    let redirect = |loads: &[(Id, u32)], inputs: &HashMap<u32, Id>| -> HashMap<Id, Id> {
        loads.iter().map(|(pointer, vector)| (*pointer, inputs[vector])).collect()
    };
    let form = Program {
        name: format!("{}, instanced", program.name),
        vertex: vertex.finish(&redirect(&loads[0], &vertex_inputs))?,
        fragment: fragment.finish(&redirect(&loads[1], &fragment_inputs))?,
        varyings: program.varyings + fragment_inputs.len() as u32,
        attributes: vectors.len() as u32,
        ..program.without_code()
    };
    let carried = joined(vectors.iter().map(|vector| 4 * vector..4 * vector + 4).collect());
    let layout = InstanceLayout { carried, attributes: form.attributes, shared: joined(shared) };
    Ok((form, layout))
}

/// Which values an instance carries.
#[derive(Default)]
struct Choice {
    /// Among all of a quad's vectors.
    vectors: BTreeSet<u32>,
    /// Of the carried values, in the vertex and in the fragment module.
    loads: [Vec<(Id, u32)>; 2],
    /// The floats of the other values.
    shared: Vec<Range<u32>>,
}

impl Choice {
    fn new(program: &Program, limits: InstanceLimits) -> Self {
        let mut values: Vec<(usize, &ValueReads)> =
            (0..2).flat_map(|stage| program.reads[stage].iter().map(move |reads| (stage, reads))).collect();
        // Quads nearly always differ in their place, so that comes first. Then small values, so that most fit.
        values.sort_by_key(|(stage, reads)| (!reads.value.is_placement(), *stage, reads.floats.len()));
        let mut choice = Self::default();
        for (stage, reads) in values {
            let first = [0, program.vertex_vectors][stage];
            let mut vectors = choice.vectors.clone();
            vectors.extend(reads.loads.iter().map(|(_, vector)| first + vector));
            let varyings = program.varyings + vectors.range(program.vertex_vectors..).count() as u32;
            // A shader may compare a parameter, or hash it, so that has to arrive bit for bit.
            let arrives =
                stage == 0 || (varyings <= limits.varyings && (limits.flat || reads.value.is_placement()));
            if arrives && !reads.is_indexed && (vectors.len() as u32) < limits.attributes {
                choice.vectors = vectors;
                choice.loads[stage].extend(&reads.loads);
            } else {
                choice.shared.push(4 * first + reads.floats.start..4 * first + reads.floats.end);
            }
        }
        choice
    }
}

/// The ranges in order, with neighbours made one.
fn joined(mut ranges: Vec<Range<u32>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for range in ranges {
        match runs.last_mut() {
            Some(last) if last.end == range.start as usize => last.end = range.end as usize,
            _ => runs.push(range.start as usize..range.end as usize),
        }
    }
    runs
}

/// Adds `vec4` inputs and outputs to a module of the linker's.
struct Ports<'a> {
    words: &'a [u32],
    vec4: Id,
    bound: Id,
    pointer_types: HashMap<StorageClass, Id>,
    interface: Vec<Id>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    /// Runs at the end of the entry point.
    code: Vec<u32>,
}

impl<'a> Ports<'a> {
    /// The word of the header that is greater than every id.
    const BOUND: usize = 3;

    fn new(words: &'a [u32]) -> Result<Self> {
        let (mut float, mut vec4) = (0, 0);
        for raw in instructions(words)? {
            match (raw.op, raw.operands) {
                (Op::TypeFloat, &[id, _]) => float = id,
                (Op::TypeVector, &[id, component, 4]) if component == float => vec4 = id,
                _ => {}
            }
        }
        let (pointer_types, interface, decorations, globals, code) = Default::default();
        Ok(Self {
            words,
            vec4,
            bound: words[Self::BOUND],
            pointer_types,
            interface,
            decorations,
            globals,
            code,
        })
    }

    fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    fn declare(&mut self, class: StorageClass, location: u32, flat: bool) -> Id {
        if !self.pointer_types.contains_key(&class) {
            let pointer = self.id();
            push_instruction(&mut self.globals, Op::TypePointer, &[&[pointer, class as u32, self.vec4]]);
            self.pointer_types.insert(class, pointer);
        }
        let id = self.id();
        push_instruction(&mut self.globals, Op::Variable, &[&[self.pointer_types[&class], id, class as u32]]);
        push_instruction(
            &mut self.decorations,
            Op::Decorate,
            &[&[id, Decoration::Location as u32, location]],
        );
        if flat {
            push_instruction(&mut self.decorations, Op::Decorate, &[&[id, Decoration::Flat as u32]]);
        }
        self.interface.push(id);
        id
    }

    fn hand_on(&mut self, input: Id, output: Id) {
        let value = self.id();
        push_instruction(&mut self.code, Op::Load, &[&[self.vec4, value, input]]);
        push_instruction(&mut self.code, Op::Store, &[&[output, value]]);
    }

    /// The module, in which each pointer into the uniform array that `inputs` has is replaced by its input.
    fn finish(mut self, inputs: &HashMap<Id, Id>) -> Result<Vec<u32>> {
        let all = instructions(self.words)?;
        // The entry point is the last function, and returns only at its end.
        let end = all.iter().rposition(|raw| raw.op == Op::Return);
        let mut out = self.words[..HEADER_WORDS].to_vec();
        out[Self::BOUND] = self.bound;
        for (index, raw) in all.iter().enumerate() {
            match raw.op {
                Op::Decorate => out.append(&mut self.decorations),
                Op::Function => out.append(&mut self.globals),
                Op::Return if Some(index) == end => out.append(&mut self.code),
                _ => {}
            }
            match (raw.op, raw.operands) {
                (Op::EntryPoint, operands) => {
                    push_instruction(&mut out, raw.op, &[operands, &self.interface])
                }
                (Op::AccessChain, [_, id, ..]) if inputs.contains_key(id) => {}
                (Op::Load, &[ty, id, pointer]) if inputs.contains_key(&pointer) => {
                    push_instruction(&mut out, raw.op, &[&[ty, id, inputs[&pointer]]]);
                }
                (op, operands) => push_instruction(&mut out, op, &[operands]),
            }
        }
        Ok(out)
    }
}
