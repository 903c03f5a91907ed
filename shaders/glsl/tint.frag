#version 450
// Multiplies straight colour by one colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 color;
uniform float amount;

void main() {
    vec4 base = texture(source, uv);
    result = vec4(base.rgb * mix(vec3(1.0), color, amount), base.a);
}
