//! The values that a quad's program reads. Each is worked out in `f64` from the quad's own corner, so that what a
//! shader is handed stays small however large the bounds are.

use super::feeds::{feed, put, put_linear};
use crate::chain::description::Chain;
use crate::chain::layout::{Placed, StageExtent, StageId};
use crate::chain::screen::Screen;
use crate::chain::template::{Draw, Fill, Owner, Role, Stage, Step, Task};
use crate::chain::tree::{Tree, Visible};
use crate::effect::resolved::Feed;
use crate::shader::{Origin, Value};
use crate::space::{Affine, Area, Bounds, Page, Texels, ceil, floor};

/// A copy has no clear texel around it, and even a weight of 0 would let a NaN through. Its window keeps
/// filtering this many texels away from what is outside.
const COPY_INSET: f64 = 1.0 / 512.0;

/// One texture of a quad.
pub(super) struct Sampled {
    /// From the target's pixels to the texture coordinates that are read for them.
    to_texture: Affine,
    size: [f64; 2],
    /// The texels that hold what is read.
    window: Area<Page>,
    /// How far inside that the centres of its outermost texels are taken to be.
    inset: f64,
}

impl Sampled {
    /// A stage that has its texels `need` in an image of this size, with its texel 0 at `zero`. What is read is moved
    /// by `shift` pixels.
    #[inline]
    pub fn stage(
        stage: &Stage,
        need: Area<Texels>,
        zero: [i32; 2],
        size: [u32; 2],
        shift: [f32; 2],
        screen: &Screen,
    ) -> Self {
        let size = size.map(f64::from);
        let (mut scale, mut start) = ([1.0; 2], shift.map(|length| -f64::from(length)));
        if stage.shrink != [0; 2] {
            let origin = screen.grid_origin(stage.shrink);
            scale = stage.texel().map(f64::recip);
            start = [0, 1].map(|axis| (start[axis] - f64::from(origin[axis])) * scale[axis]);
        }
        let to_texture = Affine::scale_offset(
            [0, 1].map(|axis| scale[axis] / size[axis]),
            [0, 1].map(|axis| (start[axis] + f64::from(zero[axis])) / size[axis]),
        );
        let inset = if matches!(stage.role, Role::ParentCopy) { 0.5 + COPY_INSET } else { 0.5 };
        Self { to_texture, size, window: need.in_page(zero), inset }
    }

    pub fn picture(picture: &Placed, shift: [f32; 2]) -> Self {
        let size = [picture.desc.width, picture.desc.height].map(f64::from);
        let moved = Affine::scale_offset([1.0; 2], shift.map(|length| -f64::from(length)));
        let to_texture = moved.then(&picture.to_texels).then(&Affine::scale(size.map(f64::recip)));
        Self { to_texture, size, window: picture.part, inset: 0.5 }
    }

    /// The texture coordinates of the centres of the first and the last of some texels.
    #[inline]
    fn centres(&self, Bounds { min, max }: Bounds) -> [f64; 4] {
        let inset = [0, 1].map(|axis| if max[axis] - min[axis] > 1.0 { self.inset } else { 0.5 });
        let [width, height] = self.size;
        [
            (min[0] + inset[0]) / width,
            (min[1] + inset[1]) / height,
            (max[0] - inset[0]) / width,
            (max[1] - inset[1]) / height,
        ]
    }
}

#[inline(always)]
fn put_map(out: &mut Vec<f32>, Affine { x, y, origin }: Affine) {
    put(out, [x[0], x[1], y[0], y[1], origin[0], origin[1]]);
}

/// All that one quad's uniforms are made from.
pub(super) struct QuadUniforms<'a> {
    tree: &'a Tree,
    chain: &'a Chain,
    /// The chain's stages, in its template and in the layout, and the id of the first.
    stages: &'a [Stage],
    extents: &'a [StageExtent],
    first: StageId,
    /// The index of the stage that is drawn.
    index: usize,
    draw: &'a Draw,
    sampled: &'a [Sampled],
    /// From the quad to the target's pixels.
    to_pixels: Affine,
    /// Its corner and its size in clip space.
    clip: [f64; 4],
}

