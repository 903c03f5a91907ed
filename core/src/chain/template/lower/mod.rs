//! Turns a key into stages: the capture, every stage of every effect, mask, clip, blend and the composite.

mod blur;
mod list;

use std::ops::Range;

use self::list::{Canvas, StageList};
use super::key::{ChainFlags, Key, TextureKey, UseFlags};
use super::stage::{ClipTo, Extent, PictureSource, Radius, Read, Region, Role, Stage, Task};
use crate::chain::desc::{Edge, Optimizations};
use crate::chain::settings::Settings;
use crate::draw::Filter;
use crate::effect::resolved::{Resolved, ResolvedStage, ShaderStage, Work};
use crate::effect::{Effect, Input};
use crate::format::Format;
use crate::shader::{Boundary, Reads, Storage};

/// `effects` has one for each of the key's uses.
pub(super) fn lower(key: &Key, effects: &[&Effect], settings: &Settings) -> Vec<Stage> {
    let canvas = Canvas::holding(
        Region::Layer,
        key.chain.format.color,
        key.chain.input_format,
        settings.has_half_floats,
    );
    let boundary = unfolded(key.chain.edge);
    let mut lowering = Lowering { key, effects, settings, stages: StageList::new(key), canvas, boundary };
    lowering.chain();
    lowering.stages.all
}

impl From<Edge> for Boundary {
    fn from(edge: Edge) -> Self {
        match edge {
            Edge::Transparent => Self::Transparent,
            Edge::Clamp => Self::Clamp,
            Edge::Mirror => Self::Mirror,
            Edge::Repeat => Self::Repeat,
        }
    }
}

/// What a stage reads outside a region that was not folded for it. It stays within that region, but for roundings.
fn unfolded(edge: Edge) -> Boundary {
    if edge == Edge::Repeat { Boundary::Clamp } else { edge.into() }
}

/// What the stages of one use of an effect can read, as indices of stages.
struct Inputs {
    /// The number of the use.
    use_index: u8,
    /// The one that has the depth.
    layer: u32,
    original: u32,
    source: u32,
    /// The earliest that has the source's alpha.
    silhouette: u32,
    /// The results of its stages so far.
    stages: Vec<u32>,
}

struct Lowering<'a> {
    key: &'a Key,
    effects: &'a [&'a Effect],
    settings: &'a Settings,
    stages: StageList<'a>,
    /// The region so far, at full resolution.
    canvas: Canvas,
    /// What the stage that is being lowered reads outside its inputs.
    boundary: Boundary,
}

