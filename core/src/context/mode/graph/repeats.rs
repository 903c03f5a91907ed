//! Repeats the declarations of the last graph's [opening](super::opening).
//!
//! The public calls are for the C library, which can tell from a declaration's bytes that it is the same as before, and
//! then need not convert it.

use super::desc::{Pass, Resource};
use super::frame::GraphFrame;
use super::opening::{KnownResource, Opening};
use crate::draw::Draws;
use crate::graph::{PassId, ResourceId};

impl GraphFrame<'_> {
    /// Whether the next graph might repeat what is declared now.
    #[doc(hidden)]
    pub fn is_opening(&self) -> bool {
        self.state.opening.is_open()
    }

    /// Adds the transient resource that the last graph had in the next place, if that can be done and `is_same` agrees.
    /// That is given the place's index.
    #[doc(hidden)]
    #[inline(always)]
    pub fn repeat_resource(&mut self, is_same: impl FnOnce(usize) -> bool) -> Option<Resource> {
        self.repeat_resource_if(|id, _, _| is_same(id.index()))
    }

    /// The same for a pass, with a new tag. `is_same` is also given what each of this graph's handles has in its bits
    /// beside its index.
    #[doc(hidden)]
    #[inline(always)]
    pub fn repeat_pass(&mut self, tag: u64, is_same: impl FnOnce(usize, u64) -> bool) -> Option<Pass> {
        self.repeat_pass_if(tag, |Pass { id, graph }, _| {
            is_same(id.index(), Pass { id: PassId(0), graph }.to_bits())
        })
    }

    #[inline(always)]
    pub(super) fn repeat_resource_if(
        &mut self,
        is_same: impl FnOnce(ResourceId, &KnownResource, &Draws) -> bool,
    ) -> Option<Resource> {
        let (opening, declared) = (&mut self.state.opening, &mut self.engine.store.declared);
        let (id, known) = opening.repeatable_resource()?;
        if !is_same(id, known, &self.engine.output.draws) {
            return None;
        }
        declared.resources.push(Some((known.desc, known.usage)));
        opening.step_past_resource();
        Some(Resource { id, graph: declared.graph })
    }

    #[inline(always)]
    pub(super) fn repeat_pass_if(
        &mut self,
        tag: u64,
        is_same: impl FnOnce(Pass, &Opening) -> bool,
    ) -> Option<Pass> {
        let opening = &mut self.state.opening;
        let (place, use_count) = opening.repeatable_pass()?;
        let pass = Pass { id: PassId(place.pass as u32), graph: self.engine.store.declared.graph };
        if !is_same(pass, opening) {
            return None;
        }
        opening.repeat_pass(tag, use_count);
        Some(pass)
    }
}
