//! The checked-in scenes, in both modes, with any GL error a failure.

use ppgraph::{Limits, Optimizations, Options, Rotation};
use ppgraph_cli::{Backend, HostOptions};
use ppgraph_tests::Rig;
use ppgraph_tests::conformance::check;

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

on_drivers!(turned_and_not_optimized: es2);
fn turned_and_not_optimized(driver: Driver) {
    let options = Options { optimizations: Optimizations::empty(), ..Options::default() };
    check(rig(driver, options), &[Rotation::Cw90]);
}
