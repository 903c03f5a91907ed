//! Passes, barriers, memory and allocations of the benchmark scenes, counted at the Vulkan calls.

use ash::vk;
use ppgraph::{ChainDesc, Effect, Format, Instance, LayerFormat, Optimizations, Options, Rect, View};
use ppgraph_tests::engine::scenes::{Nested, RED, chain, effect, rect, shadow};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Pattern, Placement, Scene, Setup};
use ppgraph_tests::heap::Counting;
use ppgraph_tests::spy::spy;

const MIB: u64 = 1 << 20;
const HD: [u32; 2] = [1280, 720];
const FULL_HD: [u32; 2] = [1920, 1080];

fn engine(size: [u32; 2]) -> Engine {
    Engine::new(&Setup { size, spied: true, options: Options::default(), ..Setup::default() })
}

fn camera<'a>(effects: &'a [&'a Instance]) -> ChainDesc<'a> {
    ChainDesc { effects, ..ChainDesc::default() }
}

fn backdrop_and_sprite(canvas: &mut Canvas<'_>, [width, height]: [u32; 2]) {
    canvas.paint(Paint::new(rect(0, 0, width, height), [0.2, 0.4, 0.6, 1.0]));
    canvas.paint(Paint::new(rect(600, 300, 80, 80), RED));
}

/// What one image of this size takes on this device.
fn frame_bytes(engine: &Engine, [width, height]: [u32; 2]) -> u64 {
    use ppgraph::{ImageDesc, Usage};
    let desc = ImageDesc::new(width, height, Format::Rgba8Unorm);
    let surface = ppgraph_tests::engine::Surface::new(&engine.gpu, desc, Usage::COLOR | Usage::SAMPLED);
    // SAFETY: it only queries.
    unsafe { engine.gpu.device().get_image_memory_requirements(surface.info.image) }.size
}

/// Plays one planned frame, and holds it to a budget.
fn assert_within(engine: &mut Engine, most_passes: u64, most_bytes: u64, scene: Scene<'_>) {
    engine.frame(Mode::Planned, &View::default(), scene).unwrap();
    let (passes, barriers, draws, bytes) = spy(|it| {
        (
            it.calls("CmdBeginRenderPass"),
            it.calls("CmdPipelineBarrier"),
            it.calls("CmdDraw"),
            it.image_bytes(),
        )
    });
    println!("{passes} render passes, {barriers} barrier calls, {draws} draws, {bytes} bytes");
    assert!(passes <= most_passes && barriers <= passes + 2 && bytes <= most_bytes);

    let stats = engine.context.stats();
    assert_eq!(
        [stats.render_passes, stats.barrier_calls, stats.draws].map(u64::from),
        [passes, barriers, draws]
    );
    assert_eq!(stats.transient_bytes, bytes);
    for (flags, usage) in spy(|spy| spy.images.clone()) {
        let needed = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::SAMPLED;
        assert_eq!((flags, usage), (vk::ImageCreateFlags::empty(), needed), "more can turn compression off");
    }
}

#[test]
fn color_stack() {
    let mut engine = engine(HD);
    let effects = [("brightness", 1.2), ("grayscale", 0.6), ("sepia", 0.5), ("contrast", 1.1)];
    let effects = effects.map(|(name, amount)| effect(name, "amount", amount));
    let one_frame = frame_bytes(&engine, HD);
    assert_within(&mut engine, 2, one_frame, &|canvas| {
        canvas.chain(&camera(&effects.each_ref()), 0.9, |canvas| backdrop_and_sprite(canvas, HD));
    });
}

#[test]
fn deep_8() {
    fn nest(canvas: &mut Canvas<'_>, desc: &ChainDesc<'_>, depth: u32) {
        canvas.chain(desc, 0.9, |canvas| {
            if depth == 1 {
                return backdrop_and_sprite(canvas, HD);
            }
            nest(canvas, desc, depth - 1);
            canvas.paint(Paint::new(rect(600, 300, 80, 80), RED));
        });
    }
    let mut engine = engine(HD);
    let effects = [effect("blur", "sigma", 2.0), effect("saturate", "amount", 0.95)];
    let most_bytes = frame_bytes(&engine, HD) * 22 / 10;
    assert_within(&mut engine, 18, most_bytes, &|canvas| nest(canvas, &camera(&effects.each_ref()), 8));
}

#[test]
fn wide_40() {
    let hues = Vec::from_iter((0..40).map(|index| effect("hue_rotate", "degrees", index as f32 * 9.0)));
    assert_within(&mut engine(FULL_HD), 48, 64 * MIB, &|canvas| {
        for hue in &hues {
            canvas.chain(&camera(&[hue]), 0.3, |canvas| backdrop_and_sprite(canvas, FULL_HD));
        }
    });
}

/// Sprites with a hue and a shadow each, that drift and wrap around the screen.
struct Sprites {
    size: [u32; 2],
    shadow: Instance,
    /// Each one's hue, start and velocity.
    all: Vec<(Instance, [f32; 2], [f32; 2])>,
}

impl Sprites {
    fn new(count: usize, size: [u32; 2]) -> Self {
        let (mut random, hue) = (fastrand::Rng::with_seed(1), Effect::builtin("hue_rotate").unwrap());
        let sprite = |_| {
            let mut hue = hue.instance();
            hue.set("degrees", &[random.f32() * 360.0]).unwrap();
            (hue, size.map(|side| random.u32(..side) as f32), [(); 2].map(|()| random.f32() * 6.0 - 3.0))
        };
        Self { size, shadow: shadow(), all: (0..count).map(sprite).collect() }
    }

    fn draw(&self, canvas: &mut Canvas<'_>, frame: u32) {
        for (hue, start, velocity) in &self.all {
            let [x, y] = [0, 1]
                .map(|axis| (start[axis] + velocity[axis] * frame as f32).rem_euclid(self.size[axis] as f32));
            let bounds = Rect::new(x, y, 48.0, 48.0);
            canvas.chain(&chain(bounds, &[hue, &self.shadow]), 0.8, |canvas| {
                canvas.paint(Paint {
                    pattern: Pattern::Dot,
                    placement: Placement::Wide,
                    ..Paint::new(bounds, RED)
                });
            });
        }
    }
}

#[test]
fn sprites_1000() {
    let sprites = Sprites::new(1000, FULL_HD);
    assert_within(&mut engine(FULL_HD), 8, 48 * MIB, &|canvas| sprites.draw(canvas, 0));
}

/// After `warm_up` frames, `frames` more make nothing, on the heap or on the device.
fn assert_steady(
    engine: &mut Engine,
    mode: Mode,
    [warm_up, frames]: [u32; 2],
    draw: impl Fn(&mut Canvas<'_>, u32),
) {
    for frame in 0..warm_up + frames {
        let made = || (Counting::allocations(), spy(|spy| spy.made));
        let before = made();
        engine
            .frame(mode, &View { draws_off_screen: true, ..View::default() }, &|canvas| draw(canvas, frame))
            .unwrap();
        let after = made();
        assert!(frame < warm_up || after == before, "{mode:?} frame {frame}: from {before:?} to {after:?}");
    }
}

#[test]
fn a_steady_frame_of_moving_sprites_makes_nothing() {
    let size = [320, 240];
    for (mode, count) in [(Mode::Planned, 60), (Mode::Inline, 12)] {
        let sprites = Sprites::new(count, size);
        assert_steady(&mut engine(size), mode, [10, 50], |canvas, frame| sprites.draw(canvas, frame));
    }
}

#[test]
fn a_steady_frame_makes_nothing_when_memory_is_reviewed_or_passes_are_timed() {
    let nested = Nested::default();
    let format = LayerFormat { depth: Some(Format::Depth16), ..Default::default() };
    for mode in Mode::BOTH {
        let options = Options { timings: true, ..Options::default() };
        let mut engine = Engine::new(&Setup { format, spied: true, options, ..Setup::default() });
        assert_steady(&mut engine, mode, [10, 280], |canvas, _| nested.draw_with_backdrop(canvas));
    }
}

#[test]
fn on_a_tiler_samples_and_depth_take_only_lazy_memory() {
    spy(|spy| spy.tiler = true);
    let nested = Nested::default();
    let bytes_for = |format| {
        // A layer with samples shares no page with a stage, so pages would differ between the two.
        let options =
            Options { optimizations: Optimizations::all() - Optimizations::ATLAS, ..Options::default() };
        let setup = Setup { format, spied: true, options, ..Setup::default() };
        let mut engine = Engine::new(&setup);
        engine.render(Mode::Planned, &|canvas| nested.draw(canvas)).assert_at(10, 55, [179, 89, 0]);
        assert_eq!(engine.context.stats().transient_bytes, spy(|spy| spy.image_bytes()));
        spy(|spy| (spy.image_bytes(), spy.memory.values().filter(|it| it.lazy && it.holds_images).count()))
    };
    let (plain, lazy_heaps) = bytes_for(LayerFormat::default());
    assert_eq!(lazy_heaps, 0);
    assert_eq!(
        bytes_for(LayerFormat { depth: Some(Format::Depth16), samples: 4, ..Default::default() }),
        (plain, 1)
    );
}
