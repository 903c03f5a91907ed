//! What Cocos2d-x or an earlier version of GLSL gives a shader undeclared, and 4.60 does not.

use super::ShaderStage;

/// What Cocos2d-x declares before a shader, by name and type.
pub(super) const COCOS: [(&str, &str); 13] = [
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

/// A name that GLSL has lost, what takes its place, and the lines that this needs.
pub(super) type Removed = (&'static str, &'static str, &'static [&'static str]);

pub(super) const FRAG_DATA: &str = "layout(location = 0) out vec4 pp_FragData[4];";
const VERTEX: &str = "in vec4 pp_Vertex;";
const PROJECTION: &str = "uniform mat4 pp_projection;";

const IN_FRAGMENT: &[Removed] = &[
    ("gl_FragColor", "pp_FragColor", &["layout(location = 0) out vec4 pp_FragColor;"]),
    ("gl_FragData", "pp_FragData", &[FRAG_DATA]),
    ("gl_FragDepthEXT", "gl_FragDepth", &[]),
    ("gl_TexCoord", "pp_TexCoord", &["in vec4 pp_TexCoord[4];"]),
    ("gl_Color", "pp_Color", &["in vec4 pp_Color;"]),
];

const IN_VERTEX: &[Removed] = &[
    ("gl_Vertex", "pp_Vertex", &[VERTEX]),
    ("gl_MultiTexCoord0", "pp_MultiTexCoord", &["in vec4 pp_MultiTexCoord;"]),
    ("gl_Color", "pp_VertexColor", &["in vec4 pp_VertexColor;"]),
    ("gl_TexCoord", "pp_TexCoord", &["out vec4 pp_TexCoord[4];"]),
    ("gl_FrontColor", "pp_Color", &["out vec4 pp_Color;"]),
    ("gl_ModelViewProjectionMatrix", "pp_projection", &[PROJECTION]),
    ("gl_ProjectionMatrix", "pp_projection", &[PROJECTION]),
    ("gl_ModelViewMatrix", "pp_model_view", &["uniform mat4 pp_model_view;"]),
    ("gl_TextureMatrix", "pp_TextureMatrix", &["const mat4 pp_TextureMatrix[1] = {mat4(1)};"]),
    ("ftransform", "ftransform", &[VERTEX, PROJECTION, "#define ftransform() (pp_projection * pp_Vertex)"]),
];

/// GLSL 4.40 defined the noise functions to give 0, which is what most drivers always gave.
const IN_BOTH: &[Removed] = &[
    ("noise1", "noise1", &["#define noise1(x) 0.0"]),
    ("noise2", "noise2", &["#define noise2(x) vec2(0)"]),
    ("noise3", "noise3", &["#define noise3(x) vec3(0)"]),
    ("noise4", "noise4", &["#define noise4(x) vec4(0)"]),
];

pub(super) fn removed(stage: ShaderStage) -> impl Iterator<Item = &'static Removed> {
    if stage == ShaderStage::Vertex { IN_VERTEX } else { IN_FRAGMENT }.iter().chain(IN_BOTH)
}
