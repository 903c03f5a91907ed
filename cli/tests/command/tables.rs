//! Colour tables, from `.cube` files and from images, against the formulas that they were made from.

use image::{Rgba, RgbaImage};
use ppgraph_player::{Assets, Scene};
use serde_json::json;

use crate::{Folder, one_chain};

type Rgb = [f32; 3];

const BACKENDS: [&str; 2] = ["--backend vulkan", "--backend gl --gl-version es2 --es2-limits"];

/// Every level of every channel, in many mixtures.
fn card() -> RgbaImage {
    RgbaImage::from_fn(256, 8, |x, y| {
        Rgba([x, x * (2 * y + 1), x * 7 + y * 32, 255].map(|level| level as u8))
    })
}

fn folder() -> Folder {
    let folder = Folder::new();
    card().save(folder.path("card.png")).unwrap();
    folder
}

/// Trilinear filtering gives it exactly, and each channel depends on the others.
fn grade([red, green, blue]: Rgb) -> Rgb {
    [0.7 * red + 0.3 * blue, 0.6 * green + 0.4 * red * green, 0.2 + 0.8 * blue - 0.2 * green]
}

fn level(value: f32) -> u8 {
    (value * 255.0).round() as u8
}

fn lines(entries: impl Iterator<Item = Rgb>) -> String {
    entries.map(|[red, green, blue]| format!("{red} {green} {blue}\n")).collect()
}

fn curves(count: u32, of: impl Fn(Rgb) -> Rgb) -> String {
    lines((0..count).map(|step| of([step as f32 / (count - 1) as f32; 3])))
}

fn cube(side: u32, of: impl Fn(Rgb) -> Rgb) -> String {
    let place =
        |index: u32| [1, side, side * side].map(|step| (index / step % side) as f32 / (side - 1) as f32);
    lines((0..side.pow(3)).map(|index| of(place(index))))
}

/// An image of [`grade`], in which `steps` gives the red, green and blue of a texel.
fn table([width, height]: [u32; 2], side: u32, steps: impl Fn(u32, u32) -> [u32; 3]) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        let [red, green, blue] = grade(steps(x, y).map(|step| step as f32 / (side - 1) as f32));
        Rgba([red, green, blue, 1.0].map(level))
    })
}

fn tiles(side: u32, columns: u32) -> RgbaImage {
    let size = [side * columns, side * side / columns];
    table(size, side, |x, y| [x % side, y % side, y / side * columns + x / side])
}

fn hald(level: u32) -> RgbaImage {
    let (side, width) = (level * level, level.pow(3));
    table([width; 2], side, |x, y| [1, side, side * side].map(|step| (y * width + x) / step % side))
}

#[track_caller]
fn assert_grades(folder: &Folder, effects: &str, formula: impl Fn(Rgb) -> Rgb) {
    for backend in BACKENDS {
        let picture = folder.picture(&format!("apply card.png {effects} {backend}"));
        for (got, from) in picture.pixels().zip(card().pixels()) {
            let want = formula([0, 1, 2].map(|channel| f32::from(from[channel]) / 255.0)).map(level);
            let is_close = want.iter().zip(got.0).all(|(want, got)| want.abs_diff(got) <= 2);
            assert!(is_close, "{effects} {backend}: {from:?} gave {got:?}, not {want:?}");
        }
    }
}

#[test]
fn entries_beyond_black_and_white_are_interpolated_before_they_are_clamped() {
    let (folder, harsh) = (folder(), |color| grade(color).map(|value| 3.0 * value - 1.0));
    folder.write("t.cube", format!("LUT_3D_SIZE 3\n{}", cube(3, harsh)));
    assert_grades(&folder, "lut table=t.cube", harsh);
}

#[test]
fn a_curve_keeps_all_its_points() {
    let folder = folder();
    let steep = |[red, green, blue]: Rgb| [red.powf(0.4), (green * 40.0).sin().abs(), 1.5 - 2.0 * blue];
    for count in [1021, 65_536] {
        folder.write("t.cube", format!("LUT_1D_SIZE {count}\n{}", curves(count, steep)));
        assert_grades(&folder, "lut table=t.cube", steep);
    }
}

#[test]
fn a_shaper_comes_before_its_cube() {
    let (folder, shaper) = (folder(), |color: Rgb| color.map(|value| 4.0 * value.sqrt() - 1.0));
    let head = "LUT_1D_SIZE 4081\nLUT_1D_INPUT_RANGE 0 4\nLUT_3D_SIZE 17\nLUT_3D_INPUT_RANGE -1 1\n";
    folder.write("t.cube", format!("{head}{}{}", curves(4081, shaper), cube(17, grade)));
    assert_grades(&folder, "lut table=t.cube", |color| grade(color.map(f32::sqrt)));
}

#[test]
fn a_large_cube_needs_no_wide_texture() {
    let folder = folder();
    folder.write("t.cube", format!("LUT_3D_SIZE 46\n{}", cube(46, grade)));
    let scene = one_chain(json!([{"effect": "lut", "textures": {"table": "t.cube"}}])).to_string();
    let scene = Scene::parse(scene.as_bytes(), &folder.path(""), &mut Assets::default()).unwrap();
    assert!(scene.images[0].size().iter().all(|side| *side <= 2048));
    assert_grades(&folder, "lut table=t.cube", grade);
}

#[test]
fn a_users_shader_gets_a_strip() {
    let folder = folder();
    folder.write("t.cube", "LUT_1D_SIZE 2\n-1 0.2 0.4\n1 1 1\n");
    folder.write(
        "first.frag",
        "uniform sampler2D strip; void main() { gl_FragColor = texture2D(strip, vec2(0.125, 0.25)); }",
    );
    assert_grades(&folder, "first.frag strip=t.cube", |_| [0.0, 0.2, 0.4]);
}

#[test]
fn an_image_may_be_a_strip_a_column_tiles_or_hald() {
    let folder = folder();
    for (name, image) in [
        ("strip", tiles(17, 17)),
        ("column", tiles(17, 1)),
        ("oblong", tiles(32, 8)),
        ("square", tiles(64, 8)),
        ("hald", hald(8)),
        ("small-hald", hald(3)),
    ] {
        image.save(folder.path(&format!("{name}.png"))).unwrap();
        assert_grades(&folder, &format!("lut table={name}.png"), grade);
    }
}

#[test]
fn an_ambiguous_image_says_how_to_choose() {
    let folder = folder();
    let noise = RgbaImage::from_fn(27, 27, |x, y| Rgba([(x * y * y * 97 + y * y * y * 31) as u8, 0, 0, 255]));
    noise.save(folder.path("noise.png")).unwrap();
    folder.fail("apply card.png -o out.png lut table=noise.png", 1, &["noise.png", "`tiles` or `hald`"]);
    let [as_tiles, as_hald] = ["tiles", "hald"]
        .map(|name| folder.picture(&format!("apply card.png lut table=noise.png {name}=true")));
    assert_ne!(as_tiles, as_hald);

    image::imageops::flip_vertical(&tiles(16, 16)).save(folder.path("up.png")).unwrap();
    folder.fail("apply card.png -o out.png lut table=up.png", 1, &["up.png", "`green_up`"]);
    assert_grades(&folder, "lut table=up.png green_up=true", grade);
    assert_grades(&folder, "lut table=up.png green_up=false", |[red, green, blue]| {
        grade([red, 1.0 - green, blue])
    });
}
