// variants: UP = 0 1
#version 450
// One level of the mip chain. On the way down it halves the level before with the weights 1 3 3 1; on the way up it
// mixes the coarser levels into its own, so that all levels within the radius weigh the same.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform mat2 pp_texel;
uniform float radius;
#if UP
uniform sampler2D level;
uniform vec2 pp_scale;
const float LEVELS = 7.0, SPREAD = 1.0;
#else
const float SPREAD = 0.375;
#endif

void main() {
    // Only a level that is beyond the radius, and so unused, is held back by this.
    float spread = min(SPREAD, radius / 6.0 / max(length(pp_texel[0]), length(pp_texel[1])));
    vec2 right = pp_texel[0] * spread, down = pp_texel[1] * spread;
    result = 0.25 * (pp_tap(source, -right - down) + pp_tap(source, right - down)
                   + pp_tap(source, down - right) + pp_tap(source, right + down));
#if UP
    // A level's halo has a sigma of about one texel. It fades in as the radius passes three of those.
    float texel = sqrt(abs(pp_texel[0].x * pp_texel[1].y - pp_texel[0].y * pp_texel[1].x));
    float number = log2(texel * sqrt(pp_scale.x * pp_scale.y));
    float coarser = clamp(log2(max(radius / (6.0 * texel), 1.0)), 0.0, max(LEVELS - number, 0.0));
    result = mix(texture(level, uv), result, coarser / (coarser + 1.0));
#endif
}
