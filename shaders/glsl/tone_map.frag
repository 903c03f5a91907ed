// variants: CURVE = aces agx reinhard
#version 450
// Brings linear light into 0..1, on straight colour. Matrices are written row by row.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float exposure, amount;
// 0 or 1, or -1 for what the library has worked out.
uniform int srgb_in, srgb_out;
uniform vec2 pp_srgb;

#define aces 1
#define agx 2
#define reinhard 3

vec3 curve(vec3 light) {
#if CURVE == aces
    // Stephen Hill's fit of the ACES rendering and sRGB output transforms.
    vec3 v = light * mat3(0.59719, 0.35458, 0.04823, 0.07600, 0.90834, 0.01566, 0.02840, 0.13383, 0.83777);
    v = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.4329510) + 0.238081);
    return v * mat3(1.60475, -0.53108, -0.07367, -0.10208, 1.10813, -0.00605, -0.00327, -0.07276, 1.07602);
#elif CURVE == agx
    // Troy Sobotka's AgX, with Benjamin Wrensch's polynomial for its sigmoid over 16.5 stops.
    vec3 v = light * mat3(0.84248, 0.07843, 0.07922, 0.04233, 0.87847, 0.07917, 0.04238, 0.07843, 0.87914);
    v = clamp((log2(max(v, 1e-6)) + 12.47393) / 16.5, 0.0, 1.0);
    v = (((((15.5 * v - 40.14) * v + 31.96) * v - 6.868) * v + 0.4298) * v + 0.1191) * v - 0.00232;
    v = v * mat3(1.19688, -0.09802, -0.09903, -0.05290, 1.15190, -0.09896, -0.05297, -0.09804, 1.15107);
    return pow(max(v, 1e-9), vec3(2.2));
#else
    return light / (1.0 + light);
#endif
}

void main() {
    vec4 color = texture(source, uv);
    // The bound turns infinity into white.
    vec3 given = min(color.rgb, 1e6), light = max(given, 0.0);
    if (srgb_in < 0 ? pp_srgb.x > 0.5 : srgb_in > 0) {
        light = mix(light / 12.92, pow((light + 0.055) / 1.055, vec3(2.4)), step(0.04045, light));
    }
    vec3 mapped = clamp(curve(min(light * exp2(exposure), 1e6)), 0.0, 1.0);
    if (srgb_out < 0 ? pp_srgb.y > 0.5 : srgb_out > 0) {
        mapped = mix(mapped * 12.92, 1.055 * pow(max(mapped, 1e-9), vec3(1.0 / 2.4)) - 0.055, step(0.0031308, mapped));
    }
    result = vec4(given * (1.0 - amount) + mapped * amount, color.a);
}
