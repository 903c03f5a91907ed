//! The checked-in scenes, in each way that a host can play them.

use ppgraph::{Optimizations, Options, Rotation};
use ppgraph_player::{Backend, HostOptions, Mode, Player, Scene};
use ppgraph_tests::conformance::{check, check_cases, dialects, reports, shapes};
use ppgraph_tests::{MODES, ROTATIONS, Rig, Tolerance, assert_no_faults, scenes_folder};

#[test]
fn at_every_rotation() {
    check(Rig::vulkan(), &ROTATIONS);
}

#[test]
fn with_no_optimization() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    check(Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() }), &[Rotation::None]);
}

#[test]
fn with_a_flipped_viewport() {
    let options = HostOptions { flip_viewport: true, ..HostOptions::default() };
    check(Rig::new(Backend::Vulkan, options), &[Rotation::None, Rotation::Cw90]);
}

#[test]
fn with_dynamic_rendering() {
    let options = HostOptions { dynamic_rendering: true, ..HostOptions::default() };
    check(Rig::new(Backend::Vulkan, options), &[Rotation::None]);
}

fn report(name: &str, rig: &mut Rig) -> Scene {
    Scene::load(&scenes_folder().join(format!("reports/{name}.json")), &mut rig.assets).unwrap()
}

#[test]
fn reports_on_vulkan() {
    check_cases(reports(), Rig::vulkan(), &[Rotation::Cw90]);
}

#[test]
fn shapes_and_dialects_on_vulkan() {
    check_cases(
        [shapes(), dialects()].into_iter().flatten().collect(),
        Rig::vulkan(),
        &[Rotation::None, Rotation::Cw90],
    );
}

#[test]
fn no_option_changes_the_reports_that_have_no_expected_picture() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    let plain = Rig::new(Backend::Vulkan, HostOptions { context, ..HostOptions::default() });
    let (mut rigs, mut faults) =
        ([Rig::vulkan(), plain, Rig::new(Backend::Gl, HostOptions::default())], Vec::new());
    for name in ["same/clipped-fxaa", "same/sheared-outline"] {
        let scene = report(name, &mut rigs[0]);
        let expected = rigs[0].play(&scene, Mode::Planned, Rotation::None).unwrap();
        for rig in &mut rigs {
            for way in ROTATIONS.into_iter().flat_map(|rotation| MODES.map(|mode| (mode, rotation))) {
                faults.extend(rig.fault(name, &scene, way, &expected, Tolerance { max: 2, mean: 0.05 }));
            }
        }
    }
    assert_no_faults(&faults);
}

#[test]
fn a_trail_fades_to_nothing() {
    check_trail(Rig::vulkan(), 1.5);
}

/// A trail is within `levels` of its formula all along, and so ends at 0.
pub fn check_trail(mut rig: Rig, levels: f32) {
    let scene = report("trail", &mut rig);
    let mut player = Player::new(scene, &mut *rig.host, Rotation::None).unwrap();
    for _ in 0..160 {
        player.play(Mode::Planned).unwrap();
    }
    let picture = player.picture().unwrap();
    for x in 0..159 {
        let (got, want) = (picture.0[(x, 4)][0], 255.0 * 0.95f32.powi(159 - x as i32));
        assert!(
            (f32::from(got) - want).abs() < levels && (got == 0 || x > 30),
            "{got} at {x}, and not {want}"
        );
    }
}
