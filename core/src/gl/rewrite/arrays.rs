//! Takes whole arrays out of expressions.
//!
//! GLSL ES 1.00 has array variables, but no way to construct, assign or return an array, or a struct with one in
//! it. So each value of such a type becomes its *elements*: its largest parts that have no array in them, in order.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use rspirv::dr::{Function, Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};

use super::{Editor, as_operands, id_at};
use crate::error::{Result, ensure};

/// The most elements that a module's instructions may move, which bounds the length of the GLSL.
const MAX_ELEMENTS: usize = 1 << 17;

/// Whether the module has an array of arrays, which no GLSL that the backend writes can construct.
pub(in crate::gl) fn has_nested(editor: &Editor) -> bool {
    let mut arrays = editor.module.types_global_values.iter().filter(|ty| ty.class.opcode == Op::TypeArray);
    arrays.any(|array| editor.global_of(Op::TypeArray, id_at(array, 0)).is_some())
}

/// Leaves no value with an array in it. Pointers to arrays stay.
pub(in crate::gl) fn split(editor: &mut Editor) -> Result<()> {
    share_tables(editor);
    let mut splitter = Splitter::default();
    let moved = splitter.count_elements(editor);
    ensure!(
        moved <= MAX_ELEMENTS,
        Unsupported,
        "its arrays have to be copied one element at a time, and {moved} elements are over the limit of \
         {MAX_ELEMENTS}"
    );
    let mut functions = std::mem::take(&mut editor.module.functions);
    let last = functions.len() - 1;
    for (index, function) in functions.iter_mut().enumerate() {
        // The linker writes the entry point last, and each function before its callers.
        splitter.function(editor, function, index == last);
    }
    editor.module.functions = functions;
    editor.retain_globals(|inst| !inst.result_type.is_some_and(|ty| splitter.is_split(ty)));
    Ok(())
}

/// Turns each local array that only ever holds one constant into a global, which is filled once.
///
/// To index a constant array, glslang copies all of it to such a local at each read, within loops too.
fn share_tables(editor: &mut Editor) {
    // The variable that each pointer leads into, and each variable's constant until something else writes it.
    let mut roots: HashMap<Word, Word> = HashMap::default();
    let mut constants: HashMap<Word, Option<Word>> = HashMap::default();
    let blocks = editor.module.functions.iter().flat_map(|function| &function.blocks);
    for inst in blocks.flat_map(|block| &block.instructions) {
        let id = inst.result_id.unwrap_or(0);
        let mut write = |variable, value: Option<Word>| {
            let constant = value.filter(|&value| editor.global_of(Op::ConstantComposite, value).is_some());
            let known = constants.entry(variable).or_insert(constant);
            *known = constant.filter(|_| *known == constant);
        };
        match inst.class.opcode {
            Op::Variable => {
                if editor.pointee(id).is_some_and(|(_, ty)| editor.global_of(Op::TypeArray, ty).is_some()) {
                    roots.insert(id, id);
                    inst.operands[1..].iter().for_each(|initial| write(id, initial.id_ref_any()));
                }
            }
            Op::AccessChain => roots.extend(roots.get(&id_at(inst, 0)).map(|&root| (id, root))),
            Op::Load => {}
            Op::Store if roots.get(&id_at(inst, 0)) == Some(&id_at(inst, 0)) => {
                write(id_at(inst, 0), Some(id_at(inst, 1)));
            }
            _ => {
                let pointers = inst.operands.iter().filter_map(|operand| roots.get(&operand.id_ref_any()?));
                pointers.for_each(|&root| write(root, None));
            }
        }
    }

    let constant_behind = |pointer| *constants.get(roots.get(&pointer)?)?;
    let mut tables: HashMap<Word, Word> = HashMap::default();
    editor.rewrite(|editor, mut inst| {
        let (op, id) = (inst.class.opcode, inst.result_id.unwrap_or(0));
        let pointer = match op {
            Op::Variable => id,
            Op::AccessChain | Op::Load | Op::Store => id_at(&inst, 0),
            _ => 0,
        };
        if let Some(constant) = constant_behind(pointer) {
            if matches!(op, Op::Variable | Op::Store) {
                return;
            }
            if roots[&pointer] == pointer {
                let table = tables.entry(constant).or_insert_with(|| {
                    editor.variable(StorageClass::Private, editor.type_of(constant), Some(constant))
                });
                inst.operands[0] = Operand::IdRef(*table);
            }
            if let Some((_, part)) = editor.pointee(id) {
                let ty = editor.pointer_type(StorageClass::Private, part);
                editor.types.insert(id, ty);
                inst.result_type = Some(ty);
            }
        }
        editor.code.push(inst);
    });
}

