//! Shaders for Shadertoy, GL Transitions and Axmol.

use super::*;

const TOY: &str = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); }";
const FADE: &str = "vec4 transition(vec2 p) { return mix(getFromColor(p), getToColor(p), progress); }";

fn site(code: &str) -> Option<Site> {
    shader(code).reflection().conventions.site
}

fn initial(shader: &Shader, name: &str) -> Option<Vec<f32>> {
    shader.reflection().uniforms.iter().find(|uniform| uniform.name == name).expect(name).initial.clone()
}

#[test]
fn a_site_is_told_by_its_function_unless_there_is_a_main() {
    assert_eq!(site(TOY), Some(Site::Shadertoy));
    assert_eq!(site("#define mainImage(c, p) c = vec4(p, iTime, 1)"), Some(Site::Shadertoy));
    assert_eq!(
        site(&format!("float transition;\n{TOY}\n#if 0\nvoid main() {{}}\n#endif")),
        Some(Site::Shadertoy)
    );
    assert_eq!(site(&format!("// Not mainImage, and no main().\n{FADE}")), Some(Site::GlTransitions));
    assert_eq!(site(&format!("float mainImage() {{ return ratio; }}\n{FADE}")), Some(Site::GlTransitions));

    // A port has uniforms of its own, which its host sets.
    let uniforms = "uniform sampler2D iChannel0; uniform vec3 iResolution;";
    let port =
        shader(&format!("{uniforms}{TOY} void main() {{ mainImage(gl_FragColor, gl_FragCoord.xy); }}"));
    assert_eq!((port.origin(), &*port.reflection().uniforms[0].name), (None, "iResolution"));
}

#[test]
fn the_sites_uniforms_may_be_declared_and_their_names_reused() {
    for start in [
        "uniform vec3 iResolution; uniform sampler2D iChannel0;",
        "#version 330\nuniform highp vec2 iResolution, own;\nlayout(binding = 3) uniform sampler2D iChannel0;",
        "uniform vec3 iChannelResolution[4]; uniform float iFrame, iChannelTime[4]; uniform vec4 iDate, iMouse;",
        "float iGlobalTime = 2.0 * iTime; vec2 size = iResolution.xy; float f(float iDate) { return iDate; }",
        "#include \"ppgraph.glsl\"\nuniform float pp_time; float t = iTime + pp_time;",
        "#if HW_PERFORMANCE != 1 || __VERSION__ != 300 || !defined(GL_ES)\n#error\n#endif",
        "#define main() other\n#define gl_FragColor c",
        "void check() { st_assert(iTime > 0.0); st_assert(false, 2); }",
        "const int N = 2; const mat2 a[N] = mat2[](inverse(mat2(2)), mat2(1)), b = mat2(1);
         const mat2 c = a[0], d = b; const int M = N; float f(const float x) { float y[M]; return x; }",
        "#define xy xy\n#define color ,\n#define rgb ,",
    ] {
        let shader = shader(&format!("{start}\n{TOY}"));
        assert!(shader.reflection().uniforms.iter().all(|uniform| uniform.name != "iResolution"), "{start}");
        link_valid(&Recipe::of(&shader, Boundary::Clamp));
    }
    let fade = shader(&format!("uniform sampler2D to, from; uniform float progress, ratio;\n{FADE}"));
    assert!(fade.reflection().samplers.iter().map(|sampler| &sampler.name).eq(["from", "to"]));
    assert_eq!(reads(&fade), [Reads::OwnPixel; 2]);
}

#[test]
fn errors_give_the_users_own_line() {
    for (start, function) in [("uniform float\n iTime;", TOY), ("uniform float k /*\n = 1.0 */;", FADE)] {
        let error = load(&format!("{start}\nfloat f() {{ return missing; }}\n{function}"), None).unwrap_err();
        assert!(error.to_string().starts_with("test.frag:3: 'missing'"), "{error}");
    }
    let error = load(&format!("\nuniform vec3 k; // = vec2(1, 2)\n{FADE}"), None).unwrap_err();
    assert!(error.to_string().starts_with("test.frag:2: "), "{error}");
}

