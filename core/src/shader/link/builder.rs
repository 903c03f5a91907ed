//! Assembles one module, and lays out the values that it asks for.

use foldhash::HashMap;
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op,
    StorageClass,
};

use crate::shader::spirv::{Id, push_instruction, string_words};
use crate::shader::{Recipe, Value, ValueReads};

/// The import of `GLSL.std.450`.
pub(super) const GLSL: Id = 1;
/// The variable of the uniform block, whose type is known only at the end.
pub(super) const BLOCK: Id = 2;
const VERSION_1_0: u32 = 0x1_0000;

pub(super) struct Linked {
    pub words: Vec<u32>,
    pub values: Vec<ValueReads>,
    pub vectors: u32,
}

pub(super) struct Builder<'a> {
    pub recipe: &'a Recipe,
    bound: Id,
    names: Vec<u32>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
    /// The function being written.
    pub body: Vec<u32>,
    interned: HashMap<Vec<u32>, Id>,
    interface: Vec<Id>,
    values: Vec<ValueReads>,
    floats: u32,
}

impl<'a> Builder<'a> {
    pub fn new(recipe: &'a Recipe) -> Self {
        let (names, decorations, globals, functions, body, interned, interface, values) = Default::default();
        let bound = BLOCK + 1;
        Self {
            recipe,
            bound,
            names,
            decorations,
            globals,
            functions,
            body,
            interned,
            interface,
            values,
            floats: 0,
        }
    }

    pub fn id(&mut self) -> Id {
        self.bound += 1;
        self.bound - 1
    }

    /// A type if `ty` is 0, otherwise a constant of that type. Equal ones share an id.
    pub fn declare(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let key = [&[op as u32, ty], operands].concat();
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.id();
        push_instruction(&mut self.globals, op, &[&[ty, id][usize::from(ty == 0)..], operands]);
        self.interned.insert(key, id);
        id
    }

    /// `component`, or a vector of it.
    pub fn widen(&mut self, component: Id, width: u32) -> Id {
        if width == 1 { component } else { self.declare(Op::TypeVector, 0, &[component, width]) }
    }

    pub fn float_type(&mut self, width: u32) -> Id {
        let float = self.declare(Op::TypeFloat, 0, &[32]);
        self.widen(float, width)
    }

    pub fn bool_type(&mut self, width: u32) -> Id {
        let boolean = self.declare(Op::TypeBool, 0, &[]);
        self.widen(boolean, width)
    }

    pub fn void_type(&mut self) -> Id {
        self.declare(Op::TypeVoid, 0, &[])
    }

    pub fn pointer_type(&mut self, class: StorageClass, to: Id) -> Id {
        self.declare(Op::TypePointer, 0, &[class as u32, to])
    }

    pub fn int(&mut self, value: u32) -> Id {
        let ty = self.declare(Op::TypeInt, 0, &[32, 1]);
        self.declare(Op::Constant, ty, &[value])
    }

