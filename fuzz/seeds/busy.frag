#include "ppgraph.glsl"
#ifdef GL_ES
precision mediump float;
#endif
#define MIX(a, b) mix(a, b, u_lights[1].gain)
struct Light { vec3 color; float gain; };
uniform Light u_lights[2];
uniform mat3 u_turn;
uniform bool u_cut;
uniform sampler2D u_extra[2];
varying vec2 v_texCoord;
varying vec4 v_fragmentColor;
varying vec2 v_taps[2];

vec4 read(sampler2D image, inout vec2 at) {
    if (u_cut && at.x > 0.5) discard;
    return texture2D(image, at);
}

void main() {
    vec2 at = v_texCoord;
    vec4 sample = MIX(read(CC_Texture0, at), texture2DProj(u_extra[1], vec3(v_taps[1], 1)));
    gl_FragData[0] = vec4(u_turn * sample.rgb, fwidth(gl_FragCoord.x)) + pp_tap(u_extra[0], pp_position());
}
