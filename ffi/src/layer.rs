//! Layers

use std::ffi::c_void;

use ppgraph::{Handles, Layer};

use crate::formats::pp_layer_format;
use crate::geometry::{pp_pixel_rect, pp_viewport};
use crate::raw::tagged;
use crate::vk::pp_vk_command_buffer;

/// Where a Vulkan context records. An OpenGL host leaves it zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_vulkan_commands {
    /// A primary command buffer that is recording.
    pub(crate) command_buffer: pp_vk_command_buffer,
}

/// Where the host's draws go: the target itself, or a chain's part of some image. All of it is in the graphics
/// API's own pixels, after any pre-rotation. There are three ways to use it:
///
/// - Keep `viewport` and `scissor`, which are already set, and draw with the usual projection. What is off screen
///   is lost.
/// - Set `wide_viewport`, and pass positions through `clip_transform`. What is off screen is then captured too, so
///   that its blur or shadow can reach the screen.
/// - A host that sets its own viewport and scissors passes them through `pixel_transform`, and keeps within `scissor`.
///   Unless a chain has a resolution or is snapped, that moves them by `offset - origin`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_layer {
    struct_size: u32,
    /// The attachments that the host's pipelines must match.
    format: pp_layer_format,
    vulkan: pp_vulkan_commands,
    /// The frame's viewport, moved so that the host's unchanged projection lands in this layer.
    viewport: pp_viewport,
    /// Where the host may draw. Empty if nothing that it draws can matter.
    scissor: pp_pixel_rect,
    /// A viewport that covers the whole layer, flipped if the frame's is.
    wide_viewport: pp_viewport,
    /// {sx, sy, tx, ty}, for `wide_viewport`: position.xy = position.xy * s + position.w * t.
    clip_transform: [f32; 4],
    /// The pixel of the target, at the layer's resolution, at which the layer starts; it may be off screen.
    origin: [i32; 2],
    /// The pixel of the image at which it starts.
    offset: [i32; 2],
    /// The size of that image.
    image_size: [u32; 2],
    /// The library's own, for pp_layer_vulkan_resource(). Null outside a graph.
    pub(crate) graph: *const c_void,
    /// {sx, sy, tx, ty}, from the target's pixels to the image's: pixel * s + t.
    pixel_transform: [f32; 4],
    /// With PP_FRAME_BATCHES_DRAWS: not 0 if the next thing in this pass is another draw of the host's, into the same
    /// image.
    more_draws: u32,
}

tagged!(pp_layer);

/// Records the host's draws into a layer, inside its render pass, which it must not end. The layer's viewport and
/// scissor are set; it binds all else that it needs. `layer` lasts only as long as the callback.
pub type pp_draw_fn = Option<unsafe extern "C" fn(layer: *const pp_layer, user: *mut c_void)>;

impl pp_layer {
    pub(crate) fn new(layer: &Layer, vulkan: pp_vulkan_commands) -> Self {
        Self {
            struct_size: size_of::<Self>() as u32,
            format: layer.format.into(),
            vulkan,
            viewport: layer.viewport.into(),
            scissor: layer.scissor.into(),
            wide_viewport: layer.wide_viewport.into(),
            clip_transform: layer.clip_transform,
            origin: layer.origin,
            offset: layer.offset,
            image_size: layer.image_size,
            graph: std::ptr::null(),
            pixel_transform: layer.pixel_transform,
            more_draws: layer.more_draws.into(),
        }
    }
}

/// A draw of the host's, which it has promised can be called until its frame is recorded.
#[derive(Clone, Copy)]
pub(crate) struct Draw {
    pub callback: unsafe extern "C" fn(*const pp_layer, *mut c_void),
    pub user: *mut c_void,
}

impl Draw {
    pub fn call(self, layer: &Layer, vulkan: pp_vulkan_commands) {
        // SAFETY: the host's promise.
        unsafe { (self.callback)(&pp_layer::new(layer, vulkan), self.user) }
    }

    pub fn call_in_graph(self, layer: &Layer, vulkan: pp_vulkan_commands, handles: &Handles) {
        let layer = pp_layer { graph: std::ptr::from_ref(handles).cast(), ..pp_layer::new(layer, vulkan) };
        // SAFETY: the host's promise.
        unsafe { (self.callback)(&layer, self.user) }
    }
}
