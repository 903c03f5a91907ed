//! The library against the renderer on the CPU.

use ppgraph::Rotation;
use ppgraph_tests::conformance::cases;
use ppgraph_tests::random::{self, Variety};
use ppgraph_tests::{MODES, Rig, Tolerance, assert_no_faults, compare, reference, smallest_fault};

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
