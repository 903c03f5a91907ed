//! The checked-in scenes, whose expected pictures come from a browser or from a formula.

use std::path::{Path, PathBuf};

use ppgraph::Rotation;
use ppgraph_player::{Bitmap, Scene};
use serde_json::{Map, Value};

use crate::{MODES, Rig, Tolerance, assert_no_faults, scenes_folder};

/// A scene with the picture that it must give.
pub struct Case {
    /// The scene's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// The picture.
    pub expected: Bitmap,
    /// How far from that it may be.
    pub tolerance: Tolerance,
}

/// The scenes that say what a chain means.
pub fn cases() -> Vec<Case> {
    cases_in(&scenes_folder())
}

/// One scene for each kind of fault that users have met.
pub fn reports() -> Vec<Case> {
    cases_in(&scenes_folder().join("reports"))
}

/// Round clips, drawn masks and drawn textures.
pub fn shapes() -> Vec<Case> {
    cases_in(&scenes_folder().join("shapes"))
}

/// Shaders of other engines and sites, and repeating.
pub fn dialects() -> Vec<Case> {
    cases_in(&scenes_folder().join("dialects"))
}

fn cases_in(scenes: &Path) -> Vec<Case> {
    let expected = scenes.join("expected");
    let limits = std::fs::read(expected.join("limits.json")).expect("limits.json");
    let limits: Map<String, Value> = serde_json::from_slice(&limits).expect("an object of limits");
    assert!(!limits.is_empty());
    let case = |(name, limit): (String, Value)| {
        let limit = |key| limit[key].as_f64().expect("a limit");
        Case {
            path: scenes.join(format!("{name}.json")),
            expected: Bitmap::open(&expected.join(format!("{name}.png"))).expect("an expected picture"),
            tolerance: Tolerance { max: limit("max") as u8, mean: limit("mean") },
            name,
        }
    };
    limits.into_iter().map(case).collect()
}

/// Plays each of [`cases`] in both modes and each of `rotations`, and panics with a list of those that fail.
pub fn check(rig: Rig, rotations: &[Rotation]) {
    check_cases(cases(), rig, rotations);
}

/// The same for any scenes.
pub fn check_cases(cases: Vec<Case>, mut rig: Rig, rotations: &[Rotation]) {
    let mut faults = Vec::new();
    for case in cases {
        let scene = Scene::load(&case.path, &mut rig.assets).expect("a valid scene");
        for &rotation in rotations {
            for mode in MODES {
                faults.extend(rig.fault(
                    &case.name,
                    &scene,
                    (mode, rotation),
                    &case.expected,
                    case.tolerance,
                ));
            }
        }
    }
    assert_no_faults(&faults);
    rig.close();
}
