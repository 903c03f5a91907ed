#version 450

layout(location = 0) in vec2 offset;
layout(location = 1) flat in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    float radius = length(offset);
    result = color * clamp((1.0 - radius) / max(fwidth(radius), 1e-6), 0.0, 1.0);
}
