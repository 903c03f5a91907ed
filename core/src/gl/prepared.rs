//! The objects of the latest job, as the walk finds them.

use super::api::Api;
use super::filtering::is_left_to_program;
use super::images::{Image, Images};
use super::passes::Pass;
use super::programs::{Linked, LinkedForms};
use crate::draw::{ImageKey, Texture, TextureImage};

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
    /// For each pipeline, its filtering form if any of its quads needs that. Mostly the list is empty.
    pub filtering: Vec<Option<Linked>>,
}

impl Prepared {
    pub fn texture(&self, texture: &Texture) -> ImageKey {
        match texture.image {
            TextureImage::Resource(resource) => self.images[resource.index()],
            TextureImage::Resting(key) => key,
        }
    }

    /// The image of one of a quad's textures, if its program has to filter it.
    pub fn left_to_program<'a>(&self, api: &Api, images: &'a Images, texture: &Texture) -> Option<&'a Image> {
        images.get(self.texture(texture)).ok().filter(|image| is_left_to_program(api, texture, image))
    }

    /// Whether a quad with these textures needs the filtering form of its program.
    pub fn needs_filtering(&self, api: &Api, images: &Images, textures: &[Texture]) -> bool {
        textures.iter().any(|texture| self.left_to_program(api, images, texture).is_some())
    }
}
