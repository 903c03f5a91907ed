//! What one frame writes for a later one to read: an effect's history, or an image that a graph keeps by name.
//!
//! Either is a pair. A frame reads `last` and writes `next`, and only once it is recorded whole do the two swap. So a
//! frame that fails, or is discarded, leaves a history as it was.

use std::sync::Arc;

use foldhash::HashMap;

use super::clock::Clock;
use super::pool::{Pool, Pooled};
use crate::backend::Backend;
use crate::chain::HistoryPlace;
use crate::effect::Identity;
use crate::error::{Result, ensure};
use crate::graph::{ImageDesc, Layout, Plan, ResourceId, ResourceOptions, State, Usage};

/// An effect's history is forgotten once it has not been written for this many ticks.
const IDLE_TICKS: u64 = 16;
/// A graph's is let go once this many graphs in a row have not declared it.
const IDLE_GRAPHS: u64 = 256;
const MAX_NAMED: usize = 1024;

/// One image of a pair.
#[derive(Clone, Copy, Debug)]
pub(in crate::context) struct Version {
    pub image: Pooled,
    /// Of an effect's: where it was drawn.
    pub place: HistoryPlace,
    /// Of a graph's: its state as the graphs so far have left it, which is `Undefined` if it holds nothing, and its
    /// place in the open graph.
    pub state: State,
    pub resource: Option<ResourceId>,
}

impl Version {
    pub(super) fn new(image: Pooled, place: HistoryPlace) -> Self {
        Self { image, place, state: State::default(), resource: None }
    }
}

#[derive(Debug, Default)]
struct History {
    last: Option<Version>,
    next: Option<Version>,
    /// The tick that wrote it last, or the graph that declared it last.
    used: u64,
}

impl History {
    fn swap(&mut self) {
        std::mem::swap(&mut self.last, &mut self.next);
    }

    fn release(&self, backend: &mut dyn Backend) {
        self.last.iter().chain(&self.next).for_each(|version| backend.release_image(version.image.key));
    }
}

#[derive(Debug, Default)]
pub(super) struct Histories {
    /// By an instance's address and a stage. The identity is held so that no other instance gets that address. Their
    /// sizes change with what is seen, so each `next` comes from the pool.
    of_effects: HashMap<(usize, u8), (Identity, History)>,
    /// Images that an effect has written in this frame, and that nothing will read after it.
    spent: Vec<Pooled>,
    /// The effects' histories that the present graph is to write, each with what an earlier graph of the frame wrote.
    unrecorded: Vec<((usize, u8), Option<Version>)>,
    /// These keep both their images, whose states a graph needs to know.
    named: HashMap<Box<str>, History>,
    /// The graphs that have ended.
    graphs: u64,
}

impl Histories {
    pub fn last_of_effect(&self, identity: &Identity, stage: u8) -> Option<Version> {
        self.of_effects.get(&(Arc::as_ptr(identity).addr(), stage))?.1.last
    }

    /// Says what a stage of an instance writes in this frame.
    pub fn set_next_of_effect(&mut self, identity: &Identity, stage: u8, next: Version, clock: &Clock) {
        let key = (Arc::as_ptr(identity).addr(), stage);
        let (_, history) =
            self.of_effects.entry(key).or_insert_with(|| (identity.clone(), History::default()));
        history.used = clock.ticks;
        // An instance that is drawn twice in a frame keeps the later result.
        self.unrecorded.push((key, history.next.replace(next)));
    }

    /// Says whether the graph that was to write effects' histories is `recorded`. An inline frame goes on if it is not.
    #[inline(always)]
    pub fn settle_writes(&mut self, recorded: bool) {
        if !self.unrecorded.is_empty() {
            self.settle_unrecorded(recorded);
        }
    }

    #[inline(never)]
    fn settle_unrecorded(&mut self, recorded: bool) {
        while let Some((key, mut unused)) = self.unrecorded.pop() {
            if !recorded && let Some((_, history)) = self.of_effects.get_mut(&key) {
                std::mem::swap(&mut history.next, &mut unused);
            }
            self.spent.extend(unused.map(|version| version.image));
        }
    }

    /// The images that the open graph writes and reads under a name. The caller gives each that it imports its
    /// `resource`.
    pub fn named(
        &mut self,
        name: &str,
        desc: ImageDesc,
        usage: Usage,
        options: ResourceOptions,
        backend: &mut dyn Backend,
    ) -> Result<[&mut Version; 2]> {
        let known = self.named.get(name).and_then(|history| history.next);
        ensure!(known.is_none_or(|next| next.resource.is_none()), Graph, "it is declared twice in one graph");
        if known.is_none_or(|next| {
            (next.image.desc, next.image.usage, next.image.options) != (desc, usage, options)
        }) {
            self.named.remove(name).inspect(|history| history.release(backend));
            let count = self.named.len() + 1;
            ensure!(count <= MAX_NAMED, Limit, "it is history number {count}; the limit is {MAX_NAMED}");
            let first = Pooled::new(desc, usage, options, name, backend)?;
            let second = Pooled::new(desc, usage, options, name, backend)
                .inspect_err(|_| backend.release_image(first.key))?;
            let [next, last] =
                [first, second].map(|image| Some(Version::new(image, HistoryPlace::of_size([0; 2]))));
            self.named.insert(name.into(), History { last, next, used: 0 });
        }
        let history = self.named.get_mut(name).expect("it was found or made");
        history.used = self.graphs;
        Ok([&mut history.next, &mut history.last]
            .map(|version| version.as_mut().expect("it keeps both images")))
    }

    pub fn end_frame(&mut self, recorded: bool, pool: &mut Pool, clock: &Clock) {
        self.settle_writes(recorded);
        self.of_effects.retain(|_, (identity, history)| {
            if recorded && history.next.is_some() {
                history.swap();
            }
            let is_stale = Arc::strong_count(identity) == 1 || clock.ticks - history.used >= IDLE_TICKS;
            let unused = history.next.take().into_iter().chain(history.last.take_if(|_| is_stale));
            unused.for_each(|version| pool.put(version.image, clock));
            history.last.is_some()
        });
        self.spent.drain(..).for_each(|image| pool.put(image, clock));
    }

    /// `recorded` is the graph's plan, unless it never ran.
    pub fn end_graph(&mut self, recorded: Option<&Plan>, backend: &mut dyn Backend) {
        self.named.retain(|_, history| {
            for version in history.next.iter_mut().chain(&mut history.last) {
                if let (Some(resource), Some(plan)) = (version.resource.take(), recorded) {
                    version.state = plan.resources[resource.index()].exit;
                }
            }
            if history.next.is_some_and(|next| next.state.layout != Layout::Undefined) {
                history.swap();
                // Its scope stays: the next write must still wait for the last reads.
                history.next.iter_mut().for_each(|next| next.state.layout = Layout::Undefined);
            }
            let stays = self.graphs - history.used <= IDLE_GRAPHS;
            if !stays {
                history.release(backend);
            }
            stays
        });
        self.graphs += 1;
    }

    /// No frame is open.
    pub fn release_all(&mut self, backend: &mut dyn Backend) {
        let Self { of_effects, named, .. } = std::mem::take(self);
        of_effects
            .values()
            .map(|(_, history)| history)
            .chain(named.values())
            .for_each(|history| history.release(backend));
    }
}
