//! What real hosts have: passes and pipelines of their own, odd viewports, cameras, swapchains, a GPU that lags.

use std::rc::Rc;

use ash::vk;
use ppgraph::vulkan::{HeadlessOptions, Rendering};
use ppgraph::{
    ChainDesc, Context, ErrorKind, Format, LayerFormat, Options, PixelRect, State, View, Viewport,
};
use ppgraph_tests::engine::scenes::{Changing, GREEN, Nested, RED, WHITE, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Paint, Pixels, Placement, Setup};
use ppgraph_tests::spy::spy;

const OPAQUE_BLACK: [f32; 4] = [0.0, 0.0, 0.0, 255.0];

/// What most engines have: one to wait for the swapchain's image, and one to hand the picture on.
const DEPENDENCIES: [vk::SubpassDependency; 2] = {
    const INTO: vk::SubpassDependency = vk::SubpassDependency {
        src_subpass: vk::SUBPASS_EXTERNAL,
        dst_subpass: 0,
        src_stage_mask: vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT,
        dst_stage_mask: vk::PipelineStageFlags::COLOR_ATTACHMENT_OUTPUT,
        src_access_mask: vk::AccessFlags::empty(),
        dst_access_mask: vk::AccessFlags::COLOR_ATTACHMENT_WRITE,
        dependency_flags: vk::DependencyFlags::empty(),
    };
    let out = vk::SubpassDependency {
        src_subpass: 0,
        dst_subpass: vk::SUBPASS_EXTERNAL,
        dst_stage_mask: vk::PipelineStageFlags::FRAGMENT_SHADER,
        src_access_mask: vk::AccessFlags::COLOR_ATTACHMENT_WRITE,
        dst_access_mask: vk::AccessFlags::SHADER_READ,
        ..INTO
    };
    [INTO, out]
};

fn plain_picture(nested: &Nested) -> Pixels {
    let picture = Engine::new(&Setup::default()).render(Mode::Planned, &|canvas| nested.draw(canvas));
    picture.assert_at(10, 55, [179, 89, 0]);
    picture
}

#[test]
fn white_in_two_chains_at_one_half_is_64() {
    let mut engine = Engine::new(&Setup::default());
    let half = chain(rect(8, 8, 16, 16), &[]);
    for mode in Mode::ALL {
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&half, 0.5, |canvas| {
                canvas.chain(&half, 0.5, |it| it.paint(Paint::new(rect(0, 0, 64, 64), WHITE)))
            });
        });
        picture.assert_each(0.0, |x, y| match (x, y) {
            (8..24, 8..24) => [64.0, 64.0, 64.0, 255.0],
            _ => OPAQUE_BLACK,
        });
    }
}

#[test]
fn pipelines_made_before_the_context_work_in_layers() {
    let nested = Nested::default();
    let want = plain_picture(&nested);
    let kinds = [
        (false, Setup { dependencies: &DEPENDENCIES, ..Setup::default() }),
        (false, Setup { late_subpass: true, ..Setup::default() }),
        (true, Setup { late_subpass: true, ..Setup::default() }),
    ];
    for (dynamic_rendering, setup) in kinds {
        let gpu = Gpu::new(HeadlessOptions { validate: true, dynamic_rendering, ..Default::default() });
        let mut engine = Engine::on(&gpu, &Setup { spied: true, ..setup }).unwrap();
        let render_passes = || spy(|spy| spy.calls("CmdBeginRenderPass"));
        let before = render_passes();
        for mode in Mode::ALL {
            engine.render(mode, &|canvas| nested.draw(canvas)).assert_close(&want, 1.0);
        }
        assert_eq!(render_passes() == before, dynamic_rendering);
    }
}

#[test]
fn a_device_that_is_described_wrongly_is_refused() {
    let gpu = Gpu::validated();
    let refusal = |change: &dyn Fn(&mut ppgraph::vulkan::DeviceInfo<'_>)| {
        let mut info = gpu.info();
        change(&mut info);
        // SAFETY: the handles are the device's or null, and no context comes of it.
        unsafe { Context::vulkan(&info, &Options::default()) }.unwrap_err().kind()
    };
    const LATER: &[vk::SubpassDependency] = &[vk::SubpassDependency { dst_subpass: 1, ..DEPENDENCIES[0] }];
    assert_eq!(refusal(&|info| info.device = vk::Device::null()), ErrorKind::InvalidHandle);
    assert_eq!(refusal(&|info| info.queue_family = 99), ErrorKind::InvalidArgument);
    assert_eq!(refusal(&|info| info.rendering = Rendering::Dynamic), ErrorKind::Unsupported);
    assert_eq!(
        refusal(&|info| info.rendering = Rendering::RenderPass { dependencies: LATER }),
        ErrorKind::InvalidArgument
    );
}

