//! The vertex module, and what it hands to the fragment module.

use rspirv::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::builder::{Builder, Linked};
use super::math::Floats;
use super::user::{Surroundings, User};
use crate::shader::analysis::{Lane, Stage};
use crate::shader::spirv::{Id, Instruction};
use crate::shader::{Recipe, Value};

/// The place in the quad. After a custom vertex shader it is homogeneous, to be linear on the screen.
const QUAD: &str = "pp_quad";

/// ES 2.0 promises 8 varyings, and one is kept for [`QUAD`].
const MAX_MAPPED: usize = 7;

/// A `vec4` of a custom vertex shader's outputs.
struct Packed {
    input: Id,
    flat: bool,
    /// Leaves, and scalars of them.
    scalars: Vec<(u16, u16)>,
}

/// The varyings that the fragment module has asked for.
pub(super) struct Varyings {
    quad_width: u32,
    quad: Option<Id>,
    /// Maps from the quad that the vertex module applies, each with its input.
    mapped: Vec<(Value, Id)>,
    packed: Vec<Packed>,
}

fn custom(recipe: &Recipe) -> Option<&Stage> {
    recipe.steps.first()?.shader.analysed().vertex.as_ref()
}

fn packed_port(b: &mut Builder<'_>, class: StorageClass, index: usize, flat: bool) -> Id {
    let port = b.port(class, &format!("pp_varying{index}"), 1 + index as u32, 4);
    if flat {
        b.decorate(port, Decoration::Flat, &[]);
    }
    port
}

fn mapped_port(b: &mut Builder<'_>, class: StorageClass, index: usize) -> Id {
    b.port(class, &format!("pp_point{index}"), 1 + index as u32, 2)
}

impl Varyings {
    pub fn new(recipe: &Recipe) -> Self {
        let quad_width = if custom(recipe).is_some() { 3 } else { 2 };
        Self { quad_width, quad: None, mapped: Vec::new(), packed: Vec::new() }
    }

    /// How many locations they span. The first is kept for [`QUAD`].
    pub fn locations(&self) -> u32 {
        1 + self.mapped.len().max(self.packed.len()) as u32
    }

    /// The pixel, through a map from the quad. Interpolation does that for nothing, and lets old tilers fetch a
    /// texel before the shader runs.
    pub fn map(&mut self, b: &mut Builder<'_>, value: Value) -> Floats {
        let known = self.mapped.iter().position(|(known, _)| *known == value);
        let index = known.unwrap_or(self.mapped.len());
        if index == MAX_MAPPED || custom(b.recipe).is_some() {
            let quad = self.quad(b);
            return b.map(value, quad);
        }
        if known.is_none() {
            self.mapped.push((value, mapped_port(b, StorageClass::Input, index)));
        }
        b.floats(Op::Load, 2, &[self.mapped[index].1])
    }

    /// The pixel's place in the quad.
    fn quad(&mut self, b: &mut Builder<'_>) -> Floats {
        let input = *self.quad.get_or_insert_with(|| b.port(StorageClass::Input, QUAD, 0, self.quad_width));
        let quad = b.floats(Op::Load, self.quad_width, &[input]);
        if quad.width == 2 {
            return quad;
        }
        let (xy, w) = (b.swizzle(quad, &[0, 1]), b.swizzle(quad, &[2, 2]));
        b.div(xy, w)
    }

    /// A scalar of an output of the custom vertex shader.
    pub fn user(&mut self, b: &mut Builder<'_>, leaf: u16, scalar: u16, flat: bool) -> Floats {
        let open = self.packed.iter().position(|packed| packed.flat == flat && packed.scalars.len() < 4);
        let index = open.unwrap_or(self.packed.len());
        if open.is_none() {
            let input = packed_port(b, StorageClass::Input, index, flat);
            self.packed.push(Packed { input, flat, scalars: Vec::new() });
        }
        let packed = &mut self.packed[index];
        packed.scalars.push((leaf, scalar));
        let vector = b.floats(Op::Load, 4, &[packed.input]);
        b.swizzle(vector, &[packed.scalars.len() as u32 - 1])
    }
}

