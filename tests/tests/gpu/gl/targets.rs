//! The kinds of framebuffer that hosts draw to.

use glow::HasContext;
use ppgraph::gl::{FramebufferInfo, TextureInfo};
use ppgraph::{
    Access, Attachment, ChainDesc, Commands, Compare, DepthTest, ErrorKind, Format, GraphDesc, LayerFormat,
    Load, ParentState, PassDesc, PassKind, Picture, Rect, Stages, State, Target, Viewport,
};
use ppgraph_player::Mode;
use ppgraph_player::host::{Egl, GlVersion};
use ppgraph_tests::MODES;

use super::Driver;
use super::stage::*;

const BOUNDS: Rect = Rect::new(8.0, 8.0, 16.0, 8.0);

fn check_busy_frame(stage: &mut Stage) {
    let image = stage.import_checker();
    for mode in MODES {
        assert_busy(&with_busy_frame(image, |calls| stage.render(mode, calls)));
    }
}

fn format_of(stage: &mut Stage) -> LayerFormat {
    let frame =
        unsafe { stage.context.begin_inline_frame(&stage.target, &stage.view, Commands::Gl) }.unwrap();
    let format = frame.layer().format;
    frame.end().unwrap();
    format
}

on_drivers!(a_window_without_alpha_gets_layers_with_it);
fn a_window_without_alpha_gets_layers_with_it(driver: Driver) {
    let mut stage = Stage::new(driver, Egl::new(driver.version, SIZE, &DEPTH_STENCIL).unwrap(), &strict());
    let expected = LayerFormat { color: Format::Rgb8Unorm, depth: Some(Format::Depth24Stencil8), samples: 1 };
    assert_eq!(format_of(&mut stage), expected);
    check_busy_frame(&mut stage);
}

on_drivers!(a_multisampled_window: es2 es3 core);
fn a_multisampled_window(driver: Driver) {
    let wanted = [&ALPHA[..], &DEPTH_STENCIL, &[khronos_egl::SAMPLES, 4]].concat();
    let mut stage = Stage::new(driver, Egl::new(driver.version, SIZE, &wanted).unwrap(), &strict());
    assert_eq!(format_of(&mut stage).samples, if driver.version == GlVersion::Es2 { 1 } else { 4 });
    check_busy_frame(&mut stage);
}

on_drivers!(a_multisampled_framebuffer_object: es3 gl21 core);
fn a_multisampled_framebuffer_object(driver: Driver) {
    let egl = full_window(driver);
    let multisampled = bind_framebuffer(&egl.gl, glow::RGBA8, 4);
    let mut stage = Stage::new(driver, egl, &strict());
    assert_eq!(format_of(&mut stage).samples, 4);
    let image = stage.import_checker();
    let single = bind_framebuffer(&stage.egl.gl, glow::RGBA8, 0);
    for mode in MODES {
        unsafe {
            stage.egl.gl.bind_framebuffer(glow::FRAMEBUFFER, Some(multisampled));
            stage.egl.gl.enable(glow::SAMPLE_COVERAGE);
            stage.egl.gl.sample_coverage(0.0, false);
            with_busy_frame(image, |calls| stage.play(mode, calls, &mut |_| {})).unwrap();
        }
        blit(&stage.egl.gl, multisampled, Some(single));
        assert_busy(&stage.read());
    }
}

on_drivers!(float_and_srgb_framebuffers_blend_in_linear_light: es3 core);
fn float_and_srgb_framebuffers_blend_in_linear_light(driver: Driver) {
    for (internal, format) in [(glow::SRGB8_ALPHA8, Format::Rgba8Srgb), (glow::RGBA16F, Format::Rgba16Float)]
    {
        let egl = full_window(driver);
        bind_framebuffer(&egl.gl, internal, 0);
        if !egl.gl.version().is_embedded {
            unsafe { egl.gl.enable(glow::FRAMEBUFFER_SRGB) };
        }
        let mut stage = Stage::new(driver, egl, &strict());
        assert_eq!(format_of(&mut stage).color, format);
        let bright = effect("brightness", "amount", 2.0);
        let effects = [&bright];
        for mode in MODES {
            let calls = [
                Call::Begin(chain(&effects, BOUNDS), 0.5),
                Call::Fill(BOUNDS, [1.0, 0.25, 0.0, 1.0]),
                Call::End,
            ];
            if format == Format::Rgba8Srgb {
                assert_pixel(&stage.render(mode, &calls), 10, 10, [188, 137, 0, 255]);
                continue;
            }
            stage.play(mode, &calls, &mut |_| {}).unwrap();
            let mut pixel = [0; 16];
            let pixels = glow::PixelPackData::Slice(Some(&mut pixel));
            unsafe { stage.egl.gl.read_pixels(10, 37, 1, 1, glow::RGBA, glow::FLOAT, pixels) };
            stage.egl.check_errors().unwrap();
            assert_eq!(pixel, *[1.0, 0.25, 0.0, 1.0].map(f32::to_ne_bytes).as_flattened());
        }
    }
}

