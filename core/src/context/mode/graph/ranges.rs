//! A graph that is recorded in ranges of steps: on several threads, and for two queues.

#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::sync::PoisonError;

use ash::vk::{self, Handle};

use super::desc::Pass;
use super::frame::{GraphFrame, GraphState};
use super::handles::Handles;
use super::submissions::{Submission, Submissions};
use crate::backend::{Host, Job};
use crate::context::engine::Engine;
use crate::error::{Result, ensure, error};
use crate::graph::Plan;
use crate::layer::Layer;
use crate::vulkan::VulkanBackend;

/// The steps of a graph that is ready to be recorded. Any threads may share it.
pub struct Steps<'a> {
    /// Only [`Self::record`] calls it.
    record_range: &'a (dyn Fn(Range<usize>, vk::CommandBuffer, Host<'_>) + Sync),
    graph: u32,
    plan: &'a Plan,
    handles: &'a Handles,
    submissions: &'a Submissions,
}

impl Steps<'_> {
    /// All steps, in runs; one run unless a pass is on the second queue. They are the plan's steps, and one more for its last
    /// barrier call.
    pub fn submissions(&self) -> &[Submission] {
        &self.submissions.list
    }

    /// The step that a pass is in, for a host that knows which are dear to record.
    pub fn step_of(&self, pass: Pass) -> Result<u32> {
        ensure!(pass.graph == self.graph, InvalidHandle, "the handle is stale: the pass is of another graph");
        let step = self.plan.steps.iter().position(|step| step.work.passes().any(|it| it == pass.id));
        step.map(|step| step as u32).ok_or_else(|| error!(Graph, "the pass is culled"))
    }

    /// Records steps of one submission, and calls `record` on this thread as [`GraphFrame::record`] does.
    ///
    /// # Safety
    ///
    /// As for [`GraphFrame::record`], with a command buffer for their queue that no other thread is using. The host submits
    /// the command buffers in the order of their steps, as the submissions say, or else none of them.
    pub unsafe fn record(
        &self,
        steps: Range<u32>,
        commands: vk::CommandBuffer,
        mut record: impl FnMut(u64, &Layer, &Handles),
    ) -> Result<()> {
        ensure!(!commands.is_null(), InvalidHandle, "the command buffer is null");
        let holds = |it: &Submission| {
            it.steps.start <= steps.start && steps.start <= steps.end && steps.end <= it.steps.end
        };
        ensure!(
            self.submissions().iter().any(holds),
            InvalidArgument,
            "steps {steps:?} are not within one submission"
        );
        let indices = steps.start as usize..steps.end as usize;
        {
            let mut recorded = self.submissions.recorded.lock().unwrap_or_else(PoisonError::into_inner);
            ensure!(
                !recorded[indices.clone()].contains(&true),
                InvalidState,
                "one of steps {steps:?} is recorded already"
            );
            recorded[indices.clone()].fill(true);
        }
        let mut handles = self.handles.share();
        (self.record_range)(indices, commands, &mut |index, layer| {
            record(handles.enter(index), layer, &handles)
        });
        Ok(())
    }
}

impl std::fmt::Debug for Steps<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Steps").field("submissions", &self.submissions()).finish_non_exhaustive()
    }
}

impl GraphFrame<'_> {
    /// Makes the graph ready, and calls `record`, which records each of its steps once, on any threads and in any order.
    /// Only so do passes run on the second queue.
    ///
    /// If a step is left out, that is an error, and none of the command buffers may be submitted. The frame then still has
    /// a number, to be retired like any other.
    pub fn record_in_ranges<T>(mut self, record: impl FnOnce(&Steps<'_>) -> T) -> Result<T> {
        let result = self.walk_in_ranges(record);
        self.engine.end_frame(result.is_ok());
        result
    }

    fn walk_in_ranges<T>(&mut self, record: impl FnOnce(&Steps<'_>) -> T) -> Result<T> {
        self.engine.backend::<VulkanBackend>()?;
        let plan = &*self.prepare(None)?;
        self.state.submissions.begin(plan);
        let result =
            self.lending_callers(|Engine { store, output, .. }, GraphState { handles, submissions, .. }| {
                let backend: &mut dyn Any = &mut *store.backend;
                let backend: &mut VulkanBackend = backend.downcast_mut().expect("it was just found");
                backend.record_ranges(Job { plan, draws: &output.draws }, |ranges| {
                    // SAFETY: the caller of `Steps::record` vouches for the command buffer, and that refuses a step's second time.
                    let record_range =
                        &|steps, commands, host: Host<'_>| unsafe { ranges.record(steps, commands, host) };
                    record(&Steps { record_range, graph: store.declared.graph, plan, handles, submissions })
                })
            });
        let recorded = self.state.submissions.recorded.get_mut().unwrap_or_else(PoisonError::into_inner);
        let missing = recorded.iter().position(|&recorded| !recorded);
        ensure!(
            missing.is_none(),
            InvalidState,
            "step {} of the graph was not recorded",
            missing.unwrap_or(0)
        );
        Ok(result)
    }
}
