#version 450

layout(push_constant) uniform Paint {
    vec4 corners;
    vec4 color;
    vec2 cells;
    float depth;
    float pattern; // In the order of the tests' `Pattern`.
};

layout(location = 0) in vec2 cell;
layout(location = 0) out vec4 result;

void main() {
    result = color;
    if (pattern == 1.0) {
        result.rgb *= mod(floor(cell.x) + floor(cell.y), 2.0);
    } else if (pattern == 2.0) {
        result *= 1.0 - smoothstep(0.0, 1.0, length(cell / cells * 2.0 - 1.0));
    }
}
