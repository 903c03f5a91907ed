#version 450
// Adds the halo as light. It has no alpha, so it hides nothing of what is behind it.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D halo;
uniform float intensity;
uniform vec3 color;

const float LARGEST_HALF = 65504.0;

// Every comparison with a NaN is false.
float finite(float value) {
    return value > 0.0 ? min(value, LARGEST_HALF) : value < 0.0 ? max(value, -LARGEST_HALF) : 0.0;
}

void main() {
    vec4 base = texture(source, uv);
    base = vec4(finite(base.r), finite(base.g), finite(base.b), finite(base.a));
    vec3 light = texture(halo, uv).rgb * color * intensity;
    result = vec4(min(base.rgb + light, LARGEST_HALF), min(base.a, 1.0));
}
