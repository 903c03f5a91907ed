// Each field of a frame and of a chain arrives where it should, in each mode.

#include <string.h>

#include "rig.h"

static rig test;

#define CHAIN(...) (&PP_DESC(pp_chain_desc, __VA_ARGS__))
#define GREY(x, y, level) PIXEL(&test, x, y, level, level, level)

static void places_a_chain(void) {
    pp_rect bounds = {0, 0, 8, 4};
    rig_show_chain(&test, CHAIN(.bounds = &bounds, .transform = &(pp_transform){2, 0, 0, 4, 10, 20}), 1);
    GREY(10, 20, 255), GREY(25, 35, 255), GREY(9, 20, 0), GREY(26, 35, 0), GREY(25, 36, 0);
    rig_show_chain(&test, CHAIN(.clip = &(pp_rect){4, 8, 16, 32}, .scissor = &(pp_pixel_rect){0, 0, 10, 64}), 0.5f);
    GREY(4, 8, 128), GREY(9, 39, 128), GREY(3, 8, 0), GREY(10, 8, 0), GREY(4, 40, 0);
}

static void reads_pictures(void) {
    pp_picture picture = PP_DESC(pp_picture, .image = test.texture);
    rig_show_chain(&test, CHAIN(.mask = &picture), 1);
    GREY(10, 10, 255), GREY(50, 10, 0);

    pp_instance invert = rig_instance(&test, "invert", NULL, 0);
    picture.part = (pp_pixel_rect){30, 0, 4, 4};
    picture.flags = PP_PICTURE_NEAREST;
    picture.state.layout = PP_LAYOUT_SHADER_READ;
    rig_show_chain(&test, CHAIN(.source = &picture, .bounds = &(pp_rect){0, 0, 40, 40}, .effects = &invert, .effect_count = 1), 1);
    PIXEL(&test, 19, 10, 0, 255, 255), GREY(20, 10, 0);
    pp_stats stats = PP_INIT(pp_stats);
    OK(pp_context_stats(test.ctx, &stats));
    CHECK(stats.draws == 1 && stats.transient_bytes == 0);
    OK(pp_instance_destroy(test.ctx, invert));
}

static void reads_edges(void) {
    pp_instance blur = rig_instance(&test, "blur", "sigma", 2);
    rig_show_chain(&test, CHAIN(.effects = &blur, .effect_count = 1), 1);
    GREY(0, 32, 255);
    rig_show_chain(&test, CHAIN(.effects = &blur, .effect_count = 1, .edge = PP_EDGE_TRANSPARENT), 1);
    GREY(0, 32, 153);
    OK(pp_instance_destroy(test.ctx, blur));
}

// Grey 0.25, and then a chain of grey 0.5 over its left half; or with a backdrop, an empty one. Both are inside a
// group, since the root of a hosted frame cannot be read.
static void meets_its_parent(pp_blend blend, const pp_instance *backdrop, int level) {
    host_rect dark = {&test.host, 0, 0, 64, 64, {0.25f, 0.25f, 0.25f, 1}};
    host_rect light = {&test.host, 0, 0, 64, 64, {0.5f, 0.5f, 0.5f, 1}};
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &PP_INIT(pp_chain_desc), 1));
    OK(pp_draw(test.ctx, rig_draw_rect, &dark));
    OK(pp_chain_begin(test.ctx, CHAIN(.bounds = &(pp_rect){0, 0, 32, 64}, .blend = blend, .backdrop = backdrop,
                                      .backdrop_count = backdrop != NULL), 1));
    if (!backdrop) OK(pp_draw(test.ctx, rig_draw_rect, &light));
    OK(pp_chain_end(test.ctx));
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    GREY(10, 10, level), GREY(40, 10, 64);
}

static void keep_layer(const pp_layer *layer, void *copy) {
    memcpy(copy, layer, sizeof *layer);
}

