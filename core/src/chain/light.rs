//! What the values in a layer stand for: whether they are sRGB-encoded, and whether they hold light with no alpha.
//!
//! The library converts nothing between layers, so both follow from the formats and effects around an effect.

use std::ops::Range;

use super::tree::Images;
use super::{ChainId, Tree};
use crate::error::Result;
use crate::format::Format;

impl Tree {
    /// Tells the effects of a chain that has just been described what they read, and what is expected of them.
    pub(super) fn trace_light(&mut self, id: ChainId, images: &dyn Images) -> Result<()> {
        let chain = self.chain(id);
        let (effects, backdrop, parent) = (chain.effects.clone(), chain.backdrop.clone(), chain.parent);
        let concerned = |index: u32| {
            let effect = self.uses[index as usize].effect.resolved();
            effect.maps_tones || effect.adds_light
        };
        if backdrop.is_empty() && !effects.clone().any(concerned) {
            return Ok(());
        }

        let input = self.input_format(id, images)?.reads_encoded();
        let output = input || self.expects_encoded(parent);
        let behind = self.chain(parent).format.color.reads_encoded();
        self.set_encodings(backdrop.clone(), behind, input || (output && !self.maps_tones(effects.clone())));
        self.set_encodings(effects.clone(), input, output);

        let seeded = !backdrop.is_empty() && self.pass_light_on(backdrop, self.chain(parent).holds_light);
        if self.pass_light_on(effects, seeded) {
            let mut around = id;
            while around != Self::ROOT {
                around = self.chain(around).parent;
                self.chains[around as usize].holds_light = true;
            }
        }
        Ok(())
    }

    /// The format of what a chain's first effect reads.
    pub(super) fn input_format(&self, id: ChainId, images: &dyn Images) -> Result<Format> {
        let chain = self.chain(id);
        match chain.source.and_then(|index| self.textures[index as usize]) {
            Some(source) => Ok(images.shape(source.image)?.format),
            None => Ok(chain.format.color),
        }
    }

    /// Whether an effect has added light to what a use of an effect in this chain reads.
    pub(super) fn reads_light(&self, id: ChainId, effect: u32) -> bool {
        let chain = self.chain(id);
        self.uses[effect as usize].after_light || (chain.holds_light && chain.effects.contains(&effect))
    }

    /// Marks the uses that read light, and says whether the last gives any.
    fn pass_light_on(&mut self, uses: Range<u32>, mut light: bool) -> bool {
        for effect in &mut self.uses[uses.start as usize..uses.end as usize] {
            effect.after_light = light;
            light |= effect.effect.resolved().adds_light;
        }
        light
    }

    fn maps_tones(&self, mut uses: Range<u32>) -> bool {
        uses.any(|index| self.uses[index as usize].effect.resolved().maps_tones)
    }

    /// Whether what is drawn into a chain's layer has to be encoded: it meets a layer or a target that holds encoded
    /// values before it meets a tone map.
    fn expects_encoded(&self, mut id: ChainId) -> bool {
        loop {
            let chain = self.chain(id);
            let encoded = chain.format.color.reads_encoded();
            if encoded || id == Self::ROOT || self.maps_tones(chain.effects.clone()) {
                return encoded;
            }
            id = chain.parent;
        }
    }

    /// Fills in `pp_srgb` for a list of effects. Encoded values stay so throughout; linear light is encoded by the
    /// last tone map, if the list's result has to be.
    fn set_encodings(&mut self, uses: Range<u32>, input: bool, mut output: bool) {
        for effect in self.uses[uses.start as usize..uses.end as usize].iter().rev() {
            let resolved = effect.effect.resolved();
            if resolved.maps_tones {
                let values = &mut self.values[effect.values as usize..][resolved.srgb_span().range()];
                values.copy_from_slice(&[input, input || output].map(f32::from));
                output = false;
            }
        }
    }
}
