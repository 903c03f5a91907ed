//! The walk over a module's declarations.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Capability, Dim, ExecutionModel, Op, StorageClass};

use super::interface::{Declarations, Variable};
use super::*;
use crate::error::{Result, ensure};

const MAX_TYPE_DEPTH: u32 = 16;
const MAX_MEMBERS: usize = 256;
/// The limit that SPIR-V itself sets.
const MAX_ID: u32 = 0x3f_ffff;

#[derive(Default)]
pub(super) struct Decoder {
    pub module: Module,
    declarations: Declarations,
    /// The module's id for each type that the file declares, and how deeply it nests.
    types: HashMap<Id, (Id, u32)>,
    defined: HashSet<Id>,
    /// The file's ids are below this, and the module's own from it on.
    pub file_bound: Id,
    pub glsl_sets: HashSet<Id>,
    pub debug_sets: HashSet<Id>,
    pub constant_scalars: usize,
    pub instruction_count: usize,
    entry: Option<Id>,
}

/// Reads and checks the first entry point of a stage.
pub(crate) fn decode(words: &[u32], model: ExecutionModel) -> Result<Module> {
    let mut code = instructions(words)?.into_iter();
    let [_, major, minor, _] = words[1].to_be_bytes();
    ensure!(major == 1 && minor <= 6, Shader, "SPIR-V {major}.{minor} is not one of 1.0 to 1.6");
    require!((1..=MAX_ID).contains(&words[3]), "the id bound is {}", words[3]);

    let mut decoder = Decoder { file_bound: words[3], ..Decoder::default() };
    decoder.module.bound = words[3];
    while let Some(raw) = code.next() {
        match raw.op {
            Op::Function => decoder.function(raw, &mut code)?,
            _ => decoder.declaration(raw, model)?,
        }
    }
    let Decoder { mut module, declarations, entry, .. } = decoder;
    let stage = format!("{model:?}").to_lowercase();
    let entry = entry.ok_or_else(|| crate::error::error!(Shader, "the SPIR-V has no {stage} entry point"))?;
    calls::keep_reachable(&mut module, entry)?;
    typing::check(&module)?;
    for index in 0..module.functions.len() {
        let back_edges = structure::check(&mut module.functions[index])?;
        dominance::check(&module, &module.functions[index], &back_edges)?;
    }
    module.leaves = declarations.leaves(&module)?;
    Ok(module)
}

impl Decoder {
    pub fn define(&mut self, id: Id) -> Result<Id> {
        require!((1..self.file_bound).contains(&id), "id {id} is out of range");
        require!(self.defined.insert(id), "id {id} is defined twice");
        Ok(id)
    }

    /// Defines a value, and gives the module's id for its type.
    pub fn define_value(&mut self, raw: Raw<'_>) -> Result<(Id, Id)> {
        let (ty, id) = (self.ty(raw.get(0)?)?, self.define(raw.get(1)?)?);
        self.module.value_types.insert(id, ty);
        Ok((ty, id))
    }

    pub fn ty(&self, id: Id) -> Result<Id> {
        self.types.get(&id).map(|&(ty, _)| ty).ok_or_else(|| damaged(format_args!("id {id} is not a type")))
    }

