//! What is proven of reads and of vertex shaders.

use super::*;

fn read_at(before: &str, main: &str) -> Reads {
    reads(&legacy(&format!("{before}\nvoid main() {{ {main}; gl_FragColor += texture2D(CC_Texture0, p); }}")))
        [0]
}

#[test]
fn copies_of_the_coordinate_are_the_own_pixel() {
    for (before, main) in [
        ("", "vec2 p = v_texCoord.st"),
        ("", "vec2 p = vec2(v_texCoord.x, v_texCoord[1]).yx.yx"),
        ("", "vec4 q = vec4(0.0, v_texCoord, 1.0); q.w *= 2.0; vec2 p = q.yz"),
        ("", "vec2 p; p.x = v_texCoord.x; p.y = v_texCoord.y"),
        ("", "vec2 p = v_texCoord; vec2 q = p; q *= 2.0; gl_FragColor = q.xyxy"),
        ("vec2 p = v_texCoord;", ""),
        ("vec2 same(vec2 a) { return a; }", "vec2 p = same(v_texCoord)"),
        ("void get(out vec2 a) { a = v_texCoord; }", "vec2 p; get(p)"),
        ("float bend(vec2 a) { a *= 2.0; return a.x; }", "vec2 p = v_texCoord; gl_FragColor.r = bend(p)"),
        ("varying vec4 v_texCoords;", "vec2 p = v_texCoords.xy"),
        ("vec4 unused() { return texture2D(CC_Texture0, vec2(0.0)); }", "vec2 p = v_texCoord"),
    ] {
        assert_eq!(read_at(before, main), Reads::OwnPixel, "{before} {main}");
    }
}

#[test]
fn anything_else_is_anywhere() {
    for (before, main) in [
        ("", "vec2 p = v_texCoord.yx"),
        ("", "vec2 p = v_texCoord; p.y = 1.0 - p.y"),
        ("", "vec2 p = v_fragmentColor.xy"),
        ("uniform int i;", "vec2 p = v_texCoord; p[i] = 0.0"),
        ("uniform bool b;", "vec2 p = b ? v_texCoord : vec2(0.5)"),
        ("uniform bool b; vec2 p = vec2(0.5);", "if (b) p = v_texCoord"),
        ("uniform vec2 p = vec2(0.5);", ""),
        ("", "vec2 p = v_texCoord; modf(vec2(1.5), p)"),
        ("", "vec2 p = v_texCoord, q = p; for (int i = 0; i < 2; i++) { p = q; q += 0.1; }"),
        ("", "vec2 a[2]; a[0] = v_texCoord; a = vec2[](vec2(0.0), vec2(1.0)); vec2 p = a[0]"),
        ("void bend(inout vec2 a) { a.x += 0.1; }", "vec2 p = v_texCoord; bend(p)"),
        ("vec2 p; void bend() { p.x = 0.0; }", "p = v_texCoord; bend()"),
        ("vec2 same(vec2 a) { return a; }", "vec2 p = same(v_texCoord); p = same(vec2(0.0))"),
        ("", "vec2 p = v_texCoord; gl_FragColor.r = dFdx(p.x)"),
        ("", "vec2 p = v_texCoord; gl_FragColor = textureOffset(CC_Texture0, p, ivec2(1))"),
        ("", "vec2 p = v_texCoord; gl_FragColor = texture2DProj(CC_Texture0, vec3(p, 2.0))"),
        ("", "vec2 p = v_texCoord; gl_FragColor = textureGather(CC_Texture0, p)"),
    ] {
        assert_eq!(read_at(before, main), Reads::Anywhere, "{before} {main}");
    }
}

#[test]
fn alpha_is_kept_only_if_it_is_copied_from_the_own_pixel_on_every_path() {
    for (main, kept) in [
        ("gl_FragColor = vec4(c.bgr * 2.0, c.a)", true),
        ("gl_FragColor = c; gl_FragColor.r = 1.0", true),
        ("gl_FragColor = b ? c : vec4(c.ggg, c.a)", true),
        ("gl_FragColor = b ? c : vec4(0.0)", false),
        ("gl_FragColor = c.abgr", false),
        ("c.a *= 0.5; gl_FragColor = c", false),
        ("if (b) discard; gl_FragColor = c", false),
        ("gl_FragColor = vec4(c.rgb, texture2D(CC_Texture0, v_texCoord.yx).a)", false),
    ] {
        let read = "vec4 c = texture2D(CC_Texture0, v_texCoord)";
        let shader = legacy(&format!("uniform bool b;\nvoid main() {{ {read}; {main}; }}"));
        assert_eq!(shader.analysed().fragment.keeps_alpha_of, kept.then_some(0), "{main}");
    }
}

