//! The values that a quad's program reads. Each is worked out in `f64` from the quad's own corner, so that what a
//! shader is handed stays small however large the bounds are.

use super::feeds::{cos_sin, feed, put, put_linear};
use super::textures::{Sampled, Textures};
use crate::chain::layout::rounding_uv;
use crate::chain::screen::Screen;
use crate::chain::template::{
    Input, Owner, QuadProgram, Read, Stage, Step, Task, TexturePlaces, UniformLayout,
};
use crate::effect::resolved::{Feed, Span};
use crate::shader::{Origin, Value};
use crate::space::{Affine, Area, Bounds, Page, Scaling, ceil, floor};

#[inline(always)]
fn entries(Affine { x, y, origin }: Affine) -> [f64; 6] {
    [x[0], x[1], y[0], y[1], origin[0], origin[1]]
}

fn put_map(out: &mut [f32], map: Affine) {
    put(out, entries(map));
}

#[inline(always)]
fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}

/// All that one quad's uniforms are made from.
#[derive(Clone, Copy)]
pub(super) struct QuadUniforms<'a> {
    pub textures: Textures<'a>,
    /// The index of the stage that is drawn.
    pub index: u32,
    pub program: &'a QuadProgram,
    /// The texels of the pass's surface that it covers, and what one of them is in clip space.
    pub place: Area<Page>,
    pub texel: [f64; 2],
}

