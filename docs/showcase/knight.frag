#version 450
// Draws knight.png: shapes as signed distances, each lit as a pillow and inked.
#include "ppgraph.glsl"

in vec2 uv;
out vec4 result;
uniform vec2 pp_size;

const vec3 INK = vec3(0.09, 0.07, 0.18), STEEL = vec3(0.66, 0.74, 0.88), GOLD = vec3(1.0, 0.76, 0.24);
const vec3 BLUE = vec3(0.18, 0.42, 0.92), RED = vec3(0.92, 0.2, 0.28), LEATHER = vec3(0.36, 0.24, 0.3);

float box(vec2 p, vec2 half_size, float rounding) {
    vec2 beyond = abs(p) - half_size + rounding;
    return length(max(beyond, 0.0)) + min(max(beyond.x, beyond.y), 0.0) - rounding;
}

float limb(vec2 p, vec2 from, vec2 to, float radius_from, float radius_to) {
    float along = clamp(dot(p - from, to - from) / dot(to - from, to - from), 0.0, 1.0);
    return distance(p, mix(from, to, along)) - mix(radius_from, radius_to, along);
}

float covered(float away) {
    return clamp(0.5 - away * pp_size.y / 100.0, 0.0, 1.0);
}

void flat_shape(float away, vec3 color) {
    result = mix(result, vec4(color, 1.0), covered(away));
}

void shape(float away, vec3 color, float depth) {
    vec2 slope = vec2(dFdx(away), dFdy(away));
    float rim = 1.0 - clamp(-away / depth, 0.0, 1.0);
    float light = rim * dot(slope / max(length(slope), 1e-6), vec2(-0.55, -0.83));
    color = mix(color, color * vec3(0.42, 0.42, 0.66), smoothstep(0.0, 0.85, -light));
    color = mix(color, vec3(1.0), 0.55 * smoothstep(0.15, 0.95, light));
    flat_shape(away - 1.3, INK);
    flat_shape(away, color);
}

void main() {
    // The picture is 100 units high, around its middle.
    vec2 p = (uv - 0.5) * pp_size * 100.0 / pp_size.y, mirrored = vec2(abs(p.x), p.y);
    result = vec4(0.0);

    float hem = p.y - 37.0 - 1.6 * sin(p.x * 0.45);
    shape(max(limb(p, vec2(0, 8), vec2(3, 40), 13.0, 23.0), hem), RED * 0.75, 6.0);
    shape(min(limb(p, vec2(0, -31), vec2(6, -40), 3.5, 6.5), limb(p, vec2(8, -41), vec2(25, -33), 6.5, 2.2)), RED, 6.0);
    shape(limb(mirrored, vec2(7, 28), vec2(8, 40), 4.6, 4.2), LEATHER, 4.0);
    shape(box(mirrored - vec2(9.5, 43), vec2(7, 4), 3.8), STEEL, 4.0);
    shape(limb(mirrored, vec2(13, 11), vec2(24, 19), 4.5, 4.0), LEATHER, 4.0);
    shape(box(p - vec2(0, 17), vec2(13.5, 14), 8.0), BLUE, 8.0);
    shape(box(p - vec2(0, 24), vec2(13.5, 2), 0.5), LEATHER, 2.0);
    shape(box(p - vec2(0, 24), vec2(3.2), 1.2), GOLD, 3.0);
    shape(length(mirrored - vec2(14, 9)) - 6.0, STEEL, 6.0);

    shape(box(p - vec2(0, -13), vec2(21.5, 20), 17.0), STEEL, 14.0);
    shape(box(p - vec2(0, -26), vec2(2.6, 9), 2.2), GOLD, 2.6);
    shape(box(p - vec2(0, -10), vec2(18, 7.5), 7.0), GOLD, 2.0);
    flat_shape(box(p - vec2(0, -10), vec2(15.8, 5.4), 5.2), INK);
    flat_shape(box(mirrored - vec2(7.5, -10), vec2(2.4, 3.4), 2.3), vec3(0.55, 1.0, 1.0));
    flat_shape(box(vec2(abs(abs(p.x) - 4.5) - 2.25, p.y - 2.0), vec2(0.7, 1.9), 0.7), INK);

    vec2 sword = mat2(0.98, 0.2, -0.2, 0.98) * (p - vec2(-27, 19)), blade = vec2(abs(sword.x), sword.y);
    shape(max(max(blade.x - 3.6, blade.y + 6.0), 0.85 * blade.x - 0.53 * (blade.y + 53.0)), vec3(0.85, 0.93, 1.0), 3.6);
    shape(limb(blade, vec2(0, -6), vec2(8, -7), 2.0, 2.0), GOLD, 2.0);
    shape(length(sword - vec2(0, 6.5)) - 2.6, GOLD, 2.6);
    shape(length(sword) - 4.4, STEEL, 4.4);

    vec2 arms = vec2(abs(p.x - 25.0), p.y - 19.0);
    float shield = max(length(arms - vec2(-10, -3)) - 22.0, -arms.y - 12.5 + 0.25 * arms.x);
    shape(shield, GOLD, 2.4);
    shape(shield + 3.2, BLUE, 6.0);
    flat_shape(0.8 * arms.x + 0.55 * abs(arms.y) - 3.2, vec3(1.0, 0.95, 0.8));
}
