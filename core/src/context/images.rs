//! Images that outlive a graph: the host's, and those that the library keeps for open layers and for history.

use std::sync::Arc;

use foldhash::HashMap;

use super::clock::Clock;
use crate::backend::Backend;
use crate::cache::{LAST_FRAMES, Peak};
use crate::chain::{Images, Kept};
use crate::draw::ImageKey;
use crate::effect::Identity;
use crate::error::{Result, ensure, error};
use crate::graph::{ImageDesc, ResourceDesc, ResourceId, Usage};
use crate::picture::Image;
use crate::space::Area;

/// A kept image that has been free for this many frames is let go, unless the last two pictures used it.
const IDLE_FRAMES: u64 = 600;
/// Idle images may take what the busiest frame used, and this much more.
const IDLE_BYTES: u64 = 8 << 20;
/// The same for those that the last two pictures used. They need a bound too: a paused game's window can be resized.
const RECENT_BYTES: u64 = 64 << 20;
/// A history that has not been written for this many pictures is forgotten.
const HISTORY_PICTURES: u64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pooled {
    pub key: ImageKey,
    pub desc: ImageDesc,
    usage: Usage,
    pub bytes: u64,
    last_used: u64,
}

#[derive(Debug)]
struct History {
    /// Held so that no other instance gets its address.
    identity: Identity,
    last: Option<(Pooled, Area)>,
    next: Option<(Pooled, Area)>,
    /// The picture of the latest write.
    written: u64,
}

/// The resources of the host's open graph.
pub(super) struct Declared {
    /// Marks its handles. It starts anywhere, so that another context's do not match, and is never 0.
    pub graph: u32,
    /// With what they may be used for; none for the library's own.
    pub resources: Vec<Option<(ResourceDesc, Usage)>>,
}

impl Declared {
    pub fn begin_graph(&mut self) {
        self.graph = self.graph.checked_add(1).unwrap_or(1);
    }

    pub fn get(&self, graph: u32, resource: ResourceId) -> Option<(ResourceDesc, Usage)> {
        *self.resources.get(resource.index()).filter(|_| graph == self.graph)?
    }
}

pub(super) struct ImageStore {
    pub backend: Box<dyn Backend>,
    /// Marks this context's handles.
    pub owner: u32,
    pub declared: Declared,
    /// What the open frame draws to.
    pub targets: [Option<ImageKey>; 3],
    /// Images that were released while a frame was open.
    released: Vec<ImageKey>,
    /// Kept images that nothing uses, the longest idle first.
    free: Vec<Pooled>,
    /// Those that are free once the frame ends.
    spent: Vec<Pooled>,
    layer_bytes: u64,
    histories: HashMap<(usize, u8), History>,
    pub clock: Clock,
    peak: Peak,
}

