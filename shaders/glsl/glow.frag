#version 450
// Puts a blurred and strengthened copy of the source, in one colour, under the source.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D blurred;
uniform vec4 color;
uniform float strength;

void main() {
    vec4 over = texture(source, uv);
    // As if `strength` copies lay over each other, which saturates without a visible knee.
    float coverage = 1.0 - pow(clamp(1.0 - texture(blurred, uv).a, 1e-6, 1.0), strength);
    result = over + vec4(color.rgb, 1.0) * (coverage * min(color.a, 1.0) * (1.0 - over.a));
}
