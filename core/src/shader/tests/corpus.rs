//! Awkward shaders, shared by the tests.

/// The start of a legacy fragment shader.
pub const HEAD: &str = "varying vec2 v_texCoord; varying vec4 v_fragmentColor;\n";

/// Each follows [`HEAD`], and can be said in GLSL ES 1.00.
pub const LEGACY: &[&str] = &[
    "void main() {}",
    "void main() { gl_FragData[0] = texture2D(CC_Texture0, v_texCoord.st); gl_FragData[0].r *= 0.5; }",
    "void main() { gl_FragColor = vec4(1); gl_FragColor.a = gl_FragColor.r * gl_FragData[0].g; }",
    "uniform sampler2D CC_Texture0; uniform vec4 CC_Time; uniform float CC_alpha_value;
     void main() { vec4 c = texture2D(CC_Texture0, v_texCoord); if (c.a <= CC_alpha_value) discard;
                   gl_FragColor = c * 2 * CC_Time.y * 1.0f * CC_SinTime.w; }",
    "#extension GL_OES_standard_derivatives : enable
     #ifdef GL_ES
     precision mediump float;
     #endif
     void main() { lowp float d = fwidth(v_texCoord.x); gl_FragColor = vec4(dFdx(v_texCoord), dFdy(d), d); }",
    "uniform sampler2D texture, filter; uniform float input, smooth;
     float round(float x) { return floor(x + 0.5); }
     mat2 inverse(mat2 m) { mat2 mat2x2 = m; float m = 2.0; return mat2x2 * m; }
     struct buffer { float half, shared; };
     void main() { vec4 output, sample = texture2D(texture, v_texCoord), flat = texture2D(filter, v_texCoord);
                   buffer common = buffer(input, smooth); output = sample + flat;
                   gl_FragColor = output * round(common.half + common.shared) * inverse(mat2(1.0))[0].x; }",
    "uniform float u_level;
     float test(float x) { if (x > u_level) discard; return x; }
     void each() { for (int i = 0; i < 4; i++) { if (test(float(i)) > 2.0 && test(0.5) > 0.0) return; } }
     void main() { each(); float x = 0.0; while (test(x) < 9.0) x += 1.0;
                   for (float y = 0.0; y < 9.0; y += test(1.0)) x += y;
                   do { x -= 1.0; } while (test(x) > 0.0);
                   gl_FragColor = vec4(x); }",
    "struct Light { vec3 color; float power[2]; bool on; };
     uniform Light lights[2]; uniform mat3 turn; uniform int count; uniform bvec2 flags; uniform ivec3 steps;
     uniform float weights[5];
     vec2 centred = v_texCoord - 0.5; float twice = weights[1] * 2.0;
     void main() { vec3 sum; for (int i = 0; i < 2; i++) if (lights[i].on && i < count) sum += lights[i].color * lights[i].power[1];
                   gl_FragColor = vec4(turn * sum * vec3(steps), flags.y ? twice : centred.x); }",
    "uniform sampler2D layers[2]; struct Material { sampler2D map; float gain; }; uniform Material material;
     vec4 get(sampler2D s, vec2 at) { return texture2D(s, at, 1.0); }
     vec4 shade(Material m) { return get(m.map, v_texCoord) * m.gain; }
     void main() { gl_FragColor = get(layers[0], v_texCoord) + get(layers[1], v_texCoord.yx) + shade(material); }",
    "void main() { gl_FragColor = texture2DProj(CC_Texture0, vec3(v_texCoord, 2.0))
         + texture2DProj(CC_Texture0, vec4(v_texCoord, 0.0, 1.0)) + texture2DLod(CC_Texture1, v_texCoord, 0.0)
         + texture2DLodEXT(CC_Texture1, gl_FragCoord.xy, 0.0) * (gl_FrontFacing ? gl_PointCoord.x : 0.0); }",
    "varying vec2 v_blur[3]; varying float v_unused;
     void main() { for (int i = 0; i < 3; i++) gl_FragColor += texture2D(CC_Texture0, v_blur[i]) * gl_Color
                       * gl_TexCoord[0].s; }",
    "uniform vec3 palette[40]; uniform int uint[70];
     void main() { for (int i = 0; i < 40; i++) gl_FragColor.rgb += palette[i] * float(uint[i]) + palette[3].y; }",
    "int round(float x) { return int(x + 0.5); } float modf(float x, float y) { return x * y; }
     vec2 textureSize(sampler2D s, int level) { return vec2(8.0); }
     vec4 read(sampler2D CC_Texture0, float CC_Time) { return texture2D(CC_Texture0, v_texCoord) * CC_Time; }
     void main() { for (int flat = 0, patch = 2; flat < patch; flat++) gl_FragColor += read(CC_Texture0, CC_Time.x);
                   gl_FragColor.rg *= textureSize(CC_Texture0, round(modf(noise1(1.0), 2.0))) + noise2(v_texCoord);
                   gl_FragDepthEXT = 0.5; }",
    "uniform sampler2D a, b, c, d, e, f, g, h, i; varying vec4 gl_TexCoord[1];
     void fill(out float w[2]) { w[0] = 0.5; w[1] = gl_TexCoord[0].s; }
     float sum(float[2] smooth) { return smooth[0] + smooth[1]; }
     void main() { float w[2]; fill(w); gl_FragColor = texture2D(i, v_texCoord) * sum(w); }",
    "#include \"ppgraph.glsl\"
     void main() { gl_FragColor = pp_tap(CC_Texture0, vec2(1.0, 0.0)) * pp_position().x; }",
];

