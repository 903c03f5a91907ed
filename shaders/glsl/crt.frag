#version 450
// A curved screen with scanlines, an aperture grille and dark corners.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float curvature, scanlines, spacing, grille, vignette;
uniform vec2 pp_size, pp_scale;

void main() {
    vec2 centered = clamp(2.0 * uv - 1.0, -1.0, 1.0);
    vec2 bulge = centered * centered.yx * centered.yx * curvature, shift = 0.5 * bulge * pp_size;
    vec4 color = pp_tap(source, shift);

    vec2 beyond = (abs(centered + bulge) - 1.0) * 0.5 * pp_size * pp_scale;
    float glass = 1.0 - clamp(max(beyond.x, beyond.y), 0.0, 1.0);
    // Rows and grille stay straight: bent, they would beat against the pixels.
    vec2 at = pp_position();
    float rows = 1.0 - scanlines * pp_stripes(at.y, spacing, 0.0, pp_scale.y);
    vec3 columns = 1.0 - grille * vec3(pp_stripes(at.x, spacing, 0.0, pp_scale.x),
                                       pp_stripes(at.x, spacing, 1.0 / 3.0, pp_scale.x),
                                       pp_stripes(at.x, spacing, 2.0 / 3.0, pp_scale.x));
    float corners = 1.0 - vignette * smoothstep(0.2, 2.0, dot(centered, centered));
    // Half of the light that the patterns take is given back.
    vec3 lit = color.rgb * columns * (rows * corners * glass * (1.0 + 0.25 * (scanlines + grille)));
    result = vec4(min(lit, max(color.rgb, color.a)), color.a);
}
