//! Past a limit comes a refusal that names the limit and the value, and the next frame is right.

use ppgraph::{
    Access, ChainDesc, Commands, Effect, EffectDesc, ErrorKind, Format, Frame, GraphDesc, GraphFrame,
    ImageDesc, Instance, Options, PassDesc, PassKind, Result, Shader, ShaderOptions, ShaderSource, StageDesc,
    Usage, View, Viewport,
};
use ppgraph_tests::engine::scenes::{Nested, RED, chain, effect, rect};
use ppgraph_tests::engine::{Engine, Mode, Paint, Recording, Setup};

const PIXEL: ImageDesc = ImageDesc::new(1, 1, Format::Rgba8Unorm);

#[track_caller]
fn assert_limit<T: std::fmt::Debug>(result: Result<T>, message: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(message), "{message}: {error:?}");
}

/// Runs `cases`, and checks that they leave the context as good as new.
fn with_engine(cases: impl FnOnce(&mut Engine)) {
    let mut engine = Engine::new(&Setup { options: Options::default(), ..Setup::default() });
    let nested = Nested::default();
    let want = engine.render(Mode::Planned, &|canvas| nested.draw(canvas));
    cases(&mut engine);
    engine.render(Mode::Planned, &|canvas| nested.draw(canvas)).assert_close(&want, 0.0);
}

/// Repeats a call on a frame until it fails.
fn fill_frame(engine: &mut Engine, mut call: impl FnMut(&mut Frame<'_>) -> Result<()>) -> Result<()> {
    let mut frame = engine.context.begin_frame(&engine.screen.target, &View::default())?;
    (0..1 << 25).try_for_each(|_| call(&mut frame))
}

fn record_graph(engine: &mut Engine, declare: impl FnOnce(&mut GraphFrame<'_>) -> Result<()>) -> Result<()> {
    engine.record(|Recording { context, commands, .. }| {
        let mut graph = context.begin_graph(&GraphDesc::new([1, 1]))?;
        declare(&mut graph)?;
        // SAFETY: the commands are recording, and no pass adds to them.
        unsafe { graph.record(Commands::Vulkan(*commands), |_, _, _| {}) }
    })
}

#[test]
fn of_an_effect() {
    let with_stages = |stages| Effect::new(&EffectDesc { stages, ..EffectDesc::default() });
    let blur = StageDesc::blur(ppgraph::Input::Previous, 1.0.into());
    assert_limit(with_stages(vec![blur.clone(); 33]), "33 stages; the limit is 32");
    assert_limit(with_stages(vec![blur.downscaled(13)]), "downscale is 13; the limit is 12");
}

#[test]
fn of_a_frame() {
    with_engine(|engine| {
        assert_limit(fill_frame(engine, |frame| frame.draw(0)), "more than the limit of 16777216 draws");

        let unseen = |frame: &mut Frame<'_>| {
            frame.begin_chain(&ChainDesc::default(), 0.0).and_then(|()| frame.end_chain())
        };
        assert_limit(fill_frame(engine, unseen), "chain 100001 of the frame; the limit is 100000");

        let sepia = effect("sepia", "amount", 1.0);
        let long = |frame: &mut Frame<'_>| {
            frame.begin_chain(&chain(rect(0, 0, 8, 8), &[&sepia; 64]), 1.0)?;
            frame.draw(0).and_then(|()| frame.end_chain())
        };
        assert_limit(fill_frame(engine, long), "stages; the limit is 1048576");

        let transform = Some([1e8, 0.0, 0.0, 1e8, 0.0, 0.0]);
        let growing =
            |frame: &mut Frame<'_>| frame.begin_chain(&ChainDesc { transform, ..Default::default() }, 1.0);
        assert_limit(fill_frame(engine, growing), "scale by 2e16; the limit is 1e15");
    });
}

