//! An independent check of plans. It shares the graph's and the plan's types with the compiler, and no logic.

mod machine;
mod queues;
mod rules;
mod shape;
mod sync;

use super::{Graph, Names, PassId, Plan, ResourceId};
use crate::error::{Result, ensure};

/// Proves that a plan does what its graph says, free of hazards, also when it runs frame after frame.
/// The graph must be one that compiles.
pub(crate) fn verify(graph: &Graph, names: &dyn Names, plan: &Plan) -> Result<()> {
    let subject = Subject { graph, names, plan };
    subject.check_shape()?;
    let mut machine = machine::Machine::new(subject, subject.check_queues()?);
    // Each frame leaves the heaps as the first does, so the second stands for all later ones.
    machine.run_frame()?;
    machine.run_frame()
}

#[derive(Clone, Copy)]
struct Subject<'a> {
    graph: &'a Graph,
    names: &'a dyn Names,
    plan: &'a Plan,
}

impl Subject<'_> {
    fn of_plan(&self, holds: bool, fault: &str) -> Result<()> {
        ensure!(holds, Graph, "the plan is wrong: {fault}");
        Ok(())
    }

    fn of_pass(&self, pass: PassId, holds: bool, fault: &str) -> Result<()> {
        ensure!(holds, Graph, "the plan is wrong for pass `{}`: {fault}", self.names.pass(pass));
        Ok(())
    }

    fn of_resource(&self, resource: ResourceId, holds: bool, fault: &str) -> Result<()> {
        ensure!(holds, Graph, "the plan is wrong for resource `{}`: {fault}", self.names.resource(resource));
        Ok(())
    }
}
