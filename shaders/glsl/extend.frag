#version 450
// Continues a layer from the screen's edge to its bounds, where the host's viewport has cut it off.
// Here uv is in the target's pixels.

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
// The first and the last centre of the pixels that the host is sure to reach, and of those that it may draw.
uniform vec4 reached, scissor;
// The bounds: the normals of their sides as columns, and the least and the greatest product of a point with each.
uniform mat2 normals;
uniform vec4 ends;
// 1 if only the host can have drawn off screen, so that anything there shows that nothing was cut off.
uniform float only_host;

float level(vec4 color) {
    return max(max(color.r, color.g), max(color.b, color.a));
}

bool within(vec2 point, vec2 least, vec2 greatest) {
    return all(greaterThanEqual(point, least)) && all(lessThanEqual(point, greatest));
}

void main() {
    result = texture(source, uv);
    vec2 pixel = floor(uv) + 0.5, nearest = clamp(pixel, reached.xy, reached.zw), outward = sign(pixel - nearest);
    if (outward != vec2(0.0) && within(pixel, scissor.xy, scissor.zw) && within(pixel * normals, ends.xy, ends.zw)) {
        vec2 beyond = nearest + outward, along = outward.y != 0.0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
        float found = level(result) + level(texture(source, beyond));
        for (int n = 0; n < 3; n++) {
            // 1, 4 and 16 pixels to either side: a slanted shape crosses the next row somewhere else.
            vec2 aside = along * exp2(2.0 * float(n));
            found += level(texture(source, beyond + aside)) + level(texture(source, beyond - aside));
        }
        if (found * only_host == 0.0) {
            // The chains inside are whole, so the edge only makes up what their alpha lacks.
            vec4 edge = texture(source, nearest);
            result += edge * (edge.a > 0.0 ? max(1.0 - result.a / edge.a, 0.0) : float(level(result) == 0.0));
        }
    }
}
