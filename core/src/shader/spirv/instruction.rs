//! Reads functions, and turns what later versions of SPIR-V added into what 1.0 has.

use rspirv::spirv::{ImageOperands, Op};

use super::decode::Decoder;
use super::*;
use crate::error::{Result, ensure};

const MAX_INSTRUCTIONS: usize = 1 << 16;
/// `pp_tap` is a read at this level of detail, which survives stripping and optimising.
const TAP_LOD: f32 = -31415.0;

impl Decoder {
    pub fn function<'a>(&mut self, head: Raw<'_>, rest: &mut impl Iterator<Item = Raw<'a>>) -> Result<()> {
        let (result, id, ty) = (self.ty(head.get(0)?)?, self.define(head.get(1)?)?, self.ty(head.get(3)?)?);
        let mut function = Function { id, ty, result, parameters: Vec::new(), blocks: Vec::new() };
        let mut open: Option<Block> = None;
        loop {
            let raw = rest.next().ok_or_else(|| damaged("it ends inside a function"))?;
            match (raw.op, &mut open) {
                _ if self.is_debug(raw) => {}
                (Op::FunctionEnd, None) if !function.blocks.is_empty() => break,
                (Op::FunctionParameter, None) if function.blocks.is_empty() => {
                    function.parameters.push(self.define_value(raw)?.1);
                }
                (Op::Label, None) => {
                    open = Some(Block { label: self.define(raw.get(0)?)?, code: Vec::new() })
                }
                (Op::Undef, Some(_)) => self.constant(raw)?,
                (_, Some(block)) => {
                    self.instruction(raw, &mut block.code)?;
                    if block.code.last().is_some_and(Instruction::is_terminator) {
                        function.blocks.extend(open.take());
                    }
                }
                (op, None) => return Err(damaged(format_args!("Op{op:?} is outside a block"))),
            }
        }
        self.module.functions.push(function);
        Ok(())
    }

    fn instruction(&mut self, raw: Raw<'_>, code: &mut Vec<Instruction>) -> Result<()> {
        use Op::*;
        self.instruction_count += 1;
        ensure!(
            self.instruction_count <= MAX_INSTRUCTIONS,
            Limit,
            "the code passes the limit of {MAX_INSTRUCTIONS} instructions"
        );
        let mut inst = Instruction::new(plain(raw.op), &[]);
        let mut raw = raw;
        if gives_value(raw.op) {
            (inst.ty, inst.id) = self.define_value(raw)?;
            raw.operands = raw.from(2);
        }
        let first = |n: usize| (0..n).map(|n| raw.get(n)).collect::<Result<Vec<_>>>();
        (inst.ids, inst.literals) = match raw.op {
            // Memory operands, branch weights and the parameters of loop controls are only hints.
            Load | Image | SampledImage => (first(1)?, Vec::new()),
            Store | CopyMemory => (first(2)?, Vec::new()),
            BranchConditional => (first(3)?, Vec::new()),
            SelectionMerge => (first(1)?, vec![hint(raw.get(1)?)]),
            LoopMerge => (first(2)?, vec![hint(raw.get(2)?)]),
            Variable => (raw.from(1).to_vec(), Vec::new()),
            CompositeExtract => (first(1)?, raw.from(1).to_vec()),
            CompositeInsert | VectorShuffle => (first(2)?, raw.from(2).to_vec()),
            Switch => {
                let (cases, odd) = raw.from(2).as_chunks::<2>();
                require!(odd.is_empty(), "OpSwitch has half a case");
                let labels = first(2)?.into_iter().chain(cases.iter().map(|case| case[1]));
                (labels.collect(), cases.iter().map(|case| case[0]).collect())
            }
            ExtInst => {
                require!(self.glsl_sets.contains(&raw.get(0)?), "OpExtInst has no instruction set");
                (raw.from(2).to_vec(), vec![raw.get(1)?])
            }
            ImageQuerySize | ImageQuerySizeLod => (vec![raw.get(0)?, 0, 0], vec![0]),
            // An effect's images have one level.
            ImageQueryLevels | ImageQueryLod => {
                code.push(Instruction {
                    op: CopyObject,
                    ids: vec![self.small_constant(inst.ty, u32::from(raw.op == ImageQueryLevels))?],
                    ..inst
                });
                return Ok(());
            }
            _ if inst.is_image() => self.read(raw)?,
            _ => (raw.operands.to_vec(), Vec::new()),
        };
        let in_file = |(n, &id): (usize, &Id)| id < self.file_bound && (id > 0 || inst.is_image() && n > 0);
        require!(inst.ids.iter().enumerate().all(in_file), "Op{:?} uses an id out of range", raw.op);
        if raw.op == CopyMemory {
            let ty = self.module.pointee(inst.ids[1]);
            let id = self.module.value(ty);
            code.push(Instruction { ty, id, ..Instruction::new(Load, &inst.ids[1..]) });
            inst = Instruction::new(Store, &[inst.ids[0], id]);
        }
        code.push(inst);
        Ok(())
    }

    fn small_constant(&mut self, ty: Id, bits: u32) -> Result<Id> {
        require!(self.module.numbers(ty).is_some(), "an image query has a wrong type");
        Ok(self.module.constant(ty, bits))
    }

    /// Keeps the offset of a read, and drops what only chooses among levels.
    fn read(&self, raw: Raw<'_>) -> Result<(Vec<Id>, Vec<u32>)> {
        let (mut literal, mut offset, mut at) = (0, 0, 2);
        if raw.op == Op::ImageGather {
            let component = self.module.index(raw.get(at)?).filter(|&n| n < 4);
            literal = component.ok_or_else(|| damaged("a gather has no constant component"))?;
            at += 1;
        }
        for operand in ImageOperands::from_bits_retain(raw.get(at).unwrap_or(0)).iter() {
            at += 1;
            match operand {
                ImageOperands::LOD if raw.op == Op::ImageSampleExplicitLod => {
                    let lod = self.module.constants.get(&raw.get(at)?);
                    literal = u32::from(lod.is_some_and(|bits| bits[..] == [TAP_LOD.to_bits()]));
                }
                ImageOperands::BIAS | ImageOperands::LOD | ImageOperands::MIN_LOD => {}
                ImageOperands::GRAD => at += 1,
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET => offset = raw.get(at)?,
                other => return Err(unsupported(format_args!("{other:?}"))),
            }
        }
        Ok((vec![raw.get(0)?, raw.get(1)?, offset], vec![literal]))
    }
}

