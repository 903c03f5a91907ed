//! Depth, stencil, scissors and MSAA, inside chains and around them.

use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{
    ChainDesc, Compare, DepthTest, Format, LayerFormat, ParentState, PixelRect, Rect, StencilTest,
};
use ppgraph_tests::engine::scenes::{BLUE, GREEN, RED, WHITE, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Paint, Placement, Setup, Stencil};

const WITH_DEPTH: LayerFormat =
    LayerFormat { color: Format::Rgba8Unorm, depth: Some(Format::Depth32FloatStencil8), samples: 1 };
const BLACK: [u8; 3] = [0; 3];

/// Runs a test with depth and stencil: with and without MSAA, under both kinds of rendering, in each of `modes`.
fn everywhere(modes: &[Mode], test: impl Fn(&mut Engine, Mode)) {
    for dynamic_rendering in [false, true] {
        let gpu = Gpu::new(HeadlessOptions { validate: true, dynamic_rendering, ..Default::default() });
        for samples in [1, 4] {
            let format = LayerFormat { samples, ..WITH_DEPTH };
            let setup = Setup { format, late_subpass: dynamic_rendering, ..Setup::default() };
            let mut engine = Engine::on(&gpu, &setup).unwrap();
            modes.iter().for_each(|&mode| test(&mut engine, mode));
        }
    }
}

fn at_depth(rect: Rect, color: [f32; 4], depth: f32) -> Paint {
    Paint { depth: Some(depth), ..Paint::new(rect, color) }
}

fn with_stencil(rect: Rect, color: [f32; 4], stencil: Stencil) -> Paint {
    Paint { stencil, ..Paint::new(rect, color) }
}

fn obeying(parent: ParentState, bounds: Rect) -> ChainDesc<'static> {
    ChainDesc { parent, ..chain(bounds, &[]) }
}

#[test]
fn near_and_far_quads_sort_inside_a_layer() {
    everywhere(&Mode::ALL, |engine, mode| {
        let picture = engine.render(mode, &|canvas| {
            // Nearer than all in the layers, which have depth of their own.
            canvas.paint(at_depth(rect(0, 0, 64, 64), [0.0, 0.0, 0.0, 1.0], 0.1));
            for y in [0, 32] {
                canvas.chain(&chain(rect(4, y + 4, 56, 24), &[]), 0.5, |canvas| {
                    canvas.paint(at_depth(rect(20, y + 4, 20, 24), RED, 0.5));
                    canvas.paint(at_depth(rect(4, y + 4, 26, 24), GREEN, 0.8));
                    canvas.paint(at_depth(rect(34, y + 4, 26, 24), BLUE, 0.2));
                });
            }
        });
        for y in [16, 48] {
            picture.assert_at(10, y, [0, 128, 0]);
            picture.assert_at(25, y, [128, 0, 0]);
            picture.assert_at(37, y, [0, 0, 128]);
        }
    });
}

#[test]
fn a_layer_can_have_depth_that_its_parent_lacks() {
    let mut engine = Engine::new(&Setup::default());
    for (mode, samples) in Mode::ALL.into_iter().flat_map(|mode| [(mode, 1), (mode, 4)]) {
        let format = Some(LayerFormat { depth: Some(Format::Depth16), samples, ..WITH_DEPTH });
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&ChainDesc { format, ..chain(rect(8, 8, 40, 40), &[]) }, 1.0, |canvas| {
                canvas.paint(at_depth(rect(8, 8, 20, 40), RED, 0.2));
                canvas.paint(at_depth(rect(8, 8, 40, 40), GREEN, 0.8));
            });
        });
        picture.assert_at(16, 16, [255, 0, 0]);
        picture.assert_at(40, 16, [0, 255, 0]);
    }
}

#[test]
fn the_parents_depth_and_stencil_survive_a_split() {
    let invert = effect("invert", "amount", 1.0);
    let split_parent = |canvas: &mut Canvas<'_>| {
        canvas.paint(at_depth(rect(0, 0, 32, 16), RED, 0.3));
        canvas.paint(with_stencil(rect(0, 16, 32, 16), RED, Stencil::Write));
        canvas.paint(Paint::new(rect(0, 40, 64, 24), RED));
        // A backdrop splits the parent's pass in either mode.
        canvas.chain(&ChainDesc { backdrop: &[&invert], ..chain(rect(8, 44, 16, 16), &[]) }, 1.0, |canvas| {
            canvas.paint(at_depth(rect(8, 44, 4, 4), WHITE, 0.1));
        });
        canvas.paint(at_depth(rect(0, 0, 64, 16), GREEN, 0.6));
        canvas.paint(with_stencil(rect(0, 16, 64, 16), BLUE, Stencil::Inside));
    };
    everywhere(&Mode::BOTH, |engine, mode| {
        let in_the_root = engine.render(mode, &split_parent);
        let in_a_chain =
            engine.render(mode, &|canvas| canvas.chain(&chain(rect(0, 0, 64, 64), &[]), 1.0, split_parent));
        for picture in [in_the_root, in_a_chain] {
            picture.assert_at(16, 8, [255, 0, 0]);
            picture.assert_at(48, 8, [0, 255, 0]);
            picture.assert_at(16, 24, [0, 0, 255]);
            picture.assert_at(48, 24, BLACK);
            picture.assert_at(20, 54, [0, 255, 255]);
            picture.assert_at(40, 54, [255, 0, 0]);
        }
    });
}

