//! Turns the host's calls into a [`Description`].

use std::ops::Range;

use super::check::{check_chain, check_rect, check_side_layer};
use super::light::trace_light;
use super::placement::{Placement, place};
use super::records::{Chain, ChainId, Description, EffectUse, Entry, ROOT};
use super::sides::SideSet;
use crate::chain::desc::{Blend, ChainDesc, Edge, MaskMode, ParentState, SideLayerDesc};
use crate::chain::images::Images;
use crate::chain::screen::Screen;
use crate::chain::settings::{MAX_CHAINS, MAX_DEPTH, MAX_DRAWS, MAX_SIDE_LAYERS};
use crate::draw::name;
use crate::effect::{Instance, Parameter};
use crate::error::{Result, ensure, error};
use crate::format::LayerFormat;
use crate::geometry::Rect;
use crate::picture::Picture;
use crate::space::{Affine, Area, Bounds};

/// A chain whose local units take less of a pixel's area than this is flat, and cannot be seen.
const MIN_SCALE: f64 = 1e-24;

#[derive(Debug, Default)]
pub(in crate::chain) struct Builder {
    description: Description,
    /// The innermost open chain that has a record.
    current: ChainId,
    depth: usize,
    /// Open chains past a limit. They have no record, and all inside them is dropped.
    refused: usize,
}

impl Builder {
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn reset(&mut self, screen: Screen) {
        let Description { screen: _, reduced, chains, entries, uses, values, pictures, side_layers } =
            &mut self.description;
        reduced.clear();
        chains.clear();
        entries.clear();
        uses.clear();
        values.clear();
        pictures.clear();
        side_layers.clear();
        chains.push(Chain {
            to_pixels: screen.to_pixels,
            scissor: Area::EVERYWHERE,
            dead: false,
            ..dead_chain(ROOT, "target", screen.format, 0)
        });
        (self.description.screen, self.current, self.depth, self.refused) = (screen, ROOT, 0, 0);
    }

    pub fn open_chains(&self) -> usize {
        self.depth + self.refused
    }

    /// The innermost open chain; none if that was refused.
    pub fn current(&self) -> Option<ChainId> {
        (self.refused == 0).then_some(self.current)
    }

    /// Adds a draw of the host's. `bounds` are in the innermost chain's local units.
    #[inline(always)]
    pub fn draw(&mut self, tag: u64, bounds: Option<Rect>) -> Result<()> {
        let count = self.description.entries.len();
        ensure!(count < MAX_DRAWS, Limit, "a frame has more than the limit of {MAX_DRAWS} draws");
        self.check_draw(bounds)?;
        if self.refused == 0 {
            self.description.entries.push(Entry::Draw { tag, bounds });
        }
        Ok(())
    }

    pub fn end_part(&mut self) -> Result<()> {
        let (open, count) = (self.open_chains(), self.description.entries.len());
        ensure!(open == 0, InvalidState, "a part is ended with {open} of its chains still open");
        ensure!(count < MAX_DRAWS, Limit, "a frame has more than the limit of {MAX_DRAWS} draws");
        self.description.entries.push(Entry::EndOfPart);
        Ok(())
    }

    /// Checks that the host may draw now.
    #[inline(always)]
    pub fn check_draw(&self, bounds: Option<Rect>) -> Result<()> {
        let from_image = self.refused == 0 && self.description.chain(self.current).source.is_some();
        ensure!(!from_image, InvalidState, "nothing can be drawn inside a chain from an image");
        check_rect("a draw's bounds", bounds)
    }

    /// Opens a chain that draws nothing, and has no record.
    pub fn refuse(&mut self) {
        self.refused += 1;
    }

    /// Opens a chain, even if it fails: it then draws nothing.
    pub fn open(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        self.open_with(desc.name, Entry::Chain, |description, parent, inherited| {
            description.chains[parent as usize].has_children = true;
            add_chain(description, parent, inherited, desc, opacity, images)
        })
    }

    /// Whether a chain that is opened now is an outermost one, and has this number.
    #[inline]
    pub fn next_outermost(&self) -> Option<ChainId> {
        let id = self.description.chains.len();
        (self.open_chains() == 0 && id <= MAX_CHAINS).then_some(id as ChainId)
    }

    /// Opens that chain as the still one with this index. The host's draws are noted, in case it has to be described.
    #[inline]
    pub fn open_still(&mut self, name: &str, index: u32) {
        let Description { chains, entries, screen, .. } = &mut self.description;
        (self.current, self.depth) = (chains.len() as ChainId, 1);
        entries.push(Entry::Still(index));
        chains.push(dead_chain(ROOT, name, screen.layer_format, entries.len() as u32));
    }