/// Whether an operation in a block has a type and a result. The grammar's tables would add a tenth to the library,
/// so this knows only what a fragment or vertex shader can hold. Typing refuses all else, however it was read.
fn gives_value(op: Op) -> bool {
    use Op::*;
    !matches!(
        op,
        Nop | Store
            | CopyMemory
            | CopyMemorySized
            | ImageWrite
            | ControlBarrier
            | MemoryBarrier
            | AtomicStore
            | LoopMerge
            | SelectionMerge
            | Label
            | Branch
            | BranchConditional
            | Switch
            | Kill
            | Return
            | ReturnValue
            | Unreachable
            | FunctionEnd
            | TerminateInvocation
            | DemoteToHelperInvocation
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT
    )
}

/// The first two bits of a control ask for opposite things, such as to unroll and not to.
fn hint(control: u32) -> u32 {
    if control & 3 == 3 { 0 } else { control & 3 }
}

/// The operation that stands for a family of them.
fn plain(op: Op) -> Op {
    use Op::*;
    match op {
        TerminateInvocation => Kill,
        InBoundsAccessChain => AccessChain,
        CopyLogical | Image | SampledImage => CopyObject,
        DPdxFine | DPdxCoarse => DPdx,
        DPdyFine | DPdyCoarse => DPdy,
        FwidthFine | FwidthCoarse => Fwidth,
        ImageSampleExplicitLod => ImageSampleImplicitLod,
        ImageSampleProjExplicitLod => ImageSampleProjImplicitLod,
        ImageQuerySizeLod => ImageQuerySize,
        _ => op,
    }
}
