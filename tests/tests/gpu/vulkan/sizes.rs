//! Targets and bounds of every size, and memory that comes back.

use ppgraph::{ChainDesc, ErrorKind, Limits, Options, Rect, View, Viewport};
use ppgraph_tests::engine::scenes::{Nested, RED, WHITE, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Placement, Setup};
use ppgraph_tests::spy::spy;

#[test]
fn after_500_resizes_memory_returns_and_a_trim_gives_all_back() {
    let blur = effect("blur", "sigma", 1.0);
    let scene = |canvas: &mut Canvas<'_>| {
        canvas.chain(&ChainDesc { effects: &[&blur], ..Default::default() }, 0.5, |canvas| {
            canvas.paint(Paint::new(rect(4, 4, 20, 20), RED));
        });
    };
    for mode in Mode::BOTH {
        let mut engine = Engine::new(&Setup { spied: true, options: Options::default(), ..Setup::default() });
        let want = engine.render(mode, &scene);
        let at_first = spy(|spy| spy.bytes());
        engine.context.trim().unwrap();
        let at_rest = spy(|spy| spy.alive);

        let mut random = fastrand::Rng::with_seed(2);
        let mut most = (0, 0);
        for resize in 0..500 {
            // Now and then one that is far larger, but never so often that the test is slow.
            engine.resize(if resize % 100 == 50 {
                [1200, 1000]
            } else {
                [random.u32(1..200), random.u32(1..200)]
            });
            engine.frame(mode, &View::default(), &scene).unwrap();
            most = spy(|spy| (most.0.max(spy.bytes()), most.1.max(spy.alive)));
        }
        engine.resize([64, 64]);
        (0..700).for_each(|_| engine.frame(mode, &View::default(), &scene).unwrap());
        engine.render(mode, &scene).assert_close(&want, 0.0);
        let at_last = spy(|spy| spy.bytes());
        println!(
            "{mode:?}: {at_first} bytes at first, {at_last} at last; at most {most:?} bytes and objects"
        );
        assert!(most.0 > at_first * 2 && at_last <= at_first);

        engine.context.trim().unwrap();
        assert_eq!(spy(|spy| (spy.bytes(), spy.alive)), (0, at_rest));
        engine.render(mode, &scene).assert_close(&want, 0.0);
    }
}

#[test]
fn a_dragged_window_leaves_few_idle_images() {
    let scene = |canvas: &mut Canvas<'_>| canvas.chain(&ChainDesc::default(), 0.5, |_| {});
    // With a clock that runs, and with none.
    for tick in [1.0, 0.0] {
        let mut engine = Engine::new(&Setup { options: Options::default(), ..Setup::default() });
        for step in 0..=20 {
            engine.resize([1280 + 64 * step, 720 + 36 * step]);
            let view = View { time: tick * f64::from(step + 1), ..View::default() };
            engine.frame(Mode::Inline, &view, &scene).unwrap();
            engine.finish();
            let bytes = engine.context.stats().allocated_bytes;
            assert!(bytes <= 56 << 20, "step {step}: {bytes} bytes");
        }
    }
}

#[test]
fn a_deep_frame_keeps_its_layers_through_the_other_frames_of_its_picture() {
    fn nest(canvas: &mut Canvas<'_>, depth: u32) {
        if depth > 0 {
            canvas.chain(&ChainDesc::default(), 0.5, |canvas| nest(canvas, depth - 1));
        }
    }
    let mut engine = Engine::new(&Setup { spied: true, options: Options::default(), ..Setup::default() });
    let made = [1.0, 2.0].map(|time| {
        let (view, before) = (View { time, ..View::default() }, spy(|spy| spy.calls("CreateImage")));
        engine.record(|recording| {
            recording.frame(Mode::Inline, &view, &|canvas| nest(canvas, 70)).unwrap();
            (0..700).for_each(|_| recording.frame(Mode::Inline, &view, &|_| {}).unwrap());
        });
        spy(|spy| spy.calls("CreateImage")) - before
    });
    assert!(made[0] >= 70 && made[1] == 0, "{made:?}");
}

