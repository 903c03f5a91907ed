//! What effects read besides their layer: its depth, their own history, and the host's images in any state.

use std::rc::Rc;

use ash::vk;
use ppgraph::{
    ChainDesc, Effect, EffectDesc, Format, ImageDesc, Input, Instance, LayerFormat, Picture, Shader,
    ShaderSource, StageDesc, State, Usage, View,
};
use ppgraph_tests::engine::scenes::{RED, WHITE, chain, rect};
use ppgraph_tests::engine::{Canvas, Engine, Mode, Paint, Setup, Surface};
use ppgraph_tests::spy::{Fault, spy};

/// An effect that writes `result`, an expression of `own` and `other`: the layer, and `input`.
fn reading(input: Input, result: &str) -> Instance {
    let code = format!(
        "varying vec2 v_texCoord;
         uniform sampler2D u_other;
         void main() {{
             vec4 own = texture2D(CC_Texture0, v_texCoord), other = texture2D(u_other, v_texCoord);
             gl_FragColor = {result};
         }}"
    );
    let shader = Shader::new(ShaderSource { name: "reading.frag", code: code.as_bytes() }, None).unwrap();
    let stages = vec![StageDesc::shader(shader).reading("u_other", input)];
    Effect::new(&EffectDesc { name: "reading".into(), stages, ..Default::default() }).unwrap().instance()
}

#[test]
fn an_effect_reads_the_depth_of_its_layer() {
    let show_depth = reading(Input::Depth, "vec4(vec3(other.r), 1.0) * own.a");
    for depth in [Format::Depth16, Format::Depth32FloatStencil8] {
        let format = LayerFormat { depth: Some(depth), ..Default::default() };
        let mut engine = Engine::new(&Setup { format, ..Setup::default() });
        for mode in Mode::ALL {
            let picture = engine.render(mode, &|canvas| {
                for (x, depth) in [(4, 0.2), (36, 0.6)] {
                    canvas.chain(&chain(rect(x, 8, 20, 20), &[&show_depth]), 1.0, |canvas| {
                        canvas.paint(Paint::new(rect(x, 8, 20, 20), RED));
                        canvas.paint(Paint { depth: Some(depth), ..Paint::new(rect(x, 8, 20, 10), RED) });
                    });
                }
            });
            picture.assert_each(1.0, |x, y| match (x, y) {
                (4..24, 8..18) => [51.0, 51.0, 51.0, 255.0],
                (36..56, 8..18) => [153.0, 153.0, 153.0, 255.0],
                (4..24 | 36..56, 18..28) => [255.0; 4],
                _ => [0.0, 0.0, 0.0, 255.0],
            });
        }
    }
}

#[test]
fn history_holds_through_frames_in_flight_and_one_that_fails() {
    for mode in Mode::ALL {
        let trail = reading(Input::History(0), "max(own, other * 0.5)");
        let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
        let moving = |x| {
            let effects = [&trail];
            move |canvas: &mut Canvas<'_>| {
                canvas.chain(&chain(rect(0, 0, 64, 8), &effects), 1.0, |canvas| {
                    canvas.paint(Paint::new(rect(x, 0, 8, 8), WHITE));
                });
            }
        };
        for x in [0, 8, 16, 24] {
            engine.frame(mode, &View::default(), &moving(x)).unwrap();
        }
        // A new target needs a new framebuffer, or in the host's pass nothing at all.
        if mode != Mode::Hosted {
            engine.resize([64, 64]);
            spy(|spy| spy.fault = Some(Fault { after: 0, result: vk::Result::ERROR_OUT_OF_HOST_MEMORY }));
            engine.frame(mode, &View::default(), &moving(56)).unwrap_err();
        }
        let picture = engine.render(mode, &moving(32));
        for (x, level) in [(4, 16), (12, 32), (20, 64), (28, 128), (36, 255), (60, 0)] {
            picture.assert_at(x, 4, [level; 3]);
        }
    }
}

#[test]
fn a_picture_is_sampled_at_every_level_and_put_back_as_it_was() {
    let mut engine = Engine::new(&Setup::default());
    let gpu = Rc::clone(&engine.gpu);
    let desc = ImageDesc { mips: 3, ..ImageDesc::new(32, 32, Format::Rgba8Unorm) };
    let texture = Surface::new(&gpu, desc, Usage::SAMPLED | Usage::TRANSFER_DESTINATION);
    let state = State::TRANSFER_DESTINATION;
    // With the host's view, and with none.
    for view in [texture.info.view, vk::ImageView::null()] {
        // SAFETY: the image is as described, and outlives its frames, which are read below.
        let image = unsafe {
            engine.context.import_vulkan_image(&ppgraph::vulkan::ImageInfo { view, ..texture.info })
        };
        let source = Some(Picture { state: Some(state), ..Picture::new(image.unwrap()) });
        for mode in Mode::BOTH {
            // SAFETY: the commands are recording, and the barrier makes the image ready to be cleared.
            engine.record(|recording| unsafe {
                texture.transition(recording.commands, State::UNDEFINED, state);
                for level in 0..3 {
                    let mut color = vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] };
                    color.float32[level as usize] = 1.0;
                    let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
                    let range = [range.base_mip_level(level).level_count(1).layer_count(1)];
                    gpu.device().cmd_clear_color_image(
                        recording.commands,
                        texture.info.image,
                        state.layout.into(),
                        &color,
                        &range,
                    );
                }
                let sizes = |canvas: &mut Canvas<'_>| {
                    for (x, side) in [(0, 32), (32, 16), (48, 8)] {
                        canvas.chain(
                            &ChainDesc { source, ..chain(rect(x, 0, side, side), &[]) },
                            1.0,
                            |_| {},
                        );
                    }
                };
                recording.frame(mode, &View::default(), &sizes).unwrap();
                // Validation checks the layout that this barrier starts from.
                texture.transition(recording.commands, state, State::SAMPLED);
            });
            let picture = engine.read(&Rc::clone(&engine.screen));
            picture.assert_at(16, 16, [255, 0, 0]);
            picture.assert_at(40, 8, [0, 255, 0]);
            picture.assert_at(52, 4, [0, 0, 255]);
        }
    }
}
