//! Render passes, in an API that has none: clears, invalidations and blits.

use arrayvec::ArrayVec;
use glow::HasContext;

use super::api::Api;
use super::format::{attachment_points, is_srgb};
use super::state::{Destination, HostState, Setting};
use crate::backend::Workarounds;
use crate::draw::Clear;
use crate::format::{Format, LayerFormat};
use crate::geometry::PixelRect;
use crate::graph::Load;

const GARBAGE: Clear = Clear { color: [1.0, 0.2, 0.9, 0.7], depth: 0.37, stencil: 0x5a };

/// What happens to one attachment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Treatment {
    pub format: Format,
    pub load: Load,
    /// None of it is of value before the pass, outside the pass's area either.
    pub undefined: bool,
    /// None of it is of value afterwards.
    pub dropped: bool,
}

/// A render pass with all its objects found. It needs nothing of its job.
#[derive(Clone, Debug, Default)]
pub(super) struct Pass {
    pub framebuffer: u32,
    pub size: [u32; 2],
    pub area: PixelRect,
    pub format: LayerFormat,
    pub attachments: ArrayVec<Treatment, 2>,
    /// The framebuffer that its colour is resolved into.
    pub resolve: Option<u32>,
    /// On ANGLE: a later pass of the job has the same framebuffer.
    pub is_reused: bool,
    /// It draws into an image of the host's.
    pub is_root: bool,
}

impl Pass {
    pub fn destination(&self, scissor: PixelRect) -> Destination {
        Destination::new(self.framebuffer, self.size, scissor)
    }

    pub fn begin(&self, api: &Api, state: &mut HostState, clear: &Clear, garbage: bool) {
        // A tiler would otherwise load the tiles that a scissored clear leaves alone.
        self.discard(api, state, |attachment| attachment.undefined, garbage);
        if garbage {
            self.fill(api, state, self.area, &GARBAGE, |attachment| attachment.load == Load::Discard);
        }
        // Garbage has to stay around the area, to show up whatever reads there.
        let area = if garbage { self.area } else { self.area_to_clear() };
        self.fill(api, state, area, clear, |attachment| attachment.load == Load::Clear);
    }

    /// Drivers have a fast way to clear a whole image, and draw a quad to clear a part. So all is cleared, unless the
    /// rest is of value, or so large that a tiler would lose more by storing it.
    fn area_to_clear(&self) -> PixelRect {
        let texels = |area: PixelRect| u64::from(area.width) * u64::from(area.height);
        let is_spare = self.attachments.iter().all(|attachment| attachment.undefined);
        if is_spare && 2 * texels(self.area) >= texels(whole(self.size)) {
            whole(self.size)
        } else {
            self.area
        }
    }

    pub fn end(&self, api: &Api, state: &mut HostState, garbage: bool) {
        if let Some(resolve) = self.resolve {
            let from = Surface { framebuffer: self.framebuffer, size: self.size, format: self.format.color };
            blit(api, state, &from, self.area, resolve, [self.area.x, self.area.y]);
            if self.is_reused || garbage && api.needs(Workarounds::END_PASS_AFTER_RESOLVE) {
                // ANGLE puts the resolve off until its Vulkan render pass ends, yet goes on in that render pass if
                // the framebuffer is drawn to next, so the resolve gets what came later. A second one ends the pass.
                let pixel =
                    PixelRect { width: self.area.width.min(1), height: self.area.height.min(1), ..self.area };
                blit(api, state, &from, pixel, resolve, [pixel.x, pixel.y]);
            }
        }
        let is_invalidated: fn(&Treatment) -> bool = match api.needs(Workarounds::PAIRED_INVALIDATE) {
            true => |attachment| attachment.dropped && attachment.undefined,
            false => |attachment| attachment.dropped,
        };
        self.discard(api, state, is_invalidated, garbage);
    }

    fn discard(&self, api: &Api, state: &mut HostState, chosen: fn(&Treatment) -> bool, garbage: bool) {
        if garbage {
            return self.fill(api, state, whole(self.size), &GARBAGE, chosen);
        }
        let chosen = self.attachments.iter().filter(|attachment| chosen(attachment));
        let points: ArrayVec<u32, 3> =
            chosen.flat_map(|attachment| attachment_points(attachment.format)).copied().collect();
        if api.has.invalidate && !api.needs(Workarounds::NO_INVALIDATE) && !points.is_empty() {
            state.aim(api, self.destination(self.area));
            // SAFETY: the context is current and has the call. The framebuffer is an object, whose points these are.
            unsafe { api.invalidate_framebuffer(glow::FRAMEBUFFER, &points) };
        }
    }

