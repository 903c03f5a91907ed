// A lake, as a Cocos2d-x shader: below the shore it mirrors what is above, with ripples that grow toward the viewer.
varying vec2 v_texCoord;
uniform float u_shore;

void main() {
    float near = max(u_shore - v_texCoord.y, 0.0) / u_shore;
    float phase = 46.0 * log(near + 0.16) - 2.0 * CC_Time.y;
    float push = sin(phase + 2.0 * sin(11.0 * v_texCoord.x + 0.3 * phase)) + 0.5 * sin(2.3 * phase);
    vec2 mirrored = vec2(v_texCoord.x + push * (0.0006 + 0.008 * near), u_shore * (1.0 + 1.2 * near));
    vec3 water = mix(texture2D(CC_Texture0, mirrored).rgb, vec3(0.05, 0.06, 0.22), 0.3 + 0.45 * near);
    gl_FragColor = near > 0.0 ? vec4(water, 1.0) : texture2D(CC_Texture0, v_texCoord);
}
