//! Scenes with `visible` and `changes`, and `--retain`.

use std::path::Path;

use ppgraph_player::scene::Step;
use ppgraph_player::{Assets, Scene};
use serde_json::{Value, json};

use crate::{Folder, one_chain};

fn parse(nodes: Value) -> anyhow::Result<Scene> {
    let json = json!({"size": [8, 8], "nodes": nodes}).to_string();
    Scene::parse(json.as_bytes(), Path::new(""), &mut Assets::default())
}

#[test]
fn a_key_has_the_value_of_the_last_entry_whose_frame_has_come() {
    let changes = json!([
        {"frame": 2, "depth": 0.25, "opacity": 0.5},
        {"frame": 8, "depth": 1},
        {"frame": 5, "depth": 0.5},
        {"frame": 5, "depth": 0.75},
    ]);
    let mut scene = parse(json!([{"type": "sprite", "rect": [0, 0, 1, 1], "changes": changes}])).unwrap();
    for (frame, depth, alpha) in
        [(1, 0.0, 1.0), (2, 0.25, 0.5), (5, 0.75, 0.5), (9, 0.75, 0.5), (0, 0.0, 1.0)]
    {
        scene.seek(frame);
        assert_eq!((scene.sprites[0].depth, scene.sprites[0].color[3]), (depth, alpha), "frame {frame}");
    }
    assert!(!scene.seek(1), "nothing changes between frames 0 and 1");
}

#[test]
fn an_effects_keys_change_whole_and_later_entries_win() {
    let changes = json!([
        {"frame": 6, "params": {"offset": [9, 0]}},
        {"frame": 2, "enabled": false},
        {"frame": 3, "enabled": true},
        {"frame": 4, "params": {"offset": [5, 0]}},
    ]);
    let shadow = |params: Value| json!({"effect": "drop_shadow", "params": params});
    let reach = |scene: &Scene| scene.chains[0].effects[0].instance.reach();
    let alone = |params| reach(&parse(json!([{"type": "chain", "effects": [shadow(params)]}])).unwrap());
    let first = json!({"sigma": 20, "offset": [1, 0]});
    let mut effect = shadow(first.clone());
    effect["changes"] = changes;
    let mut scene = parse(json!([{"type": "chain", "effects": [effect]}])).unwrap();
    let last = alone(json!({"offset": [5, 0]}));
    for (frame, expected) in [(2, Default::default()), (3, alone(first)), (4, last), (6, last)] {
        scene.seek(frame);
        assert_eq!(reach(&scene), expected, "frame {frame}");
    }
}

#[test]
fn what_is_not_visible_is_not_there_and_chains_keep_their_ids() {
    let sprite = json!({"type": "sprite", "rect": [0, 0, 1, 1]});
    let hidden = json!({"type": "group", "visible": false, "changes": [{"frame": 1, "visible": true}],
        "nodes": [{"type": "chain", "nodes": [sprite]}]});
    let mut scene =
        parse(json!([hidden, {"type": "chain", "changes": [{"frame": 2, "nodes": [sprite]}]}])).unwrap();
    assert_eq!(scene.steps, [Step::Begin(0), Step::End]);
    let id = scene.chains[0].id;
    scene.seek(2);
    let chain = |index| [Step::Begin(index), Step::Draw(index), Step::End];
    assert_eq!(scene.steps, [chain(0), chain(1)].concat());
    assert!(scene.chains[1].id == id && scene.chains[0].id != id);
}

#[test]
fn a_changed_frame_is_the_scene_with_those_values() {
    let folder = Folder::new();
    image::RgbaImage::from_pixel(2, 2, image::Rgba([0, 255, 0, 128])).save(folder.path("green.png")).unwrap();
    let keys = json!({"opacity": 0.75, "transform": [1, 0, 0, 1, 1, 2], "bounds": [0, 0, 5, 5], "clip": [1, 0, 7, 7],
        "blend": "difference", "edge": "clamp", "mask": "green.png", "format": "rgba16_float",
        "effects": [{"effect": "blur", "params": {"sigma": 1}}], "backdrop": [{"effect": "invert"}],
        "nodes": [{"type": "sprite", "rect": [1, 1, 3, 3], "image": "green.png"}]});
    let mut changing = one_chain(json!([{"effect": "sepia"}]));
    changing["background"] = json!([0.2, 0.4, 0.6, 1]);
    let (before, mut after) = (folder.render(&changing, ""), changing.clone());
    after["nodes"][0] = keys.clone();
    after["nodes"][0]["type"] = "chain".into();
    changing["nodes"][0]["changes"] = json!([keys]);
    changing["nodes"][0]["changes"][0]["frame"] = 2.into();
    assert_eq!(folder.render(&changing, "--frames 2"), before);
    assert_eq!(folder.render(&changing, "--frames 3"), folder.render(&after, ""));
}

#[test]
fn an_effect_whose_values_change_keeps_its_history() {
    let folder = Folder::new();
    folder.write(
        "sum.frag",
        "uniform sampler2D u_sum; uniform float u_step;
         void main() { gl_FragColor = vec4(texture2D(u_sum, vec2(0.5)).r + u_step, 0.0, 0.0, 1.0); }",
    );
    let effect = json!({"stages": [{"shader": "sum.frag", "inputs": {"u_sum": {"history": 0}}}],
        "params": {"u_step": 0.2}, "changes": [{"frame": 2, "params": {"u_step": 0.1}}]});
    let red = folder.render(&one_chain(json!([effect])), "--frames 4")[(4, 4)][0];
    assert!(red.abs_diff(153) <= 1, "0.2 + 0.2 + 0.1 + 0.1 is not {red} of 255");
}

