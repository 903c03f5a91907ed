#version 450
// Replaces straight colour by the middle row of a texture, at its luma.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D ramp;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    float texels = float(textureSize(ramp, 0).x), luma = clamp(pp_luma(color.rgb), 0.0, 1.0);
    vec3 mapped = texture(ramp, vec2((luma * (texels - 1.0) + 0.5) / texels, 0.5)).rgb;
    result = vec4(mix(color.rgb, mapped, amount), color.a);
}
