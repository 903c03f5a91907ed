//! When a chain with an id is drawn anew, and when it is not.

use super::*;
use crate::chain::{Edge, FRAMES_UNTIL_KEPT, ParentState};
use crate::format::LayerFormat;

const NO_DRAWS: [u64; 0] = [];

fn still(id: u64) -> ChainDesc<'static> {
    ChainDesc { id, bounds: Some(cell(id as u16)), ..ChainDesc::default() }
}

/// A chain around one draw, whose tag is its id.
fn panel(frame: &mut Frame<'_>, desc: ChainDesc<'_>) {
    chain(frame, desc, |frame| frame.draw(desc.id).unwrap());
}

impl Host {
    /// Plays a frame until all that can be is kept, and gives the tags of the last one's draws.
    fn settle(&mut self, describe: impl Fn(&mut Frame<'_>)) -> Vec<u64> {
        (0..FRAMES_UNTIL_KEPT).map(|_| self.frame(&describe).unwrap()).last().unwrap()
    }
}

#[test]
fn still_panels_are_one_pass_and_one_draw() {
    let (shadow, mut host) = (effect("drop_shadow", "sigma", 3.0), Host::new(Optimizations::all()));
    let panels = |frame: &mut Frame<'_>| {
        (1..=200).for_each(|id| panel(frame, ChainDesc { effects: &[&shadow], ..still(id) }))
    };
    assert_eq!(host.settle(panels), NO_DRAWS);
    let stats = host.context.stats();
    assert_eq!((stats.render_passes, stats.draws, stats.kept_chains), (1, 1, 200));
    assert_eq!(stats.kept_bytes, 1024 * 1024 * 4);
    host.context.trim().unwrap();
    assert_eq!((host.context.stats().kept_bytes, host.backend().images.len()), (0, 1));
    assert_eq!(Host::new(Optimizations::all() - Optimizations::KEEP).settle(panels).len(), 200);
}

#[test]
fn what_comes_after_the_effects_reuses_the_result_and_all_else_draws_again() {
    let (sepia, paler, blur) =
        (effect("sepia", "amount", 1.0), effect("sepia", "amount", 0.5), effect("blur", "sigma", 2.0));
    let usual = ChainDesc { effects: &[&sepia], ..still(1) };
    let moved = |x: f32| ChainDesc { transform: Some([1.0, 0.0, 0.0, 1.0, x, 0.0]), ..usual };
    let floats = Some(LayerFormat::from(Format::Rgba16Float));
    for (number, (changed, is_reused)) in [
        (ChainDesc { blend: Blend::Overlay, ..usual }, true),
        (ChainDesc { clip: Some(Rect::new(80.0, 40.0, 9.0, 9.0)), ..usual }, true),
        (moved(300.0), true),
        (moved(0.5), false),
        // The screen's edge cuts it.
        (moved(-80.0), false),
        (ChainDesc { transform: Some([1.0, 0.0, 0.0, 1.01, 0.0, 0.0]), ..usual }, false),
        (ChainDesc { content_version: 1, ..usual }, false),
        (ChainDesc { bounds: Some(cell(2)), ..usual }, false),
        (ChainDesc { effects: &[&paler], ..usual }, false),
        (ChainDesc { effects: &[], ..usual }, false),
        (ChainDesc { edge: Some(Edge::Clamp), ..usual }, false),
        (ChainDesc { format: floats, ..usual }, false),
        (ChainDesc { backdrop: &[&blur], ..usual }, false),
        // One more effect starts from what the others made.
        (ChainDesc { effects: &[&sepia, &blur], ..usual }, true),
    ]
    .into_iter()
    .enumerate()
    {
        let mut host = Host::new(Optimizations::all());
        assert_eq!(host.settle(|frame| panel(frame, usual)), NO_DRAWS);
        assert_eq!(host.frame(|frame| panel(frame, changed)).unwrap().is_empty(), is_reused, "case {number}");
    }
}

#[test]
fn an_effect_that_keeps_changing_reuses_what_lies_before_it() {
    let (blur, mut sepia, mut host) =
        (effect("blur", "sigma", 9.0), effect("sepia", "amount", 0.0), Host::new(Optimizations::all()));
    for step in 0..10u8 {
        sepia.set("amount", &[f32::from(step) / 10.0]).unwrap();
        host.frame(|frame| panel(frame, ChainDesc { effects: &[&blur, &sepia], ..still(1) })).unwrap();
    }
    assert_eq!((host.context.stats().render_passes, host.context.stats().kept_chains), (1, 1));
}

