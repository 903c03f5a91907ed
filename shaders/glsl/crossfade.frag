#version 450
// Mixes the input with the texture `to`.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D to;
uniform float progress;

void main() {
    result = mix(texture(source, uv), texture(to, uv), progress);
}
