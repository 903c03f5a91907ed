//! Owns the caches and the scratch memory, and calls the phases in order. [`super::inline`] has the order of inline mode.

use super::desc::{ChainDesc, Optimizations, SideLayerDesc};
use super::description::{ChainId, Description};
use super::emit::{Emitter, settled_quads};
use super::images::Images;
use super::layout::{ChainExtents, Demand, Extents, LayerRegion, Measures, add_or_move};
use super::output::{Output, Start, Surface};
use super::programs::Programs;
use super::retain::{KeptResults, Retention, checked_for};
use super::schedule::{PageSizes, Schedule, Scheduler, Scratch};
use super::settings::Settings;
use super::template::{Compiling, FormKind, Linker, Templates, Wants};
use super::tree::Tree;
use crate::draw::Subject;
use crate::error::{Error, Result};

/// What the planner asks for images and programs, and where it puts its result.
pub(crate) struct Services<'a> {
    pub images: &'a mut dyn Images,
    pub programs: &'a Programs,
    pub compiling: Compiling<'a>,
    pub output: &'a mut Output,
}

#[derive(Debug)]
pub(crate) struct Planner {
    pub settings: Settings,
    /// These three last from frame to frame.
    templates: Templates,
    pub(super) kept: KeptResults,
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
        let (templates, kept, pages, measures, scratch, schedule, surfaces) = Default::default();
        Self { settings, templates, kept, pages, frame: 0, measures, scratch, schedule, surfaces }
    }

    /// A frame that is one graph `remembers` its pages' sizes from earlier frames.
    pub fn begin_frame(&mut self, target: [u32; 2], remembers: bool) {
        self.frame += 1;
        self.kept.begin_frame();
        self.pages.begin_frame(target, self.settings.limits.image_size, remembers);
    }

    /// One of an inline frame's graphs is recorded, or has failed.
    #[inline]
    pub fn end_inline_graph(&mut self, recorded: bool) {
        self.kept.end_graph(recorded);
    }

    /// `recorded` says that the frame's commands are whole. The kept results that the last `kept_frames` drew stay
    /// if others want their room, and the templates that the last `template_frames` used stay in any case.
    pub fn end_frame(
        &mut self,
        recorded: bool,
        kept_frames: u64,
        template_frames: u64,
        images: &mut dyn Images,
    ) {
        self.kept.end_frame(recorded, kept_frames, images);
        self.templates.end_frame(self.frame, template_frames);
    }

    /// Lets go of all that it has cached or kept, and goes on with these settings.
    pub fn restart(&mut self, settings: Settings, images: &mut dyn Images) {
        self.kept.release_all(images);
        *self = Self::new(settings);
    }

    /// The chains of the latest frame that were drawn from kept results, and the bytes that all of those take.
    pub fn kept_results(&self) -> (u32, u64) {
        (self.kept.reused, self.kept.bytes())
    }

    /// Takes the pixels that a frame has read back.
    pub fn check_version(&mut self, subject: &Subject, pixels: Vec<u8>) {
        self.kept.check(subject, pixels);
    }

    #[cfg(test)]
    pub fn template_count(&self) -> usize {
        self.templates.len()
    }

    /// Opens a chain of a planned frame, even if it fails.
    // This and `close_chain` are large, and inlined they would pass for the host's code in a profile.
    #[inline(never)]
    pub fn open_chain(
        &mut self,
        tree: &mut Tree,
        desc: &ChainDesc<'_>,
        opacity: f32,
        images: &dyn Images,
    ) -> Result<()> {
        let Tree { builder, retained, .. } = tree;
        if desc.id != 0
            && let Some(id) = builder.next_outermost()
            && let Some(still) =
                self.kept.find_still((desc, opacity), id, &builder.description().screen, retained)
        {
            builder.open_still(desc.name, still);
            return Ok(());
        }
        let woken = self.wake(tree, images);
        woken.and(tree.open(desc, opacity, images))
    }

    /// The same for a side layer.
    pub fn open_side_layer(
        &mut self,
        tree: &mut Tree,
        desc: &SideLayerDesc<'_>,
        images: &dyn Images,
    ) -> Result<()> {
        let woken = self.wake(tree, images);
        woken.and(tree.open_side_layer(desc))
    }

    /// Something is about to be opened inside the open chain. If that was taken for still, it is described after all.
    #[inline]
    fn wake(&mut self, Tree { builder, retained, .. }: &mut Tree, images: &dyn Images) -> Result<()> {
        if !retained.has_open_still() {
            return Ok(());
        }
        let name = builder.description().chains.last().map(|chain| chain.name).unwrap_or_default();
        self.kept.wake(&name, retained, |desc, opacity| builder.describe_still(desc, opacity, images))
    }

    /// Closes a planned frame's innermost chain, and works out its extents while its description is at hand.
    #[inline(never)]
    pub fn close_chain(&mut self, tree: &mut Tree, services: &Services<'_>) -> Result<()> {
        let Some(id) = tree.close()? else { return Ok(()) };
        if tree.retained.close_still() {
            tree.builder.close_still(id);
            return Ok(());
        }
        self.lay_out(tree, id, &tree.extents.region_of(tree.description(), id), false, services)?;
        if tree.description().chain(id).is_round
            && let Some(extents) = tree.extents.of(id)
        {
            self.linker(services).note_round(&extents.template);
        }
        Ok(())
    }

    /// Adds the passes of a whole tree, whose chains are all closed.
    #[inline(never)]
    pub fn plan(
        &mut self,
        tree: &mut Tree,
        target: Surface,
        start: Start,
        services: &mut Services<'_>,
    ) -> Result<()> {
        tree.builder.finish();
        for id in 1..tree.description().chains.len() as ChainId {
            let chain = tree.description().chain(id);
            if chain.dead {
                continue;
            }
            let wanted =
                if chain.is_side_layer { tree.side_need(id) } else { tree.needs.layer(chain.parent) };
            let has_backdrops = chain.holds_backdrop;
            self.find_needs(
                tree,
                id,
                Demand { wanted, has_backdrops, layer_limit: None, keeps: false },
                services.images,
            );
            self.choose_form(tree, id, false, services)?;
        }
        self.scheduler(tree).tree(target, start)?;
        let first_run = services.output.draws.runs.len();
        self.emit(tree, false, services)?;
        services.output.draws.make_room();
        if !tree.retained.settled.is_empty() {
            let quads = settled_quads(tree, &self.schedule, &services.output.draws, first_run);
            quads.for_each(|(chain, quad, uniforms)| self.kept.remember(chain, quad, uniforms));
        }
        Ok(())
    }

    /// Works out the extents of a chain whose layer has this region, with what is kept of it. If it `is_open`, the chains
    /// inside it are yet to come.
    #[inline(always)]
    pub(super) fn lay_out(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        region: &LayerRegion,
        is_open: bool,
        services: &Services<'_>,
    ) -> Result<()> {
        let may_keep = tree.description().chain(id).host_id != 0 && self.settings.has(Optimizations::KEEP);
        if may_keep && self.lay_out_retained(tree, id, region, is_open, services)? {
            return Ok(());
        }
        self.measure_or_move(tree, id, region, services.images)
    }

    /// The same, for a chain that neither loads nor stores a checkpoint.
    #[inline(never)]
    fn measure_or_move(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        region: &LayerRegion,
        images: &dyn Images,
    ) -> Result<()> {
        let description = tree.builder.description();
        let added = add_or_move(&mut tree.extents, &tree.earlier, description, id, region, |extents| {
            self.add_extents(extents, description, id, (region, Retention::default()), images)
        });
        added.map_err(|error| Self::fail(tree, id, &error))
    }

    /// The same, with the checkpoints that the chain loads or stores. False if it has none, or if using them would take a
    /// compile; the caller then lays it out without.
    fn lay_out_retained(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        region: &LayerRegion,
        is_open: bool,
        services: &Services<'_>,
    ) -> Result<bool> {
        let retention =
            self.kept.recall(tree.builder.description(), id, region.pixels, is_open, &mut tree.retained);
        let mut retention = retention.map_err(|error| Self::fail(tree, id, &error))?;
        if self.settings.checks_versions {
            retention.stores = retention.stores.map(|kept| checked_for(tree.description(), id, kept));
        }
        if retention == Retention::default() {
            return Ok(false);
        }
        self.measure(tree, id, (region, retention), services.images)?;
        self.kept.note_coming(tree.extents.checkpoint(id).map_or(0, |(_, extent)| extent.count()));
        // Keeping is not worth a hitch, and must not fail a frame that forbids compiling.
        let rounds = tree.description().chain(id).is_round;
        Ok(tree.extents.of(id).is_none_or(|own| self.linker(services).is_ready(&own.template, rounds)))
    }

    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        layer: (&LayerRegion, Retention),
        images: &dyn Images,
    ) -> Result<()> {
        let added = self.add_extents(&mut tree.extents, tree.builder.description(), id, layer, images);
        added.map_err(|error| Self::fail(tree, id, &error))
    }

    #[inline(always)]
    fn add_extents(
        &mut self,
        extents: &mut Extents,
        description: &Description,
        id: ChainId,
        layer: (&LayerRegion, Retention),
        images: &dyn Images,
    ) -> Result<()> {
        extents.add(description, id, layer, &mut self.measures, &mut self.templates, &self.settings, images)
    }

    /// Works out a chain's needs. If it is seen, and has a checkpoint that there is room for, it needs all of that.
    #[inline(always)]
    pub(super) fn find_needs(
        &mut self,
        tree: &mut Tree,
        id: ChainId,
        demand: Demand,
        images: &mut dyn Images,
    ) {
        let description = tree.builder.description();
        let is_seen = tree.needs.add(description, &tree.extents, id, &demand, &self.settings).is_some();
        if is_seen && description.chain(id).host_id != 0 {
            self.find_room(tree, id, demand, images);
        }
    }

    /// The rest of that, for a chain that is seen and has an id.
    #[inline(never)]
    fn find_room(&mut self, tree: &mut Tree, id: ChainId, demand: Demand, images: &mut dyn Images) {
        let Tree { builder, retained, extents, needs, .. } = tree;
        let (description, settings) = (builder.description(), &self.settings);
        let (chain, Some(own)) = (description.chain(id), extents.of(id)) else { return };
        if own.template.kept.is_some() {
            self.kept.note_reused(chain);
        }
        let Some(((stage, effects), extent)) = extents.checkpoint(id) else { return };
        let checkpoint = (effects, extent.size(), own.template.stages[stage as usize].format);
        let whole = needs.add_again(description, extents, id, &Demand { keeps: true, ..demand }, settings);
        if whole.is_none_or(|whole| whole.is_capped)
            || !self.kept.claim((description, id), checkpoint, retained, settings, images)
        {
            self.kept.cancel(chain, id, retained);
            needs.add_again(description, extents, id, &demand, settings);
        }
    }

    /// Settles how a chain is drawn. If it `overflows`, its composite goes into its parent's overflow too.
    #[inline(always)]
    pub fn choose_form(
        &self,
        tree: &mut Tree,
        id: ChainId,
        overflows: bool,
        services: &Services<'_>,
    ) -> Result<()> {
        let (Some(needs), Some(ChainExtents { template, .. })) = (tree.needs.of_mut(id), tree.extents.of(id))
        else {
            return Ok(());
        };
        let chain = tree.builder.description().chain(id);
        let wants = Wants { is_capped: needs.is_capped, overflows, rounds: chain.is_round };
        (needs.form, needs.rounds) = match template.known_choice(wants, self.frame) {
            Some(form) => (form, wants.rounds),
            // A camera chain is too large to pay for another's corners.
            None if !(wants.is_capped || chain.camera) && self.linker(services).joins_round(template) => {
                (FormKind::Fast, true)
            }
            None => (self.linker(services).choose(template, wants)?, wants.rounds),
        };
        Ok(())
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

    pub(super) fn scheduler<'a>(&'a mut self, tree: &'a Tree) -> Scheduler<'a> {
        let Self { settings, pages, scratch, schedule, .. } = self;
        schedule.reset(tree.extents.stages.len());
        Scheduler { tree, settings, pages, scratch, schedule }
    }

    pub(super) fn emit(&mut self, tree: &Tree, is_inline: bool, services: &mut Services<'_>) -> Result<()> {
        let Self { settings, schedule, surfaces, .. } = self;
        let names_chains = !is_inline || settings.names_inline_passes;
        Emitter { tree, schedule, settings, surfaces, output: services.output, names_chains }
            .emit(services.images)?;
        schedule.kept_chains.iter().for_each(|&id| self.kept.note_copied(tree.description().chain(id)));
        Ok(())
    }
}
