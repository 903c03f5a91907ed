//! Takes the quads of settled chains back out of a frame's draws, so that later frames can have them for [`Still`] chains.
//!
//! [`Still`]: crate::chain::retain::Still

use crate::chain::description::Chain;
use crate::chain::retain::StillQuad;
use crate::chain::schedule::{Item, Schedule, Work, state_key};
use crate::chain::template::FormKind;
use crate::chain::tree::Tree;
use crate::draw::{Draws, Quad};

/// The settled chains that have come to one quad, which reads only a kept result; each with that quad, and its uniforms. The
/// schedule has been emitted, and its quads start at `first_quad`.
pub(in crate::chain) fn settled_quads<'a>(
    tree: &'a Tree,
    schedule: &'a Schedule,
    draws: &'a Draws,
    first_quad: usize,
) -> impl Iterator<Item = (&'a Chain, StillQuad, &'a [f32])> {
    let items = schedule.passes.iter().flat_map(|pass| schedule.items_of(pass));
    let items = items.filter(|item| matches!(item.work, Work::Quad { .. } | Work::Still(_)));
    let settled = |(item, _): &(&Item, _)| tree.retained.settled.binary_search(&item.chain).is_ok();
    items
        .zip(&draws.quads[first_quad..])
        .filter(settled)
        .filter_map(|(item, quad)| still_quad(tree, draws, item, quad))
}

fn still_quad<'a>(
    tree: &'a Tree,
    draws: &'a Draws,
    item: &Item,
    quad: &Quad,
) -> Option<(&'a Chain, StillQuad, &'a [f32])> {
    let visible = tree.visible(item.chain)?;
    let (chain, template) = (visible.chain, &*visible.extents.template);
    let (composite, program) = (template.composite(), visible.quad(template.composite()));
    // A form that stands in for one that is not warm yet must not stay.
    let is_one_quad = template.retention.loads == Some(chain.effects.len() as u8)
        && visible.needs.form == FormKind::Fast
        && visible.form.images.is_empty()
        && program.states.len() == 1
        && !chain.has_children;
    is_one_quad.then(|| {
        let still = StillQuad {
            area: item.area,
            pipeline: draws.pipelines[quad.pipeline as usize].clone(),
            batch: state_key(visible, composite, 0),
            quad: *quad,
            filter: program.inputs[0].read.filter,
            uniforms: Vec::new(),
        };
        (chain, still, &draws.floats_of(quad)[..program.linked().uniforms.floats])
    })
}
