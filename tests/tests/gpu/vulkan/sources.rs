//! Pictures of the host's that hold more than the target does: range, precision, or mip levels.

use std::rc::Rc;

use ash::vk;
use ppgraph::{ChainDesc, Effect, Format, Image, ImageDesc, Picture, State, Usage, View};
use ppgraph_tests::engine::scenes::{chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Pattern, Screen, Setup, Surface};

/// A picture that the engine has drawn.
pub fn drawn(engine: &mut Engine, format: Format, paint: Paint) -> Rc<Screen> {
    let screen = engine.new_screen([64, 64], format.into());
    engine.record(|recording| {
        recording.screen = Rc::clone(&screen);
        let mut target = screen.target;
        target.color.after = State::SAMPLED;
        recording.frame_to(target, Mode::Planned, &View::default(), &|canvas| canvas.paint(paint)).unwrap();
    });
    screen
}

#[test]
fn stages_keep_the_range_of_a_float_source() {
    let mut engine = Engine::new(&Setup::default());
    let hdr = drawn(&mut engine, Format::Rgba16Float, Paint::new(rect(0, 0, 64, 64), [3.0, 1.5, 0.25, 1.0]));
    let befores =
        [effect("blur", "sigma", 5.0), effect("bloom", "intensity", 0.0), effect("contrast", "amount", 1.0)];
    // Left to itself, the tone map also encodes for this target.
    for (srgb_out, want) in [(0.0, [191, 153, 51]), (-1.0, [225, 203, 124])] {
        let map = effect("tone_map_reinhard", "srgb_out", srgb_out);
        for (before, mode) in befores.iter().zip(Mode::ALL) {
            let desc = ChainDesc {
                source: Some(Picture::new(hdr.picture())),
                effects: &[before, &map],
                ..Default::default()
            };
            engine.render(mode, &|canvas| canvas.chain(&desc, 1.0, |_| {})).assert_at(32, 32, want);
        }
    }
}

#[test]
fn stages_keep_the_precision_of_their_source() {
    let mut engine = Engine::new(&Setup::default());
    let (blur, gain) = (effect("blur", "sigma", 2.0), effect("brightness", "amount", 200.0));
    // A quarter of a level, which each of these can hold.
    for format in [Format::Rgb10A2Unorm, Format::Rgba8Srgb, Format::Rg11B10Float] {
        let dark = drawn(&mut engine, format, Paint::new(rect(0, 0, 64, 64), [1.0 / 1024.0, 0.0, 0.0, 1.0]));
        let desc = ChainDesc {
            source: Some(Picture::new(dark.picture())),
            effects: &[&blur, &gain],
            ..Default::default()
        };
        let red = engine.render(Mode::Planned, &|canvas| canvas.chain(&desc, 1.0, |_| {})).at(32, 32)[0];
        assert!((45.0..=51.0).contains(&red), "{format:?}: {red}");
    }
}

#[test]
fn a_backdrop_keeps_the_range_of_its_parent() {
    let mut engine = Engine::new(&Setup::default());
    let (blur, dim) = (effect("blur", "sigma", 2.0), effect("brightness", "amount", 0.25));
    let picture = engine.render(Mode::Planned, &|canvas| {
        canvas.chain(
            &ChainDesc { format: Some(Format::Rgba16Float.into()), ..Default::default() },
            1.0,
            |canvas| {
                canvas.paint(Paint::new(rect(0, 0, 64, 64), [3.0, 0.0, 0.0, 1.0]));
                let (backdrop, format) = (&[&blur, &dim][..], Some(Format::Rgba8Unorm.into()));
                canvas.chain(&ChainDesc { backdrop, format, ..chain(rect(8, 8, 48, 48), &[]) }, 1.0, |_| {});
            },
        );
    });
    picture.assert_at(32, 32, [191, 0, 0]);
}

