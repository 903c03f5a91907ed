//! From a file as it was saved to text for the preprocessor, line for line.

use super::limits;
use super::tokens::{directive, pieces, tokens};
use crate::error::{Result, ensure};

pub(super) struct Version {
    pub number: u32,
    pub es: bool,
    /// What follows `#version`.
    pub line: String,
}

impl Version {
    pub fn is_legacy(&self) -> bool {
        self.number <= 120
    }

    /// Vulkan's shaders are written in 4.50 and 4.60, and OpenGL's in all that came before.
    pub fn is_opengl(&self) -> bool {
        self.number < 450
    }
}

/// Gives the version, and the text with no comments, no `#version` and `ppgraph.glsl` included.
pub(super) fn prepare(bytes: &[u8], effect: bool) -> Result<(Version, String)> {
    limits::check_file(bytes)?;
    let utf16 = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
    ensure!(!utf16, Shader, "the file is UTF-16; save it as UTF-8");
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
    // Sources that were embedded in C often keep their terminator.
    let text = strip_comments(text.trim_start_matches('\u{feff}').trim_end_matches('\0'));
    ensure!(!text.contains('\0'), Shader, "the file is neither text, SPIR-V nor a compiled shader");

    let declared =
        text.lines().filter_map(directive).find(|(name, _)| *name == "version").map(|(_, rest)| rest);
    let line = declared.unwrap_or(if effect { "100" } else { "450" }).trim().to_owned();
    let number = tokens(&line).next().and_then(|number| number.parse().ok()).unwrap_or(0);
    ensure!((100..=460).contains(&number), Shader, "`#version {line}` is not a version of GLSL");
    let version = Version { number, es: number == 100 || line.ends_with("es"), line };

    let mut out = String::new();
    for (line, next) in text.lines().zip(2..) {
        match directive(line) {
            Some(("version", _)) => {}
            // What extensions added to the legacy dialects is in the core of the later ones.
            Some(("extension", rest)) if version.is_legacy() || rest.contains("_include") => {}
            Some(("include", rest)) if matches!(rest.trim(), "\"ppgraph.glsl\"" | "<ppgraph.glsl>") => {
                out += &format!("{}#line {next}", strip_comments(ppgraph_shaders::INCLUDE));
            }
            Some(("include", _)) => out += r#"#error only "ppgraph.glsl" can be included"#,
            _ if effect && line.contains("__VERSION__") => {
                let number = number.to_string();
                out.extend(pieces(line).map(|piece| if piece == "__VERSION__" { &number } else { piece }));
            }
            _ => out += line,
        }
        out.push('\n');
    }
    limits::check_unexpanded(&out)?;
    Ok((version, out))
}

/// A `//` comment ends with its line even after a backslash, which is half of many characters in Shift JIS.
fn strip_comments(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    // The line breaks inside a comment in a directive come after the directive.
    let mut owed = 0;
    let mut in_directive = false;
    while let Some(c) = text.chars().next() {
        if text.starts_with("//") {
            text = &text[text.find('\n').unwrap_or(text.len())..];
        } else if let Some(inside) = text.strip_prefix("/*") {
            let Some((comment, rest)) = inside.split_once("*/") else {
                return out + "\n#error a comment is never closed\n";
            };
            let lines = comment.matches('\n').count();
            out.push(' ');
            if in_directive {
                owed += lines
            } else {
                out += &"\n".repeat(lines)
            }
            text = rest;
        } else {
            if c == '\n' && !out.ends_with('\\') {
                out += &"\n".repeat(std::mem::take(&mut owed));
                in_directive = false;
            }
            in_directive |= c == '#';
            // Code copied from a web page has no-break spaces.
            out.push(if c != '\n' && c.is_whitespace() { ' ' } else { c });
            text = &text[c.len_utf8()..];
        }
    }
    out
}