struct Element {
    /// The indices that lead to it.
    path: Vec<u32>,
    ty: Word,
}

/// The globals that carry a function's split values. GLSL has no recursion, so one for each is enough.
#[derive(Default)]
struct Carriers {
    result: Option<Word>,
    parameters: Vec<Option<Word>>,
}

#[derive(Default)]
struct Splitter {
    /// The elements of each type that has an array in it.
    layouts: HashMap<Word, Rc<[Element]>>,
    /// The ids of the elements of each value of such a type.
    values: HashMap<Word, Rc<[Word]>>,
    carriers: HashMap<Word, Carriers>,
}

impl Splitter {
    /// Lays the types out, and tells how many elements all instructions give and take.
    fn count_elements(&mut self, editor: &Editor) -> usize {
        for ty in &editor.module.types_global_values {
            let parts: Vec<_> = match ty.class.opcode {
                Op::TypeArray => vec![id_at(ty, 0); editor.bits(id_at(ty, 1)).unwrap_or(0) as usize],
                Op::TypeStruct if ty.operands.iter().any(|part| self.is_split(part.unwrap_id_ref())) => {
                    ty.operands.iter().map(Operand::unwrap_id_ref).collect()
                }
                _ => continue,
            };
            let mut elements = Vec::new();
            for (part, index) in parts.into_iter().zip(0..) {
                let whole = [Element { path: Vec::new(), ty: part }];
                let within = self.layouts.get(&part).map_or(&whole[..], |layout| layout);
                elements.extend(
                    within.iter().map(|Element { path, ty }| Element {
                        path: [&[index], &path[..]].concat(),
                        ty: *ty,
                    }),
                );
            }
            self.layouts.extend(ty.result_id.map(|id| (id, elements.into())));
        }
        let count = |id| self.layouts.get(&editor.type_of(id)).map_or(0, |layout| layout.len());
        let moved = |inst: &Instruction| match inst.class.opcode {
            Op::CompositeExtract | Op::ConstantComposite => inst.result_id.map_or(0, count),
            _ => inst.operands.iter().filter_map(Operand::id_ref_any).chain(inst.result_id).map(count).sum(),
        };
        editor.module.all_inst_iter().map(moved).sum()
    }

    fn is_split(&self, ty: Word) -> bool {
        self.layouts.contains_key(&ty)
    }

    /// The ids of a value's elements, which may be asked for before they are defined. A value with no array in
    /// it is its own element.
    fn elements(&mut self, editor: &mut Editor, value: Word) -> Rc<[Word]> {
        let Some(layout) = self.layouts.get(&editor.type_of(value)) else { return [value].into() };
        if let Some(known) = self.values.get(&value) {
            return known.clone();
        }
        let elements = match editor.global(value).map(|constant| constant.operands.clone()) {
            Some(parts) => self.joined(editor, &parts).into(),
            None => layout.iter().map(|element| editor.fresh(Some(element.ty))).collect(),
        };
        self.values.entry(value).or_insert(elements).clone()
    }

    fn joined(&mut self, editor: &mut Editor, parts: &[Operand]) -> Vec<Word> {
        parts.iter().flat_map(|part| self.elements(editor, part.unwrap_id_ref()).to_vec()).collect()
    }