    pub fn global(&mut self, class: StorageClass, ty: Id, initial: Option<Id>) -> Id {
        let (pointer, id) = (self.pointer_type(class, ty), self.id());
        push_instruction(
            &mut self.globals,
            Op::Variable,
            &[&[pointer, id, class as u32], initial.as_slice()],
        );
        if matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.push(id);
        }
        id
    }

    /// An input or an output of floats. OpenGL matches them by name.
    pub fn port(&mut self, class: StorageClass, name: &str, location: u32, width: u32) -> Id {
        let ty = self.float_type(width);
        let id = self.global(class, ty, None);
        self.name(id, name);
        self.decorate(id, Decoration::Location, &[location]);
        id
    }

    pub fn name(&mut self, id: Id, name: &str) {
        push_instruction(&mut self.names, Op::Name, &[&[id], &string_words(name)]);
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        push_instruction(&mut self.decorations, Op::Decorate, &[&[id, decoration as u32], operands]);
    }

    pub fn bind(&mut self, id: Id, set: u32, binding: u32) {
        self.decorate(id, Decoration::DescriptorSet, &[set]);
        self.decorate(id, Decoration::Binding, &[binding]);
    }

    /// Appends an instruction that has no result type.
    pub fn statement(&mut self, op: Op, operands: &[u32]) {
        push_instruction(&mut self.body, op, &[operands]);
    }

    pub fn emit(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.id();
        push_instruction(&mut self.body, op, &[&[ty, id], operands]);
        id
    }

    /// A pointer to a part of a variable.
    pub fn chain(&mut self, class: StorageClass, variable: Id, path: &[u32], ty: Id) -> Id {
        if path.is_empty() {
            return variable;
        }
        let mut operands = vec![variable];
        operands.extend(path.iter().map(|&index| self.int(index)));
        let pointer = self.pointer_type(class, ty);
        self.emit(Op::AccessChain, pointer, &operands)
    }

    /// Starts a function, perhaps in the middle of another, which [`Self::end_function`] goes back to.
    pub fn begin_function(&mut self, id: Id, result: Id, ty: Id) -> Vec<u32> {
        let outer = std::mem::take(&mut self.body);
        self.statement(Op::Function, &[result, id, 0, ty]);
        outer
    }

    pub fn end_function(&mut self, outer: Vec<u32>) {
        self.statement(Op::FunctionEnd, &[]);
        self.functions.extend(std::mem::replace(&mut self.body, outer));
    }

    /// A value's place among the floats, which its first use gives it, and its reads so far.
    pub fn place(&mut self, value: Value) -> &mut ValueReads {
        let index = self.values.iter().position(|known| known.value == value).unwrap_or_else(|| {
            let start = self.floats;
            self.floats += value.len(|step| &self.recipe.steps[usize::from(step)].shader);
            self.values.push(ValueReads {
                value,
                floats: start..self.floats,
                loads: Vec::new(),
                is_indexed: false,
            });
            self.values.len() - 1
        });
        &mut self.values[index]
    }

    fn declare_block(&mut self, vectors: u32, model: ExecutionModel) {
        let (block_name, member_name, binding) = match model {
            ExecutionModel::Vertex => ("PpVertex", "pp_vertex", 0),
            _ => ("PpFragment", "pp_fragment", 1),
        };
        // Not interned: a user's array of the same length must not get the stride.
        let (vec4, len, array, block) = (self.float_type(4), self.int(vectors), self.id(), self.id());
        push_instruction(&mut self.globals, Op::TypeArray, &[&[array, vec4, len]]);
        push_instruction(&mut self.globals, Op::TypeStruct, &[&[block, array]]);
        let pointer = self.pointer_type(StorageClass::Uniform, block);
        push_instruction(&mut self.globals, Op::Variable, &[&[pointer, BLOCK, StorageClass::Uniform as u32]]);
        self.name(block, block_name);
        push_instruction(&mut self.names, Op::MemberName, &[&[block, 0], &string_words(member_name)]);
        self.decorate(array, Decoration::ArrayStride, &[16]);
        self.decorate(block, Decoration::Block, &[]);
        push_instruction(
            &mut self.decorations,
            Op::MemberDecorate,
            &[&[block, 0, Decoration::Offset as u32, 0]],
        );
        self.bind(BLOCK, 0, binding);
    }

    /// Makes all that was written outside other functions the entry point, and assembles the module.
    pub fn finish(mut self, model: ExecutionModel) -> Linked {
        let (main, label, void) = (self.id(), self.id(), self.void_type());
        let ty = self.declare(Op::TypeFunction, 0, &[void]);
        let code = self.begin_function(main, void, ty);
        self.statement(Op::Label, &[label]);
        self.body.extend(code);
        self.statement(Op::Return, &[]);
        self.end_function(Vec::new());
        let vectors = self.floats.div_ceil(4);
        if vectors > 0 {
            self.declare_block(vectors, model);
        }

        let mut words = vec![MAGIC_NUMBER, VERSION_1_0, 0, self.bound, 0];
        let mut push = |op, parts: &[&[u32]]| push_instruction(&mut words, op, parts);
        push(Op::Capability, &[&[Capability::Shader as u32]]);
        push(Op::ExtInstImport, &[&[GLSL], &string_words("GLSL.std.450")]);
        push(Op::MemoryModel, &[&[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]]);
        push(Op::EntryPoint, &[&[model as u32, main], &string_words("main"), &self.interface]);
        if model == ExecutionModel::Fragment {
            push(Op::ExecutionMode, &[&[main, ExecutionMode::OriginUpperLeft as u32]]);
        }
        words.extend([self.names, self.decorations, self.globals, self.functions].concat());
        Linked { words, values: self.values, vectors }
    }
}
