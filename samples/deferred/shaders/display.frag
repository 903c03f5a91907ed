#version 450
// An effect: from linear radiance to what a screen shows.

in vec2 uv;
out vec4 color;
uniform sampler2D source;

void main() {
    color = vec4(pow(1.0 - exp(-texture(source, uv).rgb), vec3(1.0 / 2.2)), 1.0);
}
