//! The images that graphs keep from one frame to the next, by name.

use foldhash::HashMap;

use crate::backend::Backend;
use crate::draw::ImageKey;
use crate::error::{Result, ensure};
use crate::graph::{ImageDesc, Layout, Plan, ResourceId, State, Usage};

const MAX_HISTORIES: usize = 1024;
/// A history that this many graphs in a row have not declared is let go.
const IDLE_GRAPHS: u32 = 256;

/// One image of a pair.
#[derive(Clone, Copy)]
pub(super) struct Half {
    pub key: ImageKey,
    /// As the graphs so far have left it. `Undefined` if it holds nothing.
    pub state: State,
    /// Its place in the open graph.
    pub resource: Option<ResourceId>,
}

struct Pair {
    desc: ImageDesc,
    usage: Usage,
    /// The one to write, then the one to read.
    halves: [Half; 2],
    idle: u32,
}

impl Pair {
    fn release(&self, backend: &mut dyn Backend) {
        self.halves.iter().for_each(|half| backend.release_image(half.key));
    }
}

#[derive(Default)]
pub(super) struct Histories(HashMap<Box<str>, Pair>);

impl Histories {
    /// The images to write and to read. The caller gives each that it imports its `resource`.
    pub fn get(
        &mut self,
        name: &str,
        desc: ImageDesc,
        usage: Usage,
        backend: &mut dyn Backend,
    ) -> Result<&mut [Half; 2]> {
        let known = self.0.get(name);
        ensure!(
            known.is_none_or(|pair| pair.halves[0].resource.is_none()),
            Graph,
            "it is declared twice in one graph"
        );
        if known.is_none_or(|pair| (pair.desc, pair.usage) != (desc, usage)) {
            self.0.remove(name).inspect(|pair| pair.release(backend));
            let count = self.0.len() + 1;
            ensure!(
                count <= MAX_HISTORIES,
                Limit,
                "it is history number {count}; the limit is {MAX_HISTORIES}"
            );
            let first = backend.create_image(&desc, usage, name)?;
            let second =
                backend.create_image(&desc, usage, name).inspect_err(|_| backend.release_image(first))?;
            let halves = [first, second].map(|key| Half { key, state: State::default(), resource: None });
            self.0.insert(name.into(), Pair { desc, usage, halves, idle: 0 });
        }
        Ok(&mut self.0.get_mut(name).expect("it was found or made").halves)
    }

    /// `recorded` is the graph's plan, unless it never ran.
    pub fn end_graph(&mut self, recorded: Option<&Plan>, backend: &mut dyn Backend) {
        self.0.retain(|_, pair| {
            pair.idle = if pair.halves[0].resource.is_some() { 0 } else { pair.idle + 1 };
            for half in &mut pair.halves {
                if let (Some(resource), Some(plan)) = (half.resource.take(), recorded) {
                    half.state = plan.resources[resource.index()].exit;
                }
            }
            if pair.halves[0].state.layout != Layout::Undefined {
                pair.halves.swap(0, 1);
                // Its scope stays: the next write must still wait for the last reads.
                pair.halves[0].state.layout = Layout::Undefined;
            }
            if pair.idle > IDLE_GRAPHS {
                pair.release(backend);
            }
            pair.idle <= IDLE_GRAPHS
        });
    }

    pub fn clear(&mut self, backend: &mut dyn Backend) {
        std::mem::take(&mut self.0).values().for_each(|pair| pair.release(backend));
    }
}
