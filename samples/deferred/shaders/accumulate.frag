#version 450
// Averages jittered frames, which smooths their edges.

layout(push_constant) uniform Mix { float weight; };
layout(binding = 0) uniform sampler2D radiance;
layout(binding = 1) uniform sampler2D previous;
layout(location = 0) in vec2 ndc;
layout(location = 0) out vec4 average;

void main() {
    vec2 uv = 0.5 + 0.5 * ndc;
    average = mix(texture(previous, uv), texture(radiance, uv), weight);
}
