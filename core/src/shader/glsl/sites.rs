//! What Shadertoy and GL Transitions put around a shader: its inputs before it, and a `main` after it.

use foldhash::{HashMap, HashSet};

use super::names::Names;
use super::text::Text;
use super::tokens::{pieces, tokens};
use super::uniforms::statements;
use crate::shader::Site;

/// A name, its type, and its declaration, in which `$` is that type. Each may use the names before it.
type Provided = (&'static str, &'static str, &'static str);

const SHADERTOY: &[Provided] = &[
    ("iChannel0", "sampler2D", "uniform $ iChannel0;"),
    ("iChannel1", "sampler2D", "uniform $ iChannel1;"),
    ("iChannel2", "sampler2D", "uniform $ iChannel2;"),
    ("iChannel3", "sampler2D", "uniform $ iChannel3;"),
    ("iMouse", "vec4", "uniform $ iMouse;"),
    ("pp_time", "float", "uniform $ pp_time;"),
    ("pp_time_step", "float", "uniform $ pp_time_step;"),
    ("pp_frame", "float", "uniform $ pp_frame;"),
    // The size of a sampler that is never read is that of the image being written.
    ("pp_resolution", "vec3", "uniform sampler2D pp_grid; $ pp_resolution = $(textureSize(pp_grid, 0), 1);"),
    ("iResolution", "vec3", "$ iResolution = $(pp_resolution);"),
    ("iTime", "float", "$ iTime = $(pp_time);"),
    ("iGlobalTime", "float", "$ iGlobalTime = $(pp_time);"),
    ("iTimeDelta", "float", "$ iTimeDelta = $(pp_time_step);"),
    ("iFrameRate", "float", "$ iFrameRate = $(1.0 / pp_time_step);"),
    ("iFrame", "int", "$ iFrame = $(pp_frame + 0.25);"),
    ("iSampleRate", "float", "$ iSampleRate = $(44100);"),
    (
        "iDate",
        "vec4",
        "uniform vec4 iDate = vec4(1970, 0, 1, 0); $ pp_date = iDate + vec4(0, 0, 0, pp_time);",
    ),
    ("iChannelTime", "float", "float iChannelTime[4] = {pp_time, pp_time, pp_time, pp_time};"),
    (
        "iChannelResolution",
        "vec3",
        "vec3 iChannelResolution[4] = {vec3(textureSize(iChannel0, 0), 1), vec3(textureSize(iChannel1, 0), 1), \
         vec3(textureSize(iChannel2, 0), 1), vec3(textureSize(iChannel3, 0), 1)};",
    ),
    // Shaders compare and hash a pixel's centre, so where interpolation only just misses that, it is made exact.
    (
        "pp_pixel",
        "vec2",
        "in vec2 pp_uv; vec2 pp_at = pp_uv * pp_resolution.xy, pp_centre = floor(pp_at) + 0.5; \
         $ pp_pixel = mix(pp_centre, pp_at, step(1.0 / 256.0, abs(pp_at - pp_centre)));",
    ),
    ("gl_FragCoord", "vec4", "$ pp_FragCoord = $(pp_pixel, 0.5, 1);"),
    ("st_assert", "void", "$ st_assert(bool holds) {} $ st_assert(bool holds, int color) {}"),
    ("pp_color", "vec4", "$ pp_color = $(0, 0, 0, 1);"),
    (
        "pp_shown",
        "vec4",
        "uniform bool pp_opaque; $ pp_shown($ c) { return pp_opaque ? $(clamp(c.rgb, 0.0, 1.0), 1) : c; }",
    ),
];

const GL_TRANSITIONS: &[Provided] = &[
    ("from", "sampler2D", "uniform $ from;"),
    ("to", "sampler2D", "uniform $ to;"),
    ("progress", "float", "uniform $ progress;"),
    ("pp_size", "vec2", "uniform $ pp_size;"),
    ("ratio", "float", "$ ratio = pp_size.x / pp_size.y;"),
    ("getFromColor", "vec4", "$ getFromColor(vec2 uv) { return texture(from, uv); }"),
    ("getToColor", "vec4", "$ getToColor(vec2 uv) { return texture(to, uv); }"),
    ("pp_uv", "vec2", "in $ pp_uv;"),
];

/// These are declared even if nothing uses them, so that a host can treat all shaders of a site alike.
const ALWAYS: [&str; 8] =
    ["iChannel0", "iChannel1", "iChannel2", "iChannel3", "iMouse", "from", "to", "progress"];

/// The provided names that stand for something of another name.
const ALIASES: [(&str, &str); 2] = [("iDate", "pp_date"), ("gl_FragCoord", "pp_FragCoord")];

/// Whether preprocessed code has an entry point of its own, and so is for no site.
pub(super) fn has_main(code: &str) -> bool {
    tokens(code).zip(tokens(code).skip(1)).any(|pair| pair == ("main", "("))
}

/// The site whose function one of the files names. They are not preprocessed, since that function may be a macro.
pub(super) fn recognise<'a>(texts: impl Iterator<Item = &'a Text>) -> Option<Site> {
    let words: Vec<&str> = texts.flat_map(|text| tokens(&text.code)).collect();
    // A shader that was taken from one site to the other may have a helper with the old site's name.
    if words.windows(2).any(|pair| matches!(pair, ["void" | "define", "mainImage"])) {
        return Some(Site::Shadertoy);
    }
    let functions = [("transition", Site::GlTransitions), ("mainImage", Site::Shadertoy)];
    functions.into_iter().find(|(function, _)| words.contains(function)).map(|(_, site)| site)
}

