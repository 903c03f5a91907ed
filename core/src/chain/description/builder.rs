//! Turns the host's calls into a [`Description`].

use super::check::check_rect;
use super::describe::{add_dead_chain, describe_chain, describe_side_layer};
use super::records::{ChainId, Description, Entry, ROOT};
use crate::chain::desc::{ChainDesc, SideLayerDesc};
use crate::chain::images::Images;
use crate::chain::screen::Screen;
use crate::chain::settings::{MAX_CHAINS, MAX_DEPTH, MAX_DRAWS};
use crate::error::{Result, ensure, error};
use crate::geometry::Rect;
use crate::space::Area;

#[derive(Debug, Default)]
pub(in crate::chain) struct Builder {
    description: Description,
    /// The innermost open chain that has a record.
    current: ChainId,
    depth: usize,
    /// Open chains past a limit. They have no record, and all inside them is dropped.
    refused: usize,
}

impl Builder {
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn reset(&mut self, screen: Screen) {
        let Description { screen: _, reduced, chains, entries, uses, values, pictures, side_layers } =
            &mut self.description;
        reduced.clear();
        chains.clear();
        entries.clear();
        uses.clear();
        values.clear();
        pictures.clear();
        side_layers.clear();
        let root = add_dead_chain(&mut self.description, ROOT, "target", screen.format);
        (root.to_pixels, root.scissor, root.camera, root.dead) =
            (screen.to_pixels, Area::EVERYWHERE, true, false);
        (self.description.screen, self.current, self.depth, self.refused) = (screen, ROOT, 0, 0);
    }

    pub fn open_chains(&self) -> usize {
        self.depth + self.refused
    }

    /// The innermost open chain; none if that was refused.
    pub fn current(&self) -> Option<ChainId> {
        (self.refused == 0).then_some(self.current)
    }

    /// Adds a draw of the host's. `bounds` are in the innermost chain's local units.
    #[inline(always)]
    pub fn draw(&mut self, tag: u64, bounds: Option<Rect>) -> Result<()> {
        let count = self.description.entries.len();
        ensure!(count < MAX_DRAWS, Limit, "a frame has more than the limit of {MAX_DRAWS} draws");
        self.check_draw(bounds)?;
        if self.refused == 0 {
            self.description.entries.push(Entry::Draw { tag, bounds });
        }
        Ok(())
    }

    pub fn end_part(&mut self) -> Result<()> {
        let (open, count) = (self.open_chains(), self.description.entries.len());
        ensure!(open == 0, InvalidState, "a part is ended with {open} of its chains still open");
        ensure!(count < MAX_DRAWS, Limit, "a frame has more than the limit of {MAX_DRAWS} draws");
        self.description.entries.push(Entry::EndOfPart);
        Ok(())
    }

    /// Checks that the host may draw now.
    #[inline(always)]
    pub fn check_draw(&self, bounds: Option<Rect>) -> Result<()> {
        let from_image = self.refused == 0 && self.description.chain(self.current).source.is_some();
        ensure!(!from_image, InvalidState, "nothing can be drawn inside a chain from an image");
        check_rect("a draw's bounds", &bounds)
    }

    /// Opens a chain that draws nothing, and has no record.
    pub fn refuse(&mut self) {
        self.refused += 1;
    }

    /// Opens a chain, even if it fails: it then draws nothing.
    #[inline(always)]
    pub fn open(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        self.open_with(desc.name, Entry::Chain, |description, parent| {
            description.chains[parent as usize].has_children = true;
            describe_chain(description, desc, opacity, images)
        })
    }

    /// Whether a chain that is opened now is an outermost one, and has this number.
    #[inline]
    pub fn next_outermost(&self) -> Option<ChainId> {
        let id = self.description.chains.len();
        (self.open_chains() == 0 && id <= MAX_CHAINS).then_some(id as ChainId)
    }

    /// Opens that chain as the still one with this index. The host's draws are noted, in case it has to be described.
    #[inline]
    pub fn open_still(&mut self, name: &str, index: u32) {
        let (format, description) = (self.description.screen.layer_format, &mut self.description);
        (self.current, self.depth) = (description.chains.len() as ChainId, 1);
        description.entries.push(Entry::Still(index));
        add_dead_chain(description, ROOT, name, format);
    }

    /// Describes the open still chain, inside which there is no other.
    pub fn describe_still(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        let description = &mut self.description;
        let entry = description.chain(self.current).entries.start as usize - 1;
        description.entries[entry] = Entry::Chain(self.current);
        describe_chain(description, desc, opacity, images)
    }

    /// Drops the draws of the still chain that has just been closed.
    #[inline]
    pub fn close_still(&mut self, id: ChainId) {
        self.description.entries.truncate(self.description.chain(id).entries.start as usize);
    }

    /// The same as [`Builder::open`] for a side layer.
    pub fn open_side_layer(&mut self, desc: &SideLayerDesc<'_>) -> Result<()> {
        self.open_with(desc.name, Entry::SideLayer, |description, _| describe_side_layer(description, desc))
    }

    /// Adds the record of a dead chain, which `describe` brings to life unless it fails. That is given the parent.
    #[inline(always)]
    fn open_with(
        &mut self,
        label: &str,
        entry: fn(ChainId) -> Entry,
        describe: impl FnOnce(&mut Description, ChainId) -> Result<()>,
    ) -> Result<()> {
        let id = self.description.chains.len() as ChainId;
        if self.refused > 0 || self.depth == MAX_DEPTH || id as usize > MAX_CHAINS {
            self.refuse();
            let depth = self.open_chains();
            ensure!(depth <= MAX_DEPTH, Limit, "chains are nested {depth} deep; the limit is {MAX_DEPTH}");
            ensure!(
                id as usize <= MAX_CHAINS,
                Limit,
                "this is chain {id} of the frame; the limit is {MAX_CHAINS}"
            );
            return Ok(());
        }
        let (description, parent) = (&mut self.description, self.current);
        (self.current, self.depth) = (id, self.depth + 1);
        description.entries.push(entry(id));
        let inherited =
            if parent == ROOT { description.screen.layer_format } else { description.chain(parent).format };
        add_dead_chain(description, parent, label, inherited);
        describe(description, parent).map_err(|error| description.chain(id).blame(id, &error))
    }

    /// Closes the innermost chain, and returns it unless it was refused.
    #[inline(always)]
    pub fn close(&mut self) -> Result<Option<ChainId>> {
        if self.refused > 0 {
            self.refused -= 1;
            return Ok(None);
        }
        let depth = self.depth.checked_sub(1);
        self.depth = depth.ok_or_else(|| error!(InvalidState, "a chain is ended, and none is open"))?;
        let id = self.current;
        let chain = &mut self.description.chains[id as usize];
        (chain.entries.end, self.current) = (self.description.entries.len() as u32, chain.parent);
        Ok(Some(id))
    }

    /// Closes the target, which like any chain has its entries only then. No other chain is open.
    pub fn finish(&mut self) {
        self.description.chains[ROOT as usize].entries.end = self.description.entries.len() as u32;
    }
}
