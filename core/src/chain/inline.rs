//! Inline mode takes the same phases for one chain at a time. It lays a chain out when it opens, as if none were inside, and
//! again when it closes if those inside have changed anything.

use super::description::{ChainId, title};
use super::emit::{host_layer, name_of};
use super::images::Images;
use super::layout::{ChainExtents, Demand, Extents, LayerRegion, LayerSpan};
use super::output::Start;
use super::planner::{Planner, Services};
use super::retain::Retention;
use super::schedule::{Label, LayerImage};
use super::tree::Tree;
use crate::error::{Result, ensure};
use crate::geometry::Sides;
use crate::layer::Layer;
use crate::space::{Area, Page};

/// The images that a chain's backdrop is made from.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entering<'a> {
    /// It has all of the parent's layer that the backdrop reads, if that is any.
    pub behind: Option<LayerImage>,
    /// The layers of the chain's side layers.
    pub sides: &'a [(ChainId, LayerImage)],
    /// The backdrop is not drawn yet, since it reads a side layer that is to come.
    pub waits: bool,
    /// The layer was entered before, when the backdrop waited.
    pub resumes: bool,
}

/// The images that a closed chain is drawn from and into. Each is none if the chain does not touch it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leaving<'a> {
    /// The layers of its side layers.
    pub sides: &'a [(ChainId, LayerImage)],
    /// It has all of the chain's layer that its effects read.
    pub layer: Option<LayerImage>,
    /// It has all of the parent's layer that the chain's blend reads.
    pub behind: Option<LayerImage>,
    /// The parent's overflow.
    pub overflow: Option<LayerImage>,
    /// The layer that is resumed is the parent's, and the chain is drawn into it.
    pub into_parent: bool,
}

/// A backdrop inside an open chain may yet come to read all of its layer that is on screen.
fn demand_while_open(wanted: Area) -> Demand {
    Demand { wanted, has_backdrops: true, layer_limit: None, keeps: false }
}

impl Planner {
    /// Lays out a chain that has just been opened, and settles what its layer holds. `outside` is what its parent's
    /// span wants, and `spill` is the host's hint.
    pub fn open_inline(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        outside: Area,
        spill: Sides,
        services: &mut Services<'_>,
    ) -> Result<LayerSpan> {
        self.lay_out(tree, id, &LayerRegion::of_bounds(tree.description().chain(id)), true, services)?;
        self.find_needs(tree, id, demand_while_open(outside), services.images);
        let (description, needs) = (tree.description(), tree.needs.of(id));
        Ok(match tree.extents.of(id).and_then(|extents| extents.capture()) {
            Some(_) => {
                LayerSpan::new(description, description.chain(id), needs, outside, spill, &self.settings)
            }
            None => LayerSpan::NONE,
        })
    }

    /// What an open chain wants of those inside it. `outside` is what it was opened with.
    pub fn wanted_inside(&self, tree: &Tree, id: ChainId, span: &mut LayerSpan, outside: Area) -> Area {
        span.wanted(tree.description(), tree.description().chain(id), outside, &self.settings)
    }

    /// What to take for wanted of a side layer that has just been opened. Its parent's region may yet grow, and then read
    /// any of it; but not a mask, which ends the result at the bounds. `has_layer` says that the parent may yet be seen.
    pub fn wanted_of_side_layer(tree: &Tree, id: ChainId, has_layer: bool) -> Area {
        let (description, need) = (tree.description(), tree.side_need(id));
        let parent = description.chain(description.chain(id).parent);
        let uses = description.uses_in(&parent.effects);
        let is_settled = !parent.inverts_mask && !uses.iter().any(|used| description.reads_side_layer(used));
        if is_settled || (need.is_empty() && !has_layer) { need } else { parent.area }
    }

    /// A side layer that cannot be seen, or was not `drawn` for an error, has no image. Its parent has to know.
    pub fn close_side_layer(tree: &mut Tree, id: ChainId, drawn: bool) {
        if !drawn || tree.needs.of(id).is_none() {
            tree.extents.remove(id);
        }
    }

    /// Lays out an open chain again, if a side layer that was expected has turned out to have no image.
    pub fn settle_sides(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        outside: Area,
        images: &dyn Images,
    ) -> Result<()> {
        let chain = tree.description().chain(id);
        let blank_sides = tree.extents.blank_sides(tree.description(), chain, true);
        if tree.extents.of(id).is_some_and(|own| own.blank_sides != blank_sides) {
            self.measure_again(
                tree,
                id,
                LayerRegion { blank_sides, ..LayerRegion::of_bounds(chain) },
                images,
            )?;
            let demand = demand_while_open(outside);
            tree.needs.add_again(tree.builder.description(), &tree.extents, id, &demand, &self.settings);
        }
        Ok(())
    }

    /// It still starts from what it started from, but leaves nothing to be kept.
    fn measure_again(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        region: LayerRegion,
        images: &dyn Images,
    ) -> Result<()> {
        if tree.retained.storing(id).is_some() {
            self.kept.cancel(tree.builder.description().chain(id), id, &mut tree.retained);
        }
        let loads = tree.extents.of(id).and_then(|own| own.template.retention.loads);
        self.measure(tree, id, (&region, Retention { loads, stores: None }), images)
    }

