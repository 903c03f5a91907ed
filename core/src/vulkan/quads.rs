//! The library's own draws: the hot loop, which binds only what changes.

use std::ops::Range;

use ash::vk;

use super::device::Device;
use super::pipelines::{Compiled, Handles};
use super::prepare::{Batch, Prepared, batches};
use super::uniforms::Ring;
use crate::draw::{Draws, Run};
use crate::geometry::PixelRect;

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// What the command buffer is known to have bound. The default knows nothing.
#[derive(Default)]
struct Bound {
    corners: bool,
    pipeline: vk::Pipeline,
    textures: vk::DescriptorSet,
    /// The bits of that of a viewport which covers the attachments.
    depth: Option<u32>,
    scissor: Option<PixelRect>,
    stencil: Option<[u8; 2]>,
}

/// Where quads go: their commands, and their values from an offset of the ring on.
struct Destination<'a> {
    device: &'a Device,
    commands: vk::CommandBuffer,
    ring: &'a mut Ring,
    offset: u32,
}

/// A run, with its pipeline and its textures.
type PreparedRun<'a> = (&'a Run, &'a Compiled, vk::DescriptorSet);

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
    /// `commands` is recording in that subpass. `runs` are indices of `draws.runs` that belong to it, and
    /// `prepared` and `ring` are as preparing those draws left them.
    #[inline(always)]
    pub unsafe fn draw(
        &mut self,
        device: &Device,
        commands: vk::CommandBuffer,
        prepared: &mut Prepared,
        ring: &mut Ring,
        draws: &Draws,
        runs: Range<usize>,
    ) -> u32 {
        if !std::mem::replace(&mut self.bound.corners, true) {
            // SAFETY: the ring's buffer starts with the corners.
            unsafe { device.raw.cmd_bind_vertex_buffers(commands, 0, &[ring.buffer.raw()], &[0]) };
        }
        let mut out = Destination { device, commands, ring, offset: prepared.uniform_offset };
        // SAFETY: the caller's promise.
        let calls = runs.map(|index| unsafe { self.draw_run(&mut out, prepared, draws, index) }).sum();
        prepared.uniform_offset = out.offset;
        calls
    }

    /// The same for one run.
    #[inline(never)]
    unsafe fn draw_run(
        &mut self,
        out: &mut Destination<'_>,
        prepared: &Prepared,
        draws: &Draws,
        index: usize,
    ) -> u32 {
        let run = &draws.runs[index];
        let (pipeline, textures) = (prepared.pipeline(run), prepared.textures[index]);
        // SAFETY: the caller's promise.
        unsafe {
            match pipeline.is_plain(run.quads) {
                true => self.draw_plain(out, (run, pipeline, textures), draws.floats_of(run)),
                false => self.draw_batches(out, (run, pipeline, textures), draws),
            }
        }
    }

    /// Draws each of the quads with these floats, which are of this run, and returns their number.
    ///
    /// # Safety
    ///
    /// As for [`Self::draw`].
    #[inline(always)]
    unsafe fn draw_plain(
        &mut self,
        out: &mut Destination<'_>,
        (run, pipeline, textures): PreparedRun<'_>,
        mut floats: &[f32],
    ) -> u32 {
        let (raw, mut calls) = (&out.device.raw, 0);
        let handles = pipeline.plain.as_ref().expect("quads are drawn in a form that their pipeline has");
        // SAFETY: the caller's promise.
        unsafe { self.set_state(raw, out.commands, pipeline, handles, run) };
        while let Some(quad) = floats.split_off(..run.stride as usize) {
            let offsets = [out.offset, out.offset + pipeline.fragment_offset];
            write_uniforms(pipeline, quad, &mut out.ring.memory.bytes()[out.offset as usize..]);
            // SAFETY: the caller's promise. The ring has a whole window after any offset within it.
            unsafe {
                self.bind_sets(out, pipeline, textures, offsets);
                raw.cmd_draw(out.commands, 4, 1, 0, 0);
            }
            (out.offset, calls) = (out.offset + pipeline.stride, calls + 1);
        }
        calls
    }

    /// Draws a run, of which some quads may be instances, and returns the number of draw calls.
    ///
    /// # Safety
    ///
    /// As for [`Self::draw`].
    #[inline(never)]
    unsafe fn draw_batches(
        &mut self,
        out: &mut Destination<'_>,
        prepared: PreparedRun<'_>,
        draws: &Draws,
    ) -> u32 {
        let ((run, pipeline, textures), device, mut calls) = (prepared, out.device, 0);
        let alignment = device.limits.min_uniform_buffer_offset_alignment;
        for Batch { quads, floats, instanced, bytes } in batches(draws, run, pipeline, alignment) {
            let Some((handles, layout)) = instanced else {
                // SAFETY: the caller's promise.
                calls += unsafe { self.draw_plain(out, prepared, floats) };
                continue;
            };
            let (mut offsets, mut records, mapped) = ([out.offset; 2], out.offset, out.ring.memory.bytes());
            if !layout.shared.is_empty() {
                write_uniforms(pipeline, floats, &mut mapped[out.offset as usize..]);
                offsets[1] += pipeline.fragment_offset;
                records += pipeline.stride;
            }
            layout.write_records(floats, run.stride as usize, &mut mapped[records as usize..]);
            // SAFETY: the caller's promise. The ring has a whole window after any offset within it, and a record for each
            // instance from `records` on.
            unsafe {
                self.set_state(&device.raw, out.commands, pipeline, handles, run);
                self.bind_sets(out, pipeline, textures, offsets);
                device.raw.cmd_bind_vertex_buffers(
                    out.commands,
                    1,
                    &[out.ring.buffer.raw()],
                    &[records.into()],
                );
                device.raw.cmd_draw(out.commands, 4, quads, 0, 0);
            }
            // The job's bytes are reserved, so they are within the ring's limit.
            (out.offset, calls) = (out.offset + bytes as u32, calls + 1);
        }
        calls
    }

    /// Binds the ring at these offsets, and the textures unless they are bound.
    ///
    /// # Safety
    ///
    /// The commands are recording, and the ring has a whole window after each offset.
    #[inline(always)]
    unsafe fn bind_sets(
        &mut self,
        out: &Destination<'_>,
        pipeline: &Compiled,
        textures: vk::DescriptorSet,
        offsets: [u32; 2],
    ) {
        let is_new =
            pipeline.textures > 0 && std::mem::replace(&mut self.bound.textures, textures) != textures;
        let sets = &[out.ring.set, textures][..1 + usize::from(is_new)];
        // SAFETY: the caller's promise.
        unsafe {
            out.device.raw.cmd_bind_descriptor_sets(
                out.commands,
                GRAPHICS,
                pipeline.layout,
                0,
                sets,
                &offsets,
            )
        };
    }

    /// Sets all that a run needs, but for its descriptors.
    ///
    /// # Safety
    ///
    /// `commands` is recording in this subpass, which `pipeline` was made for.
    #[inline(always)]
    unsafe fn set_state(
        &mut self,
        raw: &ash::Device,
        commands: vk::CommandBuffer,
        pipeline: &Compiled,
        handles: &Handles,
        run: &Run,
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
            if bound.depth != Some(run.depth.to_bits()) {
                let (width, height, depth) = (self.size[0] as f32, self.size[1] as f32, run.depth);
                let viewport =
                    vk::Viewport { x: 0.0, y: 0.0, width, height, min_depth: depth, max_depth: depth };
                raw.cmd_set_viewport(commands, 0, &[viewport]);
                bound.depth = Some(depth.to_bits());
            }
            if bound.scissor != Some(run.scissor) {
                raw.cmd_set_scissor(commands, 0, &[run.scissor.into()]);
                bound.scissor = Some(run.scissor);
            }
            if pipeline.tests_stencil && bound.stencil != Some(run.stencil) {
                raw.cmd_set_stencil_reference(commands, BOTH_FACES, run.stencil[0].into());
                raw.cmd_set_stencil_compare_mask(commands, BOTH_FACES, run.stencil[1].into());
                bound.stencil = Some(run.stencil);
            }
        }
    }
}

/// Copies a quad's vertex and fragment vectors, each to its aligned place.
#[inline(always)]
fn write_uniforms(pipeline: &Compiled, floats: &[f32], place: &mut [u8]) {
    let values: &[u8] = bytemuck::cast_slice(floats);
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
