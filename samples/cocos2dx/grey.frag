// Keeps only the luma, with the weights of Rec. 709.

varying vec2 v_texCoord;

void main() {
    vec4 color = texture2D(CC_Texture0, v_texCoord);
    gl_FragColor = vec4(vec3(dot(color.rgb, vec3(0.2126, 0.7152, 0.0722))), color.a);
}
