#version 450
// Fades straight colour toward the corners.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount, radius, softness;
uniform vec2 center;
uniform vec3 color;

void main() {
    vec4 base = texture(source, uv);
    float beyond = (length(uv - center) * sqrt(2.0) - radius) / max(softness, 1e-4);
    result = vec4(mix(base.rgb, color, amount * smoothstep(0.0, 1.0, beyond)), base.a);
}
