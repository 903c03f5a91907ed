//! Content that the viewport or the size of an image cuts off does not end there.

use ppgraph::{ChainDesc, Edge, Limits, Options, View, Viewport};
use ppgraph_tests::engine::scenes::{RED, WHITE, chain, effect, rect, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Pattern, Placement, Setup};

fn wide_view() -> View {
    View { draws_off_screen: true, ..View::default() }
}

#[test]
fn a_background_past_the_screen_stays_whole_for_a_host_with_its_own_projection() {
    let mut engine = Engine::new(&Setup::default());
    let (blur, streak, shadow) =
        (effect("blur", "sigma", 6.0), effect("directional_blur", "degrees", 45.0), shadow());
    let (large, turned) = (rect(-200, -200, 500, 500), Some([0.8, 0.6, -0.6, 0.8, 0.0, 0.0]));
    let boxed = Some(Viewport { x: 8.0, y: 56.0, width: 48.0, height: -48.0 });
    for mode in Mode::ALL {
        for effects in [&[&blur][..], &[&streak], &[&shadow, &blur]] {
            let plain = chain(large, effects);
            let clamped = ChainDesc { edge: Some(Edge::Clamp), ..plain };
            for desc in [
                plain,
                clamped,
                ChainDesc { own_image: true, ..plain },
                ChainDesc { transform: turned, ..plain },
            ] {
                let scene = |canvas: &mut Canvas<'_>| {
                    canvas.chain(&desc, 1.0, |it| it.paint(Paint::new(large, WHITE)))
                };
                engine.render(mode, &scene).assert_each(1.5, |_, _| [255.0; 4]);
                let picture = engine.render_view(mode, &View { viewport: boxed, ..View::default() }, &scene);
                picture.assert_at(8, 8, [255; 3]);
                picture.assert_at(55, 30, [255; 3]);
            }
        }
    }
}

#[test]
fn what_is_cut_goes_on_as_far_as_its_bounds_and_under_the_chains_inside() {
    let mut engine = Engine::new(&Setup::default());
    let (blur, shadow) = (effect("blur", "sigma", 4.0), shadow());
    let scene = |placement| {
        let (blur, shadow) = ([&blur], [&shadow]);
        move |canvas: &mut Canvas<'_>| {
            // It really ends 3 pixels past the left edge.
            let (bounds, inner) = (rect(-3, 4, 100, 56), rect(50, 20, 30, 24));
            canvas.chain(&chain(bounds, &blur), 1.0, |canvas| {
                canvas.paint(Paint { placement, ..Paint::new(bounds, [0.0, 0.5, 0.5, 1.0]) });
                canvas.chain(&chain(inner, &shadow), 0.5, |it| {
                    it.paint(Paint { placement, ..Paint::new(inner, RED) })
                });
            });
        }
    };
    let want = engine.render_view(Mode::Planned, &wide_view(), &scene(Placement::Wide));
    for mode in Mode::ALL {
        let got = engine.render(mode, &scene(Placement::Usual));
        // Where the child crosses the edge its colour is continued along with the background's, so there the two
        // weigh otherwise. Together they still cover as much.
        let near_child = |x: u32, y: u32| x > 50 && (8..60).contains(&y);
        got.assert_each(1.0, |x, y| if near_child(x, y) { got.at(x, y) } else { want.at(x, y) });
        let covered = |[red, green, ..]: [f32; 4]| red + 2.0 * green;
        for y in 8..60 {
            assert!(
                (covered(got.at(63, y)) - covered(want.at(63, y))).abs() < 16.0,
                "{:?} in row {y}",
                got.at(63, y)
            );
        }
    }
}

#[test]
fn a_host_that_draws_off_screen_without_saying_so_keeps_its_picture() {
    let mut engine = Engine::new(&Setup::default());
    let (blur, shadow) = (effect("blur", "sigma", 3.0), shadow());
    let scene = |canvas: &mut Canvas<'_>| {
        for (effect, place) in
            [(&blur, rect(-12, 8, 20, 20)), (&shadow, rect(-22, 40, 22, 20)), (&blur, rect(52, 52, 20, 20))]
        {
            canvas.chain(&chain(rect(-40, -40, 144, 144), &[effect]), 1.0, |canvas| {
                canvas.paint(Paint {
                    placement: Placement::Wide,
                    pattern: Pattern::Dot,
                    ..Paint::new(place, WHITE)
                });
            });
        }
    };
    for mode in Mode::ALL {
        let want = engine.render_view(mode, &wide_view(), &scene);
        engine.render(mode, &scene).assert_close(&want, 1.0);
    }
}

#[test]
fn a_layer_that_is_cut_to_the_largest_image_ends_only_where_its_bounds_do() {
    let limits = Some(Limits { image_size: 80, fragment_vectors: 256, ..Limits::GLES2 });
    let mut limited =
        Engine::new(&Setup { options: Options { limits, ..Setup::default().options }, ..Setup::default() });
    let mut roomy = Engine::new(&Setup::default());
    let (endless, ending) = (rect(-500, -500, 1000, 1000), rect(-14, -500, 1000, 540));
    for (effect, cases) in [
        (&effect("blur", "sigma", 3.9), &[endless, ending][..]),
        (&effect("blur", "sigma", 20.0), &[endless, ending]),
        // Its first stage is cut too, and an end that lies beyond the cut is not in that.
        (&effect("directional_blur", "distance", 60.0), &[endless]),
    ] {
        for &bounds in cases {
            let scene = |canvas: &mut Canvas<'_>| {
                let paint = Paint { placement: Placement::Wide, ..Paint::new(bounds, WHITE) };
                canvas.chain(&chain(bounds, &[effect]), 1.0, |canvas| canvas.paint(paint));
            };
            let want = roomy.render_view(Mode::Planned, &wide_view(), &scene);
            for mode in Mode::BOTH {
                limited.render_view(mode, &wide_view(), &scene).assert_close(&want, 3.0);
            }
        }
    }
}
