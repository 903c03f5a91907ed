//! The library's own draws.

use std::num::NonZeroU32;

use arrayvec::ArrayVec;
use glow::HasContext;

use super::api::Api;
use super::images::{Image, Sampling, Storage, no_name};
use super::programs::Linked;
use super::state::{HostState, Setting, comparison_to_gl};
use super::vertices::Vertices;
use crate::chain::StencilTest;
use crate::draw::{BlendFactors, Filter, PipelineState, Run};
use crate::error::Result;
use crate::shader::{InstanceLayout, MAX_TEXTURES};

const SAMPLING_NAMES: [u32; 4] =
    [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER, glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T];
const ALPHA_TEST: u32 = 0x0BC0;
const POLYGON_STIPPLE: u32 = 0x0B42;

/// Each way to sample, at twice `nearest` plus `repeat`.
const SAMPLINGS: [Sampling; 4] = {
    let (linear, nearest) = (glow::LINEAR as i32, glow::NEAREST as i32);
    let (clamp, repeat) = (glow::CLAMP_TO_EDGE as i32, glow::REPEAT as i32);
    [
        [linear, linear, clamp, clamp],
        [linear, linear, repeat, repeat],
        [nearest, nearest, clamp, clamp],
        [nearest, nearest, repeat, repeat],
    ]
};

/// A texture of the host's whose parameters are changed, where there are no sampler objects.
struct Resampled {
    texture: NonZeroU32,
    host: Sampling,
    now: Sampling,
}

pub(super) struct Quads {
    vertices: Vertices,
    /// Room to put the records of an instanced draw together.
    records: Vec<f32>,
    /// One for each of [`SAMPLINGS`], or none.
    samplers: ArrayVec<glow::NativeSampler, 4>,
    /// What all quads need has been set since the host last had control.
    ready: bool,
    /// The program that has been put in use since then.
    program: Option<glow::NativeProgram>,
    resampled: ArrayVec<Resampled, { 2 * MAX_TEXTURES }>,
}

impl Quads {
    pub fn new(api: &Api) -> Result<Self> {
        let vertices = Vertices::new(api)?;
        // SAFETY: the context is current, and has each kind of object that is made.
        unsafe {
            let mut samplers = ArrayVec::new();
            for sampling in SAMPLINGS.iter().filter(|_| api.has.samplers) {
                let sampler = api.create_sampler().map_err(no_name)?;
                for (name, value) in SAMPLING_NAMES.into_iter().zip(*sampling) {
                    api.sampler_parameter_i32(sampler, name, value);
                }
                samplers.push(sampler);
            }
            Ok(Self {
                vertices,
                records: Vec::new(),
                samplers,
                ready: false,
                program: None,
                resampled: ArrayVec::new(),
            })
        }
    }

    pub fn delete(&self, api: &Api) {
        self.vertices.delete(api);
        // SAFETY: the context is current, and the objects are the library's.
        unsafe {
            self.samplers.iter().for_each(|sampler| api.delete_sampler(*sampler));
        }
    }

    /// Sets the corners as vertices, and switches off whatever of the host's would drop or change a fragment.
    pub fn begin(&mut self, api: &Api, state: &mut HostState) {
        if std::mem::replace(&mut self.ready, true) {
            return;
        }
        state.enable(api, glow::CULL_FACE, false);
        if !api.version.es {
            state.set(api, Setting::PolygonMode, [glow::FILL; 2]);
            let clip_distances = glow::CLIP_DISTANCE0..glow::CLIP_DISTANCE0 + api.has.clip_distances;
            for capability in clip_distances.chain([glow::COLOR_LOGIC_OP, glow::POLYGON_SMOOTH]) {
                state.enable(api, capability, false);
            }
        }
        if api.has.fixed_function {
            state.enable(api, ALPHA_TEST, false);
            state.enable(api, POLYGON_STIPPLE, false);
        }
        self.vertices.begin(api, state);
    }

    pub fn use_program(&mut self, api: &Api, state: &mut HostState, program: &Linked) {
        if self.program.replace(program.name) != Some(program.name) {
            state.set(api, Setting::Program, [program.name.0.get()]);
        }
    }

    /// Draws quads in one call of the instanced form that is in use. Each has `stride` of `floats`, and they agree in what
    /// `layout` shares.
    pub fn draw_instances(
        &mut self,
        api: &Api,
        state: &mut HostState,
        layout: &InstanceLayout,
        floats: &[f32],
        stride: usize,
    ) {
        let (quads, floats_each) = (floats.len() / stride, 4 * layout.attributes as usize);
        self.records.resize(self.records.len().max(quads * floats_each), 0.0);
        let records = &mut self.records[..quads * floats_each];
        layout.write_records(floats, stride, bytemuck::cast_slice_mut(records));
        self.vertices.set_records(api, state, records, layout.attributes);
        // SAFETY: the context is current and has instancing, and the buffers hold four corners and these records.
        unsafe { api.draw_arrays_instanced(glow::TRIANGLE_STRIP, 0, 4, quads as i32) };
    }

    /// Undoes what `state` does not know of. That has to be given back next.
    pub fn give_back(&mut self, api: &Api, state: &mut HostState) {
        (self.ready, self.program) = (false, None);
        self.restore_sampling(api, state);
        self.vertices.give_back(api, state);
    }

    /// Comes before each quad's textures are bound.
    pub fn make_room(&mut self, api: &Api, state: &mut HostState) {
        if self.resampled.remaining_capacity() < MAX_TEXTURES {
            self.restore_sampling(api, state);
        }
    }