    /// Lays out a chain that has just been closed again, if what is inside has changed its extents.
    pub fn close_inline(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        outside: Area,
        images: &dyn Images,
    ) -> Result<()> {
        let chain = tree.builder.description().chain(id);
        let has_children = chain.has_children;
        if !has_children && chain.sides.is_empty() {
            return Ok(());
        }
        if has_children {
            self.kept.note_children(chain);
            ensure!(
                !tree.is_kept(id),
                InvalidState,
                "{}: it was drawn from a kept result, and now has a chain inside; that takes a new content version",
                title(&chain.name, id)
            );
        }
        let region = tree.extents.region_of(tree.description(), id);
        let is_outdated = |own: &ChainExtents| {
            own.blank_sides != region.blank_sides
                || (has_children && tree.retained.storing(id).is_some())
                || Extents::is_outdated(tree.description(), id, &region)
        };
        if tree.extents.of(id).is_some_and(is_outdated) {
            self.measure_again(tree, id, region, images)?;
            self.limit_layer(tree, id, outside, None);
        }
        Ok(())
    }

    /// Works out a closed chain's needs again, for a layer whose image may hold only the pixels `held`.
    pub fn limit_layer(&self, tree: &mut Tree, id: ChainId, outside: Area, held: Option<Area>) {
        let demand = Demand { wanted: outside, has_backdrops: false, layer_limit: held, keeps: false };
        tree.needs.add_again(tree.builder.description(), &tree.extents, id, &demand, &self.settings);
    }

    /// Adds a chain's backdrop, and the start of the pass of its layer, over `area`.
    pub fn enter_layer(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        (layer, area): (LayerImage, Area<Page>),
        Entering { behind, sides, waits, resumes }: Entering<'_>,
        services: &mut Services<'_>,
    ) -> Result<()> {
        let start = if resumes { Start::RESUMED } else { Start::of_layers(tree.screen().far_depth) };
        let seed = tree.extents.of(id).and_then(|extents| extents.template.seed);
        let Some(seed) = seed.filter(|_| !waits && tree.needs.of(id).is_some()) else {
            // There is nothing to schedule.
            let name = name_of(tree, Label::Layer(id), self.settings.names_inline_passes);
            services.output.begin_pass(&layer.surface, area, &start, &name);
            return Ok(());
        };
        self.choose_form(tree, id, false, services)?;
        let (mut scheduler, visible) = (self.scheduler(tree), tree.visible(id).expect("it has needs"));
        behind.into_iter().for_each(|behind| scheduler.place_layer(visible.chain.parent, behind));
        sides.iter().for_each(|&(side, image)| scheduler.place_layer(side, image));
        scheduler.stages(visible, 0..seed);
        scheduler.layer_pass(id, layer, (area, start), Some((id, seed)), false);
        self.emit(tree, true, services)
    }

    /// Adds the effects of a closed chain whose form is chosen, and resumes the pass of the layer of `outer`, over `area`.
    pub fn leave_layer(
        &mut self,
        tree: &Tree,
        id: ChainId,
        leaving: &Leaving<'_>,
        (outer, image, area): (ChainId, LayerImage, Area<Page>),
        services: &mut Services<'_>,
    ) -> Result<()> {
        let is_drawn = leaving.into_parent || leaving.overflow.is_some();
        let (mut scheduler, mut composite) = (self.scheduler(tree), None);
        if let Some(visible) = tree.visible(id).filter(|_| is_drawn) {
            let (template, parent) = (&visible.extents.template, visible.chain.parent);
            leaving.layer.iter().for_each(|&layer| scheduler.place_layer(id, layer));
            leaving.behind.iter().for_each(|&behind| scheduler.place_layer(parent, behind));
            leaving.sides.iter().for_each(|&(side, image)| scheduler.place_layer(side, image));
            scheduler.stages(visible, template.after_capture());
            composite = Some((id, template.composite()));
            // The host cannot draw into an overflow, so its depth and stencil would be as they were cleared.
            if let Some(overflow) = leaving.overflow
                && visible.chain.parent_state.passes_when_clear(tree.screen().far_depth)
            {
                let place = visible.needs.drawn.to_texels().in_page(overflow.zero);
                if !place.intersect(Area::of_size(overflow.surface.size)).is_empty() {
                    scheduler.layer_pass(parent, overflow, (place, Start::RESUMED), composite, true);
                }
            }
        }
        scheduler.layer_pass(
            outer,
            image,
            (area, Start::RESUMED),
            composite.filter(|_| leaving.into_parent),
            false,
        );
        self.emit(tree, true, services)
    }

    /// What the host is told of an open layer, whose pixels `stored` are in an image of this size that has the
    /// target's pixel 0 at `zero`.
    pub fn host_layer(
        &self,
        tree: &Tree,
        id: ChainId,
        stored: Area,
        zero: [i32; 2],
        size: [u32; 2],
    ) -> Layer {
        host_layer(tree, id, stored, zero, size, &self.settings)
    }
}
