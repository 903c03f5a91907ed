//! The values that a program reads. Each is worked out in `f64` from the quad's own corner, so that what a
//! shader is handed stays small however large the bounds are.

use std::hash::BuildHasher;

use super::Tree;
use super::node::{Node, Op, Read};
use super::output::Surface;
use super::recipe::Group;
use super::tree::Chain;
use crate::effect::resolved::{COUNT_PERIOD, Feed};
use crate::shader::Value;
use crate::space::{Affine, Area, Bounds, ceil, floor};

/// A copy has no clear texel around it, and even a weight of 0 would let a NaN through. Its window keeps
/// filtering this many texels away from what is outside.
const COPY_INSET: f64 = 1.0 / 512.0;

/// One quad.
pub(super) struct Uniforms<'a> {
    pub tree: &'a Tree,
    pub group: &'a Group<'a>,
    pub surfaces: &'a [Surface],
    /// What is drawn, and where in an attachment of what size.
    pub node: &'a Node,
    pub place: Area,
    pub size: [u32; 2],
}

fn push<const N: usize>(out: &mut Vec<f32>, values: [f64; N]) {
    out.extend_from_slice(&values.map(|value| value as f32));
}

fn push_map(out: &mut Vec<f32>, map: Affine) {
    out.extend_from_slice(&map.to_floats());
}

fn push_linear(out: &mut Vec<f32>, Affine { x, y, .. }: Affine) {
    push(out, [x[0], x[1], y[0], y[1]]);
}

fn reciprocal(size: [u32; 2]) -> [f64; 2] {
    size.map(|side| f64::from(side).recip())
}

