//! The values that a program reads. Each is worked out in `f64` from the quad's own corner, so that what a
//! shader is handed stays small however large the bounds are.

use std::hash::BuildHasher;

use super::Tree;
use super::node::{Node, NodeId, Op, Read};
use super::output::Surface;
use super::quad::Spot;
use super::recipe::Parts;
use super::tree::Chain;
use crate::effect::resolved::{COUNT_PERIOD, Feed, ShaderStage};
use crate::shader::{Origin, Program, Value};
use crate::space::{Affine, Area, Bounds, ceil, floor};

/// A copy has no clear texel around it, and even a weight of 0 would let a NaN through. Its window keeps
/// filtering this many texels away from what is outside.
const COPY_INSET: f64 = 1.0 / 512.0;

/// One quad.
pub(super) struct Uniforms<'a> {
    pub tree: &'a Tree,
    /// They may be those of a twin, whose nodes this quad's come `later` than.
    pub parts: &'a Parts,
    pub later: NodeId,
    pub surfaces: &'a [Surface],
    pub node: &'a Node,
    pub spot: Spot,
}

/// Like all that write a value, it returns the number of floats.
fn put<const N: usize>(out: &mut [f32], values: [f64; N]) -> usize {
    out[..N].iter_mut().zip(values).for_each(|(out, value)| *out = value as f32);
    N
}

fn put_each(out: &mut [f32], values: &[f32], of: impl Fn(f32) -> f32) -> usize {
    out[..values.len()].iter_mut().zip(values).for_each(|(out, value)| *out = of(*value));
    values.len()
}

fn put_map(out: &mut [f32], Affine { x, y, origin }: Affine) -> usize {
    put(out, [x[0], x[1], y[0], y[1], origin[0], origin[1]])
}

fn put_linear(out: &mut [f32], Affine { x, y, .. }: Affine) -> usize {
    put(out, [x[0], x[1], y[0], y[1]])
}

pub(super) fn reciprocal(size: [u32; 2]) -> [f64; 2] {
    size.map(|side| f64::from(side).recip())
}

impl Tree {
    /// Writes a uniform of an effect that has these values, in the program that draws `node`.
    #[inline]
    pub(super) fn feed(&self, feed: Feed, values: &[f32], node: &Node, out: &mut [f32]) -> usize {
        match feed {
            Feed::Parameter(span) => put_each(out, span.of(values), |value| value),
            _ => self.derive(feed, values, node, out),
        }
    }

    #[inline(never)]
    fn derive(&self, feed: Feed, values: &[f32], node: &Node, out: &mut [f32]) -> usize {
        let (time, chain) = (self.screen.time, self.chain(node.chain));
        match feed {
            Feed::Parameter(_) => self.feed(feed, values, node, out),
            Feed::Phase(rate) => {
                put_each(out, rate.of(values), |rate| (time * f64::from(rate)).rem_euclid(1.0) as f32)
            }
            Feed::Count(rate) => {
                let count = |rate: f32| (time * f64::from(rate)).floor().rem_euclid(COUNT_PERIOD) as f32;
                put_each(out, rate.of(values), count)
            }
            Feed::CosSin(degrees) => {
                let (sin, cos) = f64::from(degrees.of(values)[0]).to_radians().sin_cos();
                put(out, [cos, sin])
            }
            Feed::Time => put(out, [time]),
            Feed::Size => put(out, chain.bounds.size()),
            Feed::Scale => put(out, chain.to_pixels.lengths()),
            Feed::Texel => {
                // Along the upright picture's axes, so that no rotation or flip changes what a shader does.
                let to_pixels = self.screen.upright().then(&Affine::scale(node.texel()));
                put_linear(out, to_pixels.then(&chain.to_pixels.inverse()))
            }
            Feed::CocosTime => put(out, [time / 10.0, time, time * 2.0, time * 4.0]),
            Feed::CocosSinTime => put(out, [time / 8.0, time / 4.0, time / 2.0, time.sin()]),
            Feed::CocosCosTime => put(out, [time / 8.0, time / 4.0, time / 2.0, time.cos()]),
            Feed::CocosRandom => {
                // Of the time alone, so that a frame can be drawn again.
                let bits = foldhash::quality::FixedState::default().hash_one(time.to_bits());
                put(out, [0, 16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / 65536.0))
            }
            Feed::Projection => {
                let [x, y] = chain.bounds.size().map(|side| 2.0 / side);
                put(
                    out,
                    [x, 0.0, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, 0.0, -1.0 / 1024.0, 0.0, -1.0, -1.0, 0.0, 1.0],
                )
            }
            Feed::Identity(side) => {
                let side = usize::from(side);
                let matrix = out[..side * side].iter_mut().enumerate();
                matrix.for_each(|(index, out)| *out = f32::from(index % (side + 1) == 0));
                side * side
            }
        }
    }
}

