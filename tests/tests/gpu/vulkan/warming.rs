//! One warm-up covers a chain, whatever its values and its place.

use fastrand::Rng;
use ppgraph::{ChainDesc, Edge, Effect, ErrorKind, Format, Instance, LayerFormat, Picture, View, WarmDesc};
use ppgraph_tests::engine::scenes::{RED, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup};
use ppgraph_tests::spy::spy;

use super::sources::drawn;

fn pipelines() -> u64 {
    spy(|spy| spy.calls("CreateGraphicsPipelines"))
}

fn builtin(name: &str) -> Instance {
    Effect::builtin(name).unwrap().instance()
}

/// Sets each parameter to 0, or to something small or large within its range.
fn shuffle_values(instance: &mut Instance, rng: &mut Rng) {
    for parameter in instance.effect().clone().parameters() {
        let [min, max] = parameter.range;
        let mut value = || [0.0, rng.f32(), 3.0, 20.0 * rng.f32()][rng.usize(..4)].clamp(min, max);
        let values = Vec::from_iter(parameter.default.iter().map(|_| value()));
        instance.set(&parameter.name, &values).unwrap();
    }
}

#[test]
fn no_value_transform_or_place_compiles_anything() {
    let format = LayerFormat { depth: Some(Format::Depth16), ..LayerFormat::default() };
    let mut engine = Engine::new(&Setup { format, spied: true, ..Setup::default() });
    let hdr = drawn(&mut engine, Format::Rgba16Float, Paint::new(rect(0, 0, 64, 64), RED));
    let (warmer, place, mut rng) =
        (engine.context.warmer(), WarmDesc { parent: format, ..WarmDesc::default() }, Rng::with_seed(1));
    let bounds = rect(-12, -10, 24, 20);
    let (group, plain) = (chain(rect(8, 8, 48, 48), &[]), chain(bounds, &[]));
    warmer.warm_chain(&group, &place).unwrap();
    for (names, desc) in [
        (&["drop_shadow"][..], plain),
        (
            &["glow", "wave"],
            ChainDesc { edge: Some(Edge::Mirror), clip: Some(rect(-30, -30, 50, 60)), ..plain },
        ),
        (&["color_matrix", "blur"], ChainDesc { source: Some(Picture::new(hdr.picture())), ..plain }),
    ] {
        let mut instances = Vec::from_iter(names.iter().map(|name| builtin(name)));
        warmer.warm_chain(&ChainDesc { effects: &Vec::from_iter(&instances), ..desc }, &place).unwrap();
        engine.context.trim().unwrap();
        let before = pipelines();
        for round in 0..40 {
            instances.iter_mut().for_each(|instance| shuffle_values(instance, &mut rng));
            let (sin, cos) = if rng.bool() { (0.0, 1.0) } else { (6.0 * rng.f32()).sin_cos() };
            let [x, y] = [(); 2].map(|()| [1.0, 0.2, 3.0][rng.usize(..3)]);
            let transform = Some([x * cos, x * sin, -y * sin, y * cos, 70.0 * rng.f32(), 32.0]);
            let effects = Vec::from_iter(&instances);
            let desc = ChainDesc { effects: &effects, transform, ..desc };
            let own = |canvas: &mut Canvas<'_>| {
                canvas.chain(&desc, 0.9, |canvas| {
                    if desc.source.is_none() {
                        canvas.paint(Paint::new(rect(0, 20, 64, 24), RED));
                    }
                });
            };
            let scene = |canvas: &mut Canvas<'_>| {
                if round % 3 == 0 { canvas.chain(&group, 1.0, own) } else { own(canvas) }
            };
            let view = View { forbid_compiling: rng.bool(), ..View::default() };
            engine.frame(Mode::BOTH[round % 2], &view, &scene).unwrap();
            assert_eq!(pipelines(), before, "{names:?} in round {round}, under {transform:?}");
        }
        engine.finish();
    }
}

#[test]
fn the_general_programs_draw_what_the_fused_ones_do() {
    let (mut free, mut warmed) = (Engine::new(&Setup::default()), Engine::new(&Setup::default()));
    let (blur, shadow, sepia) = (effect("blur", "sigma", 5.0), builtin("drop_shadow"), builtin("sepia"));
    let (bounds, forbidding) = (rect(-8, 10, 40, 30), View { forbid_compiling: true, ..View::default() });
    for edge in [Edge::Transparent, Edge::Clamp, Edge::Mirror] {
        let desc = ChainDesc { edge: Some(edge), ..chain(bounds, &[]) };
        warmed
            .context
            .warmer()
            .warm_chain(&ChainDesc { effects: &[&blur, &sepia, &shadow], ..desc }, &WarmDesc::default())
            .unwrap();
        let scene = |canvas: &mut Canvas<'_>| {
            let desc = ChainDesc { effects: &[&shadow, &sepia, &blur, &sepia, &sepia], ..desc };
            canvas.chain(&desc, 1.0, |canvas| canvas.paint(Paint::new(rect(-8, 12, 38, 28), RED)));
        };
        let want = free.render(Mode::Planned, &scene);
        warmed.render_view(Mode::Planned, &forbidding, &scene).assert_close(&want, 3.0);
        assert!(warmed.context.stats().draws > free.context.stats().draws);
    }
}

