//! GPU time per step, from timestamps that are read only once they are ready.

use std::collections::VecDeque;
use std::time::Duration;

use glow::HasContext;

use super::api::Api;
use crate::backend::PassTiming;
use crate::draw::Name;

/// Frames begun while this many wait for the GPU are not timed.
const MAX_WAITING_FRAMES: usize = 8;
const GPU_DISJOINT: u32 = 0x8FBB;

#[derive(Default)]
pub(super) struct Timer {
    /// Each frame's start and the end of each of its steps, oldest first.
    stamps: VecDeque<(glow::NativeQuery, Name)>,
    /// How many of those each frame has.
    frames: VecDeque<usize>,
    spare: Vec<glow::NativeQuery>,
    timing_this_frame: bool,
    pub timings: Vec<PassTiming>,
}

impl Timer {
    pub fn begin_frame(&mut self, api: &Api) {
        self.collect(api);
        self.timing_this_frame = self.frames.len() < MAX_WAITING_FRAMES;
        if self.timing_this_frame {
            self.frames.push_back(0);
            self.stamp(api, Name::new());
        }
    }

    pub fn end_frame(&mut self) {
        self.timing_this_frame = false;
    }

    /// The step called `name` ends here.
    pub fn stamp(&mut self, api: &Api, name: Name) {
        // SAFETY: the context is current, and a frame is timed only if it has timestamps.
        unsafe {
            if self.timing_this_frame
                && let Some(count) = self.frames.back_mut()
                && let Some(query) = self.spare.pop().or_else(|| api.create_query().ok())
            {
                api.query_counter(query, glow::TIMESTAMP);
                self.stamps.push_back((query, name));
                *count += 1;
            }
        }
    }

    /// Reads the frames that the GPU has finished.
    pub fn collect(&mut self, api: &Api) {
        // SAFETY: the context is current, and every listed query was issued.
        unsafe {
            while self.frames.len() > usize::from(self.timing_this_frame)
                && let count = self.frames[0]
                && self.stamps.range(..count).next_back().is_none_or(|(query, _)| {
                    api.get_query_parameter_u32(*query, glow::QUERY_RESULT_AVAILABLE) != 0
                })
            {
                self.frames.pop_front();
                self.timings.clear();
                let (mut first, mut before) = (None, None);
                for (query, name) in self.stamps.drain(..count) {
                    let now = api.get_query_parameter_u64(query, glow::QUERY_RESULT);
                    let first = *first.get_or_insert(now);
                    if let Some(before) = before.replace(now) {
                        let duration = Duration::from_nanos(now.saturating_sub(before));
                        let start = Duration::from_nanos(before.saturating_sub(first));
                        self.timings.push(PassTiming { name, start, duration, queue: Default::default() });
                    }
                    self.spare.push(query);
                }
                // The GPU's clock jumped, as when it changes its frequency.
                if api.version.es && api.integer(GPU_DISJOINT) != 0 {
                    self.timings.clear();
                }
            }
        }
    }

    pub fn delete(self, api: &Api) {
        for query in self.stamps.into_iter().map(|(query, _)| query).chain(self.spare) {
            // SAFETY: the context is current, and the query is the library's.
            unsafe { api.delete_query(query) };
        }
    }
}
