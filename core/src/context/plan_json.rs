//! A plan as JSON, which `ppgraph plan` reads.

use std::fmt::Debug;

use bitflags::Flags;
use serde_json::{Value, json};

use super::plan_view::PlanView;
use crate::chain::Fusion;
use crate::graph::{
    Access, ImageDesc, PassId, Placement, ResourceDesc, ResourceId, State, Step, Subresources, Transition,
    Work,
};

/// It changes when a key is removed or changes its meaning.
const VERSION: u32 = 1;

fn word(value: impl Debug) -> Value {
    format!("{value:?}").into()
}

fn words(flags: impl Flags) -> Value {
    flags.iter_names().map(|(name, _)| name).collect()
}

fn range(Subresources { mip, mips, layer, layers }: Subresources) -> Value {
    json!({ "mip": mip, "mips": mips, "layer": layer, "layers": layers })
}

fn state(State { layout, scope }: State) -> Value {
    json!({ "layout": word(layout), "stages": words(scope.stages), "accesses": words(scope.accesses) })
}

fn transitions(transitions: &[Transition]) -> Value {
    let each = |it: &Transition| json!({ "resource": it.resource.0, "range": range(it.range), "from": state(it.from), "to": state(it.to), "acquires": it.acquires });
    transitions.iter().map(each).collect()
}

fn step(step: &Step) -> Value {
    let attachments =
        if let Work::Render(render_pass) = &step.work { &render_pass.attachments[..] } else { &[] };
    let attachments = attachments.iter().map(|it| {
        json!({ "resource": it.resource.0, "range": range(it.range), "load": word(it.load), "store": it.store })
    });
    json!({
        "transitions": transitions(&step.transitions),
        "passes": Value::from_iter(step.work.passes().map(|pass| pass.0)),
        "attachments": Value::from_iter(attachments),
        "queue": word(step.queue),
        "releases": transitions(&step.releases),
    })
}

/// The name of the variant alone.
fn access(access: Access) -> Value {
    format!("{access:?}").split('(').next().into()
}

fn fusion(Fusion { chain, chain_name, first, second, unfused }: Fusion<'_>) -> Value {
    let chain = if chain_name.is_empty() { format!("chain {chain}") } else { chain_name.into() };
    json!({ "chain": chain, "first": first, "second": second, "unfused": unfused.map(|reason| reason.to_string()) })
}

impl PlanView<'_> {
    /// The graph, its plan, and which effects were fused, as JSON. `ppgraph plan` shows it as text or a chart.
    pub fn to_json(&self) -> String {
        let graph = &self.engine.output.graph;
        let resources = (0..).map(ResourceId).zip(&self.resources).map(|(id, planned)| {
            let (kind, shape) = match planned.desc {
                ResourceDesc::Buffer { size } => ("buffer", json!({ "size": size })),
                ResourceDesc::Image(ImageDesc { width, height, format, samples, mips, layers }) => (
                    "image",
                    json!({ "width": width, "height": height, "format": word(format), "samples": samples, "mips": mips, "layers": layers, "depth": planned.options.depth }),
                ),
            };
            let placement = planned.placement.map(|Placement { heap, offset, size, first_step, last_step, .. }| {
                json!({ "heap": heap, "offset": offset, "size": size, "first_step": first_step, "last_step": last_step })
            });
            json!({
                "name": self.resource_name(id),
                kind: shape,
                "imported": graph.resources[id.index()].import.is_some(),
                "usage": words(planned.usage),
                "placement": placement,
            })
        });
        let passes = (0..).map(PassId).zip(&graph.passes).map(|(id, pass)| {
            let uses = graph.uses_of(id).iter().map(|used| {
                json!({
                    "resource": used.resource.0,
                    "range": range(used.range),
                    "access": access(used.access),
                    "writes": used.access.writes(),
                })
            });
            json!({ "name": self.pass_name(id), "kind": word(pass.kind), "uses": Value::from_iter(uses) })
        });
        let heaps = self.heaps.iter().map(|heap| json!({ "size": heap.size, "lazy": heap.lazy }));
        let submissions = self.submissions.iter().map(|it| {
            json!({ "first_step": it.steps.start, "last_step": it.steps.end - 1, "waits_for": it.waits_for })
        });
        let dump = json!({
            "ppgraph_plan": VERSION,
            "transient_bytes": self.transient_bytes(),
            "unaliased_bytes": self.unaliased_bytes,
            "peak_live_bytes": self.peak_live_bytes,
            "heaps": Value::from_iter(heaps),
            "resources": Value::from_iter(resources),
            "passes": Value::from_iter(passes),
            "steps": Value::from_iter(self.steps.iter().map(step)),
            "submissions": Value::from_iter(submissions),
            "exit_transitions": transitions(&self.exit_transitions),
            "fusions": Value::from_iter(self.engine.fusions().map(fusion)),
        });
        format!("{dump:#}\n")
    }
}
