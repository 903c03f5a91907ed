//! The order in which stages get their slots, and which of them may share a page.

use crate::chain::layout::StageId;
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
    const STAGE_BITS: u32 = MAX_FRAME_STAGES.ilog2();
    const HEIGHT_BITS: u32 = 9;
    const ALONE: u64 = 1 << (Self::STAGE_BITS + Self::HEIGHT_BITS);

    pub fn new(
        stage: StageId,
        level: u32,
        format_number: u16,
        kind: PageKind,
        alone: bool,
        height: u32,
    ) -> Self {
        let down = |value: u32, bits: u32| u64::from(((1u32 << bits) - 1).saturating_sub(value));
        let mut key = down(level, Self::STAGE_BITS);
        key = key << LayerFormat::NUMBER_BITS | u64::from(format_number);
        key = key << 2 | kind as u64;
        key = key << 1 | u64::from(alone);
        key = key << Self::HEIGHT_BITS | down(height / 4, Self::HEIGHT_BITS);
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
