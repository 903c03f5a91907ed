//! Finds the quads of settled chains in a frame's draws, so that later frames can have them for [`Still`] chains.
//!
//! [`Still`]: crate::chain::retain::Still

use crate::chain::description::Chain;
use crate::chain::retain::StillQuad;
use crate::chain::schedule::{Item, Schedule, Work, state_key};
use crate::chain::template::FormKind;
use crate::chain::tree::Tree;
use crate::draw::{Draws, Run};

/// The settled chains that have come to one quad, which reads only a kept result; each with that quad, and its uniforms. The
/// schedule has been emitted, and its runs start at `first_run`.
pub(in crate::chain) fn settled_quads<'a>(
    tree: &'a Tree,
    schedule: &'a Schedule,
    draws: &'a Draws,
    first_run: usize,
) -> impl Iterator<Item = (&'a Chain, StillQuad, &'a [f32])> {
    // Each of these items was emitted as one quad, in this order.
    let items = schedule.passes.iter().flat_map(|pass| schedule.items_of(pass));
    let items = items.filter(|item| matches!(item.work, Work::Quad { .. } | Work::Still(_)));
    let settled = |(item, _): &(&Item, _)| tree.retained.settled.binary_search(&item.chain).is_ok();
    let quads = draws.runs[first_run..]
        .iter()
        .flat_map(|run| draws.floats_of(run).chunks(run.stride as usize).map(move |floats| (run, floats)));
    items.zip(quads).filter(settled).filter_map(|(item, (run, floats))| {
        still_quad(tree, item, run).map(|(chain, quad)| (chain, quad, floats))
    })
}

fn still_quad<'a>(tree: &'a Tree, item: &Item, run: &Run) -> Option<(&'a Chain, StillQuad)> {
    let visible = tree.visible(item.chain)?;
    let (chain, template) = (visible.chain, &*visible.extents.template);
    let program = visible.quad(template.composite());
    // A form that stands in for one that is not warm yet must not stay.
    let is_one_quad = template.retention.loads == Some(chain.effects.len() as u8)
        && visible.needs.form == FormKind::Fast
        && visible.form.images.is_empty()
        && program.states.len() == 1
        && !chain.has_children;
    is_one_quad.then(|| {
        let still = StillQuad {
            area: item.area,
            pipeline: program.linked().pipelines[0].clone(),
            batch: state_key(chain, program, 0),
            run: *run,
            filter: program.inputs[0].read.filter,
            uniforms: Vec::new(),
        };
        (chain, still)
    })
}
