//! From passes to the units of scheduling: culling, dependencies, and merging into subpasses.

use bumpalo::Bump;

use super::cells::{CellUse, Cells, Effect};
use super::tables::{List, Lists, NONE, sort_by};
use crate::graph::{Access, Graph, Load, PassFlags, PassId, PassKind, Queue, ResourceId, Use};

/// Passes in one render pass. A longer run starts another.
pub const MAX_SUBPASSES: usize = 8;

/// Passes that make one step each. They are numbered in a legal order, as near the declared one as can be.
pub struct Groups<'a> {
    pub passes: Lists<'a>,
    /// The groups that each must follow, those at the end of the longest path first.
    pub predecessors: Lists<'a>,
}

impl Groups<'_> {
    /// Adds a group of no passes, once the order is chosen.
    pub fn add_empty(&mut self) -> u32 {
        self.passes.close();
        self.passes.len() as u32 - 1
    }

    /// Only a compute or transfer pass can be on the second queue, and such a pass is a group by itself.
    pub fn queue(&self, graph: &Graph, group: u32) -> Queue {
        match self.passes.get(group) {
            &[pass] => graph.passes[pass as usize].queue(),
            _ => Queue::First,
        }
    }

    pub fn uses<'a>(&'a self, graph: &'a Graph, group: u32) -> impl Iterator<Item = &'a Use> {
        self.passes.get(group).iter().flat_map(|&pass| graph.uses_of(PassId(pass)))
    }
}

/// Walking passes backwards, which cells hold something that is still to be read.
pub struct Demand<'a>(&'a mut [bool]);

impl<'a> Demand<'a> {
    /// After the last pass, only preserved imports are wanted.
    pub fn new(graph: &Graph, cells: &Cells<'_>, scratch: &'a Bump) -> Self {
        let wanted = scratch.alloc_slice_fill_copy(cells.count, false);
        for (id, resource) in (0..).map(ResourceId).zip(&graph.resources) {
            if resource.import.is_some_and(|import| import.preserve) {
                cells.each(id, resource.desc.whole(), |cell, _| wanted[cell] = true);
            }
        }
        Self(wanted)
    }

    #[inline(always)]
    pub fn wants(&self, cell: usize) -> bool {
        self.0[cell]
    }

    /// Moves to just before the pass that has these uses, and runs.
    #[inline(always)]
    pub fn step_back(&mut self, uses: &[CellUse]) {
        for touch in uses.iter().filter(|touch| touch.effect.intersects(Effect::READS | Effect::ENDS_DEMAND))
        {
            self.0[touch.cell as usize] = touch.effect.contains(Effect::READS);
        }
    }
}

/// Which passes have a result that someone sees.
pub fn live_passes<'a>(graph: &Graph, cells: &Cells<'_>, scratch: &'a Bump) -> &'a [bool] {
    let mut demand = Demand::new(graph, cells, scratch);
    let live = scratch.alloc_slice_fill_copy(graph.passes.len(), false);
    for ((pass, uses), is_live) in graph.passes.iter().zip(cells.by_pass()).zip(&mut *live).rev() {
        *is_live = pass.keep
            || pass.kind == PassKind::External
            || uses
                .iter()
                .any(|touch| touch.effect.contains(Effect::WRITES) && demand.wants(touch.cell as usize));
        if *is_live {
            demand.step_back(uses);
        }
    }
    live
}

/// For each live pass, the passes that it must follow.
fn predecessors<'a>(graph: &Graph, cells: &Cells<'_>, live: &[bool], scratch: &'a Bump) -> Lists<'a> {
    // Each cell's latest writer, and the head of a linked list of its readers since.
    let latest = scratch.alloc_slice_fill_copy(cells.count, (NONE, NONE));
    let mut readers = List::<(u32, u32)>::with_capacity_in(graph.uses.len(), scratch);
    let listed_for = scratch.alloc_slice_fill_copy(graph.passes.len(), NONE);
    let mut lists = Lists::with_capacity(graph.passes.len(), scratch);
    let mut latest_kept = NONE;
    for (((pass, declared), uses), &is_live) in (0..).zip(&graph.passes).zip(cells.by_pass()).zip(live) {
        let mut follow = |other: u32| {
            if other != NONE
                && other != pass
                && std::mem::replace(&mut listed_for[other as usize], pass) != pass
            {
                lists.push(other);
            }
        };
        // Effects that the graph cannot see stay in their declared order.
        if declared.keep {
            follow(std::mem::replace(&mut latest_kept, pass));
        }
        for touch in if is_live { uses } else { &[] } {
            let (writer, head) = &mut latest[touch.cell as usize];
            follow(*writer);
            if touch.effect.contains(Effect::WRITES) {
                while *head != NONE {
                    let (reader, next) = readers[*head as usize];
                    follow(reader);
                    *head = next;
                }
                *writer = pass;
            } else {
                readers.push((pass, *head));
                *head = readers.len() as u32 - 1;
            }
        }
        lists.close();
    }
    lists
}

struct Draft {
    passes: arrayvec::ArrayVec<u32, MAX_SUBPASSES>,
    /// One of its passes. Sorting by this gives a legal order.
    position: u32,
    /// Another group follows it, so it cannot move later.
    pinned: bool,
}

