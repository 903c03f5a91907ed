//! Shaders on contexts whose GLSL has less than theirs: no array values, or no `highp`.

use std::process::Command;

use image::RgbaImage;
use ppgraph::gl::{FramebufferInfo, TextureInfo};
use ppgraph::{ChainDesc, Effect, ErrorKind, Instance, Picture, Rect, ShaderSource, ShaderStage};
use ppgraph_player::host::Egl;
use ppgraph_player::{Bitmap, Mode};
use ppgraph_tests::{Tolerance, assert_no_faults, compare};

use super::Driver;
use super::picky::{ES2, Pose};
use super::stage::*;

const BOUNDS: Rect = Rect::new(8.0, 8.0, 16.0, 8.0);

/// Declarations, and a body that leaves 0.6 in `sum`. `one` is 1, which no compiler knows.
const ARRAYS: &[(&str, &str)] = &[
    ("const float W[3] = float[](0.1, 0.2, 0.3);", "for (int i = 0; i < 3; i++) sum += W[i];"),
    (
        "const vec2 W[2] = vec2[](vec2(0.1, 0.2), vec2(0.3, 0.4)); float at(int i) { return W[i].y; }",
        "sum = at(0) + at(int(one));",
    ),
    ("float w[2] = float[](0.1, 0.2);", "w[1] += 0.3 * one; sum = w[0] + w[1];"),
    ("", "for (int i = 0; i < 2; i++) { float w[2] = float[](0.1, 0.1); w[i] += 0.1; sum += w[0] + w[1]; }"),
    ("", "float w[2] = float[](0.0, 0.1); sum = w[int(one)]; w = float[](0.0, 0.5); sum += w[int(one)];"),
    ("", "float a[2] = float[](0.2 * one, 0.4), b[2] = a; a[0] = 0.0; sum = b[0] + a[1];"),
    ("", "float a[40], b[40]; for (int i = 0; i < 40; i++) a[i] = 0.02 * float(i); b = a; sum = b[30];"),
    (
        "float[2] swap(const float w[2]) { if (one < 0.0) return w; return float[](w[1], w[0]); }",
        "sum = swap(float[](0.1, 0.2))[0] + swap(swap(float[](0.4 * one, 0.9)))[0];",
    ),
    (
        "void add(inout float w[2]) { w[0] += 0.5; }",
        "float w[2] = float[](0.1, 0.0); add(w); sum = w[int(one) - 1];",
    ),
    (
        "struct Kernel { vec2 scale; float w[2]; };
         const Kernel K[2] = Kernel[](Kernel(vec2(0.0), float[](0.0, 0.0)), Kernel(vec2(1.0, 2.0), float[](0.1, 0.3)));",
        "Kernel k = K[int(one)]; sum = k.scale.y * k.w[1];",
    ),
    (
        "const float W[2][3] = float[][](float[](0.0, 0.1, 0.2), float[](0.3, 0.4, 0.5));",
        "for (int i = 0; i < 2; i++) sum += W[i][int(one) + i];",
    ),
    ("", "float a[2] = float[](one, 2.0), b[2] = float[](1.0, 2.0); if (a == b) sum = 0.6;"),
    (
        "",
        "vec2 a[2] = vec2[](vec2(0.0), vec2(0.1));
         for (int i = 0; i < 3; i++) { if (one > 0.0) a = vec2[](a[1], a[0]); a[1].y += 0.25; }
         sum = a[1].y + a[0].x;",
    ),
];

fn source(declarations: &str, body: &str) -> String {
    format!(
        "#version 450
        layout(location = 0) in vec2 uv; layout(location = 0) out vec4 result;
        layout(binding = 0) uniform sampler2D source; float one;
        {declarations}
        void main() {{ one = texture(source, uv).r; float sum = 0.0; {body} result = vec4(sum, 0.0, 0.0, 1.0); }}"
    )
}

