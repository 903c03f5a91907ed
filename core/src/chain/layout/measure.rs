//! Measures one chain. All that its transform and values decide is worked out here, and split in two: what is
//! discrete goes into the key of its template, and the rest waits for that template's rules.

use super::blur::{Blur, Gaussian, Values};
use super::edge::{clip_values, fold_extent, fold_values, folded_for_any_read, is_cut_off, region_clip};
use super::pictures::Placed;
use super::regions::{Cover, LayerRegion, stretch};
use crate::chain::desc::Edge;
use crate::chain::description::{Chain, Description, EffectUse, SideSet};
use crate::chain::images::Images;
use crate::chain::retain::Retention;
use crate::chain::settings::MAX_EFFECTS;
use crate::chain::template::{ChainFlags, ChainKey, Key, Region, TextureKey, UseFlags, UseKey};
use crate::effect::Input;
use crate::effect::resolved::{ReadDistance, Work, offset_of};
use crate::error::Result;
use crate::geometry::Sides;
use crate::picture::Picture;
use crate::space::{Affine, Area, Bounds};

/// What a use of an effect has besides its key and its regions. Each field counts only under its flag there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UseMeasures {
    pub fold_radius: [f32; 2],
    /// Where the uniforms of its fold and of its cut start in the layout's values.
    pub fold_values: u32,
    pub cut_values: u32,
}

/// Those of the chain that was measured last. What its key gives no stage for is left from earlier chains.
#[derive(Debug)]
pub(in crate::chain) struct Measures {
    pub key: Key,
    /// By [index](Region::index).
    pub(super) regions: [Area; 256],
    /// By use, for its effects.
    pub(super) uses: [UseMeasures; MAX_EFFECTS],
    /// They go with the key's.
    pub(super) blurs: Vec<Blur>,
    pub(super) source: Option<Placed>,
    pub(super) mask: Option<Placed>,
    blank_sides: SideSet,
}

impl Default for Measures {
    fn default() -> Self {
        let (key, uses, blurs, source, mask, blank_sides) = Default::default();
        Self { key, regions: [Area::EMPTY; 256], uses: [uses; MAX_EFFECTS], blurs, source, mask, blank_sides }
    }
}

/// The result of the effects so far.
struct Progress {
    pixels: Area,
    local: Bounds,
    /// The halvings of its grid.
    shrink: u8,
}

impl Progress {
    /// Adds an effect's reach, and says whether that has made more pixels.
    #[inline(always)]
    fn grow(&mut self, chain: &Chain, reach: Sides) -> bool {
        if reach == Sides::default() {
            return false;
        }
        let growth = chain.to_pixels.linear().bounds(Bounds::default().grow(reach)).round_out();
        (self.pixels, self.local) = (self.pixels.add(growth), self.local.grow(reach));
        growth != Area::EMPTY
    }
}

#[inline(always)]
pub(super) fn chain_key(chain: &Chain, parent: &Chain, flags: ChainFlags, retention: Retention) -> ChainKey {
    ChainKey {
        flags,
        effects: (chain.effects.end - chain.effects.start) as u8,
        edge: chain.edge,
        blur_edge: chain.blur_edge,
        blend: chain.blend,
        format: chain.format,
        input_format: chain.input_format,
        parent_format: parent.format,
        stencil: chain.parent_state.stencil.map(|test| test.compare),
        depth: chain.parent_state.depth.map(|test| test.compare),
        retention,
    }
}

/// From the unit square to what repeats, for a stage that has this region and is read as tiles.
#[cold]
pub(super) fn tile(description: &Description, chain: &Chain, layer: &LayerRegion, region: Region) -> Affine {
    let (pixels, local, uses) = match region {
        Region::Bounds | Region::FoldedBounds { .. } => (chain.area, chain.bounds, 0),
        Region::Grown { use_index } => (layer.pixels, layer.local, use_index + 1),
        Region::Folded { use_index } => (layer.pixels, layer.local, use_index),
        _ => (layer.pixels, layer.local, 0),
    };
    let mut progress = Progress { pixels, local, shrink: 0 };
    for used in description.uses_in(&chain.effects)[..uses.into()].iter().filter(|_| !chain.is_fixed()) {
        progress.grow(chain, used.effect.resolved().reach(description.values_of(used)));
    }
    match chain.turned {
        true => Affine::onto(progress.local).then(&chain.to_pixels),
        false => Affine::onto(progress.pixels.into()),
    }
}

