//! Which values are computed from an input.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use crate::shader::spirv::{Id, Module};

/// Every id whose value may be computed from one of `sources`. The order of the code is ignored, and a variable
/// counts as a whole. What a texture holds does not depend on where it is read.
pub(super) fn dependents(module: &Module, sources: impl Iterator<Item = Id>) -> HashSet<Id> {
    let mut flows: HashMap<Id, Vec<Id>> = HashMap::default();
    let mut flow = |from: Id, to: Id| flows.entry(from).or_default().push(to);
    let parameters: HashMap<Id, &[Id]> =
        module.functions.iter().map(|function| (function.id, &function.parameters[..])).collect();
    for function in &module.functions {
        for inst in function.blocks.iter().flat_map(|block| &block.code).filter(|inst| !inst.is_image()) {
            match inst.op {
                Op::Store => flow(inst.ids[1], inst.ids[0]),
                Op::ReturnValue => flow(inst.ids[0], function.id),
                // A store through the chain changes the variable.
                Op::AccessChain => {
                    flow(inst.ids[0], inst.id);
                    flow(inst.id, inst.ids[0]);
                }
                Op::FunctionCall => {
                    flow(inst.ids[0], inst.id);
                    for (&argument, &parameter) in inst.ids[1..].iter().zip(parameters[&inst.ids[0]]) {
                        flow(argument, parameter);
                        if module.pointee(parameter) != 0 {
                            flow(parameter, argument);
                        }
                    }
                }
                _ if inst.id != 0 => inst.ids.iter().for_each(|&operand| flow(operand, inst.id)),
                _ => {}
            }
        }
    }
    let (mut found, mut pending) = (HashSet::default(), Vec::from_iter(sources));
    while let Some(id) = pending.pop() {
        if found.insert(id) {
            pending.extend(flows.remove(&id).unwrap_or_default());
        }
    }
    found
}
