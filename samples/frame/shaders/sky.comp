#version 450
// Streaks of cloud on a gradient.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D sky;

void main() {
    vec2 at = (vec2(gl_GlobalInvocationID.xy) + 0.5) / imageSize(sky);
    vec3 clear = mix(vec3(0.2, 0.4, 0.85), vec3(0.7, 0.8, 0.95), min(3.0 * at.y, 1.0));
    float cloud = sin(at.y * 45.0 + 2.0 * sin(at.x * 9.0)) * sin(at.x * 7.0 + at.y * 11.0);
    imageStore(sky, ivec2(gl_GlobalInvocationID.xy), vec4(mix(clear, vec3(1.0), 0.5 * smoothstep(0.3, 1.0, cloud)), 1.0));
}
