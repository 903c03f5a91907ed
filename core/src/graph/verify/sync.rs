//! The synchronisation of one subresource.
//!
//! Only barriers that name the subresource count, where Vulkan would let any barrier order execution. So this
//! refuses some plans that are safe by luck, and accepts none that is unsafe.

use super::rules::{covers, expand, hazard};
use crate::graph::{Accesses, Scope, Stages};

/// Why something is unsafe.
pub type Verdict = Result<(), String>;

#[derive(Clone, Copy, Default)]
pub struct Sync {
    /// The stages and writes since the latest barrier.
    unordered: Scope,
    /// What that barrier lets through.
    released: Scope,
}

impl Sync {
    /// As a state before a graph describes it.
    pub fn entering(scope: Scope) -> Self {
        let released = match (scope.stages.is_empty(), hazard(scope).accesses.is_empty()) {
            (true, _) => {
                return Self {
                    unordered: Scope::default(),
                    released: Scope { stages: Stages::all(), accesses: Accesses::all() },
                };
            }
            (false, true) => scope,
            (false, false) => Scope::default(),
        };
        Self { unordered: hazard(scope), released }
    }

    /// Memory that others have left with `debt` still to be waited for.
    pub fn inherited(debt: Scope) -> Self {
        Self { unordered: debt, released: Scope::default() }
    }

    /// What the next barrier must wait for.
    pub fn debt(&self) -> Scope {
        if self.unordered.stages.is_empty() {
            Scope { accesses: Accesses::empty(), ..self.released }
        } else {
            self.unordered
        }
    }

    /// Whether waiting for `from` is waiting for all that came before.
    fn is_awaited_by(&self, from: Scope) -> Verdict {
        let Self { unordered, released } = *self;
        let idle = released.stages.is_empty() || released.stages.is_all();
        let chained =
            !unordered.stages.is_empty() || idle || expand(from).stages.intersects(expand(released).stages);
        if chained && covers(from, unordered) {
            return Ok(());
        }
        Err(format!("{from:?} is waited for, but {:?} may still be under way", self.debt()))
    }

    pub fn barrier(&mut self, from: Scope, to: Scope) -> Verdict {
        self.is_awaited_by(from)?;
        *self = Self { unordered: Scope::default(), released: to };
        Ok(())
    }

    /// Whether an access could come now.
    pub fn allows(&self, access: Scope) -> Verdict {
        let Self { unordered, released } = *self;
        let races = !hazard(access).accesses.is_empty() && !unordered.stages.is_empty();
        if races || !unordered.accesses.is_empty() {
            return Err(format!("no barrier orders {access:?} after {unordered:?}"));
        }
        if !covers(released, access) {
            return Err(format!("it is accessed as {access:?}, but is ready only for {released:?}"));
        }
        Ok(())
    }

    pub fn record(&mut self, access: Scope) {
        self.unordered = self.unordered | hazard(access);
    }

    /// Whether a graph that is told of `scope` as the state before it will be safe.
    pub fn is_described_by(&self, scope: Scope) -> Verdict {
        if scope.stages.is_empty() && self.unordered.stages.is_empty() {
            return Ok(());
        }
        self.is_awaited_by(scope)?;
        if hazard(scope).accesses.is_empty() { self.allows(scope) } else { Ok(()) }
    }
}
