// variants: PASS = 1 2
#version 450
// A pixel of alpha a covers a disc of radius width + a pixels, and the outline is the union of those discs. The
// greatest `radius^2 - distance^2` over all pixels splits into a search along rows and one across them, so it is exact.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform mat2 pp_texel;
uniform float width;
#if PASS == 1
uniform float threshold;
#else
uniform sampler2D rows;
uniform vec4 color;
#endif

const int MAX_STEPS = 128;

void main() {
    vec2 along = pp_texel[0];
    // Square to the rows in local units, which the target's columns are not in a skewed chain.
    vec2 across = pp_texel[1] - along * (dot(pp_texel[1], along) / dot(along, along));
    float pixel = min(length(along), length(across)), outer = width + pixel;
    vec2 stride = PASS == 1 ? along : across;
    // Past the most steps, whole pixels are left out.
    stride *= max(ceil(width / (length(stride) * float(MAX_STEPS))), 1.0);

    float best = 0.0;
    for (int n = 0; n <= MAX_STEPS; n++) {
        vec2 offset = stride * float(n);
        // Nothing further out can do better, so inside a solid shape one step is enough.
        if (best + dot(offset, offset) > outer * (outer - 0.02 * pixel)) {
            break;
        }
#if PASS == 1
        float alpha = min(max(pp_tap(source, offset).a, pp_tap(source, -offset).a), 1.0);
        float radius = alpha > threshold ? width + alpha * pixel : 0.0;
        float squared = radius * radius;
#else
        float squared = 0.25 * outer * outer * max(dot(pp_tap(rows, offset), vec4(1.0)), dot(pp_tap(rows, -offset), vec4(1.0)));
#endif
        best = max(best, squared - dot(offset, offset));
    }

#if PASS == 1
    // Each channel holds a quarter of the range: two more bits, in a form that can be filtered.
    result = clamp(4.0 * best / (outer * outer) - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);
#else
    float coverage = clamp((outer - sqrt(max(outer * outer - best, 0.0))) / pixel, 0.0, 1.0) * min(2.0 * width / pixel, 1.0);
    vec4 over = texture(source, uv);
    result = over + vec4(color.rgb, 1.0) * (coverage * min(color.a, 1.0) * (1.0 - over.a));
#endif
}