/// As an engine's build would leave it: with arrays in phis and inserts, which glslang never writes.
fn optimised(source: &str) -> Vec<u8> {
    let words = ppgraph::compile_glsl(
        ShaderSource { name: "test.frag", code: source.as_bytes() },
        ShaderStage::Fragment,
    )
    .unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytemuck::cast_slice(&words)).unwrap();
    let passes = ["--convert-local-access-chains", "--ssa-rewrite", "-o", "-"];
    let output = Command::new("spirv-opt").arg(file.path()).args(passes).output().expect("spirv-opt");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Draws red through a shader.
fn draw_through(stage: &mut Stage, code: &[u8]) -> ppgraph::Result<Bitmap> {
    let instance = shader_effect(code)?;
    let effects = [&instance];
    let calls = [Call::Begin(chain(&effects, BOUNDS), 1.0), Call::Fill(BOUNDS, RED), Call::End];
    stage.play(Mode::Planned, &calls, &mut |_| {}).map(|()| stage.read())
}

/// Holds shaders like those of [`ARRAYS`] against their sum.
fn check_sums(stage: &mut Stage, shaders: impl Iterator<Item = (String, Vec<u8>)>) {
    let faults = shaders.filter_map(|(name, code)| match draw_through(stage, &code) {
        Ok(picture) if picture.0[(10, 10)][0].abs_diff(153) <= 1 => None,
        Ok(picture) => Some(format!("{name}: {:?}", picture.0[(10, 10)])),
        Err(error) => Some(format!("{name}: {error}")),
    });
    assert_no_faults(&faults.collect::<Vec<_>>());
}

on_drivers!(arrays_are_constructed_assigned_and_returned: es2 es3 gl21);
fn arrays_are_constructed_assigned_and_returned(driver: Driver) {
    let shaders = ARRAYS.iter().flat_map(|(declarations, body)| {
        let text = source(declarations, body);
        [(format!("optimised {body}"), optimised(&text)), (body.to_string(), text.into_bytes())]
    });
    check_sums(&mut Stage::new(driver, full_window(driver), &strict()), shaders);
}

on_drivers!(endless_copies_of_arrays_are_refused: es2);
fn endless_copies_of_arrays_are_refused(driver: Driver) {
    let text = source(
        "float a[8000], b[8000];",
        &"b = a; b[int(one)] += one; a = b; sum += a[int(one)];".repeat(20),
    );
    let mut stage = Stage::new(driver, full_window(driver), &strict());
    let error = draw_through(&mut stage, text.as_bytes()).unwrap_err();
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("elements"), "{error}");
}

/// Mesa really computes `mediump` in half floats.
const NO_HIGHP: Pose = Pose { highp: false, ..ES2 };

on_drivers!(without_highp_numbers_stay_in_range: es);
fn without_highp_numbers_stay_in_range(driver: Driver) {
    let bodies = [
        "sum = 0.6 + (one - 1.0) / max(one - 1.0, 1e-9);",
        "sum = 0.6 + (one - 1.0) / (abs(one - 1.0) + 1e-8);",
        "sum = 0.6 + (one - 1.0) * min(exp2(20.0 * one), 1e6);",
        "sum = 0.6 + 1000.0 * (one * 1e-9);",
        "sum = length(vec2(360.0, 480.0) * one) / 1000.0;",
        "sum = distance(vec3(1e-4 * one), vec3(3e-4, 5e-4, 5e-4)) * 1000.0;",
        "sum = normalize(vec2(900.0, 1200.0) * one).x;",
    ];
    let shaders = bodies.into_iter().map(|body| (body.to_owned(), source("", body).into_bytes()));
    check_sums(&mut NO_HIGHP.stage(full_window(driver)), shaders);
}

/// Wide enough that the square of a side is no half float.
const LARGE: [u32; 2] = [320, 272];

