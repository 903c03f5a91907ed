// variants: PASS = 1 2
#version 450
// One of two passes of 12 taps toward the centre. The first fills the gaps of the second.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float distance;
uniform vec2 center, pp_size;

void main() {
    vec2 inward = (center - uv) * pp_size;
    float longest = max(max(0.5 * length(pp_size), length(inward)), distance);
    vec2 stride = inward * (distance / longest / (PASS == 1 ? 144.0 : 12.0));
    result = vec4(0.0);
    for (int n = 0; n < 12; n++) {
        result += pp_tap(source, stride * float(n)) / 12.0;
    }
}
