//! What Axmol 2's build gives a shader: names for locations, and the macros of its `base.glsl`.

use super::text::Version;

/// The names of locations, in the order of their numbers.
const SEMANTICS: &str = "POSITION NORMAL TEXCOORD0 TEXCOORD1 TEXCOORD2 TEXCOORD3 TEXCOORD4 TEXCOORD5 TEXCOORD6 \
    TEXCOORD7 COLOR0 COLOR1 COLOR2 COLOR3 TANGENT BINORMAL BLENDINDICES BLENDWEIGHT";

pub(super) const BASE_NAME: &str = "base.glsl";

/// Stands in for the engine's file. The engine packs its arrays into vectors, to get round the padding of uniform
/// blocks. Parameters have no padding, so here they are plain arrays, and take the same floats.
pub(super) const BASE: &str = "#pragma once
#define vfloat_def(name, count) float[count] name
#define vvec2_def(name, count) vec2[count] name
#define vvec3_def(name, count) vec3[count] name
#define vfloat_at(array, index) (array)[index]
#define vvec2_at vfloat_at
#define vvec3_at vfloat_at
#define vvec2_at1(array, index, axis) (array)[index][axis]
#define vvec3_at1 vvec2_at1
#define DIRLIGHT 3
#define POINTLIGHT 4
#define SPOTLIGHT 6
#define SPOTLIGHT_NORM 7
";

/// All of its shaders are GLSL ES 3.10.
pub(super) fn is_its_version(version: &Version) -> bool {
    version.es && version.number == 310
}

/// The location that a name stands for.
pub(super) fn location(name: &str) -> Option<usize> {
    match name.strip_prefix("SV_Target") {
        Some("") => Some(0),
        Some(target) => target.parse().ok().filter(|&target| target < 8),
        None => SEMANTICS.split_whitespace().position(|semantic| semantic == name),
    }
}
