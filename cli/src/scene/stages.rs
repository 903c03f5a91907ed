//! An effect of several stages, as a scene writes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ppgraph::{Effect, EffectDesc, Length, Parameter};
use serde::Deserialize;
use serde_json::Value;

use super::Assets;
use super::document::{self, Alpha, Format, MAX_NUMBER, Origin};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a stage: an object with `shader` or `blur`")]
pub(super) struct Stage {
    shader: Option<PathBuf>,
    vertex: Option<PathBuf>,
    inputs: Option<BTreeMap<String, Input>>,
    read_radius: Option<Formula>,
    alpha: Option<Alpha>,
    filter: Option<Filter>,
    origin: Option<Origin>,
    blur: Option<Formula>,
    input: Option<Input>,
    #[serde(default)]
    downscale: u8,
    format: Option<Format>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Input {
    Previous,
    Source,
    Original,
    Depth,
    Texture,
    Stage(usize),
    History(usize),
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Filter {
    Linear,
    Nearest,
}

/// A length: a number, a factor for each of some parameters, or an array of those to add up.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Formula(pub Length);

impl TryFrom<Value> for Formula {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let number = |value: &Value| match value.as_f64() {
            Some(number) => document::within(number, 0.0..=MAX_NUMBER).map(|number| number as f32),
            None => Err(format!("expected a length, such as 4 or {{\"sigma\": 3}}, found {value}")),
        };
        let mut sum = Length::default();
        for part in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            match part.as_object() {
                None => sum.constant += number(part)?,
                Some(factors) => {
                    for (name, factor) in factors {
                        sum.terms.push((number(factor)?, name.clone()));
                    }
                }
            }
        }
        Ok(Self(sum))
    }
}

impl From<Input> for ppgraph::Input {
    fn from(input: Input) -> Self {
        match input {
            Input::Previous => Self::Previous,
            Input::Source => Self::Source,
            Input::Original => Self::Original,
            Input::Depth => Self::Depth,
            Input::Texture => Self::Texture,
            Input::Stage(index) => Self::Stage(index),
            Input::History(index) => Self::History(index),
        }
    }
}

/// The effect of an entry that has these `stages`.
pub(super) fn effect(
    entry: &document::Effect,
    stages: &[Stage],
    folder: &Path,
    assets: &mut Assets,
) -> Result<Effect> {
    let stray = entry.vertex.is_some() || entry.read_radius.is_some() || entry.alpha.is_some();
    ensure!(!stray, "`vertex`, `read_radius` and `alpha` belong in a stage");
    let reach = entry.reach.clone().map(|reach| reach.0).unwrap_or_default();

    // A parameter that only lengths use is in no shader, so `params` declares it.
    let lengths = stages.iter().flat_map(|stage| [&stage.blur, &stage.read_radius]).chain([&entry.reach]);
    let terms: Vec<_> = lengths.flatten().flat_map(|length| &length.0.terms).collect();
    let declared = entry.params.iter().filter(|(name, _)| terms.iter().any(|(_, used)| used == *name));
    let parameters = declared.map(|(name, values)| Parameter::new(name, &values.0)).collect();

    let built = stages.iter().enumerate().map(|(index, stage)| {
        stage.build(entry.origin, folder, assets).with_context(|| format!("stages[{index}]"))
    });
    let stages = built.collect::<Result<_>>()?;
    Ok(Effect::new(&EffectDesc {
        name: "stages".into(),
        stages,
        parameters,
        reach,
        ..EffectDesc::default()
    })?)
}

impl Stage {
    /// `origin` is the effect's, which the stage's own overrides.
    fn build(
        &self,
        origin: Option<Origin>,
        folder: &Path,
        assets: &mut Assets,
    ) -> Result<ppgraph::StageDesc> {
        let stage = match (&self.shader, &self.blur) {
            (Some(fragment), None) => {
                ensure!(self.input.is_none(), "`input` goes with `blur`; a shader has `inputs`");
                let vertex = self.vertex.as_ref().map(|vertex| folder.join(vertex));
                let mut stage =
                    ppgraph::StageDesc::shader(assets.shader(&folder.join(fragment), vertex.as_deref())?);
                for (name, &input) in self.inputs.iter().flatten() {
                    stage = stage.reading(name, input.into());
                }
                if let Some(radius) = &self.read_radius {
                    stage = stage.reading_within(radius.0.clone());
                }
                if self.alpha == Some(Alpha::Straight) {
                    stage = stage.straight();
                }
                if let Some(origin) = self.origin.or(origin) {
                    stage = stage.with_origin(origin.into());
                }
                if matches!(self.filter, Some(Filter::Nearest)) { stage.unfiltered() } else { stage }
            }
            (None, Some(sigma)) => {
                let stray = self.vertex.is_some()
                    || self.inputs.is_some()
                    || self.read_radius.is_some()
                    || self.alpha.is_some()
                    || self.filter.is_some()
                    || self.origin.is_some();
                ensure!(!stray, "a blur takes only `input`, `downscale` and `format`");
                let input = self.input.unwrap_or(Input::Previous).into();
                ppgraph::StageDesc::blur(input, sigma.0.clone())
            }
            _ => bail!("a stage has either `shader` or `blur`"),
        };
        Ok(self
            .format
            .into_iter()
            .fold(stage.downscaled(self.downscale), |stage, format| stage.in_format(format.into())))
    }
}
