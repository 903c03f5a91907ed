//! Image files as cameras, editors and exporters save them.

use std::io::Cursor;

use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Rgba, RgbaImage};
use jpeg_encoder::ColorType;
use moxcms::{ColorProfile, DataColorSpace, LutDataType, LutStore, LutType, LutWarehouse, Matrix3d};
use serde_json::json;

use crate::{Folder, one_chain};

/// EXIF that asks for a quarter turn clockwise.
const TURNED: &[u8] = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";

/// Opaque, and different in every pixel.
fn card() -> RgbaImage {
    RgbaImage::from_fn(48, 32, |x, y| Rgba([x * 5, y * 8, x * y, 255].map(|level| level as u8)))
}

fn plain(color: [u8; 4]) -> DynamicImage {
    RgbaImage::from_pixel(8, 8, Rgba(color)).into()
}

fn encoded(image: RgbaImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn jpeg(
    image: &RgbaImage,
    channels: ColorType,
    configure: impl FnOnce(&mut jpeg_encoder::Encoder<&mut Vec<u8>>),
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, 100);
    configure(&mut encoder);
    encoder.encode(image, image.width() as u16, image.height() as u16, channels).unwrap();
    bytes
}

fn png_with(image: &DynamicImage, profile: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = PngEncoder::new(&mut bytes);
    encoder.set_icc_profile(profile.into()).unwrap();
    image.write_with_encoder(encoder).unwrap();
    bytes
}

/// The image, as a scene draws it.
fn drawn(folder: &Folder, name: &str, size: [u32; 2]) -> RgbaImage {
    let chain = json!({"type": "chain", "image": name});
    folder.render(&json!({"size": size, "background": [0, 0, 0, 0], "nodes": [chain]}), "")
}

#[track_caller]
fn assert_color(folder: &Folder, file: Vec<u8>, expected: [u8; 4]) {
    folder.write("image", file);
    let Rgba(color) = drawn(folder, "image", [8, 8])[(4, 4)];
    assert!(color.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2), "{color:?}, not {expected:?}");
}

#[test]
fn webp_bmp_and_tga_are_read_with_their_alpha() {
    let (folder, mut image) = (Folder::new(), card());
    image[(1, 0)] = Rgba([255, 0, 255, 51]);
    for name in ["a.webp", "a.bmp", "a.TGA"] {
        image.save(folder.path(name)).unwrap();
        assert_eq!(folder.picture(&format!("apply {name} opacity")), image, "{name}");
    }
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let folder = Folder::new();
    let files = [
        ("a.jpg", jpeg(&card(), ColorType::Rgba, |_| ())),
        ("progressive.jpg", jpeg(&card(), ColorType::Rgba, |encoder| encoder.set_progressive(true))),
        ("a.png", encoded(card(), ImageFormat::Png)),
        ("a.webp", encoded(card(), ImageFormat::WebP)),
        ("a.bmp", encoded(card(), ImageFormat::Bmp)),
        ("a.tga", encoded(card(), ImageFormat::Tga)),
    ];
    for (name, file) in &files {
        for percent in [10, 60, 90] {
            folder.write(name, &file[..file.len() * percent / 100]);
            folder.fail(&format!("apply {name} -o out.png invert"), 1, &[name, "cut off"]);
        }
    }
    // Tools that recover files close them with the marker for the end.
    let (name, file) = &files[0];
    folder.write(name, [&file[..file.len() * 2 / 3], b"\xff\xd9"].concat());
    folder.fail("apply a.jpg -o out.png invert", 1, &["cut off"]);
}

#[test]
fn stray_bytes_in_a_whole_jpeg_change_nothing() {
    let (folder, file) = (Folder::new(), jpeg(&card(), ColorType::Rgba, |_| ()));
    let tables = file.windows(2).position(|marker| marker == b"\xff\xdb").unwrap();
    folder.write("clean.jpg", &file);
    folder.write("stray.jpg", [&file[..tables], b"padding", &file[tables..], b"a video"].concat());
    assert_eq!(folder.picture("apply stray.jpg opacity"), folder.picture("apply clean.jpg opacity"));
}

#[test]
fn exif_turns_a_picture_once() {
    let (folder, mut webp, mut png) = (Folder::new(), Vec::new(), Vec::new());
    fn write(mut encoder: impl ImageEncoder) {
        encoder.set_exif_metadata(TURNED.into()).unwrap();
        card().write_with_encoder(encoder).unwrap();
    }
    write(WebPEncoder::new_lossless(&mut webp));
    write(PngEncoder::new(&mut png));
    let exif = [b"Exif\0\0", TURNED].concat();
    let photo = jpeg(&card(), ColorType::Rgba, |encoder| encoder.add_app_segment(1, &exif).unwrap());
    for file in [webp, png, photo] {
        folder.write("image", file);
        folder.succeed("apply image -o upright.png opacity");
        let picture = folder.picture("apply upright.png opacity");
        assert!(picture.dimensions() == (32, 48) && picture[(0, 0)][1] > 240 && picture[(0, 0)][0] < 8);
    }
}