impl Measures {
    pub(super) fn region(&self, region: Region) -> Area {
        self.regions[usize::from(region.index())]
    }

    #[inline(always)]
    fn set(&mut self, region: Region, pixels: Area) {
        self.regions[usize::from(region.index())] = pixels;
    }

    /// Measures a chain whose layer has a region that is not empty, and gives what it covers of its parent. The uniforms of
    /// the library's stages are appended to `values`.
    #[inline(always)]
    pub(super) fn measure(
        &mut self,
        description: &Description,
        chain: &Chain,
        (layer, retention): (&LayerRegion, Retention),
        images: &dyn Images,
        values: &mut Values,
    ) -> Result<Cover> {
        self.key.uses.clear();
        self.key.blurs.clear();
        self.key.textures.clear();
        self.blurs.clear();
        self.set(Region::Layer, layer.pixels);
        self.blank_sides = layer.blank_sides;
        if !chain.sides.is_empty() {
            self.set(Region::Bounds, chain.area);
            for repeats in [false, true] {
                self.set(Region::FoldedBounds { repeats }, folded_for_any_read(chain.area, repeats));
            }
        }
        let mut progress = Progress { pixels: layer.pixels, local: layer.local, shrink: 0 };
        let mut drawn = description.uses_in(&chain.effects);
        let mut flags = match retention.loads {
            None => self.measure_layer(description, chain, images)?,
            Some(effects) => {
                let loaded;
                (loaded, drawn) = drawn.split_at(effects.into());
                self.measure_loaded(description, chain, loaded, &mut progress);
                ChainFlags::empty()
            }
        };
        for used in drawn {
            if used.effect.resolved().only_recolors {
                // Nothing about it depends on the chain or on its values.
                self.key.uses.push(UseKey { effect: used.effect.resolved().serial, ..UseKey::default() });
                progress.shrink = 0;
                continue;
            }
            self.measure_use(description, chain, (used, false), &mut progress, images, values);
        }
        if !chain.backdrop.is_empty() {
            flags |= self.measure_backdrop(description, chain, images, values);
        }

        let Progress { mut pixels, mut local, .. } = progress;
        if chain.is_stretched || chain.mask.is_some() || chain.clip.is_some() {
            flags |= self.measure_cuts(description, chain, (&mut pixels, &mut local), images)?;
        }
        self.set(Region::Result, pixels);
        // The parent's layer has to hold what the backdrop reads.
        if flags.contains(ChainFlags::BACKDROP) {
            pixels = pixels.union(description.area_in_parent(chain));
            local = if local.is_empty() { chain.bounds } else { local.union(chain.bounds) };
        }
        // Only a turned parent asks for local units, and an upright chain counts the chains inside it in pixels only.
        let parent = description.chain(chain.parent);
        let is_local = parent.turned
            && !chain.camera
            && !chain.is_stretched
            && (chain.turned || layer.pixels == chain.area);

        flags.set(ChainFlags::SIDE_LAYER, chain.is_side_layer);

        self.key.chain = chain_key(chain, parent, flags, retention);
        Ok(Cover { pixels, local: is_local.then_some(local) })
    }

    /// Of the uses that are in a kept result, only the regions are still of interest.
    fn measure_loaded(
        &mut self,
        description: &Description,
        chain: &Chain,
        uses: &[EffectUse],
        progress: &mut Progress,
    ) {
        for (use_index, used) in (0..).zip(uses) {
            let reach = used.effect.resolved().reach(description.values_of(used));
            let grows = !chain.is_fixed() && progress.grow(chain, reach);
            let flags = if grows { UseFlags::GROWS } else { UseFlags::empty() };
            self.key.uses.push(UseKey { effect: used.effect.resolved().serial, flags, ..UseKey::default() });
            self.set(Region::Grown { use_index }, progress.pixels);
        }
    }

