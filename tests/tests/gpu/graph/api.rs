//! What the graph's calls promise, and how they refuse mistakes.

use ash::vk;
use ppgraph::Access::*;
use ppgraph::PassKind::{Graphics, Transfer};
use ppgraph::{
    Access, Buffer, ChainDesc, Commands, Context, ErrorKind, Format, GraphDesc, GraphFrame, ImageDesc, Load,
    PassDesc, Picture, Resource, Stages, Subresources, Target, Usage, View,
};
use ppgraph_deferred::Gpu;
use ppgraph_player::Backend;
use ppgraph_tests::Rig;

use super::{checked_options, region, validated_gpu};

const PIXEL: ImageDesc = ImageDesc::new(1, 1, Format::Rgba8Unorm);
const CLEAR: Access = Color(Load::Clear);
const READ_BACK: u64 = 1;

struct Bench {
    context: Context,
    readback: Buffer,
    /// Those of the images that were read back last.
    serials: Vec<u64>,
    gpu: Gpu,
}

impl Bench {
    fn new() -> Self {
        let gpu = validated_gpu(16);
        // SAFETY: the fields are dropped in their order, and `pixels` records within `run`.
        let (context, readback) = unsafe { gpu.context(&checked_options()) }.unwrap();
        Self { context, readback, serials: Vec::new(), gpu }
    }

    fn graph(&mut self) -> GraphFrame<'_> {
        self.context.begin_graph(&GraphDesc::new([1280, 721])).unwrap()
    }

    /// Runs a graph, and returns the first pixel of each image that `declare` returns.
    fn pixels(&mut self, declare: impl FnOnce(&mut GraphFrame<'_>) -> Vec<Resource>) -> Vec<[u8; 4]> {
        let Self { context, readback, serials, gpu } = self;
        let mut graph = context.begin_graph(&GraphDesc::new([1, 1])).unwrap();
        let images = declare(&mut graph);
        let buffer = graph.import_buffer("readback", *readback, Gpu::READBACK, Gpu::READBACK).unwrap();
        let uses = Vec::from_iter(
            images.iter().map(|image| image.used(TransferRead)).chain([buffer.used(TransferWrite)]),
        );
        graph.add_pass(&PassDesc::new("read back", Transfer, READ_BACK, &uses)).unwrap();
        // SAFETY: the one pass that records anything has declared it all.
        unsafe {
            gpu.run(|commands| {
                Ok(graph.record(Commands::Vulkan(commands), |tag, _, handles| {
                    *serials = images.iter().map(|image| handles.vulkan_serial(*image)).collect();
                    for (index, image) in (0..).zip(&images).filter(|_| tag == READ_BACK) {
                        let (image, buffer) = (handles.vulkan_image(*image), handles.vulkan_buffer(buffer));
                        let regions = [region(Subresources::FIRST, 1, 4 * index)];
                        gpu.device().cmd_copy_image_to_buffer(
                            commands,
                            image,
                            vk::ImageLayout::TRANSFER_SRC_OPTIMAL,
                            buffer,
                            &regions,
                        );
                    }
                })?)
            })
        }
        .unwrap();
        context.retire(context.frame_number());
        gpu.read().unwrap().as_chunks().0[..images.len()].to_vec()
    }
}

fn clear(graph: &mut GraphFrame<'_>, images: &[Resource], clear_colors: &[[f32; 4]]) {
    let uses = Vec::from_iter(images.iter().map(|image| image.used(CLEAR)));
    graph.add_pass(&PassDesc { clear_colors, ..PassDesc::new("clear", Graphics, 0, &uses) }).unwrap();
}

#[track_caller]
fn assert_refused<T>(result: ppgraph::Result<T>, kind: ErrorKind, words: &[&str]) {
    let Err(error) = result else { panic!("it was accepted") };
    assert_eq!(error.kind(), kind, "{error}");
    assert!(words.iter().all(|word| error.to_string().contains(word)), "{error}");
}

#[test]
fn each_colour_attachment_has_its_own_clear_value() {
    let pixels = Bench::new().pixels(|graph| {
        let images = Vec::from_iter((0..3).map(|_| graph.add_image("image", PIXEL).unwrap()));
        clear(graph, &images, &[[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0]]);
        images
    });
    assert_eq!(pixels, [[255, 0, 0, 255], [0, 255, 0, 255], [0; 4]]);
}

#[test]
fn a_serial_stays_for_as_long_as_its_image() {
    let mut bench = Bench::new();
    let frame = |bench: &mut Bench, desc| {
        bench.pixels(|graph| {
            let images = ["one", "other"].map(|name| graph.add_image(name, desc).unwrap());
            clear(graph, &images, &[]);
            images.into()
        });
        bench.serials.clone()
    };
    let first = frame(&mut bench, PIXEL);
    assert_eq!(frame(&mut bench, PIXEL), first);
    let resized = frame(&mut bench, ImageDesc { width: 2, ..PIXEL });
    bench.context.trim().unwrap();
    let all = [vec![0], first, resized, frame(&mut bench, PIXEL)].concat();
    assert_eq!(std::collections::HashSet::<&u64>::from_iter(&all).len(), 7, "{all:?}");
}

