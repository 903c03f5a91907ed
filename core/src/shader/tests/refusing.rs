//! Errors name their place and their cause.

use super::*;
use crate::ErrorKind;

#[track_caller]
fn refused(code: &(impl AsRef<[u8]> + ?Sized), kind: ErrorKind, cause: &str) {
    let error = load(code, None).unwrap_err();
    let text = error.to_string();
    assert!(
        text.starts_with("test.frag:") && text.contains(cause) && error.kind() == kind,
        "{cause}: {text}"
    );
}

#[test]
fn errors_give_the_users_own_line() {
    for start in [
        "\n\n",
        "#version 100\n\n",
        "\n#version 450\n",
        "/*\n*/\n",
        "\n#include \"ppgraph.glsl\"\n",
        "#define A /*\n*/ 1\n",
        "#define A \\\n1\n",
        "\r\n\r\n",
        "#if 0\n#endif\n",
    ] {
        let code =
            format!("{start}void main() {{\n  float filter = CC_Time.x;\n  gl_FragColor = missing;\n}}");
        refused(&code, ErrorKind::Shader, "test.frag:5: 'missing'");
    }
    refused(
        "\n#include \"other.glsl\"\nvoid main() {}",
        ErrorKind::Shader,
        "test.frag:2: '#error' : only ppgraph.glsl can",
    );
    let error = load("void main() {}", Some("\nvoid main() { oops; }")).unwrap_err();
    assert!(error.to_string().starts_with("test.vert:2:"), "{error}");
}

#[test]
fn what_an_effect_cannot_use_is_named() {
    for (code, cause) in [
        ("uniform samplerCube s; void main() { c = texture(s, vec3(1)); }", "cube maps"),
        ("uniform sampler3D s; void main() { c = texture(s, vec3(1)); }", "3D textures"),
        ("layout(rgba8) uniform image2D s; void main() { c = imageLoad(s, ivec2(0)); }", "storage images"),
        ("buffer B { vec4 v; }; void main() { c = v; }", "storage buffers"),
        ("uniform double d; void main() { c = vec4(d); }", "Float64"),
        ("void f() { f(); } void main() { f(); }", "ecursion"),
        ("void main() { c = vec4(gl_SampleID); }", "SampleRateShading"),
        ("uniform texture2D t; uniform float k = 1.0; void main() {}", "initialiser"),
        ("void f() {}", "entry point"),
        ("void main() {} /* never", "never closed"),
    ] {
        refused(&format!("#version 450\nout vec4 c;\n{code}"), ErrorKind::Shader, cause);
    }
    refused(b"\xff\xfev\0o\0", ErrorKind::Shader, "UTF-16");
    refused(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ErrorKind::Shader, "neither text");
    refused("", ErrorKind::Shader, "entry point");
}

#[test]
fn sources_past_a_limit_are_refused() {
    let main = |expression: String| {
        format!("uniform float a;\nvoid main() {{ gl_FragColor = vec4({expression}); }}")
    };
    let chain = |line: &dyn Fn(u32) -> String, len| (1..=len).map(line).collect::<String>();
    let doubling = chain(&|n| format!("#define M{n} M{0} M{0}\n", n - 1), 40);
    let calls = chain(&|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1), 40);
    for (code, cause) in [
        (" ".repeat(300_000), "300000 bytes"),
        (main("(".repeat(1000)), "brackets nest"),
        (main("a+".repeat(100_000) + "a"), "operators"),
        (doubling + &main("M40".to_owned()), "macros expand"),
        (format!("#define T(x) x x x x\n{}", main("T(".repeat(30) + "a" + &")".repeat(30))), "macros expand"),
        (format!("void f0() {{}}\n{calls}void main() {{ f40(); }}"), "inlined"),
        ("uniform sampler2D s[9]; void main() {}".to_owned(), "9 samplers"),
        ("uniform vec4 v[100000000]; void main() {}".to_owned(), "scalars"),
    ] {
        refused(&code, ErrorKind::Limit, cause);
    }
}

#[test]
fn the_deepest_sources_within_the_limits_do_not_overflow_the_stack() {
    legacy(&format!("uniform float a; void main() {{ gl_FragColor = vec4({}a); }}", "a+".repeat(8000)));
    legacy(&format!("#if {}1\n#endif\nvoid main() {{}}", "- ".repeat(8000)));
    let ifs = format!("uniform bool b; void main() {{ {}; }}", "if (b) ".repeat(1500));
    refused(&ifs, ErrorKind::Limit, "branches nest");
}
