//! In inline mode, what a chain draws beyond its parent's bounds is whole, with no word from the host.

use ash::vk;
use ppgraph::{Blend, ChainDesc, Compare, DepthTest, Edge, Format, LayerFormat, ParentState, Sides, View};
use ppgraph_tests::engine::scenes::{BLUE, GREEN, RED, WHITE, chain, effect, rect, shader, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Placement, Setup, Stencil};
use ppgraph_tests::spy::{Fault, spy};

const FULL: LayerFormat =
    LayerFormat { color: Format::Rgba8Unorm, depth: Some(Format::Depth32FloatStencil8), samples: 4 };

fn assert_as_planned(engine: &mut Engine, scene: &dyn Fn(&mut Canvas<'_>)) {
    let view = View { draws_off_screen: true, ..View::default() };
    let backed = |canvas: &mut Canvas<'_>| {
        canvas.paint(Paint::new(rect(0, 0, 64, 64), [0.6, 0.6, 0.6, 1.0]));
        scene(canvas);
    };
    let got = engine.render_view(Mode::Inline, &view, &backed);
    got.assert_close(&engine.render_view(Mode::Planned, &view, &backed), 2.0);
}

/// Outlined squares in two groups that have no room to spare, with the host's own draws between them.
fn squares(canvas: &mut Canvas<'_>, outer: ChainDesc<'_>, inner: ChainDesc<'_>) {
    let (outline, bounds) = (effect("outline", "width", 6.0), Some(rect(16, 16, 32, 32)));
    canvas.chain(&ChainDesc { bounds, ..outer }, 0.8, |canvas| {
        canvas.chain(&ChainDesc { bounds, spill: outer.spill, ..ChainDesc::default() }, 0.9, |canvas| {
            canvas.paint(Paint::new(rect(16, 16, 32, 32), BLUE));
            for (x, y) in [(16, 16), (38, 20), (20, 38), (18, 18)] {
                let square = rect(x, y, 10, 10);
                let desc = ChainDesc { bounds: Some(square), effects: &[&outline], ..inner };
                canvas.chain(&desc, 0.7, |canvas| canvas.paint(Paint::new(square, RED)));
                canvas.paint(Paint::new(rect(x + 4, 16, 2, 32), GREEN));
            }
        });
    });
}

#[test]
fn under_any_effect_edge_blend_and_hint() {
    let (blur, shadow, none) = (effect("blur", "sigma", 2.0), shadow(), ChainDesc::default());
    let (blurs, shadows) = ([&blur], [&shadow]);
    let outers = [
        none,
        ChainDesc { effects: &shadows, ..none },
        ChainDesc { effects: &blurs, edge: Some(Edge::Mirror), spill: Sides::all(2.0), ..none },
        ChainDesc { effects: &blurs, edge: Some(Edge::Clamp), spill: Sides::all(30.0), ..none },
        ChainDesc { effects: &blurs, own_image: true, ..none },
    ];
    let inners =
        [none, ChainDesc { blend: Blend::Difference, ..none }, ChainDesc { backdrop: &blurs, ..none }];
    for format in [LayerFormat::default(), FULL] {
        let mut engine = Engine::new(&Setup { format, ..Setup::default() });
        engine.render(Mode::Inline, &|canvas| squares(canvas, none, none)).assert_at(12, 24, [167; 3]);
        for (outer, inner) in outers.iter().flat_map(|outer| inners.map(|inner| (*outer, inner))) {
            assert_as_planned(&mut engine, &|canvas| squares(canvas, outer, inner));
        }
    }
}

