// Effects and instances: their lists, shaders, stages, textures, and warming up.

#include <string.h>

#include "rig.h"

static rig test;

static void show(pp_instance instance) {
    rig_show_chain(&test, &PP_DESC(pp_chain_desc, .effects = &instance, .effect_count = 1), 1);
}

// An editor can build its panels from the lists alone.
static void lists_the_built_ins(void) {
    uint32_t index = 0;
    for (const char *name; (name = pp_effect_builtin_name(index)); index++) {
        pp_effect effect;
        pp_instance instance;
        pp_effect_info info = PP_INIT(pp_effect_info);
        OK(pp_effect_create_builtin(test.ctx, name, &effect));
        OK(pp_effect_describe(test.ctx, effect, &info));
        CHECK(strcmp(info.name, name) == 0 && info.summary[0]);
        OK(pp_instance_create(test.ctx, effect, &instance));
        for (uint32_t number = 0; number < info.parameter_count; number++) {
            pp_parameter_info about = PP_INIT(pp_parameter_info);
            pp_parameter found;
            OK(pp_effect_describe_parameter(test.ctx, effect, number, &about));
            OK(pp_effect_find_parameter(test.ctx, effect, about.name, &found));
            CHECK(found.id == about.parameter.id && about.min <= about.defaults[0] && about.defaults[0] <= about.max);
            OK(pp_instance_set_parameter(test.ctx, instance, found, about.defaults, about.count));
        }
        OK(pp_instance_destroy(test.ctx, instance));
        OK(pp_effect_destroy(test.ctx, effect));
    }
    CHECK(index >= 11);
}

static void runs_a_shader(void) {
    const char *text = "varying vec2 v_texCoord; uniform vec3 tint; uniform int on; uniform sampler2D pattern;\n"
                       "void main() {\n"
                       "    vec3 under = texture2D(CC_Texture0, v_texCoord).rgb * tint * float(on);\n"
                       "    gl_FragColor = vec4(under + texture2D(pattern, v_texCoord).rgb * CC_Time.y, 1.0);\n"
                       "}";
    pp_effect effect;
    pp_instance first, second;
    OK(pp_effect_create_shader(test.ctx, &PP_DESC(pp_shader_desc, .fragment = rig_source("tint.fsh", text), .reach = 3), &effect));
    pp_effect_info info = PP_INIT(pp_effect_info);
    OK(pp_effect_describe(test.ctx, effect, &info));
    bool has_pattern = false;
    for (uint32_t index = 0; index < info.texture_count; index++) {
        const char *name;
        OK(pp_effect_texture_name(test.ctx, effect, index, &name));
        has_pattern |= strcmp(name, "pattern") == 0;
    }
    CHECK(has_pattern && info.parameter_count == 2);

    pp_parameter tint;
    OK(pp_effect_find_parameter(test.ctx, effect, "tint", &tint));
    OK(pp_instance_create(test.ctx, effect, &first));
    OK(pp_effect_destroy(test.ctx, effect));
    OK(pp_instance_set(test.ctx, first, "on", &(float){1}, 1));
    FAILS(pp_instance_set(test.ctx, first, "on", &(float){0.5f}, 1), INVALID_ARGUMENT, "whole numbers");
    OK(pp_instance_set_texture(test.ctx, first, "pattern", &PP_DESC(pp_picture, .image = test.texture)));
    OK(pp_instance_clone(test.ctx, first, &second));
    OK(pp_instance_set_parameter(test.ctx, first, tint, (float[]){0, 0.5f, 1}, 3));
    show(first);
    PIXEL(&test, 10, 10, 0, 128, 255);

    pp_frame_desc frame = rig_frame_desc(&test);
    frame.time = 0.25;
    host_begin(&test.host);
    OK(pp_frame_begin(test.ctx, &frame));
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .effects = &second, .effect_count = 1), 1));
    OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    PIXEL(&test, 10, 10, 64, 0, 0), PIXEL(&test, 50, 10, 0, 0, 0);

    pp_sides reach;
    OK(pp_instance_reach(test.ctx, first, &reach));
    CHECK(reach.left == 3 && reach.bottom == 3);
    OK(pp_instance_set_enabled(test.ctx, first, false));
    OK(pp_instance_reach(test.ctx, first, &reach));
    CHECK(reach.left == 0);
    show(first);
    PIXEL(&test, 10, 10, 255, 255, 255);
}

