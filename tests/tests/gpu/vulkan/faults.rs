//! Every Vulkan call that can fail does, one after another.

use std::collections::BTreeSet;
use std::rc::Rc;

use ash::vk;
use ppgraph::{
    Access, Commands, ErrorKind, Format, GraphDesc, LayerFormat, Options, PassDesc, PassKind, View,
};
use ppgraph_tests::engine::scenes::Nested;
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Setup};
use ppgraph_tests::spy::{Fault, spy};

/// Calls whose failure costs no frame: only a name, or a timing.
const HARMLESS: [&str; 2] = ["SetDebugUtilsObjectNameEXT", "GetQueryPoolResults"];

fn setup(gpu: &Rc<Gpu>) -> Setup {
    // SAFETY: an empty description is valid.
    let cache = unsafe { gpu.device().create_pipeline_cache(&Default::default(), None) };
    Setup {
        format: LayerFormat { depth: Some(Format::Depth16), ..Default::default() },
        pipeline_cache: gpu.keep(cache, ash::Device::destroy_pipeline_cache),
        spied: true,
        options: Options { verify: true, garbage: true, labels: true, timings: true, ..Options::default() },
        ..Setup::default()
    }
}

/// Arms a fault, runs `work`, and returns its result with the calls that failed.
fn with_fault<T>(after: u32, result: vk::Result, work: impl FnOnce() -> T) -> (T, Vec<&'static str>) {
    spy(|spy| spy.fault = Some(Fault { after, result }));
    let outcome = work();
    spy(|spy| spy.fault = None);
    (outcome, spy(|spy| std::mem::take(&mut spy.failed)))
}

fn each_call_of_a_frame_fails(mode: Mode) {
    let (gpu, nested) = (Gpu::validated(), Nested::default());
    let scene = |canvas: &mut Canvas<'_>| match mode {
        Mode::Hosted => nested.draw(canvas),
        _ => nested.draw_with_backdrop(canvas),
    };
    let mut engine = Engine::on(&gpu, &setup(&gpu)).unwrap();
    let want = engine.render(mode, &scene);
    let held = |engine: &mut Engine| {
        engine.context.trim().unwrap();
        engine.finish();
        spy(|spy| (spy.alive, spy.bytes()))
    };
    let at_rest = held(&mut engine);

    let mut failed_calls = BTreeSet::new();
    for after in 0.. {
        let error = [vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, vk::Result::ERROR_OUT_OF_HOST_MEMORY]
            [after as usize % 2];
        let (result, failed) = with_fault(after, error, || engine.frame(mode, &View::default(), &scene));
        let Some(&call) = failed.first() else {
            println!("{mode:?}: {after} faults, in {failed_calls:?}");
            break;
        };
        println!("call {after}, vk{call}: {result:?}");
        failed_calls.insert(call);
        match result {
            Err(error) => assert_eq!(error.kind(), ErrorKind::OutOfMemory),
            // The allocator has a second choice of memory for uniforms.
            Ok(()) if HARMLESS.contains(&call) || ["AllocateMemory", "MapMemory"].contains(&call) => {
                engine.read(&Rc::clone(&engine.screen)).assert_close(&want, 0.0);
            }
            Ok(()) => panic!("the failure went unnoticed"),
        }
        // What the failed frame has recorded runs too, and validation judges it.
        engine.render(mode, &scene).assert_close(&want, 0.0);
        assert_eq!(held(&mut engine), at_rest);
    }
    for call in
        ["AllocateMemory", "CreateImage", "CreateFramebuffer", "CreateGraphicsPipelines", "CreateQueryPool"]
    {
        assert!(failed_calls.contains(call), "vk{call} never failed");
    }
    drop(engine);
    assert_eq!(spy(|spy| spy.alive), 0);
}

#[test]
fn each_call_of_a_planned_frame_fails() {
    each_call_of_a_frame_fails(Mode::Planned);
}

#[test]
fn each_call_of_an_inline_frame_fails() {
    each_call_of_a_frame_fails(Mode::Inline);
}

#[test]
fn each_call_of_a_hosted_frame_fails() {
    each_call_of_a_frame_fails(Mode::Hosted);
}

#[test]
fn a_frame_that_records_nothing_takes_no_number_and_holds_up_no_trim() {
    let nested = Nested::default();
    let scene = |canvas: &mut Canvas<'_>| nested.draw(canvas);
    for mode in Mode::ALL {
        let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
        let want = engine.render(Mode::Planned, &scene);
        let number = engine.context.frame_number();
        // A new target needs a framebuffer, before anything is recorded.
        engine.resize([80, 80]);
        engine.context.trim().unwrap();
        for after in [0, 1] {
            let failing = || engine.frame(mode, &View::default(), &scene);
            with_fault(after, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, failing).0.unwrap_err();
            assert_eq!(engine.context.frame_number(), number, "{mode:?}");
        }
        engine.resize([64, 64]);
        engine.render(mode, &scene).assert_close(&want, 1.0);

        let number = engine.context.frame_number();
        engine.record(|recording| {
            let mut graph = recording.context.begin_graph(&GraphDesc::new([1, 1])).unwrap();
            let unwritten = [graph.add_buffer("empty", 4).unwrap().used(Access::TransferRead)];
            graph.add_pass(&PassDesc::new("reader", PassKind::Transfer, 0, &unwritten)).unwrap();
            // SAFETY: the commands are recording.
            unsafe { graph.record(Commands::Vulkan(recording.commands), |_, _, _| {}) }.unwrap_err();
        });
        assert!(spy(|spy| spy.bytes()) > 0);
        engine.context.trim().unwrap();
        assert_eq!((engine.context.frame_number(), spy(|spy| spy.bytes())), (number, 0), "{mode:?}");
    }
}

#[test]
fn each_call_of_making_a_context_and_importing_fails() {
    let gpu = Gpu::validated();
    let setup = setup(&gpu);
    for after in 0.. {
        let (engine, failed) =
            with_fault(after, vk::Result::ERROR_OUT_OF_HOST_MEMORY, || Engine::on(&gpu, &setup));
        assert_eq!(engine.err().map(|error| error.kind()), failed.first().map(|_| ErrorKind::OutOfMemory));
        assert_eq!(spy(|spy| spy.alive), 0, "after {failed:?}");
        if failed.is_empty() {
            println!("{after} faults");
            return assert!(after > 10);
        }
    }
}

#[test]
fn after_a_lost_device_the_context_is_destroyed_and_made_again() {
    let nested = Nested::default();
    let scene = |canvas: &mut Canvas<'_>| nested.draw_with_backdrop(canvas);
    for mode in Mode::BOTH {
        let want = Engine::new(&Setup::default()).render(mode, &scene);
        for after in [0, 7, 30] {
            let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
            let (results, _) = with_fault(after, vk::Result::ERROR_DEVICE_LOST, move || {
                [(); 2].map(|()| engine.frame(mode, &View::default(), &scene).map_err(|error| error.kind()))
            });
            assert_eq!(results, [Err(ErrorKind::DeviceLost); 2]);
            assert_eq!(spy(|spy| spy.alive), 0);
        }
        Engine::new(&Setup::default()).render(mode, &scene).assert_close(&want, 0.0);
    }
}
