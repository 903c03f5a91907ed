//! What a context asks of its backend, with no GPU.

#![allow(unsafe_code)]

mod keeping;
mod repeats;

use super::api::{Context, FrameState};
use super::options::Options;
use super::target::{Attachment, Target};
use crate::backend::{Call, Commands, Device, Recording};
use crate::chain::{Blend, ChainDesc, Images, Optimizations, View};
use crate::context::{Frame, GraphDesc, InlineFrame};
use crate::draw::ImageKey;
use crate::effect::{Effect, EffectDesc, Input, Instance, StageDesc, builtin_shader};
use crate::error::ErrorKind;
use crate::format::Format;
use crate::geometry::{PixelRect, Rect};
use crate::graph::{ImageDesc, State, Usage};

#[cfg(feature = "vulkan")]
const COMMANDS: Commands = Commands::Vulkan(ash::vk::CommandBuffer::null());
#[cfg(not(feature = "vulkan"))]
const COMMANDS: Commands = Commands::Gl;

struct Host {
    context: Context,
    target: Target,
}

impl Host {
    fn new(optimizations: Optimizations) -> Self {
        Self::with(Options { optimizations, ..Options::default() })
    }

    fn with(options: Options) -> Self {
        let mut backend = Recording::default();
        let usage = Usage::COLOR | Usage::TRANSFER_SOURCE;
        let key = backend
            .create_image(&ImageDesc::new(1280, 720, Format::Rgba8Unorm), usage, Default::default(), "")
            .unwrap();
        let context = Context::new(Box::new(backend), &Options { verify: true, ..options });
        let color = Attachment {
            image: context.engine.store.handle(key),
            before: State::UNDEFINED,
            after: State::COLOR,
        };
        Self { context, target: Target { clear_color: Some([0.0; 4]), ..Target::new(color) } }
    }

    fn backend(&mut self) -> &mut Recording {
        self.context.engine.backend().unwrap()
    }

    /// Records a planned frame, and gives the tags of the host's draws in the order of their calls.
    fn frame(&mut self, describe: impl FnOnce(&mut Frame<'_>)) -> crate::Result<Vec<u64>> {
        let (mut frame, mut tags) = (self.context.begin_frame(&self.target, &View::default())?, Vec::new());
        describe(&mut frame);
        // SAFETY: the backend uses no commands.
        unsafe { frame.record(COMMANDS, |tag, _| tags.push(tag)) }.map(|()| tags)
    }

    /// The render passes and the library's draws of a planned frame.
    fn cost(&mut self, describe: impl FnOnce(&mut Frame<'_>)) -> (u32, u32) {
        self.frame(describe).unwrap();
        (self.context.stats().render_passes, self.context.stats().draws)
    }

    /// The image that the next frame would read as an instance's history.
    fn history(&self, instance: &Instance) -> Option<ImageKey> {
        self.context.engine.store.history(instance.identity.as_ref()?, 0).map(|history| history.key)
    }

    fn begin_inline_frame(&mut self) -> InlineFrame<'_> {
        // SAFETY: the backend uses no commands.
        unsafe { self.context.begin_inline_frame(&self.target, &View::default(), COMMANDS) }.unwrap()
    }

    /// Adds a chain to the open inline frame. So many graphs fail as it ends.
    fn inline_chain(&mut self, desc: &ChainDesc<'_>, failures: u32) -> crate::Result<()> {
        self.context.inline_frame()?.begin_chain(desc, 0.5)?;
        self.backend().failures = failures;
        self.context.inline_frame()?.end_chain()
    }

    fn pass_areas(&mut self, name: &str) -> Vec<PixelRect> {
        let area = |call: &Call| {
            if let Call::BeginPass(pass, area) = call { (pass == name).then_some(*area) } else { None }
        };
        self.backend().calls.iter().filter_map(area).collect()
    }
}

fn effect(name: &str, parameter: &str, value: f32) -> Instance {
    let mut instance = Effect::builtin(name).unwrap().instance();
    instance.set(parameter, &[value]).unwrap();
    instance
}

/// An effect that reads its history.
fn trail() -> Instance {
    let stage = StageDesc::shader(builtin_shader("mask").unwrap()).reading("mask", Input::History(0));
    Effect::new(&EffectDesc { stages: vec![stage], ..EffectDesc::default() }).unwrap().instance()
}

/// One of a grid of squares that are a pixel apart.
fn cell(index: u16) -> Rect {
    Rect::new(f32::from(index % 20) * 41.0 + 30.0, f32::from(index / 20) * 41.0 + 30.0, 40.0, 40.0)
}

fn chain(frame: &mut Frame<'_>, desc: ChainDesc<'_>, inside: impl FnOnce(&mut Frame<'_>)) {
    frame.begin_chain(&desc, 0.5).unwrap();
    inside(frame);
    frame.end_chain().unwrap();
}

/// A chain around one draw.
fn sprite(frame: &mut Frame<'_>, desc: ChainDesc<'_>, bounds: Rect) {
    chain(frame, ChainDesc { bounds: Some(bounds), ..desc }, |frame| frame.draw(0).unwrap());
}

const OVERLAY: fn() -> ChainDesc<'static> = || ChainDesc { blend: Blend::Overlay, ..ChainDesc::default() };

#[test]
fn backdrops_that_do_not_overlap_share_one_split_even_with_bounded_draws_between() {
    let blur = effect("blur", "sigma", 2.0);
    let frosted = ChainDesc { backdrop: &[&blur], ..ChainDesc::default() };
    let panels = |count: u16, bounded: bool| {
        move |frame: &mut Frame<'_>| {
            for bounds in (0..count).map(cell) {
                let draw = |frame: &mut Frame<'_>| {
                    if bounded { frame.draw_within(1, bounds) } else { frame.draw(1) }
                };
                draw(frame).unwrap();
                sprite(frame, frosted, bounds);
                draw(frame).unwrap();
            }
        }
    };
    let mut host = Host::new(Optimizations::all());
    let one = host.cost(panels(1, true));
    assert_eq!(one, (4, 3));
    assert_eq!(host.cost(panels(200, true)), one);
    // A draw with no bounds may be under any of them.
    assert_eq!(host.cost(panels(10, false)).0, 1 + 10 * 3);
    assert_eq!(Host::new(Optimizations::all() - Optimizations::REORDER).cost(panels(10, true)).0, 1 + 10 * 3);
}

