//! Measures one chain. All that its transform and values decide is worked out here, and split in two: what is
//! discrete goes into the key of its template, and the rest waits for that template's rules.

use super::blur::{Blur, Gaussian, Values};
use super::edge::{clip_values, fold_extent, fold_values, folded_for_any_read, is_cut_off, region_clip};
use super::pictures::Placed;
use super::regions::{Cover, LayerRegion, stretch};
use crate::chain::desc::Edge;
use crate::chain::description::{Chain, Description, EffectUse};
use crate::chain::images::Images;
use crate::chain::retain::Retention;
use crate::chain::template::{ChainFlags, ChainKey, Key, Region, TextureKey, UseFlags, UseKey};
use crate::effect::Input;
use crate::effect::resolved::{ReadDistance, Work, offset_of};
use crate::error::Result;
use crate::geometry::Sides;
use crate::picture::Picture;
use crate::space::{Affine, Area, Bounds};

/// What a use of an effect has besides its key. Each field counts only under its flag there.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UseMeasures {
    grown: Area,
    folded: Area,
    pub fold_radius: [f32; 2],
    /// Where the uniforms of its fold and of its cut start in the layout's values.
    pub fold_values: u32,
    pub cut_values: u32,
}

/// Those of the chain that was measured last.
#[derive(Debug, Default)]
pub(in crate::chain) struct Measures {
    pub key: Key,
    /// These two go with the key's lists.
    pub(super) uses: Vec<UseMeasures>,
    pub(super) blurs: Vec<Blur>,
    /// They count only under their flags in the key.
    pub(super) source: Option<Placed>,
    pub(super) mask: Option<Placed>,
    pub(super) layer: LayerRegion,
    pub(super) cover: Cover,
    bounds: Area,
    backdrop: Area,
    backdrop_in_parent: Area,
    layer_in_target: Area,
    masked: Area,
    result: Area,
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

impl Measures {
    pub(super) fn region(&self, region: Region) -> Area {
        match region {
            Region::Backdrop => self.backdrop,
            Region::BackdropInParent => self.backdrop_in_parent,
            Region::Bounds => self.bounds,
            Region::FoldedBounds { repeats } => folded_for_any_read(self.bounds, repeats),
            Region::Layer => self.layer.pixels,
            Region::LayerInTarget => self.layer_in_target,
            Region::Grown { use_index } => self.uses[usize::from(use_index)].grown,
            Region::Folded { use_index } => self.uses[usize::from(use_index)].folded,
            Region::Masked => self.masked,
            Region::Result => self.result,
        }
    }