// Counts the calls in `user`.
static bool include(const char *path, const void **code, size_t *size, void *user) {
    static const char colors[] = "#include \"empty.glsl\"\nconst vec4 BLUE = vec4(0, 0, 1, 0);";
    ++*(int *)user;
    if (strcmp(path, "toys/colors.glsl") != 0) return strcmp(path, "toys/empty.glsl") == 0;
    *code = colors;
    *size = sizeof colors - 1;
    return true;
}

static void includes_files(void) {
    const char *text = "#include \"colors.glsl\"\n"
                       "void mainImage(out vec4 c, vec2 p) { c = BLUE; c.g = p.y / iResolution.y; }";
    int calls = 0;
    pp_effect effects[2];
    pp_shader_desc desc = PP_DESC(pp_shader_desc, .fragment = rig_source("toys/sky.glsl", text));
    FAILS(pp_effect_create_shader(test.ctx, &desc, &effects[0]), SHADER, "toys/sky.glsl:1: cannot include `colors.glsl`");
    desc.include = include;
    desc.include_user = &calls;
    OK(pp_effect_create_shader(test.ctx, &desc, &effects[0]));
    OK(pp_effect_create(test.ctx, &PP_DESC(pp_effect_desc, .stages = &PP_DESC(pp_stage_desc, .fragment = desc.fragment),
                                           .stage_count = 1, .include = include, .include_user = &calls), &effects[1]));
    CHECK(calls == 4);
    for (int index = 0; index < 2; index++) {
        pp_instance instance;
        OK(pp_instance_create(test.ctx, effects[index], &instance));
        show(instance);
        PIXEL(&test, 10, 0, 0, 253, 255);
    }
    desc.fragment.name = "sky.glsl";
    FAILS(pp_effect_create_shader(test.ctx, &desc, &effects[0]), SHADER, "there is no file colors.glsl");
}

// The shader reads a quarter of a pixel across the edge of a white half.
static void filters_unless_told_not_to(void) {
    const char *text = "varying vec2 v_texCoord;\n"
                       "void main() { gl_FragColor = texture2D(CC_Texture0, v_texCoord + vec2(0.25 / 64.0, 0.0)); }";
    for (int nearest = 0; nearest < 2; nearest++) {
        pp_effect effect;
        pp_instance instance;
        OK(pp_effect_create_shader(test.ctx, &PP_DESC(pp_shader_desc, .fragment = rig_source("nudge.fsh", text),
                                                      .flags = nearest ? PP_SHADER_NEAREST : 0), &effect));
        OK(pp_instance_create(test.ctx, effect, &instance));
        test.white.width = RIG_SIDE / 2;
        show(instance);
        test.white.width = RIG_SIDE;
        const int level = nearest ? 255 : 191;
        PIXEL(&test, RIG_SIDE / 2 - 1, 10, level, level, level);
    }
}

// The shader paints v, which is 1/128 in the row where it starts.
static void starts_at_its_origin(void) {
    const char *text = "varying vec2 v_texCoord; void main() { gl_FragColor = vec4(v_texCoord.y, 0.0, 0.0, 1.0); }";
    const pp_rect all = {0, 0, RIG_SIDE, RIG_SIDE};
    const struct {
        pp_shader_flags flags;
        const pp_rect *bounds;
        int top;
    } cases[] = {
        {0, &all, 2},
        {0, NULL, 253},
        {PP_SHADER_ORIGIN_BOTTOM_LEFT, &all, 253},
        {PP_SHADER_ORIGIN_TOP_LEFT, NULL, 2},
    };
    pp_shader_desc desc = PP_DESC(pp_shader_desc, .fragment = rig_source("ramp.fsh", text));
    pp_effect effect;
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        pp_instance instance;
        desc.flags = cases[index].flags;
        OK(pp_effect_create_shader(test.ctx, &desc, &effect));
        OK(pp_instance_create(test.ctx, effect, &instance));
        rig_show_chain(&test, &PP_DESC(pp_chain_desc, .bounds = cases[index].bounds, .effects = &instance, .effect_count = 1), 1);
        PIXEL(&test, 10, 0, cases[index].top, 0, 0);
    }
    desc.flags = PP_SHADER_ORIGIN_TOP_LEFT | PP_SHADER_ORIGIN_BOTTOM_LEFT;
    FAILS(pp_effect_create_shader(test.ctx, &desc, &effect), INVALID_ARGUMENT, "two origins");
}

