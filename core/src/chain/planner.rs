//! Owns the caches and the scratch memory, and calls the phases in order.

use super::description::ChainId;
use super::emit::{Emitter, host_layer};
use super::images::Images;
use super::layout::{Demand, Extents, LayerRegion, LayerSpan, Measures};
use super::output::{Output, Start, Surface};
use super::programs::Programs;
use super::schedule::{LayerImage, PageSizes, Schedule, Scheduler, Scratch};
use super::settings::Settings;
use super::template::{Compiling, Linker, Templates};
use super::tree::Tree;
use crate::error::{Error, Result};
use crate::geometry::Sides;
use crate::layer::Layer;
use crate::space::{Area, Page};

/// What the planner asks for images and programs, and where it puts its result.
pub(crate) struct Services<'a> {
    pub images: &'a mut dyn Images,
    pub programs: &'a Programs,
    pub compiling: Compiling<'a>,
    pub output: &'a mut Output,
}

/// Inline mode: the images that a closed chain is drawn from and into. Each is none if the chain does not touch it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leaving {
    /// It has all of the chain's layer that its effects read.
    pub layer: Option<LayerImage>,
    /// It has all of the parent's layer that the chain's blend reads.
    pub behind: Option<LayerImage>,
    /// The parent's overflow.
    pub overflow: Option<LayerImage>,
    /// The layer that is resumed is the parent's, and the chain is drawn into it.
    pub into_parent: bool,
}

#[derive(Debug)]
pub(crate) struct Planner {
    pub settings: Settings,
    /// These two last from frame to frame.
    templates: Templates,
    pages: PageSizes,
    /// Counts frames from 1.
    frame: u64,
    /// The rest is scratch.
    measures: Measures,
    scratch: Scratch,
    schedule: Schedule,
    surfaces: Vec<Surface>,
}

impl Planner {
    pub fn new(settings: Settings) -> Self {
        let (templates, pages, measures, scratch, schedule, surfaces) = Default::default();
        Self { settings, templates, pages, frame: 0, measures, scratch, schedule, surfaces }
    }

    /// A frame that is one graph `remembers` its pages' sizes from earlier frames.
    pub fn begin_frame(&mut self, target: [u32; 2], remembers: bool) {
        self.frame += 1;
        self.pages.begin_frame(target, self.settings.limits.image_size, remembers);
    }

    /// The templates that the last `recent_frames` used stay in any case.
    pub fn end_frame(&mut self, recent_frames: u64) {
        self.templates.end_frame(recent_frames);
    }

    #[cfg(test)]
    pub fn template_count(&self) -> usize {
        self.templates.len()
    }

    /// Closes a planned frame's innermost chain, and works out its extents while its description is at hand.
    pub fn close_chain(&mut self, tree: &mut Tree, images: &dyn Images) -> Result<()> {
        let Some(id) = tree.close()? else { return Ok(()) };
        self.measure(tree, id, tree.extents.region_of(tree.description(), id), images)
    }

    /// Adds the passes of a whole tree, whose chains are all closed.
    pub fn plan(
        &mut self,
        tree: &mut Tree,
        target: Surface,
        start: Start,
        services: &mut Services<'_>,
    ) -> Result<()> {
        tree.builder.finish();
        let (description, linker) = (tree.builder.description(), self.linker(services));
        for (id, chain) in (0..).zip(&description.chains).skip(1) {
            let wanted = tree.needs.layer(chain.parent);
            let demand = Demand { wanted, has_backdrops: chain.holds_backdrop, layer_limit: None };
            let needs = tree.needs.add(description, &tree.extents, id, &demand, &self.settings);
            if let Some((needs, extents)) = needs.zip(tree.extents.of(id)) {
                needs.form = linker.choose(&extents.template, needs.is_capped, false)?;
            }
        }
        self.scheduler(tree).tree(target, start)?;
        self.emit(tree, false, services)
    }

    fn measure(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        region: LayerRegion,
        images: &dyn Images,
    ) -> Result<()> {
        let Self { measures, templates, settings, .. } = self;
        let added =
            tree.extents.add(tree.builder.description(), id, region, measures, templates, settings, images);
        added.map_err(|error| Self::fail(tree, id, &error))
    }

    /// Makes a chain draw nothing, and says in the error which chain it is about.
    #[cold]
    pub fn fail(tree: &mut Tree, id: ChainId, error: &Error) -> Error {
        tree.extents.remove(id);
        tree.needs.remove(id);
        tree.description().chain(id).blame(id, error)
    }

    fn linker<'a>(&'a self, services: &'a Services<'_>) -> Linker<'a> {
        let Services { programs, compiling, .. } = *services;
        Linker { programs, limits: &self.settings.limits, compiling, frame: self.frame }
    }

    fn scheduler<'a>(&'a mut self, tree: &'a Tree) -> Scheduler<'a> {
        let Self { settings, pages, scratch, schedule, .. } = self;
        schedule.reset(tree.extents.stages.len());
        Scheduler { tree, settings, pages, scratch, schedule }
    }

    fn emit(&mut self, tree: &Tree, is_inline: bool, services: &mut Services<'_>) -> Result<()> {
        let Self { settings, schedule, surfaces, .. } = self;
        let names_chains = !is_inline || settings.names_inline_passes;
        Emitter { tree, schedule, settings, surfaces, output: services.output, names_chains }
            .emit(services.images)
    }
}

