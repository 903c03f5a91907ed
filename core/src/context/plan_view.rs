//! A plan with its names, for the host to look at.

use std::sync::Arc;

use super::engine::Engine;
use crate::graph::{PassId, Plan, ResourceId};

/// A frame's [`Plan`], to read.
#[derive(Clone, Debug)]
pub struct PlanView<'a> {
    pub(super) engine: &'a Engine,
    plan: Arc<Plan>,
}

impl<'a> PlanView<'a> {
    pub(super) fn new(engine: &'a Engine, plan: Arc<Plan>) -> Self {
        Self { engine, plan }
    }

    /// A pass's name, cut to 48 bytes. Empty for one that the graph lacks.
    pub fn pass_name(&self, pass: PassId) -> &'a str {
        self.engine.output.draws.passes.get(pass.index()).map_or("", |draws| &draws.name)
    }

    /// A resource's name, likewise.
    pub fn resource_name(&self, resource: ResourceId) -> &'a str {
        self.engine.output.draws.resources.get(resource.index()).map_or("", |(_, name)| name)
    }
}

impl std::ops::Deref for PlanView<'_> {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}
