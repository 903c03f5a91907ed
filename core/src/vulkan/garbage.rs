//! Fills what a plan leaves undefined, so that a wrong load or store shows on drivers that keep everything.
//!
//! A fill sits inside the plan's own dependency: it waits for just what the plan waits for, and is waited for
//! by just that, so validation still sees a dependency that is too weak.

use ash::vk;

use super::barriers::Barrier;
use super::device::Device;
use super::resources::Bound;
use super::views::subresource_range;
use crate::format::Format;
use crate::graph::{Accesses, Layout, Stages, State, Subresources, Usage};

/// Brighter than its alpha allows, so it is no premultiplied colour.
const COLOR: [f32; 4] = [1.0, 0.0, 1.0, 0.4];
const DEPTH: vk::ClearDepthStencilValue = vk::ClearDepthStencilValue { depth: 0.37, stencil: 0xA5 };
/// As a float, a NaN.
const WORD: u32 = 0x7FDE_ADBE;

/// Floats get NaN, which is what another image's bytes often are, and which survives a multiplication by 0.
pub(super) fn value(format: Format) -> vk::ClearValue {
    if format.is_color() {
        let float32 = if format.is_float() { [f32::NAN; 4] } else { COLOR };
        vk::ClearValue { color: vk::ClearColorValue { float32 } }
    } else {
        vk::ClearValue { depth_stencil: DEPTH }
    }
}

/// The fills that are to be recorded next.
#[derive(Default)]
pub(super) struct Garbage(Vec<(Bound, Subresources, State)>);

impl Garbage {
    /// Adds a transition that discards contents to `barrier`, with a fill inside it if the resource allows one.
    pub fn add(
        &mut self,
        barrier: &mut Barrier,
        resource: &Bound,
        range: Subresources,
        from: State,
        to: State,
    ) {
        if resource.usage.contains(Usage::TRANSFER_DESTINATION) && !resource.format.is_compressed() {
            barrier.add(resource, range, from, State::TRANSFER_DESTINATION);
            self.0.push((*resource, range, to));
        } else {
            barrier.add(resource, range, from, to);
        }
    }

    /// Adds the fill of an attachment that a render pass has just left in `layout`, and has not stored. If the pass
    /// `resolves_depth`, it has done that where it writes colour.
    pub fn add_unstored(
        &mut self,
        barrier: &mut Barrier,
        resource: &Bound,
        range: Subresources,
        (layout, resolves_depth): (Layout, bool),
    ) {
        if resource.usage.contains(Usage::TRANSFER_DESTINATION) {
            let mut scope = if resource.format.is_color() { State::COLOR } else { State::DEPTH }.scope;
            if resolves_depth {
                scope = scope | State::COLOR.scope;
            }
            if resource.usage.intersects(Usage::INPUT | Usage::SAMPLED) {
                scope.stages |= Stages::FRAGMENT_SHADER;
            }
            // The fill is made visible to nothing: the plan's next dependency has to do that.
            let after = State::new(layout, scope.stages, Accesses::empty());
            self.add(barrier, resource, range, State { layout, scope }, after);
        }
    }

    /// # Safety
    ///
    /// `commands` is recording; outside a render pass and after `barrier` was flushed, if there are fills.
    pub unsafe fn flush(&mut self, barrier: &mut Barrier, device: &Device, commands: vk::CommandBuffer) {
        let layout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;
        for (resource, range, to) in self.0.drain(..) {
            let Bound { image, buffer, format, .. } = resource;
            let ranges = [subresource_range(format, range)];
            // SAFETY: the resource allows transfers and is ready for one; a colour format's value is a colour.
            unsafe {
                if buffer != vk::Buffer::null() {
                    device.raw.cmd_fill_buffer(commands, buffer, 0, vk::WHOLE_SIZE, WORD);
                } else if format.is_color() {
                    device.raw.cmd_clear_color_image(commands, image, layout, &value(format).color, &ranges);
                } else {
                    device.raw.cmd_clear_depth_stencil_image(commands, image, layout, &DEPTH, &ranges);
                }
            }
            barrier.add(&resource, range, State::TRANSFER_DESTINATION, to);
        }
        // SAFETY: the caller's promise.
        unsafe { barrier.flush(device, commands) };
    }
}
