#version 450
// Looks straight colour up in a cube that is laid out as a strip: red to the right, green down, a square for each blue.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D table;
uniform float amount;
uniform vec3 domain_min, domain_max;

void main() {
    vec4 color = texture(source, uv);
    float side = float(textureSize(table, 0).y);
    vec3 at = clamp((color.rgb - domain_min) / max(domain_max - domain_min, 1e-9), 0.0, 1.0) * (side - 1.0);
    float square = min(floor(at.b), side - 2.0);
    vec2 below = vec2((at.r + 0.5) / side + square, at.g + 0.5) / side;
    vec3 graded = mix(texture(table, below).rgb, texture(table, below + vec2(1.0 / side, 0.0)).rgb, at.b - square);
    result = vec4(mix(color.rgb, graded, amount), color.a);
}
