varying vec2 v_texCoord;
void main() { gl_FragColor = vec4(v_texCoord, gl_FragCoord.y / 8.0, 1.0); }
