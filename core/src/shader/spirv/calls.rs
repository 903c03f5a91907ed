//! The call graph.

use foldhash::HashMap;
use rspirv::spirv::Op;

use super::*;
use crate::error::{Result, ensure};

const MAX_FUNCTIONS: usize = 1024;
const MAX_CALL_DEPTH: u32 = 64;
/// Drivers inline every call, so a few short functions can become a great deal of code.
const MAX_INLINED: u64 = 1 << 20;

struct Walk {
    waiting: HashMap<Id, Function>,
    /// The inlined size and the call depth of each finished function.
    finished: HashMap<Id, (u64, u32)>,
    order: Vec<Function>,
}

/// Drops the functions that `entry` never reaches, and puts callees first.
pub(super) fn keep_reachable(module: &mut Module, entry: Id) -> Result<()> {
    let count = module.functions.len();
    ensure!(count <= MAX_FUNCTIONS, Limit, "it has {count} functions; the limit is {MAX_FUNCTIONS}");
    let waiting = module.functions.drain(..).map(|function| (function.id, function)).collect();
    let mut walk = Walk { waiting, finished: HashMap::default(), order: Vec::new() };
    walk.visit(entry, 0)?;
    let main = &walk.order[walk.order.len() - 1];
    let plain = main.parameters.is_empty() && *module.ty(main.result) == Type::Void;
    require!(plain, "the entry point has parameters or a result");
    module.functions = walk.order;
    Ok(())
}

impl Walk {
    fn visit(&mut self, id: Id, callers: u32) -> Result<(u64, u32)> {
        let known = self.finished.get(&id).copied();
        let depth = callers + known.map_or(0, |(_, depth)| depth);
        ensure!(depth <= MAX_CALL_DEPTH, Limit, "calls nest {depth} deep; the limit is {MAX_CALL_DEPTH}");
        if let Some(known) = known {
            return Ok(known);
        }
        let function = self.waiting.remove(&id);
        let function = function.ok_or_else(|| unsupported("recursion, or a function that has no body"))?;
        let (mut size, mut depth) = (0, 0);
        for inst in function.code() {
            size += 1;
            if inst.op == Op::FunctionCall {
                let callee = self.visit(inst.ids.first().copied().unwrap_or(0), callers + 1)?;
                (size, depth) = (size + callee.0, depth.max(callee.1 + 1));
            }
        }
        ensure!(
            size <= MAX_INLINED,
            Limit,
            "with its calls inlined the code has {size} instructions; the limit is {MAX_INLINED}"
        );
        self.finished.insert(id, (size, depth));
        self.order.push(function);
        Ok((size, depth))
    }
}
