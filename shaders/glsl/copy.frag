#version 450
// Resamples: into a grid half as fine this is a box filter, into a finer one a tent.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;

void main() {
    result = texture(source, uv);
}
