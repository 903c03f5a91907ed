//! The program that copies a texture by drawing it, where no call of OpenGL can.

use crate::error::Result;
use crate::geometry::PixelRect;
use crate::shader::{self, Boundary, Program, Recipe, Value};

pub(super) fn link() -> Result<Program> {
    shader::link(&Recipe { textures: [Boundary::Open].into_iter().collect(), ..Recipe::default() })
}

/// The two values that it reads, in its order. Each side of the copy is an area, and the size of its image.
pub(super) fn vertex_vectors(program: &Program, sides: [(PixelRect, [u32; 2]); 2]) -> [f32; 12] {
    let [from, to] = sides.map(|(area, size)| fraction(area, size));
    let quad = [2.0 * to[0] - 1.0, 2.0 * to[1] - 1.0, 2.0 * to[2], 2.0 * to[3]];
    let to_texture = [from[2], 0.0, 0.0, from[3], from[0], from[1]];
    let values = program.vertex_values.iter();
    let mut floats = values.flat_map(|value| if *value == Value::Quad { &quad[..] } else { &to_texture });
    std::array::from_fn(|_| floats.next().copied().unwrap_or(0.0))
}

/// A rectangle as x, y, width and height, in fractions of an image.
fn fraction(area: PixelRect, size: [u32; 2]) -> [f32; 4] {
    let [width, height] = size.map(|side| side as f32);
    [area.x as f32 / width, area.y as f32 / height, area.width as f32 / width, area.height as f32 / height]
}
