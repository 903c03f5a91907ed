//! Pictures in memory, and the step between the straight alpha of files and the premultiplied of GPUs.

use std::path::Path;

use anyhow::Result;
use image::RgbaImage;

use crate::image_file::{ImageFile, Profile};

/// Premultiplied RGBA8 pixels, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bitmap(pub RgbaImage);

impl Bitmap {
    /// Reads an image file, upright and in sRGB.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self::from_straight(ImageFile::open(path, Profile::Convert)?.pixels))
    }

    /// One white pixel.
    pub fn white() -> Self {
        Self(RgbaImage::from_pixel(1, 1, [255; 4].into()))
    }

    /// Multiplies colour by alpha.
    pub fn from_straight(image: RgbaImage) -> Self {
        Self(map_colors(image, |color, alpha| (color * alpha + 127) / 255))
    }

    /// Divides colour by alpha, so that premultiplying again gives these colours back. Straight colour cannot hold
    /// light that has no alpha, such as a bloom's halo, so that gets the least alpha that shows it.
    pub fn into_straight(mut self) -> RgbaImage {
        for pixel in self.0.pixels_mut() {
            pixel[3] = pixel.0.into_iter().fold(0, u8::max);
        }
        map_colors(self.0, |color, alpha| (color * 255 + alpha / 2).checked_div(alpha).unwrap_or(0))
    }

    /// Its width and height.
    pub fn size(&self) -> [u32; 2] {
        self.0.dimensions().into()
    }
}

/// Replaces the colours of the pixels that are not opaque.
fn map_colors(mut image: RgbaImage, map: impl Fn(u32, u32) -> u32) -> RgbaImage {
    for pixel in image.as_chunks_mut::<4>().0 {
        let alpha = pixel[3];
        if alpha != 255 {
            for color in &mut pixel[..3] {
                *color = map(u32::from(*color), u32::from(alpha)).min(255) as u8;
            }
        }
    }
    image
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_premultiplied_pixel_survives_a_file() {
        let pixel = |color: u32, alpha: u32| [color.min(alpha) as u8, 0, alpha as u8, alpha as u8].into();
        let bitmap = Bitmap(RgbaImage::from_fn(256, 256, pixel));
        assert_eq!(Bitmap::from_straight(bitmap.clone().into_straight()), bitmap);
    }

    #[test]
    fn straight_colour_is_rounded_to_nearest_and_light_gets_alpha() {
        let straight = |pixel: [u8; 4]| Bitmap(RgbaImage::from_pixel(1, 1, pixel.into())).into_straight();
        assert_eq!(*straight([2, 5, 7, 7]), [73, 182, 255, 7]);
        assert_eq!(*straight([40, 20, 0, 0]), [255, 128, 0, 40]);
    }
}
