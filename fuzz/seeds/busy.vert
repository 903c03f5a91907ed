attribute vec4 a_position;
attribute vec2 a_texCoord;
attribute vec4 a_color;
uniform vec2 u_step;
varying vec2 v_texCoord;
varying vec4 v_fragmentColor;
varying vec2 v_taps[2];

void main() {
    gl_Position = CC_MVPMatrix * (a_position + vec4(CC_SinTime.w, 0.0, 0.0, 0.0));
    v_texCoord = a_texCoord;
    v_fragmentColor = a_color;
    for (int i = 0; i < 2; i++) v_taps[i] = a_texCoord + u_step * float(i);
}
