#version 450
// Replaces straight colour by a gradient of three colours, at its luma.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 dark, middle, light;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    float at = 2.0 * max(pp_luma(color.rgb), 0.0) - 1.0;
    // Light beyond white stays as much brighter.
    vec3 mapped = mix(middle, at < 0.0 ? dark : light, min(abs(at), 1.0)) * max(0.5 * at + 0.5, 1.0);
    result = vec4(mix(color.rgb, mapped, amount), color.a);
}
