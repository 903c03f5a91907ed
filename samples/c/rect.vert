#version 450

layout(push_constant) uniform Rect {
    vec4 corners; // in clip space
    vec4 color;   // premultiplied
};
layout(location = 0) out vec4 v_color;

void main() {
    gl_Position = vec4(mix(corners.xy, corners.zw, vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1)), 0, 1);
    v_color = color;
}