    /// Describes the open still chain, inside which there is no other.
    pub fn describe_still(&mut self, desc: &ChainDesc<'_>, opacity: f32, images: &dyn Images) -> Result<()> {
        let description = &mut self.description;
        let stand_in = description.chains.pop().expect("a still chain is the last");
        let entries = stand_in.entries.clone();
        description.entries[entries.start as usize - 1] = Entry::Chain(self.current);
        let added = add_chain(description, ROOT, stand_in.format, desc, opacity, images);
        if added.is_err() {
            description.chains.push(stand_in);
        }
        description.chains[self.current as usize].entries = entries;
        added
    }

    /// Drops the draws of the still chain that has just been closed.
    #[inline]
    pub fn close_still(&mut self, id: ChainId) {
        self.description.entries.truncate(self.description.chain(id).entries.start as usize);
    }

    /// The same as [`Builder::open`] for a side layer.
    pub fn open_side_layer(&mut self, desc: &SideLayerDesc<'_>) -> Result<()> {
        let opened = self.open_with(desc.name, Entry::SideLayer, |description, parent, inherited| {
            add_side_layer(description, parent, desc.format.unwrap_or(inherited), desc)
        });
        if let Some(id) = self.current() {
            self.description.chains[id as usize].is_side_layer = true;
        }
        opened
    }

    /// `add` adds the record, or nothing if it fails. It is given the parent, and the format that layers inherit there.
    #[inline(always)]
    fn open_with(
        &mut self,
        name: &str,
        entry: fn(ChainId) -> Entry,
        add: impl FnOnce(&mut Description, ChainId, LayerFormat) -> Result<()>,
    ) -> Result<()> {
        let id = self.description.chains.len() as ChainId;
        if self.refused > 0 || self.depth == MAX_DEPTH || id as usize > MAX_CHAINS {
            self.refuse();
            let depth = self.open_chains();
            ensure!(depth <= MAX_DEPTH, Limit, "chains are nested {depth} deep; the limit is {MAX_DEPTH}");
            ensure!(
                id as usize <= MAX_CHAINS,
                Limit,
                "this is chain {id} of the frame; the limit is {MAX_CHAINS}"
            );
            return Ok(());
        }
        let (description, parent) = (&mut self.description, self.current);
        (self.current, self.depth) = (id, self.depth + 1);
        description.entries.push(entry(id));
        let inherited =
            if parent == ROOT { description.screen.layer_format } else { description.chain(parent).format };
        add(description, parent, inherited).map_err(|error| {
            description.chains.push(dead_chain(parent, name, inherited, description.entries.len() as u32));
            description.chain(id).blame(id, &error)
        })
    }

    /// Closes the innermost chain, and returns it unless it was refused.
    pub fn close(&mut self) -> Result<Option<ChainId>> {
        if self.refused > 0 {
            self.refused -= 1;
            return Ok(None);
        }
        let depth = self.depth.checked_sub(1);
        self.depth = depth.ok_or_else(|| error!(InvalidState, "a chain is ended, and none is open"))?;
        let id = self.current;
        let chain = &mut self.description.chains[id as usize];
        (chain.entries.end, self.current) = (self.description.entries.len() as u32, chain.parent);
        Ok(Some(id))
    }

    /// Closes the target, which like any chain has its entries only then. No other chain is open.
    pub fn finish(&mut self) {
        self.description.chains[ROOT as usize].entries.end = self.description.entries.len() as u32;
    }
}

/// A chain that draws nothing, whose entries start at `entry`.
#[inline]
fn dead_chain(parent: ChainId, label: &str, format: LayerFormat, entry: u32) -> Chain {
    Chain {
        parent,
        name: name(&[label]),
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
    }
}

