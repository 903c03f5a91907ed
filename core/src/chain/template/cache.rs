//! The templates that frames have used lately.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};

use super::form::{FormKind, Template};
use super::fuse::Fuser;
use super::key::{ChainFlags, Key};
use super::library::Library;
use super::lower::lower;
use super::stage::{Extent, Role, Task};
use crate::cache::Cache;
use crate::chain::desc::Optimizations;
use crate::chain::description::EffectUse;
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
    /// They keep the addresses in the key from being used again, and tell when no chain can have that key any more.
    effects: Vec<Weak<Resolved>>,
}

#[derive(Debug, Default)]
pub(in crate::chain) struct Templates {
    /// By [encoded](Key::encode) key.
    cache: Cache<Box<[u64]>, Entry>,
    library: Library,
    /// The latest key.
    words: Vec<u64>,
}

impl Templates {
    /// `uses` are those that the key was made from.
    #[inline]
    pub fn get(&mut self, key: &Key, uses: &[EffectUse], settings: &Settings) -> Result<Arc<Template>> {
        key.encode(&mut self.words);
        match self.cache.get(&self.words[..]) {
            Some(entry) => Ok(entry.template.clone()),
            None => self.add(key, uses, settings),
        }
    }

    #[cold]
    fn add(&mut self, key: &Key, uses: &[EffectUse], settings: &Settings) -> Result<Arc<Template>> {
        let effects = Vec::from_iter(uses.iter().map(|used| &used.effect));
        let template = Arc::new(build(key, &effects, &mut self.library, settings)?);
        if settings.has(Optimizations::TWINS) {
            let effects = effects.iter().map(|effect| effect.downgrade()).collect();
            self.cache.insert(self.words[..].into(), Entry { template: template.clone(), effects });
        }
        Ok(template)
    }

    /// What the last `recent_frames` used stays in any case, since its programs would be slow to compile again.
    pub fn end_frame(&mut self, recent_frames: u64) {
        if self.cache.end_frame() {
            self.cache.retain(|_, entry| entry.effects.iter().all(|effect| effect.strong_count() > 0));
            let excess = self.cache.len().saturating_sub(MAX_TEMPLATES);
            self.cache.shrink(excess, |_, _, idle| (idle > recent_frames).then_some(1));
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
        names: names.collect(),
        capture,
        seed,
        kept,
        checkpoint,
        retention: key.chain.retention,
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
