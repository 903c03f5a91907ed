//! The backend, and every image that it holds from one graph to the next.

use super::clock::Clock;
use super::histories::{Histories, Version};
use super::pool::{Pool, Pooled};
use crate::backend::Backend;
use crate::chain::{HistoryImage, HistoryPlace, Images};
use crate::draw::ImageKey;
use crate::effect::Identity;
use crate::error::{Result, ensure, error};
use crate::graph::{ImageDesc, Plan, ResourceDesc, ResourceId, ResourceOptions, Usage};
use crate::picture::Image;

/// The resources of the host's open graph.
pub(in crate::context) struct Declared {
    /// Marks its handles. It starts anywhere, so that another context's do not match, and is never 0.
    pub graph: u32,
    is_open: bool,
    /// With what they may be used for; none for the library's own.
    pub resources: Vec<Option<(ResourceDesc, Usage)>>,
}

impl Declared {
    pub fn begin_graph(&mut self) {
        (self.graph, self.is_open) = (self.graph.checked_add(1).unwrap_or(1), true);
    }

    pub fn get(&self, graph: u32, resource: ResourceId) -> Option<(ResourceDesc, Usage)> {
        *self.resources.get(resource.index()).filter(|_| graph == self.graph)?
    }
}

pub(in crate::context) struct ImageStore {
    pub backend: Box<dyn Backend>,
    /// Marks this context's handles.
    pub owner: u32,
    pub declared: Declared,
    /// What the open frame draws to. None of its chains may read these.
    pub targets: [Option<ImageKey>; 3],
    pub clock: Clock,
    /// The host's images that were released while a frame was open.
    released: Vec<ImageKey>,
    pool: Pool,
    histories: Histories,
    layer_bytes: u64,
}

impl ImageStore {
    pub fn new(backend: Box<dyn Backend>, owner: u32) -> Self {
        let (targets, clock, released, pool, histories) = Default::default();
        let declared = Declared { graph: owner, is_open: false, resources: Vec::new() };
        Self { backend, owner, declared, targets, clock, released, pool, histories, layer_bytes: 0 }
    }

    /// The handle of an image that the backend has imported.
    pub fn handle(&self, key: ImageKey) -> Image {
        let format = self.backend.image(key).map(|(desc, _)| desc.format);
        Image { key, owner: self.owner, format, side_layer: None }
    }

    pub fn release(&mut self, image: Image, frame_is_open: bool) -> Result<()> {
        ensure!(image.in_graph().is_none(), InvalidHandle, "a graph's resource cannot be released");
        self.describe(image)?;
        match frame_is_open {
            true => self.released.push(image.key),
            false => self.backend.release_image(image.key),
        }
        Ok(())
    }

    /// An image that can stand for `desc`. Unless `exact`, it may be larger.
    fn acquire(&mut self, desc: ImageDesc, usage: Usage, exact: bool, name: &str) -> Result<Pooled> {
        self.pool.take(desc, usage, exact).map_or_else(
            || Pooled::new(desc, usage, ResourceOptions::default(), name, &mut *self.backend),
            Ok,
        )
    }

    pub fn acquire_layer(&mut self, desc: ImageDesc, usage: Usage, exact: bool) -> Result<Pooled> {
        let image = self.acquire(desc, usage, exact, "open layer")?;
        self.layer_bytes += image.bytes;
        Ok(image)
    }

    pub fn release_layer(&mut self, image: Pooled) {
        self.layer_bytes -= image.bytes;
        self.pool.put(image, &self.clock);
    }

    /// What the open layers take.
    pub fn layer_bytes(&self) -> u64 {
        self.layer_bytes
    }

    /// The images that the open graph writes and reads under a name.
    pub fn named_history(
        &mut self,
        name: &str,
        desc: ImageDesc,
        usage: Usage,
        options: ResourceOptions,
    ) -> Result<[&mut Version; 2]> {
        self.histories.named(name, desc, usage, options, &mut *self.backend)
    }

    /// One of an inline frame's graphs is recorded, or has failed.
    pub fn end_inline_graph(&mut self, recorded: bool) {
        self.histories.settle_writes(recorded);
    }

    /// `recorded` says that the frame's commands are whole. `plan` is its plan, if it is one graph.
    pub fn end_frame(&mut self, recorded: bool, plan: Option<&Plan>) {
        self.targets = [None; 3];
        if std::mem::take(&mut self.declared.is_open) {
            self.declared.resources.clear();
            self.histories.end_graph(plan.filter(|_| recorded), &mut *self.backend);
        }
        self.histories.end_frame(recorded, &mut self.pool, &self.clock);
        self.clock.frames += 1;
        self.released.drain(..).for_each(|key| self.backend.release_image(key));
        self.pool.release_idle(&self.clock, &mut *self.backend);
    }

    /// Lets go of all the library's own images. No frame is open.
    pub fn trim(&mut self) {
        self.pool.release_all(&mut *self.backend);
        self.histories.release_all(&mut *self.backend);
    }
}

fn history_image(Version { image, place, .. }: Version) -> HistoryImage {
    HistoryImage { key: image.key, desc: image.desc, place }
}

impl Images for ImageStore {
    fn describe(&self, image: Image) -> Result<(ImageDesc, Usage)> {
        if let Some(resource) = image.in_graph() {
            let is_image = image.side_layer.is_none();
            ensure!(is_image, InvalidArgument, "a side layer can only be a mask, or a texture of an effect");
            return match self.declared.get(image.owner, resource) {
                Some((ResourceDesc::Image(desc), usage)) => Ok((desc, usage)),
                Some(_) => Err(error!(InvalidHandle, "a graph's buffer is given as an image")),
                None => Err(error!(InvalidHandle, "the handle is stale: the image is of another graph")),
            };
        }
        let alive = image.owner == self.owner && !self.released.contains(&image.key);
        let found = self.backend.image(image.key).filter(|_| alive);
        found.ok_or_else(|| error!(InvalidHandle, "the image was released, or belongs to another context"))
    }

    fn desc_of(&self, image: Image) -> Result<ImageDesc> {
        Ok(self.backend.image(image.key).map_or_else(|| self.describe(image), Ok)?.0)
    }

    fn is_target(&self, image: Image) -> bool {
        self.targets.contains(&Some(image.key))
    }

    fn create_kept_page(&mut self, desc: &ImageDesc) -> Result<ImageKey> {
        // OpenGL may have to copy by drawing.
        self.backend.create_image(
            desc,
            Usage::COLOR | Usage::SAMPLED | Usage::TRANSFER_DESTINATION,
            ResourceOptions::default(),
            "kept results",
        )
    }

    fn release_kept_page(&mut self, key: ImageKey) {
        self.backend.release_image(key);
    }

    fn history(&self, identity: &Identity, stage: u8) -> Option<HistoryImage> {
        self.histories.last_of_effect(identity, stage).map(history_image)
    }

    fn next_history(
        &mut self,
        identity: &Identity,
        stage: u8,
        desc: ImageDesc,
        place: HistoryPlace,
    ) -> Result<HistoryImage> {
        let next = Version::new(self.acquire(desc, Usage::COLOR | Usage::SAMPLED, false, "history")?, place);
        self.histories.set_next_of_effect(identity, stage, next, &self.clock);
        Ok(history_image(next))
    }
}
