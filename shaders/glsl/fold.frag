#version 450
// Fills the plane from a region that is not upright, by clamping or mirroring at its sides; or from any region, by
// repeating it.
// Here uv is in the target's pixels.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
// The region: the normals of its sides as columns, and the least and the greatest product of a point with each.
uniform mat2 normals;
uniform vec4 ends;
// A pixel whose centre is this far inside is wholly the region's.
uniform float margin;
// 0 clamps, 1 mirrors and 2 repeats.
uniform float edge;

float is_inside(vec2 pixel) {
    vec2 at = pixel * normals, inside = step(ends.xy + margin, at) * step(at, ends.zw - margin);
    return inside.x * inside.y;
}

void main() {
    vec2 pixel = floor(uv) + 0.5, at = pixel * normals, width = ends.zw - ends.xy;
    if (is_inside(pixel) == 0.0) {
        // Each side is measured from by itself, so that a far one costs no precision.
        vec2 before = mod(max(ends.xy - at, 0.0), 2.0 * width), after = mod(max(at - ends.zw, 0.0), 2.0 * width);
        vec2 mirrored = clamp(at, ends.xy, ends.zw) + min(before, 2.0 * width - before) - min(after, 2.0 * width - after);
        // So far in, the nearest pixel's centre is inside.
        vec2 inset = min(margin + 0.5 * (vec2(1.0) * mat2(abs(normals[0]), abs(normals[1]))), 0.5 * width);
        vec2 folded = mix(mix(at, mirrored, step(0.5, edge)), ends.xy + mod(at - ends.xy, width), step(1.5, edge));
        vec2 way = clamp(folded, ends.xy + inset, ends.zw - inset) - at;
        float determinant = normals[0].x * normals[1].y - normals[0].y * normals[1].x;
        vec2 point = pixel + vec2(normals[1].y * way.x - normals[0].y * way.y, normals[0].x * way.y - normals[1].x * way.x) / determinant;

        // A linear filter that leaves out the pixels beyond the side, which are transparent.
        vec2 first = floor(point - 0.5) + 0.5;
        float total = 0.0;
        result = vec4(0.0);
        for (int n = 0; n < 4; n++) {
            vec2 tap = first + vec2(mod(float(n), 2.0), floor(0.5 * float(n))), near = 1.0 - abs(point - tap);
            float weight = near.x * near.y * max(is_inside(tap), 1e-4);
            result += texture(source, tap) * weight;
            total += weight;
        }
        result /= total;
    } else {
        result = texture(source, pixel);
    }
}