    fn fill(
        &self,
        api: &Api,
        state: &mut HostState,
        area: PixelRect,
        with: &Clear,
        chosen: fn(&Treatment) -> bool,
    ) {
        let formats = self.attachments.iter().filter(|attachment| chosen(attachment));
        clear(api, state, self.destination(area), formats.map(|attachment| attachment.format), with);
    }
}

/// A colour image, as a framebuffer.
#[derive(Clone, Copy, Debug)]
pub(super) struct Surface {
    pub framebuffer: u32,
    pub size: [u32; 2],
    pub format: Format,
}

impl Surface {
    /// Makes it all transparent, or garbage.
    pub fn wipe(&self, api: &Api, state: &mut HostState, garbage: bool) {
        let destination = Destination::new(self.framebuffer, self.size, whole(self.size));
        clear(api, state, destination, [self.format], &if garbage { GARBAGE } else { Clear::default() });
    }
}

fn whole([width, height]: [u32; 2]) -> PixelRect {
    PixelRect::new(0, 0, width, height)
}

/// Sets what clears, blits and draws alike need in order to write colours of `format` as they are.
pub(super) fn write_plainly(api: &Api, state: &mut HostState, format: Format) {
    state.set(api, Setting::ColorMask, [1; 4]);
    state.enable(api, glow::DITHER, false);
    // ES has it on from the start, and it does nothing to the other formats there.
    if api.has.srgb_switch && (is_srgb(format) || !api.version.es) {
        state.enable(api, glow::FRAMEBUFFER_SRGB, is_srgb(format));
    }
    if api.has.rasterizer_discard {
        state.enable(api, glow::RASTERIZER_DISCARD, false);
    }
}

fn clear(
    api: &Api,
    state: &mut HostState,
    destination: Destination,
    formats: impl IntoIterator<Item = Format>,
    with: &Clear,
) {
    let mut buffers = 0;
    for format in formats {
        // Some state is told relative to the framebuffer, so that is bound first.
        state.aim(api, destination);
        if format.is_color() {
            write_plainly(api, state, format);
            state.set(api, Setting::ClearColor, with.color.map(f32::to_bits));
            buffers |= glow::COLOR_BUFFER_BIT;
        } else if api.has.rasterizer_discard {
            state.enable(api, glow::RASTERIZER_DISCARD, false);
        }
        if format.has_depth() {
            state.set(api, Setting::DepthMask, [1]);
            state.set(api, Setting::ClearDepth, [with.depth.to_bits()]);
            buffers |= glow::DEPTH_BUFFER_BIT;
        }
        if format.has_stencil() {
            state.set(api, Setting::StencilMask(glow::FRONT), [0xff]);
            state.set(api, Setting::ClearStencil, [with.stencil.into()]);
            buffers |= glow::STENCIL_BUFFER_BIT;
        }
    }
    if buffers != 0 {
        // SAFETY: the context is current.
        unsafe { api.clear(buffers) };
    }
}

/// Copies `area` to `offset` in the framebuffer `to`, resolving it if it is multisampled.
pub(super) fn blit(
    api: &Api,
    state: &mut HostState,
    from: &Surface,
    area: PixelRect,
    to: u32,
    [x, y]: [i32; 2],
) {
    let destination = Destination::new(to, from.size, PixelRect { x, y, ..area });
    state.aim(api, Destination { framebuffers: [to, from.framebuffer], ..destination });
    write_plainly(api, state, from.format);
    let (width, height) = (area.width as i32, area.height as i32);
    // SAFETY: the context is current, and blits are prepared only if it has them.
    unsafe {
        api.blit_framebuffer(
            area.x,
            area.y,
            area.x + width,
            area.y + height,
            x,
            y,
            x + width,
            y + height,
            glow::COLOR_BUFFER_BIT,
            glow::NEAREST,
        );
    }
}
