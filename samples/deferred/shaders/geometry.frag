#version 450

layout(location = 0) in vec3 world;
layout(location = 1) flat in vec3 normal;
layout(location = 0) out vec4 albedo;
layout(location = 1) out vec4 packed_normal;

void main() {
    bool dark_tile = world.y < 0.001 && mod(floor(world.x) + floor(world.z), 2.0) < 1.0;
    albedo = vec4(vec3(dark_tile ? 0.4 : 0.8), 1.0);
    packed_normal = vec4(0.5 + 0.5 * normal, 1.0);
}
