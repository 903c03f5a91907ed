//! Files that a release wrote.

use ppgraph_player::Mode;
use ppgraph_tests::Rig;
use serde_json::json;

#[test]
fn compiled_shaders_of_version_1_draw_as_their_sources_do() {
    let mut rig = Rig::vulkan();
    // The shaders paint u, v and the height of `gl_FragCoord`; these are their v and that height at the top.
    for (name, bounds, top) in [
        ("legacy", json!([0, 0, 8, 8]), [16, 239]),
        ("legacy", json!("frame"), [239, 239]),
        ("vulkan", json!([0, 0, 8, 8]), [16, 16]),
        ("vulkan", json!("frame"), [16, 16]),
    ] {
        let [stored, source] = ["v1.pps", "frag"].map(|extension| {
            let effects = json!([{"shader": format!("../stored/{name}.{extension}")}]);
            let chain = json!({"type": "chain", "bounds": bounds, "effects": effects});
            rig.render(&json!({"size": [8, 8], "nodes": [chain]}), Mode::Planned)
        });
        assert_eq!(stored, source, "{name} in {bounds}");
        assert_eq!(stored.0[(0, 0)].0[1..3], top, "{name} in {bounds}");
    }
}
