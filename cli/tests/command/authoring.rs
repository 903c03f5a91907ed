//! `ppgraph apply`, `effects` and `compile`.

use image::{Rgba, RgbaImage};

use crate::Folder;

/// With a red picture of 3 by 2 pixels, and a shader that paints its shape in another colour.
fn folder() -> Folder {
    let folder = Folder::new();
    RgbaImage::from_pixel(3, 2, Rgba([255, 0, 0, 255])).save(folder.path("red.png")).unwrap();
    folder.write(
        "paint.frag",
        "varying vec2 v_texCoord; uniform vec3 u_color;
         void main() { gl_FragColor = vec4(u_color, 1.0) * texture2D(CC_Texture0, v_texCoord).a; }",
    );
    folder
}

#[test]
fn apply_runs_built_ins_and_shaders_in_order() {
    let picture =
        folder().picture("apply red.png blur sigma=2 paint.frag u_color=0,1,0.2 invert opacity amount=0.4");
    assert_eq!(picture, RgbaImage::from_pixel(3, 2, Rgba([255, 0, 205, 102])));
}

#[test]
fn apply_can_make_room_for_the_reach() {
    let picture = folder().picture("apply red.png --grow drop_shadow offset=-4,1 color=0,0,1,1");
    assert_eq!(picture.dimensions(), (7, 3));
    assert_eq!(
        [(4, 0), (0, 2), (0, 0)].map(|at| picture[at].0),
        [[255, 0, 0, 255], [0, 0, 255, 255], [0; 4]]
    );
    assert_eq!(folder().picture("apply red.png --grow paint.frag @reach=2").dimensions(), (7, 6));
}

#[test]
fn apply_starts_texture_coordinates_at_the_top_left_unless_told() {
    let folder = folder();
    let shader = "varying vec2 v_texCoord; void main() { gl_FragColor = vec4(v_texCoord.y, gl_FragCoord.y / 2.0, 0, 1); }";
    folder.write("rows.frag", shader);
    for grow in ["", "--grow"] {
        for (origin, v) in [("", 64), ("@origin=top_left", 64), ("@origin=bottom_left", 191)] {
            let picture = folder.picture(&format!("apply red.png {grow} rows.frag {origin}"));
            assert_eq!(picture[(0, 0)], Rgba([v, 191, 0, 255]), "{grow} {origin}");
        }
    }
    folder.fail("apply red.png -o out.png rows.frag @origin=top", 1, &["`@origin=top`", "bottom_left"]);
}

#[test]
fn apply_names_a_bad_argument() {
    let folder = folder();
    folder.fail("apply no.png -o out.png blur", 1, &["no.png"]);
    folder.fail("apply red.png -o out.png", 2, &["EFFECT"]);
    folder.fail("apply red.png -o out.png sigma=2 blur", 1, &["`sigma=2` comes before any effect"]);
    folder.fail("apply red.png -o out.png blur sigma=nan", 1, &["`sigma=nan`"]);
    folder.fail("apply red.png -o out.png blur radius=2", 1, &["ppgraph: effect `blur`", "sigma"]);
    folder.fail("apply red.png -o out.png blur 2.5", 1, &["NAME=2.5"]);
    folder.fail("apply red.png -o out.png blur @reach=2", 1, &["`@reach=2` goes with a shader"]);
    folder.fail("apply red.png -o out.png lut", 1, &["ppgraph: effect `lut`"]);
    folder.fail("apply paint.frag -o out.png blur", 1, &["paint.frag: it is not a PNG, JPEG"]);
    folder.fail("apply red.png -o out.png paint.frag @reach=-1", 1, &["`@reach=-1`"]);
}

#[test]
fn effects_lists_parameters_with_defaults_and_ranges() {
    let folder = folder();
    let all = folder.succeed("effects");
    let names = all.lines().filter_map(|line| line.split(' ').next()).filter(|name| !name.is_empty());
    assert!(names.eq(ppgraph::Effect::builtin_names()), "{all}");
    let words = |arguments| folder.succeed(arguments).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words("effects blur"), "blur A Gaussian blur sigma=0 0 to 1000000000000");
    assert!(words("effects paint.frag").starts_with("paint.frag u_color=0,0,0 any"));
    folder.fail("effects blurr", 1, &["`blurr`"]);
}