static void tells_the_layer(void) {
    pp_layer layer = PP_INIT(pp_layer), unseen = PP_INIT(pp_layer);
    pp_layer_format format = {PP_FORMAT_RGBA16_FLOAT, PP_FORMAT_DEPTH16, 4};
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, CHAIN(.bounds = &(pp_rect){10, 20, 5, 6}, .format = format, .flags = PP_CHAIN_OWN_IMAGE), 1));
    OK(pp_draw(test.ctx, keep_layer, &layer));
    OK(pp_chain_end(test.ctx));
    OK(pp_chain_begin(test.ctx, &PP_INIT(pp_chain_desc), 0));
    OK(pp_draw(test.ctx, keep_layer, &unseen));
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    CHECK(memcmp(&layer.format, &format, sizeof format) == 0 && layer.vulkan.command_buffer == test.host.commands);
    CHECK(memcmp(&layer.scissor, &(pp_pixel_rect){10, 20, 5, 6}, sizeof layer.scissor) == 0);
    CHECK(layer.origin[0] == layer.offset[0] && layer.origin[1] == layer.offset[1] && layer.viewport.width == 64);
    CHECK(unseen.image_size[0] == 0);
}

static void views_the_target(void) {
    pp_frame_desc frame = rig_frame_desc(&test);
    frame.viewport = (pp_viewport){8, 0, 48, 64};
    frame.rotation = PP_ROTATION_90;
    frame.scale[0] = 2;
    host_begin(&test.host);
    OK(pp_frame_begin(test.ctx, &frame));
    OK(pp_chain_begin(test.ctx, CHAIN(.bounds = &(pp_rect){0, 0, 5, 4}), 1));
    OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
    OK(pp_chain_end(test.ctx));
    rig_end(&test);
    GREY(55, 0, 255), GREY(52, 9, 255), GREY(56, 0, 0), GREY(51, 0, 0), GREY(55, 10, 0);
}

// A multisampled target whose depth is 0.5 and stencil 3. Its colour is cleared to blue, and resolved.
static void tests_depth_and_stencil(void) {
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(test.host.physical_device, VK_FORMAT_D24_UNORM_S8_UINT, &properties);
    bool packed = properties.optimalTilingFeatures & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
    pp_format formats[] = {PP_FORMAT_RGBA8_UNORM, packed ? PP_FORMAT_DEPTH24_STENCIL8 : PP_FORMAT_DEPTH32_FLOAT_STENCIL8};
    VkImageUsageFlags usages[] = {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT};
    host_image memory[2];
    pp_image images[2];
    for (int index = 0; index < 2; index++) {
        memory[index] = host_create_image(&test.host, (VkFormat)formats[index], VK_SAMPLE_COUNT_4_BIT, usages[index]);
        pp_vulkan_image_desc desc = rig_image_desc(&test, memory[index]);
        desc.format = formats[index], desc.samples = 4;
        OK(pp_image_import_vulkan(test.ctx, &desc, &images[index]));
    }
    pp_frame_desc frame = rig_frame_desc(&test);
    frame.target = (pp_target){.color.image = images[0], .depth.image = images[1], .resolve = frame.target.color};
    frame.flags |= PP_FRAME_CLEAR_DEPTH | PP_FRAME_DISCARD_COLOR | PP_FRAME_DISCARD_DEPTH;
    frame.clear_color[2] = 1, frame.clear_depth = 0.5f, frame.clear_stencil = 3;
    frame.layer_format.color = PP_FORMAT_RGBA8_UNORM;
    const pp_chain_desc *chains[] = {
        CHAIN(.bounds = &(pp_rect){0, 0, 8, 8}, .depth_test = &(pp_depth_test){PP_COMPARE_LESS, 0.25f}),
        CHAIN(.bounds = &(pp_rect){8, 0, 8, 8}, .depth_test = &(pp_depth_test){PP_COMPARE_LESS, 0.75f}),
        CHAIN(.bounds = &(pp_rect){16, 0, 8, 8}, .stencil_test = &(pp_stencil_test){PP_COMPARE_EQUAL, 7, 3}),
        CHAIN(.bounds = &(pp_rect){24, 0, 8, 8}, .stencil_test = &(pp_stencil_test){PP_COMPARE_EQUAL, 7, ~0u}),
        CHAIN(.bounds = &(pp_rect){32, 0, 8, 8}, .stencil_test = &(pp_stencil_test){.compare = PP_COMPARE_EQUAL, .reference = 7}),
    };
    host_begin(&test.host);
    OK(pp_frame_begin(test.ctx, &frame));
    for (int index = 0; index < 5; index++) {
        OK(pp_chain_begin(test.ctx, chains[index], 1));
        OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
        OK(pp_chain_end(test.ctx));
    }
    rig_end(&test);
    GREY(4, 4, 255), PIXEL(&test, 12, 4, 0, 0, 255), GREY(20, 4, 255), PIXEL(&test, 28, 4, 0, 0, 255);
    PIXEL(&test, 36, 4, 0, 0, 255);
    for (int index = 0; index < 2; index++) {
        OK(pp_image_release(test.ctx, images[index]));
        host_destroy_image(&test.host, memory[index]);
    }
}

