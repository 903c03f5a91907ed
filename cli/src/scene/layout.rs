//! Where a scene's sprites and chains are in one frame.

use kurbo::{Affine, Insets, Rect, Vec2};
use ppgraph::{Edge, Sides};

use super::document::MAX_NUMBER;
use super::{Bounds, Chain, Scene, Sprite};

/// The rectangles of one frame, indexed as the scene's sprites and chains are.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// Where each sprite has moved to, in its chain's units.
    pub sprites: Vec<Rect>,
    pub chains: Vec<Extent>,
}

/// A rectangle with no area holds nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    /// In local units. A camera chain's hold the frame.
    pub bounds: Rect,
    /// The regions of the chains inside, in local units.
    inner: Rect,
    /// The same in the frame's pixels, rounded at each step as the library rounds them.
    inner_pixels: Rect,
}

impl Layout {
    /// Lays out the frame with this number, counted from 0. Only the first call allocates.
    pub fn update(&mut self, scene: &Scene, frame: u64) {
        let [width, height] = scene.size.map(f64::from);
        let whole_frame = Rect::new(0.0, 0.0, width, height);
        self.sprites.clear();
        self.sprites.extend(scene.sprites.iter().map(|sprite| moved(sprite, frame, [width, height])));
        self.chains.clear();
        self.chains.resize(scene.chains.len(), Extent::default());
        for (sprite, rect) in scene.sprites.iter().zip(&self.sprites) {
            if let Some(chain) = sprite.chain {
                include(&mut self.chains[chain].bounds, *rect);
            }
        }
        // Backwards, so that a chain comes after all those inside it.
        for (index, chain) in scene.chains.iter().enumerate().rev() {
            let extent = &mut self.chains[index];
            extent.bounds = match chain.bounds {
                Bounds::Children => extent.bounds,
                Bounds::Frame => chain.to_frame.inverse().transform_rect_bbox(whole_frame),
                Bounds::Rect(rect) => rect,
            };
            let visible = extent.bounds.is_finite() && chain.to_frame.determinant() != 0.0;
            if !visible || extent.bounds.is_zero_area() {
                *extent = Extent::default();
            } else if let Some(parent) = chain.parent {
                let (bounds, (region, pixels)) = (extent.bounds, extent.region(chain, whole_frame));
                let [bounds, region] = match chain.bounds {
                    // The frame is upright whatever the chain's own transform is.
                    Bounds::Frame => {
                        let to_parent = scene.chains[parent].to_frame.inverse();
                        [whole_frame, pixels].map(|rect| to_parent.transform_rect_bbox(rect))
                    }
                    _ => [bounds, region]
                        .map(|rect| chain.transform.unwrap_or_default().transform_rect_bbox(rect)),
                };
                let parent = &mut self.chains[parent];
                include(&mut parent.bounds, bounds);
                if !pixels.is_zero_area() {
                    include(&mut parent.inner, region);
                    include(&mut parent.inner_pixels, pixels);
                }
            }
        }
    }
}

impl Extent {
    /// How far the regions of the chains inside stick out of the bounds. With it, an inline layer covers
    /// the pixels that a planned one does, which shows under an effect that paints where nothing was drawn.
    pub fn spill(&self, chain: &Chain) -> Sides {
        if self.inner_pixels.is_zero_area() {
            return Sides::default();
        }
        let Insets { x0, y0, x1, y1 } = match chain.bounds {
            Bounds::Frame => self.inner_pixels - chain.to_frame.transform_rect_bbox(self.bounds),
            _ if is_upright(chain.to_frame) => {
                chain.to_frame.inverse().transform_rect_bbox(self.inner_pixels) - self.bounds
            }
            _ => self.inner - self.bounds,
        };
        let [left, top, right, bottom] = [x0, y0, x1, y1].map(|side| side.clamp(0.0, MAX_NUMBER) as f32);
        Sides { left, top, right, bottom }
    }

    /// All of its parent that the chain needs, in local units and in the frame's pixels.
    fn region(&self, chain: &Chain, whole_frame: Rect) -> (Rect, Rect) {
        let camera = chain.bounds == Bounds::Frame;
        let area = if camera {
            whole_frame
        } else {
            touched_pixels(chain.to_frame.transform_rect_bbox(self.bounds))
        };
        let (mut local, mut pixels) = (self.bounds, area);
        if !camera || chain.edge == Some(Edge::Transparent) {
            include(&mut local, self.inner);
            include(&mut pixels, self.inner_pixels);
            let linear = chain.to_frame.with_translation(Vec2::ZERO);
            for effect in &chain.effects {
                let Sides { left, top, right, bottom } = effect.instance.reach();
                let reach = Insets::new(left.into(), top.into(), right.into(), bottom.into());
                local = local + reach;
                pixels =
                    pixels + (touched_pixels(linear.transform_rect_bbox(Rect::ZERO + reach)) - Rect::ZERO);
            }
        }
        if chain.mask.is_some() {
            pixels = pixels.intersect(area);
        }
        if let Some(clip) = chain.clip {
            local = local.intersect(clip);
            pixels = pixels.intersect(covered_pixels(chain.to_frame.transform_rect_bbox(clip)));
        }
        // A backdrop is read from all of the bounds, however little of it the clip keeps.
        let has_backdrop = chain.backdrop.iter().any(|effect| effect.instance.is_enabled());
        if has_backdrop && !area.intersect(whole_frame).is_zero_area() {
            include(&mut local, self.bounds);
            include(&mut pixels, area);
        }
        (local, pixels)
    }
}

/// A sprite whose corner has left the frame on one side comes back on the other.
fn moved(sprite: &Sprite, frame: u64, size: [f64; 2]) -> Rect {
    let travel = sprite.velocity * frame as f64;
    let wrapped = |start: f64, travel: f64, size: f64| match start + travel {
        end if (travel > 0.0 && end >= size) || (travel < 0.0 && end < 0.0) => end.rem_euclid(size),
        end => end,
    };
    let Rect { x0, y0, .. } = sprite.rect;
    sprite.rect.with_origin((wrapped(x0, travel.x, size[0]), wrapped(y0, travel.y, size[1])))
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

/// The pixels that `rect` reaches into by more than the error of `f32`.
fn touched_pixels(Rect { x0, y0, x1, y1 }: Rect) -> Rect {
    const SLACK: f64 = 1e-3;
    Rect::new((x0 + SLACK).floor(), (y0 + SLACK).floor(), (x1 - SLACK).ceil(), (y1 - SLACK).ceil())
}

/// The pixels whose centres lie in `rect`, or on its top or left edge.
pub(crate) fn covered_pixels(rect: Rect) -> Rect {
    let [x0, y0, x1, y1] = [rect.x0, rect.y0, rect.x1, rect.y1].map(|edge| (edge - 0.5).ceil());
    Rect { x0, y0, x1, y1 }
}
