// What ppgraph gives a fragment shader beyond GLSL. The linker knows these by their odd location and level
// of detail, which survive in stripped and optimised SPIR-V.
#ifndef PPGRAPH_GLSL
#define PPGRAPH_GLSL

// vec4 pp_tap(sampler2D s, vec2 offset)
// Reads at the pixel's own position plus an offset in local units, y down. Unlike a read at a computed uv,
// it loses no precision in huge bounds.
#define pp_tap(s, offset) textureLod(s, offset, -31415.0)

// vec2 pp_position()
// The pixel's position in local units from the top left corner of the bounds.
layout(location = 31) in vec2 pp_local;
#define pp_position() pp_local

#define PP_TURN 6.2831853

// Brightness, by the weights of Rec. 709.
float pp_luma(vec3 rgb) {
    return dot(rgb, vec3(0.2126, 0.7152, 0.0722));
}

// Hue in turns, saturation and value.
vec3 pp_to_hsv(vec3 rgb) {
    float value = max(max(rgb.r, rgb.g), rgb.b), chroma = value - min(min(rgb.r, rgb.g), rgb.b);
    vec3 sixths = (rgb.gbr - rgb.brg) / max(chroma, 1e-9) + vec3(0.0, 2.0, 4.0);
    float hue = value == rgb.r ? sixths.x : value == rgb.g ? sixths.y : sixths.z;
    return vec3(fract(hue / 6.0), chroma / max(value, 1e-9), value);
}

vec3 pp_from_hsv(vec3 hsv) {
    vec3 sixths_away = 6.0 * abs(fract(hsv.x - vec3(0.0, 1.0, 2.0) / 3.0 + 0.5) - 0.5);
    return hsv.z * (1.0 - hsv.y * clamp(sixths_away - 1.0, 0.0, 1.0));
}

// A whole number below 2^23 modulo the prime 2039. The half keeps a rounded division from mattering.
float pp_modulo(float whole) {
    return whole - 2039.0 * floor((whole + 0.5) / 2039.0);
}

// False on an OpenGL ES 2.0 GPU that has only half floats. There the library cuts constants down to the
// greatest of those, 65504. Either way the driver's compiler knows the answer.
bool pp_has_highp() {
    float huge = 1e30;
    return huge > 65504.0;
}

// pp_hash for half floats, whose whole numbers end at 2048. It mixes the base-32 digits of its arguments, and no
// sum reaches that, so every step is exact. It repeats after 1024.
vec2 pp_hash_mediump(vec2 cell, float seed) {
    vec4 digits = mod(floor(cell.xxyy / vec4(1.0, 32.0, 1.0, 32.0)), 32.0);
    vec4 key = mod(floor(seed / vec4(1.0, 32.0, 32.0, 1.0)), 32.0) * vec4(1.0, 1.0, 3.0, 5.0);
    for (int n = 0; n < 3; n++) {
        vec4 product = (digits + vec4(3.0, 7.0, 5.0, 9.0)) * (digits.yzwx + vec4(11.0, 2.0, 8.0, 6.0)) + key;
        digits = mod(product + floor(product / 32.0) + digits.zwxy, 32.0);
    }
    return (digits.xz * 32.0 + digits.yw + 0.5) / 1024.0;
}

// Two random numbers in 0..1 for whole coordinates and a whole seed; it repeats after 2039 of each. Every step
// is exact in a 32-bit float, so all GPUs with those agree, and it needs no integers, which OpenGL ES 2.0 lacks.
vec2 pp_hash(vec2 cell, float seed) {
    if (!pp_has_highp()) {
        return pp_hash_mediump(cell, seed);
    }
    float key = pp_modulo(seed), a = pp_modulo(cell.x), b = pp_modulo(cell.y);
    a = pp_modulo(a * 733.0 + b * b + key * 431.0);
    b = pp_modulo(b * 1187.0 + a * a + key * 97.0);
    a = pp_modulo(a + b * b + 1021.0);
    b = pp_modulo(b + a * a + key);
    return (vec2(a, b) + 0.5) / 2039.0;
}

// Smooth noise in 0..1, with features one unit apart.
float pp_noise(vec2 at, float seed) {
    vec2 cell = floor(at), weight = smoothstep(0.0, 1.0, at - cell);
    float top = mix(pp_hash(cell, seed).y, pp_hash(cell + vec2(1.0, 0.0), seed).y, weight.x);
    float bottom = mix(pp_hash(cell + vec2(0.0, 1.0), seed).y, pp_hash(cell + 1.0, seed).y, weight.x);
    return mix(top, bottom, weight.y);
}

// A wave from 0 to 1 that is 0 on the first pixel and moves on by `phase` periods. `scale` is pixels in a unit:
// below two pixels a period it fades to its mean, and does not alias.
float pp_stripes(float at, float period, float phase, float scale) {
    // The remainder comes first, or a half float would have few bits left for it.
    float wave = cos(PP_TURN * fract((mod(at, period) - 0.5 / scale) / period - phase));
    return 0.5 - 0.5 * wave * clamp(2.0 * period * scale - 3.0, 0.0, 1.0);
}

#endif