impl Lowering<'_> {
    fn has(&self, flag: ChainFlags) -> bool {
        self.key.chain.flags.contains(flag)
    }

    fn chain(&mut self) {
        let chain = self.key.chain;
        if self.has(ChainFlags::BACKDROP) {
            self.backdrop();
        }
        let (first_use, inputs) = match chain.retention.loads {
            Some(effects) => (effects, [self.kept(effects); 2]),
            None => (0, self.layer()),
        };
        let result = self.effects(first_use..chain.effects, inputs, [chain.edge, chain.blur_edge]);
        self.composite(result);
    }

    /// The layer, and what the first effect reads.
    fn layer(&mut self) -> [u32; 2] {
        let chain = self.key.chain;
        let layer = if self.has(ChainFlags::SOURCE) {
            self.stages.push(Role::Picture(PictureSource::Source), &[], self.canvas)
        } else {
            let region =
                if self.has(ChainFlags::CUT_TO_TARGET) { Region::LayerInTarget } else { Region::Layer };
            self.stages.push(
                Role::Capture,
                &[],
                Canvas { format: chain.format.color, ..self.canvas.over(region) },
            )
        };
        let input = self.first_input(layer);
        [layer, self.checkpoint(0, input)]
    }

    /// What was kept of the layer after so many effects.
    fn kept(&mut self, effects: u8) -> u32 {
        let has_grown =
            |use_index: &u8| self.key.uses[usize::from(*use_index)].flags.contains(UseFlags::GROWS);
        if let Some(use_index) = (0..effects).rfind(has_grown) {
            self.canvas = self.canvas.over(Region::Grown { use_index });
        }
        self.stages.push(Role::Kept, &[], self.canvas)
    }

    /// `result` is the layer after so many effects. If that is to be kept, it gets an image over the whole region.
    fn checkpoint(&mut self, effects: u8, result: u32) -> u32 {
        if self.key.chain.retention.stores != Some(effects) {
            return result;
        }
        // Every API can read bytes back. They are a copy on the side, so that a check changes no picture.
        let checks = self.settings.checks_versions;
        let canvas = if checks {
            Canvas { format: Format::Rgba8Unorm, storage: Storage::Unorm, ..self.canvas }
        } else {
            self.canvas
        };
        let copy = self.stages.shade(Task::Copy, &[self.read(result)], canvas);
        self.stages[copy].is_checkpoint = true;
        if checks { result } else { copy }
    }

    /// What the layer starts with.
    fn backdrop(&mut self) {
        let (chain, own) = (self.key.chain, self.canvas);
        self.canvas = Canvas::holding(
            Region::Backdrop,
            chain.format.color,
            chain.parent_format.color,
            self.settings.has_half_floats,
        );
        let copy = if self.has(ChainFlags::STRETCHED) {
            let whole =
                self.parent_copy(Canvas { in_parent: true, ..self.canvas.over(Region::BackdropInParent) });
            let read = Read { radius: Radius::Within, ..Read::of(whole, Boundary::Clamp) };
            self.stages.shade(Task::Downsample, &[read], self.canvas)
        } else {
            self.parent_copy(self.canvas)
        };
        let mut result = self.effects(chain.effects..self.key.uses.len() as u8, [copy; 2], [Edge::Mirror; 2]);
        if self.has(ChainFlags::CUTS_BACKDROP) {
            result = self.filter(Task::Clip(ClipTo::Bounds), result);
        }
        self.stages.push(Role::Seed, &[self.read(result)], self.canvas);
        (self.canvas, self.boundary) = (own, unfolded(chain.edge));
    }

    fn parent_copy(&mut self, canvas: Canvas) -> u32 {
        self.stages.push(
            Role::ParentCopy,
            &[],
            Canvas { format: self.key.chain.parent_format.color, ..canvas },
        )
    }

    /// What the first effect reads: the layer, made fit for that if it is not.
    fn first_input(&mut self, layer: u32) -> u32 {
        if self.has(ChainFlags::STRAIGHT_SOURCE) {
            self.filter(Task::Premultiply, layer)
        } else if self.has(ChainFlags::COPIES_SOURCE) {
            self.filter(Task::Copy, layer)
        } else if self.has(ChainFlags::EXTENDS) {
            let read = self.read_pixels(layer, Radius::TowardScreen, Boundary::Cut);
            self.stages.shade(Task::Extend, &[read], self.canvas)
        } else {
            layer
        }
    }

    /// Mask, clip and blend, and the draw into the parent.
    fn composite(&mut self, mut result: u32) {
        if self.has(ChainFlags::STRETCHED) {
            self.canvas.in_parent = true;
            // The result ends where its region does, and must not fade out within its last pixel.
            if !matches!(self.stages[result].role, Role::Picture(_)) {
                self.boundary = Boundary::Clamp;
            }
        }
        if self.has(ChainFlags::MASK) {
            self.canvas = self.canvas.over(Region::Masked);
            let mask = self.mask().map(|read| Read { samplers: 1 << 1, ..read });
            let reads = Vec::from_iter([self.read(result)].into_iter().chain(mask));
            result = self.stages.shade(Task::Mask, &reads, self.canvas);
        }
        self.canvas = self.canvas.over(Region::Result);
        if self.has(ChainFlags::TURNED_CLIP) {
            result = self.filter(Task::Clip(ClipTo::Clip), result);
        }
        let blend = self.key.chain.blend;
        if blend.reads_parent() {
            let behind =
                Read { samplers: 1 << 1, ..Read::of(self.parent_copy(self.canvas), Boundary::Clamp) };
            result = self.stages.shade(Task::Blend(blend), &[self.read(result), behind], self.canvas);
        }
        self.stages.push(Role::Composite, &[self.read(result)], self.canvas);
    }

    /// None is transparent everywhere.
    fn mask(&mut self) -> Option<Read> {
        match *self.key.textures.last()? {
            TextureKey::BlankSideLayer => None,
            TextureKey::SideLayer { number, .. } => {
                // Only under an inverted one does the result go beyond the bounds.
                let boundary =
                    if self.has(ChainFlags::INVERTED_MASK) { Boundary::Cut } else { Boundary::Clamp };
                Some(Read::of(self.side_layer(number), boundary))
            }
            _ => Some(Read::of(self.picture(PictureSource::Mask), Boundary::Cut)),
        }
    }

    /// The stage that stands for a side layer. The backdrop has its own, since inline mode draws that in another graph.
    fn side_layer(&mut self, number: u8) -> u32 {
        let role = Role::SideLayer(number);
        match self.stages.all.iter().rposition(|stage| stage.role == role || stage.role == Role::Seed) {
            Some(index) if self.stages.all[index].role == role => index as u32,
            _ => self.stages.push(role, &[], Canvas { in_parent: false, ..self.canvas.over(Region::Bounds) }),
        }
    }

    /// Runs some of the uses on `original`, which is made from `layer`. `edges` are those of shaders and of blurs.
    fn effects(&mut self, uses: Range<u8>, [layer, original]: [u32; 2], edges: [Edge; 2]) -> u32 {
        let (mut result, mut silhouette) = (original, original);
        for use_index in uses {
            let (used, resolved) =
                (self.key.uses[usize::from(use_index)], self.effects[usize::from(use_index)].resolved());
            let mut inputs =
                Inputs { use_index, layer, original, source: result, silhouette, stages: Vec::new() };
            if used.flags.contains(UseFlags::FOLDS) {
                let anywhere = used.flags.contains(UseFlags::READS_ANYWHERE);
                let radius = if anywhere { Radius::Anywhere } else { Radius::Within };
                let read = self.read_pixels(result, radius, Boundary::Clamp);
                inputs.source = self.stages.shade(
                    Task::Fold { use_index },
                    &[read],
                    self.canvas.over(Region::Folded { use_index }),
                );
                inputs.original = if result == original { inputs.source } else { original };
                inputs.silhouette = inputs.source;
            }
            if used.flags.contains(UseFlags::GROWS) {
                self.canvas = self.canvas.over(Region::Grown { use_index });
            }
            let mut blur = used.first_blur;
            for stage in &resolved.stages {
                let blurs = if let Work::Shader(shader) = &stage.work { shader.blurs } else { true };
                let edge = edges[usize::from(blurs)];
                self.boundary =
                    if used.flags.contains(UseFlags::FOLDS) { edge.into() } else { unfolded(edge) };
                result = self.effect_stage(stage, blur, &inputs, self.canvas_of(resolved, stage));
                blur += u16::from(matches!(stage.work, Work::Blur { .. }));
                inputs.stages.push(result);
            }
            self.boundary = unfolded(edges[0]);
            if used.flags.contains(UseFlags::CUTS) {
                result = self.filter(Task::Clip(ClipTo::Region { use_index }), result);
            }
            result = self.checkpoint(use_index + 1, result);
            // Floats can hold an alpha past 1, which an effect on straight colour clamps.
            let (before, after) = (&self.stages[silhouette], &self.stages[result]);
            let is_alike = (before.extent, before.shrink) == (after.extent, after.shrink)
                && after.storage == Storage::Unorm;
            if !(self.settings.has(Optimizations::FUSE) && resolved.keeps_alpha && is_alike) {
                silhouette = result;
            }
        }
        result
    }

    fn canvas_of(&self, effect: &Resolved, stage: &ResolvedStage) -> Canvas {
        let Canvas { extent, format, storage, .. } = self.canvas;
        let (format, storage) = match stage.format {
            Some(format) => (format, if format.is_float() { Storage::Float } else { Storage::Unorm }),
            // Any stage may lie between a history and its next value, and one rounding to 8 bits stops a fade.
            None if effect.has_history && self.settings.has_half_floats => (Format::Rgba16Float, storage),
            None if effect.has_history && format.reads_encoded() => (format, Storage::Truncated),
            None => (format, storage),
        };
        let alpha_only = matches!(stage.work, Work::Blur { alpha_only: true, .. });
        Canvas { extent, shrink: [stage.downscale; 2], in_parent: false, format, storage, alpha_only }
    }

    /// The next stage of a use. If it is a blur, it is the one with the index `blur` in the key.
    fn effect_stage(&mut self, stage: &ResolvedStage, blur: u16, inputs: &Inputs, canvas: Canvas) -> u32 {
        let (first_new, number) = (self.stages.all.len() as u32, inputs.stages.len() as u8);
        let mut result = match &stage.work {
            Work::Shader(shader) => self.shader_stage(shader, number, inputs, canvas),
            Work::Blur { input, alpha_only, .. } => match self.input(*input, inputs) {
                Some(input) if *alpha_only && input == inputs.source => {
                    self.blur(inputs.silhouette, blur, canvas)
                }
                Some(input) => self.blur(input, blur, canvas),
                None => self.stages.shade(Task::Copy, &[], canvas),
            },
        };
        if stage.writes_history {
            if result < first_new {
                result = self.stages.shade(Task::Copy, &[self.read(result)], canvas);
            }
            self.stages[result].history = Some((inputs.use_index, number));
        }
        result
    }

    fn shader_stage(&mut self, shader: &ShaderStage, stage: u8, inputs: &Inputs, canvas: Canvas) -> u32 {
        let (use_index, mut reads) = (inputs.use_index, Vec::<Read>::new());
        let textures = &self.key.textures[usize::from(self.key.uses[usize::from(use_index)].first_texture)..];
        let samplers = shader.shader.reflection().samplers.iter().zip(&shader.samplers);
        for (index, (sampler, bound)) in samplers.enumerate() {
            let mut radius = match (sampler.reads, &shader.read_radius) {
                (Reads::Never, _) => continue,
                (Reads::OwnPixel, _) => Radius::OwnPixel,
                (Reads::Anywhere, None) => Radius::Anywhere,
                (Reads::Anywhere, Some(_)) => Radius::Within,
            };
            let read = match bound.texture.map(|slot| (slot, textures[usize::from(slot)])) {
                Some((_, TextureKey::BlankSideLayer)) => continue,
                Some((_, TextureKey::SideLayer { number, filter, repeats, turned })) => {
                    let mut layer = self.side_layer(number);
                    if radius != Radius::OwnPixel && (repeats || turned) {
                        let read = self.read_pixels(layer, Radius::Anywhere, Boundary::Clamp);
                        let canvas = self.canvas.over(Region::FoldedBounds { repeats });
                        layer = self.stages.shade(Task::FoldSideLayer { repeats }, &[read], canvas);
                    }
                    // A read radius is a promise about the input alone.
                    radius = if radius == Radius::OwnPixel { radius } else { Radius::Anywhere };
                    Read::of(layer, if repeats { Boundary::Repeat } else { Boundary::Clamp }).filtered(filter)
                }
                Some((slot, held)) if held != TextureKey::Empty => {
                    let boundary =
                        if held == TextureKey::PartOfImage { Boundary::Clamp } else { Boundary::Open };
                    Read::of(self.picture(PictureSource::Texture { use_index, stage, slot }), boundary)
                }
                _ => match self.input(bound.input, inputs) {
                    None => continue,
                    Some(input) if bound.input == Input::Depth => {
                        Read { depth: true, filter: Filter::Nearest, ..Read::of(input, Boundary::Clamp) }
                    }
                    Some(input) => self.read(input).filtered(shader.filter),
                },
            };
            let way = |read: &Read| (read.stage, read.depth, read.boundary, read.filter);
            match reads.iter_mut().find(|same| way(same) == way(&read)) {
                Some(same) => {
                    same.samplers |= 1 << index;
                    same.radius = if radius == Radius::OwnPixel { same.radius } else { radius };
                }
                None => reads.push(Read { samplers: 1 << index, radius, ..read }),
            }
        }
        self.stages.shade(Task::Effect { use_index, stage }, &reads, canvas)
    }

    /// None is transparent everywhere.
    fn input(&mut self, input: Input, inputs: &Inputs) -> Option<u32> {
        match input {
            Input::Previous => Some(*inputs.stages.last().unwrap_or(&inputs.source)),
            Input::Source => Some(inputs.source),
            Input::Stage(index) => Some(inputs.stages[index]),
            Input::Original => Some(inputs.original),
            Input::Depth => Some(inputs.layer),
            Input::History(stage) => {
                let exists = self.key.uses[usize::from(inputs.use_index)].histories >> stage & 1 != 0;
                exists.then(|| {
                    self.picture(PictureSource::History { use_index: inputs.use_index, stage: stage as u8 })
                })
            }
            Input::Texture => None,
        }
    }

    /// The blur with this index in the key.
    fn blur(&mut self, input: u32, blur: u16, canvas: Canvas) -> u32 {
        let input = (self.on_grid(input, canvas), self.boundary);
        blur::gaussian(&mut self.stages, input, blur, &self.key.blurs[usize::from(blur)], canvas)
    }

    /// `input` itself, unless it is a picture whose texels are not the target's pixels.
    fn on_grid(&mut self, input: u32, canvas: Canvas) -> u32 {
        let is_on_grid = match self.stages[input].role {
            Role::Picture(PictureSource::History { use_index, stage }) => {
                self.effects[usize::from(use_index)].resolved().stages[usize::from(stage)].downscale == 0
            }
            Role::Picture(_) => self.has(ChainFlags::SOURCE_ON_GRID),
            _ => true,
        };
        if is_on_grid {
            return input;
        }
        let extent = if let Extent::Region(region) = self.stages[input].extent {
            Extent::Region(region)
        } else {
            Extent::Input
        };
        self.stages.shade(Task::Copy, &[self.read(input)], Canvas { extent, shrink: [0; 2], ..canvas })
    }

    /// Sampler 0 reads a stage, which ends as the chain's edge says.
    fn read(&self, stage: u32) -> Read {
        match (self.stages[stage].role, self.boundary) {
            // A sprite ends where its quad does, however far its texels are stretched.
            (Role::Picture(_), Boundary::Transparent) => Read::of(stage, Boundary::Cut),
            // Only a fold goes on beyond turned sides, and what is made of that is cut again.
            (Role::Picture(PictureSource::Source), Boundary::Clamp | Boundary::Mirror)
                if self.has(ChainFlags::TURNED_SOURCE) =>
            {
                Read::of(stage, Boundary::Cut)
            }
            _ => Read::of(stage, self.boundary),
        }
    }

    /// Sampler 0 reads whole pixels of a stage, by their place on the target.
    fn read_pixels(&self, stage: u32, radius: Radius, boundary: Boundary) -> Read {
        // An image at a lower resolution has no pixels of the target's, and must be filtered.
        let filter = if self.stages[stage].shrink == [0; 2] { Filter::Nearest } else { Filter::Linear };
        Read { radius, filter, ..Read::of(stage, boundary) }
    }

    fn picture(&mut self, source: PictureSource) -> u32 {
        self.stages.push(Role::Picture(source), &[], Canvas { extent: Extent::Picture, ..self.canvas })
    }

    /// A task that reads `input` at its own pixel, over the region so far.
    fn filter(&mut self, task: Task, input: u32) -> u32 {
        self.stages.shade(task, &[self.read(input)], self.canvas)
    }
}
