//! Checks an [`EffectDesc`], and binds its uniforms and samplers.

use std::hash::BuildHasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::resolved::{
    Feed, Formula, Resolved, ResolvedStage, SamplerInput, ShaderStage, Span, TextureSlot, Work,
};
use super::{EffectDesc, Input, Length, MAX_DOWNSCALE, MAX_STAGES, Operation, Parameter, ShaderOperation};
use crate::error::{Result, ensure, error};
use crate::shader::{MODEL_VIEWS, OPAQUE, PROJECTIONS, Reads, Sampler, Scalar, Site, Uniform};

const SRGB: &str = "pp_srgb";

pub(super) fn resolve(desc: &EffectDesc) -> Result<Resolved> {
    let count = desc.stages.len();
    ensure!(count > 0, InvalidArgument, "it has no stage");
    ensure!(count <= MAX_STAGES, Limit, "it has {count} stages; the limit is {MAX_STAGES}");
    static SERIALS: AtomicU64 = AtomicU64::new(0);
    let mut effect = Resolved {
        serial: SERIALS.fetch_add(1, Relaxed),
        name: desc.name.clone(),
        summary: desc.summary.clone(),
        keeps_transparency: desc.keeps_transparency,
        adds_light: desc.adds_light,
        ..Resolved::default()
    };
    for parameter in &desc.parameters {
        effect.declare(parameter.clone())?;
    }
    // All parameters come first, since a length or a derived uniform may name one of a later stage.
    for stage in &desc.stages {
        if let Operation::Shader(ShaderOperation { shader, .. }) = &stage.operation {
            shader.reflection().uniforms.iter().try_for_each(|uniform| effect.adopt(uniform))?;
        }
    }
    let mut writes_history = [false; MAX_STAGES];
    for (index, stage) in desc.stages.iter().enumerate() {
        if let Some(method) = stage.misused {
            return Err(error!(InvalidArgument, "stage {index} is not of the kind that `{method}` is for"));
        }
        let downscale = stage.downscale;
        ensure!(
            downscale <= MAX_DOWNSCALE,
            Limit,
            "a downscale is {downscale}; the limit is {MAX_DOWNSCALE}"
        );
        ensure!(
            stage.format.is_none_or(|format| format.suits_layers()),
            InvalidArgument,
            "a stage has a depth format"
        );
        for input in inputs_of(&stage.operation) {
            match input {
                Input::Stage(from) => {
                    ensure!(
                        from < index,
                        InvalidArgument,
                        "stage {index} reads stage {from}, which is not before it"
                    );
                }
                Input::History(from) => {
                    ensure!(
                        from < count,
                        InvalidArgument,
                        "stage {index} reads the history of stage {from} of {count}"
                    );
                    (writes_history[from], effect.has_history) = (true, true);
                }
                Input::Depth => effect.reads_depth = true,
                Input::Original => effect.reads_original = true,
                _ => {}
            }
        }
        let work = effect.work(&stage.operation, index + 1 == count)?;
        if let Work::Shader(ShaderStage { shader, feeds, .. }) = &work {
            let used = feeds.iter().zip(&shader.reflection().uniforms).filter(|(_, uniform)| uniform.used);
            effect.timed.extend(used.map(|(feed, _)| *feed).filter(Feed::follows_time));
        }
        effect.stages.push(ResolvedStage { work, downscale, format: stage.format, writes_history: false });
    }
    effect
        .stages
        .iter_mut()
        .zip(writes_history)
        .for_each(|(stage, writes_history)| stage.writes_history = writes_history);
    effect.reach = effect.formula(&desc.reach)?;
    effect.reach_offset = effect.offset(desc.reach_offset.as_deref())?;
    let has_reach = desc.reach != Length::default() || effect.reach_offset.is_some();
    let is_per_pixel = |stage: &ResolvedStage| match &stage.work {
        Work::Shader(it) => {
            stage.downscale == 0
                && it.shader.reflection().samplers.iter().all(|sampler| sampler.reads != Reads::Anywhere)
        }
        Work::Blur { .. } => false,
    };
    effect.only_recolors = effect.keeps_transparency
        && !(has_reach || effect.has_history)
        && effect.textures.is_empty()
        && effect.stages.iter().all(is_per_pixel);
    effect.keeps_alpha = desc.keeps_alpha && effect.only_recolors;
    effect.shaping = effect.find_shaping();
    let shaders = effect.stages.iter().map(|stage| match &stage.work {
        Work::Shader(stage) => Some(&stage.shader),
        Work::Blur { .. } => None,
    });
    effect.signature = foldhash::fast::FixedState::default().hash_one(Vec::from_iter(shaders));
    Ok(effect)
}

