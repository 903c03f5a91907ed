// variants: TAPS = 4 5 6 7 8 11 12
#version 450
// One direction of a Gaussian. Each tap lands between two texels, so that filtering weighs both.
// The two nearest share the centre. With an odd number they are one, which lands between the two middle texels.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
// The distance and the weight of a tap to either side.
uniform vec2 tap0, tap1, tap2, tap3, tap4, tap5;

#define BOTH(tap) ((pp_tap(source, vec2(tap.x, 0.0)) + pp_tap(source, vec2(-tap.x, 0.0))) * tap.y)

void main() {
#if TAPS % 2 == 0
    vec4 sum = BOTH(tap0) + BOTH(tap1);
#else
    vec4 sum = pp_tap(source, vec2(0.0)) * (2.0 * tap0.y) + BOTH(tap1);
#endif
#if TAPS > 4
    sum += BOTH(tap2);
#endif
#if TAPS > 6
    sum += BOTH(tap3);
#endif
#if TAPS > 8
    sum += BOTH(tap4) + BOTH(tap5);
#endif
    result = sum;
}
