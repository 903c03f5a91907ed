#version 450
in vec2 uv;
out vec4 result;
void main() { result = vec4(uv, gl_FragCoord.y / 8.0, 1.0); }
