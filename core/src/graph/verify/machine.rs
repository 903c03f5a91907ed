//! Runs a plan on a model of the GPU that tracks layouts, hazards, contents and who holds each byte.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use super::Subject;
use super::rules::{self, Effect, rule};
use super::shape::references;
use super::sync::{Sync, Verdict};
use crate::error::{Result, error};
use crate::graph::{
    Access, Layout, Load, PassId, Queue, RenderPass, ResourceDesc, ResourceId, Scope, Subresources,
    Transition, Use, Work,
};

/// Contents, as a digest of the writes that made them.
type Contents = u64;
const GARBAGE: Contents = 0;
const IMPORTED: Contents = 1;

fn written(old: Contents, effect: Effect, pass: PassId) -> Contents {
    let digest = |old: Contents| foldhash::quality::FixedState::default().hash_one((old, pass.0));
    match effect {
        Effect::Read => old,
        Effect::Update | Effect::Patch => digest(old),
        Effect::Replace => digest(GARBAGE),
    }
}

#[derive(Clone, Copy, Default)]
struct Subresource {
    layout: Layout,
    sync: Sync,
    contents: Contents,
    /// The number of the latest barrier call that named it since its resource took its memory; 0 if none did.
    call: usize,
    /// The queue that it belongs to, and the latest step that touched it there. None until it is first named.
    owner: Option<(Queue, u32)>,
    /// What its owner has released it with, until the other queue acquires it.
    released: Option<Transition>,
}

/// What earlier tenants of some memory have left under way on one queue.
#[derive(Clone, Copy, Default)]
struct Debt {
    scope: Scope,
    /// The latest step, if it is of this frame. Earlier frames have ended on the second queue, and precede it on the first.
    step: Option<u32>,
}

#[derive(Clone, Copy)]
enum Tenancy {
    /// It holds its bytes, since the frame with this number.
    Holds(u32),
    /// `by` took some of them in this frame, when `debt` was still to be waited for.
    Evicted {
        frame: u32,
        by: ResourceId,
        debt: [Debt; 2],
    },
    Never,
}

pub struct Machine<'a> {
    subject: Subject<'a>,
    /// Where each resource's subresources start, and then their count.
    starts: Vec<usize>,
    subresources: Vec<Subresource>,
    tenancies: Vec<Tenancy>,
    /// By heap and first byte: the end of a run of bytes, and who had it last.
    owners: BTreeMap<(u32, u64), (u64, ResourceId)>,
    /// What each pass finds in the subresources that it reads, when all passes run as declared.
    expected: Vec<Vec<Contents>>,
    /// What they leave.
    results: Vec<Contents>,
    /// For each resource, what its memory's earlier tenants left on each queue.
    inherited: Vec<[Debt; 2]>,
    /// For each step, the latest one on the other queue that has ended before it.
    ended: Vec<Option<u32>>,
    frame: u32,
    step: u32,
    queue: Queue,
    call: usize,
}

fn extent(desc: &ResourceDesc) -> (usize, usize) {
    match desc {
        ResourceDesc::Image(image) => (image.mips.into(), image.layers.into()),
        ResourceDesc::Buffer { .. } => (1, 1),
    }
}

impl<'a> Machine<'a> {
    pub fn new(subject: Subject<'a>, ended: Vec<Option<u32>>) -> Self {
        let graph = subject.graph;
        let mut starts = vec![0];
        for (index, resource) in graph.resources.iter().enumerate() {
            let (mips, layers) = extent(&resource.desc);
            starts.push(starts[index] + mips * layers);
        }
        let mut machine = Self {
            subject,
            subresources: vec![Subresource::default(); starts[graph.resources.len()]],
            starts,
            tenancies: vec![Tenancy::Never; graph.resources.len()],
            owners: BTreeMap::new(),
            expected: Vec::new(),
            results: Vec::new(),
            inherited: vec![Default::default(); graph.resources.len()],
            ended,
            frame: 0,
            step: 0,
            queue: Queue::First,
            call: 0,
        };
        machine.import();
        for pass in (0..graph.passes.len() as u32).map(PassId) {
            let found = machine.reads(pass).map(|(_, contents)| contents).collect();
            machine.expected.push(found);
            machine.write(pass);
        }
        machine.results = machine.subresources.iter().map(|subresource| subresource.contents).collect();
        machine
    }

