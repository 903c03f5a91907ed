// variants: SHAPE = line circle
#version 450
// Shows the texture `to` behind a soft front that crosses the bounds.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D to;
uniform float progress, softness;
uniform vec2 pp_size, pp_scale;

#define line 1
#define circle 2

// Each gives how far the front has to go to reach the pixel, and to reach the last corner.
#if SHAPE == line
uniform vec2 pp_cossin_degrees;

vec2 distances() {
    vec2 across = pp_cossin_degrees * pp_size;
    float whole = abs(across.x) + abs(across.y);
    return vec2(dot(uv - 0.5, across) + 0.5 * whole, whole);
}
#else
uniform vec2 center;

vec2 distances() {
    return vec2(length((uv - center) * pp_size), length(max(center, 1.0 - center) * pp_size));
}
#endif

void main() {
    vec2 way = distances();
    // The front is a pixel wide at least. It starts wholly before the bounds, and ends wholly behind them.
    float width = softness + 1.0 / min(pp_scale.x, pp_scale.y);
    float passed = progress * (way.y + width) - clamp(way.x, 0.0, way.y);
    result = mix(texture(source, uv), texture(to, uv), smoothstep(0.0, 1.0, passed / width));
}