#[test]
fn splits_grow_with_the_depth_of_overlap() {
    let mut host = Host::new(Optimizations::all());
    for depth in 1..4 {
        host.frame(|frame| (0..100 * depth).for_each(|index| sprite(frame, OVERLAY(), cell(index / depth))))
            .unwrap();
        assert_eq!(host.pass_areas("target").len(), 1 + usize::from(depth));
    }
}

#[test]
fn layers_that_their_children_read_share_their_splits() {
    let cards = |count: u16| {
        move |frame: &mut Frame<'_>| {
            for bounds in (0..count).map(cell) {
                chain(frame, ChainDesc { bounds: Some(bounds), ..ChainDesc::default() }, |frame| {
                    frame.draw(0).unwrap();
                    sprite(frame, OVERLAY(), bounds);
                });
            }
        }
    };
    let mut host = Host::new(Optimizations::all());
    assert_eq!([1, 200].map(|count| host.cost(cards(count))), [(4, 2); 2]);
}

#[test]
fn a_resumed_pass_covers_what_it_draws_and_so_do_the_scissors_in_it() {
    let mut host = Host::new(Optimizations::all());
    let mut frame = host.context.begin_frame(&host.target, &View::default()).unwrap();
    sprite(&mut frame, OVERLAY(), Rect::new(100.0, 50.0, 20.0, 30.0));
    frame.draw_within(7, Rect::new(110.0, 60.0, 40.5, 5.0)).unwrap();
    let mut scissors = Vec::new();
    // SAFETY: the backend uses no commands.
    unsafe { frame.record(COMMANDS, |tag, layer| scissors.extend((tag == 7).then_some(layer.scissor))) }
        .unwrap();
    let drawn = PixelRect::new(100, 50, 51, 30);
    assert_eq!(host.pass_areas("target"), [PixelRect::new(0, 0, 1280, 720), drawn]);
    assert_eq!(scissors, [drawn]);
}

#[test]
fn chains_that_alternate_are_a_draw_for_each_program() {
    let (sepia, invert) = (effect("sepia", "amount", 0.5), effect("invert", "amount", 0.5));
    let crowd = |frame: &mut Frame<'_>| {
        for index in 0..300 {
            let blend = if index % 3 == 2 { Blend::Multiply } else { Blend::Normal };
            let effects = [[&sepia, &invert, &sepia][usize::from(index % 3)]];
            sprite(frame, ChainDesc { effects: &effects, blend, ..ChainDesc::default() }, cell(index));
        }
    };
    assert_eq!(Host::new(Optimizations::all()).cost(crowd), (2, 4));
    assert_eq!(Host::new(Optimizations::all() - Optimizations::REORDER).cost(crowd), (2, 400));
}

