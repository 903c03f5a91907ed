//! One tree of chains over one target: its description and its layout.

use super::desc::{ChainDesc, Optimizations, SideLayerDesc};
use super::description::{Builder, Chain, ChainId, Description, ROOT, SideSet};
use super::images::Images;
use super::layout::{ChainExtents, ChainNeeds, Extents, Needs, StageId};
use super::retain::Retained;
use super::screen::Screen;
use super::settings::Settings;
use super::template::{Form, QuadProgram, Role, Unfused};
use super::viewports::Viewports;
use crate::error::Result;
use crate::format::LayerFormat;
use crate::geometry::Rect;
use crate::space::{Area, Texels};

/// Two stages of which the second reads the first, and whether they became one shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fusion<'a> {
    /// The chain's number, from 1, in the order that chains were begun.
    pub chain: u32,
    /// The chain's name.
    pub chain_name: &'a str,
    /// The first stage's effect.
    pub first: &'a str,
    /// The second's, or `composite`.
    pub second: &'a str,
    /// None if they are fused.
    pub unfused: Option<Unfused>,
}

/// The host's calls fill the description, and the [`Planner`](super::Planner) the layout.
#[derive(Debug, Default)]
pub(crate) struct Tree {
    pub(super) builder: Builder,
    pub(super) retained: Retained,
    pub(super) extents: Extents,
    /// Those of the tree that was described before. Without [`Optimizations::TWINS`] there are none.
    pub(super) earlier: Extents,
    pub(super) needs: Needs,
    /// Those of a layer that is not snapped, has the target's resolution, and lies near it.
    pub(super) viewports: Viewports,
}

/// All that is known of a chain that can be seen.
#[derive(Clone, Copy)]
pub(super) struct Visible<'a> {
    pub chain: &'a Chain,
    pub extents: &'a ChainExtents,
    pub needs: &'a ChainNeeds,
    pub form: &'a Form,
}

impl<'a> Visible<'a> {
    #[inline(always)]
    fn new(chain: &'a Chain, extents: &'a ChainExtents, needs: &'a ChainNeeds) -> Self {
        Self { chain, extents, needs, form: extents.template.form(needs.form) }
    }

    /// The quad of its stage with this index.
    #[inline(always)]
    pub fn quad(&self, stage: u32) -> &'a QuadProgram {
        self.form.quad(stage, self.needs.rounds)
    }
}

impl Tree {
    pub fn reset(&mut self, screen: Screen, settings: &Settings) {
        self.viewports = Viewports::new(&screen, [0.0; 2], Area::EMPTY, settings);
        self.retained.clear();
        if settings.has(Optimizations::TWINS) {
            std::mem::swap(&mut self.extents, &mut self.earlier);
        }
        self.extents.clear();
        self.needs.reset(&screen);
        self.builder.reset(screen);
    }

    /// Leaves [`Tree::fusions`] empty, and the tree of no other use until it is reset.
    pub fn forget_fusions(&mut self) {
        self.extents.clear();
    }

    /// Adds a draw of the host's to the innermost open chain, in whose local units `bounds` are.
    #[inline]
    pub fn draw(&mut self, tag: u64, bounds: Option<Rect>) -> Result<()> {
        self.builder.draw(tag, bounds)
    }

    pub fn end_part(&mut self) -> Result<()> {
        self.builder.end_part()
    }

    /// Checks that the host may draw now, and gives the pixels that a draw within `bounds` can touch.
    pub fn check_draw(&self, bounds: Option<Rect>) -> Result<Area> {
        self.builder.check_draw(bounds)?;
        let touched = |id| self.description().chain(id).touched(bounds).unwrap_or(Area::EVERYWHERE);
        Ok(self.current().map_or(Area::EMPTY, touched))
    }

    /// Opens a chain, even if it fails: it then draws nothing.
    #[inline(always)]
    pub fn open(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        self.builder.open(desc, opacity, images)
    }