impl Uniforms<'_> {
    /// Appends a program's two arrays.
    pub fn write(&self, program: &Program, out: &mut Vec<f32>) {
        let (start, vertex) = (out.len(), 4 * program.vertex_vectors as usize);
        out.resize(start + vertex + 4 * program.fragment_vectors as usize, 0.0);
        for (values, mut at) in [(&program.vertex_values, start), (&program.fragment_values, start + vertex)]
        {
            for value in values {
                at += self.value(*value, &mut out[at..]);
            }
        }
    }

    /// The values that nearly every quad has are here, and the others apart, so that they cost it nothing.
    #[inline(always)]
    pub fn value(&self, value: Value, out: &mut [f32]) -> usize {
        match value {
            Value::Quad => {
                let ([x, y], place) = (reciprocal(self.spot.size), Bounds::from(self.spot.place));
                let ([left, top], [width, height], [x, y]) = (place.min, place.size(), [2.0 * x, 2.0 * y]);
                put(out, [left * x - 1.0, top * y - 1.0, width * x, height * y])
            }
            Value::Opacity => put_each(out, &[self.chain().opacity], |opacity| opacity),
            Value::Uniform { step, index } => {
                let (effect, stage) = self.parts.stage(self.tree, step, self.later);
                self.tree.feed(stage.feeds[usize::from(index)], self.tree.values_of(effect), self.node, out)
            }
            Value::QuadToTexture { texture } => {
                put_map(out, self.quad().then(&self.to_texture(&self.read(texture))))
            }
            Value::TapToTexture { step, texture } => {
                let taps = self.step(step).shade().and_then(|shade| shade.taps);
                let taps =
                    taps.map_or_else(|| self.chain().to_pixels, |[a, b, c, d]| [a, b, c, d, 0.0, 0.0].into());
                put_linear(out, taps.then(&self.to_texture(&self.read(texture))))
            }
            Value::Window { texture } => put(out, self.window(&self.read(texture))),
            Value::TextureSize { texture } => put(out, self.texture_size(&self.read(texture)).map(f64::from)),
            _ => self.rare_value(value, out),
        }
    }

    /// The values that few quads have.
    #[inline(never)]
    fn rare_value(&self, value: Value, out: &mut [f32]) -> usize {
        match value {
            Value::QuadToUv { step } => put_map(out, self.quad().then(&self.uv(step).inverse())),
            Value::QuadToGrid { step } => put_map(
                out,
                self.quad().then(&self.grid(self.frag_coord_origin(step), self.node).0.inverse()),
            ),
            Value::QuadToLocal => {
                let chain = self.chain();
                let from_corner = Affine::scale_offset([1.0; 2], chain.bounds.min.map(|start| -start));
                put_map(out, self.quad().then(&chain.to_pixels.inverse()).then(&from_corner))
            }
            Value::GridAxes { step } => {
                let to_texels = Affine::scale(self.node.texel().map(f64::recip));
                put_linear(out, self.grid(self.frag_coord_origin(step), self.node).0.then(&to_texels))
            }
            Value::GridSize { step, sampler } => put(out, self.grid_size(step, sampler)),
            Value::UvToTexture { step, texture } => {
                put_map(out, self.uv(step).then(&self.to_texture(&self.read(texture))))
            }
            Value::GridToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.uv_origin(step), texture))
            }
            Value::FragCoordToTexture { step, texture } => {
                put_map(out, self.grid_to_texture(self.frag_coord_origin(step), texture))
            }
            Value::Region { texture } => put(out, self.region(&self.read(texture))),
            Value::Edge { texture } => put(out, [self.read(texture).boundary.number().into()]),
            Value::HoldsLight { step } => {
                let (effect, _) = self.parts.stage(self.tree, step, self.later);
                put(out, [self.tree.reads_light(self.node.chain, effect).into()])
            }
            Value::VertexUv => put(out, self.vertex_corners(self.uv_origin(0))),
            Value::VertexPosition => {
                let ([x, y, width, height], [across, down]) =
                    (self.vertex_corners(self.position_origin()), self.chain().bounds.size());
                put(out, [x * across, y * down, width * across, height * down])
            }
            Value::ClipToQuad => {
                let to_unit = Affine::scale_offset([0.5; 2], [0.5; 2]);
                put_map(out, to_unit.then(&self.unit(self.position_origin())).then(&self.quad().inverse()))
            }
            _ => unreachable!("{value:?} is a common value"),
        }
    }

    fn chain(&self) -> &Chain {
        self.tree.chain(self.node.chain)
    }

    fn step(&self, step: u8) -> &Node {
        self.tree.node(self.parts.steps[usize::from(step)].0.wrapping_add(self.later))
    }

    fn read(&self, texture: u8) -> Read {
        let read = self.parts.textures[usize::from(texture)];
        Read { node: read.node.wrapping_add(self.later), ..read }
    }

    /// From the quad to the target's pixels.
    fn quad(&self) -> Affine {
        let (need, [x, y]) = (Bounds::from(self.node.need), self.node.texel());
        let [left, top] = self.tree.screen.grid_origin(self.node.shrink).map(f64::from);
        let ([width, height], start) = (need.size(), [left + need.min[0] * x, top + need.min[1] * y]);
        Affine::scale_offset([width * x, height * y], start)
    }

    fn stage(&self, step: u8) -> &ShaderStage {
        self.parts.stage(self.tree, step, self.later).1
    }

    fn uv_origin(&self, step: u8) -> Origin {
        self.stage(step).uv_origin(self.chain().is_render_texture())
    }

    fn frag_coord_origin(&self, step: u8) -> Origin {
        self.stage(step).shader.reflection().conventions.frag_coord()
    }

    /// Where the positions of a custom vertex shader start.
    fn position_origin(&self) -> Origin {
        let reflection = self.stage(0).shader.reflection();
        if reflection.projects { reflection.conventions.position() } else { self.uv_origin(0) }
    }

    fn unit(&self, origin: Origin) -> Affine {
        self.chain().unit_to_pixels(origin, &self.tree.screen)
    }

    /// From a step's uv to the target's pixels.
    fn uv(&self, step: u8) -> Affine {
        let in_pixels = self.step(step).shade().is_some_and(|shade| shade.uv_in_pixels);
        if in_pixels { Affine::IDENTITY } else { self.unit(self.uv_origin(step)) }
    }

    /// The corners that a custom vertex shader runs at, in fractions of the bounds from `origin`: the first one, and
    /// the way to the last. They come in the same order whatever the origin.
    fn vertex_corners(&self, origin: Origin) -> [f64; 4] {
        let first = self.position_origin();
        let to_unit = self.tree.screen.grid_to_pixels(self.node.shrink).then(&self.unit(first).inverse());
        let corners = to_unit.bounds(self.node.extent.into());
        let ([x, y], [width, height]) = (corners.min, corners.size());
        if origin == first { [x, y, width, height] } else { [x, 1.0 - y, width, -height] }
    }

    fn grid_to_texture(&self, origin: Origin, texture: u8) -> Affine {
        let read = &self.read(texture);
        match self.tree.picture_of(read).and_then(|picture| picture.raw) {
            Some(to_texels) => to_texels.then(&Affine::scale(reciprocal(self.texture_size(read)))),
            None => self.grid(origin, self.tree.node(read.node)).0.then(&self.to_texture(read)),
        }
    }

    /// The image that a shader believes `node` to have: the map from its pixels, counted from `origin`, to the
    /// target's, and its size.
    fn grid(&self, origin: Origin, node: &Node) -> (Affine, [f64; 2]) {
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
        let size = unit.lengths().map(|length| length.round().max(1.0) / node.texel()[0]);
        (Affine::scale(size.map(f64::recip)).then(&unit), size.map(f64::ceil))
    }

    fn grid_size(&self, step: u8, sampler: u8) -> [f64; 2] {
        let node = self.step(step);
        let read = self.tree.reads_of(node).iter().find(|read| read.samplers & (1 << sampler) != 0);
        match read.and_then(|read| self.tree.picture_of(read)) {
            Some(picture) if picture.raw.is_some() => picture.part.size().map(f64::from),
            _ => self.grid(Origin::TopLeft, read.map_or(node, |read| self.tree.node(read.node))).1,
        }
    }

    fn texture_size(&self, read: &Read) -> [u32; 2] {
        match self.tree.picture_of(read) {
            Some(picture) => [picture.desc.width, picture.desc.height],
            None => self.surfaces[self.tree.node(read.node).slot.surface as usize].size,
        }
    }

    /// From the target's pixels to the texture coordinates that are read for them.
    fn to_texture(&self, read: &Read) -> Affine {
        let (node, normal) = (self.tree.node(read.node), reciprocal(self.texture_size(read)));
        let shift = read.shift.map(|length| -f64::from(length));
        if let Some(picture) = self.tree.picture_of(read) {
            return Affine::scale_offset([1.0; 2], shift)
                .then(&picture.to_texels)
                .then(&Affine::scale(normal));
        }
        let (texel, origin) = (node.texel(), self.tree.screen.grid_origin(node.shrink));
        let shift = [0, 1].map(|axis| shift[axis] - f64::from(origin[axis]));
        let scale = [0, 1].map(|axis| normal[axis] / texel[axis]);
        let start = |axis: usize| f64::from(node.slot.offset[axis] - node.need.min[axis]) * normal[axis];
        Affine::scale_offset(scale, [0, 1].map(|axis| shift[axis] * scale[axis] + start(axis)))
    }

    fn window(&self, read: &Read) -> [f64; 4] {
        if self.tree.clamps_in_sampler(read) {
            return [-1.0, -1.0, 2.0, 2.0];
        }
        self.centres(read, self.tree.node(read.node).need)
    }

    fn region(&self, read: &Read) -> [f64; 4] {
        let node = self.tree.node(read.node);
        self.centres(read, if node.capped { node.extent } else { node.need })
    }

    /// The texture coordinates of the first and the last of some texels of a node, or of all of a picture's part.
    fn centres(&self, read: &Read, texels: Area) -> [f64; 4] {
        let (node, [x, y]) = (self.tree.node(read.node), reciprocal(self.texture_size(read)));
        let Bounds { min, max } =
            self.tree.picture_of(read).map_or_else(|| node.in_slot(texels), |picture| picture.part).into();
        let inset = if node.op == Op::Backdrop { 0.5 + COPY_INSET } else { 0.5 };
        let inset = [0, 1].map(|axis| f64::min(inset, (max[axis] - min[axis]) / 2.0));
        [(min[0] + inset[0]) * x, (min[1] + inset[1]) * y, (max[0] - inset[0]) * x, (max[1] - inset[1]) * y]
    }
}
