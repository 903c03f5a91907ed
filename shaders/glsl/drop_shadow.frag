#version 450
// Puts a blurred and moved copy of the source, in one colour, under the source.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D shadow;
uniform vec4 color;

void main() {
    vec4 over = texture(source, uv);
    float coverage = texture(shadow, uv).a * min(color.a, 1.0);
    result = over + vec4(color.rgb, 1.0) * (coverage * (1.0 - over.a));
}
