//! Timings, labels and garbage.

use std::rc::Rc;

use ash::vk;
use ppgraph::{ChainDesc, Options, View};
use ppgraph_tests::engine::scenes::{Nested, RED, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup};
use ppgraph_tests::spy::spy;

#[test]
fn garbage_shows_what_nobody_wrote_and_changes_no_count() {
    let nested = Nested::default();
    for mode in Mode::BOTH {
        let [(clean, clean_stats), (dirty, dirty_stats)] = [false, true].map(|garbage| {
            let mut engine = Engine::new(&Setup {
                options: Options { garbage, ..Options::default() },
                ..Setup::default()
            });
            let picture = engine.render(mode, &|canvas| nested.draw_with_backdrop(canvas));
            let stats = engine.context.stats();
            if garbage {
                let mut target = engine.screen.target;
                target.clear_color = None;
                let sprite = |canvas: &mut Canvas<'_>| canvas.paint(Paint::new(rect(0, 0, 8, 8), RED));
                engine
                    .record(|recording| recording.frame_to(target, mode, &View::default(), &sprite))
                    .unwrap();
                let uncleared = engine.read(&Rc::clone(&engine.screen));
                uncleared.assert_at(4, 4, [255, 0, 0]);
                uncleared.assert_at(40, 40, [255, 0, 255]);
            }
            (picture, [stats.render_passes, stats.barrier_calls, stats.draws])
        });
        dirty.assert_close(&clean, 0.0);
        assert_eq!(dirty_stats, clean_stats);
    }
}

fn named_chain(canvas: &mut Canvas<'_>, blur: &ppgraph::Instance) {
    // Longer than a name can be, and cut within a character.
    let name = "monster ééééééééééééééééééééééééééééééé\0 and more";
    canvas.chain(&ChainDesc { name, ..chain(rect(8, 8, 40, 40), &[blur]) }, 0.5, |canvas| {
        canvas.paint(Paint::new(rect(8, 8, 40, 40), RED));
    });
}

#[test]
fn every_pass_is_timed_once_its_frame_is_retired() {
    let blur = effect("blur", "sigma", 2.0);
    // More steps than one query pool holds, in inline mode.
    let scene = |canvas: &mut Canvas<'_>| (0..50).for_each(|_| named_chain(canvas, &blur));
    for mode in Mode::ALL {
        let options = Options { timings: true, ..Options::default() };
        let mut engine = Engine::new(&Setup { options, ..Setup::default() });
        engine.frame(mode, &View::default(), &scene).unwrap();
        assert_eq!(engine.context.timings(), []);
        engine.finish();
        let timings = engine.context.timings();
        assert_eq!(timings.len(), engine.context.stats().render_passes as usize);
        assert!(timings.iter().all(|timing| !timing.name().is_empty() && timing.duration.as_secs() < 60));
        assert!(timings.iter().any(|timing| !timing.duration.is_zero()));
    }
    let mut untimed = Engine::new(&Setup::default());
    untimed.render(Mode::Planned, &|canvas| named_chain(canvas, &blur));
    assert_eq!(untimed.context.timings(), []);
}

#[test]
fn every_pass_has_a_label_and_every_image_a_name() {
    let blur = effect("blur", "sigma", 2.0);
    for (mode, labels) in Mode::ALL.into_iter().flat_map(|mode| [(mode, true), (mode, false)]) {
        spy(|spy| *spy = Default::default());
        let options = Options { labels, ..Options::default() };
        let mut engine = Engine::new(&Setup { options, spied: true, ..Setup::default() });
        engine.render(mode, &|canvas| named_chain(canvas, &blur));
        spy(|spy| {
            if !labels {
                return assert!(spy.labels.is_empty() && spy.names.is_empty());
            }
            assert_eq!(spy.labels.len() as u64, spy.calls("CmdBeginRenderPass"));
            assert_eq!(spy.labels.len() as u64, spy.calls("CmdEndDebugUtilsLabelEXT"));
            assert!(spy.labels.iter().any(|label| label.contains("monster")), "{:?}", spy.labels);
            let named =
                |kind| spy.names.iter().filter(|(of, name)| *of == kind && !name.is_empty()).count() as u64;
            assert_eq!(named(vk::ObjectType::IMAGE), spy.calls("BindImageMemory"));
            assert_eq!(named(vk::ObjectType::PIPELINE), spy.calls("CreateGraphicsPipelines"));
        });
    }
}
