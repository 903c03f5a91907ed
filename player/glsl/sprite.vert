#version 450

layout(push_constant) uniform Quad {
    vec4 corners[4];
    vec4 color;
    float depth;
} quad;

layout(location = 0) out vec2 uv;
layout(location = 1) flat out vec4 color;

void main() {
    vec4 corner = quad.corners[gl_VertexIndex];
    gl_Position = vec4(corner.xy, quad.depth, 1.0);
    uv = corner.zw;
    color = quad.color;
}