#[test]
fn colour_is_linear_only_if_each_term_has_one_channel_for_a_factor() {
    for (rgb, is_linear) in [
        ("c.bgr * u.x", true),
        ("c.rgb - dot(c.rgb, u) * sin(u)", true),
        ("c.rgb * mat3(u, u, u) + mat3(2.0) * c.ggg", true),
        ("c.rgb + u", false),
        ("vec3(c.rg, 1.0)", false),
        ("c.rgb * c.r", false),
        ("c.rgb * c.a", false),
        ("vec3(dot(c, u.xyzz))", false),
        ("min(c.rgb, u)", false),
        ("c.rgb * mat3(c.rgb, u, u)", false),
        ("c.rgb * u[int(c.r)]", false),
        ("c.r > 0.5 ? c.rgb : c.bgr", false),
        ("c.rgb * texture2D(CC_Texture0, v_texCoord).r", false),
    ] {
        let main = format!("vec4 c = texture2D(CC_Texture0, v_texCoord); gl_FragColor = vec4({rgb}, c.a);");
        let shader = legacy(&format!("uniform vec3 u;\nvoid main() {{ {main} }}"));
        assert_eq!(shader.analysed().fragment.is_linear, is_linear, "{rgb}");
    }
}

#[test]
fn each_sampler_is_judged_alone() {
    let shader = legacy(
        "uniform sampler2D unread, sized, wide, own;
         vec4 here(sampler2D s) { return texture2D(s, v_texCoord); }
         void main() { gl_FragColor = here(own) + here(wide) + texture2D(wide, vec2(textureSize(sized, 0))); }",
    );
    assert_eq!(reads(&shader), [Reads::Never, Reads::Never, Reads::Anywhere, Reads::OwnPixel]);
}

fn with_vertex(position: &str, rest: &str) -> Shader {
    let vertex = format!(
        "{}uniform mat4 u_MVPMatrix, u_other; varying vec4 v_fragmentColor, v_unread; varying vec2 v_texCoord;
         void main() {{ gl_Position = {position}; v_fragmentColor = a_color; v_unread = a_position; {rest}; }}",
        corpus::ATTRIBUTES
    );
    let main = "void main() { gl_FragColor = v_fragmentColor * texture2D(CC_Texture0, v_texCoord); }";
    load(&format!("{}{main}", corpus::HEAD), Some(&vertex)).unwrap()
}

#[test]
fn the_usual_vertex_shaders_pass_the_quad_through() {
    for position in [
        "CC_MVPMatrix * a_position",
        "CC_PMatrix * a_position",
        "CC_PMatrix * CC_MVMatrix * a_position",
        "CC_PMatrix * (CC_MVMatrix * vec4(a_position.xy, 0.0, 1.0))",
        "u_MVPMatrix * vec4(a_position.xyz, 1.0)",
        "a_position",
        "vec4(a_position.xy, 0.0, 1.0)",
        "ftransform()",
        "gl_ModelViewProjectionMatrix * gl_Vertex",
        "gl_ProjectionMatrix * (gl_ModelViewMatrix * gl_Vertex)",
    ] {
        let shader = with_vertex(position, "v_texCoord = a_texCoord");
        assert!(!shader.reflection().custom_vertex, "{position}");
        assert_eq!(reads(&shader), [Reads::OwnPixel]);
    }
    assert_eq!(
        reads(&with_vertex("CC_PMatrix * a_position", "v_texCoord = a_texCoord.yx")),
        [Reads::Anywhere]
    );
}

#[test]
fn other_vertex_shaders_run() {
    for (position, rest) in [
        ("a_position * 0.5", "v_texCoord = a_texCoord"),
        ("u_other * a_position", "v_texCoord = a_texCoord"),
        ("a_position * CC_MVPMatrix", "v_texCoord = a_texCoord"),
        ("CC_PMatrix * CC_PMatrix * a_position", "v_texCoord = a_texCoord"),
        ("CC_MVPMatrix * a_position.yxzw", "v_texCoord = a_texCoord"),
        ("CC_MVPMatrix * a_position", "v_texCoord = a_texCoord; gl_Position.x += 0.1"),
        ("CC_MVPMatrix * a_position", "v_texCoord = a_texCoord; v_texCoord.y = 1.0 - v_texCoord.y"),
    ] {
        let shader = with_vertex(position, rest);
        assert!(shader.reflection().custom_vertex, "{position} {rest}");
        assert_eq!(reads(&shader), [Reads::Anywhere]);
    }
}
