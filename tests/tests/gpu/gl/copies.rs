//! Backdrops and blends copy from their parent, by whichever call the context allows for its format.

use glow::HasContext;
use ppgraph::gl::TextureInfo;
use ppgraph::{Attachment, Blend, ChainDesc, ErrorKind, LayerFormat, Options, Picture, Rect, State, Target};
use ppgraph_player::{Bitmap, Mode};
use ppgraph_tests::MODES;

use super::Driver;
use super::picky::{ES2, ES3, Pose, assert_rules_kept};
use super::stage::*;

const ALL: Rect = Rect::new(0.0, 0.0, 64.0, 48.0);
const GREY: [f32; 4] = [0.4, 0.4, 0.4, 1.0];

const ANGLE: Pose = ES2.with("GL_EXT_sRGB GL_ANGLE_framebuffer_blit GL_ANGLE_framebuffer_multisample");
const NVIDIA: Pose = ES2.with("GL_EXT_sRGB GL_NV_framebuffer_blit GL_NV_framebuffer_multisample");
const NO_BLIT: Pose = ES2.with("GL_EXT_sRGB");

/// Over grey with a blue stripe: a backdrop and a blend that read the target, and a blend that reads a layer.
fn play_readers(stage: &mut Stage, mode: Mode) -> ppgraph::Result<()> {
    let invert = effect("invert", "amount", 1.0);
    let (inverted, stripe) = ([&invert], Rect::new(0.0, 8.0, 64.0, 8.0));
    let [glass, first, group, second] =
        [(4.0, 8.0), (20.0, 8.0), (36.0, 24.0), (44.0, 8.0)].map(|(x, width)| Rect::new(x, 4.0, width, 20.0));
    let lighten = |bounds| Call::Begin(ChainDesc { blend: Blend::Lighten, ..chain(&[], bounds) }, 1.0);
    let calls = [
        Call::Fill(ALL, GREY),
        Call::Fill(stripe, BLUE),
        Call::Begin(ChainDesc { backdrop: &inverted, ..chain(&[], glass) }, 1.0),
        Call::End,
        lighten(first),
        Call::Fill(first, RED),
        Call::End,
        Call::Begin(chain(&[], group), 1.0),
        Call::Fill(group, GREY),
        Call::Fill(stripe, GREEN),
        lighten(second),
        Call::Fill(second, RED),
        Call::End,
        Call::End,
    ];
    stage.play(mode, &calls, &mut |_| {})
}

#[track_caller]
fn assert_readers(picture: &Bitmap, case: &dyn std::fmt::Debug) {
    assert_rules_kept(case);
    let grey = picture.0[(1, 40)][1];
    assert!(grey > 90, "{case:?}");
    for (x, on_stripe) in [(8, [255, 255, 0, 255]), (24, [255, 0, 255, 255]), (48, [255, 255, 0, 255])] {
        assert_pixel(picture, x, 8, on_stripe);
        assert_pixel(picture, x, 15, on_stripe);
    }
    for (x, y) in [(20, 7), (27, 16), (44, 7), (51, 16)] {
        assert_eq!(picture.0[(x, y)].0[..2], [255, grey], "{case:?} at {x}, {y}");
    }
}

on_drivers!(renderbuffers_of_every_format_are_read: es);
fn renderbuffers_of_every_format_are_read(driver: Driver) {
    use glow::{RGB5_A1, RGB565, RGBA4, RGBA8, RGBA32F, SRGB8_ALPHA8};
    let cases: [(Pose, &[u32]); 4] = [
        (ES3, &[RGBA8, RGBA4, RGB5_A1, RGB565, SRGB8_ALPHA8]),
        (ES3.with("GL_EXT_color_buffer_float GL_EXT_float_blend"), &[RGBA32F]),
        (ANGLE, &[RGBA8, RGBA4, RGB5_A1, RGB565, SRGB8_ALPHA8]),
        (NVIDIA, &[RGBA8, SRGB8_ALPHA8]),
    ];
    for (pose, formats) in cases {
        for (format, samples) in formats.iter().flat_map(|&format| [(format, 0), (format, 4)]) {
            let egl = full_window(driver);
            let resolved = bind_framebuffer(&egl.gl, format, 0);
            let drawn = bind_framebuffer(&egl.gl, format, samples);
            let mut stage = pose.stage(egl);
            for mode in MODES {
                unsafe { stage.egl.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(drawn)) };
                play_readers(&mut stage, mode).unwrap();
                blit(&stage.egl.gl, drawn, Some(resolved));
                if format == RGBA32F {
                    blit(&stage.egl.gl, resolved, None);
                }
                assert_readers(&stage.read(), &format!("{pose:?} {format:#x} {samples} {mode:?}"));
            }
        }
    }
}

