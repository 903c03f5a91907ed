//! A host that reads a `.cube` file and uploads it by itself.

use glow::HasContext;
use ppgraph::gl::TextureInfo;
use ppgraph::{Effect, ErrorKind, Instance, Lut, Picture, Rect};
use ppgraph_player::Mode;

use super::Driver;
use super::stage::{Call, Stage, assert_pixel, chain, full_window, strict, texture};

const ALL: Rect = Rect { x: 0.0, y: 0.0, width: 8.0, height: 8.0 };

/// `lut`, with the texture that is given as its table.
fn grading(stage: &mut Stage, table: glow::Texture, size: [u32; 2]) -> Instance {
    let image = unsafe { stage.context.import_gl_texture(&TextureInfo::new(table.0.get(), size)) }.unwrap();
    let mut effect = Effect::builtin("lut").unwrap().instance();
    effect.set_texture("table", Picture::new(image)).unwrap();
    effect
}

fn upload_halves(gl: &glow::Context, lut: &Lut) -> glow::Texture {
    let (table, [width, height]) =
        (texture(gl, lut.size(), glow::RGBA, None), lut.size().map(|side| side as i32));
    let bytes: Vec<_> = lut.texels().as_flattened().iter().flat_map(|value| value.to_ne_bytes()).collect();
    let (format, texels) = (glow::RGBA16F as i32, glow::PixelUnpackData::Slice(Some(&bytes)));
    unsafe {
        gl.tex_image_2d(glow::TEXTURE_2D, 0, format, width, height, 0, glow::RGBA, glow::FLOAT, texels)
    };
    table
}

fn the_size_the_texels_and_the_domain_are_all_that_a_host_needs(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let cube = |low: f32, high: f32| -> String {
        let end = |index: u8, bit: u8| if index & bit == 0 { low } else { high };
        (0..8).map(|index| format!("{} {} {}\n", end(index, 4), end(index, 2), end(index, 1))).collect()
    };
    let spike: String = (0..=255).map(|level| if level == 51 { "1 1 1\n" } else { "0 0.2 0.4\n" }).collect();
    // Each for the colour 0.2, 0.4, 0.6.
    let files = [
        (format!("LUT_3D_SIZE 2\nDOMAIN_MAX 2 2 2\n{}", cube(0.0, 1.0)), [77, 51, 26, 255]),
        (format!("LUT_3D_SIZE 2\n{}", cube(-0.5, 1.5)), [179, 77, 0, 255]),
        (format!("LUT_1D_SIZE 256\n{spike}"), [255, 51, 102, 255]),
        (
            format!("LUT_1D_SIZE 3\nLUT_3D_SIZE 2\n0 0 0\n1 1 1\n0 0 0\n{}", cube(0.0, 1.0)),
            [204, 204, 102, 255],
        ),
    ];
    for (file, expected) in files {
        let lut = Lut::from_cube("a.cube", file.as_bytes()).unwrap();
        let gl = &stage.egl.gl;
        let mut tables = vec![texture(gl, lut.size(), glow::RGBA, Some(&lut.to_rgba8()))];
        tables.extend((gl.version().major >= 3).then(|| upload_halves(gl, &lut)));
        for table in tables {
            let mut effect = grading(&mut stage, table, lut.size());
            effect.set("domain_min", &lut.domain()[0]).unwrap();
            effect.set("domain_max", &lut.domain()[1]).unwrap();
            let effects = [&effect];
            let calls =
                [Call::Begin(chain(&effects, ALL), 1.0), Call::Fill(ALL, [0.2, 0.4, 0.6, 1.0]), Call::End];
            assert_pixel(&stage.render(Mode::Planned, &calls), 4, 4, expected);
        }
    }
}
on_drivers!(the_size_the_texels_and_the_domain_are_all_that_a_host_needs: bare_es2 es3 gl21);

fn a_table_that_would_be_misread_is_refused(driver: Driver) {
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let cases: [(_, &[&str], _); 8] = [
        ([16, 4], &[], None),
        ([4, 16], &[], None),
        ([8, 8], &["tiles"], None),
        ([8, 8], &["hald"], None),
        ([8, 8], &[], Some("`tiles` and `hald`")),
        ([8, 8], &["tiles", "hald"], Some("`tiles` and `hald`")),
        ([16, 5], &[], Some("16x5 texels")),
        ([32, 2], &[], Some("32x2 texels")),
    ];
    for (size, switches, refusal) in cases {
        let table = texture(&stage.egl.gl, size, glow::RGBA, None);
        let mut effect = grading(&mut stage, table, size);
        switches.iter().for_each(|name| effect.set(name, &[1.0]).unwrap());
        let effects = [&effect];
        let desc = chain(&effects, ALL);
        stage.context.warmer().warm_chain(&desc, &Default::default()).unwrap();
        match (stage.play(Mode::Planned, &[Call::Begin(desc, 1.0), Call::End], &mut |_| {}), refusal) {
            (Ok(()), None) => {}
            (Err(error), Some(words)) if error.to_string().contains(words) => {
                assert_eq!(error.kind(), ErrorKind::InvalidArgument);
            }
            (played, _) => panic!("{size:?} with {switches:?}: {played:?}"),
        }
    }
}
on_drivers!(a_table_that_would_be_misread_is_refused: es2);
