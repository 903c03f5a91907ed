//! A plan with its names, for the host to look at.

use std::sync::Arc;

use super::Context;
use crate::graph::{PassId, Plan, ResourceId};

/// A frame's [`Plan`], to read.
#[derive(Clone, Debug)]
pub struct PlanView<'a> {
    pub(super) context: &'a Context,
    plan: Arc<Plan>,
}

impl Context {
    /// The plan of the latest frame, from when it is recorded until the next begins. An inline frame, which is
    /// many small plans, has none.
    pub fn plan(&self) -> Option<PlanView<'_>> {
        self.plan.clone().map(|plan| PlanView::new(self, plan))
    }
}

impl<'a> PlanView<'a> {
    pub(super) fn new(context: &'a Context, plan: Arc<Plan>) -> Self {
        Self { context, plan }
    }

    /// A pass's name, cut to 48 bytes. Empty for one that the graph lacks.
    pub fn pass_name(&self, pass: PassId) -> &'a str {
        self.context.output.draws.passes.get(pass.index()).map_or("", |draws| &draws.name)
    }

    /// A resource's name, likewise.
    pub fn resource_name(&self, resource: ResourceId) -> &'a str {
        self.context.output.draws.resources.get(resource.index()).map_or("", |(_, name)| name)
    }
}

impl std::ops::Deref for PlanView<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}
