//! Checks that every value is defined on all paths to its uses.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::*;
use crate::error::Result;

/// `back_edges` gives, for each loop's header, the block that branches back to it.
pub(super) fn check(module: &Module, function: &Function, back_edges: &HashMap<Id, Id>) -> Result<()> {
    let blocks = &function.blocks;
    let index: HashMap<Id, usize> = blocks.iter().map(|block| block.label).zip(0..).collect();
    let mut parents = vec![HashSet::default(); blocks.len()];
    let mut forward = vec![Vec::new(); blocks.len()];
    for (from, block) in blocks.iter().enumerate() {
        for target in block.terminator().targets() {
            if parents[index[target]].insert(block.label) && back_edges.get(target) != Some(&block.label) {
                forward[from].push(index[target]);
            }
        }
    }
    let spans = dominator_spans(&forward)?;
    // Any block dominates one that cannot be reached.
    let dominates = |a: usize, b: usize| spans[b].is_empty() || spans[a].contains(&spans[b].start);

    let mut defined: HashMap<Id, usize> = function.parameters.iter().map(|&id| (id, 0)).collect();
    let visible = |defined: &HashMap<Id, usize>, id: Id, at: usize| {
        let global = module.constants.contains_key(&id) || module.globals.contains_key(&id);
        require!(
            global || defined.get(&id).is_some_and(|&by| dominates(by, at)),
            "{id} is used where it is not defined"
        );
        Ok(())
    };
    for (at, block) in blocks.iter().enumerate() {
        let opening = if at == 0 { Op::Variable } else { Op::Phi };
        let mut rest = block.code.iter().skip_while(|inst| inst.op == opening);
        require!(
            !rest.any(|inst| matches!(inst.op, Op::Variable | Op::Phi)),
            "a variable or a phi is misplaced"
        );
        for inst in &block.code {
            let values = match inst.op {
                Op::Phi | Op::Branch | Op::SelectionMerge | Op::LoopMerge => &[],
                Op::BranchConditional | Op::Switch => &inst.ids[..1],
                Op::FunctionCall => &inst.ids[1..],
                _ => &inst.ids[..],
            };
            values.iter().filter(|&&id| id != 0).try_for_each(|&id| visible(&defined, id, at))?;
            defined.insert(inst.id, at);
        }
    }
    for (block, parents) in blocks.iter().zip(&parents) {
        for phi in block.code.iter().filter(|inst| inst.op == Op::Phi) {
            let named = HashSet::from_iter(phi.ids.chunks(2).map(|pair| pair[1]));
            let complete = named == *parents && named.len() * 2 == phi.ids.len() && !named.is_empty();
            require!(complete, "phi {} does not name its block's parents", phi.id);
            phi.ids.chunks(2).try_for_each(|pair| visible(&defined, pair[0], index[&pair[1]]))?;
        }
    }
    Ok(())
}

/// Numbers the dominator tree so that a block's span holds those of the blocks that it dominates.
/// The span of a block that cannot be reached is empty.
fn dominator_spans(forward: &[Vec<usize>]) -> Result<Vec<Range<usize>>> {
    let count = forward.len();
    let mut waiting = vec![0; count];
    forward.iter().flatten().for_each(|&to| waiting[to] += 1);
    let mut ready: Vec<usize> = (0..count).filter(|&block| waiting[block] == 0).collect();
    let mut dominator = vec![None; count];
    dominator[0] = Some(0);
    // The places in `order` let two blocks climb to where their dominators meet.
    let (mut order, mut place) = (Vec::new(), vec![0; count]);
    while let Some(from) = ready.pop() {
        place[from] = order.len();
        order.push(from);
        for &to in &forward[from] {
            if dominator[from].is_some() {
                let (mut a, mut b) = (from, dominator[to].unwrap_or(from));
                while a != b {
                    let later = if place[a] > place[b] { &mut a } else { &mut b };
                    *later = dominator[*later].unwrap_or(0);
                }
                dominator[to] = Some(a);
            }
            waiting[to] -= 1;
            ready.extend((waiting[to] == 0).then_some(to));
        }
    }
    require!(order.len() == count, "branches form a cycle that is no loop");

    let tree: Vec<_> = (1..count).filter_map(|block| Some((block, dominator[block]?))).collect();
    require!(tree.iter().all(|(block, above)| above < block), "a block comes before its dominator");
    let mut sizes = vec![1; count];
    tree.iter().rev().for_each(|&(block, above)| sizes[above] += sizes[block]);
    let (mut spans, mut free) = (vec![0..0; count], vec![1; count]);
    spans[0] = 0..sizes[0];
    for (block, above) in tree {
        spans[block] = free[above]..free[above] + sizes[block];
        (free[block], free[above]) = (spans[block].start + 1, spans[block].end);
    }
    Ok(spans)
}
