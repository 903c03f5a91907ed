//! From a file as it was saved to its code and its comments, line for line.

use super::limits;
use super::tokens::{directive, tokens};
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

/// A file's text, with `\n` for line breaks.
pub(super) struct Text {
    /// It has no comments.
    pub code: String,
    /// What each comment says, after the index in `code` at which it was.
    pub comments: Vec<(usize, String)>,
}

impl Text {
    pub fn new(bytes: &[u8]) -> Result<Self> {
        limits::check_file(bytes)?;
        let utf16 = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
        ensure!(!utf16, Shader, "the file is UTF-16; save it as UTF-8");
        let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\r', "\n");
        // Sources that were embedded in C often keep their terminator.
        let text = split_comments(text.trim_start_matches('\u{feff}').trim_end_matches('\0'));
        ensure!(!text.code.contains('\0'), Shader, "the file is neither text, SPIR-V nor a compiled shader");
        Ok(text)
    }

    /// What follows each directive of this name.
    fn directives(&self, wanted: &str) -> impl Iterator<Item = &str> {
        let all = self.code.lines().filter_map(directive);
        all.filter(move |(name, _)| *name == wanted).map(|(_, rest)| rest.trim())
    }

    /// The version that it declares, or else `default`.
    pub fn version(&self, default: &str) -> Result<Version> {
        let line = self.directives("version").next().unwrap_or(default).to_owned();
        let number = tokens(&line).next().and_then(|number| number.parse().ok()).unwrap_or(0);
        ensure!((100..=460).contains(&number), Shader, "`#version {line}` is not a version of GLSL");
        Ok(Version { number, es: number == 100 || line.ends_with("es"), line })
    }

    pub fn is_included_once(&self) -> bool {
        self.directives("pragma").any(|pragma| pragma == "once")
    }
}

/// A `//` comment ends with its line even after a backslash, which is half of many characters in Shift JIS.
fn split_comments(mut text: &str) -> Text {
    let (mut out, mut comments) = (String::with_capacity(text.len()), Vec::new());
    // The line breaks inside a comment in a directive come after the directive.
    let mut owed = 0;
    let mut in_directive = false;
    while let Some(c) = text.chars().next() {
        if let Some(rest) = text.strip_prefix("//") {
            let comment;
            (comment, text) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
            comments.push((out.len(), comment.to_owned()));
        } else if let Some(inside) = text.strip_prefix("/*") {
            let Some((comment, rest)) = inside.split_once("*/") else {
                out += "\n#error a comment is never closed\n";
                break;
            };
            comments.push((out.len(), comment.to_owned()));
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
    Text { code: out, comments }
}