impl Uniforms<'_> {
    /// Appends an array of `vectors` vectors.
    pub fn write(&self, values: &[Value], vectors: u32, out: &mut Vec<f32>) {
        let end = out.len() + 4 * vectors as usize;
        for value in values {
            self.value(*value, out);
        }
        debug_assert_eq!(out.len().next_multiple_of(4), end);
        out.resize(end, 0.0);
    }

    fn value(&self, value: Value, out: &mut Vec<f32>) {
        let read = |texture: u8| &self.group.textures[usize::from(texture)];
        match value {
            Value::Quad => {
                let ([x, y], place) =
                    (reciprocal(self.size).map(|pixel| 2.0 * pixel), Bounds::from(self.place));
                push(
                    out,
                    [
                        place.min[0] * x - 1.0,
                        place.min[1] * y - 1.0,
                        place.size()[0] * x,
                        place.size()[1] * y,
                    ],
                );
            }
            Value::Opacity => out.push(self.chain().opacity),
            Value::Uniform { step, index } => {
                let (node, stage) = self.group.steps[usize::from(step)];
                let values = self.tree.values_of(node.shade().expect("a step is a stage").effect);
                self.feed(stage.feeds[usize::from(index)], values, out);
            }
            Value::QuadToUv { step } => push_map(out, self.quad().then(&self.uv(step).inverse())),
            Value::QuadToGrid { step } => {
                push_map(out, self.quad().then(&self.grid(step, self.node).0.inverse()))
            }
            Value::QuadToLocal => {
                let chain = self.chain();
                let from_corner = Affine::scale_offset([1.0; 2], chain.bounds.min.map(|start| -start));
                push_map(out, self.quad().then(&chain.to_pixels.inverse()).then(&from_corner));
            }
            Value::GridAxes { step } => {
                push_linear(
                    out,
                    self.grid(step, self.node).0.then(&Affine::scale(self.node.texel().map(f64::recip))),
                );
            }
            Value::GridSize { step, sampler } => push(out, self.grid_size(step, sampler)),
            Value::QuadToTexture { texture } => {
                push_map(out, self.quad().then(&self.to_texture(read(texture))))
            }
            Value::UvToTexture { step, texture } => {
                push_map(out, self.uv(step).then(&self.to_texture(read(texture))))
            }
            Value::GridToTexture { step, texture } => {
                let read = read(texture);
                let map = match self.tree.picture_of(read).and_then(|picture| picture.raw) {
                    Some(to_texels) => to_texels.then(&Affine::scale(reciprocal(self.texture_size(read)))),
                    None => self.grid(step, self.tree.node(read.node)).0.then(&self.to_texture(read)),
                };
                push_map(out, map);
            }
            Value::TapToTexture { step, texture } => {
                let taps = self.group.steps[usize::from(step)].0.shade().and_then(|shade| shade.taps);
                let taps =
                    taps.map_or(self.chain().to_pixels, |[a, b, c, d]| Affine::from([a, b, c, d, 0.0, 0.0]));
                push_linear(out, taps.then(&self.to_texture(read(texture))));
            }
            Value::Window { texture } => push(out, self.window(read(texture))),
            Value::TextureSize { texture } => push(out, self.texture_size(read(texture)).map(f64::from)),
            Value::VertexUv => {
                let uv = Affine::scale(self.node.texel())
                    .then(&self.uv(0).inverse())
                    .bounds(self.node.extent.into());
                push(out, [uv.min[0], uv.min[1], uv.size()[0], uv.size()[1]]);
            }
            Value::BoundsSize => push(out, self.chain().bounds.size()),
            Value::ClipToQuad => {
                push_map(
                    out,
                    Affine::scale_offset([0.5; 2], [0.5; 2]).then(&self.uv(0)).then(&self.quad().inverse()),
                );
            }
        }
    }

    fn feed(&self, feed: Feed, values: &[f32], out: &mut Vec<f32>) {
        let time = self.tree.screen.time;
        match feed {
            Feed::Parameter(span) => out.extend_from_slice(span.of(values)),
            Feed::Phase(rate) => {
                out.extend(
                    rate.of(values).iter().map(|&rate| (time * f64::from(rate)).rem_euclid(1.0) as f32),
                );
            }
            Feed::Count(rate) => {
                let count = |&rate: &f32| (time * f64::from(rate)).floor().rem_euclid(COUNT_PERIOD) as f32;
                out.extend(rate.of(values).iter().map(count));
            }
            Feed::CosSin(degrees) => {
                let (sin, cos) = f64::from(degrees.of(values)[0]).to_radians().sin_cos();
                push(out, [cos, sin]);
            }
            Feed::Time => push(out, [time]),
            Feed::Size => push(out, self.chain().bounds.size()),
            Feed::Scale => push(out, self.chain().to_pixels.lengths()),
            Feed::Texel => {
                push_linear(out, Affine::scale(self.node.texel()).then(&self.chain().to_pixels.inverse()));
            }
            Feed::CocosTime => push(out, [time / 10.0, time, time * 2.0, time * 4.0]),
            Feed::CocosSinTime => push(out, [time / 8.0, time / 4.0, time / 2.0, time.sin()]),
            Feed::CocosCosTime => push(out, [time / 8.0, time / 4.0, time / 2.0, time.cos()]),
            Feed::CocosRandom => {
                // Of the time alone, so that a frame can be drawn again.
                let bits = foldhash::quality::FixedState::default().hash_one(time.to_bits());
                push(out, [0, 16, 32, 48].map(|shift| f64::from((bits >> shift) as u16) / 65536.0));
            }
            Feed::Projection => {
                let [x, y] = self.chain().bounds.size().map(|side| 2.0 / side);
                push(
                    out,
                    [x, 0.0, 0.0, 0.0, 0.0, y, 0.0, 0.0, 0.0, 0.0, -1.0 / 1024.0, 0.0, -1.0, -1.0, 0.0, 1.0],
                );
            }
            Feed::Identity(side) => {
                out.extend((0..side * side).map(|index| f32::from(index % (side + 1) == 0)))
            }
        }
    }

    fn chain(&self) -> &Chain {
        self.tree.chain(self.node.chain)
    }

    /// From the quad to the target's pixels.
    fn quad(&self) -> Affine {
        let (need, [x, y]) = (Bounds::from(self.node.need), self.node.texel());
        Affine::scale_offset([need.size()[0] * x, need.size()[1] * y], [need.min[0] * x, need.min[1] * y])
    }

    /// From a step's uv to the target's pixels.
    fn uv(&self, step: u8) -> Affine {
        let upright = self.chain().unit_to_pixels(&self.tree.screen);
        let bottom_up = self.group.steps[usize::from(step)].1.shader.reflection().bottom_up;
        if bottom_up { Affine::FLIP.then(&upright) } else { upright }
    }

    /// The image that a step believes `node` to have: the map from its pixels to the target's, and its size.
    fn grid(&self, step: u8, node: &Node) -> (Affine, [f64; 2]) {
        let mut unit = self.uv(step);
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
        let node = self.group.steps[usize::from(step)].0;
        let read = self.tree.reads_of(node).iter().find(|read| read.samplers & (1 << sampler) != 0);
        match read.and_then(|read| self.tree.picture_of(read)) {
            Some(picture) if picture.raw.is_some() => picture.part.size().map(f64::from),
            _ => self.grid(step, read.map_or(node, |read| self.tree.node(read.node))).1,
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
        let texel = node.texel();
        let scale = [0, 1].map(|axis| normal[axis] / texel[axis]);
        let start = |axis: usize| f64::from(node.slot.offset[axis] - node.need.min[axis]) * normal[axis];
        Affine::scale_offset(scale, [0, 1].map(|axis| shift[axis] * scale[axis] + start(axis)))
    }

    fn window(&self, read: &Read) -> [f64; 4] {
        let (node, [x, y]) = (self.tree.node(read.node), reciprocal(self.texture_size(read)));
        let stored = || Area::of_size(node.need.size()).shift(node.slot.offset);
        let Bounds { min, max } =
            self.tree.picture_of(read).map_or_else(stored, |picture| picture.part).into();
        let inset = if node.op == Op::Backdrop { 0.5 + COPY_INSET } else { 0.5 };
        let inset = [0, 1].map(|axis| f64::min(inset, (max[axis] - min[axis]) / 2.0));
        [(min[0] + inset[0]) * x, (min[1] + inset[1]) * y, (max[0] - inset[0]) * x, (max[1] - inset[1]) * y]
    }
}
