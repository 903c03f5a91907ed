#version 450
// Looks straight colour up in a table. The texture's size tells how the table lies in it, so every branch here is
// taken by all pixels or by none.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform sampler2D table;
uniform float amount;
uniform vec3 domain_min, domain_max;
uniform bool hald, green_up;

// These are explained in core/src/lut/texture.rs, which packs tables.
const float PACKED_WIDTH = 1021.0, COARSE_SIDE = 16.0, STEPS_PER_STOP = 1490.0, FINEST = 1.0 / 64.0, ZERO = 32768.0;

// A packed table takes one tap for its head, then two for each curve, then one for each corner of a cell.
const int FIRST_CURVE_TAP = 1, FIRST_CUBE_TAP = 7, TAPS = 15;

// Two texels that together give a colour, and that colour's share of the result.
struct Tap {
    vec4 texels;
    vec3 weight;
};

// The entries at or below a colour, and how far it is toward the next ones.
struct Cell {
    vec3 below, share;
};

Cell cell_of(vec3 place, float side) {
    vec3 at = clamp(place, 0.0, 1.0) * (side - 1.0), below = min(floor(at), side - 2.0);
    return Cell(below, at - below);
}

// The column and the row of an item in a grid. The half keeps a rounded division from mattering.
vec2 wrap(float index, float columns) {
    float row = floor((index + 0.5) / columns);
    return vec2(index - row * columns, row);
}

// An image of a cube is a grid of runs in which red grows, and a tap is one place at two blues. Filtering
// interpolates red, and in tiles green too; a Hald image takes a tap for each green.
Tap image_tap(float number, Cell cell, float side, float columns) {
    vec2 at = cell.below.rg + cell.share.rg;
    if (!hald) {
        vec4 squares = vec4(wrap(cell.below.b, columns), wrap(cell.below.b + 1.0, columns));
        return Tap(squares * side + at.xyxy, vec3(1.0));
    }
    vec2 run = wrap(cell.below.g + number, columns);
    vec2 rows = run.y + (cell.below.b + vec2(0.0, 1.0)) * side / columns;
    return Tap(vec3(run.x * side + at.x, rows).xyxz, vec3(mix(1.0 - cell.share.g, cell.share.g, number)));
}

// The high and the low bytes of a packed entry.
vec4 bytes_of(float index) {
    return wrap(index, PACKED_WIDTH).xyxy * vec4(1.0, 2.0, 1.0, 2.0) + vec4(0.0, COARSE_SIDE, 0.0, COARSE_SIDE + 1.0);
}

// `first` is the index of the first entry of the curves, or of the cube.
Tap packed_tap(int number, Cell cell, float first, float side) {
    if (number < FIRST_CUBE_TAP) {
        vec2 which = wrap(float(number - FIRST_CURVE_TAP), 2.0);
        vec3 channel = vec3(equal(which.yyy, vec3(0.0, 1.0, 2.0)));
        float index = number == 0 ? 0.0 : first + dot(cell.below, channel) + which.x;
        return Tap(bytes_of(index), channel * mix(1.0 - cell.share, cell.share, which.x));
    }
    vec3 corner = mod(floor(float(number - FIRST_CUBE_TAP) * vec3(1.0, 0.5, 0.25)), 2.0);
    vec3 at = cell.below + corner, weights = mix(1.0 - cell.share, cell.share, corner);
    return Tap(bytes_of(first + at.r + side * (at.g + side * at.b)), vec3(weights.r * weights.g * weights.b));
}

// All reads are in one loop, which an image leaves early. A software driver runs both sides of every branch, and
// with the reads in branches a strip would take it six times as long.
vec3 look_up(vec3 place) {
    vec2 size = vec2(textureSize(table, 0));
    bool is_packed = size.x == PACKED_WIDTH;
    float side = is_packed ? COARSE_SIDE : floor(pow(size.x, 1.0 / 3.0) * pow(size.y, 1.0 / 3.0) + 0.5);
    float columns = floor(size.x / side + 0.5), curve_size = 0.0, first = 1.0;
    Cell cell = cell_of(vec3(place.r, green_up ? 1.0 - place.g : place.g, place.b), side);
    // Half floats cannot count the entries, so with those a packed table is read from its coarse strip.
    bool is_image = !is_packed || !pp_has_highp();

    vec3 sum = vec3(0.0);
    for (int number = 0; number < TAPS; number++) {
        Tap tap = is_image ? image_tap(float(number), cell, side, columns) : packed_tap(number, cell, first, side);
        vec4 at = (tap.texels + 0.5) / size.xyxy;
        vec3 one = texture(table, at.xy).rgb, other = texture(table, at.zw).rgb;
        if (is_image) {
            sum += tap.weight * mix(one, other, cell.share.b);
            if (number == (hald ? 1 : 0)) break;
            continue;
        }
        // Rounding undoes what a half-float texture does to the bytes.
        vec3 numbers = floor(one * 255.0 + 0.5) * 256.0 + floor(other * 255.0 + 0.5), steps = numbers - ZERO;
        if (number == 0) {
            curve_size = numbers.r + 1.0;
            side = numbers.g;
            cell = cell_of(place, curve_size);
            continue;
        }
        sum += tap.weight * sign(steps) * (exp2(abs(steps) / STEPS_PER_STOP) - 1.0) * FINEST;
        if (number == FIRST_CUBE_TAP - 1) {
            if (side == 0.0) break;
            cell = cell_of(sum, side);
            first += curve_size;
            sum = vec3(0.0);
        }
    }
    return sum;
}

void main() {
    vec4 color = texture(source, uv);
    vec3 graded = look_up((color.rgb - domain_min) / max(domain_max - domain_min, 1e-9));
    result = vec4(mix(color.rgb, graded, amount), color.a);
}