    /// Defines the elements of `value` as copies of `from`.
    fn copy(&mut self, editor: &mut Editor, value: Word, from: &[Word]) {
        for (&to, &from) in self.elements(editor, value).iter().zip(from) {
            editor.define(to, Op::CopyObject, as_operands(&[from]));
        }
    }

    fn load(&mut self, editor: &mut Editor, value: Word, pointer: Word) {
        let ids = self.elements(editor, value);
        for (element, &id) in self.layouts[&editor.type_of(value)].iter().zip(&*ids) {
            let part = editor.chain(pointer, &element.path, element.ty);
            editor.define(id, Op::Load, as_operands(&[part]));
        }
    }

    fn store(&mut self, editor: &mut Editor, pointer: Word, value: Word) {
        let ids = self.elements(editor, value);
        for (element, &id) in self.layouts[&editor.type_of(value)].iter().zip(&*ids) {
            let part = editor.chain(pointer, &element.path, element.ty);
            editor.code.push(Instruction::new(Op::Store, None, None, as_operands(&[part, id])));
        }
    }

    /// The elements that literal indices choose, and the indices that go on within the one element.
    fn choose<'a>(&self, ty: Word, indices: &'a [Operand]) -> (Range<usize>, &'a [Operand]) {
        let path: Vec<_> = indices.iter().map(Operand::unwrap_literal_bit32).collect();
        let order = |element: &Element| {
            let shared = element.path.len().min(path.len());
            element.path[..shared].cmp(&path[..shared])
        };
        let layout = &self.layouts[&ty];
        let start = layout.partition_point(|element| order(element).is_lt());
        let end = layout.partition_point(|element| order(element).is_le());
        (start..end, indices.get(layout[start].path.len()..).unwrap_or_default())
    }

    /// Takes a split initialiser from a variable, and gives both.
    fn take_initialiser(&self, editor: &Editor, inst: &mut Instruction) -> Option<(Word, Word)> {
        let initial = inst.operands.get(1).filter(|_| inst.class.opcode == Op::Variable)?.unwrap_id_ref();
        self.is_split(editor.type_of(initial)).then(|| inst.operands.pop())?;
        Some((inst.result_id?, initial))
    }

    fn function(&mut self, editor: &mut Editor, function: &mut Function, is_entry: bool) {
        // A block's variables come before all else in it.
        let entry = &mut function.blocks[0].instructions;
        let count = entry.iter().take_while(|inst| inst.class.opcode == Op::Variable).count();
        let mut initialised: Vec<_> =
            entry[..count].iter_mut().filter_map(|inst| self.take_initialiser(editor, inst)).collect();
        editor.code.extend(entry.drain(..count));
        if is_entry {
            let mut globals = std::mem::take(&mut editor.module.types_global_values);
            initialised.extend(globals.iter_mut().filter_map(|inst| self.take_initialiser(editor, inst)));
            editor.module.types_global_values = globals;
        }
        initialised.into_iter().for_each(|(variable, initial)| self.store(editor, variable, initial));

        let result = self.signature(editor, function);
        for block in &mut function.blocks {
            block.instructions.drain(..).for_each(|inst| self.instruction(editor, inst, result));
            block.instructions.append(&mut editor.code);
        }
    }

    /// Moves split parameters and a split result to carriers, reads the parameters, and gives the result's.
    fn signature(&mut self, editor: &mut Editor, function: &mut Function) -> Option<Word> {
        let def = function.def.as_mut()?;
        let mut carrier = |inst: &Instruction| {
            let ty = inst.result_type.filter(|&ty| self.is_split(ty))?;
            Some(editor.variable(StorageClass::Private, ty, None))
        };
        let result = carrier(def);
        let parameters: Vec<_> = function.parameters.iter().map(carrier).collect();
        if result.is_some() {
            def.result_type = Some(editor.declare(Op::TypeVoid, None, Vec::new()));
        }
        for (parameter, carrier) in std::mem::take(&mut function.parameters).into_iter().zip(&parameters) {
            match *carrier {
                Some(carrier) => self.load(editor, parameter.result_id?, carrier),
                None => function.parameters.push(parameter),
            }
        }
        let types = std::iter::once(&*def).chain(&function.parameters).filter_map(|inst| inst.result_type);
        let ty = editor.declare(Op::TypeFunction, None, types.map(Operand::IdRef).collect());
        def.operands[1] = Operand::IdRef(ty);
        self.carriers.insert(def.result_id?, Carriers { result, parameters });
        result
    }

    /// `result` carries the result of the function that `inst` is in.
    fn instruction(&mut self, editor: &mut Editor, inst: Instruction, result: Option<Word>) {
        let id = inst.result_id.unwrap_or(0);
        let gives = self.is_split(editor.type_of(id));
        let takes = |index| self.is_split(editor.type_of(id_at(&inst, index)));
        match inst.class.opcode {
            Op::Load if gives => self.load(editor, id, id_at(&inst, 0)),
            Op::Store if takes(1) => self.store(editor, id_at(&inst, 0), id_at(&inst, 1)),
            Op::CompositeConstruct | Op::CopyObject if gives => {
                let parts = self.joined(editor, &inst.operands);
                self.copy(editor, id, &parts);
            }
            Op::CompositeExtract if takes(0) => {
                let whole = id_at(&inst, 0);
                let (chosen, within) = self.choose(editor.type_of(whole), &inst.operands[1..]);
                let parts = &self.elements(editor, whole)[chosen];
                if within.is_empty() {
                    self.copy(editor, id, parts);
                } else {
                    editor.define(id, Op::CompositeExtract, [&as_operands(parts), within].concat());
                }
            }
            Op::CompositeInsert if gives => {
                let (chosen, within) = self.choose(editor.type_of(id), &inst.operands[2..]);
                let (object, mut parts) = (id_at(&inst, 0), self.elements(editor, id_at(&inst, 1)).to_vec());
                if within.is_empty() {
                    parts[chosen].copy_from_slice(&self.elements(editor, object));
                } else {
                    let part = &mut parts[chosen.start];
                    let operands = [&as_operands(&[object, *part]), within].concat();
                    let changed = editor.fresh(Some(editor.type_of(*part)));
                    *part = editor.define(changed, Op::CompositeInsert, operands);
                }
                self.copy(editor, id, &parts);
            }
            Op::Phi if gives => {
                for (index, &element) in self.elements(editor, id).iter().enumerate() {
                    let mut operands = inst.operands.clone();
                    for value in operands.iter_mut().step_by(2) {
                        *value = Operand::IdRef(self.elements(editor, value.unwrap_id_ref())[index]);
                    }
                    editor.define(element, Op::Phi, operands);
                }
            }
            Op::FunctionCall => self.call(editor, inst),
            Op::ReturnValue if takes(0) => {
                result.into_iter().for_each(|carrier| self.store(editor, carrier, id_at(&inst, 0)));
                editor.code.push(Instruction::new(Op::Return, None, None, Vec::new()));
            }
            _ => editor.code.push(inst),
        }
    }

    fn call(&mut self, editor: &mut Editor, mut inst: Instruction) {
        let Carriers { result, parameters } = &self.carriers[&id_at(&inst, 0)];
        let (result, parameters) = (*result, parameters.clone());
        for (argument, carrier) in inst.operands.split_off(1).into_iter().zip(parameters) {
            match carrier {
                Some(carrier) => self.store(editor, carrier, argument.unwrap_id_ref()),
                None => inst.operands.push(argument),
            }
        }
        let Some((carrier, value)) = result.zip(inst.result_id) else { return editor.code.push(inst) };
        let void = editor.declare(Op::TypeVoid, None, Vec::new());
        let call = editor.fresh(Some(void));
        editor.define(call, Op::FunctionCall, inst.operands);
        self.load(editor, value, carrier);
    }
}
