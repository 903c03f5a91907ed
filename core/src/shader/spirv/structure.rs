//! Checks that a function's branches nest as `if`, `switch` and loops do.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::*;
use crate::error::{Result, ensure};

const MAX_NESTING: u32 = 256;

/// Where a block may branch to, besides a block of its own that nothing else leads to.
#[derive(Clone, Copy, Default)]
struct Exits {
    depth: u32,
    /// The merge block of the innermost construct, of the innermost `switch`, and of the innermost loop.
    merge: Id,
    switch_merge: Id,
    loop_merge: Id,
    /// The loop's continue target.
    next: Id,
    /// The loop's header, directly in its continue construct.
    back: Id,
    continuing: bool,
    /// Directly in a case: its own label, and the header of its `switch`.
    case: (Id, Id),
}

#[derive(Default)]
struct Walk {
    claimed: HashSet<Id>,
    pending: Vec<(Id, Exits)>,
    /// The header of each case label.
    cases: HashMap<Id, Id>,
    /// From case to case.
    falls: HashMap<Id, Id>,
    /// The block that branches back to each loop's header, once found.
    back_edges: HashMap<Id, Id>,
}

/// Drops the blocks that are in no construct, and gives the block that branches back to each loop's header.
pub(super) fn check(function: &mut Function) -> Result<HashMap<Id, Id>> {
    let blocks: HashMap<_, _> = function.blocks.iter().map(|block| (block.label, block)).collect();
    let mut walk = Walk::default();
    walk.claim(function.blocks[0].label, Exits::default())?;
    while let Some((label, exits)) = walk.pending.pop() {
        walk.block(
            blocks.get(&label).ok_or_else(|| damaged(format_args!("{label} is not a label")))?,
            exits,
        )?;
    }
    require!(walk.back_edges.values().all(|&from| from != 0), "a loop never branches back");
    require!(!walk.back_edges.contains_key(&function.blocks[0].label), "a function starts with a loop");
    require!(HashSet::from_iter(walk.falls.values()).len() == walk.falls.len(), "two cases fall into one");
    let mut ends = function.blocks.iter().map(Block::terminator);
    require!(ends.all(|end| end.op != Op::Switch || walk.falls_in_order(end)), "a case falls out of order");

    function.blocks.retain(|block| walk.claimed.contains(&block.label));
    for phi in function.blocks.iter_mut().flat_map(|block| &mut block.code).filter(|inst| inst.op == Op::Phi)
    {
        phi.ids =
            phi.ids.chunks(2).filter(|pair| walk.claimed.contains(&pair[1])).flatten().copied().collect();
    }
    Ok(walk.back_edges)
}

impl Walk {
    fn claim(&mut self, label: Id, exits: Exits) -> Result<()> {
        require!(self.claimed.insert(label), "a branch to {label} is not structured");
        self.pending.push((label, exits));
        Ok(())
    }

    fn block(&mut self, block: &Block, outer: Exits) -> Result<()> {
        let (label, end) = (block.label, block.terminator());
        let merges = block.code.iter().filter(|inst| matches!(inst.op, Op::SelectionMerge | Op::LoopMerge));
        require!(merges.count() == block.merge().iter().count(), "block {label} has a misplaced merge");
        require!(!outer.continuing || !end.targets().is_empty(), "a continue construct never ends");

        let mut exits = outer;
        if let Some(merge) = block.merge() {
            self.claim(merge.ids[0], outer)?;
            let depth = outer.depth + 1;
            ensure!(depth <= MAX_NESTING, Limit, "branches nest {depth} deep; the limit is {MAX_NESTING}");
            exits = Exits { depth, merge: merge.ids[0], back: 0, case: (0, 0), ..outer };
        }
        let chooses = match (block.merge().map(|merge| (merge.op, &merge.ids[..])), end.op) {
            (Some((Op::LoopMerge, &[loop_merge, next])), Op::Branch | Op::BranchConditional) => {
                self.back_edges.insert(label, 0);
                let continuing =
                    Exits { depth: exits.depth, back: label, continuing: true, ..Exits::default() };
                let continuing = Exits { loop_merge, ..continuing };
                exits = Exits { loop_merge, next, switch_merge: 0, ..exits };
                if next == label {
                    exits = continuing
                } else {
                    self.claim(next, continuing)?
                }
                true
            }
            (Some((Op::SelectionMerge, _)), Op::Switch) => return self.switch(block, exits),
            (Some((Op::SelectionMerge, _)), Op::BranchConditional) => true,
            (None, op) if op != Op::Switch => false,
            _ => return Err(damaged(format_args!("block {label} has no fitting merge"))),
        };

        let targets = HashSet::from_iter(end.targets().iter().copied());
        let mut inner = 0;
        for &target in &targets {
            if target == exits.back {
                require!(self.back_edges.insert(target, label) == Some(0), "a loop branches back twice");
            } else if target == exits.loop_merge && exits.next == 0 {
                require!(targets.contains(&exits.back), "a continue construct leaves its loop early");
            } else if self.cases.get(&target) == Some(&exits.case.1) {
                let known = self.falls.insert(exits.case.0, target);
                require!(known.is_none_or(|known| known == target), "a case falls into two");
            } else if ![exits.merge, exits.switch_merge, exits.loop_merge, exits.next].contains(&target) {
                self.claim(target, exits)?;
                inner += 1;
            }
        }
        require!(chooses || inner <= 1, "block {label} branches with no merge");
        Ok(())
    }

    /// A case may fall only into the next one, though it may pass through the default on its way.
    fn falls_in_order(&self, switch: &Instruction) -> bool {
        let (default, mut cases) = (switch.ids[1], switch.ids[2..].to_vec());
        cases.dedup();
        let listed = cases.contains(&default);
        cases.iter().enumerate().all(|(at, case)| {
            let mut into = self.falls.get(case);
            if into == Some(&default) && !listed {
                into = self.falls.get(&default);
            }
            into.is_none() || into == cases.get(at + 1)
        })
    }

    fn switch(&mut self, block: &Block, exits: Exits) -> Result<()> {
        for &target in block.terminator().targets().iter().filter(|&&target| target != exits.merge) {
            if self.cases.insert(target, block.label) != Some(block.label) {
                self.claim(
                    target,
                    Exits { switch_merge: exits.merge, case: (target, block.label), ..exits },
                )?;
            }
        }
        Ok(())
    }
}
