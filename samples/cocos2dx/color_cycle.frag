// Turns red into green, green into blue and blue into red, and on round, once in `period` seconds.

varying vec2 v_texCoord;
uniform float period;

void main() {
    vec4 color = texture2D(CC_Texture0, v_texCoord);
    float phase = 3.0 * fract(CC_Time[1] / period);
    vec4 weights = max(1.0 - abs(phase - vec4(0.0, 1.0, 2.0, 3.0)), 0.0);
    gl_FragColor = vec4((weights.x + weights.w) * color.rgb + weights.y * color.brg + weights.z * color.gbr, color.a);
}