#[test]
fn what_moves_with_the_time_or_its_history_is_not_kept_but_its_layer_is() {
    for (instance, passes) in [(effect("wave", "speed", 1.0), 1), (trail(), 2)] {
        let mut host = Host::new(Optimizations::all());
        for time in 1..10 {
            let mut frame = host
                .context
                .begin_frame(&host.target, &View { time: time.into(), ..View::default() })
                .unwrap();
            panel(&mut frame, ChainDesc { effects: &[&instance], ..still(1) });
            // SAFETY: the backend uses no commands.
            unsafe { frame.record(COMMANDS, |_, _| assert!(time < 5)) }.unwrap();
        }
        assert_eq!(host.context.stats().render_passes, passes);
        assert!(host.context.fusions().any(|fusion| fusion.first == instance.effect().name()));
    }
}

#[test]
fn a_parent_is_kept_only_while_all_inside_it_is_and_reuses_its_still_children() {
    let family = |parent_version: u64, child: ChainDesc<'static>| {
        move |frame: &mut Frame<'_>| {
            chain(frame, ChainDesc { content_version: parent_version, ..still(1) }, |frame| {
                frame.draw(1).unwrap();
                panel(frame, ChainDesc { bounds: Some(cell(1)), ..child });
            });
        }
    };
    for (parent_version, child, drawn) in [
        (0, still(2), vec![]),
        (1, still(2), vec![1]),
        (0, ChainDesc { blend: Blend::Add, ..still(2) }, vec![1]),
        (
            0,
            ChainDesc { transform: Some([1.0, 0.0, 0.0, 1.0, 0.0, 0.0]), content_version: 1, ..still(2) },
            vec![2, 1],
        ),
        (0, still(0), vec![0, 1]),
    ] {
        let mut host = Host::new(Optimizations::all());
        host.settle(family(0, still(2)));
        assert_eq!(host.frame(family(parent_version, child)).unwrap(), drawn);
    }
    assert_eq!(Host::new(Optimizations::all()).settle(family(0, still(0))), [0, 1]);
}

#[test]
fn what_always_changes_takes_no_memory() {
    let mut host = Host::new(Optimizations::all());
    for content_version in 0..20 {
        host.frame(|frame| panel(frame, ChainDesc { content_version, ..still(1) })).unwrap();
    }
    assert_eq!(host.backend().images.len(), 1);
}

#[test]
fn results_keep_within_the_budget_and_the_old_make_way() {
    let kept_budget = 256 * 256 * 4;
    let mut host = Host::with(Options { kept_budget, ..Options::default() });
    let wide = |id| {
        move |frame: &mut Frame<'_>| {
            panel(frame, ChainDesc { bounds: Some(Rect::new(0.0, 0.0, 200.0, 200.0)), ..still(id) })
        }
    };
    assert_eq!(host.settle(wide(1)), NO_DRAWS);
    assert_eq!(host.settle(wide(2)), [2]);
    assert_eq!((0..8).map(|_| host.settle(wide(2))).last().unwrap(), NO_DRAWS);
    assert_eq!(host.context.stats().kept_bytes, kept_budget);
    (0..900).for_each(|_| drop(host.frame(|_| {})));
    assert_eq!(host.context.stats().kept_bytes, 0);
}

