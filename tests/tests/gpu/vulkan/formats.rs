//! Precision and colour on each kind of target.

use std::rc::Rc;

use ppgraph::{ChainDesc, ErrorKind, Format, ImageDesc, Picture, Rect, State, Usage, View};
use ppgraph_tests::engine::scenes::{Nested, RED, WHITE, chain, effect, rect};
use ppgraph_tests::engine::{Canvas, Engine, Gpu, Mode, Paint, Pattern, Setup, Surface};

fn to_linear(level: f32) -> f32 {
    let encoded = level / 255.0;
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn to_level(linear: f32) -> f32 {
    255.0 * if linear <= 0.0031308 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

fn gray(level: f32) -> [f32; 4] {
    [level, level, level, 255.0]
}

#[test]
fn a_ramp_keeps_its_256_values_and_inverts_what_sampling_gives() {
    let gpu = Gpu::validated();
    let (invert, unchanged) = (effect("invert", "amount", 1.0), effect("saturate", "amount", 1.0));
    for format in [Format::Rgba8Unorm, Format::Bgra8Unorm, Format::Rgba8Srgb, Format::Bgra8Srgb] {
        let srgb = matches!(format, Format::Rgba8Srgb | Format::Bgra8Srgb);
        let ramp = |canvas: &mut Canvas<'_>| {
            for x in 0..256 {
                let value = if srgb { to_linear(x as f32) } else { x as f32 / 255.0 };
                canvas.paint(Paint::new(rect(x, 0, 1, 2), [value, value, value, 1.0]));
            }
        };
        let setup = Setup { size: [256, 2], format: format.into(), ..Setup::default() };
        let mut engine = Engine::on(&gpu, &setup).unwrap();
        let bounds = rect(0, 0, 256, 2);
        for mode in Mode::BOTH {
            let kept = engine.render(mode, &|canvas| {
                canvas.chain(&chain(bounds, &[&unchanged]), 1.0, |canvas| {
                    canvas.chain(&chain(bounds, &[]), 1.0, ramp)
                });
            });
            kept.assert_each(0.0, |x, _| gray(x as f32));

            let inverted = engine.render(mode, &|canvas| canvas.chain(&chain(bounds, &[&invert]), 1.0, ramp));
            match srgb {
                false => inverted.assert_each(0.0, |x, _| gray(255.0 - x as f32)),
                // Near white a driver's decoding may be a thousandth off, which near black is three levels.
                true => inverted.assert_each(3.5, |x, _| gray(to_level(1.0 - to_linear(x as f32)))),
            }
            inverted.assert_at(128, 0, [if srgb { 229 } else { 127 }; 3]);
        }
    }
}

#[test]
fn every_kind_of_target_gets_the_same_picture() {
    let (gpu, nested) = (Gpu::validated(), Nested::default());
    let mut plain = Engine::on(&gpu, &Setup::default()).unwrap();
    let want = plain.render(Mode::Planned, &|canvas| nested.draw(canvas));
    let frosted = plain.render(Mode::Planned, &|canvas| nested.draw_with_backdrop(canvas));
    assert!(frosted.at(50, 36)[0] > want.at(50, 36)[0] + 4.0, "the pane is milky");
    // The levels are about two steps of the coarsest channel.
    let with_alpha = [(Format::Bgra8Unorm, 1.0), (Format::Rgba16Float, 2.5)];
    let without = [(Format::Rgb10A2Unorm, 2.5), (Format::Rg11B10Float, 9.0), (Format::Rgb565Unorm, 17.0)];
    for (format, levels) in with_alpha.into_iter().chain(without) {
        let mut engine = Engine::on(&gpu, &Setup { format: format.into(), ..Setup::default() }).unwrap();
        let mut view = View::default();
        if without.contains(&(format, levels)) {
            // The host's pipelines would not fit a layer in a format that it has not asked for.
            let error = engine.frame(Mode::Planned, &view, &|canvas| nested.draw(canvas)).unwrap_err();
            assert!(error.to_string().contains("alpha"), "{error}");
            view.layer_format = Some(Format::Rgba8Unorm.into());
        }
        for mode in Mode::ALL {
            engine.render_view(mode, &view, &|canvas| nested.draw(canvas)).assert_close(&want, levels);
        }
        for mode in Mode::BOTH {
            engine
                .render_view(mode, &view, &|it| nested.draw_with_backdrop(it))
                .assert_close(&frosted, levels);
        }
    }
}

#[test]
fn float_layers_keep_colours_above_one() {
    let mut engine = Engine::new(&Setup { format: Format::Rgba16Float.into(), ..Setup::default() });
    let (brighter, blur) = (effect("brightness", "amount", 2.0), effect("blur", "sigma", 1.0));
    for mode in Mode::ALL {
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&chain(rect(8, 8, 32, 32), &[&brighter, &blur]), 0.5, |canvas| {
                canvas.paint(Paint::new(rect(8, 8, 32, 32), [4.0, 1.0, 0.25, 1.0]));
            });
        });
        let ratios =
            std::iter::zip(picture.at(24, 24), [4.0, 1.0, 0.25, 1.0]).map(|(got, want)| got / 255.0 / want);
        assert!(ratios.into_iter().all(|ratio| (ratio - 1.0).abs() < 0.005), "{:?}", picture.at(24, 24));
    }
}

