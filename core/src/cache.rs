//! What the caches share: none drops what the last frames used, even if that takes it past its bound.
//!
//! An engine may begin thousands of frames for one tick, so "the last frames" is no fixed number. A [`Cache`]
//! learns it from the entries that it has dropped too soon. A pool of images goes by its busiest frame, its [`Peak`].

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashlink::linked_hash_map::RawEntryMut;
use hashlink::{LinkedHashMap, LruCache};

/// The most frames that one tick is taken to have. On Vulkan no more can be in flight.
pub(crate) const LONGEST_TICK: u64 = 4096;
/// What so many of the last frames used is never dropped.
pub(crate) const LAST_FRAMES: u64 = 2;
/// A cache that has not grown is looked over once in so many frames.
pub(crate) const SWEEP_PERIOD: u64 = 64;
/// How many dropped keys are remembered.
const MAX_DROPPED: usize = 16 * 1024;
/// Frames are counted from here, so that 0 is longer ago than any tick.
const FIRST_FRAME: u64 = 1 << 32;

#[derive(Debug)]
struct Slot<V> {
    value: V,
    /// The frame that used it last.
    used: u64,
    /// It stays until it has been idle for more frames than this.
    patience: u64,
}

/// A map that drops what was used longest ago, and only when it is told to.
///
/// Plain LRU misses every time on a cycle that is longer than its bound. So an entry that is made again soon after
/// it was dropped then stays for twice as long as it took to come back, and the third time round nothing is missed.
#[derive(Debug)]
pub(crate) struct Cache<K, V> {
    /// The least recently used first.
    slots: LinkedHashMap<K, Slot<V>, RandomState>,
    /// The hashes of dropped keys, each with the frame that used it last.
    dropped: LruCache<u64, u64, RandomState>,
    frame: u64,
    has_grown: bool,
}

impl<K: Hash + Eq, V> Default for Cache<K, V> {
    fn default() -> Self {
        let dropped = LruCache::with_hasher(MAX_DROPPED, RandomState::default());
        Self { slots: LinkedHashMap::default(), dropped, frame: FIRST_FRAME, has_grown: false }
    }
}

impl<K: Hash + Eq, V> Cache<K, V> {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// Finds an entry, and notes that this frame uses it.
    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        let RawEntryMut::Occupied(mut entry) = self.slots.raw_entry_mut().from_key(key) else { return None };
        if std::mem::replace(&mut entry.get_mut().used, self.frame) != self.frame {
            entry.to_back();
        }
        Some(&mut entry.into_mut().value)
    }

    /// As [`Self::get`], with no hashing, among the `count` that were found or added last.
    #[inline]
    pub fn get_among_latest(&mut self, count: usize, is_it: impl Fn(&K, &V) -> bool) -> Option<&mut V> {
        let (_, slot) =
            self.slots.iter_mut().rev().take(count).find(|(key, slot)| is_it(key, &slot.value))?;
        slot.used = self.frame;
        Some(&mut slot.value)
    }

    /// For the two calls below, which spare hashing a large key twice.
    pub fn hash_of(&self, key: &K) -> u64 {
        self.slots.hasher().hash_one(key)
    }

    /// As [`Self::get`].
    pub fn get_hashed(&mut self, hash: u64, key: &K) -> Option<&mut V> {
        let RawEntryMut::Occupied(mut entry) = self.slots.raw_entry_mut().from_key_hashed_nocheck(hash, key)
        else {
            return None;
        };
        entry.to_back();
        let slot = entry.into_mut();
        slot.used = self.frame;
        Some(&mut slot.value)
    }

    /// As [`Self::insert`].
    pub fn insert_hashed(&mut self, hash: u64, key: K, value: V) {
        let away = self.dropped.remove(&hash).map(|used| self.frame - used);
        let patience = away.filter(|&away| away <= LONGEST_TICK).map_or(LAST_FRAMES, |away| 2 * away);
        let slot = Slot { value, used: self.frame, patience };
        match self.slots.raw_entry_mut().from_key_hashed_nocheck(hash, &key) {
            RawEntryMut::Occupied(mut entry) => {
                entry.to_back();
                entry.replace_value(slot);
            }
            RawEntryMut::Vacant(entry) => _ = entry.insert_hashed_nocheck(hash, key, slot),
        }
        self.has_grown = true;
    }

    /// Finds an entry, or adds one, for no frame.
    pub fn entry_ahead(&mut self, key: K, value: V) -> &mut V {
        let (_, slot) = match self.slots.raw_entry_mut().from_key(&key) {
            RawEntryMut::Occupied(mut entry) => {
                entry.to_back();
                entry.into_key_value()
            }
            RawEntryMut::Vacant(entry) => entry.insert(key, Slot { value, used: 0, patience: LAST_FRAMES }),
        };
        &mut slot.value
    }

    /// Finds an entry, and does not count that as a use.
    pub fn peek<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.slots.get(key).map(|slot| &slot.value)
    }

    /// Adds an entry that this frame uses.
    pub fn insert(&mut self, key: K, value: V) {
        self.insert_hashed(self.hash_of(&key), key, value);
    }

    /// The least recently used first.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.slots.iter_mut().map(|(key, slot)| (key, &mut slot.value))
    }

    pub fn retain(&mut self, mut stays: impl FnMut(&K, &V) -> bool) {
        self.slots.retain(|key, slot| stays(key, &slot.value));
    }

    /// Lets go of the memory that its entries do not need.
    pub fn trim(&mut self) {
        self.slots.shrink_to_fit();
        self.dropped = Self::default().dropped;
    }

    /// Tells whether it is time to [shrink](Self::shrink). That walks every entry, which a steady frame cannot afford.
    #[inline]
    pub fn end_frame(&mut self) -> bool {
        self.frame += 1;
        std::mem::take(&mut self.has_grown) || self.frame.is_multiple_of(SWEEP_PERIOD)
    }

    /// Offers idle entries to `evict`, oldest first and with the frames since their last use, until it has taken
    /// `excess` off the cache's size. It answers with an entry's share of that size, or with none to spare it.
    pub fn shrink(&mut self, mut excess: usize, mut evict: impl FnMut(&K, &V, u64) -> Option<usize>) {
        // An entry can only be reached at an end, so those that stay go round to the back.
        for _ in 0..self.slots.len() {
            // Finding the entry hashes its key.
            let Some(mut entry) = (excess > 0).then(|| self.slots.front_entry()).flatten() else { break };
            let (key, slot) = entry.get_key_value();
            let idle = self.frame - slot.used;
            if idle > slot.patience
                && let Some(size) = evict(key, &slot.value, idle)
            {
                let (key, slot) = entry.remove_entry();
                self.dropped.insert(self.slots.hasher().hash_one(&key), slot.used);
                excess = excess.saturating_sub(size);
            } else {
                entry.to_back();
            }
        }
    }
}

