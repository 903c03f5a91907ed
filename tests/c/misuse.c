// Each misuse gives a named error, and the next frame is right.

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static rig test;
static pp_context *ctx;

#define CHAIN(...) (&PP_DESC(pp_chain_desc, __VA_ARGS__))

// The chain fails, hides what is inside it, and still pairs with its end.
#define BAD_CHAIN(desc, opacity, result, words)                                                                        \
    do {                                                                                                               \
        FAILS(pp_chain_begin(ctx, desc, opacity), result, words);                                                      \
        fill_and_end_chain();                                                                                          \
    } while (0)

static void fill_and_end_chain(void) {
    OK(pp_draw(ctx, rig_draw_rect, &test.white));
    OK(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 1));
    OK(pp_draw(ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(ctx));
    OK(pp_chain_end(ctx));
}

// A frame for bad chains: they are inside a good one, that draws a corner after them.
static void begin_around(void) {
    rig_begin(&test);
    OK(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 0.5f));
}

static void end_around(void) {
    host_rect corner = {&test.host, 0, 0, 8, 8, {1, 1, 1, 1}};
    OK(pp_draw(ctx, rig_draw_rect, &corner));
    OK(pp_chain_end(ctx));
    rig_end(&test);
    PIXEL(&test, 4, 4, 128, 128, 128), PIXEL(&test, 32, 32, 0, 0, 0);
}

static void nulls(void) {
    pp_effect effect = {1};
    pp_instance instance;
    FAILS(pp_frame_end(NULL), INVALID_HANDLE, "the context is null");
    FAILS(pp_context_destroy(NULL), INVALID_HANDLE, "the context is null");
    CHECK(pp_frame_number(NULL) == 0);
    FAILS(pp_effect_create_builtin(NULL, "blur", &effect), INVALID_HANDLE, "the context is null");
    CHECK(effect.id == 0);
    FAILS(pp_effect_create_builtin(ctx, NULL, &effect), INVALID_ARGUMENT, "the name is null");
    FAILS(pp_effect_create_builtin(ctx, "blur", NULL), INVALID_ARGUMENT, "the effect is null");
    FAILS(pp_effect_create_shader(ctx, &PP_INIT(pp_shader_desc), &effect), INVALID_ARGUMENT, "code is null");
    FAILS(pp_effect_create(ctx, &PP_DESC(pp_effect_desc, .stage_count = 1), &effect), INVALID_ARGUMENT, "stages are null");
    FAILS(pp_instance_create(ctx, effect, &instance), INVALID_HANDLE, "the effect is null");
    FAILS(pp_instance_destroy(ctx, instance), INVALID_HANDLE, "the instance is null");
    FAILS(pp_image_import_vulkan(ctx, NULL, &(pp_image){0}), INVALID_ARGUMENT, "pp_vulkan_image_desc is null");
    FAILS(pp_context_stats(ctx, NULL), INVALID_ARGUMENT, "pp_stats is null");
    FAILS(pp_context_timings(ctx, NULL, 1, &(uint32_t){0}), INVALID_ARGUMENT, "the array is null");
    FAILS(pp_frame_begin(ctx, NULL), INVALID_ARGUMENT, "pp_frame_desc is null");
    FAILS(pp_frame_begin(ctx, &PP_DESC(pp_frame_desc, .mode = test.mode)), INVALID_HANDLE, "command buffer is null");
    FAILS(pp_frame_begin(ctx, &PP_DESC(pp_frame_desc, .vulkan = {test.host.commands})), INVALID_HANDLE, "image is null");
    begin_around();
    FAILS(pp_draw(ctx, NULL, NULL), INVALID_ARGUMENT, "the callback is null");
    BAD_CHAIN(NULL, 1, INVALID_ARGUMENT, "pp_chain_desc is null");
    BAD_CHAIN(CHAIN(.effect_count = 1), 1, INVALID_ARGUMENT, "effects are null");
    BAD_CHAIN(CHAIN(.effects = &instance, .effect_count = 1), 1, INVALID_HANDLE, "the instance is null");
    BAD_CHAIN(CHAIN(.mask = &PP_INIT(pp_picture)), 1, INVALID_HANDLE, "the image is null");
    end_around();
}

