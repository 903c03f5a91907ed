// Dims and brightens with time, by several levels in each frame.
varying vec2 v_texCoord;

void main() {
    gl_FragColor = texture2D(CC_Texture0, v_texCoord) * (0.7 + 0.3 * sin(CC_Time.y * 30.0));
}