#[test]
fn stencil_and_scissor_clip_inside_a_chain() {
    let clipped = |canvas: &mut Canvas<'_>| {
        canvas.paint(with_stencil(rect(20, 10, 10, 10), [0.0; 4], Stencil::Write));
        canvas.paint(with_stencil(rect(10, 6, 44, 20), RED, Stencil::Inside));
        let placement = Placement::Scissor(PixelRect::new(30, 40, 10, 10));
        canvas.paint(Paint { placement, ..Paint::new(rect(10, 30, 44, 26), GREEN) });
    };
    everywhere(&Mode::ALL, |engine, mode| {
        let picture = engine.render(mode, &|canvas| {
            // The layer's stencil starts empty, whatever the parent's holds.
            canvas.paint(with_stencil(rect(0, 0, 64, 64), [0.0; 4], Stencil::Write));
            canvas.chain(&chain(rect(10, 6, 44, 50), &[]), 1.0, clipped);
        });
        // With MSAA an older lavapipe moves every scissor by half a pixel, so the judge is direct drawing.
        picture.assert_close(&engine.render(mode, &clipped), 1.0);
        picture.assert_at(25, 15, [255, 0, 0]);
        picture.assert_at(35, 15, BLACK);
        picture.assert_at(35, 45, [0, 255, 0]);
        picture.assert_at(25, 45, BLACK);
    });
}

#[test]
fn stencil_and_scissor_clip_around_a_chain() {
    let blur = effect("blur", "sigma", 1.0);
    let clipped = |canvas: &mut Canvas<'_>| {
        canvas.paint(with_stencil(rect(20, 10, 30, 20), [0.0; 4], Stencil::Write));
        let parent = ParentState {
            scissor: Some(PixelRect::new(12, 16, 30, 40)),
            stencil: Some(StencilTest { compare: Compare::Equal, reference: 0x11, mask: 0x0F }),
            ..Default::default()
        };
        // Capture is not clipped, so the blur finds no edge to soften.
        let bounds = rect(6, 4, 54, 56);
        canvas.chain(&ChainDesc { effects: &[&blur], ..obeying(parent, bounds) }, 1.0, |canvas| {
            canvas.paint(Paint::new(bounds, RED));
        });
    };
    everywhere(&Mode::ALL, |engine, mode| {
        let in_the_root = engine.render(mode, &clipped);
        let in_a_chain =
            engine.render(mode, &|canvas| canvas.chain(&chain(rect(5, 3, 56, 58), &[]), 1.0, clipped));
        for picture in [in_the_root, in_a_chain] {
            picture.assert_each(1.0, |x, y| match (x, y) {
                (20..42, 16..30) => [255.0, 0.0, 0.0, 255.0],
                _ => [0.0, 0.0, 0.0, 255.0],
            });
        }
    });
}

#[test]
fn a_chain_hides_behind_the_parents_depth() {
    everywhere(&Mode::ALL, |engine, mode| {
        let picture = engine.render(mode, &|canvas| {
            canvas.paint(at_depth(rect(0, 0, 20, 64), RED, 0.3));
            canvas.paint(at_depth(rect(20, 0, 20, 64), BLUE, 0.7));
            let depth = Some(DepthTest { compare: Compare::Less, depth: 0.5 });
            let bounds = rect(8, 8, 48, 48);
            canvas.chain(&obeying(ParentState { depth, ..Default::default() }, bounds), 1.0, |canvas| {
                canvas.paint(Paint::new(bounds, GREEN));
            });
            // The composite writes no depth, and leaves the host its whole depth range.
            canvas.paint(at_depth(rect(0, 40, 64, 8), WHITE, 0.6));
        });
        picture.assert_at(14, 20, [255, 0, 0]);
        picture.assert_at(30, 20, [0, 255, 0]);
        picture.assert_at(50, 20, [0, 255, 0]);
        picture.assert_at(14, 44, [255, 0, 0]);
        picture.assert_at(30, 44, [255; 3]);
    });
}

#[test]
fn an_msaa_identity_chain_equals_direct_drawing() {
    let content = |canvas: &mut Canvas<'_>| {
        canvas.paint(at_depth(Rect::new(10.5, 9.25, 30.25, 20.5), RED, 0.4));
        canvas.paint(at_depth(Rect::new(25.75, 20.5, 24.5, 30.25), [0.0, 0.5, 0.25, 0.5], 0.6));
    };
    everywhere(&Mode::ALL, |engine, mode| {
        let background = Paint::new(rect(0, 0, 64, 64), [0.1, 0.2, 0.8, 1.0]);
        let direct = engine.render(mode, &|canvas| {
            canvas.paint(background);
            content(canvas);
        });
        let soft_edge = (30.0..250.0).contains(&direct.at(10, 15)[0]);
        assert_eq!(soft_edge, engine.screen.format.samples > 1);
        for bounds in [None, Some(Rect::new(10.5, 9.25, 39.75, 41.5))] {
            let chained = engine.render(mode, &|canvas| {
                canvas.paint(background);
                canvas.chain(&ChainDesc { bounds, ..Default::default() }, 1.0, content);
            });
            // The samples are rounded and averaged in another order.
            chained.assert_close(&direct, 2.0);
        }
    });
}
