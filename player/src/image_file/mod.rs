//! Image files: reading those that games and cameras make, and writing PNGs.

mod jpeg;
mod png;
mod profile;

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbaImage};

pub use self::png::{Metadata, encode_png};

/// The longest side of a picture or a frame, in pixels.
pub(crate) const MAX_SIDE: u32 = 16_384;

const DAMAGED: &str = "the image is cut off or damaged";

/// What becomes of an image's ICC profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Profile {
    /// The colours are converted to sRGB, so that images from anywhere match in one scene.
    Convert,
    /// The colours stay as they are, and the profile goes into the [`Metadata`]. A grey or a CMYK profile
    /// cannot describe RGB pixels, so with those the colours are converted.
    Keep,
    /// The values are data, such as a table or a map, which any conversion would spoil.
    Ignore,
}

/// The picture in a file, and what else the file holds.
pub struct ImageFile {
    /// Upright, with straight alpha.
    pub pixels: RgbaImage,
    /// What a PNG that is made from the pixels should say too.
    pub metadata: Metadata,
    /// The file has more than the 8 bits a channel of `pixels`.
    pub is_deep: bool,
    /// The file has an animation, of which `pixels` is the still picture or the first frame.
    pub is_animated: bool,
}

/// Pixels as a file stores them.
struct Stored {
    image: DynamicImage,
    /// The four channels of `image` are amounts of ink. It then has a CMYK profile.
    is_cmyk: bool,
    icc: Option<Vec<u8>>,
    orientation: Orientation,
    is_animated: bool,
}

impl ImageFile {
    /// Reads a PNG, JPEG, WebP, BMP or TGA. Its content tells which; only a TGA needs its extension.
    pub fn open(path: &Path, profile: Profile) -> Result<Self> {
        let reader = ImageReader::open(path)?.with_guessed_format()?;
        let mut metadata = Metadata::default();
        let stored = match reader.format() {
            Some(ImageFormat::Png) => {
                let mut file = reader.into_inner();
                let decoder = PngDecoder::with_limits(&mut file, Limits::default()).map_err(explain)?;
                let stored = Stored { is_animated: decoder.is_apng()?, ..decode(decoder)? };
                if profile == Profile::Keep {
                    metadata = Metadata::of_png(&mut file)?;
                }
                stored
            }
            Some(ImageFormat::Jpeg) => jpeg::decode(reader.into_inner(), profile != Profile::Ignore)?,
            Some(ImageFormat::WebP) => decode_webp(reader.into_inner())?,
            Some(ImageFormat::Bmp | ImageFormat::Tga) => decode(reader.into_decoder().map_err(explain)?)?,
            _ => bail!("it is not a PNG, JPEG, WebP, BMP or TGA image"),
        };

        let Stored { image, is_cmyk, icc, orientation, is_animated } = stored;
        let is_deep = image.color().bytes_per_pixel() > image.color().channel_count();
        let pixels = match icc.filter(|_| profile != Profile::Ignore) {
            Some(icc) if profile == Profile::Keep && profile::is_rgb(&icc) => {
                metadata.icc = Some(icc);
                image.into_rgba8()
            }
            Some(icc) => {
                metadata.forget_color_space();
                profile::to_srgb(image, is_cmyk, &icc).context("its ICC profile cannot be used")?
            }
            None => image.into_rgba8(),
        };
        let mut pixels = DynamicImage::from(pixels);
        pixels.apply_orientation(orientation);
        Ok(Self { pixels: pixels.into_rgba8(), metadata, is_deep, is_animated })
    }
}

fn decode(mut decoder: impl ImageDecoder) -> Result<Stored> {
    check_size(decoder.dimensions())?;
    let icc = decoder.icc_profile().map_err(explain)?;
    let orientation = decoder.orientation().map_err(explain)?;
    let image = DynamicImage::from_decoder(decoder).map_err(explain)?;
    Ok(Stored { image, is_cmyk: false, icc, orientation, is_animated: false })
}

fn decode_webp(mut file: BufReader<File>) -> Result<Stored> {
    // The lossy decoder makes up the last bytes if they are missing. The header has the length of what follows it.
    let mut header = [[0; 4]; 2];
    file.read_exact(header.as_flattened_mut()).context(DAMAGED)?;
    ensure!(file.get_ref().metadata()?.len() >= 8 + u64::from(u32::from_le_bytes(header[1])), DAMAGED);
    file.rewind()?;
    let decoder = WebPDecoder::new(file).map_err(explain)?;
    Ok(Stored { is_animated: decoder.has_animation(), ..decode(decoder)? })
}

fn check_size((width, height): (u32, u32)) -> Result<()> {
    ensure!(width.max(height) <= MAX_SIDE, "it has {width}x{height} pixels; the limit is {MAX_SIDE} a side");
    ensure!(width.min(height) > 0, "it has no pixels");
    Ok(())
}

/// Puts plain words before a decoder's own, such as "failed to fill whole buffer".
fn explain(error: image::ImageError) -> anyhow::Error {
    match error {
        // The text has that of its source in it already.
        image::ImageError::Decoding(_) | image::ImageError::IoError(_) => {
            anyhow::anyhow!("{DAMAGED}: {error}")
        }
        _ => error.into(),
    }
}