    /// The same for a side layer.
    pub fn open_side_layer(&mut self, desc: &SideLayerDesc<'_>) -> Result<()> {
        self.builder.open_side_layer(desc)
    }

    /// Opens a chain that draws nothing, and has no record.
    pub fn refuse(&mut self) {
        self.builder.refuse();
    }

    /// Closes the innermost chain, and returns it unless it has no record.
    #[inline(always)]
    pub fn close(&mut self) -> Result<Option<ChainId>> {
        self.builder.close()
    }

    pub fn open_chains(&self) -> usize {
        self.builder.open_chains()
    }

    /// The innermost open chain; none if that has no record.
    pub fn current(&self) -> Option<ChainId> {
        self.builder.current()
    }

    pub(super) fn description(&self) -> &Description {
        self.builder.description()
    }

    pub fn screen(&self) -> &Screen {
        &self.description().screen
    }

    /// The screen in whose pixels a chain's layer is.
    pub fn screen_of(&self, id: ChainId) -> &Screen {
        self.description().screen_of(self.description().chain(id))
    }

    /// The attachments that the host expects inside a chain.
    pub fn format(&self, id: ChainId) -> LayerFormat {
        self.description().chain(id).format
    }

    /// Whether every pixel of a chain's layer is where it is in the target, in an image of the target's size.
    pub fn is_in_place(&self, id: ChainId) -> bool {
        id == ROOT || self.description().chain(id).own_image
    }

    pub fn is_side_layer(&self, id: ChainId) -> bool {
        self.description().chain(id).is_side_layer
    }

    /// The side layers that a chain names.
    pub fn sides(&self, id: ChainId) -> SideSet {
        self.description().chain(id).sides
    }

    /// Whether a chain's backdrop reads a side layer that the host has yet to open.
    pub fn backdrop_waits(&self, id: ChainId) -> bool {
        let (description, Some(ChainExtents { template, .. })) = (self.description(), self.extents.of(id))
        else {
            return false;
        };
        template.sides.iter().any(|&(stage, number)| {
            Some(stage) < template.seed && description.side_layer(description.chain(id), number).is_none()
        })
    }

    /// The pixels of a side layer that its parent reads, as far as that is laid out.
    pub(super) fn side_need(&self, id: ChainId) -> Area {
        let description = self.description();
        let Some(Visible { chain, extents, .. }) = self.visible(description.chain(id).parent) else {
            return Area::EMPTY;
        };
        let readers = extents
            .template
            .sides
            .iter()
            .filter(|(_, number)| description.side_layer(chain, *number) == Some(id));
        readers.fold(Area::EMPTY, |need, (stage, _)| need.union(self.need(extents.first + stage).to_pixels()))
    }

    /// The side layer with this number, of a visible chain that reads it.
    pub(super) fn side_layer(&self, chain: &Chain, number: u8) -> Option<(ChainId, Visible<'_>)> {
        let id = self.description().side_layer(chain, number)?;
        Some((id, self.visible(id)?))
    }

    /// Whether any of a chain's effects reads its layer's depth.
    pub fn reads_depth(&self, id: ChainId) -> bool {
        self.description().reads_depth(self.description().chain(id))
    }

    /// Whether a chain starts from a kept result, and so has no layer.
    pub fn is_kept(&self, id: ChainId) -> bool {
        self.extents.of(id).is_some_and(|extents| extents.template.kept.is_some())
    }

    /// Whether its result is blended by a shader, with a copy of what it covers.
    pub fn blend_reads_parent(&self, id: ChainId) -> bool {
        self.description().chain(id).blend.reads_parent()
    }

    /// The [signature](super::template::Template::signature) of a closed chain that has pixels.
    pub fn signature(&self, id: ChainId) -> Option<u64> {
        self.extents.of(id).map(|extents| extents.template.signature)
    }