#[test]
fn a_history_holds_what_was_last_written() {
    let mut bench = Bench::new();
    let frame = |bench: &mut Bench, desc, level: Option<u8>| {
        let pixels = bench.pixels(|graph| {
            let history = graph.add_history("trail", desc, Usage::COLOR | Usage::TRANSFER_SOURCE).unwrap();
            level.inspect(|&level| clear(graph, &[history.current], &[[f32::from(level) / 255.0; 4]]));
            history.previous.into_iter().collect()
        });
        pixels.first().map(|pixel| pixel[0])
    };
    assert_eq!(frame(&mut bench, PIXEL, Some(1)), None);
    assert_eq!(frame(&mut bench, PIXEL, Some(2)), Some(1));
    assert_eq!(frame(&mut bench, PIXEL, None), Some(2));

    let mut dropped = bench.graph();
    let history = dropped.add_history("trail", PIXEL, Usage::COLOR | Usage::TRANSFER_SOURCE).unwrap();
    clear(&mut dropped, &[history.current], &[]);
    assert_refused(
        dropped.add_history("trail", PIXEL, Usage::COLOR),
        ErrorKind::Graph,
        &["`trail`", "twice"],
    );
    dropped.compile().unwrap();

    assert_eq!(frame(&mut bench, PIXEL, Some(3)), Some(2));
    let resized = ImageDesc { width: 2, ..PIXEL };
    assert_eq!(frame(&mut bench, resized, Some(4)), None);
    bench.context.trim().unwrap();
    assert_eq!(frame(&mut bench, resized, None), None);
}

#[test]
fn one_tree_reads_what_another_wrote() {
    let mut bench = Bench::new();
    let invert = ppgraph::Effect::builtin("invert").unwrap().instance();
    let pixels = bench.pixels(|graph| {
        let images = Vec::from_iter((0..3).map(|_| graph.add_image("image", PIXEL).unwrap()));
        clear(graph, &images[..1], &[[1.0, 0.0, 0.0, 1.0]]);
        for (pair, opacity) in images.windows(2).zip([1.0, 0.2]) {
            let target = Target { clear_color: Some([0.0; 4]), ..Target::new(pair[1]) };
            let mut tree = graph.begin_tree(&target, &View::default(), &[]).unwrap();
            let desc = ChainDesc {
                effects: &[&invert],
                source: Some(Picture::new(pair[0].into())),
                ..Default::default()
            };
            tree.begin_chain(&desc, opacity).unwrap();
            tree.end_chain().unwrap();
            graph.end_tree().unwrap();
        }
        images
    });
    assert_eq!(pixels, [[255, 0, 0, 255], [0, 255, 255, 255], [51, 0, 0, 51]]);
    assert_eq!(bench.context.fusions().filter(|fusion| fusion.first == "invert").count(), 2);
}

#[test]
fn what_the_draws_of_a_tree_read_is_not_culled() {
    let mut bench = Bench::new();
    for declares in [true, false] {
        bench.pixels(|graph| {
            let [minimap, screen] = ["minimap", "screen"].map(|name| graph.add_image(name, PIXEL).unwrap());
            clear(graph, &[minimap], &[]);
            let reads = [minimap.used(Sampled(Stages::FRAGMENT_SHADER))];
            let target = Target { clear_color: Some([0.0; 4]), ..Target::new(screen) };
            let mut tree =
                graph.begin_tree(&target, &View::default(), &reads[..usize::from(declares)]).unwrap();
            tree.begin_chain(&ChainDesc::default(), 0.5).unwrap();
            tree.draw(0).unwrap();
            tree.end_chain().unwrap();
            graph.end_tree().unwrap();
            vec![screen]
        });
        let plan = bench.context.plan().unwrap();
        assert_eq!(plan.resources[0].usage.contains(Usage::SAMPLED), declares);
        assert_eq!(plan.steps.len(), 3 + usize::from(declares));
    }
}

#[test]
fn relative_sizes_round_up() {
    let mut bench = Bench::new();
    let mut graph = bench.graph();
    let sizes = [1.0, 0.5, 0.1, 1e-9]
        .map(|scale| graph.relative(scale, Format::R8Unorm))
        .map(|it| (it.width, it.height));
    assert_eq!(sizes, [(1280, 721), (640, 361), (128, 73), (1, 1)]);
    assert_refused(
        graph.add_image("odd", graph.relative(f32::NAN, Format::R8Unorm)),
        ErrorKind::Graph,
        &["`odd`", "empty"],
    );
}