/// Vulkan GLSL with many kinds of declaration and of control flow.
pub const VULKAN: &str = "#version 450
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;
layout(constant_id = 0) const int TAPS = 3;
layout(constant_id = 1) const bool FLIP = true;
struct Light { vec3 color; float power; };
layout(set = 0, binding = 0) uniform Params { mat3 turn; Light light; float weights[TAPS + 1]; int mode; } params;
layout(push_constant) uniform Push { vec2 shift; uint seed; } push;
layout(set = 1, binding = 0) uniform sampler2D source;
layout(set = 1, binding = 1) uniform texture2D noise;
layout(set = 1, binding = 2) uniform sampler nearest;
const float TABLE[3] = float[](0.25, 0.5, 0.25);
float pick(int mode, inout float x) {
    switch (mode) { case 0: x += 1.0; case 1: case 2: x *= 2.0; break; case 3: discard; default: return -x; }
    float whole;
    return modf(x, whole) + whole;
}
void main() {
    Light light = params.light;
    vec4 sum = texture(source, uv) * tint;
    for (int i = 0; i < TAPS; i++) {
        if (params.weights[i] < 0.0) continue;
        if (params.weights[i] > 9.0) break;
        sum += textureOffset(sampler2D(noise, nearest), uv + push.shift, ivec2(1, 0)) * TABLE[i];
    }
    sum += texelFetch(sampler2D(noise, nearest), ivec2(gl_FragCoord.xy) % textureSize(source, 0), 0);
    sum += textureGather(sampler2D(noise, nearest), uv, 1) * float(push.seed >> 3u);
    float x = sum.a;
    vec3 lit = FLIP && x > 0.5 ? light.color : params.turn * sum.rgb;
    color = vec4(lit * light.power, pick(params.mode, x));
}";

pub const ATTRIBUTES: &str =
    "attribute vec4 a_position; attribute vec2 a_texCoord; attribute vec4 a_color;\n";

/// A vertex shader that must run, and its fragment shader.
pub const CUSTOM: [&str; 2] = [
    "attribute vec4 a_position; attribute vec2 a_texCoord; uniform vec2 u_step;
     varying float v_height; varying vec2 v_taps[3]; varying mat2 v_turn;
     void main() { gl_Position = CC_MVPMatrix * (a_position + vec4(u_step, 0.0, 0.0)); gl_PointSize = 1.0;
                   for (int i = 0; i < 3; i++) v_taps[i] = a_texCoord + u_step * float(i);
                   v_height = a_position.y; v_turn = mat2(u_step, u_step); }",
    "varying mat2 v_turn; varying vec2 v_taps[3]; varying float v_height; uniform vec2 u_step;
     void main() { gl_FragColor = texture2D(CC_Texture0, v_turn * v_taps[2] + u_step) * v_height * gl_FragCoord.x; }",
];
