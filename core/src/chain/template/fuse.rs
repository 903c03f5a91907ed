//! Works out a template's forms: which stages fuse, how deep the others lie, and the recipe of each quad.

use arrayvec::ArrayVec;

use super::form::{Content, Form, FormKind, Input, OwnStage, QuadProgram, Step, StoredStage, Unfused};
use super::key::{ChainFlags, ChainKey};
use super::library::BLUR_PAIRS;
use super::stage::{Extent, PictureSource, Radius, Read, Role, Stage, Task};
use crate::chain::desc::Optimizations;
use crate::chain::settings::{MAX_SIDE_LAYERS, Settings};
use crate::draw::{BlendFactors, Filter, PipelineState};
use crate::effect::Effect;
use crate::effect::resolved::ShaderStage;
use crate::format::Format;
use crate::shader::{self, Boundary, MAX_STEPS, MAX_TEXTURES, Recipe, Source, Storage};

/// What a program holds so far.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    steps: usize,
    textures: u32,
    floats: u32,
}

impl Cost {
    fn plus(self, more: Self) -> Self {
        Self {
            steps: self.steps + more.steps,
            textures: self.textures + more.textures,
            floats: self.floats + more.floats,
        }
    }
}

/// Where a stage is drawn.
#[derive(Clone, Copy, Debug)]
struct Home {
    /// The stage in whose quad it is: itself, unless it is fused.
    quad: usize,
    /// That quad goes beyond its own extent.
    is_widened: bool,
}

/// Works out one form.
pub(super) struct Fuser<'a> {
    pub chain: &'a ChainKey,
    pub stages: &'a [Stage],
    /// For each stage that a shader draws: the effect that has that shader, and the number of its stage there.
    pub shaders: &'a [Option<(Effect, u8)>],
    /// The shader of [`Task::Round`].
    pub round: &'a ShaderStage,
    pub settings: &'a Settings,
    pub kind: FormKind,
}

