//! Linked programs, shared between a context and the threads that warm it up.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LruCache;

use crate::draw::PipelineState;
use crate::error::Result;
use crate::shader::{Program, Recipe, link};

const MAX_PROGRAMS: usize = 1024;
const MAX_MISSED: usize = 256;

#[derive(Debug)]
struct Shared {
    linked: LruCache<Recipe, Arc<Program>, foldhash::fast::RandomState>,
    /// What frames that forbid compiling had to do without.
    missed: Vec<(Recipe, PipelineState)>,
}

#[derive(Debug)]
pub(crate) struct Programs(Mutex<Shared>);

impl Default for Programs {
    fn default() -> Self {
        Self(Mutex::new(Shared {
            linked: LruCache::with_hasher(MAX_PROGRAMS, Default::default()),
            missed: Vec::new(),
        }))
    }
}

impl Programs {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        // A cache is whole between any two of its calls, whoever panicked.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn linked(&self, recipe: &Recipe) -> Option<Arc<Program>> {
        self.lock().linked.get(recipe).cloned()
    }

    pub fn link(&self, recipe: &Recipe) -> Result<Arc<Program>> {
        if let Some(program) = self.linked(recipe) {
            return Ok(program);
        }
        // Linked outside the lock, so that a warm-up never holds up a frame. The first to finish wins.
        let program = Arc::new(link(recipe)?);
        let mut shared = self.lock();
        let program = shared.linked.get(recipe).cloned().unwrap_or(program);
        shared.linked.insert(recipe.clone(), program.clone());
        Ok(program)
    }

    pub fn note_missed(&self, recipe: &Recipe, state: PipelineState) {
        let missed = &mut self.lock().missed;
        if missed.len() < MAX_MISSED && !missed.iter().any(|known| known.1 == state && known.0 == *recipe) {
            missed.push((recipe.clone(), state));
        }
    }

    pub fn pop_missed(&self) -> Option<(Recipe, PipelineState)> {
        self.lock().missed.pop()
    }

    pub fn clear(&self) {
        let mut shared = self.lock();
        shared.linked.clear();
        shared.missed = Vec::new();
    }
}
