#version 450
// Moves rows sideways and columns up and down, along a travelling sine.
#include "ppgraph.glsl"

layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform vec2 amplitude;
uniform float wavelength, pp_phase_speed;

void main() {
    result = pp_tap(source, -amplitude * sin(PP_TURN * fract(pp_position().yx / wavelength - pp_phase_speed)));
}