#[test]
fn a_compiled_shader_stands_in_for_its_source() {
    let folder = folder();
    folder.succeed("compile paint.frag -o paint.pps");
    folder.write("paint.frag", "void main() {\n    broken\n}");
    assert_eq!(folder.picture("apply red.png paint.pps u_color=0,1,0")[(0, 0)], Rgba([0, 255, 0, 255]));
    folder.fail("compile paint.frag -o out.png", 1, &["paint.frag:2"]);
}

#[test]
fn apply_shows_a_sites_shader_the_way_up_that_the_site_does() {
    let folder = folder();
    let rows = RgbaImage::from_fn(3, 2, |_, y| Rgba([0, 255 * y as u8, 255, 255]));
    rows.save(folder.path("rows.png")).unwrap();
    folder.write("toy.glsl", "void mainImage(out vec4 c, vec2 p) { c = vec4(p / iResolution.xy, 0, 0); }");
    folder.write(
        "rise.glsl",
        "vec4 transition(vec2 p) { return p.y < progress ? getToColor(p) : getFromColor(p); }",
    );
    folder.succeed("compile toy.glsl -o toy.pps");
    folder.succeed("compile rise.glsl -o rise.pps");
    for extension in ["glsl", "pps"] {
        assert_eq!(
            folder.picture(&format!("apply red.png toy.{extension}"))[(1, 0)],
            Rgba([128, 191, 0, 255])
        );
        let risen = folder.picture(&format!("apply red.png rise.{extension} progress=0.5 to=rows.png"));
        assert_eq!([risen[(0, 0)], risen[(0, 1)]], [Rgba([255, 0, 0, 255]), rows[(0, 1)]]);
        folder.fail(&format!("apply red.png -o out.png rise.{extension}"), 1, &["texture `to`"]);
    }
}

#[test]
fn apply_tiles_textures_if_told() {
    let folder = folder();
    RgbaImage::from_fn(2, 1, |x, _| Rgba([0, 255 * x as u8, 0, 255])).save(folder.path("tile.png")).unwrap();
    folder
        .write("far.glsl", "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel1, vec2(1.25, 0.5)); }");
    for (wrap, green) in [("", 255), ("@wrap=clamp", 255), ("@wrap=repeat", 0)] {
        assert_eq!(
            folder.picture(&format!("apply red.png far.glsl {wrap} iChannel1=tile.png"))[(0, 0)][1],
            green
        );
    }
    folder.fail("apply red.png -o out.png far.glsl @wrap=mirror", 1, &["@wrap=clamp|repeat"]);
}

#[test]
fn a_shader_includes_the_files_beside_it_and_they_are_not_written_over() {
    let folder = folder();
    std::fs::create_dir_all(folder.path("fx/lib")).unwrap();
    folder.write("fx/green.frag", "#include \"lib/colors.glsl\"\nvoid main() { gl_FragColor = GREEN; }");
    folder.fail(
        "apply red.png -o out.png fx/green.frag",
        1,
        &["fx/green.frag:1", "no file fx/lib/colors.glsl"],
    );
    folder.write("fx/lib/colors.glsl", "\r\nconst vec4 GREEN = wrong;");
    folder.fail("apply red.png -o out.png fx/green.frag", 1, &["fx/lib/colors.glsl:2"]);
    folder.write("fx/lib/colors.glsl", "\u{feff}const vec4 GREEN = vec4(0, 1, 0, 1);");
    assert_eq!(folder.picture("apply red.png fx/green.frag")[(0, 0)], Rgba([0, 255, 0, 255]));
    folder.fail("compile fx/green.frag -o fx/lib/colors.glsl", 1, &["it is an input too"]);
}
