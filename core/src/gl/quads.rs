//! The library's own draws.

use std::num::NonZeroU32;

use arrayvec::ArrayVec;
use glow::HasContext;

use super::api::Api;
use super::images::{Image, Sampling, Storage, no_name};
use super::programs::Linked;
use super::state::{HostState, Setting, comparison_to_gl};
use crate::draw::{BlendFactors, Filter, PipelineState, Quad};
use crate::error::Result;
use crate::shader::MAX_TEXTURES;

const CORNERS: [f32; 8] = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 1.0];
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

/// The host's vertex attribute 0, where there is no vertex array object to keep it from harm.
struct Attribute {
    enabled: i32,
    buffer: i32,
    size: i32,
    scalar: i32,
    normalized: i32,
    stride: i32,
    divisor: i32,
    pointer: usize,
}

/// A texture of the host's whose parameters are changed, where there are no sampler objects.
struct Resampled {
    texture: NonZeroU32,
    host: Sampling,
    now: Sampling,
}

pub(super) struct Quads {
    corners: glow::NativeBuffer,
    vertex_array: Option<glow::NativeVertexArray>,
    /// One for each of [`SAMPLINGS`], or none.
    samplers: ArrayVec<glow::NativeSampler, 4>,
    /// What all quads need has been set since the host last had control.
    ready: bool,
    attribute: Option<Attribute>,
    resampled: ArrayVec<Resampled, { 2 * MAX_TEXTURES }>,
}

impl Quads {
    pub fn new(api: &Api) -> Result<Self> {
        let mut state = HostState::default();
        // SAFETY: the context is current, and has each kind of object that is made.
        unsafe {
            let corners = api.create_buffer().map_err(no_name)?;
            let vertex_array = api.has.vertex_arrays.then(|| api.create_vertex_array()).transpose();
            let vertex_array = vertex_array.map_err(no_name)?;
            let mut samplers = ArrayVec::new();
            for sampling in SAMPLINGS.iter().filter(|_| api.has.samplers) {
                let sampler = api.create_sampler().map_err(no_name)?;
                for (name, value) in SAMPLING_NAMES.into_iter().zip(*sampling) {
                    api.sampler_parameter_i32(sampler, name, value);
                }
                samplers.push(sampler);
            }
            state.set(api, Setting::ArrayBuffer, [corners.0.get()]);
            api.buffer_data_u8_slice(glow::ARRAY_BUFFER, bytemuck::cast_slice(&CORNERS), glow::STATIC_DRAW);
            if let Some(vertex_array) = vertex_array {
                state.set(api, Setting::VertexArray, [vertex_array.0.get()]);
                point_at_corners(api);
            }
            state.give_back(api);
            Ok(Self {
                corners,
                vertex_array,
                samplers,
                ready: false,
                attribute: None,
                resampled: ArrayVec::new(),
            })
        }
    }

    pub fn delete(&self, api: &Api) {
        // SAFETY: the context is current, and the objects are the library's.
        unsafe {
            api.delete_buffer(self.corners);
            self.vertex_array.into_iter().for_each(|vertex_array| api.delete_vertex_array(vertex_array));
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
        if let Some(vertex_array) = self.vertex_array {
            return state.set(api, Setting::VertexArray, [vertex_array.0.get()]);
        }
        let attribute = self.attribute.insert(Attribute::read(api));
        state.set(api, Setting::ArrayBuffer, [self.corners.0.get()]);
        point_at_corners(api);
        if attribute.divisor != 0 {
            // SAFETY: the context is current, and has divisors since the host set one.
            unsafe { api.vertex_attrib_divisor(0, 0) };
        }
    }

    /// Undoes what `state` does not know of. That has to be given back next.
    pub fn give_back(&mut self, api: &Api, state: &mut HostState) {
        self.ready = false;
        self.restore_sampling(api, state);
        if let Some(attribute) = self.attribute.take() {
            attribute.write(api, state);
        }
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

/// Feeds attribute 0 from the array buffer, which holds [`CORNERS`].
fn point_at_corners(api: &Api) {
    // SAFETY: the context is current, and with a buffer bound the pointer is an offset.
    unsafe {
        api.vertex_attrib_pointer_f32(0, 2, glow::FLOAT, false, 0, 0);
        api.enable_vertex_attrib_array(0);
    }
}

impl Attribute {
    fn read(api: &Api) -> Self {
        let get = |name| {
            let mut value = 0;
            // SAFETY: the context is current, and each of these is one integer.
            unsafe { (api.attributes.get)(0, name, &mut value) };
            value
        };
        let mut pointer = 0;
        // SAFETY: the context is current, and writes one pointer.
        unsafe { (api.attributes.get_pointer)(0, glow::VERTEX_ATTRIB_ARRAY_POINTER, &mut pointer) };
        Self {
            enabled: get(glow::VERTEX_ATTRIB_ARRAY_ENABLED),
            buffer: get(glow::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING),
            size: get(glow::VERTEX_ATTRIB_ARRAY_SIZE),
            scalar: get(glow::VERTEX_ATTRIB_ARRAY_TYPE),
            normalized: get(glow::VERTEX_ATTRIB_ARRAY_NORMALIZED),
            stride: get(glow::VERTEX_ATTRIB_ARRAY_STRIDE),
            divisor: if api.has.divisors { get(glow::VERTEX_ATTRIB_ARRAY_DIVISOR) } else { 0 },
            pointer,
        }
    }

    fn write(self, api: &Api, state: &mut HostState) {
        let Self { enabled, buffer, size, scalar, normalized, stride, divisor, pointer } = self;
        state.set(api, Setting::ArrayBuffer, [buffer as u32]);
        // SAFETY: the context is current, and gets back only what it told.
        unsafe {
            (api.attributes.set_pointer)(0, size, scalar as u32, normalized as u8, stride, pointer);
            if enabled == 0 {
                api.disable_vertex_attrib_array(0);
            }
            if divisor != 0 {
                api.vertex_attrib_divisor(0, divisor as u32);
            }
        }
    }
}

/// Sets all that a run of quads with one pipeline shares, but for the stencil test's switch.
pub(super) fn set_pipeline(api: &Api, state: &mut HostState, program: &Linked, pipeline: &PipelineState) {
    use glow::{DST_COLOR, ONE, ONE_MINUS_DST_ALPHA, ONE_MINUS_SRC_ALPHA, ONE_MINUS_SRC_COLOR, ZERO};
    state.set(api, Setting::Program, [program.name.0.get()]);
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

/// Sets what a quad's own depth and stencil tests compare with.
pub(super) fn set_tests(api: &Api, state: &mut HostState, pipeline: &PipelineState, quad: &Quad) {
    if pipeline.depth.is_some() {
        state.set(api, Setting::DepthRange, [quad.depth.to_bits(); 2]);
    }
    if let Some(compare) = pipeline.stencil {
        let [reference, mask] = quad.stencil.map(u32::from);
        for face in [glow::FRONT, glow::BACK] {
            state.set(api, Setting::StencilFunction(face), [comparison_to_gl(compare), reference, mask]);
            state.set(api, Setting::StencilMask(face), [0]);
        }
    }
}

/// Gives the program in use its vertex and fragment vectors, and draws.
pub(super) fn draw(api: &Api, program: &Linked, vectors: [&[f32]; 2]) {
    // SAFETY: the context is current, the slices hold whole vectors, and the buffer holds four corners.
    unsafe {
        for (location, floats) in program.vectors.iter().zip(vectors) {
            api.uniform_4_f32_slice(location.as_ref(), floats);
        }
        api.draw_arrays(glow::TRIANGLE_STRIP, 0, 4);
    }
}
