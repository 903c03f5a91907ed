//! The library's own images that nothing uses now, kept for the next that needs one.

use super::clock::Clock;
use crate::backend::Backend;
use crate::cache::{LAST_FRAMES, Peak};
use crate::draw::ImageKey;
use crate::error::Result;
use crate::graph::{ImageDesc, ResourceDesc, ResourceOptions, Usage};

/// An image that has been free for this many frames is let go, unless the frames of the last two moments of the host's
/// time used it.
const IDLE_FRAMES: u64 = 600;
/// Idle images may take what the busiest frame used, and this much more.
const IDLE_BYTES: u64 = 8 << 20;
/// The same for those that such frames used. They need a bound too: a paused game's window can be resized.
const RECENT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug)]
pub(in crate::context) struct Pooled {
    pub key: ImageKey,
    pub desc: ImageDesc,
    pub(super) usage: Usage,
    pub(super) options: ResourceOptions,
    pub bytes: u64,
    last_used: u64,
}

impl Pooled {
    /// A new image.
    pub(super) fn new(
        desc: ImageDesc,
        usage: Usage,
        options: ResourceOptions,
        name: &str,
        backend: &mut dyn Backend,
    ) -> Result<Self> {
        let bytes = backend.requirements(&ResourceDesc::Image(desc), usage, options)?.size;
        Ok(Self {
            key: backend.create_image(&desc, usage, options, name)?,
            desc,
            usage,
            options,
            bytes,
            last_used: 0,
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Pool {
    /// The longest idle first.
    free: Vec<Pooled>,
    peak: Peak,
}

impl Pool {
    /// Takes the smallest free image that can stand for `desc`. Unless `exact`, it may be larger.
    pub fn take(&mut self, desc: ImageDesc, usage: Usage, exact: bool) -> Option<Pooled> {
        let texels = |desc: &ImageDesc| u64::from(desc.width) * u64::from(desc.height);
        let (wanted, mut best) = (texels(&desc), None);
        let mut most = if exact { wanted } else { 4 * wanted };
        for (index, free) in self.free.iter().enumerate().rev() {
            let ImageDesc { width, height, .. } = free.desc;
            let holds = width >= desc.width && height >= desc.height && texels(&free.desc) <= most;
            if holds && free.usage == usage && free.desc == (ImageDesc { width, height, ..desc }) {
                (best, most) = (Some(index), texels(&free.desc) - 1);
                if most < wanted {
                    break;
                }
            }
        }
        Some(self.free.remove(best?))
    }

    /// Takes an image back in the frame that the clock is at.
    pub fn put(&mut self, image: Pooled, clock: &Clock) {
        self.free.push(Pooled { last_used: clock.frames, ..image });
    }

    /// Lets go of what has been idle too long, or is too much. What the last frames used stays, however much it is:
    /// the next is likely to want it all again.
    pub fn release_idle(&mut self, clock: &Clock, backend: &mut dyn Backend) {
        let size = |image: &Pooled| image.bytes.max(Peak::SMALLEST_IMAGE);
        let (mut used_bytes, mut idle_bytes) = (0, 0);
        for image in &self.free {
            match clock.frames - image.last_used {
                ..=1 => used_bytes += size(image),
                idle if idle > LAST_FRAMES => idle_bytes += size(image),
                _ => {}
            }
        }
        self.peak.note(clock.frames, used_bytes);
        if idle_bytes == 0 {
            return;
        }
        self.free.retain(|image| {
            let idle = clock.frames - image.last_used;
            let stays = idle <= LAST_FRAMES
                || (idle <= clock.recent_frames() && idle_bytes <= self.peak.bytes + RECENT_BYTES)
                || (idle <= IDLE_FRAMES && idle_bytes <= self.peak.bytes + IDLE_BYTES);
            if !stays {
                backend.release_image(image.key);
                idle_bytes -= size(image);
            }
            stays
        });
    }

    pub fn release_all(&mut self, backend: &mut dyn Backend) {
        std::mem::take(self).free.iter().for_each(|image| backend.release_image(image.key));
    }
}
