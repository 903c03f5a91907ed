//! Rewrites preprocessed GLSL of any version as 4.60, keeping every line where it is.

use foldhash::HashSet;

use super::names::Names;
use super::provided::{self, COCOS, FRAG_DATA, Removed};
use super::text::Version;
use super::tokens::{is_name, is_space, pieces, tokens};
use super::{ShaderStage, axmol};
use crate::shader::spirv::RENAMED;

/// Words that 4.60 reserves, and that some earlier version or lenient driver lets a shader use as names.
const RESERVED: &str = "active asm atomic_uint buffer case cast centroid class coherent common default double \
    dvec2 dvec3 dvec4 enum extern external filter fixed flat fvec2 fvec3 fvec4 goto half hvec2 hvec3 hvec4 \
    image1D image2D image3D imageBuffer imageCube inline input interface layout long namespace noinline \
    noperspective output packed partition patch precise public readonly resource restrict sample sampler \
    shared short sizeof smooth static subroutine superp switch template this typedef uint union unsigned using \
    uvec2 uvec3 uvec4 volatile writeonly dmat2 dmat3 dmat4 mat2x2 mat2x3 mat2x4 mat3x2 mat3x3 mat3x4 mat4x2 \
    mat4x3 mat4x4";

/// The functions that the legacy ones turn into, which a legacy shader's own names must not hide.
const SAMPLING: [&str; 6] =
    ["texture", "textureProj", "textureLod", "textureProjLod", "textureGrad", "textureProjGrad"];

/// Later built-ins that legacy shaders write for themselves, not always with the same result or qualifiers.
const LATER: &str = "acosh asinh atanh cosh determinant fma frexp inverse isinf isnan ldexp modf round roundEven \
    sinh tanh texelFetch textureGather textureOffset textureSize transpose trunc";

pub(super) struct Modern {
    pub code: String,
    /// It has `texture2D` and `sampler` objects, which only Vulkan's rules allow.
    pub separate_samplers: bool,
}

pub(super) fn modernise(code: &str, version: &Version, stage: ShaderStage) -> Modern {
    let body = code.split_once('\n').map_or("", |(_version, body)| body);
    let words: Vec<&str> = tokens(body).collect();
    let (declared, present) = (Names::of(&words), HashSet::from_iter(words.iter().copied()));
    let keywords: HashSet<&str> = RESERVED.split_whitespace().filter(|name| declared.has(name)).collect();
    let is_renamed = |name: &str, called: bool| match called {
        _ if keywords.contains(name) => true,
        true if version.is_legacy() && declared.functions.contains(name) => {
            LATER.split_whitespace().chain(SAMPLING).any(|later| later == name)
        }
        _ => !called && SAMPLING.contains(&name) && declared.objects.contains(name),
    };
    let separate_samplers =
        !version.is_legacy() && words.windows(2).any(|pair| pair[0] == "texture2D" && is_name(pair[1]));

    let mut removed: Vec<Removed> =
        provided::removed(stage).copied().filter(|(old, ..)| present.contains(old)).collect();
    removed.retain(|(old, ..)| old.starts_with("gl_") || !declared.has(old));
    if let [color @ ("gl_FragColor", ..), ("gl_FragData", ..), ..] = &mut removed[..] {
        *color = (color.0, "pp_FragData[0]", &[FRAG_DATA]);
    }
    let mut out = preamble(&removed, &present, &declared);

    let (mut index, mut in_layout, mut braces) = (0usize, false, Vec::new());
    for piece in pieces(body) {
        if is_space(piece) {
            out += piece;
            continue;
        }
        let near =
            |by: isize| index.checked_add_signed(by).and_then(|at| words.get(at)).map_or("", |word| word);
        in_layout = piece == "layout" && !keywords.contains(piece) || in_layout && piece != ")";
        // Where Vulkan's resources are bound means nothing to an effect.
        let unbind = in_layout && !separate_samplers;
        if is_renamed(piece, near(1) == "(") && !in_layout {
            out += RENAMED;
        }
        // In ES 1.00 a function's body is a scope within that of its parameters, and may hide them.
        let doubled = match piece {
            "{" => {
                braces.push(version.number == 100 && braces.is_empty() && near(-1) == ")");
                braces == [true]
            }
            "}" => braces.pop() == Some(true),
            _ => false,
        };
        if doubled {
            out += piece;
        }
        let location = axmol::location(piece).filter(|_| in_layout && !declared.has(piece));
        let location = location.map(|number| number.to_string());
        out += match location.as_deref().unwrap_or(piece) {
            "attribute" => "in",
            "varying" if stage == ShaderStage::Vertex => "out",
            "varying" => "in",
            "invariant" if near(1) == "varying" => "",
            "push_constant" | "std430" if unbind && !present.contains("buffer") => "std140",
            _ if unbind && near(-2) == "set" && near(-1) == "=" => "0",
            _ if near(1) == "(" && !declared.functions.contains(piece) => sampling_function(piece),
            piece => removed.iter().find(|(old, ..)| *old == piece).map_or(piece, |(_, new, _)| new),
        };
        index += 1;
    }
    Modern { code: out, separate_samplers }
}

/// Declares what the shader uses and does not declare itself. The body starts with a `#line`.
fn preamble(removed: &[Removed], present: &HashSet<&str>, declared: &Names<'_>) -> String {
    let missing = |name: &str| present.contains(name) && !declared.globals.contains(name);
    let mut lines = vec!["#version 460".to_owned()];
    lines.extend(
        COCOS.iter().filter(|(name, _)| missing(name)).map(|(name, ty)| format!("uniform {ty} {name};")),
    );
    for line in removed.iter().filter(|(old, ..)| missing(old)).flat_map(|(.., lines)| *lines) {
        if !lines.iter().any(|known| known == line) {
            lines.push((*line).to_owned());
        }
    }
    lines.join("\n") + "\n"
}

fn sampling_function(name: &str) -> &str {
    let Some(kind) = ["texture2D", "texture3D", "textureCube"].iter().find_map(|old| name.strip_prefix(old))
    else {
        return name;
    };
    let kind = kind.trim_end_matches("EXT").trim_end_matches("ARB");
    SAMPLING.into_iter().find(|new| new["texture".len()..] == *kind).unwrap_or(name)
}
