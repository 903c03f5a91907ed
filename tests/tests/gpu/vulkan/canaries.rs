//! Proof that validation would see a fault, and that it runs safely.

use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{Format, ImageDesc, Layout, Options, Stages, State, Target, Usage, View};
use ppgraph_tests::engine::scenes::{Changing, Nested};
use ppgraph_tests::engine::{Engine, Gpu, Mode, Setup, Surface};

/// With no garbage, whose own barriers could hide a missing one.
fn plain_engine(dynamic_rendering: bool) -> Engine {
    let gpu = Gpu::new(HeadlessOptions { validate: true, dynamic_rendering, ..Default::default() });
    Engine::on(&gpu, &Setup { options: Options::default(), ..Setup::default() }).unwrap()
}

/// The first leaves the screen just drawn to, and the second says that nothing but reads are pending.
fn racing_targets(engine: &Engine) -> [Target; 2] {
    let mut first = engine.screen.target;
    first.color.after = State::COLOR;
    let mut second = first;
    second.color.before = State::new(Layout::Undefined, Stages::DRAW_INDIRECT, Default::default());
    [first, second]
}

fn plant_a_hazard(mut engine: Engine) {
    let (gpu, nested, [first, second]) = (Rc::clone(&engine.gpu), Nested::default(), racing_targets(&engine));
    for mode in Mode::BOTH {
        engine.record(|recording| {
            recording.frame_to(first, mode, &View::default(), &|canvas| nested.draw(canvas)).unwrap();
            gpu.assert_clean();
            recording.frame_to(second, mode, &View::default(), &|_| {}).unwrap();
        });
        assert!(gpu.take_findings().concat().contains("SYNC-HAZARD-WRITE-AFTER-WRITE"));
        engine.run_together();
    }
}

#[test]
fn the_validation_layer_reports_a_planted_hazard() {
    plant_a_hazard(plain_engine(false));
}

#[test]
#[ignore = "Debian 12's layer is blind to this; `make test-newer` runs it"]
fn a_newer_layer_reports_it_under_dynamic_rendering() {
    plant_a_hazard(plain_engine(true));
}

#[test]
fn the_validation_layer_reports_a_hazard_between_submissions_and_changing_frames_have_none() {
    let (mut engine, changing) = (plain_engine(false), Changing::default());
    for (seed, mode) in (0..24).zip(Mode::BOTH.into_iter().cycle()) {
        // Two are alike, so that they share all their memory.
        for seed in [seed, seed, seed + 1] {
            engine.frame(mode, &View::default(), &|canvas| changing.draw(canvas, seed)).unwrap();
        }
        assert_eq!(engine.run_together(), [""; 0]);
    }
    for target in racing_targets(&engine) {
        engine.record(|it| it.frame_to(target, Mode::Planned, &View::default(), &|_| {})).unwrap();
    }
    assert!(engine.run_together().concat().contains("SYNC-HAZARD-WRITE-AFTER-WRITE"));
}

#[test]
fn the_validation_layer_reports_a_render_pass_that_is_not_compatible() {
    let mut engine = Engine::new(&Setup::default());
    let surface = Surface::new(&engine.gpu, ImageDesc::new(8, 8, Format::Rgba8Unorm), Usage::COLOR);
    let render_pass = engine.context.vulkan_render_pass(Format::Rgba16Float.into()).unwrap();
    let views = [surface.info.view];
    let info =
        vk::FramebufferCreateInfo { render_pass, width: 8, height: 8, layers: 1, ..Default::default() };
    // SAFETY: the framebuffer is wrong on purpose, and is never used.
    let made = unsafe { engine.gpu.device().create_framebuffer(&info.attachments(&views), None) };
    engine.gpu.keep(made.or(Ok(vk::Framebuffer::null())), ash::Device::destroy_framebuffer);
    assert!(engine.gpu.take_findings().concat().contains("VkFramebufferCreateInfo"));
}

/// The validation layer would crash now and then if two tests shared a process.
#[cfg(target_os = "linux")]
#[test]
fn a_test_has_a_process_to_itself() {
    let parent = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    assert_eq!(parent.unwrap(), std::env::current_exe().unwrap());
}