#[test]
fn a_tweened_blur_stays_fused_and_other_chains_still_become_so() {
    let (mut free, mut warmed) =
        (Engine::new(&Setup::default()), Engine::new(&Setup { spied: true, ..Setup::default() }));
    let (bounds, sepia) = (rect(16, 16, 32, 32), builtin("sepia"));
    for effects in [&[&builtin("blur")], &[&sepia]] {
        warmed.context.warmer().warm_chain(&chain(bounds, effects), &WarmDesc::default()).unwrap();
    }
    let mut draws = |effects: &[&Instance]| {
        [&mut free, &mut warmed].map(|engine| {
            let scene = |canvas: &mut Canvas<'_>| {
                canvas.chain(&chain(bounds, effects), 1.0, |it| it.paint(Paint::new(bounds, RED)))
            };
            engine.frame(Mode::Planned, &View::default(), &scene).unwrap();
            engine.context.stats().draws
        })
    };
    let before = pipelines();
    for step in 0..=100u8 {
        let [free, warmed] = draws(&[&effect("blur", "sigma", 0.2 * f32::from(step))]);
        assert_eq!((warmed, pipelines()), (free, before), "at step {step}");
    }
    assert_eq!(draws(&[&sepia, &sepia]), [1, 1]);
}

/// `count` chains through one effect, each in a place of its own.
fn crowd(engine: &mut Engine, view: &View, effect: &Instance, count: i32) -> u32 {
    let scene = |canvas: &mut Canvas<'_>| {
        for bounds in (0..count).map(|index| rect(10 * index, 8, 8, 8)) {
            canvas.chain(&chain(bounds, &[effect]), 1.0, |it| it.paint(Paint::new(bounds, RED)));
        }
    };
    engine.render_view(Mode::Planned, view, &scene).assert_at(10 * count as u32 - 6, 12, [0, 255, 255]);
    engine.context.stats().draws
}

#[test]
fn a_warmed_chain_is_warm_alone_and_in_a_crowd() {
    let (mut engine, invert) = (Engine::new(&Setup { spied: true, ..Setup::default() }), builtin("invert"));
    engine.context.warmer().warm_chain(&chain(rect(0, 0, 8, 8), &[&invert]), &WarmDesc::default()).unwrap();
    let before = pipelines();
    for count in [1, 5] {
        assert_eq!((crowd(&mut engine, &View::default(), &invert, count), pipelines()), (1, before));
    }
}

#[test]
fn a_frame_that_forbids_compiling_draws_with_the_form_that_there_is() {
    let (forbidding, invert) = (View { forbid_compiling: true, ..View::default() }, builtin("invert"));
    for (first, then) in [(1, 5), (5, 1)] {
        let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
        assert_eq!(crowd(&mut engine, &View::default(), &invert, first), 1);
        let before = pipelines();
        assert_eq!((crowd(&mut engine, &forbidding, &invert, then), pipelines()), (then as u32, before));
    }
}

#[test]
fn the_error_for_a_cold_chain_is_a_sentence() {
    let (mut engine, bounds) = (Engine::new(&Setup::default()), rect(16, 16, 32, 32));
    let scene = |canvas: &mut Canvas<'_>| canvas.chain(&chain(bounds, &[&builtin("sepia")]), 1.0, |_| {});
    let error =
        engine.frame(Mode::Planned, &View { forbid_compiling: true, ..View::default() }, &scene).unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::NotWarm);
    assert!(
        message.contains("`sepia` has not been warmed up for drawing into Rgba8Unorm colour")
            && !message.contains('{'),
        "{message}"
    );
}

#[test]
fn keeping_a_chain_compiles_nothing_and_waits_until_it_is_warm() {
    let (blur, sepia) = (effect("blur", "sigma", 2.0), builtin("sepia"));
    let effects = [&blur, &sepia];
    let desc = ChainDesc { id: 1, ..chain(rect(20, 20, 20, 20), &effects) };
    let scene = |canvas: &mut Canvas<'_>| {
        canvas.chain(&desc, 0.9, |canvas| canvas.paint(Paint::new(rect(20, 20, 20, 20), RED)));
    };
    for (mode, is_warmed) in Mode::BOTH.into_iter().flat_map(|mode| [(mode, true), (mode, false)]) {
        let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
        if is_warmed {
            engine.context.warmer().warm_chain(&desc, &WarmDesc::default()).unwrap();
        } else {
            engine.frame(mode, &View::default(), &scene).unwrap();
        }
        let (before, view) = (pipelines(), View { forbid_compiling: true, ..View::default() });
        (0..8).for_each(|_| engine.frame(mode, &view, &scene).map(drop).unwrap());
        assert_eq!((pipelines(), engine.context.stats().kept_chains), (before, is_warmed.into()), "{mode:?}");
        engine.finish();
    }
}
