//! Lays out a chain that has only moved, from its extents in the frame before.
//!
//! Most of a game's chains are sprites that change their place, their size, their opacity and their colours from frame to frame,
//! and keep their effects, their lengths and their turn. Measuring such a chain would give the same key and the same kernels,
//! and regions with the same margins around another layer. So it keeps its template, and each side of each of its stages
//! moves as that side of its layer has.
//!
//! A chain is compared with the one that had its number, and nothing rests on that being the same sprite. It is moved if
//! [`note_shaping`] gives both the same words, and the template is [movable](Template::movable). Otherwise it is measured.

use std::ops::Range;

use super::edge::is_cut_off;
use super::extents::{ChainExtents, Extents, StageExtent, StageId, follow_input};
use super::measure::chain_key;
use super::regions::{Cover, LayerRegion};
use crate::chain::description::{Chain, ChainId, Description, SideSet};
use crate::chain::retain::Retention;
use crate::chain::screen::Screen;
use crate::chain::settings::MAX_FRAME_STAGES;
use crate::chain::template::{ChainFlags, Extent, MAX_BLUR_PAIRS, Template};
use crate::error::Result;
use crate::space::Area;

/// Adds a chain that neither loads nor stores a checkpoint: as one that has moved since `earlier`, or else by `measure`.
#[inline(always)]
pub(in crate::chain) fn add_or_move(
    extents: &mut Extents,
    earlier: &Extents,
    description: &Description,
    id: ChainId,
    layer: &LayerRegion,
    measure: impl FnOnce(&mut Extents) -> Result<()>,
) -> Result<()> {
    let chain = description.chain(id);
    let has_pixels = !chain.dead && !layer.pixels.is_empty();
    let shaping = if has_pixels { note_shaping(extents, description, chain) } else { None };
    if !shaping.as_ref().is_some_and(|own| add_moved(extents, earlier, (description, id, chain), layer, own))
    {
        measure(extents)?;
        if let Some(Some(own)) = extents.chains.get_mut(id as usize) {
            own.shaping = shaping;
        }
    }
    Ok(())
}

/// Notes all that measuring reads of a chain, but for its place and size, in [`Extents::shaping`], and says where that is. None
/// if its layout depends on its position.
#[inline(always)]
fn note_shaping(extents: &mut Extents, description: &Description, chain: &Chain) -> Option<Range<u32>> {
    // Every field is named, so that a new one has to be given its place.
    #[rustfmt::skip]
    let Chain {
        parent, camera, own_image, is_stretched, is_side_layer, source, mask, clip, backdrop, effects, to_pixels,
        // These are in the chain's key.
        blend: _, edge: _, blur_edge: _, format: _, input_format: _, parent_state: _,
        // These count only with a clip, a mask or a texture.
        clip_radius: _, is_round: _, mask_mode: _, inverts_mask: _, sides: _, first_side: _,
        // These say where it is, follow from `to_pixels`, or count only in the layer's region.
        bounds: _, area: _, scissor: _, snapped: _, screen: _, turned: _, entries: _, has_children: _,
        // None of these changes the measures of a chain that has pixels.
        name: _, host_id: _, version: _, opacity: _, dead: _, holds_backdrop: _, holds_light: _,
    } = chain;
    let depends_on_position = *camera
        || *own_image
        || *is_stretched
        || *is_side_layer
        || source.is_some()
        || mask.is_some()
        || clip.is_some()
        || !backdrop.is_empty();
    let parent = description.chain(*parent);
    if depends_on_position || parent.turned || is_cut_off(chain, description.screen_of(chain)) {
        return None;
    }
    let (start, words) = (extents.shaping.len() as u32, &mut extents.shaping);
    chain_key(chain, parent, ChainFlags::empty(), Retention::default())
        .words()
        .into_iter()
        .for_each(|word| words.push(word));
    for used in description.uses_in(effects) {
        let effect = used.effect.resolved();
        words.push(effect.serial);
        if !effect.only_recolors {
            let (values, [x, y]) = (description.values_of(used), [to_pixels.x, to_pixels.y]);
            words.extend_from_slice(bytemuck::cast_slice(&[x, y]));
            effect.shaping.iter().for_each(|&index| words.push(values[index as usize].to_bits().into()));
        }
    }
    Some(start..words.len() as u32)
}

/// Adds a chain with those numbers if it has only moved since `earlier`, and says whether it has.
#[inline(always)]
fn add_moved(
    extents: &mut Extents,
    earlier: &Extents,
    (description, id, chain): (&Description, ChainId, &Chain),
    layer: &LayerRegion,
    shaping: &Range<u32>,
) -> bool {
    let words = |run: &Range<u32>| run.start as usize..run.end as usize;
    let Some(before @ ChainExtents { template, shaping: Some(known), .. }) = earlier.of(id) else {
        return false;
    };
    let Some(movable) = &template.movable else { return false };
    if extents.shaping[shaping.start as usize..] != earlier.shaping[words(known)] {
        return false;
    }
    // Stage 0 is the layer, and the last stage's region contains every other region.
    let (stages, first) = (&earlier.stages[before.stages()], extents.stages.len());
    let [StageExtent { extent: from, .. }, .., StageExtent { extent: result, .. }] = *stages else {
        return false;
    };
    let offsets = layer.pixels.to_texels().offsets_from(from);
    let covered = result.offset(offsets);
    if !result.is_near() || !covered.is_near() || first + stages.len() > MAX_FRAME_STAGES {
        return false;
    }

    let own = ChainExtents {
        template: template.clone(),
        first: first as StageId,
        cover: Cover { pixels: covered.to_pixels(), local: None },
        blank_sides: SideSet::default(),
        shaping: Some(shaping.clone()),
    };
    extents.set(id, own);
    extents
        .stages
        .extend(stages.iter().map(move |own| StageExtent { extent: own.extent.offset(offsets), ..*own }));
    let stages = &mut extents.stages[first..];
    for &index in &movable.blur_lines {
        let taps = &mut stages[index as usize].data;
        *taps = extents.values.append(&earlier.values.floats[*taps as usize..][..2 * MAX_BLUR_PAIRS]);
    }
    if !movable.regridded.is_empty() {
        regrid(stages, template, &movable.regridded, description.screen_of(chain));
    }
    true
}

/// Works out the extents of these stages afresh.
#[inline(never)]
fn regrid(extents: &mut [StageExtent], template: &Template, indices: &[u32], screen: &Screen) {
    for &index in indices {
        let (stage, own) = (&template.stages[index as usize], &extents[index as usize]);
        extents[index as usize].extent = match stage.extent {
            Extent::Everywhere => Area::EVERYWHERE,
            _ => follow_input(
                &template.stages,
                stage,
                own,
                extents[stage.reads[0].stage as usize].extent,
                screen,
            ),
        };
    }
}