static void stale_and_foreign_handles(void) {
    pp_instance stale = rig_instance(&test, "invert", NULL, 0);
    OK(pp_instance_destroy(ctx, stale));
    pp_instance heir = rig_instance(&test, "invert", NULL, 0); // it takes the same slot
    FAILS(pp_instance_destroy(ctx, stale), INVALID_HANDLE, "no longer exists");
    FAILS(pp_instance_set_enabled(ctx, stale, false), INVALID_HANDLE, "no longer exists");
    FAILS(pp_effect_destroy(ctx, (pp_effect){heir.id}), INVALID_HANDLE, "the effect no longer exists");

    pp_image image;
    pp_vulkan_image_desc desc = rig_image_desc(&test, test.texture_memory);
    OK(pp_image_import_vulkan(ctx, &desc, &image));
    OK(pp_image_release(ctx, image));
    FAILS(pp_image_release(ctx, image), INVALID_HANDLE, "no longer exists");

    pp_context *other;
    pp_effect effect;
    pp_instance foreign;
    pp_parameter amount;
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    OK(pp_context_create_vulkan(&vulkan, NULL, &other));
    OK(pp_effect_create_builtin(other, "invert", &effect));
    OK(pp_instance_create(other, effect, &foreign));
    OK(pp_effect_find_parameter(other, effect, "amount", &amount));
    FAILS(pp_image_release(other, test.target), INVALID_HANDLE, "another context");
    FAILS(pp_instance_set_parameter(ctx, heir, amount, &(float){1}, 1), INVALID_HANDLE, "not one of effect `invert`");
    FAILS(pp_instance_set_parameter(ctx, heir, (pp_parameter){0}, &(float){1}, 1), INVALID_HANDLE, "is null");

    begin_around();
    BAD_CHAIN(CHAIN(.effects = &stale, .effect_count = 1), 1, INVALID_HANDLE, "no longer exists");
    BAD_CHAIN(CHAIN(.backdrop = &foreign, .backdrop_count = 1), 1, INVALID_HANDLE, "another context");
    BAD_CHAIN(CHAIN(.source = &PP_DESC(pp_picture, .image = image)), 1, INVALID_HANDLE, "no longer exists");
    end_around();
    OK(pp_context_destroy(other));
}

static void calls_out_of_order(void) {
    pp_layer layer = PP_INIT(pp_layer);
    FAILS(pp_frame_end(ctx), INVALID_STATE, "no frame is open");
    FAILS(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 1), INVALID_STATE, "no frame is open");
    FAILS(pp_chain_end(ctx), INVALID_STATE, "no frame is open");
    FAILS(pp_draw(ctx, rig_draw_rect, &test.white), INVALID_STATE, "no frame is open");
    FAILS(pp_frame_layer(ctx, &layer), INVALID_STATE, "no inline frame");
    FAILS(pp_frame_record_root(ctx, NULL), INVALID_STATE, "no hosted frame");
    rig_begin(&test);
    FAILS(pp_chain_end(ctx), INVALID_STATE, "");
    FAILS(pp_context_trim(ctx), INVALID_STATE, "a frame is still open");
    FAILS(pp_frame_record_root(ctx, NULL), INVALID_STATE, "no hosted frame");
    OK(pp_chain_begin(ctx, CHAIN(.source = &PP_DESC(pp_picture, .image = test.texture)), 1));
    FAILS(pp_draw(ctx, rig_draw_rect, &test.white), INVALID_STATE, "a chain from an image");
    OK(pp_chain_end(ctx));

    pp_frame_desc again = rig_frame_desc(&test);
    int warnings = test.warnings;
    if (test.mode == PP_MODE_INLINE) FAILS(pp_frame_begin(ctx, &again), INVALID_STATE, "still open");
    else OK(pp_frame_begin(ctx, &again));
    CHECK(test.warnings == warnings + (test.mode != PP_MODE_INLINE));

    OK(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 1));
    OK(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 1));
    FAILS(pp_frame_end(ctx), INVALID_STATE, "2 of its chains still open");
    FAILS(pp_chain_end(ctx), INVALID_STATE, "no frame is open");
    rig_submit(&test);
}

static void reenter(const pp_layer *layer, void *calls) {
    pp_frame_desc frame = rig_frame_desc(&test);
    FAILS(pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 1), INVALID_STATE, "draw callback");
    FAILS(pp_chain_end(ctx), INVALID_STATE, "draw callback");
    FAILS(pp_draw(ctx, reenter, calls), INVALID_STATE, "draw callback");
    FAILS(pp_frame_end(ctx), INVALID_STATE, "draw callback");
    FAILS(pp_frame_begin(ctx, &frame), INVALID_STATE, "draw callback");
    FAILS(pp_frame_retire(ctx, UINT64_MAX), INVALID_STATE, "draw callback");
    FAILS(pp_image_release(ctx, test.target), INVALID_STATE, "draw callback");
    FAILS(pp_context_trim(ctx), INVALID_STATE, "draw callback");
    FAILS(pp_context_destroy(ctx), INVALID_STATE, "draw callback");
    OK(pp_instance_destroy(ctx, rig_instance(&test, "blur", "sigma", 1)));
    rig_draw_rect(layer, &test.white);
    ++*(int *)calls;
}

