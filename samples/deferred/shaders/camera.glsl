layout(push_constant) uniform Frame { vec2 jitter; float time; float aspect; };

const vec3 EYE = vec3(0.0, 5.0, 9.5);
// The camera's right, up and forward.
const mat3 AXES = mat3(1.0, 0.0, 0.0, 0.0, 0.8944, -0.4472, 0.0, -0.4472, -0.8944);
const float FOCAL = 2.1, NEAR = 1.0;

vec4 project(vec3 world) {
    vec3 view = (world - EYE) * AXES;
    return vec4(view.xy * FOCAL / vec2(aspect, -1.0) + jitter * view.z, view.z - NEAR, view.z);
}

vec3 unproject(vec2 ndc, float depth) {
    return EYE + AXES * vec3((ndc - jitter) * vec2(aspect, -1.0) / FOCAL, 1.0) * NEAR / (1.0 - depth);
}