impl<'a> QuadUniforms<'a> {
    /// For the quad of the stage with this index, which covers `place` in a surface whose texels are `texel` in clip
    /// space.
    #[inline]
    pub fn new(
        tree: &'a Tree,
        visible: Visible<'a>,
        index: u32,
        sampled: &'a [Sampled],
        place: Area<Page>,
        texel: [f64; 2],
    ) -> Self {
        let (stages, first) = (&visible.extents.template.stages[..], visible.extents.first);
        let (shrink, place) = (stages[index as usize].shrink, Bounds::from(place));
        let ([left, top], [width, height], [x, y]) = (place.min, place.size(), texel);
        let mut to_pixels =
            Affine::scale_offset([width, height], tree.need(first + index).min.map(f64::from));
        if shrink != [0; 2] {
            to_pixels = to_pixels.then(&tree.screen().grid_to_pixels(shrink));
        }
        Self {
            tree,
            chain: visible.chain,
            stages,
            extents: &tree.extents.stages[first as usize..],
            first,
            index: index as usize,
            draw: visible.form.draw(index),
            sampled,
            to_pixels,
            clip: [left * x - 1.0, top * y - 1.0, width * x, height * y],
        }
    }

    /// Appends the program's two arrays.
    #[inline]
    pub fn write(&self, out: &mut Vec<f32>) {
        let description = self.tree.description();
        for fill in &self.draw.linked().fills {
            match *fill {
                Fill::Value(value) => self.value(value, out),
                Fill::Uniform(owner, source) => {
                    let values = match owner {
                        Owner::Use(number) => description.values_of(description.use_of(self.chain, number)),
                        Owner::Stage(stage) => {
                            &self.tree.extents.values[self.extents[stage as usize].data as usize..]
                        }
                    };
                    match source {
                        Feed::Parameter(span) if span.len == 1 => out.push(values[span.start as usize]),
                        Feed::Parameter(span) => out.extend_from_slice(span.of(values)),
                        _ => feed(source, values, self.chain, self.stage().texel(), &description.screen, out),
                    }
                }
                Fill::Padding(count) => {
                    out.extend_from_slice(&[0.0; 4]);
                    out.truncate(out.len() - 4 + usize::from(count));
                }
            }
        }
    }

    /// The values that nearly every quad has are here, and the others apart, so that they cost it nothing.
    #[inline(always)]
    fn value(&self, value: Value, out: &mut Vec<f32>) {
        match value {
            Value::Quad => put(out, self.clip),
            Value::Opacity => out.push(self.chain.opacity),
            Value::QuadToTexture { texture } => {
                put_map(out, self.to_pixels.then(&self.texture(texture).to_texture))
            }
            Value::TapToTexture { step, texture } => {
                put_linear(out, self.taps(step).then(&self.texture(texture).to_texture))
            }
            Value::Window { texture } if self.draw.inputs[usize::from(texture)].clamps_in_sampler => {
                put(out, [-1.0, -1.0, 2.0, 2.0]);
            }
            Value::Window { texture } => {
                put(out, self.texture(texture).centres(self.texture(texture).window.into()))
            }
            Value::TextureSize { texture } => put(out, self.texture(texture).size),
            _ => self.rare_value(value, out),
        }
    }

