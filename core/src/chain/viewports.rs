//! The viewports and transforms of the layers that the host draws into.
//!
//! They differ from layer to layer by where its slot is, and by little else. So a frame works them out once.

use super::screen::{Screen, viewport_over};
use super::settings::Settings;
use crate::format::LayerFormat;
use crate::geometry::Viewport;
use crate::layer::Layer;
use crate::space::{Affine, Area};

/// Those of a layer whose image has the target's pixel 0 at its own. [`Layer`] says what each is.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Viewports {
    /// The target's pixels that the wide viewport covers.
    pub wide: Area,
    viewport: Viewport,
    wide_viewport: Viewport,
    clip_transform: [f32; 4],
    pixel_transform: [f32; 4],
}

impl Viewports {
    /// For a layer on this screen that holds the pixels `stored`, and in which what the host draws is moved by `snapped`.
    #[inline(never)]
    pub fn new(screen: &Screen, snapped: [f32; 2], stored: Area, settings: &Settings) -> Self {
        // Where a viewport cuts a triangle, its slanted edges move by a rounding, and can gain or lose a pixel. So the
        // wide one does not follow what is culled, unless it would be larger than a viewport may be.
        let mut wide = settings.surroundings(screen.size);
        if !wide.contains(stored) {
            let fits = |wide: &Area| wide.sides().iter().all(|&side| side <= settings.limits.image_size);
            wide = Some(wide.union(stored)).filter(fits).unwrap_or(stored);
        }
        let host = moved(screen.viewport, snapped);
        let wide_viewport @ Viewport { x, y, width, height } = viewport_over(wide, host.height < 0.0);
        let Affine { x: [scale_x, _], y: [_, scale_y], origin } = screen.from_target;
        let [left, top] = [0, 1].map(|axis| origin[axis] as f32 + snapped[axis]);
        Self {
            wide,
            viewport: host,
            wide_viewport,
            clip_transform: [
                host.width / width,
                host.height / height,
                (2.0 * (host.x - x) + host.width - width) / width,
                (2.0 * (host.y - y) + host.height - height) / height,
            ],
            pixel_transform: [scale_x as f32, scale_y as f32, left, top],
        }
    }

    /// The layer that holds the target's pixels `stored`, which is not empty, in an image that has pixel 0 at `zero`.
    #[inline(always)]
    pub fn layer(
        &self,
        stored: Area,
        scissor: Area,
        zero: [i32; 2],
        image_size: [u32; 2],
        format: LayerFormat,
    ) -> Layer {
        let (shift, [scale_x, scale_y, x, y]) = ([zero[0] as f32, zero[1] as f32], self.pixel_transform);
        Layer {
            viewport: moved(self.viewport, shift),
            scissor: scissor.intersect(stored).to_texels().in_page(zero).into(),
            wide_viewport: moved(self.wide_viewport, shift),
            clip_transform: self.clip_transform,
            pixel_transform: [scale_x, scale_y, x + shift[0], y + shift[1]],
            origin: stored.min,
            offset: stored.to_texels().in_page(zero).min,
            image_size,
            format,
            more_draws: false,
        }
    }
}

#[inline(always)]
fn moved(viewport: Viewport, [x, y]: [f32; 2]) -> Viewport {
    Viewport { x: viewport.x + x, y: viewport.y + y, ..viewport }
}