#[test]
fn a_target_of_one_row_or_column_works() {
    let blur = effect("blur", "sigma", 12.0);
    let mut engine = Engine::new(&Setup::default());
    for (size, mode) in
        [[4096, 1], [1, 4096], [1, 1]].into_iter().flat_map(|size| Mode::ALL.map(|mode| (size, mode)))
    {
        engine.resize(size);
        let picture = engine.render(mode, &|canvas| {
            // A camera chain reads its clamped edge, so the blur changes nothing.
            canvas.chain(&ChainDesc { effects: &[&blur], ..Default::default() }, 0.5, |canvas| {
                canvas.paint(Paint::new(rect(0, 0, size[0], size[1]), WHITE));
            });
        });
        picture.assert_each(1.0, |_, _| [128.0, 128.0, 128.0, 255.0]);
    }
}

#[test]
fn a_minimised_window_costs_nothing_and_spoils_nothing() {
    let nested = Nested::default();
    let mut engine = Engine::new(&Setup::default());
    let want = engine.render(Mode::Planned, &|canvas| nested.draw(canvas));

    let view = View { viewport: Some(Viewport::default()), ..View::default() };
    for mode in Mode::ALL {
        let picture = engine.render_view(mode, &view, &|canvas| nested.draw(canvas));
        picture.assert_each(0.0, |_, _| [0.0, 0.0, 0.0, 255.0]);
        assert_eq!(engine.context.stats().draws, 0);
    }
    engine.record(|recording| {
        let commands = ppgraph::Commands::Vulkan(recording.commands);
        let mut frame =
            recording.context.begin_hosted_frame([0, 0], Default::default(), &View::default()).unwrap();
        frame.begin_chain(&ChainDesc::default(), 0.5).unwrap();
        frame.draw(0).unwrap();
        frame.end_chain().unwrap();
        // SAFETY: the commands are recording, and there is nothing to add to them.
        unsafe {
            frame.record(commands, |_, _| panic!("nothing can be seen")).unwrap();
            recording.context.record_root(commands, |_, _| panic!("nothing can be seen")).unwrap();
        }
    });
    assert_eq!(engine.context.stats().render_passes, 0);
    engine.render(Mode::Planned, &|canvas| nested.draw(canvas)).assert_close(&want, 0.0);
}

#[test]
fn bounds_of_a_billion_pixels_cost_what_can_be_seen() {
    let (blur, invert) = (effect("blur", "sigma", 2.0), effect("invert", "amount", 1.0));
    let mut engine = Engine::new(&Setup::default());
    for mode in Mode::ALL {
        let mut render = |bounds| {
            let picture = engine.render(mode, &|canvas| {
                canvas.chain(&chain(bounds, &[&invert, &blur]), 0.5, |canvas| {
                    canvas.paint(Paint {
                        placement: Placement::Wide,
                        ..Paint::new(rect(-20, 20, 50, 20), RED)
                    });
                });
            });
            assert!(engine.context.stats().transient_bytes < 1 << 20);
            picture
        };
        let want = render(rect(-40, -40, 144, 144));
        want.assert_at(0, 30, [0, 128, 128]);
        render(Rect::new(-5e8, -5e8, 1e9, 1e9)).assert_close(&want, 1.0);
        render(Rect::new(1e9, -1e9, 1e9, 1e9)).assert_each(0.0, |_, _| [0.0, 0.0, 0.0, 255.0]);
    }
}

#[test]
fn a_layer_past_the_largest_image_is_cut_and_such_a_target_is_refused() {
    let limits = Some(Limits { image_size: 80, fragment_vectors: 256, ..Limits::GLES2 });
    let options = Options { limits, ..Setup::default().options };
    let mut engine = Engine::new(&Setup { options, spied: true, ..Setup::default() });
    // It would read 18 pixels past each side of the screen, where there is room for 8.
    let blur = effect("blur", "sigma", 6.0);
    let scene = |canvas: &mut Canvas<'_>| {
        let bounds = rect(-500, -500, 1000, 1000);
        canvas.chain(&chain(bounds, &[&blur]), 0.5, |canvas| {
            canvas.paint(Paint { placement: Placement::Wide, ..Paint::new(bounds, RED) });
        });
    };
    for mode in Mode::ALL {
        engine.resize([200, 64]);
        let error = engine.frame(mode, &View::default(), &scene).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.to_string().contains("200") && error.to_string().contains("80"), "{error}");

        engine.resize([64, 64]);
        let picture = engine.render(mode, &scene);
        picture.assert_at(32, 32, [128, 0, 0]);
        picture.assert_at(12, 51, [128, 0, 0]);
        assert_eq!(spy(|spy| spy.longest_side), 80);
    }
}
