//! Between premultiplied colour and the straight colour that some shaders work on.
//!
//! A premultiplied pixel whose colour passes its alpha holds *light*: colour that adds to what is behind it and hides
//! nothing, as a bloom's halo does. Straight colour cannot say that. So the shader is shown a pixel with the least
//! alpha that holds the colour, its *cover*, and the share of the cover that was light is light again in the result.
//! A pixel with no light has its alpha for cover, and is just divided and multiplied.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::builder::Builder;
use super::math::Floats;
use crate::shader::{Storage, Value};

/// A cover is never less, so that it can be divided by. It is the least normal half float.
const MIN_COVER: f32 = 1.0 / 16384.0;
/// Light is never brighter than this, so that an infinite colour with none of it gives no NaN.
const MAX_LIGHT: f32 = 1024.0;

/// The straight form of a colour for a step, which is black where there is nothing; and its alpha and its cover. If it
/// `is_clamped`, all of the colour is known to be within 0..1.
pub(super) fn straighten(
    b: &mut Builder<'_>,
    colour: Floats,
    step: u8,
    is_clamped: bool,
) -> (Floats, Floats) {
    let [red, green, blue, alpha] = [0, 1, 2, 3].map(|lane| b.swizzle(colour, &[lane]));
    let (zero, one) = (b.splat(0.0, 1), b.splat(1.0, 1));
    let brightest = b.call(Glsl::FMax, &[red, green]);
    let brightest = b.call(Glsl::FMax, &[brightest, blue]);
    let mut needed = if is_clamped { brightest } else { b.call(Glsl::FMin, &[brightest, one]) };
    if b.recipe.steps[usize::from(step)].storage == Storage::Float {
        // In floats such a pixel can as well be a translucent one that is brighter than white. That is what it is
        // taken for, unless it has no alpha at all, or an effect is known to have added light.
        let (solid, holds_light) =
            (b.compare(Op::FOrdGreaterThan, alpha, 0.0), b.value(Value::HoldsLight { step }, 0, 1));
        let counts = b.select(solid, holds_light, one);
        needed = b.mul(needed, counts);
    }
    let cover = b.call(Glsl::FMax, &[alpha, needed]);
    let (visible, reciprocal) = (b.compare(Op::FOrdGreaterThan, cover, 0.0), b.div(one, cover));
    let (rgb, factor) = (b.swizzle(colour, &[0, 1, 2]), b.select(visible, reciprocal, zero));
    let rgb = b.mul(rgb, factor);
    (b.join(&[rgb, cover]), b.join(&[alpha, cover]))
}

/// Premultiplies what a shader wrote, and clamps it unless it is for floats. `read` is the alpha and the cover of what it read.
pub(super) fn premultiply(b: &mut Builder<'_>, colour: Floats, read: Floats, storage: Storage) -> Floats {
    let (rgb, written) = (b.swizzle(colour, &[0, 1, 2]), b.swizzle(colour, &[3]));
    let ([alpha, cover], least) = ([0, 1].map(|lane| b.swizzle(read, &[lane])), b.splat(MIN_COVER, 1));
    let (written, divisor) = (b.saturate(written), b.call(Glsl::FMax, &[cover, least]));
    // Alpha that the shader has added is solid. What it has taken away is taken from light and body alike.
    let (light, kept) = (b.sub(cover, alpha), b.div(written, divisor));
    let kept = b.saturate(kept);
    let light = b.mul(light, kept);
    let body = b.sub(written, light);
    let whole = b.mul(rgb, written);
    if storage == Storage::Float {
        return b.join(&[whole, body]);
    }
    let (body, glowing) = (b.saturate(body), glow(b, rgb, light));
    limit(b, whole, body, glowing)
}

/// The same, and not for floats, for a shader that writes the alpha it read, as most do. Body and light then stay as they were,
/// which spares a division.
pub(super) fn premultiply_as_read(b: &mut Builder<'_>, colour: Floats, read: Floats) -> Floats {
    let [alpha, cover] = [0, 1].map(|lane| b.swizzle(read, &[lane]));
    let (rgb, body, light) = (b.swizzle(colour, &[0, 1, 2]), b.saturate(alpha), b.sub(cover, alpha));
    let written = b.saturate(cover);
    let (whole, glowing) = (b.mul(rgb, written), glow(b, rgb, light));
    limit(b, whole, body, glowing)
}

/// What [`straighten`], a linear shader and [`premultiply_as_read`] would give, from the premultiplied colour
/// that the shader `read` and the `colour` that it made of that. Dividing by the cover and multiplying by it again
/// cancel but for the limit on brightness, so the shader need not wait for the division.
pub(super) fn limit_linear(b: &mut Builder<'_>, colour: Floats, read: Floats) -> Floats {
    let [red, green, blue, alpha] = [0, 1, 2, 3].map(|lane| b.swizzle(read, &[lane]));
    let (body, least, one) = (b.saturate(alpha), b.splat(MIN_COVER, 1), b.splat(1.0, 1));
    let floor = b.call(Glsl::FMax, &[body, least]);
    let halves = [[red, green], [blue, floor]].map(|pair| b.call(Glsl::FMax, &pair));
    let cover = b.call(Glsl::FMax, &halves);
    let (light, reciprocal) = (b.sub(cover, floor), b.div(one, cover));

    let rgb = b.swizzle(colour, &[0, 1, 2]);
    let glowing = glow(b, rgb, light);
    let glowing = b.mul(glowing, reciprocal);
    limit(b, rgb, body, glowing)
}

/// The part of a colour that is light.
fn glow(b: &mut Builder<'_>, rgb: Floats, light: Floats) -> Floats {
    let (black, brightest) = (b.splat(0.0, 3), b.splat(MAX_LIGHT, 3));
    let rgb = b.call(Glsl::FClamp, &[rgb, black, brightest]);
    b.mul(rgb, light)
}

/// Clamps the premultiplied colour of body and light together. A body is no brighter than white. Light can be, until
/// the sum is.
fn limit(b: &mut Builder<'_>, whole: Floats, body: Floats, glowing: Floats) -> Floats {
    let white = b.join(&[body; 3]);
    let (clamped, brightest) = (b.saturate(whole), b.add(white, glowing));
    let rgb = b.call(Glsl::FMin, &[clamped, brightest]);
    b.join(&[rgb, body])
}
