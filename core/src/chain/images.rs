//! How the planner learns of images that outlive the frame.

use crate::draw::ImageKey;
use crate::effect::Identity;
use crate::error::Result;
use crate::graph::{ImageDesc, Usage};
use crate::picture::Image;
use crate::space::Affine;

/// What a stage writes for a later frame to read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HistoryImage {
    pub key: ImageKey,
    pub desc: ImageDesc,
    pub place: HistoryPlace,
}

/// What of its image a history fills, from the first texel on, and the map from those texels to the target's pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HistoryPlace {
    pub size: [u32; 2],
    pub to_target: Affine,
}

impl HistoryPlace {
    /// This many of the target's own pixels.
    pub const fn of_size(size: [u32; 2]) -> Self {
        Self { size, to_target: Affine::IDENTITY }
    }
}

pub(crate) trait Images {
    fn describe(&self, image: Image) -> Result<(ImageDesc, Usage)>;
    /// The description of an image that a chain has begun with, even if the host has released it since.
    fn desc_of(&self, image: Image) -> Result<ImageDesc> {
        Ok(self.describe(image)?.0)
    }
    fn is_target(&self, image: Image) -> bool;
    /// Makes an image for kept results, to copy to and to sample. It starts `Undefined`.
    fn create_kept_page(&mut self, desc: &ImageDesc) -> Result<ImageKey>;
    fn release_kept_page(&mut self, key: ImageKey);
    /// What this stage of an instance wrote last. It rests in [`crate::State::SAMPLED`].
    fn history(&self, identity: &Identity, stage: u8) -> Option<HistoryImage>;
    /// An image at least as large as `desc`, for what that stage writes in this frame.
    fn next_history(
        &mut self,
        identity: &Identity,
        stage: u8,
        desc: ImageDesc,
        place: HistoryPlace,
    ) -> Result<HistoryImage>;
}
