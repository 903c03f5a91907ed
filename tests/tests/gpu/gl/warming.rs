//! A warm-up covers the programs that stand in for what a lesser context cannot do.

use std::num::NonZeroU32;

use glow::HasContext;
use ppgraph::gl::TextureInfo;
use ppgraph::{ChainDesc, Format, Picture, Rect, WarmDesc};
use ppgraph_tests::MODES;

use super::Driver;
use super::picky::{ES2, ES3, assert_rules_kept};
use super::stage::*;

const BOUNDS: Rect = Rect::new(8.0, 8.0, 48.0, 32.0);

/// The names of the driver's programs. Mesa gives out small numbers.
fn programs(stage: &Stage) -> Vec<NonZeroU32> {
    let names = (1..4096).filter_map(NonZeroU32::new);
    names.filter(|&name| unsafe { stage.egl.gl.is_program(glow::NativeProgram(name)) }).collect()
}

fn warm(stage: &mut Stage, chain: &ChainDesc<'_>, parent: Format) {
    let place = WarmDesc { parent: parent.into(), ..WarmDesc::default() };
    stage.context.warmer().warm_chain(chain, &place).unwrap();
    assert_eq!(stage.context.finish_gl_warming(usize::MAX).unwrap(), 0);
    stage.context.trim().unwrap();
}

/// Plays `calls` in each mode, and expects that pixel in the middle.
#[track_caller]
fn assert_warm(stage: &mut Stage, calls: &[Call<'_>], expected: [u8; 4]) {
    let warmed = programs(stage);
    assert!(!warmed.is_empty());
    stage.view.forbid_compiling = true;
    for mode in MODES {
        assert_pixel(&stage.render(mode, calls), 32, 24, expected);
        assert_rules_kept(&mode);
        assert_eq!(programs(stage), warmed, "{mode:?}");
    }
}

on_drivers!(a_float_texture_that_comes_later_compiles_nothing: es);
fn a_float_texture_that_comes_later_compiles_nothing(driver: Driver) {
    for pose in [ES2.with("GL_OES_texture_float"), ES3] {
        let (mut stage, invert) = (pose.stage(full_window(driver)), effect("invert", "amount", 1.0));
        let effects = [&invert];
        let showing = |image| ChainDesc { source: Some(Picture::new(image)), ..chain(&effects, BOUNDS) };
        let checker = stage.import_checker();
        warm(&mut stage, &showing(checker), Format::Rgba8Unorm);

        let name = texture(&stage.egl.gl, [2, 2], glow::RGBA, None).0.get();
        let texels = glow::PixelUnpackData::Slice(Some(bytemuck::cast_slice(&[RED; 4])));
        let floats = unsafe {
            let (gl, internal) = (&stage.egl.gl, glow::RGBA32F as i32);
            gl.tex_image_2d(glow::TEXTURE_2D, 0, internal, 2, 2, 0, glow::RGBA, glow::FLOAT, texels);
            stage.context.import_gl_texture(&TextureInfo::new(name, [2, 2])).unwrap()
        };
        assert_warm(&mut stage, &[Call::Begin(showing(floats), 1.0), Call::End], [0, 255, 255, 255]);
    }
}

on_drivers!(copying_srgb_without_a_blit_compiles_nothing: es);
fn copying_srgb_without_a_blit_compiles_nothing(driver: Driver) {
    let egl = full_window(driver);
    bind_texture_framebuffer(&egl.gl, texture(&egl.gl, SIZE, glow::SRGB8_ALPHA8, None));
    let (mut stage, invert) = (ES2.with("GL_EXT_sRGB").stage(egl), effect("invert", "amount", 1.0));
    let glass = ChainDesc { backdrop: &[&invert], ..chain(&[], BOUNDS) };
    warm(&mut stage, &glass, Format::Rgba8Srgb);
    assert_warm(
        &mut stage,
        &[Call::Fill(BOUNDS, BLUE), Call::Begin(glass, 1.0), Call::End],
        [255, 255, 0, 255],
    );
}
