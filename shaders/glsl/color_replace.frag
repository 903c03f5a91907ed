#version 450
// Gives straight colour within a range of hues another hue and saturation, and keeps its value.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec3 color;
uniform float amount, hue, tolerance, softness, keep_saturation;

void main() {
    vec4 base = texture(source, uv);
    vec3 own = pp_to_hsv(base.rgb), wanted = pp_to_hsv(color);
    float away = 360.0 * abs(fract(own.x - hue / 360.0 + 0.5) - 0.5);
    // Grey has no hue, so it is as far as can be from any.
    away = mix(180.0, away, smoothstep(0.0, 0.15, own.y));
    float chosen = 1.0 - smoothstep(0.0, 1.0, (away - tolerance) / max(softness, 0.01));
    vec3 replaced = pp_from_hsv(vec3(wanted.x, mix(wanted.y, own.y, keep_saturation), own.z * wanted.z));
    result = vec4(mix(base.rgb, replaced, chosen * amount), base.a);
}
