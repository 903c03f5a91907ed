#version 450
// CSS invert(), on straight colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    result = vec4(color.rgb + (1.0 - 2.0 * color.rgb) * min(amount, 1.0), color.a);
}
