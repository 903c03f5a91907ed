//! The library's own draws: the hot loop, which binds only what changes.

use ash::vk;

use super::device::Device;
use super::pipelines::{Compiled, Handles};
use super::prepare::{Batch, Prepared};
use super::uniforms::Ring;
use crate::draw::{Draws, Quad};
use crate::geometry::PixelRect;
use crate::shader::InstanceLayout;

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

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

    /// Returns the number of draw calls.
    ///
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
    ) -> u32 {
        let raw = &device.raw;
        let mut first = (quads.as_ptr().addr() - draws.quads.as_ptr().addr()) / size_of::<Quad>();
        let end = first + quads.len();
        let values: &[u8] = bytemuck::cast_slice(&draws.uniforms);
        let (mapped, mut calls) = (ring.memory.bytes(), 0);

        if !std::mem::replace(&mut self.bound.corners, true) {
            // SAFETY: the ring's buffer starts with the corners.
            unsafe { raw.cmd_bind_vertex_buffers(commands, 0, &[ring.buffer.raw()], &[0]) };
        }
        while first < end {
            let Batch { quads, instanced, bytes, textures } = prepared.batches[first];
            let quads = &draws.quads[first..][..quads as usize];
            first += quads.len();
            let mut offset = prepared.uniform_offset;
            prepared.uniform_offset += bytes;
            let pipeline = &prepared.pipelines[quads[0].pipeline as usize];
            let instanced = pipeline.instanced.as_ref().filter(|_| instanced);
            let handles = instanced.map(|(handles, _)| handles).or(pipeline.plain.as_ref());
            let handles = handles.expect("a batch is of a form that its pipeline has");
            // SAFETY: the caller's promise.
            unsafe { self.set_state(raw, commands, pipeline, handles, &quads[0]) };
            let new_textures =
                pipeline.textures > 0 && std::mem::replace(&mut self.bound.textures, textures) != textures;
            let sets = [ring.set, textures];
            let mut sets = &sets[..1 + usize::from(new_textures)];
            if let Some((_, layout)) = instanced {
                let mut offsets = [offset; 2];
                if !layout.shared.is_empty() {
                    write_uniforms(
                        pipeline,
                        &values[quads[0].uniforms as usize * 4..],
                        &mut mapped[offset as usize..],
                    );
                    offsets[1] += pipeline.fragment_offset;
                    offset += pipeline.stride;
                }
                write_records(layout, draws, quads, &mut mapped[offset as usize..]);
                // SAFETY: as below; and the ring has a record for each instance at that offset.
                unsafe {
                    raw.cmd_bind_descriptor_sets(commands, GRAPHICS, pipeline.layout, 0, sets, &offsets);
                    raw.cmd_bind_vertex_buffers(commands, 1, &[ring.buffer.raw()], &[offset.into()]);
                    raw.cmd_draw(commands, 4, quads.len() as u32, 0, 0);
                }
                calls += 1;
                continue;
            }
            calls += quads.len() as u32;
            for quad in quads {
                write_uniforms(
                    pipeline,
                    &values[quad.uniforms as usize * 4..],
                    &mut mapped[offset as usize..],
                );
                let offsets = [offset, offset + pipeline.fragment_offset];
                // SAFETY: the caller's promise. The ring has a whole window after any offset within it.
                unsafe {
                    raw.cmd_bind_descriptor_sets(commands, GRAPHICS, pipeline.layout, 0, sets, &offsets);
                    raw.cmd_draw(commands, 4, 1, 0, 0);
                }
                (sets, offset) = (&sets[..1], offset + pipeline.stride);
            }
        }
        calls
    }

    /// Sets all that a quad needs, but for its descriptors.
    ///
    /// # Safety
    ///
    /// `commands` is recording in this subpass, which `pipeline` was made for.
    unsafe fn set_state(
        &mut self,
        raw: &ash::Device,
        commands: vk::CommandBuffer,
        pipeline: &Compiled,
        handles: &Handles,
        quad: &Quad,
    ) {
        const BOTH_FACES: vk::StencilFaceFlags = vk::StencilFaceFlags::FRONT_AND_BACK;
        let (bound, handle) = (&mut self.bound, handles[usize::from(self.hosted)]);
        // SAFETY: the caller's promise.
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
        }
    }
}

/// Copies a quad's vertex and fragment vectors, each to its aligned place.
fn write_uniforms(pipeline: &Compiled, values: &[u8], place: &mut [u8]) {
    let [vertex, fragment, gap_end] =
        [pipeline.vertex_bytes, pipeline.fragment_bytes, pipeline.fragment_offset]
            .map(|bytes| bytes as usize);
    if gap_end == vertex {
        place[..vertex + fragment].copy_from_slice(&values[..vertex + fragment]);
    } else {
        place[..vertex].copy_from_slice(&values[..vertex]);
        place[gap_end..][..fragment].copy_from_slice(&values[vertex..][..fragment]);
    }
}

/// Copies each quad's record, one after another.
fn write_records(layout: &InstanceLayout, draws: &Draws, quads: &[Quad], place: &mut [u8]) {
    let mut written = 0;
    for quad in quads {
        for run in &layout.carried {
            let bytes: &[u8] = bytemuck::cast_slice(&draws.floats_of(quad)[run.clone()]);
            place[written..][..bytes.len()].copy_from_slice(bytes);
            written += bytes.len();
        }
    }
}
