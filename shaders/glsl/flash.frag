#version 450
// Mixes straight colour toward one colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 color;
uniform float amount;

void main() {
    vec4 base = texture(source, uv);
    result = vec4(mix(base.rgb, color, amount), base.a);
}
