#version 450
// A pass that does next to nothing, and whose result shows whether every pass ran.

layout(set = 0, binding = 0) uniform sampler2D image;

layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    vec4 texel = texture(image, uv);
    result = vec4(texel.g, texel.b, 1.0 - texel.r, 1.0) * color;
}