    pub fn bind(
        &mut self,
        api: &Api,
        state: &mut HostState,
        unit: u8,
        (filter, repeat): (Filter, bool),
        image: &mut Image,
    ) {
        let Storage::Texture(name) = image.storage else { return };
        let nearest = filter == Filter::Nearest || !image.desc.format.is_color();
        let way = 2 * usize::from(nearest) + usize::from(repeat);
        state.set(api, Setting::Texture(unit), [name.get()]);
        if let Some(sampler) = self.samplers.get(way) {
            return state.set(api, Setting::Sampler(unit), [sampler.0.get()]);
        }
        let now = if image.owned {
            &mut image.sampling
        } else {
            let index = self.resampled.iter().position(|other| other.texture == name).unwrap_or_else(|| {
                state.edit_texture(api, unit, name.get());
                // SAFETY: the context is current, and the texture is bound.
                let host =
                    SAMPLING_NAMES.map(|name| unsafe { api.get_tex_parameter_i32(glow::TEXTURE_2D, name) });
                self.resampled.push(Resampled { texture: name, host, now: host });
                self.resampled.len() - 1
            });
            &mut self.resampled[index].now
        };
        resample(api, state, unit, name, std::mem::replace(now, SAMPLINGS[way]), SAMPLINGS[way]);
    }

    fn restore_sampling(&mut self, api: &Api, state: &mut HostState) {
        for Resampled { texture, host, now } in self.resampled.drain(..) {
            resample(api, state, 0, texture, now, host);
        }
    }
}

fn resample(api: &Api, state: &mut HostState, unit: u8, texture: NonZeroU32, from: Sampling, to: Sampling) {
    for index in (0..4).filter(|&index| from[index] != to[index]) {
        state.edit_texture(api, unit, texture.get());
        // SAFETY: the context is current, and the texture is bound.
        unsafe { api.tex_parameter_i32(glow::TEXTURE_2D, SAMPLING_NAMES[index], to[index]) };
    }
}

/// Sets all that a run of quads with one pipeline shares, but for its program and the stencil test's switch.
pub(super) fn set_pipeline(api: &Api, state: &mut HostState, pipeline: &PipelineState) {
    use glow::{DST_COLOR, ONE, ONE_MINUS_DST_ALPHA, ONE_MINUS_SRC_ALPHA, ONE_MINUS_SRC_COLOR, ZERO};
    let factors = match pipeline.blend {
        BlendFactors::Replace => None,
        BlendFactors::Over => Some([ONE, ONE_MINUS_SRC_ALPHA, ONE, ONE_MINUS_SRC_ALPHA]),
        BlendFactors::Add => Some([ONE; 4]),
        BlendFactors::Screen => Some([ONE, ONE_MINUS_SRC_COLOR, ONE, ONE_MINUS_SRC_ALPHA]),
        BlendFactors::Modulate => Some([DST_COLOR, ONE_MINUS_SRC_ALPHA, ZERO, ONE]),
        BlendFactors::Under => Some([ONE_MINUS_DST_ALPHA, ONE, ONE_MINUS_DST_ALPHA, ONE]),
    };
    state.enable(api, glow::BLEND, factors.is_some());
    if let Some(factors) = factors {
        state.set(api, Setting::BlendFunction, factors);
        state.set(api, Setting::BlendEquation, [glow::FUNC_ADD; 2]);
    }
    state.enable(api, glow::DEPTH_TEST, pipeline.depth.is_some());
    if let Some(compare) = pipeline.depth {
        state.set(api, Setting::DepthFunction, [comparison_to_gl(compare)]);
        state.set(api, Setting::DepthMask, [0]);
        state.enable(api, glow::POLYGON_OFFSET_FILL, false);
    }
}

/// Switches off what would mask samples. It does nothing in a framebuffer with one sample.
pub(super) fn cover_all_samples(api: &Api, state: &mut HostState) {
    state.enable(api, glow::SAMPLE_COVERAGE, false);
    state.enable(api, glow::SAMPLE_ALPHA_TO_COVERAGE, false);
    if api.has.sample_mask {
        state.enable(api, glow::SAMPLE_MASK, false);
    }
    if !api.version.es {
        state.enable(api, glow::SAMPLE_ALPHA_TO_ONE, false);
    }
}

/// Sets what a run's own depth and stencil tests compare with. With no stencil test of its own, it has the
/// one that is `inherited`.
pub(super) fn set_tests(
    api: &Api,
    state: &mut HostState,
    pipeline: &PipelineState,
    run: &Run,
    inherited: Option<StencilTest>,
) {
    if pipeline.depth.is_some() {
        state.set(api, Setting::DepthRange, [run.depth.to_bits(); 2]);
    }
    let own = pipeline.stencil.map(|compare| StencilTest {
        compare,
        reference: run.stencil[0],
        mask: run.stencil[1],
    });
    if let Some(StencilTest { compare, reference, mask }) = own.or(inherited) {
        let [reference, mask] = [reference, mask].map(u32::from);
        for face in [glow::FRONT, glow::BACK] {
            state.set(api, Setting::StencilFunction(face), [comparison_to_gl(compare), reference, mask]);
            state.set(api, Setting::StencilMask(face), [0]);
        }
    }
}

/// Gives the program in use its vertex and fragment vectors.
pub(super) fn set_vectors(api: &Api, program: &Linked, vectors: [&[f32]; 2]) {
    for (location, floats) in program.vectors.iter().zip(vectors) {
        // SAFETY: the context is current, and the slices hold whole vectors.
        unsafe { api.uniform_4_f32_slice(location.as_ref(), floats) };
    }
}

/// Draws one quad with the plain form that is in use.
pub(super) fn draw(api: &Api, program: &Linked, vectors: [&[f32]; 2]) {
    set_vectors(api, program, vectors);
    // SAFETY: the context is current, and the buffer holds four corners.
    unsafe { api.draw_arrays(glow::TRIANGLE_STRIP, 0, 4) };
}
