// The camera and the sun. The world's y points up, and the camera looks along z.

const vec3 EYE = vec3(0.0, 4.5, -7.0);
const float PITCH = radians(18.0);
const vec2 ZOOM = vec2(1.2, -1.2 * 16.0 / 9.0);
const float NEAR = 0.5;
const vec3 TO_SUN = normalize(vec3(-0.7, 0.6, 0.25));
// The centre and the radius of each cascade.
const vec4 CASCADES[] = {vec4(0.0, 0.0, 1.0, 8.0), vec4(0.0, 0.0, 16.0, 28.0)};

vec4 seen_by_camera(vec3 position) {
    vec3 view = position - EYE;
    view.yz = mat2(cos(PITCH), -sin(PITCH), sin(PITCH), cos(PITCH)) * view.yz;
    return vec4(view.xy * ZOOM, view.z - NEAR, view.z);
}

vec3 seen_by_sun(vec3 position, int cascade) {
    vec3 across = normalize(cross(TO_SUN, vec3(0.0, 1.0, 0.0)));
    vec3 view = (position - CASCADES[cascade].xyz) * mat3(across, cross(across, TO_SUN), -TO_SUN) / CASCADES[cascade].w;
    return vec3(view.xy, 0.5 + 0.25 * view.z);
}
