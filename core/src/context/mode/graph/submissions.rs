//! A plan's submissions, with this frame's values of the semaphores.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use crate::graph::{Plan, Queue};

/// A run of steps that the host submits to one queue.
///
/// Give each queue a timeline semaphore that starts at 0, and submit in this order. The first and the last submission are
/// on the first queue, and take the host's own semaphores and its fence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Submission {
    /// The queue.
    pub queue: Queue,
    /// Its steps, in one command buffer or in several.
    pub steps: Range<u32>,
    /// The value of the other queue's semaphore that all its commands wait for; 0 is no wait.
    pub wait: u64,
    /// The value that it gives its own queue's semaphore. The context's values only grow.
    pub signal: u64,
}

/// What a context keeps so that a steady frame allocates nothing.
#[derive(Debug, Default)]
pub(super) struct Submissions {
    pub list: Vec<Submission>,
    /// The latest value that was given out.
    signal: u64,
    /// For each step, whether it has been recorded.
    pub recorded: Mutex<Vec<bool>>,
}

impl Submissions {
    pub fn begin(&mut self, plan: &Plan) {
        let count = plan.steps.len() as u32 + 1;
        let value = |index: u32| self.signal + 1 + u64::from(index);
        self.list.clear();
        self.list.extend((0..).zip(&plan.submissions).map(|(index, planned)| Submission {
            queue: plan.queue_of(planned.steps.start as usize),
            steps: planned.steps.clone(),
            wait: planned.waits_for.map_or(0, value),
            signal: value(index),
        }));
        match self.list.last_mut() {
            Some(last) => last.steps.end = count,
            None => {
                self.list.push(Submission { queue: Queue::First, steps: 0..count, wait: 0, signal: value(0) })
            }
        }
        self.signal += self.list.len() as u64;
        let recorded = self.recorded.get_mut().unwrap_or_else(PoisonError::into_inner);
        recorded.clear();
        recorded.resize(count as usize, false);
    }
}
