#version 450
// Keeps as much of the source as the mask has alpha.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D mask;

void main() {
    result = texture(source, uv) * texture(mask, uv).a;
}
