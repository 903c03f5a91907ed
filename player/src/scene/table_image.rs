//! Works out how a colour table lies in an image, where its size alone does not tell the `lut` effect.

use anyhow::{Result, bail, ensure};
use image::RgbaImage;
use ppgraph::Instance;

/// How many times smoother one reading of an image must be than the other, to be taken for the right one.
const MARGIN: u64 = 2;

/// Tells an instance of `lut` how to read `image`, unless the scene has given the parameters for that.
pub(super) fn describe(image: &RgbaImage, lut: &mut Instance, is_given: impl Fn(&str) -> bool) -> Result<()> {
    if !is_given("green_up") {
        check_green_is_down(image)?;
    }
    if !is_given("tiles")
        && !is_given("hald")
        && let Some(name) = arrangement(image)?
    {
        lut.set(name, &[1.0])?;
    }
    Ok(())
}

/// The parameter of `lut` that says how `image` is arranged, if it needs one: `tiles` or `hald`.
///
/// The two fill a square with the same runs of red, in different orders. A grade changes smoothly along green
/// and blue, and jumps about when it is read in the wrong order.
fn arrangement(image: &RgbaImage) -> Result<Option<&'static str>> {
    let width = image.width();
    let level = f64::from(width).cbrt().round() as u32;
    if image.height() != width || level.pow(3) != width || level < 2 {
        return Ok(None);
    }
    let side = level * level;
    let tiles =
        roughness(side, |red, green, blue| image[(blue % level * side + red, blue / level * side + green)].0);
    let hald = roughness(side, |red, green, blue| {
        image[(green % level * side + red, blue * level + green / level)].0
    });
    match () {
        () if tiles * MARGIN <= hald => Ok(Some("tiles")),
        () if hald * MARGIN <= tiles => Ok(Some("hald")),
        () => bail!(
            "the table may be {level} by {level} tiles or a Hald image, and its colours do not tell which; \
             set the parameter `tiles` or `hald` to true"
        ),
    }
}

/// The sum of a cube's second differences along green and blue: 0 for any linear grade.
fn roughness(side: u32, entry: impl Fn(u32, u32, u32) -> [u8; 4]) -> u64 {
    let bend = |[before, at, after]: [[u8; 4]; 3]| -> u64 {
        (0..3)
            .map(|index| {
                (u64::from(before[index]) + u64::from(after[index])).abs_diff(2 * u64::from(at[index]))
            })
            .sum()
    };
    let lines = (0..side).flat_map(|red| (0..side).map(move |across| (red, across)));
    let bends = lines.flat_map(|line| (1..side - 1).map(move |step| (line, [step - 1, step, step + 1])));
    bends
        .map(|((red, across), steps)| {
            bend(steps.map(|green| entry(red, green, across)))
                + bend(steps.map(|blue| entry(red, across, blue)))
        })
        .sum()
}

/// Refuses a strip in which green alone runs backward. It was most likely made for an engine whose images start at
/// the bottom, such as Unity; but a table may also mean to invert green.
fn check_green_is_down(image: &RgbaImage) -> Result<()> {
    let side = image.height();
    if image.width() != side * side {
        return Ok(());
    }
    let last = side - 1;
    let corner = |bits: usize| {
        let [red, green, blue] = [0, 1, 2].map(|axis| if bits >> axis & 1 == 0 { 0 } else { last });
        image[(blue * side + red, green)].0.map(i32::from)
    };
    // How much each channel gains along its own axis, summed over the cube's four edges in that direction.
    let [red, green, blue] = [0, 1, 2].map(|axis| -> i32 {
        (0..8).map(|bits| corner(bits)[axis] * if bits >> axis & 1 == 0 { -1 } else { 1 }).sum()
    });
    ensure!(
        !(red > 0 && green < 0 && blue > 0),
        "green grows upward in the table, as in Unity's; set the parameter `green_up` to true if it is such a \
         table, or to false if it is meant to invert green"
    );
    Ok(())
}
