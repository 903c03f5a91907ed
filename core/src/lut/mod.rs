//! Colour tables from `.cube` files.

mod cube;
mod table;
#[cfg(test)]
mod tests;
mod texture;

use crate::error::Result;
use table::Table;
pub(crate) use texture::PACKED_WIDTH;

/// A colour table, as the texture `table` of the built-in `lut` effect.
///
/// Upload it as it is, to an RGBA8 UNORM or a float texture, and give the effect its [domain](Self::domain).
///
/// ```
/// let negative = ppgraph::Lut::from_cube("negative.cube", b"LUT_1D_SIZE 2\n1 1 1\n0 0 0")?;
/// assert_eq!(negative.size(), [4, 2]);
/// assert_eq!(negative.to_rgba8()[..8], [255, 255, 255, 255, 0, 255, 255, 255]);
/// # Ok::<(), ppgraph::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Lut {
    table: Table,
    size: [usize; 2],
    texels: Vec<[f32; 4]>,
}

/// How a [`Lut`] lies in its texture. The `lut` effect tells them apart by itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LutForm {
    /// `side * side` texels wide and `side` high. Blue picks one of its squares; within that, red grows to the
    /// right and green downward. Any shader can read it, but curves are sampled at 64 points, and RGBA8 clamps
    /// its entries.
    Strip,
    /// Every entry of the file in 16 bits, in a layout that only the `lut` effect reads. It is 1,021 texels wide,
    /// and so fits a device that the strip of a large cube is too wide for.
    Packed,
}

impl Lut {
    /// The largest file that is read.
    pub const MAX_BYTES: usize = cube::MAX_BYTES;
    /// The most entries along a side of a cube: its strip is then 16,384 texels wide.
    pub const MAX_SIDE: usize = cube::MAX_SIDE;

    /// Reads a `.cube` file: curves, a cube, or a shaper and a cube. Errors start with `name` and the line.
    ///
    /// The result is a strip if that loses nothing in RGBA8, and is packed otherwise.
    pub fn from_cube(name: &str, bytes: &[u8]) -> Result<Self> {
        let table = cube::parse(name, bytes)?;
        let form = if texture::fits_a_strip(&table) { LutForm::Strip } else { LutForm::Packed };
        Ok(Self::new(table, form))
    }

    /// The same table in this form, such as a strip for a shader of your own.
    #[must_use]
    pub fn into_form(self, form: LutForm) -> Self {
        Self::new(self.table, form)
    }

    fn new(table: Table, form: LutForm) -> Self {
        let (size, texels) = match form {
            LutForm::Strip => texture::strip(&table),
            LutForm::Packed => texture::packed(&table),
        };
        Self { table, size, texels }
    }

    /// The texture's width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size.map(|length| length as u32)
    }

    /// The colours that the first and the last entry stand for: the effect's `domain_min` and `domain_max`.
    pub fn domain(&self) -> [[f32; 3]; 2] {
        self.table.domain
    }

    /// The texels as RGBA, top row first, for a float texture. Alpha is 1.
    pub fn texels(&self) -> &[[f32; 4]] {
        &self.texels
    }

    /// The same, clamped and rounded for an RGBA8 UNORM texture.
    pub fn to_rgba8(&self) -> Vec<u8> {
        self.texels.as_flattened().iter().map(|value| (value * 255.0).round() as u8).collect()
    }
}
