//! What this phase has settled for the chains of one tree.

use super::pages::KeptPlace;
use super::still::Still;
use crate::chain::description::ChainId;
use crate::draw::Subject;

/// What a chain does with kept results in one frame. Each number is that of the effects before a checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::chain) struct Retention {
    /// It starts from this one, and has no layer.
    pub loads: Option<u8>,
    /// It gives this one an image, to be copied from.
    pub stores: Option<u8>,
}

/// What becomes of the checkpoint that a chain stores.
#[derive(Clone, Copy, Debug)]
pub(in crate::chain) enum Storing {
    Keeps(KeptPlace),
    Checks(Subject),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Retaining {
    pub appearance: Option<u64>,
    pub source: Option<KeptPlace>,
    pub storing: Option<Storing>,
}

/// What this phase knows of one tree's chains. It is empty if none has an id.
#[derive(Debug, Default)]
pub(in crate::chain) struct Retained {
    /// By their numbers.
    chains: Vec<Retaining>,
    /// In the order of the calls.
    pub stills: Vec<Still>,
    /// The id of the innermost open chain, if that is taken to be still.
    pub(super) open_still: Option<u64>,
    /// The chains that are described as they were before, and whose quads are worth remembering; in their order.
    pub settled: Vec<ChainId>,
    /// A hash of the tree's screen, once it has been asked for.
    pub(super) screen: Option<u64>,
}

impl Retained {
    pub fn clear(&mut self) {
        self.chains.clear();
        self.stills.clear();
        self.settled.clear();
        (self.open_still, self.screen) = (None, None);
    }

    pub fn has_open_still(&self) -> bool {
        self.open_still.is_some()
    }

    /// Says whether the chain that has just been closed is still.
    pub fn close_still(&mut self) -> bool {
        self.open_still.take().is_some()
    }

    /// Where the checkpoint is that a chain loads.
    pub fn source(&self, id: ChainId) -> Option<KeptPlace> {
        self.chains.get(id as usize)?.source
    }

    /// None if it stores none, or no room was found.
    pub fn storing(&self, id: ChainId) -> Option<Storing> {
        self.chains.get(id as usize)?.storing
    }

    /// The fingerprint of how a chain appears in its parent, if that is known.
    pub(super) fn appearance(&self, id: ChainId) -> Option<u64> {
        self.chains.get(id as usize)?.appearance
    }

    pub(super) fn of_mut(&mut self, id: ChainId) -> &mut Retaining {
        if self.chains.len() <= id as usize {
            self.chains.resize(id as usize + 1, Retaining::default());
        }
        &mut self.chains[id as usize]
    }
}
