//! A graph that repeats parts of the last one is just what it would be if it were declared alone.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

use super::*;
use crate::context::{GraphFrame, PassDesc, Resource, Use};
use crate::graph::{Access, Load, PassKind, Plan, Queue, ResourceOptions, Stages};

/// One call of a graph's. Resources are named by how many were declared before them.
#[derive(Clone, Debug)]
enum Line {
    Image { name: &'static str, desc: ImageDesc, depth: u32 },
    Buffer(u64),
    Target(State),
    History,
    Pass { desc: PassDesc<'static>, uses: Vec<(usize, Access)> },
    Tree,
    Compile,
}

fn random_line(rng: &mut Rng) -> Line {
    let name = ["a", "b"][rng.usize(..2)];
    match rng.u32(..24) {
        0..8 => {
            let format = [Format::Rgba8Unorm, Format::Rgba16Float, Format::R32Uint][rng.usize(..3)];
            Line::Image {
                name,
                desc: ImageDesc::new(8 << u32::from(rng.u32(..6) == 0), 8, format),
                depth: u32::from(rng.u32(..8) == 0),
            }
        }
        8 => Line::Buffer(rng.u64(1..3)),
        9 => Line::Target([State::UNDEFINED, State::COLOR][rng.usize(..2)]),
        10 => Line::History,
        11 => Line::Tree,
        12 => Line::Compile,
        _ => {
            let accesses = [
                Access::Color(Load::Clear),
                Access::Color(Load::Discard),
                Access::StorageWrite(Stages::ALL_COMMANDS),
            ];
            let uses = Vec::from_iter(
                (0..rng.usize(..3)).map(|number| (2 * rng.usize(..2) + number, accesses[rng.usize(..3)])),
            );
            let mut desc = PassDesc { keep: true, ..PassDesc::new(name, PassKind::Graphics, 0, &[]) };
            change_pass(&mut desc, rng);
            Line::Pass { desc, uses }
        }
    }
}

fn change_pass(desc: &mut PassDesc<'static>, rng: &mut Rng) {
    match rng.u32(..16) {
        0 => desc.keep ^= true,
        1 => desc.name = ["a", "b", "c"][rng.usize(..3)],
        2 => desc.area = rng.bool().then(|| [rng.u32(1..4); 2]),
        3 => desc.clear_colors = [&[][..], &[[1.0; 4]], &[[-0.0; 4], [0.5; 4]]][rng.usize(..3)],
        4 => desc.clear_integers = if rng.bool() { &[[7; 4]] } else { &[] },
        5 => desc.clear_depth = (rng.u8(..3).into(), rng.u8(..2)),
        6 => desc.secondaries ^= true,
        7 => desc.multiview ^= true,
        8 => desc.kind = if rng.bool() { PassKind::Compute } else { PassKind::Graphics },
        9 => desc.queue = if rng.bool() { Queue::Second } else { Queue::First },
        _ => {}
    }
}

fn change(lines: &mut Vec<Line>, rng: &mut Rng) {
    let index = rng.usize(..lines.len());
    match (rng.u32(..8), &mut lines[index]) {
        (0, _) if index > 3 => drop(lines.remove(index)),
        (1, _) => lines.insert(index, random_line(rng)),
        (2, line) => *line = random_line(rng),
        (3, Line::Pass { uses, .. }) => uses.reverse(),
        (4, Line::Pass { uses, .. }) => uses.iter_mut().for_each(|used| used.0 ^= 2),
        (_, Line::Pass { desc, .. }) => change_pass(desc, rng),
        (5, Line::Image { desc, .. }) => desc.width ^= 24,
        (6, Line::Image { name, .. }) => *name = "c",
        _ => {}
    }
}

/// Declares a line, and tells what came of it.
fn declare(
    graph: &mut GraphFrame<'_>,
    line: &Line,
    tag: u64,
    target: Attachment,
    resources: &mut Vec<Resource>,
) -> crate::Result<()> {
    let resource = match *line {
        Line::Image { name, desc, depth } => {
            graph.add_image_with(name, desc, ResourceOptions { depth, ..Default::default() })?
        }
        Line::Buffer(size) => graph.add_buffer("buffer", size)?,
        Line::Target(before) => graph.import_image("target", Attachment { before, ..target })?,
        Line::History => {
            graph.add_history("history", ImageDesc::new(8, 8, Format::Rgba8Unorm), Usage::COLOR)?.current
        }
        Line::Pass { desc, ref uses } => {
            // One that is not declared yet has the handle that it will have.
            let first = resources.first().map_or(0, |first| first.to_bits());
            let handle = |index: usize| {
                resources.get(index).copied().unwrap_or(Resource::from_bits(first + index as u64))
            };
            let uses: Vec<Use> = uses.iter().map(|&(index, access)| handle(index).used(access)).collect();
            return graph.add_pass(&PassDesc { tag, uses: &uses, ..desc }).map(drop);
        }
        Line::Tree => {
            let Some(&image) = resources.first() else { return Ok(()) };
            let cleared = Target { clear_color: Some([0.0; 4]), ..Target::new(image) };
            graph.begin_tree(&cleared, &View::default(), &[])?.draw(tag)?;
            return graph.end_tree();
        }
        Line::Compile => return graph.compile().map(drop),
    };
    resources.push(resource);
    Ok(())
}

/// Plays a graph, and gives all that can be seen of it, and how many of its passes might have been repeats.
fn play(host: &mut Host, lines: &[Line], side: u32, first_tag: u64, records: bool) -> (String, u32) {
    let mut graph = host.context.begin_graph(&GraphDesc::new([side; 2])).unwrap();
    let (mut resources, mut results, mut calls, mut offers) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for (tag, line) in (first_tag..).zip(lines) {
        if matches!(line, Line::Pass { .. }) {
            graph.repeat_pass(0, |_, _| {
                offers += 1;
                false
            });
        }
        results.push(declare(&mut graph, line, tag, host.target.color, &mut resources));
    }
    if records {
        // SAFETY: the backend uses no commands.
        results.push(unsafe { graph.record(COMMANDS, |tag, layer, _| calls.push((tag, *layer))) });
    }
    let engine = &host.context.engine;
    let recorded = engine.plan.as_ref().map(|plan| {
        (Plan { id: Default::default(), ..Plan::clone(plan) }, &engine.output.graph, &engine.output.draws)
    });
    (format!("{results:?} {calls:?} {recorded:?}"), offers)
}

#[test]
fn repeats_change_nothing() {
    let (mut offers, mut recorded) = (0, 0);
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let options = Options { labels: seed % 2 == 0, ..Options::default() };
        let [mut repeating, mut forgetful] = [(); 2].map(|()| Host::with(options));
        let image = Line::Image { name: "a", desc: ImageDesc::new(8, 8, Format::Rgba8Unorm), depth: 0 };
        let mut lines = vec![image; 4];
        lines.extend((0..6).map(|_| random_line(&mut rng)));
        for frame in 0..40 {
            if rng.bool() {
                change(&mut lines, &mut rng);
            }
            let (side, records, is_planned) =
                (8 << u32::from(rng.u32(..16) == 0), rng.u32(..12) > 0, rng.u32(..16) == 0);
            forgetful.context.engine.output.is_hosts_graph = false;
            let [got, want] = [&mut repeating, &mut forgetful].map(|host| {
                if is_planned {
                    host.frame(|frame| frame.draw(0).unwrap()).unwrap();
                }
                play(host, &lines, side, 100 * frame, records)
            });
            assert_eq!((&got.0, 0), (&want.0, want.1), "seed {seed}, frame {frame}: {lines:#?}");
            offers += got.1;
            recorded += u32::from(repeating.context.plan().is_some());
        }
    }
    assert!(
        offers > 1500 && recorded > 1500,
        "{offers} passes could be repeated, and {recorded} graphs were recorded"
    );
}

#[test]
fn a_panic_in_a_callback_leaves_nothing_to_repeat() {
    let desc = PassDesc { keep: true, ..PassDesc::new("a", PassKind::Compute, 0, &[]) };
    let (mut host, lines) = (Host::new(Optimizations::all()), [Line::Pass { desc, uses: Vec::new() }]);
    let expected = play(&mut host, &lines, 8, 5, true);
    let mut graph = host.context.begin_graph(&GraphDesc::new([8; 2])).unwrap();
    graph.add_pass(&desc).unwrap();
    // SAFETY: the backend uses no commands.
    catch_unwind(AssertUnwindSafe(|| unsafe { graph.record(COMMANDS, |_, _, _| panic!("the host's")) }))
        .unwrap_err();
    assert_eq!(play(&mut host, &lines, 8, 5, true), expected);
}
