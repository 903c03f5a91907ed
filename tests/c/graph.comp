#version 450
// Red on the left, and green on the right.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D halves;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    imageStore(halves, at, at.x < imageSize(halves).x / 2 ? vec4(1.0, 0.0, 0.0, 1.0) : vec4(0.0, 1.0, 0.0, 1.0));
}
