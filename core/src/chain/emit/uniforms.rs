//! The values that a quad's program reads. Each is worked out in `f64` from the quad's own corner, so that what a
//! shader is handed stays small however large the bounds are.

use super::feeds::{feed, put, put_linear};
use super::textures::{Sampled, Textures};
use crate::chain::layout::rounding_uv;
use crate::chain::screen::Screen;
use crate::chain::template::{Input, Owner, QuadProgram, Read, Stage, Step, Task, TexturePlaces};
use crate::effect::resolved::Feed;
use crate::shader::{Origin, Value};
use crate::space::{Affine, Area, Bounds, Page, ceil, floor};

#[inline(always)]
fn put_map(out: &mut [f32], Affine { x, y, origin }: Affine) {
    put(out, [x[0], x[1], y[0], y[1], origin[0], origin[1]]);
}

/// All that one quad's uniforms are made from.
#[derive(Clone, Copy)]
pub(super) struct QuadUniforms<'a> {
    pub textures: Textures<'a>,
    /// The index of the stage that is drawn.
    pub index: usize,
    pub program: &'a QuadProgram,
    /// The texels of the pass's surface that it covers, and what one of them is in clip space.
    pub place: Area<Page>,
    pub texel: [f64; 2],
}

impl<'a> QuadUniforms<'a> {
    /// From the quad to the target's pixels.
    #[inline(always)]
    pub fn to_pixels(self) -> Affine {
        let (Textures { tree, chain, first, .. }, stage) = (self.textures, self.stage());
        let to_texels = Affine::onto(tree.need(first + self.index as u32).into());
        if stage.has_pixels() {
            to_texels
        } else {
            to_texels.then(&stage.to_pixels(tree.description(), chain))
        }
    }

    /// Its corner and its size in clip space.
    #[inline(always)]
    fn in_clip_space(&self) -> [f64; 4] {
        let place = Bounds::from(self.place);
        let [left, top] = [0, 1].map(|axis| place.min[axis] * self.texel[axis] - 1.0);
        let [width, height] = [0, 1].map(|axis| place.size()[axis] * self.texel[axis]);
        [left, top, width, height]
    }

    #[inline(always)]
    fn window(input: &Input, sampled: &Sampled<'_>) -> [f64; 4] {
        if input.clamps_in_sampler { [-1.0, -1.0, 2.0, 2.0] } else { sampled.centres(sampled.window.into()) }
    }

    /// Writes the values of one of its textures into its floats. `quad` is [`Self::to_pixels`].
    #[inline(always)]
    pub fn write_texture(
        &self,
        quad: Affine,
        input: &Input,
        sampled: &Sampled<'_>,
        places: &TexturePlaces,
        out: &mut [f32],
    ) {
        if let Some(at) = places.quad_to_texture {
            put_map(&mut out[at as usize..], sampled.after(quad));
        }
        if let Some(at) = places.window {
            put(&mut out[at as usize..], Self::window(input, sampled));
        }
        if let Some(at) = places.size {
            put(&mut out[at as usize..], sampled.size);
        }
        if let Some((at, step)) = places.tap_to_texture {
            put_linear(&mut out[at as usize..], sampled.after(self.taps(step)));
        }
    }

    /// Writes all its other values.
    #[inline(always)]
    pub fn write_rest(&self, out: &mut [f32]) {
        let (layout, tree) = (&self.program.linked().uniforms, self.textures.tree);
        if let Some(at) = layout.quad {
            put(&mut out[at as usize..], self.in_clip_space());
        }
        if let Some(at) = layout.opacity {
            out[at as usize] = self.textures.chain.opacity;
        }
        for &(at, owner, source) in &layout.feeds {
            let (out, description) = (&mut out[at as usize..], tree.description());
            let values = match owner {
                Owner::Use(number) => description.values_of(description.use_of(self.textures.chain, number)),
                Owner::Stage(stage) => {
                    &tree.extents.values.floats[self.textures.extents[stage as usize].data as usize..]
                }
            };
            match source {
                Feed::Parameter(span) if span.len == 1 => out[0] = values[span.start as usize],
                Feed::Parameter(span) => out[..span.len as usize].copy_from_slice(span.of(values)),
                _ => feed(source, values, self.textures.chain, self.stage(), self.screen(), out),
            }
        }
        for &(at, value) in &layout.others {
            self.write_value(value, &mut out[at as usize..]);
        }
    }

