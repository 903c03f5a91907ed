//! What is remembered of each of the host's ids, and what a frame does about it.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::check::Baseline;
use super::fingerprint::Fingerprinter;
use super::pages::{Claim, Pages};
use super::retained::{Retained, Retention, Storing};
use super::still::{Memo, Still, StillQuad};
use crate::cache::SWEEP_PERIOD;
use crate::chain::desc::ChainDesc;
use crate::chain::description::{Chain, ChainId, Description, title};
use crate::chain::images::Images;
use crate::chain::screen::Screen;
use crate::chain::settings::{MAX_CHAINS, MAX_EFFECTS, Settings};
use crate::draw::{Name, Subject};
use crate::error::{Result, error};
use crate::format::Format;
use crate::space::Area;

/// A checkpoint is kept once its fingerprint has come again so many times, so that what always changes costs no copy.
const STILL_FRAMES: u8 = 2;
/// The frames that a still chain takes to be drawn from a kept result: one for its version, one for its fingerprint, those
/// in which that comes again, and the one itself.
pub(crate) const FRAMES_UNTIL_KEPT: u8 = STILL_FRAMES + 3;
/// After one has found no room, it is not tried again for so many frames.
const RETRY_FRAMES: u64 = 30;
/// An id that no frame has had for so long is forgotten.
const IDLE_FRAMES: u64 = 600;
/// After so many frames without it, a chain's pipeline may be gone, which only linking it again would tell.
const STILL_GAP: u64 = 8;
const MAX_RECORDS: usize = 2 * MAX_CHAINS;

#[derive(Clone, Copy, Debug)]
struct Checkpoint {
    fingerprint: u64,
    /// How many times in a row it has come again.
    still: u8,
}

#[derive(Debug)]
struct Kept {
    effects: u8,
    fingerprint: u64,
    claim: Claim,
    memo: Option<Box<Memo>>,
}

#[derive(Debug, Default)]
struct Record {
    /// The latest frame that had the id, with the name and the number of its chain there.
    seen: u64,
    name: Name,
    number: ChainId,
    version: u64,
    has_children: bool,
    /// One for each number of effects, as far as their fingerprints could be taken.
    checkpoints: Vec<Checkpoint>,
    kept: Option<Kept>,
    /// What this frame is to copy, in its place.
    next: Option<Kept>,
    /// The latest frames that drew from it and that stored it, and the first that may ask for room again.
    drawn: u64,
    stored: u64,
    retry: u64,
    /// Only if versions are checked. The flag says that a chain inside has been found at fault.
    baseline: Option<Box<Baseline>>,
    holds_fault: bool,
}

impl Record {
    fn drop_results(&mut self, pages: &mut Pages) {
        self.kept.take().into_iter().chain(self.next.take()).for_each(|kept| pages.free(kept.claim));
    }

    /// Notes the fingerprint of the checkpoint after so many effects. Those before it are noted.
    fn note(&mut self, effects: usize, fingerprint: u64) {
        match self.checkpoints.get_mut(effects) {
            Some(known) if known.fingerprint == fingerprint => known.still = known.still.saturating_add(1),
            Some(known) => *known = Checkpoint { fingerprint, still: 0 },
            None => self.checkpoints.push(Checkpoint { fingerprint, still: 0 }),
        }
    }
}

#[derive(Default)]
pub(in crate::chain) struct KeptResults {
    records: HashMap<u64, Record>,
    pages: Pages,
    seed: RandomState,
    /// Counts frames from 1.
    frame: u64,
    /// The ids that have a `next` in this frame, and those of them that the present graph copies.
    claimed: Vec<u64>,
    copied: Vec<u64>,
    /// The texels of the checkpoints that this frame means to store, and whether any has found no room.
    expected: u64,
    is_short: bool,
    /// The chains of this frame that were drawn from a kept result.
    pub reused: u32,
}