impl Fuser<'_> {
    pub fn form(&self) -> Form {
        let count = self.stages.len();
        let mut readers = vec![0u32; count];
        self.stages.iter().flat_map(|stage| &stage.reads).for_each(|read| readers[read.stage as usize] += 1);
        let mut homes = Vec::from_iter((0..count).map(|quad| Home { quad, is_widened: false }));
        let mut costs = Vec::from_iter((0..count).map(|index| self.cost_of(index)));
        // None for a stage that nothing needs.
        let mut levels = vec![None::<u32>; count];
        let (mut unfused, mut layer_level) = (vec![None; count], None);

        for (index, stage) in self.stages.iter().enumerate().rev() {
            levels[index] = match stage.role {
                Role::Composite => Some(0),
                Role::Seed => layer_level,
                _ if stage.history.is_some() || stage.is_checkpoint => levels[index].max(Some(1)),
                _ => levels[index],
            };
            if stage.role == Role::Capture {
                layer_level = levels[index];
            }
            let Some(level) = levels[index] else { continue };
            for read in &stage.reads {
                let (source, Home { quad, is_widened }) = (read.stage as usize, homes[index]);
                let is_widened = is_widened || !read.is_contained;
                let is_shader = self.stages[source].task().is_some();
                match is_shader.then(|| self.fuse(index, read, readers[source], is_widened, costs[quad])) {
                    Some(Ok(cost)) => {
                        (homes[source], levels[source], costs[quad]) =
                            (Home { quad, is_widened }, Some(level), cost)
                    }
                    refusal => {
                        unfused[source] = refusal.and_then(Result::err);
                        levels[source] = levels[source].max(Some(level + 1));
                    }
                }
            }
        }

        let level_of_own = |index: usize| levels[index].filter(|_| homes[index].quad == index);
        let images = self.stages.iter().enumerate().filter_map(|(index, stage)| {
            let content = match stage.role {
                Role::Capture => Content::Layer,
                Role::ParentCopy => Content::ParentCopy,
                Role::Shader(_) if stage.history.is_some() => Content::History,
                Role::Shader(_) => Content::Quad,
                Role::Kept | Role::Picture(_) | Role::SideLayer(_) | Role::Seed | Role::Composite => {
                    return None;
                }
            };
            let format =
                if content == Content::Layer { self.chain.format } else { self.image_format(index).into() };
            Some(StoredStage {
                stage: index as u32,
                level: level_of_own(index)?,
                format,
                format_number: format.number(),
                texel_bytes: format.color.texel_bytes() as u8,
                content,
            })
        });
        let quads = self.stages.iter().enumerate().map(|(index, stage)| {
            let has_quad =
                matches!(stage.role, Role::Shader(_) | Role::Seed) || self.is_drawn_composite(index);
            level_of_own(index).filter(|_| has_quad).map(|_| self.quad(index, &homes, false))
        });
        let composite = count - 1;
        let rounding = Cost { steps: 1, textures: 0, floats: self.round.shader.reflection().max_floats };
        // The general composite reads one image and does nothing else, so any device has room there.
        let can_round = self.is_drawn_composite(composite)
            && (self.kind == FormKind::General || self.fits(costs[composite].plus(rounding)));
        let deepest = |number: u8| {
            let readers =
                self.stages.iter().zip(&levels).filter(|(stage, _)| stage.role == Role::SideLayer(number));
            Some((number, readers.filter_map(|(_, level)| *level).max()?))
        };
        Form {
            images: images.collect(),
            layer_level: layer_level.unwrap_or(0),
            quads: quads.collect(),
            round: can_round.then(|| self.quad(composite, &homes, true)),
            draws_twice: self.states_of(composite).len() > 1,
            sides: (1..=MAX_SIDE_LAYERS).filter_map(deepest).collect(),
            unfused,
        }
    }

    fn is_drawn_composite(&self, index: usize) -> bool {
        self.stages[index].role == Role::Composite && !self.chain.flags.contains(ChainFlags::SIDE_LAYER)
    }

    fn shader_of(&self, index: usize) -> Option<&ShaderStage> {
        let (effect, number) = self.shaders[index].as_ref()?;
        // The widest blur can stand in for any: its other taps weigh nothing.
        let widest = self.kind == FormKind::General
            && matches!(self.stages[index].task(), Some(Task::BlurLine { .. }));
        Some(effect.resolved().shader_stage(if widest { BLUR_PAIRS.len() as u8 - 1 } else { *number }))
    }

    /// Whether a stage's image, if it gets one, has one channel, for its alpha. General programs must not depend on what
    /// they read or write, so they keep all four.
    fn is_alpha_image(&self, index: usize) -> bool {
        let (stage, settings) = (&self.stages[index], self.settings);
        let is_allowed =
            self.kind == FormKind::Fast && settings.has_one_channel && settings.has(Optimizations::CULL);
        is_allowed && stage.alpha_only && stage.history.is_none() && !stage.format.is_float()
    }

    fn image_format(&self, index: usize) -> Format {
        if self.is_alpha_image(index) { Format::R8Unorm } else { self.stages[index].format }
    }

    fn has_own_vertices(&self, index: usize) -> bool {
        self.shader_of(index).is_some_and(|stage| stage.shader.reflection().custom_vertex)
    }

    /// Whether each channel of a stage's result is a mean of values within 0..1. That needs no clamp, and is the same on
    /// premultiplied colour as on straight.
    fn is_mean(&self, index: usize) -> bool {
        let stage = &self.stages[index];
        let averages = match stage.task() {
            Some(Task::Copy | Task::Downsample | Task::BlurLine { .. } | Task::Resample { .. }) => true,
            _ => self.shader_of(index).is_some_and(|shader| shader.mixes_channels),
        };
        let is_within = |read: &Read| {
            let source = &self.stages[read.stage as usize];
            source.storage != Storage::Float && !matches!(source.role, Role::Picture(_))
        };
        self.kind == FormKind::Fast
            && averages
            && stage.storage == Storage::Unorm
            && stage.reads.iter().all(is_within)
    }

    /// What a stage adds to a program.
    fn cost_of(&self, index: usize) -> Cost {
        let stage = &self.stages[index];
        let (textures, holds_light) = (stage.reads.len() as u32, u32::from(stage.storage == Storage::Float));
        match self.shader_of(index) {
            Some(shader) => {
                let tiled =
                    stage.reads.iter().filter(|read| read.boundary == Boundary::Repeat).count() as u32;
                let floats = shader.shader.reflection().max_floats + tiled * Boundary::FLOATS_OF_REPEAT;
                Cost { steps: 1, textures, floats: floats + holds_light }
            }
            None => Cost { steps: 0, textures, floats: 1 },
        }
    }

    /// Whether the shader of the stage that is read, if it ran beyond its extent, would give what the read takes to be
    /// there: nothing. It does if it only recolours, and finds nothing there itself.
    fn is_transparent_outside(&self, read: &Read) -> bool {
        let ends = |read: &Read| matches!(read.boundary, Boundary::Transparent | Boundary::Cut);
        let (stage, shader) = (&self.stages[read.stage as usize], &self.shaders[read.stage as usize]);
        let ends_with_it = |own: &Read| {
            let input = &self.stages[own.stage as usize];
            ends(own) && (input.extent, input.shrink) == (stage.extent, stage.shrink)
        };
        let recolors = shader
            .as_ref()
            .map(|(effect, _)| effect.resolved())
            .is_some_and(|it| it.only_recolors && it.stages.len() == 1);
        ends(read) && recolors && stage.reads.iter().all(ends_with_it)
    }

    /// The cost of the reader's program with the stage that it reads as one more step, or why that cannot be.
    fn fuse(
        &self,
        reader: usize,
        read: &Read,
        readers: u32,
        is_widened: bool,
        so_far: Cost,
    ) -> Result<Cost, Unfused> {
        let index = read.stage as usize;
        let source = &self.stages[index];
        let require = |holds: bool, otherwise: Unfused| if holds { Ok(()) } else { Err(otherwise) };
        require(self.settings.has(Optimizations::FUSE), Unfused::Disabled)?;
        require(self.kind == FormKind::Fast, Unfused::NotWarm)?;
        require(!self.has_own_vertices(reader) && !self.has_own_vertices(index), Unfused::VertexShader)?;
        require(read.radius == Radius::OwnPixel && !read.shifted, Unfused::ReadsNeighbours)?;
        require(readers == 1 && source.history.is_none() && !source.is_checkpoint, Unfused::SeveralReaders)?;
        // A side layer's result is read by its parent's stages.
        require(
            self.stages[reader].role != Role::Composite || self.is_drawn_composite(reader),
            Unfused::SeveralReaders,
        )?;
        let grids = [source, &self.stages[reader]].map(|stage| (stage.shrink, stage.in_parent));
        require(grids[0] == grids[1], Unfused::Resolution)?;
        require(!is_widened || self.is_transparent_outside(read), Unfused::Reach)?;
        require(source.format.has_alpha(), Unfused::Format)?;
        let cost = Cost { textures: so_far.textures - 1, ..so_far }.plus(self.cost_of(index));
        require(self.fits(cost), Unfused::DeviceLimits).map(|()| cost)
    }

    fn fits(&self, cost: Cost) -> bool {
        let limits = &self.settings.limits;
        cost.steps <= MAX_STEPS
            && cost.textures <= limits.textures.min(MAX_TEXTURES as u32)
            && cost.floats + Boundary::FLOATS_OF_ANY * cost.textures
                <= limits.fragment_vectors.saturating_mul(4)
    }

    fn quad(&self, index: usize, homes: &[Home], rounds: bool) -> QuadProgram {
        let stage = &self.stages[index];
        let mut quad = QuadProgram {
            recipe: Recipe {
                opacity: stage.role == Role::Composite,
                alpha_output: self.is_alpha_image(index),
                ..Recipe::default()
            },
            steps: Vec::new(),
            inputs: Vec::new(),
            states: self.states_of(index),
            has_own_vertices: self.has_own_vertices(index),
            has_pixels: stage.has_pixels(),
            linked: Default::default(),
        };
        let result = match stage.task() {
            Some(_) => self.add_step(&mut quad, index, homes),
            None => self.add_source(&mut quad, index, &stage.reads[0], homes),
        };
        if rounds {
            self.push_step(&mut quad, (index, Task::Round, self.round), [result; MAX_TEXTURES], 0);
        }
        quad
    }

    /// Adds a stage to a draw, after all that is fused into it.
    fn add_step(&self, quad: &mut QuadProgram, index: usize, homes: &[Home]) -> Source {
        let stage = &self.stages[index];
        let (task, shader) = stage.task().zip(self.shader_of(index)).expect("only shaders are fused");
        let (mut sources, mut straight_inputs) = ([Source::Nothing; MAX_TEXTURES], 0);
        for sampler in 0..shader.samplers.len() {
            let Some(read) = stage.reads.iter().find(|read| read.samplers >> sampler & 1 != 0) else {
                continue;
            };
            if shader.straight_alpha && !self.is_mean(index) && !read.depth && !self.is_texture(read) {
                straight_inputs |= read.samplers;
            }
            // Values decide whether two samplers read one image, so in a general program each has its own texture.
            let first = read.samplers.trailing_zeros() as usize;
            let is_shared = first < sampler && self.kind == FormKind::Fast;
            sources[sampler] =
                if is_shared { sources[first] } else { self.add_source(quad, index, read, homes) };
        }
        self.push_step(quad, (index, task, shader), sources, straight_inputs)
    }

    /// Adds one shader, which does a task for the stage with this index.
    fn push_step(
        &self,
        quad: &mut QuadProgram,
        (index, task, shader): (usize, Task, &ShaderStage),
        sources: [Source; MAX_TEXTURES],
        straight_inputs: u8,
    ) -> Source {
        let is_mean = task != Task::Round && self.is_mean(index);
        quad.recipe.steps.push(shader::Step {
            shader: shader.shader.clone(),
            sources,
            straight_inputs,
            straight_output: shader.straight_alpha && !is_mean,
            storage: if is_mean { Storage::Mean } else { self.stages[index].storage },
        });
        let reflection = shader.shader.reflection();
        quad.steps.push(Step {
            stage: index as u32,
            task,
            feeds: shader.feeds.clone(),
            uv_origins: [false, true].map(|on_render_texture| shader.uv_origin(on_render_texture)),
            frag_coord_origin: reflection.conventions.frag_coord(),
            position_origin: reflection.projects.then(|| reflection.conventions.position()),
        });
        Source::Step(quad.steps.len() as u8 - 1)
    }

    /// Adds what a read gives: a step if that stage is fused, and otherwise a texture.
    fn add_source(&self, quad: &mut QuadProgram, reader: usize, read: &Read, homes: &[Home]) -> Source {
        let (index, mut read) = (read.stage as usize, *read);
        if homes[index].quad != index {
            return self.add_step(quad, index, homes);
        }
        // Reads that stay inside need no window.
        if self.kind == FormKind::Fast && read.is_texel_for_texel() && !homes[reader].is_widened {
            (read.boundary, read.filter) = (Boundary::Open, Filter::Nearest);
        } else if self.kind == FormKind::Fast && self.stages[index].extent == Extent::Everywhere {
            read.boundary = Boundary::Open;
        }
        let (source, drawn) = (&self.stages[index], &self.stages[reader]);
        let has_slot = !matches!(source.role, Role::Picture(_) | Role::SideLayer(_));
        let is_on_grid = has_slot && (source.shrink, source.in_parent) == (drawn.shrink, drawn.in_parent);
        // At a texel's centre there is nothing to filter.
        if is_on_grid && read.radius == Radius::OwnPixel && !read.shifted && read.boundary != Boundary::Repeat
        {
            read.filter = Filter::Nearest;
        }
        let is_mipmapped = match self.stages[index].role {
            Role::Picture(PictureSource::Source) => self.chain.flags.contains(ChainFlags::MIPMAPPED_SOURCE),
            Role::Picture(PictureSource::Mask) => self.chain.flags.contains(ChainFlags::MIPMAPPED_MASK),
            _ => false,
        };
        let clamps_in_sampler = is_mipmapped && !matches!(read.boundary, Boundary::Mirror | Boundary::Repeat);
        let is_general = (self.kind == FormKind::General || clamps_in_sampler)
            && !self.is_texture(&read)
            && read.boundary != Boundary::Repeat;
        quad.recipe.alpha_textures |= u8::from(self.is_alpha_image(index)) << quad.inputs.len();
        quad.recipe.textures.push(if is_general { Boundary::Any } else { read.boundary });
        let own = (has_slot && !source.in_parent)
            .then(|| OwnStage { shrink: source.shrink, is_copy: source.is_copy() });
        quad.inputs.push(Input { read, reader: reader as u32, clamps_in_sampler, own });
        Source::Texture(quad.inputs.len() as u8 - 1)
    }

    /// Whether it reads one of an effect's textures, which is never made straight and has no edge of the chain's.
    fn is_texture(&self, read: &Read) -> bool {
        matches!(self.stages[read.stage as usize].role, Role::Picture(PictureSource::Texture { .. }))
    }

    fn states_of(&self, index: usize) -> ArrayVec<PipelineState, 2> {
        let stage = &self.stages[index];
        let ChainKey { blend, format, parent_format, stencil, depth, .. } = *self.chain;
        if stage.role != Role::Composite {
            let format = if stage.role == Role::Seed { format } else { self.image_format(index).into() };
            // Inline mode draws a seed that reads a side layer only after that, and must not wipe out what came before.
            let is_late = stage.role == Role::Seed
                && format.color.has_alpha()
                && self.stages[..index].iter().any(|stage| matches!(stage.role, Role::SideLayer(_)));
            let blend = if is_late { BlendFactors::Under } else { BlendFactors::Replace };
            let state = PipelineState { format, blend, stencil: None, depth: None };
            return [state].into_iter().collect();
        }
        // A shader's result goes over the parent like any other colour.
        let factors = blend.factors().unwrap_or(&[BlendFactors::Over]);
        factors.iter().map(|&blend| PipelineState { format: parent_format, blend, stencil, depth }).collect()
    }
}
