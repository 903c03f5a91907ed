//! The order in which stages get their slots, and which of them may share a page.

use super::atlas::{PAGE_SIDE, PageSizes, Shelves, padded};
use super::passes::Slot;
use crate::chain::layout::{Need, StageId};
use crate::chain::settings::MAX_FRAME_STAGES;
use crate::format::LayerFormat;

/// How a stage's slot is filled. Only stages of one kind share a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PageKind {
    /// By a quad, or as a layer whose pass is in one piece.
    Drawn,
    /// As a layer whose pass is split.
    Split,
    /// By a copy, in a pass that is no render pass.
    Copied,
}

/// A stage that waits for a slot, as a number that sorts it into its place. From the top: its level, deepest first; its
/// format; its kind; whether it has a page to itself; its height, tallest first; and the stage.
#[derive(Clone, Copy)]
pub(super) struct SlotRequest(pub u64);

impl SlotRequest {
    pub const STAGE_BITS: u32 = MAX_FRAME_STAGES.ilog2();
    const HEIGHT_BITS: u32 = 9;
    const ALONE: u64 = 1 << (Self::STAGE_BITS + Self::HEIGHT_BITS);

    #[inline(always)]
    pub fn new(
        stage: StageId,
        level: u32,
        format_number: u16,
        kind: PageKind,
        alone: bool,
        height: u32,
    ) -> Self {
        // A level is less than the number of stages.
        let mut key = u64::from(!level);
        key = key << LayerFormat::NUMBER_BITS | u64::from(format_number);
        key = key << 2 | kind as u64;
        key = key << 1 | u64::from(alone);
        key = key << Self::HEIGHT_BITS
            | u64::from(((1u32 << Self::HEIGHT_BITS) - 1).saturating_sub(height / 4));
        Self(key << Self::STAGE_BITS | u64::from(stage))
    }

    pub fn stage(self) -> StageId {
        (self.0 % (1 << Self::STAGE_BITS)) as StageId
    }

    pub fn kind(self) -> PageKind {
        match self.0 / (2 * Self::ALONE) % 4 {
            0 => PageKind::Drawn,
            1 => PageKind::Split,
            _ => PageKind::Copied,
        }
    }

    pub fn shares_with(self, other: Self) -> bool {
        self.0 & Self::ALONE == 0 && (self.0 ^ other.0) < Self::ALONE
    }
}

/// Gives slots on the next page, which is this surface, to as many of the requests as it holds. It says how many.
#[inline(never)]
pub(super) fn pack(
    requests: &[u64],
    needs: &[Need],
    pages: &PageSizes,
    surface: u32,
    slots: &mut [Slot],
) -> (Shelves, usize) {
    let stages = requests.iter().map(|&request| SlotRequest(request).stage() as usize);
    let (mut area, mut widest) = (0, 0);
    for stage in stages.clone() {
        let [width, height] = padded(needs[stage].texels.sides());
        (area, widest) = (area + u64::from(width * height), width.max(widest));
        // No page holds more, so a crowd of many pages is not summed anew for each.
        if area >= u64::from(PAGE_SIDE).pow(2) {
            break;
        }
    }
    let mut shelves = pages.shelves(area, widest);
    for (count, stage) in stages.enumerate() {
        let need = needs[stage].texels;
        let Some([x, y]) = shelves.place(padded(need.sides())) else { return (shelves, count) };
        slots[stage] = Slot { surface, zero: [x - need.min[0], y - need.min[1]] };
    }
    (shelves, requests.len())
}