on_drivers!(srgb_is_read_without_a_blit: es);
fn srgb_is_read_without_a_blit(driver: Driver) {
    let egl = full_window(driver);
    bind_texture_framebuffer(&egl.gl, texture(&egl.gl, SIZE, glow::SRGB8_ALPHA8, None));
    let mut stage = NO_BLIT.stage(egl);
    for mode in MODES {
        play_readers(&mut stage, mode).unwrap();
        assert_readers(&stage.read(), &mode);
    }
}

on_drivers!(what_cannot_be_read_is_named: es);
fn what_cannot_be_read_is_named(driver: Driver) {
    for (format, samples, word) in [(glow::SRGB8_ALPHA8, 0, "sRGB"), (glow::RGBA8, 4, "multisampled")] {
        let egl = full_window(driver);
        bind_framebuffer(&egl.gl, format, samples);
        let mut stage = NO_BLIT.stage(egl);
        for mode in MODES {
            let error = play_readers(&mut stage, mode).unwrap_err();
            assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(word), "{error}");
            stage.egl.check_errors().unwrap();
            assert_rules_kept(&word);
        }
    }
}

on_drivers!(siblings_resolve_in_turn_from_one_framebuffer: es);
fn siblings_resolve_in_turn_from_one_framebuffer(driver: Driver) {
    let format = Some(LayerFormat { samples: 4, ..LayerFormat::default() });
    let siblings = [(0, RED), (20, GREEN), (40, BLUE)];
    let calls = siblings.map(|(x, color)| {
        let bounds = Rect::new(x as f32, 4.0, 16.0, 16.0);
        let desc = ChainDesc { format, own_image: true, ..chain(&[], bounds) };
        [Call::Begin(desc, 1.0), Call::Fill(bounds, color), Call::End]
    });
    for options in [Options::default(), strict()] {
        let mut stage = Pose { angle: true, ..ES3 }.stage_with(full_window(driver), &options);
        for mode in MODES {
            let picture = stage.render(mode, calls.as_flattened());
            assert_rules_kept(&(mode, options.garbage));
            for (x, color) in siblings {
                assert_pixel(&picture, x + 8, 10, color.map(|level| (level * 255.0) as u8));
            }
        }
    }
}

on_drivers!(a_copy_waits_for_draws_that_follow_a_slow_read: es2 core);
/// llvmpipe's threads are still reading a texture when it is drawn to, and then copied from.
fn a_copy_waits_for_draws_that_follow_a_slow_read(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &Options::default());
    let color = texture(&stage.egl.gl, SIZE, glow::RGBA, None);
    let image = unsafe { stage.context.import_gl_texture(&TextureInfo::new(color.0.get(), SIZE)) }.unwrap();
    let targets =
        [stage.target, Target::new(Attachment { image, before: State::COLOR, after: State::SAMPLED })];
    let slow = b"varying vec2 uv;
        void main() { for (int i = 0; i < 2000; i++) gl_FragColor += texture2D(CC_Texture0, uv + sin(float(i))); }";
    let slow = shader_effect(slow).unwrap();
    let slow = [&slow];
    let shown = |effects| {
        [Call::Begin(ChainDesc { source: Some(Picture::new(image)), ..chain(effects, ALL) }, 1.0), Call::End]
    };
    // The first round compiles, which gives the threads time to finish.
    for (parent, expected) in [(GREEN, [255, 255, 0, 255]), (BLUE, [255, 0, 255, 255])].repeat(4) {
        let blended = [
            Call::Fill(ALL, parent),
            Call::Begin(ChainDesc { blend: Blend::Lighten, ..chain(&[], ALL) }, 1.0),
            Call::Fill(ALL, RED),
            Call::End,
        ];
        for (target, calls) in [(0, &shown(&slow)[..]), (1, &blended), (0, &shown(&[]))] {
            stage.target = targets[target];
            stage.play(Mode::Planned, calls, &mut |_| {}).unwrap();
        }
        assert_pixel(&stage.read(), 32, 24, expected);
    }
}
