//! Effects of several stages

use std::ffi::{c_char, c_void};

use ppgraph::{Effect, EffectDesc, Filter, Input, Length, Parameter, Result, StageDesc};

use crate::effect::{
    Includer, create, pp_effect, pp_include_fn, pp_shader_flags, pp_shader_source, shader, shader_flags,
};
use crate::formats::{optional_format, pp_format};
use crate::geometry::unless_zero;
use crate::raw::{self, choose, error, flags, require, tagged};
use crate::state::pp_context;
use crate::status::pp_result;

/// A factor times the magnitude of a parameter.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_length_term {
    parameter: *const c_char,
    factor: f32,
}

/// A length in local units that follows an effect's parameters: a constant plus any terms.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_length {
    constant: f32,
    term_count: u32,
    terms: *const pp_length_term,
}

/// What a stage reads.
pub type pp_input_kind = u32;
/// The result of the stage before; for the first stage, the effect's input.
pub const PP_INPUT_PREVIOUS: pp_input_kind = 0;
/// The effect's input.
pub const PP_INPUT_SOURCE: pp_input_kind = 1;
/// The result of the earlier stage `stage`.
pub const PP_INPUT_STAGE: pp_input_kind = 2;
/// The chain's layer, before any effect.
pub const PP_INPUT_ORIGINAL: pp_input_kind = 3;
/// The depth of the chain's layer, in red.
pub const PP_INPUT_DEPTH: pp_input_kind = 4;
/// What the stage `stage` wrote the last time that this instance was drawn. It is transparent at first.
pub const PP_INPUT_HISTORY: pp_input_kind = 5;
/// A texture that each instance must be given, under the sampler's name.
pub const PP_INPUT_TEXTURE: pp_input_kind = 6;

/// What one sampler reads.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_input {
    /// The sampler's name. A blur's one input needs none.
    sampler: *const c_char,
    kind: pp_input_kind,
    stage: u32,
}

/// What a stage does.
pub type pp_stage_kind = u32;
/// It runs a shader at every pixel of the effect's region.
pub const PP_STAGE_SHADER: pp_stage_kind = 0;
/// A Gaussian blur, in as many passes and at as low a resolution as its size calls for.
pub const PP_STAGE_BLUR: pp_stage_kind = 1;

/// One image that an effect makes.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_stage_desc {
    struct_size: u32,
    kind: pp_stage_kind,
    /// A shader's.
    flags: pp_shader_flags,
    /// How many times its resolution is halved.
    downscale: u32,
    /// By default one that holds all that the layer or the chain's source does. In an effect that has a history, half
    /// floats.
    format: pp_format,
    input_count: u32,
    /// Whatever is not listed reads PP_INPUT_PREVIOUS, unless it is given a texture.
    inputs: *const pp_input,
    /// A shader's, as in pp_shader_desc.
    fragment: pp_shader_source,
    vertex: pp_shader_source,
    read_radius: pp_length,
    /// A blur's standard deviation.
    sigma: pp_length,
    /// Optional: a parameter of two components by which a blur's result is moved.
    offset: *const c_char,
}

/// A parameter's default and range.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_parameter_desc {
    struct_size: u32,
    /// The number of components.
    count: u32,
    name: *const c_char,
    defaults: *const f32,
    /// The range of each component. If both are 0 there is none.
    min: f32,
    max: f32,
}

/// What an effect promises.
pub type pp_effect_flags = u32;
/// It draws nothing further than its reach from what is not transparent. Without this, a chain that is turned or
/// skewed spends a few instructions a pixel on cutting the result to its region.
pub const PP_EFFECT_KEEPS_TRANSPARENCY: pp_effect_flags = 0x1;
/// It adds light: colour with no alpha, as a bloom does. On a float layer, later effects on straight colour would
/// otherwise take light over a soft edge for a very bright colour with little alpha.
pub const PP_EFFECT_ADDS_LIGHT: pp_effect_flags = 0x2;

/// An effect: stages, of which the last is the result. The built-in effects are described no differently.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pp_effect_desc {
    struct_size: u32,
    flags: pp_effect_flags,
    /// For errors and debuggers; optional.
    name: *const c_char,
    stages: *const pp_stage_desc,
    stage_count: u32,
    parameter_count: u32,
    /// The shaders' other uniforms are parameters too, that start as they are initialised.
    parameters: *const pp_parameter_desc,
    /// How far it draws beyond its input.
    reach: pp_length,
    /// Optional: a parameter of two components that moves the reach, as a shadow's offset does.
    reach_offset: *const c_char,
    /// Optional: what it does, in a line, for lists of effects.
    summary: *const c_char,
    /// Optional: it reads the files that the stages' shaders include.
    include: pp_include_fn,
    include_user: *mut c_void,
}

tagged!(pp_stage_desc, pp_parameter_desc, pp_effect_desc);

/// Makes an effect of one or more stages. Any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pp_effect_create(
    ctx: *mut pp_context,
    desc: *const pp_effect_desc,
    effect: *mut pp_effect,
) -> pp_result {
    // SAFETY: the header's rules.
    unsafe { create(ctx, "pp_effect_create", effect, || Effect::new(&raw::read(desc)?.read()?)) }
}

