//! Fills in the record of one chain or side layer, from what the host has said of it.
//!
//! A record starts as that of a dead chain, and is the last one while it is filled in. Nothing of it changes before all that can
//! fail has passed, so a faulty chain draws nothing.

use std::ops::Range;

use super::check::{check_chain, check_side_layer};
use super::light::trace_light;
use super::placement::{Screens, place};
use super::records::{Chain, ChainId, Description, EffectUse, ROOT};
use super::sides::SideSet;
use crate::chain::desc::{Blend, ChainDesc, Edge, MaskMode, ParentState, SideLayerDesc};
use crate::chain::images::Images;
use crate::chain::settings::MAX_SIDE_LAYERS;
use crate::draw::{Name, append};
use crate::effect::{Instance, Parameter};
use crate::error::{Result, ensure};
use crate::format::LayerFormat;
use crate::picture::Picture;
use crate::space::{Affine, Area, Bounds};

/// A chain whose local units take less of a pixel's area than this is flat, and cannot be seen.
const MIN_SCALE: f64 = 1e-24;

/// Adds the record of a chain that draws nothing, whose entries are the next, and whose layer has this format.
#[inline(always)]
pub(super) fn add_dead_chain<'a>(
    description: &'a mut Description,
    parent: ChainId,
    label: &str,
    format: LayerFormat,
) -> &'a mut Chain {
    let entry = description.entries.len() as u32;
    description.chains.push(Chain {
        parent,
        name: Name::new(),
        host_id: 0,
        version: 0,
        opacity: 1.0,
        blend: Blend::Normal,
        edge: Edge::Transparent,
        blur_edge: Edge::Transparent,
        camera: false,
        turned: false,
        own_image: false,
        format,
        input_format: format.color,
        parent_state: ParentState::default(),
        screen: None,
        is_stretched: false,
        to_pixels: Affine::IDENTITY,
        snapped: [0.0; 2],
        bounds: Bounds::default(),
        clip: None,
        clip_radius: [0.0; 4],
        is_round: false,
        source: None,
        mask: None,
        mask_mode: MaskMode::Alpha,
        inverts_mask: false,
        is_side_layer: false,
        sides: SideSet::default(),
        first_side: 0,
        effects: 0..0,
        backdrop: 0..0,
        area: Area::EMPTY,
        scissor: Area::EMPTY,
        dead: true,
        entries: entry..entry,
        has_children: false,
        holds_backdrop: false,
        holds_light: false,
    });
    let chain = description.chains.last_mut().expect("it was just added");
    append(&mut chain.name, label);
    chain
}

/// The last record, and its parent's.
#[inline(always)]
fn with_parent(chains: &mut [Chain]) -> (&mut Chain, &mut Chain) {
    let (chain, earlier) = chains.split_last_mut().expect("the target has a record");
    let parent = &mut earlier[chain.parent as usize];
    (chain, parent)
}

/// The lists of a [`Description`] that hold what effects are given.
struct Lists<'a> {
    uses: &'a mut Vec<EffectUse>,
    values: &'a mut Vec<f32>,
    pictures: &'a mut Vec<Option<Picture>>,
    /// An effect that was copied maps tones, or adds light.
    concerns_light: bool,
}

pub(super) fn describe_chain(
    description: &mut Description,
    desc: &ChainDesc<'_>,
    opacity: f32,
    images: &dyn Images,
) -> Result<()> {
    let Description { screen, reduced, chains, uses, values, pictures, .. } = description;
    let (chain, parent) = with_parent(chains);
    let format = desc.format.unwrap_or(chain.format);
    ensure!(parent.source.is_none(), InvalidState, "no chain can be inside a chain from an image");
    check_chain(desc, opacity, parent.format, format, images)?;
    let input_format = match &desc.source {
        Some(source) => images.desc_of(source.image)?.format,
        None => format.color,
    };
    place(chain, parent, Screens { target: screen, reduced }, desc)?;

    chain.dead = parent.dead || chain.bounds.is_empty() || chain.to_pixels.determinant().abs() < MIN_SCALE;
    (chain.host_id, chain.version, chain.opacity) = (desc.id, desc.content_version, opacity.clamp(0.0, 1.0));
    (chain.blend, chain.format, chain.input_format) = (desc.blend, format, input_format);
    chain.own_image = desc.own_image && desc.source.is_none();
    (chain.edge, chain.blur_edge) = match desc.edge {
        Some(edge) => (edge, edge),
        // Clamped, the outermost row would be half of what a blur sees there, and flash as things cross it.
        None if chain.camera => (Edge::Clamp, Edge::Mirror),
        None => (Edge::Transparent, Edge::Transparent),
    };
    // A blur leaves both of these edges as it finds them, so the next one cannot tell that it was there.
    let blurs_merge =
        chain.blur_edge == Edge::Transparent || (chain.camera && chain.blur_edge == Edge::Mirror);
    let first_picture = pictures.len();
    let mut lists = Lists { uses, values, pictures, concerns_light: false };
    chain.effects = lists.copy_effects(desc.effects, blurs_merge);
    chain.backdrop = chain.effects.end..chain.effects.end;
    if !desc.backdrop.is_empty() {
        chain.backdrop = lists.copy_effects(desc.backdrop, true);
        parent.holds_backdrop |= !chain.dead && !chain.backdrop.is_empty();
    }

    let concerns_light = lists.concerns_light || !chain.backdrop.is_empty();
    if desc.source.is_some() || desc.mask.is_some() || pictures.len() > first_picture {
        describe_pictures(description, desc, first_picture);
    }
    if desc.clip.is_some() || desc.clip_radius.iter().fold(false, |any, &radius| any | (radius != 0.0)) {
        describe_clip(description, desc);
    }
    if concerns_light {
        trace_light(description, description.chains.len() as ChainId - 1);
    }
    Ok(())
}