// Each of two sibling layers shows its child only if its own depth starts as 0.
static void reverses_depth(void) {
    for (int reversed = 0; reversed < 2; reversed++) {
        pp_frame_desc frame = rig_frame_desc(&test);
        frame.flags |= reversed ? PP_FRAME_REVERSED_DEPTH : 0;
        frame.layer_format = (pp_layer_format){PP_FORMAT_RGBA8_UNORM, PP_FORMAT_DEPTH16, 1};
        host_begin(&test.host);
        OK(pp_frame_begin(test.ctx, &frame));
        for (int index = 0; index < 2; index++) {
            OK(pp_chain_begin(test.ctx, CHAIN(.bounds = &(pp_rect){(float)(8 * index), 0, 8, 8}), 0.5f));
            OK(pp_chain_begin(test.ctx, CHAIN(.format.color = PP_FORMAT_RGBA8_UNORM,
                                              .depth_test = &(pp_depth_test){PP_COMPARE_GREATER, 0.5f}), 1));
            OK(pp_draw(test.ctx, rig_draw_rect, &test.white));
            OK(pp_chain_end(test.ctx));
            OK(pp_chain_end(test.ctx));
        }
        rig_end(&test);
        GREY(4, 4, 128 * reversed), GREY(12, 4, 128 * reversed);
    }
}

// The host records between the calls, with no callback, and a second camera draws over the first.
static void records_inline(void) {
    test.mode = PP_MODE_INLINE;
    pp_layer layer = PP_INIT(pp_layer);
    rig_begin(&test);
    OK(pp_chain_begin(test.ctx, &PP_INIT(pp_chain_desc), 0.5f));
    OK(pp_chain_begin(test.ctx, &PP_INIT(pp_chain_desc), 0.5f));
    OK(pp_frame_layer(test.ctx, &layer));
    host_draw_rect(layer.vulkan.command_buffer, &test.white);
    OK(pp_chain_end(test.ctx));
    OK(pp_chain_end(test.ctx));
    OK(pp_frame_end(test.ctx));

    pp_frame_desc second = rig_frame_desc(&test);
    second.flags = 0;
    second.target.color.before = (pp_state){PP_LAYOUT_TRANSFER_SOURCE, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0};
    OK(pp_frame_begin(test.ctx, &second));
    host_draw_rect(test.host.commands, &(host_rect){&test.host, 0, 0, 8, 8, {0, 1, 0, 1}});
    rig_end(&test);
    CHECK(host_pixel(&test.host, 32, 32)[0] == 64);
    PIXEL(&test, 4, 4, 0, 255, 0);
}

