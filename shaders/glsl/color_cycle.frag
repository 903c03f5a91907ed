#version 450
// Turns the hue of straight colour with time, and across the bounds.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, pp_phase_speed;
uniform vec2 spread;

void main() {
    vec4 color = texture(source, uv);
    vec3 turned = pp_from_hsv(pp_to_hsv(color.rgb) + vec3(pp_phase_speed + dot(uv, spread), 0.0, 0.0));
    result = vec4(mix(color.rgb, turned, amount), color.a);
}
