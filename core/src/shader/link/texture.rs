//! Reads a window of a texture as if it were an image of its own.

use rspirv::spirv::{Dim, GlslStd450Op as Glsl, ImageFormat, Op, StorageClass};

use super::builder::Builder;
use super::math::Floats;
use crate::shader::spirv::Id;
use crate::shader::{Boundary, Value};

#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub index: u8,
    ty: Id,
    variable: Id,
}

impl Texture {
    pub fn declare(b: &mut Builder<'_>, index: u8) -> Self {
        let float = b.float_type(1);
        let image =
            b.declare(Op::TypeImage, 0, &[float, Dim::Dim2D as u32, 0, 0, 0, 1, ImageFormat::Unknown as u32]);
        let ty = b.declare(Op::TypeSampledImage, 0, &[image]);
        let variable = b.global(StorageClass::UniformConstant, ty, None);
        b.name(variable, &format!("pp_texture{index}"));
        b.bind(variable, 1, index.into());
        Self { index, ty, variable }
    }

    fn sample(self, b: &mut Builder<'_>, at: Floats) -> Floats {
        let sampler = b.emit(Op::Load, self.ty, &[self.variable]);
        let texel = b.floats(Op::ImageSampleImplicitLod, 4, &[sampler, at.id]);
        if b.recipe.alpha_textures >> self.index & 1 == 0 {
            return texel;
        }
        let (black, alpha) = (b.splat(0.0, 3), b.swizzle(texel, &[0]));
        b.join(&[black, alpha])
    }

    /// The premultiplied colour at a texture coordinate.
    pub fn read(self, b: &mut Builder<'_>, at: Floats) -> Floats {
        let (texture, boundary) = (self.index, b.recipe.textures[usize::from(self.index)]);
        if boundary == Boundary::Open {
            return self.sample(b, at);
        }
        let is = |b: &mut Builder<'_>, boundary: Boundary| {
            let edge = b.value(Value::Edge { texture }, 0, 1);
            b.compare(Op::FOrdEqual, edge, boundary.number())
        };
        let [first, last] = [0, 2].map(|start| b.value(Value::Window { texture }, start, 2));
        let folded = match boundary {
            Boundary::Mirror => self.mirror(b, at, first, last),
            Boundary::Repeat => {
                let tiled = b.map(Value::Tile { texture }, at);
                let copy = b.call(Glsl::Floor, &[tiled]);
                let way = b.linear(Value::TileSteps { texture }, copy);
                b.sub(at, way)
            }
            Boundary::Any => {
                let (mirrors, mirrored) = (is(b, Boundary::Mirror), self.mirror(b, at, first, last));
                b.select(mirrors, mirrored, at)
            }
            _ => at,
        };
        let inside = b.call(Glsl::FClamp, &[folded, first, last]);
        let colour = self.sample(b, inside);
        let weight = match boundary {
            Boundary::Transparent | Boundary::Cut => self.coverage(b, at, inside, boundary),
            Boundary::Any => {
                let [first, last] = [0, 2].map(|start| b.value(Value::Region { texture }, start, 2));
                let (inside, whole) = (b.call(Glsl::FClamp, &[at, first, last]), b.splat(1.0, 1));
                [Boundary::Transparent, Boundary::Cut].into_iter().fold(whole, |other, boundary| {
                    let (chosen, coverage) = (is(b, boundary), self.coverage(b, at, inside, boundary));
                    b.select(chosen, coverage, other)
                })
            }
            _ => return colour,
        };
        b.mul(colour, weight)
    }

    /// How much of a read at `at` is within an image, whose nearest texel centres are at `inside`.
    fn coverage(self, b: &mut Builder<'_>, at: Floats, inside: Floats, boundary: Boundary) -> Floats {
        let (beyond, size) = (b.sub(at, inside), b.value(Value::TextureSize { texture: self.index }, 0, 2));
        let texels = b.mul(beyond, size);
        let weights = if boundary == Boundary::Cut {
            let [from, to] = [-0.5, 0.5].map(|edge| {
                let edge = b.splat(edge, 2);
                b.call(Glsl::Step, &[edge, texels])
            });
            b.sub(from, to)
        } else {
            let (one, distance) = (b.splat(1.0, 2), b.call(Glsl::FAbs, &[texels]));
            let weights = b.sub(one, distance);
            b.saturate(weights)
        };
        let [x, y] = [0, 1].map(|axis| b.swizzle(weights, &[axis]));
        b.mul(x, y)
    }

    /// Folds a coordinate back and forth between the window's edges, half a texel beyond its centres.
    fn mirror(self, b: &mut Builder<'_>, at: Floats, first: Floats, last: Floats) -> Floats {
        let (half, size) = (b.splat(0.5, 2), b.value(Value::TextureSize { texture: self.index }, 0, 2));
        let half_texel = b.div(half, size);
        let (low, high) = (b.sub(first, half_texel), b.add(last, half_texel));
        let (span, from_low) = (b.sub(high, low), b.sub(at, low));
        let period = b.add(span, span);
        let phase = b.floats(Op::FMod, 2, &[from_low.id, period.id]);
        let from_high = b.sub(phase, span);
        let from_high = b.call(Glsl::FAbs, &[from_high]);
        b.sub(high, from_high)
    }
}