impl ImageStore {
    pub fn new(backend: Box<dyn Backend>, owner: u32) -> Self {
        let (released, free, spent, histories) = Default::default();
        Self {
            backend,
            owner,
            declared: Declared { graph: owner, resources: Vec::new() },
            targets: [None; 3],
            released,
            free,
            spent,
            layer_bytes: 0,
            histories,
            clock: Clock::default(),
            peak: Peak::default(),
        }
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

    /// The smallest free image that can stand for `desc`, or a new one. Unless `exact`, it may be larger.
    fn acquire(&mut self, desc: ImageDesc, usage: Usage, exact: bool, name: &str) -> Result<Pooled> {
        let texels = |desc: &ImageDesc| u64::from(desc.width) * u64::from(desc.height);
        let suits = |free: &Pooled| {
            let ImageDesc { width, height, .. } = free.desc;
            let holds =
                width >= desc.width && height >= desc.height && texels(&free.desc) <= 4 * texels(&desc);
            free.usage == usage
                && if exact {
                    free.desc == desc
                } else {
                    holds && free.desc == ImageDesc { width, height, ..desc }
                }
        };
        let candidates = self.free.iter().enumerate().rev().filter(|(_, free)| suits(free));
        if let Some((index, _)) = candidates.min_by_key(|(_, free)| texels(&free.desc)) {
            return Ok(Pooled { last_used: self.clock.frames, ..self.free.remove(index) });
        }
        let bytes = self.backend.requirements(&ResourceDesc::Image(desc), usage)?.size;
        Ok(Pooled {
            key: self.backend.create_image(&desc, usage, name)?,
            desc,
            usage,
            bytes,
            last_used: self.clock.frames,
        })
    }

    pub fn acquire_layer(&mut self, desc: ImageDesc, usage: Usage, exact: bool) -> Result<Pooled> {
        let image = self.acquire(desc, usage, exact, "open layer")?;
        self.layer_bytes += image.bytes;
        Ok(image)
    }

    pub fn release_layer(&mut self, image: Pooled) {
        self.layer_bytes -= image.bytes;
        self.free.push(image);
    }

    /// What the open layers take.
    pub fn layer_bytes(&self) -> u64 {
        self.layer_bytes
    }

    pub fn end_frame(&mut self, recorded: bool) {
        self.targets = [None; 3];
        let Self { histories, spent, clock, .. } = self;
        histories.retain(|_, history| {
            let next = history.next.take();
            let replaced =
                if recorded && next.is_some() { std::mem::replace(&mut history.last, next) } else { next };
            let dropped = Arc::strong_count(&history.identity) == 1;
            let expired =
                history.last.take_if(|_| dropped || clock.pictures - history.written >= HISTORY_PICTURES);
            spent.extend(replaced.into_iter().chain(expired).map(|(image, _)| image));
            history.last.is_some()
        });
        self.free.extend(spent.drain(..).map(|image| Pooled { last_used: clock.frames, ..image }));
        self.clock.frames += 1;
        self.release_idle();
        self.released.drain(..).for_each(|key| self.backend.release_image(key));
    }

    /// What the last frames used stays, however much it is: the next is likely to want it all again.
    fn release_idle(&mut self) {
        let Self { free, released, clock, peak, .. } = self;
        let size = |image: &Pooled| image.bytes.max(Peak::SMALLEST_IMAGE);
        let (mut used_bytes, mut idle_bytes) = (0, 0);
        for image in &*free {
            match clock.frames - image.last_used {
                ..=1 => used_bytes += size(image),
                idle if idle > LAST_FRAMES => idle_bytes += size(image),
                _ => {}
            }
        }
        peak.note(clock.frames, used_bytes);
        if idle_bytes == 0 {
            return;
        }
        free.retain(|image| {
            let idle = clock.frames - image.last_used;
            let stays = idle <= LAST_FRAMES
                || (idle <= clock.recent_frames() && idle_bytes <= peak.bytes + RECENT_BYTES)
                || (idle <= IDLE_FRAMES && idle_bytes <= peak.bytes + IDLE_BYTES);
            if !stays {
                released.push(image.key);
                idle_bytes -= size(image);
            }
            stays
        });
    }

    /// Lets go of every kept image. No frame is open.
    pub fn trim(&mut self) {
        self.peak = Peak::default();
        let histories = std::mem::take(&mut self.histories).into_values().filter_map(|history| history.last);
        for image in std::mem::take(&mut self.free).into_iter().chain(histories.map(|(image, _)| image)) {
            self.backend.release_image(image.key);
        }
    }
}

fn kept((image, area): (Pooled, Area)) -> Kept {
    Kept { key: image.key, desc: image.desc, area }
}

impl Images for ImageStore {
    fn has_half_floats(&self) -> bool {
        self.backend.has_half_float_layers()
    }

    fn describe(&self, image: Image) -> Result<(ImageDesc, Usage)> {
        if let Some(resource) = image.in_graph() {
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

    fn shape(&self, image: Image) -> Result<ImageDesc> {
        Ok(self.backend.image(image.key).map_or_else(|| self.describe(image), Ok)?.0)
    }

    fn is_target(&self, image: Image) -> bool {
        self.targets.contains(&Some(image.key))
    }

    fn history(&mut self, identity: &Identity, stage: u8) -> Option<Kept> {
        self.histories.get(&(Arc::as_ptr(identity).addr(), stage))?.last.map(kept)
    }

    fn keep(&mut self, identity: &Identity, stage: u8, desc: ImageDesc, area: Area) -> Result<Kept> {
        let next = (self.acquire(desc, Usage::COLOR | Usage::SAMPLED, false, "history")?, area);
        let history = self.histories.entry((Arc::as_ptr(identity).addr(), stage));
        let history = history.or_insert_with(|| History {
            identity: identity.clone(),
            last: None,
            next: None,
            written: 0,
        });
        history.written = self.clock.pictures;
        // An instance that is drawn twice in a frame keeps the later result.
        self.spent.extend(history.next.replace(next).map(|(image, _)| image));
        Ok(kept(next))
    }
}
