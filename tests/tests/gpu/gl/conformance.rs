//! The checked-in scenes and random ones, in both modes, with any GL error a failure.

use ppgraph::{Limits, Optimizations, Options, Rotation};
use ppgraph_player::{Backend, HostOptions, Mode};
use ppgraph_tests::conformance::{check, check_cases, dialects, reports, shapes};
use ppgraph_tests::random::{self, Variety};
use ppgraph_tests::{MODES, Rig, Tolerance, assert_no_faults, smallest_fault};

use super::Driver;

fn rig(driver: Driver, context: Options) -> Rig {
    Rig::new(Backend::Gl, HostOptions { gl: driver.version, context, ..HostOptions::default() })
}

on_drivers!(upright: es2 es3 gl21 core);
fn upright(driver: Driver) {
    check(rig(driver, Options::default()), &[Rotation::None]);
}

on_drivers!(within_the_least_limits: es2 core);
fn within_the_least_limits(driver: Driver) {
    check(rig(driver, Options { limits: Some(Limits::GLES2), ..Options::default() }), &[Rotation::None]);
}

on_drivers!(reports_within_the_least_limits: es2);
fn reports_within_the_least_limits(driver: Driver) {
    let options = Options { limits: Some(Limits::GLES2), ..Options::default() };
    check_cases(reports(), rig(driver, options), &[Rotation::None]);
}

on_drivers!(shapes_and_dialects_within_the_least_limits: es2 core);
fn shapes_and_dialects_within_the_least_limits(driver: Driver) {
    let options = Options { limits: Some(Limits::GLES2), ..Options::default() };
    check_cases(
        [shapes(), dialects()].into_iter().flatten().collect(),
        rig(driver, options),
        &[Rotation::None],
    );
}

on_drivers!(a_trail_fades_to_nothing: es2);
fn a_trail_fades_to_nothing(driver: Driver) {
    crate::conformance::check_trail(rig(driver, Options::default()), 1.5);
}

on_drivers!(turned_and_not_optimized: es2);
fn turned_and_not_optimized(driver: Driver) {
    let options = Options { optimizations: Optimizations::empty(), ..Options::default() };
    check(rig(driver, options), &[Rotation::Cw90]);
}

on_drivers!(random_scenes_are_as_on_vulkan: es2);
fn random_scenes_are_as_on_vulkan(driver: Driver) {
    let options = Options { limits: Some(Limits::GLES2), ..Options::default() };
    let (mut vulkan, mut gl, mut faults) = (Rig::vulkan(), rig(driver, options), Vec::new());
    let rounding = Tolerance { max: 5, mean: 0.5 };
    for seed in random::seeds(12) {
        faults.extend(smallest_fault(random::scene(seed, Variety::Everything), |json| {
            let (name, scene) = (format!("gl seed {seed}"), gl.scene(json));
            let expected = vulkan.play(&scene, Mode::Planned, Rotation::None).unwrap();
            MODES
                .into_iter()
                .find_map(|mode| gl.fault(&name, &scene, (mode, Rotation::None), &expected, rounding))
        }));
    }
    assert_no_faults(&faults);
}
