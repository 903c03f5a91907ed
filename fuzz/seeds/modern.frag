#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(set = 0, binding = 0) uniform texture2D image;
layout(set = 0, binding = 1) uniform sampler linear;
layout(set = 1, binding = 0) uniform sampler2D other;
layout(set = 1, binding = 1) uniform Block { mat2 turn; vec4 table[4]; ivec2 at; } block;
layout(push_constant) uniform Push { uint mode; } push;
layout(constant_id = 0) const int TAPS = 3;

void main() {
    color = texture(other, uv);
    switch (push.mode) {
        case 0: color += texelFetch(sampler2D(image, linear), block.at, 0);
        case 1: color *= textureGather(sampler2D(image, linear), block.turn * uv, 1); break;
        case 2: discard;
        default: color.xy = vec2(textureSize(other, 0)) * dFdx(uv);
    }
    for (int i = 0; i < TAPS; i++) {
        if (color.a > 0.5) continue;
        color += block.table[i] * textureOffset(sampler2D(image, linear), uv, ivec2(1, -1));
    }
}
