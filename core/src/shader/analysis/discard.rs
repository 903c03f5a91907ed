//! Turns `discard` into a flag and a return: later steps must still run, on a transparent pixel.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use crate::shader::spirv::{Block, Function, Id, Instruction, Module, Number, Type};

/// Gives the global that is true after a discard, if the shader has one.
pub(super) fn lower(module: &mut Module) -> Option<Id> {
    let discards = |inst: &Instruction| matches!(inst.op, Op::Kill | Op::DemoteToHelperInvocation);
    module.code().find(|inst| discards(inst))?;
    let boolean = module.intern(Type::Scalar(Number::Bool));
    let pointer = module.intern(Type::Pointer { local: false, to: boolean });
    let (flag, no, yes) = (module.value(pointer), module.constant(boolean, 0), module.constant(boolean, 1));
    module.globals.insert(flag, no);

    let mut functions = std::mem::take(&mut module.functions);
    let mut killers = HashSet::default();
    for function in &mut functions {
        let calls_killer = |inst: &Instruction| inst.op == Op::FunctionCall && killers.contains(&inst.ids[0]);
        let kills = function.code().any(|inst| inst.op == Op::Kill || calls_killer(inst));
        let leave = match module.ty(function.result) {
            Type::Void => Instruction::new(Op::Return, &[]),
            _ if kills => Instruction::new(Op::ReturnValue, &[module.constant(function.result, 0)]),
            _ => Instruction::new(Op::Unreachable, &[]),
        };
        for block in &mut function.blocks {
            let killed = block.terminator().op == Op::Kill;
            for inst in block.code.iter_mut().filter(|inst| discards(inst)) {
                *inst = Instruction::new(Op::Store, &[flag, yes]);
            }
            block.code.extend(killed.then(|| leave.clone()));
        }
        if kills {
            leave_after_calls(module, function, flag, &leave, &calls_killer);
            killers.insert(function.id);
        }
    }
    module.functions = functions;
    Some(flag)
}

/// Adds `if (flag) return` after each call that may discard.
///
/// A loop's header and its continue construct may not return. For a call there, the check goes at the start
/// of the loop's body instead, which is enough to end the loop.
fn leave_after_calls(
    module: &mut Module,
    function: &mut Function,
    flag: Id,
    leave: &Instruction,
    may_discard: &dyn Fn(&Instruction) -> bool,
) {
    let (closed, bodies) = loop_parts(function, may_discard);
    let mut last_labels = HashMap::default();
    for Block { label, code } in std::mem::take(&mut function.blocks) {
        let mut block = Block { label, code: Vec::new() };
        let mut due = bodies.contains(&label);
        for inst in code {
            if due && inst.op != Op::Phi && !closed.contains(&label) {
                let (ty, taken, rest) = (module.pointee(flag), module.fresh(), module.fresh());
                let id = module.value(ty);
                block.code.extend([
                    Instruction { ty, id, ..Instruction::new(Op::Load, &[flag]) },
                    Instruction { literals: vec![0], ..Instruction::new(Op::SelectionMerge, &[rest]) },
                    Instruction::new(Op::BranchConditional, &[id, taken, rest]),
                ]);
                let before = std::mem::replace(&mut block, Block { label: rest, code: Vec::new() });
                function.blocks.extend([before, Block { label: taken, code: vec![leave.clone()] }]);
                due = false;
            }
            due |= may_discard(&inst);
            block.code.push(inst);
        }
        last_labels.insert(label, block.label);
        function.blocks.push(block);
    }
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.code).filter(|inst| inst.op == Op::Phi)
    {
        inst.ids.iter_mut().skip(1).step_by(2).for_each(|parent| *parent = last_labels[parent]);
    }
}

/// The blocks that may not return, and the first blocks of loops that may discard in one of those.
fn loop_parts(function: &Function, may_discard: &dyn Fn(&Instruction) -> bool) -> (HashSet<Id>, HashSet<Id>) {
    let blocks: HashMap<_, _> = function.blocks.iter().map(|block| (block.label, block)).collect();
    let (mut closed, mut bodies) = (HashSet::default(), HashSet::default());
    for header in &function.blocks {
        let Some(merge) = header.merge().filter(|merge| merge.op == Op::LoopMerge) else { continue };
        let mut part = HashSet::from_iter([header.label]);
        let mut pending = vec![merge.ids[1]];
        while let Some(label) = pending.pop() {
            if label != merge.ids[0] && part.insert(label) {
                pending.extend(blocks[&label].terminator().targets());
                pending.extend(blocks[&label].merge().iter().flat_map(|inner| &inner.ids));
            }
        }
        if part.iter().flat_map(|label| &blocks[label].code).any(may_discard) {
            bodies.extend(header.terminator().targets());
        }
        closed.extend(part);
    }
    (closed, bodies)
}
