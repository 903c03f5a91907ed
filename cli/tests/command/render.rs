//! `ppgraph render`: its options, and what the scene format adds to the meaning of a chain.

use image::{DynamicImage, Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::{Folder, nested, one_chain};

const BLACK: Rgba<u8> = Rgba([0, 0, 0, 255]);
const WHITE: Rgba<u8> = Rgba([255; 4]);
const RED: Rgba<u8> = Rgba([255, 0, 0, 255]);

/// The top row, with `#` for each pixel that is not black.
fn top_row(picture: &RgbaImage) -> String {
    (0..picture.width()).map(|x| if picture[(x, 0)] == BLACK { '.' } else { '#' }).collect()
}

#[test]
fn bounds_follow_a_sprite_as_it_moves_and_wraps() {
    let folder = Folder::new();
    let sprite = json!({"type": "sprite", "rect": [4, 0, 2, 1], "velocity": [1.5, 0]});
    let scene = json!({"size": [8, 1], "nodes": [{"type": "chain", "nodes": [sprite]}]});
    assert_eq!(top_row(&folder.render(&scene, "")), "....##..");
    assert_eq!(top_row(&folder.render(&scene, "--frames 3")), ".......#");
    // At 0.5 its edges are on pixels' centres.
    for options in ["", "--rotate 180", "--rotate 90 --flip-viewport --mode inline --dynamic-rendering"] {
        assert_eq!(top_row(&folder.render(&scene, &format!("--frames 4 {options}"))), "##......");
    }
}

#[test]
fn time_runs_at_sixty_hertz_from_the_scenes() {
    let folder = Folder::new();
    folder.write("clock.frag", "void main() { gl_FragColor = vec4(CC_Time.y, 0.0, 0.0, 1.0); }");
    let mut scene = one_chain(json!([{"shader": "clock.frag"}]));
    scene["time"] = 0.2.into();
    assert_eq!(folder.render(&scene, "--frames 13")[(0, 0)], Rgba([102, 0, 0, 255]));
}

#[test]
fn stats_have_counts_and_times() {
    let folder = Folder::new();
    let scene = one_chain(json!([{"effect": "sepia"}, {"effect": "invert"}]));
    let stats = |options: &str| -> Value {
        folder.render(&scene, &format!("--frames 5 --stats stats.json {options}"));
        serde_json::from_slice(&folder.read("stats.json")).unwrap()
    };
    let (fused, unfused) = (stats(""), stats("--no-optimize"));
    assert_eq!([&fused["render_passes"], &unfused["render_passes"]], [2, 4]);
    for key in [
        "draws",
        "barrier_calls",
        "transient_bytes",
        "unaliased_bytes",
        "peak_live_bytes",
        "cpu_us",
        "gpu_us",
    ] {
        assert!(fused[key].as_f64().is_some_and(|value| value > 0.0), "{key} in {fused}");
    }
}

#[test]
fn a_huge_or_distant_sprite_keeps_its_edge() {
    let folder = Folder::new();
    let huge = json!({"type": "sprite", "rect": [-1e9, -1e9, 1e9 + 3.0, 2e9]});
    let distant = json!({"type": "sprite", "rect": [4e6 + 5.0, 0, 2, 1]});
    let chains = json!([
        {"type": "chain", "effects": [{"effect": "sepia"}], "nodes": [huge]},
        {"type": "chain", "transform": [1, 0, 0, 1, -4e6, 0], "nodes": [distant]},
    ]);
    for mode in ["--mode planned", "--mode inline", "--no-optimize"] {
        assert_eq!(top_row(&folder.render(&json!({"size": [8, 1], "nodes": chains}), mode)), "###..##.");
    }
}

#[test]
fn two_hundred_chains_nest() {
    let folder = Folder::new();
    folder.write("deep.json", nested(200));
    for mode in ["planned", "inline"] {
        assert_eq!(top_row(&folder.picture(&format!("render deep.json --mode {mode}"))), "#.");
    }
}

#[test]
fn the_png_has_straight_alpha() {
    let scene = json!({"size": [1, 1], "background": [1, 0.5, 0, 0.4], "nodes": []});
    assert_eq!(Folder::new().render(&scene, "")[(0, 0)], Rgba([255, 128, 0, 102]));
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let folder = Folder::new();
    folder.write("rød.frag", "\u{feff}// 赤\r\nvoid main() {\r\n    gl_FragColor = vec4(1, 0, 0, 1);\r\n}");
    folder.write(
        "saved.json",
        format!("\u{feff}{:#}", one_chain(json!([{"shader": "rød.frag"}]))).replace('\n', "\r\n"),
    );
    assert_eq!(folder.picture("render saved.json")[(0, 0)], RED);
}

#[test]
fn images_may_be_grey_paletted_deep_or_jpeg() {
    let folder = Folder::new();
    let grey = DynamicImage::from(RgbaImage::from_pixel(8, 8, Rgba([90, 90, 90, 255])));
    grey.to_luma8().save(folder.path("grey.png")).unwrap();
    grey.to_luma_alpha16().save(folder.path("deep.png")).unwrap();
    grey.to_rgb8().save(folder.path("photo.jpg")).unwrap();
    folder.write("misnamed.png", folder.read("photo.jpg"));
    folder.write("paletted.png", include_bytes!("paletted.png"));
    let names = ["grey.png", "deep.png", "photo.jpg", "misnamed.png", "paletted.png"];
    let sprites =
        (0..).zip(names).map(|(x, name)| json!({"type": "sprite", "rect": [x, 0, 1, 1], "image": name}));
    let picture = folder.render(&json!({"size": [5, 1], "nodes": sprites.collect::<Value>()}), "");
    assert_eq!(*picture, [90, 90, 90, 255].repeat(5));
}

#[test]
fn parameters_may_be_booleans_and_nested_arrays_and_samplers_take_images() {
    let folder = Folder::new();
    RgbaImage::from_pixel(1, 1, Rgba([0, 0, 51, 255])).save(folder.path("extra.png")).unwrap();
    folder.write(
        "all.frag",
        "uniform bool u_on; uniform vec2 u_pairs[2]; uniform sampler2D u_extra;
         void main() { gl_FragColor = vec4(u_on, u_pairs[1].x, texture2D(u_extra, vec2(0.5)).b, 1.0); }",
    );
    let params = json!({"u_on": true, "u_pairs": [[0, 0], [0.4, 1]]});
    let effect = json!({"shader": "all.frag", "params": params, "textures": {"u_extra": "extra.png"}});
    assert_eq!(folder.render(&one_chain(json!([effect])), "")[(4, 4)], Rgba([255, 102, 51, 255]));
}

#[test]
fn a_chain_from_an_image_has_its_size_unless_it_has_bounds() {
    let folder = Folder::new();
    RgbaImage::from_pixel(2, 1, Rgba([0, 255, 255, 255])).save(folder.path("cyan.png")).unwrap();
    let inverted = json!({"type": "chain", "image": "cyan.png", "effects": [{"effect": "invert"}]});
    let mut placed = inverted.clone();
    placed["bounds"] = json!([3, 0, 1, 1]);
    let picture =
        folder.render(&json!({"size": [5, 1], "background": [1, 1, 1, 1], "nodes": [inverted, placed]}), "");
    assert_eq!(picture.pixels().copied().collect::<Vec<_>>(), [RED, RED, WHITE, RED, WHITE]);
}
