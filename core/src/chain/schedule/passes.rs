//! A schedule: one graph's passes in their order, with the surface that each draws to and the items that it draws.

use std::ops::Range;

use crate::chain::description::ChainId;
use crate::chain::layout::StageId;
use crate::chain::output::{Start, Surface};
use crate::chain::retain::KeptPage;
use crate::draw::ImageKey;
use crate::format::LayerFormat;
use crate::space::{Area, Page};

/// Where a stage's texels are.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct Slot {
    /// An index into [`Schedule::surfaces`].
    pub surface: u32,
    /// Where in that surface its texel 0 would be.
    pub zero: [i32; 2],
}

/// What a surface's images are.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Backing {
    /// They are in the graph already.
    Given(Surface),
    Transient {
        size: [u32; 2],
        format: LayerFormat,
        label: Label,
    },
    /// An image that holds kept results.
    Kept(KeptPage),
    /// One that outlives the frame, of at least this size, for a stage that a later frame reads.
    History {
        size: [u32; 2],
        stage: StageId,
    },
}

/// What debuggers call a surface or a pass after.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Label {
    Layer(ChainId),
    Stage(StageId),
    /// The first stage on a shared page.
    Atlas(StageId),
    /// A page of kept results.
    Kept,
}

/// How a pass begins.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Beginning {
    Draws(Start),
    /// One quad covers this size from (0, 0). The rest, if there is any, is cleared.
    OneQuad([u32; 2]),
    /// It is no render pass.
    Copies,
    /// Nor is this. It reads its surface back, to check versions.
    ReadBacks,
}

#[derive(Clone, Debug)]
pub(in crate::chain) struct Pass {
    pub surface: u32,
    pub beginning: Beginning,
    /// The render area.
    pub area: Area<Page>,
    pub label: Label,
    /// A run of [`Schedule::order`].
    pub items: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Work {
    /// The host's draw with this tag, into the chain's layer.
    Host(u64),
    /// The end of a part of the host's own pass. It overlaps all else, so nothing moves past it.
    EndOfPart,
    /// The quad of the chain's stage with this index in its template, with one of its program's states. A composite may
    /// go into an `overflow`, which has colour alone.
    Quad { stage: u32, state: u8, overflow: bool },
    /// The quad of the tree's still chain with this index.
    Still(u32),
    /// A copy of the stage with this index, which is a checkpoint, to a page of kept results.
    Keep { stage: u32 },
    /// Brings the checkpoint to the CPU instead.
    ReadBack,
    /// A copy from the parent's layer into the slot of the stage with this index.
    Copy { stage: u32 },
}

#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct Item {
    pub chain: ChainId,
    pub work: Work,
    /// The texels of the pass's surface that it may touch.
    pub area: Area<Page>,
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Schedule {
    pub surfaces: Vec<Backing>,
    /// By stage. Only those of the stages that this schedule draws or reads count.
    pub slots: Vec<Slot>,
    /// The slot of the root's layer, which is no stage.
    pub root: Slot,
    /// The surfaces that are pages of kept results, and the chains that are copied to one.
    pub kept_surfaces: Vec<(ImageKey, u32)>,
    pub kept_chains: Vec<ChainId>,
    pub passes: Vec<Pass>,
    /// Each pass's in the order of the host's calls.
    pub items: Vec<Item>,
    /// Indices into `items`, in the order that they are drawn.
    pub order: Vec<u32>,
}

impl Schedule {
    /// Empties it, for a tree with so many stages.
    pub fn reset(&mut self, stages: usize) {
        self.surfaces.clear();
        self.kept_surfaces.clear();
        self.kept_chains.clear();
        self.passes.clear();
        self.items.clear();
        self.order.clear();
        if self.slots.len() < stages {
            self.slots.resize(stages, Slot::default());
        }
    }

    /// The index of the surface that is this page, which is added if it is not there.
    pub fn kept_surface(&mut self, page: KeptPage) -> u32 {
        if let Some(surface) = self.find_kept_surface(&page) {
            return surface;
        }
        self.kept_surfaces.push((page.key, self.surfaces.len() as u32));
        self.surfaces.push(Backing::Kept(page));
        self.surfaces.len() as u32 - 1
    }

    pub fn find_kept_surface(&self, page: &KeptPage) -> Option<u32> {
        self.kept_surfaces.iter().find(|(key, _)| *key == page.key).map(|&(_, surface)| surface)
    }

    /// The slot of a layer. Its stage is `capture`, unless it is the root's.
    pub fn layer_slot(&self, capture: Option<StageId>) -> Slot {
        capture.map_or(self.root, |capture| self.slots[capture as usize])
    }

    pub fn items_of(&self, pass: &Pass) -> impl Iterator<Item = &Item> {
        self.order[pass.items.start as usize..pass.items.end as usize]
            .iter()
            .map(|&index| &self.items[index as usize])
    }
}
