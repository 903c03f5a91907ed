//! The images of open layers. They come from the pool, and are imported into each graph that uses them.

use crate::chain::{ChainId, LayerImage, Output, ROOT, Surface, quantize};
use crate::context::engine::Engine;
use crate::context::images::Pooled;
use crate::context::target::{Imported, Outside};
use crate::draw::name;
use crate::error::Result;
use crate::format::LayerFormat;
use crate::graph::{Accesses, Layout, Stages, State, Usage};
use crate::layer::Layer;
use crate::space::{Area, Page};

/// A pooled image when it is taken up again: all that an earlier layer can have done with it.
const RECYCLED: State = State::new(
    Layout::Undefined,
    State::COLOR
        .scope
        .stages
        .union(State::DEPTH.scope.stages)
        .union(Stages::FRAGMENT_SHADER)
        .union(Stages::TRANSFER),
    Accesses::COLOR_WRITE.union(Accesses::DEPTH_WRITE).union(Accesses::TRANSFER_WRITE),
);
const READABLE: Usage = Usage::COLOR.union(Usage::SAMPLED).union(Usage::TRANSFER_SOURCE);

/// Colour, depth and resolve, and where the target's pixel 0 would be in them.
#[derive(Debug)]
pub(super) struct OpenImages {
    pub imported: Imported,
    /// None of the target's.
    pooled: [Option<Pooled>; 3],
    pub zero: [i32; 2],
}

impl OpenImages {
    pub fn of_target(imported: Imported) -> Self {
        Self { imported, pooled: [None; 3], zero: [0; 2] }
    }

    /// Images of at least this size. `more` is the usage that their colour and their depth need besides a layer's.
    pub fn acquire(
        engine: &mut Engine,
        size: [u32; 2],
        format: LayerFormat,
        more: [Usage; 2],
        zero: [i32; 2],
    ) -> Result<Self> {
        let size = quantize(size, engine.tree.screen().size, engine.planner.settings.limits.image_size);
        let mut images =
            Self { imported: Imported { images: [None; 3], size, format }, pooled: [None; 3], zero };
        let color = if format.samples > 1 { Usage::COLOR } else { READABLE };
        for (index, usage) in [color | more[0], Usage::DEPTH | more[1], READABLE].into_iter().enumerate() {
            let Some(desc) = Surface::images(images.imported.size, format)[index] else { continue };
            // The colour may come larger than it was asked for, and the others must then match it.
            let image =
                engine.store.acquire_layer(desc, usage, index > 0).inspect_err(|_| images.release(engine))?;
            engine.executor.stats.unaliased_bytes += image.bytes;
            (images.pooled[index], images.imported.size) =
                (Some(image), [image.desc.width, image.desc.height]);
            images.imported.images[index] =
                Some(Outside { key: image.key, desc: image.desc, before: RECYCLED, after: State::UNDEFINED });
        }
        Ok(images)
    }

    /// Gives them back to the pool.
    pub fn release(&self, engine: &mut Engine) {
        for image in self.pooled.iter().flatten() {
            engine.output.forget(image.key);
            engine.store.release_layer(*image);
        }
    }

    /// Brings them into the graph.
    #[inline(always)]
    pub fn import(&self, output: &mut Output, label: &str) -> LayerImage {
        LayerImage { surface: self.imported.surface(output, &name(&[label])), zero: self.zero }
    }
}

/// Images that the host draws into: the target's, or an open chain's.
#[derive(Debug)]
pub(super) struct HostLayer {
    pub chain: ChainId,
    pub images: OpenImages,
    /// The render area of its passes.
    pub area: Area<Page>,
    pub layer: Layer,
    /// Nothing of it will be seen. It only catches the draws of a host whose pipelines or viewports the parent's layer
    /// would not suit.
    pub is_sink: bool,
}

impl HostLayer {
    pub fn import(&self, output: &mut Output) -> LayerImage {
        match self.chain {
            ROOT => self.images.import(output, "target"),
            _ => self.images.import(output, "layer"),
        }
    }
}
