#version 450
// Burns straight colour away where a noise that is fixed to the bounds lies below the progress.
#include "ppgraph.glsl"

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;
uniform sampler2D source;
uniform float progress, size, edge, seed;
uniform vec3 color;
uniform vec2 pp_scale;

void main() {
    vec4 base = texture(source, uv);
    vec2 at = pp_position() / size;
    // The finer octave is turned, to hide the lattice. The stretch makes progress roughly the share that is gone.
    float noise = 0.68 * pp_noise(at, seed) + 0.32 * pp_noise(mat2(1.8, 1.3, -1.3, 1.8) * at + 0.5, seed + 1.0);
    noise = smoothstep(0.15, 0.85, noise);
    float pixel = min(1.5 / (size * min(pp_scale.x, pp_scale.y)), 1.0);
    float above = noise - progress * (1.0 + pixel) + pixel;
    // The rim grows from nothing, so that the first frame is the sprite itself.
    float rim = edge * min(10.0 * progress, 1.0);
    float heat = clamp((rim + pixel - above) / max(rim, 1e-4), 0.0, 1.0) * min(100.0 * rim, 1.0);
    vec3 ember = color + max(max(color.r, color.g), color.b) * 0.45 * heat * heat * heat;
    result = vec4(mix(base.rgb, ember, min(2.0 * heat, 1.0)), base.a * clamp(above / pixel, 0.0, 1.0));
}
