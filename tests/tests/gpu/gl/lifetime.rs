//! Making, warming, losing and dropping contexts.

use glow::HasContext;
use ppgraph::gl::FramebufferInfo;
use ppgraph::{
    Commands, Context, Effect, EffectDesc, ErrorKind, Input, Options, Rect, Shader, ShaderSource, WarmDesc,
};
use ppgraph_player::Mode;
use ppgraph_tests::heap::Counting;
use ppgraph_tests::{MODES, Tolerance, assert_close};

use super::Driver;
use super::stage::*;

const NAMES: u32 = 200;

/// How many textures, framebuffers, renderbuffers, buffers and programs there are.
fn objects(gl: &glow::Context) -> [usize; 5] {
    let count = |is: &dyn Fn(std::num::NonZeroU32) -> bool| {
        (1..NAMES).filter(|&name| is(name.try_into().unwrap())).count()
    };
    unsafe {
        [
            count(&|name| gl.is_texture(glow::NativeTexture(name))),
            count(&|name| gl.is_framebuffer(glow::NativeFramebuffer(name))),
            count(&|name| gl.is_renderbuffer(glow::NativeRenderbuffer(name))),
            count(&|name| gl.is_buffer(glow::NativeBuffer(name))),
            count(&|name| gl.is_program(glow::NativeProgram(name))),
        ]
    }
}

/// Has the host take the names that the library's objects had in an earlier context.
fn take_low_names(gl: &glow::Context) {
    for _ in 0..40 {
        unsafe {
            gl.bind_texture(glow::TEXTURE_2D, gl.create_texture().ok());
            gl.bind_framebuffer(glow::FRAMEBUFFER, gl.create_framebuffer().ok());
            gl.bind_renderbuffer(glow::RENDERBUFFER, gl.create_renderbuffer().ok());
            gl.bind_buffer(glow::ARRAY_BUFFER, gl.create_buffer().ok());
            gl.create_program().unwrap();
            gl.bind_framebuffer(glow::FRAMEBUFFER, None);
        }
    }
}

on_drivers!(three_lost_contexts_give_one_picture);
fn three_lost_contexts_give_one_picture(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let image = stage.import_checker();
    with_busy_frame(image, |calls| {
        let expected = MODES.map(|mode| stage.render(mode, calls));
        expected.iter().for_each(assert_busy);
        // So that a program which the rebuild left out is an error.
        stage.view.forbid_compiling = true;
        let mut hosts_own = [0; 5];
        for loss in 0..3 {
            if loss == 1 {
                let frame =
                    unsafe { stage.context.begin_inline_frame(&stage.target, &stage.view, Commands::Gl) };
                frame.unwrap().begin_chain(&chain(&[], Rect::new(0.0, 0.0, 9.0, 9.0)), 0.5).unwrap();
            }
            stage.egl = full_window(driver);
            take_low_names(&stage.egl.gl);
            let info = checker(&stage.egl.gl);
            hosts_own = objects(&stage.egl.gl);
            unsafe { stage.context.rebuild_gl(loader(driver, &stage.egl)) }.unwrap();

            let stale = stage.play(Mode::Planned, calls, &mut |_| {}).unwrap_err();
            assert_eq!(stale.kind(), ErrorKind::InvalidHandle, "{stale}");
            unsafe { stage.context.replace_gl_texture(image, &info) }.unwrap();
            for (mode, expected) in MODES.into_iter().zip(&expected) {
                assert_close(
                    "gl after a lost context",
                    &stage.render(mode, calls),
                    expected,
                    Tolerance::EXACT,
                );
            }
        }
        drop(stage.context);
        assert_eq!(
            objects(&stage.egl.gl),
            hosts_own,
            "the library deleted the host's objects, or left its own"
        );
    });
}

on_drivers!(warming_is_finished_on_the_contexts_thread: es2 core);
fn warming_is_finished_on_the_contexts_thread(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    stage.view.forbid_compiling = true;
    let (invert, bounds) = (effect("invert", "amount", 1.0), Rect::new(8.0, 8.0, 8.0, 8.0));
    let effects = [&invert];
    let desc = chain(&effects, bounds);
    let calls = [Call::Begin(desc, 0.5), Call::Fill(bounds, RED), Call::End];
    let warmer = stage.context.warmer();
    std::thread::scope(|scope| {
        scope.spawn(|| warmer.warm_chain(&desc, &WarmDesc::default())).join().unwrap()
    })
    .unwrap();
    assert_eq!(stage.play(Mode::Planned, &calls, &mut |_| {}).unwrap_err().kind(), ErrorKind::NotWarm);

    let left = stage.context.finish_gl_warming(1).unwrap();
    assert_eq!(stage.context.finish_gl_warming(1).unwrap(), left - 1);
    assert_eq!(stage.context.finish_gl_warming(usize::MAX).unwrap(), 0);
    let programs = objects(&stage.egl.gl)[4];
    for mode in MODES {
        assert_pixel(&stage.render(mode, &calls), 10, 10, [0, 128, 128, 255]);
    }
    assert_eq!(objects(&stage.egl.gl)[4], programs);
}