    /// Whether an instruction only carries debug information.
    pub fn is_debug(&self, raw: Raw<'_>) -> bool {
        match raw.op {
            Op::Nop | Op::Line | Op::NoLine => true,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                raw.get(2).is_ok_and(|set| self.debug_sets.contains(&set))
            }
            _ => false,
        }
    }

    fn declaration(&mut self, raw: Raw<'_>, model: ExecutionModel) -> Result<()> {
        use Op::*;
        match raw.op {
            _ if self.is_debug(raw) => {}
            Source | SourceContinued | SourceExtension | String | ModuleProcessed | Extension => {}
            MemoryModel | ExecutionMode | ExecutionModeId => {}
            DecorateId | DecorateString | MemberDecorateString => {}
            Capability => capability(raw.get(0)?)?,
            ExtInstImport => {
                let (id, name) = (self.define(raw.get(0)?)?, raw.string(1).0);
                match name.as_str() {
                    "GLSL.std.450" => self.glsl_sets.insert(id),
                    _ if name.starts_with("NonSemantic.") || name.contains("DebugInfo") => {
                        self.debug_sets.insert(id)
                    }
                    _ => return Err(unsupported(format_args!("the instruction set {name:?}"))),
                };
            }
            EntryPoint if self.entry.is_none() && raw.get(0)? == model as u32 => {
                self.entry = Some(raw.get(1)?);
                self.declarations.interface.extend(raw.string(2).1);
            }
            EntryPoint => {}
            Name | MemberName | Decorate | MemberDecorate => self.declarations.annotate(raw)?,
            Variable => self.variable(raw)?,
            op if op.is_type() => self.declare_type(raw)?,
            _ => self.constant(raw)?,
        }
        Ok(())
    }

    fn variable(&mut self, raw: Raw<'_>) -> Result<()> {
        let (_, id) = self.define_value(raw)?;
        let (class, initial) = (storage_class(raw.get(2)?)?, raw.get(3).unwrap_or(0));
        let module = &mut self.module;
        let global = matches!(module.ty(module.type_of(id)), Type::Pointer { local: false, .. });
        require!(global && class != StorageClass::Function, "global {id} has a wrong type");
        let fits = module.constants.contains_key(&initial) && module.type_of(initial) == module.pointee(id);
        require!(initial == 0 || fits, "global {id} has a wrong initialiser");
        module.globals.insert(id, initial);
        self.declarations.variables.push(Variable { id, class, pointer: raw.get(0)? });
        Ok(())
    }

    fn declare_type(&mut self, raw: Raw<'_>) -> Result<()> {
        let id = raw.get(0)?;
        let parts = match raw.op {
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeImage | Op::TypeSampledImage => {
                vec![raw.get(1)?]
            }
            Op::TypePointer => vec![raw.get(2)?],
            Op::TypeStruct | Op::TypeFunction => raw.from(1).to_vec(),
            _ => Vec::new(),
        };
        let count = parts.len();
        ensure!(count <= MAX_MEMBERS, Limit, "{count} members or parameters pass the limit of {MAX_MEMBERS}");
        let known = parts.iter().map(|&part| self.ty(part)).collect::<Result<Vec<_>>>()?;
        let depth = parts.iter().map(|part| self.types[part].1 + 1).max().unwrap_or(0);
        ensure!(depth <= MAX_TYPE_DEPTH, Limit, "types nest {depth} deep; the limit is {MAX_TYPE_DEPTH}");

        let ty = self.read_type(raw, known)?;
        let ty = self.module.intern(ty);
        let size = self.module.size(ty);
        ensure!(
            size <= MAX_TYPE_SCALARS,
            Limit,
            "a type has {size} scalars; the limit is {MAX_TYPE_SCALARS}"
        );
        self.define(id)?;
        self.types.insert(id, (ty, depth));
        self.declarations.parts.insert(id, parts);
        Ok(())
    }

    fn read_type(&self, raw: Raw<'_>, parts: Vec<Id>) -> Result<Type> {
        let module = &self.module;
        let first = parts.first().copied().unwrap_or(0);
        let data = |ty: &Id| module.size(*ty) > 0;
        let width = raw.get(2).ok().filter(|n| (2..=4).contains(n));
        let ty = match raw.op {
            Op::TypeVoid => Some(Type::Void),
            Op::TypeBool => Some(Type::Scalar(Number::Bool)),
            Op::TypeInt | Op::TypeFloat if raw.get(1)? != 32 => {
                return Err(unsupported(format_args!("{}-bit numbers", raw.get(1)?)));
            }
            Op::TypeInt => Some(Type::Scalar(if raw.get(2)? == 0 { Number::Uint } else { Number::Int })),
            Op::TypeFloat => Some(Type::Scalar(Number::Float)),
            Op::TypeVector if matches!(module.ty(first), Type::Scalar(_)) => {
                width.map(|n| Type::Vector(first, n))
            }
            Op::TypeMatrix if matches!(module.numbers(first), Some((Number::Float, 2..))) => {
                width.map(|n| Type::Matrix(first, n))
            }
            Op::TypeArray if data(&first) => {
                module.index(raw.get(2)?).filter(|&n| n > 0).map(|n| Type::Array(first, n))
            }
            Op::TypeStruct if !parts.is_empty() && parts.iter().all(data) => Some(Type::Struct(parts)),
            Op::TypePointer if data(&first) => Some(Type::Pointer {
                local: storage_class(raw.get(1)?)? == StorageClass::Function,
                to: first,
            }),
            Op::TypeFunction if !parts.is_empty() => {
                let returns = data(&first) || *module.ty(first) == Type::Void;
                let passed = |ty: &Id| data(ty) || matches!(module.ty(*ty), Type::Pointer { .. });
                (returns && parts[1..].iter().all(passed)).then_some(Type::Function(parts))
            }
            Op::TypeImage => Some(image(raw, module.ty(first))?),
            Op::TypeSampledImage if *module.ty(first) == Type::Texture => Some(Type::Texture),
            Op::TypeSampler => Some(Type::Sampler),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct => None,
            Op::TypePointer | Op::TypeFunction | Op::TypeSampledImage => None,
            Op::TypeRuntimeArray => return Err(unsupported("storage buffers or arrays of unknown length")),
            op => return Err(unsupported(format_args!("Op{op:?}"))),
        };
        ty.ok_or_else(|| damaged(format_args!("Op{:?} has wrong operands", raw.op)))
    }
}

