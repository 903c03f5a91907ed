//! Compiling ahead of frames and beside them, and contexts side by side.

use std::sync::{Barrier, RwLock};
use std::thread;

use ppgraph::vulkan::{Headless, HeadlessOptions};
use ppgraph::{Effect, ErrorKind, Instance, Shader, ShaderOptions, ShaderSource, View, WarmDesc};
use ppgraph_tests::engine::scenes::{Changing, Nested, chain, effect, rect, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Paint, Setup};
use ppgraph_tests::spy::spy;

fn forbidding() -> View {
    View { forbid_compiling: true, ..View::default() }
}

fn sprite(canvas: &mut Canvas<'_>, effects: &[&Instance]) {
    canvas.paint(Paint::new(rect(0, 0, 64, 64), [0.6, 0.6, 0.6, 1.0]));
    canvas.chain(&chain(rect(10, 10, 30, 30), effects), 0.8, |canvas| {
        canvas.paint(Paint::new(rect(10, 10, 30, 30), [0.9, 0.4, 0.1, 1.0]));
    });
}

#[test]
fn a_chain_that_another_thread_has_warmed_needs_no_compiling() {
    let effects = [effect("sepia", "amount", 0.7), effect("invert", "amount", 0.2), shadow()];
    let effects = effects.each_ref();
    let scene = |canvas: &mut Canvas<'_>| sprite(canvas, &effects);
    for mode in Mode::ALL {
        let setup = Setup { late_subpass: mode == Mode::Hosted, ..Setup::default() };
        let mut free = Engine::new(&setup);
        let want = free.render(mode, &scene);

        let mut engine = Engine::new(&setup);
        assert_eq!(engine.frame(mode, &forbidding(), &scene).unwrap_err().kind(), ErrorKind::NotWarm);
        let warmer = engine.context.warmer();
        let desc = chain(rect(0, 0, 1, 1), &effects);
        thread::scope(|scope| scope.spawn(|| warmer.warm_chain(&desc, &WarmDesc::default())).join())
            .unwrap()
            .unwrap();
        engine.render_view(mode, &forbidding(), &scene).assert_close(&want, 0.0);
        assert_eq!(engine.context.stats().draws, free.context.stats().draws, "it is fused as ever");

        drop(engine);
        assert_eq!(
            warmer.warm_chain(&desc, &WarmDesc::default()).unwrap_err().kind(),
            ErrorKind::InvalidState
        );
    }
}

#[test]
fn a_frame_that_may_not_compile_runs_unfused_until_the_fused_programs_are_warm() {
    let [sepia, invert] = [effect("sepia", "amount", 0.7), effect("invert", "amount", 0.2)];
    let reordered = |canvas: &mut Canvas<'_>| sprite(canvas, &[&invert, &sepia]);
    let pipelines = || spy(|spy| spy.calls("CreateGraphicsPipelines"));
    for mode in Mode::BOTH {
        let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
        let warmer = engine.context.warmer();
        warmer.warm_chain(&chain(rect(0, 0, 1, 1), &[&sepia, &invert]), &WarmDesc::default()).unwrap();

        let before = pipelines();
        let unfused = engine.render_view(mode, &forbidding(), &reordered);
        assert_eq!(pipelines(), before);
        assert!(engine.context.stats().draws > 1);

        assert!(warmer.warm_missed().unwrap() > 0);
        let before = pipelines();
        engine.render_view(mode, &forbidding(), &reordered).assert_close(&unfused, 2.0);
        assert_eq!((pipelines(), engine.context.stats().draws), (before, 1));
    }
}

