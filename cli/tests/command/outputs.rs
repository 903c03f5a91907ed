//! No command loses a file: not an input, not another output, and not an earlier result.

use image::{DynamicImage, Rgba, RgbaImage};
use serde_json::json;

use crate::{Folder, one_chain};

const INPUTS: [&str; 6] = ["x.png", "map.png", "v.frag", "v.vert", "t.cube", "scene.json"];
const EFFECTS: &str = "v.frag @vertex=v.vert u_map=map.png lut table=t.cube";

fn red() -> RgbaImage {
    RgbaImage::from_pixel(2, 2, Rgba([255, 0, 0, 255]))
}

/// With [`INPUTS`], of which the scene names all the others.
fn folder() -> Folder {
    let folder = Folder::new();
    red().save(folder.path("x.png")).unwrap();
    red().save(folder.path("map.png")).unwrap();
    folder.write(
        "v.frag",
        "uniform sampler2D u_map; void main() { gl_FragColor = texture2D(u_map, vec2(0.5)); }",
    );
    folder
        .write("v.vert", "attribute vec4 a_position; void main() { gl_Position = CC_PMatrix * a_position; }");
    folder.write("t.cube", "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
    let mut scene = one_chain(json!([
        {"shader": "v.frag", "vertex": "v.vert", "textures": {"u_map": "map.png"}},
        {"effect": "lut", "textures": {"table": "t.cube"}},
    ]));
    scene["nodes"][0]["nodes"][0]["image"] = "x.png".into();
    folder.write("scene.json", scene.to_string());
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder
}

#[test]
fn no_input_is_overwritten() {
    let folder = folder();
    let before = INPUTS.map(|name| folder.read(name));
    let refuse = |command: String| folder.fail(&command, 1, &["would be overwritten"]);
    for name in INPUTS {
        refuse(format!("render scene.json -o {name}"));
        refuse(format!("render scene.json -o out.png --stats sub/../{name}"));
        refuse(format!("bench scene.json --duration 0 --json ./{name}"));
    }
    for name in &INPUTS[1..5] {
        refuse(format!("apply x.png -o {name} {EFFECTS}"));
    }
    for name in &INPUTS[2..] {
        refuse(format!("plan scene.json -o {name}"));
    }
    refuse("compile v.frag --vertex v.vert -o v.vert".into());
    assert_eq!(INPUTS.map(|name| folder.read(name)), before);
}

#[test]
fn two_outputs_need_two_files() {
    let folder = folder();
    for stats in ["out.png", "./out.png", "sub/../out.png"] {
        folder.fail(&format!("render scene.json -o out.png --stats {stats}"), 1, &["two outputs"]);
    }
}

#[test]
fn in_place_a_picture_keeps_its_depth_and_its_frames() {
    let folder = folder();
    DynamicImage::from(red()).to_rgb16().save(folder.path("deep.png")).unwrap();
    let mut moving = Vec::new();
    let mut encoder = png::Encoder::new(&mut moving, 1, 1);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    [[0], [255]].iter().for_each(|frame| writer.write_image_data(frame).unwrap());
    writer.finish().unwrap();
    folder.write("moving.png", moving);

    for (name, cause) in [("deep.png", "16 bits"), ("moving.png", "animated")] {
        let before = folder.read(name);
        folder.fail(&format!("apply {name} -o ./{name} invert"), 1, &[name, cause, "another name"]);
        assert_eq!(folder.read(name), before);
        folder.succeed(&format!("apply {name} -o copy.png invert"));
    }
    folder.succeed("apply x.png -o x.png invert");
    assert_eq!(image::open(folder.path("x.png")).unwrap().into_rgba8()[(0, 0)].0, [0, 255, 255, 255]);
}

#[test]
fn one_output_that_fails_leaves_the_other_as_it_was() {
    let folder = folder();
    folder.write("old.png", "an earlier result");
    folder.fail("render scene.json -o old.png --stats no/stats.json", 1, &["no/stats.json"]);
    assert_eq!(folder.read("old.png"), b"an earlier result");
}

#[cfg(unix)]
mod unix {
    use std::fs::{Permissions, hard_link, read_dir, set_permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::process::Command;

    use super::*;

    #[test]
    fn a_link_is_the_file_that_it_leads_to() {
        let folder = folder();
        hard_link(folder.path("v.frag"), folder.path("hard")).unwrap();
        symlink("../v.frag", folder.path("sub/soft")).unwrap();
        for link in ["hard", "sub/soft"] {
            folder.fail(&format!("compile v.frag -o {link}"), 1, &["would be overwritten"]);
        }
        symlink("../out.png", folder.path("sub/ahead")).unwrap();
        folder.fail("render scene.json -o out.png --stats sub/ahead", 1, &["two outputs"]);
    }

    #[test]
    fn a_file_that_is_replaced_keeps_its_links_and_its_permissions() {
        let folder = folder();
        let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
        folder.write("old", "an earlier result");
        set_permissions(folder.path("old"), Permissions::from_mode(0o640)).unwrap();
        symlink("old", folder.path("link")).unwrap();
        folder.succeed("compile v.frag -o link");
        folder.succeed("compile v.frag -o new");
        assert!(folder.path("link").is_symlink() && folder.read("old") == folder.read("new"));
        assert_eq!([mode("old"), mode("new")], [0o640, mode("v.frag")]);
    }

    #[test]
    fn a_full_disk_leaves_the_old_file_and_no_other() {
        let folder = folder();
        folder.write("sub/old", "an earlier result");
        let script = r#"trap '' XFSZ; ulimit -f 0; exec "$0" compile v.frag -o sub/old"#;
        let mut command = Command::new("sh");
        command.args(["-c", script, env!("CARGO_BIN_EXE_ppgraph")]).current_dir(folder.path(""));
        let output = command.output().unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert_eq!(folder.read("sub/old"), b"an earlier result");
        assert_eq!(read_dir(folder.path("sub")).unwrap().count(), 1);
    }
}
