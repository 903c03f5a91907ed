// A chain with an id is kept while its version stays the same, in each mode and within the context's options.

#include <string.h>

#include "rig.h"

// More than a chain has to stand still for, to be kept.
#define STILL_FRAMES 8

static rig test;
static int calls;

static void count_and_draw(const pp_layer *layer, void *rect) {
    calls++;
    rig_draw_rect(layer, rect);
}

// Shows a grey square, inverted in a chain, and returns the frame's statistics.
static pp_stats show(pp_instance invert, uint64_t id, uint64_t version, float grey, float opacity) {
    host_rect square = {&test.host, 8, 8, 16, 16, {grey, grey, grey, 1}};
    pp_rect bounds = {8, 8, 16, 16};
    pp_stats stats = PP_INIT(pp_stats);
    calls = 0;
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .effects = &invert, .effect_count = 1, .bounds = &bounds,
                                         .id = id, .content_version = version), opacity));
    bool kept = pp_chain_is_kept(test.ctx);
    OK(pp_draw(test.ctx, count_and_draw, &square));
    OK(pp_chain_end(test.ctx));
    CHECK(!pp_chain_is_kept(test.ctx));
    rig_end(&test);
    OK(pp_context_stats(test.ctx, &stats));
    CHECK(kept == (test.mode == PP_MODE_INLINE && stats.kept_chains == 1));
    CHECK(calls == (stats.kept_chains == 0));
    return stats;
}

static pp_stats stand_still(pp_instance invert, uint64_t id) {
    for (int frame = 1; frame < STILL_FRAMES; frame++) show(invert, id, 1, 0.25f, 1);
    pp_stats stats = show(invert, id, 1, 0.25f, 1);
    PIXEL(&test, 10, 10, 191, 191, 191);
    return stats;
}

static void keeps_until_the_version_moves(pp_instance invert) {
    CHECK(stand_still(invert, 0).kept_chains == 0);
    // Only its upper half is not zero, so all 64 bits have to arrive.
    uint64_t id = (uint64_t)(test.mode + 1) << 32;
    pp_stats stats = stand_still(invert, id);
    CHECK(stats.kept_chains == 1 && stats.kept_bytes >= 16 * 16 * 4);

    CHECK(show(invert, id, 1, 0.25f, 0.5f).kept_chains == 1);
    PIXEL(&test, 10, 10, 96, 96, 96);
    CHECK(show(invert, id, 1 + (UINT64_C(1) << 32), 0.75f, 1).kept_chains == 0);
    PIXEL(&test, 10, 10, 64, 64, 64);

    OK(pp_context_trim(test.ctx));
    CHECK(show(invert, 0, 0, 0.25f, 1).kept_bytes == 0);
}

static void refuses_one_id_twice(void) {
    test.mode = PP_MODE_INLINE;
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .id = 7, .name = "first"), 1));
    OK(pp_chain_end(test.ctx));
    FAILS(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .id = 7, .name = "second"), 1), INVALID_ARGUMENT, "first");
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
}

static void snaps_and_has_a_resolution(void) {
    host_rect square = {&test.host, 8.4f, 8, 16, 16, {1, 1, 1, 1}};
    pp_rect bounds = {0, 0, 16, 16};
    pp_transform moved = {1, 0, 0, 1, 8.4f, 8};
    pp_chain_desc desc = PP_DESC(pp_chain_desc, .flags = PP_CHAIN_SNAP, .bounds = &bounds, .transform = &moved,
                                 .resolution = 0.5f);
    pp_layer layer = PP_INIT(pp_layer);
    test.mode = PP_MODE_INLINE;
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &desc, 1));
    OK(pp_frame_layer(test.ctx, &layer));
    CHECK(layer.pixel_transform[0] == 0.5f && layer.scissor.width == 8 && layer.scissor.height == 8);
    OK(pp_draw(test.ctx, rig_draw_rect, &square));
    OK(pp_chain_end(test.ctx));
    desc.resolution = 2;
    FAILS(pp_chain_begin(test.ctx, &desc, 1), INVALID_ARGUMENT, "resolution");
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    PIXEL(&test, 8, 8, 255, 255, 255);
    PIXEL(&test, 23, 23, 255, 255, 255);
    PIXEL(&test, 24, 23, 0, 0, 0);
}

static void count_errors(pp_log_level level, const char *message, void *count) {
    *(int *)count += level == PP_LOG_ERROR && strstr(message, "content version") != NULL;
}

// The rig, with another context on its device. A forgotten version spoils no picture there, and logs so many errors.
static void keeps_nothing(pp_context_desc *desc, int errors) {
    pp_context *usual = test.ctx;
    pp_image usual_target = test.target;
    pp_vulkan_desc vulkan = rig_vulkan_desc(&test);
    pp_vulkan_image_desc target = rig_image_desc(&test, test.host.target);
    int logged = 0;
    desc->log = count_errors, desc->log_user = &logged;
    OK(pp_context_create_vulkan(&vulkan, desc, &test.ctx));
    OK(pp_image_import_vulkan(test.ctx, &target, &test.target));
    pp_instance invert = rig_instance(&test, "invert", NULL, 0);
    pp_stats stats = stand_still(invert, 1);
    CHECK(stats.kept_chains == 0 && stats.kept_bytes == 0);
    for (int frame = 0; frame < STILL_FRAMES; frame++) show(invert, 1, 1, 0.75f, 1);
    PIXEL(&test, 10, 10, 64, 64, 64);
    CHECK(logged == errors);
    OK(pp_context_destroy(test.ctx));
    test.ctx = usual, test.target = usual_target;
}

int main(void) {
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    pp_instance invert = rig_instance(&test, "invert", NULL, 0);
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) keeps_until_the_version_moves(invert);
    CHECK(!pp_chain_is_kept(test.ctx) && !pp_chain_is_kept(NULL));
    CHECK(test.errors == 0 && test.warnings == 0);
    snaps_and_has_a_resolution();
    refuses_one_id_twice();
    keeps_nothing(&PP_DESC(pp_context_desc, .flags = PP_CONTEXT_NO_KEEPING), 0);
    keeps_nothing(&PP_DESC(pp_context_desc, .flags = PP_CONTEXT_CHECK_VERSIONS), 1);
    keeps_nothing(&PP_DESC(pp_context_desc, .kept_budget = 1), 0);
    rig_destroy(&test);
    return 0;
}
