//! From an effect's entry and its changes to an instance for each frame at which it changes.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ppgraph::{Effect, Filter, Instance, MAX_EFFECTS, ShaderOptions};

use super::{Builder, Transforms};
use crate::image_file::Profile;
use crate::scene::document::{self, Alpha, OrPath, Wrap};
use crate::scene::script::UseNode;
use crate::scene::track::Track;
use crate::scene::{Texture, stages, table_image};

/// A change of an effect loads all its keys again, so a small file could otherwise take very long.
const MAX_RELOADED_VALUES: usize = 10_000_000;

/// An effect's keys as of some frame.
#[derive(Default)]
struct Merged {
    entry: document::Effect,
    /// For each key, the rank of what gave it: 0 for the effect itself, and from 1 for its changes in their order.
    ranks: [usize; 11],
}

impl Merged {
    /// Takes the keys of `given` that nothing of a higher rank has set. Says whether one of them is part of the
    /// effect itself, and not only of its instance.
    fn merge(&mut self, given: &document::Effect, rank: usize) -> bool {
        let mut ranks = self.ranks.iter_mut();
        macro_rules! take {
            ($($key:ident),*) => {
                [$(match ranks.next() {
                    Some(holder) if given.$key.is_some() && rank >= *holder => {
                        (self.entry.$key, *holder) = (given.$key.clone(), rank);
                        true
                    }
                    _ => false,
                }),*]
            };
        }
        take!(enabled, params, textures);
        take!(effect, shader, vertex, stages, reach, read_radius, alpha, origin).contains(&true)
    }

    /// About how many values loading it goes through.
    fn size(&self) -> usize {
        let entry = &self.entry;
        let inputs = entry.stages.iter().flatten().map(|stage| 1 + stage.inputs.iter().flatten().count());
        let params = entry.params().map(|(_, values)| 1 + values.0.len());
        inputs.chain(params).sum::<usize>()
            + entry.textures.iter().flatten().count()
            + stages::terms(entry).count()
    }
}

