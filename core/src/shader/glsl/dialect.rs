//! What a shader was written for, and what that means to the preprocessor.

use super::text::{Text, Version};
use super::tokens::{directive, pieces};
use super::{defaults, sites};
use crate::shader::Site;

pub(super) struct Dialect {
    pub version: Version,
    /// It is compiled as 4.60, whatever its version.
    pub is_effect: bool,
    pub site: Option<Site>,
}

impl Dialect {
    /// What the shader's own version and its site define, and the compiler does not.
    pub fn macros(&self) -> String {
        let es = ["GL_ES", "GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod"];
        let es = es.into_iter().filter(|_| self.version.es && self.is_effect);
        // With 0 many shaders would lower their quality, as they do on a phone.
        let site = (self.site == Some(Site::Shadertoy)).then_some("HW_PERFORMANCE");
        es.chain(site).map(|name| format!("#define {name} 1\n")).collect()
    }

    /// What follows `#version` for the compiler.
    pub fn compiled_as(&self) -> &str {
        if self.is_effect { "460" } else { &self.version.line }
    }

    /// What comes after the shader.
    pub fn ending(&self) -> String {
        self.site.map(sites::main).unwrap_or_default()
    }

    /// A file of the shader for the preprocessor, line for line.
    pub fn prepare(&self, text: &Text) -> String {
        let initialised = (self.site == Some(Site::GlTransitions)).then(|| defaults::initialised(text));
        // Shadertoy has moved from ES 1.00 to 3.00. Its shaders keep the leniency of the one, and are told the other.
        let least = if self.site == Some(Site::Shadertoy) { 300 } else { 0 };
        let number = self.version.number.max(least).to_string();
        let mut out = String::new();
        for line in initialised.as_ref().unwrap_or(&text.code).lines() {
            match directive(line) {
                Some(("version", _)) => {}
                // What extensions added to the legacy dialects is in the core of the later ones.
                Some(("extension", rest)) if self.version.is_legacy() || rest.contains("_include") => {}
                Some(("pragma", rest)) if rest.trim() == "once" => {}
                _ if self.is_effect && line.contains("__VERSION__") => {
                    out.extend(
                        pieces(line).map(|piece| if piece == "__VERSION__" { &number } else { piece }),
                    );
                }
                _ => out += line,
            }
            out.push('\n');
        }
        // A backslash on the last line must not take in what comes after the file.
        out + "\n"
    }
}