#[test]
fn draws_keep_their_order_unless_their_bounds_are_apart_and_unseen_ones_are_not_called() {
    let mut host = Host::new(Optimizations::all());
    let tags = host.frame(|frame| {
        frame.draw(1).unwrap();
        sprite(frame, OVERLAY(), cell(0));
        frame.draw_within(2, cell(0)).unwrap();
        frame.draw_within(3, cell(1)).unwrap();
        frame.draw_within(4, Rect::new(-50.0, 0.0, 50.0, 50.0)).unwrap();
        frame.draw(5).unwrap();
        let error = frame.draw_within(6, Rect::new(0.0, 0.0, f32::NAN, 1.0)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    });
    assert_eq!(tags.unwrap(), [1, 3, 0, 2, 5]);
}

#[test]
fn an_inline_chain_switches_to_its_layer_and_back_even_if_its_end_fails() {
    let mut host = Host::new(Optimizations::all());
    let desc = ChainDesc { bounds: Some(cell(0)), name: "hero", ..ChainDesc::default() };
    for failures in [0, 1] {
        // SAFETY: the backend uses no commands.
        let mut frame =
            unsafe { host.context.begin_inline_frame(&host.target, &View::default(), COMMANDS) }.unwrap();
        frame.begin_chain(&desc, 0.5).unwrap();
        assert_eq!(frame.layer().scissor, PixelRect::new(0, 0, 40, 40));
        host.backend().failures = failures;
        let mut frame = host.context.inline_frame().unwrap();
        assert_eq!(frame.end_chain().is_ok(), failures == 0);
        frame.end().unwrap();

        let target = Call::BeginPass("target".into(), PixelRect::new(0, 0, 1280, 720));
        let layer = Call::BeginPass("hero: layer".into(), PixelRect::new(0, 0, 41, 41));
        let mut expected = vec![target.clone(), Call::EndPass, layer, Call::EndPass, target];
        expected.extend((failures == 0).then_some(Call::Draw(1)).into_iter().chain([Call::EndPass]));
        assert_eq!(host.backend().calls, expected);
        assert_eq!((host.backend().images.len(), host.context.engine.store.layer_bytes()), (2, 0));
    }
}

#[test]
fn a_frame_that_fails_leaves_histories_and_the_frame_number_as_they_were() {
    let trail = trail();
    let draw = |frame: &mut Frame<'_>| {
        sprite(frame, ChainDesc { effects: &[&trail], ..ChainDesc::default() }, cell(0))
    };
    let mut host = Host::new(Optimizations::all());
    let history = |host: &Host| host.history(&trail);
    host.frame(draw).unwrap();
    let first = history(&host).unwrap();
    host.backend().failures = 1;
    assert_eq!(host.frame(draw).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!((history(&host), host.context.frame_number()), (Some(first), 1));
    host.frame(draw).unwrap();
    assert_ne!(history(&host).unwrap(), first);
    host.context.trim().unwrap();
    assert_eq!((history(&host), host.backend().images.len()), (None, 1));
}

#[test]
fn the_context_tells_what_frame_is_open_and_can_drop_it() {
    let Host { mut context, target } = Host::new(Optimizations::all());
    context.begin_frame(&target, &View::default()).unwrap();
    assert_eq!(context.frame_state(), FrameState::Planned);
    let frame = context.begin_hosted_frame([64; 2], Default::default(), &View::default()).unwrap();
    // SAFETY: the backend uses no commands.
    unsafe { frame.record(COMMANDS, |_, _| {}) }.unwrap();
    assert_eq!(context.frame_state(), FrameState::AwaitingRoot);
    context.begin_graph(&GraphDesc::new([64; 2])).unwrap();
    assert_eq!(context.frame_state(), FrameState::Graph);
    context.discard_frame().unwrap();
    assert_eq!(context.frame_state(), FrameState::Idle);
    // SAFETY: as above.
    unsafe { context.begin_inline_frame(&target, &View::default(), COMMANDS) }.unwrap();
    assert_eq!(context.discard_frame().unwrap_err().kind(), ErrorKind::InvalidState);
    assert_eq!(context.frame_state(), FrameState::Inline);
}

#[test]
fn an_inline_chain_that_fails_leaves_its_history_as_it_was() {
    let (trail, mut host, mut histories) = (trail(), Host::new(Optimizations::all()), Vec::new());
    for failures in [0, 1, 0] {
        host.begin_inline_frame();
        let desc = ChainDesc { effects: &[&trail], bounds: Some(cell(0)), ..ChainDesc::default() };
        assert_eq!(host.inline_chain(&desc, failures).is_ok(), failures == 0);
        host.context.inline_frame().unwrap().end().unwrap();
        histories.push(host.history(&trail).unwrap());
    }
    assert!(histories[0] == histories[1] && histories[1] != histories[2]);
}

#[test]
fn the_target_is_resumed_by_the_next_chain_if_one_cannot_resume_it() {
    let (mut host, desc) =
        (Host::new(Optimizations::all()), ChainDesc { bounds: Some(cell(0)), ..ChainDesc::default() });
    host.begin_inline_frame();
    host.inline_chain(&desc, 2).unwrap_err();
    assert_eq!(host.context.inline_frame().unwrap().layer().scissor, PixelRect::default());
    host.inline_chain(&desc, 0).unwrap();
    assert_eq!(host.backend().calls.last(), Some(&Call::Draw(1)));
    assert_eq!(host.context.inline_frame().unwrap().layer().scissor, PixelRect::new(0, 0, 1280, 720));
    assert_eq!(host.context.engine.store.layer_bytes(), 0);
}
