//! Linked programs, shared between a context and the threads that warm it up.
//!
//! This cache alone decides how long a program lives. A backend holds programs weakly, and keeps what it has compiled
//! from one for as long as it does.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hashlink::LinkedHashSet;

use crate::cache::Cache;
use crate::draw::PipelineState;
use crate::error::Result;
use crate::shader::{Claim, Program, Recipe, link};

/// Besides those that are warmed.
const MAX_PROGRAMS: usize = 1024;
const MAX_WARMED: usize = 4096;
const MAX_MISSED: usize = 256;
const MAX_WARMED_CHAINS: usize = 4096;

/// The cache's copy of a recipe.
#[derive(Debug)]
struct Held {
    /// They come first, so that they are dropped first.
    _claims: Vec<Claim>,
    recipe: Recipe,
    /// The steps whose shaders are not built in.
    custom: Vec<usize>,
}

impl Held {
    fn new(recipe: &Recipe) -> Self {
        let (recipe, steps) = (recipe.clone(), &recipe.steps);
        let custom = (0..steps.len()).filter(|&step| !steps[step].shader.is_builtin()).collect();
        Self { _claims: steps.iter().map(|step| step.shader.claim()).collect(), recipe, custom }
    }

    /// Whether the host still has all the shaders that it brought.
    fn is_wanted(&self) -> bool {
        self.custom.iter().all(|&step| self.recipe.steps[step].shader.is_hosts())
    }

    /// Whether an equal recipe has those very shaders.
    fn shares_shaders_with(&self, other: &Recipe) -> bool {
        self.custom.iter().all(|&step| self.recipe.steps[step].shader.is_clone_of(&other.steps[step].shader))
    }
}

impl Borrow<Recipe> for Held {
    fn borrow(&self) -> &Recipe {
        &self.recipe
    }
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        self.recipe == other.recipe
    }
}

impl Eq for Held {}

impl Hash for Held {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.recipe.hash(hasher);
    }
}

#[derive(Debug)]
struct Entry {
    program: Arc<Program>,
    /// What warm-ups have asked for it with. Shaders that were loaded apart can be equal, so there may be several.
    /// It stays for as long as any is wanted.
    warmed_for: Vec<Held>,
}

impl Entry {
    fn new(program: Arc<Program>) -> Self {
        Self { program, warmed_for: Vec::new() }
    }

    /// A graph or a warm-up that holds the program may be about to compile it, or to draw with it.
    fn must_stay(&self) -> bool {
        !self.warmed_for.is_empty() || Arc::strong_count(&self.program) > 1
    }
}

#[derive(Debug, Default)]
struct Shared {
    linked: Cache<Held, Entry>,
    /// As [`Programs::end_frame`] was last told.
    recent_frames: u64,
    /// The [signatures](super::template::Template::signature) of the chains that were warmed, the oldest first.
    warmed_chains: LinkedHashSet<u64, foldhash::fast::RandomState>,
    /// What frames have had to do without, so as not to compile.
    missed: Vec<(Recipe, PipelineState)>,
}

impl Shared {
    /// Makes ordinary entries of the warmed ones that nobody wants any more, and of the oldest past their bound.
    /// Tells how many are still warmed.
    fn review_warmed(&mut self) -> usize {
        let mut count = 0;
        for (_, entry) in self.linked.iter_mut() {
            entry.warmed_for.retain(Held::is_wanted);
            count += usize::from(!entry.warmed_for.is_empty());
        }
        let warmed = self.linked.iter_mut().filter(|(_, entry)| !entry.warmed_for.is_empty());
        warmed.take(count.saturating_sub(MAX_WARMED)).for_each(|(_, entry)| entry.warmed_for.clear());
        count.min(MAX_WARMED)
    }

    fn shrink(&mut self) {
        let (bound, recent) = (MAX_PROGRAMS + self.review_warmed(), self.recent_frames);
        self.linked.shrink(self.linked.len().saturating_sub(bound), |key, entry, idle| {
            let stays = entry.must_stay() || (idle <= recent && key.is_wanted());
            (!stays).then_some(1)
        });
    }
}

/// A context's cache, or a warmer's way into it.
#[derive(Debug, Default)]
pub(crate) struct Programs {
    shared: Arc<Mutex<Shared>>,
    is_warmers: bool,
}

