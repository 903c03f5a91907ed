//! From passes to the units of scheduling: culling, dependencies, and merging into subpasses.

use super::tables::{Cells, Lists, NONE, sort_by};
use crate::graph::{Access, Graph, Load, PassFlags, PassId, PassKind, Queue, ResourceId, Subresources, Use};

/// Passes in one render pass. A longer run starts another.
pub const MAX_SUBPASSES: usize = 8;

/// Passes that make one step each. They are numbered in a legal order, as near the declared one as can be.
pub struct Groups {
    pub passes: Lists,
    /// The groups that each must follow, those at the end of the longest path first.
    pub predecessors: Lists,
}

impl Groups {
    /// Adds a group of no passes, once the order is chosen.
    pub fn add_empty(&mut self) -> u32 {
        self.passes.close();
        self.passes.len() as u32 - 1
    }

    /// Only a compute or transfer pass can be on the second queue, and such a pass is a group by itself.
    pub fn queue(&self, graph: &Graph, group: u32) -> Queue {
        match self.passes.get(group) {
            &[pass] if graph.passes[pass as usize].flags.contains(PassFlags::SECOND_QUEUE) => Queue::Second,
            _ => Queue::First,
        }
    }

    pub fn uses<'a>(&'a self, graph: &'a Graph, group: u32) -> impl Iterator<Item = &'a Use> {
        self.passes.get(group).iter().flat_map(|&pass| graph.uses_of(PassId(pass)))
    }
}

/// Walking passes backwards, which cells hold something that is still to be read.
pub struct Demand<'a> {
    graph: &'a Graph,
    cells: &'a Cells,
    wanted: Vec<bool>,
}

impl<'a> Demand<'a> {
    pub fn new(graph: &'a Graph, cells: &'a Cells) -> Self {
        Self { graph, cells, wanted: vec![false; cells.count] }
    }

    /// A preserved import is always wanted: a later clear may cover only its render area.
    pub fn wants(&self, resource: ResourceId, range: Subresources) -> bool {
        let mut wanted = self.graph.is_preserved(resource);
        self.cells.each(resource, range, |cell, _| wanted |= self.wanted[cell]);
        wanted
    }

    /// Moves to just before `pass`, which runs.
    pub fn step_back(&mut self, pass: PassId) {
        for used in self.graph.uses_of(pass) {
            let reads = used.access.reads();
            if reads || used.access.replaces() {
                self.cells.each(used.resource, used.range, |cell, _| self.wanted[cell] = reads);
            }
        }
    }
}

/// Which passes have a result that someone sees.
pub fn live_passes(graph: &Graph, cells: &Cells) -> Vec<bool> {
    let mut demand = Demand::new(graph, cells);
    let mut live = vec![false; graph.passes.len()];
    for (index, pass) in graph.passes.iter().enumerate().rev() {
        let id = PassId(index as u32);
        live[index] = pass.keep
            || pass.kind == PassKind::External
            || graph
                .uses_of(id)
                .iter()
                .any(|used| used.access.writes() && demand.wants(used.resource, used.range));
        if live[index] {
            demand.step_back(id);
        }
    }
    live
}

/// For each live pass, the passes that it must follow.
fn predecessors(graph: &Graph, cells: &Cells, live: &[bool]) -> Lists {
    // Each cell's latest writer, and the head of a linked list of its readers since.
    let mut latest = vec![(NONE, NONE); cells.count];
    let mut readers: Vec<(u32, u32)> = Vec::with_capacity(graph.uses.len());
    let mut listed_for = vec![NONE; graph.passes.len()];
    let mut lists = Lists::with_capacity(graph.passes.len());
    let mut latest_kept = NONE;
    for (pass, declared) in (0..).zip(&graph.passes) {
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
        for used in graph.uses_of(PassId(pass)).iter().filter(|_| live[pass as usize]) {
            cells.each(used.resource, used.range, |cell, _| {
                let (writer, head) = &mut latest[cell];
                follow(*writer);
                if used.access.writes() {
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
            });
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
pub fn group(graph: &Graph, cells: &Cells, live: &[bool], merge: bool) -> Groups {
    let before = predecessors(graph, cells, live);
    let mut drafts: Vec<Draft> = Vec::with_capacity(live.len());
    let mut draft_of = vec![NONE; live.len()];
    for pass in (0..live.len() as u32).filter(|&pass| live[pass as usize]) {
        let earlier = || before.get(pass).iter().map(|&other| draft_of[other as usize] as usize);
        let uses = graph.uses_of(PassId(pass));
        let mut joined = None;
        if merge && graph.passes[pass as usize].merges && uses.iter().any(|used| used.access == Access::Input)
        {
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

    let at_position =
        |(pass, &draft): (u32, &u32)| drafts.get(draft as usize).filter(|draft| draft.position == pass);
    let mut group_of = vec![NONE; live.len()];
    let mut listed_for = vec![NONE; drafts.len()];
    let mut depths: Vec<u32> = Vec::with_capacity(drafts.len());
    let mut groups = Groups {
        passes: Lists::with_capacity(drafts.len()),
        predecessors: Lists::with_capacity(drafts.len()),
    };
    for (group, draft) in (0..).zip((0..).zip(&draft_of).filter_map(at_position)) {
        listed_for[group as usize] = group;
        for &pass in &draft.passes {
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
        depths.push(others.first().map_or(0, |&deepest| depths[deepest as usize] + 1));
        groups.passes.close();
        groups.predecessors.close();
    }
    groups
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
