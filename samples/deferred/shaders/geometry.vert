// Boxes of 36 vertices: a floor, a plinth, and a ring of pillars.

layout(location = 0) out vec3 world;
layout(location = 1) flat out vec3 normal;

void main() {
    int face = gl_VertexIndex / 6, corner = int[](0, 1, 2, 2, 1, 3)[gl_VertexIndex % 6];
    vec3 side = vec3(0.0), point;
    side[face % 3] = face < 3 ? 1.0 : -1.0;
    point = side + abs(side.zxy) * float((corner & 1) * 2 - 1) + abs(side.yzx) * float((corner & 2) - 1);

    float angle = float(gl_InstanceIndex) / 10.0 * 6.2832 + 0.5;
    float height = 0.75 + 0.35 * sin(3.0 * angle);
    vec3 size = vec3(0.35, height, 0.35), center = vec3(3.8, height, 0.0);
    if (gl_InstanceIndex == 0) {
        size = vec3(40.0, 0.1, 40.0);
        center = vec3(0.0, -0.1, 0.0);
    } else if (gl_InstanceIndex == 1) {
        size = center = vec3(0.8, 0.5, 0.8);
        center.xz = vec2(0.0);
    }
    mat3 turn = mat3(cos(angle), 0.0, sin(angle), 0.0, 1.0, 0.0, -sin(angle), 0.0, cos(angle));
    world = turn * (center + size * point);
    normal = turn * side;
    gl_Position = project(world);
}
