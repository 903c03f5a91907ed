//! The image for what the chains inside an open chain draw beyond its layer; [`LayerSpan`] says why there is one.
//!
//! An overflow spans its layer too, but holds nothing of use there until the layer is copied in. It grows by being
//! replaced. The old one stays until the graph that fills the new one is recorded, since that may fail.

use super::layers::{HostLayer, OpenImages};
use crate::chain::{ChainId, LayerImage, LayerSpan, Output, Start};
use crate::context::engine::Engine;
use crate::draw::name;
use crate::error::Result;
use crate::graph::Usage;
use crate::space::Area;

const NAME: &str = "overflow";

#[derive(Debug)]
struct Overflow {
    images: OpenImages,
    /// The target's pixels that it holds.
    area: Area,
}

/// A chain that is open, whether or not it has a layer.
#[derive(Debug)]
pub(super) struct OpenChain {
    pub id: ChainId,
    pub span: LayerSpan,
    /// What is wanted of its result.
    pub outside: Area,
    /// It has a layer, and its backdrop has yet to be drawn there.
    pub awaits_backdrop: bool,
    overflow: Option<Overflow>,
    /// The one that the present graph fills, to take its place.
    next_overflow: Option<Overflow>,
}

impl OpenChain {
    pub fn new(id: ChainId, span: LayerSpan) -> Self {
        Self { id, span, outside: Area::EMPTY, awaits_backdrop: false, overflow: None, next_overflow: None }
    }

    /// All that its layer and its overflow hold.
    pub fn held(&self) -> Area {
        self.next_overflow
            .as_ref()
            .or(self.overflow.as_ref())
            .map_or(self.span.stored, |overflow| overflow.area)
    }

    /// An image that has all that is drawn in `area` of its layer so far; none if that is empty. `layer` is the host's
    /// part, if it has one.
    #[inline(always)]
    pub fn gather(
        &mut self,
        engine: &mut Engine,
        layer: Option<&HostLayer>,
        area: Area,
    ) -> Result<Option<LayerImage>> {
        if area.is_empty() {
            return Ok(None);
        }
        let layer = layer.map(|layer| layer.import(&mut engine.output));
        if layer.is_some() && self.span.stored.contains(area) {
            return Ok(layer);
        }
        self.gather_in_overflow(engine, layer, area).map(Some)
    }

    #[inline(never)]
    fn gather_in_overflow(
        &mut self,
        engine: &mut Engine,
        layer: Option<LayerImage>,
        area: Area,
    ) -> Result<LayerImage> {
        let overflow = self.widened(engine, area)?;
        layer.into_iter().for_each(|layer| {
            copy(&mut engine.output, layer, overflow, self.span.stored.intersect(self.held()))
        });
        Ok(overflow)
    }

    /// Its overflow, made to hold `area` as far as an image can.
    pub fn widened(&mut self, engine: &mut Engine, area: Area) -> Result<LayerImage> {
        let area = engine.planner.settings.cap(area.union(self.held()), engine.tree.screen().size);
        let old = self.next_overflow.as_ref().or(self.overflow.as_ref());
        let old = old.map(|old| (old.images.import(&mut engine.output, &name(&[NAME])), old.area));
        // No graph asks for two areas of one chain's, so one that it has made is as large as can be.
        if let Some((image, _)) = old.filter(|(_, held)| held.contains(area) || self.next_overflow.is_some())
        {
            return Ok(image);
        }
        let (format, more) =
            (engine.tree.format(self.id).color.into(), [Usage::TRANSFER_DESTINATION, Usage::empty()]);
        let images = OpenImages::acquire(engine, area.size(), format, more, area.min.map(|start| -start))?;
        let image = self
            .next_overflow
            .insert(Overflow { images, area })
            .images
            .import(&mut engine.output, &name(&[NAME]));
        // Filtering may touch one more texel, with a weight of next to nothing.
        let cleared = Area::of_size(area.size().map(|side| side + 1));
        engine.output.begin_pass(&image.surface, cleared, &Start::CLEARED, &name(&[NAME]));
        old.into_iter().for_each(|(old, held)| copy(&mut engine.output, old, image, held.intersect(area)));
        Ok(image)
    }

    /// If the graph is `recorded`, a new overflow takes the place of the old. Otherwise it holds nothing.
    #[inline]
    pub fn end_graph(&mut self, engine: &mut Engine, recorded: bool) {
        if self.next_overflow.is_some() {
            if recorded {
                std::mem::swap(&mut self.overflow, &mut self.next_overflow);
            }
            self.next_overflow.take().inspect(|unused| unused.images.release(engine));
        }
    }

    #[inline]
    pub fn release(&self, engine: &mut Engine) {
        self.overflow.iter().chain(&self.next_overflow).for_each(|overflow| overflow.images.release(engine));
    }
}

/// Copies some of the target's pixels, which both images hold.
fn copy(output: &mut Output, from: LayerImage, to: LayerImage, pixels: Area) {
    if !pixels.is_empty() {
        let [source, destination] = [from, to].map(|image| pixels.to_texels().in_page(image.zero));
        output.begin_copies(&to.surface, destination, &name(&[NAME]));
        output.add_copy(&from.surface, source, &to.surface, destination.min);
    }
}