// On a float layer, red of 1 at an alpha of 0.25 is either light, which inverts as opaque red does, or a red of 4.
static void says_that_it_adds_light(void) {
    pp_stage_desc stage = PP_DESC(pp_stage_desc, .fragment = rig_source("red.fsh", "void main() { gl_FragColor = vec4(1.0, 0.0, 0.0, 0.25); }"));
    for (int light = 0; light < 2; light++) {
        pp_effect effect;
        pp_instance effects[] = {{0}, rig_instance(&test, "invert", NULL, 0)};
        OK(pp_effect_create(test.ctx, &PP_DESC(pp_effect_desc, .stages = &stage, .stage_count = 1,
                                               .flags = light ? PP_EFFECT_ADDS_LIGHT : 0), &effect));
        OK(pp_instance_create(test.ctx, effect, &effects[0]));
        rig_show_chain(&test, &PP_DESC(pp_chain_desc, .format.color = PP_FORMAT_RGBA16_FLOAT, .effects = effects, .effect_count = 2), 1);
        const int level = light ? 255 : 64;
        PIXEL(&test, 10, 10, 0, level, level);
    }
}

// Red is the source, green its blur moved right, and blue grows by a quarter each frame.
static void runs_stages(void) {
    const char *text = "varying vec2 v_texCoord; uniform sampler2D sharp, soft, before;\n"
                       "void main() {\n"
                       "    gl_FragColor = vec4(texture2D(sharp, v_texCoord).r, texture2D(soft, v_texCoord).g,\n"
                       "                        texture2D(before, v_texCoord).b + 0.25, 1.0);\n"
                       "}";
    pp_input inputs[] = {{"sharp", PP_INPUT_SOURCE, 0}, {"soft", PP_INPUT_STAGE, 0}, {"before", PP_INPUT_HISTORY, 1}};
    pp_stage_desc stages[] = {
        PP_DESC(pp_stage_desc, .kind = PP_STAGE_BLUR, .offset = "shift",
                .sigma = {.term_count = 1, .terms = &(pp_length_term){"size", 0.5f}}),
        PP_DESC(pp_stage_desc, .fragment = rig_source("mix.fsh", text), .inputs = inputs, .input_count = 3),
    };
    pp_parameter_desc parameters[] = {
        PP_DESC(pp_parameter_desc, .name = "size", .defaults = &(float){2}, .count = 1, .max = 10),
        PP_DESC(pp_parameter_desc, .name = "shift", .defaults = (float[]){20, 0}, .count = 2),
    };
    pp_effect_desc desc = PP_DESC(pp_effect_desc, .name = "mix", .stages = stages, .stage_count = 2,
                                  .parameters = parameters, .parameter_count = 2, .reach_offset = "shift",
                                  .reach = {1, 1, &(pp_length_term){"size", 1.5f}});
    pp_effect effect;
    pp_instance instance;
    pp_sides reach;
    OK(pp_effect_create(test.ctx, &desc, &effect));
    OK(pp_instance_create(test.ctx, effect, &instance));
    FAILS(pp_instance_set(test.ctx, instance, "size", &(float){11}, 1), INVALID_ARGUMENT, "range");
    OK(pp_instance_reach(test.ctx, instance, &reach));
    CHECK(reach.top == 4 && reach.right == 24);
    for (int frame = 0; frame < 2; frame++)
        rig_show_chain(&test, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){0, 0, 16, 16}, .effects = &instance, .effect_count = 1), 1);
    PIXEL(&test, 8, 8, 255, 0, 128), PIXEL(&test, 28, 8, 0, 255, 128);
}

