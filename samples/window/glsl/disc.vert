#version 450

layout(push_constant) uniform Disc {
    // From the scene's units to the target's clip space.
    vec2 across, down, origin;
    // From there to the layer's: `Layer::clip_transform`.
    vec4 to_layer;
    vec4 color;
    vec2 center;
    float radius;
} disc;

layout(location = 0) out vec2 offset;
layout(location = 1) flat out vec4 color;

void main() {
    offset = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0 - 1.0;
    color = disc.color;
    vec2 position = mat3x2(disc.across, disc.down, disc.origin) * vec3(disc.center + offset * disc.radius, 1.0);
    gl_Position = vec4(position * disc.to_layer.xy + disc.to_layer.zw, 0.0, 1.0);
}
