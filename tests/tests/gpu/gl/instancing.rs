//! Instanced draws, in each context that has them.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use ppgraph::{Context, Optimizations, Options, WarmDesc};
use ppgraph_player::host::GlVersion;
use ppgraph_player::{Backend, HostOptions, Mode};
use ppgraph_tests::{Tolerance, assert_close};

use super::Driver;
use super::picky::{ES2, Pose, assert_rules_kept};
use super::stage::*;
use crate::effects::instancing::{INTERPOLATED, Pair};

fn pair(driver: Driver) -> Pair {
    let flat = driver.version != GlVersion::Gl21;
    Pair::new(Backend::Gl, HostOptions { gl: driver.version, ..HostOptions::default() }, flat)
}

fn without_instancing() -> Options {
    Options { optimizations: Optimizations::all() - Optimizations::INSTANCE, ..strict() }
}

on_drivers!(each_instance_has_its_own_values: es3 gl21 core);
fn each_instance_has_its_own_values(driver: Driver) {
    pair(driver).check_values();
}

on_drivers!(built_ins_draw_the_same: es3 gl21);
fn built_ins_draw_the_same(driver: Driver) {
    pair(driver).check_built_ins();
}

on_drivers!(es_2_needs_an_extension_and_highp: es);
fn es_2_needs_an_extension_and_highp(driver: Driver) {
    let render = |pose: Pose, options: &Options| {
        let mut stage = pose.stage_with(full_window(driver), options);
        let picture = with_crowd(|calls| stage.render(Mode::Planned, calls));
        assert_rules_kept(&pose);
        (picture, stage.context.stats().draws)
    };
    let angle = ES2.with("GL_ANGLE_instanced_arrays");
    for (pose, draws_instances) in [
        (ES2, false),
        (angle, true),
        (Pose { highp: false, ..angle }, false),
        (ES2.with("GL_EXT_instanced_arrays GL_OES_vertex_array_object"), true),
        (ES2.with("GL_NV_instanced_arrays"), false),
        (ES2.with("GL_NV_instanced_arrays GL_NV_draw_instanced"), true),
    ] {
        let [(picture, draws), (expected, quads)] =
            [strict(), without_instancing()].map(|options| render(pose, &options));
        assert_close("an instanced crowd", &picture, &expected, INTERPOLATED);
        assert_eq!(draws, if draws_instances { quads / CROWD } else { quads }, "{pose:?}");
    }
}

on_drivers!(a_crowd_is_one_draw_once_it_is_warmed_and_after_a_lost_context: es3);
fn a_crowd_is_one_draw_once_it_is_warmed_and_after_a_lost_context(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    with_crowd(|calls| {
        let Call::Begin(member, _) = &calls[0] else { unreachable!() };
        stage.context.warmer().warm_chain(member, &WarmDesc::default()).unwrap();
        stage.context.finish_gl_warming(usize::MAX).unwrap();
        stage.view.forbid_compiling = true;
        let expected = stage.render(Mode::Planned, calls);
        assert_eq!(stage.context.stats().draws, 2, "one for each direction of the blur");

        stage.egl = full_window(driver);
        unsafe { stage.context.rebuild_gl(loader(driver, &stage.egl)) }.unwrap();
        assert_close("a rebuilt crowd", &stage.render(Mode::Planned, calls), &expected, Tolerance::EXACT);
        assert_eq!(stage.context.stats().draws, 2);
    });
}

on_drivers!(desktop_3_1_uses_the_extension: core);
fn desktop_3_1_uses_the_extension(driver: Driver) {
    static REAL: OnceLock<unsafe extern "system" fn(u32) -> *const c_char> = OnceLock::new();
    unsafe extern "system" fn get_string(name: u32) -> *const c_char {
        if name == glow::VERSION { c"3.1".as_ptr() } else { unsafe { REAL.get().unwrap()(name) } }
    }
    let [(picture, draws), (expected, quads)] = [strict(), without_instancing()].map(|options| {
        let egl = full_window(driver);
        REAL.get_or_init(|| unsafe { std::mem::transmute(egl.find(c"glGetString")) });
        let find = |name: &CStr| match name.to_bytes() {
            b"glGetString" => get_string as _,
            // It came into the core in 3.3. Calling it then panics.
            b"glVertexAttribDivisor" => std::ptr::null(),
            _ => egl.find(name),
        };
        let mut stage = Stage::with(unsafe { Context::gl(find, &options) }.unwrap(), egl);
        (with_crowd(|calls| stage.render(Mode::Planned, calls)), stage.context.stats().draws)
    });
    assert_close("an instanced crowd", &picture, &expected, Tolerance::EXACT);
    assert_eq!(draws * CROWD, quads);
}
