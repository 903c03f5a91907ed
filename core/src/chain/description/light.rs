//! What the values in a layer stand for: whether they are sRGB-encoded, and whether they hold light with no alpha.
//!
//! The library converts nothing between layers, so both follow from the formats and effects around an effect.

use std::ops::Range;

use super::records::{ChainId, Description, EffectUse, ROOT};

/// Tells the effects of a chain that has just been added what they read, and what is expected of them. That matters
/// only if it has a backdrop, or an effect that maps tones or adds light.
pub(super) fn trace_light(description: &mut Description, id: ChainId) {
    let chain = description.chain(id);
    let (effects, backdrop, parent) =
        (chain.effects.clone(), chain.backdrop.clone(), description.chain(chain.parent));
    let input = chain.input_format.reads_encoded();
    let output = input || expects_encoded(description, chain.parent);
    let seed = input || (output && !maps_tones(description, id));
    let (behind, light_behind) = (parent.format.color.reads_encoded(), parent.holds_light);
    set_encodings(description, &backdrop, behind, seed);
    set_encodings(description, &effects, input, output);

    let seeded = !backdrop.is_empty() && pass_light_on(description, &backdrop, light_behind);
    if pass_light_on(description, &effects, seeded) {
        let mut around = id;
        while around != ROOT && !description.chain(around).is_side_layer {
            around = description.chain(around).parent;
            description.chains[around as usize].holds_light = true;
        }
    }
}

/// Marks the uses that read light, and says whether the last gives any.
fn pass_light_on(description: &mut Description, uses: &Range<u32>, mut light: bool) -> bool {
    for used in &mut description.uses[uses.start as usize..uses.end as usize] {
        used.after_light = light;
        light |= used.effect.resolved().adds_light;
    }
    light
}

fn maps_tones(description: &Description, id: ChainId) -> bool {
    description.effects_of(description.chain(id)).any(|effect| effect.maps_tones)
}

/// Whether what is drawn into a chain's layer has to be encoded: it meets a layer or a target that holds encoded
/// values before it meets a tone map.
fn expects_encoded(description: &Description, mut id: ChainId) -> bool {
    loop {
        let encoded = description.chain(id).format.color.reads_encoded();
        if encoded || id == ROOT || maps_tones(description, id) {
            return encoded;
        }
        id = description.chain(id).parent;
    }
}

/// Fills in `pp_srgb` for a list of effects. Encoded values stay so throughout; linear light is encoded by the
/// last tone map, if the list's result has to be.
fn set_encodings(description: &mut Description, uses: &Range<u32>, input: bool, mut output: bool) {
    for EffectUse { effect, values, .. } in
        description.uses[uses.start as usize..uses.end as usize].iter().rev()
    {
        if effect.resolved().maps_tones {
            let values = &mut description.values[*values as usize..][effect.resolved().srgb_span().range()];
            values.copy_from_slice(&[input, input || output].map(f32::from));
            output = false;
        }
    }
}