/// Which passes merge depends on the declarations alone, never on the order that is chosen later, so a host's
/// pipelines stay compatible.
pub fn group<'a>(
    graph: &Graph,
    cells: &Cells<'_>,
    live: &[bool],
    merge: bool,
    scratch: &'a Bump,
) -> Groups<'a> {
    let before = predecessors(graph, cells, live, scratch);
    let mut groups = Groups {
        passes: Lists::with_capacity(live.len(), scratch),
        predecessors: Lists::with_capacity(live.len(), scratch),
    };
    let [group_of, listed_for, depths] = [(); 3].map(|()| scratch.alloc_slice_fill_copy(live.len(), NONE));
    let mut add = |passes: &[u32]| {
        let group = groups.passes.len() as u32;
        listed_for[group as usize] = group;
        for &pass in passes {
            group_of[pass as usize] = group;
            groups.passes.push(pass);
            for other in before.get(pass).iter().map(|&other| group_of[other as usize]) {
                if std::mem::replace(&mut listed_for[other as usize], group) != group {
                    groups.predecessors.push(other);
                }
            }
        }
        let others = groups.predecessors.open();
        sort_by(others, |&other| u64::from(u32::MAX - depths[other as usize]) << 32 | u64::from(other));
        depths[group as usize] = others.first().map_or(0, |&deepest| depths[deepest as usize] + 1);
        groups.passes.close();
        groups.predecessors.close();
    };
    let has_inputs = merge && graph.uses.iter().any(|used| matches!(used.access, Access::Input));
    let merged = has_inputs.then(|| draft(graph, &before, live, scratch));
    for (pass, _) in (0..).zip(live).filter(|(_, live)| **live) {
        let passes = match merged {
            None => std::slice::from_ref(&pass),
            Some((drafts, draft_of)) => match &drafts[draft_of[pass as usize] as usize] {
                draft if draft.position == pass => &draft.passes,
                _ => continue,
            },
        };
        add(passes);
    }
    groups
}

/// Merges passes that take input attachments. Returns the drafts, and for each live pass the index of its own.
fn draft<'a>(
    graph: &Graph,
    before: &Lists<'_>,
    live: &[bool],
    scratch: &'a Bump,
) -> (&'a [Draft], &'a [u32]) {
    let mut drafts = List::<Draft>::with_capacity_in(live.len(), scratch);
    let draft_of = scratch.alloc_slice_fill_copy(live.len(), NONE);
    for pass in (0..live.len() as u32).filter(|&pass| live[pass as usize]) {
        let earlier = || before.get(pass).iter().map(|&other| draft_of[other as usize] as usize);
        let uses = graph.uses_of(PassId(pass));
        let mut joined = None;
        if graph.passes[pass as usize].merges && uses.iter().any(|used| used.access == Access::Input) {
            let position = |&draft: &usize| drafts[draft].position;
            let latest = earlier().max_by_key(position);
            // Either the pass moves up to the draft, or the draft moves down to the pass.
            joined = earlier()
                .filter(|&draft| Some(draft) == latest || !drafts[draft].pinned)
                .filter(|&draft| can_join(graph, &drafts[draft], PassId(pass)))
                .max_by_key(position);
        }
        let own = joined.unwrap_or_else(|| {
            drafts.push(Draft { passes: Default::default(), position: pass, pinned: false });
            drafts.len() - 1
        });
        drafts[own].passes.push(pass);
        if !drafts[own].pinned {
            drafts[own].position = pass;
        }
        earlier().filter(|&draft| draft != own).for_each(|draft| drafts[draft].pinned = true);
        draft_of[pass as usize] = own as u32;
    }
    (drafts.into_bump_slice(), draft_of)
}

/// Whether a pass takes an input attachment from the draft, and needs nothing that only a barrier can give.
fn can_join(graph: &Graph, draft: &Draft, pass: PassId) -> bool {
    let (first, uses) = (&graph.passes[draft.passes[0] as usize], graph.uses_of(pass));
    let differ = first.flags ^ graph.passes[pass.index()].flags;
    if draft.passes.is_full() || !first.merges || differ.contains(PassFlags::MULTIVIEW) {
        return false;
    }
    let mut takes_input = false;
    for earlier in draft.passes.iter().flat_map(|&pass| graph.uses_of(PassId(pass))) {
        for later in uses.iter().filter(|later| overlap(earlier, later)) {
            let (a, b) = (earlier.access, later.access);
            let fits = match (a.is_attachment(), b.load()) {
                // Sampling may read any pixel, and a subpass dependency covers only a pixel's own.
                _ if matches!(a, Access::DepthSampled(_)) || matches!(b, Access::DepthSampled(_)) => false,
                // A render pass clears an attachment only before its first subpass.
                (true, Some(load)) => {
                    load != Load::Clear
                        && (earlier.range, earlier.view.format) == (later.range, later.view.format)
                }
                (false, None) => {
                    !a.writes()
                        && !b.writes()
                        && graph.state_of(earlier).layout == graph.state_of(later).layout
                }
                _ => false,
            };
            if !fits {
                return false;
            }
            takes_input |= b == Access::Input;
        }
    }
    takes_input
}

fn overlap(a: &Use, b: &Use) -> bool {
    let (x, y) = (a.range, b.range);
    a.resource == b.resource
        && (x.mip < y.mip + y.mips && y.mip < x.mip + x.mips)
        && (x.layer < y.layer + y.layers && y.layer < x.layer + x.layers)
}
