//! Which uses each of a graph's callbacks has declared, and so may ask for.

use std::ops::Range;

use super::lists::put;
use crate::graph::{self, PassId, ResourceId};

/// A pass of the host's, or a draw of its own in a tree.
#[derive(Clone, Debug, Default)]
struct Caller {
    tag: u64,
    /// Among the graph's uses, or the trees'.
    uses: Range<u32>,
    /// None for a draw in a tree.
    pass: Option<PassId>,
}

/// The draws of a graph carry an index into this in place of the host's tag.
#[derive(Debug, Default)]
pub(in crate::context) struct Callers {
    all: Vec<Caller>,
    /// Each tree's attachments and reads. Its passes have its chains' reads too, but which pass has which is up to
    /// the planner.
    tree_uses: Vec<graph::Use>,
    /// Where those of the latest tree start.
    open_tree: u32,
}

impl Callers {
    /// Keeps the first `passes`, which come before any tree.
    pub fn truncate(&mut self, passes: usize) {
        self.all.truncate(passes);
        self.tree_uses.clear();
    }

    /// Writes a pass over the caller with this index, or with none adds it. Gives the index to carry.
    #[inline]
    pub fn put_pass(&mut self, index: Option<usize>, tag: u64, uses: Range<u32>, pass: PassId) -> u64 {
        let index = index.unwrap_or(self.all.len());
        put(&mut self.all, index, Caller { tag, uses, pass: Some(pass) });
        index as u64
    }

    #[inline(always)]
    pub fn set_tag(&mut self, index: usize, tag: u64) {
        self.all[index].tag = tag;
    }

    pub fn begin_tree(&mut self, uses: impl Iterator<Item = graph::Use>) {
        self.open_tree = self.tree_uses.len() as u32;
        self.tree_uses.extend(uses);
    }

    /// Adds a draw to the open tree, if `add` takes the index to carry.
    pub fn add_draw<E>(&mut self, tag: u64, add: impl FnOnce(u64) -> Result<(), E>) -> Result<(), E> {
        add(self.all.len() as u64)?;
        self.all.push(Caller { tag, uses: self.open_tree..self.tree_uses.len() as u32, pass: None });
        Ok(())
    }

    /// The host's tag for the caller with this index.
    #[inline]
    pub fn tag(&self, index: usize) -> u64 {
        self.all[index].tag
    }

    #[cfg(feature = "vulkan")]
    pub fn pass(&self, index: usize) -> Option<PassId> {
        self.all[index].pass
    }

    /// Where a caller's uses are among the graph's, if it is a pass.
    #[cfg(feature = "vulkan")]
    #[inline(always)]
    pub fn uses_of_pass(&self, index: usize) -> Option<Range<usize>> {
        let Caller { uses, pass, .. } = self.all.get(index)?;
        pass.map(|_| uses.start as usize..uses.end as usize)
    }

    /// What a caller has declared of a resource. `uses` are the graph's.
    #[cfg_attr(not(feature = "vulkan"), allow(dead_code, reason = "only Vulkan has handles to ask for"))]
    pub fn declared<'a>(
        &'a self,
        index: usize,
        uses: &'a [graph::Use],
        resource: ResourceId,
    ) -> impl Iterator<Item = &'a graph::Use> {
        let Caller { uses: range, pass, .. } = &self.all[index];
        let uses =
            &(if pass.is_some() { uses } else { &self.tree_uses })[range.start as usize..range.end as usize];
        uses.iter().filter(move |used| used.resource == resource)
    }
}
