//! Float textures, on contexts that can neither filter nor blend all of them.

use glow::HasContext;
use ppgraph::gl::TextureInfo;
use ppgraph::{
    ChainDesc, Effect, EffectDesc, ErrorKind, Format, Image, Input, Picture, Rect, Shader, ShaderSource,
    StageDesc,
};
use ppgraph_player::{Bitmap, Mode};
use ppgraph_tests::heap::Counting;
use ppgraph_tests::{MODES, Tolerance, assert_close};

use super::Driver;
use super::picky::{ES2, ES3, Pose, assert_rules_kept};
use super::stage::*;

const BOUNDS: Rect = Rect::new(8.0, 8.0, 48.0, 32.0);
const FILTERING: Tolerance = Tolerance { max: 2, mean: 0.3 };

const CAPABLE: Pose = ES3.with("GL_OES_texture_float_linear GL_EXT_color_buffer_float");
const FLOAT_ES2: Pose =
    ES2.with("GL_OES_texture_float GL_OES_texture_half_float GL_EXT_color_buffer_half_float");

/// Six texels of floats, which are said to be in `format`.
fn import_floats(stage: &mut Stage, internal: u32, format: Format) -> Image {
    let (channels, count) = if internal == glow::R32F { (glow::RED, 1) } else { (glow::RGBA, 4) };
    let texels = [RED, GREEN, BLUE, [1.0; 4], [0.5; 4], RED];
    let floats: Vec<f32> = texels.iter().flat_map(|texel| &texel[..count]).copied().collect();
    let name = texture(&stage.egl.gl, [3, 2], glow::RGBA, None).0.get();
    let pixels = glow::PixelUnpackData::Slice(Some(bytemuck::cast_slice(&floats)));
    let info = TextureInfo { format, ..TextureInfo::new(name, [3, 2]) };
    unsafe {
        stage.egl.gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            internal as i32,
            3,
            2,
            0,
            channels,
            glow::FLOAT,
            pixels,
        );
        stage.context.import_gl_texture(&info).unwrap()
    }
}

/// Draws a small texture much enlarged, as it is and blurred, in each mode.
fn enlarge(pose: Pose, driver: Driver, internal: u32, format: Format) -> Vec<Bitmap> {
    let mut stage = pose.stage(full_window(driver));
    let image = import_floats(&mut stage, internal, format);
    let (blur, source) = (effect("blur", "sigma", 2.0), Some(Picture::new(image)));
    let mut pictures = Vec::new();
    for effects in [&[][..], &[&blur]] {
        let calls = [Call::Begin(ChainDesc { source, ..chain(effects, BOUNDS) }, 1.0), Call::End];
        pictures.extend(MODES.map(|mode| stage.render(mode, &calls)));
        let allocations: [u64; 4] = std::array::from_fn(|_| {
            let before = Counting::allocations();
            stage.play(Mode::Planned, &calls, &mut |_| {}).unwrap();
            Counting::allocations() - before
        });
        assert_eq!(allocations[3], 0, "a steady frame");
    }
    assert_rules_kept(&(pose, internal, format));
    pictures
}

on_drivers!(float_pictures_are_filtered_without_the_extension: es);
fn float_pictures_are_filtered_without_the_extension(driver: Driver) {
    // A texture that is only sampled need not be described truly.
    let textures = [
        (glow::R32F, Format::R32Float),
        (glow::RGBA32F, Format::Rgba8Unorm),
        (glow::RGBA32F, Format::Rgba16Float),
        (glow::RGBA16F, Format::Rgba16Float),
        (glow::RGBA16F, Format::Rgba8Unorm),
    ];
    let es3 = ES3.with("GL_EXT_color_buffer_float");
    for (internal, format) in textures {
        let expected = enlarge(CAPABLE, driver, internal, format);
        assert!((100..156).contains(&expected[0].0[(24, 12)][0]), "half way from red to green");
        for pose in [FLOAT_ES2, es3, Pose { version: 31, ..es3 }] {
            for (got, want) in enlarge(pose, driver, internal, format).iter().zip(&expected) {
                assert_close(&format!("{internal:#x} on ES {}", pose.version), got, want, FILTERING);
            }
        }
    }
}