#[test]
fn a_one_pixel_checkerboard_stays_sharp_at_scale_one_and_a_half() {
    let mut engine = Engine::new(&Setup { size: [63, 63], ..Setup::default() });
    let view = View { scale: [1.5; 2], ..View::default() };
    let unchanged = effect("brightness", "amount", 1.0);
    // In pixels: on whole ones, on halves, and up to the screen's edges.
    for bounds in [rect(2, 4, 20, 30), rect(3, 5, 21, 31), rect(0, 0, 42, 42), rect(21, 21, 21, 21)] {
        let board = |canvas: &mut Canvas<'_>| {
            let placement = ppgraph_tests::engine::Placement::Scissor(pixels_of(bounds));
            let pattern = Pattern::Checker([63.0; 2]);
            canvas.paint(Paint { pattern, placement, ..Paint::new(rect(0, 0, 42, 42), WHITE) });
        };
        for mode in Mode::ALL {
            let picture = engine.render_view(mode, &view, &|canvas| {
                canvas.paint(Paint::new(rect(0, 0, 42, 42), RED));
                canvas.chain(&chain(bounds, &[&unchanged]), 1.0, |canvas| {
                    canvas.chain(&chain(bounds, &[]), 1.0, board)
                });
            });
            let inside = pixels_of(bounds);
            picture.assert_each(0.0, |x, y| {
                let [dx, dy] = [x as i32 - inside.x, y as i32 - inside.y].map(|offset| offset as u32);
                match dx < inside.width && dy < inside.height {
                    true => gray(((x + y) % 2 * 255) as f32),
                    false => [255.0, 0.0, 0.0, 255.0],
                }
            });
        }
    }
}

/// Bounds at scale 1.5, rounded outward.
fn pixels_of(bounds: Rect) -> ppgraph::PixelRect {
    let [x, y] = [bounds.x, bounds.y].map(|edge| (edge * 1.5).floor());
    let [right, bottom] = [bounds.x + bounds.width, bounds.y + bounds.height].map(|edge| (edge * 1.5).ceil());
    ppgraph::PixelRect::new(x as i32, y as i32, (right - x) as u32, (bottom - y) as u32)
}

