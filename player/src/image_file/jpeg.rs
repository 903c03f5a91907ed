//! JPEG, straight from the decoder that the `image` crate wraps. The wrapper fills what a file lacks with grey,
//! and gives no way to the inks of a CMYK file.

use std::io::{BufRead, Seek};

use anyhow::{Context, Result, anyhow};
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{DAMAGED, Stored, check_size, profile};

/// With `wants_inks`, a CMYK file that has a profile gives its inks, and not a guess at their colours.
pub(super) fn decode(file: impl BufRead + Seek, wants_inks: bool) -> Result<Stored> {
    let damaged = |error: DecodeErrors| anyhow!("{DAMAGED}: {}", error.to_string().trim());
    // Cameras leave stray bytes between the headers, which do no harm. In the scans, any fault spoils pixels.
    let options =
        DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(file, options);
    decoder.decode_headers().map_err(damaged)?;
    let info = decoder.info().context(DAMAGED)?;
    let (width, height) = (info.width.into(), info.height.into());
    check_size((width, height))?;

    let icc = decoder.icc_profile();
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    let has_ink_profile = icc.as_deref().is_some_and(profile::is_cmyk);
    let space = match decoder.input_colorspace() {
        Some(ColorSpace::Luma) => ColorSpace::Luma,
        Some(ColorSpace::CMYK | ColorSpace::YCCK) if wants_inks && has_ink_profile => ColorSpace::CMYK,
        _ => ColorSpace::RGB,
    };
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    let mut samples = decoder.decode().map_err(damaged)?;
    let image = match space {
        ColorSpace::Luma => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLuma8),
        ColorSpace::CMYK => {
            // Files follow Photoshop in storing 255 for no ink.
            samples.iter_mut().for_each(|sample| *sample = 255 - *sample);
            ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgba8)
        }
        _ => ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageRgb8),
    };
    Ok(Stored {
        image: image.context(DAMAGED)?,
        is_cmyk: space == ColorSpace::CMYK,
        icc,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        is_animated: false,
    })
}
