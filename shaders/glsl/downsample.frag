#version 450
// Halves the resolution with the weights 1 3 3 1. Unlike a box they keep the centroid, so nothing shimmers.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;

void main() {
    result = 0.25 * (pp_tap(source, vec2(-1.0, -1.0)) + pp_tap(source, vec2(1.0, -1.0))
                   + pp_tap(source, vec2(-1.0, 1.0)) + pp_tap(source, vec2(1.0, 1.0)));
}
