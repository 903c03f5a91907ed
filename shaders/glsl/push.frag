#version 450
// The texture `to` slides in, and pushes the input out.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D to;
uniform float progress;
uniform vec2 pp_cossin_degrees, pp_size, pp_scale;

void main() {
    vec2 heading = pp_cossin_degrees;
    vec2 direction = sign(heading) * (abs(heading.x) >= abs(heading.y) ? vec2(1.0, 0.0) : vec2(0.0, 1.0));
    // Lengths along the direction, from the side that `to` comes in at.
    float whole = dot(abs(direction), pp_size), pixel = min(1.0 / dot(abs(direction), pp_scale), whole);
    float start = clamp((dot(uv - 0.5, direction) + 0.5) * whole - 0.5 * pixel, 0.0, whole - pixel);
    float seam = progress * whole;
    // The pixel on the seam has a share of each, and reads neither beyond its edge.
    vec4 leaving = pp_tap(source, -direction * min(seam, start));
    vec4 coming = texture(to, uv + direction * (min(whole - seam, whole - pixel - start) / whole));
    result = mix(leaving, coming, clamp((seam - start) / pixel, 0.0, 1.0));
}
