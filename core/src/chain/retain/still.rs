//! Still chains: those that are drawn from a kept result, and that the host describes just as it did the last time.
//!
//! Every phase would make of such a chain what it made before, which in the end is one quad. So that quad is remembered with
//! what the host said, and a frame that hears the same again takes the quad, and neither checks nor lays out the chain.
//! That holds only while nothing else has a say, so it is done for outermost chains of planned frames that read no picture,
//! follow no clock, and have no chain inside. The last is not known as a chain begins; if one comes, the chain is described
//! after all, from what is remembered.

use std::sync::Arc;

use arrayvec::ArrayVec;

use super::pages::KeptPage;
use crate::chain::desc::ChainDesc;
use crate::chain::settings::MAX_EFFECTS;
use crate::draw::{Filter, LinkedPipeline, Run};
use crate::effect::Instance;
use crate::space::{Area, Page};

/// A composite from a kept result into the target, ready to be added to a frame's draws.
#[derive(Clone, Debug)]
pub(in crate::chain) struct StillQuad {
    pub area: Area<Page>,
    pub pipeline: LinkedPipeline,
    /// All of its batch key but its page.
    pub batch: u32,
    /// The run that it was in. Its tests and its stride count; the rest is an old frame's.
    pub run: Run,
    pub filter: Filter,
    pub uniforms: Vec<f32>,
}

/// A still chain of one frame.
#[derive(Debug)]
pub(in crate::chain) struct Still {
    pub quad: Arc<StillQuad>,
    pub page: KeptPage,
}

/// What the host last said of a chain that has a kept result, and the quad that this came to.
#[derive(Debug, Default)]
pub(super) struct Memo {
    /// Its lists and its name are empty.
    desc: ChainDesc<'static>,
    effects: Vec<Instance>,
    opacity: f32,
    /// A hash of the frame's screen.
    screen: u64,
    /// Unless it `is_current`, it is only memory for the next.
    quad: Option<Arc<StillQuad>>,
    is_current: bool,
}

fn enabled<'a>(instances: &'a [&'a Instance]) -> impl Iterator<Item = &'a Instance> {
    instances.iter().copied().filter(|instance| instance.is_enabled())
}

fn bytes_of(instance: &Instance) -> &[u8] {
    bytemuck::cast_slice(&instance.values)
}

impl Memo {
    /// Whether a chain is of a kind that can be still.
    pub fn suits(desc: &ChainDesc<'_>) -> bool {
        let stands = |instance: &Instance| {
            instance.textures.iter().all(Option::is_none)
                && !instance.effect().resolved().moves(&instance.values)
        };
        desc.mask.is_none()
            && desc.source.is_none()
            && desc.backdrop.is_empty()
            && enabled(desc.effects).all(stands)
    }

    /// Whether this is what it was told last.
    #[inline]
    pub fn has_heard(&self, desc: &ChainDesc<'_>, opacity: f32, screen: u64) -> bool {
        // Every field is named, so that a new one cannot be forgotten.
        let ChainDesc {
            effects,
            backdrop,
            bounds,
            transform,
            blend,
            edge,
            clip,
            clip_radius,
            mask,
            mask_mode: _,
            invert_mask: _,
            source,
            spill,
            format,
            own_image,
            parent,
            id: _,
            content_version,
            snap,
            resolution,
            name: _,
            _non_exhaustive: (),
        } = desc;
        let own = &self.desc;
        let is_same = |(one, other): (&&Instance, &Instance)| {
            one.effect().address() == other.effect().address()
                && one.is_enabled() == other.is_enabled()
                && bytes_of(one) == bytes_of(other)
                && one.textures == other.textures
        };
        (*content_version, opacity, screen) == (own.content_version, self.opacity, self.screen)
            && (bounds, transform, clip, clip_radius)
                == (&own.bounds, &own.transform, &own.clip, &own.clip_radius)
            && (blend, edge, format, parent) == (&own.blend, &own.edge, &own.format, &own.parent)
            && (spill, own_image, snap, resolution)
                == (&own.spill, &own.own_image, &own.snap, &own.resolution)
            && (backdrop.is_empty() && mask.is_none() && source.is_none())
            && effects.len() == self.effects.len()
            && effects.iter().zip(&self.effects).all(is_same)
    }

    /// Takes a description that [suits](Self::suits), and forgets its quad.
    pub fn hear(&mut self, desc: &ChainDesc<'_>, opacity: f32, screen: u64) {
        self.desc = ChainDesc { effects: &[], backdrop: &[], name: "", ..*desc };
        (self.opacity, self.screen, self.is_current) = (opacity, screen, false);
        let pairs = self.effects.iter_mut().zip(desc.effects);
        let reused = pairs.map_while(|(own, given)| {
            (own.effect().address() == given.effect().address()).then(|| own.copy_from(given))
        });
        let reused = reused.count();
        self.effects.truncate(reused);
        self.effects.extend(desc.effects[reused..].iter().map(|&instance| instance.clone()));
    }

    /// Calls `describe` with what it was told, and with the opacity.
    pub fn repeat<T>(&self, name: &str, describe: impl FnOnce(&ChainDesc<'_>, f32) -> T) -> T {
        let effects = ArrayVec::<_, MAX_EFFECTS>::from_iter(&self.effects);
        describe(&ChainDesc { effects: &effects, name, ..self.desc }, self.opacity)
    }

    /// The quad of what it was told, if that is known.
    pub fn quad(&self) -> Option<&Arc<StillQuad>> {
        self.quad.as_ref().filter(|_| self.is_current)
    }

    pub fn forget_quad(&mut self) {
        self.is_current = false;
    }

    /// `quad` has no uniforms yet.
    pub fn set_quad(&mut self, quad: StillQuad, uniforms: &[f32]) {
        let own = Arc::make_mut(self.quad.get_or_insert_with(|| Arc::new(quad.clone())));
        *own = StillQuad { uniforms: std::mem::take(&mut own.uniforms), ..quad };
        uniforms.clone_into(&mut own.uniforms);
        self.is_current = true;
    }
}
