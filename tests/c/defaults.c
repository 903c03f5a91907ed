// What is left at zero does the safe thing, and the other can be asked for.

#include <stdlib.h>
#include <string.h>

#include "rig.h"

#define USE(...) PP_DESC(pp_use, __VA_ARGS__)

static rig test;
static const pp_state ZERO, COPIED = {.layout = PP_LAYOUT_TRANSFER_SOURCE};
static pp_image depth;

// White on the left where the stored depth is above 0.99, and on the right where it is below 0.01.
static void probe_depth(void) {
    const pp_depth_test tests[] = {{PP_COMPARE_LESS, 0.99f}, {PP_COMPARE_GREATER, 0.01f}};
    for (int side = 0; side < 2; side++) {
        OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){(float)(8 * side), 0, 8, 8},
                                             .format.color = PP_FORMAT_RGBA8_UNORM, .depth_test = &tests[side]), 1));
        OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
        OK(pp_chain_end(test.ctx));
    }
}

static void expect_depth(float stored) {
    int left = stored == 1 ? 255 : 0, right = stored == 0 ? 255 : 0;
    PIXEL(&test, 4, 4, left, left, left);
    PIXEL(&test, 12, 4, right, right, right);
}

static void begin_graph(void) {
    host_begin(&test.host);
    OK(pp_graph_begin(test.ctx, &PP_DESC(pp_graph_desc, .width = RIG_SIDE, .height = RIG_SIDE,
                                         .vulkan.command_buffer = test.host.commands)));
}

static void a_frames_depth_starts_far(void) {
    const struct {
        pp_frame_flags flags;
        float clear_depth, stored;
    } cases[] = {
        {PP_FRAME_CLEAR_DEPTH, 0, 1},
        {PP_FRAME_CLEAR_DEPTH, 0.5f, 0.5f},
        {PP_FRAME_CLEAR_DEPTH | PP_FRAME_REVERSED_DEPTH, 0, 0},
        {PP_FRAME_CLEAR_DEPTH | PP_FRAME_REVERSED_DEPTH, 1, 1},
        // It has no contents, and nobody has asked for a clear.
        {0, 0, 1},
        {PP_FRAME_REVERSED_DEPTH, 0, 0},
    };
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        pp_frame_desc frame = rig_frame_desc(&test);
        frame.flags |= cases[index].flags, frame.clear_depth = cases[index].clear_depth;
        frame.target.depth.image = depth;
        host_begin(&test.host);
        OK(pp_frame_begin(test.ctx, &frame));
        probe_depth();
        rig_end(&test);
        expect_depth(cases[index].stored);
    }
}

static void a_passes_depth_starts_far(void) {
    for (int by_tree = 0; by_tree < 2; by_tree++) {
        for (int reversed = 0; reversed < 2; reversed++) {
            pp_frame_desc frame = rig_frame_desc(&test);
            pp_tree_desc tree = PP_DESC(pp_tree_desc, .frame = &frame);
            begin_graph();
            OK(pp_graph_import_image(test.ctx, "target", test.target, ZERO, COPIED, &tree.color));
            OK(pp_graph_add_image(test.ctx, &PP_DESC(pp_graph_image_desc, .format = PP_FORMAT_DEPTH16), &tree.depth));
            pp_use cleared = USE(.resource = tree.depth, .access = PP_ACCESS_DEPTH, .load = PP_LOAD_CLEAR);
            if (by_tree)
                frame.flags |= PP_FRAME_CLEAR_DEPTH | (reversed ? PP_FRAME_REVERSED_DEPTH : 0);
            else
                OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = &cleared, .use_count = 1,
                                                    .flags = reversed ? PP_PASS_REVERSED_DEPTH : 0), NULL));
            OK(pp_tree_begin(test.ctx, &tree));
            probe_depth();
            OK(pp_tree_end(test.ctx));
            OK(pp_graph_end(test.ctx));
            rig_show(&test);
            expect_depth(reversed ? 0 : 1);
        }
    }
}

static void count(const pp_layer *layer, void *calls) {
    (void)layer, ++*(int *)calls;
}

