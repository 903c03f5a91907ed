//! The arithmetic of regions. It is in `f64`, so that bounds of a billion pixels still land on whole ones.
//!
//! What every quad calls writes both axes out and is always inlined. Passed to `map`, two `i32`s are packed into one register
//! and out again, which costs more than the arithmetic.

mod affine;
mod area;

pub(crate) use affine::{Affine, Bounds, SNAP, Scaling, ceil, floor, is_whole};
pub(crate) use area::{Area, Page, Texels};
