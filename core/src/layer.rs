//! What the host is told about the place that it draws into.

use crate::format::LayerFormat;
use crate::geometry::{PixelRect, Viewport};

/// Where the host's draws go: the target itself, or a chain's part of some image.
///
/// All of it is in the graphics API's own pixels, after any pre-rotation. There are three ways to use it:
///
/// - Set `viewport` and `scissor`, and draw with the usual projection. Content off screen is not captured, and
///   effects take what the screen's edge cuts to go on as it is there.
/// - Set `wide_viewport` and `scissor`, and pass positions through `clip_transform`. Content off screen is
///   then captured too, so that its blur or shadow can reach the screen. Say so with
///   [`View::draws_off_screen`](crate::View::draws_off_screen).
/// - A host that sets its own viewport and scissors passes them through `pixel_transform`. Unless a chain has a
///   resolution or is snapped, that moves them by `offset - origin`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layer {
    /// The frame's viewport, moved so that the host's unchanged projection lands in this layer.
    pub viewport: Viewport,
    /// Where the host may draw. Empty if nothing that it draws can matter.
    pub scissor: PixelRect,
    /// A viewport that covers the whole layer, flipped if the frame's is.
    pub wide_viewport: Viewport,
    /// `[sx, sy, tx, ty]`, for `wide_viewport`: `position.xy = position.xy * s + position.w * t`.
    pub clip_transform: [f32; 4],
    /// `[sx, sy, tx, ty]`, from the target's pixels to the image's: `pixel * s + t`.
    pub pixel_transform: [f32; 4],
    /// The pixel of the target, at the layer's resolution, at which the layer starts; it may be off screen.
    pub origin: [i32; 2],
    /// The pixel of the image at which it starts.
    pub offset: [i32; 2],
    /// The size of that image.
    pub image_size: [u32; 2],
    /// The attachments that the host's pipelines must match.
    pub format: LayerFormat,
    /// With [`View::batches_draws`](crate::View::batches_draws): the next thing in this pass is another draw of the
    /// host's, into the same image.
    pub more_draws: bool,
}

impl Layer {
    /// A layer that is a whole image, seen through the host's own viewport.
    pub(crate) fn whole(
        viewport: Viewport,
        scissor: PixelRect,
        image_size: [u32; 2],
        format: LayerFormat,
    ) -> Self {
        let (wide_viewport, clip_transform) = (viewport, [1.0, 1.0, 0.0, 0.0]);
        Self {
            viewport,
            scissor,
            wide_viewport,
            clip_transform,
            pixel_transform: [1.0, 1.0, 0.0, 0.0],
            origin: [0; 2],
            offset: [0; 2],
            image_size,
            format,
            more_draws: false,
        }
    }
}
