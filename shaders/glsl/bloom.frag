#version 450
// Adds the halo as light. Where the source is transparent the halo brings its own alpha.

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
    float alpha = base.a + max(max(light.r, light.g), light.b);
    result = vec4(min(base.rgb + light, LARGEST_HALF), min(alpha, 1.0));
}