pub(super) fn build(recipe: &Recipe, varyings: &Varyings) -> Linked {
    let mut builder = Builder::new(recipe);
    let b = &mut builder;
    let corner = b.port(StorageClass::Input, "pp_corner", 0, 2);
    let corner = b.floats(Op::Load, 2, &[corner]);
    let [mut origin, size] = [0, 2].map(|start| b.value(Value::Quad, start, 2));

    let (mut quad, mut w) = (corner, b.splat(1.0, 1));
    if let Some(stage) = custom(recipe) {
        (quad, w) = run_custom(b, stage, corner, varyings);
        origin = b.mul(origin, w);
    }
    for (index, (value, _)) in varyings.mapped.iter().enumerate() {
        let (point, output) = (b.map(*value, corner), mapped_port(b, StorageClass::Output, index));
        b.statement(Op::Store, &[output, point.id]);
    }
    if varyings.quad.is_some() {
        let output = b.port(StorageClass::Output, QUAD, 0, varyings.quad_width);
        let value = b.join(&[quad, w][..varyings.quad_width as usize - 1]);
        b.statement(Op::Store, &[output, value.id]);
    }
    let (offset, depth, vec4) = (b.mul(quad, size), b.splat(0.0, 1), b.float_type(4));
    let xy = b.add(origin, offset);
    let (position, output) = (b.join(&[xy, depth, w]), b.global(StorageClass::Output, vec4, None));
    b.decorate(output, Decoration::BuiltIn, &[BuiltIn::Position as u32]);
    b.statement(Op::Store, &[output, position.id]);
    builder.finish(ExecutionModel::Vertex)
}

/// Gives where the shader puts the vertex in the quad, times `w`, and `w`.
fn run_custom(b: &mut Builder<'_>, stage: &Stage, corner: Floats, varyings: &Varyings) -> (Floats, Floats) {
    let mut user = User::run(b, stage, 0, &mut Attributes { corner });

    for (index, packed) in varyings.packed.iter().enumerate() {
        let mut scalars = [b.splat(0.0, 1); 4];
        for (to, &(leaf, scalar)) in scalars.iter_mut().zip(&packed.scalars) {
            let (vector, lane) = user.output(b, leaf.into(), scalar.into());
            *to = b.swizzle(vector, &[lane]);
        }
        let (value, output) = (b.join(&scalars), packed_port(b, StorageClass::Output, index, packed.flat));
        b.statement(Op::Store, &[output, value.id]);
    }
    let nowhere = b.splat(0.0, 4);
    let clip = stage.output.map_or(nowhere, |leaf| user.output(b, leaf, 0).0);
    let (xy, w) = (b.swizzle(clip, &[0, 1]), b.swizzle(clip, &[3]));
    let (turned, origin) = (b.linear(Value::ClipToQuad, xy), b.value(Value::ClipToQuad, 4, 2));
    let origin = b.mul(origin, w);
    (b.add(turned, origin), w)
}

struct Attributes {
    corner: Floats,
}

impl Attributes {
    /// The corner's coordinate along one axis of a rectangle.
    fn along(&self, b: &mut Builder<'_>, rectangle: Value, axis: u8) -> Floats {
        let [start, size] = [0, 2].map(|start| b.value(rectangle, start + u32::from(axis), 1));
        let corner = b.swizzle(self.corner, &[axis.into()]);
        let offset = b.mul(corner, size);
        b.add(start, offset)
    }
}

impl Surroundings for Attributes {
    fn lane(&mut self, b: &mut Builder<'_>, lane: Lane) -> Floats {
        match lane {
            Lane::Uv(axis) => self.along(b, Value::VertexUv, axis),
            Lane::Position(axis) => self.along(b, Value::VertexPosition, axis),
            Lane::Clip(axis) => {
                let (uv, one) = (self.along(b, Value::VertexUv, axis), b.splat(1.0, 1));
                let twice = b.add(uv, uv);
                b.sub(twice, one)
            }
            _ => b.splat(0.0, 1),
        }
    }

    fn replace(&mut self, _: &mut Builder<'_>, inst: &Instruction, _: &[Floats]) -> Floats {
        unreachable!("analysis refuses Op{:?} in a vertex shader", inst.op)
    }
}
