#version 450
// Noise with a mean of 0 on straight colour, strongest in the midtones.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, size, pp_count_rate;

void main() {
    vec4 color = texture(source, uv);
    vec2 random = pp_hash(floor(pp_position() / size), pp_count_rate);
    float luma = clamp(pp_luma(color.rgb), 0.0, 1.0);
    float grain = (random.x - random.y) * amount * 2.0 * sqrt(luma * (1.0 - luma));
    result = vec4(max(color.rgb + grain, min(color.rgb, 0.0)), color.a);
}
