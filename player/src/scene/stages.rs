//! Builds an effect of several stages from its entry in a scene.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ppgraph::{Effect, EffectDesc, Parameter};

use super::Assets;
use super::document::{self, Alpha, Filter, Input, Origin, Stage};
use super::values::Values;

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

    let parameters = declared(entry).map(|(name, values)| Parameter::new(name, &values.0)).collect();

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

/// The names of parameters in an entry's lengths, as often as they occur.
pub(super) fn terms(entry: &document::Effect) -> impl Iterator<Item = &String> {
    let lengths = entry.stages.iter().flatten().flat_map(|stage| [&stage.blur, &stage.read_radius]);
    lengths.chain([&entry.reach]).flatten().flat_map(|length| &length.0.terms).map(|(_, name)| name)
}

/// The `params` that an entry's lengths use. Such a parameter may be in no shader, so `params` declares it.
pub(super) fn declared(entry: &document::Effect) -> impl Iterator<Item = (&String, &Values)> {
    let used: BTreeSet<_> = terms(entry).collect();
    entry.params().filter(move |(name, _)| used.contains(name))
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