#[test]
fn a_frame_that_fails_or_is_discarded_keeps_nothing() {
    let (mut host, describe) =
        (Host::new(Optimizations::all()), |frame: &mut Frame<'_>| panel(frame, still(1)));
    for _ in 0..FRAMES_UNTIL_KEPT {
        host.backend().failures = 1;
        host.frame(describe).unwrap_err();
        describe(&mut host.context.begin_frame(&host.target, &View::default()).unwrap());
    }
    assert_eq!([(); 2].map(|()| host.frame(describe).unwrap()), [vec![1], vec![]]);
}

#[test]
fn two_chains_with_one_id_are_both_named() {
    Host::new(Optimizations::all())
        .frame(|frame| {
            panel(frame, ChainDesc { name: "menu", ..still(7) });
            frame.begin_chain(&still(7), 1.0).unwrap();
            let error = frame.end_chain().unwrap_err().to_string();
            assert_eq!(error, "chain 2: it has the id 7, and so has chain `menu` of this frame");
        })
        .unwrap();
}

#[test]
fn an_inline_host_is_told_to_skip_and_is_refused_a_chain_that_it_has_not_owned_up_to() {
    let (shadow, mut host) = (effect("drop_shadow", "sigma", 3.0), Host::new(Optimizations::all()));
    let mut play = |has_child: bool| {
        let mut frame = host.begin_inline_frame();
        frame.begin_chain(&ChainDesc { effects: &[&shadow], ..still(1) }, 1.0).unwrap();
        let is_kept = frame.is_kept();
        assert_eq!(frame.layer().scissor == PixelRect::default(), is_kept);
        if has_child {
            frame.begin_chain(&still(2), 1.0).and_then(|()| frame.end_chain()).unwrap();
        }
        let ended = frame.end_chain().map_err(|error| error.kind());
        frame.end().unwrap();
        (is_kept, ended, host.context.stats().render_passes == 1)
    };
    assert_eq!((0..FRAMES_UNTIL_KEPT).map(|_| play(false)).last(), Some((true, Ok(()), true)));
    assert_eq!(play(true), (true, Err(ErrorKind::InvalidState), true));
    assert!((0..10).all(|_| play(true) == (false, Ok(()), false)));
}

/// The quads of a frame, with their uniforms.
fn quads(host: &Host) -> Vec<(crate::draw::PipelineState, [u8; 2], Vec<f32>)> {
    let draws = &host.context.engine.output.draws;
    let of = |run: &crate::draw::Run| {
        let state = draws.pipelines[run.pipeline as usize].state;
        let quads = draws.floats_of(run).chunks(run.stride as usize);
        Vec::from_iter(quads.map(|floats| (state, run.stencil, floats.to_vec())))
    };
    draws.runs.iter().flat_map(of).collect()
}

#[test]
fn a_still_chain_is_not_laid_out_and_is_drawn_as_if_it_were() {
    let (sepia, paler) = (effect("sepia", "amount", 1.0), effect("sepia", "amount", 0.5));
    let usual = ChainDesc { effects: &[&sepia], ..still(1) };
    let scissor = Some(PixelRect::new(80, 40, 9, 9));
    let changes: [&dyn Fn(&mut Frame<'_>); 9] = [
        &|frame| panel(frame, usual),
        &|frame| panel(frame, ChainDesc { transform: Some([1.0, 0.0, 0.0, 1.0, 9.0, 0.0]), ..usual }),
        &|frame| panel(frame, ChainDesc { blend: Blend::Add, ..usual }),
        &|frame| panel(frame, ChainDesc { clip_radius: [3.0; 4], ..usual }),
        &|frame| panel(frame, ChainDesc { parent: ParentState { scissor, ..usual.parent }, ..usual }),
        &|frame| panel(frame, ChainDesc { effects: &[&paler], ..usual }),
        &|frame| panel(frame, ChainDesc { content_version: 1, ..usual }),
        &|frame| frame.begin_chain(&usual, 0.5).and_then(|()| frame.end_chain()).unwrap(),
        // Its own draws are wanted after all, on either side of the chain inside.
        &|frame| {
            chain(frame, usual, |frame| {
                frame.draw(7).unwrap();
                panel(frame, ChainDesc { id: 0, ..still(1) });
                frame.draw(8).unwrap();
            });
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        // One has only just begun to draw from its kept result, and the other has long been still.
        let [expected, got] = [0, 3].map(|more| {
            let mut host = Host::new(Optimizations::all());
            host.settle(|frame| panel(frame, usual));
            (0..more).for_each(|_| _ = host.frame(|frame| panel(frame, usual)).unwrap());
            assert_eq!(
                host.context.engine.tree.is_kept(1),
                more == 0,
                "only a chain that is laid out has a template"
            );
            (host.frame(change).unwrap(), quads(&host), host.context.stats().kept_chains)
        });
        assert_eq!(got, expected, "case {number}");
    }
}

#[test]
fn a_second_chain_with_the_id_of_a_still_one_is_refused() {
    let mut host = Host::new(Optimizations::all());
    (0..2).for_each(|_| _ = host.settle(|frame| panel(frame, ChainDesc { name: "first", ..still(1) })));
    let described = host.frame(|frame| {
        panel(frame, ChainDesc { name: "first", ..still(1) });
        frame.begin_chain(&ChainDesc { name: "second", ..still(1) }, 1.0).unwrap();
        let error = frame.end_chain().unwrap_err().to_string();
        assert!(error.contains("first") && error.contains("second"), "{error}");
    });
    assert_eq!(described.unwrap(), NO_DRAWS);
}