fn inputs_of(operation: &Operation) -> Vec<Input> {
    match operation {
        Operation::Shader(shader) => shader.inputs.iter().map(|(_, input)| *input).collect(),
        Operation::Blur { input, .. } => vec![*input],
    }
}

/// The uniforms that the library fills without a parameter, each with its number of components.
fn automatic(name: &str) -> Option<(Feed, u32)> {
    Some(match name {
        "pp_time" => (Feed::Time, 1),
        "pp_time_step" => (Feed::TimeStep, 1),
        "pp_frame" => (Feed::Frame, 1),
        "pp_size" => (Feed::Size, 2),
        "pp_scale" => (Feed::Scale, 2),
        "pp_texel" => (Feed::Texel, 4),
        "CC_Time" => (Feed::CocosTime, 4),
        "CC_SinTime" => (Feed::CocosSinTime, 4),
        "CC_CosTime" => (Feed::CocosCosTime, 4),
        "CC_Random01" => (Feed::CocosRandom, 4),
        _ if PROJECTIONS.contains(&name) => (Feed::Projection, 16),
        _ if MODEL_VIEWS.contains(&name) => (Feed::Identity(4), 16),
        "CC_NormalMatrix" => (Feed::Identity(3), 9),
        _ => return None,
    })
}

impl Resolved {
    fn declare(&mut self, parameter: Parameter) -> Result<()> {
        let Parameter { name, default, range: [min, max], .. } = &parameter;
        ensure!(self.index_of(name).is_none(), InvalidArgument, "the parameter `{name}` is declared twice");
        ensure!(!default.is_empty(), InvalidArgument, "the parameter `{name}` has no default");
        let allowed = min.max(-Parameter::LIMIT)..=max.min(Parameter::LIMIT);
        ensure!(
            default.iter().all(|value| allowed.contains(value)),
            InvalidArgument,
            "the default of `{name}` is not within {min} to {max}"
        );
        self.spans.push(Span { start: self.value_count(), len: default.len() as u32 });
        self.parameters.push(Parameter { range: allowed.into_inner().into(), ..parameter });
        Ok(())
    }

