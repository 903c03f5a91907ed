//! Removes code that the outputs do not depend on, so that a program asks only for values that matter.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::pointers::places;
use crate::shader::spirv::{Class, Id, Instruction, Module, Type};

/// Prunes, and says of each leaf whether what is left uses it. `kept` is a global that is read afterwards.
pub(super) fn prune(module: &mut Module, kept: Option<Id>) -> Vec<bool> {
    let places = places(module);
    let root = |inst: &Instruction| places[&inst.ids[0]].root;
    let points = |id: &Id| places.contains_key(id);
    let has_effect = |inst: &Instruction| match inst.op {
        Op::FunctionCall => true,
        Op::ExtInst => inst.ids.iter().any(points),
        op => inst.id == 0 && op != Op::Store,
    };

    let outputs = module.leaves.iter().filter(|leaf| leaf.class == Class::Output).map(|leaf| leaf.variable);
    let parameters = module.functions.iter().flat_map(|function| function.parameters.iter().copied());
    let mut pending: Vec<Id> = outputs.chain(parameters).chain(kept).collect();
    let mut needs: HashMap<Id, Vec<Id>> = HashMap::default();
    for inst in module.code() {
        match inst.op {
            Op::Store => needs.entry(root(inst)).or_default().extend(&inst.ids),
            _ if has_effect(inst) => pending.extend(&inst.ids),
            _ => needs.entry(inst.id).or_default().extend(&inst.ids),
        }
    }
    let mut live = HashSet::default();
    while let Some(id) = pending.pop() {
        live.insert(id);
        pending.extend(needs.remove(&id).unwrap_or_default());
    }
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.code.retain(|inst| match inst.op {
            Op::Store => live.contains(&root(inst)),
            _ => has_effect(inst) || live.contains(&inst.id),
        });
    }

    let mut touched: HashMap<Id, HashSet<Range<u32>>> = HashMap::default();
    let accesses = module.code().filter(|inst| inst.op != Op::AccessChain);
    for place in accesses.flat_map(|inst| &inst.ids).filter_map(|id| places.get(id)) {
        touched.entry(place.root).or_default().insert(place.range.clone());
    }
    let overlaps = |a: &Range<u32>, b: &Range<u32>| a.start < b.end && b.start < a.end;
    let used = module.leaves.iter().map(|leaf| {
        touched
            .get(&leaf.variable)
            .is_some_and(|ranges| ranges.iter().any(|range| overlaps(range, &leaf.range)))
    });
    used.collect()
}

/// Starts at 0 each scalar, vector or matrix whose first mention does not write all of it. GLSL leaves it
/// undefined, but WebGL and many drivers give 0, and shaders often sum into it or into an `out` parameter.
/// The others get no initialiser, which would keep a loop's counter out of its header in GLSL ES 1.00.
pub(super) fn zero_unwritten(module: &mut Module) {
    let places = places(module);
    let (mut seen, mut unwritten) = (HashSet::default(), Vec::new());
    seen.extend(module.leaves.iter().map(|leaf| leaf.variable));
    for inst in module.functions.iter().rev().flat_map(|function| function.code()) {
        let accessed = inst.ids.iter().filter_map(|id| places.get(id)).filter(|_| inst.op != Op::AccessChain);
        for place in accessed {
            if seen.insert(place.root) && !(inst.op == Op::Store && inst.ids[0] == place.root) {
                unwritten.push(place.root);
            }
        }
    }
    let mut zeros = HashMap::default();
    for root in unwritten {
        let ty = module.pointee(root);
        if matches!(module.ty(ty), Type::Scalar(_) | Type::Vector(..) | Type::Matrix(..)) {
            let zero = module.constant(ty, 0);
            zeros.insert(root, zero);
            module
                .globals
                .entry(root)
                .and_modify(|initial| *initial = if *initial == 0 { zero } else { *initial });
        }
    }
    for inst in module.functions.iter_mut().flat_map(|function| &mut function.blocks[0].code) {
        if inst.op == Op::Variable && inst.ids.is_empty() {
            inst.ids.extend(zeros.get(&inst.id));
        }
    }
}