    /// A backdrop that is not on screen counts as none.
    #[inline(never)]
    fn measure_backdrop(
        &mut self,
        description: &Description,
        chain: &Chain,
        images: &dyn Images,
        values: &mut Values,
    ) -> ChainFlags {
        let outer = description.screen_of(description.chain(chain.parent));
        let in_parent = description.area_in_parent(chain).intersect(outer.area);
        let pixels = chain.area.intersect(description.screen_of(chain).area);
        if in_parent.is_empty() || pixels.is_empty() {
            return ChainFlags::empty();
        }
        self.set(Region::BackdropInParent, in_parent);
        self.set(Region::Backdrop, pixels);
        let mut progress = Progress { pixels, local: chain.bounds, shrink: 0 };
        for used in description.uses_in(&chain.backdrop) {
            self.measure_use(description, chain, (used, true), &mut progress, images, values);
        }
        if chain.turned { ChainFlags::BACKDROP | ChainFlags::CUTS_BACKDROP } else { ChainFlags::BACKDROP }
    }

    /// The capture, or the picture that stands for it.
    fn measure_layer(
        &mut self,
        description: &Description,
        chain: &Chain,
        images: &dyn Images,
    ) -> Result<ChainFlags> {
        let (screen, mut flags) = (description.screen_of(chain), ChainFlags::empty());
        if let Some(source) = description.picture(chain.source) {
            let placed = self.source.insert(Placed::stretched(source, None, chain, screen, images)?);
            let reads_neighbours = description.reads_neighbours(chain);
            flags |= ChainFlags::SOURCE;
            flags.set(ChainFlags::TURNED_SOURCE, chain.turned && chain.edge != Edge::Transparent);
            flags.set(ChainFlags::STRAIGHT_SOURCE, source.straight_alpha);
            flags.set(ChainFlags::SOURCE_ON_GRID, placed.is_on_grid());
            flags.set(ChainFlags::MIPMAPPED_SOURCE, placed.mipmapped);
            flags.set(ChainFlags::COPIES_SOURCE, placed.mipmapped && reads_neighbours);
            return Ok(flags);
        }
        if chain.own_image {
            let in_target = self.region(Region::Layer).clamp_to(Area::of_size(screen.size));
            self.set(Region::LayerInTarget, in_target);
            flags.set(ChainFlags::CUT_TO_TARGET, in_target != self.region(Region::Layer));
        }
        let extends = match chain.is_side_layer {
            // Its reader counts on an image with all of the bounds.
            true => is_cut_off(chain, screen) || flags.contains(ChainFlags::CUT_TO_TARGET),
            false => is_cut_off(chain, screen) && (chain.is_stretched || description.reads_neighbours(chain)),
        };
        flags.set(ChainFlags::EXTENDS, extends);
        Ok(flags)
    }

    /// Brings the effects' region to the parent's resolution, and cuts it by the mask and the clip.
    #[inline(never)]
    fn measure_cuts(
        &mut self,
        description: &Description,
        chain: &Chain,
        (pixels, local): (&mut Area, &mut Bounds),
        images: &dyn Images,
    ) -> Result<ChainFlags> {
        let (screen, mut flags) = (description.screen_of(chain), ChainFlags::empty());
        let area = description.area_in_parent(chain);
        if chain.is_stretched {
            flags |= ChainFlags::STRETCHED;
            *pixels = stretch(*pixels, [chain.area, area], &description.to_parent(chain));
        }
        if let Some(mask) = description.picture(chain.mask) {
            flags |= ChainFlags::MASK;
            flags.set(ChainFlags::INVERTED_MASK, chain.inverts_mask);
            self.key.textures.push(self.texture_key(chain, mask));
            if mask.image.side_layer.is_none() {
                let placed = self.mask.insert(Placed::stretched(mask, None, chain, screen, images)?);
                flags.set(ChainFlags::MIPMAPPED_MASK, placed.mipmapped);
            }
            *pixels = if chain.inverts_mask { *pixels } else { pixels.intersect(area) };
            self.set(Region::Masked, *pixels);
        }
        if let Some(clip) = chain.clip {
            let kept = description.to_parent_pixels(chain).bounds(clip);
            let kept = match chain.is_round {
                _ if clip.is_empty() => Area::EMPTY,
                true => kept.round_out(),
                false => kept.round(&screen.to_pixels),
            };
            (*pixels, *local) = (pixels.intersect(kept), local.intersect(clip));
            flags.set(ChainFlags::TURNED_CLIP, !chain.is_round && !chain.to_pixels.is_axis_aligned());
        }
        Ok(flags)
    }