/// Whether a chain can be drawn from the checkpoint after so many of its effects, and gains by that.
fn can_keep(description: &Description, chain: &Chain, effects: usize) -> bool {
    let (before, after) = description.uses_in(&chain.effects).split_at(effects);
    // A checkpoint is one image at full resolution, in the format of the chain's stages.
    let last_stage = before.last().and_then(|used| used.effect.resolved().stages.last());
    let is_whole =
        last_stage.is_none_or(|stage| stage.format.is_none() && (stage.downscale == 0 || after.is_empty()));
    let looks_back = after
        .iter()
        .map(|used| used.effect.resolved())
        .any(|it| it.reads_depth || (it.reads_original && effects > 0));
    // An image that is only recoloured is one draw as it is.
    let gains = chain.source.is_none() || before.iter().any(|used| !used.effect.resolved().only_recolors);
    // What lies under a backdrop is no part of a fingerprint.
    is_whole && !looks_back && gains && chain.backdrop.is_empty()
}

impl KeptResults {
    pub fn begin_frame(&mut self) {
        (self.frame, self.expected, self.reused) = (self.frame + 1, 0, 0);
    }

    pub fn bytes(&self) -> u64 {
        self.pages.bytes
    }

    /// Hears of an outermost chain with an id as it begins, to be the one with the number `id`. If it is still, it is added to
    /// the tree's, and this gives its index there.
    #[inline]
    pub fn find_still(
        &mut self,
        (desc, opacity): (&ChainDesc<'_>, f32),
        id: ChainId,
        screen: &Screen,
        retained: &mut Retained,
    ) -> Option<u32> {
        let record = self.records.get_mut(&desc.id).filter(|record| record.seen != self.frame)?;
        let kept = record.kept.as_mut().filter(|_| !screen.is_dynamic && !record.has_children)?;
        let screen = *retained.screen.get_or_insert_with(|| {
            let mut hasher = self.seed.build_hasher();
            screen.hash_into(&mut hasher);
            (screen.format, screen.layer_format).hash(&mut hasher);
            hasher.finish()
        });
        let Some(memo) = kept.memo.as_deref().filter(|memo| memo.has_heard(desc, opacity, screen)) else {
            match Memo::suits(desc) && desc.effects.len() <= MAX_EFFECTS {
                true => kept.memo.get_or_insert_default().hear(desc, opacity, screen),
                false => kept.memo = None,
            }
            return None;
        };
        let Some(quad) = memo.quad().filter(|_| self.frame - record.drawn <= STILL_GAP) else {
            retained.settled.push(id);
            return None;
        };
        retained.stills.push(Still { quad: quad.clone(), page: self.pages.place(&kept.claim).page });
        retained.open_still = Some(desc.id);
        (record.seen, record.drawn, record.number) = (self.frame, self.frame, id);
        self.reused += 1;
        Some(retained.stills.len() as u32 - 1)
    }

    /// The open chain is not still after all. This takes that back, and hands what the host said of it to `describe`.
    #[cold]
    pub fn wake(
        &mut self,
        name: &str,
        retained: &mut Retained,
        describe: impl FnOnce(&ChainDesc<'_>, f32) -> Result<()>,
    ) -> Result<()> {
        let record = retained.open_still.take().and_then(|id| self.records.get_mut(&id));
        let record = record.expect("a still chain has a record");
        let memo = record.kept.as_mut().and_then(|kept| kept.memo.as_mut()).expect("and a memo");
        retained.stills.pop();
        (record.seen, self.reused) = (self.frame - 1, self.reused - 1);
        memo.forget_quad();
        memo.repeat(name, describe)
    }

    /// Remembers the quad that a [settled](Retained::settled) chain has come to.
    pub fn remember(&mut self, chain: &Chain, quad: StillQuad, uniforms: &[f32]) {
        let kept = self.records.get_mut(&chain.host_id).and_then(|record| record.kept.as_mut());
        if let Some(memo) = kept.and_then(|kept| kept.memo.as_mut()) {
            memo.set_quad(quad, uniforms);
        }
    }

    /// This frame means to store a checkpoint of so many texels.
    pub fn note_coming(&mut self, texels: u64) {
        self.expected += texels.min(1 << 20);
    }

    /// Looks up a chain that has an id, and whose layer has the pixels `region`. If it `is_open`, the chains inside it
    /// are yet to come.
    pub fn recall(
        &mut self,
        description: &Description,
        id: ChainId,
        region: Area,
        is_open: bool,
        retained: &mut Retained,
    ) -> Result<Retention> {
        let chain = description.chain(id);
        if self.records.len() >= MAX_RECORDS && !self.records.contains_key(&chain.host_id) {
            return Ok(Retention::default());
        }
        let record = self.records.entry(chain.host_id).or_default();
        if record.seen == self.frame {
            let other = title(&record.name, record.number);
            return Err(error!(
                InvalidArgument,
                "it has the id {}, and so has {other} of this frame", chain.host_id
            ));
        }
        // The host of an open chain is told at once whether to draw, so nothing inside may have a say in that.
        let is_comparable =
            record.seen > 0 && record.version == chain.version && !(is_open && record.has_children);
        (record.seen, record.name, record.number, record.version) =
            (self.frame, chain.name, id, chain.version);
        record.has_children = chain.has_children;

        let appearance_of = |child: ChainId| retained.appearance(child);
        let layer = is_comparable
            .then(|| Fingerprinter::of_layer(&self.seed, description, id, region, appearance_of));
        let Some(mut fingerprinter) = layer.flatten() else {
            record.checkpoints.clear();
            record.drop_results(&mut self.pages);
            return Ok(Retention::default());
        };
        record.note(0, fingerprinter.checkpoint());
        let mut known = 0;
        for used in description.uses_in(&chain.effects) {
            if fingerprinter.add(used).is_none() {
                break;
            }
            known += 1;
            record.note(known, fingerprinter.checkpoint());
        }
        record.checkpoints.truncate(known + 1);

        let is_stale = |kept: &mut Kept| {
            let now = record.checkpoints.get(usize::from(kept.effects));
            now.is_none_or(|now| now.fingerprint != kept.fingerprint)
                || !can_keep(description, chain, kept.effects.into())
        };
        record.kept.take_if(is_stale).into_iter().for_each(|stale| self.pages.free(stale.claim));
        let loads = record.kept.as_ref().map(|kept| kept.effects);
        let mut later = loads.map_or(0, |effects| usize::from(effects) + 1)..=known;
        let is_ripe = |&effects: &usize| {
            record.checkpoints[effects].still >= STILL_FRAMES && can_keep(description, chain, effects)
        };
        let stores = later.rfind(is_ripe).filter(|_| record.retry <= self.frame).map(|effects| effects as u8);

        // Only a parent with an id will ask.
        let is_asked = known == chain.effects.len() && description.chain(chain.parent).host_id != 0;
        let appearance = if is_asked { fingerprinter.appearance() } else { None };
        let own = retained.of_mut(id);
        (own.source, own.appearance) =
            (record.kept.as_ref().map(|kept| self.pages.place(&kept.claim)), appearance);
        Ok(Retention { loads, stores })
    }

    /// A chain that can be seen is drawn from its kept result.
    pub fn note_reused(&mut self, chain: &Chain) {
        self.reused += 1;
        self.records.entry(chain.host_id).and_modify(|record| record.drawn = self.frame);
    }

    /// Finds room for a chain's checkpoint after so many effects, and says whether there was any.
    pub fn claim(
        &mut self,
        (description, id): (&Description, ChainId),
        (effects, size, format): (u8, [u32; 2], Format),
        retained: &mut Retained,
        settings: &Settings,
        images: &mut dyn Images,
    ) -> bool {
        let chain = description.chain(id);
        let Some(record) = self.records.get_mut(&chain.host_id) else { return false };
        let fingerprint = record.checkpoints[usize::from(effects)].fingerprint;
        if settings.checks_versions {
            let subject = Subject {
                id: chain.host_id,
                fingerprint,
                parent_id: description.chain(chain.parent).host_id,
            };
            retained.of_mut(id).storing = Some(Storing::Checks(subject));
            return true;
        }
        // A frame can do without an image that the device has no memory for.
        let Ok(Some(claim)) = self.pages.claim(size, format, self.expected, settings, images) else {
            (record.retry, self.is_short) = (self.frame + RETRY_FRAMES, true);
            return false;
        };
        retained.of_mut(id).storing = Some(Storing::Keeps(self.pages.place(&claim)));
        record.next = Some(Kept { effects, fingerprint, claim, memo: None });
        self.claimed.push(chain.host_id);
        true
    }

    /// Takes a checkpoint that was read back, and logs an error if its pixels have changed and its fingerprint has not.
    #[cold]
    pub fn check(&mut self, subject: &Subject, pixels: Vec<u8>) {
        let Some(record) = self.records.get_mut(&subject.id) else { return };
        // The chains inside come first. One that is at fault changes all around it, which are not.
        let is_excused = std::mem::take(&mut record.holds_fault);
        let changed = record.baseline.get_or_insert_default().compare(subject, pixels);
        if let Some(count) = changed.filter(|_| !is_excused) {
            log::error!(
                "{}, with the id {}, has changed in {count} pixels, and its content version has not",
                title(&record.name, record.number),
                subject.id
            );
        }
        if changed.is_some() || is_excused {
            self.records.entry(subject.parent_id).and_modify(|parent| parent.holds_fault = true);
        }
    }

    /// Gives up storing a chain, for a while.
    pub fn cancel(&mut self, chain: &Chain, id: ChainId, retained: &mut Retained) {
        retained.of_mut(id).storing = None;
        self.records.entry(chain.host_id).and_modify(|record| record.retry = self.frame + RETRY_FRAMES);
    }

    /// A chain that was recalled while it was open has turned out to have chains inside.
    pub fn note_children(&mut self, chain: &Chain) {
        self.records.entry(chain.host_id).and_modify(|record| record.has_children = true);
    }

    /// The present graph copies a chain's checkpoint to its claim.
    pub fn note_copied(&mut self, chain: &Chain) {
        self.copied.push(chain.host_id);
    }

    /// If the present graph is `recorded`, what it copies is kept from now on.
    #[inline]
    pub fn end_graph(&mut self, recorded: bool) {
        while let Some(id) = self.copied.pop() {
            // In inline mode a side layer is copied again, if a backdrop has read it before.
            if recorded
                && let Some(record) = self.records.get_mut(&id)
                && record.stored != self.frame
            {
                record.next.iter().for_each(|next| self.pages.note_written(&next.claim));
                std::mem::swap(&mut record.kept, &mut record.next);
                (record.drawn, record.stored) = (self.frame, self.frame);
            }
        }
    }

    /// Results that none of the last `recent_frames` drew make way for those that found no room.
    pub fn end_frame(&mut self, recorded: bool, recent_frames: u64, images: &mut dyn Images) {
        self.end_graph(recorded);
        if !recorded && self.pages.is_any_written() {
            // An inline frame has failed to leave its pages as the next would expect them.
            return self.release_all(images);
        }
        for id in self.claimed.drain(..) {
            let unused = self.records.get_mut(&id).and_then(|record| record.next.take());
            unused.into_iter().for_each(|unused| self.pages.free(unused.claim));
        }
        let is_short = std::mem::take(&mut self.is_short);
        if is_short || self.frame.is_multiple_of(SWEEP_PERIOD) {
            let longest = IDLE_FRAMES.max(recent_frames);
            self.records.retain(|_, record| {
                if self.frame - record.drawn > if is_short { recent_frames } else { longest } {
                    record.drop_results(&mut self.pages);
                }
                self.frame - record.seen <= longest
            });
        }
        self.pages.end_frame(is_short, images);
    }

    /// Forgets every id, and lets go of every image.
    pub fn release_all(&mut self, images: &mut dyn Images) {
        self.pages.release_all(images);
        *self = Self { frame: self.frame, ..Self::default() };
    }
}

impl std::fmt::Debug for KeptResults {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("KeptResults").field("ids", &self.records.len()).finish_non_exhaustive()
    }
}
