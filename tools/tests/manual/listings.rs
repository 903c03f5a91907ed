//! The manual's Rust, laid out as its pages have it.

use ppgraph::vulkan::ash::vk;
use ppgraph::*;

fn shader_listing(index: usize) -> Vec<u8> {
    super::listings("docs/writing-effects.md", "glsl").remove(index).into()
}

#[test]
#[rustfmt::skip]
fn an_effect_of_one_shader() -> Result<()> {
    let file = shader_listing(0);

    let shader = Shader::new(ShaderSource { name: "flag.frag", code: &file }, None)?;
    let options = ShaderOptions { reach: 6.0, read_radius: Some(6.0), ..Default::default() };
    let mut flag = Effect::from_shader(shader, &options)?.instance();
    flag.set("height", &[6.0])?;

    let parameters = flag.effect().parameters().iter().map(|it| (it.name.as_str(), it.default[0]));
    assert_eq!(Vec::from_iter(parameters), [("height", 3.0), ("speed", 0.5)]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn an_effect_of_several_stages() -> Result<()> {
    let over = Shader::new(ShaderSource { name: "over.frag", code: &shader_listing(1) }, None)?;

    let trail = Effect::new(&EffectDesc {
        name: "trail".into(),
        stages: vec![
            StageDesc::shader(over.clone()).reading("before", Input::History(1)),
            StageDesc::blur(Input::Previous, Length::of(1.0, "soft")).downscaled(1),
            StageDesc::shader(over).reading("source", Input::Source),
        ],
        parameters: vec![Parameter::new("soft", &[2.0]).within(0.0, 50.0)],
        reach: Length::from(60.0) + Length::of(3.0, "soft"),
        ..Default::default()
    })?;

    assert_eq!(trail.instance().reach(), Sides::all(66.0));
    Ok(())
}

#[rustfmt::skip]
#[allow(unsafe_code, clippy::undocumented_unsafe_blocks, dead_code, reason = "it needs a host, so it is only compiled")]
fn a_graph(
    context: &mut Context,
    (image, blur, cmd): (Image, Instance, vk::CommandBuffer),
    record_pass: fn(u64, &Layer, &Handles),
) -> Result<()> {
    const SCENE: u64 = 0;

    let mut graph = context.begin_graph(&GraphDesc::new([1280, 720]))?;
    let target = graph.import_image("swapchain", Attachment { image, before: State::UNDEFINED, after: State::PRESENT })?;
    let scene = graph.add_image("scene", graph.relative(1.0, Format::Rgba16Float))?;
    graph.add_pass(&PassDesc::new("scene", PassKind::Graphics, SCENE, &[scene.used(Access::Color(Load::Clear))]))?;

    let cleared = Target { clear_color: Some([0.0; 4]), ..Target::new(target) };
    let mut tree = graph.begin_tree(&cleared, &View::default(), &[])?;
    let source = Some(Picture::new(scene.into()));
    tree.begin_chain(&ChainDesc { effects: &[&blur], source, ..Default::default() }, 1.0)?;
    tree.end_chain()?;
    graph.end_tree()?;

    unsafe { graph.record(Commands::Vulkan(cmd), record_pass) }?;
    Ok(())
}
