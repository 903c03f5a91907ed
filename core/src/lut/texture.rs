//! A table as the texels that lut.frag reads. Every texel is opaque, so premultiplying changes none.

use super::table::{Rgb, Table};

/// The most entries along a side of a strip that curves are sampled for.
const SAMPLED_SIDE: usize = 64;

/// The width of a packed table, by which the shader knows one: it is a prime, so no image of a cube has it.
pub(crate) const PACKED_WIDTH: usize = 1021;
/// The side of the strip in a packed table's top left corner, for GPUs with no `highp`.
const COARSE_SIDE: usize = 16;

/// A packed value is a sign and a logarithm, ±(2^(steps / `STEPS_PER_STOP`) − 1) × `FINEST`. From 0.02 up to
/// its end near 65,000 that is about as fine as a half float, and it takes no bit operations to decode.
const STEPS_PER_STOP: f32 = 1490.0;
const FINEST: f32 = 1.0 / 64.0;
/// The 16 bits of zero.
const ZERO: f32 = 32_768.0;

/// A width and a height, and the texels from the top row down.
pub(super) type Texture = ([usize; 2], Vec<[f32; 4]>);

/// Whether an RGBA8 strip gives the table's colours, but for rounding.
pub(super) fn fits_a_strip(table: &Table) -> bool {
    let mut values = table.curves.iter().chain(&table.cube).flatten();
    (table.curves.is_empty() || (table.cube.is_empty() && table.curves.len() <= SAMPLED_SIDE))
        && values.all(|value| (0.0..=1.0).contains(value))
}

pub(super) fn strip(table: &Table) -> Texture {
    match (table.curves.len(), table.side) {
        (0, side) => strip_of_side(table, side),
        (count, 0) => strip_of_side(table, count.min(SAMPLED_SIDE)),
        (_, side) => strip_of_side(table, side.max(SAMPLED_SIDE)),
    }
}

fn strip_of_side(table: &Table, side: usize) -> Texture {
    let is_own_cube = table.curves.is_empty() && side == table.side;
    let texels = (0..side.pow(3)).map(|index| {
        let (red, blue, green) = (index % side, index / side % side, index / (side * side));
        opaque(match is_own_cube {
            true => table.cube[red + side * (green + side * blue)],
            false => table.look_up([red, green, blue].map(|step| step as f32 / (side - 1) as f32)),
        })
    });
    ([side * side, side], texels.collect())
}

/// A coarse strip, and below it a list of entries of three 16-bit numbers, in pairs of rows: the high bytes above
/// the low ones. The first entry has the index of the curves' last entry, and the cube's side or 0. The curves
/// follow, and then the cube.
pub(super) fn packed(table: &Table) -> Texture {
    let (_, coarse) = strip_of_side(table, COARSE_SIDE);
    let mut texels = Vec::new();
    for row in coarse.chunks(COARSE_SIDE * COARSE_SIDE) {
        texels.extend(row);
        texels.resize(texels.len().next_multiple_of(PACKED_WIDTH), opaque([0.0; 3]));
    }

    // The shader always goes through curves, so a lone cube gets straight ones.
    let curves = if table.curves.is_empty() { &[[0.0; 3], [1.0; 3]] } else { &table.curves[..] };
    let head = [curves.len() - 1, table.side, 0].map(|count| count as u16);
    let values = curves.iter().chain(&table.cube).map(|entry| entry.map(encode));
    let entries: Vec<_> = [head].into_iter().chain(values).collect();
    for row in entries.chunks(PACKED_WIDTH) {
        for byte in 0..2 {
            let level = |number: u16| f32::from(number.to_be_bytes()[byte]) / 255.0;
            texels.extend(row.iter().map(|entry| opaque(entry.map(level))));
            texels.resize(texels.len().next_multiple_of(PACKED_WIDTH), opaque([0.0; 3]));
        }
    }
    ([PACKED_WIDTH, texels.len() / PACKED_WIDTH], texels)
}

/// Values past the range saturate.
fn encode(value: f32) -> u16 {
    let steps = (value.abs() / FINEST + 1.0).log2() * STEPS_PER_STOP;
    (ZERO + steps.copysign(value)).round() as u16
}

fn opaque([red, green, blue]: Rgb) -> [f32; 4] {
    [red, green, blue, 1.0]
}