impl Builder<'_> {
    /// Adds the effects of the list at `key` to the script, and returns their indices.
    pub(super) fn effects(
        &mut self,
        key: &str,
        entries: &[document::Effect],
        around: Transforms,
    ) -> Result<Vec<usize>> {
        let count = entries.len();
        ensure!(count <= MAX_EFFECTS, "`{key}` has {count} effects; the limit is {MAX_EFFECTS}");
        let add = |(number, entry)| {
            let track = self.at(&format!("{key}[{number}]"), |this| this.uses(entry, around))?;
            self.script.effects.push(track);
            Ok(self.script.effects.len() - 1)
        };
        entries.iter().enumerate().map(add).collect()
    }

    fn uses(&mut self, entry: &document::Effect, around: Transforms) -> Result<Track<UseNode>> {
        let mut changes: Vec<_> = self.changes(entry)?.into_iter().enumerate().collect();
        let mut effect = self.effect(entry)?;
        let mut track = Track::new(self.use_of(&effect, entry, around)?);
        if changes.is_empty() {
            return Ok(track);
        }

        // The keys of an effect make sense only together, so all the changes of one frame are loaded at once.
        changes.sort_by_key(|(_, (frame, _))| *frame);
        let mut merged = Merged::default();
        merged.merge(entry, 0);
        let declared = |entry: &_| stages::declared(entry).map(|(name, _)| name.clone()).collect::<Vec<_>>();
        for together in changes.chunk_by(|(_, (one, _)), (_, (other, _))| one == other) {
            let (declared_before, mut is_new) = (declared(&merged.entry), false);
            for (number, (_, change)) in together {
                is_new |= merged.merge(change, number + 1);
            }
            let (last, (frame, _)) = together[together.len() - 1];
            let changed = self.in_change(last, |this| {
                this.reloaded_values += merged.size();
                ensure!(
                    this.reloaded_values <= MAX_RELOADED_VALUES,
                    "the effects that change have too many values, counted once for each change; \
                     the limit is {MAX_RELOADED_VALUES}"
                );
                if is_new || declared(&merged.entry) != declared_before {
                    effect = this.effect(&merged.entry)?;
                }
                this.use_of(&effect, &merged.entry, around)
            })?;
            track.set(frame, changed);
        }
        Ok(track)
    }

    fn use_of(&mut self, effect: &Effect, entry: &document::Effect, around: Transforms) -> Result<UseNode> {
        let mut instance = effect.instance();
        instance.set_enabled(entry.enabled.unwrap_or(true));
        let mut textures = Vec::new();
        for (name, OrPath(texture)) in entry.textures.iter().flatten() {
            let input = self.at(&format!("textures.{name}"), |this| {
                let known: Vec<_> = effect.textures().collect();
                ensure!(known.contains(&name.as_str()), "the effect has no such texture; it has {known:?}");
                this.input(&texture.image, &texture.nodes, around, |this, path| {
                    this.texture(path, entry, &mut instance)
                })
            })?;
            let is_sharp = texture.filter == Some(document::Filter::Nearest);
            let filter = if is_sharp { Filter::Nearest } else { Filter::Linear };
            textures.push(Texture {
                name: name.clone(),
                input,
                repeat: texture.wrap == Some(Wrap::Repeat),
                filter,
            });
        }
        for (name, values) in entry.params() {
            self.at(&format!("params.{name}"), |_| Ok(instance.set(name, &values.0)?))?;
        }
        // The library would find this too, but not before the change's frame.
        if self.changes_around > 0 && instance.is_enabled() {
            for name in effect.required_textures() {
                let is_given = textures.iter().any(|given| given.name == name);
                ensure!(is_given, "effect `{}` lacks its texture `{name}`", effect.name());
            }
        }
        Ok(UseNode { instance, textures })
    }

    /// Loads a texture of an effect. A colour table also sets the parameters that say how to read it.
    fn texture(&mut self, path: &Path, entry: &document::Effect, instance: &mut Instance) -> Result<usize> {
        let (path, is_lut) = (self.folder.join(path), entry.effect.as_deref() == Some("lut"));
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cube")) {
            let (texture, domain) = self.assets.lut(&path, is_lut)?;
            for (name, end) in ["domain_min", "domain_max"].into_iter().zip(domain) {
                let usual = end == [f32::from(name == "domain_max"); 3];
                if !usual || instance.effect().find_parameter(name).is_ok() {
                    instance.set(name, &end).context("the table has a domain of its own")?;
                }
            }
            return Ok(self.index_of(texture));
        }
        let image = self.assets.image(&path, Profile::Ignore)?;
        if is_lut {
            table_image::describe(&image.0, instance, |name| entry.params().any(|(given, _)| given == name))
                .with_context(|| path.display().to_string())?;
        }
        Ok(self.index_of(image))
    }

    fn effect(&mut self, entry: &document::Effect) -> Result<Effect> {
        match (&entry.effect, &entry.shader, &entry.stages) {
            (Some(name), None, None) => match entry.shader_key() {
                Some(key) => bail!("unknown field `{key}` for a built-in effect; it goes with `shader`"),
                None => self.assets.builtin(name),
            },
            (None, None, Some(stages)) => stages::effect(entry, stages, self.folder, self.assets),
            (None, Some(fragment), None) => {
                let reach = entry.reach.clone().map(|reach| reach.0).unwrap_or_default();
                ensure!(reach.terms.is_empty(), "a `reach` that follows parameters needs `stages`");
                let vertex = entry.vertex.as_ref().map(|vertex| self.folder.join(vertex));
                let shader = self.assets.shader(&self.folder.join(fragment), vertex.as_deref())?;
                let options = ShaderOptions {
                    reach: reach.constant,
                    read_radius: entry.read_radius.map(|radius| radius.0 as f32),
                    straight_alpha: entry.alpha == Some(Alpha::Straight),
                    origin: entry.origin.map(Into::into),
                    ..ShaderOptions::default()
                };
                self.assets.shader_effect(shader, &options)
            }
            _ => bail!("an effect has either `effect` or `shader` or `stages`"),
        }
    }
}