#[test]
fn handles_of_other_graphs_are_stale() {
    let (mut bench, mut other) = (Bench::new(), Bench::new());
    let foreign = other.graph().add_image("foreign", PIXEL).unwrap();
    let mut graph = bench.graph();
    let old = graph.add_image("old", PIXEL).unwrap();
    let old_pass = graph.add_pass(&PassDesc::new("old", Graphics, 0, &[old.used(CLEAR)])).unwrap();

    let mut graph = bench.graph();
    let fresh = graph.add_image("fresh", PIXEL).unwrap();
    clear(&mut graph, &[fresh], &[]);
    for stale in [old, foreign, Resource::from_bits(0), Resource::from_bits(fresh.to_bits() + 1)] {
        let uses = [stale.used(CLEAR)];
        assert_refused(
            graph.add_pass(&PassDesc::new("late", Graphics, 0, &uses)),
            ErrorKind::InvalidHandle,
            &["`late`", "stale"],
        );
        assert_refused(
            graph.begin_tree(&Target::new(stale), &View::default(), &[]),
            ErrorKind::InvalidHandle,
            &["stale"],
        );
    }
    assert_refused(graph.vulkan_subpass(old_pass), ErrorKind::InvalidHandle, &["stale"]);
    let mut tree = graph.begin_tree(&Target::new(fresh), &View::default(), &[]).unwrap();
    let desc = ChainDesc { name: "echo", source: Some(Picture::new(old.into())), ..Default::default() };
    assert_refused(tree.begin_chain(&desc, 1.0), ErrorKind::InvalidHandle, &["`echo`", "stale"]);

    let released = bench.readback;
    bench.context.release_buffer(released).unwrap();
    for buffer in [released, other.readback] {
        let result = bench.graph().import_buffer("gone", buffer, Gpu::READBACK, Gpu::READBACK);
        assert_refused(result, ErrorKind::InvalidHandle, &["`gone`"]);
    }
}

#[test]
fn a_mistake_spoils_no_later_graph() {
    let mut bench = Bench::new();
    let readback = bench.readback;
    let mut graph = bench.graph();
    let image = graph.add_image("empty", PIXEL).unwrap();
    let buffer = graph.import_buffer("readback", readback, Gpu::READBACK, Gpu::READBACK).unwrap();
    assert_refused(
        graph.import_buffer("again", readback, Gpu::READBACK, Gpu::READBACK),
        ErrorKind::Graph,
        &["`again`", "already"],
    );
    let uses = [buffer.used(TransferRead)];
    assert_refused(
        graph.add_pass(&PassDesc::new("peek", Transfer, 0, &uses)),
        ErrorKind::Graph,
        &["`peek`", "`readback`"],
    );
    assert_refused(graph.end_tree(), ErrorKind::InvalidState, &["none is open"]);

    graph.begin_tree(&Target::new(image), &View::default(), &[]).unwrap();
    assert_refused(graph.add_image("inside", PIXEL), ErrorKind::InvalidState, &["still open"]);
    graph.end_tree().unwrap();
    assert_refused(graph.compile(), ErrorKind::Graph, &["`target`", "`empty`", "nothing has written"]);

    let pixels = bench.pixels(|graph| {
        let image = graph.add_image("white", PIXEL).unwrap();
        clear(graph, &[image], &[[1.0; 4]]);
        vec![image]
    });
    assert_eq!(pixels, [[255; 4]]);
}

#[test]
fn a_pass_and_a_tree_run_on_either_backend() {
    let invert = ppgraph::Effect::builtin("invert").unwrap().instance();
    for backend in [Backend::Vulkan, Backend::Gl] {
        let mut rig = Rig::new(backend, Default::default());
        rig.host.load([4, 4], &[]).unwrap();
        let result = rig.host.frame(&mut |recording| {
            let mut graph = recording.context.begin_graph(&GraphDesc::new([4, 4]))?;
            let target = graph.import_image("target", recording.target.color)?;
            let red = graph.add_image("red", graph.relative(0.5, Format::Rgba8Unorm))?;
            clear(&mut graph, &[red], &[[1.0, 0.0, 0.0, 1.0]]);
            let target = Target { clear_color: Some([0.0; 4]), ..Target::new(target) };
            let mut tree = graph.begin_tree(&target, &View::default(), &[])?;
            let source = Some(Picture::new(red.into()));
            tree.begin_chain(&ChainDesc { effects: &[&invert], source, ..Default::default() }, 1.0)?;
            tree.end_chain()?;
            graph.end_tree()?;
            // SAFETY: the host's commands are recording, and the callback records nothing.
            Ok(unsafe { graph.record(recording.commands, |_, _, _| ()) }?)
        });
        result.unwrap();
        let picture = rig.host.read().unwrap().into_straight();
        assert!(picture.pixels().all(|pixel| pixel.0 == [0, 255, 255, 255]), "{backend:?}: {picture:?}");
        rig.close();
    }
}
