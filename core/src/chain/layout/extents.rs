//! The walk up the tree: each chain's template, and the extent of each of its stages.

use std::ops::Range;
use std::sync::Arc;

use super::blur::{OFF_TIE, Values};
use super::edge::{EXTEND_READS, backdrop_clip, clip_values, extend_values, fold_values, is_cut_off};
use super::measure::{Measures, tile};
use super::pictures::Placed;
use super::regions::{Cover, LayerRegion};
use super::rounding::rounding;
use crate::chain::desc::{Edge, MaskMode};
use crate::chain::description::{Chain, ChainId, Description, SideSet};
use crate::chain::images::Images;
use crate::chain::retain::Retention;
use crate::chain::screen::Screen;
use crate::chain::settings::{MAX_FRAME_STAGES, Settings};
use crate::chain::template::{ClipTo, Extent, PictureSource, Radius, Role, Stage, Task, Template, Templates};
use crate::error::{Result, ensure};
use crate::geometry::Sides;
use crate::space::{Affine, Area, Bounds, Texels, ceil};

/// An index into [`Extents::stages`]: one stage of one chain.
pub(in crate::chain) type StageId = u32;

#[derive(Debug)]
pub(in crate::chain) struct ChainExtents {
    pub template: Arc<Template>,
    /// Its stages have the template's order, from this one on.
    pub first: StageId,
    pub(super) cover: Cover,
    pub blank_sides: SideSet,
    /// A run of [`Extents::shaping`]; none if the next frame cannot take it for a chain that has only moved.
    pub(super) shaping: Option<Range<u32>>,
}

impl ChainExtents {
    pub fn stages(&self) -> Range<usize> {
        self.first as usize..self.first as usize + self.template.stages.len()
    }

    pub fn capture(&self) -> Option<StageId> {
        self.template.capture.map(|capture| self.first + capture)
    }
}

/// What a stage has in one chain. Lengths are in target pixels.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::chain) struct StageExtent {
    pub chain: ChainId,
    pub extent: Area<Texels>,
    /// How far those of its reads go that are `Within` or `TowardScreen`.
    pub radius: [f32; 2],
    /// How far those that are shifted are.
    pub shift: [f32; 2],
    /// For the library's blurs and halvings: the length of one unit of `pp_tap`.
    pub step: [f32; 2],
    /// Where its uniforms start in [`Extents::values`], or for a picture its index in [`Extents::pictures`].
    pub data: u32,
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Extents {
    /// By id. None for a chain that has no pixel, has failed, or is not measured yet, and for the root.
    pub chains: Vec<Option<ChainExtents>>,
    pub stages: Vec<StageExtent>,
    pub values: Values,
    pub pictures: Vec<Placed>,
    /// For chains that may only move: their effects, and the bits of the numbers that those are measured by.
    pub(super) shaping: Vec<u64>,
    /// For the stages that are read as tiles, in their order: the map from the unit square to the pixels that repeat.
    tiles: Vec<(StageId, Affine)>,
}

impl Extents {
    pub fn clear(&mut self) {
        self.chains.clear();
        self.stages.clear();
        self.values.clear();
        self.pictures.clear();
        self.shaping.clear();
        self.tiles.clear();
    }

    pub fn of(&self, id: ChainId) -> Option<&ChainExtents> {
        self.chains.get(id as usize)?.as_ref()
    }

    /// The [checkpoint](Template::checkpoint) of a chain that has one, with its extent.
    pub fn checkpoint(&self, id: ChainId) -> Option<((u32, u8), Area<Texels>)> {
        let own = self.of(id)?;
        own.template
            .checkpoint
            .map(|checkpoint| (checkpoint, self.stages[(own.first + checkpoint.0) as usize].extent))
    }

    /// None for a stage that has no end, and so does not repeat.
    pub fn tile(&self, stage: StageId) -> Option<Affine> {
        self.tiles.binary_search_by_key(&stage, |(id, _)| *id).ok().map(|index| self.tiles[index].1)
    }

    /// The side layers that a chain names and that have no image. While it `is_open`, those yet to come are expected.
    #[inline]
    pub fn blank_sides(&self, description: &Description, chain: &Chain, is_open: bool) -> SideSet {
        if chain.sides.is_empty() {
            return chain.sides;
        }
        let is_blank = |&number: &u8| {
            description.side_layer(chain, number).map_or(!is_open, |side| self.of(side).is_none())
        };
        chain.sides.numbers().filter(is_blank).collect()
    }

    /// The region of a closed chain's layer. The chains inside it are measured.
    #[inline(always)]
    pub fn region_of(&self, description: &Description, id: ChainId) -> LayerRegion {
        let chain = description.chain(id);
        let blank_sides = self.blank_sides(description, chain, false);
        let mut region = LayerRegion { blank_sides, ..LayerRegion::of_bounds(chain) };
        if chain.has_children && !chain.is_fixed() {
            self.add_children(description, id, &mut region);
        }
        region
    }

