varying vec2 v_texCoord;
uniform sampler2D u_other;
uniform vec2 u_shift;

// Lays another picture, moved and a little faded, over the input.
void main() {
    vec4 other = 0.75 * texture2D(u_other, v_texCoord + u_shift);
    gl_FragColor = other + texture2D(CC_Texture0, v_texCoord) * (1.0 - other.a);
}
