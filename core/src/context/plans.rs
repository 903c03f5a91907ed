//! The plan cache: a graph that was seen lately is not compiled again.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::RawEntryMut;
use slotmap::SlotMap;

use crate::backend::Backend;
use crate::error::Result;
use crate::graph::{CompileOptions, Graph, Names, Plan, PlanId, compile, verify};

/// The cache holds no more plans than this, and, the newest aside, no more passes.
const MAX_PLANS: usize = 1024;
const MAX_PASSES: usize = 16 * 1024;
/// So many are tried before the graph is hashed. An inline frame goes round a few.
const RECENT_PLANS: usize = 4;

pub(super) struct Plans {
    /// The least recently used first.
    cache: LinkedHashMap<Graph, Arc<Plan>, foldhash::fast::RandomState>,
    passes: usize,
    ids: SlotMap<PlanId, ()>,
    options: CompileOptions,
    verify: bool,
}

impl Plans {
    pub fn new(options: CompileOptions, verify: bool) -> Self {
        Self { cache: LinkedHashMap::default(), passes: 0, ids: SlotMap::default(), options, verify }
    }

    /// Adds one to `compiled` if the graph is new.
    pub fn get(
        &mut self,
        graph: &Graph,
        names: &dyn Names,
        backend: &mut dyn Backend,
        compiled: &mut u32,
    ) -> Result<Arc<Plan>> {
        // Comparing is cheaper than hashing, and most graphs were seen just now.
        if let Some((_, plan)) = self.cache.iter().rev().take(RECENT_PLANS).find(|(known, _)| *known == graph)
        {
            return Ok(plan.clone());
        }
        let hash = self.cache.hasher().hash_one(graph);
        if let RawEntryMut::Occupied(mut entry) =
            self.cache.raw_entry_mut().from_key_hashed_nocheck(hash, graph)
        {
            entry.to_back();
            return Ok(entry.get().clone());
        }
        let plan = self.add(graph, hash, names, backend)?;
        *compiled += 1;
        Ok(plan)
    }

    #[inline(never)]
    fn add(
        &mut self,
        graph: &Graph,
        hash: u64,
        names: &dyn Names,
        backend: &mut dyn Backend,
    ) -> Result<Arc<Plan>> {
        let mut plan = compile(graph, names, self.options, backend)?;
        if self.verify {
            verify(graph, names, &plan)?;
        }
        while (self.cache.len() >= MAX_PLANS || self.passes > MAX_PASSES) && self.evict(backend) {}
        plan.id = self.ids.insert(());
        let plan = Arc::new(plan);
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
        self.ids.remove(plan.id);
        backend.forget_plan(plan.id);
        true
    }

    pub fn clear(&mut self, backend: &mut dyn Backend) {
        while self.evict(backend) {}
        self.cache = LinkedHashMap::default();
    }
}
