#version 450
// Tears random bands sideways and splits their colours.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float shift, split, band, density, pp_count_rate;

void main() {
    vec2 at = pp_position() / band;
    // Thick bands, with thin and short ones over them.
    vec2 thick = pp_hash(vec2(0.0, floor(at.y)), pp_count_rate);
    float row = floor(at.y * 3.0);
    vec2 thin = pp_hash(vec2(1.0 + floor(at.x / 6.0 + 0.37 * row), row), pp_count_rate);
    vec2 random = thin.x < 0.25 * density ? vec2(0.0, thin.y) : thick;
    float torn = random.x < density ? 1.0 : 0.0;
    float moved = torn * shift * (2.0 * random.y - 1.0), apart = split * (0.3 + 0.7 * torn);
    vec4 red = pp_tap(source, vec2(moved - apart, 0.0)), green = pp_tap(source, vec2(moved, 0.0));
    vec4 blue = pp_tap(source, vec2(moved + apart, 0.0));
    result = vec4(red.r, green.g, blue.b, max(max(red.a, green.a), blue.a));
}
