//! The root of a hosted frame, which goes into a pass of the host's: all at once, or a part at a time.

use std::sync::Arc;

use crate::backend::{Commands, Host, Job, walk_part};
use crate::context::engine::{Engine, Phase};
use crate::draw::Item;
use crate::error::{Result, ensure, error};
use crate::geometry::PixelRect;

/// How much of what is left of the root to record.
#[derive(Clone, Copy, Debug)]
pub(in crate::context) enum Portion {
    All,
    /// The next part, within this scissor and under the tests that the API keeps for the host.
    Part(Option<PixelRect>),
}

/// Records a portion of the root, and ends the frame if nothing is left.
pub(in crate::context) fn record_root(
    engine: &mut Engine,
    commands: Commands,
    portion: Portion,
    draw: Host<'_>,
) -> Result<()> {
    let (Phase::AwaitingRoot(recorded_into, done), Some(plan)) = (engine.phase, &engine.plan) else {
        return Err(error!(InvalidState, "no hosted frame has had its layers recorded"));
    };
    ensure!(
        commands.is_like(recorded_into),
        InvalidHandle,
        "{commands:?} is not what this context records into"
    );
    let (plan, backend, draws) = (&*Arc::clone(plan), &mut *engine.store.backend, &mut engine.output.draws);
    let pass = Job { plan, draws }.external_pass().expect("a hosted frame ends with the host's pass");
    let left = &draws.items_of(pass)[done..];
    let end_of_part = match portion {
        Portion::All => None,
        Portion::Part(_) => left.iter().position(|item| *item == Item::EndOfPart),
    };
    let first = draws.passes[pass.index()].items.start as usize + done;
    let items = first..first + end_of_part.unwrap_or(left.len());

    engine.phase = Phase::Walking;
    // A part of which nothing is seen costs no call of the graphics API.
    if !items.is_empty() {
        backend.enter_external(Job { plan, draws }, pass, commands);
        if let Portion::Part(given) = portion {
            for scissor in [given, backend.inherit_tests()].into_iter().flatten() {
                draws.clip(items.clone(), scissor);
            }
        }
        walk_part(backend, Job { plan, draws }, &draws.items[items], draw);
    }
    match end_of_part {
        Some(count) => {
            backend.await_external();
            engine.phase = Phase::AwaitingRoot(recorded_into, done + count + 1);
        }
        None => engine.end_frame(true),
    }
    Ok(())
}