static void gives_a_render_pass(void) {
    VkRenderPass pass;
    OK(pp_context_vulkan_render_pass(test.ctx, &(pp_layer_format){.color = VK_FORMAT_R8G8B8A8_UNORM}, &pass));
    // Validation holds it against the framebuffer and the pipeline of the host's own pass.
    host borrower = test.host;
    borrower.render_pass = pass;
    host_begin(&borrower);
    host_begin_pass(&borrower);
    vkCmdSetViewport(borrower.commands, 0, 1, &(VkViewport){0, 0, 64, 64, 0, 1});
    vkCmdSetScissor(borrower.commands, 0, 1, &(VkRect2D){{0, 0}, {64, 64}});
    host_draw_rect(borrower.commands, &test.white);
    vkCmdEndRenderPass(borrower.commands);
    host_check(vkEndCommandBuffer(borrower.commands), "vkEndCommandBuffer");
}

static void reports_and_trims(void) {
    test.mode = PP_MODE_PLANNED;
    pp_instance effects[] = {rig_instance(&test, "sepia", NULL, 0), rig_instance(&test, "blur", "sigma", 1)};
    uint64_t before = pp_frame_number(test.ctx);
    rig_show_chain(&test, CHAIN(.effects = effects, .effect_count = 2, .name = "hero"), 1);
    CHECK(pp_frame_number(test.ctx) == before + 1);

    pp_stats stats = PP_INIT(pp_stats);
    OK(pp_context_stats(test.ctx, &stats));
    CHECK(stats.render_passes >= 3 && stats.transient_bytes > 0 && stats.allocated_bytes >= stats.transient_bytes);
    CHECK(stats.stored_bytes > stats.loaded_bytes);
    pp_pass_timing timings[2] = {{0, ""}, {0, ""}};
    uint32_t count;
    OK(pp_context_timings(test.ctx, timings, 1, &count));
    CHECK(count == stats.render_passes && timings[0].nanoseconds > 0 && timings[0].name[0] && !timings[1].name[0]);
    pp_fusion fusions[8];
    OK(pp_context_fusions(test.ctx, fusions, 8, &count));
    CHECK(count > 0 && fusions[0].chain == 1 && !strcmp(fusions[0].chain_name, "hero"));
    CHECK(!strcmp(fusions[0].first, "sepia") && !strcmp(fusions[0].second, "blur") && fusions[0].unfused[0]);
    pp_limits limits;
    OK(pp_context_limits(test.ctx, &limits));
    CHECK(limits.image_size >= 4096 && limits.fragment_vectors >= 16 && limits.textures >= 8);

    OK(pp_context_trim(test.ctx));
    OK(pp_context_stats(test.ctx, &stats));
    CHECK(stats.allocated_bytes == 0);
    rig_check_next_frame(&test);
}

int main(void) {
    CHECK(pp_abi_version() == PP_ABI_VERSION && pp_version() >= PP_VERSION && pp_build_features() & PP_FEATURE_VULKAN);
    rig_create(&test, PP_CONTEXT_VERIFY | PP_CONTEXT_GARBAGE | PP_CONTEXT_LABELS | PP_CONTEXT_TIMINGS);
    pp_instance invert = rig_instance(&test, "invert", NULL, 0);
    for (test.mode = PP_MODE_PLANNED; test.mode <= PP_MODE_HOSTED; test.mode++) {
        rig_check_next_frame(&test);
        places_a_chain();
        reads_pictures();
        reads_edges();
        meets_its_parent(PP_BLEND_ADD, NULL, 192);
        meets_its_parent(PP_BLEND_MULTIPLY, NULL, 32);
        meets_its_parent(PP_BLEND_EXCLUSION, NULL, 128);
        meets_its_parent(PP_BLEND_NORMAL, &invert, 191);
        tells_the_layer();
        views_the_target();
        reverses_depth();
        if (test.mode != PP_MODE_HOSTED) tests_depth_and_stencil();
    }
    records_inline();
    gives_a_render_pass();
    reports_and_trims();
    CHECK(test.errors == 0 && test.warnings == 0);
    rig_destroy(&test);
    return 0;
}
