//! The plan cache: a graph that was seen lately is not compiled again.

use std::sync::Arc;

use slotmap::SlotMap;

use crate::backend::Backend;
use crate::cache::Cache;
use crate::error::Result;
use crate::graph::{CompileOptions, Graph, Names, Plan, PlanId, Scratch, compile, verify};

/// The cache's bound. A plan counts as no fewer than [`FEWEST_PASSES`], so it bounds their number too.
const MAX_PASSES: usize = 16 * 1024;
const FEWEST_PASSES: usize = 16;
/// So many are tried before a large graph is hashed. A tick may go round a few.
const RECENT_PLANS: usize = 4;
/// A graph of no more passes is hashed at once. An inline frame goes round dozens of those.
const SMALL_PASSES: usize = 8;

pub(super) struct Plans {
    cache: Cache<Graph, Arc<Plan>>,
    passes: usize,
    ids: SlotMap<PlanId, ()>,
    options: CompileOptions,
    verify: bool,
    scratch: Scratch,
}

fn passes_of(graph: &Graph) -> usize {
    graph.passes.len().max(FEWEST_PASSES)
}

impl Plans {
    pub fn new(options: CompileOptions, verify: bool) -> Self {
        Self {
            cache: Cache::default(),
            passes: 0,
            ids: SlotMap::default(),
            options,
            verify,
            scratch: Scratch::default(),
        }
    }

    /// Adds one to `compiled` if the graph is new. If it is `expected` to be a plan's, the two need no comparing.
    pub fn get(
        &mut self,
        (graph, expected): (&Graph, Option<PlanId>),
        names: &dyn Names,
        backend: &mut dyn Backend,
        compiled: &mut u32,
    ) -> Result<Arc<Plan>> {
        let is_its = |known: &Graph, plan: &Arc<Plan>| {
            debug_assert!(
                expected != Some(plan.id) || known == graph,
                "a graph is not what it was taken for"
            );
            expected == Some(plan.id) || known == graph
        };
        // Comparing is cheaper than hashing, and most graphs were seen just now.
        if (expected.is_some() || graph.passes.len() > SMALL_PASSES)
            && let Some(plan) = self.cache.get_among_latest(RECENT_PLANS, is_its)
        {
            return Ok(plan.clone());
        }
        let hash = self.cache.hash_of(graph);
        if let Some(plan) = self.cache.get_hashed(hash, graph) {
            return Ok(plan.clone());
        }
        let plan = self.compile(graph, names, backend)?;
        self.passes += passes_of(graph);
        self.cache.insert_hashed(hash, graph.clone(), plan.clone());
        *compiled += 1;
        Ok(plan)
    }

    #[cold]
    fn compile(&mut self, graph: &Graph, names: &dyn Names, backend: &mut dyn Backend) -> Result<Arc<Plan>> {
        let mut plan = compile(graph, names, self.options, backend, &mut self.scratch)?;
        if self.verify {
            verify(graph, names, &plan)?;
        }
        plan.id = self.ids.insert(());
        Ok(Arc::new(plan))
    }

    pub fn end_frame(&mut self, backend: &mut dyn Backend) {
        if self.cache.end_frame() {
            self.cache.shrink(self.passes.saturating_sub(MAX_PASSES), |graph, plan, _| {
                self.passes -= passes_of(graph);
                self.ids.remove(plan.id);
                backend.forget_plan(plan.id);
                Some(passes_of(graph))
            });
        }
    }

    pub fn clear(&mut self, backend: &mut dyn Backend) {
        self.ids.drain().for_each(|(id, ())| backend.forget_plan(id));
        (self.cache, self.passes, self.scratch) = Default::default();
    }
}
