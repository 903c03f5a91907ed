#version 450
// Fills each cell with the mean of four taps in it.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float size;
uniform vec2 pp_scale;

void main() {
    // Along an axis where a cell is no larger than a pixel, there is nothing to do.
    vec2 coarse = step(1.001, size * pp_scale);
    vec2 middle = coarse * size * (0.5 - fract(pp_position() / max(size, 1e-3))), quarter = coarse * 0.25 * size;
    result = 0.25 * (pp_tap(source, middle - quarter) + pp_tap(source, middle + vec2(quarter.x, -quarter.y))
                   + pp_tap(source, middle + quarter) + pp_tap(source, middle - vec2(quarter.x, -quarter.y)));
}
