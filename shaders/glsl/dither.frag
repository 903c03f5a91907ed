#version 450
// Rounds straight colour to a few levels by an 8x8 Bayer matrix.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, levels, size;

// The matrix 0 2 / 3 1 at the lowest bit of a cell.
float bayer(vec2 cell) {
    vec2 bit = mod(floor(cell), 2.0);
    return 2.0 * abs(bit.x - bit.y) + bit.y;
}

void main() {
    vec4 color = texture(source, uv);
    vec2 cell = floor(pp_position() / size);
    float threshold = (16.0 * bayer(cell) + 4.0 * bayer(0.5 * cell) + bayer(0.25 * cell) + 0.5) / 64.0;
    vec3 rounded = floor(color.rgb * (levels - 1.0) + threshold) / (levels - 1.0);
    result = vec4(mix(color.rgb, rounded, amount), color.a);
}
