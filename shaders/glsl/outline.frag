// variants: PASS = 1 2
#version 450
// A pixel of alpha a covers a disc of radius width + a pixels, and the outline is the union of those discs. The
// greatest `radius^2 - distance^2` over all pixels splits into a search along rows and one across them, so it is exact.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform mat2 pp_texel;
uniform float width, threshold;
#if PASS == 2
uniform sampler2D rows;
uniform vec4 color;
#endif

const int MAX_STEPS = 2048;

#if PASS == 2
// The most pixels over which alpha rises at a soft edge.
const int RAMP = 12;
// Alphas that are closer than this are the same but for rounding.
const float LEVEL = 1.5 / 255.0;

float alpha_at(vec2 pixels) {
    return pp_tap(source, pp_texel * pixels).a;
}

// The way to one of the eight neighbours.
vec2 compass(int n) {
    float turn = float(n) * (PP_TURN / 8.0);
    return floor(vec2(cos(turn), sin(turn)) + 0.5);
}

// The steps in which alpha falls from `level` to the threshold without a pause; 0 if it does not.
float steps_to_outside(float level, vec2 way) {
    float steps = 0.0;
    for (int n = 1; n <= RAMP; n++) {
        float next = alpha_at(way * float(n));
        if (next <= threshold) {
            steps = float(n);
        }
        if (next <= threshold || next > level - LEVEL) {
            break;
        }
        level = next;
    }
    return steps;
}

// The alpha at which a rise from `level` ends; 0 if no body lies behind that, as in a thin stroke.
float plateau(float level, vec2 way) {
    float steps = 0.0;
    for (int n = 1; n <= RAMP; n++) {
        float next = alpha_at(way * float(n));
        if (next < level + LEVEL) {
            break;
        }
        level = next;
        steps = float(n);
    }
    float least = level;
    for (int n = 0; n < 8; n++) {
        least = min(least, alpha_at(way * (steps + 1.0) + compass(n)));
    }
    return least > threshold ? level : 0.0;
}

// How much of a pixel lies outside the shape. Alpha alone cannot say: a half may be a smooth edge, which needs the
// line under it, or a translucent body, which must stay so. An edge is where alpha runs down to the outside, and it
// covers its pixel as far as it has risen toward the body's alpha.
float uncovered(float own) {
    float share = 1.0 - min(own, 1.0);
    if (own > threshold && own < 1.0) {
        float body = 0.0, nearest = float(RAMP);
        for (int n = 0; n < 8; n++) {
            vec2 way = compass(n);
            float steps = steps_to_outside(own, way);
            if (steps > 0.0) {
                body = max(body, plateau(own, -way));
                nearest = min(nearest, steps);
            }
        }
        // It fades out toward the end of the search, or a very soft shape would show a ring there.
        share = (1.0 - own / (body > 0.0 ? body : 1.0)) * min(2.0 - 2.0 * nearest / float(RAMP), 1.0);
    }
    return share;
}
#endif

void main() {
    vec2 along = pp_texel[0], unit = normalize(along);
    // Square to the rows in local units, which the target's columns are not in a skewed chain.
    vec2 across = pp_texel[1] - unit * dot(pp_texel[1], unit);
    float pixel = min(length(along), length(across)), outer = width + pixel;
    vec2 stride = PASS == 1 ? along : across;
    // Past the most steps, whole pixels are left out.
    stride *= max(ceil(width / (length(stride) * float(MAX_STEPS))), 1.0);

    // From here on, lengths are in parts of the outer radius, so that their squares fit even a half float.
    float best = 0.0, pace = length(stride) / outer, rim = pixel / outer;
    for (int n = 0; n <= MAX_STEPS; n++) {
        vec2 offset = stride * float(n);
        float away = pace * float(n);
        // Nothing further out can do better, so inside a solid shape one step is enough.
        if (best + away * away > 1.0 - 0.02 * rim) {
            break;
        }
#if PASS == 1
        float alpha = min(max(pp_tap(source, offset).a, pp_tap(source, -offset).a), 1.0);
        float radius = alpha > threshold ? 1.0 - (1.0 - alpha) * rim : 0.0;
        float squared = radius * radius;
#else
        float squared = 0.25 * max(dot(pp_tap(rows, offset), vec4(1.0)), dot(pp_tap(rows, -offset), vec4(1.0)));
#endif
        best = max(best, squared - away * away);
    }

#if PASS == 1
    // Each channel holds a quarter of the range: two more bits, in a form that can be filtered.
    result = clamp(4.0 * best - vec4(0.0, 1.0, 2.0, 3.0), 0.0, 1.0);
#else
    float coverage = clamp((1.0 - sqrt(max(1.0 - best, 0.0))) / rim, 0.0, 1.0) * min(2.0 * width / pixel, 1.0);
    vec4 over = texture(source, uv);
    result = over + vec4(color.rgb, 1.0) * (coverage * min(color.a, 1.0) * uncovered(over.a));
#endif
}