/// Draws a picture of soft colours, with a black and a white patch and a hole, through each effect.
fn draw_large(pose: Pose, driver: Driver, effects: &[Instance]) -> Vec<Bitmap> {
    let mut stage = pose.stage(Egl::new(driver.version, LARGE, &ALPHA).unwrap());
    let target = unsafe { stage.context.import_gl_framebuffer(&FramebufferInfo::new(LARGE)) }.unwrap();
    stage.target = ppgraph::Target { clear_color: Some([0.0; 4]), ..target };
    stage.view.time = 0.25;
    let mut import = |image: RgbaImage| {
        let size = [image.width(), image.height()];
        let name = texture(&stage.egl.gl, size, glow::RGBA, Some(&image)).0.get();
        Picture::new(unsafe { stage.context.import_gl_texture(&TextureInfo::new(name, size)) }.unwrap())
    };
    let source = Some(import(RgbaImage::from_fn(LARGE[0], LARGE[1], |x, y| {
        let away = |at: f32| ((x as f32 - at).hypot(y as f32 - 136.0) / 16.0 - 1.0).clamp(0.0, 1.0);
        let color = [0.0, 2.1, 4.2].map(|turn| 0.5 + 0.3 * ((x + y) as f32 / 40.0 + turn).cos());
        let [red, green, blue] = color.map(|level| 1.0 - (1.0 - level * away(60.0)) * away(260.0));
        // At a hard edge, the least error in a coordinate would take a whole pixel away.
        let rim = (x.min(y).min(LARGE[0] - 1 - x).min(LARGE[1] - 1 - y) as f32 / 16.0).min(1.0);
        [red, green, blue, 1.0].map(|level| (level * away(160.0) * rim * 255.0) as u8).into()
    })));
    // It will do as a colour table, a ramp and a map.
    let table =
        import(RgbaImage::from_fn(4, 2, |x, y| [x * 80, y * 200, x / 2 * 255, 255].map(|v| v as u8).into()));
    let draw = |instance: &Instance| {
        let mut instance = instance.clone();
        for name in instance.effect().clone().textures() {
            instance.set_texture(name, table).unwrap();
        }
        let (effects, bounds) = ([&instance], Rect::new(0.0, 0.0, LARGE[0] as f32, LARGE[1] as f32));
        let calls = [Call::Begin(ChainDesc { source, ..chain(&effects, bounds) }, 1.0), Call::End];
        stage.play(Mode::Planned, &calls, &mut |_| {}).unwrap();
        stage.egl.check_errors().unwrap();
        unsafe { stage.egl.read(LARGE) }
    };
    effects.iter().map(draw).collect()
}

/// How far two pictures are apart, on average.
fn distance(a: &Bitmap, b: &Bitmap) -> f32 {
    a.0.iter().zip(b.0.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>() / a.0.len() as f32
}

on_drivers!(without_highp_built_ins_draw_what_they_do_with_it: es);
fn without_highp_built_ins_draw_what_they_do_with_it(driver: Driver) {
    let active = |name| match name {
        "blur" => effect(name, "sigma", 3.0),
        "bloom" => effect(name, "threshold", 0.4),
        "hue_rotate" => effect(name, "degrees", 100.0),
        "saturate" | "brightness" | "contrast" | "opacity" => effect(name, "amount", 0.6),
        "film_grain" => effect(name, "amount", 0.3),
        "glitch" => effect(name, "band", 2.0),
        "dissolve" => effect(name, "size", 8.0),
        _ => Effect::builtin(name).unwrap().instance(),
    };
    let names: Vec<_> = Effect::builtin_names().collect();
    let mut effects: Vec<_> = names.iter().copied().map(active).collect();
    effects.push(effect("opacity", "amount", 1.0));
    let [with, without] = [ES2, NO_HIGHP].map(|pose| draw_large(pose, driver, &effects));
    let plain = &with[names.len()];
    let faults = names.iter().zip(with.iter().zip(&without)).filter_map(|(&name, (want, got))| {
        if ["film_grain", "glitch", "dissolve"].contains(&name) {
            // Their random numbers are others, and change the picture by as much.
            let [got, want] = [got, want].map(|picture| distance(picture, plain));
            return ((got / want - 1.0).abs() > 0.15)
                .then(|| format!("{name} changes {got}, and not {want}"));
        }
        // A rounded position or colour tips a threshold here and there.
        let max = if ["dither", "pixelate", "outline", "iris"].contains(&name) { 255 } else { 12 };
        compare(&format!("{name} without highp"), got, want, Tolerance { max, mean: 1.0 }).err()
    });
    assert_no_faults(&faults.collect::<Vec<_>>());
}
