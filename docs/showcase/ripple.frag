// Water: each row is pushed sideways, further as it nears the viewer.
varying vec2 v_texCoord;

void main() {
    float near = v_texCoord.y;
    float phase = 60.0 * log(near + 0.12) - 2.0 * CC_Time.y;
    float push = sin(phase + 2.0 * sin(9.0 * v_texCoord.x + 0.3 * phase)) + 0.5 * sin(2.7 * phase);
    gl_FragColor = texture2D(CC_Texture0, v_texCoord + vec2(push * (0.002 + 0.014 * near), 0.0));
}