#[test]
fn the_parent_keeps_its_depth_and_stencil_and_tests_what_sticks_out() {
    let mut engine = Engine::new(&Setup { format: FULL, ..Setup::default() });
    let (outline, bounds) = (effect("outline", "width", 8.0), rect(16, 16, 32, 32));
    for compare in [Compare::Less, Compare::Greater] {
        assert_as_planned(&mut engine, &|canvas| {
            canvas.chain(&chain(bounds, &[]), 1.0, |canvas| {
                canvas.paint(Paint {
                    depth: Some(0.2),
                    stencil: Stencil::Write,
                    ..Paint::new(rect(16, 16, 8, 32), RED)
                });
                let parent =
                    ParentState { depth: Some(DepthTest { compare, depth: 0.5 }), ..ParentState::default() };
                canvas.chain(&ChainDesc { parent, ..chain(bounds, &[&outline]) }, 1.0, |it| {
                    it.paint(Paint::new(bounds, BLUE))
                });
                canvas.paint(Paint { depth: Some(0.4), ..Paint::new(rect(16, 16, 32, 8), GREEN) });
                canvas.paint(Paint { stencil: Stencil::Inside, ..Paint::new(rect(16, 40, 32, 8), WHITE) });
            });
        });
    }
}

#[test]
fn it_reaches_in_from_parents_that_are_off_screen() {
    let mut engine = Engine::new(&Setup::default());
    let (mut shadow, blur, bounds) = (shadow(), effect("blur", "sigma", 1.0), rect(-60, 20, 20, 20));
    shadow.set("offset", &[70.0, 0.0]).unwrap();
    let scene = |canvas: &mut Canvas<'_>| {
        canvas.chain(&chain(bounds, &[&blur]), 1.0, |canvas| {
            canvas.chain(&chain(bounds, &[]), 1.0, |canvas| {
                let paint = Paint { placement: Placement::Wide, ..Paint::new(bounds, RED) };
                canvas.chain(&chain(bounds, &[&shadow]), 1.0, |canvas| canvas.paint(paint));
            });
        });
    };
    assert_as_planned(&mut engine, &scene);
    assert!(engine.context.stats().draws > 3, "the shadow is drawn");
}

#[test]
fn a_parent_that_is_off_screen_has_its_own_draws_for_an_effect_that_reads_them() {
    const TILES: &str = "varying vec2 v_texCoord;
        void main() { gl_FragColor = texture2D(CC_Texture0, vec2(fract(v_texCoord.x), v_texCoord.y)); }";
    let mut engine = Engine::new(&Setup::default());
    let (tiles, mut shadow, bounds) = (shader(TILES), shadow(), rect(-60, 20, 20, 20));
    shadow.set("offset", &[70.0, 0.0]).unwrap();
    let scene = |canvas: &mut Canvas<'_>| {
        canvas.chain(&chain(bounds, &[&tiles]), 1.0, |canvas| {
            let wide = |area, color| Paint { placement: Placement::Wide, ..Paint::new(area, color) };
            canvas.paint(wide(bounds, GREEN));
            let dot = rect(-60, 20, 4, 4);
            canvas.chain(&chain(dot, &[&shadow]), 1.0, |canvas| canvas.paint(wide(dot, RED)));
        });
    };
    assert_as_planned(&mut engine, &scene);
    let view = View { draws_off_screen: true, ..View::default() };
    engine.render_view(Mode::Inline, &view, &scene).assert_at(8, 34, [0, 255, 0]);
}

#[test]
fn a_failure_while_an_overflow_grows_spoils_no_later_frame() {
    let none = ChainDesc::default();
    let scene = |canvas: &mut Canvas<'_>| squares(canvas, none, none);
    let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
    let want = engine.render(Mode::Planned, &scene);
    for after in (0..).step_by(5) {
        engine.context.trim().unwrap();
        spy(|spy| spy.fault = Some(Fault { after, result: vk::Result::ERROR_OUT_OF_HOST_MEMORY }));
        let failed = engine.frame(Mode::Inline, &View::default(), &scene).is_err();
        spy(|spy| spy.fault = None);
        engine.render(Mode::Inline, &scene).assert_close(&want, 2.0);
        if !failed {
            return assert!(after > 20);
        }
    }
}
