//! The images of open layers. They come from the pool, and are imported into each graph that uses them.

use std::sync::LazyLock;

use crate::chain::{ChainId, LayerImage, Output, Outside, ROOT, Surface, quantize};
use crate::context::engine::Engine;
use crate::context::images::Pooled;
use crate::context::target::Imported;
use crate::draw::{Name, name};
use crate::error::Result;
use crate::format::LayerFormat;
use crate::graph::{Accesses, ImageDesc, Layout, Stages, State, Usage};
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

/// Colour, depth and resolve.
#[derive(Debug)]
enum Attachments {
    Target([Option<Outside>; 3]),
    Pooled([Option<Pooled>; 3]),
}

/// The images of a layer or of an overflow.
#[derive(Debug)]
pub(super) struct OpenImages {
    attachments: Attachments,
    pub size: [u32; 2],
    pub format: LayerFormat,
    /// Where the target's pixel 0 would be in them.
    pub zero: [i32; 2],
}

impl OpenImages {
    pub fn of_target(Imported { images, size, format }: Imported) -> Self {
        Self { attachments: Attachments::Target(images), size, format, zero: [0; 2] }
    }

    /// Images of at least this size. `more` is the usage that their colour and their depth need besides a layer's.
    #[inline(always)]
    pub fn acquire(
        engine: &mut Engine,
        size: [u32; 2],
        format: LayerFormat,
        more: [Usage; 2],
        zero: [i32; 2],
    ) -> Result<Self> {
        let size = quantize(size, engine.tree.screen().size, engine.planner.settings.limits.image_size);
        let usage = if format.samples > 1 { Usage::COLOR } else { READABLE } | more[0];
        let desc = ImageDesc { samples: format.samples, ..ImageDesc::new(size[0], size[1], format.color) };
        // The colour may come larger than it was asked for, and the others must then match it.
        let color = acquire(engine, desc, usage, false)?;
        let (size, mut images) = ([color.desc.width, color.desc.height], [Some(color), None, None]);
        if format.depth.is_some() || format.samples > 1 {
            for (index, usage) in [(1, Usage::DEPTH | more[1]), (2, READABLE)] {
                let image =
                    Surface::images(size, format)[index].map(|desc| acquire(engine, desc, usage, true));
                images[index] = image.transpose().inspect_err(|_| release(&images, engine))?;
            }
        }
        Ok(Self { attachments: Attachments::Pooled(images), size, format, zero })
    }

    /// Gives them back to the pool.
    pub fn release(&self, engine: &mut Engine) {
        if let Attachments::Pooled(images) = &self.attachments {
            release(images, engine);
        }
    }

    /// Brings them into the graph.
    #[inline(always)]
    pub fn import(&self, output: &mut Output, label: &Name) -> LayerImage {
        let mut import = |index: usize| match &self.attachments {
            Attachments::Target(images) => images[index].as_ref().map(|image| output.import(image, label)),
            Attachments::Pooled(images) => images[index].as_ref().map(|&Pooled { key, desc, .. }| {
                output.import(&Outside { key, desc, before: RECYCLED, after: State::UNDEFINED }, label)
            }),
        };
        let (color, depth, resolve) = (import(0), import(1), import(2));
        LayerImage {
            surface: Surface { color, depth, resolve, size: self.size, format: self.format },
            zero: self.zero,
        }
    }
}

#[inline(always)]
fn acquire(engine: &mut Engine, desc: ImageDesc, usage: Usage, exact: bool) -> Result<Pooled> {
    let image = engine.store.acquire_layer(desc, usage, exact)?;
    engine.executor.stats.unaliased_bytes += image.bytes;
    Ok(image)
}

fn release(images: &[Option<Pooled>; 3], engine: &mut Engine) {
    for image in images.iter().flatten() {
        engine.output.forget(image.key);
        engine.store.release_layer(*image);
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
        static NAMES: LazyLock<[Name; 2]> = LazyLock::new(|| ["layer", "target"].map(|label| name(&[label])));
        self.images.import(output, &NAMES[usize::from(self.chain == ROOT)])
    }
}
