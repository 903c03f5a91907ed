//! Generation-checked handles.

use std::hash::{BuildHasher, RandomState};

use ppgraph::Result;
use slotmap::{DefaultKey, Key, KeyData, SlotMap};

use crate::raw::error;

/// The lowest bit of a key's generation, which is set in every live key.
const LIVE: u64 = 1 << 32;

/// Objects of one kind, by the `id` of their C handle. No id is 0, and another table's ids find nothing here.
pub(crate) struct Table<T> {
    slots: SlotMap<DefaultKey, T>,
    /// Mixed into each id. It leaves [`LIVE`] alone.
    salt: u64,
    noun: &'static str,
}

impl<T> Table<T> {
    /// `noun` is what errors call an object.
    pub fn new(noun: &'static str) -> Self {
        Self { slots: SlotMap::new(), salt: RandomState::new().hash_one(noun) & !LIVE, noun }
    }

    pub fn insert(&mut self, value: T) -> u64 {
        self.slots.insert(value).data().as_ffi() ^ self.salt
    }

    pub fn get(&self, id: u64) -> Result<&T> {
        self.slots.get(self.key(id)).ok_or_else(|| unknown(self.noun, id))
    }

    pub fn get_mut(&mut self, id: u64) -> Result<&mut T> {
        let (key, noun) = (self.key(id), self.noun);
        self.slots.get_mut(key).ok_or_else(|| unknown(noun, id))
    }

    pub fn remove(&mut self, id: u64) -> Result<T> {
        self.slots.remove(self.key(id)).ok_or_else(|| unknown(self.noun, id))
    }

    fn key(&self, id: u64) -> DefaultKey {
        if id & LIVE == 0 { DefaultKey::null() } else { KeyData::from_ffi(id ^ self.salt).into() }
    }
}

#[cold]
fn unknown(noun: &str, id: u64) -> ppgraph::Error {
    match id {
        0 => error!(InvalidHandle, "the {noun} is null"),
        _ => error!(InvalidHandle, "the {noun} no longer exists, or belongs to another context"),
    }
}