    #[inline(never)]
    fn add_children(&self, description: &Description, id: ChainId, region: &mut LayerRegion) {
        for (child, extents) in description.children_of(id).filter_map(|child| Some((child, self.of(child)?)))
        {
            *region = region.with_child(description.chain(id), description.chain(child), &extents.cover);
        }
    }

    /// Whether a chain that was measured when it opened would come out otherwise, now that it has this region.
    pub fn is_outdated(description: &Description, id: ChainId, region: &LayerRegion) -> bool {
        let chain = description.chain(id);
        chain.has_children && (region.has_grown(chain) || is_cut_off(chain, description.screen_of(chain)))
    }

    /// Makes a chain draw nothing.
    pub fn remove(&mut self, id: ChainId) {
        self.chains.get_mut(id as usize).and_then(Option::take);
    }

    #[inline(always)]
    pub(super) fn set(&mut self, id: ChainId, own: ChainExtents) {
        // A chain comes after those inside it.
        while self.chains.len() <= id as usize {
            self.chains.push(None);
        }
        self.chains[id as usize] = Some(own);
    }

    /// Measures a chain whose layer has this region, in place of any earlier result. On an error it has none.
    #[allow(clippy::too_many_arguments, reason = "a phase takes all that it may touch")]
    pub fn add(
        &mut self,
        description: &Description,
        id: ChainId,
        (region, retention): (&LayerRegion, Retention),
        measures: &mut Measures,
        templates: &mut Templates,
        settings: &Settings,
        images: &dyn Images,
    ) -> Result<()> {
        self.remove(id);
        let chain = description.chain(id);
        if chain.dead || region.pixels.is_empty() {
            return Ok(());
        }
        let cover = measures.measure(description, chain, (region, retention), images, &mut self.values)?;
        let effects = || {
            let uses = description.uses_in(&chain.effects).iter().chain(description.uses_in(&chain.backdrop));
            uses.map(|used| &used.effect).take(measures.key.uses.len()).collect()
        };
        let template = templates.get(&measures.key, effects, settings)?;
        let (first, count) = (self.stages.len(), self.stages.len() + template.stages.len());
        ensure!(
            count <= MAX_FRAME_STAGES,
            Limit,
            "the frame has {count} stages; the limit is {MAX_FRAME_STAGES}"
        );

        self.stages.extend(template.stages.iter().map(|stage| {
            let extent = measures.regions[usize::from(stage.region)].to_texels();
            StageExtent { chain: id, extent, ..StageExtent::default() }
        }));
        if !template.measured.is_empty() || !template.tiled.is_empty() || chain.is_round {
            let (screen, stages) = (description.screen_of(chain), &template.stages);
            self.apply(
                &Rules { description, chain, screen, layer: region, measures, images, stages },
                &template,
                first,
            )?;
        }
        let (first, blank_sides) = (first as StageId, region.blank_sides);
        self.set(id, ChainExtents { template, first, cover, blank_sides, shaping: None });
        Ok(())
    }

    /// Works out all but the regions of a chain's stages, which start at `first`.
    #[inline(always)]
    fn apply(&mut self, rules: &Rules<'_>, template: &Template, first: usize) -> Result<()> {
        let Rules { description, chain, screen, layer, measures, .. } = *rules;
        let extents = &mut self.stages[first..];
        for &index in &template.measured {
            let stage = &template.stages[index as usize];
            let (earlier, [own, ..]) = extents.split_at_mut(index as usize) else { break };
            match stage.role {
                Role::Shader(task) => rules.apply_task(task, stage, own, &mut self.values),
                Role::Picture(source) => {
                    own.data = self.pictures.len() as u32;
                    self.pictures.push(rules.place(source)?);
                }
                _ => {}
            }
            own.extent = match stage.extent {
                Extent::Region(region) => screen.texels(measures.region(region), stage.shrink),
                Extent::Picture => self.pictures[own.data as usize].area.to_texels(),
                Extent::Everywhere => Area::EVERYWHERE,
                _ => follow_input(
                    &template.stages,
                    stage,
                    own,
                    earlier[stage.reads[0].stage as usize].extent,
                    screen,
                ),
            };
        }
        if let Some(clip) = chain.clip.filter(|clip| chain.is_round && !clip.is_empty()) {
            extents[template.composite() as usize].data =
                self.values.append(&rounding(description, chain, clip));
        }
        for &index in &template.tiled {
            let tile = match template.stages[index as usize].extent {
                Extent::Region(region) => tile(description, chain, layer, region),
                _ => Affine::onto(extents[index as usize].extent.into()),
            };
            self.tiles.push((first as StageId + index, tile));
        }
        Ok(())
    }
}

/// Applies a template's rules to one chain.
struct Rules<'a> {
    description: &'a Description,
    chain: &'a Chain,
    screen: &'a Screen,
    layer: &'a LayerRegion,
    measures: &'a Measures,
    images: &'a dyn Images,
    stages: &'a [Stage],
}

