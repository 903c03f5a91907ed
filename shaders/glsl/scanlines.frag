#version 450
// Darkens evenly spaced rows.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, spacing, pp_phase_speed;
uniform vec2 pp_scale;

void main() {
    vec4 color = texture(source, uv);
    result = vec4(color.rgb * (1.0 - amount * pp_stripes(pp_position().y, spacing, pp_phase_speed, pp_scale.y)), color.a);
}
