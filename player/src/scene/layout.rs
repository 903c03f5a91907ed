//! Where a scene's sprites and chains are in one frame.

use kurbo::{Affine, Rect, Vec2};

use super::{Bounds, Scene, Sprite};

/// The rectangles of one frame, indexed as the scene's sprites and chains are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// Where each sprite has moved to, in its chain's units.
    pub sprites: Vec<Rect>,
    /// Each chain's bounds, in its own units. A camera chain's hold the frame. One with no area holds nothing.
    pub chains: Vec<Rect>,
}

impl Layout {
    /// Lays out the frame with this number, counted from 0. Only the first call allocates.
    pub fn update(&mut self, scene: &Scene, frame: u64) {
        let [width, height] = scene.size.map(f64::from);
        let whole_frame = Rect::new(0.0, 0.0, width, height);
        self.sprites.clear();
        self.sprites.extend(scene.sprites.iter().map(|sprite| moved(sprite, frame, [width, height])));
        self.chains.clear();
        self.chains.resize(scene.chains.len(), Rect::ZERO);
        for (sprite, rect) in scene.sprites.iter().zip(&self.sprites) {
            if let Some(chain) = sprite.chain {
                include(&mut self.chains[chain], *rect);
            }
        }
        // Backwards, so that a chain comes after all those inside it.
        for (index, chain) in scene.chains.iter().enumerate().rev() {
            let bounds = match chain.bounds {
                Bounds::Children => self.chains[index],
                Bounds::Frame => chain.to_frame.inverse().transform_rect_bbox(whole_frame),
                Bounds::Rect(rect) => rect,
            };
            let visible = bounds.is_finite() && chain.to_frame.determinant() != 0.0 && !bounds.is_zero_area();
            self.chains[index] = if visible { bounds } else { Rect::ZERO };
            if let Some(parent) = chain.parent.filter(|_| visible && chain.side_layer.is_none()) {
                let in_parent = match chain.bounds {
                    // The frame is upright whatever the chain's own transform is.
                    Bounds::Frame => scene.chains[parent].to_frame.inverse().transform_rect_bbox(whole_frame),
                    _ => chain.transform.unwrap_or_default().transform_rect_bbox(bounds),
                };
                include(&mut self.chains[parent], in_parent);
            }
        }
    }
}

/// A sprite whose corner has left the frame on one side comes back on the other.
fn moved(sprite: &Sprite, frame: u64, size: [f64; 2]) -> Rect {
    if sprite.velocity == Vec2::ZERO {
        return sprite.rect;
    }
    let travel = sprite.velocity * frame as f64;
    let wrapped = |start: f64, travel: f64, size: f64| match start + travel {
        end if (travel > 0.0 && end >= size) || (travel < 0.0 && end < 0.0) => come_back(end, size),
        end => end,
    };
    let Rect { x0, y0, .. } = sprite.rect;
    sprite.rect.with_origin((wrapped(x0, travel.x, size[0]), wrapped(y0, travel.y, size[1])))
}

/// Out of line, or the division would be done for every sprite, in case.
#[cold]
#[inline(never)]
fn come_back(at: f64, size: f64) -> f64 {
    at.rem_euclid(size)
}

fn include(union: &mut Rect, rect: Rect) {
    if !rect.is_zero_area() {
        *union = if union.is_zero_area() { rect } else { union.union(rect) };
    }
}

/// Whether it keeps the sides of rectangles along the axes.
pub(crate) fn is_upright(transform: Affine) -> bool {
    let [a, b, c, d, ..] = transform.as_coeffs().map(f64::abs);
    b + c <= (a + d) * 1e-9 || a + d <= (b + c) * 1e-9
}

/// The pixels whose centres lie in `rect`, or on its top or left edge.
pub(crate) fn covered_pixels(rect: Rect) -> Rect {
    let [x0, y0, x1, y1] = [rect.x0, rect.y0, rect.x1, rect.y1].map(|edge| (edge - 0.5).ceil());
    Rect { x0, y0, x1, y1 }
}