#[test]
fn a_blurred_dot_moves_as_smoothly_as_the_dot() {
    let mut engine = Engine::new(&Setup { format: Format::Rgba16Float.into(), ..Setup::default() });
    let blur = effect("blur", "sigma", 4.0);
    for (mode, step) in Mode::BOTH.into_iter().flat_map(|mode| (0..25).map(move |step| (mode, step))) {
        let center = [30.0 + step as f32 * 0.1, 33.0 - step as f32 * 0.1];
        let dot = Rect::new(center[0] - 4.0, center[1] - 4.0, 8.0, 8.0);
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&chain(dot, &[&blur]), 1.0, |canvas| {
                canvas.paint(Paint { pattern: Pattern::Dot, ..Paint::new(dot, WHITE) });
            });
        });
        let moment = |weight: fn(u32) -> f32| {
            (0..).zip(&picture.texels).map(|(at, it)| it[0] * weight(at)).sum::<f32>()
        };
        let total = moment(|_| 1.0);
        let centroid =
            [moment(|at| (at % 64) as f32 + 0.5) / total, moment(|at| (at / 64) as f32 + 0.5) / total];
        let error = (centroid[0] - center[0]).hypot(centroid[1] - center[1]);
        assert!(error <= 0.05, "the dot at {center:?} has its centroid at {centroid:?}");
    }
}

#[test]
fn three_per_pixel_effects_on_an_image_cost_one_draw_and_no_memory() {
    let mut engine = Engine::new(&Setup { spied: true, ..Setup::default() });
    let sheet = engine.new_screen([16, 8], Format::Rgba8Unorm.into());
    engine.record(|recording| {
        recording.screen = Rc::clone(&sheet);
        let mut target = sheet.target;
        target.color.after = State::SAMPLED;
        let cells =
            |canvas: &mut Canvas<'_>| canvas.paint(Paint::new(rect(8, 0, 8, 8), [0.8, 0.4, 0.2, 1.0]));
        recording.frame_to(target, Mode::Planned, &View::default(), &cells).unwrap();
    });
    let source =
        Some(Picture { part: Some(ppgraph::PixelRect::new(8, 0, 8, 8)), ..Picture::new(sheet.picture()) });
    let effects = [
        effect("invert", "amount", 1.0),
        effect("brightness", "amount", 0.5),
        effect("opacity", "amount", 0.5),
    ];
    let effects = effects.each_ref();
    for mode in Mode::ALL {
        let draws = || ppgraph_tests::spy::spy(|spy| spy.calls("CmdDraw"));
        let before = draws();
        let picture = engine.render(mode, &|canvas| {
            canvas.chain(&ChainDesc { source, ..chain(rect(10, 20, 24, 24), &effects) }, 1.0, |_| {});
        });
        picture.assert_each(1.0, |x, y| match (x, y) {
            (10..34, 20..44) => [12.75, 38.25, 51.0, 255.0],
            _ => gray(0.0),
        });
        let stats = engine.context.stats();
        assert_eq!((draws() - before, stats.draws, stats.transient_bytes), (1, 1, 0));
        assert_eq!(stats.render_passes, u32::from(mode != Mode::Hosted));
        assert_eq!(ppgraph_tests::spy::spy(|spy| spy.image_bytes()), 0);
    }
}

#[test]
fn an_image_that_cannot_serve_is_refused_by_name() {
    let mut engine = Engine::new(&Setup::default());
    let surface = Surface::new(&engine.gpu, ImageDesc::new(8, 8, Format::Rgba8Unorm), Usage::COLOR);
    let mut import = |change: fn(&mut ppgraph::vulkan::ImageInfo)| {
        let mut info = surface.info;
        change(&mut info);
        // SAFETY: what is not true of the image is refused, and it outlives the frames below.
        unsafe { engine.context.import_vulkan_image(&info) }
    };
    assert_eq!(import(|info| info.image = Default::default()).unwrap_err().kind(), ErrorKind::InvalidHandle);
    assert_eq!(import(|info| info.desc.samples = 3).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(import(|info| info.desc.mips = 5).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(import(|info| info.usage = Usage::DEPTH).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert!(import(|info| info.desc.width = 1 << 20).unwrap_err().to_string().contains("1048576"));

    let source = Some(Picture::new(import(|_| {}).unwrap()));
    for mode in Mode::ALL {
        let desc = ChainDesc { source, ..chain(rect(0, 0, 8, 8), &[]) };
        let error =
            engine.frame(mode, &View::default(), &|canvas| canvas.chain(&desc, 1.0, |_| {})).unwrap_err();
        assert!(error.to_string().to_lowercase().contains("sampled"), "{error}");
    }
    engine.finish();
}
