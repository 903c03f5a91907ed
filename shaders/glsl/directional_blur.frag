// variants: PASS = 1 2
#version 450
// One of two passes of 12 taps. The first fills the gaps of the second, which makes an even streak of 144.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float distance;
uniform vec2 pp_cossin_degrees;

void main() {
    vec2 stride = pp_cossin_degrees * (distance / (PASS == 1 ? 144.0 : 12.0));
    result = vec4(0.0);
    for (int n = 0; n < 12; n++) {
        result += pp_tap(source, stride * (float(n) - 5.5)) / 12.0;
    }
}