// Whether a pass ran that clears the target to red.
static bool clears_import(pp_state before, pp_state after) {
    int calls = 0;
    pp_use cleared = USE(.access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR);
    begin_graph();
    OK(pp_graph_import_image(test.ctx, "target", test.target, before, after, &cleared.resource));
    OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = &cleared, .use_count = 1, .record = count, .user = &calls,
                                        .clear_colors = (float[]){1, 0, 0, 1}, .clear_color_count = 1), NULL));
    OK(pp_graph_end(test.ctx));
    return calls == 1;
}

static void an_import_is_kept(void) {
    // With no contents before, it is left as an attachment.
    CHECK(clears_import(ZERO, ZERO));
    pp_frame_desc frame = rig_frame_desc(&test);
    frame.flags = 0, frame.target.color.before.layout = PP_LAYOUT_COLOR;
    OK(pp_frame_begin(test.ctx, &frame));
    rig_end(&test);
    PIXEL(&test, 4, 4, 255, 0, 0);

    // Otherwise it is put back.
    rig_check_next_frame(&test);
    CHECK(clears_import(COPIED, ZERO));
    rig_show(&test);
    PIXEL(&test, 4, 4, 255, 0, 0);

    CHECK(!clears_import(COPIED, (pp_state){.layout = PP_LAYOUT_DISCARDED}));
    rig_submit(&test);
}

// How often a plan's barriers name a stage or an access.
static int mentions(const char *name) {
    static char text[1 << 16];
    size_t size;
    int found = 0;
    OK(pp_context_plan_json(test.ctx, text, sizeof text, &size));
    CHECK(size <= sizeof text);
    for (const char *at = text; (at = strstr(at, name)); at++) found++;
    return found;
}

static void stages_with_no_accesses_take_in_the_writes(void) {
    pp_frame_desc frame = rig_frame_desc(&test);
    frame.flags = 0;
    frame.target.color.before = (pp_state){PP_LAYOUT_COLOR, VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT, 0};
    CHECK(clears_import(ZERO, (pp_state){.layout = PP_LAYOUT_COLOR}));
    OK(pp_frame_begin(test.ctx, &frame));
    rig_end(&test);
    PIXEL(&test, 4, 4, 255, 0, 0);
    CHECK(mentions("MEMORY_WRITE") > 0);
}

static void any_shader_may_read(void) {
    for (int named = 0; named < 2; named++) {
        uint32_t stages = named ? VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT : 0;
        pp_state sampled = {PP_LAYOUT_SHADER_READ, stages, 0};
        pp_use uses[] = {USE(.access = PP_ACCESS_TRANSFER_WRITE), USE(.access = PP_ACCESS_UNIFORM, .stages = stages),
                         USE(.access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR)};
        begin_graph();
        OK(pp_graph_add_buffer(test.ctx, "camera", 64, &uses[0].resource));
        uses[1].resource = uses[0].resource;
        OK(pp_graph_import_image(test.ctx, "texture", test.texture, sampled, sampled, &uses[2].resource));
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .kind = PP_PASS_TRANSFER, .uses = uses, .use_count = 1), NULL));
        OK(pp_graph_add_pass(test.ctx, &PP_DESC(pp_pass_desc, .uses = uses + 1, .use_count = 2), NULL));
        OK(pp_graph_end(test.ctx));
        rig_submit(&test);
        CHECK((mentions("FRAGMENT_SHADER") > 0) == named && (mentions("ALL_COMMANDS") > 0) == !named);
    }
}

// The bounds pass the screen's edge, and the white ends there. Only a host that draws off screen can mean that.
static void content_goes_on_off_screen(void) {
    pp_instance blur = rig_instance(&test, "blur", "sigma", 2);
    for (int draws_there = 0; draws_there < 2; draws_there++) {
        pp_frame_desc frame = rig_frame_desc(&test);
        frame.flags |= draws_there ? PP_FRAME_DRAWS_OFF_SCREEN : 0;
        host_begin(&test.host);
        OK(pp_frame_begin(test.ctx, &frame));
        OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){-20, -20, 104, 104},
                                             .effects = &blur, .effect_count = 1), 1));
        OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
        OK(pp_chain_end(test.ctx));
        rig_end(&test);
        const int level = draws_there ? 153 : 255;
        PIXEL(&test, 0, 32, level, level, level);
    }
    OK(pp_instance_destroy(test.ctx, blur));
}

