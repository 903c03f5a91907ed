//! A render size that changes in every frame, and a real resize.

use ppgraph::Access::*;
use ppgraph::{
    ChainDesc, Effect, Format, ImageDesc, Instance, Load, Options, PassDesc, Picture, PixelRect, Rect,
    Target, Usage, View,
};
use ppgraph_tests::spy::{spy, watch};

use super::bench::{Bench, COMPUTE, Declaring, draw};
use super::checked_options;

/// A scene with a history and chains, at `size` within images of `whole`. Returns whether it had its history.
fn frame(
    it: &mut Declaring<'_>,
    whole: [u32; 2],
    size: [u32; 2],
    effects: &[Instance],
) -> anyhow::Result<bool> {
    let desc = ImageDesc::new(whole[0], whole[1], Format::Rgba8Unorm);
    let history = it.graph.add_history("scene", desc, Usage::COLOR | Usage::SAMPLED)?;
    let code = "layout(location = 0) out vec4 c; void main() { c = vec4(fract(gl_FragCoord.xyx / vec3(7.0, 13.0, 29.0)), 1.0); }";
    it.pass(PassDesc { area: Some(size), ..draw(&[history.current.used(Color(Load::Discard))]) }, code)?;

    let post = it.graph.add_image("post", desc)?;
    let cleared = Target { clear_color: Some([0.0; 4]), ..Target::new(post) };
    let mut tree =
        it.graph.begin_tree(&cleared, &View { render_size: Some(size), ..View::default() }, &[])?;
    let source = Some(Picture {
        part: Some(PixelRect::new(0, 0, size[0], size[1])),
        ..Picture::new(history.current.into())
    });
    tree.begin_chain(&ChainDesc { effects: &[&effects[0], &effects[1]], source, ..Default::default() }, 1.0)?;
    tree.end_chain()?;
    let [width, height] = size.map(|side| side as f32);
    for at in [0.1, 0.5, 0.8] {
        let bounds = Some(Rect { x: at * width, y: at * height, width: width / 4.0, height: height / 4.0 });
        tree.begin_chain(&ChainDesc { effects: &[&effects[2]], source, bounds, ..Default::default() }, 0.5)?;
        tree.end_chain()?;
    }
    it.graph.end_tree()?;
    let read = format!(
        "for (int i = 0; i < 1024; i++) words[i] = packUnorm4x8(texelFetch(s, ivec2(i % 32, i / 32) * (ivec2({}, {}) - 1) / 31, 0));",
        size[0], size[1]
    );
    it.read(post.used(Sampled(COMPUTE)), "sampler2D", &read)?;
    Ok(history.previous.is_some())
}

fn effects() -> Vec<Instance> {
    ["blur", "bloom", "drop_shadow"].map(|name| Effect::builtin(name).unwrap().instance()).into()
}

fn watched(options: &Options) -> Bench {
    Bench::with(false, |gpu| {
        let mut info = gpu.host().info();
        watch(&mut info);
        // SAFETY: the bench drops it before the device.
        unsafe { gpu.context_from(&info, options) }
    })
}

#[test]
fn a_render_size_draws_what_a_target_of_that_size_would() {
    let (mut bench, effects) = (Bench::new(false, &checked_options()), effects());
    for size in [[200, 120], [133, 77], [64, 119]] {
        let [within, exact] = [[200, 120], size]
            .map(|whole| bench.run(|it| frame(it, whole, size, &effects).map(drop)).unwrap());
        let [within, exact]: [&[u8]; 2] = [&within, &exact].map(|words| bytemuck::cast_slice(&words[..1024]));
        let worst = within.iter().zip(exact).map(|(a, b)| a.abs_diff(*b)).max();
        assert!(worst <= Some(1) && exact.iter().any(|&byte| byte > 100), "{size:?}: {worst:?}");
    }
}

#[test]
fn a_changing_render_size_compiles_and_makes_nothing() {
    let (mut bench, effects, whole) = (watched(&Options::default()), effects(), [960, 600]);
    let mut images = 0;
    for number in 0..40 {
        let scale = if number < 3 { 100 } else { 50 + number * 37 % 51 };
        let mut has_history = false;
        bench
            .run(|it| {
                frame(it, whole, whole.map(|side| side * scale / 100), &effects).map(|has| has_history = has)
            })
            .unwrap();
        let made = spy(|spy| spy.calls("CreateImage"));
        if number >= 3 {
            assert_eq!(
                (bench.context.stats().compiled_graphs, made, has_history),
                (0, images, true),
                "at {scale}%"
            );
        }
        images = made;
    }
}

#[test]
fn barriers_keep_their_stages_after_a_resize() {
    let (mut bench, effects) = (watched(&Options::default()), effects());
    // Until a frame is retired it may still be running, which is what the next plan has to wait for.
    bench.retires = false;
    let mut stages_at = |size| {
        spy(|spy| spy.barrier_stages = Some(Vec::new()));
        bench.run(|it| frame(it, size, size, &effects).map(drop)).unwrap();
        spy(|spy| spy.barrier_stages.take().unwrap())
    };
    stages_at([200, 120]);
    let resized = stages_at([190, 110]);
    bench.context.retire(bench.context.frame_number());
    spy(|spy| spy.barrier_stages = Some(Vec::new()));
    bench.run(|it| frame(it, [190, 110], [190, 110], &effects).map(drop)).unwrap();
    let settled = spy(|spy| spy.barrier_stages.take().unwrap());
    assert!(
        resized.len() > 10 && resized[0] != settled[0],
        "only the first barrier waits for the other plan"
    );
    assert_eq!(resized[1..], settled[1..]);
}