impl<'a> QuadUniforms<'a> {
    /// From the quad to the target's pixels.
    #[inline(always)]
    fn to_pixels(self) -> Scaling {
        let Textures { tree, chain, .. } = self.textures;
        let to_texels = Scaling::onto(tree.need(self.textures.id(self.index)).into());
        match self.program.has_pixels {
            true => to_texels,
            false => to_texels.then(self.stage().to_pixels(tree.description(), chain)),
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

    /// Writes its floats, which are zeroed.
    #[inline(always)]
    pub fn write(self, layout: &UniformLayout, out: &mut [f32]) {
        if let Some(place) = layout.quad.of(out) {
            *place = narrow(self.in_clip_space());
        }
        if let Some(place) = layout.opacity.of(out) {
            *place = [self.textures.chain.opacity];
        }
        let quad = self.to_pixels();
        for (input, places) in self.program.inputs.iter().zip(&layout.textures) {
            match input.own {
                Some(own) => {
                    self.write_texture(quad, input, self.textures.sampled_own(input, own), places, out)
                }
                None => self.write_any_texture(input, places, out),
            }
        }
        self.write_feeds(layout, out);
        for &(at, value) in &layout.others {
            self.write_value(value, &mut out[at as usize..]);
        }
    }

    // This and the other calls that few quads make take a copy, so that the usual quad can stay in registers.
    #[inline(never)]
    fn write_any_texture(self, input: &Input, places: &TexturePlaces, out: &mut [f32]) {
        self.write_texture(self.to_pixels(), input, self.textures.sampled(input), places, out);
    }

    #[inline(always)]
    fn write_texture(
        &self,
        quad: Scaling,
        input: &Input,
        sampled: Sampled<'_>,
        places: &TexturePlaces,
        out: &mut [f32],
    ) {
        if let Some(place) = places.quad_to_texture.of(out) {
            *place = narrow(entries(sampled.after_quad(quad)));
        }
        if let Some(place) = places.window.of(out) {
            *place = narrow(Self::window(input, &sampled));
        }
        if let Some(place) = places.size.of(out) {
            *place = [sampled.size[0] as f32, sampled.size[1] as f32];
        }
        if let Some(place) = places.tap_to_texture.0.of(out) {
            let Affine { x, y, .. } = sampled.after(self.taps(places.tap_to_texture.1));
            *place = narrow([x[0], x[1], y[0], y[1]]);
        }
    }

    /// The uniforms of its shaders.
    #[inline(always)]
    fn write_feeds(&self, layout: &UniformLayout, out: &mut [f32]) {
        let Textures { tree, chain, .. } = self.textures;
        for (at, owner, source) in &layout.feeds {
            let (at, description) = (*at as usize, tree.description());
            let (values, first) = match *owner {
                Owner::Use(number) => (&description.values, description.use_of(chain, number).values),
                Owner::Stage(stage) => (&tree.extents.values.floats, self.textures.extent(stage).data),
            };
            match *source {
                Feed::Parameter(Span { start, len: 1 }) => out[at] = values[(first + start) as usize],
                Feed::Parameter(Span { start, len }) => {
                    let (start, len) = ((first + start) as usize, len as usize);
                    out[at..at + len].copy_from_slice(&values[start..start + len]);
                }
                Feed::CosSin(Span { start, .. }) => {
                    out[at..at + 2].copy_from_slice(&cos_sin(values[(first + start) as usize]))
                }
                _ => feed(
                    source,
                    &values[first as usize..],
                    (description, chain),
                    self.stage(),
                    &mut out[at..],
                ),
            }
        }
    }

    /// Writes any value of the linker's at the start of `out`.
    #[cold]
    fn write_value(self, value: Value, out: &mut [f32]) {
        let quad = Affine::from(self.to_pixels());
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
        self.textures.stage(self.index)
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
        let length = self.textures.extent(step.stage).step.map(f64::from);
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
                let Textures { tree, chain, .. } = self.textures;
                let first = self.textures.extent(self.index).data as usize;
                let to_parent = rounding_uv(&tree.extents.values.floats[first..]);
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
        let tile = self.textures.tree.extents.tile(self.textures.id(input.read.stage))?;
        // A read is moved before it is wrapped.
        let unmoved = Input { read: Read { shifted: false, ..input.read }, ..*input };
        Some(self.textures.sampled(&unmoved).after(tile))
    }

    /// The corners that a custom vertex shader runs at, in fractions of the bounds from `origin`: the first one, and
    /// the way to the last. They come in the same order whatever the origin.
    fn vertex_corners(&self, origin: Origin) -> [f64; 4] {
        let first = self.position_origin();
        let to_unit =
            Affine::from(self.screen().grid_to_pixels(self.stage().shrink)).then(&self.unit(first).inverse());
        let corners = to_unit.bounds(self.textures.extent(self.index).extent.into());
        let ([x, y], [width, height]) = (corners.min, corners.size());
        if origin == first { [x, y, width, height] } else { [x, 1.0 - y, width, -height] }
    }

    fn grid_to_texture(&self, origin: Origin, texture: u8) -> Affine {
        let (source, sampled) = (self.input(texture).read.stage, self.texture(texture));
        match self.textures.picture(source).and_then(|picture| picture.own_texels) {
            Some(to_texels) => to_texels.then(&Affine::scale(sampled.size.map(f64::recip))),
            None => self.grid(origin, self.textures.stage(source)).0.then(&sampled.to_texture()),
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
        let read = self.textures.stage(own).reads.iter().find(|read| read.samplers & (1 << sampler) != 0);
        let source = read.map_or(own, |read| read.stage);
        match self.textures.picture(source) {
            Some(picture) if picture.own_texels.is_some() => picture.part.size().map(f64::from),
            _ => self.grid(Origin::TopLeft, self.textures.stage(source)).1,
        }
    }

    /// The window, unless that is all that an image could hold of a larger stage: then the stage's extent.
    fn region(&self, texture: u8) -> [f64; 4] {
        let (source, sampled) = (self.input(texture).read.stage, self.texture(texture));
        if !self.textures.tree.needs.stages[self.textures.id(source) as usize].is_capped {
            return sampled.centres(sampled.window.into());
        }
        let zero = self.textures.holder(source).1.zero;
        sampled.centres(self.textures.extent(source).extent.in_page(zero).into())
    }
}
