#version 450
// Finds the step of a jagged edge that the pixel lies on, and reads as far across the edge as a line along that step
// would cover the pixel.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform mat2 pp_texel;
uniform float amount, threshold;

// With alpha in it, a black shape on a clear layer has edges too.
float level(vec2 pixels) {
    vec4 color = pp_tap(source, pp_texel * pixels);
    return pp_luma(color.rgb) + 0.25 * color.a;
}

// The distance to where the level between two rows leaves `middle`, and by how much it does. Each row is read by
// itself: one filtered read between them rounds by which way up the target is, and that moves the end.
vec2 find_end(vec2 across, vec2 direction, float middle, float tolerance) {
    vec2 end = vec2(0.0);
    for (int n = 0; n < 10; n++) {
        if (abs(end.y) < tolerance) {
            end.x += n < 6 ? 1.0 : n < 9 ? 2.0 : 4.0;
            end.y = 0.5 * (level(direction * end.x) + level(direction * end.x + across)) - middle;
        }
    }
    return end;
}

void main() {
    float own = level(vec2(0.0));
    vec4 sides = vec4(level(vec2(-1.0, 0.0)), level(vec2(1.0, 0.0)), level(vec2(0.0, -1.0)), level(vec2(0.0, 1.0)));
    float high = max(own, max(max(sides.x, sides.y), max(sides.z, sides.w)));
    float low = min(own, min(min(sides.x, sides.y), min(sides.z, sides.w)));
    vec2 offset = vec2(0.0);
    if (high - low > threshold * max(high, 0.25)) {
        vec4 corners = vec4(level(vec2(-1.0)), level(vec2(1.0, -1.0)), level(vec2(-1.0, 1.0)), level(vec2(1.0)));
        vec3 left = vec3(corners.x, sides.x, corners.z), right = vec3(corners.y, sides.y, corners.w);
        vec3 top = vec3(corners.x, sides.z, corners.y), bottom = vec3(corners.z, sides.w, corners.w);
        const vec3 WEIGHTS = vec3(1.0, 2.0, 1.0);
        float bend_x = dot(abs(left + right - 2.0 * vec3(sides.z, own, sides.w)), WEIGHTS);
        float bend_y = dot(abs(top + bottom - 2.0 * vec3(sides.x, own, sides.y)), WEIGHTS);
        vec2 across = bend_y >= bend_x ? vec2(0.0, 1.0) : vec2(1.0, 0.0), along = across.yx;
        vec2 rises = (bend_y >= bend_x ? sides.zw : sides.xy) - own;
        float rise = rises.y;
        if (abs(rises.x) > abs(rises.y)) {
            across = -across;
            rise = rises.x;
        }
        float middle = own + 0.5 * rise, tolerance = 0.25 * abs(rise) + 1e-6;
        vec2 back = find_end(across, -along, middle, tolerance);
        vec2 ahead = find_end(across, along, middle, tolerance);
        vec2 nearer = back.x < ahead.x ? back : ahead;
        // Only toward the end where the other side steps into this pixel's row.
        if (nearer.y * sign(rise) >= tolerance) {
            offset = across * (0.5 - (nearer.x - 0.5) / (back.x + ahead.x - 1.0));
        }
        // A step of a diagonal is one pixel long and has no slope of its own.
        float around = (dot(sides, vec4(2.0)) + dot(corners, vec4(1.0))) / 12.0;
        float alone = smoothstep(0.0, 1.0, abs(around - own) / (high - low));
        offset = across * max(dot(offset, across), 0.5 * alone * alone);
    }
    result = pp_tap(source, pp_texel * (offset * amount));
}