    /// From the unit square to what repeats, for a stage that has this region and is read as tiles.
    #[cold]
    pub(super) fn tile(&self, description: &Description, chain: &Chain, region: Region) -> Affine {
        let (pixels, local, uses) = match region {
            Region::Bounds | Region::FoldedBounds { .. } => (chain.area, chain.bounds, 0),
            Region::Grown { use_index } => (self.layer.pixels, self.layer.local, use_index + 1),
            Region::Folded { use_index } => (self.layer.pixels, self.layer.local, use_index),
            _ => (self.layer.pixels, self.layer.local, 0),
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

    /// Measures a chain whose layer has a region that is not empty. The uniforms of the library's stages are appended
    /// to `values`.
    pub(super) fn measure(
        &mut self,
        description: &Description,
        chain: &Chain,
        (layer, retention): (LayerRegion, Retention),
        images: &dyn Images,
        values: &mut Values,
    ) -> Result<()> {
        self.key.uses.clear();
        self.key.blurs.clear();
        self.key.textures.clear();
        self.uses.clear();
        self.blurs.clear();
        (self.layer, self.bounds) = (layer, chain.area);
        let mut flags = match retention.loads {
            None => self.measure_layer(description, chain, images)?,
            Some(_) => ChainFlags::empty(),
        };

        let mut progress = Progress { pixels: layer.pixels, local: layer.local, shrink: 0 };
        let (loaded, drawn) =
            description.uses_in(&chain.effects).split_at(retention.loads.unwrap_or(0).into());
        for used in loaded {
            // Of what is in a kept result, only the region is still of interest.
            let reach = used.effect.resolved().reach(description.values_of(used));
            let grows = !chain.is_fixed() && progress.grow(chain, reach);
            let flags = if grows { UseFlags::GROWS } else { UseFlags::empty() };
            self.key.uses.push(UseKey { effect: used.effect.address(), flags, ..UseKey::default() });
            self.uses.push(UseMeasures { grown: progress.pixels, ..UseMeasures::default() });
        }
        for used in drawn {
            if used.effect.resolved().only_recolors {
                // Nothing about it depends on the chain or on its values.
                self.key.uses.push(UseKey { effect: used.effect.address(), ..UseKey::default() });
                self.uses.push(UseMeasures::default());
                progress.shrink = 0;
                continue;
            }
            self.measure_use(description, chain, (used, false), &mut progress, images, values);
        }
        self.backdrop = Area::EMPTY;
        if !chain.backdrop.is_empty() {
            let area = if chain.is_stretched { description.area_in_parent(chain) } else { chain.area };
            self.backdrop_in_parent =
                area.intersect(description.screen_of(description.chain(chain.parent)).area);
            if !self.backdrop_in_parent.is_empty() {
                self.backdrop = chain.area.intersect(description.screen_of(chain).area);
            }
        }
        if !self.backdrop.is_empty() {
            flags |= ChainFlags::BACKDROP;
            flags.set(ChainFlags::CUTS_BACKDROP, chain.turned);
            let mut progress = Progress { pixels: self.backdrop, local: chain.bounds, shrink: 0 };
            for used in description.uses_in(&chain.backdrop) {
                self.measure_use(description, chain, (used, true), &mut progress, images, values);
            }
        }
        flags |=
            self.measure_result(description, chain, &progress, flags.contains(ChainFlags::BACKDROP), images)?;
        flags.set(ChainFlags::SIDE_LAYER, chain.is_side_layer);

        self.key.chain = ChainKey {
            flags,
            effects: chain.effects.len() as u8,
            edge: chain.edge,
            blur_edge: chain.blur_edge,
            blend: chain.blend,
            format: chain.format,
            input_format: chain.input_format,
            parent_format: description.chain(chain.parent).format,
            stencil: chain.parent_state.stencil.map(|test| test.compare),
            depth: chain.parent_state.depth.map(|test| test.compare),
            retention,
        };
        Ok(())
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
            self.layer_in_target = self.layer.pixels.clamp_to(Area::of_size(screen.size));
            flags.set(ChainFlags::CUT_TO_TARGET, self.layer_in_target != self.layer.pixels);
        }
        let extends = match chain.is_side_layer {
            // Its reader counts on an image with all of the bounds.
            true => is_cut_off(chain, screen) || flags.contains(ChainFlags::CUT_TO_TARGET),
            false => is_cut_off(chain, screen) && (chain.is_stretched || description.reads_neighbours(chain)),
        };
        flags.set(ChainFlags::EXTENDS, extends);
        Ok(flags)
    }

    /// Mask and clip, and what the chain then covers of its parent.
    fn measure_result(
        &mut self,
        description: &Description,
        chain: &Chain,
        effects: &Progress,
        has_backdrop: bool,
        images: &dyn Images,
    ) -> Result<ChainFlags> {
        let (screen, mut flags) = (description.screen_of(chain), ChainFlags::empty());
        let (mut pixels, mut local, mut area) = (effects.pixels, effects.local, chain.area);
        if chain.is_stretched {
            flags |= ChainFlags::STRETCHED;
            area = description.area_in_parent(chain);
            pixels = stretch(pixels, [chain.area, area], &description.to_parent(chain));
        }
        if let Some(mask) = description.picture(chain.mask) {
            flags |= ChainFlags::MASK;
            flags.set(ChainFlags::INVERTED_MASK, chain.inverts_mask);
            self.key.textures.push(self.texture_key(chain, mask));
            if mask.image.side_layer.is_none() {
                let placed = self.mask.insert(Placed::stretched(mask, None, chain, screen, images)?);
                flags.set(ChainFlags::MIPMAPPED_MASK, placed.mipmapped);
            }
            pixels = if chain.inverts_mask { pixels } else { pixels.intersect(area) };
            self.masked = pixels;
        }
        if let Some(clip) = chain.clip {
            let kept = description.to_parent_pixels(chain).bounds(clip);
            let kept = match chain.is_round {
                _ if clip.is_empty() => Area::EMPTY,
                true => kept.round_out(),
                false => kept.round(&screen.to_pixels),
            };
            (pixels, local) = (pixels.intersect(kept), local.intersect(clip));
            flags.set(ChainFlags::TURNED_CLIP, !chain.is_round && !chain.to_pixels.is_axis_aligned());
        }
        self.result = pixels;
        // The parent's layer has to hold what the backdrop reads.
        if has_backdrop {
            pixels = pixels.union(area);
            local = if local.is_empty() { chain.bounds } else { local.union(chain.bounds) };
        }
        // An upright chain counts the chains inside it in pixels only.
        let is_local =
            !chain.camera && !chain.is_stretched && (chain.turned || self.layer.pixels == chain.area);
        self.cover = Cover { pixels, local: is_local.then_some(local) };
        Ok(flags)
    }

    fn texture_key(&self, chain: &Chain, picture: &Picture) -> TextureKey {
        match picture.image.side_layer {
            Some(number) if self.layer.blank_sides.contains(number) => TextureKey::BlankSideLayer,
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
        let (mut flags, mut measures) = (UseFlags::empty(), UseMeasures::default());
        let grows = !is_of_backdrop && !chain.is_fixed();
        let reach = if grows { effect.reach(own_values) } else { Sides::default() };
        if chain.edge == Edge::Repeat && !is_of_backdrop {
            flags |= UseFlags::FOLDS | UseFlags::READS_ANYWHERE;
            measures.folded = folded_for_any_read(progress.pixels, true);
        } else if chain.turned && grows && chain.edge != Edge::Transparent {
            let distance = description.read_distance(used);
            if reach != Sides::default() || distance != Some(ReadDistance::default()) {
                flags |= UseFlags::FOLDS;
                flags.set(UseFlags::READS_ANYWHERE, distance.is_none());
                (measures.folded, measures.fold_radius) =
                    fold_extent(chain, progress.pixels, reach, distance);
            }
        }
        let folds = flags.contains(UseFlags::FOLDS);
        if folds {
            let region = (progress.pixels, progress.local);
            (measures.fold_values, progress.shrink) =
                (values.append(&fold_values(chain, region, chain.edge)), 0);
        }
        flags.set(UseFlags::GROWS, progress.grow(chain, reach));
        measures.grown = progress.pixels;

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
                let (mut key, blur) = values.blur(Gaussian { sigma, offset, grids, axes });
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
            (measures.cut_values, progress.shrink) = (values.append(&corners), 0);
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
            effect: used.effect.address(),
            flags,
            histories,
            first_blur,
            first_texture,
        });
        self.uses.push(measures);
    }
}
