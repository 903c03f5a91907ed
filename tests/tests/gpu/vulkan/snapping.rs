//! A chain that snaps is drawn as if it lay on whole pixels.

use ppgraph::{ChainDesc, View};
use ppgraph_tests::engine::scenes::{RED, WHITE, chain, rect, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Placement, Setup};

#[test]
fn a_sliding_panel_is_reused_and_is_where_its_nearest_pixel_is() {
    let (mut engine, shadow) = (Engine::new(&Setup::default()), shadow());
    let effects = [&shadow];
    // It has a chain inside unless `is_leaf`. Paint is in the frame's units, as the host's own transform leaves it.
    let panel = |x: f32, id: u64, is_leaf: bool, placement: Placement| {
        let desc = ChainDesc {
            transform: Some([1.0, 0.0, 0.0, 1.0, x, 20.0]),
            snap: true,
            id,
            ..chain(rect(0, 0, 20, 12), &effects)
        };
        let paint = move |left: f32, width: f32, color| Paint {
            placement,
            ..Paint::new(ppgraph::Rect::new(x + left, 20.0, width, 12.0), color)
        };
        move |canvas: &mut Canvas<'_>| {
            canvas.chain(&desc, 1.0, |canvas| {
                // Its right edge is so near a pixel's centre that any move which is not undone shows.
                canvas.paint(paint(0.0, 9.4, RED));
                if !is_leaf {
                    let inner = ChainDesc { id: 2 * id, ..chain(rect(12, 0, 8, 12), &[]) };
                    canvas.chain(&inner, 0.5, |canvas| canvas.paint(paint(12.0, 4.4, WHITE)));
                }
            })
        }
    };
    let view = View { draws_off_screen: true, ..View::default() };
    for (mode, is_leaf) in [(Mode::Planned, false), (Mode::Inline, true)] {
        for step in 0..12 {
            let x = 10.0 + 1.3 * step as f32;
            let expected =
                engine.render_view(Mode::Planned, &view, &panel(x.round(), 0, is_leaf, Placement::Wide));
            for (id, placement) in [(0, Placement::Usual), (0, Placement::Wide), (1, Placement::Wide)] {
                let got = engine.render_view(mode, &view, &panel(x, id, is_leaf, placement));
                got.assert_close(&expected, 1.0);
            }
            assert!(step < 5 || engine.context.stats().kept_chains == 1, "{mode:?}, step {step}");
        }
    }
}