#[test]
fn of_numbers() {
    with_engine(|engine| {
        let viewport = Some(Viewport { width: 2e6, ..Viewport::default() });
        let error = engine.frame(Mode::Planned, &View { viewport, ..View::default() }, &|_| {}).unwrap_err();
        assert!(error.to_string().contains("2000000") && error.to_string().contains("1000000"), "{error}");

        let far = ppgraph::Rect::new(2e12, 0.0, 1.0, 1.0);
        let error = fill_frame(engine, |frame| frame.begin_chain(&chain(far, &[]), 1.0)).unwrap_err();
        assert!(
            ["2000000000000", "1000000000000"].iter().all(|it| error.to_string().contains(it)),
            "{error}"
        );
    });
}

/// An effect with that many uniform vectors.
fn table(vectors: u32) -> Instance {
    let code = format!(
        "uniform vec4 table[{vectors}]; void main() {{ gl_FragColor = table[int(gl_FragCoord.x)]; }}"
    );
    let shader = Shader::new(ShaderSource { name: "table.frag", code: code.as_bytes() }, None).unwrap();
    Effect::from_shader(shader, &ShaderOptions::default()).unwrap().instance()
}

#[test]
fn of_uniforms_in_flight() {
    // Neighbours with the same table would share one copy of it.
    let (mut tables, bounds) = ([table(1000), table(1000)], rect(0, 0, 1, 1));
    tables[1].set("table", &[1.0; 4000]).unwrap();
    with_engine(|engine| {
        let result = engine.frame(Mode::Planned, &View::default(), &|canvas| {
            (0..17_000).for_each(|index| canvas.chain(&chain(bounds, &[&tables[index % 2]]), 1.0, |_| {}));
        });
        assert_limit(result, "bytes; the limit is 268435456");
    });
}

#[test]
fn of_the_device() {
    let table = table(20);
    let options = Options { limits: Some(ppgraph::Limits::GLES2), ..Options::default() };
    let mut engine = Engine::new(&Setup { options, ..Setup::default() });
    for mode in Mode::ALL {
        let result = engine.frame(mode, &View::default(), &|canvas| {
            let bounds = rect(0, 0, 8, 8);
            canvas.chain(&chain(bounds, &[&table]), 1.0, |canvas| canvas.paint(Paint::new(bounds, RED)));
        });
        assert_limit(result, "uniform vectors; the device's limit is 16");
    }
}

#[test]
fn of_a_graph() {
    with_engine(|engine| {
        let result =
            record_graph(engine, |graph| (0..1 << 21).try_for_each(|_| graph.add_buffer("b", 4).map(drop)));
        assert_limit(result, "resource number 1048577; the limit is 1048576");

        let pass = PassDesc::new("p", PassKind::Compute, 0, &[]);
        let result =
            record_graph(engine, |graph| (0..1 << 21).try_for_each(|_| graph.add_pass(&pass).map(drop)));
        assert_limit(result, "pass number 1048577; the limit is 1048576");

        let result = record_graph(engine, |graph| graph.add_buffer("b", 1 << 41).map(drop));
        assert_limit(result, "2199023255552 bytes, and the limit is 1099511627776");

        let layered = ImageDesc { layers: 2048, ..PIXEL };
        let result =
            record_graph(engine, |graph| (0..2049).try_for_each(|_| graph.add_image("i", layered).map(drop)));
        assert_limit(result, "4196352 mip levels and layers in all, and the limit is 4194304");

        let result = record_graph(engine, |graph| {
            let image = graph.add_image("i", ImageDesc { width: 65_536, ..PIXEL })?;
            let uses = [image.used(Access::TransferWrite)];
            graph
                .add_pass(&PassDesc { keep: true, ..PassDesc::new("p", PassKind::Transfer, 0, &uses) })
                .map(drop)
        });
        assert_limit(result, "65536x1 is past the device's limit of");

        let result = record_graph(engine, |graph| {
            (0..1025).try_for_each(|n| graph.add_history(&n.to_string(), PIXEL, Usage::COLOR).map(drop))
        });
        assert_limit(result, "history number 1025; the limit is 1024");
    });
}