fn image(raw: Raw<'_>, sampled: &Type) -> Result<Type> {
    let refused = match Dim::from_u32(raw.get(2)?) {
        Some(Dim::DimSubpassData) => "input attachments",
        _ if raw.get(6)? == 2 => "storage images",
        Some(Dim::DimCube) => "cube maps",
        Some(Dim::Dim3D) => "3D textures",
        _ if raw.get(3)? == 1 => "shadow samplers",
        _ if raw.get(4)? != 0 => "texture arrays",
        _ if raw.get(5)? != 0 => "multisampled textures",
        _ if *sampled != Type::Scalar(Number::Float) => "integer textures",
        Some(Dim::Dim2D) => return Ok(Type::Texture),
        _ => "1D, rectangle or buffer textures",
    };
    Err(unsupported(format_args!("{refused}: its samplers must be sampler2D")))
}

fn storage_class(word: u32) -> Result<StorageClass> {
    use StorageClass::*;
    match StorageClass::from_u32(word) {
        Some(class @ (UniformConstant | Uniform | PushConstant | Input | Output | Private | Function)) => {
            Ok(class)
        }
        Some(StorageBuffer) => Err(unsupported("storage buffers")),
        Some(class) => Err(unsupported(format_args!("{class:?} storage"))),
        None => Err(damaged(format_args!("unknown storage class {word}"))),
    }
}

/// Capabilities pass if linking removes all need of them, or if what they allow has a clearer refusal.
fn capability(word: u32) -> Result<()> {
    use Capability::*;
    match Capability::from_u32(word) {
        Some(Shader | Matrix | ImageQuery | DerivativeControl | ImageGatherExtended | MinLod) => Ok(()),
        Some(DemoteToHelperInvocation | ClipDistance | CullDistance | VulkanMemoryModel) => Ok(()),
        Some(SampledImageArrayDynamicIndexing | InputAttachment | StorageImageExtendedFormats) => Ok(()),
        Some(other) => Err(unsupported(format_args!("the capability {other:?}"))),
        None => Err(damaged(format_args!("unknown capability {word}"))),
    }
}
