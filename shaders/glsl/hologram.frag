#version 450
// A translucent picture in one colour, with a lit rim, rolling lines, a sweep and a flicker.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 color;
uniform float amount, spacing, jitter, pp_phase_speed;
uniform vec2 pp_scale;

void main() {
    // Whatever moves does so a whole number of times in a phase, so nothing jumps when that wraps.
    float y = pp_position().y, phase = pp_phase_speed;
    float sweep = pow(0.5 + 0.499 * cos(PP_TURN * fract(uv.y + phase)), 24.0);
    float sway = sin(PP_TURN * fract(y / (2.3 * spacing) + 7.0 * phase));
    vec2 shift = vec2(amount * jitter * sway * (0.15 + 0.85 * sweep), 0.0);
    vec4 base = pp_tap(source, shift);
    float around = pp_tap(source, shift + vec2(-1.5)).a + pp_tap(source, shift + vec2(1.5, -1.5)).a
                 + pp_tap(source, shift + vec2(1.5)).a + pp_tap(source, shift - vec2(1.5, -1.5)).a;
    float rim = clamp(base.a - 0.25 * around, 0.0, 0.5) * 2.0 * base.a;

    float luma = pp_luma(base.rgb), flicker = 1.0 - 0.03 * (2.0 + sin(PP_TURN * 11.0 * phase) + sin(PP_TURN * 29.0 * phase));
    float lines = 1.0 - 0.45 * pp_stripes(y, spacing, -8.0 * phase, pp_scale.y);
    float light = min(0.12 * base.a + 1.3 * luma + 0.25 * sweep * base.a + rim, base.a) * lines * flicker;
    float white = clamp(0.5 * luma * luma * luma + 0.3 * sweep + 0.4 * rim, 0.0, 0.8);
    // Colour past the alpha is light. It takes the hologram's colour too, and gets no alpha.
    float halo = max(min(max(max(base.r, base.g), base.b), 1.0) - base.a, 0.0) * lines * flicker;
    result = mix(base, vec4(mix(color, max(color, 1.0), white), 1.0) * light + vec4(color * halo, 0.0), amount);
}
