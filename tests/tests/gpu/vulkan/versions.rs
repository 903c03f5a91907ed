//! The check for a host that forgets to move a content version.

use ppgraph::{ChainDesc, Format, Options, View};
use ppgraph_tests::engine::scenes::{BLUE, GREEN, RED, chain, rect, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup};
use ppgraph_tests::logged;

#[test]
fn the_chain_that_has_changed_is_named_once_and_drawn_right() {
    logged::listen();
    let options = Options { check_versions: true, ..Setup::default().options };
    let (mut engine, shadow) = (Engine::new(&Setup { options, ..Setup::default() }), shadow());
    let effects = [&shadow];
    // A lamp in a panel, beside a chain that never changes.
    let scene = |color: [f32; 4], content_version: u64, format: Option<Format>| {
        let panel = ChainDesc { id: 1, name: "panel", ..chain(rect(4, 4, 50, 40), &effects) };
        let lamp = ChainDesc {
            id: 2,
            content_version,
            name: "lamp",
            format: format.map(Into::into),
            ..chain(rect(10, 10, 9, 7), &[])
        };
        let label = ChainDesc { id: 3, name: "label", ..chain(rect(30, 10, 9, 7), &effects) };
        move |canvas: &mut Canvas<'_>| {
            canvas.chain(&panel, 1.0, |canvas| {
                canvas.chain(&lamp, 1.0, |canvas| canvas.paint(Paint::new(rect(12, 12, 3, 2), color)));
                canvas.chain(&label, 1.0, |canvas| canvas.paint(Paint::new(rect(30, 10, 9, 7), BLUE)));
            })
        }
    };
    for (mode, format) in
        [(Mode::Planned, None), (Mode::Inline, None), (Mode::Hosted, Some(Format::Rgba16Float))]
    {
        engine.context.trim().unwrap();
        // The frames are in flight together, and are checked as they are retired.
        for (color, version) in [(GREEN, 0), (RED, 1)] {
            (0..8)
                .for_each(|_| engine.frame(mode, &View::default(), &scene(color, version, format)).unwrap());
        }
        engine.finish();
        assert_eq!(logged::take_errors(), [""; 0], "{mode:?}");

        for _ in 0..3 {
            engine.render(mode, &scene(GREEN, 1, format)).assert_at(13, 13, [0, 255, 0]);
        }
        engine.finish();
        let expected =
            "chain `lamp`, with the id 2, has changed in 6 pixels, and its content version has not";
        assert_eq!(logged::take_errors(), [expected], "{mode:?}");
        assert_eq!(engine.context.stats().kept_bytes, 0);
    }
}
