#version 450
// CSS hue-rotate(), on straight colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec2 pp_cossin_degrees;

void main() {
    vec4 color = texture(source, uv);
    float luma = dot(color.rgb, vec3(0.213, 0.715, 0.072));
    vec3 quarter_turn = color.rgb * mat3(-0.213, -0.715, 0.928, 0.143, 0.140, -0.283, -0.787, 0.715, 0.072);
    result = vec4(luma + (color.rgb - luma) * pp_cossin_degrees.x + quarter_turn * pp_cossin_degrees.y, color.a);
}