    /// Makes a parameter of a uniform, unless the library fills it or there is one already.
    fn adopt(&mut self, uniform: &Uniform) -> Result<()> {
        let Uniform { name, scalar, len, .. } = uniform;
        self.maps_tones |= name == SRGB;
        if name.starts_with("pp_") || automatic(name).is_some() {
            return Ok(());
        }
        let Some(index) = self.index_of(name) else {
            let default = uniform.initial.clone().unwrap_or_else(|| vec![0.0; *len as usize]);
            let range =
                if *scalar == Scalar::Bool { [0.0, 1.0] } else { [-Parameter::LIMIT, Parameter::LIMIT] };
            let default = default.iter().map(|value| value.clamp(range[0], range[1])).collect();
            return self.declare(Parameter { name: name.clone(), scalar: *scalar, default, range });
        };
        let declared = self.spans[index].len;
        ensure!(
            declared == *len,
            InvalidArgument,
            "`{name}` has {declared} components, and in a shader {len}"
        );
        self.parameters[index].scalar = *scalar;
        Ok(())
    }

    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.parameters.iter().position(|parameter| parameter.name == name)
    }

    fn span(&self, name: &str, len: Option<u32>) -> Result<Span> {
        let index =
            self.index_of(name).ok_or_else(|| error!(InvalidArgument, "there is no parameter `{name}`"))?;
        let span = self.spans[index];
        let len = len.unwrap_or(span.len);
        ensure!(
            span.len == len,
            InvalidArgument,
            "`{name}` has {} components, and must have {len}",
            span.len
        );
        Ok(span)
    }

    fn offset(&self, name: Option<&str>) -> Result<Option<Span>> {
        name.map(|name| self.span(name, Some(2))).transpose()
    }

    fn formula(&self, length: &Length) -> Result<Formula> {
        for number in length.terms.iter().map(|term| term.0).chain([length.constant]) {
            let valid = (0.0..=Parameter::LIMIT).contains(&number);
            ensure!(
                valid,
                InvalidArgument,
                "a reach, radius or sigma has {number} in it; it must be 0 or more"
            );
        }
        let terms = length.terms.iter().map(|(factor, name)| Ok((*factor, self.span(name, None)?)));
        Ok(Formula { constant: length.constant, terms: terms.collect::<Result<_>>()? })
    }

    /// A stage `is_shown` if no other reads its alpha, and that is not known to be an opacity.
    fn feed(&self, Uniform { name, len, .. }: &Uniform, is_shown: bool) -> Result<Feed> {
        let (feed, expected) = if let Some(automatic) = automatic(name) {
            automatic
        } else if name == OPAQUE {
            (Feed::Flag(is_shown), 1)
        } else if name == SRGB {
            (Feed::Parameter(self.srgb_span()), 2)
        } else if let Some(rate) = name.strip_prefix("pp_phase_") {
            (Feed::Phase(self.span(rate, Some(*len))?), *len)
        } else if let Some(rate) = name.strip_prefix("pp_count_") {
            (Feed::Count(self.span(rate, Some(*len))?), *len)
        } else if let Some(degrees) = name.strip_prefix("pp_cossin_") {
            (Feed::CosSin(self.span(degrees, Some(1))?), 2)
        } else {
            ensure!(!name.starts_with("pp_"), Shader, "`{name}` is not one of the library's uniforms");
            (Feed::Parameter(self.span(name, None)?), *len)
        };
        ensure!(
            *len == expected,
            Shader,
            "the uniform `{name}` has {len} components, and must have {expected}"
        );
        Ok(feed)
    }

    fn sampler(&mut self, sampler: &Sampler, inputs: &[(String, Input)], site: Option<Site>) -> SamplerInput {
        let listed = inputs.iter().find(|(name, _)| *name == sampler.name).map(|(_, input)| *input);
        let declared = listed.or(match (site, &*sampler.name) {
            (Some(Site::GlTransitions), "to") => Some(Input::Texture),
            // The library's own, which no instance can give a texture.
            (Some(_), name) if name.starts_with("pp_") => Some(Input::Previous),
            _ => None,
        });
        let texture = matches!(declared, None | Some(Input::Texture)).then(|| {
            let index =
                self.textures.iter().position(|slot| slot.name == sampler.name).unwrap_or_else(|| {
                    self.textures.push(TextureSlot { name: sampler.name.clone(), required: false });
                    self.textures.len() - 1
                });
            self.textures[index].required |= declared.is_some() && sampler.reads != Reads::Never;
            index as u8
        });
        SamplerInput { input: declared.unwrap_or(Input::Previous), texture }
    }

    fn work(&mut self, operation: &Operation, is_last: bool) -> Result<Work> {
        Ok(match operation {
            Operation::Blur { input, sigma, offset, alpha_only } => {
                let blurrable = !matches!(input, Input::Texture | Input::Depth);
                ensure!(
                    blurrable,
                    InvalidArgument,
                    "a blur cannot read a texture or depth; copy it in a stage first"
                );
                Work::Blur {
                    input: *input,
                    sigma: self.formula(sigma)?,
                    offset: self.offset(offset.as_deref())?,
                    alpha_only: *alpha_only,
                }
            }
            Operation::Shader(ShaderOperation {
                shader,
                inputs,
                read_radius,
                read_texels,
                blurs,
                straight_alpha,
                mixes_channels,
                filter,
                origin,
            }) => {
                let reflection = shader.reflection();
                for (name, _) in inputs {
                    let known = reflection.samplers.iter().any(|sampler| sampler.name == *name);
                    ensure!(known, InvalidArgument, "{} has no sampler `{name}`", reflection.name);
                }
                Work::Shader(ShaderStage {
                    shader: shader.clone(),
                    feeds: reflection
                        .uniforms
                        .iter()
                        .map(|uniform| self.feed(uniform, is_last && !straight_alpha))
                        .collect::<Result<_>>()?,
                    samplers: reflection
                        .samplers
                        .iter()
                        .map(|sampler| self.sampler(sampler, inputs, reflection.conventions.site))
                        .collect(),
                    read_radius: read_radius.as_ref().map(|radius| self.formula(radius)).transpose()?,
                    read_texels: *read_texels,
                    blurs: *blurs,
                    straight_alpha: *straight_alpha,
                    mixes_channels: *mixes_channels,
                    filter: *filter,
                    origin: *origin,
                })
            }
        })
    }
}