    /// Writes any value of the linker's at the start of `out`. It takes a copy, so that the usual quad, which has no
    /// call of this, can stay in registers.
    #[cold]
    fn write_value(self, value: Value, out: &mut [f32]) {
        let quad = self.to_pixels();
        match value {
            Value::Quad => put(out, self.in_clip_space()),
            Value::Opacity => out[0] = self.textures.chain.opacity,
            Value::QuadToTexture { texture } => put_map(out, self.texture(texture).after(quad)),
            Value::TapToTexture { step, texture } => {
                put_linear(out, self.texture(texture).after(self.taps(step)))
            }
            Value::Window { texture } => put(out, Self::window(self.input(texture), &self.texture(texture))),
            Value::TextureSize { texture } => put(out, self.texture(texture).size),
            Value::QuadToUv { step } => put_map(out, quad.then(&self.uv(step).inverse())),
            Value::QuadToGrid { step } => {
                put_map(
                    out,
                    quad.then(&self.grid(self.step(step).frag_coord_origin, self.stage()).0.inverse()),
                );
            }
            Value::QuadToLocal => {
                let from_corner =
                    Affine::scale_offset([1.0; 2], self.textures.chain.bounds.min.map(|start| -start));
                put_map(out, quad.then(&self.textures.chain.to_pixels.inverse()).then(&from_corner));
            }
            Value::GridAxes { step } => {
                let to_texels = Affine::scale(self.stage().texel().map(f64::recip));
                put_linear(
                    out,
                    self.grid(self.step(step).frag_coord_origin, self.stage()).0.then(&to_texels),
                );
            }
            Value::GridSize { step, sampler } => put(out, self.grid_size(step, sampler)),
            Value::UvToTexture { step, texture } => {
                put_map(out, self.uv(step).then(&self.texture(texture).to_texture()))
            }
            Value::GridToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.uv_origin(step), texture))
            }
            Value::FragCoordToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.step(step).frag_coord_origin, texture));
            }
            Value::Region { texture } => put(out, self.region(texture)),
            // With no tile all is in the first one.
            Value::Tile { texture } => {
                put_map(out, self.tile(texture).map_or(Affine::scale([0.0; 2]), |tile| tile.inverse()))
            }
            Value::TileSteps { texture } => put_linear(out, self.tile(texture).unwrap_or(Affine::IDENTITY)),
            Value::Edge { texture } => out[0] = self.input(texture).read.boundary.number(),
            Value::HoldsLight { step } => {
                out[0] = f32::from(match self.step(step).task {
                    Task::Effect { use_index, .. } => {
                        self.textures.tree.description().reads_light(self.textures.chain, use_index)
                    }
                    _ => false,
                })
            }
            Value::VertexUv => put(out, self.vertex_corners(self.uv_origin(0))),
            Value::VertexPosition => {
                let [x, y, width, height] = self.vertex_corners(self.position_origin());
                let [across, down] = self.textures.chain.bounds.size();
                put(out, [x * across, y * down, width * across, height * down]);
            }
            Value::ClipToQuad => {
                let to_unit = Affine::scale_offset([0.5; 2], [0.5; 2]);
                put_map(out, to_unit.then(&self.unit(self.position_origin())).then(&quad.inverse()));
            }
            Value::Uniform { .. } => unreachable!("a shader's own uniforms have feeds"),
        }
    }

    /// The stage that is drawn.
    fn stage(&self) -> &Stage {
        &self.textures.stages[self.index]
    }

    fn screen(&self) -> &Screen {
        self.textures.tree.description().screen_of(self.textures.chain)
    }

    fn step(&self, step: u8) -> &Step {
        &self.program.steps[usize::from(step)]
    }

    fn input(&self, texture: u8) -> &Input {
        &self.program.inputs[usize::from(texture)]
    }

    fn texture(&self, texture: u8) -> Sampled<'a> {
        self.textures.sampled(self.input(texture))
    }

    /// From the offsets of a step's `pp_tap` to the target's pixels.
    #[inline(always)]
    fn taps(&self, step: u8) -> Affine {
        let step = self.step(step);
        let length = self.textures.extents[step.stage as usize].step.map(f64::from);
        match step.task {
            Task::BlurLine { .. } => Affine { x: length, y: [0.0; 2], origin: [0.0; 2] },
            Task::Downsample => Affine::scale(length),
            _ => self.textures.chain.to_pixels,
        }
    }

    fn uv_origin(&self, step: u8) -> Origin {
        self.step(step).uv_origins[usize::from(self.textures.chain.is_render_texture())]
    }

    /// Where the positions of a custom vertex shader start.
    fn position_origin(&self) -> Origin {
        self.step(0).position_origin.unwrap_or_else(|| self.uv_origin(0))
    }

    fn unit(&self, origin: Origin) -> Affine {
        self.textures.chain.unit_to_pixels(origin, self.screen())
    }

    /// From a step's uv to the target's pixels.
    fn uv(&self, step: u8) -> Affine {
        match self.step(step).task {
            Task::Extend | Task::Fold { .. } | Task::FoldSideLayer { .. } => Affine::IDENTITY,
            Task::Round => {
                let Textures { tree, chain, extents, .. } = self.textures;
                let to_parent = rounding_uv(&tree.extents.values.floats[extents[self.index].data as usize..]);
                match chain.is_stretched {
                    true => to_parent.then(&tree.description().to_parent(chain).inverse()),
                    false => to_parent,
                }
            }
            _ => self.unit(self.uv_origin(step)),
        }
    }

    /// From the unit square to the texture coordinates of what repeats, if anything does.
    fn tile(&self, texture: u8) -> Option<Affine> {
        let input = self.input(texture);
        let tile = self.textures.tree.extents.tile(self.textures.first + input.read.stage)?;
        // A read is moved before it is wrapped.
        let unmoved = Input { read: Read { shifted: false, ..input.read }, ..*input };
        Some(self.textures.sampled(&unmoved).after(tile))
    }

    /// The corners that a custom vertex shader runs at, in fractions of the bounds from `origin`: the first one, and
    /// the way to the last. They come in the same order whatever the origin.
    fn vertex_corners(&self, origin: Origin) -> [f64; 4] {
        let first = self.position_origin();
        let to_unit = self.screen().grid_to_pixels(self.stage().shrink).then(&self.unit(first).inverse());
        let corners = to_unit.bounds(self.textures.extents[self.index].extent.into());
        let ([x, y], [width, height]) = (corners.min, corners.size());
        if origin == first { [x, y, width, height] } else { [x, 1.0 - y, width, -height] }
    }

    fn grid_to_texture(&self, origin: Origin, texture: u8) -> Affine {
        let (source, sampled) = (self.input(texture).read.stage, self.texture(texture));
        match self.textures.picture(source).and_then(|picture| picture.own_texels) {
            Some(to_texels) => to_texels.then(&Affine::scale(sampled.size.map(f64::recip))),
            None => self.grid(origin, &self.textures.stages[source as usize]).0.then(&sampled.to_texture()),
        }
    }

    /// The image that a shader believes `stage` to have: the map from its pixels, counted from `origin`, to the
    /// target's, and its size.
    fn grid(&self, origin: Origin, stage: &Stage) -> (Affine, [f64; 2]) {
        let mut unit = self.unit(origin);
        if unit.is_axis_aligned() {
            // An image has whole pixels, so it is the bounds rounded outward.
            for (axis, far) in unit.point([1.0; 2]).into_iter().enumerate() {
                let (start, end) = (unit.origin[axis], far);
                let (start, end) =
                    if start < end { (floor(start), ceil(end)) } else { (ceil(start), floor(end)) };
                let length = f64::from(if start == end { 1 } else { end - start });
                let along_x = unit.x[axis].abs() * unit.y[1 - axis].abs()
                    >= unit.y[axis].abs() * unit.x[1 - axis].abs();
                (unit.x[axis], unit.y[axis]) = if along_x { (length, 0.0) } else { (0.0, length) };
                unit.origin[axis] = f64::from(start);
            }
        }
        let size = unit.lengths().map(|length| length.round().max(1.0) / stage.texel()[0]);
        (Affine::scale(size.map(f64::recip)).then(&unit), size.map(f64::ceil))
    }

    fn grid_size(&self, step: u8, sampler: u8) -> [f64; 2] {
        let own = self.step(step).stage;
        let read =
            self.textures.stages[own as usize].reads.iter().find(|read| read.samplers & (1 << sampler) != 0);
        let source = read.map_or(own, |read| read.stage);
        match self.textures.picture(source) {
            Some(picture) if picture.own_texels.is_some() => picture.part.size().map(f64::from),
            _ => self.grid(Origin::TopLeft, &self.textures.stages[source as usize]).1,
        }
    }

    /// The window, unless that is all that an image could hold of a larger stage: then the stage's extent.
    fn region(&self, texture: u8) -> [f64; 4] {
        let (source, sampled) = (self.input(texture).read.stage, self.texture(texture));
        if !self.textures.tree.needs.stages[(self.textures.first + source) as usize].is_capped {
            return sampled.centres(sampled.window.into());
        }
        let zero = self.textures.holder(source).1.zero;
        sampled.centres(self.textures.extents[source as usize].extent.in_page(zero).into())
    }
}
