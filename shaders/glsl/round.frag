#version 450
// Cuts a composite to a rectangle with round corners, with an edge that is one pixel wide under any transform.
// Here uv runs along the rectangle's sides, in units of about a pixel.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec4 corners;
// From the top left, clockwise. None is 0.
uniform vec4 radii;
// With g and h for the gradients of u and v over the pixels: g.g, g.h and h.h. The last is 0 to cut nothing.
uniform vec4 metric;

void main() {
    // How far inside the left, top, right and bottom side the pixel's centre is.
    vec4 depth = vec4(uv - corners.xy, corners.zw - uv);
    vec4 sides = clamp(0.5 + depth * inversesqrt(metric.xzxz), 0.0, 1.0);
    vec2 between = sides.xy + sides.zw - 1.0;

    // For each corner, the way from its circle's centre, in radii. The limit keeps mediump squares finite.
    vec4 x = clamp(1.0 - depth.xzzx / radii, 0.0, 64.0), y = clamp(1.0 - depth.yyww / radii, 0.0, 64.0);
    vec4 distance = sqrt(x * x + y * y);
    vec4 slope = metric.x * x * x + vec4(2.0, -2.0, 2.0, -2.0) * metric.y * x * y + metric.z * y * y;
    vec4 arcs = 0.5 + (1.0 - distance) * radii * max(distance, 0.01) * inversesqrt(max(slope, 1e-4));
    // An arc counts only in its own quarter.
    arcs = max(arcs, step(min(x, y), vec4(0.0)));
    float kept = min(between.x * between.y, min(min(arcs.x, arcs.y), min(arcs.z, arcs.w)));
    // No branch: for one on a uniform, lavapipe 22 compiles the shader again in every frame, and leaks it.
    result = texture(source, uv) * max(kept, 1.0 - metric.w);
}