impl Rules<'_> {
    /// Fills in how far a shader reads, and any uniforms that are the library's.
    fn apply_task(&self, task: Task, stage: &Stage, own: &mut StageExtent, values: &mut Values) {
        let Self { description, chain, measures, .. } = *self;
        match task {
            Task::Effect { .. } if stage.reads.iter().all(|read| read.radius != Radius::Within) => {}
            Task::Effect { use_index, stage: number } => {
                let used = description.use_of(chain, use_index);
                let shader = used.effect.resolved().shader_stage(number);
                let units =
                    shader.read_radius.as_ref().map_or(0.0, |it| it.evaluate(description.values_of(used)));
                let pixels = chain.to_pixels.linear().bounds(Bounds::default().grow(Sides::all(units)));
                let texels = f32::from(shader.read_texels) * f32::from(1u16 << stage.shrink[0]);
                own.radius = pixels.max.map(|length| length as f32 + texels);
            }
            Task::BlurLine { blur, line, .. } => {
                let line = &measures.blurs[usize::from(blur)].lines[usize::from(line)];
                (own.radius, own.step, own.data, own.shift) =
                    (line.radius, line.step, line.values, line.shift);
            }
            Task::Resample { blur } => own.shift = measures.blurs[usize::from(blur)].shift,
            Task::Downsample if self.stages[stage.reads[0].stage as usize].in_parent => {
                (own.step, own.radius) = ([0.25; 2], [0.25; 2]);
            }
            Task::Downsample => {
                // Four filtered taps, about three quarters of a finer texel out, weigh 1 3 3 1.
                let finer = &self.stages[stage.reads[0].stage as usize];
                let is_halved = |axis: usize| finer.shrink[axis] < stage.shrink[axis];
                own.step = [0, 1].map(|axis| {
                    if is_halved(axis) { (0.75 - OFF_TIE) * finer.texel()[axis] as f32 } else { 0.0 }
                });
                own.radius = own.step;
            }
            Task::Clip(ClipTo::Region { use_index }) => {
                own.data = measures.uses[usize::from(use_index)].cut_values
            }
            Task::Clip(to) => {
                let clip = chain.clip.filter(|_| to == ClipTo::Clip).unwrap_or_else(|| backdrop_clip(chain));
                own.data = values.append(&clip_values(chain, clip));
            }
            Task::Extend => {
                own.data = values.append(&extend_values(chain, self.screen, self.layer.children));
                own.radius = [EXTEND_READS; 2];
            }
            Task::Fold { use_index } => {
                let used = &measures.uses[usize::from(use_index)];
                (own.radius, own.data) = (used.fold_radius, used.fold_values);
            }
            Task::FoldSideLayer { repeats } => {
                let edge = if repeats { Edge::Repeat } else { Edge::Clamp };
                own.data = values.append(&fold_values(chain, (chain.area, chain.bounds), edge));
            }
            Task::Mask => {
                let is_straight = description.picture(chain.mask).is_some_and(|mask| mask.straight_alpha);
                let modes = [chain.mask_mode == MaskMode::Luminance, is_straight, chain.inverts_mask];
                own.data = values.append(&modes.map(f32::from));
            }
            Task::Copy | Task::Premultiply | Task::Blend(_) | Task::Round => {}
        }
    }

    fn place(&self, source: PictureSource) -> Result<Placed> {
        let Self { description, chain, measures, images, .. } = *self;
        let placed = match source {
            PictureSource::Source => measures.source,
            PictureSource::Mask => measures.mask,
            PictureSource::Texture { use_index, stage, slot } => {
                let used = description.use_of(chain, use_index);
                let shader = used.effect.resolved().shader_stage(stage);
                let origin = shader.uv_origin(chain.is_render_texture());
                let place = |picture| {
                    Placed::stretched(&shader.as_read(picture), Some(origin), chain, self.screen, images)
                };
                description.texture_of(used, slot).map(place).transpose()?
            }
            PictureSource::History { use_index, stage } => {
                let used = description.use_of(chain, use_index);
                let history = used.identity.as_ref().and_then(|identity| images.history(identity, stage));
                history.map(|history| Placed::history(history, self.screen))
            }
        };
        Ok(placed.expect("a template has only the pictures that its key has"))
    }
}

/// The extent of a stage whose rule goes by `input`, the extent of what it reads.
#[inline(always)]
pub(super) fn follow_input(
    stages: &[Stage],
    stage: &Stage,
    own: &StageExtent,
    input: Area<Texels>,
    screen: &Screen,
) -> Area<Texels> {
    match stage.extent {
        Extent::InputHalved => {
            let (from, to) = (stages[stage.reads[0].stage as usize].shrink, stage.shrink);
            let margin = [0, 1].map(|axis| 2 * i32::from(to[axis] - from[axis]));
            screen.coarsen(input, from, to).grow(margin)
        }
        Extent::InputHalvedExactly => {
            screen.coarsen(input, stages[stage.reads[0].stage as usize].shrink, stage.shrink)
        }
        Extent::InputSpread => {
            input.grow([0, 1].map(|axis| ceil(own.radius[axis].into()) >> stage.shrink[axis]))
        }
        Extent::InputEndless { axis } => input.endless(axis.into()),
        _ => input,
    }
}
