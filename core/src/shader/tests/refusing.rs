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
        "test.frag:2: cannot include `other.glsl`: no callback",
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
    let indexed =
        load("void main() {}", Some("#version 330\nvoid main() { gl_Position = vec4(gl_VertexID); }"));
    assert!(indexed.unwrap_err().to_string().contains("can be left out"));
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
    let call_of = |line: &dyn Fn(u32) -> String, len| {
        format!("void f0() {{}}\n{}void main() {{ f{len}(); }}", chain(line, len))
    };
    let structs = chain(&|n| format!("struct S{n} {{ S{} s; }};\n", n - 1), 16);
    let constants = chain(
        &|n| format!("W w{n} = W(V[2](V(M[8](m,m,m,m,m,m,m,m)), V(M[8](m,m,m,m,m,m,m,m))), {n}.0);"),
        40,
    );
    let matrices = format!(
        "struct M {{ mat4 x[32]; }}; const mat4 i = mat4(1); const M m = M(mat4[32](i{}));",
        ",i".repeat(31)
    );
    let long = "n".repeat(600);
    for (code, cause) in [
        (" ".repeat(300_000), "300000 bytes of GLSL pass the limit of 262144"),
        (main("(".repeat(1000)), "brackets nest 129 deep; the limit is 128"),
        (main("a+".repeat(100_000) + "a"), "8193 operators or more; the limit is 8192"),
        (format!("float f() {{ return (1{}); }}", ",1".repeat(9000)), "8193 operators or more"),
        (main(format!("max(a{0}, a){0}", "+a".repeat(5000))), "8193 operators or more"),
        (doubling + &main("M40".to_owned()), "tokens; the limit is 262144"),
        (format!("#define T(x) x x x x\n{}", main("T(".repeat(30) + "a" + &")".repeat(30))), "macros expand"),
        (
            chain(&|n| format!("#define M{n} M{}\n", n - 1), 200) + "M200",
            "macros nest 129 deep; the limit is 128",
        ),
        (
            call_of(&|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1), 40),
            "instructions; the limit is 1048576",
        ),
        (
            call_of(&|n| format!("void f{n}() {{ f{}(); }}\n", n - 1), 70),
            "calls nest 65 deep; the limit is 64",
        ),
        (
            chain(&|n| format!("void f{n}() {{}}"), 1024)
                + "void main() {"
                + &chain(&|n| format!("f{n}();"), 1024)
                + "}",
            "1025 functions; the limit is 1024",
        ),
        (format!("void main() {{ float a; {} }}", "a++;".repeat(22_000)), "the limit of 65536 instructions"),
        (
            "uniform sampler2D s[9]; void main() { gl_FragColor = texture2D(s[8], vec2(0)); }".to_owned(),
            "9 samplers; the limit is 8",
        ),
        ("uniform vec4 v[100000000]; void main() {}".to_owned(), "400000000 scalars; the limit is 16384"),
        ("uniform vec4 v[4000], w[4000]; void main() {}".to_owned(), "32000 scalars; the limit is 16384"),
        (
            format!(
                "{matrices} struct V {{ M m[8]; }}; struct W {{ V v[2]; float n; }}; void main() {{ {constants} }}"
            ),
            "scalars; the limit is 262144",
        ),
        (
            format!("struct S0 {{ float a; }};{structs}uniform S16 s; void main() {{}}"),
            "types nest 17 deep; the limit is 16",
        ),
        (
            format!(
                "struct S {{ {} }}; uniform S s; void main() {{}}",
                chain(&|n| format!("float a{n};"), 257)
            ),
            "257 members or parameters pass the limit of 256",
        ),
        (
            format!("struct S {{ float {long}; }}; uniform S {long}; void main() {{}}"),
            "1201 bytes; the limit is 1024",
        ),
    ] {
        refused(&code, ErrorKind::Limit, cause);
    }
    let spirv = bytes(&vec![0x0723_0203; (1 << 20) + 1]);
    refused(&spirv, ErrorKind::Limit, "4194308 bytes of SPIR-V pass the limit of 4194304");
    let vertex = "varying vec4 v[15];
        void main() { for (int n = 0; n < 15; n++) v[n] = CC_Time; gl_Position = CC_Time; }";
    let fragment = "varying vec4 v[15]; void main() { gl_FragColor = v[int(gl_FragCoord.x)]; }";
    let error = load(fragment, Some(vertex)).unwrap_err();
    assert!(error.to_string().contains("60 floats; the limit is 56"), "{error}");
}

#[test]
fn the_deepest_sources_within_the_limits_do_not_overflow_the_stack() {
    legacy(&format!("uniform float a; void main() {{ gl_FragColor = vec4({}a); }}", "a+".repeat(8000)));
    legacy(&format!("#if {}1\n#endif\nvoid main() {{}}", "- ".repeat(8000)));
    let table = format!("const float t[] = float[](0.0{});", ", -0.5".repeat(5000));
    legacy(&format!("{table} void main() {{ gl_FragColor = vec4(t[int(gl_FragCoord.x)]); }}"));
    let ifs = format!("uniform bool b; void main() {{ {}; }}", "if (b) ".repeat(1500));
    refused(&ifs, ErrorKind::Limit, "branches nest 257 deep; the limit is 256");
}
