//! The images that hold kept results. Small results share one, so that they can be instances of one draw.

use etagere::{AllocId, AtlasAllocator, size2};
use slotmap::SlotMap;

use crate::chain::images::Images;
use crate::chain::settings::Settings;
use crate::draw::ImageKey;
use crate::error::Result;
use crate::format::Format;
use crate::graph::ImageDesc;

/// The sizes that a shared page can have.
const SIZES: [[u32; 2]; 5] = [[256; 2], [512; 2], [1024; 2], [2048, 1024], [2048; 2]];
/// A result of this many texels has a page of its own size.
const LARGE: u64 = 512 * 1024;
/// An empty page waits so many frames for a new result, since what has just changed will mostly stand still again.
const EMPTY_FRAMES: u64 = 120;

slotmap::new_key_type! {
    struct PageId;
}

/// A page, as one frame finds it.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct KeptPage {
    pub key: ImageKey,
    pub desc: ImageDesc,
    /// No earlier frame has written it. Any other rests in [`crate::State::SAMPLED`] between frames.
    pub is_blank: bool,
    /// This frame has.
    pub is_written: bool,
}

/// Where a result's first texel is.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) struct KeptPlace {
    pub page: KeptPage,
    pub corner: [i32; 2],
}

/// The claim on a part of a page. It has to be [freed](Pages::free).
#[derive(Debug)]
pub(super) struct Claim {
    page: PageId,
    id: AllocId,
    corner: [i32; 2],
}

struct Page {
    state: KeptPage,
    allocator: AtlasAllocator,
    /// The frames that it has been empty for.
    empty_frames: u64,
}

#[derive(Default)]
pub(super) struct Pages {
    pages: SlotMap<PageId, Page>,
    pub bytes: u64,
}

fn texels([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

fn bytes_of(size: [u32; 2], format: Format) -> u64 {
    texels(size) * u64::from(format.texel_bytes())
}

impl Pages {
    /// Finds room for a result; none if that would pass the budget. `expected` is the texels of all the results that the
    /// frame is known to bring, for which a new page leaves room.
    pub fn claim(
        &mut self,
        size: [u32; 2],
        format: Format,
        expected: u64,
        settings: &Settings,
        images: &mut dyn Images,
    ) -> Result<Option<Claim>> {
        let claim_on = |page: PageId, own: &mut Page| {
            let found = own.allocator.allocate(size2(size[0] as i32, size[1] as i32))?;
            Some(Claim { page, id: found.id, corner: found.rectangle.min.to_array() })
        };
        let mut suitable = self.pages.iter_mut().filter(|(_, page)| page.state.desc.format == format);
        if let Some(claim) = suitable.find_map(|(id, page)| claim_on(id, page)) {
            return Ok(Some(claim));
        }

        let (room, longest) = (settings.kept_budget.saturating_sub(self.bytes), settings.limits.image_size);
        let fits = |page: &[u32; 2]| {
            (0..2).all(|axis| (size[axis]..=longest).contains(&page[axis])) && bytes_of(*page, format) <= room
        };
        // Each page is at least as large as all before it, so that there are few.
        let wanted = (expected + expected / 4).max(self.bytes / u64::from(format.texel_bytes()));
        let mut shared = SIZES.into_iter().filter(|page| texels(size) < LARGE && fits(page));
        let shared = shared.clone().find(|&page| texels(page) >= wanted).or_else(|| shared.next_back());
        let Some([width, height]) = shared.or(Some(size).filter(fits)) else { return Ok(None) };

        let desc = ImageDesc::new(width, height, format);
        let state =
            KeptPage { key: images.create_kept_page(&desc)?, desc, is_blank: true, is_written: false };
        self.bytes += bytes_of([width, height], format);
        let allocator = AtlasAllocator::new(size2(width as i32, height as i32));
        let id = self.pages.insert(Page { state, allocator, empty_frames: 0 });
        Ok(claim_on(id, &mut self.pages[id]))
    }

    pub fn place(&self, claim: &Claim) -> KeptPlace {
        KeptPlace { page: self.pages[claim.page].state, corner: claim.corner }
    }

    /// A graph that copies to it is recorded.
    pub fn note_written(&mut self, claim: &Claim) {
        self.pages[claim.page].state.is_written = true;
    }

    pub fn is_any_written(&self) -> bool {
        self.pages.values().any(|page| page.state.is_written)
    }

    /// A later copy may take its place at once: the graphs order that after every read so far.
    pub fn free(&mut self, claim: Claim) {
        self.pages[claim.page].allocator.deallocate(claim.id);
    }

    /// Lets go of the pages that have long been empty, or if room `is_short` of all that are.
    pub fn end_frame(&mut self, is_short: bool, images: &mut dyn Images) {
        self.pages.retain(|_, Page { state, allocator, empty_frames }| {
            state.is_blank &= !std::mem::take(&mut state.is_written);
            *empty_frames = if allocator.is_empty() { *empty_frames + 1 } else { 0 };
            let stays = *empty_frames <= if is_short { 0 } else { EMPTY_FRAMES };
            if !stays {
                images.release_kept_page(state.key);
                self.bytes -= bytes_of([state.desc.width, state.desc.height], state.desc.format);
            }
            stays
        });
    }

    /// Lets go of every page. All claims are void.
    pub fn release_all(&mut self, images: &mut dyn Images) {
        std::mem::take(self).pages.values().for_each(|page| images.release_kept_page(page.state.key));
    }
}