#[test]
fn the_render_pass_for_a_layer_format_outlives_a_trim() {
    let mut engine = Engine::new(&Setup::default());
    let format = LayerFormat { color: Format::Rgba16Float, depth: Some(Format::Depth16), samples: 4 };
    let first = engine.context.vulkan_render_pass(format).unwrap();
    engine.context.trim().unwrap();
    assert_eq!(engine.context.vulkan_render_pass(format).unwrap(), first);
    assert!(engine.context.vulkan_render_pass(Format::Depth16.into()).is_err());
}

#[test]
fn letterboxed_and_flipped_viewports_move_the_picture_and_nothing_else() {
    let nested = Nested::default();
    let invert = effect("invert", "amount", 1.0);
    let blur = effect("blur", "sigma", 1.0);
    let scene = |canvas: &mut Canvas<'_>| {
        // A camera chain, and a chain whose shadow would reach into the bars.
        canvas.chain(&ChainDesc { effects: &[&invert, &blur], ..Default::default() }, 1.0, |it| {
            nested.draw(it)
        });
        canvas.chain(&chain(rect(56, -4, 12, 12), &[&blur]), 1.0, |canvas| {
            canvas.paint(Paint { placement: Placement::Wide, ..Paint::new(rect(56, -4, 12, 12), RED) });
        });
    };
    let gpu = Gpu::validated();
    let want = Engine::on(&gpu, &Setup::default()).unwrap().render(Mode::Planned, &scene);
    want.assert_at(63, 0, [255, 0, 0]);
    let mut engine = Engine::on(&gpu, &Setup { size: [100, 80], ..Setup::default() }).unwrap();
    for (y, height) in [(5.0, 64.0), (69.0, -64.0)] {
        let view = View { viewport: Some(Viewport { x: 21.0, y, width: 64.0, height }), ..View::default() };
        for mode in Mode::ALL {
            engine.render_view(mode, &view, &scene).assert_each(1.0, |x, y| match (x, y) {
                (21..85, 5..69) => want.at(x - 21, y - 5),
                _ => OPAQUE_BLACK,
            });
        }
    }
}

#[test]
fn several_cameras_share_one_command_buffer() {
    let (gpu, changing) = (Gpu::validated(), Changing::default());
    // With no garbage, whose barriers could stand in for those between the cameras.
    let setup = Setup { options: Options::default(), ..Setup::default() };
    let mut single = Engine::on(&gpu, &setup).unwrap();
    let mut engine = Engine::on(&gpu, &Setup { size: [256, 64], ..setup }).unwrap();
    for modes in
        [[Mode::Planned; 4], [Mode::Inline; 4], [Mode::Inline, Mode::Planned, Mode::Planned, Mode::Inline]]
    {
        engine.record(|recording| {
            let mut target = recording.screen.target;
            for (camera, mode) in (0..).zip(modes) {
                let viewport = Viewport { x: camera as f32 * 64.0, y: 0.0, width: 64.0, height: 64.0 };
                let view = View { viewport: Some(viewport), ..View::default() };
                target.color.after = if camera == 3 { State::TRANSFER_SOURCE } else { State::COLOR };
                recording.frame_to(target, mode, &view, &|canvas| changing.draw(canvas, camera)).unwrap();
                (target.color.before, target.clear_color) = (State::COLOR, None);
            }
        });
        let want =
            [0, 1, 2, 3].map(|camera| single.render(modes[camera], &|it| changing.draw(it, camera as u64)));
        engine.read(&Rc::clone(&engine.screen)).assert_each(1.0, |x, y| want[x as usize / 64].at(x % 64, y));
    }
}