#[test]
fn a_transitions_defaults_are_in_its_comments() {
    let cases: &[(&str, &[f32], &[f32])] = &[
        ("uniform float a; // = 0.5\nuniform float b;//=-2", &[0.5], &[-2.0]),
        ("uniform float a ; // = .25 ; // from 0 to 1\r\nuniform int b; // = 3 steps", &[0.25], &[3.0]),
        ("uniform bool a; // = true\nuniform bool b; // = 1", &[1.0], &[1.0]),
        (
            "uniform ivec2 a; // = ivec2(4)\nuniform vec3 b /* = vec3(0., .5, 1) */;",
            &[4.0; 2],
            &[0.0, 0.5, 1.0],
        ),
        ("uniform vec2 a /*= vec2(1, 2)*/, b /* = vec2(3.) */;", &[1.0, 2.0], &[3.0; 2]),
        ("uniform highp vec2 a, b; // = vec2(1.0, 2.0); // both", &[1.0, 2.0], &[1.0, 2.0]),
        ("uniform float a, // = 1\n  b; // = 2", &[1.0], &[2.0]),
        ("uniform float a; /* = 1.0 / 4.0 */ uniform float b; // = 5e-1 (a half)", &[0.25], &[0.5]),
        ("uniform float a[2]; // = float[2](1., 2.)\nuniform float b = 3.0; // = 4.0", &[1.0, 2.0], &[3.0]),
        ("uniform float a;\n// = 1\nuniform float b; // =====\nuniform sampler2D c; // = c.png", &[], &[]),
        ("uniform float a; // a = 1\n// uniform float b; // = 1\nuniform float b; // =", &[], &[]),
    ];
    for (uniforms, a, b) in cases {
        let shader = shader(&format!("{uniforms}\n{FADE}"));
        assert_eq!(["a", "b"].map(|name| initial(&shader, name).unwrap_or_default()), [*a, *b], "{uniforms}");
    }
    // To any other shader a comment is a comment.
    assert_eq!(initial(&shader("uniform float a; // = 1\nvoid main() {}"), "a"), None);
}

#[test]
fn a_compiled_file_keeps_the_site_and_others_keep_version_1() {
    for (code, version) in [(TOY, 2), (FADE, 2), ("void main() {}", 1)] {
        let file = shader(code).to_bytes();
        assert_eq!((file[8], shader(&file)), (version, shader(code)));
    }
}

#[test]
fn axmols_varyings_meet_by_their_named_locations() {
    let vertex = "#version 310 es
        layout(location = POSITION) in vec4 corner; layout(location = TEXCOORD0) in vec2 spot;
        layout(location = COLOR0) in vec4 shade;
        layout(location = COLOR0) out vec4 a; layout(location = TEXCOORD1) out vec2 b;
        layout(std140) uniform vs_ub { mat4 u_MVPMatrix; };
        void main() { gl_Position = u_MVPMatrix * corner; a = shade; b = spot; }";
    let fragment = "#version 310 es
        #include \"base.glsl\"
        precision highp float;
        layout(location = COLOR0) in vec4 tint; layout(location = DIRLIGHT) in vec2 at;
        layout(location = SV_Target0) out vec4 paint;
        layout(binding = 0) uniform sampler2D art;
        layout(std140) uniform fs_ub { vfloat_def(gains, 5); vvec2_def(pairs, 3); vvec3_def(colors, 2); };
        void main() {
            float NORMAL = vfloat_at(gains, 4) + vvec2_at(pairs, 2).y + vvec3_at1(colors, 1, 2);
            paint = tint * texture(art, at) * NORMAL;
        }";
    let shader = load(fragment, Some(vertex)).unwrap();
    let lengths = shader.reflection().uniforms.iter().map(|uniform| (&*uniform.name, uniform.len));
    assert!(lengths.eq([("gains", 5), ("pairs", 6), ("colors", 6), ("u_MVPMatrix", 16)]));
    assert_eq!((reads(&shader), shader.reflection().custom_vertex), (vec![Reads::OwnPixel], false));

    // The user's own file comes first, and no other dialect has the engine's.
    let own = Shader::with_includes(source("a.frag", fragment), None, |_| Ok(b"#error mine".into()));
    assert!(own.unwrap_err().to_string().starts_with("base.glsl:1: '#error' : mine"));
    let other = load(&fragment.replace("310 es", "330"), None).unwrap_err();
    assert!(other.to_string().contains("cannot include `base.glsl`"), "{other}");
}