/// A texture whose first level is `first`'s picture, and whose others are green.
fn with_levels(engine: &mut Engine, first: &Screen, mips: u32) -> (Surface, Image) {
    let (gpu, state) = (Rc::clone(&engine.gpu), State::TRANSFER_DESTINATION);
    let desc = ImageDesc { mips: mips as _, ..ImageDesc::new(64, 64, Format::Rgba8Unorm) };
    let texture = Surface::new(&gpu, desc, Usage::SAMPLED | Usage::TRANSFER_DESTINATION);
    let (source, color) = (first.surface(), vk::ImageAspectFlags::COLOR);
    // SAFETY: the commands are recording, each image is in the state that its barrier names, and the caller keeps the
    // texture until its frames have run.
    unsafe {
        engine.record(|recording| {
            let (device, commands, layout) = (gpu.device(), recording.commands, state.layout.into());
            texture.transition(commands, State::UNDEFINED, state);
            for level in 1..mips {
                let range = vk::ImageSubresourceRange::default().aspect_mask(color).layer_count(1);
                let green = vk::ClearColorValue { float32: [0.0, 1.0, 0.0, 1.0] };
                device.cmd_clear_color_image(
                    commands,
                    texture.info.image,
                    layout,
                    &green,
                    &[range.base_mip_level(level).level_count(1)],
                );
            }
            let layers = vk::ImageSubresourceLayers::default().aspect_mask(color).layer_count(1);
            let copy = vk::ImageCopy::default().src_subresource(layers).dst_subresource(layers);
            let copy = copy.extent(vk::Extent3D { width: 64, height: 64, depth: 1 });
            source.transition(commands, State::SAMPLED, State::TRANSFER_SOURCE);
            device.cmd_copy_image(
                commands,
                source.info.image,
                State::TRANSFER_SOURCE.layout.into(),
                texture.info.image,
                layout,
                &[copy],
            );
            source.transition(commands, State::TRANSFER_SOURCE, State::SAMPLED);
            texture.transition(commands, state, State::SAMPLED);
        });
        let image = engine.context.import_vulkan_image(&texture.info).unwrap();
        (texture, image)
    }
}

#[test]
fn mip_levels_change_nothing_but_a_source_that_is_drawn_smaller() {
    let mut engine = Engine::new(&Setup::default());
    let cells = Paint {
        pattern: Pattern::Checker([9.0, 7.0]),
        ..Paint::new(rect(0, 0, 64, 64), [0.9, 0.3, 0.6, 1.0])
    };
    let cells = drawn(&mut engine, Format::Rgba8Unorm, cells);
    let [single, mipmapped] = [1, 7].map(|mips| with_levels(&mut engine, &cells, mips));
    for name in ["fxaa", "pixelate", "glitch", "lens_distortion", "displacement", "gradient_ramp", "sepia"] {
        let mut render = |image: Image, side: u32| {
            let mut own = Effect::builtin(name).unwrap().instance();
            for texture in own.effect().clone().textures() {
                own.set_texture(texture, Picture::new(image)).unwrap();
            }
            let effects = [&own];
            let desc =
                ChainDesc { source: Some(Picture::new(image)), ..chain(rect(0, 0, side, side), &effects) };
            engine.render(Mode::Planned, &|canvas: &mut Canvas<'_>| canvas.chain(&desc, 1.0, |_| {}))
        };
        render(mipmapped.1, 64).assert_close(&render(single.1, 64), 1.0);
        if name == "fxaa" || name == "lens_distortion" {
            let small = render(mipmapped.1, 31);
            [1, 15, 29].into_iter().for_each(|at| small.assert_at(at, at, [0, 255, 0]));
        }
    }
    let small = ChainDesc { source: Some(Picture::new(mipmapped.1)), ..chain(rect(1, 1, 30, 30), &[]) };
    let picture = engine.render(Mode::Planned, &|canvas| canvas.chain(&small, 1.0, |_| {}));
    picture
        .assert_each(1.0, |x, y| [0.0, if x.max(y) < 31 && x.min(y) > 0 { 255.0 } else { 0.0 }, 0.0, 255.0]);
}