on_drivers!(half_float_layers_are_filtered_without_the_extension: es);
fn half_float_layers_are_filtered_without_the_extension(driver: Driver) {
    let blur = effect("blur", "sigma", 5.0);
    let effects = [&blur];
    let calls = [
        Call::Begin(ChainDesc { format: Some(Format::Rgba16Float.into()), ..chain(&effects, BOUNDS) }, 1.0),
        Call::Fill(Rect::new(21.0, 15.0, 20.0, 11.0), GREEN),
        Call::End,
    ];
    for mode in MODES {
        let [want, got] =
            [CAPABLE, FLOAT_ES2].map(|pose| pose.stage(full_window(driver)).render(mode, &calls));
        assert_rules_kept(&mode);
        assert_close("a blurred half-float layer", &got, &want, FILTERING);
    }
}

on_drivers!(a_trail_fades_to_nothing_without_half_floats: es);
fn a_trail_fades_to_nothing_without_half_floats(driver: Driver) {
    let code = include_bytes!("../../../scenes/reports/assets/trail.frag");
    let shader = Shader::new(ShaderSource { name: "trail.frag", code }, None).unwrap();
    let stages = vec![StageDesc::shader(shader).reading("before", Input::History(0))];
    let trail = Effect::new(&EffectDesc { stages, ..EffectDesc::default() }).unwrap().instance();
    let effects = [&trail];
    let dot_at = |x| {
        [Call::Begin(chain(&effects, BOUNDS), 1.0), Call::Fill(Rect::new(x, 16.0, 4.0, 4.0), RED), Call::End]
    };
    let mut stage = ES2.stage(full_window(driver));
    stage.render(Mode::Planned, &dot_at(16.0));
    let levels: Vec<u8> =
        (0..100).map(|_| stage.render(Mode::Planned, &dot_at(40.0)).0[(18, 18)][0]).collect();
    assert_rules_kept(&"a trail");
    // Rounded to the nearest of 8 bits, 0.95 of 10 would be 10 for ever. Rounded down, a frame loses under a level.
    for pair in levels.windows(2) {
        let lost = 0.95 * f32::from(pair[0]) - f32::from(pair[1]);
        assert!((-0.25..1.0).contains(&lost), "{levels:?}");
    }
    assert_eq!([levels[0], levels[99]], [242, 0]);
}

on_drivers!(blending_into_full_floats_needs_its_extension: es);
fn blending_into_full_floats_needs_its_extension(driver: Driver) {
    let calls = [Call::Begin(chain(&[], BOUNDS), 0.5), Call::Fill(BOUNDS, RED), Call::End];
    let egl = full_window(driver);
    bind_framebuffer(&egl.gl, glow::RGBA32F, 0);
    let mut stage = CAPABLE.stage(egl);
    for mode in MODES {
        let error = stage.play(mode, &calls, &mut |_| {}).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains("float_blend"),
            "{error}"
        );
        assert_rules_kept(&mode);
    }
}

on_drivers!(textures_that_the_context_filters_are_left_to_it_beside_a_float_one: es);
fn textures_that_the_context_filters_are_left_to_it_beside_a_float_one(driver: Driver) {
    let code = b"varying vec2 uv; uniform sampler2D ramp;
        void main() { gl_FragColor = vec4(texture2D(CC_Texture0, uv * 0.37).rg, texture2D(ramp, uv).b, 1.0); }";
    let [want, got] = [CAPABLE, ES3].map(|pose| {
        let (mut stage, mut mixed) = (pose.stage(full_window(driver)), shader_effect(code).unwrap());
        let ramp = import_floats(&mut stage, glow::RGBA32F, Format::Rgba8Unorm);
        mixed.set_texture("ramp", Picture::new(ramp)).unwrap();
        let (source, effects) = (Some(Picture::new(stage.import_checker())), [&mixed]);
        stage.render(
            Mode::Planned,
            &[Call::Begin(ChainDesc { source, ..chain(&effects, BOUNDS) }, 1.0), Call::End],
        )
    });
    assert_rules_kept(&"two kinds of texture");
    assert_close("two kinds of texture", &got, &want, FILTERING);
}
