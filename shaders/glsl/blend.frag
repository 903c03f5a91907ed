// variants: MODE = overlay darken lighten color_dodge color_burn hard_light soft_light difference exclusion hue saturation color luminosity
#version 450
// The W3C blend modes that blend factors cannot do. The result goes over the backdrop like any other colour.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D backdrop;

// In every mode, b is the backdrop's straight colour and s the source's.

vec3 hard_light(vec3 b, vec3 s) {
    return mix(2.0 * b * s, 1.0 - 2.0 * (1.0 - b) * (1.0 - s), step(0.5, s));
}

vec3 overlay(vec3 b, vec3 s) { return hard_light(s, b); }
vec3 darken(vec3 b, vec3 s) { return min(b, s); }
vec3 lighten(vec3 b, vec3 s) { return max(b, s); }
vec3 color_dodge(vec3 b, vec3 s) { return min(b / max(1.0 - s, 1e-4), 1.0); }
vec3 color_burn(vec3 b, vec3 s) { return 1.0 - min(max(1.0 - b - 1e-6, 0.0) / max(s, 1e-4), 1.0); }
vec3 difference(vec3 b, vec3 s) { return abs(b - s); }
vec3 exclusion(vec3 b, vec3 s) { return b + s - 2.0 * b * s; }

vec3 soft_light(vec3 b, vec3 s) {
    vec3 lifted = mix(((16.0 * b - 12.0) * b + 4.0) * b, sqrt(max(b, 0.0)), step(0.25, b));
    return b + (2.0 * s - 1.0) * mix(b * (1.0 - b), lifted - b, step(0.5, s));
}

float luma(vec3 c) { return dot(c, vec3(0.3, 0.59, 0.11)); }
float least(vec3 c) { return min(c.r, min(c.g, c.b)); }
float most(vec3 c) { return max(c.r, max(c.g, c.b)); }

// What leaves the colour cube is pulled back toward its grey.
vec3 with_luma_of(vec3 c, vec3 model) {
    float grey = luma(model);
    vec3 chroma = c - luma(c);
    float room = min(grey / max(-least(chroma), 1e-4), (1.0 - grey) / max(most(chroma), 1e-4));
    return grey + chroma * clamp(room, 0.0, 1.0);
}

vec3 with_saturation_of(vec3 c, vec3 model) {
    return (c - least(c)) * ((most(model) - least(model)) / max(most(c) - least(c), 1e-4));
}

vec3 hue(vec3 b, vec3 s) { return with_luma_of(with_saturation_of(s, b), b); }
vec3 saturation(vec3 b, vec3 s) { return with_luma_of(with_saturation_of(b, s), b); }
vec3 color(vec3 b, vec3 s) { return with_luma_of(s, b); }
vec3 luminosity(vec3 b, vec3 s) { return with_luma_of(b, s); }

// Colour past the alpha is light, which has no part in the blend and is just added.
vec3 straight(vec4 c) {
    return c.rgb / max(max(c.a, min(most(c.rgb), 1.0)), 1e-4);
}

void main() {
    vec4 over = texture(source, uv);
    vec4 under = texture(backdrop, uv);
    vec3 own = straight(over);
    result = vec4(over.rgb + (MODE(straight(under), own) - own) * (over.a * under.a), over.a);
}
