//! Awkward shaders against their formulas, between two built-ins that they fuse with where they can.

use image::{Rgba, RgbaImage};
use ppgraph::{Optimizations, Options, Rotation};
use ppgraph_player::{Backend, Bitmap, HostOptions, Mode};
use ppgraph_tests::{Rig, Tolerance, assert_no_faults, compare};
use serde_json::{Value, json};

const FRAME: [u32; 2] = [29, 21];
const AT: [i32; 2] = [5, 3];
const WIDTH: i32 = 16;
const HEIGHT: i32 = 12;
const CLEAR: [f32; 4] = [0.0; 4];

/// Gives the premultiplied colour at a pixel of the bounds, counted from the top left.
type Formula = fn(i32, i32) -> [f32; 4];

struct Case {
    name: &'static str,
    fragment: &'static str,
    vertex: Option<&'static str>,
    params: Value,
    formula: Formula,
}

/// What the shader's input holds.
fn input(x: i32, y: i32) -> [f32; 4] {
    if !(0..WIDTH).contains(&x) || !(0..HEIGHT).contains(&y) {
        return CLEAR;
    }
    [x * 16, y * 20, (x + y) % 3 * 100, 255].map(|level| level as f32 / 255.0)
}

fn half(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    std::array::from_fn(|n| (a[n] + b[n]) / 2.0)
}

fn case(name: &'static str, fragment: &'static str, formula: Formula) -> Case {
    Case { name, fragment, vertex: None, params: json!({}), formula }
}

fn legacy_cases() -> Vec<Case> {
    vec![
        case("silent", "void main() {}", |_, _| CLEAR),
        case(
            "reads its output back",
            "varying vec2 v; void main() { gl_FragData[0] = texture2D(CC_Texture0, v.st);
             if (v.x < 0.5) return; gl_FragData[0].rgb = gl_FragData[0].bgr; }",
            |x, y| if x < 8 { input(x, y) } else { [2, 1, 0, 3].map(|n| input(x, y)[n]) },
        ),
        case(
            "discards to leave a loop",
            "varying vec2 v; float step_on(float n) { if (n > 3.0) discard; return n + 1.0; }
             void spin() { for (float n = 0.0; ; n = step_on(n)) {} }
             void main() { gl_FragColor = texture2D(CC_Texture0, v); if (v.y > 0.5) spin();
                           if (v.x > 0.75) { float n = 0.0; while (true) n = step_on(n); } }",
            |x, y| if y >= 6 || x >= 12 { CLEAR } else { input(x, y) },
        ),
        case(
            "names and functions of its own",
            "uniform sampler2D texture; uniform float input = 0.25; varying vec2 v; vec2 flat = v; float half = input * 2;
             float round(float x) { return x * half; } float noise1(float x) { return x; }
             void main() { vec4 sample = texture2D(texture, flat), sum; sum += sample * round(noise1(1.0f));
                           gl_FragColor = sum; }",
            |x, y| half(input(x, y), CLEAR),
        ),
        case(
            "sums into what it never set",
            "varying vec2 v; void add(out vec4 sum) { sum += texture2D(CC_Texture0, v); }
             void main() { mat2 m; vec3 gain; gain.x = 0.5; add(gl_FragColor); gl_FragColor *= gain.x + gain.y + m[1].x; }",
            |x, y| half(input(x, y), CLEAR),
        ),
        case(
            "samplers through a helper",
            "varying vec2 v; uniform sampler2D u_unset; vec4 get(sampler2D s, vec2 at) { return texture2D(s, at); }
             void main() { vec2 p = v; p.y += 1.0 / 12.0; gl_FragColor = (get(CC_Texture0, p) + get(u_unset, v)) / 2.0; }",
            |x, y| half(input(x, y + 1), input(x, y)),
        ),
        case(
            "projection",
            "varying vec2 v; void main() { gl_FragColor = texture2DProj(CC_Texture0, vec3(2.0 - 2.0 * v, 2.0)); }",
            |x, y| input(WIDTH - 1 - x, HEIGHT - 1 - y),
        ),
        case(
            "the grid from the bottom",
            "varying vec2 v; void main() { gl_FragColor = vec4(gl_FragCoord.xy / 16.0, dFdy(v.y) * -6.0 + dFdx(v.y), 1.0); }",
            |x, y| [(x as f32 + 0.5) / 16.0, ((HEIGHT - y) as f32 - 0.5) / 16.0, 0.5, 1.0],
        ),
        Case {
            params: json!({"n": 2, "on": true, "turn": [0, 1, 0, 0, 0, 1, 1, 0, 0], "w": [0.25, 0.5, 8], "l[1].k": 0.5}),
            ..case(
                "uniforms of every kind",
                "struct L { float k; }; uniform int n; uniform bool on; uniform mat3 turn; uniform float w[3]; uniform L l[2];
                 varying vec2 v; void main() { vec4 c = texture2D(CC_Texture0, v); float gain = l[1].k / 2.0;
                     for (int i = 0; i < 3; i++) if (i < n && on) gain += w[i];
                     gl_FragColor = vec4(turn * c.rgb * gain, c.a); }",
                |x, y| [2, 0, 1, 3].map(|n| input(x, y)[n]),
            )
        },
    ]
}

