//! Flattens uniforms, inputs and outputs into named leaves.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::*;
use crate::error::{Result, ensure};

/// What the GLSL front end puts before a user's name that is a keyword to the compiler.
pub(crate) const RENAMED: &str = "pp_named_";
const MAX_NAME_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Uniform,
    Input,
    Output,
}

/// A texture, or numbers of one kind (a scalar, a vector, a matrix or an array of them), in a global.
#[derive(Clone, Debug)]
pub(crate) struct Leaf {
    /// Empty for an input or an output whose name was stripped.
    pub name: String,
    pub class: Class,
    pub variable: Id,
    pub path: Vec<u32>,
    pub ty: Id,
    /// `None` for a texture.
    pub number: Option<Number>,
    /// Its scalars among the variable's.
    pub range: std::ops::Range<u32>,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    pub flat: bool,
}

pub(super) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The file's id for its type.
    pub pointer: Id,
}

#[derive(Default)]
struct Notes {
    name: String,
    block: bool,
    flat: bool,
    built_in: Option<BuiltIn>,
    location: Option<u32>,
    binding: Option<u32>,
    set: u32,
}

/// What the file says of its globals, by its own ids: types that differ only in names share the module's.
#[derive(Default)]
pub(super) struct Declarations {
    pub variables: Vec<Variable>,
    pub interface: HashSet<Id>,
    pub parts: HashMap<Id, Vec<Id>>,
    /// Of an id, or of a member of it.
    notes: HashMap<(Id, Option<u32>), Notes>,
    no_notes: Notes,
}

impl Declarations {
    pub fn annotate(&mut self, raw: Raw<'_>) -> Result<()> {
        let member = matches!(raw.op, Op::MemberName | Op::MemberDecorate).then(|| raw.get(1)).transpose()?;
        let at = 1 + usize::from(member.is_some());
        let notes = self.notes.entry((raw.get(0)?, member)).or_default();
        if matches!(raw.op, Op::Name | Op::MemberName) {
            let name = raw.string(at).0;
            notes.name = name.strip_prefix(RENAMED).unwrap_or(&name).to_owned();
            return Ok(());
        }
        match Decoration::from_u32(raw.get(at)?) {
            Some(Decoration::Block) => notes.block = true,
            Some(Decoration::BufferBlock) => return Err(unsupported("storage buffers")),
            Some(Decoration::Flat) => notes.flat = true,
            Some(Decoration::BuiltIn) => notes.built_in = BuiltIn::from_u32(raw.get(at + 1)?),
            Some(Decoration::Location) => notes.location = Some(raw.get(at + 1)?),
            Some(Decoration::Binding) => notes.binding = Some(raw.get(at + 1)?),
            Some(Decoration::DescriptorSet) => notes.set = raw.get(at + 1)?,
            _ => {}
        }
        Ok(())
    }

    fn notes(&self, id: Id, member: Option<u32>) -> &Notes {
        self.notes.get(&(id, member)).unwrap_or(&self.no_notes)
    }

    /// The leaves of all variables, in the order of their bindings.
    pub fn leaves(&self, module: &Module) -> Result<Vec<Leaf>> {
        let mut variables: Vec<_> = self.variables.iter().map(|v| (v, self.notes(v.id, None))).collect();
        variables.sort_by_key(|(_, notes)| (notes.set, notes.binding));
        let (mut leaves, mut total) = (Vec::new(), 0);
        for (variable, notes) in variables {
            let class = match variable.class {
                StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                    Class::Uniform
                }
                StorageClass::Input if self.interface.contains(&variable.id) => Class::Input,
                StorageClass::Output if self.interface.contains(&variable.id) => Class::Output,
                _ => continue,
            };
            let ty = module.pointee(variable.id);
            total += module.size(ty);
            ensure!(
                total <= MAX_TYPE_SCALARS,
                Limit,
                "uniforms, inputs and outputs have {total} scalars; the limit is {MAX_TYPE_SCALARS}"
            );
            let declared = self.parts[&variable.pointer][0];
            let anonymous = match self.notes(declared, None).block {
                true => self.notes(declared, Some(0)).name.is_empty(),
                false => notes.name.is_empty(),
            };
            let name = match (class, anonymous) {
                (Class::Uniform, true) => stripped_name(variable, notes),
                _ if self.notes(declared, None).block => String::new(),
                _ => notes.name.clone(),
            };
            let Notes { built_in, mut location, flat, .. } = *notes;
            let (variable, path, range) = (variable.id, Vec::new(), 0..module.size(ty));
            let whole =
                Leaf { name, class, variable, path, ty, number: None, range, built_in, location, flat };
            self.flatten(module, whole, declared, &mut location, &mut leaves)?;
        }
        Ok(leaves)
    }

    fn flatten(
        &self,
        module: &Module,
        mut leaf: Leaf,
        declared: Id,
        location: &mut Option<u32>,
        leaves: &mut Vec<Leaf>,
    ) -> Result<()> {
        let len = leaf.name.len();
        ensure!(len <= MAX_NAME_BYTES, Limit, "a name has {len} bytes; the limit is {MAX_NAME_BYTES}");
        let mut innermost = leaf.ty;
        while let Type::Array(part, _) | Type::Matrix(part, _) = module.ty(innermost) {
            innermost = *part;
        }
        leaf.number = module.numbers(innermost).map(|(number, _)| number);
        if leaf.number.is_some() || *module.ty(leaf.ty) == Type::Texture {
            require!(leaf.number.is_some() || leaf.class == Class::Uniform, "a texture is not a uniform");
            leaf.location = *location;
            *location = location.map(|at| at.saturating_add(module.size(leaf.ty) / module.size(innermost)));
            leaves.push(leaf);
            return Ok(());
        }
        for ((ty, offset), index) in module.parts(leaf.ty).zip(0..) {
            let start = leaf.range.start + offset;
            let mut part = Leaf { ty, range: start..start + module.size(ty), ..leaf.clone() };
            part.path.push(index);
            let mut declared_part = self.parts[&declared][0];
            if let Type::Struct(_) = module.ty(leaf.ty) {
                let notes = self.notes(declared, Some(index));
                declared_part = self.parts[&declared][index as usize];
                part.built_in = notes.built_in;
                part.flat |= notes.flat;
                *location = notes.location.or(*location);
                part.name = match (leaf.name.is_empty(), notes.name.is_empty()) {
                    (true, _) => notes.name.clone(),
                    (false, true) => format!("{}.{index}", leaf.name),
                    (false, false) => format!("{}.{}", leaf.name, notes.name),
                };
            } else {
                part.name = format!("{}[{index}]", leaf.name);
            }
            self.flatten(module, part, declared_part, location, leaves)?;
        }
        Ok(())
    }
}

/// A uniform with no name is called after where it is bound, on which both stages agree.
fn stripped_name(variable: &Variable, notes: &Notes) -> String {
    match (notes.set, notes.binding, notes.location) {
        _ if variable.class == StorageClass::PushConstant => "push".to_owned(),
        (0, Some(binding), _) => format!("binding{binding}"),
        (set, Some(binding), _) => format!("set{set}.binding{binding}"),
        (_, None, Some(location)) => format!("location{location}"),
        (_, None, None) => format!("id{}", variable.id),
    }
}
