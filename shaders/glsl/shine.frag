#version 450
// A band of light that sweeps over the bounds, on straight colour.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 color;
uniform float amount, width, position, pp_phase_speed;
uniform vec2 pp_cossin_degrees, pp_size;

void main() {
    vec4 base = texture(source, uv);
    // The band is wholly outside the bounds at both ends of its way, so it wraps unseen.
    float way = dot(pp_size, abs(pp_cossin_degrees)) + width, phase = fract(position + pp_phase_speed);
    float away = abs(dot((uv - 0.5) * pp_size, pp_cossin_degrees) - (phase - 0.5) * way);
    float band = 1.0 - smoothstep(0.25, 1.0, away / (0.5 * width));
    // Bright parts catch more of it, so lines and shading stay.
    result = vec4(base.rgb + color * (band * amount * (0.3 + min(pp_luma(base.rgb), 1.0))), base.a);
}
