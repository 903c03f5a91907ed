//! The fragment module: each step in turn, on the results of those before it.

use foldhash::HashMap;
use rspirv::spirv::{ExecutionModel, GlslStd450Op as Glsl, Op, StorageClass};

use super::builder::{Builder, Linked};
use super::math::Floats;
use super::straight::{limit_linear, premultiply, premultiply_as_read, straighten};
use super::texture::Texture;
use super::user::{Surroundings, User};
use super::vertex::Varyings;
use crate::shader::analysis::{Lane, Space, Stage};
use crate::shader::spirv::{Id, Instruction};
use crate::shader::{MAX_TEXTURES, Recipe, Source, Step, Storage, Value};

/// What all steps share.
struct Pixel {
    varyings: Varyings,
    textures: Vec<Texture>,
    /// Each texture at the pixel, once it has been read.
    own: [Option<Floats>; MAX_TEXTURES],
    /// Premultiplied.
    results: Vec<Floats>,
}

pub(super) fn build(recipe: &Recipe) -> (Linked, Varyings) {
    let mut builder = Builder::new(recipe);
    let b = &mut builder;
    let output = b.port(StorageClass::Output, "pp_color", 0, 4);
    let textures = (0..recipe.textures.len() as u8).map(|index| Texture::declare(b, index)).collect();
    let mut pixel =
        Pixel { varyings: Varyings::new(recipe), textures, own: Default::default(), results: vec![] };
    for (step, index) in recipe.steps.iter().zip(0..) {
        let result = run(b, &mut pixel, step, index);
        pixel.results.push(result);
    }
    let last = recipe.steps.len().checked_sub(1).map_or(Source::Texture(0), |last| Source::Step(last as u8));
    let mut colour = pixel.colour(b, last);
    if recipe.opacity {
        let opacity = b.value(Value::Opacity, 0, 1);
        colour = b.mul(colour, opacity);
    }
    if recipe.alpha_output {
        colour = b.swizzle(colour, &[3; 4]);
    }
    b.statement(Op::Store, &[output, colour.id]);
    (builder.finish(ExecutionModel::Fragment), pixel.varyings)
}

impl Pixel {
    fn colour(&mut self, b: &mut Builder<'_>, source: Source) -> Floats {
        match source {
            Source::Nothing => b.splat(0.0, 4),
            Source::Step(step) => self.results[usize::from(step)],
            Source::Texture(texture) => {
                let index = usize::from(texture);
                let colour = self.own[index].unwrap_or_else(|| {
                    let at = self.varyings.map(b, Value::QuadToTexture { texture });
                    self.textures[index].read(b, at)
                });
                *self.own[index].insert(colour)
            }
        }
    }
}

