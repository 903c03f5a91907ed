//! What a host may do with side layers that a scene cannot say.

use ppgraph::{ChainDesc, ErrorKind, Format, LayerFormat, Picture, SideLayerDesc, View, WarmDesc};
use ppgraph_tests::engine::scenes::{BLUE, GREEN, RED, WHITE, chain, rect, shader};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Scene, Setup};

const SHOWS_OTHER: &str = "varying vec2 v_texCoord; uniform sampler2D other;
    void main() { gl_FragColor = texture2D(other, v_texCoord); }";

fn masked<'a>() -> ChainDesc<'a> {
    ChainDesc { mask: Some(Picture::side_layer(1)), ..chain(rect(8, 8, 48, 48), &[]) }
}

fn left_half(canvas: &mut Canvas<'_>, desc: &SideLayerDesc<'_>, color: [f32; 4]) {
    canvas.side_layer(desc, |canvas| canvas.paint(Paint::new(rect(0, 0, 32, 64), color)));
}

#[test]
fn it_may_come_between_draws_in_any_mode_and_format() {
    let full =
        LayerFormat { color: Format::Rgba8Unorm, depth: Some(Format::Depth32FloatStencil8), samples: 4 };
    for format in [LayerFormat::default(), full] {
        let mut engine = Engine::new(&Setup { format, ..Setup::default() });
        for (mode, own_image) in Mode::ALL.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
            let pixels = engine.render(mode, &|canvas| {
                canvas.chain(&masked(), 1.0, |canvas| {
                    canvas.paint(Paint::new(rect(0, 0, 64, 32), RED));
                    left_half(canvas, &SideLayerDesc { own_image, ..SideLayerDesc::default() }, WHITE);
                    canvas.paint(Paint::new(rect(0, 32, 64, 32), GREEN));
                });
            });
            for (x, y, want) in
                [(31, 8, [255, 0, 0]), (8, 55, [0, 255, 0]), (32, 20, [0; 3]), (7, 20, [0; 3])]
            {
                pixels.assert_at(x, y, want);
            }
        }
    }
}

#[test]
fn one_that_is_never_opened_is_transparent_and_one_that_nothing_names_is_not_drawn() {
    let mut engine = Engine::new(&Setup::default());
    for (mode, invert_mask) in Mode::ALL.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let pixels = engine.render(mode, &|canvas| {
            canvas.chain(&ChainDesc { invert_mask, ..masked() }, 1.0, |canvas| {
                canvas.paint(Paint::new(rect(0, 0, 64, 64), RED));
                left_half(canvas, &SideLayerDesc { number: 2, ..SideLayerDesc::default() }, BLUE);
            });
        });
        pixels.assert_at(20, 20, [if invert_mask { 255 } else { 0 }, 0, 0]);
    }
}

#[test]
fn one_layer_serves_a_backdrop_and_a_mask_and_a_late_backdrop_goes_under_the_draws() {
    let (mut engine, mut shows) = (Engine::new(&Setup::default()), shader(SHOWS_OTHER));
    shows.set_texture("other", Picture::side_layer(1)).unwrap();
    for mode in Mode::BOTH {
        let side = SideLayerDesc { id: 1 + mode as u64, ..SideLayerDesc::default() };
        for _ in 0..8 {
            let pixels = engine.render(mode, &|canvas| {
                canvas.chain(&ChainDesc { backdrop: &[&shows], ..masked() }, 1.0, |canvas| {
                    canvas.paint(Paint::new(rect(0, 0, 64, 32), RED));
                    left_half(canvas, &side, BLUE);
                });
            });
            for (x, y, want) in [(20, 20, [255, 0, 0]), (20, 40, [0, 0, 255]), (40, 20, [0; 3])] {
                pixels.assert_at(x, y, want);
            }
        }
        assert_eq!(engine.context.stats().kept_chains, 1);
    }
}

#[test]
fn a_warm_up_covers_side_layers_and_round_corners() {
    let (mut engine, mut shows) = (Engine::new(&Setup::default()), shader(SHOWS_OTHER));
    shows.set_texture("other", Picture { repeat: true, ..Picture::side_layer(2) }).unwrap();
    let effects = [&shows];
    let desc = ChainDesc { effects: &effects, ..masked() };
    engine.context.warmer().warm_chain(&desc, &WarmDesc::default()).unwrap();
    let view = View { forbid_compiling: true, ..View::default() };
    for round in 0..32u8 {
        let bounds = Some(rect(if round & 4 == 0 { 8 } else { -8 }, 8, 48, 48));
        let desc = ChainDesc { bounds, clip_radius: [f32::from(round & 8); 4], ..desc };
        let scene = |canvas: &mut Canvas<'_>| {
            canvas.chain(&desc, 1.0, |canvas| {
                for number in [1, 2].into_iter().filter(|number| round & number != 0) {
                    left_half(canvas, &SideLayerDesc { number, ..SideLayerDesc::default() }, GREEN);
                }
            });
        };
        let pixels = engine.render_view(Mode::BOTH[usize::from(round / 16)], &view, &scene);
        pixels.assert_at(20, 30, [0, if round & 3 == 3 { 255 } else { 0 }, 0]);
    }
}

#[test]
fn each_misuse_is_named_and_spoils_no_later_frame() {
    let mut engine = Engine::new(&Setup::default());
    let (first, plain) = (SideLayerDesc::default(), chain(rect(0, 0, 9, 9), &[]));
    let inside = |desc: ChainDesc<'static>, sides: Vec<SideLayerDesc<'static>>| {
        move |canvas: &mut Canvas<'_>| {
            canvas.chain(&desc, 1.0, |canvas| sides.iter().for_each(|side| left_half(canvas, side, RED)));
        }
    };
    let flipped = Picture { flip_y: true, ..Picture::side_layer(1) };
    let opaque = SideLayerDesc { format: Some(Format::R8Unorm.into()), ..first };
    let cases: [(Scene<'_>, _, _); 7] = [
        (&|canvas| left_half(canvas, &first, RED), ErrorKind::InvalidState, "inside the chain"),
        (&inside(masked(), vec![first, first]), ErrorKind::InvalidState, "already"),
        (
            &inside(masked(), vec![SideLayerDesc { number: 9, ..first }]),
            ErrorKind::InvalidArgument,
            "from 1 to 8",
        ),
        (&inside(masked(), vec![opaque]), ErrorKind::InvalidArgument, "R8Unorm"),
        (
            &inside(ChainDesc { mask: Some(Picture::side_layer(0)), ..plain }, vec![]),
            ErrorKind::InvalidArgument,
            "layer 0",
        ),
        (&inside(ChainDesc { mask: Some(flipped), ..plain }, vec![]), ErrorKind::InvalidArgument, "upright"),
        (
            &inside(ChainDesc { source: Some(Picture::side_layer(1)), ..plain }, vec![]),
            ErrorKind::InvalidArgument,
            "only be a mask",
        ),
    ];
    for (mode, (scene, kind, words)) in Mode::BOTH.into_iter().flat_map(|mode| cases.map(|case| (mode, case)))
    {
        let error = engine.frame(mode, &View::default(), scene).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{error}, and not `{words}`");
        let pixels = engine.render(mode, &|canvas| {
            canvas.chain(&masked(), 1.0, |canvas| {
                left_half(canvas, &first, WHITE);
                canvas.paint(Paint::new(rect(0, 0, 64, 64), GREEN));
            });
        });
        pixels.assert_at(20, 20, [0, 255, 0]);
    }
}
