//! The items of a layer, and what decides where each may go.

use super::passes::{Item, Schedule, Work};
use crate::chain::description::{Chain, ChainId, Entry};
use crate::chain::layout::ChainExtents;
use crate::chain::retain::Still;
use crate::chain::template::{QuadProgram, Role};
use crate::chain::tree::{Tree, Visible};
use crate::space::Area;

/// Adds the items that draw a stage into a surface that has the stage's texel 0 at `zero`.
#[inline(always)]
pub(super) fn add_quads(
    tree: &Tree,
    items: &mut Vec<Item>,
    chain: ChainId,
    visible: Visible<'_>,
    stage: u32,
    zero: [i32; 2],
    overflow: bool,
) {
    let need = tree.need(visible.extents.first + stage);
    if !need.is_empty() {
        let item =
            |state| Item { chain, work: Work::Quad { stage, state, overflow }, area: need.in_page(zero) };
        items.push(item(0));
        if visible.form.draws_twice && stage == visible.extents.template.composite() {
            items.push(item(1));
        }
    }
}

/// Adds the host's draws into a layer, and the composites of the chains directly inside it.
#[inline(always)]
pub(super) fn add_entries(tree: &Tree, items: &mut Vec<Item>, id: ChainId, zero: [i32; 2]) {
    let chain = tree.description().chain(id);
    let scissor = chain.scissor.intersect(tree.layer_need(id));
    // A host that finds its pixels in place may well set a scissor of its own.
    let reachable = if tree.is_in_place(id) { Area::of_size(tree.screen().size) } else { scissor };
    for entry in tree.description().entries_of(id) {
        match *entry {
            Entry::Draw { .. } if scissor.is_empty() => {}
            Entry::Draw { tag, bounds } => {
                let area = match chain.touched(bounds) {
                    None => reachable,
                    Some(touched) if touched.intersect(scissor).is_empty() => continue,
                    Some(touched) => touched.intersect(reachable),
                };
                items.push(Item { chain: id, work: Work::Host(tag), area: area.to_texels().in_page(zero) });
            }
            Entry::SideLayer(_) => {}
            Entry::Still(index) => {
                let area = tree.retained.stills[index as usize].quad.area;
                items.push(Item { chain: id, work: Work::Still(index), area });
            }
            Entry::EndOfPart => {
                let area = Area::of_size(tree.screen().size);
                items.push(Item { chain: id, work: Work::EndOfPart, area });
            }
            Entry::Chain(child) => {
                if let Some(visible) = tree.visible(child) {
                    add_quads(tree, items, child, visible, visible.extents.template.composite(), zero, false);
                }
            }
        }
    }
}

/// If an item is a chain's composite, that chain. Of a composite's two draws, only the first counts.
pub(super) fn composited<'a>(tree: &'a Tree, item: &Item) -> Option<Visible<'a>> {
    let Work::Quad { stage, state: 0, .. } = item.work else { return None };
    tree.visible(item.chain).filter(|visible| stage == visible.extents.template.composite())
}

/// A number that quads share if they can be one instanced draw. Others may share it too, which costs draws and changes
/// no pixel. The host's draws have 0.
#[inline(always)]
pub(super) fn batch_key(
    tree: &Tree,
    schedule: &Schedule,
    visible: Visible<'_>,
    stage: u32,
    state: u8,
) -> u16 {
    let quad = visible.quad(stage);
    let mut key = state_key(visible.chain, quad, state);
    for input in &quad.inputs {
        let image = match input.own {
            Some(_) => schedule.slots[(visible.extents.first + input.read.stage) as usize].surface,
            None => image_of(tree, schedule, (visible.chain, visible.extents), input.read.stage),
        };
        key = mix(key, image);
    }
    finish(key)
}

/// A number for the image that a stage is read from.
fn image_of(tree: &Tree, schedule: &Schedule, (chain, extents): (&Chain, &ChainExtents), stage: u32) -> u32 {
    let id = (extents.first + stage) as usize;
    match extents.template.stages[stage as usize].role {
        Role::Picture(_) => !tree.extents.pictures[tree.extents.stages[id].data as usize].image.number(),
        Role::SideLayer(number) => tree.side_layer(chain, number).map_or(0, |(_, side)| {
            schedule.slots[(side.extents.first + side.extents.template.result()) as usize].surface
        }),
        _ => schedule.slots[id].surface,
    }
}

/// The [batch key](batch_key) of a still chain's quad.
pub(super) fn still_batch_key(schedule: &Schedule, still: &Still) -> u16 {
    finish(mix(still.quad.batch, schedule.find_kept_surface(&still.page).unwrap_or(0)))
}

/// The part of a batch key that is not the quad's textures.
#[inline(always)]
pub(in crate::chain) fn state_key(chain: &Chain, quad: &QuadProgram, state: u8) -> u32 {
    let pipeline = quad.linked().pipelines[usize::from(state)].hash;
    chain.parent_state.stencil.map_or(pipeline, |test| mix(pipeline, test.reference.into()))
}

fn mix(key: u32, part: u32) -> u32 {
    (key.rotate_left(5) ^ part).wrapping_mul(0x9e37_79b9)
}

fn finish(key: u32) -> u16 {
    ((key >> 16) as u16).max(1)
}
