#version 450
// An unsharp mask on straight colour. Neighbours count by their alpha, so that a sprite's rim gets no halo.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, radius;

vec4 weighted(vec2 offset) {
    vec4 color = pp_tap(source, offset);
    return vec4(color.rgb, 1.0) * color.a;
}

void main() {
    vec4 color = texture(source, uv);
    vec4 around = weighted(vec2(-radius, 0.0)) + weighted(vec2(radius, 0.0))
                + weighted(vec2(0.0, -radius)) + weighted(vec2(0.0, radius));
    vec3 sharp = color.rgb + 0.25 * amount * (color.rgb * around.a - around.rgb);
    result = vec4(max(sharp, min(color.rgb, 0.0)), color.a);
}
