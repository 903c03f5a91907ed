#version 450
// Reads as far away as the red and green of a map say. 128 of 255 is no distance.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D map;
uniform vec2 scale, tiles, pp_phase_speed;

void main() {
    vec2 push = (texture(map, fract(uv * tiles - pp_phase_speed)).rg * 255.0 - 128.0) / 127.0;
    result = pp_tap(source, scale * clamp(push, -1.0, 1.0));
}
