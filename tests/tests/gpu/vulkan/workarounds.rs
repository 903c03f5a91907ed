//! Dedicated memory, for the drivers that need it.

use ppgraph::{Options, View, Workarounds};
use ppgraph_tests::engine::scenes::{Changing, Nested, RED, chain, effect, rect};
use ppgraph_tests::engine::{Engine, Mode, Paint, Setup};
use ppgraph_tests::spy::spy;

const DEDICATED: Workarounds = Workarounds::DEDICATED_IMAGES.union(Workarounds::DEDICATED_TRANSIENTS);

fn engine(workarounds_on: Workarounds, workarounds_off: Workarounds) -> Engine {
    let options = Options { workarounds_on, workarounds_off, ..Setup::default().options };
    Engine::new(&Setup { spied: true, options, ..Setup::default() })
}

/// Whether each allocation that holds images is dedicated.
fn dedications() -> Vec<bool> {
    spy(|spy| spy.memory.values().filter(|it| it.holds_images).map(|it| it.dedicated).collect())
}

#[test]
fn dedicated_images_give_the_same_pictures() {
    let (mut usual, mut dedicated) =
        (Engine::new(&Setup::default()), engine(DEDICATED, Workarounds::empty()));
    let scene = Changing::default();
    for (seed, mode) in (0..12).zip([Mode::Planned, Mode::Inline].into_iter().cycle()) {
        let expected = usual.render(mode, &|canvas| scene.draw(canvas, seed));
        dedicated.render(mode, &|canvas| scene.draw(canvas, seed)).assert_close(&expected, 0.0);
    }
    assert!(dedications().len() > 1 && !dedications().contains(&false));
}

#[test]
fn dedicated_memory_stays_bounded_while_sizes_change_and_still_when_they_do_not() {
    let options = Options { workarounds_on: DEDICATED, ..Options::default() };
    let mut engine = Engine::new(&Setup { spied: true, options, ..Setup::default() });
    let sepia = effect("sepia", "amount", 1.0);
    let frame = |engine: &mut Engine, side| {
        let all = rect(0, 0, side, side);
        let scene = |canvas: &mut ppgraph_tests::engine::Canvas<'_>| {
            canvas
                .chain(&chain(all, &[&sepia]), 0.5, |canvas| canvas.paint(Paint::new(rect(0, 0, 8, 8), RED)));
        };
        engine.frame(Mode::Planned, &View::default(), &scene).unwrap();
        engine.finish();
    };
    // Together their layers take over 400 MB.
    for side in (1024..2048).step_by(20) {
        engine.resize([side; 2]);
        frame(&mut engine, side);
        assert!(spy(|spy| spy.image_bytes()) < 128 << 20, "at {side}");
    }
    (0..2).for_each(|_| frame(&mut engine, 2044));
    let made = spy(|spy| spy.made);
    (0..4).for_each(|_| frame(&mut engine, 2044));
    assert_eq!(spy(|spy| spy.made), made);
}

#[test]
#[cfg(target_os = "linux")]
fn the_driver_decides_unless_the_host_does() {
    spy(|spy| spy.vendor = Some(0x10DE));
    for (off, expected) in [(Workarounds::empty(), true), (Workarounds::DEDICATED_IMAGES, false)] {
        let mut engine = engine(Workarounds::empty(), off);
        engine.render(Mode::Inline, &|canvas| Nested::default().draw(canvas));
        assert_eq!(engine.context.workarounds().contains(Workarounds::DEDICATED_IMAGES), expected);
        assert_eq!(dedications().contains(&true), expected);
    }
}