/// The most bytes of a pool's images that any one frame has used lately.
///
/// A pool keeps that much idle, so that a tick's largest frame finds its images again after the smaller ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Peak {
    pub bytes: u64,
    frame: u64,
}

impl Peak {
    /// An image counts as no less than this, so that a bound on bytes bounds their number too.
    pub const SMALLEST_IMAGE: u64 = 16 << 10;

    pub fn note(&mut self, frame: u64, bytes: u64) {
        if bytes >= self.bytes || frame > self.frame + LONGEST_TICK {
            *self = Self { bytes, frame };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOUND: usize = 8;

    /// Plays a frame that uses `keys`, and counts those that were missing.
    fn frame(cache: &mut Cache<u32, ()>, keys: impl IntoIterator<Item = u32>) -> usize {
        let missing = keys.into_iter().filter(|key| cache.get(key).is_none());
        let missing = Vec::from_iter(missing);
        missing.iter().for_each(|&key| cache.insert(key, ()));
        if cache.end_frame() {
            cache.shrink(cache.len().saturating_sub(BOUND), |_, _, _| Some(1));
        }
        missing.len()
    }

    #[test]
    fn a_frame_past_the_bound_misses_once_and_the_bound_comes_back() {
        let mut cache = Cache::default();
        assert_eq!([(); 3].map(|()| frame(&mut cache, 0..20)), [20, 0, 0]);
        (0..SWEEP_PERIOD).for_each(|_| _ = frame(&mut cache, [0]));
        assert!(cache.iter_mut().map(|(key, ())| *key).eq([13, 14, 15, 16, 17, 18, 19, 0]));
    }

    #[test]
    fn a_cycle_of_frames_past_the_bound_misses_twice_and_the_bound_comes_back() {
        let mut cache = Cache::default();
        let missed = [(); 5].map(|()| (0..300).map(|key| frame(&mut cache, [key])).sum::<usize>());
        assert_eq!(missed, [300, 300, 0, 0, 0]);
        (0..600 + SWEEP_PERIOD).for_each(|_| _ = frame(&mut cache, []));
        assert_eq!(cache.len(), BOUND);
    }

    #[test]
    fn what_never_comes_back_stays_within_the_bound() {
        let mut cache = Cache::default();
        for key in 0..1000 {
            frame(&mut cache, [key]);
            assert!(cache.len() <= BOUND);
        }
    }
}
