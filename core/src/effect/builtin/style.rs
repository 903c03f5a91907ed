//! Old screens, broken signals, and ripples.

use super::{
    Entry, bending, center, fraction, length, moving, number, offset, period, positive, recoloring, signed,
    spreading, stage,
};
use crate::effect::{EffectDesc, Input, Length};
use crate::error::Result;

pub(super) const EFFECTS: &[Entry] = &[
    ("pixelate", "Square cells of one colour", |name| {
        moving(name, Length::of(0.75, "size"), &[length("size", 8.0)])
    }),
    ("scanlines", "Dark rows", |name| {
        recoloring(name, &[fraction("amount", 0.4), period("spacing", 4.0), signed("speed", &[0.0])])
    }),
    ("crt", "A curved tube with scanlines and a grille", crt),
    ("wave", "A travelling ripple, as under water", |name| {
        let parameters =
            [offset("amplitude", &[4.0, 0.0]), period("wavelength", 48.0), signed("speed", &[1.0])];
        moving(name, Length::of(1.0, "amplitude"), &parameters)
    }),
    ("shockwave", "A ring that bends the picture; animate its radius", |name| {
        let parameters =
            [offset("amplitude", &[6.0]), length("radius", 48.0), period("width", 48.0), center()];
        moving(name, Length::of(1.0, "amplitude"), &parameters)
    }),
    ("displacement", "Moves pixels by the red and green of a texture", displacement),
    ("glitch", "Torn bands with split colours", glitch),
    ("hologram", "A flickering projection in one colour", hologram),
];

fn crt(name: &str) -> Result<EffectDesc> {
    let parameters = [
        number("curvature", 0.08, 0.0, 0.5),
        fraction("scanlines", 0.4),
        period("spacing", 3.0),
        fraction("grille", 0.25),
        fraction("vignette", 0.45),
    ];
    bending(name, &parameters)
}

fn displacement(name: &str) -> Result<EffectDesc> {
    let distance = Length::of(1.0, "scale");
    let stages = vec![stage(name)?.reading("map", Input::Texture).reading_within(distance.clone())];
    let parameters = [offset("scale", &[8.0; 2]), signed("tiles", &[1.0; 2]), signed("speed", &[0.0; 2])];
    spreading(stages, distance, &parameters)
}

fn glitch(name: &str) -> Result<EffectDesc> {
    let parameters = [
        length("shift", 12.0),
        length("split", 3.0),
        period("band", 12.0),
        fraction("density", 0.35),
        positive("rate", &[12.0]),
    ];
    moving(name, Length::of(1.0, "shift") + Length::of(1.0, "split"), &parameters)
}

fn hologram(name: &str) -> Result<EffectDesc> {
    let jitter = Length::of(1.0, "jitter");
    // The rim is found 1.5 units away.
    let stages = vec![stage(name)?.reading_within(jitter.clone() + 1.5.into())];
    let parameters = [
        fraction("amount", 1.0),
        positive("color", &[0.05, 0.85, 1.0]),
        period("spacing", 3.0),
        length("jitter", 1.5),
        signed("speed", &[0.4]),
    ];
    spreading(stages, jitter, &parameters)
}