#[test]
fn a_scene_converts_its_images_to_srgb() {
    let (folder, orange) = (Folder::new(), plain([200, 100, 50, 255]));
    let p3 = ColorProfile::new_display_p3().encode().unwrap();
    let photo = jpeg(&orange.to_rgba8(), ColorType::Rgba, |encoder| encoder.add_icc_profile(&p3).unwrap());
    // By the matrix from Display P3 to sRGB, on linear light.
    assert_color(&folder, photo, [215, 93, 31, 255]);
    assert_color(&folder, png_with(&plain([200, 100, 50, 204]), &p3), [215, 93, 31, 204]);

    let linear = ColorProfile::new_gray_with_gamma(1.0).encode().unwrap();
    let shadow = image::ImageBuffer::from_pixel(8, 8, image::LumaA([100u16, 65535]));
    assert_color(&folder, png_with(&shadow.into(), &linear), [5, 5, 5, 255]);
    assert_color(
        &folder,
        png_with(&plain([55, 55, 55, 255]).to_luma8().into(), &linear),
        [128, 128, 128, 255],
    );

    folder.write("srgb.png", png_with(&card().into(), &ColorProfile::new_srgb().encode().unwrap()));
    assert_eq!(drawn(&folder, "srgb.png", [48, 32]), card());
    folder.write("image", png_with(&orange, &p3[..140]));
    folder.write(
        "scene.json",
        json!({"size": [1, 1], "nodes": [{"type": "chain", "image": "image"}]}).to_string(),
    );
    folder.fail("render scene.json -o out.png", 1, &["ICC profile"]);
}

#[test]
fn cmyk_goes_through_its_profile() {
    // A press on which cyan prints as middle grey, and the other inks not at all.
    let lab = |corner: u16| [if corner < 8 { 0xff00 } else { 0x88a6 }, 0x8000, 0x8000];
    let ramps = |count| LutStore::Store16([0, 0xffff].repeat(count));
    let mut press = ColorProfile::default();
    (press.color_space, press.pcs) = (DataColorSpace::Cmyk, DataColorSpace::Lab);
    press.profile_class = moxcms::ProfileClass::OutputDevice;
    press.lut_a_to_b_perceptual = Some(LutWarehouse::Lut(LutDataType {
        num_input_channels: 4,
        num_output_channels: 3,
        num_clut_grid_points: 2,
        matrix: Matrix3d::IDENTITY,
        num_input_table_entries: 2,
        num_output_table_entries: 2,
        input_table: ramps(4),
        clut_table: LutStore::Store16((0..16).flat_map(lab).collect()),
        output_table: ramps(3),
        lut_type: LutType::Lut16,
    }));
    let (folder, press, cyan) = (Folder::new(), press.encode().unwrap(), plain([255, 0, 0, 0]).into_rgba8());
    for channels in [ColorType::Cmyk, ColorType::CmykAsYcck] {
        assert_color(&folder, jpeg(&cyan, channels, |_| ()), [0, 255, 255, 255]);
        let proof = jpeg(&cyan, channels, |encoder| encoder.add_icc_profile(&press).unwrap());
        assert_color(&folder, proof, [128, 128, 128, 255]);
    }
}

#[test]
fn a_texture_is_data_whatever_its_profile() {
    let (folder, color) = (Folder::new(), [200, 100, 50, 255]);
    folder.write("map.png", png_with(&plain(color), &ColorProfile::new_display_p3().encode().unwrap()));
    folder.write(
        "show.frag",
        "uniform sampler2D map; void main() { gl_FragColor = texture2D(map, vec2(0.5)); }",
    );
    let scene = one_chain(json!([{"shader": "show.frag", "textures": {"map": "map.png"}}]));
    assert_eq!(folder.render(&scene, "")[(4, 4)].0, color);
}

#[test]
fn apply_keeps_the_profile_and_so_every_colour() {
    let (folder, green) = (Folder::new(), plain([0, 255, 0, 255]));
    let p3 = ColorProfile::new_display_p3().encode().unwrap();
    folder.write("wide.png", png_with(&green, &p3));
    assert_eq!(folder.picture("apply wide.png opacity"), green.into_rgba8());
    let mut decoder = ImageReader::open(folder.path("picture.png")).unwrap().into_decoder().unwrap();
    assert_eq!(decoder.icc_profile().unwrap(), Some(p3));
}

#[test]
fn apply_keeps_a_pngs_text_resolution_and_gamma() {
    let (folder, mut file) = (Folder::new(), Vec::new());
    let chunks: [(&[u8; 4], &[u8]); 4] = [
        (b"gAMA", &[0, 1, 134, 160]),
        (b"pHYs", &[0, 0, 46, 35, 0, 0, 46, 35, 1]),
        (b"tEXt", b"Author\0A painter"),
        (b"grAb", &[0, 0, 0, 3, 0, 0, 0, 5]),
    ];
    let mut writer = png::Encoder::new(&mut file, 1, 1).write_header().unwrap();
    chunks.iter().for_each(|(name, data)| writer.write_chunk(png::chunk::ChunkType(**name), data).unwrap());
    writer.write_image_data(&[90]).unwrap();
    writer.finish().unwrap();
    folder.write("a.png", file);
    folder.succeed("apply a.png -o a.png invert");
    for (name, data) in chunks {
        let chunk = [name, data].concat();
        assert!(folder.read("a.png").windows(chunk.len()).any(|bytes| bytes == chunk), "{name:?}");
    }
}
