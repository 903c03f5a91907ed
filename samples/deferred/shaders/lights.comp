#version 450
// Moves the lights round the pillars.

layout(local_size_x = 12) in;
layout(push_constant) uniform Frame { vec2 jitter; float time; float aspect; };
struct Light { vec4 position; vec4 color; };
layout(binding = 0) writeonly buffer Lights { Light lights[12]; };

void main() {
    uint index = gl_LocalInvocationIndex;
    float turn = float(index) / 12.0 * 6.2832;
    float angle = turn + 0.3 + 0.2 * time, radius = index % 2u == 0u ? 2.3 : 5.2;
    vec3 hue = 0.5 + 0.5 * cos(turn + vec3(0.0, 2.094, 4.189));
    lights[index] = Light(vec4(radius * cos(angle), 0.6, radius * sin(angle), 1.0), vec4(2.5 * hue * hue, 1.0));
}