/// Adds nothing if it fails. `inherited` is the format that the layer has unless it asks for another.
fn add_chain(
    description: &mut Description,
    parent_id: ChainId,
    inherited: LayerFormat,
    desc: &ChainDesc<'_>,
    opacity: f32,
    images: &dyn Images,
) -> Result<()> {
    let (parent, format) = (description.chain(parent_id), desc.format.unwrap_or(inherited));
    ensure!(parent.source.is_none(), InvalidState, "no chain can be inside a chain from an image");
    check_chain(desc, opacity, parent.format, format, images)?;
    let Placement { screen, is_stretched, to_pixels, snapped, bounds, area, scissor, parent_state } =
        place(description, parent_id, desc)?;
    let input_format = match &desc.source {
        Some(source) => images.desc_of(source.image)?.format,
        None => format.color,
    };

    let camera = desc.bounds.is_none();
    let dead =
        description.chain(parent_id).dead || bounds.is_empty() || to_pixels.determinant().abs() < MIN_SCALE;
    // Clamped, the outermost row would be half of what a blur sees there, and flash as things cross it.
    let blur_edge = desc.edge.unwrap_or(if camera { Edge::Mirror } else { Edge::Transparent });
    // A blur leaves both of these edges as it finds them, so the next one cannot tell that it was there.
    let blurs_merge = blur_edge == Edge::Transparent || (camera && blur_edge == Edge::Mirror);
    let first_picture = description.pictures.len();
    let effects = copy_effects(description, desc.effects, blurs_merge);
    let backdrop = copy_effects(description, desc.backdrop, true);
    let (source, mask) = (copy_picture(description, &desc.source), copy_picture(description, &desc.mask));
    description.chains[parent_id as usize].holds_backdrop |= !dead && !backdrop.is_empty();
    let (sides, first_side) =
        (SideSet::named_by(&description.pictures[first_picture..]), description.side_layers.len() as u32);
    if !sides.is_empty() {
        description.side_layers.extend([None; MAX_SIDE_LAYERS as usize]);
    }
    let is_round = desc.clip_radius != [0.0; 4] && !dead;
    let clip = match desc.clip {
        Some(clip) => Some(clip.into()),
        // A camera chain's bounds are in the frame's units.
        None if is_round && camera => {
            let frame = screen.map_or(&description.screen, |index| &description.reduced[index as usize]);
            Some(frame.to_pixels.then(&to_pixels.inverse()).bounds(bounds))
        }
        None => is_round.then_some(bounds),
    };

    let entry = description.entries.len() as u32;
    description.chains.push(Chain {
        parent: parent_id,
        name: name(&[desc.name]),
        host_id: desc.id,
        version: desc.content_version,
        opacity: opacity.clamp(0.0, 1.0),
        blend: desc.blend,
        edge: desc.edge.unwrap_or(if camera { Edge::Clamp } else { Edge::Transparent }),
        blur_edge,
        camera,
        turned: !camera && !to_pixels.is_axis_aligned(),
        own_image: desc.own_image && source.is_none(),
        format,
        input_format,
        parent_state,
        screen,
        is_stretched,
        to_pixels,
        snapped,
        bounds,
        clip,
        clip_radius: desc.clip_radius,
        is_round,
        source,
        mask,
        mask_mode: desc.mask_mode,
        inverts_mask: desc.invert_mask && mask.is_some(),
        is_side_layer: false,
        sides,
        first_side,
        effects,
        backdrop,
        area,
        scissor,
        dead,
        entries: entry..entry,
        has_children: false,
        holds_backdrop: false,
        holds_light: false,
    });
    trace_light(description, description.chains.len() as ChainId - 1);
    Ok(())
}

/// Adds nothing if it fails.
fn add_side_layer(
    description: &mut Description,
    parent_id: ChainId,
    format: LayerFormat,
    desc: &SideLayerDesc<'_>,
) -> Result<()> {
    let (id, parent, number) =
        (description.chains.len() as ChainId, description.chain(parent_id), desc.number);
    let is_in_chain = parent_id != ROOT && !parent.is_side_layer;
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
    let is_new = !is_named || description.side_layer(parent, number).is_none();
    ensure!(is_new, InvalidState, "its chain has had a side layer {number} already");

    let Chain { camera, turned, screen, to_pixels, snapped, bounds, area, scissor, dead, first_side, .. } =
        *parent;
    description.chains.push(Chain {
        host_id: desc.id,
        version: desc.content_version,
        own_image: desc.own_image,
        camera,
        turned,
        screen,
        to_pixels,
        snapped,
        bounds,
        area,
        scissor,
        dead: dead || !is_named,
        ..dead_chain(parent_id, desc.name, format, description.entries.len() as u32)
    });
    if is_named {
        description.side_layers[first_side as usize + usize::from(number) - 1] = Some(id);
    }
    Ok(())
}

fn copy_picture(description: &mut Description, picture: &Option<Picture>) -> Option<u32> {
    description.pictures.push(Some((*picture)?));
    Some(description.pictures.len() as u32 - 1)
}

/// Copies the enabled instances. If `blurs_merge`, a row of `blur`s becomes the one Gaussian that it is, whose sigma
/// is the root of their summed squares.
#[inline]
fn copy_effects(description: &mut Description, instances: &[&Instance], blurs_merge: bool) -> Range<u32> {
    let Description { uses, values, pictures, .. } = description;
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
