#version 450
// CSS grayscale(), on straight colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    float luma = dot(color.rgb, vec3(0.2126, 0.7152, 0.0722));
    result = vec4(color.rgb + (luma - color.rgb) * min(amount, 1.0), color.a);
}
