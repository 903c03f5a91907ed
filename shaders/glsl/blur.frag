// variants: PAIRS = 2 3 4 6
#version 450
// One direction of a Gaussian. Each tap lands between two texels, so that filtering weighs both.
// The two nearest share the centre.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
// The distance and the weight of a tap to either side.
uniform vec2 tap0, tap1, tap2, tap3, tap4, tap5;

#define BOTH(tap) ((pp_tap(source, vec2(tap.x, 0.0)) + pp_tap(source, vec2(-tap.x, 0.0))) * tap.y)

void main() {
    vec4 sum = BOTH(tap0) + BOTH(tap1);
#if PAIRS > 2
    sum += BOTH(tap2);
#endif
#if PAIRS > 3
    sum += BOTH(tap3);
#endif
#if PAIRS > 4
    sum += BOTH(tap4) + BOTH(tap5);
#endif
    result = sum;
}