fn run(b: &mut Builder<'_>, pixel: &mut Pixel, step: &Step, index: u8) -> Floats {
    let stage = &step.shader.analysed().fragment;
    // The sampler of a shader on straight colour that can be run on premultiplied colour instead.
    let linear = stage.keeps_alpha_of.filter(|sampler| {
        let is_straight = step.straight_output && step.straight_inputs >> sampler & 1 != 0;
        stage.is_linear && is_straight && step.storage == Storage::Unorm
    });
    let mut running = Running {
        pixel,
        step,
        index,
        stage,
        own: [0; MAX_TEXTURES],
        covers: None,
        points: vec![],
        readers: HashMap::default(),
    };
    // The alpha and the cover of the first straight colour that is read at the pixel, and whether that alpha is written.
    let (mut own_cover, mut keeps_alpha) = (None, false);
    for sampler in 0..step.shader.reflection().samplers.len() {
        if stage.spaces(sampler as u8).any(|space| space == Space::Own) {
            let mut colour = running.pixel.colour(b, step.sources[sampler]);
            if step.straight_inputs >> sampler & 1 != 0 && linear.is_none() {
                let is_clamped = match step.sources[sampler] {
                    Source::Step(earlier) => b.recipe.steps[usize::from(earlier)].storage != Storage::Float,
                    _ => false,
                };
                let (straight, cover) = straighten(b, colour, index, is_clamped);
                keeps_alpha |= own_cover.is_none() && stage.keeps_alpha_of == Some(sampler as u8);
                (colour, own_cover) = (straight, own_cover.or(Some(cover)));
            }
            running.own[sampler] = variable(b, colour);
        }
    }
    let nothing = b.splat(0.0, 2);
    if own_cover.is_none() && step.straight_inputs != 0 && linear.is_none() {
        running.covers = Some(variable(b, nothing));
    }
    let mut user = User::run(b, stage, index, &mut running);

    let clear = b.splat(0.0, 4);
    let mut colour = stage.output.map_or(clear, |leaf| user.output(b, leaf, 0).0);
    if colour.width < 4 {
        let rest = b.constant(&[0.0, 0.0, 0.0, 1.0][colour.width as usize..]);
        colour = b.join(&[colour, rest]);
    }
    if let Some(discarded) = user.discarded(b) {
        colour = b.select(discarded, clear, colour);
    }
    if let Some(sampler) = linear {
        let read = running.pixel.colour(b, step.sources[usize::from(sampler)]);
        return limit_linear(b, colour, read);
    }
    if step.straight_output {
        let covers = running.covers.map(|covers| b.floats(Op::Load, 2, &[covers]));
        let read = own_cover.or(covers).unwrap_or(nothing);
        colour = match keeps_alpha && step.storage != Storage::Float {
            true => premultiply_as_read(b, colour, read),
            false => premultiply(b, colour, read, step.storage),
        };
    }
    match step.storage {
        Storage::Float | Storage::Mean => colour,
        Storage::Unorm if step.straight_output => colour,
        Storage::Unorm => b.saturate(colour),
        Storage::Truncated => {
            // A value that is a whole level, but for the rounding of half floats, has to stay at that level. The slack
            // for that is a share of the value: a fixed one would hold a slow fade at its last few levels for ever.
            let (colour, levels, with_slack) = (b.saturate(colour), b.splat(255.0, 4), b.splat(255.25, 4));
            let scaled = b.mul(colour, with_slack);
            let whole = b.call(Glsl::Floor, &[scaled]);
            b.div(whole, levels)
        }
    }
}

/// A global that the shader's functions can reach, set to `value`.
fn variable(b: &mut Builder<'_>, value: Floats) -> Id {
    let ty = b.float_type(value.width);
    let variable = b.global(StorageClass::Private, ty, None);
    b.statement(Op::Store, &[variable, value.id]);
    variable
}

/// The step being linked.
struct Running<'a> {
    pixel: &'a mut Pixel,
    step: &'a Step,
    index: u8,
    stage: &'a Stage,
    /// For each sampler that is read at the pixel, the global that holds its colour there.
    own: [Id; MAX_TEXTURES],
    /// If it reads straight colour, and none at the pixel: the global with the greatest alpha and cover so far.
    covers: Option<Id>,
    /// The pixel, through each map that an input has needed.
    points: Vec<(Value, Floats)>,
    /// Functions, by sampler, space and number of parameters.
    readers: HashMap<(u8, Space, usize), Id>,
}

impl Surroundings for Running<'_> {
    fn lane(&mut self, b: &mut Builder<'_>, lane: Lane) -> Floats {
        let (value, axis) = match lane {
            Lane::Uv(axis) => (Value::QuadToUv { step: self.index }, axis),
            Lane::Grid(axis) => (Value::QuadToGrid { step: self.index }, axis),
            Lane::Local(axis) => (Value::QuadToLocal, axis),
            Lane::Varying { leaf, scalar, flat } => return self.pixel.varyings.user(b, leaf, scalar, flat),
            _ => return b.splat(0.0, 1),
        };
        let point = self.points.iter().find(|(known, _)| *known == value).map(|&(_, point)| point);
        let point = point.unwrap_or_else(|| self.pixel.varyings.map(b, value));
        self.points.push((value, point));
        b.swizzle(point, &[axis.into()])
    }

    fn replace(&mut self, b: &mut Builder<'_>, inst: &Instruction, ids: &[Floats]) -> Floats {
        if inst.is_derivative() {
            return self.derivative(b, inst.op, ids[0]);
        }
        // Where a function is given several samplers, all are read. Inlining leaves one of them.
        let read = self.stage.reads[&inst.id];
        let mut chosen = None;
        for sampler in (0..MAX_TEXTURES as u8).filter(|sampler| read.samplers >> sampler & 1 != 0) {
            let result = self.read(b, inst, sampler, read.space, ids[1], ids[2]);
            chosen = Some(chosen.map_or(result, |earlier| {
                let this = b.compare(Op::FOrdEqual, ids[0], sampler.into());
                b.select(this, result, earlier)
            }));
        }
        chosen.unwrap_or_else(|| b.splat(0.0, self.stage.module.size(inst.ty)))
    }
}