on_drivers!(memory_is_reused_and_given_back: es2);
fn memory_is_reused_and_given_back(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &Options::default());
    let image = stage.import_checker();
    let at_start = objects(&stage.egl.gl);
    for mode in MODES {
        with_busy_frame(image, |calls| {
            stage.render(mode, calls);
            let steady = (objects(&stage.egl.gl), stage.context.stats().allocated_bytes);
            (0..5).for_each(|_| drop(stage.render(mode, calls)));
            assert_eq!((objects(&stage.egl.gl), stage.context.stats().allocated_bytes), steady);
        });
    }
    stage.context.trim().unwrap();
    assert_eq!((objects(&stage.egl.gl), stage.context.stats().allocated_bytes), (at_start, 0));
}

on_drivers!(a_steady_frame_allocates_nothing: bare_es2 core);
fn a_steady_frame_allocates_nothing(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &Options::default());
    let image = stage.import_checker();
    for mode in MODES {
        with_busy_frame(image, |calls| {
            let mut frame = || {
                let before = Counting::allocations();
                stage.context.release_gl_framebuffer(&stage.target).unwrap();
                let info = FramebufferInfo::new(SIZE);
                stage.target = unsafe { stage.context.import_gl_framebuffer(&info) }.unwrap();
                stage.play(mode, calls, &mut |_| {}).unwrap();
                Counting::allocations() - before
            };
            let allocations: [u64; 6] = std::array::from_fn(|_| frame());
            assert!(allocations[0] > 0 && allocations[3..] == [0; 3], "{mode:?}: {allocations:?}");
        });
    }
}

// The Cocos2d-x node begins a frame for each outermost chain.
on_drivers!(a_history_outlasts_any_number_of_frames_with_one_time: es2);
fn a_history_outlasts_any_number_of_frames_with_one_time(driver: Driver) {
    let code = b"#version 450
        in vec2 uv; out vec4 color; uniform sampler2D source, before;
        void main() { color = max(texture(source, uv), texture(before, uv)); }";
    let shader = Shader::new(ShaderSource { name: "keep", code }, None).unwrap();
    let stages = vec![ppgraph::StageDesc::shader(shader).reading("before", Input::History(0))];
    let keep =
        Effect::new(&EffectDesc { name: "keep".into(), stages, ..EffectDesc::default() }).unwrap().instance();
    let (effects, bounds) = ([&keep], Rect::new(8.0, 8.0, 8.0, 8.0));
    let filled = |color| [Call::Begin(chain(&effects, bounds), 1.0), Call::Fill(bounds, color), Call::End];

    let mut stage = Stage::new(driver, full_window(driver), &strict());
    stage.view.time = 1.0;
    stage.render(Mode::Inline, &filled(RED));
    for (time_step, color, expected) in [(0.0, GREEN, [255, 255, 0, 255]), (1.0, BLUE, [0, 0, 255, 255])] {
        for _ in 0..40 {
            stage.view.time += time_step;
            stage.render(Mode::Inline, &[]);
        }
        assert_pixel(&stage.render(Mode::Inline, &filled(color)), 10, 10, expected);
    }
}

on_drivers!(no_vulkan_loader_is_needed: es2);
fn no_vulkan_loader_is_needed(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let image = stage.import_checker();
    assert_busy(&with_busy_frame(image, |calls| stage.render(Mode::Inline, calls)));
    let libraries = std::fs::read_to_string("/proc/self/maps").unwrap();
    assert!(libraries.contains("libEGL") && !libraries.contains("libvulkan"));
}

on_drivers!(passes_are_timed: es2 core);
fn passes_are_timed(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &Options { timings: true, ..Options::default() });
    let image = stage.import_checker();
    with_busy_frame(image, |calls| stage.render(Mode::Planned, calls));
    unsafe { stage.egl.gl.finish() };
    stage.context.retire(stage.context.frame_number());
    assert!(stage.context.timings().len() >= stage.context.stats().render_passes as usize);
    assert!(stage.context.timings().iter().any(|timing| !timing.duration.is_zero()));
}

on_drivers!(a_missing_context_or_loader_is_an_error: es2);
fn a_missing_context_or_loader_is_an_error(driver: Driver) {
    let egl = full_window(driver);
    let error = unsafe { Context::gl(|_| std::ptr::null(), &Options::default()) }.unwrap_err();
    assert!(error.to_string().contains("glGetString"), "{error}");

    let context = unsafe { Context::gl(|name| egl.find(name), &Options::default()) }.unwrap();
    // Dropping the newer one leaves none current.
    drop(full_window(driver));
    let error = unsafe { Context::gl(|name| egl.find(name), &Options::default()) }.unwrap_err();
    assert_eq!(error.to_string(), "no OpenGL context is current");
    drop(context);
}
