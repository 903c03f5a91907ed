#version 450
// Moves red outward and blue inward, more so toward the corners.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;
uniform vec2 center, pp_size;

void main() {
    vec2 outward = (uv - center) * pp_size;
    vec2 shift = outward * (amount / max(0.5 * length(pp_size), length(outward)));
    vec4 red = pp_tap(source, -shift), green = texture(source, uv), blue = pp_tap(source, shift);
    result = vec4(red.r, green.g, blue.b, max(max(red.a, green.a), blue.a));
}