/// The source and the mask, and the side layers that any of the chain's pictures name. Those start at `first`.
#[inline(never)]
fn describe_pictures(description: &mut Description, desc: &ChainDesc<'_>, first: usize) {
    let Description { chains, pictures, side_layers, .. } = description;
    let mut copy = |picture: Option<Picture>| {
        pictures.push(Some(picture?));
        Some(pictures.len() as u32 - 1)
    };
    let chain = with_parent(chains).0;
    (chain.source, chain.mask) = (copy(desc.source), copy(desc.mask));
    (chain.mask_mode, chain.inverts_mask) = (desc.mask_mode, desc.invert_mask && desc.mask.is_some());
    (chain.sides, chain.first_side) = (SideSet::named_by(&pictures[first..]), side_layers.len() as u32);
    if !chain.sides.is_empty() {
        side_layers.extend([None; MAX_SIDE_LAYERS as usize]);
    }
}

#[inline(never)]
fn describe_clip(description: &mut Description, desc: &ChainDesc<'_>) {
    let chain = description.chains.last().expect("it has a record");
    let is_round = desc.clip_radius != [0.0; 4] && !chain.dead;
    let clip = match desc.clip {
        Some(clip) => Some(clip.into()),
        // A camera chain's bounds are in the frame's units.
        None if is_round && chain.camera => {
            Some(description.screen_of(chain).to_pixels.then(&chain.to_pixels.inverse()).bounds(chain.bounds))
        }
        None => is_round.then_some(chain.bounds),
    };
    let chain = with_parent(&mut description.chains).0;
    (chain.clip, chain.clip_radius, chain.is_round) = (clip, desc.clip_radius, is_round);
}

pub(super) fn describe_side_layer(description: &mut Description, desc: &SideLayerDesc<'_>) -> Result<()> {
    let id = description.chains.len() as ChainId - 1;
    let (layer, parent) = with_parent(&mut description.chains);
    let (format, number) = (desc.format.unwrap_or(layer.format), desc.number);
    // It is one even if it fails, for whoever ends it.
    layer.is_side_layer = true;
    let is_in_chain = layer.parent != ROOT && !parent.is_side_layer;
    ensure!(is_in_chain, InvalidState, "a side layer is opened directly inside the chain that reads it");
    check_side_layer(desc, format)?;
    let valid = !desc.own_image || parent.screen.is_none();
    ensure!(
        valid,
        InvalidArgument,
        "it asks for an image of its own, and a chain around it has a resolution"
    );
    // One that nothing names is no mistake: the effect that reads it may be switched off.
    let is_named = parent.sides.contains(number);
    if is_named {
        let known = &mut description.side_layers[parent.first_side as usize + usize::from(number) - 1];
        ensure!(known.is_none(), InvalidState, "its chain has had a side layer {number} already");
        *known = Some(id);
    }

    let Chain { camera, turned, screen, to_pixels, snapped, bounds, area, scissor, dead, .. } = *parent;
    *layer = Chain {
        host_id: desc.id,
        version: desc.content_version,
        own_image: desc.own_image,
        format,
        input_format: format.color,
        camera,
        turned,
        screen,
        to_pixels,
        snapped,
        bounds,
        area,
        scissor,
        dead: dead || !is_named,
        ..layer.clone()
    };
    Ok(())
}

impl Lists<'_> {
    /// Copies the enabled instances. If `blurs_merge`, a row of `blur`s becomes the one Gaussian that it is, whose sigma
    /// is the root of their summed squares.
    #[inline(always)]
    fn copy_effects(&mut self, instances: &[&Instance], blurs_merge: bool) -> Range<u32> {
        let Self { uses, values, pictures, concerns_light } = self;
        let (start, mut after_blur) = (uses.len() as u32, false);
        for instance in instances.iter().filter(|instance| instance.is_enabled()) {
            let effect = instance.effect().resolved();
            if after_blur
                && effect.is_blur
                && let Some(sigma) = values.last_mut()
            {
                *sigma = sigma.hypot(instance.values[0]).min(Parameter::LIMIT);
                continue;
            }
            *concerns_light |= effect.maps_tones | effect.adds_light;
            after_blur = blurs_merge && effect.is_blur;
            uses.push(EffectUse {
                effect: instance.effect().clone(),
                values: values.len() as u32,
                textures: pictures.len() as u32,
                identity: instance.identity.clone(),
                after_light: false,
            });
            match *instance.values {
                [value] => values.push(value),
                _ => values.extend_from_slice(&instance.values),
            }
            if effect.maps_tones {
                // `pp_srgb`, which `trace_light` fills in.
                values.extend([0.0; 2]);
            }
            if !instance.textures.is_empty() {
                pictures.extend_from_slice(&instance.textures);
            }
        }
        start..uses.len() as u32
    }
}
