// The workloads' colour effects for the contenders that have none, on straight colour.

vec3 brightness(vec3 c, float amount) {
    return c * amount;
}

vec3 contrast(vec3 c, float amount) {
    return (c - 0.5) * amount + 0.5;
}

vec3 grayscale(vec3 c, float amount) {
    return mix(c, vec3(dot(c, vec3(0.2126, 0.7152, 0.0722))), amount);
}

vec3 sepia(vec3 c, float amount) {
    return mix(c, c * mat3(0.393, 0.769, 0.189, 0.349, 0.686, 0.168, 0.272, 0.534, 0.131), amount);
}

vec3 hue_rotate(vec3 c, vec2 cos_sin) {
    float luma = dot(c, vec3(0.213, 0.715, 0.072));
    vec3 turned = c * mat3(-0.213, -0.715, 0.928, 0.143, 0.140, -0.283, -0.787, 0.715, 0.072);
    return luma + (c - luma) * cos_sin.x + turned * cos_sin.y;
}
