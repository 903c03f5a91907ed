//! Writing a PNG, with what the file that it was made from said about its picture.

use std::io::{ErrorKind, Read, Seek, SeekFrom};

use anyhow::Result;
use image::RgbaImage;
use image::metadata::Orientation;
use png::chunk::{self, ChunkType};

const SIGNATURE_BYTES: u64 = 8;
/// The chunks, besides a profile, that say which colours the values stand for.
const COLOR_SPACE: [ChunkType; 4] = [chunk::gAMA, chunk::cHRM, chunk::sRGB, chunk::cICP];

/// What stays true of a picture when effects change its pixels.
#[derive(Default)]
pub struct Metadata {
    pub(super) icc: Option<Vec<u8>>,
    chunks: Vec<(ChunkType, Vec<u8>)>,
}

impl Metadata {
    /// The colour space, and the chunks that their names mark as safe for an editor to copy: text, resolution,
    /// EXIF, and engines' own, such as a sprite's offset. The `png` crate drops those that it does not know.
    pub(super) fn of_png(file: &mut (impl Read + Seek)) -> Result<Self> {
        let mut chunks = Vec::new();
        file.seek(SeekFrom::Start(SIGNATURE_BYTES))?;
        loop {
            let mut head = [[0; 4]; 2];
            match file.read_exact(head.as_flattened_mut()) {
                // The pixels were whole, so only the closing chunk can be missing.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break,
                read => read?,
            }
            let (length, name) = (u32::from_be_bytes(head[0]), ChunkType(head[1]));
            if name == chunk::IEND {
                break;
            }
            let mut data = Vec::new();
            if COLOR_SPACE.contains(&name) || (chunk::safe_to_copy(name) && !chunk::is_critical(name)) {
                file.take(length.into()).read_to_end(&mut data)?;
                anyhow::ensure!(data.len() == length as usize, super::DAMAGED);
                if name == chunk::eXIf {
                    // The pixels have been turned upright.
                    let _ = Orientation::remove_from_exif_chunk(&mut data);
                }
                chunks.push((name, data));
            } else {
                file.seek_relative(length.into())?;
            }
            // The checksum.
            file.seek_relative(4)?;
        }
        Ok(Self { icc: None, chunks })
    }

    /// For pixels that have been converted to sRGB.
    pub(super) fn forget_color_space(&mut self) {
        self.chunks.retain(|(name, _)| !COLOR_SPACE.contains(name));
    }
}

/// The bytes of an 8-bit RGBA PNG.
pub fn encode_png(pixels: &RgbaImage, metadata: &Metadata) -> Result<Vec<u8>> {
    let mut info = png::Info::with_size(pixels.width(), pixels.height());
    (info.color_type, info.icc_profile) = (png::ColorType::Rgba, metadata.icc.as_deref().map(Into::into));
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::with_info(&mut bytes, info)?;
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    for (name, data) in &metadata.chunks {
        writer.write_chunk(*name, data)?;
    }
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}
