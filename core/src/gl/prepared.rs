//! The objects of the latest job, as the walk finds them.

use super::api::Api;
use super::filtering::is_left_to_program;
use super::images::{Image, Images};
use super::passes::Pass;
use super::programs::{Linked, LinkedForms};
use crate::draw::{ImageKey, Texture, TextureImage};

/// The variant of one pipeline's program that filters the textures whose bits are set in `units`.
#[derive(Clone, Copy)]
pub(super) struct Variant {
    pub pipeline: u32,
    pub units: u8,
    pub linked: Linked,
}

/// The objects of the latest job.
#[derive(Default)]
pub(super) struct Prepared {
    /// One for each of the graph's resources; null if it is unused.
    pub images: Vec<ImageKey>,
    /// Likewise, while the steps are prepared: whether nothing in it is of value yet.
    pub undefined: Vec<bool>,
    /// One for each step; empty unless it is a render pass.
    pub passes: Vec<Pass>,
    /// One for each pipeline.
    pub programs: Vec<LinkedForms>,
    /// For each pipeline, whether its quads repeat.
    pub repeated: Vec<bool>,
    /// Those that take a pipeline's place for some of its quads. Mostly there are none.
    pub variants: Vec<Variant>,
}

impl Prepared {
    pub fn texture(&self, texture: &Texture) -> ImageKey {
        match texture.image {
            TextureImage::Resource(resource) => self.images[resource.index()],
            TextureImage::Resting(key) => key,
        }
    }

    /// The units and images of those of a quad's textures that its program has to filter.
    pub fn left_to_program<'a>(
        &'a self,
        api: &'a Api,
        images: &'a Images,
        textures: &'a [Texture],
    ) -> impl Iterator<Item = (u8, &'a Image)> {
        (0..).zip(textures).filter_map(|(unit, texture)| {
            let image = images.get(self.texture(texture)).ok()?;
            is_left_to_program(api, texture, image).then_some((unit, image))
        })
    }

    /// The same units, as bits.
    pub fn units_left_to_program(&self, api: &Api, images: &Images, textures: &[Texture]) -> u8 {
        self.left_to_program(api, images, textures).fold(0, |units, (unit, _)| units | 1 << unit)
    }

    pub fn variant(&self, pipeline: u32, units: u8) -> Option<Linked> {
        let found =
            self.variants.iter().find(|variant| (variant.pipeline, variant.units) == (pipeline, units));
        found.map(|variant| variant.linked)
    }
}
