//! Geometry

use ppgraph::{PixelRect, Rect, Sides, Viewport};

/// A rectangle in a chain's local units, from the top left.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_rect {
    x: f32,
    y: f32,
    width: f32,
    height: f32,
}

/// A 2D transform, as CSS's matrix(): (u, v) goes to (a u + c v + x, b u + d v + y).
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_transform {
    a: f32,
    b: f32,
    c: f32,
    d: f32,
    x: f32,
    y: f32,
}

/// A distance beyond each side of a rectangle, in local units.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct pp_sides {
    left: f32,
    top: f32,
    right: f32,
    bottom: f32,
}

/// Whole pixels, as the graphics API counts them: from the top in Vulkan, and from the bottom in OpenGL.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct pp_pixel_rect {
    x: i32,
    y: i32,
    width: u32,
    height: u32,
}

/// A viewport, as the graphics API takes it. In Vulkan a negative height flips it.
#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq)]
pub struct pp_viewport {
    x: f32,
    y: f32,
    width: f32,
    height: f32,
}

/// Converts both ways between two structs with the same fields.
macro_rules! same_fields {
    ($one:ident, $other:ident, $($field:ident),+) => {
        same_fields!(@ $one, $other, $($field),+);
        same_fields!(@ $other, $one, $($field),+);
    };
    (@ $from:ident, $to:ident, $($field:ident),+) => {
        impl From<$from> for $to {
            fn from($from { $($field),+ }: $from) -> Self {
                Self { $($field),+ }
            }
        }
    };
}

same_fields!(pp_rect, Rect, x, y, width, height);
same_fields!(pp_sides, Sides, left, top, right, bottom);
same_fields!(pp_pixel_rect, PixelRect, x, y, width, height);
same_fields!(pp_viewport, Viewport, x, y, width, height);

impl From<pp_transform> for ppgraph::Transform {
    fn from(pp_transform { a, b, c, d, x, y }: pp_transform) -> Self {
        [a, b, c, d, x, y]
    }
}

/// None for a field that was left zero.
pub(crate) fn unless_zero<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}
