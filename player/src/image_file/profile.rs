//! From the colours of an ICC profile to sRGB.

use anyhow::Result;
use image::{DynamicImage, RgbaImage};
use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

/// Where a profile's header names the channels that it describes.
const SPACE: std::ops::Range<usize> = 16..20;

pub(super) fn is_rgb(icc: &[u8]) -> bool {
    icc.get(SPACE) == Some(b"RGB ")
}

pub(super) fn is_cmyk(icc: &[u8]) -> bool {
    icc.get(SPACE) == Some(b"CMYK")
}

/// With `is_cmyk`, the four channels of `image` are inks.
pub(super) fn to_srgb(image: DynamicImage, is_cmyk: bool, icc: &[u8]) -> Result<RgbaImage> {
    let profile = ColorProfile::new_from_slice(icc)?;
    let from = match profile.color_space {
        DataColorSpace::Rgb if !is_cmyk => Layout::Rgba,
        DataColorSpace::Cmyk if is_cmyk => Layout::Rgba,
        DataColorSpace::Gray if !image.color().has_color() => Layout::GrayAlpha,
        // A tool has changed the channels and left the profile. Browsers ignore such a one too.
        _ => return Ok(image.into_rgba8()),
    };
    let options = TransformOptions { prefer_fixed_point: false, ..TransformOptions::default() };
    let transform = profile.create_transform_16bit(from, &ColorProfile::new_srgb(), Layout::Rgba, options)?;

    // In 16 bits, which the shadows of a linear image need; and by rows, to spare memory.
    let (width, height) = (image.width(), image.height());
    let mut converted = RgbaImage::new(width, height);
    let mut deep = vec![0; 4 * width as usize];
    for (y, row) in (0..).zip(converted.chunks_mut(deep.len())) {
        let source = image.crop_imm(0, y, width, 1);
        let source = match from {
            Layout::GrayAlpha => source.into_luma_alpha16().into_raw(),
            _ => source.into_rgba16().into_raw(),
        };
        transform.transform(&source, &mut deep)?;
        row.iter_mut().zip(&deep).for_each(|(level, &value)| *level = ((u32::from(value) + 128) / 257) as u8);
    }

    // Most profiles are one vendor's sRGB or another's. Their rounding must not move exact colours.
    let unconverted = image.into_rgba8();
    let is_srgb = !is_cmyk && converted.iter().zip(&*unconverted).all(|(a, b)| a.abs_diff(*b) <= 1);
    Ok(if is_srgb { unconverted } else { converted })
}
