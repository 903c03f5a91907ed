//! `#include` of the user's own files.

use super::*;
use crate::ErrorKind;

const MAIN: &str = "void main() { gl_FragColor = vec4(0); }";

/// Loads `fx/a.frag`, and also gives the paths that were asked for.
fn with_files(code: &str, files: &[(&str, &str)]) -> (Result<Shader>, Vec<String>) {
    let (mut asked, thread) = (Vec::new(), std::thread::current().id());
    let shader = Shader::with_includes(source("fx/a.frag", code), None, |path| {
        assert_eq!(std::thread::current().id(), thread);
        asked.push(path.to_owned());
        let file = files.iter().find(|(name, _)| *name == path).ok_or(io::ErrorKind::NotFound)?;
        Ok(file.1.into())
    });
    (shader, asked)
}

fn parameters(shader: &Shader) -> Vec<&str> {
    let mut names: Vec<_> = shader.reflection().uniforms.iter().map(|uniform| &*uniform.name).collect();
    names.sort_unstable();
    names
}

#[test]
fn a_file_is_looked_for_beside_the_one_that_names_it_and_then_beside_the_shader() {
    let files = [
        (
            "fx/lib/b.glsl",
            "#include \"c.glsl\"\n#include <d.glsl>\n#include \"..\\..\\é f.glsl\"\nuniform int b;",
        ),
        ("fx/lib/c.glsl", "\u{feff}#version 330\r\nuniform int c; // no line break follows"),
        ("fx/c.glsl", "#error the nearer one comes first"),
        ("fx/d.glsl", "uniform int d;\n#define LAST \\"),
        ("é f.glsl", "#include \"/empty.glsl\"\nuniform int e;"),
        ("/empty.glsl", ""),
    ];
    let code = format!("#include \"./lib/b.glsl\"\n#if 0\n#include \"never.glsl\"\n#endif\n{MAIN}");
    let (shader, asked) = with_files(&code, &files);
    assert_eq!(parameters(&shader.unwrap()), ["b", "c", "d", "e"]);
    let wanted = ["fx/lib/b.glsl", "fx/lib/c.glsl", "fx/lib/d.glsl", "fx/d.glsl", "é f.glsl", "/empty.glsl"];
    assert_eq!(asked, wanted);
}

#[test]
fn guards_let_files_include_each_other_and_each_is_read_once() {
    let files = [
        ("fx/b.glsl", "#ifndef B\n#define B\n#include \"c.glsl\"\nuniform int b;\n#endif"),
        ("fx/c.glsl", "#pragma once\n#include \"b.glsl\"\n#include \"../fx/c.glsl\"\nuniform int c;"),
    ];
    let (shader, asked) = with_files(&format!("#include \"b.glsl\"\n#include \"c.glsl\"\n{MAIN}"), &files);
    assert_eq!(parameters(&shader.unwrap()), ["b", "c"]);
    assert_eq!(asked, ["fx/b.glsl", "fx/c.glsl"]);
}

#[test]
fn errors_name_the_file_and_its_line() {
    let files = [
        ("fx/good.glsl", "/*\n*/\n#include \"ppgraph.glsl\"\nfloat sample() { return 1.0; }\n\n\n"),
        ("fx/bad.glsl", "#include \"good.glsl\"\n\nfloat f() { return missing; }"),
        ("fx/lost.glsl", "\n#include \"lib/none.glsl\""),
        ("fx/stop.glsl", "\n\n\n#error halt"),
        ("fx/one.glsl", "#include \"two.glsl\""),
        ("fx/two.glsl", "\n#include \"one.glsl\""),
        ("fx/binary.glsl", "a\0b"),
    ];
    for (file, message) in [
        ("good", "fx/a.frag:3: 'oops'"),
        ("bad", "fx/bad.glsl:3: 'missing'"),
        ("lost", "fx/lost.glsl:2: cannot include `lib/none.glsl`: there is no file fx/lib/none.glsl"),
        ("stop", "fx/stop.glsl:4: '#error' : halt"),
        ("one", "fx/two.glsl:2: a file includes itself: fx/one.glsl -> fx/two.glsl -> fx/one.glsl;"),
        ("binary", "fx/a.frag:2: cannot include fx/binary.glsl: the file is neither text"),
    ] {
        for entry in ["main()", "mainImage(out vec4 c, vec2 p)"] {
            let code = format!("\n#include \"{file}.glsl\"\nvoid {entry} {{ oops; }}");
            let error = with_files(&code, &files).0.unwrap_err();
            assert!(error.to_string().starts_with(message) && error.kind() == ErrorKind::Shader, "{error}");
        }
    }
    let denied = |_: &str| Err(io::Error::other("the disk is on fire"));
    let error = Shader::with_includes(source("a.frag", "#include \"b.glsl\"\n"), None, denied).unwrap_err();
    assert_eq!(error.to_string(), "a.frag:1: cannot include b.glsl: the disk is on fire");
}

#[test]
fn includes_past_a_limit_are_refused() {
    let doubling: String = (1..=40).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    let read = |path: &str| {
        let text = match path {
            "empty" => String::new(),
            "huge" => " ".repeat(300_000),
            "large" => " ".repeat(250_000),
            "doubling" => doubling.clone(),
            deeper => format!("#include \"{deeper}x\""),
        };
        Ok(text.into_bytes())
    };
    for (file, times, cause) in [
        ("x", 1, "includes nest 33 deep; the limit is 32"),
        ("empty", 1025, "files are included 1025 times; the limit is 1024"),
        ("huge", 1, "cannot include huge: 300000 bytes of GLSL pass the limit of 262144"),
        ("large", 17, "bytes are included; the limit is 4194304"),
        ("doubling", 1, "tokens; the limit is 262144"),
    ] {
        let code = format!("#include \"{file}\"\n").repeat(times) + "M40";
        let error = Shader::with_includes(source("a.frag", &code), None, read).unwrap_err();
        assert!(error.to_string().contains(cause) && error.kind() == ErrorKind::Limit, "{error}");
    }
}

#[test]
fn a_vertex_shader_includes_from_its_own_folder() {
    let vertex = source("common/a.vert", "#include \"place.glsl\"\n");
    let shader = Shader::with_includes(source("a.frag", MAIN), Some(vertex), |path| {
        assert_eq!(path, "common/place.glsl");
        Ok(b"attribute vec4 a_position; uniform float k; void main() { gl_Position = k * a_position; }"
            .into())
    });
    assert_eq!(parameters(&shader.unwrap()), ["k"]);
}

#[test]
#[should_panic = "in the callback"]
fn a_panic_in_the_callback_reaches_the_caller() {
    let _ = Shader::with_includes(source("a.frag", "#include \"b\"\n"), None, |_| panic!("in the callback"));
}
