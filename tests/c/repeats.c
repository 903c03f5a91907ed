// A graph that differs from the last in any one field is just what it would be with no graph before it.

#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "rig.h"

static rig test;

// All that a graph says: an image, a pass that clears it, and one that samples it and clears the target.
typedef struct scene {
    uint32_t width, is_buffer;
    char image_name[4], pass_name[4];
    pp_graph_image_desc image;
    pp_pass_desc first, second;
    pp_use drawn, uses[2];
    float color[4];
    // Added to the handle that is sampled.
    uint32_t other_resource, other_graph;
} scene;

// All that can be seen of one.
typedef struct outcome {
    char error[256], plan[1 << 14];
    pp_pixel_rect scissors[2];
    uint8_t pixel[4];
} outcome;

static void note_scissor(const pp_layer *layer, void *scissor) { *(pp_pixel_rect *)scissor = layer->scissor; }

static pp_result declare(scene it, outcome *seen) {
    const pp_state undefined = {0}, copied = {.layout = PP_LAYOUT_TRANSFER_SOURCE};
    pp_result result;
    it.image.name = it.image_name;
    if (it.is_buffer)
        result = pp_graph_add_buffer(test.ctx, it.image_name, 4, &it.drawn.resource);
    else
        result = pp_graph_add_image(test.ctx, &it.image, &it.drawn.resource);
    if (result) return result;
    OK(pp_graph_import_image(test.ctx, "target", test.target, undefined, copied, &it.uses[0].resource));
    it.uses[1].resource.id = it.drawn.resource.id + it.other_resource - ((uint64_t)it.other_graph << 32);

    it.first.name = it.pass_name, it.first.uses = &it.drawn;
    it.second.uses = it.uses, it.second.clear_colors = it.color;
    it.first.user = &seen->scissors[0], it.second.user = &seen->scissors[1];
    if ((result = pp_graph_add_pass(test.ctx, &it.first, NULL))) return result;
    if ((result = pp_graph_add_pass(test.ctx, &it.second, NULL))) return result;
    return pp_graph_end(test.ctx);
}

static void play(const scene *it, outcome *seen) {
    size_t size;
    memset(seen, 0, sizeof *seen);
    host_begin(&test.host);
    OK(pp_graph_begin(test.ctx, &PP_DESC(pp_graph_desc, .width = it->width, .height = RIG_SIDE,
                                         .vulkan.command_buffer = test.host.commands)));
    if (declare(*it, seen) != PP_OK) {
        snprintf(seen->error, sizeof seen->error, "%s", pp_last_error());
        pp_graph_discard(test.ctx);
        rig_submit(&test);
        return;
    }
    OK(pp_context_plan_json(test.ctx, seen->plan, sizeof seen->plan, &size));
    CHECK(size <= sizeof seen->plan);
    rig_show(&test);
    memcpy(seen->pixel, test.host.pixels, sizeof seen->pixel);
}

#define CHANGE(field, value) {#field, offsetof(scene, field), value}

// Each sets four bytes.
static const struct {
    const char *name;
    size_t offset;
    uint32_t value;
} CHANGES[] = {
    CHANGE(width, 32),
    CHANGE(is_buffer, 1),
    CHANGE(image_name, 0x006F6F00 | 'z'),
    CHANGE(pass_name, 0),
    CHANGE(image.struct_size, 1),
    CHANGE(image.format, PP_FORMAT_RGBA16_FLOAT),
    CHANGE(image.width, 8),
    CHANGE(image.height, 8),
    CHANGE(image.scale, 0x3F000000),
    CHANGE(image.samples, 3),
    CHANGE(image.mips, 2),
    CHANGE(image.layers, 2),
    CHANGE(image.depth, 1 << 20),
    CHANGE(image.extra_usage, VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT),
    CHANGE(image.extra_flags, VK_IMAGE_CREATE_SPARSE_BINDING_BIT),
    CHANGE(first.struct_size, 1),
    CHANGE(first.kind, PP_PASS_COMPUTE),
    CHANGE(first.flags, PP_PASS_SECOND_QUEUE),
    CHANGE(first.use_count, 0),
    CHANGE(first.clear_color_count, 1),
    CHANGE(first.clear_depth, 0x40000000),
    CHANGE(first.clear_integer_count, 1),
    CHANGE(first.area[0], 4),
    CHANGE(first.area[1], 4),
    CHANGE(second.clear_color_count, 0),
    CHANGE(color[0], 0),
    CHANGE(color[3], 0),
    CHANGE(drawn.load, 3),
    CHANGE(drawn.range.mip, 1),
    CHANGE(drawn.range.mips, 2),
    CHANGE(drawn.range.layer, 1),
    CHANGE(drawn.range.layers, 2),
    CHANGE(drawn.kind, PP_VIEW_CUBE),
    CHANGE(drawn.format, PP_FORMAT_RGBA16_FLOAT),
    CHANGE(uses[1].struct_size, 1),
    CHANGE(uses[1].access, PP_ACCESS_VERTEX),
    CHANGE(uses[1].stages, VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT),
    CHANGE(uses[1].range.mip, 1),
    CHANGE(other_resource, 1),
    CHANGE(other_resource, 2),
    CHANGE(other_graph, 1),
};

int main(void) {
    static outcome usual, after_usual, alone, back;
    const scene base = {
        .width = RIG_SIDE,
        .image_name = "abc",
        .pass_name = "def",
        .image = PP_DESC(pp_graph_image_desc, .format = PP_FORMAT_RGBA8_UNORM),
        .first = PP_DESC(pp_pass_desc, .use_count = 1, .record = note_scissor),
        .second = PP_DESC(pp_pass_desc, .use_count = 2, .clear_color_count = 1, .record = note_scissor),
        .drawn = PP_DESC(pp_use, .access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR),
        .uses = {PP_DESC(pp_use, .access = PP_ACCESS_COLOR, .load = PP_LOAD_CLEAR), PP_DESC(pp_use, .access = PP_ACCESS_SAMPLED)},
        .color = {1, 1, 1, 1},
    };
    rig_create(&test, PP_CONTEXT_VERIFY);
    play(&base, &usual);
    CHECK(!usual.error[0] && usual.pixel[0] == 255 && usual.scissors[0].width == RIG_SIDE);

    for (size_t index = 0; index < sizeof CHANGES / sizeof *CHANGES; index++) {
        scene changed = base;
        memcpy((char *)&changed + CHANGES[index].offset, &CHANGES[index].value, sizeof CHANGES[index].value);
        OK(pp_context_trim(test.ctx));
        play(&changed, &alone);
        play(&base, &back);
        bool goes_back = memcmp(&back, &usual, sizeof back) == 0;
        play(&base, &back);
        goes_back &= memcmp(&back, &usual, sizeof back) == 0;
        play(&changed, &after_usual);
        bool shows = memcmp(&alone, &usual, sizeof alone) != 0;
        if (!goes_back || !shows || memcmp(&after_usual, &alone, sizeof alone) != 0) rig_fail(__FILE__, __LINE__, CHANGES[index].name);
    }
    rig_destroy(&test);
    return 0;
}
