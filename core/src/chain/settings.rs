//! What frames are planned within.

use super::desc::Optimizations;
use crate::draw::Limits;
use crate::space::Area;

/// The most chains that can be open at once.
pub(super) const MAX_DEPTH: usize = 256;
/// The most chains in a frame.
pub(super) const MAX_CHAINS: usize = 100_000;
/// The most effects in one of a chain's lists.
pub const MAX_EFFECTS: usize = 64;
/// The most side layers of one chain.
pub const MAX_SIDE_LAYERS: u8 = 8;
/// The most stages of all a frame's chains, before culling and fusion.
pub(super) const MAX_FRAME_STAGES: usize = 1 << 20;
/// The most draws of the host's in a frame.
pub(super) const MAX_DRAWS: usize = 1 << 24;

/// A stage's image may have this many texels, or twice the target's. A larger one is cut down to the target and
/// [`MARGIN`] pixels around it.
const MAX_TEXELS: u64 = 4096 * 4096;
const MARGIN: u32 = 1024;

/// They hold for as long as a context lives.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settings {
    pub optimizations: Optimizations,
    pub limits: Limits,
    /// The bytes that layers may take at once. It is soft: a single chain may take more.
    pub budget: u64,
    /// The bytes that kept results may take.
    pub kept_budget: u64,
    /// What would be kept is drawn, read back and compared instead.
    pub checks_versions: bool,
    /// Whether images of half floats can be drawn to and filtered.
    pub has_half_floats: bool,
    /// Whether images of one 8-bit channel can.
    pub has_one_channel: bool,
    /// Whether a debugger, timings or the verifier will show the names of an inline frame's passes. Nothing else can.
    pub names_inline_passes: bool,
}

impl Settings {
    pub(super) fn has(&self, optimization: Optimizations) -> bool {
        self.optimizations.contains(optimization)
    }

    /// As much of `area` as one image can hold, in a frame whose target has this size.
    #[inline]
    pub fn cap<S: Copy>(&self, area: Area<S>, target: [u32; 2]) -> Area<S> {
        let fits = area.size().iter().all(|&side| side <= self.limits.image_size)
            && (area.count() <= MAX_TEXELS || area.count() <= 2 * Area::<S>::of_size(target).count());
        if fits { area } else { area.clamp_to(self.surroundings(target)) }
    }

    /// Whether an image can hold an area that is not empty, with all that a blur's stages add around it.
    #[inline]
    pub(super) fn has_room_around<S: Copy>(&self, area: Area<S>) -> bool {
        const BLUR_MARGIN: u32 = 128;
        let longest = self.limits.image_size.min(MAX_TEXELS.isqrt() as u32);
        area.sides().iter().all(|&side| side + BLUR_MARGIN <= longest)
    }

    /// The target, and as much of a margin around it as an image can hold.
    pub(super) fn surroundings<S: Copy>(&self, target: [u32; 2]) -> Area<S> {
        let room = |side: u32| MARGIN.min(self.limits.image_size.saturating_sub(side) / 2) as i32;
        Area::of_size(target).grow(target.map(room))
    }
}