    #[cold]
    fn rare_value(&self, value: Value, out: &mut Vec<f32>) {
        let quad = self.to_pixels;
        match value {
            Value::QuadToUv { step } => put_map(out, quad.then(&self.uv(step).inverse())),
            Value::QuadToGrid { step } => {
                put_map(
                    out,
                    quad.then(&self.grid(self.step(step).frag_coord_origin, self.stage()).0.inverse()),
                );
            }
            Value::QuadToLocal => {
                let from_corner = Affine::scale_offset([1.0; 2], self.chain.bounds.min.map(|start| -start));
                put_map(out, quad.then(&self.chain.to_pixels.inverse()).then(&from_corner));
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
                put_map(out, self.uv(step).then(&self.texture(texture).to_texture))
            }
            Value::GridToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.uv_origin(step), texture))
            }
            Value::FragCoordToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.step(step).frag_coord_origin, texture));
            }
            Value::Region { texture } => put(out, self.region(texture)),
            Value::Edge { texture } => {
                out.push(self.draw.inputs[usize::from(texture)].read.boundary.number())
            }
            Value::HoldsLight { step } => out.push(f32::from(match self.step(step).task {
                Task::Effect { effect, .. } => self.tree.description().reads_light(self.chain, effect),
                _ => false,
            })),
            Value::VertexUv => put(out, self.vertex_corners(self.uv_origin(0))),
            Value::VertexPosition => {
                let [x, y, width, height] = self.vertex_corners(self.position_origin());
                let [across, down] = self.chain.bounds.size();
                put(out, [x * across, y * down, width * across, height * down]);
            }
            Value::ClipToQuad => {
                let to_unit = Affine::scale_offset([0.5; 2], [0.5; 2]);
                put_map(out, to_unit.then(&self.unit(self.position_origin())).then(&quad.inverse()));
            }
            _ => unreachable!("{value:?} is a common value, or a uniform"),
        }
    }

    /// The stage that is drawn.
    fn stage(&self) -> &Stage {
        &self.stages[self.index]
    }

    fn step(&self, step: u8) -> &Step {
        &self.draw.steps[usize::from(step)]
    }

    fn texture(&self, texture: u8) -> &Sampled {
        &self.sampled[usize::from(texture)]
    }

    /// The picture that the chain's stage with this index is, if it is one.
    fn picture(&self, stage: u32) -> Option<&Placed> {
        let is_picture = matches!(self.stages[stage as usize].role, Role::Picture(_));
        is_picture.then(|| &self.tree.extents.pictures[self.extents[stage as usize].data as usize])
    }

    /// From the offsets of a step's `pp_tap` to the target's pixels.
    fn taps(&self, step: u8) -> Affine {
        let step = self.step(step);
        let length = self.extents[step.stage as usize].step.map(f64::from);
        match step.task {
            Task::BlurLine { .. } => Affine { x: length, y: [0.0; 2], origin: [0.0; 2] },
            Task::Downsample => Affine::scale(length),
            _ => self.chain.to_pixels,
        }
    }

    fn uv_origin(&self, step: u8) -> Origin {
        self.step(step).uv_origins[usize::from(self.chain.is_render_texture())]
    }

    /// Where the positions of a custom vertex shader start.
    fn position_origin(&self) -> Origin {
        self.step(0).position_origin.unwrap_or_else(|| self.uv_origin(0))
    }

    fn unit(&self, origin: Origin) -> Affine {
        self.chain.unit_to_pixels(origin, self.tree.screen())
    }

    /// From a step's uv to the target's pixels.
    fn uv(&self, step: u8) -> Affine {
        let is_in_pixels = matches!(self.step(step).task, Task::Extend | Task::Fold { .. });
        if is_in_pixels { Affine::IDENTITY } else { self.unit(self.uv_origin(step)) }
    }

    /// The corners that a custom vertex shader runs at, in fractions of the bounds from `origin`: the first one, and
    /// the way to the last. They come in the same order whatever the origin.
    fn vertex_corners(&self, origin: Origin) -> [f64; 4] {
        let first = self.position_origin();
        let to_unit =
            self.tree.screen().grid_to_pixels(self.stage().shrink).then(&self.unit(first).inverse());
        let corners = to_unit.bounds(self.extents[self.index].extent.into());
        let ([x, y], [width, height]) = (corners.min, corners.size());
        if origin == first { [x, y, width, height] } else { [x, 1.0 - y, width, -height] }
    }

    fn grid_to_texture(&self, origin: Origin, texture: u8) -> Affine {
        let (source, sampled) = (self.draw.inputs[usize::from(texture)].read.stage, self.texture(texture));
        match self.picture(source).and_then(|picture| picture.own_texels) {
            Some(to_texels) => to_texels.then(&Affine::scale(sampled.size.map(f64::recip))),
            None => self.grid(origin, &self.stages[source as usize]).0.then(&sampled.to_texture),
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
        let read = self.stages[own as usize].reads.iter().find(|read| read.samplers & (1 << sampler) != 0);
        let source = read.map_or(own, |read| read.stage);
        match self.picture(source) {
            Some(picture) if picture.own_texels.is_some() => picture.part.size().map(f64::from),
            _ => self.grid(Origin::TopLeft, &self.stages[source as usize]).1,
        }
    }

    /// The window, unless that is all that an image could hold of a larger stage: then the stage's extent.
    fn region(&self, texture: u8) -> [f64; 4] {
        let (source, sampled) = (self.draw.inputs[usize::from(texture)].read.stage, self.texture(texture));
        let need = &self.tree.needs.stages[(self.first + source) as usize];
        if !need.is_capped {
            return sampled.centres(sampled.window.into());
        }
        let zero = [0, 1].map(|axis| sampled.window.min[axis] - need.texels.min[axis]);
        sampled.centres(self.extents[source as usize].extent.in_page(zero).into())
    }
}
