//! Colour grading by a table.

use super::{fraction, spreading, stage};
use crate::effect::{EffectDesc, Input, Instance, Length, Parameter};
use crate::error::{Result, ensure};
use crate::lut::PACKED_WIDTH;
use crate::shader::Scalar;

/// No device has an image with a longer side. The stand-ins of a warm-up do, and have no size to judge.
const MAX_IMAGE_SIDE: u32 = 1 << 16;

pub(super) fn lut(name: &str) -> Result<EffectDesc> {
    let stages = vec![stage(name)?.straight().reading("table", Input::Texture)];
    let switch = |name: &str| Parameter { scalar: Scalar::Bool, ..fraction(name, 0.0) };
    let parameters = [
        fraction("amount", 1.0),
        Parameter::new("domain_min", &[0.0; 3]),
        Parameter::new("domain_max", &[1.0; 3]),
        switch("tiles"),
        switch("hald"),
        switch("green_up"),
    ];
    spreading(stages, Length::default(), &parameters)
}

/// Refuses a table whose size, with the parameters, does not tell lut.frag how to read it.
pub(super) fn check_table(instance: &Instance, [width, height]: [u32; 2]) -> Result<()> {
    if width as usize == PACKED_WIDTH || width > MAX_IMAGE_SIDE {
        return Ok(());
    }
    let texels = u64::from(width) * u64::from(height);
    let side = (2u64..).find(|side| side.pow(3) >= texels).unwrap_or(2);
    ensure!(
        side.pow(3) == texels && [width, height].iter().all(|&length| u64::from(length).is_multiple_of(side)),
        InvalidArgument,
        "the table of effect `lut` has {width}x{height} texels; it must be N squares of N by N, as in 256x16, 16x256 \
         or 512x512, or come from a .cube file"
    );
    let effect = instance.effect().resolved();
    let [tiles, hald] = ["tiles", "hald"].map(|name| {
        effect.index_of(name).is_some_and(|index| effect.spans[index].of(&instance.values) == [1.0])
    });
    ensure!(
        !(tiles && hald) && (tiles || hald || width != height),
        InvalidArgument,
        "the table of effect `lut`, of {width}x{height} texels, is either tiles or a Hald image; set one of the \
         parameters `tiles` and `hald` to 1"
    );
    Ok(())
}
