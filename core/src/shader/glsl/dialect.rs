//! Rewrites preprocessed GLSL of any version as 4.60, keeping every line where it is.

use foldhash::HashSet;

use super::ShaderStage;
use super::text::Version;
use super::tokens::{is_name, is_space, pieces, tokens};
use crate::shader::spirv::RENAMED;

/// What Cocos2d-x declares before a shader, by name and type.
const COCOS: [(&str, &str); 13] = [
    ("CC_Texture0", "sampler2D"),
    ("CC_Texture1", "sampler2D"),
    ("CC_Texture2", "sampler2D"),
    ("CC_Texture3", "sampler2D"),
    ("CC_PMatrix", "mat4"),
    ("CC_MVMatrix", "mat4"),
    ("CC_MVPMatrix", "mat4"),
    ("CC_NormalMatrix", "mat3"),
    ("CC_Time", "vec4"),
    ("CC_SinTime", "vec4"),
    ("CC_CosTime", "vec4"),
    ("CC_Random01", "vec4"),
    ("CC_alpha_value", "float"),
];

/// Variables that fragment shaders have lost: the old name, the new one and its declaration.
const REMOVED: [(&str, &str, &str); 4] = [
    ("gl_FragColor", "pp_FragColor", "layout(location = 0) out vec4 pp_FragColor;"),
    ("gl_FragData", "pp_FragData", "layout(location = 0) out vec4 pp_FragData[4];"),
    ("gl_TexCoord", "pp_TexCoord", "in vec4 pp_TexCoord[4];"),
    ("gl_Color", "pp_Color", "in vec4 pp_Color;"),
];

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

pub(super) struct Modern {
    pub code: String,
    pub uses_cocos: bool,
    /// It has `texture2D` and `sampler` objects, which only Vulkan's rules allow.
    pub separate_samplers: bool,
}

/// What the shader's own version defines, and 4.60 does not.
pub(super) fn macros(version: &Version) -> String {
    let es = ["GL_ES", "GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod"];
    es.iter().filter(|_| version.es).map(|name| format!("#define {name} 1\n")).collect()
}

pub(super) fn modernise(code: &str, version: &Version, stage: ShaderStage) -> Modern {
    let body = code.split_once('\n').map_or("", |(_version, body)| body);
    let words: Vec<&str> = tokens(body).collect();
    let (declared, present) = (declared_names(&words), HashSet::from_iter(words.iter().copied()));
    let renamed = RESERVED.split_whitespace().chain(SAMPLING.into_iter().filter(|_| version.is_legacy()));
    let renamed: HashSet<&str> = renamed.filter(|name| declared.contains(name)).collect();
    let separate_samplers =
        !version.is_legacy() && words.windows(2).any(|pair| pair[0] == "texture2D" && is_name(pair[1]));

    let mut out = String::from("#version 460\n");
    for (name, ty) in COCOS.iter().filter(|(name, _)| present.contains(name) && !declared.contains(name)) {
        out += &format!("uniform {ty} {name};");
    }
    let both_outputs = present.contains("gl_FragColor") && present.contains("gl_FragData");
    let removed = REMOVED.iter().filter(|(old, ..)| stage == ShaderStage::Fragment && present.contains(old));
    let removed: Vec<_> = removed.skip(usize::from(both_outputs)).collect();
    out.extend(removed.iter().map(|(.., declaration)| *declaration));
    out.push('\n');

    let (mut index, mut in_layout, mut braces) = (0usize, false, Vec::new());
    for piece in pieces(body) {
        if is_space(piece) {
            out += piece;
            continue;
        }
        let near =
            |by: isize| index.checked_add_signed(by).and_then(|at| words.get(at)).map_or("", |word| word);
        in_layout = piece == "layout" && !renamed.contains(piece) || in_layout && piece != ")";
        // Where Vulkan's resources are bound means nothing to an effect.
        let unbind = in_layout && !separate_samplers;
        if renamed.contains(piece) && !in_layout {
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
        out += match piece {
            "attribute" => "in",
            "varying" if stage == ShaderStage::Vertex => "out",
            "varying" => "in",
            "invariant" if near(1) == "varying" => "",
            "gl_FragColor" if both_outputs => "pp_FragData[0]",
            "push_constant" | "std430" if unbind && !present.contains("buffer") => "std140",
            _ if unbind && near(-2) == "set" && near(-1) == "=" => "0",
            _ if near(1) == "(" && !declared.contains(piece) => sampling_function(piece),
            _ => removed.iter().find(|(old, ..)| *old == piece).map_or(piece, |(_, new, _)| new),
        };
        index += 1;
    }
    let uses_cocos = COCOS.iter().any(|(name, _)| present.contains(name));
    Modern { code: out, uses_cocos, separate_samplers }
}

fn sampling_function(name: &str) -> &str {
    let Some(kind) = ["texture2D", "texture3D", "textureCube"].iter().find_map(|old| name.strip_prefix(old))
    else {
        return name;
    };
    let kind = kind.trim_end_matches("EXT").trim_end_matches("ARB");
    SAMPLING.into_iter().find(|new| new["texture".len()..] == *kind).unwrap_or(name)
}

/// The names of the shader's variables, parameters, members, functions and structs.
fn declared_names<'a>(words: &[&'a str]) -> HashSet<&'a str> {
    let built_in = |word: &str| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'x');
        matches!(word, "void" | "bool" | "int" | "uint" | "float" | "sampler2D" | "struct")
            || stem.len() < word.len() && matches!(stem, "vec" | "ivec" | "uvec" | "bvec" | "mat")
    };
    let (mut names, mut structs) = (HashSet::default(), HashSet::default());
    // The depth in brackets at which a comma continues a declaration.
    let (mut depth, mut declaring) = (0i32, None);
    for pair in words.windows(2) {
        let (before, word) = (pair[0], pair[1]);
        match before {
            "(" | "[" => depth += 1,
            ")" | "]" => depth -= 1,
            ";" | "{" => declaring = None,
            _ => {}
        }
        declaring = declaring.filter(|&at| at <= depth);
        let typed = built_in(before) || structs.contains(before);
        if is_name(word) && (typed || before == "," && declaring == Some(0) && depth == 0) {
            names.insert(word);
            declaring = declaring.or(Some(depth));
            structs.extend((before == "struct").then_some(word));
        }
    }
    names
}
