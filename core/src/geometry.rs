//! Rectangles and 2D transforms.

/// A rectangle in a chain's local units, from the top left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The left edge.
    pub x: f32,
    /// The top edge.
    pub y: f32,
    /// The width.
    pub width: f32,
    /// The height.
    pub height: f32,
}

impl Rect {
    /// The rectangle with its top left corner at `x`, `y`.
    pub const fn new(x: f32, y: f32, width: f32, height: f32) -> Self {
        Self { x, y, width, height }
    }
}

/// A 2D transform `[a, b, c, d, x, y]`, as in CSS `matrix()`: `(u, v)` goes to
/// `(a u + c v + x, b u + d v + y)`.
pub type Transform = [f32; 6];

/// A rectangle of whole pixels, as the graphics API counts them: rows run from the first in memory,
/// which in Vulkan is the top one and in OpenGL the bottom one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PixelRect {
    /// The first column.
    pub x: i32,
    /// The first row.
    pub y: i32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl PixelRect {
    /// The rectangle that starts at column `x` of row `y`.
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Self {
        Self { x, y, width, height }
    }
}

/// A viewport, as the graphics API takes it. In Vulkan a negative height flips it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    /// The column that clip-space x = -1 maps to.
    pub x: f32,
    /// The row that clip-space y = -1 maps to.
    pub y: f32,
    /// From there to x = 1.
    pub width: f32,
    /// From there to y = 1.
    pub height: f32,
}

/// A distance beyond each side of a rectangle, in local units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sides {
    /// To the left.
    pub left: f32,
    /// Upward.
    pub top: f32,
    /// To the right.
    pub right: f32,
    /// Downward.
    pub bottom: f32,
}

impl Sides {
    /// The same distance on every side.
    pub const fn all(distance: f32) -> Self {
        Self { left: distance, top: distance, right: distance, bottom: distance }
    }
}

impl std::ops::Add for Sides {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            left: self.left + other.left,
            top: self.top + other.top,
            right: self.right + other.right,
            bottom: self.bottom + other.bottom,
        }
    }
}