impl Running<'_> {
    fn derivative(&self, b: &mut Builder<'_>, op: Op, of: Floats) -> Floats {
        let on_target = [Op::DPdx, Op::DPdy].map(|op| b.floats(op, of.width, &[of.id]));
        let along = |b: &mut Builder<'_>, axis: u32| {
            let [x, y] = [0, 1].map(|row| {
                let factor = b.value(Value::GridAxes { step: self.index }, 2 * axis + row, 1);
                b.mul(on_target[row as usize], factor)
            });
            b.add(x, y)
        };
        if op != Op::Fwidth {
            return along(b, u32::from(op == Op::DPdy));
        }
        let [x, y] = [0, 1].map(|axis| {
            let slope = along(b, axis);
            b.call(Glsl::FAbs, &[slope])
        });
        b.add(x, y)
    }

    fn read(
        &mut self,
        b: &mut Builder<'_>,
        inst: &Instruction,
        sampler: u8,
        space: Space,
        at: Floats,
        offset: Floats,
    ) -> Floats {
        let size = Value::GridSize { step: self.index, sampler };
        match space {
            Space::Own => return b.floats(Op::Load, 4, &[self.own[usize::from(sampler)]]),
            Space::Size => return b.value(size, 0, 2),
            _ => {}
        }
        let (offset, point) = ((offset.id != 0).then_some(offset), b.swizzle(at, &[0, 1]));
        let point = match inst.op {
            Op::ImageSampleProjImplicitLod => {
                let divisor = b.swizzle(at, &[at.width - 1; 2]);
                b.div(point, divisor)
            }
            Op::ImageFetch => {
                let centre = b.splat(0.5, 2);
                b.add(point, centre)
            }
            Op::ImageGather => {
                let (size, half) = (b.value(size, 0, 2), b.splat(0.5, 2));
                let texels = b.mul(point, size);
                let texels = b.sub(texels, half);
                let corner = b.call(Glsl::Floor, &[texels]);
                let gathered = [[0.5, 1.5], [1.5, 1.5], [1.5, 0.5], [0.5, 0.5]].map(|centre| {
                    let centre = b.constant(&centre);
                    let centre = b.add(corner, centre);
                    let colour = self.call_reader(b, sampler, space, centre, offset);
                    b.swizzle(colour, &inst.literals)
                });
                return b.join(&gathered);
            }
            _ => point,
        };
        self.call_reader(b, sampler, space, point, offset)
    }

    fn call_reader(
        &mut self,
        b: &mut Builder<'_>,
        sampler: u8,
        space: Space,
        at: Floats,
        offset: Option<Floats>,
    ) -> Floats {
        let Source::Texture(texture) = self.step.sources[usize::from(sampler)] else {
            return b.splat(0.0, 4);
        };
        let (step, pixel, count) = (self.index, &mut *self.pixel, 1 + usize::from(offset.is_some()));
        let (straight, covers) = (self.step.straight_inputs >> sampler & 1 != 0, self.covers);
        let write = |b: &mut Builder<'_>, parameters: &[Floats]| {
            let grid = match space {
                Space::FragCoord => Value::FragCoordToTexture { step, texture },
                _ => Value::GridToTexture { step, texture },
            };
            let mut at = match space {
                Space::Tap => {
                    let own = pixel.varyings.map(b, Value::QuadToTexture { texture });
                    let offset = b.linear(Value::TapToTexture { step, texture }, parameters[0]);
                    b.add(own, offset)
                }
                Space::Grid | Space::FragCoord => b.map(grid, parameters[0]),
                _ => b.map(Value::UvToTexture { step, texture }, parameters[0]),
            };
            if let Some(&texels) = parameters.get(1) {
                let offset = b.linear(grid, texels);
                at = b.add(at, offset);
            }
            let colour = pixel.textures[usize::from(texture)].read(b, at);
            if !straight {
                return colour;
            }
            let (colour, cover) = straighten(b, colour, step, false);
            if let Some(covers) = covers {
                let so_far = b.floats(Op::Load, 2, &[covers]);
                let greatest = b.call(Glsl::FMax, &[so_far, cover]);
                b.statement(Op::Store, &[covers, greatest.id]);
            }
            colour
        };
        let reader = *self.readers.entry((sampler, space, count)).or_insert_with(|| b.function(count, write));
        b.floats(Op::FunctionCall, 4, &[reader, at.id, offset.map_or(0, |offset| offset.id)][..=count])
    }
}
