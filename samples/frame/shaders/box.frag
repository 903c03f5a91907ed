#version 450
#extension GL_GOOGLE_include_directive : require

#include "world.glsl"

layout(binding = 0) uniform sampler2DArrayShadow shadows;
layout(location = 0) in vec3 position;
layout(location = 1) flat in vec3 normal;
layout(location = 2) flat in uint id;
layout(location = 0) out vec4 color;
layout(location = 1) out uint stored_id;

const uint GROUND = 1u, LAMP = 10u;

void main() {
    int cascade = distance(position, CASCADES[0].xyz) < 0.95 * CASCADES[0].w ? 0 : 1;
    // A step along the normal, of a few texels, keeps a face from shadowing itself.
    vec3 in_map = seen_by_sun(position + normal * CASCADES[cascade].w / 150.0, cascade);
    bool is_covered = all(lessThan(abs(in_map.xy), vec2(1.0)));
    float sun = max(texture(shadows, vec4(in_map.xy * 0.5 + 0.5, cascade, in_map.z)), is_covered ? 0.0 : 1.0);

    vec3 albedo = id == GROUND ? vec3(0.4) : 0.45 + 0.4 * cos(id + vec3(0.0, 2.1, 4.2));
    vec3 light = vec3(0.2, 0.25, 0.35) + vec3(2.0, 1.8, 1.5) * sun * max(dot(normal, TO_SUN), 0.0);
    color = vec4(id == LAMP ? vec3(9.0, 4.0, 1.0) : albedo * light, 1.0);
    stored_id = id;
}
