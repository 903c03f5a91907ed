// Reads the G-buffer at its own pixel, so both can stay on the tile.

layout(input_attachment_index = 0, binding = 0) uniform subpassInput albedo;
layout(input_attachment_index = 1, binding = 1) uniform subpassInput packed_normal;
layout(input_attachment_index = 2, binding = 2) uniform subpassInput depth;
struct Light { vec4 position; vec4 color; };
layout(binding = 3) uniform Lights { Light lights[12]; };
layout(location = 0) in vec2 ndc;
layout(location = 0) out vec4 radiance;

void main() {
    vec3 world = unproject(ndc, min(subpassLoad(depth).r, 0.999));
    vec3 normal = 2.0 * subpassLoad(packed_normal).xyz - 1.0, ray = normalize(world - EYE);
    vec3 lit = vec3(0.01, 0.012, 0.02), bulbs = vec3(0.0);
    for (int index = 0; index < 12; index++) {
        vec3 to_light = lights[index].position.xyz - world, from_eye = lights[index].position.xyz - EYE;
        float facing = max(dot(normal, normalize(to_light)), 0.0);
        lit += lights[index].color.rgb * facing / (0.3 + dot(to_light, to_light));
        if (length(cross(from_eye, ray)) < 0.09 && length(from_eye) < distance(world, EYE)) {
            bulbs += 4.0 * lights[index].color.rgb + 1.0;
        }
    }
    radiance = vec4(lit * subpassLoad(albedo).rgb + bulbs, 1.0);
}