/// It goes after the shader, where that one's macros are defined, so it uses no name that they could have.
pub(super) fn main(site: Site) -> String {
    let body = match site {
        Site::Shadertoy => "mainImage(pp_color, pp_pixel); gl_FragColor = pp_shown(pp_color);",
        Site::GlTransitions => "gl_FragColor = transition(pp_uv);",
    };
    format!("#undef main\n#undef gl_FragColor\nvoid main() {{ {body} }}\n")
}

/// Declares what the site would, after the first line of preprocessed code.
///
/// A shader that was saved for another player often declares the site's uniforms itself. Those declarations go, and
/// only their types are kept.
pub(super) fn with_inputs(code: &str, site: Site) -> String {
    let table = if site == Site::Shadertoy { SHADERTOY } else { GL_TRANSITIONS };
    let (version, body) = code.split_once('\n').unwrap_or((code, ""));
    let (body, types) = without_uniforms(body, |name| table.iter().any(|(provided, ..)| *provided == name));
    let words: Vec<&str> = tokens(&body).collect();
    let own = Names::of(&words);
    let mut needed: HashSet<&str> = words.iter().copied().chain(ALWAYS).collect();
    let (mut lines, mut aliases) = (Vec::new(), HashMap::default());
    for &(name, ty, declaration) in table.iter().rev() {
        if needed.contains(name) && !own.globals.contains(name) && !own.functions.contains(name) {
            needed.extend(tokens(declaration));
            lines.push(declaration.replace('$', types.get(name).unwrap_or(&ty)));
            aliases.extend(ALIASES.into_iter().find(|(alias, _)| *alias == name));
        }
    }
    lines.push(version.to_owned());
    lines.reverse();
    let meant = |piece| aliases.get(piece).copied().unwrap_or(piece);
    lines.join("\n") + "\n" + &pieces(&body).map(meant).collect::<String>()
}

/// Takes out the declarations of some uniforms, keeping every line where it is, and gives their types.
fn without_uniforms(code: &str, goes: impl Fn(&str) -> bool) -> (String, HashMap<&str, &str>) {
    let (mut out, mut copied, mut types) = (String::new(), 0, HashMap::default());
    for statement in statements(code) {
        let (gone, kept): (Vec<_>, Vec<_>) = statement.declarators.iter().partition(|it| goes(it.name));
        if gone.is_empty() {
            continue;
        }
        types.extend(gone.iter().map(|declarator| (declarator.name, statement.ty)));
        out += &code[copied..statement.range.start];
        let kept: Vec<_> = kept.iter().map(|it| code[it.range.clone()].replace('\n', " ")).collect();
        if kept.is_empty() {
            // Any `layout` before it goes too.
            out.truncate(out.rfind([';', '}', '\n']).map_or(0, |at| at + 1));
        } else {
            out += &format!("uniform {} {};", statement.ty, kept.join(", "));
        }
        out.extend(code[statement.range.clone()].matches('\n'));
        copied = statement.range.end;
    }
    (out + &code[copied..], types)
}
