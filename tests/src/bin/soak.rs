//! Plays changing frames, three in flight, and fails unless memory and object counts stay flat.
//!
//! The chains, the target's size and the mode change, and new effects and ids come and go, so that the caches overflow.
//!
//! Usage: `soak [FRAMES] [--validate]`. The default is 100,000 frames; with far fewer, the caches are still filling.

use std::process::ExitCode;

use ppgraph::vulkan::HeadlessOptions;
use ppgraph::{
    ChainDesc, Effect, EffectDesc, Input, Instance, Options, Shader, ShaderSource, StageDesc, View, WarmDesc,
};
use ppgraph_tests::engine::scenes::{Changing, RED, chain, rect};
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Paint, Setup};
use ppgraph_tests::heap::Counting;
use ppgraph_tests::spy::spy;

#[global_allocator]
static HEAP: Counting = Counting;

const PARTS: u64 = 10;
const MEASURES: [&str; 3] = ["Vulkan objects", "device bytes", "heap bytes"];

/// An effect that keeps a history, and that shares no program with one of another name.
fn trail(name: &str) -> ppgraph::Result<Instance> {
    let code = b"varying vec2 v_texCoord; uniform sampler2D now, before;
        void main() { gl_FragColor = max(texture2D(now, v_texCoord), 0.9 * texture2D(before, v_texCoord)); }";
    let stage = StageDesc::shader(Shader::new(ShaderSource { name, code }, None)?)
        .reading("before", Input::History(0));
    Ok(Effect::new(&EffectDesc { stages: vec![stage], ..EffectDesc::default() })?.instance())
}

/// Chains that stand still for a while, each for another time, and then give way to one with a new id, size and place.
fn still_chains(canvas: &mut Canvas<'_>, blur: &Instance, frame: u64) {
    for (slot, lifetime) in (1..).zip([5, 11, 37, 200]) {
        let id = frame / lifetime * 8 + slot;
        let mut random = fastrand::Rng::with_seed(id);
        let bounds = rect(random.i32(0..40), random.i32(0..40), random.u32(1..70), random.u32(1..70));
        let effects = [blur];
        let desc = ChainDesc { id, content_version: frame / 50, ..chain(bounds, &effects) };
        canvas.chain(&desc, 0.5, |canvas| canvas.paint(Paint::new(bounds, RED)));
    }
}

fn main() -> anyhow::Result<ExitCode> {
    let (flags, counts): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|it| it == "--validate");
    let frames: u64 = counts.first().map_or(Ok(100_000), |count| count.parse())?;
    anyhow::ensure!(
        frames >= PARTS && counts.len() <= 1,
        "usage: soak [FRAMES] [--validate], with {PARTS} frames or more"
    );
    let validate = !flags.is_empty();

    let gpu = Gpu::new(HeadlessOptions { validate, ..Default::default() });
    let options = Options { verify: validate, garbage: validate, timings: true, ..Options::default() };
    let mut engine = Engine::on(&gpu, &Setup { spied: true, options, ..Setup::default() })?;
    let changing = Changing::default();
    let first_frame = |engine: &mut Engine| {
        engine.resize([64, 64]);
        engine.frame(Mode::Planned, &View::default(), &|canvas| changing.draw(canvas, 0))?;
        anyhow::Ok(engine.read(&engine.screen.clone()))
    };
    let first = first_frame(&mut engine)?;

    let mut random = fastrand::Rng::with_seed(1);
    let (warmer, bounds, mut drawn) = (engine.context.warmer(), rect(4, 4, 20, 20), trail("first")?);
    let (mut blur, mut kept_chains) = (Effect::builtin("blur")?.instance(), 0);
    blur.set("sigma", &[1.0])?;
    let mut peaks = [[0; MEASURES.len()]; PARTS as usize];
    for (part, peak) in (0..).zip(&mut peaks) {
        for frame in frames * part / PARTS..frames * (part + 1) / PARTS {
            if random.u32(..50) == 0 {
                engine.resize([random.u32(1..160), random.u32(1..160)]);
            }
            if frame % 20 == 0 {
                let new = trail(&frame.to_string())?;
                warmer.warm_chain(&chain(bounds, &[&new]), &WarmDesc::default())?;
                // A CPU driver is slow to draw with a new pipeline, so most are only warmed.
                if frame % 500 == 0 {
                    drawn = new;
                }
            }
            let view = View { time: frame as f64 / 60.0, ..View::default() };
            engine.frame(Mode::BOTH[random.usize(..2)], &view, &|canvas| {
                changing.draw(canvas, frame);
                canvas.chain(&chain(bounds, &[&drawn]), 0.5, |canvas| canvas.paint(Paint::new(bounds, RED)));
                still_chains(canvas, &blur, frame);
            })?;
            kept_chains += u64::from(engine.context.stats().kept_chains);
            let now = spy(|spy| [spy.alive, spy.bytes(), Counting::bytes().max(0) as u64]);
            *peak = std::array::from_fn(|index| peak[index].max(now[index]));
        }
        println!("to frame {:>7}: at most {peak:?} of {MEASURES:?}", frames * (part + 1) / PARTS);
    }
    println!("{kept_chains} chains were drawn from kept results");
    anyhow::ensure!(kept_chains > 0, "no result was kept");
    first_frame(&mut engine)?.assert_close(&first, 1.0);

    // The caches fill in the first half. A steady leak would double by the end of the second.
    let (early, late) = peaks.split_at(PARTS as usize / 2);
    let mut code = ExitCode::SUCCESS;
    for (index, measure) in MEASURES.iter().enumerate() {
        let [early, late] = [early, late].map(|half| half.iter().map(|peak| peak[index]).max().unwrap_or(0));
        if late > early + early / 4 {
            eprintln!("{measure} grew from {early} to {late}");
            code = ExitCode::FAILURE;
        }
    }
    drop(engine);
    anyhow::ensure!(spy(|spy| spy.alive) == 0, "objects outlived the context");
    Ok(code)
}
