//! `ppgraph plan`.

use serde_json::{Value, json};

use super::{Folder, one_chain};

/// A folder with a scene, and the dump of its plan.
fn planned() -> (Folder, Value) {
    let folder = Folder::new();
    let effects =
        json!([{"effect": "sepia"}, {"effect": "invert"}, {"effect": "blur", "params": {"sigma": 1}}]);
    folder.write("scene.json", one_chain(effects).to_string());
    folder.succeed("plan scene.json -o plan.json --validate");
    let dump = serde_json::from_slice(&folder.read("plan.json")).unwrap();
    (folder, dump)
}

#[test]
fn a_scene_and_its_dump_show_the_same() {
    let (folder, dump) = planned();
    folder.write("saved.json", format!("\u{feff}{dump:#}").replace('\n', "\r\n"));
    for format in ["text", "dot", "svg"] {
        let shown = folder.succeed(&format!("plan scene.json --format {format}"));
        assert_eq!(shown, folder.succeed(&format!("plan saved.json --format {format}")));
        assert!(shown.contains("saved: ") && shown.contains("invert"), "{shown}");
    }
}

#[test]
fn a_dump_of_version_1_opens() {
    let folder = Folder::new();
    folder.write("frosted.json", include_bytes!("../../../tests/stored/frosted.v1.json"));
    for format in ["text", "dot", "svg"] {
        let shown = folder.succeed(&format!("plan frosted.json --format {format}"));
        assert!(shown.contains("saved: ") && shown.contains("blur"), "{shown}");
    }
}

#[test]
fn it_shows_the_submissions_to_two_queues() {
    let (folder, mut dump) = planned();
    dump["submissions"] = json!([{"first_step": 0}, {"first_step": 1, "waits_for": 0}]);
    dump["steps"][0]["releases"] = dump["steps"][1]["transitions"].clone();
    dump["steps"][1]["queue"] = "Second".into();
    dump["steps"][1]["passes"] = json!([]);
    folder.write("plan.json", dump.to_string());
    let shown = folder.succeed("plan plan.json");
    assert!(
        shown.contains("submission 1, to the second queue, after submission 0") && shown.contains("release "),
        "{shown}"
    );
    for format in ["text", "svg"] {
        assert!(folder.succeed(&format!("plan plan.json -f {format}")).contains("(the queues meet)"));
    }
}

#[test]
fn it_says_why_effects_were_not_fused() {
    let (folder, _) = planned();
    for format in ["text", "svg"] {
        let shown = folder.succeed(&format!("plan plan.json -f {format}")).replace("&gt;", ">");
        assert!(shown.contains("sepia -> invert: fused"), "{shown}");
        assert!(shown.contains("invert -> blur: not fused, as the second reads more"), "{shown}");
    }
    let shown = folder.succeed("plan scene.json --no-optimize");
    assert!(shown.contains("sepia -> invert: not fused, as fusion is switched off"), "{shown}");
}

#[test]
fn names_stay_text() {
    let (folder, mut dump) = planned();
    let name = "</text><b>\"\\N&lt;霧\u{1b}\n";
    for (list, key) in [("passes", "name"), ("resources", "name"), ("fusions", "chain"), ("fusions", "first")]
    {
        dump[list].as_array_mut().unwrap().iter_mut().for_each(|item| item[key] = name.into());
    }
    folder.write("plan.json", dump.to_string());
    let shown = r#"</text><b>"\N&lt;霧\u{1b}\n"#;

    assert!(folder.succeed("plan plan.json").contains(shown));
    let dot = folder.succeed("plan plan.json -f dot");
    assert!(dot.contains(r#"label="</text><b>\"\\N&amp;lt;霧\\u{1b}\\n\nGraphics"]"#), "{dot}");
    let svg = folder.succeed("plan plan.json -f svg");
    let svg = roxmltree::Document::parse(&svg).unwrap();
    assert!(!svg.descendants().any(|node| node.has_tag_name("b")));
    assert!(svg.descendants().any(|node| node.text().is_some_and(|text| text.starts_with(shown))));
}

#[test]
fn a_damaged_dump_is_refused() {
    let (folder, dump) = planned();
    for (pointer, value, words) in [
        ("/ppgraph_plan", json!(2), "version 2"),
        ("/steps/0/passes/0", json!(99), "pass 99"),
        ("/steps/0/transitions/0/resource", json!(99), "resource 99"),
        ("/heaps", json!([]), "heap 0"),
        ("/steps/1/attachments", json!(null), "steps[1].attachments"),
    ] {
        let mut damaged = dump.clone();
        *damaged.pointer_mut(pointer).unwrap() = value;
        folder.write("damaged.json", damaged.to_string());
        folder.fail("plan damaged.json", 1, &["damaged.json", words]);
    }
}
