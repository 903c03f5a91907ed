//! The templates that frames have used lately.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};

use super::form::{FormKind, Movable, Template};
use super::fuse::Fuser;
use super::key::{ChainFlags, Key, UseFlags};
use super::library::Library;
use super::lower::lower;
use super::stage::{Extent, Role, Stage, Task};
use crate::cache::Cache;
use crate::chain::desc::Optimizations;
use crate::chain::retain::Retention;
use crate::chain::settings::Settings;
use crate::effect::Effect;
use crate::effect::resolved::Resolved;
use crate::error::Result;
use crate::shader::Boundary;

/// Besides those that recent frames used. A template keeps its programs alive, so it is less than their bound.
const MAX_TEMPLATES: usize = 256;

#[derive(Debug)]
struct Entry {
    template: Arc<Template>,
    /// They tell when no chain can have the key any more.
    effects: Vec<Weak<Resolved>>,
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Templates {
    cache: Cache<Key, Entry>,
    library: Library,
}

impl Templates {
    /// `effects` are those that the key was made from. Only a new key asks for them.
    #[inline(always)]
    pub fn get<'a>(
        &mut self,
        key: &Key,
        effects: impl FnOnce() -> Vec<&'a Effect>,
        settings: &Settings,
    ) -> Result<Arc<Template>> {
        match self.cache.get(key) {
            Some(entry) => Ok(entry.template.clone()),
            None => self.add(key, &effects(), settings),
        }
    }

    #[cold]
    fn add(&mut self, key: &Key, effects: &[&Effect], settings: &Settings) -> Result<Arc<Template>> {
        let template = Arc::new(build(key, effects, &mut self.library, settings)?);
        if settings.has(Optimizations::TWINS) {
            let effects = effects.iter().map(|effect| effect.downgrade()).collect();
            self.cache.insert(key.clone(), Entry { template: template.clone(), effects });
        }
        Ok(template)
    }

    /// Ends the frame with this number. What the last `recent_frames` used stays in any case, since its programs would be slow
    /// to compile again.
    pub fn end_frame(&mut self, frame: u64, recent_frames: u64) {
        if self.cache.end_frame() {
            self.cache.retain(|_, entry| entry.effects.iter().all(|effect| effect.strong_count() > 0));
            let excess = self.cache.len().saturating_sub(MAX_TEMPLATES);
            // A chain that only moves does not look its template up.
            let is_idle =
                |entry: &Entry, idle: u64| idle.min(frame + 1 - entry.template.chosen_in()) > recent_frames;
            self.cache.shrink(excess, |_, entry, idle| is_idle(entry, idle).then_some(1));
        }
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.cache.len()
    }
}

