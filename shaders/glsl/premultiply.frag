#version 450
// Premultiplies a picture with straight alpha.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;

void main() {
    vec4 color = texture(source, uv);
    result = vec4(color.rgb * color.a, color.a);
}
