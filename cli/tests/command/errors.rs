//! Bad input exits with 1 or 2, and a message that names the file, the place and the cause.

use serde_json::{Value, json};

use crate::{Folder, nested, one_chain};

const RENDER: &str = "render scene.json -o out.png";

#[track_caller]
fn refuse(folder: &Folder, scene: impl AsRef<[u8]>, words: &[&str]) {
    folder.write("scene.json", scene);
    folder.fail(RENDER, 1, &[&["scene.json"], words].concat());
}

#[test]
fn bad_files() {
    let folder = Folder::new();
    folder.fail(RENDER, 1, &["scene.json", "os error 2"]);
    refuse(&folder, "", &["EOF", "line 1"]);
    refuse(&folder, "{\"size\": [8, 8],\n \"nodes\": [],\n}", &["trailing comma", "line 3"]);
    refuse(&folder, r#"{"size": [8, 8], "nodes": []} x"#, &["trailing characters"]);
    refuse(&folder, "{\n  // A comment\n}", &["line 2", "`// A comment`"]);
    refuse(&folder, "{\"size\": [8, 8],\n \"time\": null, \"nodes\": []}", &["null at line 2 column 10"]);
    refuse(&folder, b"\xff\xfe{\0}\0", &["UTF-8"]);
    refuse(&folder, r#"{"size": [8, 8]}"#, &["missing field `nodes`"]);
    refuse(&folder, r#"{"size": [8, 8], "nodes": [], "node": 1}"#, &["unknown field `node`", "line 1"]);
    refuse(&folder, r#"{"size": [8, 8], "size": [9, 9], "nodes": []}"#, &["duplicate field `size`"]);
    refuse(&folder, r#"{"size": [8, 8], "time": 1e999, "nodes": []}"#, &["out of range"]);
    refuse(&folder, r#"{"size": [0, 8], "nodes": []}"#, &["size", "1 to 16384"]);
    refuse(&folder, r#"{"size": [8.5, 8], "nodes": []}"#, &["size", "whole"]);
}

#[test]
fn bad_nodes() {
    let folder = Folder::new();
    folder.write("text.png", "not a picture");
    let cases: &[(Value, &[&str])] = &[
        (json!({"type": "circle"}), &["nodes[0].nodes[0].type", "`circle`"]),
        (json!({"rect": [0, 0, 1, 1]}), &["missing field `type`"]),
        (json!({"type": "sprite"}), &["missing field `rect`"]),
        (json!({"type": "sprite", "rect": [0, 0, 1]}), &[".rect", "expected 4 numbers, found 3"]),
        (json!({"type": "sprite", "rect": [0, 0, -1, 1]}), &[".rect", "negative"]),
        (json!({"type": "sprite", "rect": [0, 0, 1e40, 1]}), &[".rect[2]", "1e40"]),
        (json!({"type": "sprite", "rect": [0, 0, 1, 1], "color": [255, 0, 0, 1]}), &[".color[0]", "0 to 1"]),
        (json!({"type": "sprite", "rect": [0, 0, 1, 1], "blend": "add"}), &["unknown field `blend`"]),
        (json!({"type": "sprite", "rect": [0, 0, 1, 1], "image": "no.png"}), &[".image", "no.png"]),
        (json!({"type": "chain", "mask": "text.png"}), &[".mask", "text.png"]),
        (json!({"type": "group", "opacity": "half"}), &[".opacity", "\"half\""]),
        (json!({"type": "chain", "opacty": 1}), &["unknown field `opacty`"]),
        (json!({"type": "chain", "bounds": "screen"}), &[".bounds", "\"frame\""]),
        (json!({"type": "chain", "blend": "color-dodge"}), &[".blend", "color_dodge"]),
        (json!({"type": "chain", "edge": "wrap"}), &[".edge", "`mirror`"]),
    ];
    for (node, words) in cases {
        let scene = json!({"size": [8, 8], "nodes": [{"type": "group", "nodes": [node]}]});
        refuse(&folder, scene.to_string(), &[&["nodes[0].nodes[0]"], *words].concat());
    }
}

#[test]
fn bad_effects() {
    let folder = Folder::new();
    folder.write("broken.frag", "void main() {\n\n    gl_FragColor = undeclared;\n}\n");
    let cases: &[(Value, &[&str])] = &[
        (json!({"effect": "blurr"}), &["`blurr`", "drop_shadow"]),
        (json!({}), &["`effect` or `shader`"]),
        (json!({"effect": "blur", "shader": "broken.frag"}), &["`effect` or `shader`"]),
        (json!({"effect": "blur", "reach": 3}), &["`reach`"]),
        (json!({"effect": "blur", "params": {"radius": 1}}), &[".params.radius", "sigma"]),
        (json!({"effect": "blur", "params": {"sigma": -1}}), &[".params.sigma", "-1"]),
        (json!({"effect": "blur", "params": {"sigma": [1, 2]}}), &[".params.sigma", "2"]),
        (json!({"effect": "blur", "params": {"sigma": "4px"}}), &[".params.sigma", "4px"]),
        (json!({"effect": "blur", "textures": {"noise": "no.png"}}), &[".textures.noise", "no such texture"]),
        (json!({"shader": "no.frag"}), &["no.frag"]),
        (json!({"shader": "broken.frag"}), &["broken.frag:3", "undeclared"]),
        (json!({"shader": "broken.frag", "reach": -1}), &[".reach", "-1"]),
    ];
    for (effect, words) in cases {
        refuse(&folder, one_chain(json!([effect])).to_string(), &[&["nodes[0].effects[0]"], *words].concat());
    }
}

#[test]
fn input_past_a_limit() {
    let folder = Folder::new();
    refuse(&folder, r#"{"size": [100000, 8], "nodes": []}"#, &["100000", "16384"]);
    refuse(&folder, nested(300), &["257", "limit is 256"]);
    refuse(&folder, nested(510), &["limit is 256"]);
    refuse(&folder, nested(100_000), &["200004 deep", "limit is 1024"]);
    refuse(&folder, format!("[{}]", "{},".repeat(500_001)), &["500001", "limit is 500000"]);
    refuse(
        &folder,
        one_chain(vec![json!({"effect": "sepia"}); 65].into()).to_string(),
        &["65", "limit is 64"],
    );

    image::GrayImage::new(16_385, 1).save(folder.path("wide.png")).unwrap();
    let scene = json!({"size": [8, 8], "nodes": [{"type": "chain", "image": "wide.png"}]});
    refuse(&folder, scene.to_string(), &["wide.png", "16385x1", "16384"]);

    std::fs::File::create(folder.path("scene.json")).unwrap().set_len(1 << 30).unwrap();
    folder.fail(RENDER, 1, &["scene.json", "1073741824", "limit is 33554432"]);
    folder.fail("plan scene.json", 1, &["scene.json", "1073741824", "limit is 268435456"]);
    folder.fail("compile scene.json -o out", 1, &["scene.json", "1073741824", "limit is 16777216"]);
}

#[test]
fn bad_options() {
    let folder = Folder::new();
    folder.write("scene.json", one_chain(json!([])).to_string());
    folder.fail("render scene.json", 2, &["--output"]);
    for option in ["--rotate 45", "--frames 0", "--mode eager", "--backend metal"] {
        folder.fail(&format!("{RENDER} {option}"), 2, &option.split(' ').collect::<Vec<_>>());
    }
    folder.fail("plan scene.json -o out.png", 1, &[".svg"]);
    folder.succeed("plan scene.json -o dump.json");
    folder.fail("plan dump.json --backend gl", 1, &["dump.json", "go with a scene"]);
    folder.fail(&format!("{RENDER} --gl-version es2"), 1, &["--backend gl"]);
    folder.fail(&format!("{RENDER} --backend gl --flip-viewport"), 1, &["--backend vulkan"]);
}

#[test]
fn bad_outputs() {
    let folder = Folder::new();
    folder.write("scene.json", one_chain(json!([])).to_string());
    folder.fail("render scene.json -o no/out.png", 1, &["no/out.png"]);
    folder.fail("render scene.json -o out.jpg", 2, &["out.jpg", "PNG"]);
    #[cfg(target_os = "linux")]
    folder.fail("render scene.json -o /dev/full", 1, &["/dev/full", "os error 28"]);

    folder.write("old.png", "an earlier result");
    folder.write("scene.json", one_chain(json!([{"effect": "lut"}])).to_string());
    folder.fail("render scene.json -o old.png", 1, &["`table`"]);
    assert_eq!(folder.read("old.png"), b"an earlier result");
}

#[test]
fn the_cause_comes_before_a_long_place() {
    let folder = Folder::new();
    let inside = |node: &str| nested(200).replace(r#"{"type": "sprite", "rect": [0, 0, 1, 1]}"#, node);
    for (scene, cause) in [
        (nested(300), "limit is 256"),
        (inside(r#"{"type": "sprite"}"#), "missing field `rect`"),
        (inside(r#"{"type": "group", "opacity": 2}"#), "out of range"),
        (inside(r#"{"type": "chain", "image": "no.png"}"#), "no.png"),
        (inside(r#"{"type": "chain", "effects": [{"effect": "lut"}]}"#), "lacks its texture"),
    ] {
        folder.write("scene.json", scene);
        let message = String::from_utf8(folder.command(RENDER).output().unwrap().stderr).unwrap();
        assert!(message[..140].contains(cause), "{message}");
        assert!(message.contains(&format!("(in scene.json, at {}", "nodes[0].".repeat(200))), "{message}");
    }
}

#[test]
fn validation_needs_its_layer() {
    let folder = Folder::new();
    folder.write("scene.json", one_chain(json!([])).to_string());
    let output =
        folder.command(RENDER).arg("--validate").env("VK_LAYER_PATH", folder.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("validation layer is missing"));
}