fn modern_cases() -> Vec<Case> {
    vec![
        Case {
            params: json!({"table": (0..72).map(|n| n as f32 / 72.0).collect::<Vec<_>>()}),
            ..case(
                "a large array",
                "#version 330\nuniform vec3 table[24]; out vec4 c;
                 void main() { c = vec4(table[int(gl_FragCoord.x) + int(gl_FragCoord.y) - 1], 1.0); }",
                |x, y| [0, 1, 2, 72].map(|n| ((x + HEIGHT - y - 2).clamp(0, 23) * 3 + n).min(72) as f32 / 72.0),
            )
        },
        case(
            "texels",
            "#version 300 es\nprecision highp float; uniform sampler2D s; in vec2 v; out vec4 c;
             void main() { ivec2 p = ivec2(gl_FragCoord.xy); p.x = textureSize(s, 0).x - 1 - p.x;
                           c = (texelFetch(s, p, 0) + textureOffset(s, v, ivec2(2, 1))) / 2.0; }",
            |x, y| half(input(WIDTH - 1 - x, y), input(x + 2, y + 1)),
        ),
        case(
            "texels by uv, beside gl_FragCoord",
            "#version 330\nuniform sampler2D s; in vec2 v; out vec4 c;
             void main() { c = texelFetch(s, ivec2(v * textureSize(s, 0)), 0) * step(4.0, gl_FragCoord.y); }",
            |x, y| if y < 8 { input(x, y) } else { CLEAR },
        ),
        case(
            "texels by gl_FragCoord, through a helper",
            "#version 140\nuniform sampler2D s; out vec4 c; void above(vec2 at, out ivec2 p) { p.x = int(at.x); p.y = int(at.y) + 1; }
             void main() { ivec2 p; above(gl_FragCoord.xy, p); c = texelFetch(s, p, 0); }",
            |x, y| input(x, y - 1),
        ),
        case(
            "gl_FragCoord from the upper left",
            "#version 150\nlayout(origin_upper_left) in vec4 gl_FragCoord; out vec4 c;
             void main() { c = vec4(gl_FragCoord.xy / 16.0, 0.0, 1.0); }",
            |x, y| [(x as f32 + 0.5) / 16.0, (y as f32 + 0.5) / 16.0, 0.0, 1.0],
        ),
        case(
            "gather",
            "#version 450\nuniform sampler2D s; in vec2 v; out vec3 c;
             void main() { c = textureGather(s, v + 0.5 / vec2(16, 12), 2).xzw; }",
            |x, y| [input(x, y + 1)[2], input(x + 1, y)[2], input(x, y)[2], 1.0],
        ),
        case(
            "intrinsics",
            "#version 330\n#include \"ppgraph.glsl\"\nuniform sampler2D s; out vec4 c;
             void main() { c = pp_position().y < 4.0 ? vec4(0.0) : pp_tap(s, vec2(-1.5, 2.0)); }",
            |x, y| if y < 4 { CLEAR } else { half(input(x - 1, y + 2), input(x - 2, y + 2)) },
        ),
    ]
}