    /// None if nothing of the chain can be seen, and for the root.
    #[inline]
    pub(super) fn visible(&self, id: ChainId) -> Option<Visible<'_>> {
        let (extents, needs) = (self.extents.of(id)?, self.needs.of(id)?);
        Some(Visible::new(self.description().chain(id), extents, needs))
    }

    /// All that can be seen, in the order that they were begun.
    #[inline]
    pub(super) fn all_visible(&self) -> impl DoubleEndedIterator<Item = (ChainId, Visible<'_>)> {
        let all = self.description().chains.iter().zip(&self.extents.chains).zip(&self.needs.chains);
        all.enumerate().filter_map(|(id, ((chain, extents), needs))| {
            Some((id as ChainId, Visible::new(chain, extents.as_ref()?, needs.as_ref()?)))
        })
    }

    /// The texels of a stage of a visible chain that can matter.
    pub(super) fn need(&self, stage: StageId) -> Area<Texels> {
        self.needs.stages[stage as usize].texels
    }

    /// The parent's pixels that a chain's result is drawn to; empty if it cannot be seen.
    pub fn drawn(&self, id: ChainId) -> Area {
        self.needs.of(id).map_or(Area::EMPTY, |needs| needs.drawn)
    }

    /// The pixels of a chain's layer that can matter.
    pub fn layer_need(&self, id: ChainId) -> Area {
        self.needs.layer(id)
    }

    /// The pixels of its parent's layer that a chain copies for its backdrop.
    pub fn backdrop_read(&self, id: ChainId) -> Area {
        let seeded = self.visible(id).filter(|visible| visible.extents.template.seed.is_some());
        seeded.map_or(Area::EMPTY, |visible| self.need(visible.extents.first).to_pixels())
    }

    /// The same for its backdrop and its blend together.
    pub(super) fn parent_read(&self, extents: &ChainExtents) -> Area {
        let copies = extents.template.parent_copies.iter();
        copies.fold(Area::EMPTY, |read, copy| read.union(self.need(extents.first + copy).to_pixels()))
    }

    /// Whether a chain is at most one draw, which needs no pass or barrier before it.
    pub fn is_one_draw(&self, id: ChainId) -> bool {
        self.visible(id).is_none_or(|Visible { extents, form, .. }| {
            let mut stages = extents.template.stages.iter().zip(&self.extents.stages[extents.stages()]);
            let is_resting = self.retained.source(id).is_none_or(|place| !place.page.is_written);
            form.images.is_empty()
                && form.sides.is_empty()
                && is_resting
                && stages.all(|(stage, own)| {
                    !matches!(stage.role, Role::Picture(_))
                        || self.extents.pictures[own.data as usize].state.is_none()
                })
        })
    }

    /// Every pair of stages that were drawn, of which the second reads the first. A chain's come after those of the
    /// chains inside it.
    pub fn fusions(&self) -> impl Iterator<Item = Fusion<'_>> {
        let drawn = (0..).zip(&self.extents.stages).filter_map(|(id, own): (StageId, _)| {
            let visible = self.visible(own.chain)?;
            // Inline mode may have measured the chain again since.
            let index = id.checked_sub(visible.extents.first)?;
            (!self.need(id).is_empty()).then_some((own.chain, visible, index as usize))
        });
        drawn.flat_map(|(id, Visible { chain, extents, needs, form }, reader)| {
            let template = &*extents.template;
            let sources = template.stages[reader].reads.iter().map(|read| read.stage as usize);
            sources.filter(|&source| template.stages[source].task().is_some()).map(move |source| Fusion {
                chain: id,
                chain_name: &chain.name,
                first: &template.names[source],
                second: &template.names[reader],
                unfused: match form.unfused[source] {
                    Some(Unfused::NotWarm) if needs.is_capped => Some(Unfused::DeviceLimits),
                    unfused => unfused,
                },
            })
        })
    }
}
