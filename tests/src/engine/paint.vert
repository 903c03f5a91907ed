#version 450

layout(push_constant) uniform Paint {
    vec4 corners; // In clip space: the top left, then the bottom right.
    vec4 color;
    vec2 cells;
    float depth;
    float pattern;
};

layout(location = 0) out vec2 cell;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    cell = corner * cells;
    gl_Position = vec4(mix(corners.xy, corners.zw, corner), depth, 1.0);
}
