#version 450
// CSS saturate(), on straight colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float amount;

void main() {
    vec4 color = texture(source, uv);
    float luma = dot(color.rgb, vec3(0.213, 0.715, 0.072));
    result = vec4(luma + (color.rgb - luma) * amount, color.a);
}
