//! Render targets of one size, with the barriers and the render passes between them.

use std::rc::Rc;

use anyhow::Result;
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use ppgraph_host::{Gpu, Owned, RenderPassDesc, Texture};

#[derive(Clone, Copy)]
struct State(Stage, Access, Layout);

const DRAWN: State = State(
    Stage::COLOR_ATTACHMENT_OUTPUT,
    Access::from_raw(Access::COLOR_ATTACHMENT_READ.as_raw() | Access::COLOR_ATTACHMENT_WRITE.as_raw()),
    Layout::COLOR_ATTACHMENT_OPTIMAL,
);
const SAMPLED: State = State(Stage::FRAGMENT_SHADER, Access::SHADER_READ, Layout::SHADER_READ_ONLY_OPTIMAL);
const COPIED: State = State(Stage::TRANSFER, Access::TRANSFER_READ, Layout::TRANSFER_SRC_OPTIMAL);

/// What a pass starts with.
#[derive(Clone, Copy)]
pub enum Start {
    Kept,
    Cleared([f32; 4]),
    Discarded,
}

struct Surface {
    framebuffer: Owned<vk::Framebuffer>,
    texture: Texture,
    image: vk::Image,
    state: State,
}

pub struct Canvas {
    surfaces: Vec<Surface>,
    /// In the order of [`Start`].
    passes: [Owned<vk::RenderPass>; 3],
    area: vk::Rect2D,
    gpu: Rc<Gpu>,
}

impl Canvas {
    pub fn new(gpu: &Rc<Gpu>, size: [u32; 2], surfaces: usize) -> Result<Self> {
        use vk::AttachmentLoadOp as Load;
        let [width, height] = size;
        let pass = |load| gpu.render_pass(&RenderPassDesc::new(Default::default(), load));
        let passes = [pass(Load::LOAD)?, pass(Load::CLEAR)?, pass(Load::DONT_CARE)?];
        let surface = |_| {
            let texture = Texture::target(gpu, size)?;
            // SAFETY: the view has this size and the pass's format.
            let framebuffer = unsafe { gpu.framebuffer(*passes[0], &[texture.info.view], size) }?;
            Ok(Surface { framebuffer, image: texture.info.image, texture, state: COPIED })
        };
        let surfaces = (0..surfaces).map(surface).collect::<Result<_>>()?;
        Ok(Self { surfaces, passes, area: vk::Extent2D { width, height }.into(), gpu: Rc::clone(gpu) })
    }

    pub fn texture(&self, surface: usize) -> &Texture {
        &self.surfaces[surface].texture
    }

    /// Records one barrier call, and a render pass over all of `target` in which `draw` may sample `source`.
    ///
    /// # Safety
    ///
    /// `commands` is recording, outside any render pass, and will be submitted. What is kept or sampled has been
    /// drawn to.
    pub unsafe fn pass(
        &mut self,
        commands: vk::CommandBuffer,
        (target, start): (usize, Start),
        source: Option<usize>,
        draw: impl FnOnce(),
    ) {
        let (pass, float32) = match start {
            Start::Kept => (0, [0.0; 4]),
            Start::Cleared(color) => (1, color),
            Start::Discarded => (2, [0.0; 4]),
        };
        if pass != 0 {
            self.surfaces[target].state.2 = Layout::UNDEFINED;
        }
        let clears = [vk::ClearValue { color: vk::ClearColorValue { float32 } }];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*self.passes[pass])
            .framebuffer(*self.surfaces[target].framebuffer)
            .render_area(self.area)
            .clear_values(if pass == 1 { &clears } else { &[] });
        let vk::Extent2D { width, height } = self.area.extent;
        let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
        // SAFETY: the caller's promise.
        unsafe {
            match source {
                Some(source) => self.barrier(commands, [(target, DRAWN), (source, SAMPLED)]),
                None => self.barrier(commands, [(target, DRAWN)]),
            }
            let device = self.gpu.device();
            device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE);
            device.cmd_set_viewport(commands, 0, &[viewport]);
            device.cmd_set_scissor(commands, 0, &[self.area]);
            draw();
            device.cmd_end_render_pass(commands);
        }
    }

    /// Leaves `target` ready to be copied from.
    ///
    /// # Safety
    ///
    /// As for [`Canvas::pass`].
    pub unsafe fn finish(&mut self, commands: vk::CommandBuffer, target: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.barrier(commands, [(target, COPIED)]) }
    }

    unsafe fn barrier<const N: usize>(&mut self, commands: vk::CommandBuffer, changes: [(usize, State); N]) {
        let (mut before, mut after) = (Stage::empty(), Stage::empty());
        let whole = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let barriers = changes.map(|(surface, to)| {
            let Surface { image, state, .. } = &mut self.surfaces[surface];
            let from = std::mem::replace(state, to);
            (before, after) = (before | from.0, after | to.0);
            vk::ImageMemoryBarrier {
                src_access_mask: from.1 & Access::COLOR_ATTACHMENT_WRITE,
                dst_access_mask: to.1,
                old_layout: from.2,
                new_layout: to.2,
                image: *image,
                subresource_range: whole.level_count(1).layer_count(1),
                ..Default::default()
            }
        });
        let (device, flags) = (self.gpu.device(), vk::DependencyFlags::empty());
        // SAFETY: the states are those that the commands so far leave.
        unsafe { device.cmd_pipeline_barrier(commands, before, after, flags, &[], &[], &barriers) }
    }
}
