//! Light, grading, and what a lens and a film do.

use super::{
    Entry, bending, center, degrees, fraction, length, moving, number, offset, period, positive, recoloring,
    spreading, stage,
};
use crate::effect::{EffectDesc, Input, Length, Parameter, StageDesc};
use crate::error::Result;

pub(super) const EFFECTS: &[Entry] = &[
    ("bloom", "A halo around what is bright", bloom),
    ("tone_map_aces", "Linear light into 0..1, with the contrast of film", tone_map),
    ("tone_map_agx", "Linear light into 0..1; bright colours go white and keep their hue", tone_map),
    ("tone_map_reinhard", "Linear light into 0..1, as x / (1 + x)", tone_map),
    ("lut", "Colour grading by a table, from an image or a .cube file", super::lut::lut),
    ("fxaa", "Smooths jagged edges", fxaa),
    ("sharpen", "An unsharp mask", sharpen),
    ("vignette", "Darkens toward the corners", vignette),
    ("chromatic_aberration", "Coloured fringes toward the corners", |name| {
        moving(name, Length::of(1.0, "amount"), &[offset("amount", &[4.0]), center()])
    }),
    ("film_grain", "Noise that changes many times a second", |name| {
        recoloring(name, &[fraction("amount", 0.12), period("size", 1.0), positive("rate", &[24.0])])
    }),
    ("dither", "Few levels of colour, in an ordered pattern", |name| {
        recoloring(name, &[fraction("amount", 1.0), number("levels", 6.0, 2.0, 1024.0), period("size", 1.0)])
    }),
    ("zoom_blur", "Streaks away from a point", |name| streaks(name, 1.0, center())),
    ("directional_blur", "Motion blur along a line", |name| streaks(name, 0.5, degrees(0.0))),
    ("lens_distortion", "Barrel distortion, or pincushion below 0", |name| {
        bending(name, &[number("amount", 0.25, -0.33, 4.0)])
    }),
];

/// `LEVELS` of bloom_level.frag.
const BLOOM_LEVELS: u8 = 7;

fn bloom(name: &str) -> Result<EffectDesc> {
    let taps = Length::of(1.0 / 3.0, "radius");
    let (down, up) = (stage("bloom_level_0")?, stage("bloom_level_1")?);
    let mut stages = vec![stage("bloom_bright")?.unfiltered()];
    // On the way down, a level's stage has the level's own number.
    for downscale in 1..=BLOOM_LEVELS {
        stages.push(StageDesc { downscale, ..down.clone().reading_within(taps.clone()) });
    }
    for downscale in (1..BLOOM_LEVELS).rev() {
        let own = Input::Stage(downscale.into());
        stages.push(StageDesc { downscale, ..up.clone().reading("level", own).reading_within(taps.clone()) });
    }
    // The halo is filtered and the source is not, which takes two stages. They fuse.
    stages.extend([stage("copy")?, stage(name)?.reading("source", Input::Source).unfiltered()]);
    let parameters = [
        positive("intensity", &[1.5]),
        positive("threshold", &[0.7]),
        positive("softness", &[0.2]),
        length("radius", 128.0),
        positive("color", &[1.0; 3]),
        positive("limit", &[64.0]),
    ];
    Ok(EffectDesc { adds_light: true, ..spreading(stages, Length::of(1.0, "radius"), &parameters)? })
}

fn tone_map(name: &str) -> Result<EffectDesc> {
    let exposure = number("exposure", 0.0, -32.0, 32.0);
    // -1 leaves it to the library.
    let [srgb_in, srgb_out] = ["srgb_in", "srgb_out"].map(|name| number(name, -1.0, -1.0, 1.0));
    recoloring(name, &[exposure, fraction("amount", 1.0), srgb_in, srgb_out])
}

fn fxaa(name: &str) -> Result<EffectDesc> {
    // The search along an edge goes 16 pixels.
    let stages = vec![stage(name)?.reading_texels(16)];
    spreading(stages, 1.0.into(), &[fraction("amount", 1.0), fraction("threshold", 0.125)])
}

fn sharpen(name: &str) -> Result<EffectDesc> {
    let stages = vec![stage(name)?.straight().reading_within(Length::of(1.0, "radius"))];
    spreading(stages, Length::default(), &[number("amount", 1.0, 0.0, 16.0), length("radius", 1.0)])
}

fn vignette(name: &str) -> Result<EffectDesc> {
    let (radius, softness) = (positive("radius", &[0.35]), positive("softness", &[0.7]));
    recoloring(name, &[fraction("amount", 0.7), radius, softness, center(), positive("color", &[0.0; 3])])
}

/// Two passes that together read `share` of the distance away.
fn streaks(name: &str, share: f32, direction: Parameter) -> Result<EffectDesc> {
    let pass = |number: u8, part: f32| {
        stage(&format!("{name}_{number}"))
            .map(|pass| pass.reading_within(Length::of(part * share, "distance")).blurring())
    };
    let stages = vec![pass(1, 1.0 / 12.0)?, pass(2, 11.0 / 12.0)?];
    spreading(stages, Length::of(share, "distance"), &[length("distance", 24.0), direction])
}
