// Burns a sprite away from its top, along a ragged edge that glows.
varying vec2 v_texCoord;
uniform float u_progress;

float hash(vec2 cell) {
    return fract(sin(dot(cell, vec2(41.3, 17.9))) * 951.7);
}

float noise(vec2 at) {
    vec2 cell = floor(at), t = smoothstep(0.0, 1.0, fract(at));
    return mix(mix(hash(cell), hash(cell + vec2(1.0, 0.0)), t.x),
               mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), t.x), t.y);
}

void main() {
    vec4 color = texture2D(CC_Texture0, v_texCoord);
    float fuel = 0.55 * (1.0 - v_texCoord.y) + 0.45 * noise(v_texCoord * vec2(7.0, 11.0)) - u_progress;
    vec3 ember = mix(vec3(1.0, 0.95, 0.6), vec3(1.0, 0.35, 0.1), smoothstep(0.0, 0.06, fuel)) * color.a;
    color.rgb = mix(ember, color.rgb, smoothstep(0.06, 0.1, fuel));
    gl_FragColor = color * smoothstep(0.0, 0.015, fuel);
}