impl Programs {
    /// The same cache. What is linked through this outlasts a trim and a full cache, until the host drops its shaders.
    pub fn for_warming(&self) -> Arc<Self> {
        Arc::new(Self { shared: Arc::clone(&self.shared), is_warmers: true })
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        // A cache is whole between any two of its calls, whoever panicked.
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn linked(&self, recipe: &Recipe) -> Option<Arc<Program>> {
        self.lock().linked.get(recipe).map(|entry| entry.program.clone())
    }

    pub fn link(&self, recipe: &Recipe) -> Result<Arc<Program>> {
        if self.is_warmers {
            return self.link_ahead(recipe);
        }
        self.linked(recipe).map_or_else(|| self.link_now(recipe), Ok)
    }

    // Both of these link outside the lock, so that a warm-up never holds up a frame. The first to finish wins.

    #[cold]
    fn link_now(&self, recipe: &Recipe) -> Result<Arc<Program>> {
        let (program, key) = (Arc::new(link(recipe)?), Held::new(recipe));
        let linked = &mut self.lock().linked;
        if let Some(entry) = linked.get(recipe) {
            return Ok(entry.program.clone());
        }
        linked.insert(key, Entry::new(program.clone()));
        Ok(program)
    }

    #[cold]
    fn link_ahead(&self, recipe: &Recipe) -> Result<Arc<Program>> {
        let known = self.lock().linked.peek(recipe).map(|entry| entry.program.clone());
        let program = known.map_or_else(|| link(recipe).map(Arc::new), Ok)?;
        let [key, warmed] = [(); 2].map(|()| Held::new(recipe));
        let mut shared = self.lock();
        let entry = shared.linked.entry_ahead(key, Entry::new(program));
        let program = entry.program.clone();
        if !entry.warmed_for.iter().any(|known| known.shares_shaders_with(recipe)) {
            entry.warmed_for.push(warmed);
            // A host may warm and drop any number of effects between two frames.
            shared.shrink();
        }
        Ok(program)
    }

    pub fn note_warmed_chain(&self, signature: u64) {
        let chains = &mut self.lock().warmed_chains;
        if chains.insert(signature) && chains.len() > MAX_WARMED_CHAINS {
            chains.pop_front();
        }
    }

    pub fn is_warmed_chain(&self, signature: u64) -> bool {
        self.lock().warmed_chains.contains(&signature)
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

    /// Compiling is too slow to learn from a miss, so what the last `recent_frames` used stays in any case.
    pub fn end_frame(&self, recent_frames: u64) {
        let mut shared = self.lock();
        shared.recent_frames = recent_frames;
        if shared.linked.end_frame() {
            shared.shrink();
        }
    }

    /// Drops all but what is warmed.
    pub fn trim(&self) {
        let mut shared = self.lock();
        shared.missed = Vec::new();
        shared.review_warmed();
        shared.linked.retain(|_, entry| entry.must_stay());
        shared.linked.trim();
    }
}

impl Drop for Programs {
    /// A warmer may outlive its context.
    fn drop(&mut self) {
        if !self.is_warmers {
            *self.lock() = Shared::default();
        }
    }
}

#[cfg(all(test, feature = "glsl"))]
mod tests {
    use super::*;
    use crate::cache::{LONGEST_TICK, SWEEP_PERIOD};

    fn recipe(number: usize) -> Recipe {
        Recipe::of_custom(&number.to_string())
    }

    /// Adds an entry as a warm-up would, and spares the linking.
    fn warm(programs: &Programs, recipe: &Recipe, program: &Arc<Program>) {
        let entry = Entry { program: program.clone(), warmed_for: vec![Held::new(recipe)] };
        programs.lock().linked.entry_ahead(Held::new(recipe), entry);
    }

    #[test]
    fn past_their_bound_the_oldest_warmed_programs_become_ordinary() {
        let (programs, recipes) = (Programs::default(), Vec::from_iter((0..MAX_WARMED + 2).map(recipe)));
        let program = Arc::new(link(&recipes[0]).unwrap());
        recipes.iter().for_each(|recipe| warm(&programs, recipe, &program));
        let mut shared = programs.lock();
        assert_eq!(shared.review_warmed(), MAX_WARMED);
        let is_warmed = |recipe: &Recipe| !shared.linked.peek(recipe).unwrap().warmed_for.is_empty();
        assert_eq!(recipes.iter().position(is_warmed), Some(2));
    }

    #[test]
    fn the_programs_of_dropped_shaders_keep_within_the_bound() {
        let (drawn, warmed) = (Programs::default(), Programs::default());
        let warmer = warmed.for_warming();
        for number in 0..MAX_PROGRAMS + 2 * SWEEP_PERIOD as usize {
            drawn.link(&recipe(number)).unwrap();
            drawn.end_frame(LONGEST_TICK);
            warmer.link(&recipe(number)).unwrap();
        }
        assert_eq!([&drawn, &warmed].map(|it| it.lock().linked.len()), [MAX_PROGRAMS, MAX_PROGRAMS + 1]);
        drop(warmed);
        assert_eq!(warmer.lock().linked.len(), 0);
    }
}