    fn desc(&self, resource: ResourceId) -> &'a ResourceDesc {
        &self.subject.graph.resources[resource.index()].desc
    }

    fn all(&self, resource: ResourceId) -> std::ops::Range<usize> {
        self.starts[resource.index()]..self.starts[resource.index() + 1]
    }

    fn part(&self, resource: ResourceId, range: Subresources) -> impl Iterator<Item = usize> + use<> {
        let (start, mips) = (self.starts[resource.index()], extent(self.desc(resource)).0);
        let (mip, layer) = (usize::from(range.mip), usize::from(range.layer));
        (layer..layer + usize::from(range.layers)).flat_map(move |layer| {
            (mip..mip + usize::from(range.mips)).map(move |mip| start + layer * mips + mip)
        })
    }

    /// Puts the imports in the states that the host promises.
    fn import(&mut self) {
        for (id, resource) in (0..).map(ResourceId).zip(&self.subject.graph.resources) {
            let Some(import) = resource.import else { continue };
            let layout = rules::layout_of(&resource.desc, import.before.layout);
            let contents = if rules::is_image(&resource.desc) && layout == Layout::Undefined {
                GARBAGE
            } else {
                IMPORTED
            };
            let all = self.all(id);
            self.subresources[all].fill(Subresource {
                layout,
                sync: Sync::entering(import.before.scope),
                contents,
                owner: Some((Queue::First, 0)),
                ..Subresource::default()
            });
        }
    }

    fn reads(&self, pass: PassId) -> impl Iterator<Item = (ResourceId, Contents)> {
        let uses = self.subject.graph.uses_of(pass).iter();
        uses.filter(|used| {
            matches!(rule(used.access, self.desc(used.resource)).effect, Effect::Read | Effect::Update)
        })
        .flat_map(|used| {
            self.part(used.resource, used.range).map(|at| (used.resource, self.subresources[at].contents))
        })
    }

    fn write(&mut self, pass: PassId) {
        for used in self.subject.graph.uses_of(pass) {
            let effect = rule(used.access, self.desc(used.resource)).effect;
            for at in self.part(used.resource, used.range) {
                self.subresources[at].contents = written(self.subresources[at].contents, effect, pass);
            }
        }
    }

    /// Turns a verdict into an error that names the place. No pass means the end of the graph.
    fn judge(&self, pass: Option<PassId>, resource: ResourceId, verdict: Verdict) -> Result<()> {
        verdict.map_err(|fault| {
            let names = self.subject.names;
            let place =
                pass.map_or("after the last pass".into(), |pass| format!("at pass `{}`", names.pass(pass)));
            error!(
                Graph,
                "the plan is wrong {place} of frame {}, for resource `{}`: {fault}",
                self.frame,
                names.resource(resource)
            )
        })
    }

    pub fn run_frame(&mut self) -> Result<()> {
        self.frame += 1;
        self.import();
        for (index, step) in (0..).zip(&self.subject.plan.steps) {
            (self.step, self.queue) = (index, step.queue);
            self.barrier(step.work.passes().next(), &step.transitions)?;
            match &step.work {
                Work::Render(render_pass) => self.render(render_pass)?,
                Work::Commands(pass) | Work::External(pass) => self.run_pass(*pass, Vec::new())?,
                Work::Junction => {}
            }
            for transition in &step.releases {
                let verdict = self.release(transition);
                self.judge(step.work.passes().next(), transition.resource, verdict)?;
            }
        }
        self.barrier(None, &self.subject.plan.exit_transitions)?;
        (0..self.tenancies.len() as u32)
            .map(ResourceId)
            .try_for_each(|resource| self.judge(None, resource, self.leave(resource)))
    }

    fn barrier(&mut self, pass: Option<PassId>, transitions: &[Transition]) -> Result<()> {
        self.call += 1;
        for transition in transitions {
            let known = transition.resource.index() < self.tenancies.len();
            self.subject.of_plan(known, "a transition names a resource that its graph lacks")?;
            let verdict = self.transition(transition);
            self.judge(pass, transition.resource, verdict)?;
        }
        Ok(())
    }

    fn release(&mut self, transition: &Transition) -> Verdict {
        self.holds_memory(transition.resource)?;
        for at in self.part(transition.resource, transition.range) {
            self.touch(at)?;
            self.subresources[at].sync.barrier(transition.from.scope, Scope::default())?;
            self.subresources[at].released = Some(*transition);
        }
        Ok(())
    }

    /// Notes that this step touches a subresource, which must be its queue's.
    fn touch(&mut self, at: usize) -> Verdict {
        let Subresource { owner, released, .. } = &mut self.subresources[at];
        match owner.replace((self.queue, self.step)) {
            Some((queue, _)) if queue == self.queue && released.is_none() => Ok(()),
            _ => Err("a transfer is missing: it does not belong to this queue".into()),
        }
    }

    /// Fails unless this step of the other queue has ended.
    fn has_waited_for(&self, step: Option<u32>, what: &str) -> Verdict {
        match step.is_none() || step <= self.ended[self.step as usize] {
            true => Ok(()),
            false => Err(format!("a wait is missing: the other queue may still be using {what}")),
        }
    }

    /// Brings a subresource that a transition names to this queue.
    fn arrive(&mut self, at: usize, transition: &Transition) -> Verdict {
        let Subresource { owner, released, .. } = self.subresources[at];
        let sync = match owner {
            Some((queue, _)) if queue == self.queue && !transition.acquires => return self.touch(at),
            Some((queue, _)) if queue == self.queue => {
                return Err("it is acquired by the queue that has it".into());
            }
            Some((_, step)) => {
                self.has_waited_for(Some(step), "it")?;
                let discards = rules::is_image(self.desc(transition.resource))
                    && transition.from.layout == Layout::Undefined;
                let is_transferred = transition.acquires && released == Some(*transition);
                if !discards && !is_transferred {
                    return Err(
                        "a transfer is missing: the two queues do not release and acquire it alike".into()
                    );
                }
                // A semaphore's wait leaves nothing under way, and all visible.
                Sync::entering(Scope::default())
            }
            None => {
                let debts = self.inherited[transition.resource.index()];
                self.has_waited_for(debts[1 - self.queue as usize].step, "its memory")?;
                Sync::inherited(debts[self.queue as usize].scope)
            }
        };
        let subresource = &mut self.subresources[at];
        (subresource.sync, subresource.owner, subresource.released) =
            (sync, Some((self.queue, self.step)), None);
        Ok(())
    }

    fn transition(&mut self, transition: &Transition) -> Verdict {
        let Transition { resource, range, from, to, .. } = *transition;
        let (is_image, (mips, layers)) = (rules::is_image(self.desc(resource)), extent(self.desc(resource)));
        if usize::from(range.mip) + usize::from(range.mips) > mips
            || usize::from(range.layer) + usize::from(range.layers) > layers
        {
            return Err(format!("a transition of {range:?} is out of range"));
        }
        if is_image == (to.layout == Layout::Undefined) {
            return Err(format!("it cannot go to layout {:?}", to.layout));
        }
        match self.tenancies[resource.index()] {
            Tenancy::Holds(frame) | Tenancy::Evicted { frame, .. } if frame == self.frame => {}
            _ => self.take_memory(resource),
        }
        self.holds_memory(resource)?;
        for at in self.part(resource, range) {
            self.arrive(at, transition)?;
            let subresource = &mut self.subresources[at];
            if std::mem::replace(&mut subresource.call, self.call) == self.call {
                return Err("one barrier call names it twice".into());
            }
            if from.layout != Layout::Undefined && from.layout != subresource.layout {
                return Err(format!(
                    "a transition takes it from {:?}, but it is in {:?}",
                    from.layout, subresource.layout
                ));
            }
            if is_image && from.layout == Layout::Undefined {
                subresource.contents = GARBAGE;
            }
            subresource.layout = to.layout;
            subresource.sync.barrier(from.scope, to.scope)?;
        }
        Ok(())
    }

    fn debt(&self, resource: ResourceId) -> [Debt; 2] {
        let mut debts = [Debt::default(); 2];
        for Subresource { sync, owner, .. } in &self.subresources[self.all(resource)] {
            let Some((queue, step)) = *owner else { continue };
            let debt = &mut debts[queue as usize];
            *debt = Debt { scope: debt.scope | sync.debt(), step: debt.step.max(Some(step)) };
        }
        debts
    }

    /// Evicts whoever has a transient resource's bytes, and passes their debts on to it.
    fn take_memory(&mut self, resource: ResourceId) {
        let Some(placement) = self.subject.plan.resources[resource.index()].placement else { return };
        let (heap, start, end) = (placement.heap, placement.offset, placement.offset + placement.size);
        let mut inherited = [Debt::default(); 2];
        while let Some((&(_, first), &(past, owner))) =
            self.owners.range((heap, 0)..(heap, end)).next_back().filter(|(_, (past, _))| *past > start)
        {
            self.owners.remove(&(heap, first));
            for (first, past) in
                [(first, start), (end, past)].into_iter().filter(|(first, past)| first < past)
            {
                self.owners.insert((heap, first), (past, owner));
            }
            if let Tenancy::Holds(frame) = self.tenancies[owner.index()] {
                self.tenancies[owner.index()] =
                    Tenancy::Evicted { frame, by: resource, debt: self.debt(owner) };
            }
            if let Tenancy::Evicted { debt, frame, .. } = self.tenancies[owner.index()] {
                for (all, Debt { scope, step }) in inherited.iter_mut().zip(debt) {
                    *all = Debt {
                        scope: all.scope | scope,
                        step: all.step.max(step.filter(|_| frame == self.frame)),
                    };
                }
            }
        }
        self.owners.insert((heap, start), (end, resource));
        self.tenancies[resource.index()] = Tenancy::Holds(self.frame);
        let all = self.all(resource);
        self.subresources[all].fill(Subresource::default());
        self.inherited[resource.index()] = inherited;
    }

    fn holds_memory(&self, resource: ResourceId) -> Verdict {
        match self.tenancies[resource.index()] {
            _ if self.subject.graph.resources[resource.index()].import.is_some() => Ok(()),
            Tenancy::Holds(frame) if frame == self.frame => Ok(()),
            Tenancy::Evicted { frame, by, .. } if frame == self.frame => Err(format!(
                "its memory overlaps that of `{}` while both are alive",
                self.subject.names.resource(by)
            )),
            _ => Err("no barrier takes over its memory".into()),
        }
    }

    /// `accesses` are those of the load and store operations that belong to the pass.
    fn run_pass(&mut self, pass: PassId, mut accesses: Vec<(ResourceId, usize, Scope)>) -> Result<()> {
        for used in self.subject.graph.uses_of(pass) {
            self.judge(Some(pass), used.resource, self.holds_memory(used.resource))?;
            let rule = rule(used.access, self.desc(used.resource));
            for at in self.part(used.resource, used.range) {
                let verdict = self.touch(at);
                self.judge(Some(pass), used.resource, verdict)?;
                let layout = self.subresources[at].layout;
                if layout != rule.layout {
                    return self.judge(
                        Some(pass),
                        used.resource,
                        Err(format!("it is in layout {layout:?}, not {:?}", rule.layout)),
                    );
                }
                accesses.push((used.resource, at, rule.scope));
            }
        }
        // What happens within one pass is ordered by the pass, so all is checked before any is recorded.
        for &(resource, at, scope) in &accesses {
            self.judge(Some(pass), resource, self.subresources[at].sync.allows(scope))?;
            let transient = self.subject.graph.resources[resource.index()].import.is_none();
            if transient && !rules::covers(self.subject.plan.heap_scope, scope) {
                return self.judge(
                    Some(pass),
                    resource,
                    Err(format!("the heaps' scope leaves out {scope:?}")),
                );
            }
        }
        accesses.into_iter().for_each(|(_, at, scope)| self.subresources[at].sync.record(scope));
        for ((resource, found), &expected) in self.reads(pass).zip(&self.expected[pass.index()]) {
            self.judge(Some(pass), resource, compare(found, expected))?;
        }
        self.write(pass);
        Ok(())
    }

    fn render(&mut self, render_pass: &RenderPass) -> Result<()> {
        let RenderPass { attachments, subpasses, dependencies, .. } = render_pass;
        let mut latest_user = vec![None; attachments.len()];
        for (number, subpass) in (0u32..).zip(subpasses) {
            let mut operations = Vec::new();
            let mut dropped = Vec::new();
            for reference in references(subpass) {
                let attachment = &attachments[reference.index as usize];
                let (resource, desc) = (attachment.resource, self.desc(attachment.resource));
                let earlier = latest_user[reference.index as usize].replace(number);
                let mut later = subpasses[number as usize + 1..].iter().flat_map(references);
                let is_last = !later.any(|other| other.index == reference.index);
                for at in self.part(resource, attachment.range) {
                    let subresource = &mut self.subresources[at];
                    if let Some(earlier) = earlier.filter(|&earlier| earlier != number) {
                        let verdict = match dependencies
                            .iter()
                            .find(|d| (d.from_subpass, d.to_subpass) == (earlier, number))
                        {
                            Some(dependency) => subresource.sync.barrier(dependency.from, dependency.to),
                            None => Err(format!("subpass {number} does not depend on subpass {earlier}")),
                        };
                        subresource.layout = reference.layout;
                        self.judge(Some(subpass.pass), resource, verdict)?;
                    } else if earlier.is_none() {
                        operations.push((resource, at, rules::load_operation(desc, attachment.load)));
                        if attachment.load != Load::Keep {
                            subresource.contents = GARBAGE;
                        }
                    }
                    if subpass.depth_resolve.is_some() && subpass.depth == Some(*reference) {
                        operations.push((resource, at, rules::DEPTH_RESOLVE));
                    }
                    if is_last {
                        operations.push((resource, at, rules::store_operation(desc)));
                        dropped.extend((!attachment.store).then_some(at));
                    }
                }
                let mut uses = self.subject.graph.uses_of(subpass.pass).iter();
                let samples = |it: &Use| {
                    (it.resource, it.range) == (resource, attachment.range)
                        && matches!(it.access, Access::DepthSampled(_))
                };
                if !attachment.store && uses.any(samples) {
                    self.judge(
                        Some(subpass.pass),
                        resource,
                        Err("it is discarded while it is sampled".into()),
                    )?;
                }
            }
            self.run_pass(subpass.pass, operations)?;
            dropped.into_iter().for_each(|at| self.subresources[at].contents = GARBAGE);
        }
        Ok(())
    }

    /// An import must be left as the host wants it, and as the plan says.
    fn leave(&self, resource: ResourceId) -> Verdict {
        let Some(import) = self.subject.graph.resources[resource.index()].import else { return Ok(()) };
        let (desc, exit) = (self.desc(resource), self.subject.plan.resources[resource.index()].exit);
        let after = import.after.filter(|after| !rules::is_image(desc) || after.layout != Layout::Undefined);
        for at in self.all(resource) {
            let Subresource { layout, sync, contents, owner, released, .. } = self.subresources[at];
            if released.is_some() || owner.is_some_and(|(queue, _)| queue != Queue::First) {
                return Err("a transfer is missing: it is not left with the first queue".into());
            }
            for state in after.iter().chain([&exit]) {
                if rules::layout_of(desc, state.layout) != layout {
                    return Err(format!("it is left in layout {layout:?}, not {:?}", state.layout));
                }
            }
            sync.is_described_by(exit.scope)?;
            after.map_or(Ok(()), |after| sync.allows(after.scope))?;
            if import.preserve && self.results[at] != GARBAGE {
                compare(contents, self.results[at])?;
            }
        }
        Ok(())
    }
}

fn compare(found: Contents, expected: Contents) -> Verdict {
    match found {
        GARBAGE => Err("its contents were lost, or never written".into()),
        _ if found != expected => Err("it holds other writes than those that were declared before".into()),
        _ => Ok(()),
    }
}
