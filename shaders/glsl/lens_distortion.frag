#version 450
// Barrel or pincushion distortion, zoomed so that the bounds stay filled.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;
uniform vec2 pp_size;

void main() {
    vec2 outward = (uv - 0.5) * pp_size;
    // Lengths are divided before they are squared, which a half float has no room for.
    float away = min(2.0 * length(outward) / length(pp_size), 1.0), zoom = max(amount, 0.0);
    result = pp_tap(source, outward * ((amount * away * away - zoom) / (1.0 + zoom)));
}