static void reads_a_table(void) {
    const char *file = "LUT_1D_SIZE 2\nDOMAIN_MAX 2 2 2\n1 1 1\n0 0.5 0\n";
    pp_lut_info info = PP_INIT(pp_lut_info);
    uint8_t rgba8[8][4];
    float floats[8][4];
    OK(pp_lut_read_cube(NULL, file, strlen(file), &info, NULL, NULL, 0));
    CHECK(info.width == 4 && info.height == 2 && info.domain_max[1] == 2);
    FAILS(pp_lut_read_cube(NULL, file, strlen(file), &info, *rgba8, NULL, 7), INVALID_ARGUMENT, "8 texels");
    OK(pp_lut_read_cube(NULL, file, strlen(file), &info, *rgba8, *floats, 8));
    CHECK(rgba8[0][0] == 255 && rgba8[7][0] == 0 && floats[7][1] == 0.5f);
    FAILS(pp_lut_read_cube("cut.cube", file, 20, &info, NULL, NULL, 0), INVALID_ARGUMENT, "cut.cube:2");

    file = "LUT_1D_SIZE 2\n-1 -1 -1\n2 2 2\n";
    OK(pp_lut_read_cube(NULL, file, strlen(file), &info, NULL, NULL, 0));
    CHECK(info.width == 1021);
    OK(pp_lut_read_cube_as(NULL, file, strlen(file), PP_LUT_FORM_STRIP, &info, *rgba8, *floats, 8));
    CHECK(info.width == 4 && rgba8[0][0] == 0 && floats[0][0] == -1);
    FAILS(pp_lut_read_cube_as(NULL, file, strlen(file), 3, &info, NULL, NULL, 0), INVALID_ARGUMENT, "pp_lut_form");
}

// The result of a frame that forbids compiling.
static pp_result show_strictly(const pp_chain_desc *chain) {
    pp_frame_desc frame = rig_frame_desc(&test);
    frame.flags |= PP_FRAME_FORBID_COMPILING;
    host_begin(&test.host);
    OK(pp_frame_begin(test.ctx, &frame));
    OK(pp_chain_begin(test.ctx, chain, 0.5f));
    OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(test.ctx));
    pp_result result = pp_frame_end(test.ctx);
    if (result == PP_OK) rig_show(&test);
    else rig_submit(&test);
    return result;
}

static void warms_up(void) {
    test.mode = PP_MODE_PLANNED;
    OK(pp_context_trim(test.ctx));
    pp_instance dim = rig_instance(&test, "brightness", "amount", 0.25f), invert = rig_instance(&test, "invert", NULL, 0);
    pp_chain_desc chain = PP_DESC(pp_chain_desc, .effects = (pp_instance[]){dim, invert}, .effect_count = 2);
    FAILS(show_strictly(&chain), NOT_WARM, "");
    OK(pp_warm_chain(test.ctx, &chain, &PP_DESC(pp_warm_desc, .parent.color = PP_FORMAT_RGBA8_UNORM)));
    OK(pp_warm_missed(test.ctx, NULL));
    OK(show_strictly(&chain));
    PIXEL(&test, 5, 5, 96, 96, 96);

    chain.effects = (pp_instance[]){invert, dim};
    uint32_t count;
    for (int missing = 1; missing >= 0; missing--) {
        OK(show_strictly(&chain));
        PIXEL(&test, 5, 5, 0, 0, 0);
        OK(pp_warm_missed(test.ctx, &count));
        CHECK((count > 0) == missing);
    }
}

int main(void) {
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    lists_the_built_ins();
    reads_a_table();
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) {
        runs_a_shader();
        filters_unless_told_not_to();
        starts_at_its_origin();
        includes_files();
        says_that_it_adds_light();
        runs_stages();
    }
    warms_up();
    rig_destroy(&test);
    return 0;
}
