//! Numbers every *cell* of a graph: one mip level of one layer of one resource. What each pass does to each cell is worked
//! out once, so that the later phases only run through a flat list.

use std::ops::Range;

use bumpalo::Bump;

use super::tables::List;
use crate::graph::{Access, Graph, Load, PassId, ResourceId, State, Subresources};

bitflags::bitflags! {
    /// What a use does to a cell.
    #[derive(Clone, Copy)]
    pub struct Effect: u8 {
        const READS = 1;
        const WRITES = 1 << 1;
        /// Nothing of the old contents is wanted after it. That is never so in a preserved import, of which a clear may
        /// cover only its render area.
        const ENDS_DEMAND = 1 << 2;
        const ATTACHES = 1 << 3;
    }
}

impl Effect {
    #[inline(always)]
    fn of(access: Access) -> Self {
        let when = |holds: bool, effect: Self| if holds { effect } else { Self::empty() };
        match access {
            // The commonest two are told with one jump.
            Access::Sampled(_) => Self::READS,
            Access::Color(Load::Clear | Load::Discard) => Self::WRITES | Self::ENDS_DEMAND | Self::ATTACHES,
            _ => {
                when(access.reads(), Self::READS)
                    | when(access.writes(), Self::WRITES)
                    | when(access.replaces(), Self::ENDS_DEMAND)
                    | when(access.is_attachment(), Self::ATTACHES)
            }
        }
    }
}

/// One cell of one use.
#[derive(Clone, Copy)]
pub struct CellUse {
    pub cell: u32,
    /// An index into the graph's uses.
    pub used: u32,
    layer: u16,
    mip: u8,
    pub effect: Effect,
}

impl CellUse {
    /// The cell, as a range of its own.
    pub fn range(&self) -> Subresources {
        Subresources { mip: self.mip, layer: self.layer, ..Subresources::FIRST }
    }
}

pub struct Cells<'a> {
    /// Each resource's first cell, and its layers.
    resources: &'a [(u32, u32)],
    pub count: usize,
    /// In the order of the graph's uses.
    pub uses: &'a [CellUse],
    /// Where each pass's start among those, and where the last one's end.
    starts: &'a [u32],
    /// One for each of the graph's uses.
    pub states: &'a [State],
}

impl<'a> Cells<'a> {
    /// Every use lies within its resource, and they have `used_cells` in all.
    pub fn new(graph: &Graph, used_cells: usize, scratch: &'a Bump) -> Self {
        let mut count = 0;
        let resources = scratch.alloc_slice_fill_iter(graph.resources.iter().map(|resource| {
            let (first, whole) = (count as u32, resource.desc.whole());
            count += usize::from(whole.mips) * usize::from(whole.layers);
            (first, u32::from(whole.layers))
        }));
        let numbered = Self { resources, count, uses: &[], starts: &[], states: &[] };
        let mut uses = List::with_capacity_in(used_cells, scratch);
        let starts = scratch.alloc_slice_fill_copy(graph.passes.len() + 1, 0);
        let states = scratch.alloc_slice_fill_copy(graph.uses.len(), State::default());
        for (pass, end) in graph.passes.iter().zip(&mut starts[1..]) {
            for index in pass.uses.clone() {
                let used = &graph.uses[index as usize];
                let mut effect = Effect::of(used.access);
                if effect.contains(Effect::ENDS_DEMAND) && graph.is_preserved(used.resource) {
                    effect -= Effect::ENDS_DEMAND;
                }
                states[index as usize] = graph.state_of(used);
                numbered.each(used.resource, used.range, |cell, Subresources { mip, layer, .. }| {
                    uses.push(CellUse { cell: cell as u32, used: index, layer, mip, effect })
                });
            }
            *end = uses.len() as u32;
        }
        Self { uses: uses.into_bump_slice(), starts, states, ..numbered }
    }

    #[inline(always)]
    pub fn of_pass(&self, pass: PassId) -> &'a [CellUse] {
        &self.uses[self.run_of(pass)]
    }

    /// Where those lie among [`Self::uses`].
    #[inline(always)]
    pub fn run_of(&self, pass: PassId) -> Range<usize> {
        self.starts[pass.index()] as usize..self.starts[pass.index() + 1] as usize
    }

    /// Those of each pass in turn.
    #[inline(always)]
    pub fn by_pass(&self) -> impl DoubleEndedIterator<Item = &'a [CellUse]> + ExactSizeIterator {
        self.starts.windows(2).map(|run| &self.uses[run[0] as usize..run[1] as usize])
    }

    /// The cells of a range that is one mip level.
    #[inline(always)]
    pub fn of_level(&self, resource: ResourceId, range: Subresources) -> Range<usize> {
        let (first, layers) = self.resources[resource.index()];
        let start = (first + u32::from(range.mip) * layers + u32::from(range.layer)) as usize;
        start..start + usize::from(range.layers)
    }

    /// Calls `visit` with each cell of `range`, and that cell as a range of its own.
    #[inline(always)]
    pub fn each(
        &self,
        resource: ResourceId,
        range: Subresources,
        mut visit: impl FnMut(usize, Subresources),
    ) {
        let (first, layers) = self.resources[resource.index()];
        let cell = |mip: u8, layer: u16| (first + u32::from(mip) * layers + u32::from(layer)) as usize;
        // Nearly every range is one cell.
        if (range.mips, range.layers) == (1, 1) {
            return visit(cell(range.mip, range.layer), range);
        }
        for mip in range.mip..range.mip + range.mips {
            for layer in range.layer..range.layer + range.layers {
                visit(cell(mip, layer), Subresources { mip, layer, ..Subresources::FIRST });
            }
        }
    }
}
