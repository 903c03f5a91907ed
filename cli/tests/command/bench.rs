//! `ppgraph bench`.

use serde_json::{Value, json};

use crate::Folder;

#[test]
fn it_tells_what_a_frame_loads_and_stores() {
    let folder = Folder::new();
    let sprite = json!({"type": "sprite", "rect": [0, 0, 64, 32]});
    let chain = json!({"type": "chain", "bounds": "frame", "opacity": 0.5, "nodes": [sprite]});
    folder.write("fade.json", json!({"size": [64, 32], "nodes": [chain]}).to_string());
    let frame = 64 * 32 * 4;
    // Inline, the target is stored before the chain, and loaded again after it.
    let ways = [("--mode planned", 0, 2), ("--mode inline", 1, 3), ("--backend gl", 0, 2)];
    for (options, loaded, stored) in ways {
        let table =
            folder.succeed(&format!("bench fade.json sprites-2 --duration 0 --json out.json {options}"));
        let results: Value = serde_json::from_slice(&folder.read("out.json")).unwrap();
        let fade = &results["workloads"][0];
        assert_eq!(
            [&fade["loaded_bytes"], &fade["stored_bytes"]],
            [loaded * frame, stored * frame],
            "{options}"
        );
        assert!(
            fade["frames"] == 3 && fade["cpu_us"].as_f64() > Some(0.0) && fade["gpu_us"].is_f64(),
            "{fade}"
        );
        assert_eq!(results["workloads"][1]["name"], "sprites-2");
        assert!(
            table.starts_with(results["device"].as_str().unwrap()) && table.contains("| sprites-2 |"),
            "{table}"
        );
    }
}

#[test]
fn an_unknown_workload_is_refused_by_name() {
    let folder = Folder::new();
    folder.fail("bench blur-5", 1, &["blur-5", "blur-64"]);
    folder.fail("bench sprites-1000000", 1, &["1000000", "50000"]);
    folder.fail("bench crowd-50001-plain", 1, &["crowd-50001", "50000"]);
    folder.fail("bench blurs-65", 1, &["blurs-65", "64"]);
    folder.fail("bench missing.json", 1, &["missing.json"]);
}
