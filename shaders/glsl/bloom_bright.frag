#version 450
// What shines. It reads unfiltered texels at full resolution: a filter would spread a NaN before it could be seen.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float threshold, softness, limit;

// Every comparison with a NaN is false.
float bounded(float value) {
    return value > 0.0 ? min(value, limit) : 0.0;
}

void main() {
    vec3 color = texture(source, uv).rgb;
    color = vec3(bounded(color.r), bounded(color.g), bounded(color.b));
    float value = max(max(color.r, color.g), color.b);
    float knee = clamp(value - threshold + softness, 0.0, 2.0 * softness);
    float excess = max(value - threshold, knee * knee / (4.0 * softness + 1e-6));
    result = vec4(color * (excess / max(value, 1e-6)), 0.0);
}