#[test]
fn in_an_image_of_its_own_a_hosts_viewport_and_scissor_hold_unchanged() {
    let mut engine = Engine::new(&Setup::default());
    let own = |bounds| ChainDesc { own_image: true, ..chain(bounds, &[]) };
    let unmoved = |scissor, color| Paint {
        placement: Placement::Unmoved(scissor),
        ..Paint::new(rect(0, 0, 64, 64), color)
    };
    for mode in Mode::ALL {
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&own(rect(20, 20, 20, 20)), 0.5, |canvas| {
                canvas.paint(unmoved(PixelRect::new(24, 28, 8, 4), RED))
            });
            // This one turns its scissor off, which must reach no other layer, nor the screen outside its bounds.
            canvas.chain(&own(rect(44, 4, 10, 10)), 0.5, |canvas| {
                canvas.paint(unmoved(PixelRect::new(0, 0, 64, 64), GREEN))
            });
            canvas.chain(&chain(rect(0, 50, 10, 10), &[]), 0.5, |canvas| {
                canvas.paint(Paint::new(rect(0, 50, 4, 4), RED))
            });
        });
        picture.assert_each(1.0, |x, y| match (x, y) {
            (24..32, 28..32) | (0..4, 50..54) => [128.0, 0.0, 0.0, 255.0],
            (44..54, 4..14) => [0.0, 128.0, 0.0, 255.0],
            _ => OPAQUE_BLACK,
        });
    }
}

#[test]
fn targets_are_made_again_while_their_frames_are_in_flight() {
    let nested = Nested::default();
    let want = plain_picture(&nested);
    let mut engine = Engine::new(&Setup::default());
    for mode in Mode::ALL {
        let stale = engine.screen.target;
        for size in [[64, 64], [64, 64], [90, 70], [64, 64], [33, 200], [64, 64], [64, 64]] {
            engine.resize(size);
            engine.frame(mode, &View::default(), &|canvas| nested.draw(canvas)).unwrap();
        }
        engine.read(&Rc::clone(&engine.screen)).assert_close(&want, 1.0);
        if mode != Mode::Hosted {
            let result =
                engine.record(|recording| recording.frame_to(stale, mode, &View::default(), &|_| {}));
            assert_eq!(result.unwrap_err().kind(), ErrorKind::InvalidHandle);
        }
    }
}

#[test]
fn three_frames_in_flight_keep_their_own_values_and_memory() {
    let changing = Changing::default();
    // A real GPU's alignments, which also make the uniform ring wrap and grow within these few frames.
    spy(|spy| spy.tiler = true);
    let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
    let screens = [(); 12].map(|()| engine.new_screen([64, 64], LayerFormat::default()));
    let scene = |canvas: &mut Canvas<'_>, frame: u64| {
        (0..=frame / 2).for_each(|it| changing.draw(canvas, frame * 10 + it))
    };
    for mode in Mode::BOTH {
        for (frame, screen) in (0..).zip(&screens) {
            engine.record(|recording| {
                recording.screen = Rc::clone(screen);
                recording.frame(mode, &View::default(), &|canvas| scene(canvas, frame)).unwrap();
            });
            if frame == 7 {
                engine.context.trim().unwrap();
            }
        }
        for (frame, screen) in (0..).zip(&screens) {
            engine.read(screen).assert_close(&engine.render(mode, &|canvas| scene(canvas, frame)), 1.0);
        }
    }
    for call in ["QueueSubmit", "QueueWaitIdle", "DeviceWaitIdle"] {
        assert_eq!(spy(|spy| spy.calls(call)), 0, "the library leaves vk{call} to the host");
    }
}

#[test]
fn a_host_that_never_retires_is_told_so() {
    let mut engine = Engine::new(&Setup { size: [4, 4], options: Options::default(), ..Setup::default() });
    let frame = |engine: &mut Engine| engine.frame(Mode::Planned, &View::default(), &|_| {});
    let error = engine.record(|recording| {
        let (screen, commands) =
            (Rc::clone(&recording.screen), ppgraph::Commands::Vulkan(recording.commands));
        let results = (0..10_000).map(|_| {
            let frame = recording.context.begin_hosted_frame(screen.size, screen.format, &View::default())?;
            // SAFETY: the commands are recording, and an empty frame adds nothing to them.
            unsafe { frame.record(commands, |_, _| {})? };
            // SAFETY: as above.
            unsafe { recording.context.record_root(commands, |_, _| {}) }
        });
        results.into_iter().find_map(Result::err).expect("a limit")
    });
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().contains("4096 frames are not retired"), "{error}");
    engine.finish();
    frame(&mut engine).unwrap();
}