static void calls_from_a_callback(void) {
    int calls = 0;
    rig_begin(&test);
    OK(pp_draw(ctx, reenter, &calls));
    OK(pp_chain_begin(ctx, CHAIN(.blend = PP_BLEND_MULTIPLY), 1));
    OK(pp_draw(ctx, reenter, &calls));
    OK(pp_chain_end(ctx));
    rig_end(&test);
    CHECK(calls == 2);
    PIXEL(&test, 32, 32, 255, 255, 255);
}

static void things_destroyed_in_use(void) {
    pp_effect effect;
    pp_instance dim;
    pp_image mask;
    pp_vulkan_image_desc desc = rig_image_desc(&test, test.texture_memory);
    desc.view = VK_NULL_HANDLE;
    OK(pp_image_import_vulkan(ctx, &desc, &mask));
    OK(pp_effect_create_builtin(ctx, "brightness", &effect));
    OK(pp_instance_create(ctx, effect, &dim));
    OK(pp_instance_set(ctx, dim, "amount", &(float){0.25f}, 1));
    rig_begin(&test);
    OK(pp_chain_begin(ctx, CHAIN(.effects = &dim, .effect_count = 1, .mask = &PP_DESC(pp_picture, .image = mask)), 1));
    OK(pp_instance_set(ctx, dim, "amount", &(float){1}, 1));
    OK(pp_effect_destroy(ctx, effect));
    OK(pp_instance_destroy(ctx, dim));
    OK(pp_image_release(ctx, mask));
    OK(pp_draw(ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(ctx));
    OK(pp_frame_retire(ctx, UINT64_MAX));
    rig_end(&test);
    PIXEL(&test, 10, 10, 64, 64, 64), PIXEL(&test, 50, 10, 0, 0, 0);
}

#define BAD_FRAME(change, result, words)                                                                               \
    do {                                                                                                               \
        pp_frame_desc frame = rig_frame_desc(&test);                                                                   \
        change;                                                                                                        \
        FAILS(pp_frame_begin(ctx, &frame), result, words);                                                             \
        FAILS(pp_frame_end(ctx), INVALID_STATE, "no frame is open");                                                   \
    } while (0)

static void unknown_enums(void) {
    BAD_FRAME(frame.mode = 3, INVALID_ARGUMENT, "3 is not a pp_mode");
    BAD_FRAME(frame.rotation = 1, INVALID_ARGUMENT, "1 is not a pp_rotation");
    BAD_FRAME(frame.flags |= 0x80000000, INVALID_ARGUMENT, "0x80000000 is not among the pp_frame_flags");
    BAD_FRAME(frame.layer_format.color = 999, INVALID_ARGUMENT, "999 is not a pp_format");
    if (test.mode != PP_MODE_HOSTED) BAD_FRAME(frame.target.color.after.layout = 99, INVALID_ARGUMENT, "pp_layout");
    pp_effect effect;
    pp_effect_desc desc = PP_DESC(pp_effect_desc, .stages = &PP_DESC(pp_stage_desc, .kind = 9), .stage_count = 1);
    FAILS(pp_effect_create(ctx, &desc, &effect), INVALID_ARGUMENT, "stage 0: 9 is not a pp_stage_kind");
    begin_around();
    BAD_CHAIN(CHAIN(.blend = 99), 1, INVALID_ARGUMENT, "99 is not a pp_blend");
    BAD_CHAIN(CHAIN(.edge = ~0u), 1, INVALID_ARGUMENT, "is not a pp_edge");
    BAD_CHAIN(CHAIN(.flags = 0x80000000), 1, INVALID_ARGUMENT, "pp_chain_flags");
    BAD_CHAIN(CHAIN(.depth_test = &(pp_depth_test){8, 0}), 1, INVALID_ARGUMENT, "8 is not a pp_compare");
    BAD_CHAIN(CHAIN(.format = {PP_FORMAT_RGBA8_UNORM, 0, 257}), 1, INVALID_ARGUMENT, "257 samples");
    BAD_CHAIN(CHAIN(.format.color = PP_FORMAT_DEPTH16), 1, INVALID_ARGUMENT, "a layer cannot have");
    end_around();
}

// A struct as another header would have it, on the heap so that the sanitizer sees any access past its end.
static void *resized(const void *from, size_t size, uint32_t new_size) {
    void *copy = calloc(1, new_size);
    memcpy(copy, from, size < new_size ? size : new_size);
    memcpy(copy, &new_size, sizeof new_size);
    return copy;
}

static void older_and_newer_structs(void) {
    pp_chain_desc chain = PP_DESC(pp_chain_desc, .bounds = &(pp_rect){0, 0, 8, 8}, .blend = 99);
    pp_chain_desc *older = resized(&chain, sizeof chain, offsetof(pp_chain_desc, transform));
    chain.blend = PP_BLEND_NORMAL;
    pp_chain_desc *newer = resized(&chain, sizeof chain, sizeof chain + 16);
    for (int index = 0; index < 2; index++) {
        rig_begin(&test);
        OK(pp_chain_begin(ctx, index ? newer : older, 1));
        fill_and_end_chain();
        rig_end(&test);
        PIXEL(&test, 7, 7, 255, 255, 255), PIXEL(&test, 8, 8, 0, 0, 0);
    }
    ((char *)newer)[sizeof chain + 15] = 1;
    begin_around();
    BAD_CHAIN(newer, 1, UNSUPPORTED, "needs a newer library");
    BAD_CHAIN(&(pp_chain_desc){0}, 1, INVALID_ARGUMENT, "PP_INIT(pp_chain_desc)");
    BAD_CHAIN(&(pp_chain_desc){.struct_size = 13}, 1, INVALID_ARGUMENT, "struct_size is 13");
    BAD_CHAIN(&(pp_chain_desc){.struct_size = 0xcdcdcdc8}, 1, INVALID_ARGUMENT, "struct_size");
    end_around();

    pp_stats stats = PP_INIT(pp_stats), *less = resized(&stats, sizeof stats, 16);
    struct { pp_stats stats; uint64_t later; } more = {{.struct_size = sizeof more}, 7};
    OK(pp_context_stats(ctx, less));
    OK(pp_context_stats(ctx, &more.stats));
    CHECK(memcmp(less, (uint32_t[]){16, more.stats.render_passes, more.stats.draws, more.stats.barrier_calls}, 16) == 0);
    CHECK(more.stats.draws > 0 && more.stats.struct_size == sizeof more && more.later == 0);

    struct { pp_stage_desc stage; uint64_t later; } stages[2] = {{.later = 0}};
    stages[0].stage = stages[1].stage = (pp_stage_desc){.struct_size = sizeof *stages, .kind = PP_STAGE_BLUR};
    pp_effect effect;
    OK(pp_effect_create(ctx, &PP_DESC(pp_effect_desc, .stages = &stages->stage, .stage_count = 2), &effect));
    free(older), free(newer), free(less);
}

static void wrong_parameters_and_shaders(void) {
    pp_instance blur = rig_instance(&test, "blur", "sigma", 2);
    FAILS(pp_instance_set(ctx, blur, "radius", &(float){1}, 1), INVALID_ARGUMENT, "`radius`; it has: sigma");
    FAILS(pp_instance_set(ctx, blur, "\xff", &(float){1}, 1), INVALID_ARGUMENT, "no parameter");
    FAILS(pp_instance_set(ctx, blur, "sigma", (float[]){1, 2}, 2), INVALID_ARGUMENT, "not 2");
    FAILS(pp_instance_set(ctx, blur, "sigma", NULL, 1), INVALID_ARGUMENT, "values are null");
    FAILS(pp_instance_set(ctx, blur, "sigma", &(float){1}, ~0u), LIMIT, "4294967295");
    FAILS(pp_instance_set(ctx, blur, "sigma", &(float){NAN}, 1), INVALID_ARGUMENT, "NaN");
    FAILS(pp_instance_set(ctx, blur, "sigma", &(float){1e30f}, 1), INVALID_ARGUMENT, "range");
    FAILS(pp_instance_set_texture(ctx, blur, "sigma", &PP_DESC(pp_picture, .image = test.texture)), INVALID_ARGUMENT, "no texture");
    pp_sides reach;
    OK(pp_instance_reach(ctx, blur, &reach));
    CHECK(reach.left == 6);

    pp_effect effect;
    FAILS(pp_effect_create_builtin(ctx, "blurr", &effect), INVALID_ARGUMENT, "there are: ");
    pp_shader_desc shader = PP_DESC(pp_shader_desc, .fragment = rig_source("bad.fsh", "void main() {\n  oops;\n}"));
    FAILS(pp_effect_create_shader(ctx, &shader, &effect), SHADER, "bad.fsh:2");
    shader.fragment = rig_source(NULL, "void main() { gl_FragColor = vec4(1.0); }");
    shader.reach = NAN;
    FAILS(pp_effect_create_shader(ctx, &shader, &effect), INVALID_ARGUMENT, "");
}

static void wild_numbers(void) {
    BAD_FRAME(frame.scale[0] = NAN, INVALID_ARGUMENT, "");
    BAD_FRAME(frame.time = INFINITY, INVALID_ARGUMENT, "");
    BAD_FRAME(frame.viewport.width = 1e30f, INVALID_ARGUMENT, "");
    pp_instance many[65] = {{0}};
    begin_around();
    BAD_CHAIN(CHAIN(.name = "hero"), NAN, INVALID_ARGUMENT, "`hero`: its opacity is NaN");
    BAD_CHAIN(CHAIN(.name = "h\xe9ros"), 255, INVALID_ARGUMENT, "opacity is 255");
    BAD_CHAIN(CHAIN(.bounds = &(pp_rect){NAN, 0, 8, 8}), 1, INVALID_ARGUMENT, "bounds");
    BAD_CHAIN(CHAIN(.bounds = &(pp_rect){0, 0, 1e30f, 8}), 1, INVALID_ARGUMENT, "bounds");
    BAD_CHAIN(CHAIN(.clip = &(pp_rect){0, 0, -1, 8}), 1, INVALID_ARGUMENT, "clip");
    BAD_CHAIN(CHAIN(.transform = &(pp_transform){INFINITY, 0, 0, 1, 0, 0}), 1, INVALID_ARGUMENT, "transform");
    BAD_CHAIN(CHAIN(.spill.top = NAN), 1, INVALID_ARGUMENT, "spill");
    BAD_CHAIN(CHAIN(.effects = many, .effect_count = 65), 1, LIMIT, "65 effects; the limit is 64");
    end_around();

    rig_show_chain(&test, CHAIN(.bounds = &(pp_rect){-5e8f, -5e8f, 1e9f, 1e9f}), 0.5f);
    PIXEL(&test, 32, 32, 128, 128, 128);

    rig_begin(&test);
    for (int depth = 1; depth <= 300; depth++) {
        pp_result result = pp_chain_begin(ctx, &PP_INIT(pp_chain_desc), 0);
        CHECK(depth <= 256 ? result == PP_OK : result == PP_ERROR_LIMIT && strstr(pp_last_error(), "limit is 256"));
    }
    for (int depth = 1; depth <= 300; depth++) OK(pp_chain_end(ctx));
    rig_end(&test);
}

static void bad_contexts(void) {
    pp_context *made = ctx;
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    FAILS(pp_context_create_vulkan(NULL, NULL, &made), INVALID_ARGUMENT, "pp_vulkan_desc is null");
    CHECK(made == NULL);
    FAILS(pp_context_create_vulkan(&vulkan, NULL, NULL), INVALID_ARGUMENT, "the context is null");
    FAILS(pp_context_create_vulkan(&vulkan, &(pp_context_desc){0}, &made), INVALID_ARGUMENT, "PP_INIT");
    FAILS(pp_context_create_vulkan(&PP_INIT(pp_vulkan_desc), NULL, &made), INVALID_ARGUMENT, "get_instance_proc_addr");
    vulkan.queue_family = 99;
    FAILS(pp_context_create_vulkan(&vulkan, NULL, &made), INVALID_ARGUMENT, "99");
    vulkan.device = NULL;
    FAILS(pp_context_create_vulkan(&vulkan, NULL, &made), INVALID_HANDLE, "null");
    CHECK(strcmp(pp_result_name(PP_ERROR_LIMIT), "PP_ERROR_LIMIT") == 0 && pp_result_name(1234));
}

int main(void) {
    void (*const cases[])(void) = {
        nulls, stale_and_foreign_handles, calls_out_of_order, calls_from_a_callback, things_destroyed_in_use,
        unknown_enums, older_and_newer_structs, wrong_parameters_and_shaders, wild_numbers, bad_contexts,
    };
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    ctx = test.ctx;
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) {
        for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
            cases[index]();
            rig_check_next_frame(&test);
        }
    }
    // A context may be destroyed in the middle of a frame, whose commands are then thrown away.
    test.mode = PP_MODE_INLINE;
    begin_around();
    rig_destroy(&test);
    return 0;
}