on_drivers!(a_named_framebuffer_or_a_texture_need_not_be_bound: es2 core);
fn a_named_framebuffer_or_a_texture_need_not_be_bound(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let color = texture(&stage.egl.gl, SIZE, glow::RGBA, None);
    unsafe {
        let gl = &stage.egl.gl;
        let framebuffer = bind_texture_framebuffer(gl, color);
        gl.bind_framebuffer(glow::FRAMEBUFFER, None);
        let info = FramebufferInfo { name: Some(framebuffer.0.get()), ..FramebufferInfo::new(SIZE) };
        let named = stage.context.import_gl_framebuffer(&info).unwrap();
        let info = TextureInfo::new(color.0.get(), SIZE);
        let image = stage.context.import_gl_texture(&info).unwrap();
        let textured = Target::new(Attachment { image, before: State::COLOR, after: State::SAMPLED });

        let window = stage.target;
        for (target, opacity, level) in [(named, 0.5, 128), (textured, 0.25, 64)] {
            stage.target = Target { clear_color: Some(BLACK), ..target };
            let calls = [Call::Begin(chain(&[], BOUNDS), opacity), Call::Fill(BOUNDS, RED), Call::End];
            stage.play(Mode::Inline, &calls, &mut |_| {}).unwrap();
            assert_eq!(integers(&stage.egl.gl, glow::DRAW_FRAMEBUFFER_BINDING), [0]);

            // What OpenGL drew has its bottom row first.
            stage.target = window;
            let source = Some(Picture { flip_y: true, ..Picture::new(image) });
            let shown = stage.render(
                Mode::Planned,
                &[Call::Begin(ChainDesc { source, ..ChainDesc::default() }, 1.0), Call::End],
            );
            assert_pixel(&shown, 10, 10, [level, 0, 0, 255]);
            assert_pixel(&shown, 10, 37, [0, 0, 0, 255]);
        }
    }
}

on_drivers!(chains_count_from_a_letterboxed_viewports_top: es2);
fn chains_count_from_a_letterboxed_viewports_top(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    stage.view.viewport = Some(Viewport { x: 10.0, y: 4.0, width: 40.0, height: 30.0 });
    for mode in MODES {
        let picture =
            stage.render(mode, &[Call::Begin(chain(&[], BOUNDS), 0.5), Call::Fill(BOUNDS, RED), Call::End]);
        for (x, y, pixel) in picture.0.enumerate_pixels() {
            assert_eq!(pixel[0] > 0, (18..34).contains(&x) && (22..30).contains(&y), "({x}, {y})");
        }
    }
}

on_drivers!(a_chain_hides_behind_the_parents_depth: es2 core);
fn a_chain_hides_behind_the_parents_depth(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    for (mode, (depth, red)) in MODES.into_iter().flat_map(|mode| [(mode, (0.4, 255)), (mode, (0.6, 0))]) {
        let parent = ParentState {
            depth: Some(DepthTest { compare: Compare::Less, depth }),
            ..ParentState::default()
        };
        let calls = [
            Call::Begin(ChainDesc { parent, ..chain(&[], BOUNDS) }, 1.0),
            Call::Fill(BOUNDS, RED),
            Call::End,
        ];
        assert_pixel(&stage.render(mode, &calls), 10, 10, [red, 0, 0, 255]);
    }
}

on_drivers!(what_a_version_lacks_is_named: bare_es2);
fn what_a_version_lacks_is_named(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let multisampled = LayerFormat { samples: 4, ..LayerFormat::default() };
    for (format, word) in [(multisampled, "samples"), (Format::Rgb10A2Unorm.into(), "Rgb10A2Unorm")] {
        let calls = [
            Call::Begin(ChainDesc { format: Some(format), ..ChainDesc::default() }, 0.5),
            Call::Fill(BOUNDS, RED),
            Call::End,
        ];
        for mode in MODES {
            let error = stage.play(mode, &calls, &mut |_| {}).unwrap_err();
            assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(word), "{error}");
        }
    }
    check_busy_frame(&mut stage);
}

on_drivers!(a_graph_is_refused_what_opengl_lacks: core);
fn a_graph_is_refused_what_opengl_lacks(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let (drawn, stored) = (Access::Color(Load::Clear), Access::StorageWrite(Stages::COMPUTE_SHADER));
    let cases: [(_, _, &[_], _); 4] = [
        (PassKind::Compute, false, &[], "compute or transfer pass `mine`"),
        (PassKind::Compute, false, &[stored], "no storage images"),
        (PassKind::Compute, true, &[stored], "no buffers"),
        (PassKind::Graphics, false, &[drawn, drawn], "one colour attachment"),
    ];
    for (kind, buffers, accesses, expected) in cases {
        let mut graph = stage.context.begin_graph(&GraphDesc::new(SIZE)).unwrap();
        let desc = graph.relative(1.0, Format::Rgba8Unorm);
        let mut resource =
            || if buffers { graph.add_buffer("data", 64) } else { graph.add_image("data", desc) };
        let uses: Vec<_> = accesses.iter().map(|&access| resource().unwrap().used(access)).collect();
        graph.add_pass(&PassDesc { keep: true, ..PassDesc::new("mine", kind, 0, &uses) }).unwrap();
        let error = unsafe { graph.record(Commands::Gl, |_, _, _| unreachable!()) }.unwrap_err();
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(expected), "{error}");
    }
    check_busy_frame(&mut stage);
}
