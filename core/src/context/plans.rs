//! The plan cache: a graph that was seen lately is not compiled again.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::RawEntryMut;

use crate::backend::Backend;
use crate::error::Result;
use crate::graph::{CompileOptions, Graph, Names, Plan, compile, verify};

/// The cache holds no more plans than this, and, the newest aside, no more passes.
const MAX_PLANS: usize = 1024;
const MAX_PASSES: usize = 16 * 1024;

pub(super) struct Plans {
    /// The least recently used first.
    cache: LinkedHashMap<Graph, Arc<Plan>, foldhash::fast::RandomState>,
    passes: usize,
    last_id: u64,
    options: CompileOptions,
    verify: bool,
}

impl Plans {
    pub fn new(options: CompileOptions, verify: bool) -> Self {
        Self { cache: LinkedHashMap::default(), passes: 0, last_id: 0, options, verify }
    }

    /// Adds one to `compiled` if the graph is new.
    pub fn get(
        &mut self,
        graph: &Graph,
        names: &dyn Names,
        backend: &mut dyn Backend,
        compiled: &mut u32,
    ) -> Result<Arc<Plan>> {
        // Comparing is cheaper than hashing, and most frames are the one before over again.
        if let Some((_, plan)) = self.cache.back().filter(|(latest, _)| *latest == graph) {
            return Ok(plan.clone());
        }
        let hash = self.cache.hasher().hash_one(graph);
        if let RawEntryMut::Occupied(mut entry) =
            self.cache.raw_entry_mut().from_key_hashed_nocheck(hash, graph)
        {
            entry.to_back();
            return Ok(entry.get().clone());
        }
        self.last_id += 1;
        let plan = Arc::new(Plan { id: self.last_id, ..compile(graph, names, self.options, backend)? });
        if self.verify {
            verify(graph, names, &plan)?;
        }
        *compiled += 1;
        while (self.cache.len() >= MAX_PLANS || self.passes > MAX_PASSES) && self.evict(backend) {}
        self.passes += graph.passes.len();
        if let RawEntryMut::Vacant(entry) = self.cache.raw_entry_mut().from_hash(hash, |_| false) {
            entry.insert_hashed_nocheck(hash, graph.clone(), plan.clone());
        }
        Ok(plan)
    }

    /// Whether there was a plan to evict.
    fn evict(&mut self, backend: &mut dyn Backend) -> bool {
        let Some((graph, plan)) = self.cache.pop_front() else { return false };
        self.passes -= graph.passes.len();
        backend.forget_plan(plan.id);
        true
    }

    pub fn clear(&mut self, backend: &mut dyn Backend) {
        while self.evict(backend) {}
        self.cache = LinkedHashMap::default();
    }
}