fn build(key: &Key, effects: &[&Effect], library: &mut Library, settings: &Settings) -> Result<Template> {
    let stages = lower(key, effects, settings);
    let shaders =
        stages.iter().map(|stage| stage.task().map(|task| library.stage_for(task, effects)).transpose());
    let shaders = shaders.collect::<Result<Vec<_>>>()?;
    let (rounding, number) = library.stage_for(Task::Round, effects)?;
    let round = rounding.resolved().shader_stage(number);
    let forms = [FormKind::Fast, FormKind::General].map(|kind| {
        Fuser { chain: &key.chain, stages: &stages, shaders: &shaders, round, settings, kind }.form()
    });
    let names = stages.iter().zip(&shaders).map(|(stage, shader)| match (stage.role, shader) {
        (_, Some((effect, _))) => effect.name().into(),
        (Role::ParentCopy, _) => "backdrop".into(),
        (Role::SideLayer(_), _) => "side layer".into(),
        (Role::Kept, _) => "kept result".into(),
        (Role::Seed | Role::Composite, _) => "composite".into(),
        _ => "layer".into(),
    });
    let with_role =
        |role| (0..).zip(&stages).filter(move |(_, stage)| stage.role == role).map(|(index, _)| index);

    let readers_of = |source: u32| {
        let reads = (0..)
            .zip(&stages)
            .flat_map(|(reader, stage)| (0..).zip(&stage.reads).map(move |read| (reader, read)));
        Vec::from_iter(
            reads.filter(|(_, (_, read))| read.stage == source).map(|(reader, (number, _))| (reader, number)),
        )
    };
    let is_endless = |index: &u32| {
        matches!(stages[*index as usize].extent, Extent::Everywhere | Extent::InputEndless { .. })
    };
    let endless =
        (0..stages.len() as u32).rev().filter(is_endless).map(|index| (index, readers_of(index))).collect();
    let sides = Vec::from_iter((0..).zip(&stages).filter_map(|(index, stage)| match stage.role {
        Role::SideLayer(number) => Some((index, number)),
        _ => None,
    }));
    let as_tiles =
        stages.iter().flat_map(|stage| &stage.reads).filter(|read| read.boundary == Boundary::Repeat);
    let tiled = BTreeSet::from_iter(as_tiles.map(|read| read.stage).filter(|stage| !is_endless(stage)));
    // The general form has an image for each stage that anything needs, but for the seed, the composite, and what
    // comes from outside the frame.
    let without_image = stages
        .iter()
        .filter(|stage| matches!(stage.role, Role::Seed | Role::Composite | Role::Picture(_) | Role::Kept));
    let is_all_needed =
        forms[FormKind::General as usize].images.len() + without_image.count() == stages.len();
    let is_needed_whole = is_all_needed
        && sides.is_empty()
        && !key.chain.flags.intersects(ChainFlags::MASK | ChainFlags::STRETCHED)
        && stages
            .iter()
            .all(|stage| stage.history.is_none() && !matches!(stage.task(), Some(Task::Fold { .. })));

    let mut signature = foldhash::fast::FixedState::default().build_hasher();
    signature.write_u8(key.chain.effects);
    effects.iter().for_each(|effect| signature.write_u64(effect.resolved().signature));
    let (capture, seed) = (with_role(Role::Capture).next(), with_role(Role::Seed).next());
    let kept = with_role(Role::Kept).next();
    let checkpoint = (0..)
        .zip(&stages)
        .find(|(_, stage)| stage.is_checkpoint)
        .map(|(index, _)| index)
        .zip(key.chain.retention.stores);
    Ok(Template {
        retention: key.chain.retention,
        movable: movable(key, effects, &stages),
        names: names.collect(),
        capture,
        seed,
        kept,
        checkpoint,
        measured: (0..).zip(&stages).filter(|(_, stage)| stage.is_measured).map(|(index, _)| index).collect(),
        sides,
        tiled: tiled.into_iter().collect(),
        parent_copies: with_role(Role::ParentCopy).collect(),
        is_needed_whole,
        endless,
        signature: signature.finish(),
        forms,
        choices: Default::default(),
        round_in: Default::default(),
        stages,
    })
}

/// None if what the key was measured from depends on the chain's position, or a region lies on a coarser grid.
fn movable(key: &Key, effects: &[&Effect], stages: &[Stage]) -> Option<Movable> {
    let is_movable = key.chain.flags.is_empty()
        && key.chain.retention == Retention::default()
        && key.textures.is_empty()
        && key.uses.iter().all(|used| UseFlags::GROWS.contains(used.flags))
        && effects.iter().all(|effect| !effect.resolved().has_history);
    let (mut regridded, mut blur_lines) = (Vec::new(), Vec::new());
    for (index, stage) in (0..).zip(stages) {
        let moves = match stage.extent {
            Extent::Region(_) if stage.shrink != [0; 2] => return None,
            Extent::Region(_) => true,
            Extent::Input | Extent::InputSpread => !regridded.contains(&stage.reads[0].stage),
            _ => false,
        };
        regridded.extend((!moves).then_some(index));
        blur_lines.extend(matches!(stage.task(), Some(Task::BlurLine { .. })).then_some(index));
    }
    is_movable.then_some(Movable { regridded, blur_lines })
}
