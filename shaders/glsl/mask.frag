#version 450
// Keeps as much of the source as the mask has alpha or luminance, or as it lacks.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D mask;
// Each is 0 or 1.
uniform float by_luminance, is_straight, inverts;

void main() {
    vec4 texel = texture(mask, uv);
    // The weights of CSS Masking.
    float luminance = dot(texel.rgb, vec3(0.2125, 0.7154, 0.0721)) * mix(1.0, texel.a, is_straight);
    result = texture(source, uv) * abs(inverts - clamp(mix(texel.a, luminance, by_luminance), 0.0, 1.0));
}
