//! The stages that a use may name, what a callback may look up, and states that are left at their default.

use std::rc::Rc;

use ash::vk::{self, Handle};
use ppgraph::Access::*;
use ppgraph::PassKind::{Compute, Graphics};
use ppgraph::{
    Attachment, Commands, Format, GraphDesc, GraphFrame, Handles, ImageDesc, Layout, Load, PassDesc,
    PassKind, Stages, State, Target, Usage, Use, View,
};
use ppgraph_tests::engine::scenes::{RED, rect};
use ppgraph_tests::engine::{Engine, Mode, Paint, Setup, Surface};

const PIXEL: ImageDesc = ImageDesc::new(1, 1, Format::Rgba8Unorm);

/// Runs a graph under validation. Its callbacks get what `declare` returns, and record nothing.
fn run<T>(
    engine: &mut Engine,
    declare: impl FnOnce(&mut GraphFrame<'_>) -> T,
    mut callback: impl FnMut(u64, &Handles, &T),
) {
    engine.record(|recording| {
        let mut graph = recording.context.begin_graph(&GraphDesc::new([1, 1])).unwrap();
        let (declared, commands) = (declare(&mut graph), Commands::Vulkan(recording.commands));
        // SAFETY: the commands are recording.
        unsafe { graph.record(commands, |tag, _, handles| callback(tag, handles, &declared)) }.unwrap();
    });
    engine.finish();
}

fn keep(graph: &mut GraphFrame<'_>, kind: PassKind, tag: u64, uses: &[Use]) {
    graph.add_pass(&PassDesc { keep: true, ..PassDesc::new("pass", kind, tag, uses) }).unwrap();
}

#[test]
fn a_use_may_name_more_stages_than_its_pass_has() {
    let shaders = Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER | Stages::COMPUTE_SHADER;
    let mut engine = Engine::new(&Setup::default());
    for stages in [Stages::ALL_COMMANDS, shaders] {
        let declare = |graph: &mut GraphFrame<'_>| {
            let [data, drawn] = ["data", "drawn"].map(|name| graph.add_image(name, PIXEL).unwrap());
            keep(graph, Compute, 0, &[data.used(StorageWrite(stages))]);
            keep(graph, Graphics, 1, &[data.used(Sampled(stages)), drawn.used(Color(Load::Clear))]);
        };
        run(&mut engine, declare, |_, _, ()| {});
        let plan = engine.context.plan().unwrap();
        let mut transitions = plan.steps.iter().flat_map(|step| step.transitions());
        let read = transitions.find(|it| it.to.layout == Layout::ShaderRead).unwrap();
        assert_eq!([read.from.scope.stages, read.to.scope.stages], [stages; 2]);
    }
}

#[test]
fn there_is_no_handle_for_what_no_pass_uses_in_that_way() {
    let mut engine = Engine::new(&Setup::default());
    let screen = engine.screen.target.color;
    let declare = |graph: &mut GraphFrame<'_>| {
        let stored = graph.add_image("stored", PIXEL).unwrap();
        keep(graph, Compute, 0, &[stored.used(StorageWrite(Stages::COMPUTE_SHADER))]);
        (stored, graph.import_image("unused", screen).unwrap())
    };
    for _ in 0..2 {
        let mut nulls = Vec::new();
        run(&mut engine, declare, |_, handles, &(stored, unused)| {
            let accesses = [StorageWrite, Sampled].map(|access| access(Stages::COMPUTE_SHADER));
            nulls.extend(accesses.map(|access| handles.vulkan_view(&stored.used(access)).0.is_null()));
            nulls.extend([
                handles.vulkan_image(unused) == vk::Image::null(),
                handles.vulkan_serial(unused) == 0,
            ]);
        });
        assert_eq!(nulls, [false, true, true, true]);
    }
}

#[test]
fn an_import_whose_after_is_left_at_its_default_is_kept() {
    let mut engine = Engine::new(&Setup::default());
    let [attachment, storage] = [Usage::COLOR | Usage::STORAGE, Usage::STORAGE].map(|usage| {
        let surface = Surface::new(&engine.gpu, PIXEL, usage);
        // SAFETY: the image is as described, and each graph has run before the next step.
        (unsafe { engine.context.import_vulkan_image(&surface.info) }.unwrap(), surface)
    });
    let (unsaid, general) = (State::default(), State { layout: Layout::General, ..State::UNDEFINED });
    for (image, before, after, left) in [
        (attachment.0, unsaid, unsaid, Some(Layout::Color)),
        (storage.0, State::UNDEFINED, unsaid, Some(Layout::General)),
        (attachment.0, State::UNDEFINED, general, Some(Layout::General)),
        (attachment.0, general, unsaid, Some(Layout::General)),
        (attachment.0, general, State::UNDEFINED, None),
    ] {
        let declare = |graph: &mut GraphFrame<'_>| {
            let image = graph.import_image("image", Attachment { image, before, after }).unwrap();
            let uses = [image.used(StorageWrite(Stages::COMPUTE_SHADER))];
            graph.add_pass(&PassDesc::new("writer", Compute, 0, &uses)).unwrap();
        };
        let mut ran = false;
        run(&mut engine, declare, |_, _, ()| ran = true);
        let plan = engine.context.plan().unwrap();
        let transitions =
            plan.steps.iter().flat_map(|step| step.transitions()).chain(plan.exit_transitions());
        assert_eq!(ran, left.is_some(), "{before:?} to {after:?}");
        assert_eq!(transitions.last().map(|last| last.to.layout), left, "{before:?} to {after:?}");
    }
}

#[test]
fn a_target_whose_states_are_left_at_their_default_is_waited_for_and_stored() {
    let mut engine = Engine::new(&Setup { options: Default::default(), ..Setup::default() });
    let screen = engine.screen.target;
    let with = |before, after| Attachment { before, after, ..screen.color };
    let unsaid = Target { color: with(State::default(), State::default()), ..screen };
    let resumed = Target::new(with(State::COLOR, screen.color.after));
    for mode in Mode::BOTH {
        engine.record(|recording| {
            for _ in 0..2 {
                let red = Paint::new(rect(0, 0, 64, 64), RED);
                recording.frame_to(unsaid, mode, &View::default(), &|canvas| canvas.paint(red)).unwrap();
                assert!(recording.context.stats().stored_bytes > 0);
            }
            recording.frame_to(resumed, mode, &View::default(), &|_| {}).unwrap();
        });
        engine.read(&Rc::clone(&engine.screen)).assert_at(1, 1, [255, 0, 0]);
    }
}