#[test]
fn a_bad_change_is_found_as_the_scene_is_loaded() {
    let sprite = |change: Value| json!({"type": "sprite", "rect": [0, 0, 1, 1], "changes": [change]});
    let chain = |change: Value| json!({"type": "chain", "changes": [change]});
    let blur = |change: Value| json!({"type": "chain", "effects": [{"effect": "blur", "changes": [change]}]});
    let large = json!([1e7, 0, 0, 1e7, 0, 0]);
    let cases: &[(Value, &[&str])] = &[
        (sprite(json!({"opacity": 1})), &["changes[0]", "missing field `frame`"]),
        (sprite(json!({"frame": -1})), &["changes[0].frame", "out of range"]),
        (sprite(json!({"frame": 1.5})), &["changes[0].frame", "whole"]),
        (sprite(json!({"frame": 9, "opacty": 1})), &["changes[0]", "unknown field `opacty`"]),
        (sprite(json!({"frame": 9, "opacity": 2})), &["changes[0].opacity", "0 to 1"]),
        (sprite(json!({"frame": 9, "blend": "add"})), &["changes[0]", "unknown field `blend`"]),
        (sprite(json!({"frame": 9, "image": "no.png"})), &["changes[0].image", "no.png"]),
        (sprite(json!({"frame": 9, "type": "chain"})), &["changes[0]", "`type`"]),
        (sprite(json!({"frame": 9, "changes": []})), &["changes[0]", "of its own"]),
        (json!({"type": "group", "frame": 9}), &["unknown field `frame`"]),
        (json!({"type": "group", "visible": 0}), &[".visible", "boolean"]),
        (json!({"type": "chain", "visible": false, "blend": "over"}), &[".blend", "`over`"]),
        (chain(json!({"frame": 9, "blend": "over"})), &["changes[0].blend", "`over`"]),
        (chain(json!({"frame": 9, "nodes": [{"type": "sprite"}]})), &["changes[0].nodes[0]", "`rect`"]),
        (chain(json!({"frame": 9, "effects": [{"effect": "lut"}]})), &["changes[0].effects[0]", "`table`"]),
        (
            chain(json!({"frame": 9, "transform": large, "nodes": [{"type": "chain", "transform": large}]})),
            &["changes[0].nodes[0]", "multiply to 1e14"],
        ),
        (blur(json!({"frame": 9, "params": {"sigma": -1}})), &["effects[0].changes[0].params.sigma", "-1"]),
        (blur(json!({"frame": 9, "effect": "blurr"})), &["effects[0].changes[0]", "`blurr`"]),
        (blur(json!({"frame": 9, "visible": false})), &["effects[0].changes[0]", "unknown field `visible`"]),
    ];
    for (node, words) in cases {
        let message = format!("{:#}", parse(json!([node])).err().expect(words[0]));
        assert!(words.iter().all(|word| message.contains(word)), "expected {words:?} in: {message}");
    }
}

#[test]
fn a_chain_may_trade_its_nodes_for_an_image_but_never_have_both() {
    let folder = Folder::new();
    image::GrayImage::new(1, 1).save(folder.path("dot.png")).unwrap();
    let with =
        |changes: Value| parse(json!([{"type": "chain", "nodes": [{"type": "group"}], "changes": changes}]));
    let image = json!({"frame": 5, "image": folder.path("dot.png")});
    assert!(with(json!([image, {"frame": 5, "nodes": []}])).is_ok());
    let message = format!("{:#}", with(json!([image, {"frame": 6, "nodes": []}])).err().unwrap());
    assert!(message.contains("changes[0]") && message.contains("not both"), "{message}");
}

#[test]
fn retaining_keeps_what_stands_still_and_changes_no_picture() {
    let folder = Folder::new();
    let mut scene = one_chain(json!([{"effect": "invert"}]));
    scene["nodes"][0]["nodes"][0]["changes"] = json!([{"frame": 10, "color": [1, 0, 0, 1]}]);
    let read = |name| serde_json::from_slice::<Value>(&folder.read(name)).unwrap();
    for (frames, kept, color) in [(10, 1, [0, 0, 0, 255]), (11, 0, [0, 255, 255, 255])] {
        let picture = folder.render(&scene, &format!("--retain --frames {frames} --stats stats.json"));
        assert_eq!((picture[(4, 4)].0, &read("stats.json")["kept_chains"]), (color, &json!(kept)));
    }

    folder.write("still.json", one_chain(json!([{"effect": "invert"}])).to_string());
    for (option, kept) in [("", 0), ("--retain", 1)] {
        folder.succeed(&format!("bench still.json --duration 0 --json out.json {option}"));
        let still = &read("out.json")["workloads"][0];
        assert!(still["kept_chains"] == kept && (still["kept_bytes"] != 0) == (kept != 0), "{still}");
    }
}

#[test]
fn a_large_effect_cannot_be_loaded_again_without_end() {
    let changes = Vec::from_iter((1..=2600).map(|frame| json!({"frame": frame, "enabled": true})));
    let effect = json!({"stages": [{"blur": vec![json!({"soft": 0}); 4000]}], "params": {"soft": 1}, "changes": changes});
    let message = format!("{:#}", parse(json!([{"type": "chain", "effects": [effect]}])).err().unwrap());
    assert!(message.contains("changes[") && message.contains("limit is 10000000"), "{message}");
}