#[test]
fn pipelines_go_through_the_hosts_cache() {
    let gpu = Gpu::validated();
    let (nested, mut saved, mut pictures) = (Nested::default(), Vec::new(), Vec::new());
    for _ in 0..2 {
        let info = ash::vk::PipelineCacheCreateInfo::default().initial_data(&saved);
        // SAFETY: the data is empty, or this device's own.
        let cache = unsafe { gpu.device().create_pipeline_cache(&info, None) };
        let pipeline_cache = gpu.keep(cache, ash::Device::destroy_pipeline_cache);
        let mut engine =
            Engine::on(&gpu, &Setup { pipeline_cache, spied: true, ..Setup::default() }).unwrap();
        pictures.push(engine.render(Mode::Planned, &|canvas| nested.draw(canvas)));
        assert_eq!(spy(|spy| spy.pipeline_cache), pipeline_cache);
        drop(engine);
        // SAFETY: the cache is the host's, and has outlived the context.
        saved = unsafe { gpu.device().get_pipeline_cache_data(pipeline_cache) }.unwrap();
    }
    pictures[1].assert_close(&pictures[0], 0.0);
}

#[test]
fn effects_load_and_warm_on_workers_while_frames_record() {
    let mut engine = Engine::new(&Setup::default());
    let nested = Nested::default();
    let want = engine.render(Mode::Planned, &|canvas| nested.draw(canvas));
    let warmer = engine.context.warmer();
    let load = |level: u8| {
        let code = format!(
            "varying vec2 v_texCoord;
             void main() {{ gl_FragColor = vec4(vec3({level}.0 / 255.0), 1.0) * texture2D(CC_Texture0, v_texCoord).a; }}"
        );
        let shader = Shader::new(ShaderSource { name: "flat.frag", code: code.as_bytes() }, None).unwrap();
        let instance = Effect::from_shader(shader, &ShaderOptions::default()).unwrap().instance();
        warmer.warm_chain(&chain(rect(0, 0, 1, 1), &[&instance]), &WarmDesc::default()).unwrap();
        (level, instance)
    };
    let loaded = thread::scope(|scope| {
        let workers = [[40, 80], [120, 160], [200, 240]].map(|levels| scope.spawn(move || levels.map(load)));
        for mode in Mode::ALL.into_iter().cycle() {
            engine.render(mode, &|canvas| nested.draw(canvas)).assert_close(&want, 1.0);
            if workers.iter().all(|worker| worker.is_finished()) {
                break;
            }
        }
        workers.map(|worker| worker.join().unwrap())
    });
    for (level, instance) in loaded.iter().flatten() {
        let picture = engine.render_view(Mode::Planned, &forbidding(), &|canvas| sprite(canvas, &[instance]));
        picture.assert_at(20, 20, [(f32::from(*level) * 0.8 + 0.2 * 153.0).round() as u8; 3]);
    }
}

#[test]
fn two_contexts_run_side_by_side_with_the_same_effects() {
    let (changing, start) = (Changing::default(), Barrier::new(2));
    let play = |engine: &mut Engine, mode| {
        Vec::from_iter((0..12).map(|seed| engine.render(mode, &|it| changing.draw(it, seed))))
    };
    // The validation layer cannot have a device made or destroyed while another is in use.
    let validated = HeadlessOptions { validate: true, ..Default::default() };
    let (devices, in_use) =
        (Mode::BOTH.map(|mode| (mode, Headless::new(validated).unwrap())), RwLock::new(()));
    let together = thread::scope(|scope| {
        let run = |(mode, device)| {
            let using = in_use.read().unwrap();
            start.wait();
            let gpu = Gpu::on(device);
            let pictures = play(&mut Engine::on(&gpu, &Setup::default()).unwrap(), mode);
            drop(using);
            let _alone = in_use.write().unwrap();
            drop(gpu);
            pictures
        };
        devices.map(|device| scope.spawn(move || run(device))).map(|thread| thread.join().unwrap())
    });
    // And on one device, by turns.
    let gpu = Gpu::validated();
    let mut engines = [(); 2].map(|()| Engine::on(&gpu, &Setup::default()).unwrap());
    for ((engine, mode), pictures) in engines.iter_mut().zip(Mode::BOTH).zip(together) {
        play(engine, mode)
            .iter()
            .zip(&pictures)
            .for_each(|(alone, together)| together.assert_close(alone, 0.0));
    }

    let foreign = engines[0].screen.target;
    let result =
        engines[1].record(|recording| recording.frame_to(foreign, Mode::Planned, &View::default(), &|_| {}));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidHandle);
}
