//! What a plan's submissions let each step know of the other queue.

use super::Subject;
use crate::error::Result;
use crate::graph::{Accesses, PassFlags, PassKind, Queue, Scope, Stages, Transition};

impl Subject<'_> {
    /// For each step, the latest step on the other queue that has surely ended before it starts.
    pub fn check_queues(&self) -> Result<Vec<Option<u32>>> {
        let (steps, submissions) = (&self.plan.steps, &self.plan.submissions);
        let Some(last_on_second) = steps.iter().rposition(|step| step.queue == Queue::Second) else {
            return Ok(vec![None; steps.len()]);
        };
        let (mut ended, mut known) = (Vec::new(), [None; 2]);
        for (index, submission) in submissions.iter().enumerate() {
            let own = steps.get(ended.len()..submission.steps.end as usize).unwrap_or_default();
            let is_run = !own.is_empty() && submission.steps.start as usize == ended.len();
            self.of_plan(is_run, "its submissions are not its steps, in runs")?;
            let queue = own[0].queue;
            self.of_plan(own.iter().all(|step| step.queue == queue), "a submission is on both queues")?;
            if let Some(other) = submission.waits_for {
                self.of_plan((other as usize) < index, "a submission waits for one that comes later")?;
                let last = submissions[other as usize].steps.end - 1;
                self.of_plan(steps[last as usize].queue != queue, "a submission waits for its own queue")?;
                known[queue as usize] = known[queue as usize].max(Some(last));
            }
            let has_forked = queue == Queue::First || known[queue as usize].is_some();
            self.of_plan(has_forked, "the second queue does not wait for the frames before")?;
            ended.extend(own.iter().map(|_| known[queue as usize]));
        }
        self.of_plan(ended.len() == steps.len(), "a step is in no submission")?;
        let has_joined = known[Queue::First as usize] == Some(last_on_second as u32);
        self.of_plan(has_joined, "the first queue does not wait for the end of the second")?;

        let mut latest_kept: Option<usize> = None;
        for (index, step) in steps.iter().enumerate() {
            for pass in step.work.passes() {
                let declared = &self.graph.passes[pass.index()];
                if let Some(earlier) =
                    latest_kept.filter(|&earlier| declared.keep && steps[earlier].queue != step.queue)
                {
                    let follows = ended[index] >= Some(earlier as u32);
                    self.of_pass(
                        pass,
                        follows,
                        "it has side effects, and does not wait for those on the other queue",
                    )?;
                }
                latest_kept = if declared.keep { Some(index) } else { latest_kept };
                if step.queue == Queue::Second {
                    let may = declared.flags.contains(PassFlags::SECOND_QUEUE)
                        && declared.kind != PassKind::Graphics;
                    self.of_pass(pass, may, "it runs on the second queue")?;
                    let own_sides =
                        |it: &Transition| [Some(it.to.scope), (!it.acquires).then_some(it.from.scope)];
                    let scopes = step.transitions.iter().flat_map(own_sides).flatten();
                    let fits =
                        scopes.chain(step.releases.iter().map(|it| it.from.scope)).all(needs_no_graphics);
                    self.of_pass(pass, fits, "a barrier names what the second queue lacks")?;
                }
            }
        }
        Ok(ended)
    }
}

fn needs_no_graphics(Scope { stages, accesses }: Scope) -> bool {
    use {Accesses as A, Stages as S};
    let graphics = S::VERTEX_INPUT | S::VERTEX_SHADER | S::FRAGMENT_SHADER | S::EARLY_TESTS | S::LATE_TESTS;
    !stages.intersects(graphics | S::COLOR_OUTPUT)
        && !accesses.intersects(A::COLOR_READ | A::COLOR_WRITE | A::DEPTH_READ | A::DEPTH_WRITE)
}
