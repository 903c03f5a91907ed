// Hosted frames for an engine with a command queue: a root that is recorded in parts, and draws that the host batches.

#include "rig.h"

enum { CHAINS = 4, CELL = RIG_SIDE / CHAINS };

static rig test;

// What the callbacks have been told, in their order.
static uint32_t more_draws[CHAINS], calls;

static void draw_white(const pp_layer *layer, void *user) {
    (void)user;
    more_draws[calls++ % CHAINS] = layer->more_draws;
    const pp_viewport view = layer->viewport;
    const pp_pixel_rect box = layer->scissor;
    vkCmdSetViewport(layer->vulkan.command_buffer, 0, 1, &(VkViewport){view.x, view.y, view.width, view.height, 0, 1});
    vkCmdSetScissor(layer->vulkan.command_buffer, 0, 1, &(VkRect2D){{box.x, box.y}, {box.width, box.height}});
    rig_draw_rect(layer, &test.white);
}

// A column of white at half strength.
static void add_column(int index) {
    const pp_rect bounds = {(float)(index * CELL), 0, CELL, RIG_SIDE};
    OK(pp_chain_begin(test.ctx, &PP_DESC(pp_chain_desc, .bounds = &bounds), 0.5f));
    OK(pp_draw(test.ctx, draw_white, NULL));
    OK(pp_chain_end(test.ctx));
}

static void begin(pp_frame_flags flags) {
    pp_frame_desc desc = rig_frame_desc(&test);
    desc.flags = flags;
    calls = 0;
    host_begin(&test.host);
    OK(pp_frame_begin(test.ctx, &desc));
}

// What the engine draws by itself: a red stripe from `y` down.
static void draw_stripe(float y) {
    vkCmdSetViewport(test.host.commands, 0, 1, &(VkViewport){0, 0, RIG_SIDE, RIG_SIDE, 0, 1});
    vkCmdSetScissor(test.host.commands, 0, 1, &(VkRect2D){{0, 0}, {RIG_SIDE, RIG_SIDE}});
    host_draw_rect(test.host.commands, &(host_rect){&test.host, 0, y, RIG_SIDE, 8, {1, 0, 0, 1}});
}

static pp_stats finish(void) {
    pp_stats stats = PP_INIT(pp_stats);
    vkCmdEndRenderPass(test.host.commands);
    host_read_back(&test.host);
    rig_submit(&test);
    OK(pp_context_stats(test.ctx, &stats));
    return stats;
}

static void parts_lie_between_the_hosts_draws_and_share_their_layers(void) {
    begin(0);
    add_column(0);
    add_column(1);
    OK(pp_frame_end_part(test.ctx));
    OK(pp_frame_end_part(test.ctx));
    add_column(2);
    OK(pp_frame_end_part(test.ctx));
    add_column(3);
    OK(pp_frame_end(test.ctx));
    CHECK(calls == CHAINS && !more_draws[0]);

    host_begin_pass(&test.host);
    OK(pp_frame_record_part(test.ctx, NULL, NULL));
    draw_stripe(0);
    OK(pp_frame_record_part(test.ctx, NULL, NULL));
    OK(pp_frame_record_part(test.ctx, NULL, &(pp_pixel_rect){0, -8, RIG_SIDE, 40}));
    draw_stripe(8);
    OK(pp_frame_record_part(test.ctx, NULL, NULL));
    FAILS(pp_frame_record_part(test.ctx, NULL, NULL), INVALID_STATE, "no hosted frame");
    const pp_stats stats = finish();
    CHECK(stats.render_passes == 1 && stats.draws == 3);

    PIXEL(&test, CELL, 4, 255, 0, 0);
    PIXEL(&test, CELL, 40, 128, 128, 128);
    PIXEL(&test, 2 * CELL, 4, 255, 128, 128);
    PIXEL(&test, 2 * CELL, 12, 255, 0, 0);
    PIXEL(&test, 2 * CELL, 31, 128, 128, 128);
    PIXEL(&test, 2 * CELL, 32, 0, 0, 0);
    PIXEL(&test, 3 * CELL, 12, 255, 128, 128);
    PIXEL(&test, 3 * CELL, 40, 128, 128, 128);
}

static void a_parts_scissor_holds_its_draws_and_no_later_ones(void) {
    begin(0);
    OK(pp_draw(test.ctx, draw_white, NULL));
    OK(pp_frame_end_part(test.ctx));
    add_column(2);
    OK(pp_frame_end_part(test.ctx));
    add_column(3);
    OK(pp_frame_end(test.ctx));
    host_begin_pass(&test.host);
    OK(pp_frame_record_part(test.ctx, NULL, &(pp_pixel_rect){0, 0, 4, 4}));
    OK(pp_frame_record_root(test.ctx, NULL));
    finish();
    PIXEL(&test, 3, 3, 255, 255, 255);
    PIXEL(&test, 4, 3, 0, 0, 0);
    PIXEL(&test, 2 * CELL, 40, 128, 128, 128);
    PIXEL(&test, 3 * CELL, 40, 128, 128, 128);
}

static void a_host_that_batches_is_told_which_draw_is_the_last(void) {
    begin(PP_FRAME_BATCHES_DRAWS);
    for (int index = 0; index < CHAINS; ++index) add_column(index);
    rig_end(&test);
    CHECK(calls == CHAINS && more_draws[0] && more_draws[1] && more_draws[2] && !more_draws[3]);
    for (uint32_t index = 0; index < CHAINS; ++index) PIXEL(&test, index * CELL, 0, 128, 128, 128);
}

static void parts_are_only_of_a_hosted_frames_root(void) {
    begin(0);
    OK(pp_chain_begin(test.ctx, &PP_INIT(pp_chain_desc), 1));
    FAILS(pp_frame_end_part(test.ctx), INVALID_STATE, "still open");
    OK(pp_chain_end(test.ctx));
    FAILS(pp_frame_record_part(test.ctx, NULL, NULL), INVALID_STATE, "no hosted frame");
    rig_end(&test);
    test.mode = PP_MODE_PLANNED;
    rig_begin(&test);
    FAILS(pp_frame_end_part(test.ctx), INVALID_STATE, "only a hosted frame");
    rig_end(&test);
}

int main(void) {
    rig_create(&test, 0);
    test.mode = PP_MODE_HOSTED;
    parts_lie_between_the_hosts_draws_and_share_their_layers();
    a_parts_scissor_holds_its_draws_and_no_later_ones();
    a_host_that_batches_is_told_which_draw_is_the_last();
    parts_are_only_of_a_hosted_frames_root();
    rig_destroy(&test);
    return 0;
}
