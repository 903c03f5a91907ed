//! Brings texels to the CPU. It waits for the GPU, which only a check may do.

use glow::HasContext;

use super::Gl;
use super::api::Api;
use super::state::Destination;
use crate::draw::ReadBack;

/// How `glReadPixels` lays rows out, each with the value that packs them. ES 2.0 has only the first.
const PACKING: [(u32, i32); 4] = [
    (glow::PACK_ALIGNMENT, 4),
    (glow::PACK_ROW_LENGTH, 0),
    (glow::PACK_SKIP_ROWS, 0),
    (glow::PACK_SKIP_PIXELS, 0),
];

impl Gl {
    /// None if the image has no framebuffer, which preparing the job has ruled out.
    #[cold]
    pub(super) fn read_texels(&mut self, read_back: &ReadBack) -> Option<Vec<u8>> {
        let (from, area) = (self.surface(self.prepared.images[read_back.from.index()]).ok()?, read_back.area);
        self.state.aim(&self.api, Destination::new(from.framebuffer, from.size, area));
        let (api, mut bytes) = (&self.api, vec![0; read_back.bytes()]);
        let (width, height, pixels) =
            (area.width as i32, area.height as i32, glow::PixelPackData::Slice(Some(&mut bytes)));
        // SAFETY: the context is current, and packed rows of the area fill the slice exactly.
        with_packed_rows(api, || unsafe {
            api.read_pixels(area.x, area.y, width, height, glow::RGBA, glow::UNSIGNED_BYTE, pixels)
        });
        Some(bytes)
    }
}

/// Calls `read` with no pack buffer and with nothing between rows, and puts the host's settings back.
fn with_packed_rows(api: &Api, read: impl FnOnce()) {
    let settings = &PACKING[..if api.has.pack_subimages { PACKING.len() } else { 1 }];
    // SAFETY: the context is current, and has each setting that is named.
    unsafe {
        let buffer = api
            .has
            .pixel_buffers
            .then(|| api.get_parameter_buffer(glow::PIXEL_PACK_BUFFER_BINDING))
            .flatten();
        let found = Vec::from_iter(settings.iter().map(|&(name, _)| (name, api.get_parameter_i32(name))));
        let apply = |settings: &[(u32, i32)], bound| {
            settings.iter().for_each(|&(name, value)| api.pixel_store_i32(name, value));
            if buffer.is_some() {
                api.bind_buffer(glow::PIXEL_PACK_BUFFER, bound);
            }
        };
        apply(settings, None);
        read();
        apply(&found, buffer);
    }
}
