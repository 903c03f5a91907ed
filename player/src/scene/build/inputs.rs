//! Masks and textures, each of which is an image or has nodes of its own.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ppgraph::MaskMode;

use super::{Builder, Transforms};
use crate::image_file::Profile;
use crate::scene::document::{self, SideNodes};
use crate::scene::script::{Content, Node, SideNode};
use crate::scene::track::Track;
use crate::scene::{Input, Mask};

impl Builder<'_> {
    /// `around` includes the transform of the chain that has it.
    pub(super) fn mask(&mut self, mask: &document::Mask, around: Transforms) -> Result<Mask<SideNode>> {
        let input = self.input(&mask.image, &mask.nodes, around, |this, path| {
            let image = this.assets.image(&this.folder.join(path), Profile::Convert)?;
            Ok(this.index_of(image))
        })?;
        let mode = match mask.mode {
            document::MaskMode::Alpha => MaskMode::Alpha,
            document::MaskMode::Luminance => MaskMode::Luminance,
        };
        Ok(Mask { input, mode, invert: mask.invert })
    }

    /// `load` gives the index of the image at a path.
    pub(super) fn input(
        &mut self,
        image: &Option<PathBuf>,
        nodes: &Option<SideNodes>,
        around: Transforms,
        load: impl FnOnce(&mut Self, &Path) -> Result<usize>,
    ) -> Result<Input<SideNode>> {
        match (image, nodes) {
            (Some(path), None) => load(self, path).map(Input::Image),
            (None, Some(nodes)) => self.side_layer(&nodes.0, around).map(Input::SideLayer),
            _ => bail!("it has either `image` or `nodes`"),
        }
    }

    fn side_layer(&mut self, nodes: &[document::Node], around: Transforms) -> Result<SideNode> {
        if let Some(&built) = self.side_layers.get(&nodes.as_ptr()) {
            return Ok(built);
        }
        let content = Content::SideLayer { name: self.place.clone(), nodes: self.nodes(nodes, around)? };
        self.script.nodes.push(Node { visible: Track::new(true), opacity: Track::new(1.0), content });
        self.side_layers.insert(nodes.as_ptr(), self.script.nodes.len() - 1);
        Ok(self.script.nodes.len() - 1)
    }
}
