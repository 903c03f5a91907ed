//! From a sprite's rectangle to a quad in a layer's clip space.

use kurbo::{Affine, Point, Rect, Vec2};
use ppgraph::{Layer, Rotation, Viewport};

use crate::host::Quad;
use crate::scene::{Sprite, covered_pixels, is_upright};

/// The engine's own camera: from the frame's upright pixels to clip space.
pub(super) struct Projection {
    size: Vec2,
    /// Its quarter turn and its flip.
    turn: Affine,
    to_clip: Affine,
}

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
        let flip = if y_up { Affine::FLIP_Y } else { Affine::IDENTITY };
        let turn = flip * Affine::new([cos, sin, -sin, cos, 0.0, 0.0]);
        Self { size: Vec2::new(width, height), turn, to_clip: turn * upright }
    }

    /// From the frame's pixels to a layer's, turned upright. They differ if a chain has a resolution, or is snapped.
    fn to_pixels_of(&self, layer: &Layer) -> Affine {
        let Viewport { x, y, width, height } = layer.viewport;
        let [x, y, width, height] = [x, y, width, height].map(f64::from);
        let to_upright = self.turn.inverse() * Affine::scale_non_uniform(1.0, height.signum());
        let whole = to_upright.transform_rect_bbox(Rect::new(x, y, x + width, y + height));
        Affine::new([whole.width() / self.size.x, 0.0, 0.0, whole.height() / self.size.y, whole.x0, whole.y0])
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
        let frame_to_clip = Affine::new([scale_x, 0.0, 0.0, scale_y, x, y]) * self.to_clip;
        let visible = frame_to_clip.inverse().transform_rect_bbox(Rect::new(-1.0, -1.0, 1.0, 1.0));
        let visible = visible.inflate(1.0, 1.0);

        let from_frame = to_frame.inverse();
        if !from_frame.is_finite() {
            return None;
        }
        let part = if is_upright(to_frame) {
            // Left to the GPU, a pixel whose centre is on an edge would come and go with the rotation and the API.
            let (to_pixels, seen) =
                (self.to_pixels_of(layer), to_frame.transform_rect_bbox(rect).intersect(visible));
            (from_frame * to_pixels.inverse())
                .transform_rect_bbox(covered_pixels(to_pixels.transform_rect_bbox(seen)))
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