static void a_crowd_is_one_draw(void) {
    for (int off = 0; off < 2; off++) {
        rig own;
        rig_create(&own, off ? PP_CONTEXT_NO_INSTANCING : 0);
        rig_begin(&own);
        for (int index = 0; index < 3; index++) {
            OK(pp_chain_begin(own.ctx, &PP_DESC(pp_chain_desc, .bounds = &(pp_rect){(float)(8 * index), 0, 8, 8}), 0.25f * (float)(index + 1)));
            OK(pp_draw(own.ctx, rig_draw_rect, &own.white));
            OK(pp_chain_end(own.ctx));
        }
        rig_end(&own);
        PIXEL(&own, 4, 4, 64, 64, 64), PIXEL(&own, 20, 4, 191, 191, 191);
        pp_stats stats = PP_INIT(pp_stats);
        OK(pp_context_stats(own.ctx, &stats));
        CHECK(stats.draws == (off ? 3 : 1));
        rig_destroy(&own);
    }
}

// Three blends that read the target, each over a white square of its own.
static void draws_with_bounds_let_blends_share_a_split(void) {
    for (int off = 0; off < 2; off++) {
        rig own;
        rig_create(&own, off ? PP_CONTEXT_NO_REORDERING : 0);
        rig_begin(&own);
        for (int index = 0; index < 3; index++) {
            const pp_rect bounds = {(float)(16 * index), 0, 8, 8};
            OK(pp_chain_begin(own.ctx, &PP_DESC(pp_chain_desc, .bounds = &bounds), 1));
            OK(pp_draw_within(own.ctx, &bounds, rig_draw_rect, &own.white));
            OK(pp_chain_end(own.ctx));
            OK(pp_chain_begin(own.ctx, &PP_DESC(pp_chain_desc, .bounds = &bounds, .blend = PP_BLEND_DIFFERENCE), 0.25f));
            OK(pp_draw(own.ctx, rig_draw_rect, &own.white));
            OK(pp_chain_end(own.ctx));
            // It is off screen, so it is not called, though it would paint everything.
            OK(pp_draw_within(own.ctx, &(pp_rect){-8, 0, 8, 8}, rig_draw_rect, &own.white));
        }
        FAILS(pp_draw_within(own.ctx, NULL, rig_draw_rect, &own.white), INVALID_ARGUMENT, "bounds are null");
        rig_end(&own);
        PIXEL(&own, 4, 4, 191, 191, 191), PIXEL(&own, 12, 4, 0, 0, 0), PIXEL(&own, 36, 4, 191, 191, 191);
        pp_stats stats = PP_INIT(pp_stats);
        OK(pp_context_stats(own.ctx, &stats));
        CHECK(stats.render_passes == (off ? 8 : 4));
        rig_destroy(&own);
    }
}

int main(void) {
    a_crowd_is_one_draw();
    draws_with_bounds_let_blends_share_a_split();
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE);
    host_image memory = host_create_image(&test.host, VK_FORMAT_D16_UNORM, VK_SAMPLE_COUNT_1_BIT,
                                          VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    pp_vulkan_image_desc desc = rig_image_desc(&test, memory);
    desc.format = PP_FORMAT_DEPTH16;
    OK(pp_image_import_vulkan(test.ctx, &desc, &depth));

    a_frames_depth_starts_far();
    a_passes_depth_starts_far();
    an_import_is_kept();
    stages_with_no_accesses_take_in_the_writes();
    any_shader_may_read();
    content_goes_on_off_screen();

    CHECK(test.errors == 0 && test.warnings == 0);
    OK(pp_image_release(test.ctx, depth));
    host_destroy_image(&test.host, memory);
    rig_destroy(&test);
    return 0;
}
