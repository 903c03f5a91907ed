#version 450
#extension GL_GOOGLE_include_directive : require
// A box of 36 vertices for each instance. The first is the ground, and the rest stand on it in rows of five.

#include "world.glsl"

layout(push_constant) uniform View {
    int cascade; // or -1 for the camera
};
layout(location = 0) out vec3 position;
layout(location = 1) flat out vec3 normal;
layout(location = 2) flat out uint id;

const vec2 CORNERS[] = {vec2(-1, -1), vec2(1, -1), vec2(1, 1), vec2(-1, -1), vec2(1, 1), vec2(-1, 1)};

void main() {
    int face = gl_VertexIndex / 6, axis = face / 2, box = gl_InstanceIndex - 1;
    normal = vec3(0.0);
    normal[axis] = face % 2 * 2 - 1;
    vec3 corner = normal;
    corner[(axis + 1) % 3] = CORNERS[gl_VertexIndex % 6].x;
    corner[(axis + 2) % 3] = CORNERS[gl_VertexIndex % 6].y;

    if (box < 0) {
        position = vec3(0.0, -1.0, 13.0) + corner * vec3(60.0, 1.0, 19.0);
    } else {
        float half_height = 0.5 + 0.15 * (box * 7 % 4);
        position = vec3(box % 5 * 4.0 - 8.0, half_height, box / 5 * 5.0) + corner * vec3(0.6, half_height, 0.6);
    }
    id = gl_InstanceIndex + 1;
    gl_Position = cascade < 0 ? seen_by_camera(position) : vec4(seen_by_sun(position, cascade), 1.0);
}
