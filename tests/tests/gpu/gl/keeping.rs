//! Kept results, and the check of versions, on each version of OpenGL.

use glow::HasContext;
use ppgraph::{ChainDesc, Instance, Options, Rect};
use ppgraph_player::host::GlVersion;
use ppgraph_tests::{MODES, logged};

use super::Driver;
use super::stage::*;

/// More than a chain has to stand still for, to be kept.
const STILL_FRAMES: usize = 7;

fn lamp<'a>(effects: &'a [&'a Instance], color: [f32; 4]) -> [Call<'a>; 3] {
    let desc = ChainDesc { id: 5, name: "lamp", ..chain(effects, Rect::new(10.0, 10.0, 9.0, 7.0)) };
    [Call::Begin(desc, 1.0), Call::Fill(Rect::new(12.0, 12.0, 3.0, 2.0), color), Call::End]
}

on_drivers!(a_forgotten_version_is_named);
fn a_forgotten_version_is_named(driver: Driver) {
    logged::listen();
    let mut stage = Stage::new(driver, full_window(driver), &Options { check_versions: true, ..strict() });
    // Rows that the host has asked to be read otherwise must not be written past the library's buffer.
    let mut packing = vec![(glow::PACK_ALIGNMENT, 8)];
    packing.extend((driver.version != GlVersion::Es2).then_some((glow::PACK_ROW_LENGTH, 64)));
    packing.iter().for_each(|&(name, value)| unsafe { stage.egl.gl.pixel_store_i32(name, value) });
    for mode in MODES {
        stage.context.trim().unwrap();
        (0..STILL_FRAMES).for_each(|_| stage.play(mode, &lamp(&[], RED), &mut |_| {}).unwrap());
        assert_eq!(logged::take_errors(), [""; 0]);
        assert_pixel(&stage.render(mode, &lamp(&[], GREEN)), 13, 13, [0, 255, 0, 255]);
        let expected =
            "chain `lamp`, with the id 5, has changed in 6 pixels, and its content version has not";
        assert_eq!(logged::take_errors(), [expected]);
        packing.iter().for_each(|&(name, value)| assert_eq!(integers(&stage.egl.gl, name), [value]));
    }
}

on_drivers!(a_result_is_drawn_again_after_a_lost_context: es2 core);
fn a_result_is_drawn_again_after_a_lost_context(driver: Driver) {
    let (mut stage, invert) =
        (Stage::new(driver, full_window(driver), &strict()), effect("invert", "amount", 1.0));
    let effects = [&invert];
    for mode in MODES {
        for _ in 0..STILL_FRAMES {
            assert_pixel(&stage.render(mode, &lamp(&effects, RED)), 13, 13, [0, 255, 255, 255]);
        }
        assert_eq!(stage.context.stats().kept_chains, 1);
        stage.egl = full_window(driver);
        unsafe { stage.context.rebuild_gl(loader(driver, &stage.egl)) }.unwrap();
        assert_pixel(&stage.render(mode, &lamp(&effects, RED)), 13, 13, [0, 255, 255, 255]);
        assert_eq!(stage.context.stats().kept_chains, 0);
    }
}
