//! The library against the renderer on the CPU.

use ppgraph::Rotation;
use ppgraph_tests::conformance::cases;
use ppgraph_tests::random::{self, Variety};
use ppgraph_tests::{MODES, Rig, Tolerance, assert_no_faults, compare, reference, smallest_fault};
use serde_json::json;

#[test]
fn the_reference_itself_gives_the_expected_pictures() {
    let faults = cases().into_iter().filter_map(|case| {
        let scene = serde_json::from_slice(&std::fs::read(&case.path).unwrap()).unwrap();
        compare(
            &format!("{} reference", case.name),
            &reference::render(&scene),
            &case.expected,
            case.tolerance,
        )
        .err()
    });
    assert_no_faults(&faults.collect::<Vec<_>>());
}

#[test]
fn random_scenes_mean_what_the_reference_says() {
    // The library rounds to 8 bits between stages, and approximates large blurs.
    let tolerance = Tolerance { max: 8, mean: 1.0 };
    let (mut rig, mut faults) = (Rig::vulkan(), Vec::new());
    for seed in random::seeds(60) {
        faults.extend(smallest_fault(random::scene(seed, Variety::Upright), |json| {
            let (name, scene, expected) =
                (format!("upright seed {seed}"), rig.scene(json), reference::render(json));
            MODES
                .into_iter()
                .find_map(|mode| rig.fault(&name, &scene, (mode, Rotation::None), &expected, tolerance))
        }));
    }
    assert_no_faults(&faults);
}

/// How often a frame can be halved into whole texels decides on which grid its mirror image is made.
#[test]
fn a_wide_blur_of_the_frame_mirrors_at_any_size() {
    let (mut rig, mut faults) = (Rig::vulkan(), Vec::new());
    for (size @ [width, height], sigma) in [([64, 48], 17), ([72, 40], 17), ([66, 50], 7), ([63, 48], 7)] {
        let nodes = [[0, 0, 3, height], [width - 9, height - 5, 9, 5]]
            .map(|rect| json!({"type": "sprite", "rect": rect}));
        let effects = [json!({"effect": "blur", "params": {"sigma": sigma}})];
        let json = json!({"size": size, "nodes": [{"type": "chain", "bounds": "frame", "effects": effects, "nodes": nodes}]});
        let (name, scene, expected) =
            (format!("blurred {size:?}"), rig.scene(&json), reference::render(&json));
        for way in MODES.into_iter().zip([Rotation::None, Rotation::Cw270]) {
            faults.extend(rig.fault(&name, &scene, way, &expected, Tolerance { max: 3, mean: 0.5 }));
        }
    }
    assert_no_faults(&faults);
}
