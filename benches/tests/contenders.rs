//! A comparison is worth something only if its contenders draw the same picture, validly.

use ppgraph_benches::{FrameCost, with_contender};
use ppgraph_player::{Assets, HostOptions, Scene};
// A process for each test: see `HeadlessOptions::validate`.
use test_fork::test;

/// The fourth frame, by which each command buffer has been used again.
fn picture(kind: &str, subject: &str) -> Vec<u8> {
    let options = HostOptions { validate: true, ..HostOptions::default() };
    with_contender(kind, subject, &options, |contender| {
        (0..4).try_for_each(|_| contender.frame())?;
        contender.picture()
    })
    .unwrap()
}

#[test]
fn the_floor_and_the_graph_run_every_pass() {
    let turned = |pixel: [u8; 4]| (0..5).fold(pixel, |[r, g, b, a], _| [g, b, 255 - r, a]);
    let wanted: Vec<_> = ppgraph_player::bench::card().0.pixels().flat_map(|pixel| turned(pixel.0)).collect();
    for kind in ["floor", "graph", "fresh-graph"] {
        assert!(picture(kind, "5") == wanted, "{kind}");
    }
}

#[test]
fn a_target_per_effect_draws_what_the_library_does() {
    let (ours, theirs) = (picture("play", "color-stack"), picture("full-screen", "color-stack"));
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().zip(&theirs).all(|(a, b)| a.abs_diff(*b) <= 3));
}

#[test]
fn frames_that_are_only_recorded_have_no_picture() {
    for (kind, subject) in [("record", "sprites-10"), ("record-inline", "sprites-10"), ("record-graph", "10")]
    {
        let read = with_contender(kind, subject, &HostOptions::default(), |contender| {
            ppgraph_harness::warm_up(contender)?;
            Ok(contender.picture())
        });
        assert!(read.unwrap().is_err(), "{kind}");
    }
}

#[test]
fn a_frame_costs_the_area_of_its_passes() {
    let cost = |node: &str| {
        let json = format!(r#"{{"size": [256, 128], "nodes": [{node}]}}"#);
        FrameCost::of(Scene::parse(json.as_bytes(), "".as_ref(), &mut Assets::default()).unwrap()).unwrap()
    };
    let sprite = r#"{"type": "sprite", "rect": [0, 0, 256, 128]}"#;
    assert_eq!(cost(sprite), FrameCost { passes: 1, draws: 0, screens: 1.0 });
    let faded = format!(r#"{{"type": "chain", "bounds": "frame", "opacity": 0.5, "nodes": [{sprite}]}}"#);
    assert_eq!(cost(&faded), FrameCost { passes: 2, draws: 1, screens: 2.0 });
}