    fn texture_key(&self, chain: &Chain, picture: &Picture) -> TextureKey {
        match picture.image.side_layer {
            Some(number) if self.blank_sides.contains(number) => TextureKey::BlankSideLayer,
            Some(number) => TextureKey::SideLayer {
                number,
                filter: picture.filter,
                repeats: picture.repeat,
                turned: chain.turned,
            },
            None if picture.part.is_some() => TextureKey::PartOfImage,
            None => TextureKey::WholeImage,
        }
    }

    /// A use of the backdrop's has a region that never grows, and an edge of its own.
    fn measure_use(
        &mut self,
        description: &Description,
        chain: &Chain,
        (used, is_of_backdrop): (&EffectUse, bool),
        progress: &mut Progress,
        images: &dyn Images,
        values: &mut Values,
    ) {
        let (effect, own_values) = (used.effect.resolved(), description.values_of(used));
        let (mut flags, use_index) = (UseFlags::empty(), self.key.uses.len() as u8);
        let grows = !is_of_backdrop && !chain.is_fixed();
        let reach = if grows { effect.reach(own_values) } else { Sides::default() };
        if chain.edge == Edge::Repeat && !is_of_backdrop {
            flags |= UseFlags::FOLDS | UseFlags::READS_ANYWHERE;
            self.uses[usize::from(use_index)].fold_radius = [0.0; 2];
            self.set(Region::Folded { use_index }, folded_for_any_read(progress.pixels, true));
        } else if chain.turned && grows && chain.edge != Edge::Transparent {
            let distance = description.read_distance(used);
            if reach != Sides::default() || distance != Some(ReadDistance::default()) {
                flags |= UseFlags::FOLDS;
                flags.set(UseFlags::READS_ANYWHERE, distance.is_none());
                let (folded, radius) = fold_extent(chain, progress.pixels, reach, distance);
                self.set(Region::Folded { use_index }, folded);
                self.uses[usize::from(use_index)].fold_radius = radius;
            }
        }
        let folds = flags.contains(UseFlags::FOLDS);
        if folds {
            let region = (progress.pixels, progress.local);
            (self.uses[usize::from(use_index)].fold_values, progress.shrink) =
                (values.append(&fold_values(chain, region, chain.edge)), 0);
        }
        if progress.grow(chain, reach) {
            flags |= UseFlags::GROWS;
            self.set(Region::Grown { use_index }, progress.pixels);
        }

        let (first_blur, source) = (self.blurs.len() as u16, progress.shrink);
        for stage in &effect.stages {
            if let Work::Blur { input, sigma, offset, .. } = &stage.work {
                let from = match *input {
                    Input::Previous => progress.shrink,
                    Input::Source => source,
                    Input::Stage(index) => effect.stages[index].downscale,
                    _ => 0,
                };
                let (sigma, offset) = (sigma.evaluate(own_values), offset_of(*offset, own_values));
                let (grids, axes) = ([from, stage.downscale], [chain.to_pixels.x, chain.to_pixels.y]);
                let is_mirrored = is_of_backdrop || chain.blur_edge == Edge::Mirror;
                let (mut key, blur) = values.blur(Gaussian { sigma, offset, grids, axes, is_mirrored });
                // Only a camera chain's region stays where it is on the grids, and so keeps its template.
                if chain.camera && !is_of_backdrop && from == 0 {
                    key.exact_halvings = description.screen_of(chain).exact_halvings();
                }
                self.key.blurs.push(key);
                self.blurs.push(blur);
            }
            progress.shrink = stage.downscale;
        }
        if chain.turned && grows && (folds || !effect.keeps_transparency) {
            flags |= UseFlags::CUTS;
            let corners = clip_values(chain, region_clip(chain, progress.local, folds));
            (self.uses[usize::from(use_index)].cut_values, progress.shrink) = (values.append(&corners), 0);
        }

        let first_texture = self.key.textures.len() as u16;
        for slot in 0..effect.textures.len() {
            let picture = description.texture_of(used, slot as u8);
            self.key
                .textures
                .push(picture.map_or(TextureKey::Empty, |picture| self.texture_key(chain, picture)));
        }
        let histories = used.identity.as_ref().map_or(0, |identity| {
            let writers = (0..).zip(&effect.stages).filter(|(_, stage)| stage.writes_history);
            writers.map(|(number, _)| u32::from(images.history(identity, number).is_some()) << number).sum()
        });
        self.key.uses.push(UseKey {
            effect: used.effect.resolved().serial,
            flags,
            histories,
            first_blur,
            first_texture,
        });
    }
}