fn vertex_cases() -> Vec<Case> {
    let with = |vertex, case| Case { vertex: Some(vertex), ..case };
    let copy = "varying vec2 v; void main() { gl_FragColor = texture2D(CC_Texture0, v); }";
    vec![
        with(
            "attribute vec2 position; varying vec2 v;
             void main() { gl_Position = vec4(position, 0.0, 1.0); v = position * 0.5 + 0.5; }",
            case("corners in clip space", copy, input),
        ),
        with(
            "attribute vec4 VertexCoord, TexCoord; uniform mat4 camera, model; uniform mat3 turn; varying vec2 v;
             void main() { gl_Position = camera * model * VertexCoord; v = (turn * TexCoord.xyw).xy; }",
            case("another engine's matrices", copy, input),
        ),
        with(
            "void main() { gl_Position = gl_ModelViewProjectionMatrix * (gl_Vertex + vec4(2.0, 0.0, 0.0, 0.0));
                           gl_TexCoord[0] = gl_TextureMatrix[0] * gl_MultiTexCoord0; gl_FrontColor = gl_Color * 0.5; }",
            case(
                "the fixed pipeline's names",
                "uniform sampler2D texture; void main() { gl_FragColor = gl_Color * texture2D(texture, gl_TexCoord[0].xy); }",
                |x, y| half(input(x - 2, y), CLEAR),
            ),
        ),
        with(
            "attribute vec4 a_position, a_color; attribute vec2 a_texCoord; varying vec4 tint; varying vec2 taps[2], at;
             void main() { gl_Position = CC_PMatrix * a_position; tint = a_color * 0.5; at = a_position.xy;
                           taps[0] = a_texCoord; taps[1] = a_texCoord + vec2(1.0 / 16.0, 0.0); }",
            case(
                "computed varyings",
                "varying vec2 at, taps[2]; varying vec4 tint;
                 void main() { if (at.y < 3.0) discard;
                               gl_FragColor = tint * (texture2D(CC_Texture0, taps[0]) + texture2D(CC_Texture0, taps[1])); }",
                |x, y| if y >= 9 { CLEAR } else { half(input(x, y), input(x + 1, y)) },
            ),
        ),
        with(
            "attribute vec4 a_position; attribute vec2 a_texCoord; varying vec2 v;
             void main() { gl_Position = CC_MVPMatrix * (a_position + vec4(3.0, 2.0, 0.0, 0.0)) * 2.0; v = a_texCoord; }",
            case(
                "moved corners",
                "varying vec2 v; void main() { gl_FragColor = texture2D(CC_Texture0, v) * step(6.0, gl_FragCoord.x); }",
                |x, y| if x < 6 { CLEAR } else { input(x - 3, y + 2) },
            ),
        ),
    ]
}

fn picture([width, height]: [u32; 2], colour: impl Fn(i32, i32) -> [f32; 4]) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(colour(x as i32, y as i32).map(|v| (v * 255.0).round() as u8))
    })
}

fn check(backend: Backend, options: HostOptions) {
    let (mut rig, folder) = (Rig::new(backend, options), tempfile::tempdir().unwrap());
    let sprite = folder.path().join("sprite.png");
    let inverted = |x, y| std::array::from_fn(|n| if n < 3 { 1.0 - input(x, y)[n] } else { 1.0 });
    picture([WIDTH as u32, HEIGHT as u32], inverted).save(&sprite).unwrap();

    let mut faults = Vec::new();
    for case in [legacy_cases(), modern_cases(), vertex_cases()].into_iter().flatten() {
        let save = |extension: &str, code: &str| {
            let path = folder.path().join(format!("{}.{extension}", case.name));
            std::fs::write(&path, code).unwrap();
            path
        };
        let mut effect = json!({"shader": save("frag", case.fragment), "params": case.params});
        if let Some(vertex) = case.vertex {
            effect["vertex"] = json!(save("vert", vertex));
        }
        let scene = rig.scene(&json!({"size": FRAME, "background": CLEAR, "nodes": [{
            "type": "chain",
            "nodes": [{"type": "sprite", "rect": [AT[0], AT[1], WIDTH, HEIGHT], "image": sprite}],
            "effects": [
                {"effect": "invert", "params": {"amount": 1}},
                effect,
                {"effect": "opacity", "params": {"amount": 0.5}},
            ],
        }]}));
        let expected = Bitmap(picture(FRAME, |x, y| match (x - AT[0], y - AT[1]) {
            (x @ 0..WIDTH, y @ 0..HEIGHT) => half((case.formula)(x, y), CLEAR),
            _ => CLEAR,
        }));
        for rotation in [Rotation::None, Rotation::Cw90] {
            let (name, got) =
                (format!("{} {rotation:?}", case.name), rig.play(&scene, Mode::Planned, rotation));
            let got = got.map_err(|error| format!("{name}: {error:#}"));
            faults.extend(
                got.and_then(|got| compare(&name, &got, &expected, Tolerance { max: 1, mean: 0.5 })).err(),
            );
        }
    }
    assert_no_faults(&faults);
    rig.close();
}

#[test]
fn fused_on_vulkan() {
    check(Backend::Vulkan, HostOptions::default());
}

#[test]
fn separate_on_vulkan() {
    let context = Options { optimizations: Optimizations::empty(), ..Options::default() };
    check(Backend::Vulkan, HostOptions { context, ..HostOptions::default() });
}

#[test]
fn fused_on_gl() {
    check(Backend::Gl, HostOptions::default());
}
