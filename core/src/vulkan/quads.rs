//! The library's own draws: the hot loop, which binds only what changes.

use ash::vk;

use super::device::Device;
use super::prepare::Prepared;
use super::uniforms::Ring;
use crate::draw::{Draws, Quad};
use crate::geometry::PixelRect;

/// What the command buffer is known to have bound. The default knows nothing.
#[derive(Default)]
struct Bound {
    corners: bool,
    pipeline: vk::Pipeline,
    textures: vk::DescriptorSet,
    /// That of a viewport which covers the attachments.
    depth: Option<f32>,
    scissor: Option<PixelRect>,
    stencil: Option<[u8; 2]>,
}

/// Draws quads into one subpass.
#[derive(Default)]
pub(super) struct QuadRecorder {
    size: [u32; 2],
    /// Whether the host began the render pass.
    hosted: bool,
    bound: Bound,
}

impl QuadRecorder {
    pub fn new(size: [u32; 2], hosted: bool) -> Self {
        Self { size, hosted, bound: Bound::default() }
    }

    pub fn forget_state(&mut self) {
        self.bound = Bound::default();
    }

    /// # Safety
    ///
    /// `commands` is recording in that subpass. `quads` is a run of `draws.quads` that belongs to it, and
    /// `prepared` and `ring` are as preparing those draws left them.
    pub unsafe fn draw(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        prepared: &mut Prepared,
        ring: &mut Ring,
        draws: &Draws,
        quads: &[Quad],
    ) {
        const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
        const BOTH_FACES: vk::StencilFaceFlags = vk::StencilFaceFlags::FRONT_AND_BACK;
        let (raw, bound) = (&device.raw, &mut self.bound);
        let first = (quads.as_ptr().addr() - draws.quads.as_ptr().addr()) / size_of::<Quad>();
        let values: &[u8] = bytemuck::cast_slice(&draws.uniforms);
        let mapped = ring.memory.bytes();

        if !std::mem::replace(&mut bound.corners, true) {
            // SAFETY: the ring's buffer starts with the corners.
            unsafe { raw.cmd_bind_vertex_buffers(commands, 0, &[ring.buffer.raw()], &[0]) };
        }
        for (quad, &textures) in quads.iter().zip(&prepared.sets[first..]) {
            let pipeline = &prepared.pipelines[quad.pipeline as usize];
            let offsets = [prepared.uniform_offset, prepared.uniform_offset + pipeline.fragment_offset];
            prepared.uniform_offset += pipeline.stride;
            let (vertex, rest) =
                values[quad.uniforms as usize * 4..].split_at(pipeline.vertex_bytes as usize);
            let fragment = &rest[..pipeline.fragment_bytes as usize];
            mapped[offsets[0] as usize..][..vertex.len()].copy_from_slice(vertex);
            mapped[offsets[1] as usize..][..fragment.len()].copy_from_slice(fragment);

            let handle = pipeline.handles[usize::from(self.hosted)];
            let new_textures = pipeline.textures > 0 && textures != bound.textures;
            if new_textures {
                bound.textures = textures;
            }
            // SAFETY: the caller's promise. The ring has a whole window after any offset within it.
            unsafe {
                if handle != bound.pipeline {
                    raw.cmd_bind_pipeline(commands, GRAPHICS, handle);
                    // A pipeline with no stencil test overwrites that state.
                    (bound.pipeline, bound.stencil) = (handle, None);
                }
                if bound.depth != Some(quad.depth) {
                    let ([width, height], depth) = (self.size.map(|side| side as f32), quad.depth);
                    let viewport =
                        vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth: depth, max_depth: depth };
                    raw.cmd_set_viewport(commands, 0, &[viewport]);
                    bound.depth = Some(depth);
                }
                if bound.scissor != Some(quad.scissor) {
                    raw.cmd_set_scissor(commands, 0, &[quad.scissor.into()]);
                    bound.scissor = Some(quad.scissor);
                }
                if pipeline.tests_stencil && bound.stencil != Some(quad.stencil) {
                    raw.cmd_set_stencil_reference(commands, BOTH_FACES, quad.stencil[0].into());
                    raw.cmd_set_stencil_compare_mask(commands, BOTH_FACES, quad.stencil[1].into());
                    bound.stencil = Some(quad.stencil);
                }
                let sets = &[ring.set, textures][..1 + usize::from(new_textures)];
                raw.cmd_bind_descriptor_sets(commands, GRAPHICS, pipeline.layout, 0, sets, &offsets);
                raw.cmd_draw(commands, 4, 1, 0, 0);
            }
        }
    }
}
