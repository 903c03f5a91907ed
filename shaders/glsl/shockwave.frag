#version 450
// A ring that bends what is under it, as a ripple does.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec2 center, pp_size;
uniform float radius, width, amplitude;

void main() {
    vec2 outward = (uv - center) * pp_size;
    float away = length(outward), across = clamp((away - radius) / (0.5 * width), -1.0, 1.0);
    // An odd bump with a peak of 1, that ends with no slope.
    float bump = 3.4938 * across * (1.0 - across * across) * (1.0 - across * across);
    // Near the centre a push would pass through it, so it fades out there.
    result = pp_tap(source, -outward * (amplitude * bump / max(away, 0.5 * width)));
}
