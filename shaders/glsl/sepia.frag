#version 450
// CSS sepia(), on straight colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    vec3 toned = color.rgb * mat3(0.393, 0.769, 0.189, 0.349, 0.686, 0.168, 0.272, 0.534, 0.131);
    result = vec4(color.rgb + (toned - color.rgb) * min(amount, 1.0), color.a);
}
