#version 450
// SVG feColorMatrix, on straight colour: four rows of five.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float matrix[20];

#define ROW(n) (dot(color, vec4(matrix[n], matrix[n + 1], matrix[n + 2], matrix[n + 3])) + matrix[n + 4])

void main() {
    vec4 color = texture(source, uv);
    result = vec4(ROW(0), ROW(5), ROW(10), ROW(15));
}