/// Inline mode takes the same phases for one chain at a time. It lays a chain out when it opens, as if none were
/// inside, and again when it closes if those inside have changed anything.
impl Planner {
    /// Lays out a chain that has just been opened, and settles what its layer holds. `outside` is what its parent's
    /// span wants, and `spill` is the host's hint.
    pub fn open_inline(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        outside: Area,
        spill: Sides,
        images: &dyn Images,
    ) -> Result<LayerSpan> {
        self.measure(tree, id, LayerRegion::of_bounds(tree.description().chain(id)), images)?;
        // A backdrop inside may come to read all of the layer that is on screen.
        let demand = Demand { wanted: outside, has_backdrops: true, layer_limit: None };
        let description = tree.builder.description();
        let needs = tree.needs.add(description, &tree.extents, id, &demand, &self.settings);
        Ok(match tree.extents.of(id).and_then(|extents| extents.capture()) {
            Some(_) => LayerSpan::new(
                description,
                description.chain(id),
                needs.as_deref(),
                outside,
                spill,
                &self.settings,
            ),
            None => LayerSpan::default(),
        })
    }

    /// Lays out a chain that has just been closed again, if the chains inside have changed its extents.
    pub fn close_inline(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        outside: Area,
        images: &dyn Images,
    ) -> Result<()> {
        let region = tree.extents.region_of(tree.description(), id);
        if tree.extents.of(id).is_some() && Extents::is_outdated(tree.description(), id, &region) {
            self.measure(tree, id, region, images)?;
            self.limit_layer(tree, id, outside, None);
        }
        Ok(())
    }

    /// Works out a closed chain's needs again, for a layer whose image may hold only the pixels `held`.
    pub fn limit_layer(&self, tree: &mut Tree, id: ChainId, outside: Area, held: Option<Area>) {
        let demand = Demand { wanted: outside, has_backdrops: false, layer_limit: held };
        tree.needs.add(tree.builder.description(), &tree.extents, id, &demand, &self.settings);
    }

    /// Settles how a chain is drawn. If it `overflows`, its composite goes into its parent's overflow too.
    pub fn choose_form(
        &self,
        tree: &mut Tree,
        id: ChainId,
        overflows: bool,
        services: &Services<'_>,
    ) -> Result<()> {
        if let Some((needs, extents)) = tree.needs.of_mut(id).zip(tree.extents.of(id)) {
            needs.form = self.linker(services).choose(&extents.template, needs.is_capped, overflows)?;
        }
        Ok(())
    }

    /// Adds a chain's backdrop, which is copied from `behind`, and the start of the pass of its layer, over `area`.
    pub fn enter_layer(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        (layer, area): (LayerImage, Area<Page>),
        behind: Option<LayerImage>,
        services: &mut Services<'_>,
    ) -> Result<()> {
        if behind.is_some() {
            self.choose_form(tree, id, false, services)?;
        }
        let (mut scheduler, mut seed) = (self.scheduler(tree), None);
        if let Some((behind, visible)) = behind.zip(tree.visible(id)) {
            seed = visible.extents.template.seed;
            scheduler.place_layer(visible.chain.parent, behind);
            scheduler.stages(visible, 0..seed.unwrap_or(0));
        }
        let start = Start::of_layers(tree.screen().far_depth);
        scheduler.layer_pass(id, layer, (area, start), seed.map(|seed| (id, seed)), false);
        self.emit(tree, true, services)
    }

    /// Adds the effects of a closed chain whose form is chosen, and resumes the pass of the layer of `outer`, over `area`.
    pub fn leave_layer(
        &mut self,
        tree: &Tree,
        id: ChainId,
        leaving: &Leaving,
        (outer, image, area): (ChainId, LayerImage, Area<Page>),
        services: &mut Services<'_>,
    ) -> Result<()> {
        let is_drawn = leaving.into_parent || leaving.overflow.is_some();
        let (mut scheduler, mut composite) = (self.scheduler(tree), None);
        if let Some(visible) = tree.visible(id).filter(|_| is_drawn) {
            let (template, parent) = (&visible.extents.template, visible.chain.parent);
            for (chain, image) in [(id, leaving.layer), (parent, leaving.behind)] {
                image.into_iter().for_each(|image| scheduler.place_layer(chain, image));
            }
            scheduler
                .stages(visible, template.capture.map_or(0, |capture| capture + 1)..template.composite());
            composite = Some((id, template.composite()));
            // The host cannot draw into an overflow, so its depth and stencil would be as they were cleared.
            let passes_tests = visible.chain.parent_state.passes_when_clear(tree.screen().far_depth);
            if let Some(overflow) = leaving.overflow.filter(|_| passes_tests) {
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
