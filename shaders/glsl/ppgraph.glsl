// What ppgraph gives a fragment shader beyond GLSL. The linker knows these by their odd location and level
// of detail, which survive in stripped and optimised SPIR-V.
#ifndef PPGRAPH_GLSL
#define PPGRAPH_GLSL

// vec4 pp_tap(sampler2D s, vec2 offset)
// Reads at the pixel's own position plus an offset in local units, y down. Unlike a read at a computed uv,
// it loses no precision in huge bounds.
#define pp_tap(s, offset) textureLod(s, offset, -31415.0)

// vec2 pp_position()
// The pixel's position in local units from the top left corner of the bounds.
layout(location = 31) in vec2 pp_local;
#define pp_position() pp_local

#endif
