#version 450
// Cuts to a local rectangle, where that is not upright on the target.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec4 corners;

void main() {
    vec2 inside = step(corners.xy, pp_position()) - step(corners.zw, pp_position());
    result = texture(source, uv) * (inside.x * inside.y);
}
