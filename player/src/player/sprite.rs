//! From a sprite's rectangle to a quad in a layer's clip space.

use kurbo::{Affine, Point, Rect, Vec2};
use ppgraph::{Layer, Rotation, Viewport};

use crate::host::Quad;
use crate::scene::{Sprite, covered_pixels, is_upright};

/// The engine's own camera: from the frame's upright pixels to clip space.
pub(super) struct Projection {
    size: Vec2,
    /// Undoes its quarter turn and its flip.
    turn_back: Affine,
    to_clip: Affine,
    from_clip: Affine,
}

/// What becomes of a rectangle under a transform that keeps it upright.
fn upright_image(transform: Affine, rect: Rect) -> Rect {
    let (one, other) = (transform * Point::new(rect.x0, rect.y0), transform * Point::new(rect.x1, rect.y1));
    let ordered = |one: f64, other: f64| if one < other { (one, other) } else { (other, one) };
    let ((x0, x1), (y0, y1)) = (ordered(one.x, other.x), ordered(one.y, other.y));
    Rect { x0, y0, x1, y1 }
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
        let to_clip = turn * upright;
        Self {
            size: Vec2::new(width, height),
            turn_back: turn.inverse(),
            to_clip,
            from_clip: to_clip.inverse(),
        }
    }

    /// The pixels of a layer whose centres lie in a rectangle of the frame's. The two differ if a chain has a resolution, or
    /// is snapped.
    fn covered(&self, rect: Rect, layer: &Layer) -> Rect {
        let Viewport { x, y, width, height } = layer.viewport;
        let [x, y, width, height] = [x, y, width, height].map(f64::from);
        let flip = height.signum();
        let whole = upright_image(self.turn_back, Rect::new(x, flip * y, x + width, flip * (y + height)));
        let (origin, [across, down]) =
            (whole.origin().to_vec2(), [whole.width() / self.size.x, whole.height() / self.size.y]);
        let scaled =
            |rect: Rect, x: f64, y: f64| Rect::new(rect.x0 * x, rect.y0 * y, rect.x1 * x, rect.y1 * y);
        scaled(covered_pixels(scaled(rect, across, down) + origin) - origin, across.recip(), down.recip())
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
        let to_clip = frame_to_clip * to_frame;
        let corners = |Rect { x0, y0, x1, y1 }| {
            [(x0, y0), (x1, y0), (x0, y1), (x1, y1)].map(|(x, y)| {
                let Point { x: clip_x, y: clip_y } = to_clip * Point::new(x, y);
                [clip_x, clip_y, (x - rect.x0) / rect.width(), (y - rect.y0) / rect.height()]
                    .map(|value| value as f32)
            })
        };
        let quad = |corners| Some(Quad { corners, color: sprite.color, depth: sprite.depth });
        let is_upright = is_upright(to_frame);
        if !is_upright {
            let whole = corners(rect);
            if whole.iter().all(|[x, y, ..]| x.abs() <= 1.0 && y.abs() <= 1.0) {
                return quad(whole);
            }
        }

        let in_clip =
            Rect::new((-1.0 - x) / scale_x, (-1.0 - y) / scale_y, (1.0 - x) / scale_x, (1.0 - y) / scale_y);
        let (visible, from_frame) =
            (upright_image(self.from_clip, in_clip).inflate(1.0, 1.0), to_frame.inverse());
        if !from_frame.is_finite() {
            return None;
        }
        let part = if is_upright {
            // Left to the GPU, a pixel whose centre is on an edge would come and go with the rotation and the API.
            upright_image(from_frame, self.covered(upright_image(to_frame, rect).intersect(visible), layer))
        } else {
            rect.intersect(from_frame.transform_rect_bbox(visible))
        };
        if part.is_zero_area() { None } else { quad(corners(part)) }
    }
}
