//! From a sprite's rectangle to a quad in a layer's clip space.

use kurbo::{Affine, Point, Rect};
use ppgraph::{Layer, Rotation};

use crate::host::Quad;
use crate::scene::{Sprite, covered_pixels, is_upright};

/// The engine's own camera: from the frame's upright pixels to clip space.
pub(super) struct Projection(Affine);

impl Projection {
    pub fn new(size: [u32; 2], rotation: Rotation, y_up: bool) -> Self {
        let [width, height] = size.map(f64::from);
        let upright = Affine::new([2.0 / width, 0.0, 0.0, 2.0 / height, -1.0, -1.0]);
        let (cos, sin) = match rotation {
            Rotation::None => (1.0, 0.0),
            Rotation::Cw90 => (0.0, 1.0),
            Rotation::Cw180 => (-1.0, 0.0),
            Rotation::Cw270 => (0.0, -1.0),
        };
        let turn = Affine::new([cos, sin, -sin, cos, 0.0, 0.0]);
        Self(Affine::scale_non_uniform(1.0, if y_up { -1.0 } else { 1.0 }) * turn * upright)
    }

    /// The part of `rect` that lies in `layer`, for the layer's wide viewport.
    ///
    /// It is cut here, in `f64`, because a GPU would lose the edges and the texture coordinates of a
    /// rectangle that is a billion pixels wide.
    pub fn quad(&self, rect: Rect, to_frame: Affine, sprite: &Sprite, layer: &Layer) -> Option<Quad> {
        if layer.scissor.width == 0 || layer.scissor.height == 0 || rect.is_zero_area() {
            return None;
        }
        let [scale_x, scale_y, x, y] = layer.clip_transform.map(f64::from);
        let frame_to_clip = Affine::new([scale_x, 0.0, 0.0, scale_y, x, y]) * self.0;
        let visible = frame_to_clip.inverse().transform_rect_bbox(Rect::new(-1.0, -1.0, 1.0, 1.0));
        let visible = visible.inflate(1.0, 1.0);

        let from_frame = to_frame.inverse();
        if !from_frame.is_finite() {
            return None;
        }
        let part = if is_upright(to_frame) {
            // Left to the GPU, a pixel whose centre is on an edge would come and go with the rotation and the API.
            from_frame
                .transform_rect_bbox(covered_pixels(to_frame.transform_rect_bbox(rect).intersect(visible)))
        } else {
            rect.intersect(from_frame.transform_rect_bbox(visible))
        };
        if part.is_zero_area() {
            return None;
        }

        let to_clip = frame_to_clip * to_frame;
        let corner = |x, y| {
            let Point { x: clip_x, y: clip_y } = to_clip * Point::new(x, y);
            [clip_x, clip_y, (x - rect.x0) / rect.width(), (y - rect.y0) / rect.height()]
                .map(|value| value as f32)
        };
        let Rect { x0, y0, x1, y1 } = part;
        let corners = [corner(x0, y0), corner(x1, y0), corner(x0, y1), corner(x1, y1)];
        Some(Quad { corners, color: sprite.color, depth: sprite.depth })
    }
}