// Each `read` below needs its struct to keep the header's rules.

impl pp_effect_desc {
    unsafe fn read(&self) -> Result<EffectDesc> {
        let [keeps_transparency, adds_light] =
            flags("pp_effect_flags", self.flags, [PP_EFFECT_KEEPS_TRANSPARENCY, PP_EFFECT_ADDS_LIGHT])?;
        // SAFETY: the caller's promise.
        unsafe {
            let stages = raw::read_all("stages", self.stages, self.stage_count)?;
            let stages = stages.enumerate().map(|(index, stage)| {
                stage
                    .and_then(|stage| stage.read((self.include, self.include_user)))
                    .map_err(|error| ppgraph::Error::new(error.kind(), format!("stage {index}: {error}")))
            });
            let parameters = raw::read_all("parameters", self.parameters, self.parameter_count)?;
            Ok(EffectDesc {
                name: raw::optional_text(self.name).map_or("unnamed".into(), String::from),
                stages: stages.collect::<Result<_>>()?,
                parameters: parameters.map(|parameter| parameter?.read()).collect::<Result<_>>()?,
                reach: self.reach.read()?,
                reach_offset: raw::optional_text(self.reach_offset).map(String::from),
                keeps_transparency,
                adds_light,
                summary: raw::optional_text(self.summary).unwrap_or_default().into(),
                ..EffectDesc::default()
            })
        }
    }
}

impl pp_stage_desc {
    unsafe fn read(&self, includer: Includer) -> Result<StageDesc> {
        let is_blur = choose("pp_stage_kind", self.kind, &[(PP_STAGE_SHADER, false), (PP_STAGE_BLUR, true)])?;
        let options = shader_flags(self.flags)?;
        // SAFETY: the caller's promise.
        let mut stage = unsafe {
            let inputs = raw::slice("inputs", self.inputs, self.input_count)?;
            if is_blur { self.blur(inputs) } else { self.shader(inputs, includer) }?
        };
        if options.straight_alpha {
            stage = stage.straight();
        }
        if options.filter == Filter::Nearest {
            stage = stage.unfiltered();
        }
        stage = options.origin.into_iter().fold(stage, StageDesc::with_origin);
        if let Some(format) = optional_format(self.format)? {
            stage = stage.in_format(format);
        }
        let too_small = |_| error!(InvalidArgument, "no image can be halved {} times", self.downscale);
        Ok(stage.downscaled(self.downscale.try_into().map_err(too_small)?))
    }

    unsafe fn blur(&self, inputs: &[pp_input]) -> Result<StageDesc> {
        let plain = !self.fragment.is_given() && self.flags == 0 && inputs.len() <= 1;
        require!(plain, InvalidArgument, "a blur has no shader, and at most one input");
        // SAFETY: the caller's promise.
        let (sigma, offset) = unsafe { (self.sigma.read()?, raw::optional_text(self.offset)) };
        let stage = StageDesc::blur(inputs.first().map_or(Ok(Input::Previous), pp_input::read)?, sigma);
        Ok(offset.iter().fold(stage, |stage, offset| stage.moved_by(offset)))
    }

    unsafe fn shader(&self, inputs: &[pp_input], includer: Includer) -> Result<StageDesc> {
        // SAFETY: the caller's promise.
        unsafe {
            let mut stage = StageDesc::shader(shader(&self.fragment, &self.vertex, includer)?);
            for input in inputs {
                stage = stage.reading(&raw::text("input's sampler", input.sampler)?, input.read()?);
            }
            Ok(unless_zero(self.read_radius.read()?).into_iter().fold(stage, StageDesc::reading_within))
        }
    }
}

impl pp_input {
    fn read(&self) -> Result<Input> {
        let known = [
            (PP_INPUT_PREVIOUS, Input::Previous),
            (PP_INPUT_SOURCE, Input::Source),
            (PP_INPUT_STAGE, Input::Stage(self.stage as usize)),
            (PP_INPUT_ORIGINAL, Input::Original),
            (PP_INPUT_DEPTH, Input::Depth),
            (PP_INPUT_HISTORY, Input::History(self.stage as usize)),
            (PP_INPUT_TEXTURE, Input::Texture),
        ];
        choose("pp_input_kind", self.kind, &known)
    }
}

impl pp_length {
    unsafe fn read(&self) -> Result<Length> {
        // SAFETY: the caller's promise.
        let terms = unsafe {
            let term = |term: &pp_length_term| {
                Ok((term.factor, raw::text("term's parameter", term.parameter)?.into()))
            };
            raw::slice("terms", self.terms, self.term_count)?.iter().map(term).collect::<Result<_>>()?
        };
        Ok(Length { constant: self.constant, terms })
    }
}

impl pp_parameter_desc {
    unsafe fn read(&self) -> Result<Parameter> {
        // SAFETY: the caller's promise.
        let parameter = unsafe {
            Parameter::new(
                &raw::text("parameter's name", self.name)?,
                raw::slice("defaults", self.defaults, self.count)?,
            )
        };
        Ok(if [self.min, self.max] == [0.0; 2] { parameter } else { parameter.within(self.min, self.max) })
    }
}
